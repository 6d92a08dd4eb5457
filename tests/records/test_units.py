import math

import pytest

from moorsense import InputError
from moorsense.records.units import si_factor


@pytest.mark.parametrize(
    ("unit", "si_unit", "factor"),
    [
        ("ft", "m", 0.3048),
        ("M", "m", 1),
        ("MS", "s", 1e-3),
        ("Degrees", "rad", math.pi / 180),
        ("KN", "N", 1e3),
        ("MN", "N", 1e6),
        ("mN", "N", 1e-3),
        ("t", "N", 9806.65),
        ("kips", "N", 4448.2216),
        ("t/m", "kg/m", 1e3),
        ("kg/m3", "kg/m^3", 1),
    ],
)
def test_defined_factors(unit, si_unit, factor):
    assert si_factor(unit, si_unit) == pytest.approx(factor)


@pytest.mark.parametrize(
    ("unit", "si_unit"), [("percent", "rad"), ("degC", "rad"), ("m", "N"), ("ton", "N"), ("mn", "N"), ("9**9**9", "m")]
)
def test_nothing_is_guessed(unit, si_unit):
    with pytest.raises(InputError):
        si_factor(unit, si_unit)
