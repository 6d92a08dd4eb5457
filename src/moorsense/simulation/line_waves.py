"""Precompute the waves at the upper nodes of dynamic lines. As on the hull, they act at the position at rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats
from moorsense.mooring.dynamics.lumped import LumpedLines
from moorsense.ocean.synthesis import Timeline, WaveTrain
from moorsense.ocean.water import orbital_velocity, wavenumber
from moorsense.simulation.forcing import RunConditions, ramp
from moorsense.simulation.lines_kernel import WAVE_NODE

_WEAKEST = 0.1
"""The least share of the waves' velocity at the surface that a node is given. This project's own choice."""
_ENERGY_KEPT = 0.99
"""The share of each wave system's energy that is kept, from its longest waves up. The rest hardly reaches a line."""
_MOST_VALUES = 100_000_000
"""The most values, which then take 400 MB. A run of days keeps to that with only the nodes nearest the surface."""


@dataclass(frozen=True, kw_only=True)
class LineWaves:
    """The waves at some `nodes`, each a WAVE_NODE, in `rows` (samples, columns) on a `timeline`.

    A node has three columns for the water's velocity [m/s], and one with a buoy a fourth for the elevation [m].
    """

    timeline: Timeline
    nodes: NDArray[Any]
    rows: NDArray[np.float32]


NO_WAVES = LineWaves(
    timeline=Timeline(start=0, period=1, count=1), nodes=np.zeros(0, WAVE_NODE), rows=np.zeros((0, 0), np.float32)
)


def _highest(train: WaveTrain) -> float:
    """Return the frequency [rad/s] up to which a wave system is kept."""
    energy = np.cumsum(np.abs(train.amplitude) ** 2)
    return 1.001 * float(train.frequency[np.searchsorted(energy, _ENERGY_KEPT * energy[-1])])


def _reach(train: WaveTrain, lines: LumpedLines) -> float:
    """Return the depth [m] at which waves of this system's mean frequency have fallen to `_WEAKEST`."""
    mean = np.average(train.frequency, weights=np.abs(train.amplitude) ** 2 + 1e-300)
    return -math.log(_WEAKEST) / float(wavenumber(np.array([mean]), lines.network.mooring.water)[0])


def _nodes(networks: Sequence[LumpedLines], depth: float, most: int) -> tuple[NDArray[Any], Floats]:
    """Return the `most` highest nodes that have a buoy or lie above a depth [m], and their positions (nodes, 3) [m]."""
    found = []
    for index, lines in enumerate(networks):
        state = lines.state[0]
        bodies = [state["attachments"][: state["count_of_attachments"]], state["junctions"]["attachment"]]
        buoys = {body["node"] for body in chain(*bodies) if body["buoyancy"]}
        places = enumerate(lines.nodes(lines.network.at_rest))
        found += [(place, index, node, node in buoys) for node, place in places if place[2] > -depth or node in buoys]
    found = sorted(found, key=lambda one: -one[0][2])[:most]
    nodes = np.zeros(len(found), WAVE_NODE)
    for name, column in (("network", 1), ("node", 2), ("has_buoy", 3)):
        nodes[name] = [one[column] for one in found]
    nodes["column"] = np.cumsum(3 + nodes["has_buoy"]) - 3 - nodes["has_buoy"]
    return nodes, np.reshape([one[0] for one in found], (-1, 3))


def line_waves(
    networks: Sequence[LumpedLines], conditions: RunConditions, timeline: Timeline, start: float, origin: Floats
) -> LineWaves:
    """Compute the waves at the networks' upper nodes. They build up from `start` [s], as the loads on the hull do.

    Their phases are those at the hull's `origin` (2,) [m], which has swung about any pivot.
    """
    every = [
        train for train in chain(conditions.trains, *filter(None, conditions.later_trains)) if len(train.frequency)
    ]
    if not (every and networks):
        return NO_WAVES
    timeline, water = timeline.resolving(max(map(_highest, every))), networks[0].network.mooring.water
    nodes, places = _nodes(
        networks, max(_reach(train, networks[0]) for train in every), _MOST_VALUES // (4 * timeline.count)
    )
    rows = np.zeros((timeline.count, int(np.sum(3 + nodes["has_buoy"]))), np.float32)
    for trains, share in conditions.windows(conditions.trains, conditions.later_trains, timeline.times):
        size = np.sqrt(share) * ramp(timeline.times, start)
        for train in (train.below(_highest(train)) for train in trains if len(train.frequency)):
            for node, (x, y, z) in zip(nodes, places - np.append(origin, 0), strict=True):
                transfer = orbital_velocity(train.frequency, train.direction, np.array([x, y, min(z, 0)]), water).T
                if node["has_buoy"]:
                    rise = orbital_velocity(train.frequency, train.direction, np.array([x, y, 0]), water)[:, 2]
                    transfer = np.vstack([transfer, rise / (1j * train.frequency)])
                series = size * timeline.series(train.harmonics, transfer * train.amplitude)
                rows[:, node["column"] : node["column"] + len(series)] += series.T
    return LineWaves(timeline=timeline, nodes=nodes, rows=rows)
