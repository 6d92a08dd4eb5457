"""Dynamic lines: masses lumped at nodes and joined by springs and dampers, with Morison drag and added mass.

`step_kernel` has the scheme, and `mesh` chooses the elements and the time step.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics import lumped_kernel, points_kernel
from moorsense.mooring.dynamics.assembly import assemble, store
from moorsense.mooring.dynamics.mesh import Mesh, graded_mesh, time_scale
from moorsense.mooring.dynamics.short_segments import lengthened_by
from moorsense.mooring.dynamics.state import LEVELS, empty_networks
from moorsense.mooring.flow import Flow
from moorsense.mooring.statics.network import NetworkResponse, StaticNetwork
from moorsense.mooring.topology import Network, network_of

_INITIAL_AGE, _SAG_TIME, _DECAY_TIME = 2.5, 3.0, 0.7
"""In `time_scale`s: how long the first position counts for in a rope's mean strain, which is about one wave; the time
constant of the elements' sag, which would otherwise feed their vibration; and that with which a line comes to rest."""
_AT_REST, _MOST_SETTLING = 1e-6, 10_000
"""The speed at which a line is at rest, in heights a `time_scale`, and the most steps that it gets for coming to it."""
_TRIMMINGS, _LARGEST_TRIM = 2, 0.05
"""The corrections of the pretension, and the most that they may change an element's length by."""
_LARGEST_ERROR = 0.01
"""The largest share by which given `elements` may put the untrimmed pretension off."""


class LumpedLines:
    """The state of one network of lumped-mass lines, which is driven by samples of its fairleads' motion.

    Parameters
    ----------
    network : Network
        The lines.
    interval : float
        The time [s] between the fairleads' samples.
    mesh : Mesh, optional
        By default it is `mesh_of` the network. A fit keeps one mesh for all its trials, to have smooth derivatives.
    state : ndarray, optional
        One record of `empty_networks` to hold the state, for a coupled simulation.

    Attributes
    ----------
    step, steps : float and int
        The longest time step [s] of the mesh that divides the interval, and how many of them fill it.
    """

    def __init__(self, network: Network, *, interval: float, mesh: Mesh | None = None, state: Any = None) -> None:
        self.network, self.mesh, self._time_scale = network, mesh or mesh_of(network), time_scale(network.mooring)
        self.steps = math.ceil(interval / self.mesh.step - 1e-6)
        self.step: float = interval / self.steps
        self.state = empty_networks(1) if state is None else state
        self._statics = StaticNetwork(lengthened_by(network, self.mesh.loans))
        self.layout = assemble(self.state, self._statics.network, self.mesh, self.step)
        self.state["sag_share"], self._junctions = (
            self.step / (_SAG_TIME * self._time_scale),
            bool(network.junctions) or None,
        )
        self._at_start: Floats = np.empty((0, 2 * len(network.segments)))
        self.set_flow(Flow(network.mooring))

    def set_flow(self, flow: Flow) -> None:
        """Give the current its shape over the depth. Later currents are factors on that."""
        shape = flow.shape(np.linspace(-self.network.mooring.water.depth, 0, LEVELS))
        self.state["profile"] = np.column_stack([shape.real, shape.imag])

    def nodes(self, fairleads: Floats) -> Floats:
        """Return the nodes (nodes, 3) [m] on the static lines in still water, for the fairleads (lines, 3) [m]."""
        nodes = np.zeros((self.state["count_of_elements"][0] + 1, 3))
        for first, places in zip(self.layout.first, self._statics.shape(fairleads, self.mesh.shares), strict=True):
            nodes[first : first + len(places)] = places
        return nodes

    def end_forces(self) -> Floats:
        """Return the force (segments, 2, 3) [N] of each segment on the points at its start and its end."""
        forces = np.empty((len(self.network.segments), 2, 3))
        points_kernel.end_forces(self.state, forces.reshape(-1, 3))
        return forces

    def settle(self, fairleads: Floats, current: complex = 0j) -> None:
        """Bring the lines to rest with their fairleads at (lines, 3) [m], in a current [m/s]. Rope creeps fully."""
        nodes, scale, own = self.nodes(fairleads), self._time_scale, self.state["fairleads"][0, : len(fairleads)]
        store(self.state, x=nodes[:, 0], y=nodes[:, 1], z=nodes[:, 2])
        store(self.state, **dict.fromkeys(("vx", "vy", "vz", "dx", "dy", "dz", "tension"), np.zeros(len(nodes))))
        own["position"], own["target"], own["velocity"], own["target_velocity"] = fairleads, fairleads, 0, 0
        speed = _AT_REST * self.network.mooring.water.gravity * scale
        lumped_kernel.settle(self.state, self._junctions, complex(current), _DECAY_TIME * scale, speed, _MOST_SETTLING)

    def start(self, positions: Floats, velocities: Floats, current: complex = 0j) -> None:
        """Put the lines in equilibrium with their fairleads, at positions [m] and velocities [m/s] (lines, 3).

        A line at rest under a moving fairlead would begin with a shock, of 1,500 kN for each m/s on heavy chain. So the
        nodes start with the speeds that keep the line on its catenary.
        """
        self.settle(positions, current)
        self._at_start, moment = np.linalg.norm(self.end_forces(), axis=2).reshape(1, -1), 0.02 * self._time_scale
        if velocities.any():
            speeds = (self.nodes(positions + moment * velocities) - self.nodes(positions)) / moment
            for axis, speed in zip("xyz", speeds.T, strict=True):
                self.state[f"v{axis}"][0, : len(speed)] = speed
                self.state[axis][0, : len(speed)] += self.step * speed
        self.state["fairleads"]["velocity"][0, : len(positions)] = velocities
        self.state["age"] = _INITIAL_AGE * self._time_scale

    def follow(self, positions: Floats, velocities: Floats, currents: Complexes | complex = 0j) -> NetworkResponse:
        """Advance through the fairleads' next positions [m] and velocities [m/s], both (samples, lines, 3).

        `currents` [m/s] are the factors on the flow, as x + i y. After `start`, the first sample is the start itself.
        """
        tensions, surfaced = np.empty((len(positions), self._at_start.shape[1])), np.zeros(len(positions), bool)
        known = min(len(self._at_start), len(positions))
        tensions[:known], self._at_start = self._at_start[:known], self._at_start[known:]
        given = positions, velocities, np.full(len(positions), currents, complex)
        motion, results = (
            tuple(np.ascontiguousarray(one[known:]) for one in given),
            (tensions[known:], surfaced[known:]),
        )
        lumped_kernel.follow(self.state, self._junctions, self.steps, motion, self.layout.buoyant, results)
        at_ends = tensions.reshape(len(positions), len(self.network.segments), 2)
        at_ends = np.maximum(at_ends + self.mesh.offsets, 0) if self.mesh.offsets.any() else at_ends
        return NetworkResponse(tensions=at_ends, surfaced=surfaced)


