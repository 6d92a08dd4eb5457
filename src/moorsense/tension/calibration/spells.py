"""Records cut into spells of unbroken motion, each with the sound readings of the load cells."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Mask, Stack
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.floater.sensing import step_of
from moorsense.mooring import retensioning
from moorsense.mooring.description import Mooring
from moorsense.mooring.limits import check_reach
from moorsense.mooring.lumped import LumpedLine
from moorsense.records.flags import Flag
from moorsense.records.record import chunks_of, times_of, values_of, whole_rows
from moorsense.sensors.feed import MotionFeed
from moorsense.sensors.regrid import Regridder
from moorsense.sensors.screening import Samples
from moorsense.tension.estimator import check_rate
from moorsense.tension.load_cells import Fault, blocks_of, follows, own_faults
from moorsense.tension.physics import fairlead_motion, noise_filter, settling_time
from moorsense.tension.stretches import longest_bridge, unwound

_LENGTH, _LEAD_IN = 600.0, 100.0  # s of a spell, and of the motion before it
_ROPE_LENGTH, _ROPE_LEAD_IN = 1800.0, 1200.0  # a rope remembers its past
_BLOCK, _EVERY = 100.0, 4  # s, and one block in so many is held out
_MARGIN = 3.0  # s, for the clocks to slip by
_CLOSEST = 0.19  # s between the readings that are used


@dataclass(frozen=True, kw_only=True)
class Readings(Stack):
    time: Floats
    """[s] on the motion's clock."""
    tension: Floats
    is_held_out: Mask


@dataclass(frozen=True, kw_only=True)
class Run:
    """One dynamic line through a spell."""

    time: Floats
    path: Floats
    velocity: Floats
    tension: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Spell:
    feed: MotionFeed
    samples: Samples
    """They begin with a lead-in, in which the lines settle."""
    start: float
    """[s] at which that ends."""
    datum: tuple[float, float]
    """[m] that has been taken off surge and sway."""
    past: frozenset[retensioning.Event]
    readings: dict[int, Readings]
    """By the line's number."""

    def about(self, datum: tuple[float, float]) -> "Spell":
        if datum == self.datum:
            return self
        values = self.samples.values + np.pad(np.subtract(self.datum, datum), (0, 4))
        return replace(self, samples=replace(self.samples, values=values), datum=datum)

    @cached_property
    def _filtered(self) -> tuple[Floats, float]:
        time, step, smoother = self.samples.time, self.feed.step, noise_filter(self.feed)[0]
        regridder = Regridder(step=step, new_step=step, channels=6)
        even = np.vstack([regridder.push(time - time[0], unwound(self.samples.values, 0.0)), regridder.finish()])
        return np.vstack([smoother.push(even), smoother.finish()]), smoother.output_step

    @cached_property
    def roughness(self) -> float:
        """[m] of motion, to tell a storm from a calm."""
        return float(np.linalg.norm(np.std(self.samples.values[:, :3], axis=0) * [0.3, 0.3, 1]))

    def run(self, mooring: Mooring) -> Run:
        """For a mooring of one line. An impossible one is refused."""
        motion, step = self._filtered
        path, velocity = fairlead_motion(mooring, motion, step)
        time = self.samples.time[0] + step * np.arange(len(path))
        check_reach(mooring, path, time)
        (line := LumpedLine(mooring.lines[0], mooring, interval=step)).start(path[0, 0], velocity[0, 0])
        if not np.isfinite(tension := line.follow(path[:, 0], velocity[:, 0]).tensions[:, -1, 1]).all():
            raise InputError("it became unstable. Check the motion for jumps, and the line's data")
        return Run(time=time, path=path[:, 0], velocity=velocity[:, 0], tension=tension)


