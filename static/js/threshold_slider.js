// Moves over the thresholds that were tried, and shows the projection at each.
const curve = JSON.parse(document.getElementById("curve").textContent);
const form = document.getElementById("slider");
const slider = form.querySelector("[type=range]");
const language = document.documentElement.lang;
const percent = new Intl.NumberFormat(language, { style: "percent", minimumFractionDigits: 1 }).format;

function inWords(value) {
  if (value === null) return "–";
  if (typeof value === "number") return value.toLocaleString(language);
  return `${percent(value.estimate)} (${percent(value.low)}–${percent(value.high)})`;
}

function show() {
  const point = curve[slider.value];
  form.elements.threshold.value = point.threshold;
  slider.ariaValueText = inWords(point.threshold);
  for (const place of form.querySelectorAll("[data-show]")) place.textContent = inWords(point[place.dataset.show]);
  document.querySelector("[data-chart]").dataset.cursor = point.threshold;
  document.dispatchEvent(new Event("chartchange"));
}

const gaps = curve.map((point) => Math.abs(point.threshold - form.dataset.start));
slider.max = curve.length - 1;
slider.value = gaps.indexOf(Math.min(...gaps));
slider.addEventListener("input", show);
show();
