"""Worked cases of the T-N and S-N curves, and invariance of the Miner sum to how a record is cut."""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from moorsense.fatigue.accumulator import DamageAccumulator
from moorsense.fatigue.curves import breaking_load, fatigue_curve, missing_for_fatigue
from moorsense.fatigue.rainflow import count_cycles
from moorsense.mooring.line_types import LineType


def chain(material="studless", **strength):
    return LineType(material=material, nominal_diameter=0.12, mass=288, stiffness=1.2e9, drag=1, strength=strength)


def wire(material="wire", **strength):
    return LineType(material=material, volume_diameter=0.1, mass=50, stiffness=9e8, drag=1, strength=strength)


def life(kind, standard, tension_range, mean=2e6):
    return fatigue_curve(kind, standard).cycles_to_failure(np.array(tension_range), np.array(mean))


@pytest.mark.parametrize(("standard", "cycles", "studlink"), [("api", 2.887e6, 1000 / 316), ("dnv", 5.555e6, 2)])
def test_the_worked_case_of_120_mm_chain_at_500_kn_whatever_its_grade(standard, cycles, studlink):
    assert life(chain(), standard, 500e3) == life(chain(grade="R5"), standard, 500e3) == pytest.approx(cycles, rel=2e-4)
    assert life(chain("studlink"), standard, 500e3) == pytest.approx(studlink * cycles, rel=2e-4)


@pytest.mark.parametrize(
    ("construction", "api", "dnv"),
    [
        ("stranded", 10 ** (3.20 - 2.79 * 0.3) / 0.1**4.09, 3.4e14 / 127.324**4),
        ("spiral-strand", 10 ** (3.25 - 3.43 * 0.3) / 0.1**5.05, 1.7e17 / 127.324**4.8),
    ],
)
def test_wire_by_hand(construction, api, dnv):
    kind = wire(construction=construction, breaking_load=1e7, diameter=0.1)
    assert [life(kind, standard, 1e6, 3e6) for standard in ("api", "dnv")] == pytest.approx([api, dnv], rel=1e-4)


def test_corrosion_counts_whole_for_strength_and_half_for_fatigue():
    assert breaking_load(chain(grade="R4")) == pytest.approx(13_573e3, rel=1e-4)  # as in makers' tables
    assert breaking_load(chain(grade="R4", corrosion=0.008)) == pytest.approx(27.4 * 112**2 * (44 - 8.96))
    assert breaking_load(chain(breaking_load=13_573e3, corrosion=0.008)) == pytest.approx(12_043e3, rel=1e-4)
    assert life(chain(corrosion=0.008), "dnv", 5e5) / life(chain(), "dnv", 5e5) == pytest.approx((116 / 120) ** 6)


def test_rope_has_no_curve_but_its_own():
    assert fatigue_curve(rope := wire("rope", breaking_load=1e7), "api") is None
    assert "curve" in missing_for_fatigue(rope, "api")
    assert life(wire("rope", breaking_load=1e7, curve={"exponent": 5, "constant": 2}), "dnv", 1e6) == pytest.approx(2e5)


@pytest.mark.parametrize("strength", [{"grade": "R3"}, {"corrosion": 0.001}, {"curve": {"exponent": 3, "constant": 1}}])
def test_a_strength_that_does_not_fit_the_line_is_refused(strength):
    with pytest.raises(ValueError, match=r"is for chain|needs the breaking_load"):
        wire(**strength)


@given(st.integers(0, 99), st.lists(st.integers(0, 300), max_size=6))
def test_accumulators_of_parts_join_into_that_of_the_whole(seed, cuts):
    tension = 3e6 + 1e5 * np.random.default_rng(seed).integers(-9, 10, 300)
    curve = fatigue_curve(wire(construction="stranded", breaking_load=1e7), "api")
    whole = DamageAccumulator(curve)
    for values in np.split(tension, sorted(cuts)):
        (part := DamageAccumulator(curve)).push(values)
        whole.extend(part)
    assert whole.damage == pytest.approx(curve.damage(count_cycles(tension)), rel=1e-12)
