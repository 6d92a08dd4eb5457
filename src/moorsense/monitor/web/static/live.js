// Show the present state, which the monitor pushes. If the pushes stop, the page blanks its own values.
import {byId, clock, element, figure, fill, row} from "./parts.js";

const SILENCE = 3500;  // ms without a push before the page is cut off: three missed heartbeats
const NEAR = 0.8;  // the utilisation from which a line is shown as high, as in the report's plan
const LIMIT_AT = 80;  // % of a bar's length at which its limit is drawn
const SENSOR_NAMES = {"motion unit": "MRU"};
const lines = [...document.querySelectorAll(".line")], legs = [...document.querySelectorAll(".leg")];
const atRest = legs.map(leg => ["x2", "y2"].map(end => +leg.firstElementChild.getAttribute(end)));
const flags = text => text.replaceAll(";", ", ");
let last = null, heard = 0, stream = null;

function button(text, path, question) {
  const made = element("button", text);
  made.onclick = async () => {
    if (question && !confirm(question)) return;
    const answer = await fetch(path, {method: "POST"}).catch(() => null);
    if (!answer?.ok) made.textContent = `${text}: failed`;
  };
  return made;
}

function showLine(line, index, isStale) {
  const [tension, low, high, share] = isStale ? [] : [line.tension_kN, line.low_kN, line.high_kN, line.utilisation];
  const state = line.failure === "found" ? "failed" : share > 1 ? "over" : share > NEAR ? "near" : "";
  const full = line.limit_kN ? line.limit_kN * 100 / LIMIT_AT : 1.25 * Math.max(1, ...last.lines.map(one => one.max_tension_kN));
  const position = value => Math.min(100 * (value ?? 0) / full, 100), part = name => lines[index].querySelector(name);
  const used = share == null ? "" : `${figure(100 * share)} %`;
  lines[index].className = `line ${state}`;
  legs[index].setAttribute("class", `leg ${state}`);
  part(".value").textContent = figure(tension);
  part(".share").textContent = {failed: line.in_doubt.includes("failure") ? "✕ FAILED?" : "✕ FAILED", over: `▲ ${used} OVER`, near: `△ ${used} HIGH`}[state] ?? used;
  const readings = isStale && performance.now() - heard > SILENCE ? [] : [
    line.measured_kN != null && `load cell ${figure(line.measured_kN)} kN${line.load_cell_fault ? ", set aside" : ""}`,
    line.angle_deg != null && `inclinometer ${figure(line.angle_deg, 1)}°`];
  part(".measured").textContent = readings.filter(Boolean).join(", ");
  part(".fill").style.width = `${position(tension)}%`;
  Object.assign(part(".interval").style, {left: `${position(low)}%`, width: `${position(high) - position(low)}%`});
  Object.assign(part(".limit").style, {left: `${LIMIT_AT}%`, display: line.limit_kN ? "" : "none"});
}

function showOffset(now) {
  const turn = document.body.dataset.heading * Math.PI / 180, scale = document.body.dataset.scale;
  const [ahead, port] = [now?.surge_m ?? 0, now?.sway_m ?? 0];
  const x = scale * (ahead * Math.sin(turn) - port * Math.cos(turn)), y = -scale * (ahead * Math.cos(turn) + port * Math.sin(turn));
  byId("hull").setAttribute("transform", `translate(${x} ${y})`);
  legs.forEach((leg, index) => {
    leg.firstElementChild.setAttribute("x2", atRest[index][0] + x);
    leg.firstElementChild.setAttribute("y2", atRest[index][1] + y);
  });
  byId("offset").textContent = figure(now?.offset_m, 1);
}

function showSea(sea, isStale) {
  byId("hs").textContent = figure(sea?.hs_m, 1);
  byId("tp").textContent = figure(sea?.tp_s, 1);
  byId("from").textContent = figure(sea?.wave_from_deg);
  const interval = sea?.hs_low_m == null ? "" : `Hs ${figure(sea.hs_low_m, 1)} to ${figure(sea.hs_high_m, 1)} m, `;
  const words = sea && `${interval}in the half hour to ${clock(sea.time).slice(11, 16)}${sea.flag && ". Flagged " + flags(sea.flag)}`;
  byId("sea").textContent = words || (isStale ? "" : byId("sea").dataset.none);
}

