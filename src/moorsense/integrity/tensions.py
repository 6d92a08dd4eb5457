"""The second pass over a shift: tension, hour by hour, into a ledger and a part of tension.csv."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.arrays import Floats, Mask
from moorsense.errors import InputError
from moorsense.integrity.cells import CellJudge
from moorsense.integrity.events import Event
from moorsense.integrity.ledger import Block, Ledger
from moorsense.integrity.methods import Place
from moorsense.integrity.shifts import LONGEST_LEAD, Shift, seconds_of
from moorsense.integrity.survey import Setting
from moorsense.integrity.tables import Layout
from moorsense.records.channels import tension_channel
from moorsense.records.flags import Flag, labels
from moorsense.records.record import chunks_of, make_record
from moorsense.tension.estimator import Estimator, Rows
from moorsense.tension.lstm import LstmModel
from moorsense.tension.ringing import smooth_channel

_LEAD, _TAIL = 1200.0, 30.0  # s: of steel lines and the noise filter, and beyond any estimator's delay
_BLOCK = 3600.0  # s


@dataclass(frozen=True, kw_only=True)
class Reckoning:
    """What all shifts share."""

    setting: Setting
    places: Sequence[Place]
    cell_lines: Sequence[int]
    layout: Layout
    scratch: Path

    def part(self, number: int) -> Path:
        return self.scratch / f"{number}.csv"


class _Side:
    """Several estimators side by side, whose delays may differ. Channels that none of them gives are NaN."""

    def __init__(self, estimators: Sequence[Estimator], channels: Sequence[str]) -> None:
        self._estimators, self._channels = estimators, {name: column for column, name in enumerate(channels)}
        self._waiting = [Rows.none(len(one.declaration.channels)) for one in estimators]

    def rows(self, chunk: xr.Dataset | None) -> Rows:
        ready = [Rows.joined([w, e.rows(chunk)]) for w, e in zip(self._waiting, self._estimators, strict=True)]
        count = min(map(len, ready))
        self._waiting, tension = [rows[count:] for rows in ready], np.full((count, len(self._channels)), np.nan)
        for estimator, rows in zip(self._estimators, ready, strict=True):
            for name, values in zip(estimator.declaration.channels, rows.tension[:count].T, strict=True):
                # A method without smooth channels has its own values counted. Else they come later, and replace these.
                tension[:, [self._channels[n] for n in (name, smooth_channel(name)) if n in self._channels]] = values[
                    :, np.newaxis
                ]
        flags = np.bitwise_or.reduce([rows.flags[:count] for rows in ready])
        return Rows(time=ready[0].time[:count], tension=tension, flags=flags)


def _estimates(
    record: xr.Dataset, make: Callable[[], list[Estimator]], channels: Sequence[str], events: list[Event]
) -> Iterator[Rows]:
    """A row for each of the record's. Where the motion is refused they are empty, and the estimators start anew."""
    time, side, given, done = record["time"].values, None, 0, 0
    for chunk in (*chunks_of(record), None):
        given += 0 if chunk is None else chunk.sizes["time"]
        if given == done:
            continue
        try:
            if side is None and (estimators := make()):
                side = _Side(estimators, channels)
            rows = side.rows(chunk) if side else None
        except InputError as error:
            events.append(Event(kind="refused", start=time[done], end=time[given - 1], text=str(error)))
            side = rows = None
        if rows is None:
            empty = np.full((given - done, len(channels)), np.nan)
            rows = Rows(time=time[done:given], tension=empty, flags=np.full(given - done, int(Flag.GAP)))
        done += len(rows)
        yield rows


def _hours(parts: Iterator[Rows], shift: Shift, channels: int) -> Iterator[Rows]:
    """Its own rows, cut by the clock. A short rest stays with the hour before it."""
    edges, waiting = list(np.arange(shift.start + _BLOCK, shift.end - _BLOCK / 2, _BLOCK)), Rows.none(channels)
    for rows in parts:
        waiting = Rows.joined([waiting, rows[shift.holds(rows.time)]])
        while edges and len(waiting) and waiting.time[-1] >= edges[0]:
            if count := int(np.searchsorted(waiting.time, edges.pop(0))):
                yield waiting[:count]
            waiting = waiting[count:]
    if len(waiting):
        yield waiting


