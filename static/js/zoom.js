// Photos at full size. A few records' photos are shown in step, and the shared ones come first, so copies meet.
const dialog = document.getElementById("zoom");
const MOST_IN_STEP = 4;
let albums = [];
let place = 0;

function show(step) {
  const count = Math.max(...albums.map((album) => album.length));
  place = (place + step + count) % count;
  const frames = albums.map((album) => {
    const frame = document.createElement("div");
    if (album[place]) frame.append(album[place].querySelector("img").cloneNode());
    frame.classList.toggle("twin", Boolean(album[place]?.dataset.twin));
    return frame;
  });
  dialog.querySelector(".zoomed").replaceChildren(...frames);
  dialog.querySelector("output").textContent = `${place + 1} / ${count}`;
}

document.addEventListener("click", (event) => {
  const photo = event.target.closest(".photos a");
  if (!photo || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const strips = [...(photo.closest("table") ?? photo.parentElement.parentElement).querySelectorAll(".photos")];
  albums = (strips.length <= MOST_IN_STEP ? strips : [photo.parentElement]).map((strip) => [...strip.children]);
  place = [...photo.parentElement.children].indexOf(photo);
  show(0);
  dialog.showModal();
});

for (const button of dialog.querySelectorAll("[data-turn]")) {
  button.addEventListener("click", () => show(Number(button.dataset.turn)));
}
