"""Random variants of a floater, at any draft among its own, and loaded and damped unlike its description.

A network that trains on them all does not depend on the description being exact. The sizes of the variations are this
project's own choices, for how far a real hull may be from its description.
"""

import math
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Complexes, Floats, Integers, SingleComplexes, Singles
from moorsense.errors import concerning
from moorsense.floater.body import Body
from moorsense.floater.description import Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.raos import given_raos
from moorsense.hydro.coefficients import EXCITATION_FADE, MIRROR, Transfer
from moorsense.progress import Progress
from moorsense.records.frames import lever_matrix
from moorsense.seastate.spectral.features import EDGES, SPACING
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.forcing import AIR_DENSITY
from moorsense.simulation.hull_model import HullModel
from moorsense.simulation.response import LinearResponse, linear_response

FREQUENCY = SPACING * np.arange(1, EDGES[-1] + 4)
"""[rad/s]: the harmonics of a half hour, up to just above the highest that `spectral` reads."""
DIRECTIONS = 360
"""The number of wave directions in the tables of loads."""
HORIZONTAL = [0, 1, 5]
"""The indices of surge, sway and yaw, which have low-frequency motion."""
_MEMBERS = 256
"""The number of variants."""
_STIFFNESS = np.array([0.25, 0.25, 0.01, 0.08, 0.04, 0.25])
"""The relative standard deviation of each motion's stiffness."""
_INERTIA = np.array([0.01, 0.01, 0.02, 0.03, 0.02, 0.02])
"""The relative standard deviation of each motion's inertia."""
_COUPLING = 0.03
"""The usual share of one wave load that leaks into the others of the same symmetry, which moves their nulls."""
_SIZE = 0.01
"""The relative standard deviation of the frequency at which the hull meets a given wave load."""
_DRAFT = 0.015
"""The relative standard deviation of the draft."""
_DAMPING = (0.01, 0.1)
"""The range of the share of critical damping that stands in for drag."""


@dataclass(frozen=True, kw_only=True)
class HullFamily:
    """The variants of one floater. A member's RAO is its admittance times a mix of the wave loads at two drafts."""

    loads: SingleComplexes
    """(drafts, FREQUENCY, DIRECTIONS, 6) [N/m, N m/m], or the RAOs themselves if the floater has only those."""
    drift: Singles
    """(drafts, FREQUENCY, DIRECTIONS, HORIZONTAL): the signed square root of the mean drift load. Nil if not known."""
    gusts: Floats
    """(6,): the size of the wind's load, for each m/s of wind and of gust."""
    admittance: SingleComplexes
    """(members, FREQUENCY, 6, 6): the motion for each unit of load."""
    lower: Integers
    """(members,): the first of the two drafts."""
    mix: Floats
    """(members,): the share of the second."""
    draft: Floats
    """(members,) [m], or NaN if the floater gives none."""
    frequency_scale: Floats
    """(members,): the factor on the frequency at which its loads are looked up."""
    strongest: Floats
    """(6,): the size of each wave load where it is largest."""


def _strongest(loads: SingleComplexes) -> Floats:
    """Return each load's root mean square over the directions, at the frequency where that is largest."""
    return np.sqrt(np.mean(np.abs(loads.reshape(-1, DIRECTIONS, 6)[::8, ::15]) ** 2, axis=1)).max(axis=0)


def _coupling(strongest: Floats, random: np.random.Generator) -> Complexes:
    """Draw a matrix (6, 6) that mixes a little of each load into the others."""
    errors = _COUPLING * random.exponential() * random.normal(size=(6, 12)).view(complex) / 2**0.5
    sizes = np.outer(strongest, np.divide(1, strongest, out=np.zeros(6), where=strongest > 1e-6 * strongest.max()))
    return np.eye(6) + errors * sizes * (np.outer(MIRROR, MIRROR) > 0)


def _grid() -> tuple[Floats, Floats]:
    """Return the frequency [rad/s] and the direction of travel [rad] of every entry in a table of loads."""
    omega, travel = np.meshgrid(FREQUENCY, np.arange(DIRECTIONS) * math.tau / DIRECTIONS, indexing="ij")
    return omega.ravel(), travel.ravel()


