"""Rigid-body kinematics. Axes: x to the bow, y to port, z up. Motions are (..., 6) in m and rad."""

import numpy as np
from numpy.typing import ArrayLike

from moorsense.arrays import Floats

LEVERS = np.array([1, 1, 1, 50, 50, 50])
"""[m/rad] that make angles comparable with translations."""


def _turn(first: Floats, second: Floats, angle: Floats) -> tuple[Floats, Floats]:
    cosine, sine = np.cos(angle), np.sin(angle)
    return cosine * first - sine * second, sine * first + cosine * second


def rotate(points: ArrayLike, roll: Floats, pitch: Floats, yaw: Floats) -> Floats:
    """Rz(yaw) Ry(pitch) Rx(roll) applied to points (..., 3), which broadcast against the angles."""
    x, y, z = np.moveaxis(np.asarray(points, dtype=float), -1, 0)
    y, z = _turn(y, z, roll)
    z, x = _turn(z, x, pitch)
    x, y = _turn(x, y, yaw)
    return np.stack([x, y, z], axis=-1)


def hull_points(motion: Floats, points: ArrayLike) -> Floats:
    """Earth-fixed positions (samples, points, 3) of points fixed to the hull."""
    pose = motion[:, np.newaxis]
    return pose[..., :3] + rotate(points, pose[..., 3], pose[..., 4], pose[..., 5])


def turret_points(motion: Floats, points: ArrayLike, turret: ArrayLike) -> Floats:
    """Earth-fixed positions (samples, points, 3) of points on a turret's chain table.

    The table follows the hull point `turret` and tilts with the hull, but does not yaw with it.
    """
    centre = np.asarray(turret, dtype=float)
    yaw = motion[:, 5:]
    unyawed = rotate(np.asarray(points) - centre, np.zeros_like(yaw), np.zeros_like(yaw), -yaw)
    return hull_points(motion, centre + unyawed)


def motion_at_origin(motion: Floats, reference_point: ArrayLike) -> Floats:
    """The origin's motion, from a motion whose translations are those of `reference_point`."""
    point = np.asarray(reference_point, dtype=float)
    return np.hstack([hull_points(motion, [-point])[:, 0] + point, motion[:, 3:]])


def lever_matrix(point: ArrayLike) -> Floats:
    """(6, 6): from a small motion of the origin to that of a hull point. Its transpose brings a load back."""
    lever = np.eye(6)
    lever[:3, 3:] = np.cross(np.eye(3), np.asarray(point, dtype=float)).T
    return lever


def rigid_body_mass(mass: float, centre: ArrayLike, inertia: Floats) -> Floats:
    """(6, 6) about the origin, from the inertia tensor (3, 3) about the centre of gravity."""
    own = np.zeros((6, 6))
    own[:3, :3], own[3:, 3:] = mass * np.eye(3), inertia
    return lever_matrix(centre).T @ own @ lever_matrix(centre)
