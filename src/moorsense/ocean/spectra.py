"""Spectra of waves and wind, and the spreading of waves."""

import numpy as np
import scipy

from moorsense.arrays import Floats

_RATIOS = np.geomspace(0.4, 12, 120)
"""The frequencies, over that of the peak, on which a JONSWAP spectrum is integrated. Its tail beyond is negligible."""
_GOLDEN = (5**0.5 - 1) / 2
"""The step of the golden-ratio sequence, which fills 0 to 1 evenly from any start."""


def jonswap_shape(frequency: Floats, *, tp: float, gamma: float) -> Floats:
    """Return the JONSWAP spectral density, up to a constant factor.

    With r = w Tp / (2 pi), it is r^-5 exp(-1.25 r^-4) gamma^exp(-(r - 1)^2 / (2 sigma^2)), where sigma is 0.07 below
    the peak and 0.09 above it.

    Parameters
    ----------
    frequency : ndarray
        The wave frequencies w [rad/s].
    tp, gamma : float
        The peak period [s], and the peak enhancement factor.

    References
    ----------
    Hasselmann, K. et al. (1973). Measurements of wind-wave growth and swell decay during the Joint North Sea Wave
        Project (JONSWAP). Deutsche Hydrographische Zeitschrift, supplement A8, no. 12.
    """
    ratio = frequency * tp / (2 * np.pi)
    width = np.where(ratio <= 1, 0.07, 0.09)
    return ratio**-5 * np.exp(-1.25 * ratio**-4) * gamma ** np.exp(-0.5 * ((ratio - 1) / width) ** 2)


def jonswap_density(frequency: Floats, *, tp: float, gamma: float) -> Floats:
    """Return the JONSWAP density [s/rad] at `frequency` [rad/s], scaled to unit variance, for a peak period [s]."""
    area = np.trapezoid(jonswap_shape(_RATIOS, tp=2 * np.pi, gamma=gamma), _RATIOS) * 2 * np.pi / tp
    return jonswap_shape(frequency, tp=tp, gamma=gamma) / area


def cos_2s_angles(count: int, s: float, random: np.random.Generator) -> Floats:
    """Draw `count` angles [rad] from the mean direction, distributed as cos^2s of half the angle.

    They follow the golden-ratio sequence, so that any few neighbouring frequencies already cover the distribution.
    """
    shares = (random.random() + _GOLDEN * np.arange(count)) % 1
    return 2 * np.arcsin(2 * scipy.special.betaincinv(s + 0.5, s + 0.5, shares) - 1)


def wind_at_height(speed: float, height: float) -> float:
    """Return the hourly mean wind [m/s] at a height z [m], from the mean U at 10 m, by the NPD (Frøya) profile.

    The profile is U (1 + 0.0573 sqrt(1 + 0.15 U) ln(z / 10)), as widely quoted but not checked against the standard.
    """
    return speed * max(1 + 0.0573 * float(np.sqrt(1 + 0.15 * speed) * np.log(height / 10)), 0)


def npd_gusts(hertz: Floats, speed: float, height: float) -> Floats:
    """Return the NPD (Frøya) gust spectrum [m2/s2/Hz] at a height [m], for an hourly mean `speed` [m/s] at 10 m.

    The constants are as widely quoted, and were not checked against the standard.
    """
    n, speed, height = 0.468, speed / 10, height / 10
    reduced = 172 * hertz * height ** (2 / 3) * speed**-0.75
    return 320 * speed**2 * height**0.45 / (1 + reduced**n) ** (5 / (3 * n))
