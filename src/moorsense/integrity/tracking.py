"""Track the mooring of one case, and find its line failures in the light of that."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from moorsense.integrity.archive.partitions import Partition
from moorsense.integrity.failure.confirmation import CaseFailures, MotionSummary, failures_of
from moorsense.integrity.methods import Methods
from moorsense.tension.tracking.summaries import WINDOW, Summaries
from moorsense.tension.tracking.tracked import TrackedMooring


def as_installed(methods: Methods, tracked: TrackedMooring) -> Methods | None:
    """Return the methods with the mooring as it was at the start, if that was found to be unlike its description."""
    first = tracked.as_at_the_start()
    return replace(methods, floater=first.floater(methods.floater)) if first.moved_lines else None


def failures_and_changes(
    methods: Methods,
    given: tuple[int, ...],
    earlier: Sequence[Summaries],
    partitions: Sequence[Partition],
    summaries: Sequence[MotionSummary],
) -> tuple[CaseFailures, TrackedMooring, Summaries]:
    """Find a case's line failures, and track its mooring up to the first. Return those, and the tracker's windows.

    The `given` lines are missing from the start, and `earlier` are the windows of the periods before. No line is
    suspected for the hull's offset if a change of the mooring accounts for that.
    """
    failures, tracker = failures_of(methods, given, partitions, summaries), methods.tracker(given)
    windows = Summaries.joined([*earlier, *(one.windows for one in summaries)])
    windows = windows[windows.time + WINDOW < min(failures.failed_at.values(), default=np.inf)]
    tracked = tracker.track(tracker.residuals(windows, partitions[0].record(0, 0)))
    if methods.failure and (installed := as_installed(methods, tracked)):
        failures = failures_of(installed, given, partitions, summaries)
    return replace(failures, suspects=()) if tracked.moved_lines else failures, tracked, windows
