"""Coefficients from Capytaine. Its time goes as exp(-i w t), so its complex loads are conjugated here."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import capytaine
import numpy as np
import xarray as xr
from capytaine.bem.airy_waves import froude_krylov_force
from capytaine.post_pro.kochin import compute_kochin
from capytaine.post_pro.mean_drift_force import far_field_mean_drift_force

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError
from moorsense.hydro.coefficients import Coefficients, Transfer
from moorsense.hydro.panels import Panels
from moorsense.ocean.water import Water, wavenumber

_PANELS_PER_WAVE = 5.5
_DIRECTION_STEP = 5  # deg
_AROUND = np.radians(np.arange(-4, 725) / 2)  # where the far field is sampled
_DEEP = 3.5  # wavenumber times the clearance under the keel, beyond which the seabed is not felt
_LEAST_DAMPING = 0.03  # of critical, in the motions behind the mean drift: no real resonance is sharper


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
    return loads[:6].T, loads[6:] + undisturbed, compute_kochin(together, _AROUND)


def _mean_drift(frequency: Floats, direction: Floats, motions: Complexes, far: Complexes, water: Water) -> Floats:
    """(frequencies, directions, 6), by the momentum in the far field: surge, sway and yaw alone."""
    drift = np.zeros(motions.shape)
    for index, angle in enumerate(direction):
        fields = xr.Dataset(
            {
                "kochin_radiation": (("omega", "theta", "radiating_dof"), far[..., :6]),
                "kochin_diffraction": (("omega", "theta", "wave_direction"), far[..., [6 + index]]),
                "motion": (("omega", "wave_direction", "radiating_dof"), motions[:, [index]]),
                "wavenumber": ("omega", wavenumber(frequency, water)),
            },
            coords={"omega": frequency, "theta": _AROUND, "wave_direction": [angle], "radiating_dof": np.arange(6)},
        ).assign(water_depth=water.depth, rho=water.density, g=water.gravity)
        loads = far_field_mean_drift_force(fields["motion"], fields)
        for mode, name in ((0, "surge"), (1, "sway"), (5, "yaw")):
            drift[:, index, mode] = loads[f"drift_force_{name}"].values[:, 0, 0].real
    return drift


def solve_hull(
    panels: Panels,
    water: Water,
    *,
    mass: Floats,
    damping: Floats,
    weight_stiffness: Floats,
    frequency: Floats | None = None,
    on_progress: Callable[[float], None],
) -> Coefficients:
    """The three (6, 6) matrices serve only for the motions on which the mean drift depends."""
    clearance, statics = water.depth + panels.corners[..., 2].min(), panels.hydrostatics()
    if clearance <= 0:
        raise InputError(f"the hull reaches the seabed, in {water.depth:g} m of water")
    frequency = frequencies_for(panels, water) if frequency is None else frequency
    direction = np.radians(np.arange(0, 181 if panels.is_half else 360, _DIRECTION_STEP))
    solutions: list[tuple[Complexes, Complexes, Complexes]] = []
    with _quiet():
        solver, body = capytaine.BEMSolver(), _body(panels)
        for omega, k in zip(frequency, wavenumber(frequency, water), strict=True):
            on_progress(len(solutions) / len(frequency))
            wave = {"omega": omega, "water_depth": np.inf if k * clearance > _DEEP else water.depth}
            solutions.append(_solve(solver, body, direction, **wave, rho=water.density, g=water.gravity))
    radiation, excitation, far = map(np.array, zip(*solutions, strict=True))

    omega = frequency[:, np.newaxis, np.newaxis]
    buoyancy = water.density * water.gravity * statics.stiffness
    stiffness, added_mass = buoyancy + weight_stiffness, radiation.real / omega**2
    critical = 2 * np.sqrt(np.diag(stiffness).clip(min=0) * np.diag(mass + added_mass[0]))
    damping = damping + np.diag((_LEAST_DAMPING * critical - np.diag(damping)).clip(min=0))
    impedance = stiffness - omega**2 * mass - 1j * omega * damping - radiation
    motions = np.linalg.solve(impedance, excitation.swapaxes(1, 2)).swapaxes(1, 2)
    drift = _mean_drift(frequency, direction, motions, far, water)
    if not all(np.isfinite(values).all() for values in (radiation, excitation, drift)):
        raise InputError("the panel method failed on this hull. Check it with `floater show`, or change panel_size")
    on_progress(1)
    return Coefficients(
        frequency=frequency,
        added_mass=added_mass,
        damping=radiation.imag / omega,
        excitation=Transfer.of(frequency, direction, excitation.conj()),
        drift=Transfer.of(frequency, direction, drift),
        stiffness=buoyancy,
        volume=statics.volume,
        centre_of_buoyancy=(float(statics.centre[0]), float(statics.centre[1])),
    )
