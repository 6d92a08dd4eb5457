"""Fuse up to an hour of estimated tension with the sound readings of its lines' sensors."""

from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Mask, Stack
from moorsense.estimation.motion import MotionEstimate
from moorsense.records.flags import Flag
from moorsense.sensors.load_cells import (
    LOAD_CELL_ERROR,
    CellFinding,
    own_readings,
    sound_readings,
    without_repeats,
)
from moorsense.tension.fusion.correction import cell_alone, cell_correction, slow_part
from moorsense.tension.fusion.position import TensionErrors, shared_correction
from moorsense.tension.fusion.response import Response, RunningMeans
from moorsense.tension.measurements import Measurements
from moorsense.tension.methods.physics import froude_scale
from moorsense.tension.tracking.statics import MooringStatics, readings_of
from moorsense.tension.tracking.tracked import TrackedMooring
from moorsense.uncertainty.intervals import half_width

BLOCK = 3600.0
"""[s] that are fused at a time, and over which a sensor's noise and averaging are measured."""
WITNESS = 0.8
"""The `wave_share` from which a row's tension counts as measured."""
_LEAST_LEFT = 0.5
"""The least share of an interval that is left where only another line's sensor narrows it."""
_SLOWEST = 45.0
"""The running mean that is taken off an inclinometer, in `SLOW_TIME`s. A current bends the line over longer times."""
_UNSEEN_WAVES = 0.25
"""The error of the model's wave-frequency tension, as a share of it, that a slow cell leaves at most."""


