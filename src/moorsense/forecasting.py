"""Compute an outlook, and write its report and its table into a folder."""

from pathlib import Path
from typing import Any

from moorsense.floater.description import Floater
from moorsense.forecast.outlook import Outlook, compute_outlook
from moorsense.forecast.steps import Forecast
from moorsense.outputs import REPORT, OutputFolder, writing
from moorsense.report.outlook import SIGNATURE, outlook_table, write_report

OUTPUTS = ("outlook.csv", REPORT)


def outlook(floater: Floater, forecast: Forecast, folder: Path | str, **settings: Any) -> Outlook:
    """Work out what a forecast will do to a mooring, and write the report and its table.

    Parameters
    ----------
    floater : Floater
        A floater that can be simulated, such as the tracked.yaml of its last assessment.
    forecast : Forecast
        The steps, from `read_forecast`.
    folder : path
        Where report.html and outlook.csv are written, in kN and m.
    **settings
        `options`, `workers` and `progress`, as for `compute_outlook`.

    Returns
    -------
    Outlook
        The maxima of tension and offset in each step, the chances that they pass their limits, and the fatigue damage.
    """
    with OutputFolder(Path(folder), OUTPUTS, SIGNATURE).drafts() as drafts, writing(Path(folder)):
        result = compute_outlook(floater, forecast, **settings)
        outlook_table(result).to_csv(drafts / OUTPUTS[0], index=False)
        write_report(result, drafts / REPORT)
    return result
