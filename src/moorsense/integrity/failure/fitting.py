"""Fit the line-failure detector's model for a floater, from a campaign of its intact mooring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import scipy
import xarray as xr

from moorsense.arrays import Floats
from moorsense.campaign.store import Campaign
from moorsense.errors import InputError, concerning
from moorsense.estimation.records import estimate_motion
from moorsense.floater.body import matrix
from moorsense.floater.description import Floater, Installation
from moorsense.floater.drafts import at_draft
from moorsense.floater.fingerprint import HULL_PARTS, floater_fingerprint
from moorsense.integrity.failure.balance import Balance, Loads, LowFrequencyHull
from moorsense.integrity.failure.detector import FailureDetector
from moorsense.integrity.failure.evidence import load_variability, squared_distance
from moorsense.integrity.failure.low_frequency import MODES, REACH, STEP, LowFrequencyFilter, LowFrequencyMotion
from moorsense.integrity.failure.model import FailureModel
from moorsense.integrity.failure.steps import HORIZONS, SKIPPED, Steps, Windows, outer
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import lever_matrix
from moorsense.records.record import times_of, usual_step
from moorsense.sensors.description import WANDER_TIME
from moorsense.sensors.level_tables import with_levels
from moorsense.simulation.forcing import AIR_DENSITY
from moorsense.simulation.response import linear_response

USUAL_ACCURACY = np.array([0.05, 0.05, 0.05, *np.radians([0.02, 0.02, 0.1])])
"""The accuracy [m, rad] assumed for sensors that the floater does not describe: a good MRU and corrected GNSS."""
FEWEST_RUNS, _MOST_RUNS, _SHORTEST_RUN = 10, 500, 3600.0
"""The runs that a fit needs and that it uses, by our own choice, and their least length [s]: the variability's hour."""
_LEAST_THRESHOLD, _MARGIN = 10.0, 2.0
"""The least log odds for an alarm, and their margin over the highest in the intact campaign. Our own choices."""
_LEAST_DAMPING = 0.1
"""The share of critical damping that stands in for viscous drag. Our own choice."""
_SQUALL_SPEED, _SQUALL_UNEVENNESS = 20.0, 0.3
"""A squall's wind speed [m/s], and the relative scatter of its load between windage areas. Our own choices."""
_JOB = "Calibrating the detector"


def accuracy_of(floater: Floater) -> Floats:
    """Return the accuracy [m, rad] of each of the six motions: as described, or else the usual one."""
    described = floater.sensors.quality.accuracies
    return np.where(np.isnan(described), USUAL_ACCURACY, described)


def with_errors(record: xr.Dataset, accuracy: Floats, random: np.random.Generator) -> xr.Dataset:
    """Add sensor errors: a first-order Gauss-Markov process of this accuracy (6,), and white noise of a third of it."""
    kept = np.exp(-usual_step(times_of(record)) / WANDER_TIME)
    innovations, white = random.normal(size=(2, 6, record.sizes["time"]))
    innovations[:, 1:] *= np.sqrt(1 - kept**2)
    errors = accuracy[:, np.newaxis] * (scipy.signal.lfilter([1], [1, -kept], innovations) + white / 3)
    return record.assign({name: record[name] + error for name, error in zip(MOTIONS, errors, strict=True)})


def low_frequency_motion(record: xr.Dataset, installation: Installation) -> LowFrequencyMotion:
    """Return the low-frequency motion of a whole record."""
    return LowFrequencyFilter(installation).push(estimate_motion(record, installation, smooths=False))


def measured_motion(
    record: xr.Dataset, floater: Floater, draft: float | None, random: np.random.Generator
) -> LowFrequencyMotion:
    """Return the low-frequency motion of a run at a draft [m], as the floater's sensors would measure it."""
    record = with_errors(record, accuracy_of(floater), random)
    return low_frequency_motion(with_levels(record, draft=draft), floater.installation)


def _low_frequency_hull(floater: Floater, rise: float, progress: Progress) -> LowFrequencyHull:
    response, lever = linear_response(floater, progress=progress), lever_matrix((0, 0, -rise))[:, MODES]
    model = response.model
    mass = model.mass + model.member_added_mass + model.coefficients.radiation(np.zeros(1))[0][0]
    damping = model.damping(response.stiffness, at_least=_LEAST_DAMPING)
    restoring = model.restoring + matrix(model.body.stiffness_si)
    m, b, c = ((lever.T @ one @ lever).tolist() for one in (mass, damping, restoring))
    return LowFrequencyHull(rise=rise, mass=m, damping=b, restoring=c, static_load=(model.static_load @ lever).tolist())


def _squall_covariance(floater: Floater, rise: float) -> Floats:
    """Return the covariance (5, 5) of the load of a sudden wind from any direction, or of a rotor's start or stop."""
    assert floater.body
    covariance, rotor, pressure = np.zeros((5, 5)), floater.body.rotor, 0.5 * AIR_DENSITY * _SQUALL_SPEED**2

    def unit_loads(point: Sequence[float]) -> Floats:
        """Return the loads (2, 5) of unit forces along x and y at a point."""
        return lever_matrix(np.subtract(point, (0, 0, rise)))[:2, MODES]

    winds = np.reshape([pressure * np.diag([a.x, a.y]) @ unit_loads(a.point) for a in floater.body.windage], (-1, 2, 5))
    if rotor:
        covariance = outer(unit_loads(rotor.hub) * max(thrust for _, thrust in rotor.thrust) / 2).sum(axis=0)
    return covariance + outer(winds.sum(axis=0)).sum(axis=0) + _SQUALL_UNEVENNESS**2 * outer(winds).sum(axis=(0, 1))


