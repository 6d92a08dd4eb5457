"""The floater's linear equation of motion on the checks' grid of waves, with the terms in which it may be off.

    (Z + sum of theta_k dZ_k) x = F

Z is the impedance, F the wave load and x the RAOs. Each theta_k is of order 1 on a sound hull. They stand for what a
description leaves open: viscous damping, the lines' drag and stiffness, a running rotor, and the mass and its height.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.checks.windows import BAND, FREQUENCY, WAVES
from moorsense.errors import InputError
from moorsense.hydro.coefficients import Transfer
from moorsense.records.frames import lever_matrix
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.response import LinearResponse

BANDS = FREQUENCY[WAVES].reshape(-1, BAND).mean(axis=1)
"""[rad/s]: the middle of each frequency band."""
_WAVE_FREQUENCY = BANDS[:, np.newaxis] + FREQUENCY[0] * np.array([-1.3, 0, 1.3])
"""[rad/s] (bands, 3): the waves that stand for each band, which its segments' taper widens."""
_DIRECTIONS = np.radians(np.arange(0, 360, 5))
"""[rad]: their directions of travel."""
USUAL_DAMPING = 0.04
"""The share of critical damping at a resonance that stands in for drag, as for the sea state."""
_DAMPING_RANGE = np.array([0.02, 0.02, 0.03, 0.03, 0.03, 0.02])
"""[1/s]: each motion's unknown damping over its inertia. Our own choice: a semi-submersible's drag in a gale."""
_INERTIA_RANGE = np.array([0.03, 0.03, 0.03, 0.08, 0.04, 0.05])
"""The unknown share of each motion's inertia. Our own choice, widest in roll, which changes with the loading."""
_STIFFNESS_RANGE = np.array([1.0, 1.0, 0.03, 0.1, 0.06, 1.0])
"""The unknown share of each motion's stiffness. That of the lines doubles with the offset, or goes with a failure."""
_ROTOR_DAMPING = 1.0
"""The unknown damping at the hub over the largest ratio of thrust to wind speed, which is 2 if C_T is constant."""
_TABLE_RANGE = np.array([0.05, 0.05, 0.05, 0.2, 0.05, 0.07])
"""The unknown share of each RAO in a table, in size and in phase. Our own choice."""


@dataclass(frozen=True, kw_only=True)
class LinearHull:
    """The terms of the equation of motion in SI, for the waves (bands, 3) of each band. Motions are accelerations."""

    impedance: Complexes
    """(bands, 3, 6, 6)"""
    variations: Complexes
    """(bands, 3, terms, 6, 6): dZ."""
    least: Floats
    """(terms,): the lowest theta, which keeps damping and stiffness positive."""
    loads: Complexes
    """(bands, 3, 6, directions), for each metre of wave amplitude."""
    gusts: Floats
    """(6, loads): the shapes of the loads that are no waves, but may move the hull at their frequencies."""
    drift: Floats
    """(bands, 3, directions, 2): the mean drift [N/m2] in surge and sway, or 0 if it is not known."""
    slow_mass: Floats
    """(6, 6): the mass and added mass of low-frequency motion."""
    stiffness: Floats
    """(6, 6): at rest."""

    def towards(self, other: Self, share: float) -> Self:
        """Interpolate by a share of the way to the hull at another draft."""
        names = ("impedance", "loads", "drift", "slow_mass", "stiffness")
        return replace(self, **{n: (1 - share) * getattr(self, n) + share * getattr(other, n) for n in names})


def _waves() -> tuple[Floats, Floats]:
    """Return the frequency [rad/s] and the direction [rad] of each wave of the grid."""
    frequency, direction = np.meshgrid(_WAVE_FREQUENCY, _DIRECTIONS, indexing="ij")
    return frequency.ravel(), direction.ravel()


def _on_grid(values: Complexes, known: Floats) -> Complexes:
    """Arrange values (waves, 6) as (bands, 3, 6, directions), for accelerations. Beyond `known` [rad/s] they are 0."""
    factor = ((known[0] <= BANDS) & (known[-1] >= BANDS))[:, np.newaxis] * _WAVE_FREQUENCY**2
    return values.reshape(*_WAVE_FREQUENCY.shape, -1, 6).swapaxes(2, 3) * factor[..., np.newaxis, np.newaxis]


