"""Build the 90 % prediction interval of each line's fairlead tension.

The interval reaches 1.645 standard deviations of the error to each side, and never below zero. On each side, these
independent parts are added as squares:

    sensor noise         what the smoother leaves of it, through the line's dynamic stiffness
    motion uncertainty   jumps, levels that are not known and motion that was not observed. That of the position goes
                         through the line's static curve, which makes the interval lopsided
    current              the drag of one that is not known (`tension.line_trials`), from the worst side that the hull's
                         mean pose leaves open (`tension.current`)
    model uncertainty    shares of the mean tension and of the wave-frequency tension's standard deviation
    extrapolation        a share of however far those two loads are outside the range of the calibration
    line solver          its difference from a converged line that feels the waves

`PredictionIntervals.around` puts them together. `tension.calibration.model_uncertainty` fits the shares to load cells,
and `uncertainty.intervals` has what all of moorsense's intervals have in common. In a floater file, the model
uncertainty has the key `tolerance`, and the wave-frequency tension's standard deviation is called `swing`.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask, Stack
from moorsense.descriptions import Point
from moorsense.mooring.description import UNKNOWN_CURRENT, Line, ModelUncertainty, Mooring, uncertainty_of
from moorsense.mooring.dynamics import sensitivity
from moorsense.mooring.statics.lines import StaticLine, pretensions
from moorsense.records.frames import lever_matrix
from moorsense.sensors.causal_kernel import fresh_state, running_mean
from moorsense.tension.buoys import wave_load_shares
from moorsense.tension.gains import Gains, tension_gain
from moorsense.tension.line_trials import DIRECTIONS, line_trials
from moorsense.uncertainty.intervals import half_width
from moorsense.uncertainty.training_range import TrainingRange

_AVERAGING_TIME = 30.0
"""The time constant [s] of the running mean and variance of tension: a few waves, by this project's own choice."""
_HIGH_PASS_TIME = 4.0
"""The time constant [s] of the mean that is taken off to leave wave-frequency tension. It is this project's own."""
_SOLVER_ERROR = 0.04
"""The error from the mesh, and from the waves on the line, which are not known, as a share of the wave-frequency
tension's standard deviation. Each is 1 to 4 % on the built-ins."""
_RANGE_MARGIN = 0.25
"""How far a load may leave the calibrated range unflagged, as a share of the largest wave-frequency standard
deviation in the calibration. It is this project's own choice."""
_ROW_SCATTER = np.array([1.0, 1.0])
"""The standard deviations of a current's wave-to-wave error that a row allows below and above its worst shift.

They are few, since the current is mostly weaker than its bound. They were set on simulated runs in varied weather.
"""
_SHIFT_ERROR = 0.25
"""The share by which a current's shift of the mean tension may differ from the trials'. It was set likewise."""
_PERIODS, _IN_PHASE = (9.5, 12.0), ((0.4, 0.35), (0.45, 0.75))
"""The least shares of that error that make a tension range smaller and larger, in motion of a short and a long period
[s]. In long waves, drag outweighs inertia. They were set on simulated runs in a current of 1 m/s."""
_GROWTH = np.array([-1.15, 1.15])
"""The factors on the trials' growth of those ranges, for waves of other periods. They were set likewise."""
_SIDES = np.array([-1.0, 1.0]).reshape(2, 1, 1)
"""The sense of a change downwards and upwards, along the first axis of arrays (2, rows, lines)."""


def fairlead_travel(mooring: Mooring, pivot: Point) -> Floats:
    """Return how far each fairlead moves away from its anchor, and up, for a unit of each motion: (lines, 2, 6).

    The hull tilts about the point `pivot` [m].
    """
    rest, *moved = mooring.fairleads(np.vstack([np.zeros(6), 1e-6 * np.eye(6)]))
    axes = np.array([sensitivity.line_axes(line, point) for line, point in zip(mooring.lines, rest, strict=True)])
    travel = np.einsum("lax,mlx->lam", axes[:, [0, 2]], (moved - rest) / 1e-6)
    travel[..., 3:5] -= travel[..., :2] @ lever_matrix(pivot)[:2, 3:5]
    return travel


