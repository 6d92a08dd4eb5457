"""Tension for a whole record: choose the estimator and feed it chunks."""

from collections.abc import Callable, Sequence
from functools import partial

import xarray as xr

from moorsense.errors import InputError, concerning
from moorsense.floater.description import Floater, Installation
from moorsense.floater.sensing import step_of
from moorsense.progress import Progress, silent
from moorsense.records.record import chunks_of, name_of, times_of, usual_step
from moorsense.sensors.description import Sensors
from moorsense.sensors.feed import MotionFeed
from moorsense.tension.estimator import Estimator, Method
from moorsense.tension.hybrid import HybridModel
from moorsense.tension.lstm import LstmModel
from moorsense.tension.models import TensionModel
from moorsense.tension.physics import physics
from moorsense.tension.quasi_static import QuasiStatic
from moorsense.tension.ringing import physics_for_counting

FLOATER_METHODS: dict[str, Callable[..., Method]] = {"physics": physics, "quasi-static": QuasiStatic}
"""The methods that need only a mooring. The first is the default."""


def _moored(installation: Installation, method: Callable[..., Method], step: float | None) -> Estimator:
    feed = installation.feed(step)
    return Estimator(
        feed, lambda now: method(installation.model_copy(update={"mooring": now}), feed), installation.mooring
    )


def make_estimator(
    source: Floater | TensionModel, *, step: float | None = None, method: str | None = None, ends: bool = False
) -> Estimator:
    """An estimator for six motions that usually come every `step` seconds or, without one, for a sensor log.

    `ends` adds the tension at the anchors and segment ends. It and `method` apply to a floater alone.
    """
    if isinstance(source, Floater):
        source.check_moored()
        method = method or next(iter(FLOATER_METHODS))
        if method not in FLOATER_METHODS:
            raise InputError(f"with a floater the method is {' or '.join(FLOATER_METHODS)}, not '{method}'")
        return _moored(source.installation, partial(FLOATER_METHODS[method], ends=ends), step)
    if ends or method not in (None, source.manifest.method):
        raise InputError("--method and --ends need --floater: a model has its own method, and knows only fairleads")
    if isinstance(source, HybridModel):
        return _moored(source.installation, source.method, step)
    feed = MotionFeed(Sensors(), step=step)
    return Estimator(feed, lambda _: source.method(feed.step))


def physics_of_lines(installation: Installation, numbers: Sequence[int], *, step: float | None) -> Estimator:
    """For an assessment of only these of its lines, as when the others have parted."""
    mooring = installation.mooring.with_lines(installation.mooring.lines[number - 1] for number in numbers)
    method = partial(physics_for_counting, numbers=numbers)
    return _moored(installation.model_copy(update={"mooring": mooring}), method, step)


def estimator_for(
    record: xr.Dataset, source: Floater | TensionModel, *, method: str | None = None, ends: bool = False
) -> Estimator:
    step = usual_step(times_of(record)) if isinstance(source, LstmModel) else step_of(record, source.installation)
    return make_estimator(source, step=step, method=method, ends=ends)


def run_estimator(estimator: Estimator, record: xr.Dataset, progress: Progress = silent) -> xr.Dataset:
    """Feed a whole record to a fresh estimator."""
    job, parts, done = f"Tension by {estimator.declaration.method}", [], 0
    progress(job, 0)
    for chunk in chunks_of(record):
        parts.append(estimator.push(chunk))
        done += chunk.sizes["time"]
        progress(job, done / record.sizes["time"])
    result = xr.concat([*parts, estimator.finish()], "time").assign_coords(record.coords)
    if result[estimator.declaration.channels[0]].isnull().all():
        raise InputError("no row has all six motions")
    return result.assign_attrs({k: v for k, v in record.attrs.items() if k in ("source", "reference_point")})


def predict_tension(
    record: xr.Dataset,
    source: Floater | TensionModel,
    *,
    method: str | None = None,
    ends: bool = False,
    progress: Progress = silent,
) -> xr.Dataset:
    """A record of `tension_N` [N], any bands, and `flag`, with one row for each of the input's."""
    with concerning(name_of(record)):
        return run_estimator(estimator_for(record, source, method=method, ends=ends), record, progress)
