// Panning and zooming a map. The server lays it out at one zoom, in whose pixels `view` is kept.
const [WIDTH, HEIGHT, TILE, CLOSEST_ZOOM, STEP] = [320, 220, 256, 19, 40];
const PANS = { ArrowLeft: [STEP, 0], ArrowRight: [-STEP, 0], ArrowUp: [0, STEP], ArrowDown: [0, -STEP] };
const views = new WeakMap();

const firstView = (map) => ({ x: WIDTH / 2, y: HEIGHT / 2, zoom: Number(map.dataset.zoom) });
const viewOf = (map) => views.get(map) ?? firstView(map);
const factorOf = (map) => 2 ** (viewOf(map).zoom - map.dataset.zoom);
const numbers = (text) => text.split(" ").map(Number);

function draw(map, view) {
  views.set(map, view);
  const factor = factorOf(map);
  const onScreen = ([x, y]) => [(x - view.x) * factor + WIDTH / 2, (y - view.y) * factor + HEIGHT / 2];
  for (const mark of map.querySelectorAll("[data-at]")) {
    mark.setAttribute("transform", `translate(${onScreen(numbers(mark.dataset.at))})`);
    if (mark.dataset.radius) mark.setAttribute("r", mark.dataset.radius * factor);
  }
  const ends = [...map.querySelectorAll(".spot")].map((spot) => onScreen(numbers(spot.dataset.at)));
  map.querySelector(".between")?.setAttribute("d", `M${ends.join(" ")}`);
  drawScale(map, map.dataset.metres / factor);
  if (map.dataset.tiles) drawTiles(map, view.zoom, onScreen(numbers(map.dataset.corner).map((pixels) => -pixels)));
}

function drawScale(map, metresInPixel) {
  const most = (metresInPixel * WIDTH) / 4;
  const metres = [5, 2, 1].map((step) => step * 10 ** Math.floor(Math.log10(most))).find((round) => round <= most);
  map.querySelector("path.scale").setAttribute("d", `M10 205v5h${metres / metresInPixel}v-5`);
  const [unit, count] = metres < 1000 ? [gettext("%(count)s m"), metres] : [gettext("%(count)s km"), metres / 1000];
  map.querySelector("text.scale").textContent = interpolate(unit, { count }, true);
}

// `left` and `top` are where the world's corner is on the screen.
function drawTiles(map, zoom, [left, top]) {
  const layer = map.querySelector(".tiles");
  const drawn = new Map([...layer.children].map((tile) => [tile.dataset.tile, tile]));
  const count = 2 ** zoom;
  for (let x = Math.floor(-left / TILE); x * TILE + left < WIDTH; x++) {
    for (let y = Math.max(0, Math.floor(-top / TILE)); y < count && y * TILE + top < HEIGHT; y++) {
      const key = `${zoom} ${x} ${y}`;
      const tile = drawn.get(key) ?? layer.appendChild(newTile(map, key, { z: zoom, x: ((x % count) + count) % count, y }));
      drawn.delete(key);
      tile.setAttribute("x", Math.round(x * TILE + left));
      tile.setAttribute("y", Math.round(y * TILE + top));
    }
  }
  for (const tile of drawn.values()) tile.remove();
}

function newTile(map, key, place) {
  const tile = document.createElementNS(map.namespaceURI, "foreignObject");
  for (const side of ["width", "height"]) tile.setAttribute(side, TILE);
  tile.dataset.tile = key;
  const src = map.dataset.tiles.replace(/\{([zxy])\}/g, (_, name) => place[name]);
  tile.append(Object.assign(new Image(TILE, TILE), { referrerPolicy: "origin", alt: "", src }));
  return tile;
}

function pan(map, right, down) {
  const [view, factor] = [viewOf(map), factorOf(map)];
  draw(map, { ...view, x: view.x - right / factor, y: view.y - down / factor });
}

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-map-zoom]")?.dataset.mapZoom;
  if (!step) return;
  const map = target.closest(".map").querySelector("svg");
  const zoom = Math.max(0, Math.min(CLOSEST_ZOOM, viewOf(map).zoom + Number(step)));
  draw(map, step === "fit" ? firstView(map) : { ...viewOf(map), zoom });
});

document.addEventListener("pointerdown", (down) => {
  const map = down.target.closest(".map > svg");
  if (!map || down.button) return;
  let last = down;
  map.setPointerCapture(down.pointerId);
  map.onpointermove = (move) => {
    const enlarged = map.getScreenCTM().a;
    pan(map, (move.clientX - last.clientX) / enlarged, (move.clientY - last.clientY) / enlarged);
    last = move;
  };
  map.onlostpointercapture = () => (map.onpointermove = null);
});

// Ahead of the page's keys, which give the arrows another meaning.
document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".map > svg") || !PANS[event.code] || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  pan(event.target, ...PANS[event.code]);
}, { capture: true });
