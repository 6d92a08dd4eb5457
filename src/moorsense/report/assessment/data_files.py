"""Write the files of an assessment that programs and spreadsheets read."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from moorsense import __version__
from moorsense.integrity.assessment import Assessment
from moorsense.integrity.earlier import CARRIED
from moorsense.integrity.events import Event
from moorsense.integrity.findings.cases import CaseResult
from moorsense.integrity.findings.mooring import all_findings
from moorsense.records.record import make_record
from moorsense.records.writing import as_text
from moorsense.report.assessment import trends
from moorsense.seastate.estimates import INTERVAL_ENDS, MAIN
from moorsense.tension.tracking.tracked import MooringChange
from moorsense.tension.tracking.wording import code_of, unit_of

FORMAT_VERSION = 1
"""The version of the layout of summary.json."""
_EVENTS = ("case", "kind", "line", "name", "start [s]", "end [s]", "timestamp", "tension [kN]", "offset [m]", "text")
"""The columns of events.csv."""


def _files(assessment: Assessment) -> list[dict[str, Any]]:
    weights = {result.case.name: result.case.weight for result in assessment.cases}
    return [
        {
            "file": source.name,
            "sha256": source.sha256 or None,
            "rows": source.rows,
            "used": not source.problem,
            "weight": weights.get(source.name),
            "note": source.problem or source.note,
        }
        for source in assessment.sources
    ]


def write_table(rows: Sequence[Mapping[str, Any]], path: Path, columns: tuple[str, ...] | None = None) -> None:
    """Write rows as CSV, with no text that a spreadsheet would take for a formula."""
    safe = [{name: as_text(cell) if isinstance(cell, str) else cell for name, cell in row.items()} for row in rows]
    pd.DataFrame(safe, columns=columns, dtype=object).to_csv(path, index=False)


def _event_row(assessment: Assessment, event: Event) -> dict[str, Any]:
    case, size = assessment.cases[event.case].case, event.size
    name = assessment.lines[event.line - 1].name if event.line else None
    stamp = None if case.sources[0].began is None else case.when(event.start)
    row: dict[str, Any] = {"case": case.name, "kind": event.kind, "line": event.line, "name": name, "text": event.text}
    row |= {"start [s]": round(event.start, 3), "end [s]": round(event.end, 3), "timestamp": stamp}
    if size is not None:
        row |= {"offset [m]": round(size, 3)} if event.is_a_distance else {"tension [kN]": round(size / 1e3, 3)}
    return row


def _change(result: CaseResult, change: MooringChange) -> dict[str, Any]:
    """Return a change as summary.json holds it, with its size in the unit of files."""
    factor, unit = unit_of(change, result.tracked)
    times = {
        f"{name}_s": at if math.isfinite(at) else None for name, at in (("start", change.start), ("end", change.end))
    }
    return {
        "case": result.case.name,
        "code": code_of(change, result.tracked),
        "cause": change.kind,
        "lines": change.lines,
        **times,
        "size": factor * change.size,
        "size_std": factor * change.size_std,
        "unit": unit,
        "probability": change.probability,
        "rivals": [_change(result, rival) for rival in change.rivals],
    }


def _write_seastates(assessment: Assessment, path: Path) -> None:
    """Write the sea states of all cases, or only the header if there are none."""
    columns = dict.fromkeys((*MAIN, *INTERVAL_ENDS), np.empty(0))
    none = make_record(np.empty(0), columns).assign(flag=("time", np.empty(0, str)))
    known = [(result.seastate, result.case) for result in assessment.cases if result.seastate is not None]
    with path.open("wb") as file:
        for record, case in known or [(none, assessment.cases[0].case)]:
            assessment.layout.write(record, case, file)


def write_data_files(assessment: Assessment, folder: Path) -> None:
    """Write summary.json and the tables, in kN, m and deg, and what the next period goes on from."""
    files = _files(assessment)
    summary = {
        "format": FORMAT_VERSION,
        "moorsense": __version__,
        "floater": assessment.methods.floater.name,
        "periods": [period.model_dump(mode="json") for period in assessment.carried.totals.periods],
        "duration_s": assessment.duration,
        "covered_s": assessment.covered,
        "reference_point_m": assessment.layout.reference_point,
        "mended": assessment.reading.mendings,
        "options": assessment.options.model_dump(mode="json"),
        "findings": [asdict(finding) for finding in all_findings(assessment)],
        "lines": [asdict(line) for line in assessment.lines],
        "changes": [_change(result, change) for result in assessment.cases for change in result.tracked.changes],
        "files": files,
    }
    (folder / "summary.json").write_text(json.dumps(summary, indent=1, allow_nan=False), encoding="utf-8")
    segments = [
        {"line": line.line, "name": line.name, **asdict(segment), "covered_share": line.covered_share}
        for line in assessment.lines
        for segment in line.segments
    ]
    write_table(segments, folder / "segments.csv")
    write_table([_event_row(assessment, event) for event in assessment.events], folder / "events.csv", _EVENTS)
    write_table(files, folder / "files.csv")
    write_table(list(trends.rows(assessment)), folder / "trends.csv", trends.COLUMNS)
    _write_seastates(assessment, folder / "seastate.csv")
    assessment.carried.save(folder / CARRIED)
