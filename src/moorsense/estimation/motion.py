"""The motion estimate, which is made once and serves tension, sea state and line failure alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from moorsense.arrays import Complexes, Floats, Integers, Mask, Stack
from moorsense.estimation import observability
from moorsense.estimation.epochs import OPENING, SILENCE, Epochs
from moorsense.estimation.fusion import Fusion, SixMotions
from moorsense.estimation.inference import HullPrior
from moorsense.estimation.observability import Observation, Part
from moorsense.estimation.sampling import BLOCK, Sampling
from moorsense.estimation.smoothing.smoother import SourceSeries
from moorsense.estimation.tracking import NO_ERRORS, MotionErrors, Tracker
from moorsense.floater.description import Installation
from moorsense.mooring.flow import SurfaceCurrent
from moorsense.records.channels import LEVELS, MOTIONS, UNCERTAINTIES
from moorsense.records.flags import Flag
from moorsense.records.frames import rotate
from moorsense.records.record import MAX_TILT, check_time, complete_rows, times_of, values_or_nan
from moorsense.sensors.current import Currents
from moorsense.sensors.levels import LevelChange, Levels
from moorsense.sensors.screening import Samples

_SWITCH = 1.5
"""[s] of rows that are left empty where a sensor is lost or regained, so that the lines start anew."""


@dataclass(frozen=True, kw_only=True)
class MotionEstimate(Stack):
    """The hull's motion in each row of a record."""

    time: Floats
    """[s]"""
    motion: Floats
    """(rows, 6) [m, rad]: the best estimate, of the origin on the present waterline. NaN is not known."""
    measured: Floats
    """(rows, 6): the same as the sensors gave it, with their noise. NaN has no sensor."""
    uncertainty: Floats
    """(rows, 6): the standard deviation of any slow error beyond the usual ones, and of what was not observed."""
    errors: NDArray[np.object_]
    """The `MotionErrors` of each row, which most rows share: the spectra of all other errors."""
    observations: NDArray[np.uint8]
    """(rows, 6): the `Observation` of each motion."""
    flags: Integers
    is_sampled: Mask
    """The row has a sample of the MRU, or without one a fix. In a sensor log, others may have only another sensor's."""
    draft: Floats
    """[m], or NaN until one has been logged."""
    rise: Floats
    """[m] of the hull out of the water, from its described draft."""
    tide: Floats
    """[m] of the water above the level at which its depth is described."""
    current_velocity: Complexes
    current_exponent: Floats
    """The fields of `current`."""

    @classmethod
    def none(cls) -> Self:
        """Make an estimate with no rows."""
        kinds = {
            "errors": object,
            "observations": np.uint8,
            "flags": np.int64,
            "is_sampled": bool,
            "current_velocity": complex,
        }
        sixes = ("motion", "measured", "uncertainty", "observations")
        return cls(**{f.name: np.empty((0, 6) if f.name in sixes else 0, kinds.get(f.name)) for f in fields(cls)})

    def save(self, path: Path) -> None:
        """Write the estimate to a working file."""
        densities, kinds = distinct_errors(self.errors)
        stored: dict[str, Any] = vars(self) | {"errors": kinds, "densities": densities}
        np.savez(path, **stored)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        with np.load(path) as file:
            stored: dict[str, Any] = dict(file)
        errors = np.array([MotionErrors(density) for density in stored.pop("densities")], object)
        return cls(**stored | {"errors": errors[stored["errors"]]})

    @property
    def current(self) -> SurfaceCurrent:
        """The current at the surface, where the record gives it."""
        return SurfaceCurrent(velocity=self.current_velocity, exponent=self.current_exponent)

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


def distinct_errors(errors: NDArray[np.object_]) -> tuple[Floats, Integers]:
    """Return the densities (kinds, 6, FREQUENCY) of the rows' `MotionErrors`, and the kind of each row."""
    is_new = np.append(True, errors[1:] != errors[:-1])[: len(errors)]
    kinds = {one: kind for kind, one in enumerate(dict.fromkeys([NO_ERRORS, *errors[is_new]]))}
    return np.array([one.density for one in kinds]), np.array([kinds[one] for one in errors[is_new]], int)[
        np.cumsum(is_new) - 1
    ]


@dataclass(frozen=True, kw_only=True)
class _Waiting(LevelChange):
    """Rows that wait for later readings."""

    time: Floats
    position_uncertainty: Floats
    current_velocity: Complexes
    current_exponent: Floats
    is_sampled: Mask
    began: Floats
    epoch: Floats
    horizon: Floats
    """[s] at which the record last started, at which the row's epoch did, and of the last reading that it uses."""


