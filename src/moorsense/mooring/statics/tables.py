"""Set up the quasi-static lines of a simulation."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.mooring.statics.catenary_kernel import new_workspace
from moorsense.mooring.statics.network import StaticNetwork, padded
from moorsense.mooring.statics.table_kernel import TABLE, UNSOLVED
from moorsense.mooring.topology import Network

_NODES_PER_LENGTH = 4000
"""The line's length over the table's spacing, at which bilinear forces err by a few parts in a million."""


class CatenaryTables(NamedTuple):
    """The arguments of `table_kernel.catenary_force`, each with a row for every line."""

    tables: NDArray[Any]
    pieces: Floats
    lifted: Floats
    workspaces: Floats


def _creep(network: Network, tensions: Floats) -> tuple[float, float]:
    """Return how far a line creeps [m/N] about the mean tensions (segments,) [N], and at what rate [1/s]."""
    compliances, rates = [], []
    for segment, tension in zip(network.segments, tensions.tolist(), strict=True):
        static, dynamic = segment.type.strain_under(tension)[1], segment.type.wave_stiffness_under(tension)
        compliances.append(segment.length * (1 / static - 1 / dynamic))
        rates.append(static / dynamic / segment.type.relaxation_time)
    return sum(compliances), float(np.dot(compliances, rates) / (sum(compliances) + 1e-30))


def catenary_tables(lines: Sequence[StaticNetwork], fairleads: Floats, drags: Floats) -> CatenaryTables:
    """Return empty tables for lines with no joints, about mean fairleads [m] and with drags [N], both (lines, 3)."""
    tables, catenaries = np.zeros(len(lines), TABLE), []
    tables["nodes"]["column"] = UNSOLVED
    for table, line, fairlead, drag in zip(tables, lines, fairleads, drags, strict=False):
        mean = line.follow(fairlead.reshape(1, 1, 3))
        catenaries.append(catenary := line.crept(fairlead[np.newaxis]).catenaries[0])
        table["clearance"], table["friction"] = catenary.clearance, catenary.friction
        table["pieces"], table["lifted"] = len(catenary.pieces), len(catenary.lifted)
        table["anchor_x"], table["anchor_y"], table["bed"] = *catenary.start[:2], -catenary.depth
        table["distance"], table["height"] = math.dist(fairlead[:2], catenary.start[:2]), fairlead[2] + catenary.depth
        table["spacing"] = line.network.mooring.lines[0].length / _NODES_PER_LENGTH
        table["drag_x"], table["drag_y"], table["drag_z"] = drag
        force = mean.forces[0, 0]
        table["mean_tension"] = tension = np.linalg.norm(force) + 1e-30
        table["cosine"], table["sine"] = np.hypot(*force[:2]) / tension, -force[2] / tension
        table["compliance"], table["creep_rate"] = _creep(line.network, mean.tensions[0].mean(axis=1))
    pieces = padded([one.pieces for one in catenaries] or [np.zeros((1, 1))])
    lifted = padded([one.lifted for one in catenaries] or [np.zeros(1)])
    workspaces = padded([new_workspace(one.lifted) for one in catenaries] or [np.zeros((1, 1))])
    return CatenaryTables(tables, pieces, lifted, workspaces)
