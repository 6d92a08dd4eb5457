"""Fit the tension paper's LSTM to records of motion and tension.

The paper leaves the length of training, the validation and the rate open. The constants here are this project's own.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.records import as_motions
from moorsense.estimation.regrid import Regridder
from moorsense.estimation.sampling import Sampling
from moorsense.floater.description import UNDESCRIBED, Floater
from moorsense.learning.training_data import LstmRecipe, Series, TrainingPlan
from moorsense.records.channels import MOTIONS, tension_channel
from moorsense.records.record import check_tilt, complete_rows, motions_of, name_of, times_of, usual_step
from moorsense.tension.methods.continuous_runs import longest_bridge, with_yaw_unwrapped
from moorsense.tension.methods.lstm import WARM_UP, LstmManifest, LstmMethod, LstmModel, LstmRun, scaled
from moorsense.tension.methods.scaling import Scaling
from moorsense.tension.reference import channels_to_learn, training_source

EPOCHS = 150
"""The default length of training, which takes under a minute on one core."""
_ONE_DRAFT = 1.0
"""The range [m] of logged drafts that still counts as one draft."""
_VALIDATION_SHARE = 0.15
"""The share at the end of each record that is held out to choose the best epoch."""
_MIN_SAMPLES = 50
"""The fewest scored samples that each line needs in training, and all lines together in validation."""
_AMPLE_RATE = 5.0
"""The rate [Hz] that shows all the wave-frequency tension of a full-size floater."""
_RESOLUTIONS = dict.fromkeys(MOTIONS[3:], math.radians(1e-3))
"""The resolution [rad] of each angle. That of lengths and tensions is 1e-3 m or N. All are finer than any sensor's."""


def _samples(record: xr.Dataset, names: Sequence[str | None], until: float) -> tuple[Floats, Series]:
    """Return the times [s], motions and tensions of the whole rows before `until`. None names an unmeasured line."""
    time, motion = times_of(record), motions_of(record)
    tension = np.column_stack([record[name].values if name else np.full(len(time), np.nan) for name in names])
    rows = (time <= until) & complete_rows(motion)
    if rows.sum() < 2:
        remedy = f" up to {until:g} s. Raise {argument('until')}" if until < math.inf else ""
        raise InputError(f"the record has no motion{remedy}")
    check_tilt(time[rows], motion[rows])
    Sampling.of_motions(UNDESCRIBED, usual_step(time[rows])).check_rate("fitting")
    return time[rows], Series(inputs=motion[rows], targets=tension[rows])


def _useful_rate(time: Floats, tension: Floats) -> float:
    """Return the record's own rate [Hz], thinned if it is far more than its tension needs, to speed up training."""
    rate = 1 / usual_step(time)
    varying = np.nan_to_num(tension - np.ma.masked_invalid(tension).mean(axis=0).filled(0))
    power = np.cumsum(np.sum(np.abs(np.fft.rfft(varying, axis=0)) ** 2, axis=1))
    bandwidth = np.fft.rfftfreq(len(time), 1 / rate)[np.searchsorted(power, 0.9 * power[-1])]
    return rate / max(int(rate / max(_AMPLE_RATE, 10 * bandwidth) + 1e-3), 1)


def _continuous_runs(time: Floats, data: Series, rate: float) -> Iterator[Series]:
    """Yield the runs between gaps, resampled to the rate [Hz] just as an estimator will resample its input."""
    step = usual_step(time)
    for rows in np.split(np.arange(len(time)), np.flatnonzero(np.diff(time) > longest_bridge(step)) + 1):
        values = np.hstack([with_yaw_unwrapped(data.inputs[rows], 0.0), data.targets[rows]])
        regridder = Regridder(step=step, new_step=1 / rate, channels=values.shape[1])
        even = np.vstack([regridder.push(time[rows] - time[rows[0]], values), regridder.finish()])
        yield Series(inputs=even[:, :6], targets=even[:, 6:])


def _split(runs: Sequence[Series]) -> Iterator[tuple[Series, Series]]:
    """Cut each run of one record into training and validation, which is the last of the samples with a tension."""
    has_tension = [np.isfinite(run.targets).any(axis=1) & (np.arange(len(run)) >= WARM_UP) for run in runs]
    remaining = (1 - _VALIDATION_SHARE) * sum(map(np.sum, has_tension))
    for run, scored in zip(runs, has_tension, strict=True):
        cut = np.searchsorted(np.cumsum(scored), remaining)
        remaining -= scored.sum()
        yield run[:cut], run[cut:]


