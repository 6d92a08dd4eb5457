"""A hull's hydrodynamic coefficients, whatever their source.

They are SI and refer to the origin. Time goes as exp(+i w t), with the phase of the undisturbed wave at the
origin. A direction is that of the waves' travel, anticlockwise from the bow.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import Akima1DInterpolator, PchipInterpolator

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.errors import InputError

MIRROR = np.array([1, -1, 1, -1, 1, -1])
"""What becomes of a load when port and starboard are exchanged."""
FADE = 1.25
"""Above its highest frequency, excitation falls to nothing at this multiple of it."""
SAME_DIRECTION = math.radians(0.5)
_WIDEST_GAP = math.radians(45.5)  # between two directions that are interpolated
_REFINEMENT = 6


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """Six loads (frequencies, directions, 6) over rising frequencies [rad/s] and directions in [0, 2 pi)."""

    frequency: Floats
    direction: Floats
    values: NDArray[Any]

    @classmethod
    def of(cls, frequency: Floats, direction: Floats, values: NDArray[Any]) -> Self:
        """From axes in any order. Of two directions that are the same, the first is kept."""
        direction, columns = np.unique(np.round(direction % math.tau, 7) % round(math.tau, 7), return_index=True)
        rows = np.argsort(frequency)
        return cls(frequency=frequency[rows], direction=direction, values=values[rows][:, columns])

    def mirrored(self, signs: NDArray[Any] = MIRROR) -> Self:
        """With the directions that a hull's symmetry adds."""
        new = np.cos(self.direction[:, np.newaxis] + self.direction).max(axis=1) < math.cos(SAME_DIRECTION)
        directions, values = [self.direction, -self.direction[new]], [self.values, self.values[:, new] * signs]
        return self.of(self.frequency, np.concatenate(directions), np.concatenate(values, axis=1))

    def covers(self, direction: Floats) -> Mask:
        _, _, past, gap = self._neighbours(direction)
        return (gap <= _WIDEST_GAP) | (np.minimum(past, gap - past) <= SAME_DIRECTION)

    def at(self, frequency: Floats, direction: Floats) -> NDArray[Any]:
        """(waves, 6). Beyond the range of frequencies, the nearest value holds."""
        if not (covered := self.covers(direction)).all():
            known = ", ".join(f"{angle:g}" for angle in np.degrees(self.direction).round(1))
            raise InputError(
                f"there are none for waves that travel at {math.degrees(direction[~covered][0]) % 360:.1f} deg from "
                f"the bow, only for {known} deg"
            )
        before, after, past, gap = self._neighbours(direction)
        turned = np.where(gap <= _WIDEST_GAP, past / gap, past > gap / 2)[:, np.newaxis]
        grid, values = self._refined
        place = np.interp(frequency, grid, np.arange(len(grid)))
        row = np.minimum(place.astype(int), len(grid) - 2)
        risen = (place - row)[:, np.newaxis]
        low, high = ((1 - turned) * values[r, before] + turned * values[r, after] for r in (row, row + 1))
        return low + risen * (high - low)

    def _neighbours(self, direction: Floats) -> tuple[Any, Any, Floats, Floats]:
        after = np.searchsorted(self.direction, direction % math.tau, side="right")
        around = np.concatenate([self.direction[-1:] - math.tau, self.direction, self.direction[:1] + math.tau])
        past, gap = direction % math.tau - around[after], around[after + 1] - around[after]
        return after - 1, after % len(self.direction), past, gap

    @cached_property
    def _refined(self) -> tuple[Floats, NDArray[Any]]:
        """Straight lines between the given frequencies would cut the corners of a long hull's loads."""
        count = len(self.frequency)
        grid = np.interp(np.linspace(0, count - 1, _REFINEMENT * (count - 1) + 1), np.arange(count), self.frequency)
        parts = np.ascontiguousarray(self.values).view(float)
        return grid, Akima1DInterpolator(self.frequency, parts, method="makima")(grid).view(self.values.dtype)


@dataclass(frozen=True, kw_only=True)
class Qtf:
    """The load (frequencies, frequencies, 6) of each pair of long-crested waves at their difference frequency."""

    direction: float
    frequency: Floats
    values: Complexes


