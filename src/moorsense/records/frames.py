"""Rigid-body kinematics. Axes: x to the bow, y to port, z up. Motions are (..., 6) in m and rad."""

import numpy as np
from numpy.typing import ArrayLike

from moorsense.arrays import Floats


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
