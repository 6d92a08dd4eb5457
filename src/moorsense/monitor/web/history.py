"""Read the past of a running monitor: its tension, its sea state and its events, over any period."""

import math
from datetime import datetime

import numpy as np

from moorsense.arrays import Floats
from moorsense.integrity.bins import Bins
from moorsense.monitor.service import Monitor
from moorsense.monitor.storage.frames import Frame
from moorsense.monitor.storage.store import BIN, StoredTension
from moorsense.monitor.web.schemas import EventStatus, History
from moorsense.monitor.web.status import kilonewtons, sea_status
from moorsense.records.channels import tension_channel
from moorsense.records.telegrams.stamps import microseconds

_POINTS = 600
"""The time bins of the history, chosen to be about one for each pixel of the page's plot."""
_FROM_ROWS = 1800.0
"""[s]: a shorter period is read from the stored rows, and not from their bins of 10 s."""


def _period(monitor: Monitor, seconds: float, end: datetime | None) -> tuple[float, float]:
    """Return the start and the end [s] of so many seconds before a time, or before the last that is counted."""
    totals = monitor.engine.totals
    last = (microseconds(end) - totals.origin) / 1e6 if end else totals.counted_until
    return last - seconds, last


def events(monitor: Monitor, seconds: float, end: datetime | None) -> list[EventStatus]:
    """List the events of a period, as events.csv of an assessment has them."""
    engine, (first, last), listed = monitor.engine, _period(monitor, seconds, end), []
    for event in (event for event in engine.events(first) if not end or event.start < last):
        tension, offset = (None, event.size) if event.is_a_distance else (event.size and event.size / 1e3, None)
        listed.append(
            EventStatus(
                kind=event.kind,
                line=event.line,
                start=engine.when(event.start),
                end=engine.when(event.end),
                tension_kN=tension,
                offset_m=offset,
                in_doubt=event.is_in_doubt,
            )
        )
    return listed


def _rows(monitor: Monitor, start: float, end: float) -> tuple[Floats, Floats]:
    """Return the times [s] of the stored rows, and their tensions in the form of `Reader.history`."""
    reader, cells = monitor.store.reader, [tension_channel(line) for line in monitor.site.methods.lines]
    if not (blocks := [block for block in reader.tensions(start, end) if len(block)]):
        return np.empty(0), np.empty((6, 0, len(cells)))
    rows = StoredTension.joined(blocks)
    read = Frame.joined([Frame.none(len(cells)), *reader.motion(cells, rows.time[0], rows.time[-1] + 1e-6)])
    measured = np.full(rows.tension.shape, np.nan)
    np.fmax.at(measured, np.searchsorted(rows.time, read.time - 1e-6).clip(max=len(rows) - 1), read.values)
    return rows.time, np.array([*[rows.tension] * 3, rows.low, rows.high, measured])


def history(monitor: Monitor, seconds: float, end: datetime | None) -> History:
    """Return the stored tension [kN] and sea state of a period, in time bins that keep the peaks."""
    (first, last), reader, when = _period(monitor, seconds, end), monitor.store.reader, monitor.engine.when
    if seconds < _FROM_ROWS:
        (time, figures), least = _rows(monitor, first, last), monitor.site.sampling.step
    else:
        (time, figures), least = reader.history(first, last, len(monitor.site.methods.lines)), BIN
    lowest, mean, highest, low, high, measured = figures
    width, weights = least * math.ceil(seconds / _POINTS / least), np.isfinite(mean).astype(float)
    bins, cells = (
        Bins(time=time, seconds=weights, lowest=lowest, mean=mean, highest=own, interval_low=low, interval_high=high)
        for own in (highest, measured)
    )
    bins, cells, seas = (
        bins.widened(width, 0),
        cells.widened(width, 0),
        reader.documents("seastates", first, last + BIN),
    )
    series = {"lowest": bins.lowest, "mean": bins.mean, "highest": bins.highest, "measured": cells.highest}
    series |= {"highest_low": bins.interval_low, "highest_high": bins.interval_high}
    return History(
        start=when(first),
        end=when(last),
        time=list(map(when, bins.time)),
        interval_s=width,
        sea_state=[sea_status(monitor, figures) for figures in seas[:: len(seas) // _POINTS + 1]],
        **{f"{name}_kN": kilonewtons(values.T) for name, values in series.items()},
    )
