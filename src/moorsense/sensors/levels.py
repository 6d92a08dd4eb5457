"""Draft and water level: slow channels that raise or lower the whole hull over its anchors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats, Stack
from moorsense.errors import InputError, concerning
from moorsense.records.cells import DateOrder
from moorsense.records.channels import LEVELS
from moorsense.records.reading import ReadOptions, read_record
from moorsense.records.record import name_of, seconds_on, times_of, values_of
from moorsense.sensors.description import Unlogged
from moorsense.sensors.slow_kernel import fresh_state, running_mean

_MEMORY = 60.0  # s, over which waves on a gauge and steps between its readings are smoothed
_CHANGE = 0.5 / 3600  # m/s, as a tide rises or a tanker unloads
_USUAL = 0.3, 0.5  # m: how much draft and tide vary, for a heave that holds neither
_FURTHEST = 30.0  # m from the description


@dataclass(frozen=True, kw_only=True)
class Lift(Stack):
    """[m] for each row."""

    rise: Floats
    """Of the hull out of the water, from its described draft."""
    tide: Floats
    doubt: Floats
    """The standard deviation of their sum."""


class Levels:
    """Holds each reading until the next, with a doubt that grows meanwhile.

    `drafts` are the floater's, the described one first. `in_heave` says that the heave holds whatever is not logged.
    """

    def __init__(self, drafts: Sequence[float], unlogged: Unlogged, *, in_heave: bool) -> None:
        self._described = np.array([drafts[0] if drafts else np.nan, 0.0])
        usual = np.multiply(_USUAL, not in_heave)
        usual[0] = max(usual[0], np.sqrt(np.mean((np.array(drafts) - drafts[0]) ** 2)) if drafts else 0)
        given = np.array([unlogged.draft, unlogged.water_level], float)
        self._spread = np.where(np.isnan(given), usual, given)
        self._readings = np.array([[-np.inf, 0.0]] * 2)  # the time and the change of each level's last
        self._smoothing = fresh_state(2)

    def push(self, chunk: xr.Dataset) -> Lift:
        time = times_of(chunk)
        held, age = np.empty((2, len(time), 2))
        for i, name in enumerate(LEVELS):
            values = values_of(chunk, name) if name in chunk else np.full(len(time), np.nan)
            known = values > 0 if name == "draft" else np.isfinite(values)
            change = values[known] - self._described[i]
            self._check(name, time[known], values[known], change)
            readings = np.vstack([self._readings[i], np.column_stack([time[known], change])])
            at, held[:, i] = readings[np.cumsum(known)].T
            age[:, i], self._readings[i] = time - at, readings[-1]
        smooth = running_mean(time, held, _MEMORY, self._smoothing)
        stale = np.where(np.isinf(age), self._spread, np.minimum(_CHANGE * age, np.maximum(self._spread, _USUAL)))
        lagging = np.maximum(np.abs(held - smooth) - 0.1, 0)
        return Lift(rise=-smooth[:, 0], tide=smooth[:, 1], doubt=np.sqrt(np.sum(stale**2 + lagging**2, axis=1)))

    @staticmethod
    def _check(name: str, time: Floats, values: Floats, change: Floats) -> None:
        if np.isnan(change).any():
            raise InputError(
                "it gives a draft, but the floater does not say at which draft its fairleads are described. Add "
                "`draft:` to the floater file. `moorsense floater init --like FILE` makes one from a MoorDyn file"
            )
        for row in np.flatnonzero(np.abs(change) > _FURTHEST)[:1]:
            raise InputError(
                f"at {time[row]:.12g} s, {name} is {values[row]:g} m, which is more than {_FURTHEST:g} m from the "
                "floater's description. Check its unit. A water level counts from that at which the depth is given"
            )


def _from_table(record: xr.Dataset, name: str, table: xr.Dataset) -> Floats:
    if name not in table or not (known := np.isfinite(table[name].values)).any():
        raise InputError(f"it has no column '{name} [m]'")
    at = table["time"].values
    if "timestamp" in table.coords:
        stamps = pd.Series(pd.to_datetime(table["timestamp"].values, utc="zone" in table["timestamp"].attrs))
        at = seconds_on(record, stamps)
    at, time = at[known], times_of(record)
    reach = np.median(np.diff(at)) if len(at) > 1 else 0
    if not (covered := (time >= at[0] - reach) & (time <= at[-1] + reach)).any():
        raise InputError(
            f"it runs from {at[0]:,.0f} to {at[-1]:,.0f} s on the clock of {name_of(record)}, and misses it"
        )
    return np.where(covered, np.interp(time, at, table[name].values[known]), np.nan)


def read_levels(path: Path | str, *, date_order: DateOrder | None = None) -> xr.Dataset:
    """A dated table of `draft`, `water_level` or both."""
    return read_record(path, ReadOptions(date_order=date_order), only=LEVELS)


def with_levels(
    record: xr.Dataset, *, draft: float | xr.Dataset | None = None, water_level: float | xr.Dataset | None = None
) -> xr.Dataset:
    """A record with each level [m] as a channel: fixed, or straight between the rows of a `read_levels` table."""
    for name, level in zip(LEVELS, (draft, water_level), strict=True):
        if isinstance(level, xr.Dataset):
            with concerning(name_of(level)):
                record = record.assign({name: ("time", _from_table(record, name, level), {"units": "m"})})
        elif level is not None:
            if not math.isfinite(level) or (name == "draft" and level <= 0):
                raise InputError(f"the {name.replace('_', ' ')} cannot be {level:g} m")
            record = record.assign({name: ("time", np.full(record.sizes["time"], float(level)), {"units": "m"})})
    return record
