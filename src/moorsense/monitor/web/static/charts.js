// The look that the page's Plotly charts share. Plotly takes times that have no zone as they are, so those are in UTC.
export const COLOURS = ["#56b4e9", "#e69f00", "#2fcf9f", "#e58fc0", "#f0e442", "#b9a5ff"];  // after Okabe and Ito, for a dark page
export const [INK, DIM, RULE, OVER] = ["#f2f5f8", "#a9b6c4", "#364454", "#ff7452"];
export const stamp = time => new Date(time).toISOString().slice(0, 23).replace("T", " ");
export const timeOf = text => Date.parse(`${text.replace(" ", "T")}${text.length > 10 ? "" : "T00:00"}Z`);

export const curve = (x, y, name, line, more = {}) => ({x, y, name, mode: "lines", line, ...more});

// The shade between two curves. Plotly would fill across a gap, so each run of values is a polygon of its own.
export function shade(times, low, high, colour, name, more = {}) {
  const runs = [[]];
  low.forEach((value, index) => value == null || high[index] == null ? runs.push([]) : runs.at(-1).push(index));
  const around = (there, back) => runs.filter(run => run.length).flatMap(run => [...run.map(i => there[i]), ...run.map(i => back[i]).reverse(), null]);
  return curve(around(times, times), around(low, high), name, {width: 0}, {fill: "toself", fillcolor: `${colour}40`, hoverinfo: "skip", ...more});
}

export const limitLine = (range, limit, more = {}) => curve(range, [limit, limit], "limit", {color: OVER, dash: "dash", width: 1.5}, {hoverinfo: "skip", ...more});

// Two plots over one time axis. Traces with `yaxis: "y2"` go in the lower one.
export function draw(target, traces, range, [upper, lower], more = {}) {
  const size = Math.max(12, 0.8 * parseFloat(getComputedStyle(document.body).fontSize));
  const axis = {gridcolor: RULE, zeroline: false, automargin: true}, vertical = {...axis, fixedrange: true, exponentformat: "none"};
  const layout = {
    paper_bgcolor: "transparent", plot_bgcolor: "transparent", font: {color: DIM, size, family: "system-ui, sans-serif"},
    margin: {l: 10, r: 10, t: 10, b: 10}, hovermode: "x unified", hoverlabel: {bgcolor: "#1d2935", font: {color: INK, size}},
    legend: {orientation: "h", yanchor: "bottom", y: 1.01, uirevision: true}, showlegend: true,
    xaxis: {...axis, type: "date", range, anchor: "y2", title: {text: "UTC"}, hoverformat: "%Y-%m-%d %H:%M:%S UTC"},
    yaxis: {...vertical, domain: [0.3, 1], title: {text: upper}, hoverformat: ",.0f", tickformat: ",~f"},
    yaxis2: {...vertical, domain: [0, 0.23], title: {text: lower}, hoverformat: ".1f", rangemode: "tozero"}, ...more,
  };
  return Plotly.react(target, traces, layout, {responsive: true, displayModeBar: false, doubleClick: false, showTips: false});
}
