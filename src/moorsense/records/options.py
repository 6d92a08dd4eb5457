"""Define the options that all readers take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from moorsense.records.cells import DateOrder

SHEET = "sheet"
"""The key in `ReadOptions.columns` that chooses a workbook's sheet, a TDMS group or a MATLAB struct."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The facts that a file does not state about itself.

    Attributes
    ----------
    columns : mapping of str to str
        For a channel, the name of its column, or its position counted from 1. The key 'sheet' chooses a workbook's
        sheet, a TDMS group or a MATLAB struct.
    units : mapping of str to str
        For a channel or a column's name, its unit, such as 'deg' or 'kN'. This overrides the file.
    zero : collection of str
        The motions that are zero throughout.
    rate : float, optional
        The sampling rate [Hz] of a file with no time column, or with times that do not tell its rows apart.
    date_order : {'day-first', 'month-first'}, optional
        The order of dates such as 01/02/2026.
    time_zone : str, optional
        The zone of timestamps that name none: 'Europe/Oslo', 'UTC' or '+01:00'. They are converted to UTC.
    reference_point : (float, float, float), optional
        The hull point [m] whose displacement the file's surge, sway and heave are, if that is not the origin.
    grid_point : (float, float), optional
        The latitude and longitude [deg] whose nearest point is read from a gridded NetCDF file.
    swap : collection of (str, str)
        Pairs of motions that the file has in each other's place. The options below name them as they are after that.
    negate : collection of str
        The motions that the file has with the wrong sign.
    scale : mapping of str to float
        For a motion, the factor that it is multiplied by.
    latency : mapping of str to float
        For a motion, the time [s] by which the file has it late, or early if negative.
    heave_cutoff : float, optional
        The period [s] of the second-order high-pass that the heave has been through, which is undone in the waves.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    zero: Collection[str] = ()
    rate: float | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    reference_point: tuple[float, float, float] | None = None
    grid_point: tuple[float, float] | None = None
    swap: Collection[tuple[str, str]] = ()
    negate: Collection[str] = ()
    scale: Mapping[str, float] = field(default_factory=dict)
    latency: Mapping[str, float] = field(default_factory=dict)
    heave_cutoff: float | None = None

    @property
    def mendings(self) -> dict[str, Any]:
        """The options that change the motions' values, as far as any is given, in the types that JSON has."""
        given = {"zero": list(self.zero), "swap": [list(pair) for pair in self.swap], "negate": list(self.negate)}
        amounts = {"scale": dict(self.scale), "latency": dict(self.latency), "heave_cutoff": self.heave_cutoff}
        return {name: value for name, value in (*given.items(), *amounts.items()) if value}

    @property
    def sheet(self) -> str | None:
        """The chosen sheet, group or struct, if there is one."""
        return self.columns.get(SHEET)


def without_sheet(columns: Mapping[str, str] | None) -> dict[str, str]:
    """Return the mapped columns without the choice of a sheet."""
    return {name: column for name, column in (columns or {}).items() if name != SHEET}
