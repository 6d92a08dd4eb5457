"""The linear part of a floater's equation of motion, shared by the time and the frequency domain.

Morison members are cut into strips at their undisplaced position.

References
----------
Morison, J. R., O'Brien, M. P., Johnson, J. W. and Schaaf, S. A. (1950). The force exerted by surface waves on piles.
    Petroleum Transactions, AIME 189, 149-154.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.errors import InputError, concerning
from moorsense.floater.body import Body, Member, matrix
from moorsense.floater.description import Floater
from moorsense.floater.hydrodynamics import build_floater
from moorsense.hydro.coefficients import Coefficients
from moorsense.hydro.raos import motion_raos
from moorsense.mooring.statics.lines import static_mooring
from moorsense.ocean.water import Water, orbital_velocity
from moorsense.progress import Progress, silent
from moorsense.records.frames import lever_matrix, rigid_body_mass

_LARGEST_IMBALANCE = 0.1
"""The share of the buoyancy by which the mass may be off.

This project's own choice: beyond it, the draft is another one.
"""
_MAX_STRIPS = 1000
"""The most strips of all members together. This project's own limit, to bound memory and time."""


@dataclass(frozen=True, kw_only=True)
class Strip:
    """A short length of a Morison member.

    Attributes
    ----------
    point, across : ndarray, shapes (3,) and (3, 3)
        Its centre [m], and the projection onto the plane that is normal to the member.
    drag : float
        rho C_D D / 2 times its length [kg/m].
    volume, inertia : float
        Its displaced volume [m3] and its C_M. Both are 0 where the panelled hull includes the member.
    """

    point: Floats
    across: Floats
    drag: float
    volume: float
    inertia: float


def _wet_ends(member: Member) -> tuple[Floats, Floats]:
    """Return the lower and the upper end [m] of the part of a member that is under water."""
    low, high = np.array(sorted(member.ends, key=lambda end: end[2]))
    return low, high if high[2] <= 0 else low + (high - low) * max(-low[2], 0) / (high[2] - low[2] + 1e-30)


def _strips(members: Sequence[Member], water: Water, longest: float) -> list[Strip]:
    """Cut the submerged parts into strips of at most `longest` [m]. Deeper parts, in longer waves, get longer ones."""
    result: list[Strip] = []
    for member in members:
        low, high = _wet_ends(member)
        length = math.dist(low, high)
        if length == 0 or low[2] >= 0:
            continue
        count, axis = math.ceil(length / max(longest, -high[2])), (high - low) / length
        if len(result) + count > _MAX_STRIPS:
            raise InputError(f"the members make more than the limit of {_MAX_STRIPS:,} strips")
        across, inertia = np.eye(3) - np.outer(axis, axis), member.inertia or 0.0
        drag = 0.5 * water.density * member.drag * member.diameter * length / count
        volume = math.pi / 4 * member.diameter**2 * length / count if inertia else 0.0
        points = (low + (high - low) * (i + 0.5) / count for i in range(count))
        result += [Strip(point=point, across=across, drag=drag, volume=volume, inertia=inertia) for point in points]
    return result


def _waterplanes(members: Sequence[Member]) -> Iterator[tuple[Floats, float]]:
    """Yield the point [m] and the waterplane area [m2] of each surface-piercing member that is not in the hull."""
    for member in members:
        low, high = sorted(end[2] for end in member.ends)
        if member.inertia and low < 0 <= high:
            yield _wet_ends(member)[1], math.pi / 4 * member.diameter**2 * math.dist(*member.ends) / (high - low)


