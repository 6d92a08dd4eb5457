"""Put a hull, its lines and their forcing together as the arrays of the coupled kernel."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.floater.body import matrix
from moorsense.hydro.radiation import radiation_memory
from moorsense.mooring.dynamics import lumped_kernel
from moorsense.mooring.dynamics.lumped import LumpedLine, empty_lines
from moorsense.mooring.dynamics.mesh import check_mesh
from moorsense.mooring.limits import breaking_tensions, check_reach, reach
from moorsense.mooring.statics.tables import catenary_tables, current_drag
from moorsense.records.frames import lever_matrix
from moorsense.simulation.coupled_kernel import LEG, CoupledSystem
from moorsense.simulation.forcing import Forcing
from moorsense.simulation.hull_kernel import HULL, hull_load
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.statics import displacement, equilibrium, line_load

_RADIANS_PER_STEP = 0.45
"""The phase [rad] that the shortest wave with coefficients advances in a time step of the hull.

This project's own choice: that wave barely moves the hull. The tests check the RAOs that result to 3 %.
"""
_RADIANS_PER_TAP = 1.0
"""The phase [rad] of that wave between taps of the radiation memory.

This project's own choice, well within Nyquist's pi.
"""
_RADIANS_OF_YAW_LAG = 20.0
"""The time constant of the yaw filters, as a phase [rad] of that wave.

This project's own choice, which gives about 10 s.
"""
_STIFFEST_PER_STEP = 0.3
"""The phase [rad] of the fastest possible mode, or the e-folds of the strongest damping, in a step.

This project's own choice.
"""
_SHORTEST_STEP = 1e-4
"""The shortest time step [s] of a hull. This project's own choice: only a faulty description needs less."""


@dataclass(frozen=True, kw_only=True)
class RunSetup:
    """How a run starts and steps.

    Attributes
    ----------
    step, start : float
        The hull's time step [s], and the time [s] of its first step.
    is_dynamic, from_equilibrium : bool
        Whether the lines are lumped masses, and whether the hull starts in balance with the mean loads.
    release : ndarray, shape (6,)
        The offset [m, rad] that is added to the starting pose.
    line_breaks : mapping
        The time [s] at which a line fails, by its number.
    current : callable or None
        The current's velocities (levels, 3) [m/s] at levels z [m].
    """

    step: float
    start: float
    is_dynamic: bool
    from_equilibrium: bool
    release: Floats
    line_breaks: Mapping[int, float]
    current: Callable[[Floats], Floats] | None


def longest_step(model: HullModel, *, is_dynamic: bool) -> float:
    """Return the hull's longest time step [s], which resolves the waves and stays stable if every line comes taut."""
    body, coefficients = model.body, model.coefficients
    stiffness, damping = model.restoring + matrix(body.stiffness_si), matrix(body.linear_damping_si)
    for line in model.floater.mooring.lines:
        chord = np.subtract(line.anchor, line.fairlead)
        along = chord / np.linalg.norm(chord) @ lever_matrix(line.fairlead)[:3]
        compliance = sum(s.length / s.type.wave_stiffness for s in line.segments_from_anchor)
        stiffness = stiffness + np.outer(along, along) / compliance
        if is_dynamic:
            top = line.segments_from_anchor[-1].type
            damping = damping + math.sqrt(top.wave_stiffness * top.mass) * np.outer(along, along)
    inertia = model.mass + model.member_added_mass + coefficients.added_mass[-1]
    square, decay = (np.abs(np.linalg.eigvals(np.linalg.solve(inertia, m))).max() for m in (stiffness, damping))
    for_waves = _RADIANS_PER_STEP / coefficients.highest_frequency / (2 if is_dynamic else 1)
    step = min(for_waves, _STIFFEST_PER_STEP / max(math.sqrt(square), decay))
    if step < _SHORTEST_STEP:
        raise InputError(
            f"the hull needs a time step of {step:.1e} s and the limit is {_SHORTEST_STEP:g} s. "
            "Check its mass against its damping and the stiffness of its lines"
        )
    return step


def _hull(model: HullModel, added_mass: Floats) -> NDArray[Any]:
    """Return the kernel's HULL record, with this added mass (6, 6) at infinite frequency."""
    body, hull = model.body, np.zeros(1, HULL)
    hull["inverse_mass"] = np.linalg.inv(model.mass + model.member_added_mass + added_mass)
    hull["restoring"], hull["static_load"] = model.restoring, model.static_load
    hull["risers"], hull["damping"] = matrix(body.stiffness_si), matrix(body.linear_damping_si)
    hull["quadratic_damping"], hull["hub"] = matrix(body.quadratic_damping_si), body.rotor.hub if body.rotor else 0
    return hull


