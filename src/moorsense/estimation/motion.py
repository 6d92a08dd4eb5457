"""The motion estimate, which is made once and serves tension, sea state and line failure alike."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from moorsense.arrays import Floats, Integers, Mask, Stack
from moorsense.estimation.fusion import Fusion
from moorsense.estimation.observability import Observation, Part
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import Installation
from moorsense.records.channels import LEVELS, UNCERTAINTIES
from moorsense.records.frames import LEVERS, rotate
from moorsense.records.record import MAX_TILT, check_time, motions_of, times_of, values_or_nan
from moorsense.sensors.levels import LevelChange, Levels
from moorsense.sensors.screening import Screen


@dataclass(frozen=True, kw_only=True)
class MotionEstimate(Stack):
    """The hull's motion in each row of a record, after screening and fusion."""

    time: Floats
    """[s]"""
    motion: Floats
    """(rows, 6) [m, rad]: of the origin on the present waterline, as a record has it. NaN is not known."""
    measured: Floats
    """(rows, 6): the same as the sensors gave it, with their noise. NaN has no sensor."""
    uncertainty: Floats
    """(rows, 6): the standard deviation of any slow error beyond the sensors' described ones."""
    observations: NDArray[np.uint8]
    """(rows, 6): the `Observation` of each motion."""
    flags: Integers
    is_sampled: Mask
    """The row has a sample of the MRU. In a sensor log, others may have only a fix or a heading."""
    draft: Floats
    """[m], or NaN until one has been logged."""
    rise: Floats
    """[m] of the hull out of the water, from its described draft."""
    tide: Floats
    """[m] of the water above the level at which its depth is described."""

    @classmethod
    def none(cls) -> Self:
        """Make an estimate with no rows."""
        empty = {field.name: np.empty(0) for field in fields(cls)}
        six, flags, mask = np.empty((0, 6)), np.empty(0, np.int64), np.empty(0, bool)
        sixes = {"motion": six, "measured": six, "uncertainty": six, "observations": np.empty((0, 6), np.uint8)}
        return cls(**empty | sixes | {"flags": flags, "is_sampled": mask})  # type: ignore[arg-type]

    def observed(self, parts: Part) -> Mask:
        """Tell for each row and motion (rows, 6) whether all of these parts were observed."""
        return np.array([parts in one.observed for one in Observation])[self.observations]

    @property
    def position_uncertainty(self) -> Floats:
        """[m]: the larger of the uncertainties of surge and sway."""
        return self.uncertainty[:, :2].max(axis=1, initial=0)

    def hull_motion(self, installation: Installation) -> Floats:
        """Return the motion (rows, 6) of the hull as an installation describes it, from its datum and its draft."""
        motion, rise = self.motion.copy(), self.rise
        if installation.drafts:
            rise = np.where(np.isnan(self.draft), rise, installation.drafts[0] - self.draft)
        motion[:, :2] -= installation.sensors.datum
        if rise.any():
            motion[:, :3] += rotate(np.outer(rise, [0, 0, 1]), *motion[:, 3:].T)
        motion[:, 2] += self.tide
        return motion

    def is_plausible(self) -> Mask:
        """Tell which rows have all six motions, with a tilt that a floating hull can have."""
        is_upright = (np.abs(self.motion[:, 3:5]) <= MAX_TILT).all(axis=1)
        return np.asarray(is_upright & np.isfinite(self.motion).all(axis=1))


@dataclass(frozen=True, kw_only=True)
class _Waiting(LevelChange):
    """Rows of a log that wait for their sensors' next samples."""

    time: Floats
    position_uncertainty: Floats
    is_sampled: Mask


class MotionEstimator:
    """Takes a record in chunks, and gives a row of `MotionEstimate` for each of its rows, `sampling.delay` later.

    Six motions are screened. A sensor log is screened sensor by sensor, and then fused. Without `uses_levels`, the
    record's draft and water level are passed over.
    """

    def __init__(self, installation: Installation, sampling: Sampling, *, uses_levels: bool = True) -> None:
        sensors, self.sampling, self._uses_levels = installation.sensors, sampling, uses_levels
        self._source = (
            Fusion(sensors, installation.heading) if sampling.is_log else Screen(LEVERS, step=sampling.step, bearing=5)
        )
        self._knows_height = sampling.is_log and sensors.has_altitude
        self._levels = Levels(installation.drafts, sensors.unlogged, in_heave=not sampling.is_log)
        self._waiting: list[_Waiting] = []
        self._latest: Floats = np.empty(0)

    def push(self, chunk: xr.Dataset | None) -> MotionEstimate:
        """Take the next rows, or None at the end. A chunk that is refused leaves the estimator as it was."""
        if chunk is not None:
            self._waiting.append(self._accepted(chunk))
        if not self._waiting:
            return MotionEstimate.none()
        waiting = _Waiting.joined(self._waiting)
        if isinstance(self._source, Screen):
            assert chunk is not None
            rows, self._waiting = waiting, []
            samples = self._source.push(rows.time, motions_of(chunk))
        else:
            if chunk is not None:
                self._source.add(chunk)
            is_ready = (waiting.time + self.sampling.delay < self._latest) | (chunk is None)
            rows, self._waiting = waiting[is_ready], [waiting[~is_ready]]
            samples = self._source.at(rows.time, rows.rise, rows.tide)
        added = np.zeros((len(rows), 6))
        added[:, :3] = np.column_stack([rows.position_uncertainty, rows.position_uncertainty, rows.uncertainty])
        uncertainty = np.hypot(samples.uncertainty, added)
        unchanged = {name: getattr(rows, name) for name in ("time", "is_sampled", "draft", "rise", "tide")}
        unchanged |= {"measured": samples.values, "observations": np.zeros((len(rows), 6), np.uint8)}
        return MotionEstimate(motion=samples.values, uncertainty=uncertainty, flags=samples.flags, **unchanged)

    def _accepted(self, chunk: xr.Dataset) -> _Waiting:
        """Check a chunk, and work out its levels and the uncertainties that it states itself."""
        time = times_of(chunk)
        check_time(np.append(self._latest, time[:1]))
        levels = self._levels.push(chunk if self._uses_levels else chunk.drop_vars(LEVELS, errors="ignore"))
        self._latest = np.append(self._latest, time)[-1:]
        position, heave = np.nan_to_num([values_or_nan(chunk, name) for name in UNCERTAINTIES])
        in_height = np.zeros(len(time)) if self._knows_height else np.hypot(levels.uncertainty, heave)
        levels = replace(levels, uncertainty=in_height)
        is_sampled = np.isfinite(values_or_nan(chunk, "roll")) | (not self.sampling.is_log)
        return _Waiting(**vars(levels), time=time, position_uncertainty=position, is_sampled=is_sampled)
