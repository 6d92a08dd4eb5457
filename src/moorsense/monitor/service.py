"""Run the monitor's threads: sources fill the intake, a writer stores its rows, and the engine processes them.

So input is safe on disk, and a silent sensor is noticed, however long the engine is busy.
"""

import logging
import queue
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

import numpy as np

from moorsense.arrays import Floats
from moorsense.integrity.accumulators import damage_interval
from moorsense.monitor.actions import Action, ActionLog, RefusedError, Request
from moorsense.monitor.alarm_states import Alarm
from moorsense.monitor.alarms import Alarms
from moorsense.monitor.config import MonitorConfig
from moorsense.monitor.engine import Engine
from moorsense.monitor.ingest.intake import Intake
from moorsense.monitor.ingest.sources import Listener
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import Frame, pieces
from moorsense.monitor.storage.store import Store
from moorsense.progress import Progress, silent

STALE_AFTER = 5.0
"""[s] without input that gave a tension, after which the newest one is shown as stale."""
_STORED_EVERY, _CAUGHT_UP_EVERY, _CHECKED_EVERY = 0.5, 1.0, 30.0
"""[s] between two commits of the input, two runs of the engine's slower work, and two checks of the sensors."""
_FURTHEST_AHEAD = 2400.0
"""[s] of a backlog by which the tension may get ahead of the slower work."""
_ENOUGH_LINES, _PROBLEM_SHARE = 100, 0.05
"""A problem is reported once it affects this share of at least so many lines of input."""
_INPUT_PROBLEMS = {
    ("unreadable", "partial", "bad checksum", "no unit"): "cannot be used. Check the sources",
    ("late", "untimed"): "cannot be placed in time. Check that the sources' clocks agree within half a second",
    ("too fast",): "come faster than the sensor's `rate`. Correct that or, for a replay, set `clock: telegrams`",
}
_START_UP, _STEADY = 30.0, 30.0
"""[s] after the start before a sensor is missed, and [s] for which it has to be back before its alarm clears."""
_LONGEST_WAIT = 20.0
"""[s] for which an operator's action waits for the engine, before it is refused."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How a unit shares the processor with the others of its farm.

    Attributes
    ----------
    period : float
        [s] of input that the engine takes at once, if that is more than a sample.
    phase : float
        The share of that period by which this unit's turn comes early.
    slow_work : threading.Lock
        It is held during the slower work, so that only one unit's competes with the newest tensions.
    """

    period: float = 0.0
    phase: float = 0.0
    slow_work: threading.Lock = field(default_factory=threading.Lock)


