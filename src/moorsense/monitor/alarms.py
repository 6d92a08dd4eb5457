"""Raise, clear, acknowledge and store the monitor's alarms."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel

from moorsense.arrays import Floats
from moorsense.monitor.storage.store import Store

Kind = Literal["tension", "offset", "sea state", "failure", "sensor", "anchor"]
CLEARS_BELOW, CLEARS_AFTER = 0.95, 600.0
"""An alarm clears once its value has stayed under this share of its limit for this long [s]."""


class Alarm(BaseModel, frozen=True):
    """An alarm of one `kind`, about one `subject` such as a line or a sensor."""

    id: int
    kind: Kind
    subject: str
    text: str
    raised_at: datetime
    cleared_at: datetime | None = None
    acknowledged_at: datetime | None = None
    peak: float | None = None
    """The highest share of its limit that the value reached."""


class Alarms:
    """All alarms of a monitor. Each change is stored before it can be seen."""

    def __init__(self, store: Store, on_change: Callable[[Alarm], None]) -> None:
        self._store, self._on_change, self._lock = store, on_change, threading.RLock()
        self._latest: dict[tuple[str, str], Alarm] = {}
        self._last_high: dict[tuple[str, str], float] = {}
        self._count = 0
        for (text,) in store.reader.rows("SELECT value FROM alarms ORDER BY id"):
            alarm = Alarm.model_validate_json(text)
            self._latest[alarm.kind, alarm.subject], self._count = alarm, alarm.id

    @property
    def standing(self) -> list[Alarm]:
        """The last alarm of each subject, unless cleared and acknowledged. Failures come first, then the newest."""
        alarms = (alarm for alarm in list(self._latest.values()) if not (alarm.cleared_at and alarm.acknowledged_at))
        return sorted(alarms, key=lambda alarm: (alarm.kind != "failure", -alarm.id))

    def active(self, kind: Kind, subject: str) -> Alarm | None:
        """Return the subject's alarm if it has not cleared."""
        alarm = self._latest.get((kind, subject))
        return alarm if alarm and not alarm.cleared_at else None

    def history(self, before: int, count: int) -> list[Alarm]:
        """List up to `count` alarms whose ids lie below `before`, the newest first."""
        rows = self._store.reader.rows("SELECT value FROM alarms WHERE id < ? ORDER BY id DESC LIMIT ?", before, count)
        stored = [Alarm.model_validate_json(text) for (text,) in rows]
        alarms = {alarm.id: alarm for alarm in stored + list(self._latest.values())}
        return [alarms[number] for number in sorted(alarms, reverse=True) if number < before][:count]

    def _keep(self, alarm: Alarm) -> Alarm:
        self._store.put("alarms", alarm.id, alarm.model_dump_json())
        self._store.commit(durably=True)
        if alarm.id >= self._latest.get((alarm.kind, alarm.subject), alarm).id:
            self._latest[alarm.kind, alarm.subject] = alarm
        self._on_change(alarm)
        return alarm

    def set(self, kind: Kind, subject: str, text: str, at: datetime, peak: float | None = None) -> None:
        """Raise an alarm or, if it is active, bring its text up to date."""
        with self._lock:
            if not (alarm := self.active(kind, subject)):
                self._count += 1
                self._keep(Alarm(id=self._count, kind=kind, subject=subject, text=text, raised_at=at, peak=peak))
            elif alarm.text != text:
                self._keep(alarm.model_copy(update={"text": text, "peak": peak}))

    def clear(self, kind: Kind, subject: str, at: datetime) -> None:
        """Clear the subject's alarm, if it is active."""
        with self._lock:
            if alarm := self.active(kind, subject):
                self._keep(alarm.model_copy(update={"cleared_at": at}))

    def acknowledge(self, number: int) -> Alarm | None:
        """Note that a person has seen an alarm. Return it, or None if there is none with this id."""
        with self._lock:
            alarm = next((one for one in self.history(number + 1, 1) if one.id == number), None)
            if alarm and not alarm.acknowledged_at:
                return self._keep(alarm.model_copy(update={"acknowledged_at": datetime.now(UTC)}))
            return alarm

    def follow(self, kind: Kind, subject: str, what: str, time: Floats, share: Floats) -> None:
        """Raise and clear an alarm with hysteresis, from the next shares of a limit at times [s since 1970].

        NaN neither raises nor clears it.
        """
        key = kind, subject
        while len(time):
            if not (alarm := self.active(*key)):
                if not (over := share > 1).any():
                    return
                time, share = time[over.argmax() :], share[over.argmax() :]
            highs = np.where(share < CLEARS_BELOW, self._last_high.setdefault(key, time[0]), time)
            end = int(np.append(time - np.maximum.accumulate(highs) >= CLEARS_AFTER, True).argmax())
            self._last_high[key] = highs[: end + 1].max()
            peak = float(np.fmax.reduce(share[:end], initial=alarm.peak or 1 if alarm else 1))
            text = f"{what} reached {100 * peak:.0f} % of its limit"
            self.set(*key, text, datetime.fromtimestamp(time[0], UTC), peak)
            if end < len(time):
                self.clear(*key, datetime.fromtimestamp(time[end], UTC))
            time, share = time[end + 1 :], share[end + 1 :]
