// Show the tracked mooring: each line's effective length over time, and its present length, weight and stiffness.
import {byId, clock, element, fetched, figure, fill, row} from "./parts.js";

const WIDTH = 300, HEIGHT = 44;  // of a line's trend, in SVG units
const signed = (value, error) => `${value > 0 ? "+" : ""}${figure(value, 1)} ± ${figure(error, 1)}`;

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  return made;
}

function trend(times, line, reach) {
  const x = index => WIDTH * (times[index] - times[0]) / (times.at(-1) - times[0] || 1), y = value => HEIGHT * (1 - value / reach) / 2;
  const edge = sign => line.length_m.map((value, index) => `${x(index)},${y(value + sign * line.length_error_m[index])}`);
  const svg = shape("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": `The length of line ${line.line}`});
  svg.append(shape("polygon", {points: [...edge(1), ...edge(-1).reverse()].join(" ")}), shape("path", {d: `M0 ${y(0)}H${WIDTH}`}),
    shape("polyline", {points: edge(0).join(" ")}));
  return svg;
}

async function showTrends() {
  const mooring = await fetched("api/mooring");
  if (!mooring?.time?.length) return;
  const times = mooring.time.map(Date.parse);
  const reach = Math.max(...mooring.lines.flatMap(line => line.length_m.map((value, index) => Math.abs(value) + line.length_error_m[index])));
  byId("trend-span").replaceChildren(element("span", `length within ±${figure(reach, 1)} m, from ${clock(times[0]).slice(0, 16)} to ${clock(times.at(-1)).slice(0, 16)} UTC`));
  fill("trends", mooring.lines, line => row([line.line, trend(times, line, reach), signed(line.length_m.at(-1), line.length_error_m.at(-1)),
    signed(line.weight_percent, line.weight_error_percent), signed(line.stiffness_percent, line.stiffness_error_percent)]));
}

showTrends();
setInterval(showTrends, 30_000);
