"""Build the 90 % intervals of the totals: each line's highest tension, and the fatigue damage at each station.

The peak needs the error of the mean tension and that of the dynamic part. Damage needs only the second, which is
carried as a lowest and a highest standard deviation of the wave-frequency and of the low-frequency tension. Each pair
gives a rate of damage, and the interval is the counted damage times the ratios of the sums of those rates. A random
error averages out of such a sum, and so is summed as a variance instead.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from moorsense.arrays import Floats, Integers, Mask
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.observability import Part
from moorsense.floater.description import Installation
from moorsense.sensors.causal_kernel import fresh_state, running_mean
from moorsense.sensors.load_cells import LOAD_CELL_ERROR
from moorsense.tension.estimator import TensionRows
from moorsense.tension.fusion.fusing import Fused
from moorsense.tension.intervals import PredictionIntervals
from moorsense.uncertainty.intervals import COVERAGE, NORMAL_QUANTILE, half_width

ERRORS = np.dtype(
    [(name, float) for name in ("low", "high", "noise", "wave_error")]
    + [(name, float, 3) for name in ("wave_std", "slow_std")]
)
"""What one row of one line brings to the totals' intervals [N]: the `low` and `high` of its tension, were it the peak;
the standard deviations of its random error, and of the part of that which changes from wave to wave; and those of the
wave-frequency and the low-frequency tension, each as estimated, at its lowest and at its highest."""
Errors = NDArray[np.void]
_PEAK_SCATTER = np.array([1.3, 2.0])
"""The standard deviations of a current's wave-to-wave error that are allowed below and above a peak, where the line
moves fastest. They were set on simulated runs in varied weather."""
_PEAK_NOISE = 1.5
"""The factor on the sensors' error at a peak, where drag makes the line stiffer than at rest. It was set likewise."""
_UNSEEN_DRIFT = 0.2
"""The standard deviation of low-frequency motion that was not observed, over the uncertainty of the position. It was
set on simulated runs. It is taken on the static curve's softer side, since its extreme seldom meets the mean's."""
_NOISE_IN_RANGES = 0.3
"""The share of the wave-to-wave error that does not average out of the ranges, since a filter takes motion off with the
noise. It was set on OpenFAST's runs with noise."""
_WAVE_PERIOD, _SLOW_PERIOD, _SLOW_MEMORY = 10.0, 120.0, 200.0
"""The usual periods [s] of wave-frequency and low-frequency tension, and the time constant [s] of the latter's
statistics. They are this project's own choices, and only weigh the rows against each other."""
TIMING_ERROR = 10.0
"""[s] by which a line may have parted before or after the time that its motion gives: one step of the detector."""
_CANDIDATES = 24
"""The low-frequency periods with the highest tensions, which are kept as candidates for the true peak."""


def no_errors(rows: int, lines: int) -> Errors:
    """Make errors (rows, lines) that are not known."""
    return np.full((rows, lines), np.nan, ERRORS)


def _spread(std: Floats, factors: Floats, systematic: Floats, random: Floats) -> Floats:
    """Return a standard deviation [N] with its lowest and highest (..., 3), after three independent kinds of error.

    `factors` (2, ...) are the 90 % ends of one that scales it, and `systematic` (2, ...) the distances [N] down and up
    of one in phase with it. A `random` one [N] may be in the estimate or in the truth.
    """
    fall, rise = np.hypot(systematic, np.hypot(std, half_width(random)) - std)
    lowest = std * np.exp(-np.hypot(fall / (std + 1e-9), np.log(factors[0].clip(min=1e-9))))
    return np.stack([std, lowest, std + np.hypot(rise, (factors[1] - 1) * std)], axis=-1)


class _MeanPeriod:
    """Follows the mean period of the waves in a motion, by how much of it a first-order low-pass filter passes."""

    def __init__(self) -> None:
        self._states = [fresh_state(columns) for columns in (1, 1, 1, 2)]

    def push(self, time: Floats, motion: Floats) -> Floats:
        """Take the next times [s] and values (rows, 1), and return the periods (rows,) [s]."""
        (fast, slow, low, squares), corner = self._states, _WAVE_PERIOD / math.tau
        smooth = running_mean(time, np.ascontiguousarray(motion), corner / 3, fast)
        waves = smooth - running_mean(time, smooth, 3 * corner, slow)
        both = np.hstack([waves, running_mean(time, waves, corner, low)])
        whole, passed = np.nan_to_num(running_mean(time, both**2, _SLOW_MEMORY, squares)).T
        return _WAVE_PERIOD * np.sqrt((passed + 1e-12) / (whole - passed).clip(min=1e-15))


