"""The statics of a whole mooring, and of one of its lines while the hull moves without turning."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from moorsense.arrays import Floats
from moorsense.mooring.description import Mooring
from moorsense.mooring.flow import Flow
from moorsense.mooring.statics.network import StaticNetwork, StaticResponse
from moorsense.mooring.topology import network_of, networks
from moorsense.ocean.conditions import Current


class StaticMooring:
    """The quasi-static lines of a mooring, as its `networks`. Fairleads are earth-fixed, (..., lines, 3) [m]."""

    def __init__(self, parts: Sequence[StaticNetwork]) -> None:
        self.networks = parts

    def follow(self, fairleads: Floats) -> list[StaticResponse]:
        """Solve each network for each sample of the fairleads."""
        return [one.follow(fairleads[:, one.network.indices]) for one in self.networks]

    def forces(self, fairleads: Floats) -> Floats:
        """Return the earth-fixed forces (samples, lines, 3) [N] on the fairleads."""
        forces = np.empty(fairleads.shape)
        for one, response in zip(self.networks, self.follow(fairleads), strict=True):
            forces[:, one.network.indices] = response.forces
        return forces

    def crept(self, fairleads: Floats) -> "StaticMooring":
        """Return the mooring that waves meet: its rope has crept at these mean fairleads and has its dynamic EA."""
        return StaticMooring([one.crept(fairleads[one.network.indices,]) for one in self.networks])


@lru_cache(maxsize=16)
def static_mooring(mooring: Mooring) -> StaticMooring:
    """Return the quasi-static lines of a mooring, with their static stiffness."""
    return StaticMooring([StaticNetwork(network) for network in networks(mooring)])


def current_drags(mooring: Mooring, current: Current, heading: float) -> Floats:
    """Return each fairlead's share (lines, 3) [N] of a current's drag on the lines at rest, for a heading [rad]."""
    drags, flow = np.empty((len(mooring.lines), 3)), Flow(mooring, current.exponent)
    surface = current.speed * np.exp(1j * (heading - current.current_to))
    for one in static_mooring(mooring).networks:
        drags[one.network.indices,] = one.current_drags(lambda z: surface * flow.shape(z))
    return drags


class StaticLine:
    """The line with an `index` in a mooring. Any lines that it is joined to move along with its fairlead."""

    def __init__(self, mooring: Mooring, index: int = 0) -> None:
        self.line, self.network = mooring.lines[index], network_of(mooring, index)
        self.statics, self.fairlead = StaticNetwork(self.network), np.array(self.line.fairlead, float)

    def fairleads(self, positions: Floats) -> Floats:
        """Return all fairleads (samples, lines, 3) [m] of its network, for positions (samples, 3) [m] of its own."""
        return positions[:, np.newaxis] + (self.network.at_rest - self.fairlead)

    def forces(self, positions: Floats) -> Floats:
        """Return the earth-fixed force (samples, 3) [N] on its fairlead, at positions (samples, 3) [m]."""
        return self.statics.follow(self.fairleads(positions)).forces[:, 0]

    def tension(self, positions: Floats) -> Floats:
        """Return the tension (samples,) [N] at its fairlead, at positions (samples, 3) [m]."""
        return np.linalg.norm(self.forces(positions), axis=1)

    @property
    def pretension(self) -> float:
        """That tension [N] with the hull at rest."""
        return float(self.tension(self.fairlead[np.newaxis])[0])


def pretensions(mooring: Mooring) -> list[Floats]:
    """Return each line's pretensions (segments, 2) [N], at both ends of each segment, with the hull undisplaced."""
    found: dict[int, Floats] = {}
    for one in static_mooring(mooring).networks:
        tensions = one.follow(one.network.at_rest[np.newaxis]).tensions[0]
        found |= {index: tensions[path,] for index, path in zip(one.network.indices, one.network.paths, strict=True)}
    return [found[index] for index in range(len(found))]
