"""Render an outlook: its table, its findings and its page."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from moorsense.arrays import Floats
from moorsense.forecast.outlook import Maxima, Outlook, StepOutlook
from moorsense.integrity.findings.words import Finding, finding, length_of_time
from moorsense.records.channels import tension_channel
from moorsense.records.writing import as_text
from moorsense.report.figures import COLOURS, GREY, INK, Figure, curve, plot, shaded_interval
from moorsense.report.page import write_page
from moorsense.report.text_table import TextTable, tabulate

SIGNATURE = "<title>Outlook: "
"""The text by which an output folder recognises a report of its own."""
_LIKELY, _POSSIBLE = 0.1, 0.001
"""The chances of passing a limit that call for action, and for a look. They are this project's own choices."""


def by_step(outlook: Outlook, case: str, figure: str) -> Floats:
    """Return a figure (steps, lines or lines + 1) of the `Maxima` of a case. NaN is not assessed."""
    none = np.nan * getattr(outlook.whole.as_it_is, figure)
    return np.array([getattr(own, figure) if (own := getattr(step, case)) else none for step in outlook.steps])


def outlook_table(outlook: Outlook) -> pd.DataFrame:
    """Make the table of outlook.csv, in kN and m, with a row for each step."""
    steps, count = outlook.forecast.steps.reset_index(drop=True), len(outlook.limits) - 1
    names = [(f"max_{tension_channel(line)}", "kN", 1e-3) for line in range(1, count + 1)] + [("max_offset", "m", 1)]
    columns: dict[str, Any] = {"time [s]": steps["time"], **steps.filter(["timestamp"])}
    columns |= {
        "duration [s]": steps["duration"],
        "hs [m]": np.hypot(steps["hs"], steps["swell_hs"].fillna(0)).round(3),
    }
    for case, prefix in (("as_it_is", ""), ("damaged", "damaged_")):
        if prefix:
            columns["lost_line"] = pd.array([step.lost_line for step in outlook.steps], "Int64")
        figures = {name: by_step(outlook, case, name) for name in ("most_probable", "low", "high", "chance", "damage")}
        for index, (name, unit, factor) in enumerate(names):
            for figure, end in (("most_probable", ""), ("low", "_low"), ("high", "_high")):
                columns[f"{prefix}{name}{end} [{unit}]"] = (factor * figures[figure][:, index]).round(3)
            columns[f"{prefix}{name}_chance"] = figures["chance"][:, index]
        columns |= {f"{prefix}damage_{line}": own for line, own in enumerate(figures["damage"].T, 1)}
    return pd.DataFrame(columns | {"note": [as_text(step.note) for step in outlook.steps]})


def _when(outlook: Outlook, index: int) -> str:
    step = outlook.forecast.steps.iloc[index]
    if "timestamp" not in step:
        return f"{step['time'] / 3600:g} h"
    return f"{step['timestamp']:%Y-%m-%d %H:%M}" + (" UTC" if step["timestamp"].tzinfo else "")


def chance_in_words(chance: float) -> str:
    """Put a probability into words, no more finely than the draws and the fit support."""
    if math.isnan(chance):
        return "-"
    return "under 0.1 %" if chance < _POSSIBLE else "over 99 %" if chance > 0.99 else f"{100 * chance:.2g} %"


def _size(index: int, count: int, *values: float) -> list[str]:
    """Format tensions [N] in kN or, for the last of `count` channels, offsets [m]."""
    forms = (f"{value:,.1f}" if index == count - 1 else f"{value / 1e3:,.0f}" for value in values)
    return ["-" if math.isnan(value) else text for value, text in zip(values, forms, strict=True)]


