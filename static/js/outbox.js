// Answers on their way to the server. Each stays in the browser's storage, under its author, until the server has it,
// and every page of that person sends what it finds there. The server counts a repeated request once.
const RETRY_MS = 2000;
const TIMEOUT_MS = 30_000;
const { user, turns } = document.body.dataset;
const KEY = new RegExp(`^twinsift:([\\w-]+):${user}:(.+)`); // the dataset, and a stamp that orders them

// Read for each request, because signing in again in another tab changes it.
export const csrfToken = () => document.cookie.match(/\btwinsift_csrf=(\w+)/)?.[1];

function notice(id, text) {
  const element = document.getElementById(id);
  element.hidden = !text;
  element.querySelector("span")?.replaceChildren(text);
}

// The reply, or null when the server will never take the request. Throws when another try may succeed.
export async function turn(dataset, body) {
  const response = await fetch(`${turns}${dataset}/`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: JSON.stringify({ ...body, author: user }),
    keepalive: Boolean(body.answer), // the last answer outlives its page
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  notice("signed-out", [401, 403].includes(response.status));
  if (response.ok) return response.json();
  if (![400, 410].includes(response.status)) throw new Error(response.statusText);
  const reasons = await response.json();
  if (body.answer) notice("refused", reasons.detail ?? JSON.stringify(reasons));
  return null;
}

// Its events: "change"; and "elsewhere", with what another tab has added.
class Outbox extends EventTarget {
  stuck = false;
  // The labelling page puts a function here that also fetches its next tasks.
  deliver = turn;
  #own = new Map(); // this page's, in case the storage is full
  #sending = false;

  // Oldest first.
  get waiting() {
    const keys = new Set([...Object.keys(localStorage).filter((key) => KEY.test(key)), ...this.#own.keys()]);
    return [...keys].sort().flatMap((key) => {
      const item = this.#own.get(key) ?? JSON.parse(localStorage.getItem(key));
      return item ? [{ key, dataset: key.match(KEY)[1], item }] : [];
    });
  }

  // An undo carries the answer that it takes back.
  add(dataset, answer, undo = false) {
    // Later than all that wait, even if the clock has been set back.
    const stamp = Math.max(Date.now(), ...this.waiting.map(({ key }) => parseInt(key.match(KEY)[2]) + 1));
    const key = `twinsift:${dataset}:${user}:${stamp}:${answer.request_id}`;
    try {
      localStorage.setItem(key, JSON.stringify({ answer, undo }));
    } catch {
      this.#own.set(key, { answer, undo });
    }
    notice("refused", "");
    this.#changed();
    this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.waiting.length) {
      // One that keeps failing holds back only what follows it on the same task.
      const failed = new Set();
      for (let next; (next = this.waiting.find(({ item }) => !failed.has(item.answer.task))); ) {
        try {
          await this.deliver(next.dataset, next.item);
          this.#own.delete(next.key);
          localStorage.removeItem(next.key);
        } catch {
          failed.add(next.item.answer.task);
        }
        this.stuck = failed.size > 0;
        this.#changed();
      }
      if (failed.size) await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    this.#sending = this.stuck = false;
    this.#changed();
  }

  get wouldLose() {
    return this.#own.size > 0;
  }

  #changed() {
    // The labelling page has its own place for this.
    notice("unsent", this.stuck && !document.getElementById("save-state") ? this.waiting.length : "");
    this.dispatchEvent(new Event("change"));
  }
}

export const outbox = new Outbox();

addEventListener("storage", ({ key, newValue }) => {
  if (!KEY.test(key)) return;
  if (newValue) outbox.dispatchEvent(new CustomEvent("elsewhere", { detail: JSON.parse(newValue) }));
  // That tab sends it, unless it is closed first.
  setTimeout(() => outbox.send(), RETRY_MS);
});
addEventListener("beforeunload", (event) => outbox.wouldLose && event.preventDefault());
outbox.send();
