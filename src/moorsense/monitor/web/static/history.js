// Show the past: the plots and the latest events, fetched at intervals, and the alarms, fetched when one changes.
import {byId, clock, figure, fill, row} from "./parts.js";

const LEFT = 80, RIGHT = 1160;  // the ends of the time axis, in SVG units
const LISTED_EVENTS = 10;
const EVENT_NAMES = {
  failure: "line failure", overload: "line stretched past breaking", limit: "tension over the limit", snap: "snap load",
  offset: "offset beyond the watch circle", slack: "slack line",
};

function draw(parent, tag, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.textContent = text;
}

// Each curve is [times, values, class, label]. It is broken where two times lie over `step` apart.
function plot(id, title, curves, [start, end], step) {
  const svg = byId(id), bottom = svg.viewBox.baseVal.height - 30, top = 32;
  const values = curves.flatMap(curve => curve[1]).filter(value => value != null);
  svg.replaceChildren();
  draw(svg, "text", {x: LEFT, y: 18}, values.length ? title : `${title}: none yet`);
  if (!values.length) return;
  const most = Math.max(...values) || 1, power = 10 ** Math.floor(Math.log10(most)), rough = most / power * 90 / bottom;
  const tick = power * ([0.2, 0.5, 1, 2, 5].find(size => size >= rough * 0.6) ?? 10), highest = tick * Math.ceil(most / tick);
  const x = time => LEFT + (RIGHT - LEFT) * (time - start) / (end - start), y = value => bottom - (bottom - top) * value / highest;
  for (let value = 0; value <= highest * 1.001; value += tick) {
    draw(svg, "path", {d: `M${LEFT} ${y(value)}H${RIGHT}`, class: "grid"});
    draw(svg, "text", {x: LEFT - 8, y: y(value) + 6, "text-anchor": "end"}, figure(value, tick < 1 ? 1 : 0));
  }
  for (let part = 0; part <= 4; part++) {
    const time = start + (end - start) * part / 4, text = clock(time).slice(end - start > 864e5 ? 5 : 11, 16);
    draw(svg, "text", {x: x(time), y: bottom + 24, "text-anchor": part == 4 ? "end" : "middle"}, text);
  }
  const labelled = [];
  for (const [times, own, kind, label] of curves) {
    const goesOn = i => i && own[i - 1] != null && times[i] - times[i - 1] < 1.5 * step;
    const d = own.map((value, i) => value == null ? "" : `${goesOn(i) ? "L" : "M"}${x(times[i])} ${y(value)}h0`).join("");
    const height = y(own.findLast(value => value != null)) + 6;
    draw(svg, "path", {d, class: kind});
    if (label && height && labelled.every(other => Math.abs(other - height) > 17)) {
      labelled.push(height);
      draw(svg, "text", {x: RIGHT + 8, y: height}, label);
    }
  }
}

const fetched = path => fetch(path).then(answer => answer.ok ? answer.json() : null).catch(() => null);

async function showPlots() {
  const hours = byId("hours").value, chosen = byId("shown").value, past = await fetched(`/api/history?hours=${hours}`);
  if (!past) return;
  const times = past.time.map(Date.parse), step = 1000 * past.interval_s, end = times.at(-1), span = [Math.min(times[0], end - 6e5), end];
  const curves = chosen === "all" ? past.highest_kN.map((values, index) => [times, values, "highest", index + 1])
    : [[times, past.lowest_kN[chosen], "other"], [times, past.mean_kN[chosen], "other"], [times, past.highest_kN[chosen], "highest"]];
  const title = chosen === "all" ? "Highest tension" : "Lowest, mean and highest tension";
  plot("tension-history", `${title} in each ${figure(past.interval_s)} s [kN]`, curves, span, step);
  const seas = [past.sea_state.map(sea => Math.min(Date.parse(sea.time), end)), past.sea_state.map(sea => sea.hs_m), "sea"];
  plot("sea-history", "Hs [m]", [seas], span, Math.max(2 * step, 3e5));
}

async function showAlarms() {
  const alarms = await fetched("/api/alarms?count=30");
  if (alarms) fill("alarm-history", alarms, one => row([one.text, ...[one.raised_at, one.cleared_at, one.acknowledged_at].map(clock)]));
}

function eventRow(event) {
  const seconds = (Date.parse(event.end) - Date.parse(event.start)) / 1000;
  const lasted = seconds < 1 ? "" : seconds < 120 ? `${figure(seconds)} s` : `${figure(seconds / 60)} min`;
  const size = event.tension_kN != null ? `${figure(event.tension_kN)} kN` : event.offset_m != null ? `${figure(event.offset_m, 1)} m` : "";
  return row([(EVENT_NAMES[event.kind] ?? event.kind) + (event.in_doubt ? ", in doubt" : ""), event.line ?? "", clock(event.start), lasted, size]);
}

async function showEvents() {
  const events = await fetched("/api/events");
  if (events) fill("events", events.slice(-LISTED_EVENTS).reverse(), eventRow);
}

byId("hours").onchange = byId("shown").onchange = showPlots;
addEventListener("alarms", showAlarms);
showEvents();
setInterval(showEvents, 10_000);
for (;;) {
  await showPlots();
  await new Promise(resolve => setTimeout(resolve, byId("hours").value > 24 ? 120_000 : 10_000));
}