def _findings_of(outlook: Outlook, case: str, opening: str) -> Iterator[Finding]:
    whole: Maxima | None = getattr(outlook.whole, case)
    if not whole:
        return
    count, modes = len(outlook.limits), by_step(outlook, case, "most_probable")
    line = int(np.lexsort([np.nan_to_num(whole.most_probable[:-1]), np.nan_to_num(whole.chance[:-1])])[-1])
    for index, what, unit in ((line, f"tension of line {line + 1}", "kN"), (count - 1, "offset", "m")):
        figures = (whole.most_probable, whole.low, whole.high, outlook.limits)
        (mode, low, high, limit), chance = _size(index, count, *(own[index] for own in figures)), whole.chance[index]
        text = f"{opening}the most probable maximum {what} is {mode} {unit}, in the step from "
        text += _when(outlook, int(np.nanargmax(modes[:, index])))
        interval = f"The highest of the whole forecast lies between {low} and {high} {unit}, with 90 % probability"
        passes = f"The chance that it passes its limit of {limit} {unit} is {chance_in_words(chance)}"
        is_likely, code = chance >= _LIKELY and case == "as_it_is", f"outlook-{what.split()[0]}"
        level: Any = "act" if is_likely else "look" if chance >= _POSSIBLE else "result"
        yield finding(
            level,
            code + "-damaged" * (case == "damaged"),
            text,
            interval,
            "It has no limit" if limit == "-" else passes,
        )


def findings(outlook: Outlook) -> list[Finding]:
    """Say what is missing from an outlook, and then what it expects."""
    found = []
    for case, words in (("as_it_is", "steps"), ("damaged", "steps with a line lost")):
        missing = [index for index, step in enumerate(outlook.steps) if not getattr(step, case)]
        missing = [index for index in missing if case == "as_it_is" or outlook.steps[index].lost_line]
        if missing:
            text = (
                f"{len(missing)} of the {len(outlook.steps)} {words} could not be simulated, and count for nothing here"
            )
            first = f"The first is that from {_when(outlook, missing[0])}: {outlook.steps[missing[0]].note}"
            found.append(finding("not assessed", "outlook-steps", text, first))
    if warned := [index for index, step in enumerate(outlook.steps) if step.note and step.damaged]:
        text = f"In {len(warned)} steps the runs went beyond what the simulator is made for, so their figures are rough"
        first = f"The first is that from {_when(outlook, warned[0])}. {outlook.steps[warned[0]].note.rstrip('.')}"
        found.append(finding("look", "outlook-beyond-the-model", text, first))
    found += _findings_of(outlook, "as_it_is", "")
    if outlook.whole.as_it_is and np.isfinite(damage := outlook.whole.as_it_is.damage).any():
        text = (
            f"Line {np.nanargmax(damage) + 1} will take the most fatigue damage: a Miner sum of {np.nanmax(damage):.2e}"
        )
        found.append(finding("result", "outlook-fatigue", text))
    return [*found, *_findings_of(outlook, "damaged", "With the most loaded line lost, ")]


def summary(outlook: Outlook, case: str = "as_it_is") -> TextTable:
    """Tabulate each line and the offset over the whole forecast."""
    whole, count, rows = getattr(outlook.whole, case), len(outlook.limits), []
    for index in range(count if whole else 0):
        figures = (whole.most_probable, whole.low, whole.high, outlook.limits)
        mode, low, high, limit = _size(index, count, *(own[index] for own in figures))
        row = {"": f"line {index + 1} [kN]" if index < count - 1 else "offset [m]", "MPM": mode}
        row |= {"maximum, 90 %": "-" if low == "-" else f"{low} to {high}", "limit": limit}
        has_damage = index < count - 1 and np.isfinite(whole.damage[index])
        row |= {"chance of passing it": chance_in_words(whole.chance[index])}
        rows.append(row | {"damage": f"{whole.damage[index]:.2e}" if has_damage else "-"})
    return tabulate("", rows, ["The MPM is the most probable maximum of the worst step."])


def _step_row(outlook: Outlook, index: int, step: StepOutlook) -> dict[str, str]:
    weather, count = outlook.forecast.steps.iloc[index], len(outlook.limits)
    sea = f"{np.hypot(weather['hs'], np.nan_to_num(weather['swell_hs'])):.1f}" if weather["hs"] > 0 else "-"
    row = {"from": _when(outlook, index), "Hs [m]": sea}
    for own, prefix in ((step.as_it_is, ""), (step.damaged, "then: ")):
        if own:
            line = int(np.nanargmax(own.most_probable[:-1]))
            row |= {"line lost": str(step.lost_line)} if prefix else {}
            row[f"{prefix}tension [kN]"] = f"{_size(line, count, own.most_probable[line])[0]} in {line + 1}"
            row[f"{prefix}offset [m]"] = _size(count - 1, count, own.most_probable[-1])[0]
            row[f"{prefix}chance"] = chance_in_words(np.fmax.reduce(own.chance))
    return row


