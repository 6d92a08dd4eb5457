// Show the past: the tension and the sea state of any period with its events, and the list of the latest events.
import {COLOURS, DIM, INK, OVER, curve, draw, limitLine, shade, stamp, timeOf} from "./charts.js";
import {byId, clock, fetched, figure, fill, pause, row} from "./parts.js";

const LISTED_EVENTS = 10, MARKED_EVENTS = 300, HOUR = 3.6e6, DASHES = ["solid", "dash", "dot"];
const EVENT_NAMES = {
  failure: "line failure", overload: "line stretched past breaking", limit: "tension over the limit", snap: "snap load",
  offset: "offset beyond the watch circle", slack: "slack line",
};
const chart = byId("tension-history"), limits = JSON.parse(chart.dataset.limits), nameOf = event => EVENT_NAMES[event.kind] ?? event.kind;
let hours = 1, end = null, shownEnd = Date.now(), asked = 0;  // with no end, the chart follows the newest data

// Returns the times, and a function for values at them, with a break in each gap.
function withGaps(times, step) {
  const rows = times.flatMap((time, index) => index && time - times[index - 1] > 1.5 * step ? [[time - step], [time, index]] : [[time, index]]);
  return [rows.map(([time]) => stamp(time)), values => rows.map(([, index]) => values[index] ?? null)];
}

function tensionTraces(past, range, chosen) {
  const [times, of] = withGaps(past.time.map(Date.parse), 1000 * past.interval_s), all = past.highest_kN.map((_, index) => index);
  const lines = chosen === "all" ? all : [+chosen], traces = [];
  for (const index of lines) {
    const color = COLOURS[index % COLOURS.length], dash = DASHES[Math.floor(index / COLOURS.length) % DASHES.length], legendgroup = index + 1;
    if (lines.length <= 4) traces.push(shade(times, of(past.highest_low_kN[index]), of(past.highest_high_kN[index]), color, "90 % interval", {legendgroup, showlegend: lines.length == 1}));
    traces.push(curve(times, of(past.highest_kN[index]), lines.length > 1 ? `line ${index + 1}` : "highest", {color, dash, width: 1.8}, {legendgroup}));
    if (lines.length == 1) traces.push(...["mean", "lowest"].map((name, n) => curve(times, of(past[`${name}_kN`][index]), name, {color: DIM, width: 1, dash: DASHES[2 * n]})));
    if (past.measured_kN[index].some(value => value != null))
      traces.push({x: times, y: of(past.measured_kN[index]), name: `load cell ${index + 1}`, mode: "markers", marker: {color: lines.length > 1 ? color : INK, size: 4, symbol: "x"}});
  }
  const own = new Set(lines.map(index => limits[index]).filter(Boolean)), highest = Math.max(...lines.flatMap(index => past.highest_kN[index]));
  // A limit far above the tension would flatten the curves, so it then waits in the legend.
  return [...traces, ...[...own].map(limit => limitLine(range, limit, {name: `limit ${figure(limit)} kN`, visible: limit < 2 * highest || "legendonly"}))];
}

async function showPlots() {
  const query = `hours=${hours}${end ? `&end=${new Date(end).toISOString()}` : ""}`, own = ++asked, chosen = byId("shown").value;
  const [past, events] = await Promise.all([fetched(`api/history?${query}`), fetched(`api/events?${query}`)]);
  if (!past?.time || own !== asked) return;
  shownEnd = past.time.length || end ? Date.parse(past.end) : Date.now();
  const range = [shownEnd - hours * HOUR, shownEnd].map(stamp), traces = tensionTraces(past, range, chosen);
  const [times, of] = withGaps(past.sea_state.map(sea => Math.min(Date.parse(sea.time), shownEnd)), Math.max(2000 * past.interval_s, 3e5));
  const sea = name => of(past.sea_state.map(one => one[name])), lower = {yaxis: "y2", showlegend: false}, hsLimit = +byId("hs").dataset.limit;
  traces.push(shade(times, sea("hs_low_m"), sea("hs_high_m"), COLOURS[0], "", lower), curve(times, sea("hs_m"), "Hs [m]", {color: COLOURS[0]}, {...lower, mode: "lines+markers", marker: {size: 4}}));
  if (hsLimit) traces.push(limitLine(range, hsLimit, lower));
  const marked = (events ?? []).filter(event => chosen === "all" || [null, +chosen + 1].includes(event.line)).slice(-MARKED_EVENTS);
  if (marked.length) traces.push({
    x: marked.map(event => stamp(Math.max(Date.parse(event.start), shownEnd - hours * HOUR))), y: marked.map(() => 0.97), yaxis: "y3", name: "events", mode: "markers",
    text: marked.map(event => nameOf(event) + (event.line ? `, line ${event.line}` : "")), hovertemplate: "%{text}<extra></extra>",
    marker: {symbol: marked.map(event => event.kind === "failure" ? "x" : "triangle-down"), size: 11, color: marked.map(event => event.kind in EVENT_NAMES ? OVER : DIM)},
  });
  const isNew = !chart.on;
  await draw(chart, traces, range, ["Tension [kN]", "Hs [m]"], {yaxis3: {overlaying: "y", range: [0, 1], visible: false, fixedrange: true}});
  byId("bins").textContent = past.time.length ? `The highest in each ${figure(past.interval_s, past.interval_s < 1 ? 1 : 0)} s. Drag to zoom.` : "Nothing is stored of this period.";
  byId("newest").disabled = !end;
  if (isNew) chart.on("plotly_relayout", change => {
    const [from, to] = [0, 1].map(side => change[`xaxis.range[${side}]`]);
    if (from && to) go(timeOf(to), Math.max((timeOf(to) - timeOf(from)) / HOUR, 0.003));
  });
}

function go(newEnd, newHours = hours) {
  [end, hours] = [newEnd, newHours];
  byId("hours").value = hours;
  if (!byId("hours").value) byId("hours").value = "zoomed";
  showPlots();
}

function eventRow(event) {
  const seconds = (Date.parse(event.end) - Date.parse(event.start)) / 1000;
  const lasted = seconds < 1 ? "" : seconds < 120 ? `${figure(seconds)} s` : `${figure(seconds / 60)} min`;
  const size = event.tension_kN != null ? `${figure(event.tension_kN)} kN` : event.offset_m != null ? `${figure(event.offset_m, 1)} m` : "";
  return row([nameOf(event) + (event.in_doubt ? ", in doubt" : ""), event.line ?? "", clock(event.start), lasted, size]);
}

async function showEvents() {
  const events = await fetched("api/events");
  if (Array.isArray(events)) fill("events", events.slice(-LISTED_EVENTS).reverse(), eventRow);
}

byId("hours").onchange = () => go(end, +byId("hours").value);
byId("shown").onchange = showPlots;
byId("earlier").onclick = () => go(shownEnd - hours * HOUR / 2);
byId("later").onclick = () => end && go(end + hours * HOUR / 2);
byId("newest").onclick = () => go(null);
byId("go").onchange = () => byId("go").validity.valid && byId("go").value && go(timeOf(byId("go").value) + hours * HOUR / 2);
showEvents();
setInterval(showEvents, 10_000);
for (;; await pause(hours > 24 ? 120_000 : 10_000)) if (!end) await showPlots();