class RowErrors:
    """Works out the `ERRORS` of one estimator's lines, chunk by chunk."""

    def __init__(self, installation: Installation) -> None:
        lines = installation.mooring.lines
        self._intervals = PredictionIntervals(installation.mooring, installation.tolerance, installation.sensors.pivot)
        self._sensors = np.array([(line.tolerance or installation.tolerance).sensors for line in lines])
        self._slow, self._mean, self._variance = (fresh_state(len(lines)) for _ in range(3))
        self._period = _MeanPeriod()

    def push(self, rows: TensionRows, motion: MotionEstimate) -> Errors:
        """Take the next rows of tension with their motion, and return their errors (rows, lines)."""
        intervals, tension = self._intervals, np.ascontiguousarray(rows.tension[:, : len(self._sensors)])
        loading = intervals.loading(rows.time, tension, rows.motion_error, motion.uncertainty, rows.currents)
        slow = running_mean(rows.time, tension, _WAVE_PERIOD, self._slow)
        square = (slow - running_mean(rows.time, slow, _SLOW_MEMORY, self._mean)) ** 2
        slow_std = np.sqrt(running_mean(rows.time, square, _SLOW_MEMORY, self._variance))

        noise = self._sensors * loading.noise
        wave_error = noise * (rows.wave_error / (rows.motion_error + 1e-9)).clip(max=1)
        change, growth = intervals.of_position(loading)
        is_unseen = ~motion.observed(Part.LOW_FREQUENCY)[:, :2].all(axis=1, keepdims=True)
        drift = is_unseen * _UNSEEN_DRIFT * change[0] / NORMAL_QUANTILE
        shares = intervals.range_shares(loading, self._period.push(rows.time, motion.motion[:, 2:3]))
        slow_error = np.hypot(np.sqrt(noise**2 - wave_error**2), drift)
        of_waves = np.hypot(shares * loading.wave_std, _NOISE_IN_RANGES * wave_error)

        errors = no_errors(*tension.shape)
        below, above = intervals.distances(tension, replace(loading, noise=_PEAK_NOISE * loading.noise), _PEAK_SCATTER)
        errors["low"], errors["high"] = np.maximum(tension - below, 0), tension + above
        errors["noise"], errors["wave_error"] = np.hypot(_PEAK_NOISE * noise, drift), wave_error
        errors["wave_std"] = _spread(loading.wave_std, np.array([1 - growth[0], 1 + growth[1]]), of_waves, wave_error)
        stiffening = (change + 1) / (change[::-1] + 1)  # as on an exponential curve, with 1 N against a known position
        errors["slow_std"] = _spread(slow_std, stiffening, shares * slow_std, slow_error)
        return errors


def with_sensors(errors: Errors, estimate: Floats, fused: Fused) -> Errors:
    """Return the errors (rows, lines) of an estimate [N] once it has been fused with the lines' sensors."""
    found, has_cell = errors.copy(), np.isfinite(fused.wave_share)
    found["low"], found["high"] = fused.ends(estimate, errors["low"], errors["high"])
    found["noise"] = np.where(has_cell, fused.error, np.sqrt((errors["noise"] ** 2 - fused.removed**2).clip(min=0)))
    left = 1 - np.nan_to_num(fused.wave_share)
    found["wave_error"] = np.where(has_cell, np.nan_to_num(errors["wave_error"]) * left, errors["wave_error"])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a line may have no tension at all
        measured = np.nanstd(fused.tension, axis=0)[:, np.newaxis]
    for name, share, alone in (("wave_std", left, measured), ("slow_std", 0 * left, 0)):
        own = np.where(np.isnan(errors[name]), alone, errors[name])
        unknown = share[..., np.newaxis] * (own - own[..., :1])
        found[name][has_cell] = (own[..., :1] * (1 + LOAD_CELL_ERROR * np.array([0, -1, 1])) + unknown)[has_cell]
    return found


def up_to_failure(errors: Errors, is_after: Mask, lines: Integers) -> Errors:
    """Return the errors (rows, lines) of the rows within `TIMING_ERROR` of the failure of the `lines` (from 0).

    The line may have parted before any of these rows, so they set no lower limit on its peak. It may also have held
    through those that are marked in `is_after`, whose tension is that of an intact line, so they raise the upper limit.
    """
    found = errors.copy()
    found["low"][:, lines] *= 0
    later = np.fmax.reduce(errors["high"][is_after][:, lines], initial=0)
    found["high"][:, lines] = np.maximum(errors["high"][:, lines], later)
    return found


def _damage_rate(wave_std: Floats, slow_std: Floats, exponent: float) -> Floats:
    """Return a rate of damage but for a factor: a cycle for each wave, one of which spans each low-frequency cycle."""
    share = _WAVE_PERIOD / _SLOW_PERIOD
    return (1 - share) * wave_std**exponent + share * (wave_std + slow_std) ** exponent


