"""The mooring as it was tracked: its changes, and what they mean for the model and for the sensors' readings."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from moorsense.arrays import Complexes, Floats, Mask, Stack
from moorsense.floater.description import Floater, Installation
from moorsense.mooring.anchor_shifts import AnchorShifts, bearings
from moorsense.mooring.topology import joined_lines
from moorsense.tension.calibration.adjustments import ANCHOR, LENGTH, adjusted_mooring
from moorsense.tension.measurements import Measurements
from moorsense.tension.tracking.causes import Kind
from moorsense.tension.tracking.search import Attribution, Courses
from moorsense.tension.tracking.summaries import WINDOW

LARGEST_GAIN_ERROR = 0.5
"""The share beyond which a cell's readings are set aside and not corrected, since their unit is in doubt."""
_NOTICEABLE = 5e-4
"""The shift of an anchor, as a share of its line's length, that changes the tension by about 1 %."""
_LARGE_DRAG = 0.04
"""The drag, as a share of the line's length, from which a parted line would look much the same."""
_HOLDS = 0.2
"""The share of its pretension above which a load cell shows that its line holds."""
_PLAIN = 0.45
"""The error in a current's drag, as a share of it, up to which the current is reported."""
_FACTORS = {"growth": "weight", "weight": "weight", "stiffening": "stiffness", "stiffness": "stiffness"}


@dataclass(frozen=True, kw_only=True)
class MooringChange:
    """A disagreement between the measurements and the description, with its cause.

    Attributes
    ----------
    kind : str
        The cause, as listed in docs/tracking.md.
    lines : tuple of int
        The numbers of the lines that it concerns.
    sensor : int or None
        The column of `Measurements` that is to blame, if it is a sensor.
    start, end : float
        When [s] it began and was complete. Both are minus infinity if it was there from the start.
    size, size_std : float
        In metres for a length, an anchor or the position; in N or rad for an offset; and otherwise as a share.
    shifts : tuple of float
        How far [m] it acts as a shift of each line's anchor towards the hull. It is empty if it does not.
    rivals : tuple of MooringChange
        The other explanations, if the data cannot tell. This one then gives the highest tension.
    """

    kind: Kind
    lines: tuple[int, ...]
    sensor: int | None
    start: float
    end: float
    is_sudden: bool
    size: float
    size_std: float
    probability: float
    shifts: tuple[float, ...]
    rivals: tuple["MooringChange", ...] = ()

    @classmethod
    def of(cls, one: Attribution, courses: Courses) -> Self:
        """Make a change of one explanation of an event."""
        return cls(
            kind=one.cause.kind,
            lines=tuple(index + 1 for index in one.cause.lines),
            sensor=one.cause.sensor,
            start=float(courses.starts[one.course]),
            end=float(courses.ends[one.course]),
            is_sudden=bool(courses.priors[1, one.course]),
            size=float(one.size),
            size_std=float(one.size_std),
            probability=one.probability,
            shifts=tuple((one.size * np.asarray(one.cause.shifts)).tolist()) if np.any(one.cause.shifts) else (),
        )

    def share_at(self, time: Floats) -> Floats:
        """Return how far it has got at these times [s]."""
        return np.ones(len(time)) if math.isinf(self.start) else np.interp(time, [self.start, self.end], [0, 1])


@dataclass(frozen=True, kw_only=True)
class Trends(Stack):
    """The lines in successive periods.

    Their length, weight and stiffness are (periods, lines, 2): an estimate and its standard deviation."""

    time: Floats
    """[s] in the middle of each period."""
    length: Floats
    """[m] more than described, in effect."""
    weight: Floats
    stiffness: Floats
    """As shares above the described."""
    measured: Floats
    described: Floats
    """(periods, lines) [N]: the mean tension by the load cell, or NaN, and by the mooring as described."""
    equilibrium: Floats
    """(periods, 2) [m]: the hull's mean position in calm weather, or NaN if the period had none."""


@dataclass(frozen=True, kw_only=True)
class EstimatedCurrent(Stack):
    """The current at the surface that the balance of loads shows, in the windows that have no measured one."""

    time: Floats
    velocity: Complexes
    """[m/s], as x + i y."""
    error: Floats
    """The standard deviation of its drag, as a share of that."""

    @property
    def is_plain(self) -> Mask:
        """Where the drag is beyond doubt."""
        return self.error < _PLAIN


