"""The static equilibrium of a moored hull, and its stiffness there."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.floater.body import matrix
from moorsense.mooring.statics.lines import StaticMooring, static_mooring
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import rotate
from moorsense.simulation.hull_model import HullModel

LoadFunction = Callable[[Floats], Floats]
"""A function from poses (samples, 6) [m, rad] to loads (samples, 6) [N, N m], in axes that yaw with the hull."""
MAX_HEEL = math.radians(30)
"""The largest roll or pitch [rad] of a valid result.

This project's own choice: beyond it, linear hydrostatics are no guide.
"""
_MAX_ITERATIONS = 500
"""The most Newton steps. Each may move the hull by 1 % of a line's length, so this is far more than it can drift."""


def unyawed(vectors: Floats, poses: Floats) -> Floats:
    """Return earth-fixed vectors (samples, any, 3) in axes that yaw with the hull at `poses` (samples, 6)."""
    yaw = poses[:, 5:]
    return rotate(vectors, 0 * yaw, 0 * yaw, -yaw)


def line_load(model: HullModel, poses: Floats, forces: Floats) -> Floats:
    """Return the load (samples, 6) [N, N m] of earth-fixed forces (samples, lines, 3) [N] on the fairleads."""
    return model.floater.mooring.loads(poses, forces).sum(axis=1)


def moored_load(model: HullModel, steady_load: LoadFunction, lines: StaticMooring, poses: Floats) -> Floats:
    """Return `steady_load` plus the load of the quasi-static lines (samples, 6) [N, N m], at poses (samples, 6)."""
    return steady_load(poses) + line_load(model, poses, lines.forces(model.floater.mooring.fairleads(poses)))


def still_water_load(model: HullModel, poses: Floats) -> Floats:
    """Return the load (samples, 6) [N, N m] of buoyancy, weight and risers at poses (samples, 6) [m, rad]."""
    risers = (poses @ matrix(model.body.stiffness_si).T).reshape(-1, 2, 3)
    return model.static_load - poses @ model.restoring.T - unyawed(risers, poses).reshape(-1, 6)


def _radii(model: HullModel) -> Floats:
    """Return 1 for the translations and the radii of gyration [m] for the rotations, which makes the six comparable."""
    return np.sqrt(np.diag(model.mass) / model.mass[0, 0])


def stiffness_at(model: HullModel, load: LoadFunction, pose: Floats) -> Floats:
    """Return the stiffness matrix (6, 6) of a load at a pose (6,) [m, rad], by central differences."""
    nudges = 1e-4 * _radii(model).max() / _radii(model)
    loads = load(pose + np.vstack([np.diag(nudges), -np.diag(nudges)]))
    return (loads[6:] - loads[:6]).T / (2 * nudges)


def displacement(model: HullModel, stiffness: Floats, load: Floats) -> Floats:
    """Return the displacement (6,) [m, rad] under a load (6,). A weak spring holds what nothing else does.

    A hull that weathervanes keeps its yaw, which the lines do not decide.
    """
    radii = _radii(model)
    weak_spring = 1e-8 * model.mass[0, 0] * model.floater.mooring.water.gravity / radii.max()
    springs = weak_spring * radii**2 * [1, 1, 1, 1, 1, 1e18 if model.floater.mooring.pivot else 1]
    return np.linalg.solve(stiffness + np.diag(springs), load)


def equilibrium(model: HullModel, steady_load: LoadFunction, yaw: float = 0) -> tuple[Floats, Floats]:
    """Find the pose at which the quasi-static lines balance a steady load.

    It takes Newton steps of limited length, because slack lines leave the stiffness almost singular, and so that a hull
    which heels over is refused for that cause. A hull that weathervanes is held at the `yaw` [rad].

    Returns
    -------
    pose : ndarray, shape (6,)
        The six motions [m, rad] at equilibrium.
    stiffness : ndarray, shape (6, 6)
        The total stiffness that waves meet there, with any rope at its dynamic stiffness.
    """
    mooring, radii, pose = model.floater.mooring, _radii(model), np.zeros(6)
    if mooring.pivot:
        pose[:2], pose[5] = mooring.swung(np.array([yaw]))[0], yaw
    load = partial(moored_load, model, steady_load, static_mooring(mooring))
    stiffness = stiffness_at(model, load, pose)
    for mode in (mode for mode in (2, 3, 4) if stiffness[mode, mode] <= 0):
        raise InputError(f"the hull is not stable in {MOTIONS[mode]}. Check its centre of gravity, where z is up")
    longest = np.array([0.01 * min(line.length for line in mooring.lines)] * 3 + [0.05] * 3)
    for _ in range(_MAX_ITERATIONS):
        change = displacement(model, stiffness, load(pose[np.newaxis])[0])
        pose = pose + change / max(np.abs(change / longest).max(), 1)
        if np.abs(pose[3:5]).max() > MAX_HEEL:
            raise InputError(
                f"the steady loads heel the hull beyond {math.degrees(MAX_HEEL):.0f} deg. Check the wind, and that "
                "its centre of gravity lies over its centre of buoyancy"
            )
        if np.abs(change * radii).max() < 1e-6 * radii.max():
            crept = static_mooring(mooring).crept(mooring.fairleads(pose[np.newaxis])[0])
            return pose, stiffness_at(model, partial(moored_load, model, steady_load, crept), pose)
        stiffness = stiffness_at(model, load, pose)
    raise InputError("the lines find no equilibrium with the steady loads. Check that they hold on all sides")
