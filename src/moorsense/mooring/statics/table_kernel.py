"""Tabulated catenary forces for a simulation, compiled. A grid node is solved when the fairlead first comes near it.

The grid is centred on the mean position and has no edge: a table keeps the last node that fell into each of its slots.
"""

import math
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.compiling import Vector, inlined, internal
from moorsense.mooring.statics.catenary_kernel import end_pulls

_COLUMNS, _ROWS = 256, 32
"""The slots of a table in distance and in height. They are powers of two, so that a bit mask wraps the grid."""
_NODE = np.dtype([("column", np.int64), ("row", np.int64), ("horizontal", np.float64), ("vertical", np.float64)])
TABLE = np.dtype(
    [("nodes", _NODE, (_COLUMNS * _ROWS,))]
    + [(name, np.float64) for name in ("anchor_x", "anchor_y", "bed", "clearance", "friction")]
    + [(name, np.float64) for name in ("distance", "height", "spacing")]  # m: the grid's centre and spacing
    + [(name, np.float64) for name in ("drag_x", "drag_y", "drag_z")]  # N: the fairlead's share of the current's drag
    + [(name, np.float64) for name in ("mean_tension", "compliance", "creep_rate", "creep")]
    + [(name, np.float64) for name in ("cosine", "sine")]  # of the line's mean slope at the fairlead
    + [(name, np.int64) for name in ("pieces", "lifted")],  # the rows that this line has in those arrays
    align=True,
)
"""One line's table. Its rope creeps [m] towards compliance [m/N] * (tension - mean_tension), at creep_rate [1/s]."""
UNSOLVED = np.iinfo(np.int64).min
"""The column number that marks an empty slot."""


@internal
def _solve_node(
    table: Any, node: Any, column: int, row: int, pieces: Floats, lifted: Floats, workspace: Floats
) -> None:
    distance, height = table.distance + column * table.spacing, table.height + row * table.spacing
    node.column, node.row = column, row
    _, _, node.horizontal, node.vertical = end_pulls(
        pieces[: table.pieces], lifted[: table.lifted], table.clearance, table.friction, distance, height, workspace
    )


@inlined
def catenary_force(
    tables: Any, line: int, fairlead: Vector, step: float, pieces: Floats, lifted: Floats, workspaces: Floats
) -> tuple[Vector, float]:
    """Return the earth-fixed force [N] on a fairlead at a position [m], and the tension [N], by bilinear interpolation.

    Rope creeps for `step` [s]. To first order, a line that has lengthened pulls as if its fairlead had come that much
    nearer.
    """
    table = tables[line]
    to_x, to_y = table.anchor_x - fairlead[0], table.anchor_y - fairlead[1]
    distance = math.sqrt(to_x * to_x + to_y * to_y) + 1e-12
    across = (distance - table.creep * table.cosine - table.distance) / table.spacing
    up = (fairlead[2] - table.bed - table.creep * table.sine - table.height) / table.spacing
    left, bottom = math.floor(across), math.floor(up)
    horizontal = vertical = 0.0
    for column in (left, left + 1):
        for row in (bottom, bottom + 1):
            node = table.nodes[(column & (_COLUMNS - 1)) * _ROWS + (row & (_ROWS - 1))]
            if node.column != column or node.row != row:
                _solve_node(table, node, column, row, pieces[line], lifted[line], workspaces[line])
            weight = (1 - abs(across - column)) * (1 - abs(up - row))
            horizontal += weight * node.horizontal
            vertical += weight * node.vertical
    tension = math.sqrt(horizontal * horizontal + vertical * vertical)
    settled = table.compliance * (tension - table.mean_tension)
    table.creep += min(step * table.creep_rate, 1.0) * (settled - table.creep)
    horizontal /= distance
    return (horizontal * to_x + table.drag_x, horizontal * to_y + table.drag_y, table.drag_z + vertical), tension
