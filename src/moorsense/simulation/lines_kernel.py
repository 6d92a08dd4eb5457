"""What a coupled run does to its dynamic lines, compiled: it puts the waves on them, and parts them."""

from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.compiling import fast_internal

WAVE_NODE = np.dtype(
    [(name, np.int64) for name in ("network", "node", "column", "has_buoy")] + [("velocity", np.float64, (3,))]
)
"""A node that feels the waves, with its first column in their rows, and the velocity [m/s] that they last gave it."""


@fast_internal
def add_waves(lines: Any, nodes: Any, row: Floats, step: float, is_fresh: bool) -> None:
    """Give the nodes the waves' velocity in a `row`, and the inertia force of its change over a `step` [s].

    With `is_fresh`, the nodes have just been given the current alone.
    """
    for one in nodes:
        line, i = lines[one.network], one.node
        u, v, w = row[one.column], row[one.column + 1], row[one.column + 2]
        du, dv, dw = u - one.velocity[0], v - one.velocity[1], w - one.velocity[2]
        one.velocity[0], one.velocity[1], one.velocity[2] = u, v, w
        line.ux[i] += u if is_fresh else du
        line.uy[i] += v if is_fresh else dv
        line.uz[i], rate = w, line.displaced[i] / step if step else 0.0
        along = 0.25 * line.is_smooth[i] * (du * line.tx[i] + dv * line.ty[i] + dw * line.tz[i])
        line.px[i], line.py[i] = rate * (du - along * line.tx[i]), rate * (dv - along * line.ty[i])
        line.pz[i] = rate * (dw - along * line.tz[i]) - line.weight[i]
        if one.has_buoy:
            line.surface[i] = row[one.column + 3]


@fast_internal
def part_leg(line: Any, index: int) -> None:
    """Take a network's leg away, from its fairlead down to the first junction."""
    fairlead = line.fairleads[index]
    for end in line.ends:
        if end.node == fairlead.first_element:
            end.weight = end.normal_drag = end.axial_drag = 0.0
    for i in range(fairlead.first_element, line.ends[fairlead.end].node):
        line.is_real[i] = line.is_taut[i] = line.tension[i] = 0.0
        line.is_free[i + 1] = line.axial_kick[i + 1] = line.vx[i + 1] = line.vy[i + 1] = line.vz[i + 1] = 0.0
