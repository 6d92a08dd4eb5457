"""Lump a network's segments at the nodes of its mesh, and fill in the kernel's state."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.errors import InputError
from moorsense.mooring.description import Attachment, Segment
from moorsense.mooring.dynamics.material_kernel import set_stiffnesses
from moorsense.mooring.dynamics.mesh import Mesh
from moorsense.mooring.dynamics.state import LANES, MAX_FAIRLEADS, MAX_JUNCTIONS, MAX_PARTS
from moorsense.mooring.dynamics.step_kernel import LEAST_MASS
from moorsense.mooring.line_types import MAX_TABLE_ROWS
from moorsense.mooring.topology import Network
from moorsense.ocean.water import Water

_LEAST_DAMPING = 0.1
"""The least internal damping over the stiffness, in the mesh's steps. It damps the modes that the mesh cannot hold."""
_HALVED = ("weight", "normal_drag", "axial_drag", "normal_mass", "axial_mass")


@dataclass(frozen=True, kw_only=True)
class NetworkLayout:
    """Where a network lies in the kernel's arrays: the `first` element of each segment, and the `buoyant` nodes."""

    first: Integers
    buoyant: Integers


def store(state: Any, **fields: Floats) -> None:
    """Put values at the start of some of a network's arrays."""
    for name, values in fields.items():
        state[name][0, : len(values)] = values


def _per_metre(segment: Segment, water: Water) -> dict[str, float]:
    """Return what an unstretched metre of a segment has, in the units of `state.NETWORK`."""
    kind = segment.type
    displaced = water.density * kind.area
    return {
        "weight": kind.wet_weight(water),
        "normal_mass": kind.mass + kind.added_mass * displaced,
        "axial_mass": kind.mass + kind.axial_added_mass * displaced,
        "normal_drag": 0.5 * water.density * kind.drag * kind.diameter,
        "axial_drag": 0.5 * water.density * kind.axial_drag * math.pi * kind.diameter,
        "displaced": (1 + kind.added_mass) * displaced,
        "footprint": kind.diameter,
    }


def _damping(segment: Segment, nominal_element: float) -> float:
    """Return a segment's internal damping [N s]. A ratio is that of an element's highest axial mode, as in MoorDyn."""
    kind, element = segment.type, segment.length / (segment.elements or max(round(segment.length / nominal_element), 1))
    return (
        kind.damping_ratio * element * math.sqrt(kind.wave_stiffness * kind.mass)
        if kind.damping is None
        else kind.damping
    )


def _body(attachment: Attachment, node: int, mass: float, water: Water) -> tuple[Any, ...]:
    """Return an attachment as `state.ATTACHMENT`."""
    force, drag = (*attachment.force[:2], -attachment.wet_weight(water)), 0.5 * water.density * attachment.drag_area
    return node, force, mass, drag, water.density * water.gravity * attachment.volume, attachment.vertical_extent


def _with_body(mass: float, body: Attachment, water: Water, step: float) -> float:
    """Add an attachment's mass [kg] to a node's. A buoy gets at least that which keeps it stable at the surface."""
    least = 2 * LEAST_MASS * step**2 * water.density * water.gravity * body.volume / body.vertical_extent
    return max(mass + body.mass + body.added_mass * water.density * body.volume, least)


def _fill(state: Any, name: str, rows: Sequence[Any], most: int) -> None:
    if len(rows) > most:
        raise InputError(f"the joined lines have {len(rows)} {name.replace('_', ' ')} and the limit is {most}")
    for index, row in enumerate(rows):
        state[name][0, index] = row
    if f"count_of_{name}" in state.dtype.names:
        state[f"count_of_{name}"] = len(rows)


def _ropes(network: Network, first: Integers, counts: Sequence[int]) -> list[tuple[Any, ...]]:
    """Return each segment that creeps or is nonlinear as `state.ROPE`."""
    ropes = []
    for start, count, kind in zip(first, counts, (segment.type for segment in network.segments), strict=True):
        if kind.dynamic_stiffness or kind.tension_strain:
            curve, rate = kind.static_curve, 1 / kind.relaxation_time if kind.dynamic_stiffness else math.inf
            dynamic = kind.dynamic_stiffness or 0, kind.dynamic_stiffness_per_load, rate
            ropes.append(
                (
                    start,
                    start + count,
                    curve.shape[1],
                    *dynamic,
                    *np.pad(curve, ((0, 0), (0, MAX_TABLE_ROWS + 1 - curve.shape[1]))),
                )
            )
    return ropes


class _Lumping:
    """A network's elements, and what each node takes of them: half of the element on either side.

    Element i is at index i + 1 of `lengths` and of `elements`, so that each node has one before it and one after it.
    """

    def __init__(self, network: Network, mesh: Mesh) -> None:
        self.network, self.counts, self.strands = network, mesh.counts, network.strands(network.junctions)
        self.first, self.size = np.zeros(len(self.counts), np.int64), -1
        for strand in self.strands:
            self.size += 1
            for index in strand.segments:
                self.first[index], self.size = self.size, self.size + self.counts[index]
        self.lengths, self.is_smooth = np.zeros(self.size + 2), np.zeros(self.size + 1)
        self.elements = defaultdict[str, Floats](lambda: np.zeros(self.size + 2))
        self.ends: list[tuple[Any, ...]] = []
        for segment, shares, start in zip(network.segments, mesh.shares, self.first.tolist(), strict=True):
            self._add(segment, segment.length * np.diff(shares), start)
        self.nodes = {name: (values[:-1] + values[1:]) / 2 for name, values in self.elements.items()}

    def _add(self, segment: Segment, lengths: Floats, start: int) -> None:
        end, mooring = start + len(lengths), self.network.mooring
        own = slice(start + 1, end + 1)
        self.lengths[own], self.is_smooth[start + 1 : end] = lengths, 1
        self.elements["stiffness"][own] = segment.type.wave_stiffness
        self.elements["damping"][own] = _damping(segment, mooring.lines[0].nominal_element) / lengths
        for name, value in _per_metre(segment, mooring.water).items():
            self.elements[name][own] = value * lengths
        for node, element, sense in ((start, start, 1), (end, end - 1, -1)):
            self.ends.append((node, element, sense, *(self.elements[name][element + 1] / 2 for name in _HALVED)))