@lru_cache(maxsize=4)
def tension_gains(mooring: Mooring, pivot: Point = (0, 0, 0)) -> Gains:
    """Compute the squared transfer functions from the six motions [m, rad] to each fairlead tension [N], at rest.

    A plain line feels only its fairlead's travel in its own plane, and those that hang alike share one computation.
    """
    stiffness, squared = {}, []
    rest, *moved = mooring.fairleads(np.vstack([np.zeros(6), 1e-6 * np.eye(6)]))
    moves = (moved - rest) / 1e-6
    moves[3:5] -= np.tensordot(lever_matrix(pivot)[:2, 3:5].T, moves[:2], 1)
    for index, line in enumerate(mooring.lines):
        static, (x, y, z) = StaticLine(mooring, index), np.subtract(line.fairlead, line.anchor)
        if static.statics.joints:
            gains = sensitivity.dynamic_stiffness(static, moves[:, static.network.indices], tension_gain)
        else:
            axes = sensitivity.line_axes(line, static.fairlead)[[0, 2]]
            shape = (line.segments_from_anchor, *np.round([np.hypot(x, y), line.fairlead[2], z], 1))
            if shape not in stiffness:
                stiffness[shape] = sensitivity.dynamic_stiffness(static, axes[:, np.newaxis], tension_gain)
            gains = moves[:, index] @ axes.T @ stiffness[shape]
        power = np.abs(gains) ** 2
        squared.append(np.hstack([power[:, :1], scipy.ndimage.uniform_filter1d(power[:, 1:], 3, mode="nearest")]))
    return Gains(frequency=sensitivity.FREQUENCY, squared=np.array(squared))


@dataclass(frozen=True, kw_only=True)
class LineLoading(Stack):
    """The recent loads on each line, and the errors that its motion puts in its tension. All are (rows, lines) [N].

    Attributes
    ----------
    mean : array
        The running mean of the tension.
    wave_std : array
        The standard deviation of the wave-frequency tension, with 30 % of the weight on the present row, so that
        the interval widens at a peak.
    noise : array
        The standard deviation of the error from sensor noise.
    uncertainty : array
        The standard deviation of the error from the motion's uncertainty, at the line's present stiffness.
    of_levels : array
        The same from heave and the angles alone.
    span : array
        The standard deviation [m] of the fairlead's distance from its anchor, from surge and sway.
    currents : array (rows, lines, directions)
        The highest squared speed [m2/s2] that a current from each side may have, or NaN for the usual one.
    """

    mean: Floats
    wave_std: Floats
    noise: Floats
    uncertainty: Floats
    of_levels: Floats
    span: Floats
    currents: Floats


def error_std(model: ModelUncertainty, loading: LineLoading) -> Floats:
    """Return the standard deviation [N] of the error in tension, from all its parts but the solver's.

    The fields of `model` have the floater file's names. `mean` and `swing` are the shares of the mean tension and of
    the wave-frequency tension, `beyond` the share of any extrapolation, and `sensors` a factor on the noise.
    """
    mean_excess = TrainingRange(*model.mean_range or ()).excess(loading.mean)
    of_motion = (model.sensors * loading.noise) ** 2 + loading.uncertainty**2
    of_mean = (model.mean * loading.mean) ** 2 + (model.beyond * mean_excess) ** 2
    return np.sqrt(of_motion + of_mean + _wave_error(model, loading) ** 2)


def _wave_error(model: ModelUncertainty, loading: LineLoading) -> Floats:
    """Return the standard deviation [N] of the line model's error in the wave-frequency tension."""
    excess = TrainingRange(high=model.usual_swing or np.inf).excess(loading.wave_std)
    return np.hypot(model.swing * loading.wave_std, model.beyond * excess)


def _is_out_of_range(model: ModelUncertainty, loading: LineLoading) -> Mask:
    """Tell where the mean or the wave-frequency tension is well outside the range of the calibration."""
    largest, (low, high) = model.largest_swing or np.inf, model.mean_range or (-np.inf, np.inf)
    means, waves = TrainingRange(low, high, _RANGE_MARGIN * largest), TrainingRange(0, largest, _RANGE_MARGIN * largest)
    return means.is_outside(loading.mean) | waves.is_outside(loading.wave_std)


def stated_current(line: Line, default: ModelUncertainty) -> float | None:
    """Return the speed [m/s] of the strongest current that is described for a line, if one is."""
    return default.current if (own := (line.tolerance or default).current) is None else own


def current_allowed(line: Line, default: ModelUncertainty) -> float:
    """Return the speed [m/s] of the unknown current that a line's intervals allow for."""
    return UNKNOWN_CURRENT if (stated := stated_current(line, default)) is None else stated


