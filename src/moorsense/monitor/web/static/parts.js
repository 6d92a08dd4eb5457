// What the pages' scripts share. All text goes in as text, never as markup.
export const NEAR = 0.8;  // the share of a limit from which a value is shown as high, as in the report's plan
export const byId = id => document.getElementById(id);
export const figure = (value, digits = 0) =>
  value == null ? "—" : value.toLocaleString("en", {minimumFractionDigits: digits, maximumFractionDigits: digits});
export const clock = time => time ? new Date(time).toISOString().slice(0, 19).replace("T", " ") : "";
export const levelOf = share => share > 1 ? "over" : share > NEAR ? "near" : "";
export const pause = milliseconds => new Promise(resolve => setTimeout(resolve, milliseconds));

export function element(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...[content].flat());
  return made;
}

export const row = cells => element("tr", cells.map(cell => element("td", cell)));

// Rebuilt only on a change, so that a button stays under the pointer.
export function fill(target, items, make) {
  const parent = typeof target === "string" ? byId(target) : target, key = JSON.stringify(items);
  if (parent.shown === key) return false;
  parent.shown = key;
  parent.replaceChildren(...items.map(make));
  return true;
}

// Returns null if the monitor cannot be reached. If it wants another token, the page reloads and so asks for that.
export async function fetched(path, patience = 30_000) {
  try {
    const answer = await fetch(path, {signal: AbortSignal.timeout(patience)});
    if (answer.status === 401) location.reload();
    return answer.ok ? await answer.json() : answer.status === 404 ? {instance: null} : null;
  } catch {
    return null;
  }
}

// Asks for the present state again and again, and calls `show` with the last and whether the monitor has gone silent.
// A stream would hold one of the six connections that a browser allows to a host, for each tab.
export async function watch(path, interval, show) {
  const SILENCE = 3500;  // ms
  let last = null, heard = 0;
  const update = () => last && show(last, performance.now() - heard > SILENCE + interval);
  setInterval(update, 500);
  for (;; await pause(interval)) {
    const now = await fetched(path, SILENCE);
    if (!now) continue;
    if (now.instance !== document.body.dataset.instance) return location.reload();  // it may have other lines or limits
    [last, heard] = [now, performance.now()];
    update();
  }
}
