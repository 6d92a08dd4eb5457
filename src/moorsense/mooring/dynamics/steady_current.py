"""What a steady current adds to the static tensions of a network.

A current bows a line out of its plane and sweeps it over the seabed, which no catenary describes. So the lumped-mass
lines are brought to rest in it. That is done at the corners of a grid as they are first needed, and interpolated.
"""

import math
from itertools import product

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.mooring.dynamics.lumped import LumpedLines, mesh_of
from moorsense.mooring.dynamics.mesh import time_scale
from moorsense.mooring.dynamics.sensitivity import line_axes
from moorsense.mooring.flow import Flow
from moorsense.mooring.topology import Network

_OFFSET_STEP, _SPEED_STEP = 0.004, 0.002
"""The grid's spacing in the offset from the anchor, in lengths of line, and in the current, in heights a time scale.

On a full-size line they are 3 m and 0.1 m/s. They are this project's own choices.
"""


class SteadyCurrent:
    """The change in a network's static tensions by a current with the shape of a `flow`."""

    def __init__(self, network: Network, flow: Flow) -> None:
        self._network, self._lines = network, LumpedLines(network, interval=mesh_of(network).step)
        self._lines.set_flow(flow)
        mooring, self._tensions = network.mooring, dict[tuple[int, ...], Floats]()
        self._away = line_axes(mooring.lines[0], network.at_rest.mean(axis=0))[0]
        speed = _SPEED_STEP * mooring.water.gravity * time_scale(mooring)
        self._spacing = np.array([_OFFSET_STEP * mooring.lines[0].length, speed, speed])

    def _at_corner(self, *corner: int) -> Floats:
        """Return the tensions (segments, 2) [N] at a corner of the grid."""
        if corner not in self._tensions:
            offset, x, y = corner * self._spacing
            self._lines.settle(self._network.at_rest + offset * self._away, complex(x, y))
            self._tensions[corner] = np.linalg.norm(self._lines.end_forces(), axis=2)
        return self._tensions[corner]

    def change(self, fairleads: Floats, currents: Complexes) -> Floats:
        """Return the change (samples, segments, 2) [N] for fairleads (samples, lines, 3) [m] and currents [m/s]."""
        offsets = (fairleads - self._network.at_rest).mean(axis=1) @ self._away
        places = np.column_stack([offsets, currents.real, currents.imag]) / self._spacing
        cells, rows = np.unique(np.floor(places).astype(int), axis=0, return_inverse=True)
        change = np.zeros((len(places), len(self._network.segments), 2))
        for corner in product((0, 1), repeat=3):
            known = [self._at_corner(*own) - self._at_corner(own[0], 0, 0) for own in (cells + corner).tolist()]
            weights = math.prod(1 - np.abs(places - cells[rows] - corner).T)
            change += np.reshape(weights, (-1, 1, 1)) * np.array(known)[rows]
        return change
