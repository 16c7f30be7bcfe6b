// What every page has: the theme, one-key shortcuts, and files that upload once chosen.
// Loaded before the page is drawn, so that the wrong theme never flashes.
const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;

document.addEventListener("click", ({ target }) => {
  if (!target.closest("[data-theme-toggle]")) return;
  const present = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.theme = present === "dark" ? "light" : "dark";
  document.dispatchEvent(new Event("themechange"));
});

// By the key's place rather than its letter, so that any keyboard layout works.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, select, textarea");
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !event.code) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.code)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]") && target.value) target.form.requestSubmit();
});
