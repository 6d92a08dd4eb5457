"""Repair a logger's times: rows that come twice or newest first, a clock that is too coarse, and jitter."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError, argument
from moorsense.records.channels import MOTIONS
from moorsense.records.record import check_time, usual_step

_ALIKE = 0.3
"""The share of a step by which an interval may be off and still count as regular. Our own choice."""
_SMOOTHED = 151
"""The rows over which a clock's slow wander is told from its jitter. Our own choice: 30 s at 5 Hz."""
_FEWEST = 50
"""The fewest rows from which jitter is judged. Our own choice, for a stable median."""
_JITTER = 1e-3
"""The share of a step below which times count as even. Our own choice, above the rounding of written times."""


@dataclass(frozen=True, kw_only=True)
class RepairedTime:
    """The `rows` of a file that are kept, with their `time` [s]. `is_evened` tells whether jitter was removed."""

    rows: Integers
    time: Floats
    is_evened: bool = False


def at_rate(logged: Floats, rate: float) -> RepairedTime:
    """Space all rows evenly at a rate [Hz]. Refuse one that does not fit the span of the `logged` times [s]."""
    count, span = len(logged), np.ptp(logged)
    if not 0 < rate < np.inf:
        raise InputError(f"{argument('rate')} must be above 0 Hz, not {rate}")
    if span and abs(span * rate / count - 1) > 0.05 + 2 * rate / count:
        raise InputError(f"{argument('rate')} is {rate:g} Hz, but the file's {count:,} rows span {span:,.6g} s")
    return RepairedTime(rows=np.arange(count), time=logged[0] + np.arange(count) / rate)


def repaired(logged: Floats, values: Mapping[str, Floats], numbers: Integers) -> RepairedTime:
    """Put a file's rows in order, and give each its own time. Refuse times that cannot be repaired.

    Parameters
    ----------
    logged : numpy.ndarray, shape (rows,)
        The times [s] as the file has them.
    values : mapping of str to numpy.ndarray, shape (rows,)
        The channels in SI. Where several sensors each have a row for one instant, their values are moved into the
        first of those rows, in place.
    numbers : numpy.ndarray, shape (rows,)
        The rows' numbers in the file, for messages.

    Returns
    -------
    RepairedTime
        The rows to keep, and their increasing times [s].
    """
    rows = _rows_in_order(logged, values) if np.isfinite(logged).all() else np.arange(len(logged))
    rows = _one_row_per_instant(rows, logged, values)
    time = _spread_out(logged[rows])
    check_time(time, numbers[rows])
    even = _without_jitter(time, [values[name][rows] for name in MOTIONS if name in values])
    return RepairedTime(rows=rows, time=even, is_evened=even is not time)


def _rows_in_order(time: Floats, values: Mapping[str, Floats]) -> Integers:
    """Return the rows, oldest first, without those that repeat an earlier one, as where two logs overlap."""
    rows, steps = np.arange(len(time)), np.diff(time)
    if (steps > 0).all():
        return rows
    rows, table = rows[::-1] if (steps <= 0).all() and steps.any() else rows, pd.DataFrame({**values, "time": time})
    if np.mean(steps == 0) > 0.55:  # under a coarse clock, like rows may be true samples
        return rows
    return rows[~table.iloc[rows].duplicated().to_numpy()]


def _one_row_per_instant(rows: Integers, time: Floats, values: Mapping[str, Floats]) -> Integers:
    """Return the rows to keep. Where sensors each have a row for one instant, move their values into the first."""
    firsts = np.flatnonzero(np.diff(time[rows], prepend=-np.inf) != 0)
    counts = (np.add.reduceat(np.isfinite(column[rows]), firsts).max() for column in values.values())
    if len(firsts) == len(rows) or any(count > 1 for count in counts):
        return rows
    for column in values.values():
        column[rows[firsts]] = np.fmax.reduceat(column[rows], firsts)
    return rows[firsts]


def _under_a_coarse_clock(time: Floats, firsts: Integers) -> Floats:
    """Give each continuous run the straight line through the rows at which its clock ticks, if one fits."""
    ticks, result = np.diff(time[firsts]), time.copy()
    starts = firsts[1:][ticks > 1.5 * np.median(ticks)]
    for rows in np.split(np.arange(len(time)), starts):
        own = firsts[(firsts > rows[0]) & (firsts <= rows[-1])]
        if len(own) >= 2:
            step, start = np.polyfit(own - rows[0], time[own] - time[rows[0]], 1)
            if np.abs(start + step * (own - rows[0]) - (time[own] - time[rows[0]])).max() < 0.75 * step:
                result[rows] = time[rows[0]] + (start + step * (rows - rows[0])).round(9)
    return result


def _spread_out(time: Floats) -> Floats:
    """Give rows that share a time their own, where the times around them leave just enough room."""
    firsts = np.flatnonzero(np.diff(time, prepend=-np.inf) != 0)
    if len(firsts) == len(time) or len(firsts) < 3 or (np.diff(time) < 0).any():
        return time
    if len(firsts) < 0.75 * len(time):
        return _under_a_coarse_clock(time, firsts)
    time, step = time.copy(), usual_step(time[firsts])
    for row in 1 + np.flatnonzero(np.diff(time) == 0):
        if row + 1 < len(time) and abs((time[row + 1] - time[row]) / step - 2) < 2 * _ALIKE:
            time[row] = (time[row] + time[row + 1]) / 2
        elif row >= 2 and abs((time[row] - time[row - 2]) / step - 2) < 2 * _ALIKE:
            time[row - 1] = (time[row] + time[row - 2]) / 2
    return time


def _roughness(time: Floats, motion: Floats) -> Floats:
    """Return the median magnitude of each channel's fourth divided difference."""
    for order in range(1, 5):
        motion = np.diff(motion, axis=0) / (time[order:] - time[:-order])[:, np.newaxis]
    return np.median(np.abs(motion), axis=0)


def _without_jitter(time: Floats, motions: list[Floats]) -> Floats:
    """Return even times if the motion is smoother on those: then it was sampled evenly, and only stamped unevenly."""
    moving = [values for values in motions if np.isfinite(values).mean() > 0.9]
    if len(time) < _FEWEST or not moving:
        return time
    step = usual_step(time)
    if np.quantile(np.abs(np.diff(time, 2)), 0.9) < _JITTER * step:
        return time
    # The count of steps, where a late stamp before an early one is no missing row.
    excess = scipy.ndimage.median_filter(time / step - np.arange(len(time)), 5, mode="nearest")
    count = np.arange(len(time)) + np.cumsum(np.rint(np.diff(excess, prepend=excess[0])).clip(min=0))
    line = np.polyval(np.polyfit(count, time - time[0], 1), count) + time[0]
    wander = scipy.ndimage.uniform_filter1d(time - line, _SMOOTHED, mode="mirror")
    even, motion = (line if np.abs(wander).max() < 0.1 * step else line + wander).round(9), np.column_stack(moving)
    whole = np.isfinite(motion).all(axis=1)
    if (np.diff(even) <= 0).any() or np.abs(even - time).max() > step or whole.sum() < _FEWEST:
        return time
    stamped, evened = (_roughness(times[whole], motion[whole]) for times in (time, even))
    return even if np.log((evened + 1e-300) / (stamped + 1e-300)).sum() < 0 else time
