"""Time the telegrams of a logger that stamps only whole seconds. All times are in microseconds."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import scipy

from moorsense.arrays import Integers
from moorsense.records.telegrams.stamps import DAY, SECOND
from moorsense.records.telegrams.telegram import Telegram

_WHOLE_RATE = 0.02
"""The share within which a rate is taken for a whole number of hertz. Our own choice, since sensors are set to those.
"""
_NEIGHBOURS = 31
"""The number of telegrams whose median gives a logger's usual lag. Our own choice: half a minute of fixes."""


def by_rate(stamps: Integers) -> Integers:
    """Space the telegrams of one kind at their sensor's rate, each within half a step of its stamp's second.

    A second that has too few leaves a gap for those that were lost.
    """
    firsts = np.flatnonzero(np.diff(stamps, prepend=-1))
    counts = np.diff(firsts, append=len(stamps))
    inner = counts[1:-1] if len(counts) > 2 else counts[[counts.argmax()]]
    rate = inner[np.abs(inner - np.median(inner)) <= 1].mean() if np.ptp(inner) else inner[0]
    rate = round(rate) if abs(rate - round(rate)) < _WHOLE_RATE * rate else rate
    if not rate > 1.1:
        return stamps
    step, times = SECOND / rate, np.empty(len(stamps))
    due = stamps[0] + max(SECOND - counts[0] * step, 0)  # the log began within its first second
    for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
        second = int(stamps[first])
        if due > second + SECOND:  # the clock has stepped back
            due = second
        due += step * max(math.ceil((second - step / 2 - due) / step), 0)
        spacing = min(step, (second + SECOND + 1.5 * step - due) / count)
        times[first : first + count] = due + spacing * np.arange(count)
        due += spacing * count
    return np.rint(times).astype(np.int64)


def by_own_times(stamps: Integers, times_of_day: Integers) -> Integers:
    """Give telegrams the fractions of a second in their own times, at the lag that the logger usually has."""
    lags = (stamps - times_of_day // SECOND * SECOND + DAY // 2) % DAY
    excess = lags - scipy.ndimage.median_filter(lags, _NEIGHBOURS, mode="nearest")
    return stamps - np.where(np.abs(excess) <= SECOND, excess, 0) + times_of_day % SECOND


class LiveSpacing:
    """Spaces telegrams at their sensor's described rate as they come, once its stamps prove to be whole seconds.

    The proof is two different readings with one such stamp. `sensors` has each sensor's channels and its rate [Hz].
    """

    def __init__(self, sensors: Iterable[tuple[Sequence[str], float]]) -> None:
        self._steps = {name: round(SECOND / rate) for channels, rate in sensors for name in channels}
        self._last: dict[tuple[str, ...], Telegram] = {}
        self._coarse: set[tuple[str, ...]] = set()

    def timed(self, telegram: Telegram) -> Telegram:
        """Return a stamped telegram with the time at which it was due, within or just after its stamp's second."""
        stamp, channels = telegram.stamp or 0, [name for name in telegram.values if name in self._steps]
        key = (telegram.source, telegram.kind, *channels)
        last = self._last.get(key)
        if last and channels and stamp % SECOND == 0:
            if stamp == last.stamp and telegram.values != last.values:
                self._coarse.add(key)
            step = min(self._steps[name] for name in channels)
            due = (last.stamp or 0) + step
            if key in self._coarse and step < SECOND and stamp < due <= stamp + SECOND:
                telegram = replace(telegram, stamp=due)
        self._last[key] = telegram
        return telegram
