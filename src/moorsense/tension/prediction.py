"""Choose the estimator for a floater or a model, and run it on a whole record."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

import xarray as xr

from moorsense.checks.doubts import CheckResult
from moorsense.checks.motion import MotionChecks
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.records import estimate_motion
from moorsense.estimation.sampling import Sampling, is_log, sampling_of
from moorsense.floater.description import Floater
from moorsense.mooring.anchor_shifts import AnchorShifts
from moorsense.progress import Progress, silent
from moorsense.records.channels import LEVELS, LINE_ANGLES, is_on_a_line
from moorsense.records.flags import Flag
from moorsense.records.options import ReadOptions
from moorsense.records.record import check_measured, chunks_of, motions_of, name_of, times_of
from moorsense.simulation.prior import hull_prior
from moorsense.tension.current import statics_of
from moorsense.tension.estimator import Estimator, TensionEstimator, TensionMethod
from moorsense.tension.fusion.records import InstrumentedRecord, unexplained_doubts
from moorsense.tension.methods.physics import physics
from moorsense.tension.methods.quasi_static import QuasiStatic
from moorsense.tension.models import TensionModel
from moorsense.tension.tracking.wording import verdicts

FLOATER_METHODS: dict[str, Callable[..., TensionMethod]] = {"physics": physics, "quasi-static": QuasiStatic}
"""The methods that need only a mooring. The first is the default."""


def _estimator(
    source: Floater | TensionModel,
    sampling: Sampling,
    method: str | None,
    ends: bool,
    *,
    looks_ahead: bool,
    shifts: AnchorShifts | None = None,
) -> Estimator:
    """Make an estimator. Only dynamic lines need six motions to be smoothed, so other methods take them undelayed."""
    if isinstance(source, Floater):
        source.check_moored()
        method = method or next(iter(FLOATER_METHODS))
        if method not in FLOATER_METHODS:
            raise InputError(f"with a floater the method is {' or '.join(FLOATER_METHODS)}, not '{method}'")
        make_method: Callable[..., TensionMethod] = partial(FLOATER_METHODS[method], ends=ends)
        is_dynamic = method != "quasi-static"
        make_method = partial(make_method, shifts=shifts) if shifts else make_method
    elif ends or method not in (None, source.manifest.method):
        raise InputError(
            f"{argument('method')} and {argument('ends')} are for a floater. A model has its own method, and "
            "knows only the fairleads"
        )
    else:
        make_method, is_dynamic = source.method, source.has_line_model
    floater = source if isinstance(source, Floater) else None
    sampling = sampling if is_dynamic or sampling.is_log else sampling.as_measured()
    statics = statics_of(floater) if floater and is_dynamic and not shifts else None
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
    record: xr.Dataset,
    source: Floater | TensionModel,
    *,
    method: str | None = None,
    ends: bool = False,
    shifts: AnchorShifts | None = None,
) -> Estimator:
    """Make the estimator for a record. A model that has no lines has no sensors either, and takes only motions."""
    check_measured(record)
    if not source.installation.mooring.lines:
        motions_of(record)
    return _estimator(source, sampling_of(record, source.installation), method, ends, looks_ahead=True, shifts=shifts)


def checks_for(
    source: Floater | TensionModel, reading: ReadOptions | None = None, is_log: bool = False
) -> MotionChecks:
    """Make the checks of a floater, or those that a model can make with what it has kept of its floater."""
    if isinstance(source, Floater):
        return MotionChecks(source, reading, is_log=is_log)
    return MotionChecks.of_model(source.manifest.floater, source.installation, reading, is_log=is_log)


def check_record(record: xr.Dataset, source: Floater | TensionModel, reading: ReadOptions | None = None) -> CheckResult:
    """Check a record's motion against the physics of the source's floater."""
    installation = source.installation
    own = record if installation.mooring.lines else record.drop_vars(LEVELS, errors="ignore")
    checks = checks_for(source, reading, is_log(own, installation.sensors))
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


def instrumented(record: xr.Dataset, source: Floater | TensionModel, checked: CheckResult) -> InstrumentedRecord | None:
    """Return a record for tracking and fusing, if it has sensors on lines that the source has a description of."""
    has_sensors = any(is_on_a_line(str(name)) for name in record)
    if isinstance(source, Floater):
        return InstrumentedRecord(record, source.installation, statics_of(source), checked) if has_sensors else None
    lines = len(source.installation.mooring.lines)
    has_all = source.is_calibrated and make_estimator(source, step=0.2).declaration.lines == list(range(1, lines + 1))
    return InstrumentedRecord(record, source.installation, None, checked) if has_sensors and has_all else None


def run_with_sensors(
    record: xr.Dataset,
    source: Floater | TensionModel,
    checked: CheckResult,
    progress: Progress,
    *,
    cells: Collection[int],
    method: str | None = None,
    ends: bool = False,
) -> xr.Dataset:
    """Estimate a record's tension, and correct it by any inclinometers and by the load cells of the lines `cells`."""
    estimator = estimator_for(record, source, method=method, ends=ends)
    has_any = cells or any(name in record for name in LINE_ANGLES)
    sensors = instrumented(record, source, checked) if has_any and method != "quasi-static" else None
    if not (sensors and (measured := sensors.measurements(cells)).sensors):
        return run_estimator(estimator, record, progress, checked)
    tracked = sensors.tracked(measured)
    if isinstance(source, Floater) and (shifts := tracked.shifts.of_lines(estimator.declaration.lines)):
        estimator = estimator_for(record, source, method=method, ends=ends, shifts=shifts)
    checked = replace(checked, doubts=unexplained_doubts(checked.doubts, tracked))
    result = sensors.fused(run_estimator(estimator, record, progress, checked), tracked, measured)
    found = [*filter(None, [result.attrs.get("doubts")]), *map(": ".join, verdicts(tracked, record))]
    return result.assign_attrs({"doubts": "\n".join(found)} if found else {})


def predict_tension(
    record: xr.Dataset,
    source: Floater | TensionModel,
    *,
    method: str | None = None,
    ends: bool = False,
    load_cells: bool = False,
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
    load_cells : bool
        Whether the record's load cells correct the estimate of dynamic lines, as its inclinometers always do.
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
        cells = range(1, len(source.installation.mooring.lines) + 1) if load_cells else ()
        estimator_for(record, source, method=method, ends=ends)  # which refuses a record sooner than the checks do
        checked = check_record(record, source, reading)
        return run_with_sensors(record, source, checked, progress, cells=cells, method=method, ends=ends)
