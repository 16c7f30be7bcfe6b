// The labelling screen: the card in view, the keys, and the way back through a person's own answers.
import { grouping, isDivided, mark } from "./groups.js";
import { Outbox } from "./outbox.js";
import { TaskFeed } from "./task_feed.js";

const element = (id) => document.getElementById(id);
const buttonFor = (label) => document.querySelector(`[data-answer=${label}]`);
const page = element("labelling").dataset;
const LEAST_AHEAD = 4;
// Longer than this, the person was away.
const MOST_SECONDS = 300;

const past = []; // { card, answer }, newest first: this page's answers, then older ones as they are asked for
let answeredHere = 0;
let olderFrom = new URLSearchParams(location.search).get("answer") ?? ""; // null when there are no more
let lookingAt = -1; // a place in `past`, or the queue
let shown = { card: null, since: 0, comment: "" };

const signedOut = () => (element("signed-out").hidden = false);
const outbox = new Outbox({ url: page.labels, store: page.store }, {
  changed(waiting, stuck) {
    const state = element("save-state");
    state.textContent = stuck ? `${state.dataset.unsaved} ${waiting}` : state.dataset[waiting ? "saving" : "saved"];
    state.classList.toggle("unsaved", stuck);
    if (!waiting || (!stuck && feed.ahead.length < LEAST_AHEAD)) feed.refill();
  },
  saved(label) {
    element("signed-out").hidden = true;
    element("held").hidden = !label.held;
  },
  refused(reason) {
    element("refused").hidden = false;
    element("refused").querySelector("span").textContent = reason;
  },
  signedOut,
});
const feed = new TaskFeed(page, { unsent: () => outbox.tasks, changed: show, signedOut });

// Reasons and photos are fetched while the card before is still being read.
function prepare(card) {
  if (card.node) return card.node;
  const holder = document.createElement("div");
  holder.innerHTML = card.html;
  card.node = holder.firstElementChild;
  for (const photo of card.node.querySelectorAll("img")) photo.loading = "eager";
  const opinion = card.node.querySelector("[data-reasons]");
  if (opinion) {
    fetch(opinion.dataset.reasons, { redirect: "error" })
      .then(async (response) => response.ok && (opinion.innerHTML = await response.text()))
      .catch(() => {}); // the question stands without them
  }
  return card.node;
}

function show() {
  const { card, answer } = past[lookingAt] ?? { card: feed.ahead[0] };
  if (shown.card !== card) {
    shown = { card, since: performance.now(), comment: answer?.comment ?? "" };
    element("pair").replaceChildren(...(card ? [prepare(card)] : []));
    scrollTo(0, 0);
    mark(answer?.label === "split" ? answer.grouping : undefined);
  }
  feed.ahead.slice(0, 3).forEach(prepare);
  element("looking-back").hidden = !answer;
  if (answer) element("looking-back").querySelector("strong").textContent = buttonFor(answer.label).lastChild.textContent;
  showCounts(card);
  showButtons();
}

function showCounts(card) {
  const { open } = feed;
  element("answered").textContent = answeredHere;
  if (!open) return;
  const all = Object.values(open).reduce((a, b) => a + b) - open["record-audit"]; // those have their own screen
  const count = (purpose) => Math.max(0, purpose ? open[purpose] : all);
  for (const badge of document.querySelectorAll("[data-open]")) {
    badge.textContent = count(badge.dataset.open);
    if (badge.parentElement.matches("[data-optional]")) badge.parentElement.hidden = !count(badge.dataset.open);
  }
  const idle = !card && !outbox.tasks.length && !feed.refilling;
  element("finished").hidden = !(idle && !count(page.purpose) && !document.querySelector(".activity"));
  element("held-by-others").hidden = !(idle && count(page.purpose));
}

function showButtons() {
  for (const button of document.querySelectorAll("[data-answer], #comment")) button.disabled = !shown.card;
  buttonFor("split").hidden = !isDivided();
  buttonFor("same").hidden = buttonFor("different").hidden = isDivided();
  element("comment").classList.toggle("info", Boolean(shown.comment));
  element("undo").disabled = !answeredHere || lookingAt >= 0;
  element("earlier").disabled = lookingAt === past.length - 1 && olderFrom === null;
  element("later").disabled = element("to-queue").disabled = lookingAt < 0;
}

function give(label) {
  const { card, comment, since } = shown;
  const request_id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const answer = { task: card.task, label, versions: card.versions, request_id, comment };
  if (label === "split") answer.grouping = grouping();
  if (lookingAt >= 0) {
    past[lookingAt].answer = Object.assign(answer, { change: true });
    lookingAt = -1;
  } else {
    const seconds = Math.round((performance.now() - since) / 100) / 10;
    if (seconds <= MOST_SECONDS) answer.seconds = seconds;
    past.unshift({ card: feed.take(), answer });
    answeredHere += 1;
  }
  element("refused").hidden = true;
  outbox.add(answer);
  show();
}

function undo() {
  const { card, answer } = past.shift();
  answeredHere -= 1;
  feed.putBack(card);
  outbox.add(answer, true);
  show();
}

async function loadOlder() {
  while (lookingAt === past.length - 1 && olderFrom !== null) {
    const reply = await (await fetch(`${page.earlier}?upto=${encodeURIComponent(olderFrom)}`)).json();
    const known = new Set([...past.map(({ card }) => card.task), ...feed.ahead.map(({ task }) => task)]);
    past.push(...reply.answers.filter(({ card }) => !known.has(card.task)));
    olderFrom = reply.next;
  }
}

async function goBack() {
  // Until the card is there, a key would answer the wrong question.
  for (const button of document.querySelectorAll(".answer-bar button")) button.disabled = true;
  await loadOlder().catch(() => {}); // offline, the way back ends at this page's answers
  look(Math.min(lookingAt + 1, past.length - 1));
}

function look(place) {
  lookingAt = place;
  show();
}

function askForNote(purpose) {
  for (const text of element("note").querySelectorAll("[data-for]")) text.hidden = text.dataset.for !== purpose;
  element("note-text").value = shown.comment;
  element("note").querySelector("form").onsubmit = () => {
    shown.comment = element("note-text").value;
    if (purpose === "flag") give("flag");
    showButtons();
  };
  element("note").showModal();
}

for (const button of document.querySelectorAll("[data-answer]")) {
  const label = button.dataset.answer;
  button.addEventListener("click", ({ detail: clicks }) => {
    if (clicks > 1) return; // the second half of a double click would answer the next question unseen
    if (label === "flag") askForNote(label);
    else give(label);
  });
}
element("comment").addEventListener("click", () => askForNote("comment"));
element("undo").addEventListener("click", undo);
element("earlier").addEventListener("click", goBack);
element("later").addEventListener("click", () => look(lookingAt - 1));
element("to-queue").addEventListener("click", () => look(-1));
document.addEventListener("regrouped", showButtons);
addEventListener("beforeunload", (event) => outbox.stuck && event.preventDefault());

show();
outbox.send();
if (olderFrom) await goBack();
feed.refill();
