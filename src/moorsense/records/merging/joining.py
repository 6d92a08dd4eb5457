"""Merge by time what separate instruments logged: position, heading, wind and tension beside the MRU's record.

Where there is no MRU, the log of the first GNSS antenna takes its place.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.records.channels import MOTIONS, WIND, in_order, is_geographic, is_on_a_line
from moorsense.records.record import (
    GAP_STEPS,
    LOGGED_TIME,
    LONGEST_LOAD_CELL_STEP,
    has_values,
    make_record,
    name_of,
    readings_at,
    readings_in_rows,
    seconds_on,
    times_of,
    timestamps_at,
    usual_step,
)

_SHARED_ROWS = 10
"""Rows in which two logs of one instrument may disagree where they meet. Our own allowance for a clock's correction."""
NOTHING_TO_ADD = (
    "the file shares no time with the log of the MRU or the GNSS, or only repeats its channels. Check both their clocks"
)
_OLDEST_HEADING = 10.0
"""The longest interval [s] between headings that still give the wind's bearing. Our own choice, short beside a hull's
yaw period.
"""


def _of_lines(record: xr.Dataset) -> list[str]:
    """List the channels of load cells and inclinometers that have readings."""
    return [name for name in map(str, record) if is_on_a_line(name) and has_values(record, name)]


def _line_readings(time: Floats, at: Floats, readings: Floats) -> Floats:
    """Interpolate a line's sensor to the motion's times [s]. One that is too slow for that keeps its own rows."""
    found = readings_at(time, at, readings, max(LONGEST_LOAD_CELL_STEP, GAP_STEPS * usual_step(time)))
    return found if np.isfinite(found).any() else readings_in_rows(time, at, readings)


def is_tension_alone(record: xr.Dataset) -> bool:
    """Tell whether a record holds the readings of load cells or inclinometers, and no motion."""
    has_motion = any(name in record and record[name].values.any() for name in (*MOTIONS, "latitude", "heading"))
    return bool(_of_lines(record)) and not has_motion


def has_attitude(record: xr.Dataset) -> bool:
    """Tell whether a record is an MRU's, to which those of other instruments are added.

    A roll or a pitch that is only given as zero, and not logged, does not show that.
    """
    tilts = (record[name] for name in ("roll", "pitch") if has_values(record, name))
    return any(tilt.values.any() or "column" in tilt.attrs for tilt in tilts) or all(name in record for name in MOTIONS)


def is_complete(record: xr.Dataset, logged: Collection[str] = ()) -> bool:
    """Tell whether a record gives all six motions without the help of another. A log also needs those `logged`."""
    is_whole_log = all(name in record for name in (*MOTIONS[2:5], "latitude", "heading"))
    return all(name in record for name in MOTIONS) or (is_whole_log and all(has_values(record, n) for n in logged))


def _on_clock_of(motion: xr.Dataset, other: xr.Dataset) -> xr.Dataset:
    """Put a record on the clock of a record of motion, by its timestamps if it has any."""
    with concerning(name_of(other)):
        if "timestamp" in other.coords:
            stamps = pd.to_datetime(other["timestamp"].values, utc="zone" in other["timestamp"].attrs)
            return other.assign_coords(time=seconds_on(motion, pd.Series(stamps)).round(6))
        if motion["time"].attrs.get("column_unit") == "clock" and "timestamp" in motion.coords:
            raise InputError(f"the file has no timestamps to align it with {name_of(motion)}. Add them")
        return other.assign_coords(time=times_of(other))


def with_wind_from(record: xr.Dataset) -> xr.Dataset:
    """Add the bearing that the wind comes from, if a record has its angle from the bow and the heading."""
    if "wind_from" in record or not (has_values(record, "wind_angle") and has_values(record, "heading")):
        return record
    time, known = record["time"].values, np.isfinite(record["heading"].values)
    heading = readings_at(time, time[known], np.unwrap(record["heading"].values[known]), _OLDEST_HEADING)
    bearing = (heading + record["wind_angle"].values) % math.tau
    return record.assign(wind_from=("time", bearing, {"units": "rad", "column": "wind_angle + heading"}))


def _new_channels(lead: xr.Dataset, other: xr.Dataset) -> list[str]:
    """List what another record adds. A compass's own heading is better than that of PRDID or a GNSS receiver."""
    gives_way = lead.attrs.get("telegrams") == "PRDID" or not ("roll" in lead or "latitude" in other)
    has_own = {str(name) for name in lead if name != "heading" or not gives_way}
    if "latitude" in has_own and "latitude" in other:  # the rest of that fix is of another antenna too
        has_own |= {"altitude", "fix_quality", "position_accuracy"}
    if has_own & {"surge", "sway", "yaw"}:
        has_own |= {str(name) for name in other if is_geographic(str(name))}
    return [str(name) for name, values in other.items() if name not in has_own and values.dtype.kind == "f"]


