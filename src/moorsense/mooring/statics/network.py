"""The static equilibrium of a network in still water: catenaries between anchors, fairleads and free joints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.errors import InputError
from moorsense.mooring.description import Segment
from moorsense.mooring.statics import network_kernel
from moorsense.mooring.statics.catenary import Catenary, is_above_water
from moorsense.mooring.statics.catenary_kernel import new_workspace
from moorsense.mooring.topology import Network

_FOR_DRAG = np.linspace(0, 1, 61)
"""The shares of each segment at which a current's drag is summed."""
_UNBALANCED = 1e-3
"""The net force on a joint beyond which there is no equilibrium, as a share of the network's typical force."""


@dataclass(frozen=True, kw_only=True)
class NetworkResponse:
    """The response of a network to a series of positions of its fairleads.

    Attributes
    ----------
    tensions : ndarray, shape (samples, segments, 2)
        The tension [N] at the start and at the end of each of the network's segments.
    surfaced : ndarray of bool, shape (samples,)
        Whether a buoyant part is above the water, where the model still gives it its full buoyancy.
    """

    tensions: Floats
    surfaced: Mask


@dataclass(frozen=True, kw_only=True)
class StaticResponse(NetworkResponse):
    """The same in static equilibrium, with the earth-fixed `forces` (samples, lines, 3) [N] on the fairleads."""

    forces: Floats


def padded(arrays: Sequence[Floats]) -> Floats:
    """Stack arrays of several sizes, filled up with zeros."""
    whole = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)))
    for part, array in zip(whole, arrays, strict=True):
        part[tuple(map(slice, array.shape))] = array
    return whole