def _unseen(allowance: Floats, seen: Floats) -> Floats:
    """Return what is left of an allowance once an independent part of it has been counted elsewhere."""
    return np.sqrt((allowance**2 - seen**2).clip(min=0))


class PredictionIntervals:
    """Builds the prediction intervals of one mooring's fairlead tensions, chunk by chunk.

    Parameters
    ----------
    mooring : Mooring
        The lines. A calibrated one has its own model uncertainty.
    default : ModelUncertainty
        The model uncertainty of the other lines.
    pivot : point
        The point [m] whose position is known whatever the tilt, as in `Sensors.pivot`.
    """

    def __init__(self, mooring: Mooring, default: ModelUncertainty, pivot: Point = (0, 0, 0)) -> None:
        self._lines_with: dict[ModelUncertainty, list[int]] = {}
        for index, line in enumerate(mooring.lines):
            self._lines_with.setdefault(uncertainty_of(line, default), []).append(index)
        self._trials = line_trials(mooring, tuple(current_allowed(line, default) for line in mooring.lines))
        self._is_calibrated = np.array([bool((line.tolerance or default).mean_range) for line in mooring.lines])
        self._of_buoys = wave_load_shares(mooring) * ~self._is_calibrated
        self._travel, self._by_tilt = fairlead_travel(mooring, pivot), lever_matrix(pivot)[:2, 3:5]
        self._means, self._low_frequency, self._variances = (fresh_state(len(mooring.lines)) for _ in range(3))
        of_lines = {index: trials.stiffness for trials, lines in self._trials.items() for index in lines}
        self._stiffness = [of_lines[index] for index in range(len(mooring.lines))]
        rests = zip(self._stiffness, pretensions(mooring), strict=True)
        self._at_pretension = [np.linalg.norm(stiffness.at(tension[-1, 1])) + 1e-9 for stiffness, tension in rests]

    def loading(
        self, time: Floats, tension: Floats, noise: Floats, uncertainty: Floats, currents: Floats | None = None
    ) -> LineLoading:
        """Take the next rows, and return the loads and errors that set the width of their intervals.

        Parameters
        ----------
        time : array (rows,)
            The times [s].
        tension, noise : array (rows, lines)
            The estimated tension [N], and the standard deviation [N] of its error from sensor noise at pretension.
        uncertainty : array (rows, 6)
            The standard deviation [m, rad] of each motion from jumps, unknown levels and what was not observed.
        currents : array (rows, lines, directions), optional
            What `CurrentBounds` gives. By default no current is ruled out.

        Returns
        -------
        LineLoading
            Both errors are scaled by each line's stiffness at its present mean tension.
        """
        tension, uncertainty = np.ascontiguousarray(tension), uncertainty.copy()
        uncertainty[:, :2] = np.sqrt(
            (uncertainty[:, :2] ** 2 - uncertainty[:, 3:5] ** 2 @ self._by_tilt.T**2).clip(min=0)
        )
        mean = running_mean(time, tension, _AVERAGING_TIME, self._means)
        square = (tension - running_mean(time, tension, _HIGH_PASS_TIME, self._low_frequency)) ** 2
        variance = running_mean(time, square, _AVERAGING_TIME, self._variances)
        slopes = np.array([stiffness.at(own) for stiffness, own in zip(self._stiffness, mean.T, strict=True)])
        noise = noise * np.linalg.norm(slopes, axis=1).T / self._at_pretension
        errors = np.einsum("lan,lam,nm->nlm", slopes, self._travel, uncertainty)
        return LineLoading(
            mean=mean,
            wave_std=np.sqrt(0.7 * variance + 0.3 * square),
            noise=noise,
            uncertainty=np.linalg.norm(errors, axis=2),
            of_levels=np.linalg.norm(errors[..., 2:], axis=2),
            span=np.sqrt(uncertainty[:, :2] ** 2 @ self._travel[:, 0, :2].T ** 2),
            currents=np.broadcast_to(np.nan, (*mean.shape, len(DIRECTIONS))) if currents is None else currents,
        )

    def of_position(self, loading: LineLoading) -> tuple[Floats, Floats]:
        """Return what the ends of the position's interval do to the tension, as (2, rows, lines) downwards and upwards.

        Returns
        -------
        change : array
            The size [N] of the change in the mean tension, along the static curve.
        growth : array
            The share by which the wave-frequency tension changes with it, in the same sense.
        """
        change, growth = np.zeros((2, 2, *loading.mean.shape))
        for trials, lines in self._trials.items() if loading.span.any() else ():
            own = loading[:, lines]
            change[..., lines] = trials.moved(own.mean, _SIDES * half_width(own.span))
            growth[..., lines] = [trials.wave_growth(own.mean, own.wave_std, side) for side in change[..., lines]]
        return _SIDES * change, _SIDES * growth

    def _of_current(self, loading: LineLoading, scatters: Floats) -> Floats:
        """Return the most (2, rows, lines) [N] that the current takes off and adds, with so many `scatters` (2,)."""
        sides = np.zeros((2, *loading.mean.shape))
        for trials, lines in self._trials.items():
            effect = trials.current(
                loading.mean[:, lines], wave_std := loading.wave_std[:, lines], loading.currents[:, lines]
            )
            scatter = np.multiply.outer(scatters, effect.scatter * wave_std)
            shift = np.multiply.outer([-1, 1], effect.shift) + _SHIFT_ERROR * np.abs(effect.shift)
            sides[..., lines] = (shift + scatter).max(axis=1, initial=0)
        return sides

    def distances(self, tension: Floats, loading: LineLoading, scatters: Floats = _ROW_SCATTER) -> Floats:
        """Return the distances (2, rows, lines) [N] from each estimate [N] down and up to its interval's ends.

        `scatters` (2,) are the standard deviations of a current's wave-to-wave error that are allowed on each side.
        A calibrated line's model uncertainty already has any current that the calibration saw.
        """
        std, of_model = np.empty((2, *tension.shape))
        for model, lines in self._lines_with.items():
            own = loading[:, lines]
            std[:, lines] = error_std(model, replace(own, uncertainty=own.of_levels))
            of_model[:, lines] = np.hypot(model.mean * own.mean, model.swing * own.wave_std)
        of_solver = np.hypot(_SOLVER_ERROR * ~self._is_calibrated, self._of_buoys) * loading.wave_std
        current = _unseen(self._of_current(loading, scatters), half_width(of_model) * self._is_calibrated)
        change, growth = self.of_position(loading)
        position = (change + growth * (tension - loading.mean)).clip(min=0)
        return np.sqrt(half_width(np.hypot(std, of_solver)) ** 2 + current**2 + position**2)

    def range_shares(self, loading: LineLoading, period: Floats) -> Floats:
        """Return the shares (2, rows, lines) by which the line model and the current may make ranges smaller or larger.

        The trials have one wave period. At the motion's own `period` (rows,) [s], and in low-frequency motion, the
        current's change in tension has another phase, so some of it is always taken to fall on the peaks.
        """
        least = np.array([np.interp(period, _PERIODS, side) for side in _IN_PHASE]).reshape(2, 1, -1, 1)
        current, of_model = np.zeros((2, *loading.mean.shape)), np.zeros(loading.mean.shape)
        for trials, lines in self._trials.items():
            effect = trials.current(loading.mean[:, lines], loading.wave_std[:, lines], loading.currents[:, lines])
            growth = np.multiply.outer(_GROWTH, effect.growth)
            current[..., lines] = np.maximum(growth, least * effect.scatter).max(axis=1)
        for model, lines in self._lines_with.items():
            own = loading[:, lines]
            of_model[:, lines] = half_width(_wave_error(model, own)) / (own.wave_std + 1e-9)
        of_model = np.hypot(of_model, half_width(self._of_buoys))
        return np.hypot(of_model, _unseen(current, of_model * self._is_calibrated))

    def around(self, tension: Floats, loading: LineLoading) -> tuple[Floats, Floats, Mask]:
        """Build the prediction interval around each estimate.

        Parameters
        ----------
        tension : array (rows, lines)
            The estimated fairlead tension [N].
        loading : LineLoading
            What `loading` gave for the same rows.

        Returns
        -------
        low, high : array (rows, lines)
            The ends [N] of the 90 % interval.
        is_outside : array (rows,) of bool
            Whether any line's load is outside the range of its calibration.
        """
        is_outside = np.zeros(len(tension), bool)
        for model, lines in self._lines_with.items():
            is_outside |= _is_out_of_range(model, loading[:, lines]).any(axis=1)
        below, above = self.distances(tension, loading)
        return np.maximum(tension - below, 0), tension + above, is_outside
