// Show the units of a farm: in a table by urgency, and on the map.
import {byId, element, figure, fill, levelOf, watch} from "./parts.js";

const MARKS = {alarm: "▲ ALARM", active: "▲ ACTIVE", failing: "✕ NO DATA", cleared: "△ CLEARED", degraded: "△ CHECK", ok: "✓ ok", unknown: "? unknown"};

function stateOf(unit) {
  if (unit.alarms_active) return unit.alarm.acknowledged_at ? "active" : "alarm";
  return unit.health.status === "failing" ? "failing" : unit.alarm ? "cleared" : unit.health.status;
}

// Only the figures change from one moment to the next, so a row's link stays under the pointer.
function unitRow([key, name]) {
  const link = Object.assign(element("a", name), {href: `units/${encodeURIComponent(key)}/`});
  return element("tr", [element("td", link), ...["state", "what", "", "", "", "", ""].map(kind => element("td", "", kind))]);
}

function show(farm, isCutOff) {
  document.body.classList.toggle("stale", isCutOff);
  const count = test => farm.units.filter(test).length, alarms = count(unit => unit.alarms_active), failing = count(unit => unit.health.status === "failing");
  byId("state").textContent = isCutOff ? "✕ NO CONNECTION" : `${farm.units.length} units: ${alarms} in alarm, ${failing} without data`;
  fill("units", farm.units.map(unit => [unit.unit, unit.name]), unitRow);
  farm.units.forEach((unit, index) => {
    const state = isCutOff ? "unknown" : stateOf(unit), now = isCutOff ? {} : unit, own = byId("units").children[index];
    const others = unit.alarms_unacknowledged - (unit.alarm && !unit.alarm.acknowledged_at), more = others > 0 ? ` (${others} more not acknowledged)` : "";
    const what = state === "failing" || !unit.alarm ? unit.health.problems[0] ?? "" : unit.alarm.text + more;
    const share = now.utilisation == null ? "—" : `${figure(100 * now.utilisation)} %${now.in_doubt ? "?" : ""}`;
    [MARKS[state], isCutOff ? "" : what, share, now.line ?? "—", figure(now.tension_kN), figure(now.offset_m, 1), figure(now.hs_m, 1)]
      .forEach((text, cell) => { own.children[cell + 1].textContent = text; });
    own.className = state;
    own.children[3].className = levelOf(now.utilisation);
    const marker = [...document.querySelectorAll("#map a")].find(one => one.dataset.unit === unit.unit);
    marker?.setAttribute("class", state);
    if (marker) marker.querySelector(".mark").textContent = MARKS[state][0];
  });
}

watch("api/units", 1000, show);
