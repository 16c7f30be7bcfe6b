// Typing a goal's number chooses that goal.
document.querySelector(".goals")?.addEventListener("input", ({ target }) => {
  if (target.type === "number") target.closest(".choice").querySelector("[type=radio]").checked = true;
});
