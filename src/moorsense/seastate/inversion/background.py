"""Find the motion that is no first-order response to waves: sensor errors, and the response to other loads.

Gusts on a rotor or a superstructure, wave drift and drag all load a hull most at low frequencies, and their spectra
fall through the waves' band. First-order waves make a hump on top of that. So each motion's background is a sum of
falling curves. Where the hull's mass and stiffness are known, some of them rise at the motion's resonance, as the
response to such a load does. Each curve starts as high as fits under the motion's spectrum, and the likelihood then
sets its height.
"""

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.hydro.raos import motion_raos
from moorsense.simulation.response import LinearResponse

_SMOOTHED = 11
"""The harmonics over which a periodogram is smoothed to find its noise floor. This project's own choice."""
_ON_FLOOR = 1.5
"""The multiple of its lowest point within which a smoothed periodogram is taken for noise. Chance spreads it so far."""
_LOAD_SLOPES = (0, 2, 4, 6)
"""The powers of frequency by which a load's spectrum may fall: 0 for wave drift, 5/3 for gusts at a point, and more for
gusts that are averaged over a rotor."""
_DAMPINGS = (0.01, 0.3)
"""The least shares of critical damping at a resonance: about those of a ship's roll, and of pitch under a rotor."""
_RESONANCE = 0.25
"""[rad/s] above which a hull of unknown mass responds by its inertia alone. This project's own choice."""
_SLOWEST = 4
"""The index of the first harmonic, at 40 s, that bounds a curve. No swell is as long."""


def compliance(linear: LinearResponse, frequency: Floats) -> Floats:
    """Return each motion's squared response (frequencies, dampings, 6) to a unit load, at frequencies [rad/s]."""
    hull, stiffness = linear.model, linear.stiffness
    mass, omega = hull.mass + hull.member_added_mass, np.repeat(frequency, 6)
    loads = np.tile(np.eye(6, dtype=complex), (len(frequency), 1))
    dampings = (hull.damping(stiffness, at_least=share) for share in _DAMPINGS)
    motions = np.array([motion_raos(hull.coefficients, loads, omega, mass, one, stiffness) for one in dampings])
    return np.abs(np.einsum("dfii->fdi", motions.reshape(len(motions), -1, 6, 6))) ** 2


def white_noise(power: Floats) -> Floats:
    """Return the level (motions,) of the floor of each spectrum (harmonics, motions)."""
    smooth = scipy.ndimage.uniform_filter1d(power, _SMOOTHED, axis=0)[_SMOOTHED:].clip(min=0)
    return np.average(smooth, axis=0, weights=smooth <= _ON_FLOOR * smooth.min(axis=0))


def background_curves(power: Floats, frequency: Floats, compliances: Floats | None) -> Floats:
    """Return the curves that the background is made of, each as high as fits under a motion's spectrum.

    Parameters
    ----------
    power : numpy.ndarray
        The spectra (harmonics, motions) from the first harmonic on, less their white noise.
    frequency : numpy.ndarray
        That of each harmonic [rad/s].
    compliances : numpy.ndarray or None
        The motions' `compliance` at those frequencies, if it is known.

    Returns
    -------
    numpy.ndarray
        The curves (harmonics, curves, motions), in the unit of `power`. The first is a sensor's random walk.
    """
    omega = np.broadcast_to(frequency[:, np.newaxis], power.shape)
    responses = [np.maximum(omega, _RESONANCE) ** -4, *(() if compliances is None else compliances.swapaxes(0, 1))]
    shapes = np.stack([omega**-2, *(one * omega**-slope for one in responses for slope in _LOAD_SLOPES)], axis=1)
    ratios = (power[:, np.newaxis] / shapes)[_SLOWEST:]
    return shapes * np.min(ratios[:-2] + ratios[1:-1] + ratios[2:], axis=0) / 3
