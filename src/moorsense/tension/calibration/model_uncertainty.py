"""Calibrate each line's model uncertainty, and so its prediction interval, on readings that the fit has held out.

A line with 20 such readings or fewer is scored on all its readings. `tension.intervals` says how the interval follows.
The constants and bounds are this project's own choices, which keep a short record from giving an extreme share.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from moorsense.arrays import Floats, Mask
from moorsense.errors import InputError
from moorsense.floater.description import Installation
from moorsense.mooring.description import ModelUncertainty
from moorsense.mooring.retensioning import after
from moorsense.progress import Progress
from moorsense.sensors.load_cells import comparison_windows
from moorsense.tension.calibration.data import TrainingData, as_designed, simulation_cost
from moorsense.tension.calibration.findings import CalibrationResult, LineFit
from moorsense.tension.calibration.windows import CalibrationWindow, Readings, seconds_with_readings, select_windows
from moorsense.tension.estimator import MethodFactory, TensionRows
from moorsense.tension.intervals import LineLoading, error_std
from moorsense.uncertainty.intervals import COVERAGE, NORMAL_QUANTILE, calibrate_widening, half_width

_MAX_ELEMENT_STEPS = 1e8
"""The time steps of one element that a run of all lines over the windows may cost."""
_MAX_DURATION = 15_000.0
"""The most time [s] that is used of each line's readings: about 4 hours."""
_USUAL_QUANTILE = 0.95
"""Above this quantile of the wave-frequency tension there are too few held-out readings to vouch for the interval."""
_FAILED_FIT = 0.8
"""The unexplained error, as a share of the readings' standard deviation, at which a fit is refused."""
_OUTLIER = 6.0
"""How many times the median error of all blocks makes a block of readings an outlier."""


@dataclass(frozen=True, kw_only=True)
class _WindowErrors:
    """The errors [N] of one line's estimate at a window's readings, and the line's loading at each."""

    window: CalibrationWindow
    readings: Readings
    errors: Floats
    loading: LineLoading


def scoring_windows(data: TrainingData, installation: Installation) -> dict[int, list[CalibrationWindow]]:
    """Choose each line's windows, about the installation's datum. They are run only once or twice, so can be many."""
    seconds = min(_MAX_ELEMENT_STEPS / simulation_cost(installation.mooring), _MAX_DURATION)
    windows = [window.about(installation.sensors.datum) for window in data.windows]
    return {line: select_windows(windows, line, seconds) for line in data.lines}


def true_readings(window: CalibrationWindow, line: int, found: Installation, data: TrainingData) -> Readings:
    """Return a line's readings without the offsets in tension [N] and time [s] that calibration has found."""
    old, new, readings = data.design.sensors.load_cells, found.sensors.load_cells, window.readings[line]
    time = readings.time + old.clock_offset + data.clock_offset - new.clock_offset
    return replace(readings, time=time, tension=readings.tension + old.offsets.get(line, 0) - new.offsets.get(line, 0))


def is_inlier(parts: Sequence[Readings], errors: Sequence[Floats]) -> Mask:
    """Tell which readings to use: all but blocks whose error [N] is an outlier and half the tension's variation."""
    pairs = zip(parts, errors, strict=True)
    blocks = [(part.tension[rows], error[rows]) for part, error in pairs for rows in comparison_windows(part.time)]
    std, size = np.array([(np.std(tension + error), np.median(np.abs(error))) for tension, error in blocks]).T
    return np.repeat(size <= np.maximum(_OUTLIER * np.median(size), 0.5 * std), [len(error) for _, error in blocks])


def _fit_model_uncertainty(errors: Floats, held_out: LineLoading, every: LineLoading) -> ModelUncertainty:
    """Fit one line's model uncertainty to its held-out errors [N], and record the range of `every` reading's load.

    The ratio between the shares of the mean and of the wave-frequency tension is found by maximum likelihood, with
    Student's t of 9 degrees of freedom. `calibrate_widening` then scales both. It scales the sensor noise too, if that
    is large enough for the errors to say anything about it.
    """
    size = float(np.quantile(np.abs(errors), COVERAGE)) / NORMAL_QUANTILE + 1e-9
    scales = size / (np.array([held_out.mean.mean(), held_out.wave_std.mean()]) + 1e-9)
    is_noisy = np.mean(held_out.noise**2) > 0.3 * size**2

    def shares(logs: Floats, widening: float = 1) -> ModelUncertainty:
        mean, waves = widening * scales * np.exp(logs)
        sensors = max(widening, 0.5) if is_noisy else 1
        return ModelUncertainty.model_construct(mean=mean, swing=max(waves, 0.001), sensors=sensors)

    def negative_log_likelihood(logs: Floats) -> float:
        std = error_std(shares(logs), held_out)
        return float(np.mean(np.log(std) + 5 * np.log1p((errors / std) ** 2 / 9)))

    def relative_errors(widening: float) -> Floats:
        return np.abs(errors) / half_width(error_std(shares(logs, widening), held_out))

    logs = scipy.optimize.minimize(negative_log_likelihood, [-1, -0.5], bounds=[(-3, 1)] * 2).x
    best = shares(logs, calibrate_widening(relative_errors, len(errors), limits=(0.1, 30)))
    rounded = {name: min(float(f"{getattr(best, name):.3g}"), 100) for name in ("mean", "swing", "sensors")}
    loads = [every.mean.min(), every.mean.max(), np.quantile(every.wave_std, _USUAL_QUANTILE), every.wave_std.max()]
    low, high, usual, largest = np.round(loads, -2 if every.mean.min() > 1e4 else 3)
    return ModelUncertainty(mean_range=(low, high), usual_swing=usual, largest_swing=largest, **rounded)


