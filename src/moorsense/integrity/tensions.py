"""The second pass over a shift: tension, hour by hour, into a ledger and a part of tension.csv."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.integrity.cells import CellJudge
from moorsense.integrity.follower import Follower
from moorsense.integrity.ledger import Ledger
from moorsense.integrity.methods import Place
from moorsense.integrity.shifts import Shift, seconds_of
from moorsense.integrity.survey import Setting
from moorsense.integrity.tables import Layout, tension_record
from moorsense.records.channels import tension_channel
from moorsense.records.record import chunks_of
from moorsense.tension.estimator import Rows

_TAIL = 30.0  # s, beyond any estimator's delay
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


def _hours(parts: Iterator[Rows], shift: Shift, none: Rows) -> Iterator[Rows]:
    """Its own rows, cut by the clock. A short rest stays with the hour before it."""
    edges, waiting = list(np.arange(shift.start + _BLOCK, shift.end - _BLOCK / 2, _BLOCK)), none
    for rows in parts:
        waiting = Rows.joined([waiting, rows[shift.holds(rows.time)]])
        while edges and len(waiting) and waiting.time[-1] >= edges[0]:
            if count := int(np.searchsorted(waiting.time, edges.pop(0))):
                yield waiting[:count]
            waiting = waiting[count:]
    if len(waiting):
        yield waiting


def _healthy(record: xr.Dataset, rows: Rows, fairleads: Sequence[Floats], judges: Sequence[CellJudge]) -> Floats:
    """(rows, lines): the readings that take the estimate's place."""
    (tension, _, high), own = fairleads, np.searchsorted(record["time"].values, rows.time)
    readings = np.full(tension.shape, np.nan)
    for judge in judges:
        reading, estimate = record[tension_channel(judge.line)].values[own], tension[:, judge.line - 1]
        readings[:, judge.line - 1] = judge.healthy(rows.time, reading, estimate, high[:, judge.line - 1] - estimate)
    return readings


def reckon(reckoning: Reckoning, job: tuple[int, Shift]) -> Ledger:
    (number, shift), methods, ledger = job, reckoning.setting.methods, Ledger(reckoning.places)
    record = shift.record(methods.lead, _TAIL)
    time, follower = record["time"].values, Follower(methods, reckoning.places, shift.motion_step, shift.lost)
    judges = [
        CellJudge(line, reckoning.places[line - 1].at_rest)
        for line in methods.lines
        if tension_channel(line) in record and line not in shift.lost
    ]
    seconds, chunks = seconds_of(time, shift.step), (*chunks_of(record), None) if len(time) > 1 else ()
    with reckoning.part(number).open("wb") as file:
        for rows in _hours(map(follower.rows, chunks), shift, follower.none):
            readings = _healthy(record, rows, fairleads := follower.fairleads(rows), judges)
            block = follower.block(rows, seconds[np.searchsorted(time, rows.time)], readings)
            ledger.push(block, bin_width=reckoning.setting.bin_width, origin=shift.clock.start)
            measured = {line: readings[:, line - 1] for line in reckoning.cell_lines}
            reckoning.layout.write(tension_record(rows.time, fairleads, rows.flags, measured), shift.clock, file)
    ledger.events += [event for event in follower.refusals if event.end >= shift.start and event.start < shift.end]
    ledger.events += [event for judge in judges for event in judge.events]
    return ledger
