"""Put a change into words, with the code of its finding. Reports, `tension evaluate` and the monitor all use these."""

import math
from collections.abc import Callable

import numpy as np
import xarray as xr

from moorsense.tension.tracking.tracked import LARGEST_GAIN_ERROR, MooringChange, TrackedMooring
from moorsense.words import lines_in_words

_CODES = {"position": "input-position-offset", "stiffening": "model-stiffness"}


def _about(value: float) -> str:
    """Format a size to two significant figures, without its sign."""
    return f"{float(f'{abs(value):.2g}'):,g}"


def _sensor(change: MooringChange, tracked: TrackedMooring) -> str:
    """Return the kind of sensor that is blamed."""
    return "load cell" if (change.sensor or 0) < len(tracked.installation.mooring.lines) else "inclinometer"


def _of_sensor(change: MooringChange, tracked: TrackedMooring) -> str:
    sensor, sense = _sensor(change, tracked), "high" if change.size > 0 else "low"
    subject = f"the {sensor} of line {change.lines[0]}"
    if change.kind == "sensor-gain":
        return f"{subject} reads about {_about(100 * change.size)} % {sense}, by an error in its gain"
    size = f"{_about(change.size / 1e3)} kN" if sensor == "load cell" else f"{_about(math.degrees(change.size))} deg"
    verb = {"sensor-drift": "has drifted, and reads", "sensor-step": "has stepped, and reads"}.get(change.kind, "reads")
    return f"{subject} {verb} about {size} {sense}"


def _what(change: MooringChange, tracked: TrackedMooring) -> str:
    """Return a clause that says what has happened."""
    if change.sensor is not None:
        return _of_sensor(change, tracked)
    lines, is_one, is_more = lines_in_words(change.lines), len(change.lines) == 1, change.size > 0
    metres, percent = f"about {_about(change.size)} m", f"about {_about(100 * change.size)} %"
    are, have = ("is", "has") if is_one else ("are", "have")
    if change.kind == "length":
        shift = f"about {_about(max(change.shifts, key=abs))} m {'nearer to' if is_more else 'further from'} the hull"
        anchors = f"its anchor lies {shift}" if is_one else f"their anchors lie {shift}"
        return f"{lines} {are} {metres} {'longer' if is_more else 'shorter'} than described, or {anchors}"
    anchor = f"anchor {change.lines[0]}" if is_one else f"the anchor of {lines}"
    return {
        "anchor-drag": f"{anchor} has moved {metres} towards the hull",
        "re-tensioning": f"{lines} {have} been {'paid out' if is_more else 'hauled in'} by {metres}",
        "creep": f"the rope of {lines} has crept by {percent} of its length",
        "growth": f"{lines} {have} become {percent} heavier in water, as by marine growth",
        "stiffening": f"{lines} {have} become {percent} stiffer",
        "weight": f"{lines} {are} {percent} {'heavier' if is_more else 'lighter'} than described",
        "stiffness": f"{lines} {are} {percent} {'stiffer' if is_more else 'softer'} than described",
        "position": f"the measured position is off by {metres}",
        "weather": "the weather has changed",
    }[change.kind]


def unit_of(change: MooringChange, tracked: TrackedMooring) -> tuple[float, str]:
    """Return the factor that turns a change's size into the unit of files, and that unit."""
    if change.kind in ("anchor-drag", "re-tensioning", "length", "position"):
        return 1.0, "m"
    if change.sensor is None or change.kind == "sensor-gain":
        return 100.0, "%"
    return (1e-3, "kN") if _sensor(change, tracked) == "load cell" else (math.degrees(1), "deg")


def is_undecided(change: MooringChange) -> bool:
    """Tell whether the data leave it open if a sensor or the mooring is to blame."""
    return len({one.sensor is None and one.kind != "position" for one in (change, *change.rivals)}) > 1


def code_of(change: MooringChange, tracked: TrackedMooring) -> str:
    """Return the code of a change's finding."""
    if is_undecided(change):
        return "model-or-sensor"
    if change.sensor is not None:
        return f"input-{_sensor(change, tracked).replace(' ', '-')}-{change.kind.removeprefix('sensor-')}"
    return _CODES.get(change.kind, f"model-{change.kind}")


def text_of(change: MooringChange, tracked: TrackedMooring, when: Callable[[float], str]) -> str:
    """Say what has changed, when, and what the tension then allows for. `when` puts a time [s] into words."""
    since = "" if math.isinf(change.start) else f" since {when(change.start)}"
    what = _what(change, tracked)
    if change.rivals:
        others = ", or ".join(_what(one, tracked) for one in change.rivals[:2])
        disagree = "The measurements and the model disagree" if is_undecided(change) else "Something has changed"
        severe = "The tension given is that of the first" + (", which is the higher" if is_undecided(change) else "")
        return f"{disagree}{since}, and the data cannot tell whether {what}, or {others}. {severe}."
    sentences = [f"{what[0].upper()}{what[1:]}{',' * (',' in what and bool(since))}{since}."]
    if change.kind == "anchor-drag":
        or_parted = ", or that has parted," if change.lines[0] in tracked.may_have_parted else ""
        sentences.append(f"A line that was paid out{or_parted} would look the same.")
    is_modelled = bool(np.any(change.shifts))
    effect = "The tension given allows for that" if is_modelled else "The tension given follows the load cells"
    if change.sensor is not None:
        is_gross = change.kind == "sensor-gain" and abs(change.size) > LARGEST_GAIN_ERROR
        effect = "Its readings are set aside. Check their unit" if is_gross else "Its readings are corrected for that"
    return " ".join([*sentences, f"{effect}."])


def verdicts(tracked: TrackedMooring, record: xr.Dataset) -> list[tuple[str, str]]:
    """Return the code and the text of each change of a record's mooring."""

    def when(time: float) -> str:
        if "timestamp" not in record.coords:
            return f"{time:,.0f} s"
        stamp = record["timestamp"].values[0] + np.timedelta64(round(time - record["time"].values[0]), "s")
        return np.datetime_as_string(stamp, "s").replace("T", " ") + " UTC" * ("zone" in record["timestamp"].attrs)

    return [(code_of(change, tracked), text_of(change, tracked, when)) for change in tracked.changes]
