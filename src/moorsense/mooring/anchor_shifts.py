"""Anchors that are not where they are described, and that move with time."""

import math
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.topology import Network, networks


def away_from_anchors(network: Network) -> Floats:
    """Return the horizontal unit vector (3,) from a network's anchors to its fairleads."""
    span = np.mean([np.subtract(line.fairlead, line.anchor) for line in network.mooring.lines], axis=0)
    angle = math.atan2(span[1], span[0])
    return np.array([math.cos(angle), math.sin(angle), 0])


def bearings(mooring: Mooring) -> Floats:
    """Return that vector (lines, 3) for each line."""
    found = np.zeros((len(mooring.lines), 3))
    for network in networks(mooring):
        found[network.indices,] = away_from_anchors(network)
    return found


@dataclass(frozen=True, kw_only=True, eq=False)
class AnchorShifts:
    """How far [m] each line's anchor lies nearer to the hull than described, as (knots, lines) at each `time` [s].

    A line that is longer acts in much the same way. The solver moves the fairlead instead, so it needs no new mesh.
    """

    time: Floats
    shifts: Floats

    def at(self, time: Floats) -> Floats:
        """Return the shifts (rows, lines) [m], which are linear between the knots and constant beyond them."""
        return np.column_stack([np.interp(time, self.time, own) for own in self.shifts.T])

    def of_lines(self, numbers: list[int]) -> "AnchorShifts | None":
        """Return those of the lines with these numbers, or None if they have none."""
        own = self.shifts[:, np.subtract(numbers, 1)]
        return AnchorShifts(time=self.time, shifts=own) if own.any() else None
