"""Find the fewest events that explain the observations, and the probability of each cause that an event may have.

An event is a cause with a course in time. The likeliest is added for as long as its Bayes factor beats its prior odds.
Each is then chosen anew given the others, which yields its rivals. This is the generalised likelihood ratio test of
Willsky and Jones, with the size and the time integrated out.

References
----------
Willsky, A. S. and Jones, H. L. (1976). A generalized likelihood ratio approach to the detection and estimation of jumps
    in linear systems. IEEE Transactions on Automatic Control 21, 108-112.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.tension.tracking.causes import Cause
from moorsense.tension.tracking.linear_model import LinearModel
from moorsense.tension.tracking.residuals import Residuals

_RARITY, _NEEDED = np.log(0.01), 2.0
"""The log odds of a cause whose own are 1, and those that an event needs."""
_TAILS = ((1.0, 0.85), (4.0, 0.14), (40.0, 0.01))
"""The prior of a size is a mixture of Gaussians: each one's multiple of the standard deviation, with its weight."""
_MOST_EVENTS = 40
_SUDDEN, _SUDDEN_SHARE = 86_400.0, 0.2
"""A course is sudden if it lasts no longer than a day [s] and this share of the record, or than its blocks can show."""
_FEWEST_WINDOWS = 2
"""The windows that are needed before a change, and after its start."""


class Courses:
    """The courses in time that an event may take: from the start, a step between two blocks, or a ramp.

    Attributes
    ----------
    starts, ends : ndarray, (courses,)
        When [s] each begins, which is minus infinity for the first, and when it is complete.
    shares : ndarray, (courses, blocks)
        How far each has got in each block.
    priors : ndarray, (3, courses)
        The probability of each among those that are from the start, sudden and slow.
    """

    def __init__(self, blocks: Residuals) -> None:
        count, before = len(blocks), np.cumsum(blocks.count) - blocks.count
        may_step = (before >= _FEWEST_WINDOWS) & (blocks.count.sum() - before >= _FEWEST_WINDOWS)
        lengths = np.unique(np.append(1.5 ** np.arange(13), count).astype(int))
        pairs = {(first, first) for first in np.flatnonzero(may_step).tolist()}
        may_ramp = [first for first in range(count) if may_step[first] or (not first and may_step.any())]
        pairs |= {(first, min(first + length, count)) for first in may_ramp for length in lengths.tolist()}
        firsts, lasts = np.reshape(sorted(pairs - {(0, 1)}), (-1, 2)).astype(int).T
        is_step = firsts == lasts
        starts = np.where(is_step, blocks.end[firsts - 1], blocks.time[firsts])
        ends = np.maximum(np.where(is_step, blocks.time[firsts], blocks.end[lasts - 1]), starts + 1e-3)
        self.starts, self.ends = np.append(-np.inf, starts), np.append(-np.inf, ends)
        ramps = ((blocks.time + blocks.end) / 2 - starts[:, np.newaxis]) / (ends - starts)[:, np.newaxis]
        self.shares = np.vstack([np.ones(count), ramps.clip(0, 1)])
        longest = min(_SUDDEN, _SUDDEN_SHARE * (blocks.end[-1] - blocks.time[0]))
        is_sudden = (lasts - firsts <= 1) | (ends - starts <= longest)
        classes = np.array([np.append(1, 0 * starts), np.append(0, is_sudden), np.append(0, ~is_sudden)], float)
        self.priors = classes / classes.sum(axis=1, keepdims=True).clip(min=1)


@dataclass(frozen=True, kw_only=True)
class Attribution:
    """A cause with its likeliest course, as an index of `Courses`, and its probability beside its rivals."""

    cause: Cause
    course: int
    probability: float
    size: float
    size_std: float


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """Something that happened: the log odds that anything did, and its explanations, the likeliest first."""

    log_odds: float
    explanations: Sequence[Attribution]


