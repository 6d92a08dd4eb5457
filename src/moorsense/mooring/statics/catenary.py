"""An elastic catenary of several segments on a flat seabed, in still water."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats, Mask
from moorsense.mooring.description import Mooring, Segment
from moorsense.mooring.statics import catenary_kernel


@dataclass(frozen=True, kw_only=True)
class Equilibria:
    """The static equilibrium of a catenary, for each of a series of positions of its ends.

    Attributes
    ----------
    tensions : ndarray, shape (samples, segments, 2)
        The tension [N] at the start and at the end of each segment.
    forces : ndarray, shape (samples, 3)
        The earth-fixed force [N] on the far end.
    positions : ndarray, shape (samples, arcs, 3)
        The earth-fixed positions [m] at the arcs that were asked for.
    """

    tensions: Floats
    forces: Floats
    positions: Floats


class Catenary:
    """Segments that hang in one vertical plane from a `start` [m], with a point load at each joint.

    `catenary_kernel` has the equations. With `is_held` false the start may move, on the seabed or off it.

    Attributes
    ----------
    pieces, lifted : ndarray
        The arguments of the same names in `catenary_kernel.equilibria`.
    edges, buoyant : ndarray
        The unstretched arcs [m] of the segments' ends, and some in each part that floats.
    """

    def __init__(self, segments: Sequence[Segment], mooring: Mooring, start: Floats, *, is_held: bool = True) -> None:
        self.depth, self.friction, water = mooring.water.depth, mooring.seabed.axial_friction, mooring.water
        properties = [(s.length, s.type.wet_weight(water), s.attachment.wet_weight(water)) for s in segments]
        lengths, weights, loads = np.array(properties).T
        self.start, self.edges = start, np.append(0.0, np.cumsum(lengths))
        before = np.append(0.0, np.cumsum(weights * lengths + loads))[:-1]
        tables = np.zeros((len(segments), 2 * max(len(s.type.tension_strain) for s in segments)))
        for row, segment in zip(tables, segments, strict=True):
            row[: 2 * len(segment.type.tension_strain)] = np.ravel(segment.type.tension_strain)
        stiffnesses = [segment.type.stiffness for segment in segments]
        self.pieces = np.column_stack([self.edges[:-1], self.edges[1:], weights, stiffnesses, before, tables])
        inner = self.edges[:-1, np.newaxis] + np.outer(lengths, [0.1, 0.3, 0.5, 0.7, 0.9])
        self.buoyant = np.append(self.edges[1:-1][loads[:-1] < 0], inner[weights < 0])
        self.clearance = max(float(start[2]) + self.depth, 0.0)
        self.lifted = np.sort(np.append(self.buoyant, [0.0] if self.clearance or not is_held else []))

    def solve(self, ends: Floats, arcs: Floats, starts: Floats | None = None) -> Equilibria:
        """Solve for each position (samples, 3) [m] of the far end, and of the start if that moves.

        `arcs` [m] are those whose positions are wanted. A slack line is gathered up between its ends.
        """
        starts = np.broadcast_to(self.start if starts is None else starts, ends.shape)
        plan = ends[:, :2] - starts[:, :2]
        distance = np.hypot(*plan.T)
        in_plane = np.column_stack([starts[:, 2] + self.depth, distance, ends[:, 2] + self.depth])
        arcs = np.append(arcs, self.edges[-1]) if len(arcs) else arcs
        tensions, pulls, places = (np.empty((len(ends), *size, 2)) for size in ([len(self.pieces)], [], [len(arcs)]))
        room = catenary_kernel.new_workspace(self.lifted)
        catenary_kernel.equilibria(
            self.pieces, self.lifted, self.friction, in_plane, arcs, room, (tensions, pulls, places)
        )
        forces = np.column_stack([-plan * (pulls[:, :1] / distance.clip(min=1e-9)[:, np.newaxis]), pulls[:, 1]])
        shares = places[:, :-1, :1] / places[:, -1:, :1].clip(min=1e-30)
        in_plan = starts[:, np.newaxis, :2] + shares * plan[:, np.newaxis]
        positions = np.concatenate([in_plan, places[:, :-1, 1:] - self.depth], axis=2)
        return Equilibria(tensions=tensions, forces=forces, positions=positions)


def is_above_water(equilibria: Equilibria) -> Mask:
    """Tell for each sample whether any of its positions is above the still water."""
    return equilibria.positions[..., 2].max(axis=1, initial=0) > 0
