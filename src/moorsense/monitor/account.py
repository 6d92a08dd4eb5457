"""Tension as it comes, and its running totals. It can go back to an earlier minute and work forward again.

That one move serves for a restart, and for a failure that is found some minutes after it happened.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import BaseModel

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.fatigue.tally import Tally
from moorsense.integrity.bins import Bins
from moorsense.integrity.follower import Follower
from moorsense.integrity.ledger import Block
from moorsense.integrity.shifts import seconds_of
from moorsense.monitor.frames import KEPT, Frame, Recent
from moorsense.monitor.site import Site
from moorsense.monitor.store import BIN, Store
from moorsense.tension.estimator import Rows

_SAVED_EVERY, _TAIL = 60.0, 30.0  # s


class Loss(BaseModel, frozen=True):
    line: int
    at: float
    until: float | None = None
    """[s] at which it was put back in service."""
    alarm: str
    """The subject of its alarm."""
    candidates: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Shown:
    """The newest rows."""

    block: Block
    fairleads: Floats
    """(rows, 3 * lines): the tensions, then the low and the high ends of their bands."""


class Account:
    def __init__(self, site: Site, store: Store, recent: Recent, on_rows: Callable[[Shown], None]) -> None:
        self._site, self._store, self._recent, self._on_rows = site, store, recent, on_rows
        self._lines, self.origin = len(site.methods.lines), 0
        self.follower = self._follower(0, [])
        self._pending: list[Shown] = []
        self._from = self.booked_until = 0.0
        self.tallies = [Tally(place.curve) for place in site.places]
        self.covered, self.highest = np.zeros(self._lines), np.zeros(self._lines)
        """[s] and [N] at each fairlead."""
        self._saved = deque(store.reader.documents("totals") or [self._totals()])
        stored, own = self._saved[-1], self._totals()
        is_same = all(old in (None, new) for old, new in zip(stored["curves"], own["curves"], strict=False))
        if not is_same or list(stored["tallies"]) != list(own["tallies"]):
            raise InputError(
                f"{store.reader.path}: its totals are those of other lines or segments, curves or tension model. "
                "Name a new database, and give the damage so far as prior_damage"
            )

    def lost_at(self, time: float, losses: Sequence[Loss]) -> frozenset[int]:
        found = (loss.line for loss in losses if loss.at <= time and (loss.until is None or time < loss.until))
        return frozenset((*found, *self._site.config.lost_lines))

    def _follower(self, time: float, losses: Sequence[Loss]) -> Follower:
        return Follower(self._site.methods, self._site.places, self._site.step, self.lost_at(time, losses))

    def _totals(self) -> dict[str, Any]:
        tallies = zip(self._site.places, self.tallies, strict=True)
        return {
            "until": self.booked_until,
            "tallies": {
                place.channel: [*tally.closed.tolist(), *tally.counter.residue.tolist()] for place, tally in tallies
            },
            "curves": [place.curve and place.curve.name for place in self._site.places],
            "covered": self.covered.tolist(),
            "highest": self.highest.tolist(),
        }

    def _restore(self, totals: dict[str, Any]) -> None:
        for place, tally in zip(self._site.places, self.tallies, strict=True):
            tally.closed, tally.counter.residue = np.split(np.array(totals["tallies"][place.channel]), [2])
        self.covered, self.highest = np.array(totals["covered"]), np.array(totals["highest"])
        self.booked_until, self._pending = totals["until"], []

    def push(self, frame: Frame) -> None:
        self._take(self.follower.rows(self._site.record(frame, self.origin)), np.inf)

    def _take(self, rows: Rows, end: float) -> None:
        if len(rows := rows[(rows.time >= self._from) & (rows.time < end)]):
            block = self.follower.block(rows, np.zeros(len(rows)))
            self._pending.append(Shown(block=block, fairleads=np.hstack(self.follower.fairleads(rows))))
            self._on_rows(self._pending[-1])

    def rework(self, since: float, losses: Sequence[Loss]) -> None:
        """From the last totals that were saved before `since` [s], through all the motion that has come."""
        while len(self._saved) > 1 and self._saved[-1]["until"] > since:
            self._saved.pop()
        self._restore(self._saved[-1])
        for table in ("estimates", "history"):
            self._store.delete(table, self.booked_until, np.inf)
        self._store.delete("totals", np.nextafter(self.booked_until, np.inf), np.inf)
        changes = {time for loss in losses for time in (loss.at, loss.until) if time and time > self.booked_until}
        for start, end in pairwise([self.booked_until, *sorted(changes), np.inf]):
            self.follower, self._from = self._follower(start, losses), start
            for frame in self._recent.between(start - self._site.methods.lead, end + _TAIL).pieces():
                self._take(self.follower.rows(self._site.record(frame, self.origin)), end)
            if end < np.inf:
                self._take(self.follower.rows(None), end)

    def finish(self) -> None:
        """The input has ended. The last rows lack their look-ahead, so a restart will work them out again."""
        self.book()
        self._save()
        self._take(self.follower.rows(None), np.inf)
        self.book(is_end=True)

    def book(self, *, is_end: bool = False) -> bool:
        """Count and store all whole bins. Whether there were any."""
        if not self._pending:
            return False
        last = self._pending[-1].block.time[-1]
        if (until := float(last + 1e-6 if is_end else BIN * (last // BIN))) <= self._pending[0].block.time[0]:
            return False
        block, fairleads = (
            Block.joined([p.block for p in self._pending]),
            np.vstack([p.fairleads for p in self._pending]),
        )
        count, seconds = int(np.searchsorted(block.time, until)), seconds_of(block.time, self._site.interval)
        self._pending = [Shown(block=block[count:], fairleads=fairleads[count:])] if count < len(block) else []
        self._count(block[:count], seconds[:count], fairleads[:count])
        self.booked_until = until
        if not is_end and until - self._saved[-1]["until"] >= _SAVED_EVERY:
            self._save()
        return True

    def _count(self, block: Block, seconds: Floats, fairleads: Floats) -> None:
        for tally, tension in zip(self.tallies, block.smooth.T, strict=True):
            tally.push(tension)
        tension, shown = block.tension[:, : self._lines], fairleads[:, : self._lines]
        self.covered = self.covered + seconds @ np.isfinite(tension)
        self.highest = np.fmax(self.highest, np.fmax.reduce(tension))
        rows = np.column_stack([fairleads, block.flags]).astype("<f4")
        self._store.put("estimates", block.time[0], block.time[-1], block.time.astype("<f8").tobytes(), rows.tobytes())
        bins = Bins.of_rows(block.time, seconds, shown, shown, shown).widened(BIN, 0)
        for time, *figures in zip(
            np.maximum(bins.time, self.booked_until), bins.lowest, bins.mean, bins.highest, strict=True
        ):
            self._store.put("history", time, np.array(figures, "<f4").tobytes())

    def _save(self) -> None:
        self._saved.append(totals := self._totals())
        self._store.put_json("totals", totals["until"], totals)
        while len(self._saved) > 1 and self._saved[0]["until"] < self.booked_until - KEPT + self._site.methods.lead:
            self._saved.popleft()
        self._store.delete("totals", -np.inf, self._saved[0]["until"])