def _plot(outlook: Outlook, case: str, channels: slice, factor: float, title: str) -> Figure:
    """Plot the highest of some channels in each step, as a staircase, with its interval and the lowest limit."""
    steps = outlook.forecast.steps
    time = np.column_stack([steps["time"], steps["time"] + steps["duration"]]).ravel() / 3600
    mode, low, high = (
        factor * np.repeat(np.fmax.reduce(by_step(outlook, case, name)[:, channels], axis=1), 2)
        for name in ("most_probable", "low", "high")
    )
    runs = np.flatnonzero(np.diff(np.isfinite(mode), prepend=False, append=False)).reshape(-1, 2)
    shades = [shaded_interval(time[a:b], low[a:b], high[a:b], COLOURS[0]) for a, b in runs]
    traces = [trace | ({"showlegend": False} if n else {}) for n, pair in enumerate(shades) for trace in pair]
    traces.append(curve(time, mode, "most probable maximum", COLOURS[0], width=2))
    if np.isfinite(limit := factor * np.fmin.reduce(outlook.limits[channels])):
        traces.append(curve(time[[0, -1]], np.full(2, limit), "limit", INK, dash="dash"))
    return _on_its_clock(outlook, plot(traces, x="Hours", y=title, y_axis={"rangemode": "tozero"}))


def _on_its_clock(outlook: Outlook, figure: Figure) -> Figure:
    """Turn a figure's hours into the forecast's timestamps, if it has any."""
    if "timestamp" in outlook.forecast.steps:
        first = outlook.forecast.steps["timestamp"].iloc[0]
        for trace in figure["data"]:
            trace["x"] = (first + pd.to_timedelta(trace["x"], "h")).strftime("%Y-%m-%d %H:%M").tolist()
        figure["layout"]["xaxis"]["title"]["text"] = "UTC" if first.tzinfo else "Time as given"
    return figure


def write_report(outlook: Outlook, path: Path) -> None:
    """Write the report of an outlook as one HTML file that needs no network."""
    steps, cases = outlook.forecast.steps, []
    for case, title in (
        ("as_it_is", "The mooring as it is"),
        ("damaged", "With the most loaded line of each step lost"),
    ):
        if getattr(outlook.whole, case):
            tension = "The highest fairlead tension of any line.", _plot(outlook, case, slice(-1), 1e-3, "Tension [kN]")
            offset = "The hull's offset.", _plot(outlook, case, slice(-1, None), 1, "Offset [m]")
            cases.append((title, summary(outlook, case), [tension, offset]))
    hours, hs = (
        (steps["time"] + steps["duration"] / 2).to_numpy() / 3600,
        np.hypot(steps["hs"], steps["swell_hs"].fillna(0)),
    )
    weather = [
        ("The significant wave height.", hs, "Hs [m]"),
        ("The mean wind at 10 m.", steps["wind_speed"], "Wind [m/s]"),
    ]
    figures = [
        (
            caption,
            _on_its_clock(
                outlook, plot([curve(hours, np.asarray(own), "", GREY, width=2)], x="Hours", y=y, height=200)
            ),
        )
        for caption, own, y in weather
        if np.isfinite(own).any()
    ]
    rows = (_step_row(outlook, index, step) for index, step in enumerate(outlook.steps))
    note = "Tensions and offsets are most probable maxima. The chance is the highest of passing any one limit."
    write_page(
        "outlook.html",
        path,
        outlook=outlook,
        period=f"From {_when(outlook, 0)}: {length_of_time(steps['duration'].sum())} in {len(steps)} steps.",
        findings=findings(outlook),
        cases=cases,
        weather=figures,
        steps=tabulate("", rows, [note]),
    )
