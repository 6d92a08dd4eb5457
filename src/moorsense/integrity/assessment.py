"""Compute an assessment: read the files, estimate the motion, look for line failures, and add up the tension."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import numpy as np
import xarray as xr

from moorsense.campaign.executor import Executor
from moorsense.checks.doubts import Doubt, merged
from moorsense.errors import InputError, names_flags
from moorsense.floater.description import Floater
from moorsense.integrity.accumulators import Accumulators
from moorsense.integrity.archive.cases import Case, cases_of, check_weights, within
from moorsense.integrity.archive.conflicts import without_conflicts
from moorsense.integrity.archive.files import ArchiveFile, ArchiveSettings, Named, Record, list_files, read_archive_file
from moorsense.integrity.archive.merging import merge, merge_jobs, with_merged
from moorsense.integrity.archive.partitions import LONGEST_LEAD, LONGEST_TAIL, cut_at_failures, partitions_of
from moorsense.integrity.archive.passes import CheckedMotion, PassSettings, motion_pass, summary_pass, tension_pass
from moorsense.integrity.bins import Bins, OffsetBins, width_for
from moorsense.integrity.chaining import chained, close_cycles, earlier_windows, following
from moorsense.integrity.claims import Claim, is_lasting
from moorsense.integrity.earlier import Earlier
from moorsense.integrity.events import IN_DOUBT, Event, joined
from moorsense.integrity.failure.confirmation import CaseFailures, MotionSummary
from moorsense.integrity.findings.cases import CaseResult
from moorsense.integrity.findings.lines import LineResult, in_doubt, line_result
from moorsense.integrity.methods import Methods, Model
from moorsense.integrity.options import AssessOptions
from moorsense.integrity.tables import Layout, join_parts
from moorsense.integrity.tracking import failures_and_changes
from moorsense.outputs import scratch_folder, writing
from moorsense.progress import Progress, silent
from moorsense.records.channels import line_of
from moorsense.records.merging.reading import check_mapped
from moorsense.records.options import ReadOptions
from moorsense.records.telegrams.stamps import microseconds
from moorsense.seastate.windows import WINDOW
from moorsense.tension.fusion.records import unexplained_doubts
from moorsense.tension.tracking.tracked import TrackedMooring

Value = TypeVar("Value")
_Files = Sequence[Named]
_TOO_CALM = "The hull did not move above its sensors' noise: the sea was calm, or too short to move it"
_UNCHECKED = "The motion was not checked against RAOs, since it is too short, too calm or lacks the motions for that."


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """The results of assessing a mooring.

    Attributes
    ----------
    lines : sequence of LineResult
        Each line's peak tension [kN], utilisation, fatigue damage and failure, as in summary.json.
    cases : sequence of CaseResult
        The totals, events and sea states of the dated history, and of each undated record.
    sources : sequence of ArchiveFile
        Every file that was given, with the `problem` of any that could not be used.
    flagged : collections.Counter
        The time [s] that has each flag.
    earlier, carried : Earlier or None, Earlier
        The totals of the periods before this one, if it follows any, and those with this one.
    no_seastate, checks_not_made : str
        Why there is no sea state, and why the motion was not checked against coefficients. Each may be empty.
    """

    lines: Sequence[LineResult]
    cases: Sequence[CaseResult]
    sources: Sequence[ArchiveFile]
    methods: Methods
    options: AssessOptions
    reading: ReadOptions
    layout: Layout
    bin_width: float
    flagged: Counter[str]
    earlier: Earlier | None
    carried: Earlier
    no_seastate: str
    checks_not_made: str = ""

    @property
    def in_doubt(self) -> Claim:
        """The results that lack what they need of the motion."""
        return in_doubt(self.cases)

    @property
    def fails_a_check(self) -> bool:
        """Whether any of the motion fails a consistency check."""
        return any(result.fails_a_check for result in self.cases)

    @property
    def events(self) -> list[Event]:
        """The events of all cases."""
        return [event for result in self.cases for event in result.events]

    def events_of(self, kind: str) -> list[Event]:
        """List the events whose kind begins with these words."""
        return [event for event in self.events if event.kind.startswith(kind)]

    @property
    def duration(self) -> float:
        """The length [s] of all cases, with their gaps."""
        return sum(result.case.duration for result in self.cases)

    @property
    def covered(self) -> float:
        """The time [s] that has all six motions."""
        return min(float(sum(result.offsets.seconds.sum() for result in self.cases)), self.duration)

    @property
    def overlap(self) -> float:
        """The time [s] that is in more than one file, and is counted once."""
        return sum(result.case.overlap for result in self.cases)

    def may_have_failed(self, line: int) -> bool:
        """Tell whether a line's load cell or the hull's offset points to a failure that was not found."""
        is_suspect = any(result.dead_since(line) or line in result.failures.suspects for result in self.cases)
        is_suspect |= any(
            line in {*result.failures.failed_at, *result.tracked.may_have_parted} for result in self.cases
        )
        return is_suspect and self.lines[line - 1].failure != "found"


def _seastate(summaries: Sequence[MotionSummary], damaged_from: float) -> xr.Dataset | None:
    if not (parts := [one.seastate for one in summaries if isinstance(one.seastate, xr.Dataset)]):
        return None
    whole = xr.concat(parts, "time")
    for row in np.flatnonzero(whole["time"].values + WINDOW / 2 > damaged_from):
        whole["flag"].values[row] = ";".join(filter(None, (whole["flag"].values[row], "damaged")))
    return whole


def _case_result(
    number: int,
    case: Case,
    doubts: Sequence[Doubt],
    failures: CaseFailures,
    tracked: TrackedMooring,
    summaries: Sequence[MotionSummary],
    parts: Sequence[Accumulators],
) -> CaseResult:
    totals, *later = parts
    for part in later:
        totals.extend(part)
    events = [*totals.events, *(event for one in summaries for event in one.refusals), *failures.events]
    result = CaseResult(
        case=case,
        totals=totals,
        failures=failures,
        tracked=tracked,
        tension=Bins.joined(totals.tension_bins),
        offsets=OffsetBins.joined(totals.offset_bins),
        seastate=_seastate(summaries, min(failures.missing_from.values(), default=np.inf)),
        events=(),
        doubts=doubts,
    )
    unsure = {("failure", failure.at) for failure in failures.failures if not result.is_established(failure)}
    events = [replace(event, text=IN_DOUBT) if (event.kind, event.start) in unsure else event for event in events]
    return replace(result, events=joined(replace(event, case=number) for event in events))


def _doubts(case: Case, checked: Sequence[CheckedMotion]) -> tuple[Doubt, ...]:
    """Join the doubts of a case's partitions."""
    doubts, end = merged(doubt for one in checked for doubt in one.checks.doubts), case.start + case.duration
    return tuple(replace(doubt, end=end) if is_lasting(doubt) else doubt for doubt in doubts)


