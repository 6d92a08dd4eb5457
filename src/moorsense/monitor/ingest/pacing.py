"""Recover the sampling times of telegrams that have only their arrival, which a network delays and bunches."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from moorsense.records.telegrams.stamps import DAY, SECOND
from moorsense.records.telegrams.telegram import Telegram

_LONGEST_BUNCH = 2 * SECOND
"""[us]: the longest that a telegram waits for the end of its bunch. This project's own choice."""
_PULL = 0.1
"""How far a sample moves from when it is due towards when it arrived. This project's own choice, to smooth jitter."""
_FASTEST = 1.1
"""The highest rate that passes, as a multiple of the described one. This project's own choice."""
_SURPLUS = 4.0
"""The number of samples beyond that rate that still pass. This project's own choice, for short bursts."""
Arrived = tuple[int, Telegram]


@dataclass
class _SampleClock:
    """The sampling times [us] of one sensor in one kind of telegram."""

    step: float
    latest: float = -float("inf")
    arrived: int | None = None
    surplus: float = 0.0
    lags: deque[int] = field(default_factory=lambda: deque(maxlen=30))
    """How far the latest arrivals were behind the telegrams' own times of day."""

    def is_too_fast(self, bunch: Sequence[Arrived]) -> bool:
        """Count a bunch, and tell whether samples come faster than the sensor's rate."""
        elapsed = bunch[-1][0] - (bunch[0][0] if self.arrived is None else self.arrived)
        self.arrived = bunch[-1][0]
        self.surplus = min(max(self.surplus + len(bunch) - _FASTEST * elapsed / self.step, 0), 2 * _SURPLUS)
        return self.surplus > _SURPLUS

    def times(self, bunch: Sequence[Arrived]) -> list[float]:
        """Space a bunch evenly back from its last telegram, which was delayed least."""
        count, end = len(bunch), float(bunch[-1][0])
        late = end - self.latest - count * self.step
        if abs(late) < self.step / 2:
            end -= (1 - _PULL) * late
        spacing, self.latest = min(self.step, max(end - self.latest, self.step / 2) / count), end
        return [end - spacing * before for before in reversed(range(count))]

    def own_times(self, bunch: Sequence[Arrived]) -> Iterator[float]:
        """Time telegrams by their own times of day, plus the shortest lag of late."""
        for arrival, telegram in bunch:
            lag = arrival - (telegram.time_of_day or 0)
            lag += round((self.lags[-1] - lag) / DAY) * DAY if self.lags else 0
            if self.lags and abs(lag - min(self.lags)) > 5 * _LONGEST_BUNCH:  # its clock has stepped
                self.lags.clear()
            self.lags.append(lag)
            yield arrival - lag + min(self.lags)


class Pacer:
    """Holds telegrams until the MRU's next sample shows that their bunch is over, and then times them.

    `sensors` has each one's channels and rate [Hz], with the MRU first. Without one, the first stands in for it.
    `wait` [us] is its step.
    """

    def __init__(self, sensors: Mapping[str, tuple[tuple[str, ...], float]], counts: Counter[str]) -> None:
        self._sensors, self._counts = sensors, counts
        self._mru, (_, rate) = next(iter(sensors.items()))
        self.wait = round(SECOND / rate)
        self._clocks: dict[tuple[str, str], _SampleClock] = {}
        self._waiting: list[Arrived] = []
        self._last = 0  # the MRU's last arrival

    def _sensor(self, telegram: Telegram) -> str:
        return next((name for name, (channels, _) in self._sensors.items() if telegram.values.keys() & channels), "")

    def push(self, arrival: int, telegram: Telegram) -> list[Telegram]:
        """Take a telegram with its arrival [us since 1970], and return any earlier ones that now have their times."""
        is_mru = self._sensor(telegram) == self._mru
        is_over = is_mru and arrival - self._last > self.wait / 2
        timed = self.finish() if self._waiting and (is_over or arrival - self._waiting[0][0] > _LONGEST_BUNCH) else []
        self._last = arrival if is_mru else self._last
        self._waiting.append((arrival, telegram))
        return timed

    def finish(self) -> list[Telegram]:
        """Time all the waiting telegrams, and return them in order. Repeats are counted and dropped."""
        bunches: dict[tuple[str, str], list[Arrived]] = {}
        for arrival, telegram in self._waiting:
            bunch = bunches.setdefault((self._sensor(telegram), telegram.kind), [])
            if bunch and bunch[-1][1] == telegram:
                self._counts["repeat"] += 1
            else:
                bunch.append((arrival, telegram))
        self._waiting = []
        timed = (telegram for (sensor, kind), bunch in bunches.items() for telegram in self._timed(sensor, kind, bunch))
        return sorted(timed, key=lambda telegram: telegram.stamp or 0)

    def _timed(self, sensor: str, kind: str, bunch: Sequence[Arrived]) -> list[Telegram]:
        times: Sequence[float] = [arrival for arrival, _ in bunch]
        if sensor:
            clock = self._clocks.setdefault((sensor, kind), _SampleClock(SECOND / self._sensors[sensor][1]))
            if sensor == self._mru and clock.is_too_fast(bunch):
                self._counts["too fast"] += len(bunch)
                return []
            is_self_timed = all(telegram.time_of_day is not None for _, telegram in bunch)
            times = list(clock.own_times(bunch)) if is_self_timed else clock.times(bunch)
        return [replace(telegram, stamp=round(time)) for time, (_, telegram) in zip(times, bunch, strict=True)]
