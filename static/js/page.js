// What every page has: the theme, one-key shortcuts, dialogs, and forms that survive a second click or a refusal.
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

// A button that kept the focus after a mouse click would be pressed again by Space, on whatever has come next.
document.addEventListener("click", ({ target, detail: clicks }) => clicks && target.closest("button[data-key]")?.blur(), true);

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
  if (event.repeat && event.code.endsWith("Enter") && event.target.matches("button[data-key]")) event.preventDefault();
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

// The server takes a form that it has seen for a repeat. One on a page that was gone back to is meant anew.
let visit;
addEventListener("pageshow", () => (visit = crypto.getRandomValues(new Uint32Array(2)).join("-")));
document.addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (defaultPrevented || form.getAttribute("method") !== "post") return;
  // If the sign-in has ended, the form is kept for its author, and for nobody else.
  for (const [name, value] of Object.entries({ visit, author: document.body.dataset.user })) {
    const field = form.querySelector(`[name=${name}]`) ?? form.appendChild(document.createElement("input"));
    Object.assign(field, { type: "hidden", name, value: value ?? "" });
  }
});

// A form that was refused, or not taken, gets back what was typed in it.
document.addEventListener("DOMContentLoaded", () => {
  const { action, fields } = JSON.parse(document.getElementById("typed")?.textContent ?? "{}");
  const isHidden = (field) => field.type === "hidden" && !["csrfmiddlewaretoken", "visit", "stamp"].includes(field.name);
  const form = [...document.querySelectorAll("form[method=post]:not(#resend)")].find(
    (one) =>
      new URL(one.getAttribute("action") ?? "", location).pathname === action &&
      [...one.elements].filter(isHidden).every(({ name, value }) => fields[name]?.includes(value) ?? true),
  );
  for (const field of form?.elements ?? []) {
    if (field.matches("[type=checkbox], [type=radio]")) field.checked = fields[field.name]?.includes(field.value);
    else if (fields[field.name] && !field.matches("button, [type=hidden], [type=file]")) field.value = fields[field.name].shift();
  }
  form?.closest("details")?.setAttribute("open", "");
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.xhr.status) document.getElementById("signed-out").hidden = detail.xhr.status !== 401;
});

// A picture that failed while the connection was down stays broken unless it is asked for again.
function reloadPictures(holder) {
  for (const image of holder.querySelectorAll("img")) {
    if (image.complete && !image.naturalWidth) image.src = image.src;
  }
}
addEventListener("online", () => reloadPictures(document));
