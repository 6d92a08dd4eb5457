"""Run the pipeline over one partition of an archive, in three passes.

The motion pass makes the motion estimate, checks it and keeps it on disk. The summary pass needs the doubts of the
whole case. The tension pass needs its line failures too, which are found from the summaries in between.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.checks.doubts import CheckResult
from moorsense.checks.motion import MotionChecks
from moorsense.errors import InputError, naming_flags
from moorsense.estimation.epochs import EPOCH
from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.accumulators import Accumulators
from moorsense.integrity.archive.partitions import LONGEST_TAIL, Partition
from moorsense.integrity.claims import with_flags
from moorsense.integrity.events import Event
from moorsense.integrity.failure.confirmation import MotionSummary, summary_of_cells
from moorsense.integrity.failure.low_frequency import LowFrequencyFilter
from moorsense.integrity.methods import Methods
from moorsense.integrity.pipeline import TAIL, MotionStage, StationRows, TensionStage
from moorsense.integrity.tables import Layout, tension_record
from moorsense.records.channels import tension_channel
from moorsense.records.flags import Flag
from moorsense.records.options import ReadOptions
from moorsense.records.record import chunks_of
from moorsense.sensors.load_cells import LoadCellHealth

_BLOCK = 3600.0
"""[s] over which load cells are checked at a time: long enough to show a drift."""
_CHUNK = 10_000
"""The rows that go through the tension stage at a time."""


@dataclass(frozen=True, kw_only=True)
class PassSettings:
    """What the work on all partitions shares."""

    methods: Methods
    reading: ReadOptions
    names_flags: bool
    """Whether the doubts name the command line's flags, which a worker would not know."""
    bin_width: float
    watch_circle: float | None
    has_seastate: bool
    cell_lines: Sequence[int]
    """The lines that have a load cell in any file."""
    layout: Layout | None
    """That of the table of tension, if one is wanted."""
    scratch: Path

    def motion_file(self, partition: Partition) -> Path:
        """Return the working file for a partition's motion estimate."""
        return self.scratch / f"motion-{partition.number}.npz"

    def tension_file(self, part: int) -> Path:
        """Return the working file for a part's rows of the tension table."""
        return self.scratch / f"tension-{part}.csv"


def _within(events: Sequence[Event], partition: Partition) -> list[Event]:
    return [event for event in events if event.end >= partition.start and event.start < partition.end]


@dataclass(frozen=True, kw_only=True)
class CheckedMotion:
    """What the motion pass finds in a partition, beside the estimate that it leaves on disk."""

    checks: CheckResult
    not_made: str
    """Why the checks that need coefficients could not be made, or empty."""
    cells: pd.DataFrame
    refusals: list[Event]


def motion_pass(settings: PassSettings, partition: Partition) -> CheckedMotion:
    """Estimate the motion, and check it against the floater's physics."""
    floater, lead = settings.methods.floater, max(settings.methods.lead, partition.sampling.window + EPOCH)
    record = partition.record(lead, LONGEST_TAIL)
    stage = MotionStage(floater, partition.sampling, origin=partition.clock.start, looks_ahead=True)
    estimate = MotionEstimate.joined([stage.push(chunk) for chunk in (*chunks_of(record), None)])
    estimate.save(settings.motion_file(partition))
    with naming_flags(settings.names_flags):
        checks = MotionChecks(floater, settings.reading, is_log=partition.sampling.is_log)
        found, not_made = checks.check(estimate), checks.not_made
    cells = summary_of_cells(record.isel(time=partition.holds(record["time"].values)))
    return CheckedMotion(checks=found, not_made=not_made, cells=cells, refusals=_within(stage.refusals, partition))


def _stored_estimate(settings: PassSettings, partition: Partition) -> MotionEstimate:
    """Load a partition's motion estimate, and flag the rows that fail a check."""
    return with_flags(MotionEstimate.load(settings.motion_file(partition)), partition.doubts)