def mesh_of(network: Network, refinement: float = 1.0) -> Mesh:
    """Return a network's mesh, trimmed so that a hull at rest gives the pretension of the continuous lines.

    A `refinement` divides both the elements' lengths and the time step. Given `elements` that are too few are refused.
    """
    return _trimmed_mesh(network.mooring, refinement)


@lru_cache(maxsize=256)
def _trimmed_mesh(mooring: Mooring, refinement: float) -> Mesh:
    """Find the trims by Newton's method. Paying a line out acts as moving its fairlead along it does."""
    network = network_of(mooring, 0)
    statics, rest, tops = StaticNetwork(network), network.at_rest, network.tops
    mesh, at_rest = graded_mesh(statics, refinement), statics.follow(rest[np.newaxis])
    divided, exact, pulls = lengthened_by(network, mesh.loans), at_rest.tensions[0, tops, 1], at_rest.forces[0]
    elements = np.array([divided.segments[top].length * (1 - mesh.shares[top][-2]) for top in tops])
    moves = np.eye(len(rest))[..., np.newaxis] * 1e-4 * (elements / (exact + 1e-30))[:, np.newaxis] * pulls
    slopes = (statics.follow(rest + moves).tensions[:, tops, 1] - exact).T / (1e-4 * elements)
    best, excess = mesh, _tensions_at_rest(network, mesh) - exact
    _check_elements(network, mesh, float(np.abs(excess).max() / (exact.max() + 1e-30)))
    for _ in range(_TRIMMINGS if np.isfinite(excess).all() else 0):
        trims = best.trims - np.linalg.lstsq(slopes, excess, rcond=1e-3)[0]
        trial = replace(best, trims=trims.clip(-_LARGEST_TRIM * elements, _LARGEST_TRIM * elements))
        if not np.abs(left := _tensions_at_rest(network, trial) - exact).max() < 0.7 * np.abs(excess).max():
            break
        best, excess = trial, left
    offsets = at_rest.tensions[0] - StaticNetwork(divided).follow(rest[np.newaxis]).tensions[0]
    offsets[tops, 1] = -excess * (np.abs(excess) > 1e-6 * exact)
    return replace(best, offsets=offsets)


def _tensions_at_rest(network: Network, mesh: Mesh) -> Floats:
    """Return the tension (lines,) [N] at each fairlead of the undisplaced hull."""
    lines = LumpedLines(network, interval=mesh.step, mesh=mesh)
    lines.settle(network.at_rest)
    return np.linalg.norm(lines.end_forces()[network.tops, 1], axis=1)


def _check_elements(network: Network, mesh: Mesh, error: float) -> None:
    """Refuse given elements that put the pretension off by this share. A calibrated line was fitted with its own."""
    is_given = all(segment.elements for segment in network.segments)
    if is_given and error > _LARGEST_ERROR and not any(line.tolerance for line in network.mooring.lines):
        raise InputError(
            f"the mesh of {sum(mesh.counts)} elements is too coarse, and puts the static tension {100 * error:.0f} % "
            "off. Remove `elements` from the segments, or give more"
        )
