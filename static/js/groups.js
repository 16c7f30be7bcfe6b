// Dividing the records on a page into groups. Each has a field with its group's number.
const KEYS = [..."1234567890"].map((digit) => `Digit${digit}`).concat("Minus", "Equal");
export const COLOURS = 6;

const fieldsIn = (holder) => [...holder.querySelectorAll("[data-group]")];
const fields = () => fieldsIn(document);
export const grouping = () => fields().map((field) => Math.max(1, Math.trunc(field.value) || 1));
export const isDivided = () => new Set(grouping()).size > 1;

// The digit keys move the parts of a large cluster, or else single records.
export function mark(groups = grouping()) {
  fields().forEach((field, at) => (field.value = groups[at]));
  const movers = document.querySelectorAll(document.querySelector("[data-next-part]") ? "[data-next-part]" : "[data-next-group]");
  KEYS.slice(0, movers.length).forEach((key, at) => (movers[at].dataset.key = key));
  update();
}

// A record goes through the other records' groups, then one of its own, and back to the first.
export function advance(at) {
  move([at], (present, others) => (present > Math.max(...others) ? 1 : present + 1));
}

// A part goes the other way round, so that two parts never meet by accident.
function advancePart(places) {
  move(places, (present, others) => Math.max(0, ...others.filter((group) => group < present)) || Math.max(...others) + 1);
}

function move(places, next) {
  const groups = grouping();
  if (!(places[0] in groups)) return;
  const target = next(groups[places[0]], groups.filter((_group, at) => !places.includes(at)));
  mark(groups.map((group, at) => (places.includes(at) ? target : group)));
}

function update() {
  const [groups, divided] = [grouping(), isDivided()];
  fields().forEach((field, at) => (field.closest(".member").dataset.colour = (groups[at] - 1) % COLOURS));
  for (const button of document.querySelectorAll("[data-next-part]")) {
    const own = [...new Set(fieldsIn(button.closest("tbody")).map((field) => Number(field.value) || 1))];
    button.querySelector("output").textContent = own.sort((a, b) => a - b).join(", ");
    const outlined = document.querySelector(`.outline [href="#${button.closest("tr").id}"]`);
    button.closest("tbody").dataset.colour = outlined.dataset.colour = (own[0] - 1) % COLOURS;
  }
  for (const button of document.querySelectorAll("[data-when]")) {
    button.disabled = divided !== (button.dataset.when === "divided");
  }
  document.dispatchEvent(new Event("regrouped"));
}

document.addEventListener("input", ({ target }) => target.matches("[data-group]") && update());
document.addEventListener("click", ({ target }) => {
  const placesIn = (holder) => fieldsIn(holder).map((field) => fields().indexOf(field));
  if (target.matches("[data-next-group]")) advance(...placesIn(target.closest(".member")));
  if (target.closest("[data-next-part]")) advancePart(placesIn(target.closest("tbody")));
});
addEventListener("pageshow", () => mark());
mark();