def _why_no_tension(results: Sequence[CaseResult]) -> str:
    """Say why no row has a tension, with any cause that the checks have found."""
    for result in results:
        for event in (event for event in result.events if event.kind == "refused"):
            return " ".join([f"{result.case.name}: {event.text}.", *(one.text for one in result.doubts)]).rstrip(".")
    return "the records are too short to give any tension, once the method has settled"


def _by_case(cases: Sequence[int], values: Sequence[Value]) -> list[list[Value]]:
    return [[value for _, value in own] for _, own in groupby(zip(cases, values, strict=True), lambda pair: pair[0])]


def _read(files: _Files, archive: ArchiveSettings, run: Executor) -> list[ArchiveFile]:
    """Read the files, settle their conflicts, and merge the logs of separate instruments."""
    numbered = [(number, *file) for number, file in enumerate(files)]
    sources = run.map("Reading", read_archive_file, archive, numbered, alone=True)
    if any(source.channels for source in sources):
        check_mapped(archive.reading, {name for source in sources for name in source.mapped})
    jobs = merge_jobs(sources := without_conflicts(sources))
    return with_merged(sources, jobs, run.map("Merging the instruments' logs", merge, archive, jobs, alone=True))


def _near(sources: Sequence[ArchiveFile], options: AssessOptions) -> list[ArchiveFile]:
    """Leave out the dated files that lie too far from the period to lead its methods in or out."""
    low, high = (
        microseconds(at) / 1e6 + margin if at else np.sign(margin) * np.inf
        for at, margin in ((options.start, -LONGEST_LEAD), (options.end, LONGEST_TAIL))
    )
    return [one for one in sources if one.began is None or (one.ends >= low and one.begins < high)]


