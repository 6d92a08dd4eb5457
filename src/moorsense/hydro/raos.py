"""Response amplitude operators."""

import numpy as np

from moorsense.arrays import Complexes, Floats
from moorsense.hydro.coefficients import Coefficients


def motion_raos(
    hull: Coefficients, load: Complexes, frequency: Floats, mass: Floats, damping: Floats, stiffness: Floats
) -> Complexes:
    """(waves, 6): x from (C - w^2 (M + A) + i w (B + damping)) x = load, with the hull's own A and B."""
    omega, (added_mass, radiation) = frequency[:, np.newaxis, np.newaxis], hull.radiation(frequency)
    impedance = stiffness - omega**2 * (mass + added_mass) + 1j * omega * (radiation + damping)
    return np.linalg.solve(impedance, load[..., np.newaxis])[..., 0]
