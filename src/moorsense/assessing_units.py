"""Assess a period from a monitor's databases: a report for each unit, and a summary of the farm."""

import shutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from moorsense.assessing import assess
from moorsense.errors import InputError
from moorsense.floater.loading import load_floater
from moorsense.integrity.earlier import CARRIED
from moorsense.integrity.options import AssessOptions, Criteria
from moorsense.monitor.config import MonitorConfig
from moorsense.outputs import OutputFolder, writing
from moorsense.progress import Progress, silent
from moorsense.report.assessment.farm import OUTPUTS, SIGNATURE, UnitSummary, summary_of, write_summary


def _assess_unit(
    unit: MonitorConfig, folder: Path, previous: Path | None, period: Mapping[str, Any], **settings: Any
) -> UnitSummary:
    criteria = {
        name: getattr(unit, name) for name in Criteria.model_fields if not (previous and name == "prior_damage")
    }
    floater = unit.placed(load_floater(unit.floater))
    floater = floater.model_copy(update={"name": unit.name or floater.name})
    options = AssessOptions(**criteria, **period)
    assessment = assess(
        unit.database, floater, folder, models=unit.models, options=options, previous=previous, **settings
    )
    return summary_of(unit.key, assessment)


def _last_of(unit: MonitorConfig, previous: Path | str | None) -> Path | None:
    """Return the folder of a unit's previous assessment, unless it has never had one."""
    return Path(previous, unit.key) if previous and Path(previous, unit.key, CARRIED).is_file() else None


def _hand_on(unit: MonitorConfig, previous: Path | str | None, folder: Path) -> None:
    """Keep the earlier totals of a unit that could not be assessed, so that the next period goes on from them."""
    if (last := _last_of(unit, previous)) and not (own := folder / unit.key / CARRIED).exists():
        with writing(folder):
            own.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(last / CARRIED, own)


def assess_monitor(
    config: MonitorConfig,
    folder: Path | str,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
    previous: Path | str | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> list[UnitSummary]:
    """Assess what a monitor has stored, by the floater, the models and the criteria of its configuration.

    Parameters
    ----------
    config : MonitorConfig
        The configuration of one unit or of a farm. The monitor may be running.
    folder : path
        Where the report is written. A farm's summary goes there, and each unit's report into a folder in it.
    start, end : datetime.datetime, optional
        The period. A time without a zone is in UTC.
    previous : path, optional
        The folder of the same for the period before.
    scheduler, workers, progress
        As for `compute_assessment`.

    Returns
    -------
    list of UnitSummary
        Each unit's findings and main figures, the most serious first. One that could not be assessed has its `problem`.
    """
    folder, period, found = Path(folder), {"start": start, "end": end}, []
    settings: dict[str, Any] = {"scheduler": scheduler, "workers": workers}
    if not config.units:
        return [
            _assess_unit(config, folder, Path(previous) if previous else None, period, progress=progress, **settings)
        ]
    output = OutputFolder(folder, OUTPUTS, SIGNATURE)
    if previous and not (Path(previous) / OUTPUTS[0]).is_file():
        raise InputError(f"{previous}: this is no folder of a farm's assessment")
    for number, unit in enumerate(config.units):
        progress("Units", number / len(config.units))
        try:
            found.append(_assess_unit(unit, folder / unit.key, _last_of(unit, previous), period, **settings))
        except InputError as error:
            found.append(UnitSummary(unit=unit.key, name=unit.name, problem=str(error)))
            _hand_on(unit, previous, folder)
    progress("Units", 1)
    if all(one.problem for one in found):
        raise InputError(f"no unit could be assessed. {found[0].name}: {found[0].problem}")
    found.sort(key=lambda one: one.seriousness)
    with output.drafts() as drafts, writing(folder):
        write_summary(config.name or "all units", found, drafts)
    return found