class DamageIntervals:
    """Sums the rates of damage at stations, of these `lines` (from 1) and with these `exponents` of their curves."""

    def __init__(self, lines: Sequence[int], exponents: Sequence[float]) -> None:
        self._lines, self._exponents = np.subtract(lines, 1), np.array(exponents)
        self.rates, self.variance = np.zeros((len(lines), 3)), np.zeros(len(lines))
        """The sums as estimated, at their lowest and at their highest; and the variance of the first's random error."""

    def push(self, seconds: Floats, errors: Errors) -> None:
        """Add the next rows, which stand for so many seconds each."""
        wave_std, slow_std, error = (np.nan_to_num(errors[name]) for name in ("wave_std", "slow_std", "wave_error"))
        for exponent in np.unique(self._exponents):
            lines = self._lines[own := self._exponents == exponent]
            self.rates[own] += np.tensordot(seconds, _damage_rate(wave_std, slow_std, exponent), 1)[lines]
            of_a_wave = exponent * wave_std[..., 0] ** (exponent - 1) * error / 2
            self.variance[own] += _WAVE_PERIOD * (seconds @ of_a_wave**2)[lines]

    def extend(self, later: "DamageIntervals") -> None:
        """Add the sums of the time that follows."""
        self.rates += later.rates
        self.variance += later.variance

    def factors(self, station: int) -> Floats:
        """Return the ends (2,) of the interval of a station's damage, over that damage. NaN is not known."""
        estimated, *ends = self.rates[station]
        if not estimated:
            return np.full(2, np.nan)
        random = NORMAL_QUANTILE * np.sqrt(self.variance[station]) / estimated
        return np.exp([-1, 1] * np.hypot(np.log(np.maximum(np.divide(ends, estimated), 1e-9)), np.log1p(random)))


class PeakInterval:
    """Keeps what the interval of one line's highest tension needs.

    The true peak may lie in another wave than the estimate's, so its high end is the tension that all candidates
    together stay below. It is at least the tension of any row, so its low end is the highest of theirs, less as much
    as the candidates added to the high end: the highest of many estimates is likely one that noise has raised.
    """

    def __init__(self, low: float = 0.0, top: float = 0.0, candidates: Sequence[Sequence[float]] = ()) -> None:
        self._low, self._top = low, top
        self._candidates = {period: (high, scale) for period, high, scale in candidates}

    def push(self, time: Floats, tension: Floats, errors: Errors) -> None:
        """Add the next rows of the line's tension [N], with their errors."""
        known = np.flatnonzero(np.isfinite(tension + errors["high"]))
        time, tension, errors, found = time[known], tension[known], errors[known], []
        # Beside a larger systematic error, a random one moves the high end by less than its own size.
        scale = errors["noise"] * np.minimum(half_width(errors["noise"]) / (errors["high"] - tension + 1e-9), 1)
        for rows in np.split(np.arange(len(time)), 1 + np.flatnonzero(np.diff(time // _SLOW_PERIOD))):
            for row in rows[np.argsort(errors["high"][rows])[-1:]]:
                found.append((float(time[row] // _SLOW_PERIOD), float(errors["high"][row]), float(scale[row])))
        self.extend(PeakInterval(float(errors["low"].max(initial=0)), float(tension.max(initial=0)), found))

    def extend(self, later: "PeakInterval") -> None:
        """Add the candidates of the time that follows."""
        self._low, self._top, both = max(self._low, later._low), max(self._top, later._top), dict(self._candidates)
        both |= {period: max(one, both.get(period, one)) for period, one in later._candidates.items()}
        self._candidates = dict(sorted(both.items(), key=lambda pair: pair[1])[-_CANDIDATES:])

    def state(self) -> dict[str, Any]:
        """Return the arguments that make it again, as JSON holds them."""
        candidates = [[period, round(high, 3), round(scale, 3)] for period, (high, scale) in self._candidates.items()]
        return {"low": self._low, "top": self._top, "candidates": candidates}

    def around(self, highest: float) -> tuple[float, float] | None:
        """Return the interval [N] of the `highest` tension [N], or None if no row had one.

        It is scaled up if that came from rows without an interval, as in a checkpoint that has none.
        """
        if not self._top:
            return None
        highs, scales = np.transpose(list(self._candidates.values())) + np.array([[0], [1e-6]])

        def shortfall(tension: float) -> float:
            return float(scipy.special.ndtr(NORMAL_QUANTILE + (tension - highs) / scales).prod() - (1 + COVERAGE) / 2)

        high = scipy.optimize.brentq(shortfall, highs.max() - scales.max(), highs.max() + 5 * scales.max())
        return max(self._low - (high - highs.max()), 0) * highest / self._top, high * highest / self._top
