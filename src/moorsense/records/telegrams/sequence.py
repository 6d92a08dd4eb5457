"""From timed telegrams, as they come, to the rows of a log. Files and live sources both go this way."""

from collections import Counter
from collections.abc import Callable, Mapping

from moorsense.records.telegrams.sentences import DAY, SECOND, Telegram

HOLD = 500_000
"""[us] for which rows wait for packets that are out of order, unless they are timed as they arrive."""
EVENTS = ("midnight", "clock step")
"""These are counted too. Every line has just one of the other counts."""
_HEADING_RANK = {"PSXN": 3, "PASHR": 3, "HDT": 2, "PRDID": 1}
_TILTS = ("roll", "pitch", "heave")
_FORGOTTEN, _COPY = 5 * SECOND, 15_000  # a silent sensor or an old report of quality; and between copies of a packet
_LEAP, _CONFIRMING, _STEPPED_BACK = 30 * SECOND, 5, 3 * SECOND
_MOST_STRAYS = 10_000
Row = tuple[int, dict[str, float]]
Recall = Callable[[int, Mapping[str, float]], str | None]


class Sequence:
    """`recall` gives what to count a telegram from the past as, or None if it is new.

    A clock that has stepped back is then made to carry on. Without `recall`, all is late until it catches up.
    """

    def __init__(
        self, counts: Counter[str], *, hold: int, recall: Recall | None = None, after: int | None = None
    ) -> None:
        self.counts, self.hold, self._recall = counts, hold, recall
        self.unit: str | None = None
        """The kind of telegram that gives the attitude: the first, or the first with a heave."""
        self.ahead = 0
        """[us] that have been added to the stamps since their clock stepped back."""
        self._newest = self._taken = after
        self._rows: dict[int, dict[str, float]] = {}
        self._last: dict[str, tuple[int, Telegram]] = {}  # by kind
        self._compass: tuple[int, str] | None = None
        self._strays: list[tuple[int, Telegram]] = []

    def push(self, stamp: int, telegram: Telegram) -> None:
        stamp += self.ahead
        if self._newest is None or -self.hold - _STEPPED_BACK < stamp - self._newest < _LEAP:
            self._drop_strays()
            self._place(stamp, telegram)
            return
        if stamp < self._newest and (known := self._recall(stamp, telegram.values) if self._recall else "late"):
            self._drop_strays()
            self.counts[known] += 1
            return
        # One wild stamp must not make all that follow late, so a leap has to be confirmed.
        if self._strays and abs(stamp - self._strays[-1][0]) > _LEAP:
            self._drop_strays()
        self._strays.append((stamp, telegram))
        first, back = self._strays[0][0], 0
        if stamp < self._newest:
            if len(self._strays) > _MOST_STRAYS:
                self._drop_strays()
            if stamp - first < _STEPPED_BACK or not self._strays:
                return
            back = self._newest + _FORGOTTEN - first
            self.counts["clock step"] += 1
        if len(self._strays) >= _CONFIRMING or back:
            strays, self._strays, self.ahead = self._strays, [], self.ahead + back
            for at, stray in strays:
                self._place(at + back, stray)

    def take(self, *, is_end: bool = False) -> list[Row]:
        """The rows that can no longer change."""
        if is_end:
            self._drop_strays()
        if self._newest is None:
            return []
        times = sorted(time for time in self._rows if is_end or not self.hold or time < self._newest - self.hold)
        self._taken = times[-1] if times else self._taken
        return [(time, self._rows.pop(time)) for time in times]

    def _drop_strays(self) -> None:
        if self._strays:
            self.counts["late"] += len(self._strays)
            self._strays = []

    def _place(self, stamp: int, telegram: Telegram) -> None:
        self.counts[self._outcome(stamp, telegram)] += 1

    def _outcome(self, stamp: int, telegram: Telegram) -> str:
        then, last = self._last.get(telegram.kind, (0, None))
        if last and telegram.time_of_day is not None and last.time_of_day is not None and stamp - then < _FORGOTTEN:
            behind = (last.time_of_day - telegram.time_of_day) % DAY
            if not behind or (behind < _FORGOTTEN and stamp >= then):
                return "late" if behind else "repeat"
        elif last and abs(stamp - then) < _COPY and (last.values, last.invalid) == (telegram.values, telegram.invalid):
            return "repeat"
        if self._newest is not None and (stamp < self._newest - self.hold or stamp <= (self._taken or -1)):
            return "late"
        if self._newest is not None and stamp // DAY > self._newest // DAY:
            self.counts["midnight"] += 1
        self._newest, self._last[telegram.kind] = max(stamp, self._newest or 0), (stamp, telegram)
        if not telegram.values:
            return "used"
        if not (valid := self._valid(stamp, telegram)):
            return "invalid"
        if not (own := valid if telegram.kind == "JSON" else self._own(stamp, telegram.kind, valid)):
            return "another sensor"
        row = self._rows.setdefault(stamp, {})
        if own.keys() <= row.keys():
            return "repeat" if own.items() <= row.items() else "late"
        row |= own
        return "used"

    def _valid(self, stamp: int, telegram: Telegram) -> Mapping[str, float]:
        then, report = self._last.get("quality", (0, None))
        if telegram.kind != "PSXN" or not (report and report.invalid) or stamp - then > _FORGOTTEN:
            return telegram.values
        return {name: value for name, value in telegram.values.items() if name not in report.invalid}

    def _own(self, stamp: int, kind: str, values: Mapping[str, float]) -> dict[str, float]:
        """Without what a better sensor gives. A compass stands in for a silent one; a motion unit cannot."""
        if "roll" in values and (self.unit is None or (self.unit == "PRDID" and "heave" in values)):
            self.unit = kind
        if "heading" in values:
            then, compass = self._compass or (0, kind)
            if compass == kind or stamp - then > _FORGOTTEN or _HEADING_RANK[kind] > _HEADING_RANK[compass]:
                self._compass = stamp, kind
        others = (() if kind == self.unit else _TILTS) + (() if self._compass == (stamp, kind) else ("heading",))
        return {name: value for name, value in values.items() if name not in others}
