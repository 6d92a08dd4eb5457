"""Compute the log odds that a step in the environmental load is a line failure, against every other cause.

The load of a motion that was not observed is known only up to the stiffness times that motion, which is marginalised.
A shift in the measured position is weighed in the same way, by tilt and heading alone.

The constants are this project's own priors. docs/validation.md has the detection and false-alarm rates that they give.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.floater.description import Installation
from moorsense.integrity.failure.balance import pull_slopes, with_shared
from moorsense.integrity.failure.current import line_drag_covariance
from moorsense.integrity.failure.low_frequency import MODES
from moorsense.integrity.failure.model import FailureModel
from moorsense.integrity.failure.steps import HORIZONS, Steps, Windows, outer
from moorsense.mooring.description import Mooring, uncertainty_of
from moorsense.mooring.topology import joined_lines

_DEGREES_OF_FREEDOM = 6.0
"""The degrees of freedom of Student's t distribution of a step, whose heavy tails allow for unmodelled events."""
_PRIOR_COUNT, _PRIOR_FLOOR = 3.0, 0.1
"""The number of differences that the campaign's usual variability counts for, and the share of it that always stays."""
_CHANGE_TIME, _TURN_OF_THE_TIDE = 2400.0, 7200.0
"""The time [s] in which the environmental load may change to any other of the climate, and a current to any other."""
_JUMP = np.array([3, 3, 0, *np.radians([0.3, 0.3, 1])])
"""The standard deviations [m, rad] of a jump in the sensors that screening does not catch."""
_BIAS = np.array([0.5, 0.5, 0, *np.radians([0.1, 0.1, 0.1])])
"""The standard deviations [m, rad] of the errors in the sensors' datums."""
_WANDER = np.array([0.1, 0.1, 0, *np.radians([0.03, 0.03, 0.2])])
"""The standard deviations [m, rad] of the change in good sensors' errors from one minute to the next."""
_CAUSE_ODDS, _CAUSE_ODDS_IN_GAP = np.log([0.8, 0.2, 3e-3, 1e-3]), np.log([0.3, 0.5, 0.1, 0.1])
"""The log odds of steady weather, changing weather, a squall or a rotor's shutdown, and a sensor's jump."""
_PARTIAL_ODDS = np.log([1, 1, 12, 1])
"""What is added to those where a motion is not observed. A squall is then more like a failure than in the campaign."""
_LEVEL_ODDS = np.log([[0.4, 0.2, 0.3, 0.1]])
"""The log odds that a mean load is of the usual weather, a strong current, a storm, and a sensor's jump."""
_SHIFT_ODDS, _SHIFT_ODDS_IF_INTERRUPTED = np.log([1e-3, 0.1])
"""The log odds of a shift in the measured position: where screening saw none, and across a gap or a jump."""
_DATUM_ODDS, _LATER_DATUM_ODDS = np.log([0.003, 0.2])
"""The log odds of a wrong datum, and of one that a shift has left later in a record whose steps were all tested."""
_LEAST_SHIFT, _SHIFT_RANGE = 1.0, 100.0
"""The least size [m] of a shift, and the factor over which the logarithm of its size is uniform."""
_VAGUE = np.array([1e3, 1e3, 1, 1, 3])
"""The standard deviations [m, rad] that stand for an unobserved motion. Far above any real one, they cancel out."""
_LEVER_ERROR = 0.1
"""The error in the lever of the mooring's force at an unknown position, over the fairleads' radius."""
_LONG_GAP = 120.0
"""The time [s] without data beyond which a step counts as lying in a gap."""
_STORM = 30.0
"""The mean square of a storm's mean load, over the sum of the climate's and of the storm's own variability."""
_PAIR_ODDS = 0.01
"""The odds of two neighbouring lines failing at once, against one."""
_SIZE_ERROR, _DIRECTION_ERROR = 0.15, 0.04
"""The relative errors in the pull of a line that is just as described: in the whole, and in each component."""
_ROUGH_SIZE_ERROR, _ROUGH_DIRECTION_ERROR = 0.3, 0.1
"""The same, where the hull's mean position is not known."""
_TAUT = 2.5
"""The stiffness of a line under a heavy load, over that at rest."""
_SAME_GROUP = math.radians(35)
"""The largest difference in heading [rad] between neighbouring lines of a group."""


