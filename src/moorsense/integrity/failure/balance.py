"""Infer the environmental load on a hull from its low-frequency motion, on the assumption that all lines are intact.

    environmental load = M a + B v + C x - buoyancy and weight - the sum of the lines' pulls

Loads are (..., 5): the two horizontal forces [N] and the three moments [N m], in axes that yaw with the hull. The
vertical force is left out, since an MRU gives no low-frequency heave. A line's pull is its load on the hull.

The balance is struck twice: with the position as measured, and with the hull held at its origin or turret. The second
is what tilt and heading say by themselves. It is off by the mooring's stiffness times the true position.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from moorsense.arrays import Floats, Mask
from moorsense.compiling import compiled, vector
from moorsense.descriptions import Description
from moorsense.integrity.failure.low_frequency import MODES, NO_MOTION, STEP, InputQuality, LowFrequencyMotion
from moorsense.mooring.description import Mooring
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.statics.table_kernel import catenary_force
from moorsense.mooring.statics.tables import catenary_tables
from moorsense.mooring.topology import joined_lines
from moorsense.simulation.statics import unyawed

Five = Annotated[tuple[float, ...], Field(min_length=5, max_length=5)]
Matrix = Annotated[tuple[Five, ...], Field(min_length=5, max_length=5)]
_FASTEST, _FURTHEST = 2.5, 20
"""The drift speed [m/s] and offset [line lengths] beyond which a position is impossible. Our own limits."""


class LowFrequencyHull(Description):
    """The hull's low-frequency matrices at one draft, in SI units, about the origin of its described draft."""

    rise: float
    """The described draft less this one [m]."""
    mass: Matrix
    damping: Matrix
    restoring: Matrix
    static_load: Five


@dataclass(frozen=True, kw_only=True)
class Loads(InputQuality):
    """The loads on the hull at each `time` [s]."""

    time: Floats
    environmental: Floats
    """The load of wind, current and wave drift, (rows, 5)."""
    pulls: Floats
    """(rows, columns, 5): the load that goes if each line fails. A plain line's is its own pull.

    The other legs of a bridle take over most of a leg's. So each bridle has a further column, for the rest of its pull.
    """
    held_environmental: Floats
    held_pulls: Floats
    """The same two, with the hull held at its origin."""
    position: Floats
    """The offset [m] of the origin, or of any turret, along x and y: (rows, 2)."""

    def without_position(self) -> Self:
        """Return the loads as tilt and heading alone give them."""
        return replace(self, environmental=self.held_environmental, pulls=self.held_pulls)

    def without_lines(self, is_failed: Mask) -> Self:
        """Return the loads as they are if these columns of `pulls`, from `with_shared`, pull nothing."""
        return replace(
            self,
            environmental=self.environmental + self.pulls[:, is_failed].sum(axis=1),
            held_environmental=self.held_environmental + self.held_pulls[:, is_failed].sum(axis=1),
            pulls=self.pulls * ~is_failed[:, np.newaxis],
            held_pulls=self.held_pulls * ~is_failed[:, np.newaxis],
        )


@compiled
def _line_forces(tables: Any, pieces: Floats, lifted: Floats, rooms: Floats, fairleads: Floats, dt: Floats) -> Floats:
    forces = np.empty(fairleads.shape)
    for row in range(len(fairleads)):
        for line in range(fairleads.shape[1]):
            force, _ = catenary_force(tables, line, vector(fairleads[row, line]), dt[row], pieces, lifted, rooms)
            forces[row, line, 0], forces[row, line, 1], forces[row, line, 2] = force
    return forces


def with_shared(mooring: Mooring, is_failed: Mask) -> Mask:
    """Return the columns of `Loads.pulls` that go when these lines (..., lines) fail."""
    shared = [is_failed[..., lines].all(axis=-1, keepdims=True) for lines in joined_lines(mooring) if len(lines) > 1]
    return np.concatenate([is_failed, *shared], axis=-1)


def _on_the_hull(mooring: Mooring, poses: Floats, forces: Floats) -> Floats:
    """Return the loads (rows, lines, 5) of earth-fixed forces (rows, lines, 3) [N] on a mooring's fairleads."""
    return mooring.loads(poses, forces)[..., MODES]


def _whole_pull(mooring: Mooring, poses: Floats) -> Floats:
    """Return the load (rows, 5) of all of a mooring's lines, with their static stiffness."""
    return _on_the_hull(mooring, poses, static_mooring(mooring).forces(mooring.fairleads(poses))).sum(axis=1)


class _Pulls:
    """The quasi-static pulls of a mooring. Plain lines are tabulated about a first pose (6,), and their rope creeps."""

    def __init__(self, mooring: Mooring, pose: Floats) -> None:
        plain = [one for one in static_mooring(mooring).networks if not one.joints]
        self._joined = [one.network for one in static_mooring(mooring).networks if one.joints]
        self._count, self._indices = len(mooring.lines), [one.network.indices[0] for one in plain]
        self._plain = mooring.with_lines(mooring.lines[index] for index in self._indices)
        fairleads = mooring.fairleads(pose[np.newaxis])[0, self._indices]
        self._tables = catenary_tables(plain, fairleads, np.zeros((len(plain), 3)))

    def at(self, poses: Floats, steps: Floats) -> Floats:
        """Return the columns of `Loads.pulls` at poses (rows, 6). Rope creeps for each row's time step [s]."""
        pulls, shared = np.empty((len(poses), self._count, 5)), []
        if self._indices:
            forces = _line_forces(*self._tables, self._plain.fairleads(poses), steps)
            pulls[:, self._indices] = _on_the_hull(self._plain, poses, forces)
        for network in self._joined:
            whole, legs = _whole_pull(network.mooring, poses), network.mooring.lines
            for own, index in enumerate(network.indices):
                others = network.mooring.with_lines(legs[:own] + legs[own + 1 :])
                pulls[:, index] = whole - (_whole_pull(others, poses) if others.lines else 0)
            if len(legs) > 1:
                shared.append((whole - pulls[:, network.indices].sum(axis=1))[:, np.newaxis])
        return np.concatenate([pulls, *shared], axis=1)