def _nothing_in_the_period(options: AssessOptions, earlier: Earlier | None) -> InputError:
    ends = (f"{word} {at:%Y-%m-%d %H:%M:%S}" for word, at in (("from", options.start), ("to", options.end)) if at)
    counted = ". The previous assessment has counted the time before, which must not count twice" if earlier else ""
    return InputError(f"the records have no motion {' '.join(ends)}{counted}")


def _assess(
    files: _Files,
    archive: ArchiveSettings,
    methods: Methods,
    options: AssessOptions,
    earlier: Earlier | None,
    run: Executor,
    table: Path | None,
) -> Assessment:
    """Run the passes over the files, and write the tension of every row to the `table`, if there is one."""
    weights = check_weights([name for name, _ in files], options.weights)
    sources, has_period = _near(every := _read(files, archive, run), options), options.start or options.end
    if len(sources) < len(every) and not any(source.has_motion and not source.problem for source in sources):
        raise _nothing_in_the_period(options, earlier)
    cases = [within(case, options.start, options.end) if has_period else case for case in cases_of(sources, weights)]
    if not (partitions := partitions_of(cases)) and has_period:
        raise _nothing_in_the_period(options, earlier)
    no_seastate = methods.why_no_seastate(run.progress)
    used = {source.cache for partition in partitions for source in partition.sources}
    hidden = "the whole file lies within files of another rate, which began earlier"
    for number, source in enumerate(sources):
        if source.has_motion and not source.problem and source.cache not in used and not has_period:
            sources[number] = replace(source, problem=hidden)
    is_dated, point = cases[0].sources[0].is_dated, archive.reading.reference_point
    layout = Layout(has_timestamps=is_dated, has_cases=len(cases) > 1, reference_point=point)
    settings = PassSettings(
        methods=methods,
        reading=archive.reading,
        names_flags=names_flags(),
        bin_width=width_for(sum(partition.end - partition.start for partition in partitions)),
        watch_circle=options.watch_circle,
        has_seastate=not no_seastate,
        cell_lines=sorted({line for s in sources if not s.problem for name in s.channels if (line := line_of(name))}),
        layout=layout if table else None,
        scratch=archive.scratch,
    )

    numbers = [partition.case for partition in partitions]
    checked = run.map("Motion", motion_pass, settings, partitions)
    doubts = list(map(_doubts, cases, _by_case(numbers, checked)))
    partitions = [replace(partition, doubts=doubts[partition.case]) for partition in partitions]
    jobs = list(zip(partitions, checked, strict=True))
    summaries = _by_case(numbers, run.map("Sea state", summary_pass, settings, jobs))
    track = partial(
        failures_and_changes, methods, options.lost_lines, earlier_windows(earlier, methods, options, cases[0])
    )
    failures, tracked, windows = zip(*map(track, _by_case(numbers, partitions), summaries), strict=True)
    doubts = list(map(unexplained_doubts, doubts, tracked))
    partitions = [replace(partition, doubts=doubts[partition.case]) for partition in partitions]
    parts = [part for whole in partitions for part in cut_at_failures(whole, failures[whole.case].missing_from)]
    numbered = [
        (number, part, replace(tracked[part.case], trends=None, currents=None)) for number, part in enumerate(parts)
    ]
    totals = _by_case([part.case for part in parts], run.map("Tension", tension_pass, settings, numbered))
    if table:
        join_parts(map(settings.tension_file, range(len(parts))), table)

    results = list(map(_case_result, range(len(cases)), cases, doubts, failures, tracked, summaries, totals))
    if not any(result.totals.covered.any() for result in results):
        raise InputError(_why_no_tension(results))
    if not any(r.seastate is not None and r.seastate[["hs", "tp"]].to_array().notnull().any() for r in results):
        reasons = (one.seastate for own in summaries for one in own if isinstance(one.seastate, str))
        flags = (flag for r in results if r.seastate is not None for flag in r.seastate["flag"].values)
        why = _TOO_CALM if any("short-waves" in flag for flag in flags) else "No half hour has enough motion"
        no_seastate = no_seastate or next(reasons, "") or why
    fatigue = close_cycles(results[0], earlier, methods) if earlier else results[0].totals.damage
    lines = [line_result(results, methods, options, line) for line in methods.lines]
    lines, carried = chained(results, lines, windows[0], earlier, fatigue, methods, options)
    return Assessment(
        lines=lines,
        earlier=earlier,
        carried=carried,
        cases=results,
        sources=sources,
        methods=methods,
        options=options,
        reading=archive.reading,
        layout=layout,
        bin_width=settings.bin_width,
        flagged=sum((result.totals.flagged for result in results), Counter[str]()),
        no_seastate=no_seastate,
        checks_not_made=checked[0].not_made or ("" if any(one.checks.checked for one in checked) else _UNCHECKED),
    )