def line_groups(mooring: Mooring) -> list[tuple[int, ...]]:
    """Return for each line the numbers of those that leave the same part of the hull in much the same direction.

    The legs of a bridle are always of one group.
    """
    fairleads = np.array([complex(*line.fairlead[:2]) for line in mooring.lines])
    headings = np.array([complex(*line.anchor[:2]) for line in mooring.lines]) - fairleads
    is_alike = np.abs(np.angle(headings[:, np.newaxis] * headings.conj())) < _SAME_GROUP
    is_near = np.abs(fairleads[:, np.newaxis] - fairleads) <= 0.5 * np.abs(fairleads).max()
    is_grouped = is_alike & is_near
    for lines in joined_lines(mooring):
        is_grouped[np.ix_(lines, lines)] = True
    labels = scipy.sparse.csgraph.connected_components(is_grouped)[1]
    return [tuple((1 + np.flatnonzero(labels == label)).tolist()) for label in labels]


def squared_distance(misfit: Floats, covariance: Floats) -> Floats:
    """Return the squared Mahalanobis distance of loads (..., 5) under covariances (..., 5, 5)."""
    return np.sum(misfit * np.linalg.solve(covariance, misfit[..., np.newaxis])[..., 0], axis=-1)


def _log_density(misfit: Floats, covariance: Floats, is_vague: Mask) -> Floats:
    """Return the log density of the multivariate t distribution, integrated over the vague motions (..., 5)."""
    count, distance = 5 - is_vague.sum(axis=-1), squared_distance(misfit, covariance) / _DEGREES_OF_FREEDOM
    power = (_DEGREES_OF_FREEDOM + count) / 2
    scale = (
        scipy.special.gammaln(power) - count / 2 * math.log(_DEGREES_OF_FREEDOM * math.pi) + is_vague @ np.log(_VAGUE)
    )
    return scale - power * np.log1p(distance) - np.linalg.slogdet(covariance)[1] / 2


def _shift_density(steps: Steps, distance: Floats) -> Floats:
    """Return the log density, per metre of each observed axis, of a shift by a distance (steps, any) [m]."""
    area = math.tau * math.log(_SHIFT_RANGE) * distance.clip(_LEAST_SHIFT) ** 2
    return -(~steps.lacks_low_frequency[:, :2]).mean(axis=1, keepdims=True) * np.log(area)


def load_variability(steps: Steps, usual: Floats) -> Floats:
    """Return the covariance (steps, 5, 5) of the change in load from one minute to the next, with `usual` as prior."""
    recent = (steps.scatter + _PRIOR_COUNT * usual) / (steps.count + _PRIOR_COUNT)[:, np.newaxis, np.newaxis]
    return recent + _PRIOR_FLOOR * (usual + recent * np.eye(5))


