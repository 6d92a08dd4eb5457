"""Fit a described mooring to its load cells.

The constants are this project's own choices. docs/calibration.md gives their effect.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import get_args

import numpy as np

from moorsense.arrays import Floats, Mask
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.mooring.description import ModelUncertainty, Mooring
from moorsense.mooring.retensioning import Event
from moorsense.progress import Progress
from moorsense.sensors.description import LoadCells
from moorsense.tension.calibration import adjustments
from moorsense.tension.calibration.adjustments import ANCHOR, DATUM, FACTORS, LENGTH, Adjusted, adjusted_mooring
from moorsense.tension.calibration.data import TrainingData, simulation_cost, single_line_mooring
from moorsense.tension.calibration.findings import CalibrationResult, confounded, fitted_value
from moorsense.tension.calibration.least_squares import Solution, solve
from moorsense.tension.calibration.misfit import CLOCK, OFFSET, FitParameter, LineMisfit, Values, values_for
from moorsense.tension.calibration.windows import CalibrationWindow, select_windows

_OFFSET_STD, _CLOCK_STD = 0.04, 1.0
"""The prior standard deviations of a load cell's offset, as a share of its mean tension, and of its clock [s]."""
_DATUM_STD, _ADJUSTED_DATUM_STD = 1.5, 10.0
"""The prior standard deviation [m] of the position datum: as a rule, and where the datum is what is adjusted."""
_SAME_MAKE = 0.8
"""The prior correlation between the same factor of two lines, which are usually of one make."""
_SIGNIFICANT, _LEAST_APPLIED = 3.0, {OFFSET: 0.1, CLOCK: 0.05}
"""An offset is applied if it exceeds so many of its standard deviations, and this share of its prior one."""
_IMPLAUSIBLE = 4.5
"""The change in weight or offset [prior standard deviations] beyond which a fit is refused."""
_OFFSET_MODEL_ERROR = 0.3
"""The error that the line model puts on a fitted offset, as a share of its prior standard deviation."""
_MOST_WORK, _MOST_TIME, _TRIALS = 1.2e7, 4800.0, 15
"""The limits on run time: the element steps of one trial of all lines, the data [s] of a line, and a fit's trials."""

_WindowsByLine = Mapping[int, Sequence[CalibrationWindow]]


@dataclass(frozen=True, kw_only=True)
class _Fit:
    values: Floats
    is_applied: Mask
    covariance: Floats


def _trial(mooring: Mooring, number: int, values: Values, past: frozenset[Event]) -> Mooring:
    return single_line_mooring(adjusted_mooring(mooring, number, values), number, past)


def _with_model_error(parameters: Sequence[FitParameter], covariance: Floats) -> Floats:
    """Widen the covariance along each offset, which shows only in the ratio of mean to wave-frequency tension."""
    for column, parameter in enumerate(parameters):
        if parameter.name == OFFSET:
            is_own = np.array([other.line == parameter.line for other in parameters])
            error = is_own * covariance[column] / covariance[column, column] * _OFFSET_MODEL_ERROR * parameter.std
            covariance = covariance + np.outer(error, error)
    return covariance


def _installed(design: Installation, parameters: Sequence[FitParameter], values: Floats) -> Installation:
    """Apply the values to the design."""
    mooring, cells, shared = design.mooring, design.sensors.load_cells, values_for(None, parameters, values)
    own = {p.line: values_for(p.line, parameters, values) for p in parameters if p.line}
    for number in {p.line for p in parameters if p.line and p.name in (LENGTH, ANCHOR)}:
        mooring = adjusted_mooring(mooring, number, own[number])
    offsets = cells.offsets | {n: cells.offsets.get(n, 0) + one[OFFSET] for n, one in own.items() if one[OFFSET]}
    datum = tuple(old + shared[name] for old, name in zip(design.sensors.datum, DATUM, strict=True))
    cells = LoadCells(offsets=offsets, clock_offset=cells.clock_offset + shared[CLOCK])
    sensors = design.sensors.model_copy(update={"datum": datum, "load_cells": cells})
    return design.model_copy(update={"mooring": mooring, "sensors": sensors})


def _fitted(
    data: TrainingData, windows: _WindowsByLine, parameters: Sequence[FitParameter], prior: Floats, progress: Progress
) -> _Fit:
    """Fit all parameters, and then again without the insignificant offsets, on the meshes of the fitted lines.

    Most cells and clocks have no offset, and a spurious one would bias all estimates. The uncertainties come from the
    fit in which every parameter is free. `prior` is the correlation matrix of the prior.
    """
    misfits = [LineMisfit(n, windows[n], partial(_trial, data.design.mooring, n)) for n in windows]

    def fit(stage: int, start: Floats, free: Mask) -> Solution:
        def report(done: float) -> None:
            progress("Calibrating the mooring", (stage + done) / 2)

        meshed = [misfit.mesh_at(values_for(misfit.line, parameters, start)) for misfit in misfits]
        return solve(meshed, parameters, start, trials=_TRIALS, free=free, correlation=prior, on_progress=report)

    first = fit(0, np.zeros(len(parameters)), np.ones(len(parameters), bool))
    values, covariance = first.values, _with_model_error(parameters, first.covariance)
    least = np.array([_LEAST_APPLIED.get(p.name, 0) * p.std for p in parameters])
    is_certain = np.array([p.name == CLOCK and bool(data.clock_offset) for p in parameters]) | (least == 0)
    free = is_certain | (np.abs(values) > np.maximum(_SIGNIFICANT * np.sqrt(np.diag(covariance)), least))
    correction = covariance[:, ~free] @ np.linalg.solve(covariance[np.ix_(~free, ~free)], values[~free])
    values = np.where(free, fit(1, free * (values - correction), free).values, values)
    return _Fit(values=values, is_applied=free, covariance=covariance)


