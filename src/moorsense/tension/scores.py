"""The tension paper's measures of error, and the error in fatigue."""

import numpy as np

from moorsense.arrays import Floats
from moorsense.fatigue.rainflow import count_cycles

_CHAIN_EXPONENT = 3


def rmse(actual: Floats, predicted: Floats) -> float:
    """Eq. 16."""
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def extreme_error(actual: Floats, predicted: Floats) -> float | None:
    """E_max [%] by eq. 15: positive where the peak is under-predicted. None where there is no tension."""
    return float(100 * (actual.max() - predicted.max()) / actual.max()) if actual.max() > 0 else None


def improvement_ratio(baseline_rmse: float, new_rmse: float) -> float | None:
    """[%], as under the paper's Table 6. None where the baseline is already exact."""
    return 100 * (baseline_rmse - new_rmse) / baseline_rmse if baseline_rmse > 0 else None


def damage_ratio(actual: Floats, predicted: Floats) -> float | None:
    """The fatigue damage that the estimate does to chain, over that of the reference. None where that does none."""
    theirs, ours = (count_cycles(tension).miner_sum(_CHAIN_EXPONENT) for tension in (actual, predicted))
    return ours / theirs if theirs > 0 else None
