// <pin-map>: records' positions on a Leaflet map, which has tiles only if a setting names a server.
import "../vendor/leaflet/leaflet.js";

const [CLOSEST_FIT, CLOSEST_ZOOM, MOST_NUMBERED] = [17, 19, 12];
const SIDES = ["top", "bottom", "right", "left"];

const Scale = L.Control.Scale.extend({
  _updateScale(line, text, ratio) {
    const [count, unit] = text.split(" ");
    const words = unit === "m" ? gettext("%(count)s m") : gettext("%(count)s km");
    L.Control.Scale.prototype._updateScale.call(this, line, interpolate(words, { count }, true), ratio);
  },
});

customElements.define("pin-map", class extends HTMLElement {
  connectedCallback() {
    const pins = JSON.parse(this.dataset.pins);
    // Longitudes are taken the short way round from the first.
    const near = pins[0][2];
    const places = pins.map(([, north, east]) => L.latLng(north, east - 360 * Math.round((east - near) / 360)));
    this.bounds = L.latLngBounds(places);
    for (const [at, place] of places.entries()) this.bounds.extend(place.toBounds(2 * pins[at][3] * (Math.abs(place.lat) < 85)));
    // No animation: the card may be gone before one ends.
    this.map = L.map(this, {
      minZoom: -1, maxZoom: CLOSEST_ZOOM, zoomControl: false, attributionControl: false, scrollWheelZoom: false,
      zoomAnimation: false, fadeAnimation: false, inertia: false,
    });
    this.fit();
    if (this.dataset.tiles) L.tileLayer(this.dataset.tiles, { maxZoom: CLOSEST_ZOOM, referrerPolicy: "origin" }).addTo(this.map);
    new Scale({ imperial: false }).addTo(this.map);
    if (places.length === 2) L.polyline(places, { className: "between", interactive: false }).addTo(this.map);

    const spots = new Map(); // pins on one spot share a label
    for (const [at, [number, , , radius]] of pins.entries()) {
      const place = places[at];
      if (radius) L.circle(place, { radius, className: "reach", interactive: false }).addTo(this.map);
      L.circleMarker(place, { radius: 3, className: "spot", interactive: false }).addTo(this.map);
      if (at < MOST_NUMBERED) spots.set(`${place}`, { place, numbers: [...(spots.get(`${place}`)?.numbers ?? []), number] });
    }
    const northFirst = [...spots.values()].sort((one, other) => other.place.lat - one.place.lat);
    for (const [at, { place, numbers }] of northFirst.entries()) {
      L.tooltip(place, { content: numbers.join(", "), permanent: true, direction: SIDES[at % 4], opacity: 1 }).addTo(this.map);
    }
    this.resizing = new ResizeObserver(() => this.map.invalidateSize() && this.fit());
    this.resizing.observe(this);
  }

  disconnectedCallback() {
    this.resizing.disconnect();
    this.map.remove();
  }

  fit() {
    this.map.fitBounds(this.bounds, { padding: [34, 34], maxZoom: CLOSEST_FIT, animate: false });
  }
});

document.addEventListener("click", ({ target }) => {
  const step = target.closest("[data-map-zoom]")?.dataset.mapZoom;
  if (!step) return;
  const drawn = target.closest(".map").querySelector("pin-map");
  if (step === "fit") drawn.fit();
  else drawn.map.setZoom(drawn.map.getZoom() + Number(step));
});
