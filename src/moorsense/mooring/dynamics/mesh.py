"""Choose a network's elements and its time step.

Both follow from one time, that in which a transverse wave should cross an element. So elements are short where the
tension is low, as at the touchdown point, and grow along the seabed, where the line lifts only under a high tension.
The constants were set against converged lines, from basins to deep water. docs/validation.md has the accuracy.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moorsense.arrays import Floats
from moorsense.errors import InputError
from moorsense.mooring.description import MAX_ELEMENTS, Mooring, Segment
from moorsense.mooring.dynamics.short_segments import lengthened_by, loans_for
from moorsense.mooring.dynamics.state import LANES
from moorsense.mooring.statics.network import StaticNetwork
from moorsense.ocean.water import Water

_CROSSING, _LONGEST_CROSSING = 0.065, 0.4
"""That time in `time_scale`s, which scales it for a basin, and the most that it is [s]."""
_STEPS_PER_CROSSING = 2.7
"""The transverse wave is then explicit up to six times the pretension."""
_GROWTH = 0.08
"""How much longer an element on the seabed is, for each metre from the nearest part that hangs."""
_LEAST_TENSION = 0.04
"""The least tension that sets an element's length, as a share of the network's highest."""
_FEWEST, _MOST = 8, 300
"""The elements of a network's longest line, at least and about at most."""
_SHORTEST = 0.4
"""The length to which a shorter segment is lengthened, as a share of the elements beside it."""
_SAMPLES = np.linspace(0, 1, 65)


@dataclass(frozen=True, kw_only=True, eq=False)
class Mesh:
    """How a network is divided in space and time.

    Attributes
    ----------
    loans : sequence
        What very short segments take over from their neighbours, as in `short_segments`.
    shares : sequence of ndarray
        The shares of each segment's length at which its nodes lie, from 0 to 1.
    step : float
        The longest time step [s].
    trims : ndarray, shape (lines,)
        What is added [m] to the element at each fairlead, for the pretension to be that of the continuous line.
    offsets : ndarray, shape (segments, 2)
        What is added to the tension [N] at each segment's ends for the same purpose, where the loans have moved them
        or where no trim can do it, as on a line that hangs straight down.
    """

    loans: Sequence[tuple[int, int, float]]
    shares: Sequence[Floats]
    step: float
    trims: Floats
    offsets: Floats

    @property
    def counts(self) -> list[int]:
        """The elements in each segment."""
        return [len(shares) - 1 for shares in self.shares]


def time_scale(mooring: Mooring) -> float:
    """Return the root [s] of the lines' greatest height over gravity. That is at least a twentieth of a length."""
    height = max(max(abs(line.fairlead[2] - line.anchor[2]), line.length / 20) for line in mooring.lines)
    return math.sqrt(height / mooring.water.gravity)


def wave_speed(segment: Segment, tension: Floats, water: Water) -> Floats:
    """Return the speed [m/s] of transverse waves at a tension [N]."""
    return np.sqrt(tension / (segment.type.mass + segment.type.added_mass * water.density * segment.type.area))


def _element_lengths(statics: StaticNetwork, crossing: float) -> Floats:
    """Return the length [m] that an element should have, at the `_SAMPLES` of each segment."""
    network, water = statics.network, statics.network.mooring.water
    places = np.array(statics.shape(network.at_rest, [_SAMPLES] * len(network.segments)))
    ends = statics.follow(network.at_rest[np.newaxis]).tensions[0]
    heights, longest = places[..., 2] + water.depth, max(line.length for line in network.mooring.lines)
    weights = np.array([[segment.type.wet_weight(water)] for segment in network.segments])
    tensions = np.maximum(ends[:, 1:] + weights * (heights - heights[:, -1:]), _LEAST_TENSION * ends.max() + 1e-9)
    sizes = crossing * np.array([wave_speed(*pair, water) for pair in zip(network.segments, tensions, strict=True)])
    hanging = places[heights > 1e-6 * longest]
    sizes += _GROWTH * np.linalg.norm(places[:, :, np.newaxis] - hanging, axis=3).min(axis=2, initial=longest)
    return sizes.clip(longest / _MOST, longest / _FEWEST)


def graded_mesh(statics: StaticNetwork, refinement: float = 1.0) -> Mesh:
    """Choose the untrimmed mesh of a network. A `refinement` divides both the elements' lengths and the time step."""
    network, crossing = statics.network, min(_CROSSING * time_scale(statics.network.mooring), _LONGEST_CROSSING)
    sizes = _element_lengths(statics, crossing) / refinement
    if loans := loans_for(network, _SHORTEST * sizes[:, [0, -1]]):
        network = lengthened_by(network, loans)
        sizes = _element_lengths(StaticNetwork(network), crossing) / refinement
    densities = np.array([[segment.length] for segment in network.segments]) / sizes
    cumulative = np.pad(np.cumsum(densities[:, 1:] + densities[:, :-1], axis=1), ((0, 0), (1, 0))) * _SAMPLES[1] / 2
    given = np.array([segment.elements or 0 for segment in network.segments])
    given = np.where(cumulative[:, -1] < 1, np.sign(given), given)  # more would be as short as links
    counts = np.where(given, given, np.ceil(cumulative[:, -1] - 0.2).clip(min=1)).astype(int)
    gaps = len(network.strands(network.junctions)) - 1
    if counts.sum() + gaps > MAX_ELEMENTS:
        raise InputError(f"the joined lines have {counts.sum()} elements and the limit is {MAX_ELEMENTS - gaps}")
    for _ in range(0 if given.all() else -(counts.sum() + gaps) % LANES):  # elements that cost no time
        counts[np.argmax(np.where(given, 0, cumulative[:, -1] / counts))] += 1
    shares = [
        np.linspace(0, 1, count + 1) if is_given else np.interp(np.linspace(0, own[-1], count + 1), own, _SAMPLES)
        for count, is_given, own in zip(counts, given, cumulative, strict=True)
    ]
    finer = max([refinement, *((counts * refinement / cumulative[:, -1])[(given > _FEWEST)] / 2)])
    trims, offsets = np.zeros(len(network.paths)), np.zeros((len(shares), 2))
    return Mesh(loans=loans, shares=shares, step=crossing / _STEPS_PER_CROSSING / finer, trims=trims, offsets=offsets)
