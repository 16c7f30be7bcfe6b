// The record audit: digits tick the first nine records, and a ticked search result outlasts the next search.
const boxes = () => [...document.querySelectorAll(".offered input")];

function refresh() {
  boxes().forEach((box, place) => {
    const key = box.nextElementSibling;
    key.hidden = place > 8;
    key.textContent = place + 1;
    box.dataset.hotkey = `Digit${place + 1}`;
  });
  document.getElementById("ticked").textContent = boxes().filter((box) => box.checked).length;
}

// Unlike a page's usual keys, these also work while a checkbox has the focus.
document.addEventListener("keydown", (event) => {
  if (event.code === "Escape") event.target.blur();
  if (event.target.matches("[type=search]") || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[data-hotkey="${CSS.escape(codeOf(event).replace("Numpad", "Digit"))}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "found") return;
  const ticked = [...detail.target.querySelectorAll(".offered:has(:checked)")];
  document.querySelector("#offered > p").after(...ticked);
  document.activeElement.closest("[role=search]") && document.activeElement.blur();
  scrollTo(0, 0);
});
document.addEventListener("htmx:afterSwap", refresh);
document.addEventListener("change", refresh);
refresh();
