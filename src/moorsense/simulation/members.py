"""Morison members, cut into strips at their undisplaced position."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.body import Member
from moorsense.ocean.water import Water

MAX_STRIPS = 1000


@dataclass(frozen=True, kw_only=True)
class Strip:
    point: Floats
    across: Floats
    """(3, 3): takes the part of a vector that is normal to the member."""
    drag: float
    """[kg/m]: half of rho C_D D, times its length."""
    volume: float
    """[m3]. Nil where the meshed hull has it already."""
    inertia: float


def _wet_ends(member: Member) -> tuple[Floats, Floats]:
    low, high = np.array(sorted(member.ends, key=lambda end: end[2]))
    return low, high if high[2] <= 0 else low + (high - low) * max(-low[2], 0) / (high[2] - low[2] + 1e-30)


def strips(members: Sequence[Member], water: Water, longest: float) -> list[Strip]:
    """Of the parts under water. Near the surface they are at most `longest` [m]; deeper, only long waves reach."""
    result: list[Strip] = []
    for member in members:
        low, high = _wet_ends(member)
        if (length := math.dist(low, high)) == 0 or low[2] >= 0:
            continue
        count, axis = math.ceil(length / max(longest, -high[2])), (high - low) / length
        if len(result) + count > MAX_STRIPS:
            raise InputError(f"its members make more than the limit of {MAX_STRIPS:,} strips")
        result += [
            Strip(
                point=low + (high - low) * (i + 0.5) / count,
                across=np.eye(3) - np.outer(axis, axis),
                drag=0.5 * water.density * member.drag * member.diameter * length / count,
                volume=math.pi / 4 * member.diameter**2 * length / count if member.inertia else 0.0,
                inertia=member.inertia or 0.0,
            )
            for i in range(count)
        ]
    return result


def waterplanes(members: Sequence[Member]) -> Iterator[tuple[Floats, float]]:
    """Where members that are not in the meshed hull pierce the surface, and the area [m2] that they cut."""
    for member in members:
        low, high = sorted(end[2] for end in member.ends)
        if member.inertia and low < 0 <= high:
            yield _wet_ends(member)[1], math.pi / 4 * member.diameter**2 * math.dist(*member.ends) / (high - low)
