"""Put a hull, its lines and their forcing together as the arrays of the coupled kernel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.floater.body import matrix
from moorsense.hydro.radiation import radiation_memory
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLines, mesh_of
from moorsense.mooring.dynamics.state import empty_networks
from moorsense.mooring.flow import Flow
from moorsense.mooring.limits import breaking_tensions, check_reach, reach
from moorsense.mooring.statics.lines import current_drags, static_mooring
from moorsense.mooring.statics.tables import catenary_tables
from moorsense.mooring.topology import networks
from moorsense.ocean.synthesis import Timeline
from moorsense.records.frames import lever_matrix
from moorsense.simulation.coupled_kernel import LEG, CoupledNetworks, CoupledSystem, Headings
from moorsense.simulation.forcing import Forcing, RunConditions
from moorsense.simulation.hull_kernel import CURRENT, HULL, hull_load
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.line_waves import NO_WAVES, line_waves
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
    from_equilibrium, has_waves_on_lines : bool
        Whether the hull starts in balance with the mean loads, and whether dynamic lines feel the waves.
    release : ndarray, shape (6,)
        The offset [m, rad] that is added to the starting pose.
    line_breaks : mapping
        The time [s] at which a line fails, by its number.
    conditions, timeline : RunConditions and Timeline
        The waves, wind and current, and the period over which they are made.
    ramp_start : float
        The time [s] from which their variation builds up.
    yaw : float
        The mean yaw [rad] at the start.
    """

    step: float
    start: float
    from_equilibrium: bool
    has_waves_on_lines: bool
    release: Floats
    line_breaks: Mapping[int, float]
    conditions: RunConditions
    timeline: Timeline
    ramp_start: float
    yaw: float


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
    step = min(_RADIANS_PER_STEP / coefficients.highest_frequency, _STIFFEST_PER_STEP / max(math.sqrt(square), decay))
    for network in networks(model.floater.mooring) if is_dynamic else ():
        with concerning(f"line {network.indices[0] + 1}"):
            step = min(step, max(step / 2, mesh_of(network).step))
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
    """The lumped-mass lines of a run, with their states in one array. `surface` [m/s] is the run's first current."""

    def __init__(self, mooring: Mooring, setup: RunSetup, surface: complex) -> None:
        self._mooring, self._setup, parts, current = mooring, setup, networks(mooring), setup.conditions.first_current
        self._states, flow = empty_networks(len(parts)), Flow(mooring, current.exponent if current else None)
        self._lines = [
            LumpedLines(one, interval=setup.step, state=self._states[i : i + 1]) for i, one in enumerate(parts)
        ]
        for lines in self._lines:
            lines.set_flow(flow)
        self._steady = 0j if current else flow.steady
        self._current = self._steady + surface

    def settle(self, pose: Floats) -> Floats:
        """Bring the lines to rest under a hull at a pose (6,), and return their fairlead forces (lines, 3) [N]."""
        fairleads = self._mooring.fairleads(pose[np.newaxis])[0]
        forces = np.empty(fairleads.shape)
        for lines in self._lines:
            lines.settle(fairleads[lines.network.indices,], self._current)
            forces[lines.network.indices,] = lines.end_forces()[lines.network.tops, 1]
        return forces

    def for_kernel(self) -> CoupledNetworks:
        """Return the lines as the kernel takes them."""
        setup, waves = self._setup, NO_WAVES
        if setup.has_waves_on_lines:
            origin = self._mooring.swung(np.array([setup.yaw]))[0]
            waves = line_waves(self._lines, setup.conditions, setup.timeline, setup.ramp_start, origin)
        return CoupledNetworks(
            networks=self._states,
            steps=np.array([lines.steps for lines in self._lines]),
            junctions=any(lines.network.junctions for lines in self._lines) or None,
            steady_current=self._steady,
            wave_nodes=waves.nodes,
            waves=waves.rows,
            waves_start=float(waves.timeline.start),
            waves_step=waves.timeline.step,
            wave_row=np.empty(waves.rows.shape[1]),
        )


def _legs(mooring: Mooring, setup: RunSetup) -> NDArray[Any]:
    """Return the kernel's LEG of each line."""
    legs = np.zeros(len(mooring.lines), LEG)
    legs["bed"], legs["overloaded_at"] = -mooring.water.depth, np.inf
    for which, network in enumerate(networks(mooring)):
        for own, (index, line) in enumerate(zip(network.indices, network.mooring.lines, strict=True)):
            leg = legs[index]
            leg["fairlead"], leg["anchor"], leg["reach"] = line.fairlead, line.anchor, reach(line)
            leg["breaks_at"] = setup.line_breaks.get(index + 1, np.inf) - setup.step / 2
            leg["strength"] = breaking_tensions(network)[network.paths[own],].min()
            leg["network"], leg["index"] = which, own
    return legs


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


def assemble(model: HullModel, forcing: Forcing, headings: Headings, setup: RunSetup) -> CoupledSystem:
    """Build the kernel's arrays at the starting pose. From equilibrium, the forcing's first row must be its mean.

    A current bows dynamic lines, so their equilibrium takes three more Newton steps.
    """
    mooring = model.floater.mooring
    stride = max(int(_RADIANS_PER_TAP / model.coefficients.highest_frequency / setup.step), 1)
    memory = radiation_memory(model.coefficients, stride * setup.step)
    conditions, surface, dynamic = setup.conditions, complex(*forcing.rows[0, CURRENT : CURRENT + 2]), None
    if conditions.has_dynamic_lines:
        dynamic = _CoupledLines(mooring, setup, surface)
    drags: Floats = np.zeros((len(mooring.lines), 3))
    if conditions.current:
        drags = current_drags(mooring, conditions.current, conditions.heading)
    mean: Floats = np.zeros(6)
    if setup.from_equilibrium:
        steady = replace(forcing, rows=forcing.rows[:1].copy())
        for waves in headings.rows[:1, 0, :-6]:
            steady.rows[0, : len(waves)] += waves
        mean, stiffness = equilibrium(model, partial(steady_load, model, steady, line_forces=drags), setup.yaw)
        longest = 0.01 * mooring.water.depth
        for lines in [dynamic] * 3 if dynamic else ():
            unbalanced = steady_load(model, steady, mean[np.newaxis], lines.settle(mean))[0]
            mean = mean + displacement(model, stiffness, unbalanced).clip(-longest, longest)
    pose = mean + setup.release
    pose[:2] += np.diff(mooring.swung(np.array([mean[5], pose[5]])), axis=0)[0]
    fairleads = mooring.fairleads(pose[np.newaxis])
    check_reach(mooring, fairleads, np.array([setup.start]))
    if dynamic:
        dynamic.settle(pose)
    return CoupledSystem(
        step=setup.step,
        start=setup.start,
        hull=_hull(model, memory.added_mass),
        drags=forcing.drags,
        state=np.vstack([pose, np.zeros((3, 6))]),
        filtered_yaw=np.full(4, pose[5]),
        headings=headings,
        yaw_lag=_RADIANS_OF_YAW_LAG / model.coefficients.highest_frequency,
        forcing=forcing.rows,
        forcing_start=forcing.timeline.start,
        forcing_step=forcing.timeline.step,
        memory=np.ascontiguousarray(memory.weights[::-1].swapaxes(0, 1).reshape(6, -1), np.float32),
        history=np.zeros((stride, 12 * len(memory.weights)), np.float32),
        legs=_legs(mooring, setup),
        dynamic=dynamic.for_kernel() if dynamic else None,
        tables=None if dynamic else catenary_tables(static_mooring(mooring).networks, fairleads[0], drags),
    )
