"""Fit `hybrid`: calibrate or identify the lines, learn their residual error, and calibrate the prediction intervals.

The constants are this project's own choices.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy
import xarray as xr

from moorsense.floater.description import Installation
from moorsense.learning.training_data import Series
from moorsense.mooring.description import Mooring
from moorsense.progress import Progress
from moorsense.records.frames import LEVERS
from moorsense.tension.calibration import model_uncertainty
from moorsense.tension.calibration.adjustments import Adjusted
from moorsense.tension.calibration.as_installed import as_installed
from moorsense.tension.calibration.data import single_line_mooring, training_data
from moorsense.tension.calibration.equivalent import equivalent_lines
from moorsense.tension.calibration.findings import CalibrationResult
from moorsense.tension.calibration.windows import CalibrationWindow, LineKind, Readings
from moorsense.tension.intervals import tension_gains
from moorsense.tension.methods.hybrid import (
    CorrectionFeatures,
    FeatureScaling,
    HybridManifest,
    HybridModel,
    LineCorrection,
    UnexcitedMode,
)

_LOSS_LEFT = 0.85
"""The most of the held-out loss that a correction may leave, if it is to be kept."""
_UNEXCITED = 0.03
"""The share of the largest mode's standard deviation under which a mode of motion counts as unexcited."""
_WAVE_FREQUENCY = 0.1
"""The frequency [Hz] of typical waves, at which the effect of an unexcited mode is judged."""
_EXTRAPOLATION = 0.15
"""The error of an equivalent line, as a share of however far its load goes outside the training range."""


def _correction(
    mooring: Mooring,
    line: int,
    windows: Sequence[CalibrationWindow],
    readings: Sequence[Readings],
    kind: LineKind,
    seed: int,
) -> tuple[LineCorrection, bytes] | None:
    """Learn the residual of the line with this number in the mooring. Return None if too little is gained."""
    from moorsense.learning.dense import train_dense

    sampled, errors = [], []
    for window, measured in zip(windows, readings, strict=True):
        single = single_line_mooring(mooring, line, window.past)
        run = window.run(single, kind=kind)
        every = CorrectionFeatures(single.lines[0], run.time[1] - run.time[0]).push(run.path, run.velocity, run.tension)
        sampled.append(np.column_stack([np.interp(measured.time, run.time, column) for column in every.T]))
        errors.append(np.interp(measured.time, run.time, run.tension) - measured.tension)
    features, residual = np.vstack(sampled), -np.concatenate(errors)[:, np.newaxis]
    is_used, is_held_out = model_uncertainty.is_inlier(readings, errors), Readings.joined(readings).is_held_out
    training, validation = is_used & ~is_held_out, is_used & is_held_out
    if min(training.sum(), validation.sum()) < 100:
        return None
    scaling, size = FeatureScaling.of(features[training]), float(np.quantile(np.abs(residual[training]), 0.7)) + 1e-9
    data = Series(inputs=scaling.inputs(features), targets=residual / size)
    network = train_dense(data[training], data[validation], seed=seed)
    is_useful = min(network.validation_loss) < _LOSS_LEFT * scipy.special.huber(1, data.targets[validation]).mean()
    return (LineCorrection(range=scaling, size=size), network.graph) if is_useful else None


def _for_extrapolation(manifest: HybridManifest, windows: Sequence[CalibrationWindow]) -> HybridManifest:
    """Widen the intervals of equivalent lines for loads, and for modes of motion, that training did not have."""
    mooring, beyond = manifest.installation.mooring, {"beyond": _EXTRAPOLATION}
    models = [(line, line.tolerance.model_copy(update=beyond)) for line in mooring.lines if line.tolerance]
    lines = [line.model_copy(update={"tolerance": model}) for line, model in models]
    installation = manifest.installation.model_copy(update={"mooring": mooring.with_lines(lines)})
    motion = np.vstack([window.samples.values[::5] for window in windows]) * LEVERS
    variances, directions = np.linalg.eigh(np.cov(motion.T))
    if unexcited := [(one, motion @ one) for one in directions.T[variances < _UNEXCITED**2 * variances[-1]]]:
        gains = tension_gains(mooring)
        squared = gains.squared[:, :3, np.searchsorted(gains.frequency, _WAVE_FREQUENCY)].sum(axis=1)
        modes = (UnexcitedMode(direction=tuple(one), low=along.min(), high=along.max()) for one, along in unexcited)
        manifest = manifest.model_copy(update={"unseen": tuple(modes), "unseen_gains": tuple(np.sqrt(squared))})
    return manifest.model_copy(update={"installation": installation})


def fit_hybrid(
    records: Sequence[xr.Dataset], design: Installation, adjusted: Adjusted, until: float, seed: int, progress: Progress
) -> HybridModel:
    """Fit a `hybrid` model to a `design`, which may have no lines. The other arguments are those of `fit_tension`.

    A design with neither lines nor a draft takes the records' first draft.
    """
    is_equivalent = not design.mooring.lines
    if is_equivalent and not design.drafts:
        logged = [draft for one in records if "draft" in one for draft in one["draft"].dropna("time")[:1].values]
        design = design.model_copy(update={"drafts": tuple(map(float, logged[:1]))})
    data = training_data(records, design, until, progress)
    if is_equivalent:
        (found, kind), findings = equivalent_lines(data, progress), CalibrationResult()
    else:
        (found, findings), kind = as_installed(data, adjusted, progress), "real"
    corrections, graphs, windows = {}, {}, model_uncertainty.scoring_windows(data, found)
    for done, line in enumerate(windows, 1):
        readings = [model_uncertainty.true_readings(window, line, found, data) for window in windows[line]]
        if learnt := _correction(found.mooring, data.numbers.index(line) + 1, windows[line], readings, kind, seed):
            corrections[line], graphs[f"line_{line}"] = learnt
        progress("Learning the corrections", done / len(windows))
    manifest = HybridManifest(
        method="hybrid",
        installation=found,
        lines=data.numbers,
        is_equivalent=is_equivalent,
        is_quasi_static=kind == "quasi-static",
        corrections=corrections,
        seed=seed,
        sources=data.sources,
        findings=findings,
    )
    model = HybridModel(manifest=manifest, graphs=graphs)
    found, findings = model_uncertainty.with_model_uncertainty(found, findings, data, model.method, progress)
    manifest = manifest.model_copy(update={"installation": found, "findings": findings})
    return replace(model, manifest=_for_extrapolation(manifest, windows[data.lines[0]]) if is_equivalent else manifest)
