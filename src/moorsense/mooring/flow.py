"""The current that a mooring's lines stand in: a profile over the depth, times a factor that changes with time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from moorsense.arrays import Complexes, Floats, Stack
from moorsense.mooring.description import Mooring

USUAL_EXPONENT = 1 / 7
"""The power of the height above the seabed that a tidal current's speed goes with."""


@dataclass(frozen=True, kw_only=True)
class SurfaceCurrent(Stack):
    """The current at the surface in each row of a record. NaN is not known."""

    velocity: Complexes
    """[m/s], as x + i y in earth axes."""
    exponent: Floats
    """That of its power law, if one is given."""

    @classmethod
    def unknown(cls, rows: int) -> Self:
        """Make rows in which nothing is known of the current."""
        return cls(velocity=np.full(rows, np.nan, complex), exponent=np.full(rows, np.nan))


@dataclass(frozen=True)
class Flow:
    """The shape of the current over the depth: a power law with this `exponent`, or else the mooring's own profile."""

    mooring: Mooring
    exponent: float | None = None

    @classmethod
    def of(cls, mooring: Mooring, current: SurfaceCurrent) -> Self:
        """Return the shape for these rows, by the first exponent that they give."""
        given = current.exponent[np.isfinite(current.exponent)]
        return cls(mooring, float(given[0]) if len(given) else None)

    def _described(self, z: Floats) -> Complexes:
        levels, x, y = np.array(sorted(self.mooring.current_profile) or [(0.0, 0.0, 0.0)]).T
        return np.interp(z, levels, x) + 1j * np.interp(z, levels, y)

    @property
    def steady(self) -> complex:
        """The factor [m/s] that gives the mooring's own current: its velocity at the surface, or else its highest."""
        surface, *others = self._described(np.array([0.0, *(row[0] for row in self.mooring.current_profile)]))
        return complex(surface or max(others, key=abs, default=0))

    def shape(self, z: Floats) -> Complexes:
        """Return the velocity at levels z [m], as x + i y, for a factor of 1 m/s along x."""
        if self.exponent is None and self.steady:
            return self._described(z) / self.steady
        exponent = USUAL_EXPONENT if self.exponent is None else self.exponent
        return np.clip(1 + z / self.mooring.water.depth, 0, 1) ** exponent + 0j

    def factors(self, velocity: Complexes) -> Complexes:
        """Return the factors [m/s] for velocities at the surface. Where those are NaN, the mooring's own holds."""
        return np.where(np.isnan(velocity), self.steady, velocity)
