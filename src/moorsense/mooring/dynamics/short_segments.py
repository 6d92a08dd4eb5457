"""Lengthen the segments that are too short to be an element, such as a link or a load pin, at their neighbours' cost.

Such an element would swing about far faster than the time step can follow. So it takes over a piece of the nearest long
segment, and gets the properties of the two in series. The line keeps its length, weight, mass, drag and stretch.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from moorsense.arrays import Floats
from moorsense.mooring.description import Segment
from moorsense.mooring.topology import Network


def _in_series(short: Segment, donor: Segment, borrowed: float) -> Segment:
    """Return a short segment with so many metres of a donor added."""
    own, other, length = short.type, donor.type, short.length + borrowed
    parts = (own, short.length / length), (other, borrowed / length)
    area = sum(share * kind.area for kind, share in parts)
    diameter, fields = math.sqrt(4 / math.pi * area), {"mass": sum(share * kind.mass for kind, share in parts)}
    for name in ("drag", "axial_drag"):
        fields[name] = sum(share * getattr(kind, name) * kind.diameter for kind, share in parts) / diameter
    for name in ("added_mass", "axial_added_mass"):
        fields[name] = sum(share * getattr(kind, name) * kind.area for kind, share in parts) / area
    share, added = short.length / length, borrowed / length / other.wave_stiffness
    fields |= {"volume_diameter": diameter, "stiffness": 1 / (share / own.stiffness + added)}
    if own.dynamic_stiffness:
        fields["dynamic_stiffness"] = dynamic = 1 / (share / own.dynamic_stiffness + added)
        fields["dynamic_stiffness_per_load"] = own.dynamic_stiffness_per_load * dynamic / own.dynamic_stiffness
    table = tuple((share * strain + added * tension, tension) for strain, tension in own.tension_strain)
    kind = own.model_copy(update=fields | {"tension_strain": table})
    return short.model_copy(update={"type": kind, "length": length, "elements": None})


def lengthened_by(network: Network, loans: Sequence[tuple[int, int, float]]) -> Network:
    """Return the network after each loan: the index of a short segment, that of its donor, and the length [m]."""
    segments = list(network.segments)
    for short, donor, borrowed in loans:
        segments[short] = _in_series(segments[short], segments[donor], borrowed)
        segments[donor] = segments[donor].model_copy(update={"length": segments[donor].length - borrowed})
    return replace(network, segments=segments) if loans else network


def loans_for(network: Network, shortest: Floats) -> list[tuple[int, int, float]]:
    """Return the loans that bring each segment to the `shortest` length (segments, 2) [m] at its donor's nearer end."""
    loans, lengths = [], [segment.length for segment in network.segments]
    for strand in network.strands(network.junctions):
        for place, short in enumerate(strand.segments):
            by_distance = sorted(strand.segments, key=lambda other: abs(strand.segments.index(other) - place))
            donor = next((other for other in by_distance if lengths[other] > 3 * shortest[other].max()), short)
            lacking = float(shortest[donor, int(strand.segments.index(donor) < place)]) - lengths[short]
            if donor != short and lacking > 0:
                loans.append((short, donor, lacking))
                lengths[donor] -= lacking
    return loans