def pull_slopes(mooring: Mooring) -> tuple[Floats, Floats]:
    """Return the `Loads.pulls` (columns, 5) at rest, and their derivative (6, columns, 5) with each motion."""
    increments = mooring.water.depth * 1e-3 * np.array([1, 1, 1, 0.01, 0.01, 0.01])
    rest, *moved = _Pulls(mooring, np.zeros(6)).at(increments * np.eye(7, 6, -1), np.zeros(7))
    return rest, (np.array(moved) - rest) / increments[:, np.newaxis, np.newaxis]


class Balance:
    """The balance of forces on a moored hull, which turns its low-frequency motion into loads."""

    def __init__(self, mooring: Mooring, hulls: Sequence[LowFrequencyHull]) -> None:
        self._mooring, self._hulls = mooring, sorted(hulls, key=lambda hull: hull.rise)
        self._pulls: dict[str, _Pulls] = {}
        self._origin = np.full(2, np.nan)
        self._recent, self._latest = NO_MOTION, np.inf

    def push(self, motion: LowFrequencyMotion) -> Loads:
        """Return the loads of the next rows. A row needs both its neighbours, for its velocity and acceleration."""
        is_near = np.abs(motion.pose[:, :3]).max(axis=1) < _FURTHEST * max(line.length for line in self._mooring.lines)
        motion = LowFrequencyMotion.joined([self._recent, self._recentred(motion[is_near])])
        self._recent = motion[-2:]
        is_slow = np.hypot(*(motion.pose[2:, :2] - motion.pose[:-2, :2]).T) < 2 * STEP * _FASTEST
        rows = 1 + np.flatnonzero((motion.time[2:] - motion.time[:-2] < 2.5 * STEP) & is_slow)
        time, poses = motion.time[rows], motion.pose[rows + np.array([[-1], [0], [1]])]
        steps = np.diff(time, prepend=self._latest).clip(min=0)
        self._latest = time[-1] if len(rows) else self._latest
        environmental, pulls = self._balanced("measured", poses, steps)
        held = poses.copy()
        held[..., :2] = self._mooring.swung(poses[..., 5].ravel()).reshape(3, -1, 2)
        held_environmental, held_pulls = self._balanced("held", held, steps)
        return Loads(
            time=time,
            environmental=environmental,
            pulls=pulls,
            held_environmental=held_environmental,
            held_pulls=held_pulls,
            position=self._mooring.offsets(motion.pose[rows]),
            uncertainty=motion.uncertainty[rows],
            **motion.marks_between(rows - 1, rows + 2),
        )

    def _recentred(self, motion: LowFrequencyMotion) -> LowFrequencyMotion:
        """Let a demeaned position start at the origin. Its own zero may lie halfway along a failure's drift."""
        pose, is_demeaned = motion.pose.copy(), (motion.lacks_mean & ~motion.lacks_low_frequency)[:, :2]
        for axis in np.flatnonzero(is_demeaned.any(axis=0) & np.isnan(self._origin)):
            self._origin[axis] = self._mooring.offsets(pose)[is_demeaned[:, axis].argmax(), axis]
        pose[:, :2] -= np.where(is_demeaned, self._origin, 0)
        return replace(motion, pose=pose)

    def _balanced(self, name: str, poses: Floats, steps: Floats) -> tuple[Floats, Floats]:
        """Return the environmental load and the pulls, from the poses (3, rows, 6) before, at and after each row.

        Rope remembers its past, so each balance has its own tables, under its `name`.
        """
        before, now, after = poses
        pulls: Floats = np.empty((0, with_shared(self._mooring, np.ones(len(self._mooring.lines), bool)).size, 5))
        if len(now):
            if name not in self._pulls:
                self._pulls[name] = _Pulls(self._mooring, now[0])
            pulls = self._pulls[name].at(now, steps)
        hull = self._hull_load(now, (after - before) / (2 * STEP), (after - 2 * now + before) / STEP**2)
        return hull - pulls.sum(axis=1), pulls

    def _hull_load(self, pose: Floats, velocity: Floats, acceleration: Floats) -> Floats:
        """Return M a + B v + C x less the static load, interpolated between the drafts by the heave."""
        motions = (pose, velocity, acceleration)
        x, v, a = (np.hstack([unyawed(one[:, np.newaxis, :3], pose)[:, 0, :2], one[:, 3:]]) for one in motions)
        rises, load = [hull.rise for hull in self._hulls], np.zeros((len(pose), 5))
        for hull, hat in zip(self._hulls, np.eye(len(rises)), strict=True):
            own = np.inner(a, hull.mass) + np.inner(v, hull.damping) + np.inner(x, hull.restoring) - hull.static_load
            load += np.interp(pose[:, 2], rises, hat)[:, np.newaxis] * own
        return load
