"""The floater in the frequency domain: its RAOs and natural periods, about its equilibrium in still water."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from moorsense.arrays import Complexes, Floats
from moorsense.errors import concerning
from moorsense.floater.description import Floater
from moorsense.hydro.coefficients import Transfer
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.simulation.hull_model import HullModel, hull_model
from moorsense.simulation.statics import equilibrium, still_water_load


@dataclass(frozen=True, kw_only=True)
class LinearResponse:
    """The linear response of a floater to waves, with quasi-static lines and linear damping alone.

    Attributes
    ----------
    model : HullModel
        The mass, hydrostatics and hydrodynamic coefficients.
    rest : ndarray, shape (6,)
        The six motions [m, rad] at equilibrium in still water.
    stiffness : ndarray, shape (6, 6)
        The stiffness of the hydrostatics, the risers and the lines there, in SI units.
    """

    model: HullModel
    rest: Floats
    stiffness: Floats

    def raos(self, frequency: Floats, wave_relative: float | Floats, *, least_damping: float = 0) -> Complexes:
        """Return the response amplitude operators.

        Parameters
        ----------
        frequency : ndarray, shape (waves,)
            The wave frequencies [rad/s].
        wave_relative : float or ndarray
            The waves' direction of travel [rad], anticlockwise from the bow.
        least_damping : float
            The least share of critical damping of each motion, to stand in for drag.

        Returns
        -------
        ndarray, shape (waves, 6)
            The complex RAOs [m/m, rad/m]. In waves of amplitude a, a motion is the real part of RAO a exp(i w t).
        """
        return self.model.raos(frequency, wave_relative + 0 * frequency, self.stiffness, least_damping)

    def transfer(self, frequency: Floats, direction: Floats, *, least_damping: float = 0) -> Transfer:
        """Return the RAOs on a grid of frequencies [rad/s] and directions of travel [rad]."""
        return Transfer.tabulated(frequency, direction, partial(self.raos, least_damping=least_damping))

    @property
    def natural_periods(self) -> Mapping[str, float]:
        """Return the undamped natural periods [s], infinite where nothing restrains a motion.

        Each mode is named for the motion that takes the largest part in it, and has the added mass of its own
        frequency.
        """
        frequency = np.zeros(6)
        for _ in range(20):
            added_masses = self.model.coefficients.radiation(frequency)[0]
            frequency = np.array([self._frequencies(added_mass)[i] for i, added_mass in enumerate(added_masses)])
        return {name: math.tau / w if w > 1e-4 else math.inf for name, w in zip(MOTIONS, frequency, strict=True)}

    @property
    def metacentric_heights(self) -> Mapping[str, float]:
        """Return the metacentric heights [m] in roll and pitch: the restoring moment per radian over the buoyancy."""
        water = self.model.floater.mooring.water
        roll, pitch = np.diag(self.model.restoring)[3:5] / (water.density * water.gravity * self.model.volume)
        return {"roll": float(roll), "pitch": float(pitch)}

    def _frequencies(self, added_mass: Floats) -> Floats:
        """Return the natural frequencies (6,) [rad/s] with one added mass (6, 6), in the order of the motions."""
        inertia = self.model.mass + self.model.member_added_mass + added_mass
        squares, shapes = np.linalg.eig(np.linalg.solve(inertia, self.stiffness))
        participation = np.abs(shapes * np.linalg.pinv(shapes).T)
        return np.sqrt(squares.real.clip(min=0))[scipy.optimize.linear_sum_assignment(participation, maximize=True)[1]]


def linear_response(floater: Floater, *, progress: Progress = silent) -> LinearResponse:
    """Linearise a floater about its equilibrium in still water.

    Parameters
    ----------
    floater : Floater
        A moored floater with a `body`, and with a `hull` or imported `hydrodynamics`.
    progress : callable
        Called with the name of a job and the share of it that is done, if the panel method has to run.

    Returns
    -------
    LinearResponse
        The model that gives the RAOs and the natural periods.
    """
    model = hull_model(floater, progress)
    with concerning(floater.name):
        rest, stiffness = equilibrium(model, partial(still_water_load, model))
    return LinearResponse(model=model, rest=rest, stiffness=stiffness)
