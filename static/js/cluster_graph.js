// A cluster's graph, coloured by the groups that its records are marked with, and the suggested split.
import { COLOURS, advance, grouping, mark } from "./groups.js";

const chart = document.getElementById("graph");
const MOST_LABELLED = 40;
const LINES = {
  low: { token: "edge", width: 1, dash: "dot" },
  edge: { token: "edge", width: 1.5 },
  bridge: { token: "warn", width: 3.5 },
  cut: { token: "bad", width: 2, dash: "dash" },
};

// Plotly needs plain colours, and a token only becomes one on an element.
function colour(token) {
  chart.style.color = `var(--${token})`;
  return getComputedStyle(chart).color;
}

// Plotly reads tags in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const percent = (score) => `${Math.min(99, Math.round(100 * score))}%`;

function draw({ nodes, edges }) {
  const groups = grouping();
  const palette = Array.from({ length: COLOURS }, (_, at) => colour(`group-${at}`));
  const [surface, muted] = [colour("surface"), colour("muted")];
  const along = (axis, some) => some.flatMap(({ ends }) => [...ends.map((end) => nodes[end][axis]), null]);
  const lines = Object.entries(LINES).map(([kind, { token, ...line }]) => {
    const some = edges.filter((edge) => edge.kind === kind);
    const style = { mode: "lines", hoverinfo: "skip", line: { ...line, color: colour(token) } };
    return { x: along("x", some), y: along("y", some), name: chart.dataset[kind], ...style };
  });
  const telling = edges.length <= 15 ? edges : edges.filter(({ kind }) => kind === "bridge" || kind === "cut").slice(0, 15);
  // Off the middle, where the diagonals of a small cluster cross.
  const near = (axis, { ends }) => 0.6 * nodes[ends[0]][axis] + 0.4 * nodes[ends[1]][axis];
  const few = nodes.length <= MOST_LABELLED;
  const scores = {
    x: edges.map((edge) => near("x", edge)), y: edges.map((edge) => near("y", edge)),
    text: edges.map(({ score }) => percent(score)), hoverinfo: few ? "text" : "skip",
    mode: "markers", marker: { opacity: 0 }, showlegend: false,
  };
  const records = {
    x: nodes.map(({ x }) => x), y: nodes.map(({ y }) => y), customdata: nodes.map(({ row }) => row),
    text: nodes.map(({ row }) => (row === null ? "" : row + 1)), textfont: { color: surface, size: 12 },
    hovertext: nodes.map(({ id, title }) => `${asText(id)}<br>${asText(title)}`), hoverinfo: "text",
    mode: few ? "markers+text" : "markers", showlegend: false, cliponaxis: false,
    marker: {
      size: few ? 24 : 9, opacity: 1,
      color: nodes.map(({ row }) => (row === null ? surface : palette[((groups[row] ?? 1) - 1) % COLOURS])),
      line: { width: 1.5, color: nodes.map(({ row }) => (row === null ? muted : surface)) },
    },
  };
  const axis = { visible: false, fixedrange: few };
  const layout = {
    margin: { t: 30, r: 14, b: 14, l: 14 }, xaxis: axis, yaxis: { ...axis }, uirevision: 1, hovermode: "closest",
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", showlegend: true,
    font: { family: getComputedStyle(chart).fontFamily, color: muted },
    hoverlabel: { bgcolor: surface, bordercolor: colour("edge"), font: { color: colour("text") } },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    annotations: telling.map((edge) => (
      { x: near("x", edge), y: near("y", edge), text: percent(edge.score), showarrow: false, bgcolor: surface }
    )),
  };
  const data = [...lines.filter(({ x }) => x.length), scores, records];
  return Plotly.react(chart, data, layout, { displayModeBar: false, responsive: true });
}

const graph = await (await fetch(chart.dataset.source)).json();
// A graph of other members than the page's would mark the wrong rows.
if (graph.stamp === chart.dataset.stamp) {
  const suggest = document.getElementById("suggest");
  if (suggest && graph.suggested.length > 1 && grouping().length > 2) {
    const suggested = [];
    graph.suggested.forEach((rows, group) => rows.forEach((row) => (suggested[row] = group + 1)));
    suggest.hidden = false;
    suggest.addEventListener("click", () => mark(`${grouping()}` === `${suggested}` ? suggested.map(() => 1) : suggested));
  }
  if (graph.nodes.length > 2) {
    document.getElementById("graph-card").hidden = false;
    await new Promise((onload) => {
      document.head.append(Object.assign(document.createElement("script"), { src: chart.dataset.plotly, onload }));
    });
    await draw(graph);
    chart.on("plotly_click", ({ points: [point] }) => advance(point.customdata));
    for (const event of ["themechange", "regrouped"]) document.addEventListener(event, () => draw(graph));
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(graph));
  }
}
