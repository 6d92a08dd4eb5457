"""Turn units, as people write them, into SI. Only the units of this field are known, and nothing is guessed."""

import re
from functools import cache

import numpy as np
from scipy import constants

from moorsense.arrays import Floats
from moorsense.errors import InputError

_OF_CHANNELS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millisecond milliseconds",
    "min": "min mins minute minutes",
    "hour": "h hr hrs hour hours",
    "m": "m meter meters metre metres",
    "cm": "cm centimeter centimeters centimetre centimetres",
    "mm": "mm millimeter millimeters millimetre millimetres",
    "ft": "ft foot feet",
    "deg": "deg degs degr degree degrees degt degtrue degreetrue degreestrue degreenorth degreesnorth degreeeast "
    "degreeseast ° º °t",
    "rad": "rad rads radian radians",
    "Hz": "hz hertz",
    "m/s": "m/s mps",
    "knot": "kt kts knot knots",
    "N": "n newton newtons",
    "kN": "kn kilonewton kilonewtons",
    "kip": "kip kips klbf",
    "lbf": "lbf poundforce",
    "kg": "kg kgs kilogram kilograms",
    "tonne": "t te mt tonne tonnes metricton metrictons metrictonne metrictonnes",
    "tf": "tf tef mtf tonnef tonneforce",
}
"""The usual units of channels, each with all its spellings in lower case.

No prefix is ever guessed, as a general library of units would: 'mt' would be a millitonne, and 'Grad' a gradian.
"""
_OTHERS = {
    "microsecond": "us µs μs usec microsecond microseconds",
    "nanosecond": "ns nanosecond nanoseconds",
    "day": "d day days",
    "week": "week weeks",
    "month": "month months",
    "year": "yr year years",
    "micrometer": "um µm μm micron microns micrometer micrometre",
    "dm": "dm decimeter decimetre",
    "km": "km kilometer kilometers kilometre kilometres",
    "inch": "in inch inches",
    "yard": "yd yard yards",
    "fathom": "fathom fathoms",
    "mile": "mi mile miles",
    "nautical_mile": "nmi nauticalmile nauticalmiles",
    "liter": "l liter liters litre litres",
    "centidegree": "cdeg",
    "millidegree": "mdeg",
    "arcminute": "arcmin arcminute arcminutes",
    "arcsecond": "arcsec arcsecond arcseconds",
    "milliradian": "mrad milliradian milliradians",
    "microradian": "urad µrad μrad",
    "kHz": "khz",
    "km/hour": "kph kmh",
    "mile/hour": "mph",
    "decanewton": "dan",
    "MN": "meganewton meganewtons",
    "GN": "gn giganewton giganewtons",
    "kgf": "kgf kilogramforce",
    "gram": "g gram grams",
    "pound": "lb lbs lbm pound pounds",
    "kilopound": "klb klbs",
    "slug": "slug slugs",
    "short_ton": "shortton shorttons",
    "long_ton": "longton longtons",
    "Pa": "pa pascal",
    "kPa": "kpa",
    "MPa": "mpa",
    "GPa": "gpa",
    "bar": "bar",
    "psi": "psi",
    "ksi": "ksi",
}
"""The further units that are known where a unit is expected, but never taken from the end of a heading."""
_SIZES: dict[tuple[int, int, int, int], dict[str, float]] = {
    (1, 0, 0, 0): {"m": 1, "cm": 1e-2, "mm": 1e-3, "micrometer": 1e-6, "dm": 0.1, "km": 1e3, "ft": constants.foot}
    | {name: getattr(constants, name) for name in ("inch", "yard", "mile", "nautical_mile")}
    | {"fathom": 2 * constants.yard},
    (0, 1, 0, 0): {"kg": 1, "gram": 1e-3, "tonne": 1e3, "kilopound": 1e3 * constants.pound}
    | {name: getattr(constants, name) for name in ("pound", "slug", "short_ton", "long_ton")},
    (0, 0, 1, 0): {"s": 1, "ms": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9, "min": 60, "hour": 3600, "day": 86_400}
    | {"week": constants.week, "month": constants.Julian_year / 12, "year": constants.Julian_year},
    (0, 0, 0, 1): {"rad": 1, "milliradian": 1e-3, "microradian": 1e-6, "deg": constants.degree}
    | {"centidegree": constants.degree / 100, "millidegree": constants.degree / 1e3}
    | {"arcminute": constants.arcmin, "arcsecond": constants.arcsec},
    (3, 0, 0, 0): {"liter": 1e-3},
    (0, 0, -1, 0): {"Hz": 1, "kHz": 1e3},
    (1, 0, -1, 0): {"m/s": 1, "knot": constants.knot, "km/hour": constants.kmh, "mile/hour": constants.mph},
    (1, 1, -2, 0): {"N": 1, "mN": 1e-3, "decanewton": 10, "kN": 1e3, "MN": 1e6, "GN": 1e9}
    | {"lbf": constants.lbf, "kip": 1e3 * constants.lbf, "kgf": constants.g, "tf": 1e3 * constants.g},
    (-1, 1, -2, 0): {"Pa": 1, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9, "bar": 1e5}
    | {"psi": constants.psi, "ksi": 1e3 * constants.psi},
}
_MEASURES = {name: (size, *powers) for powers, sizes in _SIZES.items() for name, size in sizes.items()}
"""Each unit's size in SI, and its powers of length, mass, time and angle. So a ratio does not pass for an angle."""
_OF_ACCELERATION = {"g": constants.g, "mg": constants.g / 1e3}
_OF_ACCELERATION |= dict.fromkeys(("m/s2", "m/s^2", "ms2", "mps2", "ms-2", "ms^-2"), 1.0)
"""[m/s2] by spelling, where an acceleration is wanted. There, g is no gram and ms no millisecond."""
_BY_CASE = {"MN": "MN", "mN": "mN", "Mg": "tonne"}
"""The units that differ by letter case. A model's line carries millinewtons, and a real one meganewtons."""
_AMBIGUOUS = dict.fromkeys(("ton", "tons", "tn", "st", "lt"), "tonne, short_ton or long_ton")
_AMBIGUOUS |= {"mn": "MN or kN", "grad": "deg"}
"""The spellings that are refused, each with what to write instead."""
_CHANNEL_SPELLINGS = {spelling for spellings in _OF_CHANNELS.values() for spelling in spellings.split()}
_NAMES = {word: name for name, words in (_OF_CHANNELS | _OTHERS).items() for word in words.split()}
_EXAMPLES = {"s": "s or ms", "m": "m, cm, mm or ft", "rad": "deg or rad", "N": "N, kN, MN, tf or kip"}
_EXAMPLES |= {"m/s^2": "m/s2 or g"}
_FACTOR = re.compile(r"\s*(/|\bper\b|[*·.-]?)\s*((?:[^\W\d]|°)+)(?:(?:\^|\*\*)?(-?\d))?")
_SUPERSCRIPTS = str.maketrans("⁻¹²³", "-123")
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")
_LONGEST = 40
"""The most characters in a unit. Our own limit."""


