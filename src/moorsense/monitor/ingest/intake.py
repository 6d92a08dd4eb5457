"""Parse, time and order the lines from all sources, and give them out as rows of raw motion."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError
from moorsense.estimation.sampling import check_signs
from moorsense.monitor.ingest.pacing import Pacer
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import Frame
from moorsense.monitor.storage.store import Store
from moorsense.records.channels import MOTIONS, tension_channel
from moorsense.records.mending import Mender, mended_motions
from moorsense.records.telegrams import sequence
from moorsense.records.telegrams.coarse_clock import LiveSpacing
from moorsense.records.telegrams.own_clock import OwnClock
from moorsense.records.telegrams.sentences import parse_telegram
from moorsense.records.telegrams.stamps import SECOND
from moorsense.records.telegrams.telegram import Rejected, Telegram

_STEP = 2 * SECOND
"""[us]: the least change of the computer's clock that counts as a step. This project's own choice."""
_STEADY = 60.0
"""[s] for which a step forwards has to last before it is followed. This project's own choice."""
_PAUSE = 5 * SECOND
"""[us] left after the last stored row, if the computer's clock lies before that. This project's own choice."""
_BLOCK = 30.0
"""[s] of stored rows that are read at once, to recognise telegrams that are sent again. This project's own choice."""