@dataclass(frozen=True, kw_only=True)
class HullModel:
    """The linear terms of a floater's equation of motion: SI, about the origin, in axes that yaw with the hull.

    Attributes
    ----------
    floater, body, coefficients : Floater, Body and Coefficients
        The description, its body, and the hull's hydrodynamic coefficients.
    strips : sequence of Strip
        The strips of the Morison members.
    volume : float
        The volume [m3] that the hull and the members displace.
    mass, member_added_mass : ndarray, shape (6, 6)
        The mass matrix of the rigid body, and the added mass of the members.
    restoring, static_load : ndarray, shapes (6, 6) and (6,)
        The stiffness of buoyancy and weight, and their load [N, N m] at rest.
    """

    floater: Floater
    body: Body
    coefficients: Coefficients
    strips: Sequence[Strip]
    volume: float
    mass: Floats
    member_added_mass: Floats
    restoring: Floats
    static_load: Floats

    @property
    def feels_current(self) -> bool:
        """Whether the body has anything that a current acts on."""
        return bool(self.body.current_areas or self.strips or self.body.quadratic_damping_si.keys() & {11, 22})

    def check_heading(self) -> float:
        """Return the floater's heading [rad], or refuse a floater that has none."""
        if self.floater.heading is None:
            raise InputError(f"{self.floater.name} needs a heading (0 if x is north), since directions are bearings")
        return self.floater.heading

    def damping(self, stiffness: Floats, *, at_least: float) -> Floats:
        """Return the linear damping (6, 6), raised to stand in for drag, for a total `stiffness` (6, 6).

        With radiation, each motion then has the share `at_least` of critical damping at its natural frequency.
        """
        own, natural, i = matrix(self.body.linear_damping_si), np.zeros(6), range(6)
        for _ in range(3):
            added_mass, radiation = (values[i, i, i] for values in self.coefficients.radiation(natural))
            inertia = np.diag(self.mass) + added_mass.clip(min=0)
            natural = np.sqrt(np.diag(stiffness).clip(min=0) / inertia)
        return own + np.diag((at_least * 2 * inertia * natural - radiation - np.diag(own)).clip(min=0))

    def wave_load(self, frequency: Floats, direction: Floats) -> Complexes:
        """Return the first-order load (waves, 6) [N/m, N m/m] at frequencies [rad/s] and directions [rad].

        It is the hull's excitation plus the inertia term of Morison's equation on the members. There the undisturbed
        pressure acts in all directions, and the added mass only across the member.
        """
        with concerning("the coefficients of excitation"):
            load = self.coefficients.wave_load(frequency, direction)
        water = self.floater.mooring.water
        for strip in (strip for strip in self.strips if strip.volume):
            acceleration = 1j * frequency[:, np.newaxis] * orbital_velocity(frequency, direction, strip.point, water)
            inertia = water.density * strip.volume * (np.eye(3) + (strip.inertia - 1) * strip.across)
            load = load + acceleration @ inertia @ lever_matrix(strip.point)[:3]
        for point, area in _waterplanes(self.body.members):
            elevation = orbital_velocity(frequency, direction, point, water)[:, 2] / (1j * frequency)
            load = load + water.density * water.gravity * area * np.outer(elevation, _unit_lift(point))
        return load

    def raos(self, frequency: Floats, direction: Floats, stiffness: Floats, least_damping: float) -> Complexes:
        """Return the RAOs (waves, 6) [m/m, rad/m] on a total `stiffness`, with at least a share of critical damping."""
        mass, damping = self.mass + self.member_added_mass, self.damping(stiffness, at_least=least_damping)
        return motion_raos(self.coefficients, self.wave_load(frequency, direction), frequency, mass, damping, stiffness)


def _weight_stiffness(weight: float, height: float) -> Floats:
    """Return the restoring matrix (6, 6) of a weight [N] at a height [m] above the origin."""
    return np.diag([0, 0, 0, -weight * height, -weight * height, 0])


def _unit_lift(point: Sequence[float] | Floats) -> Floats:
    """Return the load (6,) of an upward force of 1 N at a point [m]."""
    return lever_matrix([point[0], point[1], 0])[2]


