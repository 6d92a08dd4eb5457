"""Long series, boiled down to a few figures for each short interval. No peak is lost."""

from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Stack

LONGEST = 300.0
"""[s]. Every width divides it."""
_WIDTHS, _MOST = (10.0, 30.0, 60.0), 20_000


def width_for(duration: float) -> float:
    return next((width for width in _WIDTHS if duration / width <= _MOST), LONGEST)


@dataclass(frozen=True, kw_only=True)
class Bins(Stack):
    """All but the time are (bins, channels), and NaN where a channel has no data."""

    time: Floats
    """[s] of the start."""
    seconds: Floats
    """That have data."""
    lowest: Floats
    mean: Floats
    highest: Floats
    band_low: Floats
    band_high: Floats
    """Of the highest value."""

    @classmethod
    def of_rows(cls, time: Floats, seconds: Floats, values: Floats, low: Floats, high: Floats) -> "Bins":
        """A bin for each row."""
        known = np.where(np.isfinite(values), seconds[:, np.newaxis], 0)
        return cls(time=time, seconds=known, lowest=values, mean=values, highest=values, band_low=low, band_high=high)

    def widened(self, width: float, origin: float) -> "Bins":
        number = np.floor((self.time - origin) / width + 1e-9)
        firsts = np.flatnonzero(np.diff(number, prepend=-np.inf))
        seconds = np.add.reduceat(self.seconds, firsts)
        total = np.add.reduceat(np.nan_to_num(self.mean) * self.seconds, firsts)
        return Bins(
            time=origin + width * number[firsts],
            seconds=seconds,
            lowest=np.fmin.reduceat(self.lowest, firsts),
            mean=total / np.where(seconds > 0, seconds, np.nan),
            **{name: np.fmax.reduceat(getattr(self, name), firsts) for name in ("highest", "band_low", "band_high")},
        )
