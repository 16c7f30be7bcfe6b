// <pin-map>: records' positions on a Leaflet map, which has tiles only if a setting names a server.
import "../vendor/leaflet/leaflet.js";

const [CLOSEST_FIT, CLOSEST_ZOOM, MOST_NUMBERED, LABEL_PIXELS] = [17, 19, 12, 16];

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

    for (const [at, place] of places.entries()) {
      const radius = pins[at][3];
      if (radius) L.circle(place, { radius, className: "reach", interactive: false }).addTo(this.map);
      L.circleMarker(place, { radius: 3, className: "spot", interactive: false }).addTo(this.map);
    }
    const labels = L.layerGroup().addTo(this.map);
    const numbered = places.slice(0, MOST_NUMBERED).map((place, at) => ({ place, number: pins[at][0] }));
    this.map.on("zoomend", () => this.label(labels, numbered)).fire("zoomend");
    this.resizing = new ResizeObserver(() => this.map.invalidateSize() && this.fit());
    this.resizing.observe(this);
  }

  disconnectedCallback() {
    this.resizing.disconnect();
    this.map.remove();
  }

  // Pins too close to tell apart share a label.
  label(layer, pins) {
    const groups = [];
    for (const { place, number } of pins) {
      const point = this.map.project(place);
      const near = groups.find((group) => group.point.distanceTo(point) < LABEL_PIXELS);
      if (near) near.numbers.push(number);
      else groups.push({ place, point, numbers: [number] });
    }
    layer.clearLayers();
    for (const [at, { place, numbers }] of groups.sort((one, other) => one.point.y - other.point.y).entries()) {
      const direction = at % 2 ? "bottom" : "top";
      layer.addLayer(L.tooltip(place, { content: numbers.join(", "), permanent: true, direction, opacity: 1 }));
    }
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
