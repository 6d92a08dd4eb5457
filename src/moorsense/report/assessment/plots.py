"""Plot an assessment: tension and sea state over time, the hull's track, and fatigue damage."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, zip_longest
from typing import Any

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.bins import Bins, OffsetBins
from moorsense.integrity.findings.lines import LineResult, highest_peak
from moorsense.integrity.findings.words import kilonewtons, label, length_of_time
from moorsense.report import figures
from moorsense.report.assessment.plan import upright
from moorsense.report.figures import COLOURS, GREY, INK, Figure, Trace, curve, peak_preserving, plot, points

_MOST_BINS = 200
"""The most time bins or whiskers in a plot, chosen so that each is a few pixels wide on half a page."""
_MOST_POINTS = 1500
"""The most markers in a plot, chosen to keep a year's report quick to open."""
_SECTORS = 16
"""The sectors of the wave rose: the points of a 16-point compass."""
_BLUES = ("#c6dff0", "#7fb9dc", "#2f8cc4", "#005a8f", INK)


class TimeAxis:
    """The time axis that the plots share. A single case keeps its clock, and several are laid end to end, in hours."""

    def __init__(self, assessment: Assessment) -> None:
        self._cases = [result.case for result in assessment.cases]
        self._starts = np.cumsum([0, *(case.duration for case in self._cases)])
        self.length, first = float(self._starts[-1]), self._cases[0].sources[0]
        self.title = "Time [s]" if first.began is None else "UTC" if first.is_utc else "Time as logged"
        if len(self._cases) > 1:
            self.title = "Hours, with the cases end to end"

    def elapsed(self, case: int, time: Floats) -> Floats:
        """Convert times [s] on a case's clock to times [s] from the start of the axis."""
        return time - self._cases[case].start + self._starts[case]

    def joined(self, parts: Sequence[Bins], least: float) -> tuple[Bins, float]:
        """Merge the cases' bins into few enough for a page, with an empty one in each gap.

        Return them with their width [s], which is a multiple of `least`.
        """
        width = least * math.ceil(self.length / _MOST_BINS / least)
        bins = Bins.joined([replace(b, time=self.elapsed(n, b.time)) for n, b in enumerate(parts)]).widened(width, 0)
        gaps = 1 + np.flatnonzero(np.diff(bins.time) > 1.5 * width)
        filled = {name: np.insert(values, gaps, np.nan, axis=0) for name, values in vars(bins).items()}
        return Bins(**filled | {"time": np.insert(bins.time, gaps, bins.time[gaps - 1] + width) + width / 2}), width

    def plot(self, traces: Sequence[Trace], y: str, **options: Any) -> Figure:
        """Plot traces whose x is `elapsed` time [s] on this axis."""
        figure = plot([trace | {"x": self._shown(trace["x"])} for trace in traces], x=self.title, y=y, **options)
        figure["layout"]["xaxis"]["range"] = self._shown([0, self.length])
        return figure

    def _shown(self, elapsed: Sequence[float]) -> list[Any]:
        case, time = self._cases[0], np.array(elapsed, float)
        if len(self._cases) > 1:
            return (time / 3600).round(5).tolist()
        stamps = case.timestamps(time + case.start)
        return (time + case.start).tolist() if stamps is None else np.datetime_as_string(stamps, "s").tolist()


def _interval(time: Floats, low: Floats, high: Floats) -> list[Trace]:
    """Shade a prediction interval in each continuous run, since Plotly would fill across the gaps."""
    edges = np.flatnonzero(np.diff(np.isfinite(low + high), prepend=False, append=False)).reshape(-1, 2)
    parts = [figures.shaded_interval(time[a:b], low[a:b], high[a:b], COLOURS[0]) for a, b in edges[:60]]
    return [trace | ({"showlegend": False} if n else {}) for n, pair in enumerate(parts) for trace in pair]


def _lone_value_markers(values: Floats) -> Trace:
    """Return the style that puts a dot wherever a curve's value has no neighbour to join."""
    known = np.pad(np.isfinite(values), 1)
    is_alone = known[1:-1] & ~known[:-2] & ~known[2:]
    style = {"mode": "lines+markers", "marker": {"size": np.where(is_alone, 5, 0).tolist(), "opacity": 1}}
    return style if is_alone.any() else {}