class Monitor:
    """The live service, which runs between `start` and `stop`.

    `on_change` and `on_alarm` hold the functions to call, from any of its threads.
    """

    def __init__(self, config: MonitorConfig, progress: Progress = silent, schedule: Schedule | None = None) -> None:
        self.site = site = Site.of(config, progress)
        self._schedule, step = schedule or Schedule(), site.sampling.step
        self.wait = step * max(round(self._schedule.period / step) - 1, 0)
        """[s] for which a row may wait for its unit's turn."""
        self.no_seastate, self.store = site.methods.why_no_seastate(progress), Store(config.database)
        self.on_change, self.on_alarm = list[Callable[[], None]](), list[Callable[[Alarm], object]]()
        try:
            self.alarms, self.intake = Alarms(self.store, self._announce), Intake(site, self.store, self._on_cells)
            self.actions = ActionLog(self.store, self.now)
            self.engine = Engine(site, self.store, self.alarms, has_seastate=not self.no_seastate)
            self.listeners = [Listener(source, site, self.intake, self._backlog) for source in config.sources]
        except BaseException:
            self.store.close()
            raise
        self._limits, self.instance = site.limits, secrets.token_hex(8)
        self.publishers: list[threading.Thread] = []
        self._jobs = queue.SimpleQueue[tuple[Frame, float] | Callable[[], None] | None]()
        self._stopping, self._threads = threading.Event(), list[threading.Thread]()
        self._queued = self._processed = 0.0  # s of data
        self._counted = Counter[str]()
        self._was_silent: dict[str, float] = {}
        self.started, self.clock_lead = time.monotonic(), 0
        self.fresh_at: float | None = None
        """When the input of the newest tension came, on the monotonic clock."""
        self.damage: list[float | None] = [None] * len(site.methods.lines)
        self.damage_intervals: list[tuple[float, float] | None] = [None] * len(site.methods.lines)
        self.peak_intervals = self.damage_intervals.copy()
        """[N]"""
        self.notices: dict[str, tuple[str, float]] = {}
        """Passing troubles, each with the monotonic time until which it is reported."""

    def start(self) -> None:
        """Start the threads."""
        self.started = time.monotonic()
        work = {"storage": self._store_input, "estimation": self._estimate}
        self._threads = [threading.Thread(target=target, name=name, daemon=True) for name, target in work.items()]
        for thread in (*self._threads, *self.listeners):
            thread.start()

    def stop(self) -> None:
        """Stop the threads, after all input that has come is processed and stored."""
        for listener in self.listeners:
            listener.stopping.set()
        for listener in self.listeners:
            listener.join()
        self._stopping.set()
        self.intake.signal.set()
        for thread in self._threads:
            thread.join()
        self.store.close()

    @property
    def has_ended(self) -> bool:
        """Whether the input was a replay, and is over."""
        return self.listeners[0].has_ended

    def now(self) -> datetime:
        """Return the present time: that of the computer or, in a replay, that of the newest row."""
        is_replayed = self.site.is_a_replay and self.intake.latest
        return datetime.fromtimestamp((self.intake.latest or 0) / 1e6, UTC) if is_replayed else datetime.now(UTC)

    @property
    def dead_threads(self) -> list[str]:
        """The names of the threads that have ended while there is work for them."""
        if self._stopping.is_set() or self.listeners[0].stopping.is_set() or self.has_ended:
            return []
        threads = (*self._threads, *self.listeners, *self.publishers)
        return [thread.name for thread in threads if thread.ident and not thread.is_alive()]

    @property
    def is_stale(self) -> bool:
        """Whether the newest tension is too old to be shown as current."""
        longest = STALE_AFTER + 2 * self.site.sampling.step + self.wait
        return self.fresh_at is None or time.monotonic() - self.fresh_at > longest

    def silence_of(self, sensor: str) -> float | None:
        """Return the time [s] since a sensor last sent anything, or None if it never has."""
        return None if (heard := self.intake.heard.get(sensor)) is None else time.monotonic() - heard

    def is_lost(self, sensor: str) -> bool:
        """Tell whether a sensor has stopped."""
        if (silence := self.silence_of(sensor)) is None:
            return time.monotonic() - self.started > _START_UP
        return silence > STALE_AFTER + 2 / self.site.sensors[sensor][1]

    def notice(self, key: str, text: str, lasting: float = 60) -> None:
        """Report a passing problem for `lasting` seconds."""
        self.notices[key] = text, time.monotonic() + lasting

    def acknowledge(self, number: int, note: str = "") -> Action:
        """Note that an operator has seen an alarm, or raise `RefusedError`."""

        def work() -> None:
            if not self.alarms.acknowledge(number, self.now()):
                raise RefusedError(f"There is no alarm {number}", is_unknown=True)

        return self.actions.perform("acknowledge", f"alarm {number}", note, work)

    def restore(self, line: int, note: str = "") -> Action:
        """Mark a failed line as back in service, or raise `RefusedError`."""
        return self._on_the_engine("back in service", line, note, self.engine.restore)

    def undo_restore(self, line: int, note: str = "") -> Action:
        """Take back the last `restore` of a line, or raise `RefusedError`."""
        return self._on_the_engine("undo back in service", line, note, self.engine.undo_restore)

    def _on_the_engine(self, action: Request, line: int, note: str, change: Callable[[int], None]) -> Action:
        """Have the engine's thread change a line, and wait for that. What it does not begin in time, it never does."""
        outcome = Future[None]()

        def job() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    change(line)
                    self._catch_up()
                    outcome.set_result(None)
                except RefusedError as refusal:
                    outcome.set_exception(refusal)
                except Exception as error:
                    outcome.set_exception(RefusedError(f"An internal error: {error!r:.200}"))
                    raise

        def work() -> None:
            if self.has_ended:
                raise RefusedError("The replay has ended, so nothing can change any more")
            self._jobs.put(job)
            with suppress(TimeoutError):
                return outcome.result(_LONGEST_WAIT)
            if outcome.cancel():
                raise RefusedError("The monitor is busy with earlier data. Try again")
            return outcome.result()

        return self.actions.perform(action, f"line {line}", note, work)

    def _on_cells(self, time: Floats, readings: Floats) -> None:
        """Raise an alarm for a load cell above its limit. It waits for no estimate and no check."""
        for line, shares in enumerate((readings / self._limits).T, 1):
            if (shares > 1).any() or self.alarms.active("tension", f"load cell {line}"):
                what, is_read = f"The load cell of line {line}", np.isfinite(shares)
                self.alarms.follow("tension", f"load cell {line}", what, time[is_read], shares[is_read])

    def _announce(self, alarm: Alarm) -> None:
        for on_alarm in self.on_alarm:
            on_alarm(alarm)
        for on_change in self.on_change:
            on_change()

    def _backlog(self) -> float:
        """Return the length [s] of the input that waits for the engine."""
        return self._queued - self._processed

    def _store_input(self) -> None:
        """Be the writer's thread: store the input, queue it for the engine, and check the sensors."""
        unstored, held, stored_at, is_end = list[Frame](), list[tuple[Frame, float]](), 0.0, False
        while not is_end:
            self.intake.signal.wait(_STORED_EVERY / 2)
            self.intake.signal.clear()
            is_end = self._stopping.is_set() or self.has_ended
            if frame := self.intake.take(is_end=is_end):
                unstored.append(frame)
            is_due = is_end or time.monotonic() - stored_at > _STORED_EVERY or len(frame or ()) > 100
            if is_due:
                for piece in pieces(Frame.joined(unstored)) if unstored else ():
                    self.store.put_motion(piece, self.site.channels)
                unstored, stored_at = [], time.monotonic()
            if frame:
                self._queued += frame.seconds(self.site.sampling.step)
                held.append((frame, time.monotonic()))
            if held and (is_end or self._has_its_turn(held)):
                self._jobs.put((Frame.joined([frame for frame, _ in held]), held[-1][1]))
                held = []
            if is_due:
                self.store.commit()
                self._check_input()
        self._jobs.put(None)
        while not self._stopping.wait(_STORED_EVERY):
            self.store.commit()
            self._check_input()

    def _has_its_turn(self, held: list[tuple[Frame, float]]) -> bool:
        """Tell whether the rows that are held, each with when it came, go to the engine now."""
        if not self.wait or time.monotonic() - held[0][1] > self.wait + _STORED_EVERY:
            return True
        step = self.site.sampling.step
        period, times = self.wait + step, np.array([held[0][0].time[0], held[-1][0].time[-1] + step])
        first, following = (times + step / 2) / period + self._schedule.phase
        return bool(following // 1 > first // 1)

    def _check_input(self) -> None:
        """Report input that cannot be used, and raise or clear the alarms for silent sensors."""
        self.clock_lead, now = 0 if self.site.is_a_replay else self.intake.clock.lead(), time.monotonic()
        counts = Counter(self.intake.telegram_counts())
        new = counts - self._counted
        if new.total() >= _ENOUGH_LINES:
            self._counted = counts
            for outcomes, problem in _INPUT_PROBLEMS.items():
                if (count := sum(new[outcome] for outcome in outcomes)) > _PROBLEM_SHARE * new.total():
                    self.notice(problem, f"{count:,} of the last {new.total():,} lines {problem}")
        silent = {name: f"The {name} has stopped" for name in self.site.sensors if self.is_lost(name)}
        silent = {name: f"The {name} sends frozen values" for name in self.engine.frozen} | silent
        if self.is_stale and not silent and now - (self.fresh_at or self.started + _START_UP) > _START_UP:
            silent["tension"] = "The sensors send data, but those give no tension"
        for name in (*self.site.sensors, "tension"):
            if name in silent and not (self._stopping.is_set() or self.has_ended):
                self._was_silent[name] = now
                text = silent[name].replace("The antenna", "Antenna").replace("motion unit", "MRU")
                self.alarms.set("sensor", name, text, self.now())
            elif now - self._was_silent.setdefault(name, now) > _STEADY:
                self.alarms.clear("sensor", name, self.now())

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # a fault of ours in one row must not end months of monitoring
            _log.exception("The monitor met an internal error")
            self.notice("internal", f"An internal error: {error!r:.200}. See the log", 3600)

    def _estimate(self) -> None:
        """Be the engine's thread: process the queued input, and do the slower work in between."""
        is_resumed, caught_up, checked = False, time.monotonic(), time.monotonic()
        while True:
            if not is_resumed and self.intake.origin is not None:
                self._guarded(partial(self.engine.resume, self.intake.origin, self.intake.stored_until))
                self._guarded(self._catch_up)
                is_resumed = True
            jobs = self._next_jobs()
            if frames := [job for job in jobs if isinstance(job, tuple)]:
                if not is_resumed:
                    self._guarded(partial(self.engine.resume, self.intake.origin or 0, None))
                    is_resumed = True
                self._guarded(partial(self._push, Frame.joined([frame for frame, _ in frames]), frames[-1][1]))
                self._processed += sum(frame.seconds(self.site.sampling.step) for frame, _ in frames)
            for job in (job for job in jobs if callable(job)):
                self._guarded(job)
            is_keeping_up = self._jobs.empty() or not self.is_stale
            interval = _CAUGHT_UP_EVERY if is_keeping_up else _CHECKED_EVERY
            is_due = is_resumed and (None in jobs or time.monotonic() - caught_up > interval)
            if is_due and self._schedule.slow_work.acquire(timeout=self._patience(caught_up, None in jobs)):
                self._guarded(partial(self._catch_up, is_end=None in jobs))
                if time.monotonic() - checked > _CHECKED_EVERY:
                    self._guarded(self.engine.check_sensors)
                    checked = time.monotonic()
                self._schedule.slow_work.release()
                caught_up = time.monotonic()
            if None in jobs:
                return

    def _patience(self, caught_up: float, is_end: bool) -> float:
        """Return the time [s] to wait for another unit's slower work: none at first, and for ever at the end."""
        return -1 if is_end else self.wait / 2 * (time.monotonic() - caught_up > _CHECKED_EVERY / 3)

    def _next_jobs(self) -> list[tuple[Frame, float] | Callable[[], None] | None]:
        jobs = []
        with suppress(queue.Empty):
            jobs.append(self._jobs.get(timeout=_CAUGHT_UP_EVERY))
            while True:
                jobs.append(self._jobs.get_nowait())
        return jobs

    def _push(self, frame: Frame, came_at: float) -> None:
        """Process input, and announce a current tension. After a gap, the first rows to come out are from before it."""
        for piece in pieces(frame):
            before = self.engine.newest
            self.engine.push(piece)
            newest, oldest_current = self.engine.newest, piece.time[-1] - self.engine.totals.stage.delay - STALE_AFTER
            if newest and newest is not before and newest.time[0] > oldest_current:
                self.fresh_at = came_at
                for callback in self.on_change:
                    callback()
            if piece.time[-1] - self.engine.totals.counted_until > _FURTHEST_AHEAD:
                self._catch_up()

    def _catch_up(self, *, is_end: bool = False) -> None:
        totals, counted = self.engine.totals, self.engine.totals.counted_until
        self.engine.catch_up()
        if is_end:
            self.engine.finish()
        if totals.counted_until != counted or self.damage[0] is None:
            self.damage = [totals.accumulators.damage_of(line) for line in self.site.methods.lines]
            self.damage_intervals = [damage_interval([totals.accumulators], line) for line in self.site.methods.lines]
            self.peak_intervals = list(map(totals.accumulators.peak_interval, self.site.methods.lines))