def _disagree(first: "pd.Series[float]", second: "pd.Series[float]") -> bool:
    """Tell whether two series over time hold other readings for the same period, and so are of two instruments."""
    shared = second.loc[first.index.min() : first.index.max()] if len(first) > 1 else second.iloc[:0]
    if shared.empty:
        return False
    at = first.index.to_numpy()
    expected = readings_at(shared.index.to_numpy(), at, first.to_numpy(), GAP_STEPS * usual_step(at))
    differing = np.isfinite(expected) & ~np.isclose(expected, shared, rtol=1e-9)
    return bool(differing.sum() > min(_SHARED_ROWS, len(second) / 2))


def _of_one_instrument(name: str, logs: Sequence[xr.Dataset]) -> list["pd.Series[float]"]:
    """Return a channel's readings over time from each log that has it, and refuse logs of two instruments.

    The floater describes one sensor for each channel, and nothing tells which of two that is. Only the heading in a
    compass's own log is known to go before that in a GNSS receiver's. Of the wind, the first log counts.
    """
    logs = [log for log in logs if name in log]
    if name == "heading":
        logs = [log for log in logs if "latitude" not in log] or logs
    kept: list[tuple[str, pd.Series[float]]] = []
    for log in logs:
        readings = pd.Series(log[name].values, log["time"].values).dropna()
        other = next((file for file, earlier in kept if _disagree(earlier, readings)), None)
        if other is None:
            kept.append((name_of(log), readings))
        elif name not in WIND:
            raise InputError(
                f"{other} and {name_of(log)} both give {name} for the same time, with different readings. "
                "Give only the log of the sensor that the floater describes"
            )
    return [readings for _, readings in kept]


def _resampled(name: str, time: Floats, readings: "pd.Series[float]") -> Floats:
    """Interpolate a channel to the MRU's times [s]. An angle that can pass through north goes the short way round."""
    at, values = readings.index.to_numpy(), readings.to_numpy()
    if len(at) < 2:
        return np.full(len(time), np.nan)
    if is_on_a_line(name):
        return _line_readings(time, at, values)
    longest = GAP_STEPS * usual_step(at)
    if name in ("wind_from", "wind_angle", "current_to"):
        return readings_at(time, at, np.unwrap(values), longest) % math.tau
    return readings_at(time, at, np.unwrap(values) if name == "yaw" else values, longest)


def _without_spare_yaw(lead: xr.Dataset, logs: Sequence[xr.Dataset]) -> xr.Dataset:
    """Drop an MRU's own yaw if the position is in GNSS fixes, which need a compass heading in its stead."""
    given = {str(name) for record in (lead, *logs) for name in record}
    if "yaw" not in lead or "latitude" not in given or given & {"surge", "sway"}:
        return lead
    if "heading" not in given:
        raise InputError(
            f"{name_of(lead)} has a yaw, but GNSS fixes need a compass heading. Give the compass's log too or, if "
            f"that column is a compass heading, {argument('columns', 'COLUMN', key='heading')}"
        )
    return lead.drop_vars("yaw")


def merge_instruments(lead: xr.Dataset, others: Sequence[xr.Dataset]) -> tuple[xr.Dataset, list[int]]:
    """Add other instruments' channels to an MRU's record.

    In a sensor log, fixes, headings and wind keep their own times, as further rows. Everything else is interpolated to
    the MRU's rows.

    Parameters
    ----------
    lead : xarray.Dataset
        The MRU's record, or without an MRU the GNSS receiver's.
    others : sequence of xarray.Dataset
        The records of other instruments. Those that share no time with the MRU's are passed over.

    Returns
    -------
    merged : xarray.Dataset
        The MRU's record with the channels that it lacked.
    used : list of int
        The positions in `others` of the records that gave a channel.
    """
    time = times_of(lead)
    end = time[-1] + usual_step(time)
    logs = dict(enumerate(_on_clock_of(lead, other) for other in others))
    logs = {n: log for n, log in logs.items() if log["time"].to_series().between(time[0], end, "left").any()}
    lead = _without_spare_yaw(lead, list(logs.values()))
    added = {number: _new_channels(lead, log) for number, log in logs.items()}
    added = {number: names for number, names in added.items() if names}
    if not added:
        return lead, []

    attrs = {str(name): values.attrs for name, values in lead.items()}
    new_attrs = {name: others[number][name].attrs for number, names in added.items() for name in names}
    attrs |= new_attrs
    is_log = not {"surge", "sway", "yaw"} & attrs.keys()
    columns = {str(name): pd.Series(values.values, time) for name, values in lead.items()}
    for name in new_attrs:
        parts = _of_one_instrument(name, [logs[number] for number, names in added.items() if name in names])
        series = pd.concat(parts).sort_index(kind="stable")
        series = series[~series.index.duplicated()]
        if is_log and (is_geographic(name) or name in WIND):
            columns[name] = series[(series.index >= time[0]) & (series.index < end)]
        else:
            columns[name] = pd.Series(_resampled(name, time, series), time)
    table = pd.DataFrame(columns).sort_index()
    rows = table.index.to_numpy()
    merged = make_record(rows, {}, **lead.attrs).assign_coords(timestamps_at(lead, rows))
    merged["time"].attrs.update(lead["time"].attrs)
    if len(rows) == len(time):
        merged = merged.assign_coords({name: lead[name] for name in ("timestamp", LOGGED_TIME) if name in lead.coords})
    names = sorted(columns, key=lambda name: (math.inf, 0) if name == "flag" else in_order(name))
    merged = merged.assign({name: ("time", table[name].to_numpy(), attrs[name]) for name in names})
    return with_wind_from(merged), list(added)


