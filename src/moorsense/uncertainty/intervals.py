"""How a prediction interval is built and calibrated.

Every prediction interval in moorsense is meant to hold the true value nine times in ten (`COVERAGE`).

1. The method gives each estimate a width of its own.

   - Line tension: `tension.intervals.PredictionIntervals` adds up the variances of sensor noise, of the motion
     estimate and of the line model, and `half_width` turns their sum into the interval. Without load cells this is
     all, and the line model's share is an assumption (`mooring.description.ModelUncertainty`).
   - Sea state: the `spectral` network outputs the distance to each end (`seastate.spectral.outputs.figures_of`).
     `bayesian` and `parametric` take theirs from the posterior (`seastate.inversion.intervals`).
   - The most probable maximum adds the scatter of its Gumbel fit (`integrity.findings.extremes`).

2. Where there are true values, `calibrate_widening` finds the factor with which the intervals hold `COVERAGE` of the
   held-out ones. For sea state it scales the whole width. For tension it scales the line model's shares, and the
   sensor noise if that is large (`tension.calibration.model_uncertainty`). The floater or model file stores it.

3. The calibration says nothing about conditions unlike its data, so `uncertainty.training_range` flags those.

References
----------
Lei, J. et al. (2018). Distribution-free predictive inference for regression. arXiv:1604.04173.
"""

from collections.abc import Callable

import numpy as np
import scipy

from moorsense.arrays import Floats

COVERAGE = 0.9
"""The share of true values that a prediction interval is to hold. It is this project's own choice."""
NORMAL_QUANTILE = 1.645
"""The standard deviations to each side that hold `COVERAGE` of a normal distribution: its 95 % quantile."""


def half_width(standard_deviation: Floats) -> Floats:
    """Return the distance from an estimate to either end of its prediction interval, for a normal error."""
    return NORMAL_QUANTILE * standard_deviation


def calibrate_widening(
    relative_errors: Callable[[float], Floats], count: int, limits: tuple[float, float] = (1e-6, 1e6)
) -> float:
    """Find the factor on a method's interval widths with which they hold `COVERAGE` of the held-out data.

    The share that is asked for is ``COVERAGE * (count + 1) / count``, as in split conformal prediction. That method's
    guarantee needs independent cases that played no part in the fit. Tension readings are correlated in time, and
    also set the ratio of the shares, so for them the coverage is empirical.

    Parameters
    ----------
    relative_errors : callable
        For a trial factor, it returns each held-out error over the distance to the interval's end on that side, so
        that a value of at most 1 is inside the interval. NaN stands for a case with no true value.
    count : int
        The number of distinct held-out cases.
    limits : (float, float)
        The lowest and the highest factor that may be returned.

    Returns
    -------
    float
        The factor, which is under 1 if the intervals were wider than they need be.
    """

    def shortfall(widening: float) -> float:
        return float(np.nanquantile(relative_errors(widening), min(COVERAGE * (count + 1) / count, 1))) - 1

    lowest, highest = limits
    if shortfall(lowest) <= 0:
        return lowest
    return float(scipy.optimize.brentq(shortfall, lowest, highest)) if shortfall(highest) < 0 else highest