class _CoupledLines:
    """The lumped-mass lines of a run, with their states in one array. There are none in a quasi-static run."""

    def __init__(self, model: HullModel, setup: RunSetup) -> None:
        self._mooring, self._current = model.floater.mooring, setup.current
        self.states, self.lines = empty_lines(len(self._mooring.lines) if setup.is_dynamic else 0), []
        for i, line in enumerate(self._mooring.lines[: len(self.states)]):
            with concerning(f"line {i + 1}"):
                check_mesh(line, self._mooring)
                self.lines.append(LumpedLine(line, self._mooring, interval=setup.step, state=self.states[i : i + 1]))
        self.tops = np.array([line.segments[-1] for line in self.lines], lumped_kernel.SEGMENT)

    def settle(self, pose: Floats) -> Floats:
        """Bring the lines to rest under a hull at a pose (6,), and return their fairlead forces (lines, 3) [N]."""
        for line, fairlead in zip(self.lines, self._mooring.fairleads(pose[np.newaxis])[0], strict=False):
            line.start(fairlead, np.zeros(3), self._current)
        self.states["age"] = np.inf  # rope has crept for good, where a record's past would be unknown
        ends = zip(self.states, self.tops, strict=True)
        return np.array([lumped_kernel.end_force(line, top, top["last"], top["last"] + 1) for line, top in ends])


def steady_load(model: HullModel, forcing: Forcing, poses: Floats, line_forces: Floats) -> Floats:
    """Return the load (poses, 6) at rest, of the forcing's first row and of fairlead forces (lines, 3) [N]."""
    hull, loads = _hull(model, np.zeros((6, 6))), np.empty_like(poses)
    for pose, load in zip(poses, loads, strict=True):
        hull_load(hull, forcing.drags, forcing.rows[0].astype(float), pose, pose[5], np.zeros(6), load)
    return loads + line_load(model, poses, line_forces[np.newaxis])


def mean_yaw(model: HullModel, mean: Forcing) -> float:
    """Return the yaw [rad] under the mean forcing. The current on the lines hardly turns a hull, and is left out."""
    unloaded = np.zeros((len(model.floater.mooring.lines), 3))
    return float(equilibrium(model, partial(steady_load, model, mean, line_forces=unloaded))[0][5])


def assemble(model: HullModel, forcing: Forcing, setup: RunSetup) -> CoupledSystem:
    """Build the kernel's arrays at the starting pose. From equilibrium, the forcing's first row must be its mean.

    A line of straight elements hangs a little differently from the catenary, so the equilibrium of dynamic lines takes
    three more Newton steps.
    """
    mooring = model.floater.mooring
    stride = max(int(_RADIANS_PER_TAP / model.coefficients.highest_frequency / setup.step), 1)
    memory = radiation_memory(model.coefficients, stride * setup.step)
    dynamic, drags = _CoupledLines(model, setup), np.zeros((len(mooring.lines), 3))
    if setup.current:
        drags[:] = [current_drag(line, mooring, np.array(line.fairlead), setup.current) for line in mooring.lines]
    mean: Floats = np.zeros(6)
    if setup.from_equilibrium:
        mean, stiffness = equilibrium(model, partial(steady_load, model, forcing, line_forces=drags))
        longest = 0.01 * mooring.water.depth
        for _ in range(3 if setup.is_dynamic else 0):
            unbalanced = steady_load(model, forcing, mean[np.newaxis], dynamic.settle(mean))[0]
            mean = mean + displacement(model, stiffness, unbalanced).clip(-longest, longest)
    pose = mean + setup.release
    fairleads = mooring.fairleads(pose[np.newaxis])
    check_reach(mooring, fairleads, np.array([setup.start]))
    dynamic.settle(pose)

    legs = np.zeros(len(mooring.lines), LEG)
    for number, (leg, line) in enumerate(zip(legs, mooring.lines, strict=True), 1):
        leg["fairlead"], leg["anchor"], leg["reach"] = line.fairlead, line.anchor, reach(line)
        leg["bed"], leg["breaks_at"] = -mooring.water.depth, setup.line_breaks.get(number, np.inf) - setup.step / 2
        leg["strength"], leg["overloaded_at"] = breaking_tensions(line).min(), np.inf
        leg["steps"] = dynamic.lines[number - 1].steps if setup.is_dynamic else 0
    return CoupledSystem(
        step=setup.step,
        start=setup.start,
        hull=_hull(model, memory.added_mass),
        drags=forcing.drags,
        state=np.vstack([pose, np.zeros((3, 6))]),
        filtered_yaw=np.full(2, pose[5]),
        yaw_lag=_RADIANS_OF_YAW_LAG / model.coefficients.highest_frequency,
        forcing=forcing.rows,
        forcing_start=forcing.timeline.start,
        forcing_step=forcing.timeline.step,
        memory=np.ascontiguousarray(memory.weights[::-1].swapaxes(0, 1).reshape(6, -1), np.float32),
        history=np.zeros((stride, 12 * len(memory.weights)), np.float32),
        legs=legs,
        lines=dynamic.states,
        tops=dynamic.tops,
        **catenary_tables(mooring, fairleads[0, :0] if setup.is_dynamic else fairleads[0], drags)._asdict(),
    )
