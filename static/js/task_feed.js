// The tasks that a person holds, loaded ahead so that a key press never waits.
import { csrfToken } from "./outbox.js";

const IDLE_REFILL_MS = 1500;
const LEASE_RENEWAL_MS = 60_000;
const LEASE_MS = 600_000;

const formWith = (name, tasks) => new URLSearchParams([["csrfmiddlewaretoken", csrfToken()], ...tasks.map((task) => [name, task])]);

export class TaskFeed {
  ahead = []; // cards; the first is on the screen
  open = null; // the number of open tasks by purpose
  refilling = false;
  #taken = new Set();
  #actions = 0;
  #refilledAt = 0;
  #leasedAt = 0;

  // `listener` has unsent(), the tasks whose answers are on their way; changed(); and signedOut().
  constructor({ next, release }, listener) {
    Object.assign(this, { next, listener });
    // Leases are renewed only while someone is looking, so an abandoned tab gives its tasks back.
    setInterval(() => {
      if (!document.hidden && (!this.ahead.length || Date.now() - this.#refilledAt > LEASE_RENEWAL_MS)) this.refill();
    }, IDLE_REFILL_MS);
    document.addEventListener("visibilitychange", () => document.hidden || this.refill());
    addEventListener("pagehide", () => {
      this.#leasedAt = 0;
      navigator.sendBeacon(release, formWith("keep", listener.unsent()));
    });
  }

  take() {
    const card = this.ahead.shift();
    this.#taken.add(card.task);
    this.#count(card, -1);
    return card;
  }

  putBack(card) {
    this.ahead = [card, ...this.ahead.filter(({ task }) => task !== card.task)];
    this.#count(card, 1);
  }

  #count({ purpose }, step) {
    this.#actions += 1;
    if (this.open) this.open[purpose] += step;
  }

  async refill() {
    if (this.refilling) return;
    this.refilling = true;
    const [actionsBefore, unsent] = [this.#actions, new Set(this.listener.unsent())];
    try {
      const body = formWith("have", [...this.ahead.map(({ task }) => task), ...unsent]);
      const response = await fetch(this.next, { method: "POST", body, signal: AbortSignal.timeout(30_000) });
      if (response.redirected || response.status === 403) this.listener.signedOut();
      const reply = await response.json();
      // The server's view is only the whole truth when nothing was on its way, and nothing happened meanwhile.
      const upToDate = this.#actions === actionsBefore && !unsent.size;
      if (upToDate) {
        this.open = reply.open;
        // The card in view is not swapped under someone's fingers, unless they were away and a colleague took it.
        const wasAway = Date.now() - this.#leasedAt > LEASE_MS;
        this.ahead = this.ahead.filter(({ task }, place) => (place === 0 && !wasAway) || reply.order.includes(task));
        this.#taken.clear();
      }
      const known = new Set([...this.ahead.map(({ task }) => task), ...this.#taken, ...unsent]);
      this.ahead.push(...reply.order.filter((task) => reply.cards[task] && !known.has(task)).map((task) => reply.cards[task]));
      this.#leasedAt = Date.now();
      this.#refilledAt = upToDate ? Date.now() : 0;
    } catch {
      this.#refilledAt = 0; // the next tick tries again
    }
    this.refilling = false;
    this.listener.changed();
  }
}
