// Answers on their way to the server. Each is mirrored in the browser's storage until the server has it, so neither
// a dropped connection nor a closed tab loses one. The server counts a repeated request once.
const RETRY_MS = 2000;

// Read for each request, because signing in again in another tab changes it.
export const csrfToken = () => document.cookie.match(/\btwinsift_csrf=(\w+)/)?.[1];

export class Outbox {
  #waiting = new Map(); // storage key to { answer, undo }, oldest first
  #sending = false;
  #lastStamp = 0;

  // `listener` has changed(waiting, stuck), saved(label), refused(reason) and signedOut().
  constructor({ url, store }, listener) {
    Object.assign(this, { url, store, listener, stuck: false });
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith(store)).sort()) {
      this.#waiting.set(key, JSON.parse(localStorage.getItem(key)));
    }
  }

  get tasks() {
    return [...this.#waiting.values()].map(({ answer }) => answer.task);
  }

  // An undo carries the answer that it takes back: sending that again is how it learns the label's id.
  add(answer, undo = false) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    const key = `${this.store}${this.#lastStamp}:${answer.request_id}`;
    this.#waiting.set(key, { answer, undo });
    try {
      localStorage.setItem(key, JSON.stringify({ answer, undo }));
    } catch {
      // The storage is full. The answer is still sent, and leaving the page warns while it is stuck.
    }
    this.listener.changed(this.#waiting.size, this.stuck);
    this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#waiting.size) {
      // One that keeps failing holds back only what follows it on the same task.
      const failed = new Set();
      for (const [key, item] of this.#waiting) {
        if (failed.has(item.answer.task)) continue;
        try {
          await this.#deliver(item);
          this.#waiting.delete(key);
          localStorage.removeItem(key);
        } catch {
          failed.add(item.answer.task);
        }
        this.stuck = failed.size > 0;
        this.listener.changed(this.#waiting.size, this.stuck);
      }
      if (failed.size) await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
    this.#sending = false;
  }

  async #deliver({ answer, undo }) {
    let label = await this.#post(this.url, answer);
    // Where another tab gave the same answer first, the label is that tab's to undo.
    if (undo && label && (answer.change || label.request_id === answer.request_id)) {
      label = await this.#post(`${this.url}${label.id}/undo/`, { keep_task: true });
    }
    if (label) this.listener.saved(label);
  }

  // Null when the server will never take it; throws when another try may succeed.
  async #post(url, body) {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
      body: JSON.stringify(body),
      keepalive: true, // the last answer outlives its page
      signal: AbortSignal.timeout(30_000),
    });
    if (response.ok) return response.json();
    if ([401, 403].includes(response.status)) this.listener.signedOut();
    if (![400, 404].includes(response.status)) throw new Error(response.statusText);
    this.listener.refused(Object.values(await response.json()).join(" "));
    return null;
  }
}