def _each(values: Floats) -> Floats:
    """Return six matrices (6, 6, 6), each with one of the values (6,) on its diagonal."""
    return np.array([np.diag(row) for row in np.diag(values)])


def hull_of_body(linear: LinearResponse) -> LinearHull:
    """Assemble the equation from a body's mass, stiffness and hydrodynamic coefficients."""
    model, omega = linear.model, _WAVE_FREQUENCY.reshape(-1, 1, 1)
    added_mass, radiation = model.coefficients.radiation(_WAVE_FREQUENCY.ravel())
    mass = model.mass + model.member_added_mass
    slow_mass, drag = mass + model.coefficients.added_mass[0], model.damping(linear.stiffness, at_least=USUAL_DAMPING)
    impedance = linear.stiffness - omega**2 * (mass + added_mass) + 1j * omega * (radiation + drag)
    damping = _each(_DAMPING_RANGE * np.diag(slow_mass))
    least = [*(-0.8 * np.diag(drag) / damping.sum(axis=(1, 2))), *[-5] * 6, *(-0.9 / _STIFFNESS_RANGE)]
    points = [area.point for area in model.body.windage]
    if rotor := model.body.rotor:
        size, (x, y) = max(force / speed for speed, force in rotor.thrust), lever_matrix(rotor.hub)[:2]
        at_hub = [np.outer(x, x), np.outer(y, y), (np.outer(x, y) + np.outer(y, x)) / 2]
        damping, points = np.vstack([_ROTOR_DAMPING * size * np.array(at_hub), damping]), [rotor.hub]
        least = [0, 0, -5, *least]
    omega = omega[:, np.newaxis]
    variations = [1j * omega * damping, -(omega**2) * _each(_INERTIA_RANGE * np.diag(slow_mass))]
    variations.append(0 * omega + _each(_STIFFNESS_RANGE * np.abs(np.diag(linear.stiffness))))
    around = np.radians(np.arange(0, 180, 30))
    winds = [lever_matrix(point)[:2].T @ [np.cos(around), np.sin(around)] for point in points[:1]]
    table = mean_drift(with_mean_drift(model).coefficients)
    drift = table.at(*_waves()).real if table and table.covers(_DIRECTIONS).all() else np.zeros((len(_waves()[0]), 6))
    return LinearHull(
        impedance=impedance.reshape(*_WAVE_FREQUENCY.shape, 6, 6),
        variations=np.concatenate(variations, axis=1).reshape(*_WAVE_FREQUENCY.shape, -1, 6, 6),
        least=np.array(least),
        loads=_on_grid(model.wave_load(*_waves()), model.coefficients.excitation.frequency),
        gusts=np.hstack([np.eye(6), *winds]),
        drift=drift[:, :2].reshape(*_WAVE_FREQUENCY.shape, -1, 2),
        slow_mass=slow_mass,
        stiffness=linear.stiffness,
    )


def hull_of_table(table: Transfer) -> LinearHull:
    """Put a table of RAOs on the grid, and refuse one that lacks waves from some direction."""
    if not table.covers(_DIRECTIONS).all():
        raise InputError("the RAOs are not given for waves from all around")
    variations = np.vstack([_each(_TABLE_RANGE), 1j * _each(_TABLE_RANGE)])
    return LinearHull(
        impedance=np.broadcast_to(np.eye(6, dtype=complex), (*_WAVE_FREQUENCY.shape, 6, 6)),
        variations=np.broadcast_to(variations, (*_WAVE_FREQUENCY.shape, *variations.shape)),
        least=np.full(len(variations), -4.0),
        loads=_on_grid(table.at(*_waves()), table.frequency),
        gusts=np.eye(6),
        drift=np.zeros((*_WAVE_FREQUENCY.shape, len(_DIRECTIONS), 2)),
        slow_mass=np.eye(6),
        stiffness=np.zeros((6, 6)),
    )
