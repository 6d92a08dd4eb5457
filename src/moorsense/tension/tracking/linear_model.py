"""Linearise what blocks of time observe, and give the covariance of all that is no change in the mooring or a sensor.

A block observes each sensor's mean, each sensor's slope against the low-frequency motion, and the load on the hull. A
slacker line lowers the mean, lowers the slope by more, and unbalances the hull. An offset moves only the mean, and a
gain moves mean and slope alike. The weather is a Gaussian process. Its sizes are this project's own priors.
"""

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats
from moorsense.simulation.statics import line_load
from moorsense.tension.current import MODES, Statics
from moorsense.tension.tracking.residuals import Residuals
from moorsense.tension.tracking.statics import MooringStatics, readings_of

_HOUR, _SEASON = 3600.0, 30 * 86_400.0
_STEADY = ((6 * _HOUR, 0.9), (_SEASON, 0.1))
_GUSTY = ((600.0, 1.0),)
"""The correlation times [s] of the weather, and of gusts, each with its share of the variance."""
_GUSTS = {"wind": 0.4, "thrust": 1.0}
"""The strongest gusts, as shares of those loads' own standard deviations."""
CURRENT, WIND = 0.6, 120.0
"""The standard deviations [m2/s2] of each component of speed times velocity, where that is not measured."""
_METER_ERROR, _LEAST_METER_ERROR = 0.3, 0.08
"""The error in the load of a measured wind or current: as a share of it, and at least that share of the above."""
_THRUST, _DRIFT = 0.5, 1.5
"""The standard deviations of a rotor's thrust over its highest, and of the drift's offset over the motion's spread."""
_TRIM, _DATUM, _TIDE = np.radians(0.2), 0.3, 0.3
"""Those of the trim [rad] that ballast gives, of the position's datum [m], and of an unlogged water level [m]."""
_MODEL_ERROR, _SCATTER, _LASTING_ERROR = np.array([0.007, 0.006]), np.array([0.002, 0.002]), np.array([0.01, 0.01])
"""The errors of a tension, as a share of it, and of an angle [rad]: with the weather, between blocks, and lasting."""
_SLOPE_ERROR, _LASTING_SLOPE_ERROR, _STICKY_SLOPE_ERROR = 0.03, 0.12, 3.0
"""Those of a slope, as a share: with the weather, lasting, and lasting where friction or rope stiffens a line."""
_STRONGEST, _BOWING = 2.5, 0.25
"""The strongest current's speed squared [m2/s2], and the error in its effect on a line, as a share."""
_NONLINEARITY = 0.05
"""The share of a residual that a simple change need not explain."""


def correlation(blocks: Residuals, scales: tuple[tuple[float, float], ...]) -> Floats:
    """Return the correlation (blocks, blocks) of the blocks' means of a sum of Gauss-Markov processes."""
    gaps, found = np.subtract.outer(blocks.time, blocks.end), np.zeros((len(blocks), len(blocks)))
    for time, share in scales:
        length = (blocks.end - blocks.time) / time
        carried = -np.expm1(-length) / length
        own = np.exp(-np.maximum(gaps, gaps.T).clip(min=0) / time) * np.outer(carried, carried)
        np.fill_diagonal(own, np.maximum(2 * (1 - carried) / length, np.where(blocks.count > 1, 1 / blocks.count, 0)))
        found += share * own
    return found


def flow_error(measured: Complexes, unknown: float) -> Floats:
    """Return the standard deviation [m2/s2] of what is not known of a speed times velocity."""
    return np.nan_to_num(np.hypot(_METER_ERROR * np.abs(measured), _LEAST_METER_ERROR * unknown), nan=unknown)


def weather_loads(blocks: Residuals, hull: Statics) -> dict[str, Floats]:
    """Return the standard deviations (blocks, MODES, 2) [N, N m] of the loads that are not known, by their cause."""
    thrust = np.where(np.isnan(blocks.wind), hull.highest_thrust, blocks.thrust + 0.1 * hull.highest_thrust)
    spread = scipy.ndimage.median_filter(blocks.spread, 5, mode="mirror") if blocks.count.max() < 4 else blocks.spread
    sizes = {
        "current": (hull.of_current, flow_error(blocks.current, CURRENT)),
        "wind": (hull.of_wind, flow_error(blocks.wind, WIND)),
        "thrust": (hull.of_thrust, _THRUST * thrust),
        "drift": (hull.stiffness[:, :2] * np.array([[1], [1], [0], [0]]), _DRIFT * spread + _DATUM),
        "trim": (hull.stiffness[:, 2:], np.full(len(blocks), _TRIM)),
    }
    return {name: np.multiply.outer(size, unit) for name, (unit, size) in sizes.items()}


