"""Define the channels of a record: the one table of their names, units and aliases."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True, kw_only=True)
class Quantity:
    """A kind of physical quantity, with its units.

    Attributes
    ----------
    si_unit : str
        The unit in records and in the Python API.
    file_unit : str
        The unit in files and messages.
    si_per_file_unit : float
        The size of the file unit, in the SI unit.
    """

    si_unit: str
    file_unit: str
    si_per_file_unit: float = 1.0


TIME = Quantity(si_unit="s", file_unit="s")
LENGTH = Quantity(si_unit="m", file_unit="m")
ANGLE = Quantity(si_unit="rad", file_unit="deg", si_per_file_unit=math.pi / 180)
FORCE = Quantity(si_unit="N", file_unit="kN", si_per_file_unit=1e3)
SPEED = Quantity(si_unit="m/s", file_unit="m/s")
ACCELERATION = Quantity(si_unit="m/s^2", file_unit="m/s^2")
CODE = Quantity(si_unit="1", file_unit="1")

MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
ACCELERATIONS = ("accel_x", "accel_y", "accel_z")
"""The MRU's accelerations, in body axes and at its position."""
LEVELS = ("draft", "water_level")
UNCERTAINTIES = ("position_uncertainty", "heave_uncertainty")
"""The standard deviations [m] of any low-frequency error, beyond the sensors' described accuracy."""
QUALITIES = ("fix_quality", "position_accuracy", "mru_status")
"""The channels in which the sensors of a log report their own quality."""
WIND = ("wind_speed", "wind_from", "wind_angle")
"""The channels of the wind. `wind_angle` is the direction that it comes from, clockwise from the bow."""
CURRENT = ("current_speed", "current_to", "current_exponent")
"""The current at the surface, the compass bearing that it flows to, and the exponent of its power law."""
_OF_AN_ANTENNA = ("latitude", "longitude", "altitude")
MAX_ANTENNAS = 4
"""The number of GNSS antennas that a log may hold. Our own limit: three already fix a rigid hull."""


def _motion(name: str, elastodyn: str) -> tuple[str, ...]:
    """List a motion's aliases. OpenFAST's PRP is always the origin, while its Ptfm may be a point above that."""
    return (*(prefix + name for prefix in ("", "prp", "ptfm", "platform", "vessel")), elastodyn)


_TIME_ALIASES = ("time", "t", "elapsedtime", "elapsed", "timestamp", "datetime", "timeutc", "utc", "validtime", "date")
_TOP_ALIASES = ("tension#", "tensionline#", "line#tension", "linetension#", "fairleadtension#", "fair#ten", "fairten#")
_TABLE: dict[str, tuple[Quantity, tuple[str, ...]]] = {
    "time": (TIME, _TIME_ALIASES),
    "surge": (LENGTH, _motion("surge", "ptfmtdxi")),
    "sway": (LENGTH, _motion("sway", "ptfmtdyi")),
    "heave": (LENGTH, _motion("heave", "ptfmtdzi")),
    "roll": (ANGLE, _motion("roll", "ptfmrdxi")),
    "pitch": (ANGLE, _motion("pitch", "ptfmrdyi")),
    "yaw": (ANGLE, _motion("yaw", "ptfmrdzi")),
    **{f"accel_{axis}": (ACCELERATION, (f"accel{axis}", f"acceleration{axis}", f"acc{axis}")) for axis in "xyz"},
    "heading": (ANGLE, ("heading", "trueheading", "headingtrue", "gyroheading", "hdg", "hdt")),
    "latitude": (ANGLE, ("latitude", "latitude1", "lat", "lat1")),
    "longitude": (ANGLE, ("longitude", "longitude1", "lon", "lon1", "long")),
    "altitude": (LENGTH, ("altitude", "altitude1", "alt", "alt1")),
    "latitude_#": (ANGLE, ("latitude#", "lat#")),
    "longitude_#": (ANGLE, ("longitude#", "lon#")),
    "altitude_#": (LENGTH, ("altitude#", "alt#")),
    "draft": (LENGTH, ("draft", "draught", "meandraft", "meandraught")),
    "water_level": (LENGTH, ("waterlevel", "tide", "tidelevel")),
    "position_uncertainty": (LENGTH, ("positionuncertainty",)),
    "heave_uncertainty": (LENGTH, ("heaveuncertainty",)),
    "fix_quality": (CODE, ("fixquality", "ggaquality", "gpsquality", "gnssquality")),
    "position_accuracy": (LENGTH, ("positionaccuracy",)),
    "mru_status": (CODE, ("mrustatus",)),
    "wind_speed": (SPEED, ("windspeed",)),
    "wind_from": (ANGLE, ("windfrom",)),
    "wind_angle": (ANGLE, ("windangle",)),
    "current_speed": (SPEED, ("currentspeed",)),
    "current_to": (ANGLE, ("currentto",)),
    "current_exponent": (CODE, ("currentexponent",)),
    "elevation": (LENGTH, ("elevation", "waveelevation", "wave1elev", "waveelev", "eta")),
    "tension_#": (FORCE, _TOP_ALIASES),
    "angle_#": (ANGLE, ("angle#", "lineangle#", "line#angle", "topangle#", "inclination#", "inclinometer#")),
    "tension_#_anchor": (FORCE, ("tension#anchor", "anchortension#", "anch#ten", "anchten#")),
}
"""Each channel's quantity and aliases, the most trusted first. '#' stands for the number of a line or an antenna."""
_SEA_STATE = {"hs": LENGTH, "tp": TIME, "from": ANGLE, "relative": ANGLE}
"""The parameters of a sea state, which are written to files but never read as channels."""
_ALIASES = {alias: (name, rank) for name, (_, known) in _TABLE.items() for rank, alias in enumerate(known)}
NAMES = ", ".join(_TABLE).replace("#", "N")


