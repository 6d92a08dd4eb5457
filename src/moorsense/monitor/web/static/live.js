// Show the present state. If the monitor stops answering, the page blanks its own values.
import {button} from "./actions.js";
import {showAlarms} from "./alarms.js";
import {byId, clock, element, figure, fill, levelOf, row, watch} from "./parts.js";

const LIMIT_AT = 80;  // % of a bar's length at which its limit is drawn
const SENSOR_NAMES = {"motion unit": "MRU"};
const lines = [...document.querySelectorAll("#tension .line")], legs = [...document.querySelectorAll(".leg")];
const atRest = legs.map(leg => ["x2", "y2"].map(end => +leg.firstElementChild.getAttribute(end)));
const flags = text => text.replaceAll(";", ", ");
const MARKS = {over: " ▲ OVER", near: " △ HIGH", "": ""};
const ACTIONS = {
  restore: line => button("Back in service", `api/lines/${line}/restore`, `Mark line ${line} as back in service? `
    + "Its tension will be estimated as intact from now on. Do so only once it has been reconnected or replaced."),
  "undo-restore": line => button("Undo back in service", `api/lines/${line}/undo-restore`, `Take line ${line} as still parted? `
    + "The time since it was put back in service will be worked out again."),
};

function showLine(now, line, index, isStale, isCutOff) {
  const hasFailed = line.failure === "found", isShown = !(isStale || hasFailed);
  const [tension, low, high, share] = isShown ? [line.tension_kN, line.low_kN, line.high_kN, line.utilisation] : [];
  const state = hasFailed ? "failed" : levelOf(share), isNearest = share > 0 && now.lines.find(one => one.utilisation === Math.max(...now.lines.map(other => other.utilisation))) === line;
  const full = line.limit_kN ? line.limit_kN * 100 / LIMIT_AT : 1.25 * Math.max(1, ...now.lines.map(one => one.max_tension_kN));
  const position = value => Math.min(100 * (value ?? 0) / full, 100), part = name => lines[index].querySelector(name);
  lines[index].className = `line ${state} ${isNearest ? "nearest" : ""}`;
  legs[index].setAttribute("class", `leg ${state} ${isNearest ? "nearest" : ""}`);
  part(".value").textContent = figure(tension);
  part(".share").textContent = hasFailed ? `✕ FAILED${line.in_doubt.includes("failure") ? "?" : ""}` : share == null ? "" : `${figure(100 * share)} %${MARKS[state]}`;
  const readings = isCutOff ? [] : [
    line.measured_kN != null && `load cell ${figure(line.measured_kN)} kN${line.load_cell_fault ? ", set aside" : ""}`,
    line.angle_deg != null && `inclinometer ${figure(line.angle_deg, 1)}°`];
  part(".measured").textContent = readings.filter(Boolean).join(", ");
  fill(part(".action"), line.action ? [line.action] : [], action => ACTIONS[action](line.line));
  part(".fill").style.width = `${position(tension)}%`;
  Object.assign(part(".interval").style, {left: `${position(low)}%`, width: `${position(high) - position(low)}%`});
  Object.assign(part(".limit").style, {left: `${LIMIT_AT}%`, display: line.limit_kN ? "" : "none"});
}

// A figure changes its look near its limit and above it.
function showLimited(id, value) {
  const shown = byId(id), level = levelOf(value / (+shown.dataset.limit || NaN));
  shown.textContent = figure(value, 1);
  shown.parentElement.className = level;
  shown.parentElement.querySelector(".share").textContent = MARKS[level];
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
  showLimited("offset", now?.offset_m);
}

function showSea(sea, isStale) {
  showLimited("hs", sea?.hs_m);
  byId("tp").textContent = figure(sea?.tp_s, 1);
  byId("from").textContent = figure(sea?.wave_from_deg);
  const interval = sea?.hs_low_m == null ? "" : `Hs ${figure(sea.hs_low_m, 1)} to ${figure(sea.hs_high_m, 1)} m, `;
  const words = sea && `${interval}in the half hour to ${clock(sea.time).slice(11, 16)} UTC${sea.flag && ". Flagged " + flags(sea.flag)}`;
  byId("sea").textContent = words || (isStale ? "" : byId("sea").dataset.none);
}

const doubtItem = doubt => element("li", [element("b", `△ ${doubt.code} `), doubt.text, element("small", ` Since ${clock(doubt.since)} UTC`)]);

function fatigueRow([line, damage, prior, covered, peak, failure, damages, peaks, inDoubt]) {
  const mark = claim => inDoubt.includes(claim) ? [element("small", "in doubt", "doubt")] : [];
  const interval = (ends, format) => ends ? [element("small", ends.map(format).join(" to "))] : [];
  const total = damage == null ? "not assessed" : damage.toExponential(2) + (prior ? ` + ${prior} prior` : "");
  return row([line, [total, ...interval(damages, end => end.toExponential(1)), ...mark("damage")], `${Math.floor(100 * covered + 0.05)} %`,
    [figure(peak), ...interval(peaks, end => figure(end)), ...mark("peak")], [failure, ...mark("failure")]]);
}

function stateOf(last, isCutOff) {
  if (isCutOff) return "✕ NO CONNECTION";
  if (last.replay === "ended") return "■ REPLAY ENDED";
  return last.stale ? last.time ? "✕ STALE" : "✕ NO DATA" : last.replay ? "▶ REPLAY" : "● LIVE";
}

function show(last, isCutOff) {
  const isStale = isCutOff || last.stale, now = isStale ? null : last;
  document.body.classList.toggle("stale", isStale);
  byId("state").textContent = stateOf(last, isCutOff);
  byId("time").textContent = last.time ? `${isStale ? "last value " : ""}${clock(last.time)} UTC${now?.flag ? ", flagged " + flags(now.flag) : ""}` : "";
  last.lines.forEach((line, index) => showLine(last, line, index, isStale, isCutOff));
  showOffset(now);
  showSea(now?.sea_state, isStale);
  showAlarms(last);
  fill("doubts", last.doubts, doubtItem);
  for (const [id, claim] of [["tension-doubt", "peak"], ["offset-doubt", "offset"]]) byId(id).textContent = now?.in_doubt.includes(claim) ? "IN DOUBT" : "";
  byId("unchecked").textContent = last.checks_not_made;
  const problems = last.health.problems.filter(text => !last.doubts.some(doubt => text.startsWith(`${doubt.code}:`)));
  fill("problems", isCutOff ? ["The monitor cannot be reached"] : problems, text => element("li", `△ ${text}`));
  fill("sensors", last.sensors.map(sensor => [sensor.name, isCutOff ? "unknown" : sensor.state]), ([name, state]) =>
    element("li", `${state === "ok" ? "✓" : state === "ended" ? "■" : "✕"} ${SENSOR_NAMES[name] ?? name}: ${state}`, state === "ok" || state === "ended" ? "" : "lost"));
  const telegrams = Object.entries(last.telegrams).map(([what, count]) => `${figure(count)} ${what}`).join(", ");
  byId("telegrams").textContent = telegrams && `Telegrams: ${telegrams}`;
  const totals = line => [line.line, line.damage, line.prior_damage, line.covered_share, line.max_tension_kN,
    isCutOff && line.failure === "none" ? "not assessed" : line.failure, line.damage_interval, line.max_tension_interval_kN, line.in_doubt];
  fill("fatigue", last.lines.map(totals), fatigueRow);
}

watch("api/latest", 400, show);
