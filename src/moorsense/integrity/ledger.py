"""The running totals of an assessment. Ledgers of successive times join into that of the whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Integers, Mask, Stack
from moorsense.fatigue.tally import Tally
from moorsense.integrity.bins import Bins
from moorsense.integrity.events import Event, runs
from moorsense.integrity.methods import Place
from moorsense.records.flags import Flag

SLACK, SNAP, SNAP_TIME = 0.1, 1.5, 10.0
"""Shares of the tension at rest, and the time [s] from slack within which a peak is a snap."""
STRETCHED = 1.8
"""Times its tension at rest. A line that never falls below that suggests a wrong datum of position."""
_AROUND = 100.0  # s to each side of a peak that are kept
_COUNTED = (Flag.GAP, Flag.START, Flag.RESTART, Flag.BRIDGED, Flag.OUT_OF_RANGE, Flag.OVERLOAD, Flag.SURFACED)


@dataclass(frozen=True, kw_only=True)
class Block(Stack):
    """Tension [N] as it is assessed. It is NaN where nothing is known, and in a line that has parted."""

    time: Floats
    seconds: Floats
    flags: Integers
    tension: Floats
    """(rows, places), the fairleads first."""
    smooth: Floats
    """The same, for counting cycles."""
    low: Floats
    high: Floats
    """(rows, lines): the band, or the reading again."""
    is_measured: Mask


@dataclass(frozen=True, kw_only=True)
class Peak:
    """The highest tension at a fairlead."""

    row: int
    around: Block
    """With that fairlead's columns alone, as one-dimensional arrays."""

    @property
    def tension(self) -> float:
        return float(self.around.tension[self.row])


def _peak(block: Block, line: int) -> Peak:
    at = block.time[np.nanargmax(block.tension[:, line])]
    near = block[np.abs(block.time - at) <= _AROUND]
    own = {name: values if values.ndim == 1 else values[:, line].copy() for name, values in vars(near).items()}
    return Peak(row=int(np.searchsorted(near.time, at)), around=Block(**own))


def _slack_and_snap(block: Block, places: Sequence[Place], line: int) -> Iterator[Event]:
    """Places that carry next to nothing at rest, such as an anchor behind a long length on the seabed, do not count."""
    at_rest, fairlead = np.array([place.at_rest for place in places]), block.tension[:, line - 1]
    own = [i for i, place in enumerate(places) if place.line == line and at_rest[i] > SLACK * at_rest[line - 1]]
    for rows, start, end in runs(block.time, (block.smooth[:, own] < SLACK * at_rest[own]).any(axis=1)):
        yield Event(kind="slack", start=start, end=end, line=line)
        after = slice(rows.stop - 1, np.searchsorted(block.time, end + SNAP_TIME))
        if (highest := np.nan_to_num(fairlead[after]).max()) > SNAP * at_rest[line - 1]:
            at = float(block.time[after][np.nanargmax(fairlead[after])])
            yield Event(kind="snap", start=at, end=at, line=line, size=float(highest))


def utilisation(tension: Floats, places: Sequence[Place]) -> Floats:
    """(rows, lines): the highest share of its limit at any place of each line. NaN where none is known."""
    order = np.argsort(lines := [place.line for place in places])
    shares = (tension / [place.limit for place in places])[:, order]
    return np.fmax.reduceat(shares, np.flatnonzero(np.diff(np.sort(lines), prepend=0)), axis=1)


class Ledger:
    def __init__(self, places: Sequence[Place]) -> None:
        self.places, self.lines = places, sum(place.name == "fairlead" for place in places)
        self.tallies = [Tally(place.curve) for place in places]
        self.highest, self.covered = np.full(len(places), np.nan), np.zeros(len(places))
        """[N] and [s] at each place."""
        self.measured = np.zeros(self.lines)
        """[s] of each line that came from its load cell."""
        self.peaks: dict[int, Peak] = {}
        self.flagged: Counter[str] = Counter()
        """[s]"""
        self.events: list[Event] = []
        self.bins: list[Bins] = []

    def push(self, block: Block, *, bin_width: float, origin: float) -> None:
        for tally, tension in zip(self.tallies, block.smooth.T, strict=True):
            tally.push(tension)
        self.highest = np.fmax(self.highest, np.fmax.reduce(block.tension))
        self.covered += block.seconds @ np.isfinite(block.tension)
        self.measured += block.seconds @ block.is_measured
        self.flagged.update({flag.label: block.seconds[block.flags & flag > 0].sum() for flag in _COUNTED})
        fairleads = block.tension[:, : self.lines]
        self.bins.append(
            Bins.of_rows(block.time, block.seconds, fairleads, block.low, block.high).widened(bin_width, origin)
        )
        for index in np.flatnonzero(np.isfinite(fairleads).any(axis=0)).tolist():
            self._keep(index + 1, _peak(block, index))
            self.events += _slack_and_snap(block, self.places, index + 1)
        for line, shares in enumerate(utilisation(block.tension, self.places).T, 1):
            for rows, start, end in runs(block.time, shares > 1):
                size = float(fairleads[rows, line - 1].max())
                self.events.append(Event(kind="limit", start=start, end=end, line=line, size=size))
        overloads = runs(block.time, block.flags & Flag.OVERLOAD > 0)
        self.events += [Event(kind="overload", start=start, end=end) for _, start, end in overloads]

    def _keep(self, line: int, peak: Peak) -> None:
        self.peaks[line] = max(self.peaks.get(line, peak), peak, key=lambda one: one.tension)

    def extend(self, later: "Ledger") -> None:
        for tally, next_tally in zip(self.tallies, later.tallies, strict=True):
            tally.extend(next_tally)
        self.highest = np.fmax(self.highest, later.highest)
        self.covered += later.covered
        self.measured += later.measured
        self.flagged.update(later.flagged)
        self.events += later.events
        self.bins += later.bins
        for line, peak in later.peaks.items():
            self._keep(line, peak)