@dataclass(frozen=True, kw_only=True, eq=False)
class TrackedMooring:
    """What is known of a mooring beyond its description.

    Attributes
    ----------
    changes : tuple of MooringChange
        The disagreements that matter, in order of time.
    trends, currents : Trends and EstimatedCurrent, or None
        They need windows with a known pose, and the currents also a hull.
    """

    installation: Installation
    at_rest: Floats = field(repr=False)
    """(sensors,): the readings of the described mooring at rest."""
    changes: tuple[MooringChange, ...] = ()
    trends: Trends | None = None
    currents: EstimatedCurrent | None = None

    @cached_property
    def shifts(self) -> AnchorShifts:
        """What the changes do to the lines, for the solver."""
        own = [change for change in self.changes if change.shifts]
        # A shift that was made in an instant would shake the line, so it takes a window at least.
        slowed = [
            replace(one, start=min(one.start, one.end - WINDOW / 2), end=max(one.end, one.start + WINDOW / 2))
            for one in own
        ]
        time = np.unique([0.0, *(at for one in slowed for at in (one.start, one.end) if math.isfinite(at))])
        parts = (np.outer(one.share_at(time), one.shifts) for one in slowed)
        return AnchorShifts(time=time, shifts=sum(parts, np.zeros((len(time), len(self.at_rest) // 2))))

    @property
    def moved_lines(self) -> set[int]:
        """The lines whose length or anchor has beyond doubt changed, or was wrongly described."""
        own = (one for one in self.changes if one.shifts and one.kind != "position")
        return {
            line
            for one in own
            if all(rival.shifts and rival.kind != "position" for rival in one.rivals)
            for line in one.lines
        }

    @property
    def may_have_parted(self) -> set[int]:
        """The lines whose anchor seems to have dragged so far that a parted line would look the same.

        A line whose load cell still reads a load is not among them.
        """
        lines, drags = self.installation.mooring.lines, (one for one in self.changes if one.kind == "anchor-drag")
        far = {line for one in drags for line in one.lines if one.size > _LARGE_DRAG * lines[line - 1].length}
        holds = self.trends.measured[-1] > _HOLDS * self.at_rest[: len(lines)] if self.trends else []
        return far - set((1 + np.flatnonzero(holds)).tolist())

    def differs_since(self, other: "TrackedMooring") -> float:
        """Return the time [s] from which it gives tensions that are noticeably unlike another's, or infinity."""
        time = np.union1d(self.shifts.time, other.shifts.time)
        least = _NOTICEABLE * min(line.length for line in self.installation.mooring.lines)
        differs = np.flatnonzero(np.abs(self.shifts.at(time) - other.shifts.at(time)).max(axis=1) > least)
        times = [time[row - 1] if row else -math.inf for row in differs[:1]]
        blamed = [
            {(one.sensor, one.is_sudden): one.start for one in own.changes if one.sensor is not None}
            for own in (self, other)
        ]
        return float(
            min(
                [*times, *((blamed[0] | blamed[1])[key] for key in blamed[0].keys() ^ blamed[1].keys())],
                default=math.inf,
            )
        )

    def as_at_the_start(self) -> "TrackedMooring":
        """Return it with only the errors of length that were there from the start."""
        return replace(self, changes=tuple(one for one in self.changes if math.isinf(one.start) and one.shifts))

    def corrected(self, measured: Measurements) -> Measurements:
        """Take the sensors' errors out of their readings. Those around a sudden one, whose time is not exact, go."""
        readings, time = measured.readings.copy(), measured.time
        for change in (one for one in self.changes[::-1] if one.sensor is not None):
            error, own = change.size * change.share_at(time), readings[:, change.sensor]
            if change.kind == "sensor-gain":
                own[:] = own / np.where(np.abs(error) > LARGEST_GAIN_ERROR, np.nan, 1 + error)
            else:
                own -= error
            own[change.is_sudden & (time > change.start - WINDOW) & (time < change.end + WINDOW)] = np.nan
        return replace(measured, readings=readings)

    def floater(self, described: Floater) -> Floater:
        """Return a floater with the mooring, the datum and the load cells' offsets as they are after all changes."""
        mooring, sensors = self.installation.mooring, described.sensors
        datum, offsets, away = np.array(sensors.datum), dict(sensors.load_cells.offsets), bearings(mooring)[:, :2]
        for change in self.changes:
            if change.kind == "position":
                datum += np.linalg.lstsq(away, change.shifts)[0]
            elif change.sensor is not None:
                if change.sensor < len(away):
                    size = change.size * (self.at_rest[change.sensor] if change.kind == "sensor-gain" else 1)
                    offsets[change.lines[0]] = offsets.get(change.lines[0], 0) + float(size)
            else:
                for first in (own[0] for own in joined_lines(mooring) if own[0] + 1 in change.lines):
                    mooring = adjusted_mooring(mooring, first + 1, self._values(change, first))
        cells = sensors.load_cells.model_copy(update={"offsets": offsets})
        sensors = sensors.model_copy(update={"datum": tuple(datum.tolist()), "load_cells": cells})
        return described.model_copy(update={"mooring": mooring, "sensors": sensors})

    def _values(self, change: MooringChange, index: int) -> dict[str, float]:
        """Return a change of the line with this index as the values of a calibration."""
        if change.kind in _FACTORS:
            return {_FACTORS[change.kind]: change.size}
        if change.kind == "creep":
            segments = self.installation.mooring.lines[index].segments_from_anchor
            return {LENGTH: change.size * sum(one.length for one in segments if not one.type.is_steel)}
        return {ANCHOR: -change.size} if change.kind == "anchor-drag" else {LENGTH: change.size}
