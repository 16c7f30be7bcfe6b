// Draws each [data-chart] from the JSON that follows it; evaluation/reports/charts.py says what that holds.

// Plotly needs plain colours, and a token only becomes one on an element.
function colour(token, opacity = 1) {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.color = `var(--${token})`;
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found.replace(/^rgb\((.*)\)$/, `rgba($1, ${opacity})`);
}

function traces({ name, colour: token, points, style }) {
  const [x, y, low, high] = [0, 1, 2, 3].map((part) => points.map((point) => point[part]));
  const main = {
    x, y, name, legendgroup: name, mode: "lines+markers", customdata: points, marker: { size: 6 },
    line: { color: colour(token), width: 2.5 },
    hovertemplate: `%{y:.1%}${points[0].length > 2 ? " (%{customdata[2]:.1%} – %{customdata[3]:.1%})" : ""}`,
  };
  if (style === "dashed") return [{ ...main, mode: "lines", line: { color: colour(token), width: 1.5, dash: "dash" } }];
  if (style === "line") return [main];
  if (style === "bars" || style === "dots") {
    const [array, arrayminus] = [high, low].map((ends) => ends.map((end, at) => Math.abs(end - y[at])));
    const mode = style === "dots" ? "markers" : main.mode;
    return [{ ...main, mode, error_y: { array, arrayminus, color: colour(token, 0.6), thickness: 1.5 } }];
  }
  const band = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false, legendgroup: name };
  return [{ ...band, y: low }, { ...band, y: high, fill: "tonexty", fillcolor: colour(token, 0.14) }, main];
}

function draw(element) {
  const chart = JSON.parse(element.nextElementSibling.textContent);
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
  const xs = chart.lines.flatMap((line) => line.points.map(([x]) => x));
  const wholeStep = Math.max(1, Math.ceil((Math.max(...xs) - Math.min(...xs)) / 10));
  const upright = (x, line) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line });
  const { cursor } = element.dataset;
  const layout = {
    margin: { t: 30, r: 10, b: 10, l: 10 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(element).fontFamily, color: colour("muted") },
    hovermode: "x unified",
    hoverlabel: { bgcolor: colour("surface"), bordercolor: colour("edge"), font: { color: colour("text") } },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...axis, title: { text: chart.x_title }, dtick: chart.x_whole ? wholeStep : chart.x_step, showgrid: false },
    yaxis: { ...axis, tickformat: ".1~%", rangemode: chart.from_zero ? "tozero" : "normal" },
    shapes: [
      ...(chart.mark ? [upright(chart.mark.x, { color: colour("muted"), width: 1, dash: "dot" })] : []),
      ...(cursor ? [upright(Number(cursor), { color: colour("text", 0.35), width: 3 })] : []),
    ],
    annotations: chart.mark
      ? [{ x: chart.mark.x, yref: "paper", y: 0, xanchor: "left", text: ` ${chart.mark.text}`, showarrow: false }]
      : [],
  };
  Plotly.react(element, chart.lines.flatMap(traces), layout, { displayModeBar: false, responsive: true });
}

const drawAll = () => document.querySelectorAll("[data-chart]").forEach(draw);
drawAll();
for (const event of ["themechange", "chartchange"]) document.addEventListener(event, drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
