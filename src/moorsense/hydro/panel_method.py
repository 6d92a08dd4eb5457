"""Coefficients from Capytaine. Its time goes as exp(-i w t), so its complex loads are conjugated here."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import capytaine
import numpy as np
from capytaine.bem.airy_waves import froude_krylov_force
from capytaine.post_pro.kochin import compute_kochin

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError
from moorsense.hydro.coefficients import Coefficients, DriftForm, Transfer
from moorsense.hydro.far_field import AROUND, drift_terms
from moorsense.hydro.panels import Panels
from moorsense.ocean.water import Water, wavenumber

_PANELS_PER_WAVE = 5.5
_DIRECTION_STEP = 5  # deg
_DEEP = 3.5  # wavenumber times the clearance under the keel, beyond which the seabed is not felt
_ROUGH = 0.04  # a bend in added mass and damping, as a share of their peak, that calls for more frequencies
_ROUNDS = 3  # of solving: the even frequencies, then twice halving the rough intervals


def frequencies_for(panels: Panels, water: Water) -> Floats:
    """[rad/s]: close enough to follow the interference along the hull, up to the shortest wave that is resolved."""
    spacing = 0.145 * math.sqrt(water.gravity / np.ptp(panels.whole, axis=(0, 1)).max())
    highest = math.sqrt(math.tau * water.gravity / (_PANELS_PER_WAVE * panels.size))
    frequency = spacing * np.arange(2, highest / spacing + 1)
    return frequency[wavenumber(frequency, water) * water.depth > 0.2]  # Capytaine's limit in shallow water


@contextmanager
def _quiet() -> Iterator[None]:
    """Capytaine's advice is about choices that are made here, not by the user."""
    logger = logging.getLogger("capytaine")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _body(panels: Panels) -> Any:
    """With a lid on the water inside the hull, which removes the irregular frequencies."""

    def mesh(corners: Floats) -> Any:
        return capytaine.Mesh(corners.reshape(-1, 3), np.arange(4 * len(corners)).reshape(-1, 4), auto_check=False)

    hull = mesh(panels.corners)
    lid = hull.generate_lid(faces_max_radius=0.7 * panels.size)
    if panels.is_half:
        hull = capytaine.ReflectionSymmetricMesh(hull, plane="xOz")
        lid = capytaine.ReflectionSymmetricMesh(lid, plane="xOz") if lid.nb_faces else lid
    dofs = capytaine.rigid_body_dofs(rotation_center=(0, 0, 0))
    return capytaine.FloatingBody(hull, dofs, lid_mesh=lid if lid.nb_faces else None)


def _solve(solver: Any, body: Any, direction: Floats, **wave: float) -> tuple[Complexes, Complexes, Complexes]:
    """At one frequency: the loads (6, 6) of unit motions, those (directions, 6) of waves, and both far fields."""
    radiations = [capytaine.RadiationProblem(body=body, radiating_dof=dof, **wave) for dof in body.dofs]
    diffractions = [capytaine.DiffractionProblem(body=body, wave_direction=angle, **wave) for angle in direction]
    results = [solver.solve(problem) for problem in (*radiations, *diffractions)]
    loads = np.array([[result.forces[dof] for dof in body.dofs] for result in results])
    undisturbed = [[loads[dof] for dof in body.dofs] for loads in map(froude_krylov_force, diffractions)]
    together = copy(results[0])
    together.sources = np.column_stack([result.sources for result in results])
    return loads[:6].T, loads[6:] + undisturbed, compute_kochin(together, AROUND)


def _rough_intervals(frequency: Floats, impedance: Complexes) -> Floats:
    """The middles of the intervals next to a sharp resonance, as of the water between columns."""
    before, here, after = impedance[:-2], impedance[1:-1], impedance[2:]
    share = ((frequency[1:-1] - frequency[:-2]) / (frequency[2:] - frequency[:-2]))[:, np.newaxis]
    bend = np.abs(before + share * (after - before) - here)
    scale = np.abs(impedance).max(axis=0)
    rough = (bend > _ROUGH * np.maximum(scale, 1e-3 * np.repeat(scale.reshape(2, 3).max(axis=1), 3))).any(axis=1)
    return ((frequency[1:] + frequency[:-1]) / 2)[np.convolve(rough, [True, True])]


def solve_hull(
    panels: Panels, water: Water, *, frequency: Floats | None = None, on_progress: Callable[[float], None]
) -> Coefficients:
    """At the given frequencies [rad/s] or, by default, at as many as the hull needs."""
    clearance, statics = water.depth + panels.corners[..., 2].min(), panels.hydrostatics()
    if clearance <= 0:
        raise InputError(f"the hull reaches the seabed, in {water.depth:g} m of water")
    rounds, due = (_ROUNDS, frequencies_for(panels, water)) if frequency is None else (1, frequency)
    if len(due) < 3:
        raise InputError("its panels are too large to resolve any waves. Give a smaller panel_size")
    direction = np.radians(np.arange(0, 181 if panels.is_half else 360, _DIRECTION_STEP))
    solutions: dict[float, tuple[Complexes, ...]] = {}
    with _quiet():
        solver, body = capytaine.BEMSolver(), _body(panels)
        for number in range(rounds):
            for index, (omega, k) in enumerate(zip(due, wavenumber(due, water), strict=True)):
                on_progress(1 - 0.25**number * (1 - 0.75 * index / len(due)))
                wave = {"omega": omega, "water_depth": np.inf if k * clearance > _DEEP else water.depth}
                *loads, kochin = _solve(solver, body, direction, **wave, rho=water.density, g=water.gravity)
                solutions[omega] = (*loads, *drift_terms(kochin, omega, direction, water))
            frequency = np.array(sorted(solutions))
            radiation, excitation, linear, quadratic = map(np.array, zip(*map(solutions.get, frequency), strict=True))
            impedance = radiation / frequency[:, np.newaxis, np.newaxis] ** 2
            due = _rough_intervals(frequency, np.diagonal(impedance, axis1=1, axis2=2))
    if not all(np.isfinite(values).all() for values in (radiation, excitation, linear)):
        raise InputError("the panel method failed on this hull. Check it with `floater show`, or change panel_size")
    on_progress(1)
    assert frequency is not None
    return Coefficients(
        frequency=frequency,
        added_mass=impedance.real,
        damping=impedance.imag * frequency[:, np.newaxis, np.newaxis],
        excitation=Transfer.of(frequency, direction, excitation.conj()),
        drift_form=DriftForm(linear=linear, quadratic=quadratic),
        stiffness=water.density * water.gravity * statics.stiffness,
        volume=statics.volume,
        centre_of_buoyancy=(float(statics.centre[0]), float(statics.centre[1])),
    )