class Evidence:
    """The statistical model that weighs line failures against other causes of a step.

    Attributes
    ----------
    hypotheses : ndarray of bool, (hypotheses, lines)
        The lines that fail under each hypothesis: each line in turn, each bridle as a whole, and each pair in a group.
    priors : ndarray, (hypotheses,)
        Their prior log odds against a single line, or minus infinity once one of their lines has failed.
    groups : list of tuple of int
        The group of each line, from `line_groups`.
    """

    def __init__(self, installation: Installation, model: FailureModel) -> None:
        mooring, self._model, self.groups = installation.mooring, model, line_groups(installation.mooring)
        count = len(mooring.lines)
        bridles = [lines for lines in joined_lines(mooring) if len(lines) > 1]
        pairs = [
            two for two in combinations(range(count), 2) if two[1] + 1 in self.groups[two[0]] and two not in bridles
        ]
        self.hypotheses = np.array([np.isin(range(count), failed) for failed in (*range(count), *bridles, *pairs)])
        is_pair = np.arange(len(self.hypotheses)) >= count + len(bridles)
        self.priors, self._mooring = is_pair * math.log(_PAIR_ODDS * count / max(len(pairs), 1)), mooring
        self._singles = self.hypotheses[~is_pair]
        self._mean_errors = np.array([uncertainty_of(line, installation.tolerance).mean for line in mooring.lines])
        self._at_rest, slopes = pull_slopes(mooring)
        self._stiffness = np.transpose(model.hulls[0].restoring) - slopes.sum(axis=1)[MODES]
        self._members = np.array([np.isin(range(1, count + 1), group) for group in dict.fromkeys(self.groups)])
        self._is_intact, is_taut = np.ones(count, bool), np.vstack([np.zeros(count), self._members])
        self._slopes = np.einsum("gl,mla->gma", 1 + (_TAUT - 1) * with_shared(mooring, is_taut > 0), slopes[:2])
        horizontal = np.hypot(*self._at_rest[:, :2].T).sum()
        self._share_per_heave = np.linalg.norm(slopes[2, :, :2], axis=1).sum() / (horizontal + 1)
        self._radius = float(np.mean([math.hypot(*line.fairlead[:2]) for line in mooring.lines]))
        self._usual, self._climate, self._squall = map(np.array, (model.usual_scatter, model.climate, model.squall))
        self._current, self._line_drags = np.array(model.current or np.zeros((5, 5))), line_drag_covariance(mooring)

    def rule_out(self, is_failed: Mask) -> None:
        """Rule out the hypotheses that include one of these lines (lines,), which have already failed."""
        self.priors = np.where(self.hypotheses @ is_failed, -np.inf, self.priors)
        self._is_intact = self._is_intact & ~is_failed

    def columns(self, hypotheses: Mask) -> Mask:
        """Return the columns of the pulls that go under hypotheses (..., lines), given the lines that have failed."""
        goes = with_shared(self._mooring, hypotheses | ~self._is_intact)
        return goes & ~with_shared(self._mooring, ~self._is_intact)

    def _from_pose(self, error: Floats) -> Floats:
        """Return the covariance of the load from errors (..., 6) in the pose. That in heave does not change quickly."""
        return np.einsum("...m,ma,mb->...ab", error[..., MODES] ** 2, self._stiffness, self._stiffness)

    def _with_unobserved(self, steps: Steps, covariance: Floats) -> Floats:
        """Add to covariances (steps, ..., 5, 5) all that the unobserved motions may have done to the load."""
        shape = (len(steps), *[1] * (covariance.ndim - 3), 5, 5)
        vague = self._from_pose(np.insert(steps.lacks_low_frequency * _VAGUE, 2, 0, axis=1)).reshape(shape)
        lever = _LEVER_ERROR * self._radius * steps.lacks_mean[:, :2].any(axis=1).reshape(*shape[:-2], 1, 1)
        force = covariance[..., :1, :1] + covariance[..., 1:2, 1:2]
        return covariance + vague + lever**2 * force / 2 * np.diag([0, 0, 1, 1, 1])

    def _steady(self, steps: Steps, horizon: int) -> Floats:
        """Return the covariance (steps, 5, 5) of the steps in steady weather."""
        factor = self._model.step_variances[HORIZONS.index(horizon)] * steps.inflation.reshape(-1, 1, 1)
        return factor * load_variability(steps, self._usual) + self._from_pose(2 * steps.uncertainty)

    def timing_covariance(self, steps: Steps) -> Floats:
        """Return the covariance (steps, 5, 5) of a single row's load, by which a failure is timed."""
        pull_error = self._pull_error(steps, self.hypotheses).mean(axis=1)
        return self._with_unobserved(steps, self._steady(steps, HORIZONS[0]) + 0.01 * self._squall) + pull_error

    def _pull_error(self, steps: Steps, hypotheses: Mask) -> Floats:
        """Return the covariance (steps, hypotheses, 5, 5) of the pull that the failed lines had."""
        pull, mean_error = self.columns(hypotheses) @ steps.before, self._mean_errors.mean()
        is_rough = steps.lacks_mean[:, :2].any(axis=1)
        size = np.where(is_rough, _ROUGH_SIZE_ERROR, _SIZE_ERROR) ** 2
        size += (2 * mean_error) ** 2 + (self._share_per_heave * steps.uncertainty[:, 2]) ** 2
        force, tilt = np.hypot(pull[..., 0], pull[..., 1]), np.hypot(pull[..., 2], pull[..., 3])
        sizes = np.stack([force, force, tilt, tilt, np.hypot(pull[..., 4], 0.3 * self._radius * force)], axis=-1)
        direction = np.where(is_rough, _ROUGH_DIRECTION_ERROR, _DIRECTION_ERROR) ** 2 + mean_error**2
        drag = self._current_share(steps.first_size)[:, np.newaxis] * np.tensordot(hypotheses, self._line_drags, 1)
        error = size.reshape(-1, 1, 1, 1) * outer(pull) + direction.reshape(-1, 1, 1, 1) * outer(sizes) * np.eye(5)
        return error + drag

    def _current_share(self, load: Floats) -> Floats:
        """Return the share (steps, 1, 1) of a strong current's mean square that would give mean loads (steps, 5)."""
        share = np.sum(load[:, :2] ** 2, axis=1) / (np.trace(self._current[:2, :2]) + 1)
        return np.minimum(share, 1).reshape(-1, 1, 1)

    def is_promising(self, steps: Steps, horizon: int) -> Mask:
        """Tell quickly which steps are worth weighing: those that stand out, and that some line's failure reduces."""
        covariance = self._with_unobserved(steps, self._steady(steps, horizon) + 0.01 * self._squall)
        inverse, size = np.linalg.inv(covariance), steps.size[:, np.newaxis]
        intact, failed = (
            np.sum(left @ inverse * left, axis=2).min(axis=1)
            for left in (size, size + self.columns(self._singles) @ steps.after)
        )
        return (intact > 15) & (failed < 0.7 * intact)

    def _causes(self, steps: Steps, horizon: int) -> tuple[Floats, Floats]:
        """Return the covariances (steps, causes, 5, 5) of a step's other causes, and their log odds (steps, causes)."""
        steady, apart = self._steady(steps, horizon), steps.apart.reshape(-1, 1, 1)
        changing = steady + 2 * self._climate * np.minimum(apart / _CHANGE_TIME, 1) ** 2
        unusual = changing + self._squall + self._current * np.minimum(apart / _TURN_OF_THE_TIDE, 1) ** 2
        causes = np.stack([steady, changing, unusual, changing + self._from_pose(_JUMP)], axis=1)
        odds = _CAUSE_ODDS + steps.lacks_low_frequency.any(axis=1, keepdims=True) * _PARTIAL_ODDS
        return causes, np.where(steps.gaps[:, np.newaxis] > _LONG_GAP, _CAUSE_ODDS_IN_GAP, odds)

    def _level_causes(self, levels: Steps) -> tuple[Floats, Floats]:
        """Return the same for a mean load: the usual weather, that with a strong current, a storm and a sensor's jump.

        Even the usual weather has a current that could give the mean force, so that such a current is never evidence.
        """
        errors = np.pad(self._mean_errors, (0, len(self._at_rest) - len(self._mean_errors)), mode="mean")
        mooring = np.einsum("l,lab->ab", errors**2, outer(self._at_rest))
        usual = self._steady(levels, HORIZONS[0]) + self._climate + mooring + self._from_pose(_BIAS)
        usual += self._current_share(levels.size) * self._current
        storm = usual + _STORM * (self._climate + load_variability(levels, self._usual)) + self._squall
        causes = [usual, usual + self._current, storm + self._current, usual + self._from_pose(_JUMP)]
        return np.stack(causes, axis=1), _LEVEL_ODDS

    def _shift_odds(self, steps: Steps) -> Floats:
        """Return the log odds (steps, 1) that the position misleads: it shifts in the step, or had shifted before.

        A wrong datum gives each line a wrong stiffness. It shows in the mean load of the first window.
        """
        levels, no_line = steps.first_levels(), np.zeros((1, len(self.groups)), bool)
        views = (levels, levels.without_position())
        right, wrong = (self._likelihoods(s, no_line, s.size[:, np.newaxis], *self._level_causes(s))[0] for s in views)
        distance = np.linalg.norm(levels.moved, axis=1, keepdims=True)
        sudden = np.where(steps.may_have_shifted, _SHIFT_ODDS_IF_INTERRUPTED, _SHIFT_ODDS)[:, np.newaxis]
        return np.logaddexp(sudden, _DATUM_ODDS + _shift_density(levels, distance) + wrong - right)

    def step_odds(self, steps: Steps, horizon: int, *, trusts_position: bool = False) -> Floats:
        """Return the log odds (steps, hypotheses) that each step is a failure."""
        shift_odds = np.array(-np.inf) if trusts_position else self._shift_odds(steps)
        return self._odds_of(steps, lambda view: self._causes(view, horizon), shift_odds)

    def variability_drop(self, windows: Windows, end: int, failed: Mask) -> float:
        """Return how far the variability before the row `end` falls without the `failed` lines, as `Windows` has it."""
        noise = _PRIOR_FLOOR * self._usual + self._from_pose(_WANDER)
        return windows.variability_drop(end, self.columns(failed), noise, self._slopes)

    def level_odds(self, levels: Steps, *, is_first: bool = False, trusts_position: bool = False) -> Floats:
        """Return the log odds (levels, hypotheses) that lines were missing all along, from `Windows.levels`.

        The first level of a record has nothing before it that vouches for the mooring.
        """
        levels = replace(levels, before=np.broadcast_to(self._at_rest, levels.after.shape))
        datum_odds = np.where(is_first & ~levels.is_interrupted, _DATUM_ODDS, _LATER_DATUM_ODDS)
        return self._odds_of(levels, self._level_causes, np.where(trusts_position, -np.inf, datum_odds[:, np.newaxis]))

    def odds_if_failed(self, steps: Steps, horizon: int) -> Floats:
        """Return the log odds (steps, lines) that each line would get, if the step were exactly its present pull."""
        lines, exact = self.hypotheses[: len(self.groups)], replace(steps, first_size=0 * steps.first_size)  # no drag
        views = (exact, exact.without_position())
        measured, shifted = (
            self._likelihoods(s, lines, -(self.columns(lines) @ s.after), *self._causes(s, horizon)) for s in views
        )
        distance = np.linalg.norm(
            (self.columns(lines) @ steps.after)[..., :2] @ np.linalg.pinv(self._stiffness[:2, :2]), axis=2
        )
        intact, failed = np.logaddexp(measured, shifted + self._shift_odds(steps) + _shift_density(steps, distance))
        return np.where(self._is_unknowable(steps)[:, : len(lines)], -np.inf, failed - intact)

    def _odds_of(self, steps: Steps, causes: Callable[[Steps], tuple[Floats, Floats]], shift_odds: Floats) -> Floats:
        """Return the log odds (steps, hypotheses), summed over a position that is right and one that has shifted."""
        views, distance = (steps, steps.without_position()), np.linalg.norm(steps.moved, axis=1, keepdims=True)
        measured, shifted = (self._likelihoods(s, self.hypotheses, s.size[:, np.newaxis], *causes(s)) for s in views)
        intact, failed = np.logaddexp(measured, shifted + shift_odds + _shift_density(steps, distance))
        return np.where(self._is_unknowable(steps), -np.inf, self.priors + failed - intact)

    def _is_unknowable(self, steps: Steps) -> Mask:
        """Tell which (steps, hypotheses) set a hull adrift at an unknown position, where it may do anything."""
        is_held_by = (self._is_intact & ~self.hypotheses) @ self._members.T
        return steps.lacks_position[:, np.newaxis] & ~is_held_by.all(axis=1)

    def _likelihoods(self, steps: Steps, hypotheses: Mask, sizes: Floats, causes: Floats, odds: Floats) -> Floats:
        """Return the log likelihoods (2, steps, hypotheses), intact and failed, summed over the other causes."""
        causes, odds = self._with_unobserved(steps, causes)[:, np.newaxis], odds[:, np.newaxis]
        left, error = (
            sizes + self.columns(hypotheses) @ steps.after,
            self._pull_error(steps, hypotheses)[:, :, np.newaxis],
        )
        is_vague = steps.lacks_low_frequency[:, np.newaxis, np.newaxis]
        intact = scipy.special.logsumexp(_log_density(sizes[:, :, np.newaxis], causes, is_vague) + odds, axis=2)
        failed = scipy.special.logsumexp(_log_density(left[:, :, np.newaxis], causes + error, is_vague) + odds, axis=2)
        return np.stack(np.broadcast_arrays(intact, failed))
