// The tasks that a person holds, loaded ahead so that a key press never waits.
import { csrfToken, outbox, turn } from "./outbox.js";

const IDLE_REFILL_MS = 1500;
const LEASE_RENEWAL_MS = 60_000;
const LEASE_MS = 600_000;

export class TaskFeed {
  ahead = []; // cards; the first is on the screen
  open = null; // the number of open tasks by purpose
  contradictions = 0; // the person's held answers, beyond those that the page began with
  refilling = false;
  #contradictionsBefore;
  #clock = 0; // counts requests and answers
  #answeredAt = new Map();
  #changedAt = 0;
  #knownAt = 0; // the latest request whose reply has been taken in
  #refilledAt = 0;
  #leasedAt = 0;

  constructor({ dataset, purpose, release }, changed) {
    Object.assign(this, { dataset, purpose, changed });
    outbox.deliver = (to, item) => (to === dataset ? this.#turn(item) : turn(to, item));
    outbox.addEventListener("elsewhere", ({ detail: { answer, undo } }) => {
      if (undo) return;
      this.drop(answer.task);
      changed();
    });
    // Leases are renewed only while someone is looking, so an abandoned tab gives its tasks back.
    setInterval(() => {
      if (!document.hidden && (!this.ahead.length || Date.now() - this.#refilledAt > LEASE_RENEWAL_MS)) this.refill();
    }, IDLE_REFILL_MS);
    document.addEventListener("visibilitychange", () => {
      this.#leasedAt = 0;
      if (!document.hidden) this.refill();
    });
    addEventListener("pagehide", () => {
      const kept = this.unsent.map((task) => ["keep", task]);
      navigator.sendBeacon(release, new URLSearchParams([["csrfmiddlewaretoken", csrfToken()], ...kept]));
    });
  }

  get unsent() {
    return outbox.waiting.filter(({ dataset }) => dataset === this.dataset).map(({ item }) => item.answer.task);
  }

  drop(task) {
    const card = this.ahead.find((one) => one.task === task);
    this.ahead = this.ahead.filter((one) => one !== card);
    this.#answeredAt.set(task, (this.#changedAt = ++this.#clock));
    if (card && this.open) this.open[card.purpose] -= 1;
  }

  putBack(card) {
    // The server lists it again only once the undo has taken effect.
    card.isBack = true;
    this.ahead = [card, ...this.ahead.filter(({ task }) => task !== card.task)];
    this.#changedAt = ++this.#clock;
    if (this.open) this.open[card.purpose] += 1;
  }

  async refill() {
    if (this.refilling) return;
    this.refilling = true;
    await this.#turn({}).catch(() => (this.#refilledAt = 0)); // the next tick tries again
    this.refilling = false;
    this.changed();
  }

  async #turn(item) {
    const [askedAt, unsent] = [++this.#clock, this.unsent];
    const have = [...this.ahead.map(({ task }) => task), ...unsent.slice(-20)];
    const reply = await turn(this.dataset, { ...item, purpose: this.purpose, have });
    if (!reply || askedAt < this.#knownAt) return;
    this.#knownAt = askedAt;
    const isAnswered = (task) => unsent.includes(task) || this.#answeredAt.get(task) > askedAt;
    const cards = { ...reply.cards, ...Object.fromEntries(this.ahead.map((card) => [card.task, card])) };
    // The card in view is not swapped under someone's fingers, unless they were away and it is no longer theirs.
    const wasAway = Date.now() - this.#leasedAt > LEASE_MS;
    const staying = this.ahead.filter(
      ({ task, isBack }, place) => isBack || (place === 0 && (!wasAway || reply.order.includes(task))),
    );
    const listed = reply.order.filter((task) => cards[task] && !isAnswered(task)).map((task) => cards[task]);
    this.ahead = [...new Set([...staying, ...listed])];
    // The server's counts are only the whole truth when nothing else was on its way.
    const isWhole = this.#changedAt < askedAt && unsent.length === (item.answer && !item.undo ? 1 : 0);
    if (isWhole || !this.open) this.open = reply.open;
    this.#contradictionsBefore = Math.min(this.#contradictionsBefore ?? Infinity, reply.contradictions);
    this.contradictions = reply.contradictions - this.#contradictionsBefore;
    this.#leasedAt = Date.now();
    // What an answer leads to is known a moment after it is saved, so the page asks once more if it stays idle.
    this.#refilledAt = isWhole && !item.answer ? Date.now() : Date.now() - LEASE_RENEWAL_MS + 2 * IDLE_REFILL_MS;
    for (const { node } of this.ahead) if (node) reloadPictures(node);
    this.changed();
  }
}
