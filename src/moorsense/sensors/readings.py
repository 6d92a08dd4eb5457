"""Pick each described sensor's readings out of a log, in this project's axes and signs."""

import logging
from collections.abc import Collection
from functools import cache

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.records.channels import ACCELERATIONS, antenna_channels
from moorsense.records.record import has_values, values_of, values_or_nan
from moorsense.sensors.description import Sensors
from moorsense.sensors.self_reports import FIX_BOUNDS

MRU_CHANNELS = ("heave", "roll", "pitch")
UNUSED_ACCELERATIONS = (
    "The log's accelerations were not used. To use them, give `sensors.motion_unit.accelerations` in the floater file: "
    "specific-force if they include gravity, or else kinematic"
)
FURTHEST_FIX = 5000.0
"""[m] from the origin. No moored hull gets so far, but a receiver that has no fix reports positions beyond it."""
_log = logging.getLogger(__name__)


def check_sensors(sensors: Sensors, heading: float | None) -> Sensors:
    """Return the sensors, or refuse those that cannot give a floater's motions."""
    if not (sensors.motion_unit or sensors.antennas):
        raise InputError("a sensor log needs a floater file that describes its `sensors`. See docs/sensors.md")
    if heading is None and (sensors.compass or sensors.antennas):
        raise InputError("a compass and antennas need the floater's `heading`: the bearing of its x axis at rest")
    return sensors


def sensor_channels(sensors: Sensors) -> dict[str, tuple[str, ...]]:
    """List the channels of each of `Sensors.described`, by the sensor's name in messages."""
    channels: dict[str, tuple[str, ...]] = {"the MRU": MRU_CHANNELS} if sensors.motion_unit else {}
    channels |= {"the compass": ("heading",)} if sensors.compass else {}
    antennas = range(1, len(sensors.antennas) + 1)
    return channels | {f"antenna {n}": antenna_channels(n)[: 2 + sensors.has_altitude] for n in antennas}


def log_channels(sensors: Sensors) -> list[str]:
    """List all the channels that the described sensors log, with any accelerations that are used."""
    own = [name for channels in sensor_channels(sensors).values() for name in channels]
    return [*own, *(ACCELERATIONS if sensors.has_accelerations else ())]


def leading_channel(sensors: Sensors) -> str:
    """Name a channel of the sensor without which a log gives no motion: the MRU, or else the first antenna."""
    return "latitude" if sensors.antennas and not sensors.motion_unit else "roll"


def without_silent(log: xr.Dataset, sensors: Sensors) -> Sensors:
    """Leave out the sensors that gave nothing in a piece of a log, but for the leading one, to check the rest by."""

    def is_heard(*names: str) -> bool:
        return all(has_values(log, name) for name in names)

    mru, antennas = sensors.motion_unit, sensors.antennas
    heard = [number for number in range(1, len(antennas) + 1) if is_heard(*antenna_channels(number)[:2])]
    if mru and not is_heard(*ACCELERATIONS):
        mru = mru.model_copy(update={"accelerations": None})
    compass, antennas = sensors.compass if is_heard("heading") else None, antennas[: max(heard, default=int(not mru))]
    return sensors.model_copy(update={"motion_unit": mru, "compass": compass, "antennas": antennas})


def has_unused_accelerations(channels: Collection[object], sensors: Sensors) -> bool:
    """Tell whether a log with these channels has accelerations that its MRU's description does not mention."""
    return bool(sensors.motion_unit) and not sensors.has_accelerations and ACCELERATIONS[0] in channels


@cache
def note_unused_accelerations() -> None:
    """Say that a log's accelerations are not used. It is said once, however many logs and chunks have them."""
    _log.warning("%s.", UNUSED_ACCELERATIONS)


def sensor_values(chunk: xr.Dataset, sensors: Sensors, heading: float) -> list[Floats]:
    """Return the readings (rows, channels) [m, rad] of each of `sensor_channels`."""
    if has_unused_accelerations(chunk, sensors):
        note_unused_accelerations()
    others = [
        np.column_stack([values_of(chunk, name) for name in names]) for names in sensor_channels(sensors).values()
    ]
    values: list[Floats] = [others.pop(0) * sensors.motion_unit.signs] if sensors.motion_unit else []
    if sensors.compass:
        values.append((heading + sensors.compass.offset - others.pop(0) + np.pi) % (2 * np.pi) - np.pi)
    quality = values_or_nan(chunk, "fix_quality")  # which is the first antenna's
    for fixes in others[:1]:
        fixes[np.isfinite(quality) & ~np.isin(quality, list(FIX_BOUNDS))] = np.nan
    for fixes in others:
        assert sensors.origin
        position = sensors.origin.earth_axes(fixes[:, 0], fixes[:, 1], heading)
        position[np.hypot(*position.T) > FURTHEST_FIX] = np.nan  # a sample that lacks any channel is dropped whole
        values.append(np.hstack([position, fixes[:, 2:] - (sensors.origin.altitude or 0)]))
    return values


def acceleration_values(chunk: xr.Dataset) -> Floats:
    """Return the MRU's accelerations (rows, 3) [m/s2] in body axes, which are NaN where it gave none."""
    return np.column_stack([values_or_nan(chunk, name) for name in ACCELERATIONS])