def _block(rows: Rows, seconds: Floats, readings: Floats, rough: Mask, judges: Sequence[CellJudge]) -> Block:
    """The rows have the places twice, then the bands. `readings` (rows, lines) are left with the healthy."""
    lines = readings.shape[1]
    both, low, high = np.hsplit(np.where(rough[:, np.newaxis], np.nan, rows.tension), [-2 * lines, -lines])
    tension, smooth = np.hsplit(both, 2)
    for judge in judges:
        own = judge.line - 1
        estimate = rows.tension[:, own]
        readings[:, own] = judge.healthy(rows.time, readings[:, own], estimate, rows.tension[:, own - lines] - estimate)
    is_measured = np.isfinite(readings)
    for values in (tension[:, :lines], smooth[:, :lines], low, high):
        values[is_measured] = readings[is_measured]
    return Block(
        time=rows.time,
        seconds=seconds,
        flags=rows.flags,
        tension=tension,
        smooth=smooth,
        low=low,
        high=high,
        is_measured=is_measured,
    )


def _shown(reckoning: Reckoning, shift: Shift, rows: Rows, readings: Floats) -> xr.Dataset:
    """The columns of `tension predict`, and the readings that were used."""
    lines = reckoning.setting.methods.lines
    is_lost = np.isin(lines, list(shift.lost))
    parts = (rows.tension[:, : len(lines)], *np.hsplit(rows.tension[:, -2 * len(lines) :], 2))
    tension, low, high = (np.where(is_lost, 0, values).T for values in parts)
    channels = {tension_channel(line): tension[line - 1] for line in lines}
    channels |= {f"{tension_channel(n)}_{end}": v[n - 1] for n in lines for end, v in (("low", low), ("high", high))}
    channels |= {f"{tension_channel(line)}_measured": readings[:, line - 1] for line in reckoning.cell_lines}
    flags = rows.flags | int(Flag.DAMAGED) * bool(shift.lost)
    return make_record(rows.time, channels).assign(flag=("time", labels(flags)))


def reckon(reckoning: Reckoning, job: tuple[int, Shift]) -> Ledger:
    (number, shift), methods, ledger = job, reckoning.setting.methods, Ledger(reckoning.places)
    types = (segment.type for line in methods.floater.mooring.lines for segment in line.segments_from_anchor)
    record = shift.record(LONGEST_LEAD if any(kind.dynamic_stiffness for kind in types) else _LEAD, _TAIL)
    time, fairleads = record["time"].values, [tension_channel(line) for line in methods.lines]
    channels = [
        *(place.channel for place in reckoning.places),
        *(smooth_channel(place.channel) for place in reckoning.places),
        *(f"{n}_{end}" for end in ("low", "high") for n in fairleads),
    ]
    seconds, refusals = seconds_of(time, shift.step), list[Event]()
    judges = [CellJudge(line) for line in methods.lines if tension_channel(line) in record and line not in shift.lost]
    settling = (Flag.START | Flag.RESTART) * (isinstance(methods.tension, LstmModel) and not shift.lost)
    estimates = _estimates(
        record, partial(methods.estimators, record, shift.motion_step, shift.lost), channels, refusals
    )
    with reckoning.part(number).open("wb") as file:
        for rows in _hours(estimates, shift, len(channels)) if len(time) > 1 else ():
            own, readings = np.searchsorted(time, rows.time), np.full((len(rows), len(fairleads)), np.nan)
            for judge in judges:
                readings[:, judge.line - 1] = record[tension_channel(judge.line)].values[own]
            block = _block(rows, seconds[own], readings, rows.flags & settling > 0, judges)
            ledger.push(block, bin_width=reckoning.setting.bin_width, origin=shift.clock.start)
            reckoning.layout.write(_shown(reckoning, shift, rows, readings), shift.clock, file)
    ledger.events += [event for event in refusals if event.end >= shift.start and event.start < shift.end]
    ledger.events += [event for judge in judges for event in judge.events]
    return ledger
