"""The strains and fairlead positions beyond which a line's model stops describing a real line."""

import math
from collections.abc import Sequence

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.mooring.description import Line, Mooring, Segment
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.topology import Network

_BREAKING, IMPOSSIBLE_STRAINS = (0.015, 0.25), (0.05, 0.40)
"""The strains of steel and of rope at which any real line has parted, and at which the input must be wrong.

Chain and wire break near a strain of 1 %, polyester near 12 % and nylon near 25 %.
"""
_HIGHEST_PRETENSION = 0.08
"""The strain at rest beyond which a line is no real rope, but stands for a spring in a basin. Our own choice."""
RUNAWAY_TENSION = 1e14
"""The tension [N] that only an unstable solution reaches: ten times the highest EA that a line may have."""
_SPRING_STRAIN = 100.0
"""The strain that stands for no limit."""


def _tension_at(kind: LineType, strain: float) -> float:
    strains, tensions = kind.static_curve
    slope = (tensions[-1] - tensions[-2]) / (strains[-1] - strains[-2])
    return float(np.interp(strain, strains, tensions) + slope * max(strain - strains[-1], 0))


def _limits(segments: Sequence[Segment], strains: tuple[float, float], are_springs: bool) -> Floats:
    """Return the tension (segments,) [N] at which each segment reaches the strain of its material: steel or rope."""
    limits = []
    for kind in (segment.type for segment in segments):
        is_spring = kind.material == "spring" or (are_springs and not kind.is_steel)
        limits.append(_tension_at(kind, _SPRING_STRAIN if is_spring else strains[not kind.is_steel]))
    return np.array(limits)


def _has_springs(line: Line) -> bool:
    """Tell whether a line's rope is stretched at rest as only a spring is."""
    rope = sum(segment.length for segment in line.segments_from_anchor if not segment.type.is_steel)
    return math.dist(line.fairlead, line.anchor) - line.length > _HIGHEST_PRETENSION * rope > 0


def breaking_tensions(network: Network) -> Floats:
    """Return the tension [N] at which each of a network's segments has parted, whatever its MBL."""
    return _limits(network.segments, _BREAKING, any(map(_has_springs, network.mooring.lines)))


def reach(line: Line, *, at_rest: bool = False) -> float:
    """Return the distance [m] that a line spans at an impossible strain. Only a stated spring may have that at rest."""
    segments = line.segments_from_anchor
    tension = float(_limits(segments, IMPOSSIBLE_STRAINS, _has_springs(line) and not at_rest).min())
    return sum(segment.length * (1 + segment.type.strain_under(tension)[0]) for segment in segments)


def check_reach(mooring: Mooring, fairleads: Floats, time: Floats | None = None, numbers: Sequence[int] = ()) -> None:
    """Refuse fairlead positions (samples, lines, 3) [m] that a line cannot reach.

    `time` [s] dates the samples, which are otherwise at rest. `numbers` names the lines, if not from 1 in order.
    """
    distances = np.linalg.norm(fairleads - np.reshape([line.anchor for line in mooring.lines], (-1, 3)), axis=2)
    are_buried = fairleads[..., 2] <= -mooring.water.depth
    are_stretched = distances > [line.length for line in mooring.lines]
    for index in np.flatnonzero((are_stretched | are_buried).any(axis=0)).tolist():
        line, number = mooring.lines[index], numbers[index] if numbers else index + 1
        for row in np.flatnonzero((distances[:, index] > reach(line, at_rest=time is None)) | are_buried[:, index]):
            fault = f"{distances[row, index]:,.1f} m from the anchor, while the line is {line.length:,.1f} m long"
            fault = "under the seabed" if are_buried[row, index] else fault
            when, remedy = "at rest", "Check its length, its anchor and its fairlead. A spring needs `material: spring`"
            if time is not None:
                when = f"at {time[row]:.12g} s"
                remedy = "Check the units of the motions, and that they are displacements from the position at rest"
            raise InputError(f"{when}, line {number} cannot reach its fairlead, which is {fault}. {remedy}")


def check_at_rest(mooring: Mooring) -> None:
    """Refuse a mooring with a line that, at rest, cannot reach its fairlead or floats up to the surface."""
    check_reach(mooring, np.reshape([line.fairlead for line in mooring.lines], (1, -1, 3)))
    for one in static_mooring(mooring).networks:
        floats = any(segment.type.wet_weight(mooring.water) < 0 for segment in one.network.segments)
        if (floats or one.joints) and one.follow(one.network.at_rest[np.newaxis]).surfaced[0]:
            raise InputError(f"line {one.network.indices[0] + 1} floats up at rest. Floating lines are not supported")
