// A cluster can be split once its records are in different groups, and confirmed only while they are not.
const groups = [...document.querySelectorAll("[data-group]")];

function update() {
  const divided = new Set(groups.map((select) => select.value)).size > 1;
  for (const select of groups) select.classList.toggle("moved", select.selectedIndex > 0);
  for (const button of document.querySelectorAll("#split button")) {
    button.disabled = button.id === "split-groups" ? !divided : divided;
  }
}

for (const select of groups) select.addEventListener("change", update);
addEventListener("pageshow", update);