def _store_nodes(state: Any, lumping: _Lumping, step: float) -> None:
    """Store the nodes, with the attachments at the joints within a strand."""
    network, nodes, attachments = lumping.network, dict(lumping.nodes), []
    water, seabed, is_free = network.mooring.water, network.mooring.seabed, lumping.is_smooth.copy()
    for index in (index for strand in lumping.strands for index in strand.segments[:-1]):
        node, body = lumping.first[index] + lumping.counts[index], network.segments[index].attachment
        is_free[node] = 1
        for mass in (nodes["normal_mass"], nodes["axial_mass"]):
            mass[node] = _with_body(mass[node], body, water, step)
        nodes["displaced"][node] += (1 + body.added_mass) * water.density * body.volume
        attachments += [_body(body, node, 0, water)] if body != Attachment() else []
    _fill(state, "attachments", attachments, MAX_PARTS)
    masses, weights = np.where(is_free, nodes["normal_mass"], np.inf), is_free * nodes["weight"]
    store(state, stiffest=np.minimum(masses[:-1], masses[1:]) / (2 * LEAST_MASS * step**2))
    store(state, normal_mass=np.append(np.where(is_free, masses, 1), np.ones(LANES)), weight=weights, pz=-weights)
    store(state, axial_kick=step / np.where(is_free, nodes["axial_mass"], np.inf), is_free=is_free)
    store(state, **{name: nodes[name] for name in ("normal_drag", "axial_drag", "displaced")})

    stiffness, damping = (is_free * nodes["footprint"] * one for one in (seabed.stiffness, seabed.damping))
    response = 1 / (1 + step * (step * stiffness + damping) / masses)
    store(state, bed_stiffness=stiffness, bed_damping=damping, bed_response=response)
    share, before = is_free * lumping.elements["weight"][:-1].clip(min=0) / 2, lumping.lengths[:-1] + 1e-30
    store(state, bed_share=share, bed_curvature=1 / (share * before + 1e-30), bed_reach=1 / before)


def _store_elements(state: Any, lumping: _Lumping) -> None:
    lengths, is_smooth, elements = lumping.lengths[1:-1], lumping.is_smooth, lumping.elements
    store(state, unstretched=lengths, trimmed=lengths, damping=elements["damping"][1:-1], determinant=np.ones(1))
    store(state, is_real=np.sign(lengths), is_taut=np.sign(lengths), is_smooth=is_smooth)
    store(state, sag=lengths / 24 / (is_smooth[:-1] + is_smooth[1:]).clip(min=1))
    set_stiffnesses(state, elements["stiffness"][1:-1])


def _store_junctions(state: Any, lumping: _Lumping, step: float) -> None:
    network, nodes, junctions, junction_ends = lumping.network, lumping.nodes, [], []
    water, seabed = network.mooring.water, network.mooring.seabed
    for number, point in enumerate(network.junctions):
        ends, body = np.flatnonzero(np.ravel(network.ends) == point).tolist(), network.attachments[point]
        held = [lumping.ends[end][0] for end in ends]
        mass, footprint, displaced = (
            float(nodes[name][held].sum()) for name in ("normal_mass", "footprint", "displaced")
        )
        state["displaced"][0, held[0]] = displaced + (1 + body.added_mass) * water.density * body.volume
        own = _body(body, held[0], _with_body(mass, body, water, step), water)
        junctions.append((own, seabed.stiffness * footprint, seabed.damping * footprint))
        junction_ends += [(end, number) for end in ends]
    _fill(state, "junctions", junctions, MAX_JUNCTIONS)
    _fill(state, "junction_ends", junction_ends, MAX_PARTS)


def assemble(state: Any, network: Network, mesh: Mesh, step: float) -> NetworkLayout:
    """Fill in an empty `state` (1,) for a network on a mesh, with a time step [s]."""
    lumping, mooring = _Lumping(network, mesh), network.mooring
    state["count_of_elements"], state["step"], state["bed"] = lumping.size, step, -mooring.water.depth
    state["least_damping"] = _LEAST_DAMPING * mesh.step
    for name in ("axial_friction", "lateral_friction", "slip_speed"):
        state[name] = getattr(mooring.seabed, name)
    state["is_nonlinear"] = any(s.type.tension_strain and not s.type.dynamic_stiffness for s in network.segments)
    _fill(state, "ends", lumping.ends, 2 * MAX_PARTS)
    _fill(state, "ropes", _ropes(network, lumping.first, lumping.counts), MAX_PARTS)
    _store_nodes(state, lumping, step)
    _store_elements(state, lumping)
    _store_junctions(state, lumping, step)
    firsts = {strand.end: lumping.first[strand.segments[0]] for strand in lumping.strands}
    fairleads = [(2 * top + 1, firsts[line], *np.zeros((5, 3))) for line, top in enumerate(network.tops)]
    _fill(state, "fairleads", fairleads, MAX_FAIRLEADS)
    state["trimmed"][0, [lumping.first[top] + lumping.counts[top] - 1 for top in network.tops]] += mesh.trims
    return NetworkLayout(first=lumping.first, buoyant=np.flatnonzero(lumping.nodes["weight"] < 0))