def _volume_and_mass(floater: Floater, body: Body, hull: Coefficients, carried: float) -> tuple[float, float]:
    """Return the hull's volume [m3] and the body's mass [kg], and refuse them if they do not float at this draft.

    `carried` [kg] is the lines' vertical pull, less the members' buoyancy.
    """
    density, mass = floater.mooring.water.density, body.mass
    volume = hull.volume or floater.hydrodynamics.displaced_volume
    if volume is None:
        if mass is None:
            raise InputError("with imported coefficients, give body.mass or hydrodynamics.displaced_volume")
        return (mass + carried) / density, mass
    floating = density * volume - carried
    if floating <= 0:
        raise InputError(f"the lines pull down with {carried / 1e3:,.5g} t, more than {volume:,.5g} m3 can carry")
    if mass and abs(mass - floating) > _LARGEST_IMBALANCE * density * volume:
        raise InputError(
            f"the mass is {mass / 1e3:,.5g} t, but at this draft {volume:,.5g} m3 carry {floating / 1e3:,.5g} t "
            "beside the lines. Correct the mass or the hull, or leave the mass out"
        )
    return volume, mass or floating


def hull_model(floater: Floater, progress: Progress = silent) -> HullModel:
    """Assemble a floater's mass, hydrostatics and Morison members, and find its hydrodynamic coefficients."""
    mooring, water = floater.mooring, floater.mooring.water
    body, coefficients = floater.body, build_floater(floater, progress=progress)
    assert body
    floater.check_moored()
    specific_weight = water.density * water.gravity
    with concerning(floater.name):
        parts = _strips(body.members, water, longest=2 * water.gravity / coefficients.highest_frequency**2)
        pulls = static_mooring(mooring).forces(mooring.fairleads(np.zeros((1, 6))))[0]
        lines = mooring.loads(np.zeros((1, 6)), pulls[np.newaxis])[0].sum(axis=0)
        members = sum(specific_weight * part.volume * _unit_lift(part.point) for part in parts) + np.zeros(6)
        volume, mass = _volume_and_mass(floater, body, coefficients, -(lines + members)[2] / water.gravity)
        added = np.diag(np.median(coefficients.added_mass, axis=0))[:3].max() / (water.density * volume)
        if not 0.03 < added < 30:
            raise InputError(
                f"the added mass is {added:.3g} times the displaced mass. Check that the coefficients are "
                "this hull's, and their force_unit or length_scale, which is WAMIT's ULEN and often 1 m"
            )

    weight, buoyancy = mass * water.gravity, specific_weight * volume
    centre = coefficients.centre_of_buoyancy or floater.hydrodynamics.centre_of_buoyancy
    static_load = members + buoyancy * _unit_lift(centre or (0, 0)) - weight * _unit_lift(body.centre_of_gravity)
    if centre is None:
        static_load[3:5] = -lines[3:5]

    # A source that included the weight about another point missed the moment of what the lines carry.
    included_at = coefficients.weight_included_at
    unlisted = (weight, body.centre_of_gravity[2]) if included_at is None else (weight - buoyancy, included_at)
    restoring = coefficients.stiffness + _weight_stiffness(*unlisted)
    restoring[:, 5] = 0  # in axes that yaw with the hull, yaw changes nothing
    added_mass = np.zeros((6, 6))
    for part in parts:
        lever = lever_matrix(part.point)[:3]
        added_mass += water.density * part.volume * (part.inertia - 1) * lever.T @ part.across @ lever
        restoring -= _weight_stiffness(specific_weight * part.volume, part.point[2])
    for point, area in _waterplanes(body.members):
        restoring += specific_weight * area * np.outer(_unit_lift(point), _unit_lift(point))
    return HullModel(
        floater=floater,
        body=body,
        coefficients=coefficients,
        strips=parts,
        volume=volume + members[2] / specific_weight,
        mass=rigid_body_mass(mass, body.centre_of_gravity, body.inertia_tensor(mass)),
        member_added_mass=added_mass,
        restoring=restoring,
        static_load=static_load,
    )
