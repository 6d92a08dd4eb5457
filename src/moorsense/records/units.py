"""Turn units, as people write them, into SI. Only the units of this field are known, and nothing is guessed."""

import re
from functools import cache
from typing import Any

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
"""The usual units of channels, by pint's names, each with all its spellings in lower case.

Pint never sees a user's own spelling, since it would find a meaning for almost any: 'mt' would be a millitonne, 'M'
molar, 'st' a stone and 'Grad' a gradian.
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
_STANDARD_GRAVITY = 9.80665
"""[m/s2], by its definition."""
_OF_ACCELERATION = {"g": _STANDARD_GRAVITY, "mg": _STANDARD_GRAVITY / 1e3}
_OF_ACCELERATION |= dict.fromkeys(("m/s2", "m/s^2", "ms2", "mps2", "ms-2", "ms^-2"), 1.0)
"""[m/s2] by spelling, where an acceleration is wanted. There, g is no gram and ms no millisecond."""
_BY_CASE = {"MN": "MN", "mN": "mN", "Mg": "tonne"}
"""The units that differ by letter case. A model's line carries millinewtons, and a real one meganewtons."""
_AMBIGUOUS = dict.fromkeys(("ton", "tons", "tn", "st", "lt"), "tonne, short_ton or long_ton")
_AMBIGUOUS |= {"mn": "MN or kN", "grad": "deg"}
"""The spellings that are refused, each with what to write instead."""
_CHANNEL_SPELLINGS = {spelling for spellings in _OF_CHANNELS.values() for spelling in spellings.split()}
_PINT_NAME = {word: name for name, words in (_OF_CHANNELS | _OTHERS).items() for word in words.split()}
_EXAMPLES = {"s": "s or ms", "m": "m, cm, mm or ft", "rad": "deg or rad", "N": "N, kN, MN, tf or kip"}
_EXAMPLES |= {"m/s^2": "m/s2 or g"}
_FACTOR = re.compile(r"\s*(/|\bper\b|[*·.-]?)\s*((?:[^\W\d]|°)+)(?:(?:\^|\*\*)?(-?\d))?")
_SUPERSCRIPTS = str.maketrans("⁻¹²³", "-123")
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")
_LONGEST = 40
"""The most characters in a unit. Our own limit, which bounds the work that pint is given."""


@cache
def _registry() -> Any:
    """Return pint's registry of units. It is imported only when needed, because that is slow."""
    import pint

    return pint.UnitRegistry()


def _spelling(word: str) -> str:
    return re.sub("[ _]", "", word.lower())


def _pint_name(word: str) -> str | None:
    """Return pint's name for one word, or None if it is no known unit. Refuse an ambiguous one."""
    if word not in _BY_CASE and word.lower() in _AMBIGUOUS:
        raise InputError(f"the unit '{word}' has several meanings. Write {_AMBIGUOUS[word.lower()]}")
    return _BY_CASE.get(word) or _PINT_NAME.get(_spelling(word))


def _pint_expression(unit: str) -> str | None:
    """Translate a unit, or a product such as 'kg/m3' or 'm s**-1', for pint. None if any part of it is unknown."""
    if whole := _pint_name(unit):
        return whole
    unit = re.sub(r"(?i)\b(metric|short|long|nautical) ", r"\1_", unit.translate(_SUPERSCRIPTS))
    expression, end = "1", 0
    while match := _FACTOR.match(unit, end):
        name = _pint_name(match[2])
        if name is None:
            return None
        expression += f" {'/' if match[1] in ('/', 'per') else '*'} ({name})**{match[3] or 1}"
        end = match.end()
    return expression if 0 < end == len(unit) else None


@cache
def si_factor(unit: str, si_unit: str) -> float:
    """Return the number that turns a value in some unit into SI.

    Parameters
    ----------
    unit : str
        The unit as a user wrote it, such as 'kips' or 'kg/m3'. Where a force is wanted, a mass stands for its weight.
    si_unit : str
        The wanted unit, in pint's spelling.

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
    expression = _pint_expression(spelt) if len(spelt) <= _LONGEST else None
    if expression:
        registry = _registry()
        # Root units keep the radian, so a ratio does not pass for an angle.
        roots = registry.get_root_units(expression)[1]
        if roots == registry.get_root_units(si_unit)[1]:
            return float(registry.Quantity(1, expression).m_as(si_unit))
        if si_unit == "N" and roots == registry.gram:
            return float(registry.Quantity(1, f"{expression} * standard_gravity").m_as("N"))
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
    return is_unit(first) and is_unit(second) and _pint_name(first) == _pint_name(second)
