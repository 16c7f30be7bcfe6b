// The labelling screen: the card in view, the keys, and the way back through a person's own answers.
import { grouping, isDivided, mark } from "./groups.js";
import { outbox } from "./outbox.js";
import { TaskFeed } from "./task_feed.js";

const element = (id) => document.getElementById(id);
const buttonFor = (label) => document.querySelector(`[data-answer=${label}]`);
const page = element("labelling").dataset;
// Longer than this, the person was away.
const MOST_SECONDS = 300;

const past = []; // { card, answer }, newest first: this page's answers, then older ones as they are asked for
const steps = []; // what Z takes back, newest last: { entry, before }, where `before` is the answer that it changed
let olderFrom = new URLSearchParams(location.search).get("answer") ?? ""; // null when there are no more
let lookingAt = -1; // a place in `past`, or the queue
let shown = { card: null, since: 0 };

const feed = new TaskFeed(page, show);
const comment = () => (shown.answer ?? shown.card)?.comment ?? "";

function showSaving() {
  const [state, waiting] = [element("save-state"), outbox.waiting.length];
  state.textContent = waiting && outbox.stuck ? `${state.dataset.unsaved} ${waiting}` : state.dataset[waiting ? "saving" : "saved"];
  state.classList.toggle("unsaved", Boolean(waiting && outbox.stuck));
  showCounts(shown.card);
}

// Reasons and photos are fetched while the card before is still being read.
function prepare(card) {
  if (!card.node) {
    const holder = document.createElement("div");
    holder.innerHTML = card.html;
    card.node = holder.firstElementChild;
    for (const photo of card.node.querySelectorAll("img")) photo.loading = "eager";
  }
  if (card.node.dataset.reasons) card.reasons ??= loadReasons(card.node).catch(() => (card.reasons = null));
  return card.node;
}

// The question stands without them. If the connection is down, they are asked for again later.
async function loadReasons(node) {
  const response = await fetch(node.dataset.reasons, { redirect: "error" });
  const holder = document.createElement("div");
  if (response.ok) holder.innerHTML = await response.text();
  for (const place of node.querySelectorAll("[data-opinion]")) place.replaceChildren(holder.firstElementChild ?? "");
}

function show() {
  const { card, answer } = past[lookingAt] ?? { card: feed.ahead[0] };
  if (shown.card !== card || shown.answer !== answer) {
    shown = { card, answer, since: performance.now() };
    element("pair").replaceChildren(...(card ? [prepare(card)] : []));
    scrollTo(0, 0);
    const wasWhole = ["same", "different"].includes(answer?.label);
    mark(answer?.label === "split" ? answer.grouping : grouping().map((group) => (wasWhole ? 1 : group)));
  }
  feed.ahead.slice(0, 3).forEach(prepare);
  element("looking-back").hidden = !answer;
  if (answer) element("looking-back").querySelector("strong").textContent = buttonFor(answer.label).lastChild.textContent;
  showCounts(card);
  showButtons();
}

function showCounts(card) {
  const { open } = feed;
  element("answered").textContent = steps.filter(({ before }) => !before).length;
  element("held").hidden = !feed.contradictions;
  if (!open) return;
  const all = Object.values(open).reduce((a, b) => a + b) - open["record-audit"]; // those have their own screen
  const count = (purpose) => Math.max(0, purpose ? open[purpose] : all);
  for (const badge of document.querySelectorAll("[data-open]")) {
    badge.textContent = count(badge.dataset.open);
    if (badge.parentElement.matches("[data-optional]")) badge.parentElement.hidden = !count(badge.dataset.open);
  }
  const idle = !card && !feed.unsent.length;
  element("finished").hidden = !(idle && !count(page.purpose) && !document.querySelector(".activity"));
  element("held-by-others").hidden = !(idle && count(page.purpose));
}

function showButtons() {
  for (const button of document.querySelectorAll("[data-answer], #comment")) button.disabled = !shown.card;
  buttonFor("split").hidden = !isDivided();
  buttonFor("same").hidden = buttonFor("different").hidden = isDivided();
  element("comment").classList.toggle("info", Boolean(comment()));
  element("undo").disabled = !steps.length;
  element("earlier").disabled = lookingAt === past.length - 1 && olderFrom === null;
  element("later").disabled = element("to-queue").disabled = lookingAt < 0;
}

function send(answer) {
  const sent = { ...answer, request_id: crypto.getRandomValues(new Uint32Array(3)).join("-") };
  outbox.add(page.dataset, sent);
  return sent;
}

function give(label, text = comment()) {
  const { card, since } = shown;
  const answer = { label, grouping: label === "split" ? grouping() : [], comment: text };
  if (lookingAt >= 0) {
    change(past[lookingAt], answer);
    lookingAt = -1;
  } else {
    const seconds = Math.round((performance.now() - since) / 100) / 10;
    if (seconds <= MOST_SECONDS) answer.seconds = seconds;
    card.isBack = false;
    feed.drop(card.task);
    past.unshift({ card, answer: send({ ...answer, task: card.task, versions: card.versions }) });
    steps.push({ entry: past[0] });
  }
  show();
}

function change(entry, changes) {
  steps.push({ entry, before: entry.answer });
  replace(entry, { ...entry.answer, ...changes });
}

function replace(entry, { label, grouping, comment }) {
  entry.answer = send({ task: entry.card.task, versions: entry.card.versions, label, grouping, comment, change: true });
}

function undo() {
  const { entry, before } = steps.pop();
  if (before) {
    replace(entry, before);
  } else {
    past.splice(past.indexOf(entry), 1);
    entry.card.comment = entry.answer.comment;
    feed.putBack(entry.card);
    outbox.add(page.dataset, entry.answer, true);
  }
  look(past.indexOf(entry));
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
  element("note-text").value = comment();
  const { card } = shown;
  element("note").querySelector("form").onsubmit = () => {
    const text = element("note-text").value.toWellFormed();
    if (lookingAt < 0) card.comment = text;
    if (purpose === "flag" && card === shown.card) give("flag", text);
    else if (lookingAt >= 0 && text !== comment()) change(past[lookingAt], { comment: text });
    show();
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
outbox.addEventListener("change", showSaving);
// A private window would forget them.
addEventListener("beforeunload", (event) => outbox.stuck && event.preventDefault());

show();
showSaving();
if (olderFrom) await goBack();
feed.refill();
