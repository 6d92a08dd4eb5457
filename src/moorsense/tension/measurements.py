"""What is measured on board beside the motion: load cells, inclinometers and the wind."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import xarray as xr

from moorsense.arrays import Complexes, Floats, Stack
from moorsense.floater.description import Installation
from moorsense.records.channels import angle_channel, tension_channel
from moorsense.records.record import readings_in_rows, values_or_nan
from moorsense.tension.reference import measured_channels


@dataclass(frozen=True, kw_only=True)
class Measurements(Stack):
    """The measurements in each row of a record. NaN is no reading."""

    time: Floats
    readings: Floats
    """(rows, sensors): the tension [N] of each line, and then the angle [rad] of each from the horizontal."""
    wind: Complexes
    """The wind's velocity [m/s], as x + i y in earth axes."""

    @classmethod
    def of(cls, record: xr.Dataset, installation: Installation) -> Self:
        """Take them from a record whose `tension_N` are those of `with_own_cells`."""
        lines, heading = range(1, len(installation.mooring.lines) + 1), installation.heading
        names = [*map(tension_channel, lines), *map(angle_channel, lines)]
        readings = np.reshape([values_or_nan(record, name) for name in names], (len(names), record.sizes["time"])).T
        readings[:, len(lines) :] = np.abs(readings[:, len(lines) :])  # some loggers count a falling line as negative
        towards = (np.nan if heading is None else heading) - values_or_nan(record, "wind_from") + np.pi
        wind = np.asarray(values_or_nan(record, "wind_speed") * np.exp(1j * towards), complex)
        return cls(time=record["time"].values, readings=readings, wind=wind)

    @property
    def sensors(self) -> list[int]:
        """The columns of `readings` that have any."""
        return np.flatnonzero(np.isfinite(self.readings).any(axis=0)).tolist()

    def at(self, time: Floats) -> Self:
        """Return the rows at these times [s]. Those that it lacks have no readings."""
        rows = np.searchsorted(self.time, time - 1e-7)
        rows[np.abs(np.append(self.time, np.inf)[rows] - time) > 1e-6] = len(self)
        readings = np.vstack([self.readings, np.full(self.readings.shape[1], np.nan)])
        return type(self)(time=time, readings=readings[rows], wind=np.append(self.wind, np.nan)[rows])


def own_cells(record: xr.Dataset, installation: Installation) -> dict[int, Floats]:
    """Return the readings [N] of a record's load cells by their lines, less the offsets that are described.

    A reading stays in one row, so that a slow cell shows its own rate.
    """
    time, described = record["time"].values, installation.sensors.load_cells
    return {
        line: readings_in_rows(time, time - described.clock_offset, record[name].values)
        - described.offsets.get(line, 0)
        for line, name in measured_channels(record, installation.mooring.moordyn_lines).items()
    }


def with_own_cells(record: xr.Dataset, installation: Installation) -> xr.Dataset:
    """Return a record whose only tensions are those of `own_cells`."""
    cells = {tension_channel(line): ("time", values) for line, values in own_cells(record, installation).items()}
    return record.drop_vars([name for name in record if str(name).startswith("tension_")]).assign(cells)
