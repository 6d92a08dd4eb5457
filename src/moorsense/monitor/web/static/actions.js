// An operator's actions. Each is done, or the page says why it was not.
import {byId, element} from "./parts.js";

export async function act(text, paths, note = "") {
  const options = {method: "POST", headers: {"content-type": "application/json"}, body: JSON.stringify({note})};
  byId("refusal").textContent = "";
  for (const path of paths) {
    const answer = await fetch(path, {...options, signal: AbortSignal.timeout(60_000)}).catch(() => null);
    if (answer?.ok) continue;
    const detail = (await answer?.json().catch(() => null))?.detail;
    byId("refusal").textContent = answer ? `✕ "${text}" was refused. ${typeof detail === "string" ? detail : `HTTP ${answer.status}`}.`
      : `✕ "${text}" got no answer from the monitor. See under Actions whether it was done.`;
    return byId("refusal").scrollIntoView({block: "nearest"});
  }
}

// With a `question`, the operator is asked first, and may give a note.
export function button(label, path, question, text = label) {
  const made = element("button", label);
  made.onclick = async () => {
    const note = question ? prompt(`${question}\n\nA note for the log, if you wish:`) : "";
    if (note === null) return;
    made.disabled = true;
    await act(text, [path], note.slice(0, 1000));
    made.disabled = false;
  };
  return made;
}