class Recording:
    """One record's motion, and its cells' readings less their described offsets."""

    def __init__(self, record: xr.Dataset, channels: Mapping[int, str], installation: Installation) -> None:
        self._feed, cells = installation.feed(step_of(record, installation)), installation.sensors.load_cells
        check_rate(self._feed.step, "fitting")
        self._datum = installation.sensors.datum
        rows = Samples.joined([*map(self._feed.push, chunks_of(record)), self._feed.finish()])
        self._samples = rows[whole_rows(rows.values) & (rows.flags & Flag.JUMP == 0)]
        self._events, self._settling = (
            retensioning.event_times(installation.mooring, record),
            settling_time(installation.mooring),
        )
        self._cells: dict[int, tuple[Floats, Floats]] = {}
        self.left_out: dict[int, Counter[str]] = {line: Counter() for line in channels}
        """[s] by line and fault."""
        for line, name in channels.items():
            tension = values_of(record, name) - cells.offsets.get(line, 0)
            time, tension = times_of(record)[known := np.isfinite(tension)] - cells.clock_offset, tension[known]
            faults = own_faults(time, tension)
            for fault in np.unique(faults[faults > 0]):
                self.left_out[line][Fault(fault).label] += math.ceil(
                    np.count_nonzero(faults == fault) * np.median(np.diff(time))
                )
            # A repeated reading may be an old one.
            is_new = (faults == Fault.NONE) & (np.diff(tension, prepend=np.nan) != 0)
            kept = np.flatnonzero(is_new)[np.unique(time[is_new] // _CLOSEST, return_index=True)[1]]
            self._cells[line] = time[kept], tension[kept]

    def _stretches(self) -> Iterator[tuple[Samples, frozenset[retensioning.Event]]]:
        for rows, past in retensioning.epochs(self._events, self._samples.time):
            samples = self._samples[rows]
            gaps = np.flatnonzero(np.diff(samples.time) > longest_bridge(self._feed.step)) + 1
            for first, end in zip([0, *gaps], [*gaps, len(samples)], strict=True):
                if samples.time[end - 1] - samples.time[first] > self._settling + 10 * _MARGIN:
                    yield samples[first:end], past

    def spells(self, clock_offset: float, *, checked: bool) -> Iterator[Spell]:
        """`clock_offset` [s] is beyond the described one. `checked` leaves out readings that ignore the motion."""
        length, lead_in = (_LENGTH, _LEAD_IN) if self._settling <= _LEAD_IN else (_ROPE_LENGTH, _ROPE_LEAD_IN)
        for samples, past in self._stretches():
            first, last = samples.time[0] + self._settling, samples.time[-1] - _MARGIN
            edges = np.linspace(first, last, max(round((last - first) / length), 1) + 1)
            block = min(_BLOCK, (edges[1] - first) / _EVERY)
            for start, end in pairwise(edges):
                own = samples[slice(*np.searchsorted(samples.time, [start - lead_in, end + _MARGIN]))]
                readings = {}
                for line, (time, tension) in self._cells.items():
                    rows = slice(*np.searchsorted(time, np.add([start, end], clock_offset)))
                    at = time[rows] - clock_offset
                    some = Readings(time=at, tension=tension[rows], is_held_out=(at - first) // block % _EVERY == 2)
                    if len(some := self._responsive(line, some, own) if checked else some):
                        readings[line] = some
                yield Spell(feed=self._feed, samples=own, start=start, datum=self._datum, past=past, readings=readings)

    def _responsive(self, line: int, readings: Readings, samples: Samples) -> Readings:
        motion = samples.values.T
        drivers = np.column_stack([np.interp(readings.time + lag, samples.time, m) for lag in (-1, 1) for m in motion])
        is_kept = np.ones(len(readings), bool)
        for rows in blocks_of(readings.time):
            if not follows(readings.time[rows], readings.tension[rows], drivers[rows]):
                is_kept[rows] = False
                self.left_out[line][Fault.UNRESPONSIVE.label] += round(np.ptp(readings.time[rows]))
        return readings[is_kept]


def seconds_of(spells: Sequence[Spell], line: int) -> float:
    """With readings of a line."""
    return sum(np.minimum(np.diff(s.readings[line].time), 10).sum() for s in spells if line in s.readings)


def spread_of(spells: Sequence[Spell], line: int, seconds: float) -> list[Spell]:
    """Spells of a line, about so long in all, from the roughest to the calmest between each two re-tensionings."""
    own = sorted((spell for spell in spells if line in spell.readings), key=lambda spell: -spell.roughness)
    epochs: dict[frozenset[retensioning.Event], list[Spell]] = {}
    for spell in own:
        epochs.setdefault(frozenset(event for event in spell.past if event[0] == line - 1), []).append(spell)
    chosen = []
    for some in epochs.values():
        full = [spell for spell in some if seconds_of([spell], line) > 0.3 * (spell.samples.time[-1] - spell.start)]
        some = full if seconds_of(full, line) > seconds / len(epochs) else some
        count = math.ceil(seconds / len(epochs) / np.mean([np.ptp(spell.samples.time) for spell in some]))
        chosen += [some[i] for i in np.unique(np.linspace(0, len(some) - 1, count).round().astype(int))]
    return chosen