def _of_table(raos: Transfer, random: np.random.Generator) -> HullFamily:
    """Make the variants of a floater that has only a table of RAOs, and so no drift and no wind load."""
    omega, travel = _grid()
    fading = np.interp(omega, raos.frequency[-1] * np.array([1, EXCITATION_FADE]), [1, 0])[:, np.newaxis]
    loads = (fading * raos.at(omega, travel)).reshape(1, -1, DIRECTIONS, 6).astype(np.complex64)
    strongest = _strongest(loads)
    couplings = np.array([_coupling(strongest, random) for _ in range(_MEMBERS)], np.complex64)
    return HullFamily(
        loads=loads,
        drift=np.zeros((1, len(FREQUENCY), DIRECTIONS, len(HORIZONTAL)), np.float32),
        gusts=np.zeros(6),
        admittance=np.repeat(couplings[:, np.newaxis], len(FREQUENCY), axis=1),
        lower=np.zeros(_MEMBERS, int),
        mix=np.zeros(_MEMBERS),
        draft=np.full(_MEMBERS, np.nan),
        frequency_scale=random.lognormal(0, 2 * _SIZE, _MEMBERS),  # which also moves its resonances
        strongest=strongest,
    )


def _drift(model: HullModel) -> Floats:
    """Return one draft's part of `HullFamily.drift`."""
    (omega, travel), mean = _grid(), mean_drift(with_mean_drift(model).coefficients)
    drift = mean.at(omega, travel) if mean and mean.covers(travel).all() else np.zeros((len(omega), 6))
    return (np.sign(drift) * np.sqrt(np.abs(drift)))[:, HORIZONTAL].reshape(len(FREQUENCY), DIRECTIONS, -1)


def _gusts(body: Body) -> Floats:
    """Return `HullFamily.gusts`, from the windage and the rotor's highest thrust."""
    pushes = [(area.point, AIR_DENSITY * np.array([area.x, area.y, 0])) for area in body.windage]
    if body.rotor:
        speed, thrust = max(body.rotor.thrust, key=lambda point: point[1])
        pushes.append((body.rotor.hub, thrust / speed**2 * np.array([1, 0.3, 0])))
    return sum((push @ np.abs(lever_matrix(point)[:3]) for point, push in pushes), np.zeros(6))


def _impedances(response: LinearResponse) -> Complexes:
    """Return the impedances (FREQUENCY, 6, 6) of stiffness, of inertia, and of the least and the most damping."""
    model, omega = response.model, FREQUENCY[:, np.newaxis, np.newaxis]
    added_mass, radiation = model.coefficients.radiation(FREQUENCY)
    inertia = -(omega**2) * (model.mass + model.member_added_mass + added_mass)
    dampings = (1j * omega * (radiation + model.damping(response.stiffness, at_least=share)) for share in _DAMPING)
    return np.array([response.stiffness + 0 * inertia, inertia, *dampings])


def hull_family(floater: Floater, random: np.random.Generator, progress: Progress) -> HullFamily:
    """Draw the variants of a floater. Half of them lie at a described draft, and the rest between those."""
    everywhere = concerning("sea state needs RAOs from all around")
    if raos := given_raos(floater):
        with everywhere:
            return _of_table(raos, random)
    afloat = [at_draft(floater, draft) for draft in sorted(floater.drafts)] or [floater]
    responses = [linear_response(one, progress=progress) for one in afloat]
    with everywhere:
        loads = np.array([response.model.wave_load(*_grid()) for response in responses], np.complex64)
    terms, last = [_impedances(response) for response in responses], len(responses) - 1
    drafts = np.where(np.arange(_MEMBERS) % 2, random.uniform(0, last, _MEMBERS), np.arange(_MEMBERS) // 2 % (last + 1))
    lower, admittances, strongest = drafts.astype(int), [], _strongest(loads)
    for first, mix in zip(lower, drafts - lower, strict=True):
        stiffness, inertia, least, most = (1 - mix) * terms[first] + mix * terms[min(first + 1, last)]
        stiffer, heavier = (np.exp(spread * random.normal(size=6) / 2) for spread in (_STIFFNESS, _INERTIA))
        damping = least + (most - least) * random.random(6) ** 2
        impedance = stiffness * np.outer(stiffer, stiffer) + inertia * np.outer(heavier, heavier) + damping
        sunk = _DRAFT * next(iter(floater.drafts), 0) * random.normal()  # waves die away with depth
        fading = np.exp(-sunk * np.minimum(FREQUENCY, 1) ** 2 / floater.mooring.water.gravity)
        admittance = np.linalg.inv(impedance) @ _coupling(strongest, random) * fading[:, np.newaxis, np.newaxis]
        admittances.append(admittance.astype(np.complex64))
    return HullFamily(
        loads=loads.reshape(len(afloat), -1, DIRECTIONS, 6),
        drift=np.array([_drift(response.model) for response in responses], np.float32),
        gusts=_gusts(responses[len(responses) // 2].model.body),
        admittance=np.array(admittances),
        lower=lower,
        mix=drafts - lower,
        draft=np.interp(drafts, range(len(afloat)), sorted(floater.drafts) or [np.nan]),
        frequency_scale=random.lognormal(0, _SIZE, _MEMBERS),
        strongest=strongest,
    )
