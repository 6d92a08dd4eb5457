"""Compute an assessment, and write its report and its tables into a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from moorsense.floater.description import Floater
from moorsense.floater.yaml_file import as_yaml
from moorsense.integrity.archive.files import Record, list_files
from moorsense.integrity.assessment import Assessment, compute_assessment
from moorsense.integrity.methods import Model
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
    TRACKED,
    REPORT,
)


def output_folder(folder: Path) -> OutputFolder:
    """Check that an assessment may be written into a folder."""
    return OutputFolder(folder, OUTPUTS, SIGNATURE)


def assess(
    records: Record | Sequence[Record],
    floater: Floater,
    folder: Path | str,
    *,
    models: Sequence[Model | Path | str] = (),
    note: str = "",
    **settings: Any,
) -> Assessment:
    """Assess a mooring from its platform's motion, and write the report and its tables.

    Parameters
    ----------
    records : path, xarray.Dataset, or a sequence of them
        Records of motion or sensor logs. A folder stands for the files in and under it.
    floater : Floater
        The floater that they were taken on.
    folder : path
        Where report.html, summary.json, tracked.yaml and the CSV tables are written, in kN, m and deg.
    models : sequence of models or paths
        At most one each for tension, sea state and line failure, in place of the floater's own methods.
    note : str
        Text for the top of the report.
    **settings
        `options`, `reading`, `prepare`, `scheduler`, `workers` and `progress`, as for `compute_assessment`.

    Returns
    -------
    Assessment
        Each line's extremes, fatigue damage and failure, and the events.
    """
    folder = Path(folder)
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
