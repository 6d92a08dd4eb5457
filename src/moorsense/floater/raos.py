"""RAOs that a floater's description gives outright."""

import numpy as np

from moorsense.floater.description import Floater
from moorsense.hydro.coefficient_table import read_rao_table
from moorsense.hydro.coefficients import Transfer
from moorsense.ocean.water import orbital_velocity

_BUOY_BAND = (0.2, 3.7)  # rad/s


def given_raos(floater: Floater) -> Transfer | None:
    water = floater.mooring.water
    if floater.raos != "surface":
        return read_rao_table(floater.raos, water) if floater.raos else None
    frequency, direction = np.geomspace(*_BUOY_BAND, 60), np.radians(np.arange(0, 360, 2.5))
    omega, travel = (axis.ravel() for axis in np.meshgrid(frequency, direction, indexing="ij"))
    orbits = orbital_velocity(omega, travel, np.zeros(3), water) / (1j * omega[:, np.newaxis])
    return Transfer.of(frequency, direction, np.pad(orbits, ((0, 0), (0, 3))).reshape(len(frequency), -1, 6))
