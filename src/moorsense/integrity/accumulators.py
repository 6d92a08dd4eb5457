"""The running totals of `assess` and the monitor: fatigue damage, extremes, covered time and events.

Fatigue is accumulated here, by a `DamageAccumulator` for each station. A station is one end of a line's segment, so
nothing is assessed in between. Earlier damage, gaps and the fatigue factor come in later, in `findings.lines`.

The totals do not depend on how the rows are cut into chunks. Those of successive times can be joined, and a checkpoint
of them can be stored and restored.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.fatigue.accumulator import DamageAccumulator
from moorsense.integrity.bins import Bins, OffsetBins
from moorsense.integrity.claims import Claim
from moorsense.integrity.events import IN_DOUBT, Event, runs
from moorsense.integrity.intervals import DamageIntervals, PeakInterval
from moorsense.integrity.methods import Station
from moorsense.integrity.pipeline import StationRows
from moorsense.records.flags import Flag
from moorsense.tension.fusion.fusing import WITNESS

SLACK, SNAP, SNAP_TIME = 0.1, 1.5, 10.0
"""Shares of the pretension, and the time [s] after slack within which a peak is a snap. They are this project's own."""
STRETCHED = 1.8
"""Times its pretension. A line that never falls below that suggests a wrong datum of position."""
_AROUND = 100.0
"""[s] to each side of a peak that are kept, for the report's plot."""
_LASTING_FAULTS = (Flag.JUMP, Flag.FROZEN, Flag.DEGRADED)


@dataclass(frozen=True, kw_only=True)
class Peak:
    """The highest tension [N] at a fairlead, with the rows around it."""

    row: int
    time: Floats
    tension: Floats
    low: Floats
    high: Floats
    measured: Floats
    is_measured: bool

    @property
    def highest(self) -> float:
        """The tension [N] at the peak."""
        return float(self.tension[self.row])


def _peak(rows: StationRows, index: int) -> Peak:
    at = rows.time[row := np.nanargmax(rows.tension[:, index])]
    near = np.abs(rows.time - at) <= _AROUND
    return Peak(
        row=int(np.searchsorted(rows.time[near], at)),
        time=rows.time[near],
        is_measured=bool(rows.wave_share[row, index] > WITNESS),
        **{name: getattr(rows, name)[near, index] for name in ("tension", "low", "high", "measured")},
    )


def utilisation(tension: Floats, stations: Sequence[Station]) -> Floats:
    """Return the highest share (rows, lines) of its limit at any station of each line. NaN where none is known."""
    order = np.argsort(lines := [station.line for station in stations])
    shares = (tension / [station.limit for station in stations])[:, order]
    return np.fmax.reduceat(shares, np.flatnonzero(np.diff(np.sort(lines), prepend=0)), axis=1)


def _doubt(rows: StationRows, run: slice, claim: Claim) -> str:
    """Return the text of an event in a run of rows, which is in doubt if none of them supports the claim."""
    return IN_DOUBT if (rows.lacking[run] & claim).all() else ""


