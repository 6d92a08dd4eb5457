"""Compute an assessment, and write its report and its tables into a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from moorsense.errors import InputError, argument
from moorsense.floater.description import Floater
from moorsense.floater.yaml_file import as_yaml
from moorsense.integrity.archive.files import Record, list_files
from moorsense.integrity.assessment import Assessment, compute_assessment
from moorsense.integrity.earlier import CARRIED, Earlier
from moorsense.integrity.methods import Model
from moorsense.integrity.options import AssessOptions
from moorsense.monitor.storage.export import stored_motion
from moorsense.monitor.storage.store import is_a_database
from moorsense.outputs import REPORT, OutputFolder, check_output, writing
from moorsense.report.assessment.data_files import write_data_files
from moorsense.report.assessment.page import SIGNATURE, write_report

TENSION, TRACKED = "tension.csv", "tracked.yaml"
OUTPUTS = (
    TENSION,
    "seastate.csv",
    "segments.csv",
    "events.csv",
    "files.csv",
    "trends.csv",
    "summary.json",
    CARRIED,
    TRACKED,
    REPORT,
)


def output_folder(folder: Path) -> OutputFolder:
    """Check that an assessment may be written into a folder."""
    return OutputFolder(folder, OUTPUTS, SIGNATURE)


def _with_databases(
    records: Sequence[Record], options: AssessOptions, previous: Path | None
) -> tuple[list[Record], AssessOptions]:
    """Put its motion in place of each monitor's database, and take the lines that it knows to have failed."""
    found, lost, restored = list[Record](), set(options.lost_lines), set(options.restored_lines)
    for record in records:
        if isinstance(record, Path | str) and is_a_database(Path(record)):
            start = options.start or (Earlier.of_folder(previous).totals.periods[-1].end if previous else None)
            parts, failed = stored_motion(Path(record), start, options.end)
            restored |= {line for line, is_back in failed.items() if is_back}
            found, lost = [*found, *parts], lost | (failed.keys() - restored)
        else:
            found.append(record)
    return found, options.model_copy(update={"lost_lines": tuple(sorted(lost)), "restored_lines": tuple(restored)})


def assess(
    records: Record | Sequence[Record],
    floater: Floater,
    folder: Path | str,
    *,
    models: Sequence[Model | Path | str] = (),
    options: AssessOptions | None = None,
    previous: Path | str | None = None,
    note: str = "",
    **settings: Any,
) -> Assessment:
    """Assess a mooring from its platform's motion, and write the report and its tables.

    Parameters
    ----------
    records : path, xarray.Dataset, or a sequence of them
        Records of motion, sensor logs or a monitor's database. A folder stands for the files under it.
    floater : Floater
        The floater that they were taken on.
    folder : path
        Where report.html, summary.json, tracked.yaml and the CSV tables are written, in kN, m and deg.
    models : sequence of models or paths
        At most one each for tension, sea state and line failure, in place of the floater's own methods.
    options, previous
        The period and the criteria, and the folder of the period before, as for `compute_assessment`.
    note : str
        Text for the top of the report.
    **settings
        `reading`, `prepare`, `scheduler`, `workers` and `progress`, as for `compute_assessment`.

    Returns
    -------
    Assessment
        Each line's extremes, fatigue damage and failure, and the events.
    """
    folder, previous = Path(folder), Path(previous) if previous else None
    if previous and previous.resolve() == folder.resolve():
        raise InputError(
            f"{folder}: the previous assessment would be replaced. Give {argument('folder', flag='-o')} elsewhere"
        )
    records, options = _with_databases(
        [records] if isinstance(records, Record) else records, options or AssessOptions(), previous
    )
    settings |= {"options": options, "previous": previous}
    files = [file for _, file in list_files(records, folder)]
    model_files = [Path(model) for model in models if isinstance(model, Path | str)]
    for name in OUTPUTS:
        check_output(folder / name, inputs=[*(file for file in files if isinstance(file, Path)), *model_files])
    with output_folder(folder).drafts() as drafts, writing(folder):
        assessment = compute_assessment(files, floater, models=models, tension_file=drafts / TENSION, **settings)
        write_data_files(assessment, drafts)
        tracked = assessment.cases[0].tracked.floater(floater)
        (drafts / TRACKED).write_text(as_yaml(tracked, folder / TRACKED), encoding="utf-8")
        write_report(assessment, drafts / REPORT, model_files, note)
    return assessment
