"""A hull's hydrodynamic coefficients, whatever their source.

They are SI and refer to the origin. Time goes as exp(+i w t), with the phase of the undisturbed wave at the
origin. A direction is that of the waves' travel, anticlockwise from the bow.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from moorsense.arrays import Complexes, Floats, Mask
from moorsense.errors import InputError

MIRROR = np.array([1, -1, 1, -1, 1, -1])
"""The sign that each of the six loads or motions takes when port and starboard are exchanged."""
EXCITATION_FADE = 1.25
"""The multiple of the highest known frequency at which excitation has faded to zero.

This project's own choice, to avoid a step.
"""
_SAME_DIRECTION = math.radians(0.5)
"""The angle [rad] within which two directions count as one.

This project's own choice, to allow for rounding in files.
"""
_WIDEST_GAP = math.radians(45.5)
"""The widest angle [rad] that is interpolated across. This project's own choice, to admit tables with 45 deg steps."""
_REFINEMENT = 6
"""The linear pieces into which the cubic between two frequencies is cut. This project's own choice."""


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """A transfer function from waves to six loads or motions, on a grid of frequencies and directions.

    Attributes
    ----------
    frequency, direction : ndarray
        The rising wave frequencies [rad/s], and the rising directions of travel [rad] in [0, 2 pi).
    values : ndarray, shape (frequencies, directions, 6)
        SI values for each metre of wave amplitude or, for mean drift, each square metre.
    """

    frequency: Floats
    direction: Floats
    values: NDArray[Any]

    @classmethod
    def of(cls, frequency: Floats, direction: Floats, values: NDArray[Any]) -> Self:
        """Build a transfer function from axes in any order. Of two equal directions, the first is kept."""
        direction, columns = np.unique(np.round(direction % math.tau, 7) % round(math.tau, 7), return_index=True)
        rows = np.argsort(frequency)
        return cls(frequency=frequency[rows], direction=direction, values=values[rows][:, columns])

    @classmethod
    def tabulated(cls, frequency: Floats, direction: Floats, function: Callable[[Floats, Floats], Any]) -> Self:
        """Evaluate a function from frequencies and directions (waves,) to values (waves, 6) on a grid."""
        waves = (axis.ravel() for axis in np.meshgrid(frequency, direction, indexing="ij"))
        return cls.of(frequency, direction, function(*waves).reshape(len(frequency), len(direction), 6))

    def mirrored(self, signs: NDArray[Any] = MIRROR) -> Self:
        """Return the transfer function with the directions that port-starboard symmetry adds."""
        new = np.cos(self.direction[:, np.newaxis] + self.direction).max(axis=1) < math.cos(_SAME_DIRECTION)
        directions, values = [self.direction, -self.direction[new]], [self.values, self.values[:, new] * signs]
        return self.of(self.frequency, np.concatenate(directions), np.concatenate(values, axis=1))

    def covers(self, direction: Floats) -> Mask:
        """Tell for each direction [rad] whether it is tabulated, or lies in a gap that may be interpolated."""
        _, _, past, gap = self._neighbours(direction)
        return (gap <= _WIDEST_GAP) | (np.minimum(past, gap - past) <= _SAME_DIRECTION)

    def at(self, frequency: Floats, direction: Floats) -> NDArray[Any]:
        """Interpolate the values (waves, 6) at frequencies [rad/s] and directions [rad], both of shape (waves,).

        Beyond the range of frequencies, the nearest value holds. A direction that is not covered is refused.
        """
        missing = np.degrees(direction[~self.covers(direction)]) % 360
        if len(missing):
            known = ", ".join(f"{angle:g}" for angle in np.degrees(self.direction).round(1))
            raise InputError(
                f"there are none for waves that travel at {missing[0]:.1f} deg from the bow, only for {known} deg"
            )
        before, after, past, gap = self._neighbours(direction)
        across = np.where(gap <= _WIDEST_GAP, past / gap, past > gap / 2)[:, np.newaxis]
        grid, values = self._refined
        position = np.interp(frequency, grid, np.arange(len(grid)))
        row = np.minimum(position.astype(int), len(grid) - 2)
        along = (position - row)[:, np.newaxis]
        low, high = ((1 - across) * values[r, before] + across * values[r, after] for r in (row, row + 1))
        return low + along * (high - low)

    def _neighbours(self, direction: Floats) -> tuple[Any, Any, Floats, Floats]:
        """Return the columns either side of each direction, the angle [rad] past the first, and their gap [rad]."""
        after = np.searchsorted(self.direction, direction % math.tau, side="right")
        around = np.concatenate([self.direction[-1:] - math.tau, self.direction, self.direction[:1] + math.tau])
        past, gap = direction % math.tau - around[after], around[after + 1] - around[after]
        return after - 1, after % len(self.direction), past, gap

    @cached_property
    def _refined(self) -> tuple[Floats, NDArray[Any]]:
        """Resample by Akima's cubic, because straight lines would cut the peaks of a long hull's loads."""
        count = len(self.frequency)
        grid = np.interp(np.linspace(0, count - 1, _REFINEMENT * (count - 1) + 1), np.arange(count), self.frequency)
        parts = np.ascontiguousarray(self.values).view(float)
        return grid, scipy.interpolate.Akima1DInterpolator(self.frequency, parts, method="makima")(grid).view(
            self.values.dtype
        )


