"""Sum the mass, centre of gravity and inertia of the platform and its turbine, as ElastoDyn describes them.

All parts are rigid and undeflected, and the nacelle faces along x. Beams are cut into ElastoDyn's own elements.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from moorsense.arrays import Floats
from moorsense.floater.importers.openfast.input_file import InputFile
from moorsense.records.frames import rigid_body_mass

_MOST_ELEMENTS = 1000


def part(mass: float, centre: ArrayLike, inertia: ArrayLike = 0.0) -> Floats:
    """Return the mass matrix (6, 6) about the origin of a mass [kg] at a point [m], with its own inertia [kg m2]."""
    return rigid_body_mass(mass, centre, np.zeros((3, 3)) + np.asarray(inertia, float))


def _elements(count: float, length: float, shares: Floats, density: Floats) -> Iterator[tuple[float, float]]:
    """Yield the mass [kg] and the distance [m] of each element of a beam, whose density [kg/m] is tabulated."""
    elements = min(max(int(count), 1), _MOST_ELEMENTS)
    for middle in (np.arange(elements) + 0.5) / elements:
        yield float(np.interp(middle, shares, density)) * length / elements, middle * length


def _shaft(elastodyn: InputFile) -> Floats:
    """Return the direction (3,) of the rotor's shaft, downwind."""
    tilt = math.radians(elastodyn.number("ShftTilt"))
    return np.array([math.cos(tilt), 0, math.sin(tilt)])


def rotor_apex(elastodyn: InputFile) -> Floats:
    """Return the point (3,) [m] at which the blades' axes meet."""
    height = elastodyn.number("TowerHt") + elastodyn.number("Twr2Shft")
    return np.array([0, 0, height]) + elastodyn.number("OverHang") * _shaft(elastodyn)


def _platform(elastodyn: InputFile) -> Floats:
    xx, yy, zz = (elastodyn.number(f"Ptfm{axis}Iner") for axis in "RPY")
    xy, yz, xz = (elastodyn.number(f"Ptfm{axes}Iner", 0.0) for axes in ("XY", "YZ", "XZ"))
    centre = [elastodyn.number(f"PtfmCM{axis}t") for axis in "xyz"]
    return part(elastodyn.number("PtfmMass"), centre, [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def _tower_and_nacelle(elastodyn: InputFile) -> Iterator[Floats]:
    tower, base, top = elastodyn.named_file("TwrFile"), elastodyn.number("TowerBsHt"), elastodyn.number("TowerHt")
    shares, density = tower.columns("NTwInpSt", "HtFract", "TMassDen")
    for mass, height in _elements(elastodyn.number("TwrNodes"), top - base, shares, tower.number("AdjTwMa") * density):
        yield part(mass, (0, 0, base + height))
    yield part(elastodyn.number("YawBrMass"), (0, 0, top))
    mass, (x, y, z) = elastodyn.number("NacMass"), (elastodyn.number(f"NacCM{axis}n") for axis in "xyz")
    yield part(mass, (x, y, top + z), np.diag([0, 0, elastodyn.number("NacYIner") - mass * (x**2 + y**2)]))


def _rotor(elastodyn: InputFile) -> Iterator[Floats]:
    """Yield the hub and the blades. Each blade is spread over four azimuths, which gives its mean over a turn."""
    apex, shaft, across = rotor_apex(elastodyn), _shaft(elastodyn), np.array([0.0, 1, 0])
    inertia = (elastodyn.number("HubIner") + elastodyn.number("GenIner")) * np.outer(shaft, shaft)
    yield part(elastodyn.number("HubMass"), apex + elastodyn.number("HubCM") * shaft, inertia)
    root, tip, up = elastodyn.number("HubRad"), elastodyn.number("TipRad"), np.cross(shaft, across)
    for blade in range(1, int(elastodyn.number("NumBl")) + 1):
        own, cone = elastodyn.named_file(f"BldFile({blade})"), math.radians(elastodyn.number(f"PreCone({blade})"))
        shares, density = own.columns("NBlInpSt", "BlFract", "BMassDen")
        elements = _elements(elastodyn.number("BldNodes"), tip - root, shares, own.number("AdjBlMs") * density)
        for mass, distance in (*elements, (elastodyn.number(f"TipMass({blade})"), tip - root)):
            for outwards in (up, across, -up, -across):
                yield part(mass / 4, apex + (root + distance) * (math.cos(cone) * outwards + math.sin(cone) * shaft))


def mass_properties(elastodyn: InputFile, ballast: Iterable[Floats]) -> dict[str, Any]:
    """Return a body's `mass`, `centre_of_gravity` and `inertia`, with the mass matrices of any `ballast`."""
    total = np.sum([_platform(elastodyn), *_tower_and_nacelle(elastodyn), *_rotor(elastodyn), *ballast], axis=0)
    if (mass := total[0, 0]) <= 0:
        raise elastodyn.error("the masses add up to nothing")
    centre = np.array([total[5, 1], total[3, 2], total[4, 0]]) / mass
    tensor = (total - part(mass, centre))[3:, 3:]
    inertia = {f"{'xyz'[i]}{'xyz'[j]}": round(tensor[i, j], 3) for i in range(3) for j in range(i, 3)}
    return {"mass": mass, "centre_of_gravity": (centre.round(9) + 0).tolist(), "inertia": inertia}