def _tension_over_time(assessment: Assessment, axis: TimeAxis, bins: Bins, line: LineResult) -> Figure:
    series = bins.interval_low, bins.interval_high, bins.lowest, bins.mean, bins.highest
    low, high, lowest, mean, highest = (values[:, line.line - 1] / 1e3 for values in series)
    traces = [
        *_interval(bins.time, low, high),
        curve(bins.time, lowest, "lowest", GREY, width=0.8),
        curve(bins.time, mean, "mean", INK, width=1),
        curve(bins.time, highest, "highest", COLOURS[0]) | _lone_value_markers(highest),
    ]
    limit = assessment.methods.stations[line.line - 1].limit / 1e3
    if limit < 1.5 * (line.max_tension_kN or 0):
        traces.append(curve(np.array([0, axis.length]), np.full(2, limit), "limit", COLOURS[4], dash="dash"))
    for number, result in enumerate(assessment.cases):
        if (at := result.failures.failed_at.get(line.line)) is not None:
            ends = np.array([0, np.fmax.reduce(highest)])
            traces.append(curve(axis.elapsed(number, np.full(2, at)), ends, "failure", COLOURS[4], width=2.5))
    return axis.plot(traces, "Tension [kN]", height=260)


def tensions(assessment: Assessment, axis: TimeAxis) -> Iterator[tuple[str, Figure]]:
    """Yield two captioned figures for each line: its fairlead tension over time, and around its peak."""
    bins, width = axis.joined([result.tension for result in assessment.cases], assessment.bin_width)
    for line in assessment.lines:
        if found := highest_peak(assessment.cases, line.line):
            caption = f"Line {label(line)} at its fairlead, in each {length_of_time(width)}."
            yield caption, _tension_over_time(assessment, axis, bins, line)
            case, peak = found
            near, at = peak_preserving(peak.tension, 300), peak.time[peak.row]
            time, is_read = peak.time[near] - at, np.isfinite(peak.measured)
            traces = _interval(time, peak.low[near] / 1e3, peak.high[near] / 1e3)
            traces.append(curve(time, peak.tension[near] / 1e3, "fused" if is_read.any() else line.method, COLOURS[0]))
            if len(read := np.flatnonzero(is_read)):
                read = read[peak_preserving(peak.measured[read], 300)]
                traces.append(points(peak.time[read] - at, peak.measured[read] / 1e3, "load cell", COLOURS[1], size=3))
            caption = f"The peak of line {line.line}: {kilonewtons(line.max_tension_kN)} kN, at {case.when(at)}."
            yield caption, plot(traces, x="Time from the peak [s]", y="", height=260)