@dataclass(frozen=True, kw_only=True)
class Qtf:
    """The difference-frequency quadratic transfer function (QTF) for long-crested waves of one direction.

    Attributes
    ----------
    direction : float
        The direction of travel [rad].
    frequency : ndarray
        The rising wave frequencies [rad/s].
    values : ndarray, shape (frequencies, frequencies, 6)
        The complex load [N/m2, N m/m2] of each pair of waves.
    """

    direction: float
    frequency: Floats
    values: Complexes


@dataclass(frozen=True, kw_only=True)
class DriftForm:
    """The mean drift as a quadratic form in the RAOs x: Re(linear . [x, 1] + conj(x) . quadratic . x).

    Attributes
    ----------
    linear, quadratic : ndarray, shapes (frequencies, directions, 7, 6) and (frequencies, 6, 6, 6)
        The terms on the grid of the excitation. The last axis is the load's.
    """

    linear: Complexes
    quadratic: Complexes

    def mean_drift(self, motions: Complexes) -> Floats:
        """Return the mean drift (frequencies, directions, 6) [N/m2, N m/m2], for RAOs of the same shape."""
        moved = np.einsum("fdi,fijm,fdj->fdm", motions.conj(), self.quadratic, motions, optimize=True)
        return (self.linear[:, :, 6] + np.einsum("fdjm,fdj->fdm", self.linear[:, :, :6], motions) + moved).real


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """A hull's linear hydrodynamic coefficients and its drift loads, in SI units about the origin.

    Attributes
    ----------
    frequency : ndarray
        The rising frequencies [rad/s] of the added mass and damping. The first may be 0.
    added_mass, damping : ndarray, shape (frequencies, 6, 6)
        The added mass [kg, kg m, kg m2] and the radiation damping [N s/m, N s, N m s].
    excitation : Transfer
        The first-order wave load [N/m, N m/m].
    drift : Transfer or None
        The mean drift load [N/m2, N m/m2].
    drift_form : DriftForm or None
        The mean drift as a function of the RAOs, where those are not yet known.
    qtfs : tuple of Qtf
        The difference-frequency QTF of each direction that has one.
    stiffness : ndarray, shape (6, 6)
        The hydrostatic stiffness [N/m, N, N m/rad].
    weight_included_at : float or None
        The z [m] of the point about which the source added the weight's moment to `stiffness`, or None if it did not.
    volume : float or None
        The displaced volume [m3], if the source gives it.
    centre_of_buoyancy : (float, float) or None
        Its x and y [m], if the source gives them.
    """

    frequency: Floats
    added_mass: Floats
    damping: Floats
    excitation: Transfer
    drift: Transfer | None = None
    drift_form: DriftForm | None = None
    qtfs: tuple[Qtf, ...] = ()
    stiffness: Floats
    weight_included_at: float | None = None
    volume: float | None = None
    centre_of_buoyancy: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        axes = [self.frequency, self.excitation.frequency, (self.drift or self.excitation).frequency]
        if min(map(len, [*axes, *(qtf.frequency for qtf in self.qtfs)])) < 3:
            raise InputError("each kind of coefficient needs at least three wave periods")

    @property
    def highest_frequency(self) -> float:
        """Return the highest frequency [rad/s] at which both radiation and excitation are known."""
        return float(min(self.frequency[-1], self.excitation.frequency[-1]))

    def radiation(self, frequency: Floats) -> tuple[Floats, Floats]:
        """Return the added mass and the damping (frequencies, 6, 6) at frequencies [rad/s].

        Beyond the known range the added mass holds, and the damping falls as the cube of the frequency ratio.
        """
        inside = np.clip(frequency, self.frequency[0], self.frequency[-1])
        added_mass, damping = (
            scipy.interpolate.PchipInterpolator(self.frequency, (values + values.swapaxes(1, 2)) / 2)(inside)
            for values in (self.added_mass, self.damping)
        )
        decay = (np.minimum(frequency, inside) / np.maximum(np.maximum(frequency, inside), 1e-30)) ** 3
        damping[:, range(6), range(6)] = damping[:, range(6), range(6)].clip(min=0)
        return added_mass, damping * decay[:, np.newaxis, np.newaxis]

    def wave_load(self, frequency: Floats, direction: Floats) -> Complexes:
        """Return the first-order load (waves, 6) [N/m, N m/m] at frequencies [rad/s] and directions [rad].

        Above the known frequencies it fades out. Below them it turns into phase with the wave, which then only lifts
        the hull.
        """
        lowest, highest = self.excitation.frequency[[0, -1]]
        fading = np.interp(frequency, [highest, EXCITATION_FADE * highest], [1, 0])[:, np.newaxis]
        load = self.excitation.at(frequency, direction)
        return fading * (load.real + 1j * load.imag * np.minimum(frequency / lowest, 1)[:, np.newaxis])

    def qtf(self, direction: Floats) -> Qtf | None:
        """Return the QTF that holds for all of these directions [rad], if there is one."""
        return next((q for q in self.qtfs if np.cos(direction - q.direction).min() >= math.cos(_SAME_DIRECTION)), None)

    def mirrored(self) -> Self:
        """Add the waves from the other side, if the added mass shows the hull to be symmetric."""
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
