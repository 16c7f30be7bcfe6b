// Dividing the records on a page into groups. Each has a field with its group's number.
const KEYS = [..."1234567890"].map((digit) => `Digit${digit}`).concat("Minus", "Equal");
export const COLOURS = 6;

const fields = () => [...document.querySelectorAll("[data-group]")];
export const grouping = () => fields().map((field) => Math.max(1, Math.trunc(field.value) || 1));
export const isDivided = () => new Set(grouping()).size > 1;

export function mark(groups = grouping()) {
  fields().forEach((field, at) => {
    field.value = groups[at];
    if (KEYS[at]) field.closest(".member").querySelector("[data-next-group]").dataset.key = KEYS[at];
  });
  update();
}

// A record goes through the other records' groups, then one of its own, and back to the first.
export function advance(at) {
  const groups = grouping();
  if (!(at in groups)) return;
  groups[at] = groups[at] > Math.max(...groups.toSpliced(at, 1)) ? 1 : groups[at] + 1;
  mark(groups);
}

function update() {
  const [groups, divided] = [grouping(), isDivided()];
  fields().forEach((field, at) => (field.closest(".member").dataset.colour = (groups[at] - 1) % COLOURS));
  for (const button of document.querySelectorAll("[data-when]")) {
    button.disabled = divided !== (button.dataset.when === "divided");
  }
  document.dispatchEvent(new Event("regrouped"));
}

document.addEventListener("input", ({ target }) => target.matches("[data-group]") && update());
document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-next-group]")) advance(fields().indexOf(target.closest(".member").querySelector("[data-group]")));
});
addEventListener("pageshow", () => mark());
mark();
