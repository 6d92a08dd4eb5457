"""Run the pipeline over one partition of an archive, in three passes.

The motion pass makes the motion estimate, checks it and keeps it on disk. The summary pass needs the doubts of the
whole case. The tension pass needs its line failures and its tracked mooring, which come from the summaries.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from moorsense.checks.doubts import CheckResult
from moorsense.checks.motion import MotionChecks
from moorsense.errors import InputError, naming_flags
from moorsense.estimation.epochs import EPOCH
from moorsense.estimation.motion import MotionEstimate
from moorsense.integrity.accumulators import Accumulators
from moorsense.integrity.archive.partitions import LONGEST_TAIL, Partition
from moorsense.integrity.claims import with_flags
from moorsense.integrity.events import Event, cell_events
from moorsense.integrity.failure.confirmation import MotionSummary, summary_of_cells
from moorsense.integrity.failure.low_frequency import LowFrequencyFilter
from moorsense.integrity.methods import Methods
from moorsense.integrity.pipeline import TAIL, MotionStage, StationRows, TensionStage
from moorsense.integrity.tables import Layout, tension_record
from moorsense.records.options import ReadOptions
from moorsense.records.record import chunks_of
from moorsense.tension.fusion.fusing import BLOCK, TensionFusion
from moorsense.tension.measurements import Measurements
from moorsense.tension.tracking.summaries import against_tracking, summaries_of
from moorsense.tension.tracking.tracked import TrackedMooring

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


def summary_pass(settings: PassSettings, job: tuple[Partition, CheckedMotion]) -> MotionSummary:
    """Work out the low-frequency motion, the sea state and the windows for tracking, from the checked motion."""
    (partition, checked), methods = job, settings.methods
    estimate = with_flags(as_estimated := MotionEstimate.load(settings.motion_file(partition)), partition.doubts)
    low_frequency = LowFrequencyFilter(methods.floater.installation).push(estimate)
    try:
        seastate = methods.seastates(estimate[partition.holds(estimate.time)]) if settings.has_seastate else ""
    except InputError as error:
        seastate = str(error)
    own = low_frequency[
        low_frequency.time < partition.end if partition.leads_in else partition.holds(low_frequency.time)
    ]
    rows = with_flags(as_estimated, filter(against_tracking, partition.doubts))[partition.holds(estimate.time)]
    measured = Measurements.of(partition.record(0, 0), methods.best_known).at(rows.time)
    windows = summaries_of(rows, measured, methods.best_known, partition.start)
    return MotionSummary(
        low_frequency=own, windows=windows, cells=checked.cells, refusals=checked.refusals, seastate=seastate
    )


def _hours(parts: Iterator[StationRows], partition: Partition) -> Iterator[StationRows]:
    """Regroup rows by the clock. A short rest stays with the hour before it."""
    edges, waiting = list(np.arange(partition.start + BLOCK, partition.end - BLOCK / 2, BLOCK)), next(parts)
    for rows in parts:
        waiting = StationRows.joined([waiting, rows])
        while edges and len(waiting) and waiting.time[-1] >= edges[0]:
            if count := int(np.searchsorted(waiting.time, edges.pop(0))):
                yield waiting[:count]
            waiting = waiting[count:]
    if len(waiting):
        yield waiting


def tension_pass(settings: PassSettings, job: tuple[int, Partition, TrackedMooring]) -> Accumulators:
    """Estimate the tension in a numbered part of a partition, add it up, and write its rows of the table."""
    (part, partition, tracked), methods, stations = job, settings.methods, settings.methods.stations
    estimate = with_flags(MotionEstimate.load(settings.motion_file(partition)), partition.doubts)
    span = partition.start - methods.lead - 1e-6, partition.end + TAIL - 1e-6
    estimate, record = estimate[slice(*np.searchsorted(estimate.time, span))], partition.record(methods.lead, TAIL)
    stage = TensionStage(
        methods,
        partition.sampling,
        record,
        partition.failed,
        partition.start,
        partition.end,
        tracked.shifts,
        failing=partition.failing,
    )
    totals = Accumulators(stations, settings.bin_width, partition.clock.start, settings.watch_circle)
    measured, fusion = (
        Measurements.of(record, methods.best_known),
        TensionFusion(tracked, is_log=partition.sampling.is_log),
    )
    chunks = [estimate[first : first + _CHUNK] for first in range(0, len(estimate), _CHUNK)]
    with settings.tension_file(part).open("wb") if settings.layout else nullcontext() as file:
        for hour in _hours(map(stage.push, [*chunks, None]), partition):
            totals.push(rows := hour.fused(fusion, estimate, measured, methods.station_lines))
            if file and settings.layout:
                readings = {line: rows.measured[:, line - 1] for line in settings.cell_lines}
                table = tension_record(rows.time, rows.fairleads(), rows.flags, readings)
                settings.layout.write(table, partition.clock, file)
    totals.finish()
    totals.events += _within(stage.refusals, partition)
    totals.events += cell_events(fusion.findings)
    return totals
