"""Strength and fatigue curves of a line type. The constants are from secondary sources, not from the standards."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from moorsense.arrays import Floats
from moorsense.fatigue.rainflow import Cycles
from moorsense.mooring.description import THICKEST_BAR, LineType

Standard = Literal["api", "dnv"]
STANDARDS = {"api": "API RP 2SK", "dnv": "DNV-OS-E301"}
_GRADES = {"ORQ": 0.0211, "R3": 0.0223, "R3S": 0.0249, "R4": 0.0274, "R4S": 0.0304, "R5": 0.0320}
# The exponent, log K, and what log K falls by with the mean load
_API = {
    "studlink": (3.0, 3.0, 0.0),
    "studless": (3.0, math.log10(316), 0.0),
    "stranded": (4.09, 3.20, 2.79),
    "spiral-strand": (5.05, 3.25, 3.43),
}
# The exponent, and the constant for stress in MPa
_DNV = {"studlink": (3.0, 1.2e11), "studless": (3.0, 6.0e10), "stranded": (4.0, 3.4e14), "spiral-strand": (4.8, 1.7e17)}


@dataclass(frozen=True, kw_only=True)
class Curve:
    """N = 10^(log_constant - mean_effect * mean / reference) / (range / reference)^exponent"""

    name: str
    exponent: float
    log_constant: float
    reference: float
    """[N]"""
    mean_effect: float = 0.0

    def cycles_to_failure(self, ranges: Floats, means: Floats) -> Floats:
        constant = 10 ** (self.log_constant - self.mean_effect * np.minimum(means / self.reference, 1))
        return constant / (ranges / self.reference) ** self.exponent

    def damage(self, cycles: Cycles) -> float:
        """By Miner's rule."""
        with np.errstate(divide="ignore", over="ignore"):
            return float(np.sum(cycles.count / self.cycles_to_failure(cycles.range, cycles.mean)))


def chain_strength(diameter: float, grade: str) -> float:
    """[N], for a nominal diameter [m]."""
    return 1e3 * _GRADES[grade] * (1e3 * diameter) ** 2 * (44 - 80 * diameter)


def _diameter(kind: LineType, corroded: float) -> float | None:
    return kind.bar_diameter and kind.bar_diameter - corroded * (kind.strength.corrosion or 0)


def breaking_load(kind: LineType, *, corroded: float = 1.0) -> float | None:
    """[N], with this share of its corrosion allowance gone."""
    strength, diameter = kind.strength, _diameter(kind, corroded)
    if not (kind.is_chain and diameter and kind.bar_diameter):
        return strength.breaking_load
    if strength.breaking_load:
        return strength.breaking_load * chain_strength(diameter, "ORQ") / chain_strength(kind.bar_diameter, "ORQ")
    return chain_strength(diameter, strength.grade) if strength.grade else None


def lacks_for_strength(kind: LineType) -> str | None:
    """What the floater file has to add."""
    if breaking_load(kind):
        return None
    return "strength: {breaking_load: ...}" + (" or strength: {grade: ...}" if kind.is_chain else "")


def lacks_for_fatigue(kind: LineType, standard: Standard) -> str | None:
    """What the floater file has to add."""
    if kind.strength.curve:
        return None
    if not kind.construction:
        if kind.material == "wire":
            return "strength: {construction: stranded or spiral-strand}"
        own = "strength: {breaking_load: ..., curve: {exponent: ..., constant: ...}}"
        return "material: studless or studlink, and nominal_diameter. Or else " * kind.is_steel + own
    if kind.is_chain or standard == "dnv":
        return None if 0 < (kind.bar_diameter or 0) <= THICKEST_BAR else "the nominal_diameter of its bar or wire"
    return lacks_for_strength(kind)


def fatigue_curve(kind: LineType, standard: Standard) -> Curve | None:
    """Its own, or the standard's. Chain has lost half of its corrosion allowance, as on average over its life."""
    if lacks_for_fatigue(kind, standard):
        return None
    diameter, strength = _diameter(kind, 0.5) or math.nan, breaking_load(kind, corroded=0.5) or math.nan
    if own := kind.strength.curve:
        return Curve(name="own", exponent=own.exponent, log_constant=math.log10(own.constant), reference=strength)
    name = f"{STANDARDS[standard]}, {kind.construction}"
    if standard == "dnv":
        (exponent, constant), area = _DNV[str(kind.construction)], (1 + kind.is_chain) * math.pi / 4 * diameter**2
        return Curve(name=name, exponent=exponent, log_constant=math.log10(constant), reference=1e6 * area)
    exponent, log_constant, mean_effect = _API[str(kind.construction)]
    reference = chain_strength(diameter, "ORQ") if kind.is_chain else strength
    return Curve(name=name, exponent=exponent, log_constant=log_constant, reference=reference, mean_effect=mean_effect)
