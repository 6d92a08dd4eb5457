"""The findings of a calibration, in the units that engineers read them in."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from pydantic import Field

from moorsense.arrays import Floats
from moorsense.descriptions import Description
from moorsense.floater.description import Installation
from moorsense.tension.calibration.adjustments import ANCHOR, DATUM, FACTORS, LENGTH
from moorsense.tension.calibration.misfit import CLOCK, OFFSET, FitParameter

_CONFOUNDED = 0.9
"""The correlation above which the data cannot tell two parameters apart. Our own choice."""
_INFORMED = 0.7
"""The share of its prior standard deviation below which the data inform a parameter: they halve its variance."""


class FittedValue(Description):
    """One fitted value.

    Attributes
    ----------
    line : int or None
        The line's number, or None for a value that all lines share.
    name, unit : str
        What the value is, and the unit of the next three: m, kN, s, or % of the described value.
    design : float or None
        The value as described, if there is one.
    value, uncertainty : float
        The fitted value, and its standard deviation with all other parameters left free.
    is_applied : bool
        Whether the new floater has it. An offset or a datum is applied only if it is significant.
    is_informed : bool
        Whether the data say more about it than its prior does.
    """

    line: int | None
    name: str
    unit: str
    design: float | None
    value: float
    uncertainty: float
    is_applied: bool
    is_informed: bool


class LineFit(Description):
    """How well a line follows its load cell, on the blocks of time that were held out of the fit.

    Attributes
    ----------
    line : int
        The line's number.
    seconds : float
        The time [s] with valid readings, held out or not.
    design_rmse_kN, rmse_kN : float
        The RMSE [kN] of the line as described (None for an equivalent line), and as fitted.
    std_kN : float
        The standard deviation [kN] of the readings.
    band_kN : float
        The mean width [kN] of the 90 % prediction interval.
    """

    line: int
    seconds: float
    design_rmse_kN: float | None
    rmse_kN: float
    std_kN: float
    band_kN: float


class CalibrationResult(Description):
    """What a calibration has found.

    Attributes
    ----------
    values : tuple of FittedValue
        The fitted values, with their uncertainties.
    alike : tuple of tuple of str
        The groups of values that the data cannot tell apart.
    lines : tuple of LineFit
        The errors [kN] of each line that has a load cell.
    left_out_s : dict
        The time [s] of each load cell's readings that was left out, by line number and fault.
    unmeasured : tuple of int
        The lines with no working load cell, which keep their description.
    """

    values: tuple[FittedValue, ...] = ()
    alike: tuple[tuple[str, ...], ...] = ()
    lines: tuple[LineFit, ...] = ()
    left_out_s: dict[int, dict[str, float]] = Field(default_factory=dict)
    unmeasured: tuple[int, ...] = ()


def fitted_value(design: Installation, parameter: FitParameter, delta: float, std: float, applied: bool) -> FittedValue:
    """Express a parameter's change `delta` from the design, and its standard deviation, in the reader's unit."""
    line, cells = design.mooring.lines[(parameter.line or 1) - 1], design.sensors.load_cells
    described, unit, scale = {
        LENGTH: (line.length, "m", 1),
        ANCHOR: (math.dist(line.anchor[:2], line.fairlead[:2]), "m", 1),
        OFFSET: (cells.offsets.get(parameter.line or 0, 0) / 1e3, "kN", 1e-3),
        CLOCK: (cells.clock_offset, "s", 1),
        **{name: (value, "m", 1) for name, value in zip(DATUM, design.sensors.datum, strict=True)},
        **dict.fromkeys(FACTORS, (100.0, "%", 100 * math.exp(min(delta, 50)))),
    }.get(parameter.name, (None, "m", 1))
    return FittedValue(
        line=parameter.line,
        name=parameter.name,
        unit=unit,
        design=described,
        value=scale if unit == "%" else (described or 0) + scale * delta,
        uncertainty=scale * std,
        is_applied=applied,
        is_informed=std < _INFORMED * parameter.std,
    )


def confounded(parameters: Sequence[FitParameter], covariance: Floats, prior: Floats) -> Iterator[tuple[str, ...]]:
    """Yield the names of each group of parameters that the data cannot tell apart, and that the prior does not tie.

    The datum has two components, so a parameter also joins it if the two together explain much of its variance.
    """
    std, datum = np.sqrt(np.diag(covariance)), [i for i, one in enumerate(parameters) if one.name in DATUM]
    is_tied = (np.abs(covariance) > _CONFOUNDED * np.outer(std, std)) & (prior == 0)
    shared = np.sum(covariance[datum] * np.linalg.solve(covariance[np.ix_(datum, datum)], covariance[datum]), axis=0)
    is_tied[datum] |= shared > (0.6 * std) ** 2
    count, groups = scipy.sparse.csgraph.connected_components(is_tied, directed=False)
    for group in range(count):
        members = [one for one, own in zip(parameters, groups, strict=True) if own == group]
        if {one.name for one in members} != set(DATUM) and len(members) > 1:
            yield tuple(one.name if one.line is None else f"{one.name} of line {one.line}" for one in members)
