// What every page has: the theme, one-key shortcuts, dialogs, and files that upload once chosen.
// Loaded before the page is drawn, so that the wrong theme never flashes.
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-theme-toggle]")) return;
  const present = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.theme = present === "dark" ? "light" : "dark";
  document.dispatchEvent(new Event("themechange"));
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-dialog], [data-expand]");
  if (button?.dataset.dialog) document.getElementById(button.dataset.dialog).showModal();
  else if (button) button.ariaPressed = root.classList.toggle("expanded");
});

// By the key's place, so that any keyboard layout works. A Latin letter is itself: Czech has Z in the place of Y.
const codeOf = ({ key, code }) => (/^[a-z]$/i.test(key) ? `Key${key.toUpperCase()}` : code);

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest(":is(input, select, textarea):not(dialog:not([open]) *)");
  const dialog = document.querySelector("dialog[open]");
  // Out of a field, the other keys work again.
  const leaves = event.code === "Escape" || (event.code === "Enter" && typing?.matches("[data-leave], #pair *"));
  if (typing && leaves && !dialog) {
    event.preventDefault();
    typing.blur();
  }
  if (event.target.matches("pin-map") && event.code.startsWith("Arrow")) return; // they pan it
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !event.code) return;
  const control = (dialog ?? document).querySelector(
    `[data-key="${CSS.escape(codeOf(event))}"]:not(dialog:not([open]) *, [data-answer][hidden])`,
  );
  if (!control || control.disabled) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]") && target.value) target.form.requestSubmit();
});
