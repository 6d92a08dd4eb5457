"""Track the mooring of one case, and find its line failures in the light of that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from moorsense.integrity.archive.partitions import Partition
from moorsense.integrity.failure.confirmation import CaseFailures, MotionSummary, failures_of
from moorsense.integrity.methods import Methods
from moorsense.tension.tracking.summaries import WINDOW, Summaries
from moorsense.tension.tracking.tracked import TrackedMooring


def _tracked(
    methods: Methods, partitions: Sequence[Partition], summaries: Sequence[MotionSummary], failures: CaseFailures
) -> TrackedMooring:
    """Track a case's mooring up to its first line failure, after which it stays as it was."""
    windows, tracker = Summaries.joined([one.windows for one in summaries]), methods.tracker(failures.given)
    is_intact = windows.time + WINDOW < min(failures.failed_at.values(), default=np.inf)
    return tracker.track(tracker.residuals(windows[is_intact], partitions[0].record(0, 0)))


def as_installed(methods: Methods, tracked: TrackedMooring) -> Methods | None:
    """Return the methods with the mooring as it was at the start, if that was found to be unlike its description."""
    first = tracked.as_at_the_start()
    return replace(methods, floater=first.floater(methods.floater)) if first.moved_lines else None


def failures_and_changes(
    methods: Methods, given: tuple[int, ...], partitions: Sequence[Partition], summaries: Sequence[MotionSummary]
) -> tuple[CaseFailures, TrackedMooring]:
    """Find a case's line failures and track its mooring. The `given` lines are missing from the start.

    No line is suspected for the hull's offset if a change of the mooring accounts for that.
    """
    failures = failures_of(methods, given, partitions, summaries)
    tracked = _tracked(methods, partitions, summaries, failures)
    if methods.failure and (installed := as_installed(methods, tracked)):
        failures = failures_of(installed, given, partitions, summaries)
    return replace(failures, suspects=()) if tracked.moved_lines else failures, tracked
