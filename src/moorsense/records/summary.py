"""Summarise a record: its channels, rate and gaps, and the skewness of each channel."""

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
    """The statistics of one channel. Each is None if there are no values to take it from.

    Attributes
    ----------
    name : str
        The channel's name.
    unit : str
        The unit of the statistics: m, deg, kN, m/s or m/s^2.
    column, column_unit : str or None
        The file's column that the channel was read from, and its unit there.
    missing : int
        The number of rows that have no value.
    mean, std, min, max : float or None
        The mean, the standard deviation and the extremes, in `unit`.
    skewness : float or None
        The third standardised moment.
    skewness_class : str or None
        'symmetric', 'moderate asymmetry' or 'high asymmetry'.
    """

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
    """A period in which rows are absent or lack a motion.

    Attributes
    ----------
    from_s, to_s : float
        The times [s] of the complete rows on either side, or of the record's end.
    """

    from_s: float
    to_s: float


@dataclass(frozen=True, kw_only=True)
class RecordSummary:
    """What `inspect_record` finds in a record.

    Attributes
    ----------
    file : str
        The path of the record's file.
    rows : int
        The number of rows.
    start_s, end_s : float
        The first and the last time [s].
    rate_hz : float
        The sampling rate [Hz]. In a sensor log it is the MRU's, or without one that of the GNSS fixes.
    first_timestamp : str or None
        The date and time of the first row, if the record has timestamps.
    reference_point_m : list of float or None
        The hull point [m] that the file's translations were given for, if not the origin.
    channels : list of ChannelSummary
        The statistics of each channel.
    missing_motions : list of str
        Those of the six motions that the record lacks.
    gaps : list of Gap
        The periods with no complete motion.
    unused_columns : list of str
        The file's columns that were not read.
    telegrams : str or None
        For a log of telegrams, the counts of the lines that were used and rejected.
    """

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


def skewness(values: Floats) -> float | None:
    """Compute the third standardised moment of some values (samples,). It is None for a constant.

    References
    ----------
    "The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model", eq. 10.
    """
    if not len(values) or np.ptp(values) <= 1e-12 * np.abs(values).max():
        return None
    centred = (values - values.mean()) / np.ptp(values)
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)


def skewness_class(value: float) -> str:
    """Classify a skewness by its magnitude: symmetric up to 0.5, moderate up to 1, and high beyond.

    References
    ----------
    "The Effect of Data Skewness on the LSTM-Based Mooring Load Prediction Model", Table 1.
    """
    return "symmetric" if abs(value) <= 0.5 else "moderate asymmetry" if abs(value) <= 1 else "high asymmetry"


def _channel(name: str, shown: xr.DataArray) -> ChannelSummary:
    """Summarise one channel, which is in file units."""
    values = shown.values[np.isfinite(shown.values)]
    skew = skewness(values)
    statistics = {key: getattr(values, key)().item() if len(values) else None for key in ("mean", "std", "min", "max")}
    return ChannelSummary(
        name=name,
        unit=shown.attrs["units"],
        column=shown.attrs.get("column"),
        column_unit=shown.attrs.get("column_unit"),
        missing=shown.size - len(values),
        skewness=skew,
        skewness_class=None if skew is None else skewness_class(skew),
        **statistics,
    )


def _gaps(record: xr.Dataset, time: Floats, step: float) -> list[Gap]:
    """Find the periods, longer than the usual `step` [s] allows, that have no row with all the record's motions."""
    whole = np.ones(len(time), dtype=bool)
    for name in set(MOTIONS) & set(record) or {"latitude"} & set(record):
        whole &= np.isfinite(record[name].values)
    edges = np.concatenate([[time[0] - step], time[whole], [time[-1] + step]])
    before = np.flatnonzero(np.diff(edges) > GAP_STEPS * step)
    edges = edges.clip(time[0], time[-1])
    return [Gap(from_s=float(edges[i]), to_s=float(edges[i + 1])) for i in before]


def inspect_record(record: xr.Dataset) -> RecordSummary:
    """Summarise a record, as `moorsense inspect` does.

    Parameters
    ----------
    record : xarray.Dataset
        A record or a sensor log, in SI units.

    Returns
    -------
    RecordSummary
        The rate, the gaps, and each channel's statistics in file units (m, deg, kN).
    """
    with concerning(name_of(record)):
        time = times_of(record)
        sampled = (time[np.isfinite(record[name].values)] for name in ("roll", "latitude") if name in record)
        step = usual_step(time if "surge" in record else next((own for own in sampled if len(own) > 1), time))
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