class Search:
    """The search among some `causes`, for the observations of a `model`."""

    def __init__(self, model: LinearModel, causes: Sequence[Cause]) -> None:
        self.causes, self.courses = [cause for cause in causes if any(cause.odds)], Courses(model.blocks)
        self._observed, self._shape = model.observed.ravel(), model.observed.shape
        covariance = model.covariance().reshape(len(self._observed), -1)
        scale = np.outer(*2 * [np.diag(covariance) ** -0.5])
        self._precision = np.linalg.inv(covariance * scale) * scale
        self._effects = np.array([cause.effect for cause in self.causes])
        self._information = np.array([self._information_on(effect) for effect in self._effects])
        with np.errstate(divide="ignore"):
            self._log_priors = np.log(np.array([cause.odds for cause in self.causes]) @ self.courses.priors) + _RARITY

    def _by_block(self, effect: Floats) -> Floats:
        """Return the information (blocks, blocks) on an effect's size in each block, before any event."""
        precision = self._precision.reshape(2 * self._shape)
        return np.einsum("aob,ao->ab", np.einsum("aobp,bp->aob", precision, effect), effect)

    def _information_on(self, effect: Floats, shares: Floats | None = None) -> Floats:
        shares = self.courses.shares if shares is None else shares
        return np.sum(shares @ self._by_block(effect) * shares, axis=1)

    def _given(self, others: Sequence[Attribution]) -> tuple[Floats, Floats, Floats, Floats]:
        """Fit some events. Return their sizes, those sizes' covariance, and the weighted residual and effects."""
        columns = [(one.cause.effect.T * self.courses.shares[one.course]).T.ravel() for one in others]
        effects = np.reshape(columns, (len(others), len(self._observed))).T
        weighted = self._precision @ effects
        prior = np.diag([(np.hypot(one.cause.std, one.size)) ** -2 for one in others]).reshape(2 * (len(others),))
        covariance = np.linalg.inv(effects.T @ weighted + prior)
        sizes = covariance @ weighted.T @ self._observed
        return sizes, covariance, self._precision @ self._observed - weighted @ sizes, weighted

    def sizes(self, events: Sequence[Attribution]) -> tuple[Floats, Floats]:
        """Return the sizes of events that are fitted together, and their standard deviations."""
        sizes, covariance, _, _ = self._given(events)
        return sizes, np.sqrt(np.diag(covariance))

    def _evidence(
        self, others: Sequence[Attribution], effects: Floats, shares: Floats, information: Floats
    ) -> tuple[Floats, Floats]:
        """Return the score and the information (effects, courses) that are left for further events."""
        _, covariance, residual, weighted = self._given(others)
        score = np.einsum("cbo,bo->cb", effects, residual.reshape(self._shape)) @ shares.T
        shared = shares @ np.einsum("cbo,bok->cbk", effects, weighted.reshape(*self._shape, len(others)))
        return score, (information - np.sum(shared @ covariance * shared, axis=2)).clip(min=0)

    def further(
        self, others: Sequence[Attribution], effect: Floats, shares: Floats, std: float
    ) -> tuple[Floats, Floats]:
        """Return the size of a further effect in each of some courses (courses, blocks), and its standard deviation."""
        (score,), (information,) = self._evidence(
            others, effect[np.newaxis], shares, self._information_on(effect, shares)
        )
        variance = 1 / (information + std**-2)
        return score * variance, np.sqrt(variance)

    def _likeliest(self, others: Sequence[Attribution]) -> Disagreement:
        """Weigh every cause and course for one more event."""
        score, information = self._evidence(others, self._effects, self.courses.shares, self._information)
        stds, signs = (np.array([[getattr(cause, name)] for cause in self.causes]) for name in ("std", "sign"))
        factors = []
        for tail, (width, weight) in enumerate(_TAILS):
            variance = 1 / (information + (width * stds) ** -2)
            of_sign = np.log(2) + scipy.special.log_ndtr(signs * score * np.sqrt(variance))
            factors.append(
                np.log(weight) + score**2 * variance / 2 + np.log(variance / (width * stds) ** 2) / 2 + of_sign
            )
            factors[-1][[cause.tails < tail for cause in self.causes]] = -np.inf
        log_odds = np.logaddexp.reduce(factors) + self._log_priors
        of_causes = np.logaddexp.reduce(log_odds, axis=1)
        total, subjects = float(np.logaddexp.reduce(of_causes)), defaultdict(list)
        for index in np.argsort(-of_causes).tolist():
            subjects[self.causes[index].subject].append(index)
        found = []
        for indices in subjects.values():
            at = indices[0], int(log_odds[indices[0]].argmax())
            variance = 1 / (information[at] + (_TAILS[self.causes[at[0]].tails][0] * self.causes[at[0]].std) ** -2)
            sizes = {"size": float(score[at] * variance), "size_std": float(np.sqrt(variance))}
            probability = float(np.exp(of_causes[indices] - total).sum())
            found.append(Attribution(cause=self.causes[at[0]], course=at[1], probability=probability, **sizes))
        return Disagreement(log_odds=total, explanations=sorted(found, key=lambda one: -one.probability)[:5])

    def events(self) -> list[Disagreement]:
        """Return the events, in the order in which they were found."""
        found: list[Disagreement] = []

        def best(events: Sequence[Disagreement]) -> list[Attribution]:
            return [event.explanations[0] for event in events]

        for _ in range(_MOST_EVENTS):
            if (event := self._likeliest(best(found))).log_odds < _NEEDED:
                break
            found.append(event)
            for _ in range(len(found) if 1 < len(found) < 6 else 0):  # an early choice may have served for two events
                if (event := self._likeliest(best(found := found[1:]))).log_odds >= _NEEDED:
                    found.append(event)
        for _ in range(len(found) if len(found) > 1 else 0):
            if (event := self._likeliest(best(found := found[1:]))).log_odds >= _NEEDED:
                found.append(event)
        return found
