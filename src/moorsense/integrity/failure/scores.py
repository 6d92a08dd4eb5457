"""Score the line-failure detector's trials, with exact 95 % confidence intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from moorsense.integrity.failure.low_frequency import REACH
from moorsense.integrity.failure.trials import IN_TIME, FailureTrial


@dataclass(frozen=True, kw_only=True)
class Share:
    """A proportion of trials, with its Clopper-Pearson interval.

    Attributes
    ----------
    count, of : int
        The number of successes, and of trials.
    low_percent, high_percent : float
        The ends [%] of the 95 % confidence interval.

    References
    ----------
    Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits illustrated in the case of the
    binomial. Biometrika 26, 404-413.
    """

    count: int
    of: int
    low_percent: float
    high_percent: float


def _share(outcomes: Sequence[bool]) -> Share:
    low, high = scipy.stats.binomtest(sum(outcomes), len(outcomes)).proportion_ci(0.95) if outcomes else (0, 1)
    return Share(count=sum(outcomes), of=len(outcomes), low_percent=100 * float(low), high_percent=100 * float(high))


@dataclass(frozen=True, kw_only=True)
class FailureScore:
    """The detector's performance in a set of trials.

    Attributes
    ----------
    found : Share
        The failures that were found within 30 minutes.
    right_group, right_line, among_candidates : Share
        Of those, the ones for which the group was right, the line was right, and the line was among those to inspect.
    median_delay_s, worst_timing_s : float or None
        The median time [s] from a failure to its alarm, and the largest error [s] in the time of a failure.
    false_alarms : int
        The alarms with no failure, before it, too late, or after the first.
    intact_days : float
        The simulated time [days] of the runs without a failure.
    false_alarms_a_year : tuple of float, or None
        The 95 % confidence interval of the Poisson rate [1/year].
    disturbances : int
        The squalls, position jumps or shifts in the runs without a failure.
    not_simulated : int
        The trials that could not be simulated, which count towards nothing else.
    false_suspicions : int
        The runs without a failure in which the hull's offset was as if a line were missing.
    """

    found: Share
    right_group: Share
    right_line: Share
    among_candidates: Share
    median_delay_s: float | None
    worst_timing_s: float | None
    false_alarms: int
    intact_days: float
    false_alarms_a_year: tuple[float, float] | None
    disturbances: int
    not_simulated: int
    false_suspicions: int = 0


def failure_score(trials: Sequence[FailureTrial]) -> FailureScore:
    """Compute the detection and false-alarm rates of a set of trials.

    Parameters
    ----------
    trials : sequence of FailureTrial
        The outcomes from `try_detector`.

    Returns
    -------
    FailureScore
        The rates with their 95 % confidence intervals, and the delays [s].
    """
    run = [trial for trial in trials if trial.duration]
    broken, intact = [t for t in run if t.line], [t for t in run if not t.line]
    alarms = [(t, next((f for f in t.found if t.at < f.found_at <= t.at + IN_TIME + REACH), None)) for t in broken]
    hits = [(trial, failure) for trial, failure in alarms if failure]
    false, days = sum(len(t.found) for t in run) - len(hits), sum(t.duration for t in intact) / 86_400
    low, high = np.nan_to_num(scipy.stats.gamma.ppf([0.025, 0.975], [false, false + 1])) * 365.25 / (days or np.inf)
    return FailureScore(
        found=_share([failure is not None for _, failure in alarms]),
        right_group=_share([trial.line in failure.group for trial, failure in hits]),
        right_line=_share([(trial.line,) == failure.lines for trial, failure in hits]),
        among_candidates=_share([trial.line in failure.chances for trial, failure in hits]),
        median_delay_s=float(np.median([f.found_at - t.at for t, f in hits])) if hits else None,
        worst_timing_s=max((abs(f.at - t.at) for t, f in hits), default=None),
        false_alarms=false,
        intact_days=days,
        false_alarms_a_year=(float(low), float(high)) if days else None,
        disturbances=sum(trial.disturbances for trial in intact),
        not_simulated=len(trials) - len(run),
        false_suspicions=sum(bool(trial.suspects) for trial in intact),
    )