def _spelling(word: str) -> str:
    return re.sub("[ _]", "", word.lower())


def _known_name(word: str) -> str | None:
    """Return the name of the unit in one word, or None if it is no known unit. Refuse an ambiguous one."""
    if word not in _BY_CASE and word.lower() in _AMBIGUOUS:
        raise InputError(f"the unit '{word}' has several meanings. Write {_AMBIGUOUS[word.lower()]}")
    return _BY_CASE.get(word) or _NAMES.get(_spelling(word))


def _measure(unit: str) -> Floats | None:
    """Return a unit's `_MEASURES`, also of a product such as 'kg/m3' or 'm s**-1'. None if any part is unknown."""
    if whole := _known_name(unit):
        return np.array(_MEASURES[whole], float)
    unit = re.sub(r"(?i)\b(metric|short|long|nautical) ", r"\1_", unit.translate(_SUPERSCRIPTS))
    measure, end = np.array([1.0, 0, 0, 0, 0]), 0
    while match := _FACTOR.match(unit, end):
        if (name := _known_name(match[2])) is None:
            return None
        (size, *powers), power = _MEASURES[name], int(match[3] or 1) * (-1 if match[1] in ("/", "per") else 1)
        measure, end = (
            np.append(measure[0] * float(size) ** power, measure[1:] + np.multiply(powers, power)),
            match.end(),
        )
    return measure if 0 < end == len(unit) else None


@cache
def si_factor(unit: str, si_unit: str) -> float:
    """Return the number that turns a value in some unit into SI.

    Parameters
    ----------
    unit : str
        The unit as a user wrote it, such as 'kips' or 'kg/m3'. Where a force is wanted, a mass stands for its weight.
    si_unit : str
        The wanted unit, such as 'N*s'.

    Returns
    -------
    float
        The size of `unit`, in `si_unit`.
    """
    spelt = unit.strip()
    if si_unit == "m/s":  # as a speed, "kn" is no kilonewton and "ms" no millisecond
        spelt = {"kn": "knot", "ms-1": "m/s", "ms^-1": "m/s"}.get(spelt.lower(), spelt)
    if si_unit == "m/s^2" and (size := _OF_ACCELERATION.get(_spelling(spelt.translate(_SUPERSCRIPTS)))):
        return size
    given, wanted = _measure(spelt) if len(spelt) <= _LONGEST else None, _measure(si_unit)
    assert wanted is not None
    if given is not None and (given[1:] == wanted[1:]).all():
        return float(given[0] / wanted[0])
    if given is not None and si_unit == "N" and tuple(given[1:]) == _MEASURES["kg"][1:]:
        return float(given[0] * constants.g)
    raise InputError(f"'{unit}' is not a unit like {_EXAMPLES.get(si_unit, si_unit)}")


def split_quantity(text: str) -> tuple[float, str]:
    """Split '3270 MN' into (3270.0, 'MN'). The unit may be empty."""
    match = _QUANTITY.fullmatch(text[:100])
    if match is None:
        raise InputError(f"'{text[:100]}' is not a number with a unit")
    return float(match[1]), match[2]


def is_unit(text: str) -> bool:
    """Tell whether a word is one of the usual units of a record's channels."""
    return _spelling(text) in _CHANNEL_SPELLINGS or text == "MN"


def is_same_unit(first: str, second: str) -> bool:
    """Tell whether two words are spellings of one of the usual units."""
    return is_unit(first) and is_unit(second) and _known_name(first) == _known_name(second)
