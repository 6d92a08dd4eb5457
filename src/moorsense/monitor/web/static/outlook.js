// Show what the forecast will do to the mooring, and say when that is stale.
import {COLOURS, curve, draw, limitLine, shade, stamp} from "./charts.js";
import {byId, clock, element, fetched, fill} from "./parts.js";

const limits = JSON.parse(byId("tension-history").dataset.limits).filter(Boolean), watchCircle = +byId("offset").dataset.limit;

async function showOutlook() {
  const outlook = await fetched("api/outlook");
  if (!outlook?.steps) return;
  byId("outlook").classList.toggle("old", outlook.stale);
  byId("outlook-problem").textContent = outlook.problem && `△ ${outlook.problem}`;
  byId("written").textContent = outlook.written_at ? `from the forecast written at ${clock(outlook.written_at).slice(0, 16)} UTC, by moorsense's own simulator` : "";
  byId("outlook-chart").hidden = !outlook.steps.length;
  if (!fill("outlook-findings", outlook.findings, text => element("li", text)) || !outlook.steps.length) return;
  const times = outlook.steps.flatMap(step => [step.start, step.end].map(stamp)), range = [times[0], times.at(-1)], traces = [];
  for (const [name, unit, yaxis, limit] of [["tension", "kN", "y", Math.min(...limits)], ["offset", "m", "y2", watchCircle]]) {
    const of = (kind, pick) => outlook.steps.flatMap(step => Array(2).fill(step[kind] ? pick(step[kind]) : null)), own = {yaxis, showlegend: yaxis === "y"};
    traces.push(shade(times, ...[0, 1].map(side => of("as_it_is", one => one[`${name}_interval_${unit}`][side])), COLOURS[0], "90 % interval", own));
    traces.push(curve(times, of("as_it_is", one => one[`${name}_${unit}`]), "most probable maximum", {color: COLOURS[0]}, own));
    if (yaxis === "y") traces.push(curve(times, of("damaged", one => one.tension_kN), "with the most loaded line lost", {color: COLOURS[1], dash: "dot"}));
    if (limit && isFinite(limit)) traces.push(limitLine(range, limit, own));
  }
  draw(byId("outlook-chart"), traces, range, ["Tension [kN]", "Offset [m]"], {dragmode: false});
}

showOutlook();
setInterval(showOutlook, 5000);
