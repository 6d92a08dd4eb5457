"""Make the motion estimate of a whole record, and turn it back into a record."""

import numpy as np
import xarray as xr

from moorsense.errors import InputError, concerning
from moorsense.estimation.motion import MotionEstimate, MotionEstimator
from moorsense.estimation.observability import Observation
from moorsense.estimation.sampling import is_log, sampling_of
from moorsense.floater.description import UNDESCRIBED, Floater, Installation
from moorsense.records.channels import LEVELS, MOTIONS, UNCERTAINTIES, is_geographic
from moorsense.records.flags import labels
from moorsense.records.record import chunks_of, make_record, name_of


def estimate_motion(record: xr.Dataset, installation: Installation, *, smooths: bool = True) -> MotionEstimate:
    """Estimate the motion of a whole record. Unless it `smooths`, the `motion` is just the `measured` one."""
    sampling = sampling_of(record, installation)
    estimator = MotionEstimator(installation, sampling if smooths else sampling.as_measured(), looks_ahead=True)
    return MotionEstimate.joined([estimator.push(chunk) for chunk in (*chunks_of(record), None)])


def _check_signs_are_known(record: xr.Dataset, floater: Floater | None) -> None:
    if floater is None and is_log(record, UNDESCRIBED.sensors) and "telegrams" in record.attrs:
        raise InputError("telegrams have their sensor's own signs. Make motions of them with `moorsense fuse`")


def estimate_any_motions(record: xr.Dataset, floater: Floater | None) -> MotionEstimate:
    """Estimate the motion of a record that may lack some of the six, as one for the sea state may. Those are NaN."""
    _check_signs_are_known(record, floater)
    installation = floater.installation if floater else UNDESCRIBED
    if not (floater and is_log(record, installation.sensors)):
        absent = np.full(record.sizes["time"], np.nan)
        record = record.assign({name: ("time", absent) for name in MOTIONS if name not in record})
    record = record if installation.drafts else record.drop_vars(LEVELS, errors="ignore")
    return estimate_motion(record, installation, smooths=False)


def fuse(log: xr.Dataset, floater: Floater) -> xr.Dataset:
    """Turn what a floater's sensors logged into the six motions of its origin.

    Parameters
    ----------
    log : xarray.Dataset
        A sensor log, as `read_record` gives it. A record of six motions is only screened for spikes, jumps and
        frozen channels.
    floater : Floater
        The floater, with its `sensors` described.

    Returns
    -------
    xarray.Dataset
        For each row of the log: the motions [m, rad], `position_uncertainty` and `heave_uncertainty` [m], and a
        `flag`. The log's tensions and levels are kept. A motion that has no sensor is NaN.
    """
    with concerning(name_of(log)):
        estimate = estimate_motion(log, floater.installation, smooths=is_log(log, floater.sensors))
    known = np.where(estimate.observations == Observation.NO_SENSOR, np.nan, estimate.motion)
    motions = dict(zip(MOTIONS, known.T, strict=True))
    motions |= dict(zip(UNCERTAINTIES, (estimate.position_uncertainty, estimate.uncertainty[:, 2]), strict=True))
    rest = log.drop_vars([name for name in log if name in (*MOTIONS, *UNCERTAINTIES) or is_geographic(str(name))])
    attrs = {name: value for name, value in log.attrs.items() if name != "telegrams"}  # whose signs are gone
    return make_record(estimate.time, motions, **attrs).merge(rest).assign(flag=("time", labels(estimate.flags)))


def as_motions(record: xr.Dataset, floater: Floater | None) -> xr.Dataset:
    """Fuse a sensor log, with a row for each sample of its MRU. Any other record is returned as it is."""
    with concerning(name_of(record)):
        _check_signs_are_known(record, floater)
    if floater is None or not is_log(record, floater.sensors):
        return record
    return fuse(record, floater).isel(
        time=np.isfinite(record["roll" if floater.sensors.motion_unit else "latitude"].values)
    )
