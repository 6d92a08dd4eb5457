"""Keep the pipeline's accumulators in the monitor's database, with a checkpoint for each minute.

The totals can go back to a checkpoint and work forward again. That one move serves for a restart, and for a line
failure that is found some minutes after it happened.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import BaseModel

from moorsense.errors import InputError
from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.accumulators import Accumulators
from moorsense.integrity.bins import Bins
from moorsense.integrity.events import Event, cell_events
from moorsense.integrity.pipeline import TAIL, StationRows, TensionStage
from moorsense.monitor.doubts import Doubts
from moorsense.monitor.readings import RecentReadings
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import KEPT, Recent, pieces
from moorsense.monitor.storage.store import BIN, Store
from moorsense.tension.fusion.fusing import TensionFusion
from moorsense.tension.tracking.tracked import TrackedMooring

_SAVED_EVERY = 60.0
"""[s] between checkpoints."""
_HELD, _SHORTEST_FUSED, _FUSED_OVER = 60.0, 300.0, 1800.0
"""[s] of later rows that fusing waits for, of the first rows that it takes, and of earlier rows that it looks at."""


class FailedLine(BaseModel, frozen=True):
    """A line that was found to have failed, as the database holds it."""

    line: int
    at: float
    """[s] from which it is missing."""
    until: float | None = None
    """[s] at which it was put back in service."""
    alarm: str
    """The subject of its alarm."""
    candidates: tuple[int, ...]
    event: Event | None = None


class RunningTotals:
    """Runs the tension stage on the motion estimate as it comes, and counts and stores its rows every 10 s.

    `on_rows` is called with all new rows at once, before they are counted. Where lines have sensors, rows are counted
    a minute or two later, once they can be fused. Until then they have the last slow correction.

    Attributes
    ----------
    tracked : TrackedMooring
        The mooring that new rows are estimated for, from the next `rework` on.
    cell_faults : dict
        What was last found wrong with each line's load cell.
    """

    def __init__(
        self,
        site: Site,
        store: Store,
        recent: Recent[MotionEstimate],
        doubts: Doubts,
        readings: RecentReadings,
        tracked: TrackedMooring,
        on_rows: Callable[[StationRows], None],
    ) -> None:
        self._site, self._store, self._recent, self._doubts, self._on_rows = site, store, recent, doubts, on_rows
        self._readings, self.tracked, self.cell_faults = readings, tracked, dict[int, str]()
        self._earlier, self._correction = list[StationRows](), np.zeros(len(site.methods.stations))
        self.origin, self.counted_until = 0, 0.0
        """[us] since 1970 of the first row ever, and [s] from then."""
        self.accumulators = Accumulators(site.methods.stations, BIN, 0, site.config.watch_circle)
        self.stage, self._uncounted = self._stage(0, np.inf, []), list[StationRows]()
        own = self.accumulators.checkpoint()
        self._checkpoints = deque(store.reader.documents("totals") or [own | {"until": 0.0}])
        stored = self._checkpoints[-1]
        has_its_curves = all(old in (None, new) for old, new in zip(stored["curves"], own["curves"], strict=False))
        if not has_its_curves or list(stored["tallies"]) != list(own["tallies"]):
            raise InputError(
                f"the totals in {store.reader.path} are those of other lines or segments, curves or tension model. "
                "Name a new database, and give the damage so far as prior_damage"
            )

    @property
    def earliest(self) -> float:
        """The time [s] to which the totals can go back."""
        return float(self._checkpoints[0]["until"])

    def failed_at(self, time: float, failed: Sequence[FailedLine]) -> frozenset[int]:
        """Return the lines that are missing at a time [s]."""
        found = (one.line for one in failed if one.at <= time and (one.until is None or time < one.until))
        return frozenset((*found, *self._site.config.lost_lines))

    def _stage(self, start: float, end: float, failed: Sequence[FailedLine]) -> TensionStage:
        site, missing = self._site, self.failed_at(start, failed)
        clock, shifts, failing = site.clock(self.origin), self.tracked.shifts, self.failed_at(end, failed) - missing
        return TensionStage(site.methods, site.sampling, clock, missing, start, end, shifts, self._recall, failing)

    def _recall(self, start: float, end: float) -> MotionEstimate:
        return self._doubts.flagged(self._recent.between(start, end))

    def push(self, estimate: MotionEstimate | None) -> None:
        """Take the next rows of the motion estimate, or None at their end."""
        if len(rows := self.stage.push(None if estimate is None else self._doubts.flagged(estimate))):
            self._uncounted.append(rows)
            lines, change = rows.low.shape[1], self._correction * self._readings.are_of_lines(rows.time[0])
            moved: dict[str, Any] = {
                "tension": rows.tension + change,
                "low": rows.low + change[:lines],
                "high": rows.high + change[:lines],
            }
            self._on_rows(replace(rows, **moved) if change.any() else rows)

    def rework(self, since: float, failed: Sequence[FailedLine]) -> None:
        """Go back to the last checkpoint before `since` [s], and work forward through all the motion that has come."""
        while len(self._checkpoints) > 1 and self._checkpoints[-1]["until"] > since:
            self._checkpoints.pop()
        accumulators = Accumulators(self._site.methods.stations, BIN, 0, self._site.config.watch_circle)
        accumulators.restore(self._checkpoints[-1])
        self.accumulators, self.counted_until, self._uncounted = accumulators, self._checkpoints[-1]["until"], []
        self._earlier = []
        for table in ("estimates", "history", "intervals", "events"):
            self._store.delete(table, self.counted_until, np.inf)
        self._store.delete("totals", np.nextafter(self.counted_until, np.inf), np.inf)
        changes = {time for one in failed for time in (one.at, one.until) if time and time > self.counted_until}
        for start, end in pairwise([self.counted_until, *sorted(changes), np.inf]):
            self.stage = self._stage(start, end, failed)
            for estimate in pieces(self._recent.between(start - self._site.methods.lead, end + TAIL)):
                self.push(estimate)
            if end < np.inf:
                self.push(None)

    def finish(self, last: MotionEstimate) -> None:
        """Count the last rows. They lack their look-ahead, so the checkpoint comes first, and a restart redoes them."""
        self.count()
        self._save()
        self._recent.add(last)
        self.push(last)
        self.push(None)
        self.count(is_end=True)

    def count(self, *, is_end: bool = False) -> None:
        """Count and store the rows of all whole bins."""
        if not self._uncounted:
            return
        first, last = self._uncounted[0].time[0], self._uncounted[-1].time[-1]
        is_fused, until = self._readings.are_of_lines(first), float(last + 1e-6 if is_end else BIN * (last // BIN))
        if is_fused and not is_end:
            until = _HELD * (last // _HELD - 1) if self._earlier or last - first > _SHORTEST_FUSED else -np.inf
        if until <= first:
            return
        rows = StationRows.joined(self._uncounted)
        count = int(np.searchsorted(rows.time, until))
        self._uncounted = [rows[count:]] if count < len(rows) else []
        rows = self._fused(rows, count) if is_fused else rows
        self.accumulators.push(rows[:count])
        if is_end:
            self.accumulators.finish()
        self._store_rows(rows[:count])
        self.counted_until = until
        if not is_end and until - self._checkpoints[-1]["until"] >= _SAVED_EVERY:
            self._save()

    def _fused(self, rows: StationRows, count: int) -> StationRows:
        """Fuse the first so many rows with their lines' sensors, in the light of the rows before and after them."""
        whole = StationRows.joined([*self._earlier, rows])
        first, fusion = len(whole) - len(rows), TensionFusion(self.tracked, is_log=self._site.sampling.is_log)
        motion, measured = self._recent.between(whole.time[0], np.inf), self._readings.at(whole.time)
        fused = whole.fused(fusion, motion, measured, self._site.methods.station_lines)[first : first + count]
        counted = whole[: first + count]
        self._earlier = [counted[counted.time > counted.time[-1] - _FUSED_OVER]]
        latest = fused.time > fused.time[-1] - _HELD
        self._correction = np.nan_to_num(fused.tension - rows.tension[:count])[latest].mean(axis=0)
        events = (
            one for one in cell_events(fusion.findings) if one.end >= fused.time[0] and one.start <= fused.time[-1]
        )
        self.accumulators.events += (own := [replace(one, start=max(one.start, fused.time[0])) for one in events])
        lasting = (one for one in own if one.end > max(fused.time[-1] - _HELD, one.start))
        self.cell_faults = {one.line: one.kind.removeprefix("load cell ") for one in lasting if one.line}
        return fused

    def _store_rows(self, rows: StationRows) -> None:
        """Store the rows as they are shown, and take the accumulators' events away into the database."""
        fairleads, totals = rows.fairleads(), self.accumulators
        table = np.column_stack([*fairleads, rows.flags]).astype("<f4")
        self._store.put("estimates", rows.time[0], rows.time[-1], rows.time.astype("<f8").tobytes(), table.tobytes())
        bins = Bins.of_rows(rows.time, rows.seconds, *fairleads).widened(BIN, 0)
        measured = Bins.of_rows(rows.time, rows.seconds, *[rows.measured] * 3).widened(BIN, 0).highest
        tables = {
            "history": (bins.lowest, bins.mean, bins.highest),
            "intervals": (bins.interval_low, bins.interval_high, measured),
        }
        for name, figures in tables.items():
            for time, own in zip(np.maximum(bins.time, self.counted_until), np.stack(figures, axis=1), strict=True):
                self._store.put(name, time, own.astype("<f4").tobytes())
        if totals.events:
            self._store.put_json("events", rows.time[-1], list(map(asdict, totals.events)))
        totals.events, totals.tension_bins, totals.offset_bins = [], [], []

    def _save(self) -> None:
        self._checkpoints.append(checkpoint := self.accumulators.checkpoint() | {"until": self.counted_until})
        self._store.put_json("totals", self.counted_until, checkpoint)
        oldest = self.counted_until - KEPT + self._site.methods.lead
        while len(self._checkpoints) > 1 and self._checkpoints[0]["until"] < oldest:
            self._checkpoints.popleft()
        self._store.delete("totals", -np.inf, self._checkpoints[0]["until"])
