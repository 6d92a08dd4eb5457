"""What a record holds: channels, rate, gaps and the shape of each distribution."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import concerning
from moorsense.records.channels import MOTIONS
from moorsense.records.record import GAP_STEPS, name_of, times_of, usual_step
from moorsense.records.writing import in_file_units


@dataclass(frozen=True, kw_only=True)
class ChannelSummary:
    """Statistics are in `unit`, and None where there are no values to take them from."""

    name: str
    unit: str
    column: str | None
    column_unit: str | None
    missing: int
    mean: float | None
    std: float | None
    min: float | None
    max: float | None
    skewness: float | None
    skewness_class: str | None


@dataclass(frozen=True, kw_only=True)
class Gap:
    """Absent rows, or rows that lack a motion, between two times [s]."""

    from_s: float
    to_s: float


@dataclass(frozen=True, kw_only=True)
class RecordSummary:
    file: str
    rows: int
    start_s: float
    end_s: float
    rate_hz: float
    first_timestamp: str | None
    reference_point_m: list[float] | None
    channels: list[ChannelSummary]
    missing_motions: list[str]
    gaps: list[Gap]
    unused_columns: list[str]
    telegrams: str | None
    """What became of each line, in a log of them."""


def skewness(values: Floats) -> float | None:
    """The third standardised moment (the tension paper's eq. 10). None for a constant."""
    if not len(values) or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return None
    centred = (values - values.mean()) / np.ptp(values)
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)


def skewness_class(value: float) -> str:
    """The three classes of the tension paper's Table 1."""
    return "symmetric" if abs(value) <= 0.5 else "moderate asymmetry" if abs(value) <= 1 else "high asymmetry"


def _channel(name: str, shown: xr.DataArray) -> ChannelSummary:
    values = shown.values[np.isfinite(shown.values)]
    skew = skewness(values)
    mean, std, low, high = (float(f(values)) if len(values) else None for f in (np.mean, np.std, np.min, np.max))
    return ChannelSummary(
        name=name,
        unit=shown.attrs["units"],
        column=shown.attrs.get("column"),
        column_unit=shown.attrs.get("column_unit"),
        missing=shown.size - len(values),
        mean=mean,
        std=std,
        min=low,
        max=high,
        skewness=skew,
        skewness_class=None if skew is None else skewness_class(skew),
    )


def _gaps(record: xr.Dataset, time: Floats, step: float) -> list[Gap]:
    whole = np.ones(len(time), dtype=bool)
    for name in set(MOTIONS) & set(record):
        whole &= np.isfinite(record[name].values)
    edges = np.concatenate([[time[0] - step], time[whole], [time[-1] + step]])
    before = np.flatnonzero(np.diff(edges) > GAP_STEPS * step)
    edges = edges.clip(time[0], time[-1])
    return [Gap(from_s=float(edges[i]), to_s=float(edges[i + 1])) for i in before]


def inspect_record(record: xr.Dataset) -> RecordSummary:
    """Summarise a record in file units (m, deg, kN)."""
    with concerning(name_of(record)):
        time = times_of(record)
        is_log = "surge" not in record and "roll" in record and np.isfinite(record["roll"].values).sum() > 1
        step = usual_step(time[np.isfinite(record["roll"].values)] if is_log else time)  # that of its motion unit
    shown = in_file_units(record)
    return RecordSummary(
        file=name_of(record),
        rows=len(time),
        start_s=float(time[0]),
        end_s=float(time[-1]),
        rate_hz=float(f"{1 / step:.7g}"),
        first_timestamp=str(record["timestamp"].values[0]) if "timestamp" in record.coords else None,
        reference_point_m=record.attrs.get("reference_point"),
        channels=[_channel(str(name), values) for name, values in shown.items() if values.dtype.kind == "f"],
        missing_motions=[name for name in MOTIONS if name not in record],
        gaps=_gaps(record, time, step),
        unused_columns=record.attrs.get("unused_columns", []),
        telegrams=record.attrs.get("telegram_counts"),
    )