@dataclass(frozen=True, kw_only=True)
class DriftForm:
    """The mean drift for motions x, on the excitation's grid: Re(linear . [x, 1] + conj(x) . quadratic . x)."""

    linear: Complexes
    """(frequencies, directions, 7, 6)"""
    quadratic: Complexes
    """(frequencies, 6, 6, 6)"""

    def mean_drift(self, motions: Complexes) -> Floats:
        """(frequencies, directions, 6), for RAOs of the same shape."""
        moved = np.einsum("fdi,fijm,fdj->fdm", motions.conj(), self.quadratic, motions, optimize=True)
        return (self.linear[:, :, 6] + np.einsum("fdjm,fdj->fdm", self.linear[:, :, :6], motions) + moved).real


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    frequency: Floats
    """[rad/s], rising, of the added mass and damping (frequencies, 6, 6). It may begin with 0."""
    added_mass: Floats
    damping: Floats
    excitation: Transfer
    """For each metre of wave amplitude."""
    drift: Transfer | None = None
    """The mean load for each square metre of amplitude."""
    drift_form: DriftForm | None = None
    """In place of `drift`, where the motions are not yet known."""
    qtfs: tuple[Qtf, ...] = ()
    stiffness: Floats
    weight_included_at: float | None = None
    """None if `stiffness` is buoyancy's alone. Else the z [m] of the point about which its source added weight."""
    volume: float | None = None
    centre_of_buoyancy: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        axes = [self.frequency, self.excitation.frequency, (self.drift or self.excitation).frequency]
        if min(map(len, [*axes, *(qtf.frequency for qtf in self.qtfs)])) < 3:
            raise InputError("each kind of coefficient needs at least three wave periods")

    @property
    def highest_frequency(self) -> float:
        return float(min(self.frequency[-1], self.excitation.frequency[-1]))

    def radiation(self, frequency: Floats) -> tuple[Floats, Floats]:
        """Added mass and damping (frequencies, 6, 6). Beyond their range, added mass holds and damping dies away."""
        inside = np.clip(frequency, self.frequency[0], self.frequency[-1])
        added_mass, damping = (
            PchipInterpolator(self.frequency, (values + values.swapaxes(1, 2)) / 2)(inside)
            for values in (self.added_mass, self.damping)
        )
        dying = (np.minimum(frequency, inside) / np.maximum(np.maximum(frequency, inside), 1e-30)) ** 3
        damping[:, range(6), range(6)] = damping[:, range(6), range(6)].clip(min=0)
        return added_mass, damping * dying[:, np.newaxis, np.newaxis]

    def wave_load(self, frequency: Floats, direction: Floats) -> Complexes:
        """The first-order load (waves, 6) for each metre of amplitude."""
        lowest, highest = self.excitation.frequency[[0, -1]]
        fading = np.interp(frequency, [highest, FADE * highest], [1, 0])[:, np.newaxis]
        load = self.excitation.at(frequency, direction)
        # The longest waves only lift the hull, in phase with themselves.
        return fading * (load.real + 1j * load.imag * np.minimum(frequency / lowest, 1)[:, np.newaxis])

    def qtf(self, direction: Floats) -> Qtf | None:
        """The one that holds for all these directions, if any."""
        return next((q for q in self.qtfs if np.cos(direction - q.direction).min() >= math.cos(SAME_DIRECTION)), None)

    def mirrored(self) -> Self:
        """With the waves from the other side too, if the added mass shows that the hull is symmetric."""
        added_mass = np.abs(self.added_mass).max(axis=0)
        own = np.sqrt(np.diag(added_mass))
        if (added_mass > 0.01 * np.outer(own, own))[np.outer(MIRROR, MIRROR) < 0].any():
            return self
        return replace(
            self,
            excitation=self.excitation.mirrored(),
            drift=self.drift.mirrored() if self.drift else None,
            qtfs=(*self.qtfs, *(replace(q, direction=-q.direction, values=q.values * MIRROR) for q in self.qtfs)),
        )