def track(assessment: Assessment) -> Figure:
    """Plot the hull's mean position [m] in each time bin, with any watch circle."""
    floater, offsets = assessment.methods.floater, OffsetBins.joined([result.offsets for result in assessment.cases])
    offsets = offsets[offsets.seconds > 0]
    offsets = offsets[peak_preserving(offsets.largest, _MOST_POINTS // 2)]
    positions = upright(floater, offsets.surge, offsets.sway)
    traces = [points(positions.real, positions.imag, "mean position", COLOURS[0], size=4, opacity=0.4)]
    if radius := assessment.options.watch_circle:
        circle = radius * np.exp(1j * np.linspace(0, math.tau, 91))
        traces.append(curve(circle.real, circle.imag, "watch circle", COLOURS[4]))
    x, y = ("To starboard [m]", "Ahead [m]") if floater.heading is None else ("East [m]", "North [m]")
    return plot(traces, x=x, y=y, height=500, y_axis={"scaleanchor": "x"})


def _wave_rose(bearings: Floats, hs: Floats, is_compass: bool) -> Figure:
    """Plot the share of half hours in each sector of the bearing [deg] that the waves come from, by Hs [m]."""
    size = next(size for size in (0.1, 0.25, 0.5, 1, 2, 5, math.inf) if hs.max() < len(_BLUES) * size)
    sectors = np.rint(bearings / 360 * _SECTORS).astype(int) % _SECTORS
    traces, theta = [], (np.arange(_SECTORS) * 360 / _SECTORS).tolist()
    for step in np.unique(hs // size).astype(int).tolist():
        shares = (100 * np.bincount(sectors[hs // size == step], minlength=_SECTORS) / len(hs)).round(2).tolist()
        name, marker = f"{step * size:g} to {(step + 1) * size:g} m", {"color": _BLUES[step]}
        traces.append({"type": "barpolar", "r": shares, "theta": theta, "name": name, "marker": marker})
    emptiest = (90 - 90 * int(np.bincount((sectors + 2) // 4 % 4, minlength=4).argmin()) + 20) % 360
    radial_axis = {"ticksuffix": " %", "angle": emptiest, "tickangle": emptiest, "nticks": 4}
    names = "NESW" if is_compass else ["bow", "starboard", "stern", "port"]
    return figures.compass_plot(traces, radial_axis, names, height=380, showlegend=True, legend={})


def _sea_over_time(axis: TimeAxis, rows: xr.Dataset, name: str, title: str, **y_axis: Any) -> Figure:
    """Plot one sea-state parameter, with whiskers for its prediction intervals while they can be told apart."""
    traces, is_flagged = [], rows["flag"].values != ""
    flags = Counter(word for flag in rows["flag"].values[is_flagged] for word in flag.split(";"))
    flagged = "flagged " + ", ".join(word for word, _ in flags.most_common(2)) + (" or other" if len(flags) > 2 else "")
    for own, kind, colour in ((~is_flagged, "estimate", COLOURS[0]), (is_flagged, flagged, COLOURS[1])):
        part = rows.isel(time=own)
        traces.append(points(part["time"].values, part[name].values, kind, colour))
        if f"{name}_low" in part and rows.sizes["time"] <= _MOST_BINS:
            whiskers = abs(part[[f"{name}_high", f"{name}_low"]].to_array() - part[name])
            above, below = whiskers.fillna(0).values.round(3).tolist()
            traces[-1]["error_y"] = {"array": above, "arrayminus": below, "thickness": 1, "width": 0, "color": colour}
    return axis.plot(traces, title, height=190, legend=bool(is_flagged.any()), y_axis=y_axis)


def seastates(assessment: Assessment, axis: TimeAxis) -> Iterator[tuple[str, Figure]]:
    """Yield captioned figures of Hs, Tp and wave direction over time, and a wave rose, as far as they are known."""
    parts = [
        result.seastate.reset_coords(drop=True).assign_coords(time=axis.elapsed(number, result.seastate["time"].values))
        for number, result in enumerate(assessment.cases)
        if result.seastate is not None
    ]
    whole = xr.concat(parts, "time").dropna("time", how="all", subset=["hs", "tp"]) if parts else xr.Dataset()
    if not whole.sizes.get("time"):
        return
    is_compass = bool(whole["wave_from"].notnull().any())
    whole["from"] = np.degrees(whole["wave_from"] if is_compass else (math.pi - whole["wave_relative"]) % math.tau)
    shown = whole.isel(time=peak_preserving(np.nan_to_num(whole["hs"].values), _MOST_POINTS // 2))
    caption = "Significant wave height in each half hour. Any whiskers are 90 % prediction intervals."
    yield caption, _sea_over_time(axis, shown, "hs", "Hs [m]", rangemode="tozero")
    yield "Peak period.", _sea_over_time(axis, shown, "tp", "Tp [s]")
    known = whole.dropna("time", subset=["hs", "from"])
    if known.sizes["time"]:
        caption = "Where the waves come from." if is_compass else "Where the waves come from, clockwise from the bow."
        yield caption, _sea_over_time(axis, shown, "from", "From [deg]", range=[-15, 375], dtick=90)
        rose = _wave_rose(known["from"].values, known["hs"].values, is_compass)
        yield "The share of half hours from each direction, by Hs.", rose


def damage(assessment: Assessment) -> Figure | None:
    """Plot each segment's fatigue damage as bars by line. Return None if no segment's fatigue is assessed."""
    names, traces = [str(line.line) for line in assessment.lines], []
    by_segment = zip_longest(*([segment.damage for segment in line.segments] for line in assessment.lines))
    for number, (values, colour) in enumerate(zip(by_segment, cycle(COLOURS)), 1):
        if any(value is not None for value in values):
            traces.append(figures.bars(names, np.array(values, float), f"segment {number}", colour))
    figure = plot(traces, x="Line", y="Damage", y_axis={"exponentformat": "e"})
    figure["layout"]["bargap"] = 0.3
    figure["layout"]["xaxis"]["type"] = "category"
    return figure if traces else None
