"""What an assessment hands on to that of the next period: the fatigue, the failed lines and the tracker's windows.

It is stored as carried.npz: the windows as arrays, and all else as JSON in the array `totals`.
"""

import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ValidationError

from moorsense.errors import InputError, argument
from moorsense.files import check_input
from moorsense.tension.tracking.summaries import Summaries

CARRIED = "carried.npz"
"""The file's name in an assessment's folder."""
_MAX_BYTES = 2_000_000_000
"""The largest file. This project's own limit, above that of thirty years with a sensor on each of 18 lines."""


class Period(BaseModel, frozen=True):
    """One period that was assessed, with the time [s] that had data. Its times are in UTC, or else as logged."""

    start: datetime
    end: datetime
    covered: float
    max_tension_kN: list[float | None]
    damage: list[float | None]
    """Those of each line."""


class StationTotals(BaseModel, frozen=True):
    """The fatigue at one station: the name of its `curve`, the time [s] `covered`, and its accumulator's `state`."""

    curve: str | None
    covered: float
    state: list[float]


class Totals(BaseModel, frozen=True):
    """The totals of all periods so far. The records of an assessment without dates make no period."""

    format: Literal[1] = 1
    periods: list[Period] = []
    stations: dict[str, StationTotals] = {}
    first_damage: list[float] = []
    damage_in_gaps: list[float] = []
    """Each line's damage from before the first period, and its allowance for all gaps since."""
    is_in_doubt: bool = False
    """Whether any period's damage was too much in doubt for a fatigue life."""
    lost_lines: list[int] = []
    mooring: str = ""
    """A hash of the described mooring and the lost lines, against which the windows are tracked."""
    changes: list[tuple[str, list[int]]] = []
    """The code and the lines of each change that has been reported."""


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """The `totals` of the periods so far, and the tracker's `windows`, whose times are in seconds since 1970."""

    totals: Totals
    windows: Summaries

    def save(self, path: Path) -> None:
        """Write the file."""
        np.savez_compressed(
            path, totals=np.frombuffer(self.totals.model_dump_json().encode(), np.uint8), **vars(self.windows)
        )

    @classmethod
    def of_folder(cls, folder: Path) -> Self:
        """Read what the assessment in a folder has handed on."""
        remedy = f"Assess that period again, or give its damage as {argument('prior_damage')}"
        if not (path := folder / CARRIED).is_file():
            raise InputError(f"{folder}: this is no assessment's folder with a {CARRIED}. {remedy}")
        try:
            check_input(path, max_bytes=_MAX_BYTES)
            with np.load(path) as file:
                arrays = dict(file)
            earlier = cls(
                totals=Totals.model_validate_json(arrays.pop("totals").tobytes()), windows=Summaries(**arrays)
            )
        except (OSError, ValueError, ValidationError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{path}: the file is damaged, or from a later release. {remedy}") from None
        if not earlier.totals.periods:
            raise InputError(f"{folder}: its records had no dates, so no period can follow it. {remedy}")
        return earlier
