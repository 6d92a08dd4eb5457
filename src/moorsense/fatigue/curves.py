"""The minimum breaking load (MBL) and the T-N or S-N curve of a line type.

The constants of API RP 2SK and DNV-OS-E301 come from several secondary sources that agree, not from the standards
themselves. A floater file can override them.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from moorsense.arrays import Floats
from moorsense.fatigue.rainflow import Cycles
from moorsense.mooring.line_types import THICKEST_BAR, LineType

Standard = Literal["api", "dnv"]
STANDARDS = {"api": "API RP 2SK", "dnv": "DNV-OS-E301"}
_MBL_COEFFICIENTS = {"ORQ": 0.0211, "R3": 0.0223, "R3S": 0.0249, "R4": 0.0274, "R4S": 0.0304, "R5": 0.0320}
"""The coefficient c [kN/mm2] of `chain_strength`, by the grade of chain."""
_API_T_N_CURVES = {
    "studlink": (3.0, 3.0, 0.0),
    "studless": (3.0, math.log10(316), 0.0),
    "stranded": (4.09, 3.20, 2.79),
    "spiral-strand": (5.05, 3.25, 3.43),
}
"""API RP 2SK's (m, a, b) in N = 10^(a - b Lm) / R^m. R and Lm are range and mean over the reference strength."""
_DNV_S_N_CURVES = {
    "studlink": (3.0, 1.2e11),
    "studless": (3.0, 6.0e10),
    "stranded": (4.0, 3.4e14),
    "spiral-strand": (4.8, 1.7e17),
}
"""DNV-OS-E301's (m, aD) in N = aD / s^m, where s is the range of nominal stress [MPa]."""


@dataclass(frozen=True, kw_only=True)
class Curve:
    """A one-slope T-N curve. An S-N curve is held as the T-N curve of the line's cross-section.

    Attributes
    ----------
    name : str
        The standard and the construction, or "own".
    exponent, log_constant : float
        The slope m, and log10 of the intercept K at zero mean load.
    reference : float
        The tension [N] that ranges and means are divided by: the reference strength, or the tension at a stress of 1
        MPa.
    mean_effect : float
        The fall of log10 K for each unit of mean / reference. Only API's wire rope has one.
    """

    name: str
    exponent: float
    log_constant: float
    reference: float
    mean_effect: float = 0.0

    def cycles_to_failure(self, ranges: Floats, means: Floats) -> Floats:
        """Return N = 10^(log_constant - mean_effect * mean / reference) / (range / reference)^m, for tensions in N."""
        constant = 10 ** (self.log_constant - self.mean_effect * np.minimum(means / self.reference, 1))
        return constant / (ranges / self.reference) ** self.exponent

    def damage(self, cycles: Cycles) -> float:
        """Return the damage of tension cycles [N] by Miner's rule: the sum of n / N, where 1 is failure."""
        with np.errstate(divide="ignore", over="ignore"):
            return float(np.sum(cycles.count / self.cycles_to_failure(cycles.range, cycles.mean)))


def chain_strength(diameter: float, grade: str) -> float:
    """Return the MBL [N] of chain of a nominal diameter [m]: c d^2 (44 - 0.08 d) kN, with d in mm."""
    return 1e3 * _MBL_COEFFICIENTS[grade] * (1e3 * diameter) ** 2 * (44 - 80 * diameter)


def _corroded_diameter(kind: LineType, corroded: float) -> float | None:
    """Return the nominal diameter [m], less the share `corroded` of the corrosion allowance."""
    return kind.bar_diameter and kind.bar_diameter - corroded * (kind.strength.corrosion or 0)


def breaking_load(kind: LineType, *, corroded: float = 1.0) -> float | None:
    """Return the MBL [N] with the share `corroded` of the corrosion allowance gone, or None if it is not known."""
    strength, diameter = kind.strength, _corroded_diameter(kind, corroded)
    if not (kind.is_chain and diameter and kind.bar_diameter):
        return strength.breaking_load
    if strength.breaking_load:
        return strength.breaking_load * chain_strength(diameter, "ORQ") / chain_strength(kind.bar_diameter, "ORQ")
    return chain_strength(diameter, strength.grade) if strength.grade else None


def missing_for_strength(kind: LineType) -> str | None:
    """Return the fields that the floater file must add to give this type an MBL, or None if it has one."""
    if breaking_load(kind):
        return None
    return "strength: {breaking_load: ...}" + (" or strength: {grade: ...}" if kind.is_chain else "")


def missing_for_fatigue(kind: LineType, standard: Standard) -> str | None:
    """Return the fields that the floater file must add to give this type a fatigue curve, or None if it has one."""
    if kind.strength.curve:
        return None
    if not kind.construction:
        if kind.material == "wire":
            return "strength: {construction: stranded or spiral-strand}"
        own = "strength: {breaking_load: ..., curve: {exponent: ..., constant: ...}}"
        return f"material: studless or studlink, and nominal_diameter. Or else {own}" if kind.is_steel else own
    if kind.is_chain or standard == "dnv":
        return None if 0 < (kind.bar_diameter or 0) <= THICKEST_BAR else "the nominal_diameter of its bar or wire"
    return missing_for_strength(kind)


def fatigue_curve(kind: LineType, standard: Standard) -> Curve | None:
    """Return a line type's own T-N curve, or else the standard's.

    Chain is taken with half of its corrosion allowance gone, as on average over its life. API's reference strength for
    chain is that of grade ORQ, whatever the grade. DNV's stress in chain acts on both legs of a link.

    Parameters
    ----------
    kind : LineType
        The chain, wire or rope.
    standard : {"api", "dnv"}
        API RP 2SK's T-N curves, or DNV-OS-E301's S-N curves.

    Returns
    -------
    Curve or None
        None if the description lacks something, which `missing_for_fatigue` then names.
    """
    if missing_for_fatigue(kind, standard):
        return None
    diameter, strength = _corroded_diameter(kind, 0.5) or math.nan, breaking_load(kind, corroded=0.5) or math.nan
    if own := kind.strength.curve:
        return Curve(name="own", exponent=own.exponent, log_constant=math.log10(own.constant), reference=strength)
    name = f"{STANDARDS[standard]}, {kind.construction}"
    if standard == "dnv":
        exponent, constant = _DNV_S_N_CURVES[str(kind.construction)]
        area = (2 if kind.is_chain else 1) * math.pi / 4 * diameter**2
        return Curve(name=name, exponent=exponent, log_constant=math.log10(constant), reference=1e6 * area)
    exponent, log_constant, mean_effect = _API_T_N_CURVES[str(kind.construction)]
    reference = chain_strength(diameter, "ORQ") if kind.is_chain else strength
    return Curve(name=name, exponent=exponent, log_constant=log_constant, reference=reference, mean_effect=mean_effect)
