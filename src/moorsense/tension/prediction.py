"""Choose the estimator for a floater or a model, and run it on a whole record."""

from collections.abc import Callable
from functools import partial

import xarray as xr

from moorsense.checks.doubts import CheckResult
from moorsense.checks.motion import MotionChecks
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.records import estimate_motion
from moorsense.estimation.sampling import Sampling, is_log, sampling_of
from moorsense.floater.description import Floater
from moorsense.progress import Progress, silent
from moorsense.records.channels import LEVELS
from moorsense.records.flags import Flag
from moorsense.records.options import ReadOptions
from moorsense.records.record import check_measured, chunks_of, motions_of, name_of, times_of
from moorsense.simulation.prior import hull_prior
from moorsense.tension.current import statics_of
from moorsense.tension.estimator import Estimator, MethodFactory, TensionEstimator, TensionMethod
from moorsense.tension.methods.physics import physics
from moorsense.tension.methods.quasi_static import QuasiStatic
from moorsense.tension.models import TensionModel

FLOATER_METHODS: dict[str, Callable[..., TensionMethod]] = {"physics": physics, "quasi-static": QuasiStatic}
"""The methods that need only a mooring. The first is the default."""


def _estimator(
    source: Floater | TensionModel, sampling: Sampling, method: str | None, ends: bool, *, looks_ahead: bool
) -> Estimator:
    """Make an estimator. Only dynamic lines need six motions to be smoothed, so other methods take them undelayed."""
    if isinstance(source, Floater):
        source.check_moored()
        method = method or next(iter(FLOATER_METHODS))
        if method not in FLOATER_METHODS:
            raise InputError(f"with a floater the method is {' or '.join(FLOATER_METHODS)}, not '{method}'")
        make_method: MethodFactory = partial(FLOATER_METHODS[method], ends=ends)
        is_dynamic = method != "quasi-static"
    elif ends or method not in (None, source.manifest.method):
        raise InputError(
            f"{argument('method')} and {argument('ends')} are for a floater. A model has its own method, and "
            "knows only the fairleads"
        )
    else:
        make_method, is_dynamic = source.method, source.has_line_model
    floater = source if isinstance(source, Floater) else None
    sampling = sampling if is_dynamic or sampling.is_log else sampling.as_measured()
    statics = statics_of(floater) if floater and is_dynamic else None
    tension = TensionEstimator(source.installation, sampling, make_method, statics)
    return Estimator(tension, hull=partial(hull_prior, floater), looks_ahead=looks_ahead)


def make_estimator(
    source: Floater | TensionModel, *, step: float | None = None, method: str | None = None, ends: bool = False
) -> Estimator:
    """Make an estimator of line tension for motion that comes in chunks, as live data do.

    Parameters
    ----------
    source : Floater or TensionModel
        The floater whose mooring is modelled, or a model from `fit_tension` or `load_model`.
    step : float, optional
        The usual time [s] between rows of the six motions. Without it, the input is the log of the floater's sensors.
    method : {'physics', 'quasi-static'}, optional
        For a floater: dynamic lines, which is the default, or catenaries.
    ends : bool
        For a floater: whether to add the tension at the anchors and at the ends of segments.

    Returns
    -------
    Estimator
        Its `push` takes the next rows and its `finish` ends the record. Both return rows of tension [N].
    """
    sampling = Sampling.of_log(source.installation) if step is None else Sampling.of_motions(source.installation, step)
    return _estimator(source, sampling, method, ends, looks_ahead=False)


def estimator_for(
    record: xr.Dataset, source: Floater | TensionModel, *, method: str | None = None, ends: bool = False
) -> Estimator:
    """Make the estimator for a record. A model that has no lines has no sensors either, and takes only motions."""
    check_measured(record)
    if not source.installation.mooring.lines:
        motions_of(record)
    return _estimator(source, sampling_of(record, source.installation), method, ends, looks_ahead=True)


def check_record(record: xr.Dataset, source: Floater | TensionModel, reading: ReadOptions | None = None) -> CheckResult:
    """Check a record's motion against a floater's physics. A model has no hull, so only some checks are made for it."""
    floater, installation = source if isinstance(source, Floater) else None, source.installation
    own = record if installation.mooring.lines else record.drop_vars(LEVELS, errors="ignore")
    checks = MotionChecks(floater, reading, is_log=is_log(own, installation.sensors))
    return checks.check(estimate_motion(own, installation, smooths=False))


def run_estimator(
    estimator: Estimator, record: xr.Dataset, progress: Progress = silent, checked: CheckResult | None = None
) -> xr.Dataset:
    """Feed a whole record to a fresh estimator, and flag the rows that fail the checks, if those were made."""
    job, parts, done, checked = f"Tension by {estimator.declaration.method}", [], 0, checked or CheckResult()
    progress(job, 0)
    try:
        for chunk in chunks_of(record):
            parts.append(estimator.push(chunk))
            done += chunk.sizes["time"]
            progress(job, done / record.sizes["time"])
        result = xr.concat([*parts, estimator.finish()], "time").assign_coords(record.coords)
    except InputError as error:
        raise InputError(" ".join([f"{error}.", *(doubt.text for doubt in checked.doubts)]).rstrip(".")) from None
    if result[estimator.declaration.channels[0]].isnull().all():
        raise InputError("no row has all six motions")
    flags, fails = result["flag"].values, checked.flags(times_of(record)) > 0
    flags[fails] = [f"{flag};{Flag.INCONSISTENT.label}".lstrip(";") for flag in flags[fails]]
    doubts = {"doubts": "\n".join(f"{one.code}: {one.text}" for one in checked.doubts)} if checked.doubts else {}
    return result.assign_attrs({k: v for k, v in record.attrs.items() if k in ("source", "reference_point")} | doubts)


def predict_tension(
    record: xr.Dataset,
    source: Floater | TensionModel,
    *,
    method: str | None = None,
    ends: bool = False,
    reading: ReadOptions | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Estimate the tension in every line from a record of motion.

    Parameters
    ----------
    record : xarray.Dataset
        The six motions [m, rad] over `time` [s], or the log of the floater's sensors.
    source : Floater or TensionModel
        The floater whose mooring is modelled, or a model from `fit_tension` or `load_model`.
    method : {'physics', 'quasi-static'}, optional
        For a floater: dynamic lines, which is the default, or catenaries.
    ends : bool
        For a floater: whether to add the tension at the anchors and at the ends of segments.
    reading : ReadOptions, optional
        The options that the record was read with, which the remedy for a failed check then includes.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    xarray.Dataset
        For each row of the record: `tension_N` [N] at each fairlead, the ends `tension_N_low` and `tension_N_high`
        of its 90 % prediction interval if the method has one, and a `flag`. If the motion is in doubt, its attribute
        `doubts` has a line for each cause, which begins with its code.
    """
    with concerning(name_of(record)):
        estimator = estimator_for(record, source, method=method, ends=ends)
        return run_estimator(estimator, record, progress, check_record(record, source, reading))