def _calibrate_line(line: int, cases: Sequence[_WindowErrors], data: TrainingData) -> tuple[ModelUncertainty, LineFit]:
    """Return a line's model uncertainty and its scores, or refuse a fit that does not follow the load cell."""
    readings, every = Readings.joined([c.readings for c in cases]), LineLoading.joined([c.loading for c in cases])
    errors = np.concatenate([case.errors for case in cases])
    used = is_inlier([case.readings for case in cases], [case.errors for case in cases])
    scored = used & readings.is_held_out if (used & readings.is_held_out).sum() > 20 else used
    # Twice the standard deviation that the sensors account for is no fault of the fit.
    unexplained = np.mean(errors[used] ** 2) - 4 * np.mean(every.noise[used] ** 2 + every.uncertainty[used] ** 2)
    if unexplained > _FAILED_FIT**2 * readings.tension[used].var():
        raise InputError(
            f"no fit of line {line} follows its load cell. Check that the column is that line's, the cell's clock, "
            "the signs of the motions, and whether the line was re-tensioned"
        )
    model = _fit_model_uncertainty(errors[scored], every[scored], every[used])
    design, as_drawn = data.design, []
    for window in (case.window for case in cases if design.mooring.lines):
        run = window.about(design.sensors.datum).run(as_designed(design.mooring, line, window.past))
        measured = window.readings[line]
        as_drawn.append(np.interp(measured.time + data.clock_offset, run.time, run.tension) - measured.tension)
    return model, LineFit(
        line=line,
        seconds=seconds_with_readings(data.windows, line),
        design_rmse_kN=float(np.sqrt(np.mean(np.concatenate(as_drawn)[scored] ** 2))) / 1e3 if as_drawn else None,
        rmse_kN=float(np.sqrt(np.mean(errors[scored] ** 2))) / 1e3,
        std_kN=float(readings.tension[scored].std()) / 1e3,
        band_kN=2 * float(half_width(error_std(model, every[scored])).mean()) / 1e3,
    )


def with_model_uncertainty(
    found: Installation, findings: CalibrationResult, data: TrainingData, method_for: MethodFactory, progress: Progress
) -> tuple[Installation, CalibrationResult]:
    """Run a tension method over the data, and calibrate the model uncertainty of each line that has a load cell.

    Parameters
    ----------
    found : Installation
        The installation as calibrated.
    findings : CalibrationResult
        What the calibration has found so far.
    data : TrainingData
        The motion and the load cells' readings.
    method_for : callable
        It makes the method whose errors are measured.
    progress : callable
        It is called with the name of the job and the share of it that is done.

    Returns
    -------
    Installation
        `found`, with a model uncertainty (`tolerance`) for each measured line.
    CalibrationResult
        `findings`, with each line's scores and the readings that were left out.
    """
    windows = list(dict.fromkeys(window for some in scoring_windows(data, found).values() for window in some))
    cases: dict[int, list[_WindowErrors]] = {line: [] for line in data.lines}
    for done, window in enumerate(windows, 1):
        known = [(i, n) for i, n in window.past if found.mooring.lines[i].retensioned[n].paid_out is not None]
        method = method_for(found.model_copy(update={"mooring": after(found.mooring, known)}), window.sampling)
        rows = TensionRows.joined(
            [method.estimate(window.samples.time, window.samples.values, window.samples.current), method.flush()]
        )
        rows = rows.with_errors_of(window.samples.errors, found)
        assert method.intervals
        loading = method.intervals.loading(rows.time, rows.tension, rows.motion_error, window.samples.uncertainty)
        for line in set(window.readings) & set(data.lines):
            readings, column = true_readings(window, line, found, data), data.numbers.index(line)
            errors = np.interp(readings.time, rows.time, rows.tension[:, column]) - readings.tension
            nearest = loading[np.searchsorted(rows.time, readings.time).clip(max=len(rows) - 1), column]
            cases[line].append(_WindowErrors(window=window, readings=readings, errors=errors, loading=nearest))
        progress("Calibrating the intervals", done / len(windows))
    lines, fits = list(found.mooring.lines), {}
    for line in data.lines:
        model, fits[line] = _calibrate_line(line, cases[line], data)
        old = lines[index := data.numbers.index(line)]
        model = model.model_copy(update={"current": old.tolerance and old.tolerance.current})
        lines[index] = old.model_copy(update={"tolerance": model})
    tolerance = found.tolerance.model_copy(update={"current": data.design.tolerance.current})
    found = found.model_copy(update={"mooring": found.mooring.with_lines(lines), "tolerance": tolerance})
    left_out = {line: dict(faults) for line, faults in data.left_out.items() if faults}
    unmeasured = tuple(number for number in data.numbers if number not in data.lines)
    more = {"lines": tuple(fits.values()), "left_out_s": left_out, "unmeasured": unmeasured}
    return found, findings.model_copy(update=more)