function alarmItem(alarm) {
  const state = alarm.cleared_at ? "CLEARED" : alarm.acknowledged_at ? "▲ ACTIVE" : "▲ ALARM";
  const parts = [element("b", state), element("span", alarm.text), element("small", clock(alarm.raised_at))];
  if (!alarm.acknowledged_at) parts.push(button("Acknowledge", `/api/alarms/${alarm.id}/acknowledge`));
  return element("li", parts, `${alarm.acknowledged_at ? "" : "new"} ${alarm.cleared_at ? "cleared" : ""}`);
}

const doubtItem = doubt => element("li", [element("b", `△ ${doubt.code} `), doubt.text, element("small", ` Since ${clock(doubt.since)} UTC`)]);

function fatigueRow([line, damage, prior, covered, peak, failure, damages, peaks, inDoubt]) {
  const mark = claim => inDoubt.includes(claim) ? [element("small", "in doubt", "doubt")] : [];
  const interval = (ends, format) => ends ? [element("small", ends.map(format).join(" to "))] : [];
  const total = damage == null ? "not assessed" : damage.toExponential(2) + (prior ? ` + ${prior} prior` : "");
  const question = `Mark line ${line} as back in service? Its tension will be estimated as intact from now on. `
    + "Do so only once it has been inspected or replaced.";
  const restore = failure === "found" ? [" ", button("Back in service", `/api/lines/${line}/restore`, question)] : [];
  return row([line, [total, ...interval(damages, end => end.toExponential(1)), ...mark("damage")], `${Math.floor(100 * covered + 0.05)} %`,
    [figure(peak), ...interval(peaks, end => figure(end)), ...mark("peak")], [failure, ...restore, ...mark("failure")]]);
}

function show() {
  const isCutOff = performance.now() - heard > SILENCE, isStale = isCutOff || last.stale, now = isStale ? null : last;
  document.body.classList.toggle("stale", isStale);
  byId("state").textContent = isCutOff ? "✕ NO CONNECTION" : !isStale ? "● LIVE" : last.time ? "✕ STALE" : "✕ NO DATA";
  byId("time").textContent = last.time ? `${isStale ? "last value " : ""}${clock(last.time)} UTC${now?.flag ? ", flagged " + flags(now.flag) : ""}` : "";
  last.lines.forEach((line, index) => showLine(line, index, isStale));
  showOffset(now);
  showSea(now?.sea_state, isStale);
  if (fill("alarms", last.alarms, alarmItem)) dispatchEvent(new Event("alarms"));
  const unseen = last.alarms.filter(alarm => !alarm.acknowledged_at);
  Object.assign(byId("all"), {hidden: unseen.length < 2, textContent: `Acknowledge all ${unseen.length}`});
  byId("all").onclick = () => unseen.forEach(alarm => fetch(`/api/alarms/${alarm.id}/acknowledge`, {method: "POST"}));
  fill("doubts", last.doubts, doubtItem);
  for (const [id, claim] of [["tension-doubt", "peak"], ["offset-doubt", "offset"]]) byId(id).textContent = now?.in_doubt.includes(claim) ? "IN DOUBT" : "";
  byId("unchecked").textContent = last.checks_not_made;
  const problems = last.health.problems.filter(text => !last.doubts.some(doubt => text.startsWith(`${doubt.code}:`)));
  fill("problems", isCutOff ? ["The monitor cannot be reached"] : problems, text => element("li", `△ ${text}`));
  fill("sensors", last.sensors.map(sensor => [sensor.name, isCutOff ? "unknown" : sensor.state]), ([name, state]) =>
    element("li", `${state === "ok" ? "✓" : "✕"} ${SENSOR_NAMES[name] ?? name}: ${state}`, state === "ok" ? "" : "lost"));
  const telegrams = Object.entries(last.telegrams).map(([what, count]) => `${figure(count)} ${what}`).join(", ");
  byId("telegrams").textContent = telegrams && `Telegrams: ${telegrams}`;
  const totals = line => [line.line, line.damage, line.prior_damage, line.covered_share, line.max_tension_kN,
    isCutOff && line.failure === "none" ? "not assessed" : line.failure, line.damage_interval, line.max_tension_interval_kN, line.in_doubt];
  fill("fatigue", last.lines.map(totals), fatigueRow);
}

function connect() {
  stream?.close();
  stream = Object.assign(new EventSource("/api/stream"), {since: performance.now()});
  stream.onmessage = event => {
    [last, heard] = [JSON.parse(event.data), performance.now()];
    show();
  };
}

connect();
setInterval(() => {
  if (last) show();
  if (performance.now() - Math.max(heard, stream.since) > SILENCE) connect();
}, 500);
