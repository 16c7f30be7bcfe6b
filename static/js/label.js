// The labelling screen. Pairs are loaded ahead and answers are sent behind, so a key press never waits.
import { Outbox, csrfToken } from "./outbox.js";

const page = document.getElementById("labelling").dataset;
const element = (id) => document.getElementById(id);
const IDLE_REFILL_MS = 1500;
const LEASE_RENEWAL_MS = 60_000;
const LEAST_AHEAD = 4;

let ahead = []; // the first is on the screen
const answered = []; // { card, answer }, for undo
let open = null; // the number of open tasks by purpose
let actions = 0;
let refilling = false;
let refilledAt = 0;

const outbox = new Outbox({ url: page.labels, store: page.store }, {
  changed(waiting, stuck) {
    const state = element("save-state");
    state.textContent = stuck ? `${state.dataset.unsaved} ${waiting}` : state.dataset[waiting ? "saving" : "saved"];
    state.classList.toggle("unsaved", stuck);
    if (!waiting || (!stuck && ahead.length < LEAST_AHEAD)) refill();
  },
  saved(label) {
    element("signed-out").hidden = true;
    if (label.held || label.retracted_at) element("held").hidden = !label.held;
  },
  refused(reason) {
    element("refused").hidden = false;
    element("refused").querySelector("span").textContent = reason;
  },
  signedOut() {
    element("signed-out").hidden = false;
  },
});

function show() {
  const card = ahead[0];
  if (element("pair").firstElementChild?.dataset.task !== card?.task) {
    element("pair").innerHTML = card?.html ?? "";
    scrollTo(0, 0);
  }
  const count = (purpose) => Math.max(0, purpose ? open[purpose] : Object.values(open).reduce((a, b) => a + b));
  if (open) for (const badge of document.querySelectorAll("[data-open]")) badge.textContent = count(badge.dataset.open);
  const idle = open && !card && !outbox.tasks.length && !refilling;
  element("finished").hidden = !(idle && !count(page.purpose) && !document.querySelector(".activity"));
  element("held-by-others").hidden = !(idle && count(page.purpose));
  element("answered").textContent = answered.length;
  element("undo").disabled = !answered.length;
  for (const button of document.querySelectorAll("[data-answer]")) button.disabled = !card;
}

async function refill() {
  if (refilling) return;
  refilling = true;
  const actionsBefore = actions;
  const unsent = new Set(outbox.tasks);
  try {
    const body = new URLSearchParams([["csrfmiddlewaretoken", csrfToken()], ...ahead.map(({ task }) => ["have", task])]);
    const response = await fetch(page.next, { method: "POST", body });
    if (response.redirected || response.status === 403) element("signed-out").hidden = false;
    const reply = await response.json();
    // The server's view is only the whole truth when nothing was on its way, and nothing happened meanwhile.
    const upToDate = actions === actionsBefore && !unsent.size;
    if (upToDate) {
      open = reply.open;
      ahead = ahead.filter(({ task }, place) => place === 0 || reply.order.includes(task));
    }
    const known = new Set([...ahead, ...(upToDate ? [] : answered.map(({ card }) => card))].map(({ task }) => task));
    for (const task of reply.order) {
      if (reply.cards[task] && !known.has(task) && !unsent.has(task)) ahead.push({ task, ...reply.cards[task] });
    }
    refilledAt = upToDate ? Date.now() : 0;
  } catch {
    refilledAt = 0; // the next tick tries again
  }
  refilling = false;
  show();
}

function record(card, answer, undo) {
  actions += 1;
  if (open) open[card.purpose] += undo ? 1 : -1;
  outbox.add(answer, undo);
  show();
}

function give(label) {
  const card = ahead.shift();
  const request_id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const answer = { task: card.task, label, versions: card.versions, request_id };
  answered.push({ card, answer });
  record(card, answer, false);
}

function undo() {
  const { card, answer } = answered.pop();
  ahead = [card, ...ahead.filter(({ task }) => task !== card.task)];
  record(card, answer, true);
}

for (const button of document.querySelectorAll("[data-answer]")) {
  button.addEventListener("click", () => give(button.dataset.answer));
}
element("undo").addEventListener("click", undo);

// Leases are renewed only while someone is looking, so an abandoned tab gives its tasks back.
setInterval(() => {
  if (!document.hidden && (!ahead.length || Date.now() - refilledAt > LEASE_RENEWAL_MS)) refill();
}, IDLE_REFILL_MS);
addEventListener("beforeunload", (event) => outbox.stuck && event.preventDefault());
addEventListener("pagehide", () => {
  navigator.sendBeacon(page.release, new URLSearchParams({ csrfmiddlewaretoken: csrfToken() }));
});

show();
outbox.send();
refill();