def _merged_logs(parts: Sequence[xr.Dataset], has_complete: bool) -> Iterator[xr.Dataset]:
    """Merge records that each lack something. Without an MRU's or a GNSS's among them, they stay as they are."""
    marks = [has_attitude(part) for part in parts]
    marks = marks if any(marks) else [has_values(part, "latitude") for part in parts]
    leads, others = ([p for p, mark in zip(parts, marks, strict=True) if mark == is_lead] for is_lead in (True, False))
    if not leads:
        yield from others
        return
    for other in others:
        if len(leads) + has_complete > 1 and "timestamp" not in other.coords:
            raise InputError(f"{name_of(other)}: the log could belong to any of the records. Give them timestamps")
    unused = set(range(len(others)))
    for lead in leads:
        merged, used = merge_instruments(lead, others)
        unused -= set(used)
        yield merged
    for number in sorted(unused):
        raise InputError(f"{name_of(others[number])}: {NOTHING_TO_ADD}")


def merge_logs(records: Iterable[xr.Dataset], logged: Collection[str] = ()) -> Iterator[xr.Dataset]:
    """Yield each record, with the logs of separate instruments merged. Complete ones pass at once, and are not kept.

    `logged` names the channels of the described sensors.
    """
    parts, has_complete = [], False
    for record in records:
        if is_complete(record, logged):
            has_complete = True
            yield record
        else:
            parts.append(record)
    yield from _merged_logs(parts, has_complete)


def _with_cells(motion: xr.Dataset, cells: xr.Dataset) -> xr.Dataset:
    """Fill in a record's tension from a load-cell record. Return the same object if that adds nothing."""
    time, at = times_of(motion), _on_clock_of(motion, cells)["time"].values
    for name in _of_lines(cells):
        own = _line_readings(time, at, cells[name].values)
        if np.isfinite(own).any():
            known = motion[name].values if name in motion else own
            motion = motion.assign({name: ("time", np.where(np.isnan(known), own, known), cells[name].attrs)})
    return motion


def join_records(records: Sequence[xr.Dataset]) -> list[xr.Dataset]:
    """Join the records of motion with what separate instruments and load cells logged at the same time.

    Parameters
    ----------
    records : sequence of xarray.Dataset
        Records in SI units. Those with timestamps join whatever runs at their time. Without timestamps there must be
        just one record of motion, on the same clock.

    Returns
    -------
    list of xarray.Dataset
        The records of motion, each with the others' channels. If none has motion, the records are returned as they are.

    Raises
    ------
    InputError
        If a record belongs to none of the others, or if two sensors give one channel for the same time.
    """
    motions = [record for record in records if not is_tension_alone(record)]
    motions = list(_merged_logs(motions, False)) if not all(map(has_attitude, motions)) else motions
    if not motions:
        return list(records)
    load_cells = list(filter(is_tension_alone, records))
    for cells in load_cells:
        if len(motions) > 1 and "timestamp" not in cells.coords:
            raise InputError(f"{name_of(cells)}: the tension could belong to any of the records. Give them timestamps")
        joined = [_with_cells(motion, cells) for motion in motions]
        if all(new is old for new, old in zip(joined, motions, strict=True)):
            raise InputError(
                f"{name_of(cells)}: the tension shares no time with the motion. Check the load cell's clock"
            )
        motions = joined
    logs = [_on_clock_of(motions[0], cells) for cells in load_cells]
    for name in {name for cells in load_cells for name in _of_lines(cells)}:
        _of_one_instrument(name, logs)
    return motions