def compute_assessment(
    records: Record | Sequence[Record],
    floater: Floater,
    *,
    models: Sequence[Model | Path | str] = (),
    options: AssessOptions | None = None,
    previous: Path | str | None = None,
    reading: ReadOptions | None = None,
    prepare: Callable[[xr.Dataset], xr.Dataset] | None = None,
    tension_file: Path | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Assessment:
    """Assess a mooring from its platform's motion, and write no report.

    Parameters
    ----------
    records : path, xarray.Dataset, or a sequence of them
        Records of motion or sensor logs. A folder stands for the files in and under it.
    floater : Floater
        The floater that they were taken on.
    models : sequence of models or paths
        At most one each for tension, sea state and line failure, in place of the floater's own methods.
    options : AssessOptions, optional
        The period, the safety factors, the fatigue curves and the other criteria.
    previous : path, optional
        The folder of the assessment of the period before. Its damage, failed lines and tracked mooring are carried on,
        and no time that it has counted is counted again.
    reading : ReadOptions, optional
        What the files do not say about themselves.
    prepare : callable, optional
        It is applied to each record, as `with_levels` might be.
    tension_file : pathlib.Path, optional
        A CSV file to write the tension [kN] of every row to. The working files then lie beside it, and otherwise in
        the system's temporary folder.
    scheduler : str, optional
        The address of a Dask scheduler whose workers can reach the records and the working files.
    workers : int, optional
        A number of local worker processes. A script that gives it must run under ``if __name__ == "__main__"``.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    Assessment
        Each line's extremes, fatigue damage and failure, and the events.
    """
    options, reading = options or AssessOptions(), reading or ReadOptions()
    files, folder = list_files(records), tension_file.parent if tension_file else Path(tempfile.gettempdir())
    earlier, methods = (
        Earlier.of_folder(Path(previous)) if previous else None,
        Methods.of(floater, models, options, progress),
    )
    if earlier:
        (options := following(options, earlier, methods)).check_lines(floater)
    with scratch_folder(folder) as scratch, Executor(scheduler, workers, progress) as run, writing(folder):
        installation, load_cells = floater.installation, options.load_cells
        archive = ArchiveSettings(
            installation=installation, reading=reading, prepare=prepare, load_cells=load_cells, scratch=scratch
        )
        return _assess(files, archive, methods, options, earlier, run, tension_file)