class StaticNetwork:
    """Solves a network's statics. Most lines are a single catenary, and have no `joints` to be found.

    Attributes
    ----------
    joints : tuple of int
        The points at which catenaries meet: junctions, points with a horizontal force, and buoys at the surface.
    strands, catenaries : lists
        The runs of segments between those, the anchors and the fairleads.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        pulled = (point for point, attachment in network.attachments.items() if any(attachment.force[:2]))
        self._divide({*network.junctions, *pulled})
        if buoys := {p: a for p, a in network.attachments.items() if a.volume and p not in self.joints}:
            ends = self.shape(network.at_rest, [np.ones(1)] * len(network.segments))
            heights = {point: end[0, 2] for (_, point), end in zip(network.ends, ends, strict=True)}
            self._divide({*self.joints, *(p for p, buoy in buoys.items() if heights[p] > -buoy.vertical_extent)})

    def _divide(self, joints: set[int]) -> None:
        network, self.joints = self.network, tuple(sorted(joints))
        self.strands, self.catenaries = network.strands(joints), []
        for strand in self.strands:
            start, segments = network.anchors.get(strand.start), [network.segments[i] for i in strand.segments]
            position = np.array(start or (0, 0, 0), float)
            self.catenaries.append(Catenary(segments, network.mooring, position, is_held=start is not None))
        self._rows = {
            point: row for row, point in enumerate([*self.joints, *network.anchors, *range(len(network.paths))])
        }
        vars(self).pop("_rest", None)

    def _guess(self) -> tuple[Floats, float]:
        """Return the points (points, 3) [m] as each line would hang alone, and its highest tension [N]."""
        network, tension = self.network, 0.0
        places = {point: [np.array(position, float)] for point, position in network.anchors.items()}
        for line, path in zip(network.mooring.lines, network.paths, strict=True):
            catenary = Catenary(line.segments_from_anchor, network.mooring, np.array(line.anchor))
            alone = catenary.solve(np.array([line.fairlead], float), catenary.edges[1:])
            tension = max(tension, float(alone.tensions.max()))
            for index, position in zip(path, alone.positions[0], strict=True):
                places.setdefault(network.ends[index][1], []).append(position)
        for segment, (start, end) in zip(network.segments, network.ends, strict=True):
            sense = -np.sign(segment.attachment.wet_weight(network.mooring.water))
            places.setdefault(end, [places[start][0] + segment.length * np.array([0.01, 0.01, sense])])
        points = np.array([np.mean(places[point], axis=0) for point in self._rows])
        points[: len(self.joints), 2] = points[: len(self.joints), 2].clip(-network.mooring.water.depth, 0)
        return points, tension

    @cached_property
    def _rest(self) -> tuple[network_kernel.Catenaries, Floats]:
        """The kernel's arguments, and the points (points, 3) [m] with the hull at rest."""
        network, (points, tension) = self.network, self._guess()
        water, joints = network.mooring.water, np.zeros(len(self.joints), network_kernel.JOINT)
        for row, one in enumerate(network.attachments[point] for point in self.joints):
            buoyancy = water.density * water.gravity * one.volume
            joints[row] = *one.force[:2], one.wet_weight(water), buoyancy, one.vertical_extent
        softest = min(segment.type.stiffness for segment in network.segments)
        both = zip(self.strands, self.catenaries, strict=True)
        arguments = network_kernel.Catenaries(
            strands=np.array([(self._rows[s.start], self._rows[s.end], len(c.pieces), len(c.lifted)) for s, c in both]),
            pieces=padded([one.pieces for one in self.catenaries]),
            lifted=padded([one.lifted for one in self.catenaries]),
            workspaces=padded([new_workspace(one.lifted) for one in self.catenaries]),
            joints=joints,
            depth=water.depth,
            friction=network.mooring.seabed.axial_friction,
            size=max(line.length for line in network.mooring.lines),
            force=tension
            + max(np.abs(joints[name]).max() for name in ("force_x", "force_y", "weight"))
            + 1e-5 * softest,
        )
        points[-len(network.paths) :] = network.at_rest
        return arguments, self._balanced(arguments, points[np.newaxis])[0]

    def _balanced(self, arguments: network_kernel.Catenaries, points: Floats) -> Floats:
        arguments = arguments._replace(workspaces=arguments.workspaces.copy())
        if not network_kernel.balance(arguments, points) < _UNBALANCED * arguments.force:
            raise InputError(
                f"the joints of line {self.network.indices[0] + 1} find no equilibrium. Check the lengths of its "
                "segments, and the weights and forces on them"
            )
        return points

    def _ends(self, fairleads: Floats) -> list[tuple[Floats | None, Floats]]:
        """Return each strand's start, if it moves, and its end (samples, 3) [m], for fairleads (samples, lines, 3)."""
        if not self.joints:
            return [(None, fairleads[:, 0])]
        arguments, rest = self._rest
        points = np.tile(rest, (len(fairleads) + 1, 1, 1))
        points[1:, -fairleads.shape[1] :] = fairleads
        points = self._balanced(arguments, points)[1:]
        return [(points[:, self._rows[strand.start]], points[:, self._rows[strand.end]]) for strand in self.strands]

    def follow(self, fairleads: Floats) -> StaticResponse:
        """Solve the equilibrium for each of the fairleads' earth-fixed positions (samples, lines, 3) [m]."""
        tensions = np.empty((len(fairleads), len(self.network.segments), 2))
        forces, surfaced = np.empty(fairleads.shape), np.zeros(len(fairleads), bool)
        for strand, catenary, (starts, ends) in zip(self.strands, self.catenaries, self._ends(fairleads), strict=True):
            solved = catenary.solve(ends, catenary.buoyant, starts)
            tensions[:, strand.segments] = solved.tensions
            surfaced |= is_above_water(solved)
            if strand.end < len(self.network.paths):
                forces[:, strand.end] = solved.forces
        return StaticResponse(tensions=tensions, forces=forces, surfaced=surfaced)

    def shape(self, fairleads: Floats, shares: Sequence[Floats]) -> list[Floats]:
        """Return the positions (shares, 3) [m] at shares of each segment's length, for fairleads (lines, 3) [m]."""
        found, all_ends = dict[int, Floats](), self._ends(fairleads[np.newaxis])
        for strand, catenary, (starts, ends) in zip(self.strands, self.catenaries, all_ends, strict=True):
            arcs = [np.interp(shares[i], [0, 1], catenary.edges[k : k + 2]) for k, i in enumerate(strand.segments)]
            positions = catenary.solve(ends, np.concatenate(arcs), starts).positions[0]
            found |= dict(zip(strand.segments, np.split(positions, np.cumsum(list(map(len, arcs)))), strict=False))
        return [found[index] for index in range(len(shares))]

    @cached_property
    def _following(self) -> tuple[Floats, Floats]:
        """Points (segments, points, 3) [m] at rest, and how far they follow each coordinate of each fairlead."""
        network, shares, rest = self.network, [_FOR_DRAG] * len(self.network.segments), self.network.at_rest
        nudge = 1e-5 * min(line.length for line in network.mooring.lines)
        moves = nudge * np.eye(rest.size + 1, rest.size, -1).reshape(-1, *rest.shape)
        nodes, *nudged = (np.array(self.shape(rest + move, shares)) for move in moves)
        return nodes, (np.array(nudged) - nodes) / nudge

    def current_drags(self, current: Callable[[Floats], Complexes]) -> Floats:
        """Return each fairlead's share (lines, 3) [N] of a current's Morison drag on the undeflected network at rest.

        By virtual work, each part counts as far as it follows that fairlead. `current` gives the velocities [m/s], as
        x + i y, at levels z [m].
        """
        segments, (nodes, following) = self.network.segments, self._following
        velocity = current(nodes[..., 2])
        flow, tangents = np.stack([velocity.real, velocity.imag, 0 * velocity.real], axis=2), np.gradient(nodes, axis=1)
        along = np.sum(flow * tangents, axis=2, keepdims=True) / np.sum(tangents**2 + 1e-30, axis=2, keepdims=True)
        across, spans = flow - along * tangents, np.convolve(np.diff(_FOR_DRAG), [0.5, 0.5])
        areas = np.outer([one.type.drag * one.type.diameter * one.length for one in segments], spans)
        drag = (areas * np.linalg.norm(across, axis=2))[..., np.newaxis] * across
        on_bodies = np.array([one.attachment.drag_area for one in segments]) * np.abs(velocity[:, -1])
        drag[:, -1] += on_bodies[:, np.newaxis] * flow[:, -1]
        work = np.sum(following * drag, axis=(1, 2, 3))
        return 0.5 * self.network.mooring.water.density * work.reshape(-1, 3)

    def crept(self, fairleads: Floats) -> "StaticNetwork":
        """Return the network that waves meet: its rope has crept at these mean fairleads (lines, 3) [m]."""
        if not any(segment.type.dynamic_stiffness for segment in self.network.segments):
            return self
        tensions = self.follow(fairleads[np.newaxis]).tensions[0].mean(axis=1)
        return StaticNetwork(replace(self.network, segments=list(map(_crept, self.network.segments, tensions))))


def _crept(segment: Segment, tension: float) -> Segment:
    """Return a segment with its dynamic stiffness, and as long under its mean tension [N] as with its static one."""
    if not (kind := segment.type).dynamic_stiffness:
        return segment
    dynamic = kind.wave_stiffness_under(tension)
    growth = 1 + kind.strain_under(tension)[0] - tension / dynamic
    fields = {"mass": kind.mass / growth, "volume_diameter": kind.diameter / growth**0.5, "stiffness": dynamic * growth}
    linear = kind.model_copy(update=fields | {"dynamic_stiffness": None, "tension_strain": ()})
    return segment.model_copy(update={"type": linear, "length": segment.length * growth})