class Accumulators:
    """Adds up rows of tension.

    Its `events` and its bins, of a `width` [s] from the time `origin`, pile up until they are taken away.
    A `watch_circle` [m] adds events for the hull's offset.
    """

    def __init__(self, stations: Sequence[Station], width: float, origin: float, watch_circle: float | None) -> None:
        self.stations, self.lines = stations, sum(station.name == "fairlead" for station in stations)
        self._bin_width, self._origin, self._watch_circle = width, origin, watch_circle or np.inf
        self.damage = [DamageAccumulator(station.curve) for station in stations]
        self.highest, self.covered = np.zeros((2, len(stations)))
        """[N] and [s] at each station."""
        self.measured = np.zeros(self.lines)
        """[s] of each line that its load cell has corrected."""
        self.flagged = Counter[str]()
        """[s] of each flag."""
        self.lacking = dict.fromkeys(Claim, 0.0)
        """[s] of motion that cannot support each result."""
        self.rates = DamageIntervals([one.line for one in stations], [one.exponent for one in self.damage])
        self._peak_intervals = [PeakInterval() for _ in range(self.lines)]
        self.peaks: dict[int, Peak] = {}
        self.events, self.tension_bins, self.offset_bins = list[Event](), list[Bins](), list[OffsetBins]()
        self._known_bins: list[float] = []  # the start of the first and of the last that has a position
        self._after_slack: dict[int, Event] = {}  # by line: from its last slack row to the highest tension since

    def push(self, rows: StationRows) -> None:
        """Add the next rows."""
        rows = rows.assessed()
        for damage, tension in zip(self.damage, rows.tension.T, strict=True):
            damage.push(tension)
        self.highest = np.fmax(self.highest, np.fmax.reduce(rows.tension))
        self.covered += rows.seconds @ np.isfinite(rows.tension)
        self.measured += rows.seconds @ np.isfinite(rows.wave_share)
        self.flagged.update({f.label: rows.seconds[rows.flags & f > 0].sum() for f in Flag if f != Flag.DAMAGED})
        for claim in Claim:
            self.lacking[claim] += float(rows.seconds[(rows.lacking & claim > 0) & np.isfinite(rows.offset)].sum())
        self.rates.push(rows.seconds, rows.errors)
        fairleads, offset = rows.tension[:, : self.lines], rows.offset
        self.tension_bins.append(self._binned(rows, fairleads, rows.low, rows.high))
        self.offset_bins.append(self._offset_bins(rows, offset))
        self._add_gaps(self.offset_bins[-1].time[self.offset_bins[-1].seconds > 0].tolist())
        for index in np.flatnonzero(np.isfinite(fairleads).any(axis=0)).tolist():
            self._keep(index + 1, _peak(rows, index))
            self._peak_intervals[index].push(rows.time, fairleads[:, index], rows.errors[:, index])
            self.events += self._slack_and_snap(rows, index + 1)
        self.events += self._exceedances(rows, offset)

    def _binned(self, rows: StationRows, values: Floats, low: Floats, high: Floats) -> Bins:
        return Bins.of_rows(rows.time, rows.seconds, values, low, high).widened(self._bin_width, self._origin)

    def _offset_bins(self, rows: StationRows, offset: Floats) -> OffsetBins:
        distance, position = (self._binned(rows, one, one, one) for one in (offset[:, np.newaxis], rows.position))
        (seconds, _), (largest,), (surge, sway) = position.seconds.T, distance.highest.T, position.mean.T
        return OffsetBins(time=distance.time, seconds=seconds, largest=largest, surge=surge, sway=sway)

    def damage_of(self, line: int) -> float | None:
        """Return the fatigue damage at the worst station of a line, or None if it has no curve.

        The anchor is left out, since the model is weakest there and seabed friction relieves it.
        """
        own = (self.damage[i].damage for i, s in enumerate(self.stations) if s.line == line and s.name != "anchor")
        return max((damage for damage in own if damage is not None), default=None)

    @property
    def in_doubt(self) -> Claim:
        """The results that lack what they need in some of the motion."""
        return Claim(sum(claim for claim, seconds in self.lacking.items() if seconds))

    def peak_interval(self, line: int) -> tuple[float, float] | None:
        """Return the 90 % interval [N] of the highest tension at a line's fairlead, or None if it has none."""
        return self._peak_intervals[line - 1].around(float(self.highest[line - 1]))

    def damage_ends(self, station: int) -> Floats:
        """Return the ends (2,) of the interval of a station's damage."""
        damage, factors = self.damage[station], self.rates.factors(station)
        return damage.damage * factors if damage.damage else np.zeros(2)

    def _keep(self, line: int, peak: Peak) -> None:
        self.peaks[line] = max(self.peaks.get(line, peak), peak, key=lambda one: one.highest)

    def _add_gaps(self, bins: Sequence[float]) -> None:
        """Note the gaps before and between the next bins that have a position."""
        known, width = np.array([*self._known_bins[-1:], *bins]), self._bin_width
        for before in np.flatnonzero(np.diff(known) > 1.5 * width):
            self.events.append(Event(kind="gap", start=known[before] + width, end=known[before + 1]))
        self._known_bins = [*(self._known_bins or bins)[:1], *known[-1:].tolist()]

    def _slack_and_snap(self, rows: StationRows, line: int) -> Iterator[Event]:
        """Find slack anywhere on a line, and the snap at its fairlead that may follow.

        Stations that carry next to nothing at rest, such as an anchor behind a long length on the seabed, do not count.
        """
        pretensions = np.array([station.pretension for station in self.stations])
        own = np.array([s.line == line for s in self.stations]) & (pretensions > SLACK * pretensions[line - 1])
        since = 0
        for slack, start, end in runs(rows.time, (rows.tension[:, own] < SLACK * pretensions[own]).any(axis=1)):
            self._watch_for_snap(rows[since : slack.start], line)
            yield from self._close_snap(line)
            yield (event := Event(kind="slack", start=start, end=end, line=line, text=_doubt(rows, slack, Claim.PEAK)))
            self._after_slack[line], since = replace(event, kind="snap", start=end, size=0.0), slack.stop
        self._watch_for_snap(rows[since:], line)
        if line in self._after_slack and rows.time[-1] >= self._after_slack[line].start + SNAP_TIME:
            yield from self._close_snap(line)

    def _watch_for_snap(self, rows: StationRows, line: int) -> None:
        if snap := self._after_slack.get(line):
            tension = np.nan_to_num(rows.tension[rows.time < snap.start + SNAP_TIME, line - 1])
            if tension.max(initial=0) > (snap.size or 0):
                at = float(rows.time[tension.argmax()])
                self._after_slack[line] = replace(snap, end=at, size=float(tension.max()))

    def _close_snap(self, line: int) -> Iterator[Event]:
        snap = self._after_slack.pop(line, None)
        if snap and (snap.size or 0) > SNAP * self.stations[line - 1].pretension:
            yield replace(snap, start=snap.end)

    def _exceedances(self, rows: StationRows, offset: Floats) -> Iterator[Event]:
        """Find the runs of rows that pass a limit, or that have a lasting fault."""
        for line, shares in enumerate(utilisation(rows.tension, self.stations).T, 1):
            for run, start, end in runs(rows.time, shares > 1):
                highest, text = float(rows.tension[run, line - 1].max()), _doubt(rows, run, Claim.PEAK)
                yield Event(kind="limit", start=start, end=end, line=line, size=highest, text=text)
        for run, start, end in runs(rows.time, offset > self._watch_circle):
            largest, text = float(offset[run].max()), _doubt(rows, run, Claim.OFFSET)
            yield Event(kind="offset", start=start, end=end, size=largest, text=text)
        for run, start, end in runs(rows.time, (rows.flags & Flag.OVERLOAD > 0) & ~rows.is_settling):
            yield Event(kind="overload", start=start, end=end, text=_doubt(rows, run, Claim.PEAK))
        for flag in _LASTING_FAULTS:
            for run, start, end in runs(rows.time, rows.flags & flag > 0):
                size = float(rows.position_uncertainty[run].max())
                yield Event(kind=flag.label, start=start, end=end, size=size or None)

    def finish(self) -> None:
        """Close the events that still wait for later rows."""
        self.events += [snap for line in list(self._after_slack) for snap in self._close_snap(line)]

    def extend(self, later: "Accumulators") -> None:
        """Add the finished totals of the time that follows."""
        for damage, following in zip(self.damage, later.damage, strict=True):
            damage.extend(following)
        self.highest = np.fmax(self.highest, later.highest)
        self.covered += later.covered
        self.measured += later.measured
        self.flagged.update(later.flagged)
        self.lacking = {claim: seconds + later.lacking[claim] for claim, seconds in self.lacking.items()}
        self.rates.extend(later.rates)
        for interval, following_interval in zip(self._peak_intervals, later._peak_intervals, strict=True):
            interval.extend(following_interval)
        self._add_gaps(later._known_bins[:1])
        self._known_bins = self._known_bins[:1] + (later._known_bins or self._known_bins)[-1:]
        self.events += later.events
        self.tension_bins += later.tension_bins
        self.offset_bins += later.offset_bins
        for line, peak in later.peaks.items():
            self._keep(line, peak)

    def checkpoint(self) -> dict[str, Any]:
        """Return the totals as JSON holds them, without the events, the bins and the rows around the peaks."""
        return {
            "tallies": {station.channel: self.damage[i].state() for i, station in enumerate(self.stations)},
            "curves": [station.curve and station.curve.name for station in self.stations],
            **{name: getattr(self, name).tolist() for name in ("covered", "highest", "measured")},
            "flagged": dict(self.flagged),
            "lacking": {claim.labels[0]: seconds for claim, seconds in self.lacking.items()},
            "damage_rates": self.rates.rates.tolist(),
            "damage_variance": self.rates.variance.tolist(),
            "peak_intervals": [interval.state() for interval in self._peak_intervals],
            "known_bins": self._known_bins,
            "after_slack": [asdict(snap) for snap in self._after_slack.values()],
        }

    def restore(self, checkpoint: dict[str, Any]) -> None:
        """Take up the totals of a checkpoint. It may hold only the damage, and the time and peak at each fairlead."""
        for station, damage in zip(self.stations, self.damage, strict=True):
            damage.restore(checkpoint["tallies"][station.channel])
        for name in ("covered", "highest", "measured"):
            stored = checkpoint.get(name, [])
            getattr(self, name)[: len(stored)] = stored
        self.flagged, self._known_bins = Counter(checkpoint.get("flagged", {})), checkpoint.get("known_bins", [])
        self._after_slack = {snap["line"]: Event(**snap) for snap in checkpoint.get("after_slack", [])}
        self.lacking = {claim: checkpoint.get("lacking", {}).get(claim.labels[0], 0.0) for claim in Claim}
        self.rates.rates[:] = checkpoint.get("damage_rates", 0)
        self.rates.variance[:] = checkpoint.get("damage_variance", 0)
        self._peak_intervals = [PeakInterval(**state) for state in checkpoint.get("peak_intervals", [{}] * self.lines)]


def damage_interval(totals: Sequence[Accumulators], line: int) -> tuple[float, float] | None:
    """Return the 90 % interval of a line's damage as `damage_of` defines it, summed over cases, or None without one."""
    own = [i for i, one in enumerate(totals[0].stations) if one.line == line and one.name != "anchor" and one.curve]
    ends = np.array([sum(one.damage_ends(station) for one in totals) for station in own])
    if not (own and np.isfinite(ends).all() and any(one.covered[own].any() for one in totals)):
        return None
    return float(ends[:, 0].max()), float(ends[:, 1].max())