class MotionEstimator:
    """Takes a record in chunks, and gives a row of `MotionEstimate` for each of its rows, `sampling.delay` later.

    Each sensor is screened, and its readings are referred to the origin. Their errors are identified anew for each
    epoch, from the readings before it, and a smoother runs on each motion. So a row depends on no more than an
    hour of the past, and not on how the record is cut.

    Parameters
    ----------
    installation, sampling : Installation and Sampling
        The sensors, and how their record is sampled.
    hull : callable, optional
        It gives the `HullPrior`, if a motion is not observed.
    origin : float, optional
        The time [s] from which epochs are counted. By default it is that of the first row.
    looks_ahead : bool
        Whether the first rows wait until the sensors' errors are known, as those of a file can.
    uses_levels : bool
        Whether the record's draft and water level are used.
    """

    def __init__(
        self,
        installation: Installation,
        sampling: Sampling,
        *,
        hull: Callable[[], HullPrior | None] = lambda: None,
        origin: float | None = None,
        looks_ahead: bool = False,
        uses_levels: bool = True,
    ) -> None:
        sensors, self.sampling, self._uses_levels = installation.sensors, sampling, uses_levels
        self._input = Fusion(installation) if sampling.is_log else SixMotions(installation, sampling.step)
        self._make_tracker = partial(Tracker, installation, self._input.sources, sampling.delay + BLOCK, hull)
        self._tracker: Tracker | None = None
        self._series = [SourceSeries.of(np.empty(0), np.empty(0)) for _ in self._input.sources]
        self._knows_height, self._leader = (
            sampling.is_log and sensors.has_altitude,
            "roll" if sensors.motion_unit else "latitude",
        )
        self._levels = Levels(installation.drafts, sensors.unlogged, in_heave=not sampling.is_log)
        self._currents = Currents(installation.heading)
        self._origin, self._looks_ahead = origin, looks_ahead
        self._waiting: _Waiting | None = None
        self._epochs: Epochs | None = None
        self._latest = self._began = self._epoch = self._switched_at = -math.inf
        self._observations = list(sampling.observations)

    def push(self, chunk: xr.Dataset | None) -> MotionEstimate:
        """Take the next rows, or None at the end. A chunk that is refused leaves the estimator as it was."""
        if chunk is not None and chunk.sizes["time"]:
            new = self._accepted(chunk)
            self._input.add(chunk)
            self._waiting, self._latest = _Waiting.joined([self._waiting or new[:0], new]), new.time[-1]
        if not self._waiting:
            return MotionEstimate.none()
        rows, parts = self._waiting, [MotionEstimate.none()]
        known_until = math.inf if chunk is None or not self.sampling.delay else self._latest - self.sampling.wait
        needed = np.maximum(rows.horizon, rows.began + OPENING) if self._looks_ahead else rows.horizon
        if ready := int(np.searchsorted(needed, known_until, "right")):
            self._read(known_until - 1e-6, rows)
            firsts = np.flatnonzero(np.diff(rows.epoch[:ready], prepend=-np.inf))
            for first, end in pairwise([*firsts, ready]):
                if rows.epoch[first] != self._epoch:
                    self._identify(rows[first : first + 1], needed[first])
                parts.append(self._estimate(rows[first:end]))
            self._waiting = rows[np.arange(ready, len(rows))]  # a copy, which frees the rest
        return MotionEstimate.joined(parts)

    def _accepted(self, chunk: xr.Dataset) -> _Waiting:
        """Check a chunk, and work out its levels and the uncertainties that it states itself."""
        time = times_of(chunk)
        check_time(np.append([self._latest] if self._latest > -math.inf else [], time[:1]))
        self._currents.check(chunk)
        levels = self._levels.push(chunk if self._uses_levels else chunk.drop_vars(LEVELS, errors="ignore"))
        position, heave = np.nan_to_num([values_or_nan(chunk, name) for name in UNCERTAINTIES])
        in_height = np.zeros(len(time)) if self._knows_height else np.hypot(levels.uncertainty, heave)
        levels = replace(levels, uncertainty=in_height)
        leading = [self._leader] if self.sampling.is_log else MOTIONS
        is_heard: Mask = np.logical_or.reduce([np.isfinite(values_or_nan(chunk, name)) for name in leading])
        origin = time[0] if self._origin is None else self._origin
        self._epochs = epochs = self._epochs or Epochs(origin, looks_ahead=self._looks_ahead)
        began, epoch = epochs.push(time, is_heard)
        block = epochs.origin + BLOCK * np.floor((time - epochs.origin) / BLOCK + 1e-3)
        horizon = block + self.sampling.delay - self.sampling.wait - 1e-3 if self.sampling.delay else time
        own = {"time": time, "position_uncertainty": position, "began": began, "epoch": epoch, "horizon": horizon}
        own |= {f"current_{name}": values for name, values in vars(self._currents.push(chunk)).items()}
        return _Waiting(**vars(levels), **own, is_sampled=is_heard | (not self.sampling.is_log))

    def _read(self, until: float, rows: _Waiting) -> None:
        """Add the readings up to a time [s] to each source's series, and forget those that no window will need."""
        levels = (partial(np.interp, xp=rows.time, fp=level) for level in (rows.rise, rows.tide))
        pairs = zip(self._series, self._input.readings(until, *levels), strict=True)
        self._series = [
            SourceSeries.joined([old.between(rows.time[0] - self.sampling.window - 1, math.inf), new])
            for old, new in pairs
        ]

    def _identify(self, first: _Waiting, end: float) -> None:
        """Begin an epoch at its `first` row, with the readings up to `end` [s]."""
        sources, start, self._epoch = self._input.sources, float(first.time[0]), first.epoch[0]
        if first.began[0] != self._began:
            self._began, self._tracker = first.began[0], None
        windows = [
            series.between(max(start - self.sampling.window + 1e-4, self._began - SILENCE / 2), end)
            for series in self._series
        ]
        before, is_young = self._observations, end - self._began < SILENCE - 1
        is_live = [
            is_young or not self.sampling.is_log or bool(len(one.between(end - SILENCE, end))) for one in windows
        ]
        if self.sampling.is_log:
            is_live[0] = True  # without the leading sensor, rows are empty
            live = [source for source, is_so in zip(sources, is_live, strict=True) if is_so]
            self._observations = observability.of_sources(live)
        else:
            time = np.unique(np.concatenate([one.time for one in windows]))
            motion = np.full((len(time), 6), np.nan)
            for column, one in zip(motion.T, windows, strict=True):
                column[np.searchsorted(time, one.time) if len(one) < len(time) else ...] = one.values
            self._observations = observability.of_window(motion, self.sampling.step, self.sampling.observations, before)
        if self._tracker and self.sampling.is_log and self._observations != before:
            self._switched_at = start
        if self.sampling.is_smoothed:
            self._tracker = self._tracker or self._make_tracker()
            self._tracker.identify(start, windows, is_live, self._observations)

    def _estimate(self, rows: _Waiting) -> MotionEstimate:
        """Estimate rows that lie in one epoch."""
        samples: Samples = self._input.at(rows.time, rows.rise)
        observations = np.array(self._observations, np.uint8)
        added = np.zeros((len(rows), 6))
        added[:, :3] = np.column_stack([rows.position_uncertainty, rows.position_uncertainty, rows.uncertainty])
        motion, errors, uncertainty = (
            samples.values,
            np.full(len(rows), NO_ERRORS),
            np.hypot(samples.uncertainty, added),
        )
        if self._tracker:
            has_sensor = ~np.isin(observations, [Observation.NO_SENSOR, Observation.ACCELEROMETER])
            is_known = np.isfinite(samples.values) | ~has_sensor
            is_known[rows.time < self._switched_at + max(_SWITCH, 2 * self.sampling.step)] = False
            motion, unobserved, errors = self._tracker.at(rows.time, rows.horizon, self._series, rows.rise, is_known)
            uncertainty = np.hypot(uncertainty, unobserved)
        is_whole = set(self._observations) <= {Observation.MEASURED, Observation.MRU_HEAVE}
        return MotionEstimate(
            motion=motion,
            measured=samples.values,
            uncertainty=uncertainty,
            errors=errors,
            observations=np.tile(observations, (len(rows), 1)),
            flags=samples.flags | (0 if is_whole else int(Flag.UNOBSERVED) * complete_rows(motion)),
            **{name: getattr(rows, name) for name in ("time", "is_sampled", "draft", "rise", "tide")},
            current_velocity=rows.current_velocity,
            current_exponent=rows.current_exponent,
        )
