"""Raise, clear, acknowledge and store the monitor's alarms."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from moorsense.arrays import Floats
from moorsense.monitor.alarm_states import Alarm, Kind
from moorsense.monitor.storage.store import Store

CLEARS_BELOW, CLEARS_AFTER = 0.95, 600.0
"""An alarm clears once its value has stayed under this share of its limit for this long [s]."""
_MOST_RISES = 500
"""The most rises that an alarm keeps. Only a parted line's apparent stretch makes more."""


def _reached(what: str, share: float) -> str:
    return f"{what} reached {100 * share:.0f} % of its limit"


class Alarms:
    """All alarms of a monitor. Each change is stored before it can be seen. Any thread may call it."""

    def __init__(self, store: Store, on_change: Callable[[Alarm], None]) -> None:
        self._store, self._on_change, self._lock = store, on_change, threading.RLock()
        self._standing, self._unstored = dict[int, Alarm](), dict[int, Alarm]()
        self._active: dict[tuple[str, str], Alarm] = {}
        self._last_high: dict[tuple[str, str], float] = {}
        self._count = 0
        for (text,) in store.reader.rows("SELECT value FROM alarms ORDER BY id"):
            self._note(Alarm.model_validate_json(text))

    @property
    def standing(self) -> list[Alarm]:
        """The alarms that are not yet both cleared and acknowledged, the most urgent first."""
        return sorted(self._standing.copy().values(), key=lambda alarm: alarm.urgency)

    def active(self, kind: Kind, subject: str) -> Alarm | None:
        """Return the subject's alarm that has not cleared, if it has one."""
        return self._active.get((kind, subject))

    def history(self, before: int, count: int) -> list[Alarm]:
        """List up to `count` alarms whose ids lie below `before`, the newest first."""
        unstored = self._unstored.copy()
        rows = self._store.reader.rows("SELECT value FROM alarms WHERE id < ? ORDER BY id DESC LIMIT ?", before, count)
        alarms = {alarm.id: alarm for alarm in (Alarm.model_validate_json(text) for (text,) in rows)} | unstored
        return [alarms[number] for number in sorted(alarms, reverse=True) if number < before][:count]

    def _note(self, alarm: Alarm) -> None:
        key, self._count = (alarm.kind, alarm.subject), max(self._count, alarm.id)
        if alarm.state == "normal":
            self._standing.pop(alarm.id, None)
        else:
            self._standing[alarm.id] = alarm
        if not alarm.cleared_at:
            self._active[key] = alarm
        elif key in self._active and self._active[key].id == alarm.id:
            del self._active[key]

    def _keep(self, alarm: Alarm) -> Alarm:
        fields = alarm.model_dump(mode="json", exclude={"state", "priority"}) | {"rises": alarm.rises}
        self._store.put_json("alarms", alarm.id, fields)
        self._unstored = {} if self._store.commit(durably=True) else self._unstored | {alarm.id: alarm}
        self._note(alarm)
        self._on_change(alarm)
        return alarm

    def set(self, kind: Kind, subject: str, text: str, at: datetime, **figures: object) -> None:
        """Raise an alarm or, if it is active, bring its text and its other `figures` up to date."""
        with self._lock:
            new = Alarm(id=self._count + 1, kind=kind, subject=subject, text="", raised_at=at)
            if (alarm := self.active(kind, subject) or new).text != text:
                self._keep(alarm.model_copy(update={"text": text} | figures))

    def clear(self, kind: Kind, subject: str, at: datetime, **corrected: object) -> None:
        """Clear the subject's alarm if it is active, with any fields `corrected`."""
        with self._lock:
            if alarm := self.active(kind, subject):
                self._keep(alarm.model_copy(update=corrected).after("cleared", max(at, alarm.raised_at)))

    def acknowledge(self, number: int, at: datetime) -> Alarm | None:
        """Note that a person has seen an alarm. Return it, or None if there is none with this id."""
        with self._lock:
            if not (alarm := self._standing.get(number)):
                return next((one for one in self.history(number + 1, 1) if one.id == number), None)
            return alarm if (seen := alarm.after("acknowledged", at)) is alarm else self._keep(seen)

    def withdraw_tension(self, line: int, since: datetime, at: datetime) -> None:
        """Clear the tension alarm of a line that had parted `since` a time, and take back what it claimed later."""
        with self._lock:
            if not (alarm := self.active("tension", str(line))):
                return
            if alarm.raised_at >= since:
                text = f"Withdrawn: the tension of line {line} was not high, since the line had parted"
                self.clear("tension", str(line), at, text=text, peak=None)
            elif true := [share for time, share in alarm.rises if time < since.timestamp()]:
                text = f"{_reached(alarm.text.partition(' reached ')[0], true[-1])}, before the line parted"
                self.clear("tension", str(line), at, text=text, peak=true[-1])
            else:
                self.clear("tension", str(line), at)

    def follow(self, kind: Kind, subject: str, what: str, time: Floats, share: Floats) -> None:
        """Raise and clear an alarm with hysteresis, from the next shares of a limit at times [s since 1970].

        NaN neither raises nor clears it.
        """
        key = kind, subject
        with self._lock:
            while len(time):
                if not (alarm := self.active(*key)):
                    if not (over := share > 1).any():
                        return
                    time, share = time[over.argmax() :], share[over.argmax() :]
                highs = np.where(share < CLEARS_BELOW, self._last_high.setdefault(key, time[0]), time)
                end = int(np.append(time - np.maximum.accumulate(highs) >= CLEARS_AFTER, True).argmax())
                self._last_high[key] = highs[: end + 1].max()
                peaks = np.fmax.accumulate(np.append(alarm.peak or 0 if alarm else 0, share[:end]))
                grew = np.flatnonzero(np.diff(np.rint(100 * peaks)))
                rises = (
                    *(alarm.rises if alarm else ()),
                    *zip(time[grew].tolist(), peaks[grew + 1].tolist(), strict=True),
                )
                raised_at, peak = datetime.fromtimestamp(time[0], UTC), max(float(peaks[-1]), 1)
                self.set(*key, _reached(what, peak), raised_at, peak=peak, rises=rises[:_MOST_RISES])
                if end < len(time):
                    self.clear(*key, datetime.fromtimestamp(time[end], UTC))
                time, share = time[end + 1 :], share[end + 1 :]
