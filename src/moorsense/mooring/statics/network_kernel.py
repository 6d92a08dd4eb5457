"""The static equilibrium of catenaries that meet at free joints, compiled.

The joints lie where the potential energy is least. That energy is convex, so Newton's method converges from any start
if no step goes far past the lowest point along its direction. That point is where the net force is square to the step.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from moorsense.arrays import Floats, Integers
from moorsense.compiling import compiled, internal, solve_in_place
from moorsense.mooring.statics.catenary_kernel import end_pulls

JOINT = np.dtype([(name, np.float64) for name in ("force_x", "force_y", "weight", "buoyancy", "height")])
"""A joint's constant force and weight in water [N], and the buoyancy [N] that it loses over its height [m]."""
_MAX_ITERATIONS, _MAX_TRIALS = 2000, 40
"""The most Newton steps, and the most trials along one. Legs that are stiff and slack may need hundreds of steps."""
_TOLERANCE, _NUDGE, _LONGEST_STEP = 1e-9, 1e-7, 0.05
"""The step that counts as converged, that of a finite difference, and the longest, as shares of the network's size."""
_SINKAGE = 1e-4
"""How far the network's typical force would press a joint into the seabed, as a share of the network's size.

The support grows with the square of that, so that it has no kink for Newton's method to stall at.
"""


class Catenaries(NamedTuple):
    """A network's strands, each with a row in the first four arrays, and its joints, which are its first points."""

    strands: Integers
    """(strands, 4): the points at the start and the end, and the rows that it has in `pieces` and in `lifted`."""
    pieces: Floats
    lifted: Floats
    workspaces: Floats
    joints: Any
    depth: float
    friction: float
    size: float
    """[m]"""
    force: float
    """[N] that is typical of the network."""


@internal
def _net_forces(network: Catenaries, points: Floats, forces: Floats) -> None:
    """Fill in the net force (3 * joints,) [N] on the joints, for all the points (points, 3) [m]."""
    count, depth = len(network.joints), network.depth
    for j in range(count):
        joint, z = network.joints[j], points[j, 2]
        emerged = min(max(z / joint.height + 0.5, 0.0), 1.0)
        support = network.force * (max(-depth - z, 0.0) / (_SINKAGE * network.size)) ** 2
        forces[3 * j], forces[3 * j + 1] = joint.force_x, joint.force_y
        forces[3 * j + 2] = support - joint.weight - emerged * joint.buoyancy
    for s in range(len(network.strands)):
        start, end = network.strands[s, 0], network.strands[s, 1]
        pieces, lifted = network.pieces[s, : network.strands[s, 2]], network.lifted[s, : network.strands[s, 3]]
        dx, dy = points[end, 0] - points[start, 0], points[end, 1] - points[start, 1]
        distance, clearance, height = math.hypot(dx, dy) + 1e-30, points[start, 2] + depth, points[end, 2] + depth
        pulls = end_pulls(pieces, lifted, clearance, network.friction, distance, height, network.workspaces[s])
        for point, along, upwards in ((start, pulls[0], pulls[1]), (end, -pulls[2], pulls[3])):
            if point < count:
                forces[3 * point] += along * dx / distance
                forces[3 * point + 1] += along * dy / distance
                forces[3 * point + 2] += upwards


@internal
def _newton_step(network: Catenaries, points: Floats, forces: Floats, step: Floats) -> float:
    """Fill in Newton's step [m] from the net forces [N], and return its largest part. A weak spring holds all."""
    size, nudge = len(forces), _NUDGE * network.size
    stiffness = np.empty((size, size))
    for k in range(size):
        points[k // 3, k % 3] += nudge
        _net_forces(network, points, step)
        points[k // 3, k % 3] -= nudge
        for i in range(size):
            stiffness[i, k] = (forces[i] - step[i]) / nudge
        stiffness[k, k] += 1e-4 * network.force / network.size
    for k in range(size):
        step[k] = forces[k]
    solve_in_place(stiffness, step, size)
    work = longest = 0.0
    for k in range(size):
        work += step[k] * forces[k]
    for k in range(size):
        if not work > 0:  # the differences straddled a leg's going slack
            step[k] = forces[k] * network.size / network.force
        longest = max(longest, abs(step[k]))
    return longest


@internal
def _move_along(network: Catenaries, points: Floats, forces: Floats, step: Floats, share: float) -> float:
    """Move the joints by a share of a step, or less where the forces turn against it. Return the share that it took."""
    first, low, high, taken = 0.0, 0.0, share, 0.0
    for k in range(len(step)):
        first += step[k] * forces[k]
    for trial in range(_MAX_TRIALS):
        for k in range(len(step)):
            points[k // 3, k % 3] += (share - taken) * step[k]
        _net_forces(network, points, forces)
        taken, work = share, 0.0
        for k in range(len(step)):
            work += step[k] * forces[k]
        if abs(work) < 0.5 * first or (trial == 0 and work > 0):
            break
        low, high = (share, high) if work > 0 else (low, share)
        share = 0.5 * (low + high)
    return taken


@compiled
def balance(network: Catenaries, points: Floats) -> float:
    """Move the joints among `points` (samples, points, 3) [m] to equilibrium, and return the worst net force [N].

    The first sample has a guess. Each later one starts from the one before, moved as far as the last point has moved.
    """
    count, worst = len(network.joints), 0.0
    forces, step = np.empty(3 * count), np.empty(3 * count)
    for sample in range(len(points)):
        for k in range(3 * count if sample else 0):
            moved = points[sample, -1, k % 3] - points[sample - 1, -1, k % 3]
            points[sample, k // 3, k % 3] = points[sample - 1, k // 3, k % 3] + moved
        _net_forces(network, points[sample], forces)
        for _ in range(_MAX_ITERATIONS):
            longest = _newton_step(network, points[sample], forces, step) + 1e-300
            _move_along(network, points[sample], forces, step, min(1.0, _LONGEST_STEP * network.size / longest))
            unbalanced = 0.0
            for force in forces:
                unbalanced = max(unbalanced, abs(force))
            if longest < _TOLERANCE * network.size or unbalanced < 1e-7 * network.force:
                break
        worst = max(worst, unbalanced)
    return worst