def _check_enough(training: Sequence[Series], validation: Sequence[Series], lines: Sequence[int], rate: float) -> None:
    counts = sum((np.isfinite(run.targets[WARM_UP:]).sum(axis=0) for run in training), np.zeros(len(lines)))
    validated = sum(np.isfinite(run.targets[WARM_UP:]).any(axis=1).sum() for run in validation)
    if counts.min() < _MIN_SAMPLES or validated < _MIN_SAMPLES:
        least = (WARM_UP + _MIN_SAMPLES) / _VALIDATION_SHARE + WARM_UP
        raise InputError(
            f"there is too little to fit line {lines[int(counts.argmin())]} on: it takes at least {least / rate:.0f} s "
            "of unbroken motion with tension, and a useful model takes an hour or more"
        )


def _scalings(names: Sequence[str], values: Floats, method: LstmMethod) -> dict[str, Scaling]:
    fitted = partial(Scaling.fitted, with_box_cox=method == "lstm-boxcox")
    return {name: fitted(values[:, n], resolution=_RESOLUTIONS.get(name, 1e-3)) for n, name in enumerate(names)}


def fit_lstm(
    records: Sequence[xr.Dataset],
    floater: Floater | None,
    method: LstmMethod,
    until: float,
    plan: TrainingPlan,
    recipe: LstmRecipe | None = None,
) -> LstmModel:
    """Fit an LSTM. The first four arguments are those of `fit_tension`. The scalings see only the training part."""
    from moorsense.learning.recurrent import train_lstm

    records = [as_motions(record, floater) for record in records]
    moordyn_lines = floater.mooring.moordyn_lines if floater else {}
    measured = [channels_to_learn(record, moordyn_lines) for record in records]
    drafts = np.concatenate([[], *(record["draft"].dropna("time") for record in records if "draft" in record)])
    if len(drafts) and np.ptp(np.quantile(drafts, [0.01, 0.99])) > _ONE_DRAFT:
        raise InputError(f"the records mix drafts, which {method} cannot tell apart. Use hybrid")
    lines, samples = sorted(set().union(*measured)), []
    for record, channels in zip(records, measured, strict=True):
        with concerning(name_of(record)):
            samples.append(_samples(record, [channels.get(line) for line in lines], until))
    rate = max(_useful_rate(time, data.targets) for time, data in samples)
    pairs = [pair for time, data in samples for pair in _split(list(_continuous_runs(time, data, rate)))]
    parts = training, validation = [[run for run in part if len(run) > WARM_UP] for part in zip(*pairs, strict=True)]
    _check_enough(training, validation, lines, rate)

    inputs = _scalings(MOTIONS, Series.joined(training).inputs, method)
    outputs = _scalings([tension_channel(line) for line in lines], Series.joined(training).targets, method)
    if all(scaling.is_constant for scaling in inputs.values()):
        raise InputError("the platform does not move in these records, so there is nothing to learn from")
    if frozen := [name for name, scaling in outputs.items() if scaling.is_constant]:
        raise InputError(f"{frozen[0]} never changes, like a dead load cell. Remove or empty that column")
    ready = [[Series(inputs=scaled(r.inputs, inputs), targets=scaled(r.targets, outputs)) for r in p] for p in parts]
    network = train_lstm(ready[0], ready[1], WARM_UP, plan, recipe or LstmRecipe())
    manifest = LstmManifest(
        method=method,
        rate_hz=rate,
        inputs=inputs,
        outputs=outputs,
        moordyn_lines=moordyn_lines,
        seed=plan.seed,
        sources=[training_source(record, float(time[-1])) for record, (time, _) in zip(records, samples, strict=True)],
        training_loss=list(network.training_loss),
        validation_loss=list(network.validation_loss),
        validation_rmse_kN={},
    )
    model = LstmModel(manifest=manifest, graphs={"network": network.graph})

    errors = np.vstack([(LstmRun(model).push(run.inputs).tension - run.targets)[WARM_UP:] for run in validation])
    columns = zip(outputs, errors.T, strict=True)
    rmse = {name: float(np.sqrt(np.nanmean(error**2))) / 1e3 for name, error in columns if np.isfinite(error).any()}
    return replace(model, manifest=manifest.model_copy(update={"validation_rmse_kN": rmse}))
