// Show the standing alarms, the most urgent first, and the logs of past alarms and of actions.
import {act, button} from "./actions.js";
import {byId, clock, element, fetched, fill, row} from "./parts.js";

const FEW = 5, PAGE = 15;  // the standing alarms that are shown unasked, and the rows of a log's page
const STATES = {"unacknowledged": "▲ ALARM", "acknowledged": "▲ ACTIVE", "cleared unacknowledged": "CLEARED"};
let showsAll = false, logged = "";

function alarmItem(alarm) {
  const parts = [element("b", STATES[alarm.state]), element("span", alarm.text), element("small", `${alarm.priority} priority, ${clock(alarm.raised_at)} UTC`)];
  const path = `api/alarms/${alarm.id}/acknowledge`, actions = [button("Acknowledge", path), button("with a note", path, `Acknowledge "${alarm.text}"?`, "Acknowledge")];
  return element("li", alarm.acknowledged_at ? parts : [...parts, element("div", actions)], `${alarm.priority} ${alarm.acknowledged_at ? "" : "new"} ${alarm.cleared_at ? "cleared" : ""}`);
}

// A log is shown a page at a time. `befores` holds the id before which each page begins, the present one last.
function pagedLog(id, path, make) {
  const befores = [], [newer, older] = byId(id).closest("section").querySelectorAll("button");
  let rows = [];
  async function show() {
    const found = await fetched(`${path}?count=${PAGE + 1}${befores.length ? `&before=${befores.at(-1)}` : ""}`);
    if (!Array.isArray(found)) return;
    fill(id, rows = found.slice(0, PAGE), make);
    [newer.disabled, older.disabled] = [!befores.length, found.length <= PAGE];
  }
  newer.onclick = () => show(befores.pop());
  older.onclick = () => show(befores.push(rows.at(-1).id));
  return show;
}

const logs = [
  pagedLog("alarm-history", "api/alarms", one => row([one.id, one.text, one.priority, ...[one.raised_at, one.cleared_at, one.acknowledged_at].map(clock)])),
  pagedLog("action-history", "api/actions", one => row([clock(one.time), `${one.action}: ${one.subject}`, one.reason ? `refused. ${one.reason}` : "done", one.note])),
];

export function showAlarms(now) {
  const shown = showsAll ? now.alarms : now.alarms.slice(0, FEW), unseen = shown.filter(alarm => !alarm.acknowledged_at);
  const hidden = now.alarms_standing - shown.length, active = now.alarms_active - shown.filter(alarm => !alarm.cleared_at).length;
  fill("alarms", shown, alarmItem);
  byId("hidden").textContent = hidden ? `${hidden} more: ${active} active, ${now.alarms_unacknowledged - unseen.length} not acknowledged.` : "";
  Object.assign(byId("more"), {hidden: now.alarms_standing <= FEW, textContent: showsAll ? "Show fewer" : "Show them", onclick: () => { showsAll = !showsAll; }});
  Object.assign(byId("all"), {hidden: unseen.length < 2, textContent: `Acknowledge these ${unseen.length}`});
  byId("all").onclick = () => act("Acknowledge", unseen.map(alarm => `api/alarms/${alarm.id}/acknowledge`));
  if (logged !== (logged = JSON.stringify([now.alarms, now.alarms_standing, now.actions]))) logs.forEach(show => show());
}
