"""Follow up an alarm: time it, name its lines, or withdraw it. The constants are this project's own choices."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.integrity.failure.balance import Loads
from moorsense.integrity.failure.evidence import Evidence, squared_distance
from moorsense.integrity.failure.low_frequency import MODES, REACH, STEP
from moorsense.integrity.failure.steps import HORIZONS, SHORTEST, SKIPPED, Windows

_WITHDRAWAL_ODDS = 3.0
"""The log odds that a line is intact after all, at which its alarm is withdrawn."""
_LEAST_CHANCE = 0.02
"""The probability below which a line is cleared of being the one that failed."""
_SURE = 0.8
"""The probability above which the motions other than the yaw point to one line."""
_IS_YAW = np.equal(MODES, 5)


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A line failure that the detector has found.

    Attributes
    ----------
    lines : tuple of int
        The numbers of the lines most likely to have failed: one, or two neighbours.
    chances : dict of int to float
        The probability that it has failed, for each line that is not cleared.
    group : tuple of int
        The lines that leave the same part of the hull in much the same direction.
    at, earliest : float
        The estimated and the earliest possible time [s]. They are far apart only if the line parted in a gap.
    found_at : float
        The time [s] up to which the motion was needed to raise the alarm.
    """

    lines: tuple[int, ...]
    chances: dict[int, float]
    group: tuple[int, ...]
    at: float
    earliest: float
    found_at: float

    @property
    def is_in_a_gap(self) -> bool:
        """Whether the line parted in or beside a gap in the motion."""
        return self.at - self.earliest > REACH + STEP

    @property
    def failed_from(self) -> float:
        """The time [s] from which the line cannot be taken as intact."""
        return self.earliest if self.is_in_a_gap else self.at


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """The test that raised an alarm: the times [s] of the step and of the alarm, and the hypothesis that passed."""

    at: float
    found_at: float
    hypothesis: int

    def row_after(self, rows: Loads) -> int:
        """Return the first row that the low-pass filter has not mixed with the motion before the step."""
        return int(np.searchsorted(rows.time, self.at)) + SKIPPED // 2


def onset(evidence: Evidence, windows: Windows, end: int, horizon: int, hypothesis: int) -> float:
    """Return the time [s] from which the load stays nearer its earlier level without the lines than with them.

    That is the minimum of the cumulative sum (CUSUM) of the log-likelihood ratio.

    References
    ----------
    Page, E. S. (1954). Continuous inspection schemes. Biometrika 41, 100-115.
    """
    rows, step = windows.loads[max(end - 2 * horizon - SKIPPED, 0) : end], windows.steps(np.array([end]), horizon)
    rows, covariance = rows.without_position() if step.lacks_position[0] else rows, evidence.timing_covariance(step)
    pull = rows.pulls[:, evidence.columns(evidence.hypotheses[hypothesis])].sum(axis=1)
    change = rows.environmental - np.median(rows.environmental[: -horizon - SKIPPED], axis=0)
    intact, failed = (np.log1p(squared_distance(load, covariance) / 5) for load in (change, change + pull))
    return float(rows.time[np.cumsum(np.append(0, intact - failed))[:-1].argmin()])


def is_withdrawn(evidence: Evidence, rows: Loads, trigger: Trigger) -> bool:
    """Tell whether the load has returned to that of an intact mooring, so that the position was at fault."""
    start, short = max(trigger.row_after(rows), SHORTEST + SKIPPED), HORIZONS[1]
    end = min(len(rows), start + HORIZONS[-1])
    if end < start + 2 * short:
        return False
    since = Windows(rows).steps(np.array([start + short]), short, later=end - start - short)
    return bool(evidence.step_odds(since, short)[0, trigger.hypothesis] < -_WITHDRAWAL_ODDS)


def _probabilities(evidence: Evidence, rows: Loads, trigger: Trigger) -> Floats:
    """Return the probability of each hypothesis, by the horizon with the strongest evidence."""
    windows, hypotheses = Windows(rows), evidence.hypotheses
    group = np.array(evidence.groups[int(hypotheses[trigger.hypothesis].argmax())])
    odds = np.where(hypotheses[:, group - 1].any(axis=1), evidence.priors, -np.inf)
    odds[trigger.hypothesis] += 1e-6
    start = max(trigger.row_after(rows), SHORTEST + SKIPPED)
    for horizon in (horizon for horizon in HORIZONS if start + horizon <= len(rows)):
        steps = windows.steps(np.array([start + horizon]), horizon)
        odds = max(odds, evidence.step_odds(steps, horizon)[0], key=np.max)
    return np.asarray(scipy.special.softmax(odds))


def diagnosis(evidence: Evidence, rows: Loads, trigger: Trigger) -> Failure:
    """Name the failed lines.

    The checks cannot see a wrong sign of the yaw in a head sea. So if the other motions by themselves point to a line
    that the yaw clears, both answers count equally.
    """
    after, hypotheses = trigger.row_after(rows), evidence.hypotheses
    without_yaw = replace(rows, lacks_low_frequency=rows.lacks_low_frequency | _IS_YAW)
    probabilities, by_the_rest = (_probabilities(evidence, view, trigger) for view in (rows, without_yaw))
    if by_the_rest.max() > _SURE and probabilities[by_the_rest.argmax()] < _LEAST_CHANCE:
        probabilities = (probabilities + by_the_rest) / 2
    chances, lines = probabilities @ hypotheses, 1 + np.flatnonzero(hypotheses[probabilities.argmax()])
    return Failure(
        lines=tuple(lines.tolist()),
        chances={line: float(chance) for line, chance in enumerate(chances, 1) if chance >= _LEAST_CHANCE},
        group=evidence.groups[lines[0] - 1],
        at=trigger.at - STEP / 2,
        earliest=float(rows.time[max(after - SKIPPED // 2 - 1, 0)]) - STEP,
        found_at=trigger.found_at,
    )
