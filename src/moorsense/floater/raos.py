"""The RAOs that a floater's description gives directly, in place of those of its body."""

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.floater.description import Floater
from moorsense.floater.importers.orcaflex.model import read_raos
from moorsense.floater.importers.orcaflex.text_file import YAML_SUFFIXES
from moorsense.hydro.coefficient_table import read_rao_table
from moorsense.hydro.coefficients import Transfer
from moorsense.ocean.water import orbital_velocity

_BUOY_BAND = (0.2, 3.7)
"""The frequencies [rad/s] over which a wave buoy follows the surface.

This project's own choice: periods of 1.7 to 31 s.
"""


def given_raos(floater: Floater) -> Transfer | None:
    """Return the RAOs [m/m, rad/m] of the floater's table, or of a buoy that follows the surface, or else None."""
    water = floater.mooring.water
    if floater.raos is None:
        return None
    if floater.raos != "surface":
        return (
            read_raos(floater.raos)
            if floater.raos.suffix.lower() in YAML_SUFFIXES
            else read_rao_table(floater.raos, water)
        )

    def orbits(frequency: Floats, direction: Floats) -> Complexes:
        velocity = orbital_velocity(frequency, direction, np.zeros(3), water)
        return np.pad(velocity / (1j * frequency[:, np.newaxis]), ((0, 0), (0, 3)))

    return Transfer.tabulated(np.geomspace(*_BUOY_BAND, 60), np.radians(np.arange(0, 360, 2.5)), orbits)