def _prior(mooring: Mooring, windows: _WindowsByLine, adjusted: Adjusted) -> tuple[list[FitParameter], Floats]:
    """Return all the parameters, with the datum last, and their prior covariance."""
    parameters = [FitParameter(name=CLOCK, std=_CLOCK_STD)]
    for number, some in windows.items():
        mean = float(np.mean([window.readings[number].tension.mean() for window in some]))
        if not any(number in parameter.joined for parameter in parameters):
            parameters += adjustments.line_parameters(number, mooring, adjusted)
        parameters.append(FitParameter(name=OFFSET, line=number, std=_OFFSET_STD * abs(mean)))
    parameters += [FitParameter(name=n, std=_ADJUSTED_DATUM_STD if adjusted == "datum" else _DATUM_STD) for n in DATUM]
    std = np.array([parameter.std for parameter in parameters])
    is_alike = np.array([[a.name == b.name and a.name in FACTORS for a in parameters] for b in parameters])
    return parameters, np.maximum(_SAME_MAKE * is_alike, np.eye(len(std))) * np.outer(std, std)


def as_installed(data: TrainingData, adjusted: Adjusted, progress: Progress) -> tuple[Installation, CalibrationResult]:
    """Fit the lines that have load cells, and return the installation with the fitted values and the findings.

    An error in the datum acts on a line as an error in its length does. So the fit is of their sum, which is then
    shared between them by conditioning their Gaussian prior on it.

    The lines do not have their own model uncertainty yet. One with no load cell is no longer taken to be exact.
    """
    design, mooring, datum = data.design, data.design.mooring, slice(-len(DATUM), None)
    if adjusted not in get_args(Adjusted):
        raise InputError(f"calibration adjusts the {' or the '.join(get_args(Adjusted))}, not '{adjusted}'")
    for number, line in enumerate(mooring.lines, 1):
        if number not in data.lines and any(event.paid_out is None for event in line.retensioned):
            raise InputError(f"line {number} has no working load cell, so its re-tensioning needs a `paid_out`")
    seconds = min(_MOST_WORK / simulation_cost(mooring, data.lines), _MOST_TIME)
    windows = {number: select_windows(data.windows, number, seconds) for number in data.lines}
    parameters, prior = _prior(mooring, windows, adjusted)
    summing = np.eye(len(parameters))[: datum.start]
    for row, one in enumerate(parameters):
        if one.name in (LENGTH, ANCHOR) and one.line:
            summing[row, datum] = adjustments.datum_equivalent(one.line, mooring, one.name)
    summed_prior = summing @ prior @ summing.T
    std = np.sqrt(np.diag(summed_prior))
    summed = [replace(parameter, std=own) for parameter, own in zip(parameters, std, strict=False)]
    fit = _fitted(data, windows, summed, summed_prior / np.outer(std, std), progress)
    for parameter, value in zip(summed, fit.is_applied * fit.values, strict=True):
        if parameter.name in ("weight", OFFSET) and abs(value) > _IMPLAUSIBLE * parameter.std:
            change = f"{value / 1e3:+,.0f} kN" if parameter.name == OFFSET else f"{np.expm1(value):+.0%}"
            raise InputError(
                f"line {parameter.line} fits its load cell only if its {parameter.name} changes by {change}, which is "
                "not believable. Check the cell's unit and gain, the numbers of the lines, and the line's description"
            )

    gain = prior @ summing.T @ np.linalg.inv(summed_prior)
    covariance, moved = prior - gain @ (summed_prior - fit.covariance) @ gain.T, (gain @ fit.values)[datum]
    std = np.sqrt(np.diag(covariance))
    is_moved = adjusted == "datum" or (np.abs(moved) > _SIGNIFICANT * std[datum]).any()
    values = np.append(fit.values - is_moved * summing[:, datum] @ moved, moved)
    values += [data.clock_offset if parameter.name == CLOCK else 0 for parameter in parameters]
    is_applied = np.append(fit.is_applied, [is_moved] * len(DATUM))
    found = tuple(map(partial(fitted_value, design), parameters, values.tolist(), std.tolist(), is_applied.tolist()))
    findings = CalibrationResult(values=found, alike=tuple(confounded(parameters, covariance, prior)))
    kept = {"tolerance": design.tolerance if design.tolerance.mean else ModelUncertainty()}
    return _installed(design.model_copy(update=kept), parameters, is_applied * values), findings
