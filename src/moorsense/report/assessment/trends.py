"""Plot and tabulate the tracked mooring: measured beside modelled tension, and each line's trends."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.integrity.assessment import Assessment
from moorsense.report.assessment.plots import TimeAxis
from moorsense.report.figures import COLOURS, INK, Figure, Trace, curve, points
from moorsense.report.text_table import TextTable, tabulate
from moorsense.tension.tracking.tracked import Trends
from moorsense.uncertainty.intervals import half_width

_FIGURES = {"length": (1, "m"), "weight": (100, "%"), "stiffness": (100, "%")}
"""Each figure of a trend, with the factor to its unit in reports."""
_MOST_LINES = len(COLOURS)
"""The lines in one plot of trends. Of more, those that have changed most are drawn."""


def _trends(assessment: Assessment) -> list[tuple[int, Trends]]:
    return [(number, own) for number, result in enumerate(assessment.cases) if (own := result.tracked.trends)]


def _with_whiskers(time: Floats, values: Floats, widths: Floats, name: str, colour: str) -> Trace:
    whiskers = {"array": np.nan_to_num(widths).round(4).tolist(), "thickness": 1, "width": 0, "color": colour}
    return curve(time, values, name, colour) | {"mode": "lines+markers", "marker": {"size": 4}, "error_y": whiskers}


def figures(assessment: Assessment, axis: TimeAxis) -> Iterator[tuple[str, Figure]]:
    """Yield captioned figures of the lines' effective lengths, the hull's equilibrium, and each load cell."""
    if not (parts := _trends(assessment)) or sum(len(own) for _, own in parts) < 2:
        return
    time, trends = np.concatenate([axis.elapsed(n, own.time) for n, own in parts]), Trends.joined([t for _, t in parts])
    lengths = trends.length
    drawn = sorted(np.argsort(-np.abs(lengths[..., 0] / lengths[..., 1]).max(axis=0))[:_MOST_LINES].tolist())
    traces = [
        _with_whiskers(time, lengths[:, line, 0], half_width(lengths[:, line, 1]), f"line {line + 1}", colour)
        for line, colour in zip(drawn, cycle(COLOURS))
    ]
    which = "each line" if len(drawn) == lengths.shape[1] else "the lines that changed most"
    caption = (
        f"The effective length of {which}, beyond the described, with 90 % intervals. A dragged anchor adds to it."
    )
    yield caption, axis.plot(traces, "Length [m]", height=300)
    if np.isfinite(trends.equilibrium).any():
        traces = [points(time, trends.equilibrium[:, n], name, COLOURS[n]) for n, name in enumerate(("surge", "sway"))]
        yield "The hull's mean position in calm weather.", axis.plot(traces, "Position [m]", height=300)
    for line in np.flatnonzero(np.isfinite(trends.measured).any(axis=0)).tolist():
        traces = [
            curve(time, trends.described[:, line] / 1e3, "model as described", INK),
            curve(time, trends.measured[:, line] / 1e3, "load cell", COLOURS[1]) | {"mode": "lines+markers"},
        ]
        yield (
            f"The mean tension of line {line + 1}, as measured and as modelled.",
            axis.plot(traces, "Tension [kN]", height=240),
        )


def rows(assessment: Assessment) -> Iterator[dict[str, Any]]:
    """Yield the rows of trends.csv: one for each period and line, with standard deviations."""
    for number, trends in _trends(assessment):
        case = assessment.cases[number].case
        for period, line in np.ndindex(trends.measured.shape):
            time = float(trends.time[period])
            stamp = None if case.sources[0].began is None else case.when(time)
            row = {"case": case.name, "time [s]": round(time, 1), "timestamp": stamp, "line": line + 1}
            for name, (factor, unit) in _FIGURES.items():
                value, std = (factor * getattr(trends, name)[period, line]).round(3).tolist()
                row |= {f"{name} [{unit}]": value, f"{name}_std [{unit}]": std}
            yield row | {
                f"{name} [kN]": round(getattr(trends, name)[period, line] / 1e3, 6)
                for name in ("measured", "described")
            }


COLUMNS = (
    "case", "time [s]", "timestamp", "line",
    *(f"{name}{end} [{unit}]" for name, (_, unit) in _FIGURES.items() for end in ("", "_std")),
    "measured [kN]", "described [kN]",
)  # fmt: skip
"""The columns of those rows."""


def table(assessment: Assessment) -> TextTable | None:
    """Tabulate the lines in the last period of the first case that was tracked, if any was."""
    for _, trends in _trends(assessment)[:1]:
        shown = [{"line": str(line + 1)} for line in range(trends.measured.shape[1])]
        for name, (factor, unit) in _FIGURES.items():
            for row, (value, std) in zip(shown, factor * getattr(trends, name)[-1], strict=True):
                row[f"{name} [{unit}]"] = f"{value:+.1f} ± {half_width(std):.1f}"
        notes = ["Each is the change from the description, with its 90 % interval, if the other figures are right."]
        return tabulate("The lines at the end of the records", shown, notes)
    return None