def summary_pass(settings: PassSettings, job: tuple[Partition, CheckedMotion]) -> MotionSummary:
    """Work out the low-frequency motion and the sea state, from the checked motion."""
    (partition, checked), methods = job, settings.methods
    estimate = _stored_estimate(settings, partition)
    low_frequency = LowFrequencyFilter(methods.floater.installation).push(estimate)
    try:
        seastate = methods.seastates(estimate[partition.holds(estimate.time)]) if settings.has_seastate else ""
    except InputError as error:
        seastate = str(error)
    own = low_frequency[partition.holds(low_frequency.time)]
    return MotionSummary(low_frequency=own, cells=checked.cells, refusals=checked.refusals, seastate=seastate)


def _hours(parts: Iterator[StationRows], partition: Partition) -> Iterator[StationRows]:
    """Regroup rows by the clock. A short rest stays with the hour before it."""
    edges, waiting = list(np.arange(partition.start + _BLOCK, partition.end - _BLOCK / 2, _BLOCK)), next(parts)
    for rows in parts:
        waiting = StationRows.joined([waiting, rows])
        while edges and len(waiting) and waiting.time[-1] >= edges[0]:
            if count := int(np.searchsorted(waiting.time, edges.pop(0))):
                yield waiting[:count]
            waiting = waiting[count:]
    if len(waiting):
        yield waiting


def _with_cells(
    rows: StationRows, record: xr.Dataset, cells: Mapping[int, LoadCellHealth], *, is_log: bool
) -> StationRows:
    """Add the readings of the load cells that are sound. An estimate from too few sensors cannot discredit one."""
    estimates = np.where(is_log & (rows.flags & Flag.UNOBSERVED > 0)[:, np.newaxis], np.nan, rows.tension)
    own, measured = np.searchsorted(record["time"].values, rows.time), rows.measured.copy()
    for line, cell in cells.items():
        reading, estimate = record[tension_channel(line)].values[own], estimates[:, line - 1]
        measured[:, line - 1] = cell.sound_readings(rows.time, reading, estimate, rows.high[:, line - 1] - estimate)
    return replace(rows, measured=measured)


def tension_pass(settings: PassSettings, job: tuple[int, Partition]) -> Accumulators:
    """Estimate the tension in a numbered part of a partition, add it up, and write its rows of the table."""
    (part, partition), methods, stations = job, settings.methods, settings.methods.stations
    estimate = _stored_estimate(settings, partition)
    span = partition.start - methods.lead - 1e-6, partition.end + TAIL - 1e-6
    estimate, record = estimate[slice(*np.searchsorted(estimate.time, span))], partition.record(methods.lead, TAIL)
    stage = TensionStage(methods, partition.sampling, record, partition.failed, partition.start, partition.end)
    totals = Accumulators(stations, settings.bin_width, partition.clock.start, settings.watch_circle)
    measured = [line for line in methods.lines if tension_channel(line) in record and line not in partition.failed]
    cells = {line: LoadCellHealth(stations[line - 1].pretension) for line in measured}
    chunks = [estimate[first : first + _CHUNK] for first in range(0, len(estimate), _CHUNK)]
    with settings.tension_file(part).open("wb") if settings.layout else nullcontext() as file:
        for hour in _hours(map(stage.push, [*chunks, None]), partition):
            totals.push(rows := _with_cells(hour, record, cells, is_log=partition.sampling.is_log))
            if file and settings.layout:
                readings = {line: rows.measured[:, line - 1] for line in settings.cell_lines}
                table = tension_record(rows.time, rows.fairleads(), rows.flags, readings)
                settings.layout.write(table, partition.clock, file)
    totals.finish()
    totals.events += _within(stage.refusals, partition)
    for line, cell in cells.items():
        for found in cell.findings:
            size, kind = found.size_kN and 1e3 * found.size_kN, f"load cell {found.kind}"
            totals.events.append(Event(kind=kind, start=found.from_s, end=found.to_s, line=line, size=size))
    return totals
