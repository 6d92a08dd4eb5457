"""Give any floater with a hull its line-failure model: a shipped one, or one that is fitted on first use and cached."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from moorsense import __version__
from moorsense.errors import InputError
from moorsense.floater.description import Floater
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.floater.hydrodynamics import content_hashes
from moorsense.hydro.cache import cache_folder
from moorsense.integrity.failure.fitting import FEWEST_RUNS, accuracy_of, fitted_on, measured_motion
from moorsense.integrity.failure.low_frequency import LowFrequencyMotion
from moorsense.integrity.failure.model import FailureModel, load_failure_model
from moorsense.integrity.failure.stand_ins import hulls_to_simulate, weather_for
from moorsense.learning.model_file import shipped_models
from moorsense.ocean.climate import campos, conditions_of
from moorsense.progress import Progress, silent
from moorsense.simulation.simulate import simulate

_RUNS, _DURATION = 48, 5400.0
"""The runs that are simulated, and their length [s]. Our own choices: more hardly change the trials' scores."""


def _runs(floater: Floater, progress: Progress) -> Iterator[LowFrequencyMotion]:
    """Yield the measured motion of runs in the Campos-like climate, turned to come from any side."""
    hulls, random, causes = hulls_to_simulate(floater, progress), np.random.default_rng(0), list[InputError]()
    climate = campos(_RUNS, random)
    bearings = [name for name in climate.columns if name.endswith(("_from", "_to"))]
    climate[bearings] = climate[bearings].add(np.arange(_RUNS) * math.tau / _RUNS, axis=0) % math.tau
    for run, state in enumerate(weather_for(hulls[0], climate).to_dict("records")):
        progress(f"Simulating {floater.name} for its line-failure detector, on first use only", run / _RUNS)
        hull, conditions = hulls[run % len(hulls)], conditions_of(state)  # type: ignore[arg-type]
        try:
            record = simulate(hull, **conditions, duration=_DURATION, step=1, seed=run, mooring="quasi-static")
        except InputError as error:
            causes.append(error)
            if len(causes) > _RUNS - FEWEST_RUNS or len(causes) == run + 1 == FEWEST_RUNS:
                raise InputError(f"{floater.name} cannot be simulated in an open sea: {causes[0]}") from None
        else:
            yield measured_motion(record, floater, next(iter(hull.floater.drafts), None), random)
    progress(f"Simulating {floater.name} for its line-failure detector, on first use only", 1)


def _key(floater: Floater) -> str:
    """Return a hash of all that decides a floater's own model."""
    parts = [__version__, floater_fingerprint(floater), content_hashes(floater), accuracy_of(floater).tolist()]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def fit_on_first_use(floater: Floater, progress: Progress = silent) -> FailureModel:
    """Simulate a floater's intact mooring in weather from all sides, and fit its line-failure model on that."""
    return fitted_on(floater, list(_runs(floater, progress)), _key(floater), progress)


def failure_model_for(floater: Floater, given: FailureModel | None = None, progress: Progress = silent) -> FailureModel:
    """Return the given model, which must fit the floater, or else a shipped one that does, or else its own."""
    if given and not given.fits(floater):
        raise InputError(
            f"the line-failure model was fitted for {given.floater}, whose hull, body or fairleads differ from those "
            f"of {floater.name}. Leave it out, or fit it again with `moorsense failure fit`"
        )
    for model in [given] if given else shipped_models(Path(__file__).parent / "models", FailureModel):
        if model.fits(floater):
            return model.with_current(floater)
    if floater.body is None:
        raise InputError(f"{floater.name} has no 'body', and 'hull' or 'hydrodynamics'")
    path = cache_folder() / f"failure-{_key(floater)[:20]}.model"
    with suppress(InputError):  # it is missing or damaged
        return load_failure_model(path).with_current(floater)
    model = fit_on_first_use(floater, progress)
    with suppress(OSError, InputError):  # without a cache, it is fitted each time
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
    return model