class LinearModel:
    """The observations of some blocks, linearised about the `shifts` (blocks, lines) [m] of the anchors.

    Attributes
    ----------
    observed : ndarray, (blocks, observations)
        The means of the `sensors`, their slopes, and the load. Those that are missing are 0, with a vast variance.
    of_shift, of_weight, of_stiffness : ndarray, (blocks, observations, lines)
        Their change for a metre of each anchor's shift, and for the logarithm of each line's weight and stiffness. The
        first is the secant up to the `shifts`, so that it is exact both there and for a mooring as described.
    newton : ndarray, (blocks, lines)
        That secant over the tangent, which turns a step by the secant into one of Newton's.
    of_offset, of_gain : ndarray, (blocks, observations, sensors)
        Their change for a unit of each sensor's offset, and of its gain.
    """

    def __init__(self, blocks: Residuals, lines: MooringStatics, hull: Statics | None, shifts: Floats) -> None:
        self.blocks, self._lines, self._hull = blocks, lines, hull
        self.sensors = np.flatnonzero(np.isfinite(blocks.readings).any(axis=0))
        count, own, poses = len(self.sensors), self.sensors, blocks.pose
        self._described = lines.forces(poses), lines.slopes(poses)
        here = self._effects(lines.forces(poses, shifts), lines.slopes(poses, shifts))
        step = 3 * lines.nudge
        near, far = (
            self._effects(lines.forces(poses, s), lines.slopes(poses, s)) for s in (shifts + step, shifts - step)
        )
        tangent, is_small = (near - far) / (2 * step), (np.abs(shifts) < step)[:, np.newaxis]
        self.of_shift = np.where(is_small, tangent, here / np.where(is_small, 1, shifts[:, np.newaxis]))
        sizes = (
            np.abs(one[:, -len(MODES) :] if hull else one[:, :count]).max(axis=1) for one in (self.of_shift, tangent)
        )
        self.newton = (next(sizes) + 1e-30) / (next(sizes) + 1e-30)
        self.of_weight, self.of_stiffness = (
            (self._effects(lines.forces(poses, shifts, mooring), lines.slopes(poses, shifts, mooring)) - here) / size
            for mooring, size in lines.scaled
        )
        risen = poses + lines.nudge * np.eye(6)[2]
        self._of_heave = (self._effects(lines.forces(risen, shifts), lines.slopes(risen, shifts)) - here) / lines.nudge
        self._readings, unit = readings_of(self._described[0])[:, own], np.eye(here.shape[1], count)
        self.of_offset = np.broadcast_to(unit, (len(blocks), *unit.shape))
        self.of_gain = unit * self._readings[:, np.newaxis] + np.eye(*unit.shape, -count)
        residual = np.hstack(
            [blocks.readings[:, own], blocks.slopes[:, own], blocks.load[:, : len(MODES) * bool(hull)]]
        )
        self._is_missing, self.observed = np.isnan(residual), np.nan_to_num(residual)

    def _effects(self, forces: Floats, slopes: Floats) -> Floats:
        """Return what each line adds (blocks, observations, lines) by having these forces in place of the described."""
        (described, described_slopes), own, count = self._described, self.sensors, forces.shape[1]
        is_own = np.equal.outer(own % count, np.arange(count))
        ratios = np.divide(slopes, described_slopes, np.ones(slopes.shape), where=described_slopes != 0)
        parts = [one[:, own, np.newaxis] * is_own for one in (readings_of(forces) - readings_of(described), ratios - 1)]
        if self._hull:
            each = (forces - described) * np.eye(count)[:, np.newaxis, :, np.newaxis]
            loads = [line_load(self._hull.model, self.blocks.pose, one)[:, MODES] for one in each]
            parts.append(np.stack(loads, axis=2))
        return np.concatenate(parts, axis=1)

    def of_position(self, direction: Floats) -> Floats:
        """Return the change (blocks, observations, ...) as the measured position errs by a vector (2, ...) [m]."""
        return self.of_shift @ self._lines.away[:, :2] @ direction

    def of_weather(self) -> dict[str, Floats]:
        """Return the standard deviations (blocks, observations, 2) from each kind of weather that is not known."""
        blocks, count = self.blocks, len(self.sensors)
        found = weather_loads(blocks, self._hull) if self._hull else {"current": np.empty((len(blocks), 0, 2))}
        found = {name: np.pad(load, ((0, 0), (2 * count, 0), (0, 0))) for name, load in found.items()}
        if count:
            unit = self._lines.of_current[self.sensors, :2]
            found["current"][:, :count] = np.multiply.outer(flow_error(blocks.current, CURRENT), unit)
        return found

    @property
    def _lasting_slope_error(self) -> float:
        is_sticky = self._lines.rope_stiffening or self._lines.mooring.seabed.axial_friction
        return _STICKY_SLOPE_ERROR if is_sticky else _LASTING_SLOPE_ERROR

    def _of_bowing(self) -> list[Floats]:
        """Return the standard deviations (blocks, observations, any) from what a current does beyond its plain drag.

        The current is taken to be as strong as the load on the hull allows.
        """
        if not len(self.sensors):
            return []
        size, terms = flow_error(self.blocks.current, CURRENT), self._lines.of_current[self.sensors]
        if self._hull:
            shown = np.linalg.norm(self.blocks.load[:, :2] / (np.diag(self._hull.of_current) + 1e-30), axis=1)
            size = np.hypot(size, np.where(np.isnan(self.blocks.current), shown.clip(max=_STRONGEST), 0) / 2)
        columns = np.hstack([terms[:, 2:], _BOWING * np.diag(np.linalg.norm(terms, axis=1))])
        return [self.of_offset @ columns * size.reshape(-1, 1, 1)]

    def covariance(self) -> Floats:
        """Return the covariance (blocks, observations, blocks, observations) of the observations' errors."""
        blocks, own, count = self.blocks, self.sensors, len(self.sensors)
        is_angle = (own >= len(self._lines.away)).astype(int)
        steady, gusty, always = correlation(blocks, _STEADY), correlation(blocks, _GUSTY), np.ones((len(blocks),) * 2)
        weather, position = self.of_weather(), self.of_position(np.eye(2))
        gusts: list[Floats] = [position * blocks.position_error.reshape(-1, 1, 1)]
        for name, most in _GUSTS.items() if self._hull else ():
            assert self._hull
            load = weather[name]
            # Gusts are as strong as the low-frequency tilt allows, up to a share of the load.
            moment = _DRIFT * blocks.tilt_spread * np.abs(self._hull.stiffness[2:, 2:]).max()
            gusts.append(
                load * np.minimum(moment / (np.abs(load[:, -2:]).max(axis=(1, 2)) + 1e-30), most).reshape(-1, 1, 1)
            )
        sizes = self.of_offset * np.where(is_angle, 1, self._readings)[:, np.newaxis]
        slopes = np.roll(self.of_offset, count, axis=1)
        level = self._of_heave.sum(axis=2, keepdims=True) * np.hypot(blocks.level_error, _TIDE).reshape(-1, 1, 1)
        errors = _MODEL_ERROR[is_angle] * sizes
        processes: list[tuple[Floats, list[Floats]]] = [
            (gusty, gusts),
            (
                steady,
                [
                    *weather.values(),
                    *self._of_bowing(),
                    level,
                    errors,
                    errors.sum(axis=2, keepdims=True),
                    _SLOPE_ERROR * slopes,
                ],
            ),
            (always, [_DATUM * position, level, _LASTING_ERROR[is_angle] * sizes, self._lasting_slope_error * slopes]),
            (steady + always, [_LASTING_SLOPE_ERROR * slopes.sum(axis=2, keepdims=True)]),
        ]
        found = np.zeros(2 * self.observed.shape)
        for in_time, parts in processes:
            columns = np.concatenate([np.empty((*self.observed.shape, 0)), *parts], axis=2)
            found += np.tensordot(columns, columns, (2, 2)) * in_time[:, np.newaxis, :, np.newaxis]
        stiffness = np.abs(self.of_shift.sum(axis=2))
        white = (_NONLINEARITY * self.observed) ** 2 + (0.2 * stiffness.T * blocks.spread / blocks.count**0.5).T ** 2
        white[:, :count] += (_SCATTER[is_angle] * sizes.sum(axis=1)) ** 2 + np.nan_to_num(
            blocks.reading_errors[:, own]
        ) ** 2
        white[:, count : 2 * count] += np.nan_to_num(blocks.slope_errors[:, own], posinf=0) ** 2
        diagonal = np.einsum("bobo->bo", found)
        diagonal += white + 1e-6 * diagonal + 1e8 * self._is_missing * diagonal.max(axis=0) + 1e-30
        return found
