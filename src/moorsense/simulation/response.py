"""The floater in the frequency domain: RAOs and natural periods, about its rest in still water."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from moorsense.arrays import Complexes, Floats
from moorsense.errors import concerning
from moorsense.floater.description import Floater
from moorsense.hydro.coefficients import Transfer
from moorsense.hydro.raos import motion_raos
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.simulation.hull_model import HullModel, hull_model
from moorsense.simulation.statics import equilibrium, still_water_load


@dataclass(frozen=True, kw_only=True)
class LinearResponse:
    """With quasi-static lines and linear damping alone."""

    model: HullModel
    rest: Floats
    """The pose (6,) [m, rad] in still water."""
    stiffness: Floats

    def raos(self, frequency: Floats, wave_relative: float | Floats, *, least_damping: float = 0) -> Complexes:
        """(waves, 6) [m/m, rad/m] at `frequency` [rad/s]. A motion is the real part of RAO times a exp(i w t)."""
        model = self.model
        load = model.wave_load(frequency, wave_relative + 0 * frequency)
        mass, damping = model.mass + model.member_added_mass, model.damping(self.stiffness, at_least=least_damping)
        return motion_raos(model.coefficients, load, frequency, mass, damping, self.stiffness)

    def transfer(self, frequency: Floats, direction: Floats, *, least_damping: float = 0) -> Transfer:
        """The RAOs on a grid. `least_damping` is a share of critical."""
        omega, travel = (axis.ravel() for axis in np.meshgrid(frequency, direction, indexing="ij"))
        raos = self.raos(omega, travel, least_damping=least_damping)
        return Transfer.of(frequency, direction, raos.reshape(len(frequency), len(direction), 6))

    @property
    def natural_periods(self) -> Mapping[str, float]:
        """[s], undamped. Each mode is named for the motion that holds most of its energy. Infinite if unrestrained."""
        frequency = np.zeros(6)
        for _ in range(20):
            added_masses = self.model.coefficients.radiation(frequency)[0]
            frequency = np.array([self._frequencies(added_mass)[i] for i, added_mass in enumerate(added_masses)])
        return {name: math.tau / w if w > 1e-4 else math.inf for name, w in zip(MOTIONS, frequency, strict=True)}

    def _frequencies(self, added_mass: Floats) -> Floats:
        inertia = self.model.mass + self.model.member_added_mass + added_mass
        squares, shapes = np.linalg.eig(np.linalg.solve(inertia, self.stiffness))
        participation = np.abs(shapes * np.linalg.pinv(shapes).T)
        return np.sqrt(squares.real.clip(min=0))[linear_sum_assignment(participation, maximize=True)[1]]


def linear_response(floater: Floater, *, progress: Progress = silent) -> LinearResponse:
    model = hull_model(floater, progress)
    with concerning(floater.name):
        rest, stiffness = equilibrium(model, partial(still_water_load, model))
    return LinearResponse(model=model, rest=rest, stiffness=stiffness)
