"""Between a floater's motion and what its sensors log."""

import numpy as np
import xarray as xr

from moorsense.errors import InputError, concerning
from moorsense.floater.description import Floater, Installation
from moorsense.records.channels import MOTIONS, UNCERTAINTIES, is_geographic
from moorsense.records.flags import labels
from moorsense.records.record import chunks_of, make_record, name_of, times_of, usual_step
from moorsense.sensors.description import Sensors
from moorsense.sensors.feed import check_log, is_log
from moorsense.sensors.screening import Samples
from moorsense.sensors.simulated_log import simulated_log


def step_of(record: xr.Dataset, installation: Installation) -> float | None:
    """[s] between the rows of a record of six motions. None for a sensor log, which is checked."""
    if not is_log(record, installation.sensors):
        return usual_step(times_of(record))
    check_log(record, installation.sensors, installation.heading, installation.drafts)
    return None


def fuse(log: xr.Dataset, floater: Floater) -> xr.Dataset:
    """The motions of the origin, their uncertainties and a `flag`, for each row of a log. Tensions and levels are kept.

    A record of six motions only has its spikes, jumps and frozen stretches taken out.
    """
    with concerning(name_of(log)):
        feed = floater.installation.feed(step_of(log, floater.installation))
        rows = Samples.joined([feed.at_the_waterline(chunk)[0] for chunk in (*chunks_of(log), None)])
    motions = {name: values for name, values in zip(MOTIONS, rows.values.T, strict=True) if np.isfinite(values).any()}
    motions |= dict(zip(UNCERTAINTIES, (rows.doubt[:, :2].max(axis=1), rows.doubt[:, 2]), strict=True))
    rest = log.drop_vars([name for name in log if name in (*MOTIONS, *UNCERTAINTIES) or is_geographic(str(name))])
    attrs = {name: value for name, value in log.attrs.items() if name != "telegrams"}  # whose signs are gone
    return make_record(rows.time, motions, **attrs).merge(rest).assign(flag=("time", labels(rows.flags)))


def as_motions(record: xr.Dataset, floater: Floater | None) -> xr.Dataset:
    """A sensor log is fused and gets a row for each sample of its motion unit. Any other record stays as it is."""
    if floater is None and is_log(record, Sensors()) and "telegrams" in record.attrs:
        raise InputError(
            f"{name_of(record)}: telegrams have their sensor's signs. Make motions of them with `moorsense fuse`"
        )
    if floater is None or not is_log(record, floater.sensors):
        return record
    return fuse(record, floater).isel(time=np.isfinite(record["roll"].values))


def sensor_log(record: xr.Dataset, floater: Floater, *, seed: int = 0) -> xr.Dataset:
    """What the floater's sensors would log of a record's motion and tension."""
    draft = next(iter(floater.installation.drafts), None)
    return simulated_log(record, floater.sensors, heading=floater.heading, draft=draft, seed=seed)