def plain(label: str) -> str:
    """Return a label in lower case, without its spaces and punctuation. Names are compared in this form."""
    return re.sub(r"[\W_]", "", label.casefold())


def recognise(label: str) -> tuple[str, int] | None:
    """Return the channel that a column's name stands for and the rank of that alias (0 is best), or None."""
    key = plain(label)
    if key in _ALIASES:
        return _ALIASES[key]
    match = re.fullmatch(r"(\D+)0*([1-9]\d{0,2})(\D*)", key)
    if match and f"{match[1]}#{match[3]}" in _ALIASES:
        name, rank = _ALIASES[f"{match[1]}#{match[3]}"]
        return name.replace("#", match[2]), rank
    return None


def is_channel(name: str) -> bool:
    """Tell whether a name is exactly that of a channel, such as `heave` or `tension_2`."""
    return re.sub(r"_[1-9]\d*", "_#", name, count=1) in _TABLE


def quantity(channel: str) -> Quantity:
    """Return the quantity, and so the units, of a channel or of a column of results."""
    if figure := re.fullmatch(rf"(?:wave_|sea_|swell_)?({'|'.join(_SEA_STATE)})(?:_low|_high)?", channel):
        return _SEA_STATE[figure[1]]
    return FORCE if channel.startswith("tension_") else _TABLE[re.sub(r"\d+", "#", channel)][0]


def antenna_channels(antenna: int) -> tuple[str, ...]:
    """Return the names of a GNSS antenna's latitude, longitude and altitude. Those of antenna 1 have no number."""
    return tuple(name if antenna == 1 else f"{name}_{antenna}" for name in _OF_AN_ANTENNA)


_OF_ALL_ANTENNAS = tuple(name for number in range(MAX_ANTENNAS) for name in antenna_channels(number + 1))
MOTION_INPUTS = (*MOTIONS, *ACCELERATIONS, *LEVELS, *CURRENT, *UNCERTAINTIES, *QUALITIES, "heading", *_OF_ALL_ANTENNAS)
"""All the channels that a motion estimate may use."""


def is_geographic(channel: str) -> bool:
    """Tell whether a channel is one that only a sensor log has: a heading, a fix, an acceleration or a quality."""
    return channel.startswith(("heading", *ACCELERATIONS, *_OF_AN_ANTENNA, *QUALITIES))


def tension_channel(line: int) -> str:
    """Return the name of the channel with a line's fairlead tension. Lines are numbered from 1."""
    return f"tension_{line}"


def angle_channel(line: int) -> str:
    """Return the name of the channel with the angle from the horizontal at the top of a line."""
    return f"angle_{line}"


LINE_ANGLES = tuple(map(angle_channel, range(1, 101)))
"""The inclinometers of as many lines as a mooring may have."""
TENSION_INPUTS = (*MOTION_INPUTS, *WIND, *LINE_ANGLES)
"""All the channels but the load cells that an estimate of tension may use."""


@lru_cache(maxsize=1024)
def is_on_a_line(channel: str) -> bool:
    """Tell whether a channel is that of a load cell at a fairlead, or of an inclinometer."""
    return re.fullmatch(r"(?:tension|angle)_\d+", channel) is not None


def line_of(channel: str) -> int | None:
    """Return the number of the line whose fairlead tension a channel holds, or None for any other channel."""
    match = re.fullmatch(r"tension_(\d+)", channel)
    return int(match[1]) if match else None


def in_order(channel: str) -> tuple[int, int]:
    """Return the key that sorts channels in the order of the table, and then by their number."""
    number = re.search(r"\d+", channel)
    return list(_TABLE).index(re.sub(r"\d+", "#", channel)), int(number[0]) if number else 0