def _runs(campaign: Campaign, floater: Floater, seed: int, progress: Progress) -> Iterator[LowFrequencyMotion]:
    """Yield the low-frequency motion of each finished run, as the floater's sensors would measure it."""
    runs, random = campaign.runs.query("state == 'done'").head(_MOST_RUNS), np.random.default_rng(seed)
    if campaign.attrs["floater"] != floater.name:
        raise InputError(f"the campaign is of {campaign.attrs['floater']}, not of {floater.name}. Give that floater")
    if len(runs) < FEWEST_RUNS or np.ptp(times_of(campaign.record(runs.index[0]))) < _SHORTEST_RUN - REACH:
        raise InputError(f"the detector needs at least {FEWEST_RUNS} finished runs of {_SHORTEST_RUN:,.0f} s or more")
    for done, (run, draft) in enumerate(zip(runs.index, runs["draft"], strict=True), 1):
        yield measured_motion(campaign.record(run), floater, draft if draft > 0 else None, random)
        progress(_JOB, 0.5 * done / len(runs))


def _usual_scatter(runs: Sequence[Loads]) -> Floats:
    """Return the usual covariance of the load's change in a minute: the median sizes, with the mean correlations."""
    last = Steps.joined([Windows(run).steps(np.array([len(run)]), HORIZONS[0]) for run in runs])
    sizes = np.sqrt(np.diagonal(last.scatter, axis1=1, axis2=2))
    usual = np.median(sizes / np.sqrt(last.count[:, np.newaxis]), axis=0)
    return np.mean(last.scatter / outer(sizes), axis=0) * outer(usual)


def _step_variance(runs: Sequence[Loads], horizon: int, usual: Floats) -> float:
    """Return the variance of a step of this horizon over that of the change in a minute, by matching medians."""
    ends = np.arange(2 * horizon + SKIPPED, len(runs[0]) + 1, horizon)
    steps = Steps.joined([Windows(run).steps(ends[ends <= len(run)], horizon) for run in runs])
    return float(np.median(squared_distance(steps.size, load_variability(steps, usual))) / scipy.stats.chi2.median(5))


def fit_failure(campaign: Campaign, floater: Floater, *, seed: int = 0, progress: Progress = silent) -> FailureModel:
    """Fit the line-failure detector for a floater.

    The hull's matrices come from the floater, and the statistics of the environmental load from the campaign. To set
    the threshold, the detector then watches all the runs end to end, with an hour's gap at each change of weather.

    Parameters
    ----------
    campaign : Campaign
        At least 10 finished runs of an hour or more, of this floater with its mooring intact.
    floater : Floater
        The floater, with a body and a hull.
    seed : int
        The seed of the sensor errors that are added to the runs.
    progress : callable, optional
        A function that is called with the name of a job and the share of it that is done.

    Returns
    -------
    FailureModel
        The model for `assess`, the monitor and `try_detector`. Its `save` method writes a model file.
    """
    with concerning(campaign.path):
        runs = list(_runs(campaign, floater, seed, progress))
    return fitted_on(floater, runs, campaign.attrs["plan_sha256"], progress)


def fitted_on(floater: Floater, runs: Sequence[LowFrequencyMotion], source: str, progress: Progress) -> FailureModel:
    """Fit the model on the measured motion of runs with an intact mooring. `source` is a hash of what made those."""
    afloat = {floater.drafts[0] - draft: at_draft(floater, draft) for draft in floater.drafts} or {0.0: floater}
    hulls = [_low_frequency_hull(one, rise, progress) for rise, one in afloat.items()]
    loads = [Balance(floater.mooring, hulls).push(run) for run in runs]
    usual = _usual_scatter(loads)
    model = FailureModel(
        floater=floater.name,
        hull_fingerprint=floater_fingerprint(floater, HULL_PARTS),
        fairleads=tuple(line.fairlead for line in floater.mooring.lines),
        turret=floater.mooring.turret,
        hulls=tuple(hulls),
        usual_scatter=usual.tolist(),
        step_variances=tuple(_step_variance(loads, horizon, usual) for horizon in HORIZONS),
        climate=np.mean([outer(run.environmental.mean(axis=0)) for run in loads], axis=0).tolist(),
        squall=np.mean([_squall_covariance(one, rise) for rise, one in afloat.items()], axis=0).tolist(),
        threshold=_LEAST_THRESHOLD,
        campaign_sha256=source,
        campaign_hours=sum(STEP * len(run) for run in runs) / 3600,
    ).with_current(floater)
    detector, start = FailureDetector(floater.installation, model.model_copy(update={"threshold": np.inf})), 0.0
    for done, run in enumerate(runs, 1):
        detector.push(replace(run, time=run.time - run.time[0] + start))
        start += STEP * len(run) + _SHORTEST_RUN
        progress(_JOB, 0.5 + 0.5 * done / len(runs))
    return model.model_copy(update={"threshold": float(max(_LEAST_THRESHOLD, detector.highest + _MARGIN))})