class ArrivalClock:
    """A clock that runs steadily whatever the computer's does, and follows that only forwards.

    It starts later than `after` [us since 1970].
    """

    def __init__(self, after: int | None) -> None:
        self._last = after or 0
        wall = time.time_ns() // 1000
        self._offset = (wall if wall > self._last else self._last + _PAUSE) - time.monotonic_ns() // 1000
        self._behind_since: float | None = None

    def now(self) -> int:
        """Return the time [us since 1970], which is later at every call."""
        self._last = max(time.monotonic_ns() // 1000 + self._offset, self._last + 1)
        return self._last

    def lead(self) -> int:
        """Return the lead [us] over the computer's clock, or 0 if it is small. After a minute behind, catch up."""
        lead = time.monotonic_ns() // 1000 + self._offset - time.time_ns() // 1000
        self._behind_since = (self._behind_since or time.monotonic()) if lead < -_STEP else None
        if self._behind_since and time.monotonic() - self._behind_since > _STEADY:
            self._offset -= lead
        return lead if abs(lead) > _STEP else 0


class Intake:
    """The meeting point of all sources. Any thread may hand in lines, and one thread takes the rows.

    `on_cells` is called at once with the times [s since 1970] and the readings (rows, lines) [N] of any load cells.

    Attributes
    ----------
    origin, latest : int or None
        [us since 1970] of the first row that the monitor ever had, and of the newest.
    stored_until : float or None
        [s] from the origin to the last row that was stored before this start.
    lines : int
        The number of lines that have come.
    wait : float
        [s] for which rows are held here.
    heard : dict
        When [s on the monotonic clock] each sensor last gave a sample.
    taken_at : float
        When, on that clock, any row was last given out.
    wrong_signs : str
        Why the MRU's telegrams are rejected, if their signs are not those described.
    signal : threading.Event
        Set when there may be rows to take.
    """

    def __init__(self, site: Site, store: Store, on_cells: Callable[[Floats, Floats], None] = lambda *_: None) -> None:
        self._on_cells, self._cells = on_cells, [tension_channel(line) for line in site.methods.lines]
        self._beside: sequence.Row | None = None
        self._site, self._store, self._channels = site, store, site.channels
        self.origin: int | None = store.reader.meta("origin")
        self.stored_until, self.latest = store.reader.latest(), None
        if self.origin is not None and self.stored_until is not None:
            self.latest = self.origin + round(1e6 * self.stored_until)
        self.counts, self.clock, self.signal = Counter[str](), ArrivalClock(self.latest), threading.Event()
        self._spacing = LiveSpacing(site.sensors.values())
        self.sequence = sequence.RowAssembler(self.counts, is_stored=self._is_stored, after=self.latest)
        self._pacer, self._stored_block = Pacer(site.sensors, self.counts), lru_cache(9)(self._read_block)
        self._own_clock = OwnClock(self.clock.now(), self.counts) if site.config.clock == "telegrams" else None
        self._lock, self._replayed = threading.Lock(), list[tuple[Integers, Floats]]()
        self.heard: dict[str, float] = {}
        self.taken_at = -math.inf
        self.lines, self.wait, self.wrong_signs = 0, 0.0, ""
        self._mended = mended_motions(site.config.reading)
        self._mender = Mender(site.config.reading, site.sampling.step)
        if absent := [name for name in self._mended if name not in self._channels]:
            raise InputError(f"the sensors give no {absent[0]} to mend. Describe them in the floater's `sensors`")

    def _parsed(self, line: str, only: Collection[str], source: str) -> Telegram:
        """Parse a line, or raise `Rejected`. A report on quality always passes `only`, as it may qualify the rest."""
        telegram = parse_telegram(line)
        if only and telegram.kind not in (*only, "quality"):
            raise Rejected("other sentence")
        if (unit := self._site.floater.sensors.motion_unit) and self.sequence.unit in (None, telegram.kind):
            try:
                check_signs(unit, telegram.kind)
            except InputError as error:
                self.wrong_signs = str(error)
                raise Rejected("another sensor") from None
        return replace(telegram, source=source)

    def _read_block(self, number: int) -> Frame:
        stored = self._store.reader.motion(self._channels, _BLOCK * number - 1, _BLOCK * (number + 1) + 1)
        return Frame.joined([Frame.none(len(self._channels)), *stored])

    def _is_stored(self, stamp: int, values: Mapping[str, float]) -> bool:
        """Tell whether a telegram of this time [us since 1970] is stored already. One equal value proves nothing."""
        own = {self._channels.index(name): value for name, value in values.items() if name in self._channels}
        if self.origin is None or len(own) < 2:
            return False
        seconds = (stamp - self.origin) / 1e6
        rows = self._stored_block(math.floor(seconds / _BLOCK))
        stored = rows.values[np.abs(rows.time - seconds) < 1e-3][:, list(own)]
        is_mended = [self._channels[column] in self._mended for column in own]  # and so not stored as it came
        same = np.where(is_mended, np.isfinite(stored), stored == list(own.values()))
        return bool((same.sum(axis=1) >= min(len(own), 3)).any())

    def _timed(self, telegram: Telegram, now: int) -> list[Telegram]:
        """Take a telegram that arrived `now` [us since 1970], and return those whose time is known by now."""
        is_paced = telegram.stamp is None and not self._own_clock
        self.wait = (sequence.HOLD + self._pacer.wait * is_paced) / 1e6 + self._mender.delay
        if telegram.stamp is not None:
            return [self._spacing.timed(telegram)]
        return self._own_clock.push(telegram) if self._own_clock else self._pacer.push(now, telegram)

    def receive(self, lines: Sequence[str], only: Collection[str] = (), source: str = "") -> None:
        """Take lines that arrived together from one source. `only` lists the kinds of telegram to keep, if not all."""
        telegrams, rejected = [], []
        for line in filter(str.strip, lines):
            try:
                telegrams.append(self._parsed(line, only, source))
            except Rejected as why:
                rejected.append(str(why))
        with self._lock:
            self.counts.update(rejected)
            self.lines += len(telegrams) + len(rejected)
            now = self.clock.now()
            for timed in (one for telegram in telegrams for one in self._timed(telegram, now)):
                self.sequence.push(timed.stamp or 0, timed)
        if telegrams:
            self.signal.set()
        if read := [one.values for one in telegrams if not one.values.keys().isdisjoint(self._cells)]:
            readings = np.array([[values.get(name, math.nan) for name in self._cells] for values in read])
            self._on_cells(np.full(len(read), now / 1e6), readings)

    def receive_rows(self, stamps: Integers, values: Floats) -> None:
        """Take the rows (rows, channels) of a replay in SI, with their times [us since 1970]."""
        with self._lock:
            self._replayed.append((stamps, values))
        self.signal.set()
        self._on_cells(stamps / 1e6, values[:, [self._channels.index(name) for name in self._cells]])

    def telegram_counts(self) -> dict[str, int]:
        """Count the lines so far, by what became of them."""
        with self._lock:
            return dict(+self.counts)

    def _in_rows_of_motion(self, rows: Iterable[sequence.Row]) -> Iterator[sequence.Row]:
        """Move other instruments' readings into the next row of six motions, so that they leave no holes in those."""
        for stamp, row in rows:
            if self._beside and stamp - self._beside[0] > 3e6 * self._site.sampling.step:  # the motion has stopped
                yield self._beside
                self._beside = None
            since, waiting = self._beside or (stamp, {})
            self._beside = (since, waiting | row) if row.keys().isdisjoint(MOTIONS) else None
            if not self._beside:
                yield stamp, waiting | row

    def take(self, *, is_end: bool = False) -> Frame | None:
        """Give out the rows that are ready, if any. With `is_end`, none is held back."""
        with self._lock:
            for one in (self._own_clock or self._pacer).finish() if is_end else ():
                self.sequence.push(one.stamp or 0, one)
            parts, self._replayed = self._replayed, []
            taken = self.sequence.take(is_end=is_end)
            taken = taken if self._site.sampling.is_log else list(self._in_rows_of_motion(taken))
            if rows := [(stamp, row) for stamp, row in taken if not row.keys().isdisjoint(self._channels)]:
                table = [[row.get(name, math.nan) for name in self._channels] for _, row in rows]
                parts.append((np.array([stamp for stamp, _ in rows]), np.array(table)))
        if not parts:
            return self._mend(Frame.none(len(self._channels)), is_end=is_end)
        stamps, values = (np.concatenate(part) for part in zip(*parts, strict=True))
        if self.origin is None:
            self.origin = int(stamps[0])
            self._store.put_json("meta", "origin", self.origin)
        for name in ("draft", "water_level"):
            if getattr(self._site.config, name) is not None:
                values[:, self._channels.index(name)] = getattr(self._site.config, name)
        for sensor, (channels, _) in self._site.sensors.items():
            if np.isfinite(values[:, [self._channels.index(name) for name in channels]]).all(axis=1).any():
                self.heard[sensor] = time.monotonic()
        self.latest, self.taken_at = int(stamps[-1]), time.monotonic()
        return self._mend(Frame(time=(stamps - self.origin) / 1e6, values=values), is_end=is_end)

    def _mend(self, frame: Frame, *, is_end: bool) -> Frame | None:
        """Mend the motions as the configuration asks, and return the rows that wait for no late sample, if any."""
        if self._mended:
            padded = np.column_stack([frame.values, np.full(len(frame), np.nan)])
            columns = [self._channels.index(name) if name in self._channels else -1 for name in MOTIONS]
            time, rows = self._mender.push(frame.time, np.hstack([padded[:, columns], padded]), is_last=is_end)
            rows[:, 6:][:, columns] = rows[:, :6].copy()
            frame = Frame(time=time, values=rows[:, 6:-1])
        return frame if len(frame) else None