@dataclass(frozen=True, kw_only=True)
class Fused(Stack):
    """What the sensors make of each row's estimate. All are (rows, lines).

    Attributes
    ----------
    tension : ndarray
        The tension [N] at each fairlead. A good cell gives it even where there is no estimate.
    measured : ndarray
        The sound readings [N] of the cells, less any error that was attributed to them.
    wave_share : ndarray
        How far the waves' tension comes from the cell, from 0 to 1. It is NaN where no cell has a say.
    error : ndarray
        The standard deviation [N] that is then left from the cell's noise, and from waves that it does not show.
    shortfall : ndarray
        How far [N] the cell's mean is below the model's, unexplained. It may be the cell that is wrong.
    removed : ndarray
        The standard deviation [N] of the error that other sensors have taken out of a line without a cell.
    """

    tension: Floats
    measured: Floats
    wave_share: Floats
    error: Floats
    shortfall: Floats
    removed: Floats

    def ends(self, estimate: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Return the ends [N] of the fused tension's 90 % interval, from those of the estimate."""
        distances = np.array([estimate - low, high - estimate])
        narrowed = np.sqrt(np.maximum(distances**2 - half_width(self.removed) ** 2, (_LEAST_LEFT * distances) ** 2))
        of_cell = np.hypot(LOAD_CELL_ERROR * self.tension, half_width(self.error))
        below, above = np.where(np.isnan(self.wave_share), narrowed, [of_cell, of_cell + self.shortfall])
        return np.maximum(self.tension - below, 0), self.tension + above


class TensionFusion:
    """Fuses the estimates of a tracked mooring's lines. `findings` gathers each line's faults of its cell."""

    def __init__(self, tracked: TrackedMooring, *, is_log: bool) -> None:
        self._tracked, self._is_log = tracked, is_log
        self._lines, self._scale = (
            MooringStatics(tracked.installation.mooring),
            froude_scale(tracked.installation.mooring),
        )
        self.findings: dict[int, list[CellFinding]] = {}

    def fused(self, estimate: Floats, motion: MotionEstimate, measured: Measurements) -> Fused:
        """Fuse the estimate (rows, lines) [N], with the motion and the measurements of the same rows."""
        time, count = motion.time, estimate.shape[1]
        raw = measured.readings.copy()
        for sensor in measured.sensors:
            raw[:, sensor] = without_repeats(raw[:, sensor])
        readings = self._tracked.corrected(Measurements(time=time, readings=raw, wind=measured.wind)).readings
        unknown = (np.full(estimate.shape, np.nan) for _ in range(3))
        fused = Fused(
            tension=estimate.copy(),
            shortfall=np.zeros(estimate.shape),
            removed=np.zeros(estimate.shape),
            **dict(zip(("measured", "wave_share", "error"), unknown, strict=True)),
        )
        # An estimate from too few sensors cannot discredit a cell.
        cannot_judge = self._is_log & (motion.flags & Flag.UNOBSERVED > 0)
        shifts = self._tracked.shifts.at(time).mean(axis=0, keepdims=True)
        errors = TensionErrors.of(motion, self._tracked.installation, self._lines, shifts)
        for line in (sensor for sensor in measured.sensors if sensor < count):
            error = errors.of_line(line)
            response, seen = self._response(time, estimate[:, line], readings[:, line], error.waves)
            pretension, own = self._lines.at_rest[line], self.findings.setdefault(line + 1, [])
            seen[cannot_judge] = np.nan
            sound = sound_readings(time, raw[:, line], readings[:, line], seen, error, pretension, own)
            fused.measured[:, line] = sound
            self._by_cell(time, line, response, error.waves, fused)
        has_estimate = np.isfinite(estimate).any(axis=1) & motion.is_plausible()
        if has_estimate.sum() > 100:
            self._share(estimate, motion, errors, readings[:, count:], fused, has_estimate)
        return fused

    def _response(self, time: Floats, estimate: Floats, readings: Floats, error: float) -> tuple[Response, Floats]:
        """Return a cell's response, and what it would read [N] of an estimate with this error [N]."""
        if (rows := np.isfinite(estimate)).sum() < 2:
            return Response(), estimate.copy()
        model, is_read = RunningMeans(time[rows], estimate[rows]), rows & np.isfinite(own_readings(time, readings))
        waves = np.std(estimate[rows] - slow_part(time[rows], estimate[rows], self._scale)) + 1e-9
        response = Response.identified(model, time[is_read], readings[is_read], error / waves, self._scale)
        return response, np.where(rows, response.of(model, time), np.nan)

    def _by_cell(self, time: Floats, line: int, response: Response, wave_error: float, fused: Fused) -> None:
        """Correct a line by its own cell, and let that stand alone where there is no estimate."""
        tension, readings = fused.tension[:, line], fused.measured[:, line]
        rows, may_stand_alone = np.flatnonzero(np.isfinite(tension)), True
        if len(rows) > 4 and (
            found := cell_correction(time[rows], tension[rows], readings[rows], response, wave_error, self._scale)
        ):
            waves = np.std(tension[rows] - slow_part(time[rows], tension[rows], self._scale))
            tension[rows] = np.maximum(tension[rows] + found.values, 0)
            fused.wave_share[rows[found.is_covered], line] = found.wave_share
            fused.error[rows, line] = np.hypot(found.error, _UNSEEN_WAVES * (1 - found.wave_share) * waves)
            mean = tension[rows].mean() + 1e-9
            shortfall = max(-found.values.mean() - LOAD_CELL_ERROR * mean, 0)
            fused.shortfall[rows, line] = shortfall * np.maximum(tension[rows] / mean, 1)  # an offset, or a gain
            may_stand_alone = found.wave_share > WITNESS or len(rows) < len(time) / 10
        if may_stand_alone and (lacks := np.isnan(tension)).any():
            alone = cell_alone(time, readings, self._scale)
            lacks &= np.isfinite(alone)
            tension[lacks], fused.wave_share[lacks, line], fused.error[lacks, line] = alone[lacks], 1, 0

    def _share(
        self, estimate: Floats, motion: MotionEstimate, errors: TensionErrors, angles: Floats, fused: Fused, rows: Mask
    ) -> None:
        """Correct the lines that have no cell, by the error in position that the cells and inclinometers show."""
        lacks_cell, count = np.isnan(fused.wave_share[rows]) & np.isfinite(estimate[rows]), estimate.shape[1]
        cells = np.flatnonzero(np.isfinite(fused.wave_share[rows] + estimate[rows]).mean(axis=0) > 0.2).tolist()
        inclined = np.flatnonzero((np.isfinite(angles[rows]).sum(axis=0) > 20) & lacks_cell.any(axis=0)).tolist()
        if not (lacks_cell.any() and (cells or inclined)):
            return
        time, motion = motion.time[rows], motion[rows]
        poses, shifts = motion.hull_motion(self._tracked.installation), self._tracked.shifts.at(time)
        changes = np.nan_to_num((fused.tension - estimate)[rows][:, cells])
        slow = [slow_part(time, change, self._scale) for change in changes.T]
        parts = [shared_correction(errors.waves, cells, changes - np.transpose(slow))] if cells else []
        if inclined:
            every = max(round(self._scale / np.median(np.diff(time))), 1)
            smooth = np.column_stack([slow_part(time, one, self._scale)[::every] for one in poses.T])
            modelled = readings_of(self._lines.forces(smooth, shifts[::every]))[:, count:]
            for line in inclined:
                own = self._of_inclinometer(time, angles[rows, line], np.interp(time, time[::every], modelled[:, line]))
                slow.append(own * errors.slopes[line] / (errors.slopes[count + line] or np.inf))
        series = np.transpose(slow)
        parts.append(shared_correction(errors.slow, cells + inclined, series - series.mean(axis=0)))
        fused.tension[rows] += np.where(lacks_cell, sum(part for part, _ in parts), 0)
        fused.removed[rows] = lacks_cell * np.sqrt(np.maximum(sum(variance for _, variance in parts), 0))

    def _of_inclinometer(self, time: Floats, readings: Floats, modelled: Floats) -> Floats:
        """Return how far the low-frequency angle [rad] is from the model's, without its slowest part."""
        is_known = np.isfinite(readings := own_readings(time, readings))
        if is_known.sum() < 20:
            return np.zeros(len(time))
        at = time[is_known]
        difference = slow_part(at, readings[is_known], self._scale) - modelled[is_known]
        difference -= slow_part(at, difference, _SLOWEST * self._scale)
        is_near = np.abs(at[np.searchsorted(at, time).clip(max=len(at) - 1)] - time) < 20 * self._scale
        return np.interp(time, at, difference) * is_near


def blocks_of(time: Floats) -> list[slice]:
    """Cut the rows of a record into blocks. A short rest stays with the block before it."""
    edges = np.searchsorted(time, np.arange(time[0] + BLOCK, time[-1] - BLOCK / 2, BLOCK))
    return [slice(*ends) for ends in zip([0, *edges], [*edges, len(time)], strict=True) if ends[1] > ends[0]]
