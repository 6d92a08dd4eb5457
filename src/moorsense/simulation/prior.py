"""Compute what a floater's description says of its motion before any is measured, for the motion estimate."""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.estimation.inference import DIRECTIONS, WAVES, HullPrior
from moorsense.estimation.smoothing.spectra import FREQUENCY
from moorsense.floater.description import Floater
from moorsense.floater.hydrodynamics import has_coefficients
from moorsense.mooring.statics.lines import current_drags, static_mooring
from moorsense.ocean.conditions import Current, Wind
from moorsense.records.frames import lever_matrix
from moorsense.simulation.assembly import steady_load
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.forcing import RunConditions, mean_forcing
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.response import LinearResponse, linear_response
from moorsense.simulation.statics import displacement, moored_load, still_water_load

_WIND, _CURRENT = 7.5, 0.4
"""The standard deviation [m/s] of each horizontal component, so that the mean speeds are 9.4 and 0.5 m/s.

They are this project's own choice for an open sea, and alike from all directions.
"""
_DRAWS, _ITERATIONS, _RELAXATION = 600, 25, 0.35
"""The winds and currents that are drawn, and the steps towards their equilibria. A step is this share of Newton's at
rest, since a mooring stiffens severalfold."""
_LEAST_DAMPING = 0.05
"""The share of critical damping that stands in for drag."""


def unit_loads(model: HullModel) -> Floats:
    """Return the loads (4, 6) of a wind of 1 m/s along x and along y, too weak for a rotor, and of such a current."""
    mooring, loads, rest = model.floater.mooring, np.zeros((2, 2, 6)), np.zeros((1, 6))
    for axis, towards in enumerate((0, 1.5 * math.pi)):
        wind, current = Wind(speed=1, wind_from=(towards + math.pi) % math.tau), Current(speed=1, current_to=towards)
        on_lines = current_drags(mooring, current, 0)
        for kind, (own_wind, own_current) in enumerate(((wind, None), (None, current))):
            with suppress(InputError):  # the body gives it nothing to act on
                forcing = mean_forcing(
                    model, RunConditions(heading=0, trains=(), wind=own_wind, current=own_current, drift="none")
                )
                loads[kind, axis] = (
                    steady_load(model, forcing, rest, kind * on_lines) - still_water_load(model, rest)
                )[0]
    return loads.reshape(4, 6)


def _poses(response: LinearResponse) -> Floats:
    """Return the equilibria (draws, 6) [m, rad] under winds and currents that are drawn at random."""
    model, mooring = response.model, response.model.floater.mooring
    half = np.random.default_rng(0).normal(size=(2, _DRAWS // 2, 2)) * np.reshape([_WIND, _CURRENT], (2, 1, 1))
    wind, current = flows = np.concatenate([half, -half], axis=1)
    speed, drift = np.linalg.norm(flows, axis=2, keepdims=True)
    loads = np.hstack([speed * wind, drift * current]) @ unit_loads(model)
    if rotor := model.body.rotor:
        loads += rotor.steady_thrust(speed) * wind / speed @ lever_matrix(rotor.hub)[:2]
    lines, poses = static_mooring(mooring), np.tile(response.rest, (_DRAWS, 1))
    longest = np.array([0.02 * mooring.water.depth] * 3 + [0.05] * 3)
    for _ in range(_ITERATIONS):
        unbalanced = loads + moored_load(model, partial(still_water_load, model), lines, poses)
        change = _RELAXATION * displacement(model, response.stiffness, unbalanced.T).T
        poses += change / np.abs(change / longest).max(axis=1, keepdims=True).clip(min=1)
    return poses


def _slow_modes(response: LinearResponse) -> Floats:
    """Return the periods [s] of the slowest modes in surge and in sway, and their tilts for a unit offset [rad/m]."""
    model, modes = response.model, []
    inertia = model.mass + model.member_added_mass + model.coefficients.radiation(np.zeros(1))[0][0]
    for pair in (np.ix_([0, 4], [0, 4]), np.ix_([1, 3], [1, 3])):
        squares, shapes = np.linalg.eig(np.linalg.solve(inertia[pair], response.stiffness[pair]))
        offset, tilt = shapes[:, squares.real.argmin()].real
        modes.append((math.tau / math.sqrt(max(squares.real.min(), 1e-6)), tilt / offset if offset else 0.0))
    return np.transpose(modes)


def hull_prior(floater: Floater | None) -> HullPrior | None:
    """Return a floater's RAOs and the scatter of its mean pose, or None without coefficients at hand."""
    if not (floater and has_coefficients(floater)):
        return None
    try:
        response = linear_response(floater)
        poses = _poses(response)
    except InputError:
        return None
    coefficients, omega = with_mean_drift(response.model).coefficients, math.tau * FREQUENCY[WAVES]
    raos, drift = np.zeros((len(omega), len(DIRECTIONS), 6), complex), np.zeros((len(omega), len(DIRECTIONS), 6))
    covered, table = coefficients.excitation.covers(DIRECTIONS), mean_drift(coefficients)
    raos[:, covered] = response.transfer(omega, DIRECTIONS[covered], least_damping=_LEAST_DAMPING).values
    if table:
        for index in np.flatnonzero(table.covers(DIRECTIONS)):
            loads = 2 * table.at(omega, DIRECTIONS[index] + 0 * omega).real
            drift[:, index] = displacement(response.model, response.stiffness, loads.T).T
    periods, ratios = _slow_modes(response)
    return HullPrior(raos=raos, drift=drift, slow_periods=periods, tilt_ratios=ratios, poses=poses)
