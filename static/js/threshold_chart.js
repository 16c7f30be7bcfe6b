// Precision and recall over the threshold, each with its interval as a band.
const chart = document.getElementById("threshold-chart");
const curve = JSON.parse(document.getElementById("curve").textContent);

// Plotly needs plain colours, and a token only becomes one on an element.
function colour(token, opacity = 1) {
  chart.style.color = `var(--${token})`;
  return getComputedStyle(chart).color.replace(/^rgb\((.*)\)$/, `rgba($1, ${opacity})`);
}

function traces(figure, name, token) {
  const points = curve.filter((point) => point[figure]);
  const x = points.map((point) => point.threshold);
  const [y, low, high] = ["estimate", "low", "high"].map((part) => points.map((point) => point[figure][part]));
  const band = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false, legendgroup: name };
  return [
    { ...band, y: low },
    { ...band, y: high, fill: "tonexty", fillcolor: colour(token, 0.14) },
    {
      x, y, name, legendgroup: name, mode: "lines+markers",
      line: { color: colour(token), width: 2.5 }, marker: { size: 5 },
      customdata: low.map((value, at) => [value, high[at]]),
      hovertemplate: "%{y:.1%} (%{customdata[0]:.1%} – %{customdata[1]:.1%})",
    },
  ];
}

function draw() {
  const text = chart.dataset;
  const threshold = Number(text.threshold);
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
  const layout = {
    margin: { t: 30, r: 10, b: 10, l: 10 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(chart).fontFamily, color: colour("muted") },
    hovermode: "x unified",
    hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("edge"), font: { color: colour("text") } },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...axis, title: { text: text.axis }, dtick: 0.1, showgrid: false },
    yaxis: { ...axis, tickformat: ".0%" },
    shapes: [{
      type: "line", x0: threshold, x1: threshold, yref: "paper", y0: 0, y1: 1,
      line: { color: colour("muted"), width: 1, dash: "dot" },
    }],
    annotations: [{ x: threshold, yref: "paper", y: 0, xanchor: "left", text: ` ${text.audited}`, showarrow: false }],
  };
  const data = [...traces("precision", text.precision, "accent"), ...traces("recall_among_candidates", text.recall, "good")];
  Plotly.react(chart, data, layout, { displayModeBar: false, showSendToCloud: false, responsive: true });
}

draw();
document.addEventListener("themechange", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
