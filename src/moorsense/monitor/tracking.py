"""Track the mooring live. The summaries of all time are stored, so the verdicts are those of an assessment."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.claims import with_flags
from moorsense.monitor.doubts import Doubts
from moorsense.monitor.readings import RecentReadings
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import Recent
from moorsense.monitor.storage.store import Reader, Store
from moorsense.monitor.totals import FailedLine
from moorsense.tension.tracking.residuals import Residuals
from moorsense.tension.tracking.summaries import WINDOW, Summaries, against_tracking, summaries_of
from moorsense.tension.tracking.tracked import TrackedMooring

_LAG = 330.0
"""[s] that a window waits, for the checks and the failure detector to have seen its motion."""
_WINDOWS_A_SEARCH, _MOST_WAITING = 500, 6
"""A search is made for each new window until there are so many, and later at least for so many new ones."""
_COMPLEX = ("wind", "current")


def _as_json(window: Summaries) -> dict[str, Any]:
    """Return one window's fields in a form that JSON holds, without those that are not known at all."""
    fields = {name: values[0] for name, values in vars(window).items() if np.isfinite(values).any()}
    fields |= {name: np.array([fields[name].real, fields[name].imag]) for name in _COMPLEX if name in fields}
    return {name: np.where(np.isfinite(values), values, np.array(None)).tolist() for name, values in fields.items()}


def stored_summaries(reader: Reader, sensors: int) -> Summaries:
    """Read all the stored windows."""
    documents, columns = reader.documents("windows") if reader.has_table("windows") else [], dict[str, Any]()
    for name, empty in vars(Summaries.none(sensors)).items():
        shape = (2,) if name in _COMPLEX else empty.shape[1:]
        values = np.array([one.get(name, np.full(shape, np.nan)) for one in documents], float).reshape(-1, *shape)
        columns[name] = values @ [1, 1j] if name in _COMPLEX else values
    return Summaries(**columns)


def while_intact(windows: Residuals, failed: Iterable[FailedLine]) -> Residuals:
    """Return the windows in which no line had failed."""
    is_intact = np.ones(len(windows), bool)
    for one in failed:
        is_intact &= (windows.end < one.at) | (windows.time > (one.until or math.inf))
    return windows[is_intact]


class LiveTracking:
    """Sums up each five minutes of a monitor's data, and searches all that it has for changes."""

    def __init__(
        self, site: Site, store: Store, recent: Recent[MotionEstimate], readings: RecentReadings, doubts: Doubts
    ) -> None:
        self._site, self._store, self._recent, self._readings, self._doubts = site, store, recent, readings, doubts
        self._tracker, self._origin = site.methods.tracker(site.config.lost_lines), 0
        self._windows = self._residuals(Summaries.none(2 * len(site.methods.lines)))
        self._done, self._searched = 0.0, 0
        self.tracked = self._tracker.track(self._windows)

    def _residuals(self, summaries: Summaries) -> Residuals:
        return self._tracker.residuals(summaries, self._site.clock(self._origin))

    def resume(self, origin: int, failed: Sequence[FailedLine]) -> TrackedMooring:
        """Take up the stored windows, whose times count from the `origin` [us since 1970]."""
        self._origin = origin
        stored = stored_summaries(self._store.reader, 2 * len(self._site.methods.lines))
        self._windows, self._done = self._residuals(stored), float(stored.time.max(initial=-WINDOW)) + WINDOW
        return self.search(failed)

    def search(self, failed: Sequence[FailedLine]) -> TrackedMooring:
        """Track the mooring through all the windows so far."""
        self.tracked, self._searched = self._tracker.track(while_intact(self._windows, failed)), len(self._windows)
        return self.tracked

    def sum_up(self, last: MotionEstimate | None = None) -> bool:
        """Store the windows that are complete, and tell whether a search is due. `last` are the very last rows."""
        is_end = last is not None
        latest = self._recent.latest - _LAG if last is None else last.time.max(initial=self._recent.latest) + 1
        if latest >= self._done + WINDOW:
            start, self._done = self._done, WINDOW * (latest // WINDOW)
            rows = with_flags(self._recent.between(start, self._done), filter(against_tracking, self._doubts.all))
            new = summaries_of(rows, self._readings.at(rows.time), self._site.methods.best_known, 0.0)
            for row in range(len(new)):
                self._store.put_json("windows", float(new.time[row]), _as_json(new[row : row + 1]))
            self._windows = Residuals.joined([self._windows, self._residuals(new)])
        needed = 1 if is_end else min(1 + self._searched // _WINDOWS_A_SEARCH, _MOST_WAITING)
        return len(self._windows) - self._searched >= needed
