"""List the usual mistakes in a record of motion, each as the linear map that would undo it.

A fault's `rarity` ranks those that fit equally. It is our own judgement, from 1 for the commonest.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.records.frames import lever_matrix
from moorsense.records.mending import CUTOFFS, LONGEST_LATENCY, heave_filter

Modes = tuple[int, ...]
"""Indices among the six motions."""
POSITION, HEAVE, TILTS, YAW, TRANSLATIONS, ANGLES, MRU = (0, 1), (2,), (3, 4), (5,), (0, 1, 2), (3, 4, 5), (2, 3, 4)
Z_DOWN = (1, 2, 4, 5)
"""The motions whose signs change where x is forward, y to starboard and z down."""
UNITS = {
    math.degrees(1): ("deg", "rad"),
    math.radians(1): ("rad", "deg"),
    **{factor: ("m", unit) for unit, factor in (("ft", 0.3048), ("cm", 0.01), ("mm", 0.001))},
    **{1 / factor: (unit, "m") for unit, factor in (("ft", 0.3048), ("cm", 0.01), ("mm", 0.001))},
}
"""For each factor that mends a motion, the unit that it was read in and the one that it has."""
_USUAL_SIGNS = {HEAVE: 1.0, Z_DOWN: 1.0, (1, 5): 1.5, (4, 5): 1.6, POSITION: 1.6, TILTS: 1.5, (0, 1, 3, 4): 1.7}
_USUAL_SIGNS |= {(2, 4): 1.7, ANGLES: 1.8, TRANSLATIONS: 1.9, (1, 4, 5): 1.9, (0, 2, 3, 5): 2.2}
"""The rarity of other conventions: z down, a left-handed frame, a sensor or an x axis that faces aft, and so on."""


@dataclass(frozen=True, kw_only=True)
class Mislabelling:
    """Motions that were taken for each other, with the wrong sign, or in the wrong unit. By default there are none."""

    swap: tuple[Modes, ...] = ()
    negate: Modes = ()
    scaled: Modes = ()
    factor: float = 1.0
    """The one of `UNITS` that mends the `scaled` motions."""
    rarity: float = 0.0

    @property
    def matrix(self) -> Floats:
        """The matrix (6, 6) that mends the motions."""
        matrix = np.eye(6)
        for pair in self.swap:
            matrix[list(pair)] = matrix[list(pair[::-1])]
        matrix[list(self.negate)] *= -1
        matrix[list(self.scaled)] *= self.factor
        return matrix

    def enlarges_more_than(self, other: "Mislabelling") -> bool:
        """Tell whether it enlarges all the motions that another does, by the same factor, and further ones too."""
        return self.factor == other.factor > 1 and set(self.scaled) > set(other.scaled)


@dataclass(frozen=True, kw_only=True)
class Distortion:
    """A fault with sizes that have to be fitted.

    | kind | modes | sizes |
    |---|---|---|
    | latency | The motions that are late | [s] |
    | scale | The motions whose gain is wrong | The logarithm of the factor that mends them |
    | heave-filter | Heave | Its corner [rad/s] |
    | point | The translations that belong to another point | [m] along each of `axes` |
    """

    kind: Literal["latency", "scale", "heave-filter", "point"]
    modes: Modes
    axes: Modes = ()
    sizes: tuple[float, ...] = (0.0,)
    rarity: float

    @property
    def point(self) -> Floats:
        """The point (3,) [m], from the one that was taken."""
        return np.eye(3)[:, list(self.axes)] @ self.sizes

    def transfer(self, frequency: Floats) -> Complexes:
        """Return the matrices (frequencies, 6, 6) that mend the motions at frequencies [rad/s]."""
        matrices, own, size = np.tile(np.eye(6, dtype=complex), (len(frequency), 1, 1)), list(self.modes), self.sizes[0]
        if self.kind == "point":
            matrices[:, own] = lever_matrix(-self.point)[own]
        elif self.kind == "latency":
            matrices[:, own, own] = np.exp(1j * frequency * size)[:, np.newaxis]
        elif self.kind == "scale":
            matrices[:, own, own] = math.exp(size)
        elif size > 0:
            matrices[frequency > 0.25, 2, 2] = 1 / heave_filter(frequency[frequency > 0.25], math.tau / size)
        return matrices

    def changes(self, frequency: Floats) -> Complexes:
        """Return what a unit more of each size adds to the identity (frequencies, sizes, 6, 6), once it is mended."""
        undone, nudges = np.linalg.inv(self.transfer(frequency)), 1e-4 * np.eye(len(self.sizes))
        nudged = (replace(self, sizes=tuple(self.sizes + nudge)).transfer(frequency) for nudge in nudges)
        return np.stack([1e4 * (matrices @ undone - np.eye(6)) for matrices in nudged], axis=1)

    def moved(self, steps: Floats) -> "Distortion":
        """Return the distortion with its sizes changed, as far as an option can mend them."""
        bounds = {
            "latency": LONGEST_LATENCY,
            "scale": math.log(4),
            "heave-filter": math.tau / CUTOFFS[0],
            "point": 500.0,
        }
        lowest = 0 if self.kind == "heave-filter" else -bounds[self.kind]
        return replace(self, sizes=tuple(np.clip(self.sizes + steps, lowest, bounds[self.kind]).tolist()))


def _signs(modes: Modes) -> Iterator[Mislabelling]:
    """Yield each set of these motions with the wrong sign."""
    for count in range(1, len(modes) + 1):
        usual = (chosen for chosen in combinations(modes, count))
        yield from (Mislabelling(negate=one, rarity=_USUAL_SIGNS.get(one, 0.5 + 0.7 * count)) for one in usual)


def _swaps() -> Iterator[Mislabelling]:
    """Yield the swapped axes: alone, as in a frame or a sensor that is turned by 90 deg, and as north, east, down."""
    for swap in ((POSITION,), (TILTS,), (POSITION, TILTS)):
        yield Mislabelling(swap=swap, rarity=1.1 + 0.2 * len(swap))
        yield from (Mislabelling(swap=swap, negate=one, rarity=2.0) for one in zip(*swap, strict=True))
        yield Mislabelling(swap=swap, negate=sum(swap, ()), rarity=2.5)
    yield Mislabelling(swap=(POSITION, TILTS), negate=(2, 5), rarity=1.8)


def _units() -> Iterator[Mislabelling]:
    """Yield the wrong units of the motions that one sensor, or one conversion, would give."""
    for factor, (unit, _) in UNITS.items():
        groups = (ANGLES, TILTS, YAW, (3,), (4,)) if unit in ("deg", "rad") else (TRANSLATIONS, POSITION, HEAVE)
        yield from (Mislabelling(scaled=one, factor=factor, rarity=1 + 0.3 * i) for i, one in enumerate(groups))


def mislabellings(observed: Mask, *, is_log: bool) -> list[Mislabelling]:
    """List the mislabellings that the `observed` motions (6,) can show. In a sensor log, they are those of the MRU."""
    known = tuple(mode for mode in (MRU if is_log else range(6)) if observed[mode])
    distinct: dict[bytes, Mislabelling] = {np.eye(6).tobytes(): Mislabelling()}
    for one in sorted([*_signs(MRU if is_log else tuple(range(6))), *_swaps(), *_units()], key=lambda one: one.rarity):
        if set(sum(one.swap, ())) <= set(known):
            negate, scaled = (tuple(mode for mode in modes if mode in known) for modes in (one.negate, one.scaled))
            own = replace(one, negate=negate, scaled=scaled)
            distinct.setdefault((own.matrix + 0.0).tobytes(), own)
    return list(distinct.values())[1:]


def distortions(observed: Mask, *, is_log: bool) -> list[Distortion]:
    """List the distortions that the `observed` motions (6,) can show, each with sizes of zero."""
    late = {POSITION: 1.0, HEAVE: 1.2, MRU: 1.3, YAW: 2.0} | ({} if is_log else {ANGLES: 1.2, TILTS: 1.5})
    gains = {HEAVE: 2.5, TILTS: 2.5, (3,): 3.0, (4,): 3.0}
    gains |= {} if is_log else {POSITION: 2.5, ANGLES: 2.6, YAW: 3.0, (0,): 3.0, (1,): 3.0}
    late |= {} if is_log else {(mode,): 2.5 for mode in (0, 1, 3, 4)}
    found = [Distortion(kind="latency", modes=modes, rarity=rarity) for modes, rarity in late.items()]
    found += [Distortion(kind="scale", modes=modes, rarity=rarity) for modes, rarity in gains.items()]
    found.append(Distortion(kind="heave-filter", modes=HEAVE, rarity=1.1))
    for modes in ((POSITION, HEAVE) if is_log else (TRANSLATIONS,)) if observed[3:5].any() else ():
        for axes in ((2,), (0,), (1,), (0, 2), (0, 1), (0, 1, 2)):
            if modes != HEAVE or 2 not in axes:
                rarity = 0.5 * len(axes) + 0.5 + 0.2 * (axes != (2,))
                found.append(Distortion(kind="point", modes=modes, axes=axes, sizes=(0.0,) * len(axes), rarity=rarity))
    return [one for one in found if observed[list(one.modes)].any()]
