"""Units as people write them, turned into SI. Nothing is guessed."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from moorsense.errors import InputError

if TYPE_CHECKING:
    import pint

# Spellings, in lower case, that pint lacks or reads otherwise: to it "M" is molar and "S" is siemens.
_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec",
    "min": "min minute minutes",
    "hour": "h hr hour hours",
    "m": "m meter meters metre metres",
    "cm": "cm",
    "mm": "mm",
    "ft": "ft foot feet",
    "deg": "deg degs degree degrees degt degree_true degrees_true degree_north degrees_north degree_east "
    "degrees_east ° º",
    "rad": "rad rads radian radians",
    "Hz": "hz",
    "m/s": "m/s ms-1",
    "knot": "kt kts knot knots",
    "N": "n newton newtons",
    "kN": "kn kilonewton kilonewtons",
    "kip": "kip kips klbf",
    "lbf": "lbf",
    "kg": "kg",
    "tonne": "t te tonne tonnes",
    "tf": "tf tef tonnef",
}
_PINT_NAME = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_EXAMPLES = {"s": "s or ms", "m": "m, cm, mm or ft", "rad": "deg or rad", "N": "N, kN, MN, tf or kip"}
# Names with single-digit powers. This keeps pint, which evaluates arithmetic, away from "9**9**9".
_FACTOR = r"(?:[^\W\d_]|°)[^\W\d]{0,24}(?:\^-?\d)?"
_PRODUCT = re.compile(rf"{_FACTOR}(?:\s*[ */·]\s*{_FACTOR}){{0,3}}")
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")


@cache
def _registry() -> "pint.UnitRegistry[Any]":
    import pint

    return pint.UnitRegistry()


@cache
def si_factor(unit: str, si_unit: str) -> float:
    """The number that turns a value in `unit` into `si_unit`. For a force, a mass stands for its weight."""
    import pint

    if re.search(r"\b(tons?|mn)\b", unit) or unit.casefold() in ("ton", "tons"):
        raise InputError(f"the unit '{unit}' has several meanings. Write tonne, short_ton, MN or kN")
    name = _PINT_NAME.get(unit.casefold().replace(" ", "")) or re.sub(r"m([23])\b", r"m^\1", unit)
    name = "knot" if si_unit == "m/s" and unit.casefold() == "kn" else name
    if _PRODUCT.fullmatch(name):
        registry = _registry()
        try:
            roots = registry.get_root_units(name)[1]
        except (pint.PintError, ValueError):
            pass
        else:
            # Root units keep the radian, so a percentage does not pass for an angle.
            if roots == registry.get_root_units(si_unit)[1]:
                return float(registry.Quantity(1, name).m_as(si_unit))
            if si_unit == "N" and roots == registry.gram:
                return float(registry.Quantity(1, f"{name} * standard_gravity").m_as("N"))
    raise InputError(f"'{unit}' is not a unit like {_EXAMPLES.get(si_unit, si_unit)}")


def split_quantity(text: str) -> tuple[float, str]:
    """'3270 MN' as (3270.0, 'MN'). The unit may be empty."""
    match = _QUANTITY.fullmatch(text[:100])
    if match is None:
        raise InputError(f"'{text[:100]}' is not a number with a unit")
    return float(match[1]), match[2]


def is_unit(text: str) -> bool:
    """Whether a word is one of the usual units of a record's channels."""
    return text.casefold() in _PINT_NAME or text == "MN"
