// Answers on their way to the server. Each stays in the browser's storage until the server has it, so neither a
// dropped connection nor a closed tab loses one. The server counts a repeated request once.
const RETRY_MS = 2000;

export class Outbox {
  #sending = false;
  #lastStamp = 0;

  // `listener` has changed(waiting, stuck), saved(label), refused(reason) and signedOut().
  constructor({ url, store, csrf }, listener) {
    Object.assign(this, { url, store, csrf, listener });
  }

  // An undo carries the answer that it takes back: sending that again is how it learns the label's id.
  add(answer, undo = false) {
    this.#lastStamp = Math.max(Date.now(), this.#lastStamp + 1);
    localStorage.setItem(`${this.store}${this.#lastStamp}:${answer.request_id}`, JSON.stringify({ answer, undo }));
    this.listener.changed(this.keys.length, false);
    this.send();
  }

  get keys() {
    return Object.keys(localStorage).filter((key) => key.startsWith(this.store)).sort();
  }

  get answers() {
    return this.keys.map((key) => JSON.parse(localStorage.getItem(key))?.answer).filter(Boolean);
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    for (let key; (key = this.keys[0]); ) {
      try {
        await this.#deliver(JSON.parse(localStorage.getItem(key)));
        localStorage.removeItem(key);
        this.listener.changed(this.keys.length, false);
      } catch {
        this.listener.changed(this.keys.length, true);
        await new Promise((resume) => setTimeout(resume, RETRY_MS));
      }
    }
    this.#sending = false;
  }

  async #deliver({ answer, undo }) {
    let label = await this.#post(this.url, answer);
    if (label && undo) label = await this.#post(`${this.url}${label.id}/undo/`, {});
    if (label) this.listener.saved(label);
  }

  // Null when the server will never take it; throws when another try may succeed.
  async #post(url, body) {
    const response = await fetch(url, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": this.csrf },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    });
    if (response.ok) return response.json();
    if ([401, 403].includes(response.status)) this.listener.signedOut();
    if (![400, 404].includes(response.status)) throw new Error(response.statusText);
    this.listener.refused(Object.values(await response.json()).join(" "));
    return null;
  }
}
