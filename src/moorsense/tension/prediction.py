"""Tension for a whole record: choose the estimator and feed it chunks."""

from collections.abc import Callable

import xarray as xr

from moorsense.errors import InputError, concerning
from moorsense.floater.description import Floater
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.records.record import motions_of, name_of, times_of, usual_step
from moorsense.tension.estimator import Estimator
from moorsense.tension.lstm import LstmModel
from moorsense.tension.physics import Physics
from moorsense.tension.quasi_static import QuasiStatic

FLOATER_METHODS: dict[str, Callable[..., Estimator]] = {"physics": Physics, "quasi-static": QuasiStatic}
"""The methods that need only a mooring. The first is the default."""
_CHUNK_TIME = 1200.0  # s
_CHUNK_ROWS = 20_000


def make_estimator(
    source: Floater | LstmModel, *, step: float, method: str | None = None, ends: bool = False
) -> Estimator:
    """An estimator for motion that usually comes every `step` seconds.

    `ends` adds the tension at the anchors and segment ends. It and `method` apply to a floater alone.
    """
    if not isinstance(source, Floater):
        if ends or method not in (None, source.manifest.method):
            raise InputError("--method and --ends need --floater: a model has its own method, and knows only fairleads")
        return source.estimator(step=step)
    source.check_moored()
    method = method or next(iter(FLOATER_METHODS))
    if method not in FLOATER_METHODS:
        raise InputError(f"with a floater the method is {' or '.join(FLOATER_METHODS)}, not '{method}'")
    return FLOATER_METHODS[method](source.mooring, step=step, ends=ends)


def run_estimator(estimator: Estimator, record: xr.Dataset, progress: Progress = silent) -> xr.Dataset:
    """Feed a whole record to a fresh estimator."""
    motions_of(record.isel(time=slice(0)))
    motions, count = record[list(MOTIONS)], record.sizes["time"]
    size = min(int(_CHUNK_TIME / usual_step(times_of(record))) + 1000, _CHUNK_ROWS)
    job, parts = f"Tension by {estimator.declaration.method}", []
    progress(job, 0)
    for start in range(0, count, size):
        parts.append(estimator.push(motions.isel(time=slice(start, start + size))))
        progress(job, min((start + size) / count, 1))
    result = xr.concat([*parts, estimator.finish()], "time").assign_coords(record.coords)
    if result[estimator.declaration.channels[0]].isnull().all():
        raise InputError("no row has all six motions")
    return result.assign_attrs({k: v for k, v in record.attrs.items() if k in ("source", "reference_point")})


def predict_tension(
    record: xr.Dataset,
    source: Floater | LstmModel,
    *,
    method: str | None = None,
    ends: bool = False,
    progress: Progress = silent,
) -> xr.Dataset:
    """A record of `tension_N` [N] and `flag`, with one row for each of the input's."""
    with concerning(name_of(record)):
        estimator = make_estimator(source, step=usual_step(times_of(record)), method=method, ends=ends)
        return run_estimator(estimator, record, progress)
