"""Write a sensor log as the telegrams that its sensors would send."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import pynmea2
import xarray as xr

from moorsense.records.record import values_or_nan

_CHANNELS = ("roll", "pitch", "heave", "heading", "latitude", "longitude")


def sentence(*fields: str) -> str:
    """Join fields into an NMEA sentence, with its dollar sign and its checksum."""
    body = ",".join(fields)
    return f"${body}*{pynmea2.NMEASentence.checksum(body):02X}"


def _coordinate(angle: float, width: int, signs: str) -> str:
    degrees, minutes = divmod(round(abs(math.degrees(angle)) * 60, 6), 60)
    return f"{degrees:0{width}.0f}{minutes:09.6f},{signs[angle < 0]}"


def telegrams_of(log: xr.Dataset, began: datetime) -> Iterator[tuple[datetime, list[str]]]:
    """Yield the time of each row of a log, counted from `began`, with its sentences: ZDA, GGA, and $PSXN,23 or HDT.

    The log must have the signs of PSXN: port up, bow up and heave down.
    """
    times = log["time"].values - log["time"].values[0]
    columns = (values_or_nan(log, name).tolist() for name in _CHANNELS)
    for time, roll, pitch, heave, heading, north, east in zip(times, *columns, strict=True):
        now, lines = began.astimezone(UTC) + timedelta(seconds=time), []
        bearing = "" if math.isnan(heading) else f"{math.degrees(heading) % 360:.2f}"
        if not math.isnan(north):
            clock = f"{now:%H%M%S}.{now.microsecond // 1000:03}"
            lines.append(sentence("GPZDA", clock, f"{now:%d,%m,%Y},,"))
            position = _coordinate(north, 2, "NS"), _coordinate(east, 3, "EW")
            lines.append(sentence("GPGGA", clock, *position, "4,12,0.7,,M,,M,,"))
        if not math.isnan(roll):
            tilts = f"{math.degrees(roll):.3f},{math.degrees(pitch):.3f}"
            lines.append(sentence("PSXN,23", tilts, bearing, f"{heave:.3f}"))
        elif bearing:
            lines.append(sentence("HEHDT", bearing, "T"))
        yield now, lines
