"""What the sensors of quasi-static lines read, and how that changes with the mooring."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.mooring.anchor_shifts import bearings
from moorsense.mooring.description import Mooring
from moorsense.mooring.dynamics.lumped import LumpedLines, mesh_of
from moorsense.mooring.statics.lines import static_mooring
from moorsense.mooring.topology import joined_lines, networks
from moorsense.tension.calibration.adjustments import LENGTH, adjusted_mooring, datum_equivalent
from moorsense.tension.methods.physics import froude_scale

_FACTOR_STEP = 0.05
"""The change in the logarithm of a weight or a stiffness, by which its effect is found."""


def readings_of(forces: Floats) -> Floats:
    """Return the tensions [N] and then the angles [rad], (..., sensors), for forces (..., lines, 3) on fairleads."""
    angles = np.abs(np.arctan2(forces[..., 2], np.hypot(forces[..., 0], forces[..., 1])))
    return np.concatenate([np.linalg.norm(forces, axis=-1), angles], axis=-1)


class MooringStatics:
    """The forces of a mooring's quasi-static lines, of which those with the `missing` numbers have none.

    Attributes
    ----------
    networks : list of tuple of int
        The indices of the lines that are joined.
    away : ndarray, (lines, 3)
        The horizontal direction from each anchor to its fairlead.
    nudge : float
        The distance [m] over which a stiffness is found.
    at_rest, slopes_at_rest : ndarray, (sensors,)
        The readings with the hull at rest, and their change for each metre that a fairlead moves from its anchor.
    """

    def __init__(self, mooring: Mooring, missing: Collection[int] = ()) -> None:
        self.mooring, self.networks, self.away = mooring, joined_lines(mooring), bearings(mooring)
        self.is_present = np.array([number not in missing for number in range(1, len(mooring.lines) + 1)])
        self.nudge = 3e-4 * min(line.length for line in mooring.lines)
        rest, self._scale = np.zeros((1, 6)), froude_scale(mooring) ** 2
        self.at_rest, self.slopes_at_rest = readings_of(self.forces(rest))[0], self.slopes(rest)[0]

    @property
    def rope_stiffening(self) -> float:
        """The most by which a rope is stiffer in waves than under a lasting load, as a share."""
        kinds = (segment.type for line in self.mooring.lines for segment in line.segments_from_anchor)
        return max(
            1.0 if kind.dynamic_stiffness_per_load else kind.wave_stiffness / kind.stiffness - 1 for kind in kinds
        )

    def forces(self, poses: Floats, shifts: Floats | float = 0.0, mooring: Mooring | None = None) -> Floats:
        """Return the forces (samples, lines, 3) [N] at poses (samples, 6), with anchors so much [m] nearer."""
        fairleads = self.mooring.fairleads(poses) - np.asarray(shifts)[..., np.newaxis] * self.away
        return static_mooring(mooring or self.mooring).forces(fairleads) * self.is_present[:, np.newaxis]

    def slopes(self, poses: Floats, shifts: Floats | float = 0.0, mooring: Mooring | None = None) -> Floats:
        """Return the change in the readings (samples, sensors) for each metre that a fairlead moves from its anchor."""
        far, near = (readings_of(self.forces(poses, shifts + side * self.nudge, mooring)) for side in (-1, 1))
        return (far - near) / (2 * self.nudge)

    @cached_property
    def scaled(self) -> list[tuple[Mooring, float]]:
        """The mooring with heavier lines, and that with stiffer ones, each with the logarithm of its factor."""
        found = []
        for name in ("weight", "stiffness"):
            mooring = self.mooring
            for first, *_ in self.networks:
                mooring = adjusted_mooring(mooring, first + 1, {name: _FACTOR_STEP})
            found.append((mooring, _FACTOR_STEP))
        return found

    @cached_property
    def shift_per_length(self) -> Floats:
        """The shift [m] of each line's anchor that slackens it as much as a metre more of its length does."""
        lengths = [datum_equivalent(index + 1, self.mooring, LENGTH) for index in range(len(self.away))]
        return 1 / np.linalg.norm(lengths, axis=1).clip(0.2, 5)

    @cached_property
    def of_current(self) -> Floats:
        """What a current of 1 m/s adds to the readings at rest, as (sensors, terms) of `current_terms`.

        The lumped-mass lines are brought to rest in it, since a current across a line also bows it and so pulls.
        """
        currents, forces = np.append(0, np.exp(2j * np.pi * np.arange(8) / 8)), np.zeros((9, *self.away.shape))
        for network in networks(self.mooring):
            lines = LumpedLines(network, interval=mesh_of(network).step)
            for own, current in zip(forces, currents * self._scale**0.5, strict=True):
                lines.settle(network.at_rest, current)
                own[network.indices,] = lines.end_forces()[network.tops, 1]
        readings = readings_of(forces * self.is_present[:, np.newaxis])
        return np.linalg.lstsq(current_terms(currents[1:]), readings[1:] - readings[0])[0].T / self._scale


def current_terms(drag: Complexes) -> Floats:
    """Return a speed times velocity (rows,) [m2/s2] as a Fourier series (rows, 7) in its direction. NaN is nil.

    The first two terms are its components along x and y.
    """
    size, angle = np.abs(drag := np.nan_to_num(drag)), np.angle(drag)
    waves = [wave(order * angle) for order in (1, 2, 3) for wave in (np.cos, np.sin)]
    return size[:, np.newaxis] * np.column_stack([*waves, np.ones(len(drag))])
