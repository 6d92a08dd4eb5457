"""Choose a sea-state method, and estimate the sea state in each half hour of a record."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import xarray as xr

from moorsense.checks.doubts import Doubt
from moorsense.checks.motion import MotionChecks
from moorsense.errors import InputError, argument, concerning
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.records import estimate_any_motions
from moorsense.estimation.sampling import is_log
from moorsense.floater.description import UNDESCRIBED, Floater
from moorsense.floater.drafts import at_draft
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.floater.loading import load_floater
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.records.flags import Flag
from moorsense.records.options import ReadOptions
from moorsense.records.record import make_record, name_of, timestamps_at
from moorsense.seastate.directional import compass_spectra
from moorsense.seastate.estimates import INTERVAL_ENDS, MAIN, OF_PARTS, WindowEstimate, WindowEstimator
from moorsense.seastate.filtered_heave import WithHeaveFilter
from moorsense.seastate.inversion.estimator import RAO_METHODS, RaoEstimator, has_height
from moorsense.seastate.model import SPECTRAL, ModelEstimator, SeaStateModel
from moorsense.seastate.shipped import shipped_model
from moorsense.seastate.windows import WINDOW, Window, at_face_value, recorded_modes, windows
from moorsense.sensors.description import Sensors

METHODS = (SPECTRAL, *RAO_METHODS)
"""The methods that take a floater, with the most accurate first."""
_MOSTLY_WAVES = 0.7
"""The waves' share of the motion below which a model's `misfit` is put down to wind, which it has not learnt."""
_NEAR_DRAFT = 0.05
"""The share of a described draft within which its RAOs are taken to hold. This project's own choice."""


class _ModelWithRaoFallback(ModelEstimator):
    """A floater's shipped model, which hands a window that is unlike its training to the floater's RAOs."""

    def __init__(self, model: SeaStateModel, heading: float | None, fallback: Callable[[], RaoEstimator]) -> None:
        super().__init__(model, heading)
        self._fallback = fallback

    def estimate(self, window: Window) -> WindowEstimate:
        """Estimate the sea state in one window. The model's warnings about the motion carry over to the RAOs' row."""
        if window.antenna:
            return self._fallback().estimate(window)
        by_model = super().estimate(window)
        if {"misfit", "out-of-range"}.isdisjoint(by_model.flags):
            return by_model
        by_raos = self._fallback().estimate(window)
        carried = ("misfit", "short-waves") if by_raos.wave_share > _MOSTLY_WAVES else ("short-waves",)
        warnings = [flag for flag in by_model.flags if flag in carried and flag not in by_raos.flags]
        return replace(by_raos, flags=[*by_raos.flags, *warnings]) if by_raos.figures else by_model


def methods_for(floater: Floater) -> tuple[str, ...]:
    """List the methods that a floater can use, with the most accurate first."""
    return METHODS if shipped_model(floater) else METHODS[1:]


class _LazyRaos:
    """Makes a floater's `RaoEstimator` when it is first called. Unlike a cached function, it can go to a worker."""

    def __init__(self, floater: Floater, method: str, progress: Progress) -> None:
        self._make: Callable[[], RaoEstimator] | RaoEstimator = partial(RaoEstimator, floater, method, progress)

    def __call__(self) -> RaoEstimator:
        if not isinstance(self._make, RaoEstimator):
            self._make = self._make()
        return self._make


def floater_estimator(floater: Floater, method: str | None = None, progress: Progress = silent) -> WindowEstimator:
    """Make a floater's estimator for a method. The default is its shipped model, if it has one, and then its RAOs."""
    if method not in (None, *METHODS):
        raise InputError(f"the method is one of {', '.join(METHODS)}, not '{method}'. Or give {argument('model')}")
    model = shipped_model(floater) if method in (None, SPECTRAL) else None
    if method == SPECTRAL and not model:
        raise InputError(
            f"no {SPECTRAL} model comes with {floater.name} as it is described here. Make one from the floater with "
            f"`moorsense seastate fit`, and give that as {argument('model')}"
        )
    raos = _LazyRaos(floater, method if method in RAO_METHODS else METHODS[1], progress)
    if not model:
        return raos() if floater.raos == "surface" else WithHeaveFilter(raos(), raos)
    own = ModelEstimator(model, floater.heading) if method else _ModelWithRaoFallback(model, floater.heading, raos)
    return WithHeaveFilter(own, raos)


def check_motions(estimator: WindowEstimator, recorded: list[int]) -> list[int]:
    """Return the indices of the recorded motions that an estimator uses, or refuse a record with too few."""
    modes = [mode for mode in estimator.modes if mode in recorded]
    if estimator.method in RAO_METHODS and has_height(modes):
        return modes
    if missing := [MOTIONS[mode] for mode in (estimator.needed if modes else estimator.modes) if mode not in modes]:
        wanted = (" and " if estimator.needed else " or ").join(missing)
        remedy = argument("columns", "COLUMN", key=missing[0])
        raise InputError(f"{estimator.method} needs {wanted}. Name its column with {remedy}")
    return modes


def _expects_no_drift(floater: Floater | None, model: SeaStateModel | None) -> bool:
    """Tell whether high-passed motion is normal: on a wave buoy, and for a model that learnt only from records."""
    if not model:
        return bool(floater and floater.raos == "surface")
    learnt = model.manifest.floaters
    return floater_fingerprint(load_floater("buoy")) in learnt if learnt else not model.manifest.simulated


def seastates_of(
    motion: MotionEstimate,
    floater: Floater | None = None,
    *,
    model: SeaStateModel | None = None,
    method: str | None = None,
    spectra: bool = False,
    sensors: Sensors | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Estimate the sea state in each half hour of a motion estimate, as `predict_seastate` does for a record.

    A window with a logged draft takes the floater at its described draft that is nearest to the window's median.
    `sensors` are the floater's, for a `model`. No consistency check is run: rows that are flagged as having failed one
    make their window `inconsistent`.
    """
    if (floater is None) == (model is None) or (model and method):
        raise InputError(f"give either {argument('floater')}, with any {argument('method')}, or {argument('model')}")
    if spectra and (model or method == SPECTRAL):
        raise InputError(f"directional spectra need {argument('floater')}, and the method {' or '.join(RAO_METHODS)}")
    method, drafts = method or (METHODS[1] if spectra else None), list(floater.drafts if floater else ())

    @cache
    def estimator_at(draft: float | None) -> WindowEstimator:
        if model:
            own = ModelEstimator(model, model.manifest.heading_rad)
            return WithHeaveFilter(own, None) if model.manifest.simulated else own
        assert floater
        return floater_estimator(floater if draft is None else at_draft(floater, draft), method, progress)

    def estimate(window: Window) -> WindowEstimate:
        if math.isnan(draft := window.draft) or not drafts:
            return estimator.estimate(window)
        nearest = min(drafts, key=lambda described: abs(described - draft))
        found = estimator_at(None if nearest == drafts[0] else nearest).estimate(window)
        is_learnt = found.method == SPECTRAL and min(drafts) <= draft <= max(drafts)
        is_near = abs(draft - nearest) <= _NEAR_DRAFT * nearest
        return found if is_near or is_learnt else replace(found, flags=[*found.flags, "other-draft"])

    motion = at_face_value(motion) if _expects_no_drift(floater, model) else motion
    estimator, recorded = estimator_at(None), recorded_modes(motion)
    modes = check_motions(estimator, recorded)
    if 5 in recorded and not (floater and floater.raos == "surface"):  # yaw turns the window, used or not
        modes = sorted({*modes, 5})
    estimates, job = [], f"Sea state by {estimator.method}"
    for window in windows(motion, modes, floater.sensors if floater else sensors):
        if window.antenna and (model or method == SPECTRAL):
            raise InputError(
                f"without an MRU, the log has the antenna's motion, and {estimator.method} has learnt the origin's. "
                f"Use the method {METHODS[1]}"
            )
        estimates.append(estimate(window))
        progress(job, min((window.middle + WINDOW - motion.time[0]) / np.ptp(motion.time), 1))
    progress(job, 1)
    names = (*MAIN, *INTERVAL_ENDS, *(OF_PARTS if estimator.method == SPECTRAL else ()))
    figures = {name: np.array([e.figures.get(name, math.nan) for e in estimates]) for name in names}
    result = make_record(np.array([e.middle for e in estimates]), figures, method=estimator.method)
    result["flag"] = "time", np.array([";".join(e.flags) for e in estimates], dtype=object)
    result["estimated_by"] = "time", np.array([e.method for e in estimates], dtype=object)
    if spectra:
        result["efth"] = compass_spectra([e.spectrum for e in estimates], [e.heading for e in estimates])
    return result


def _concerns_sea(doubt: Doubt, result: xr.Dataset) -> bool:
    """Tell whether a doubt is a failed check, or the reason why a half hour is `unobserved`."""
    is_left_out = any(Flag.UNOBSERVED.label in flag for flag in result["flag"].values)
    return doubt.is_inconsistent or (is_left_out and doubt.code in ("input-constant", "input-high-passed"))


def predict_seastate(
    record: xr.Dataset,
    floater: Floater | None = None,
    *,
    model: SeaStateModel | None = None,
    method: str | None = None,
    spectra: bool = False,
    reading: ReadOptions | None = None,
    progress: Progress = silent,
) -> xr.Dataset:
    """Estimate the sea state in each half hour of a record.

    Parameters
    ----------
    record : xarray.Dataset
        Any of the six motions [m, rad] over `time` [s], or the log of the floater's sensors.
    floater : Floater, optional
        The floater that it was taken on. Give either this or a `model`.
    model : SeaStateModel, optional
        A model from `fit_seastate` or `load_seastate_model`.
    method : {'spectral', 'bayesian', 'parametric'}, optional
        For a floater. The default is the first that it has.
    spectra : bool
        Whether to add `efth` [m2/Hz/deg], the directional spectrum in the form that wavespectra uses.
    reading : ReadOptions, optional
        The options that the record was read with, which the remedy for a failed check then includes.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done.

    Returns
    -------
    xarray.Dataset
        A row at the middle of each half hour, with `hs` [m], `tp` [s], `wave_from` [rad] and the other columns of
        docs/sea-state.md. If the motion is in doubt, its attribute `doubts` has a line for each cause, which begins
        with its code.
    """
    with concerning(name_of(record)):
        motion = estimate_any_motions(record, floater)
        checks = MotionChecks(floater, reading, is_log=bool(floater and is_log(record, floater.sensors)))
        if model:
            checks = MotionChecks.of_model(model.manifest.floater, UNDESCRIBED, reading, is_log=False)
        checked = checks.check(motion)
        motion = replace(motion, flags=motion.flags | checked.flags(motion.time))
        result = seastates_of(motion, floater, model=model, method=method, spectra=spectra, progress=progress)
    if doubts := [f"{doubt.code}: {doubt.text}" for doubt in checked.doubts if _concerns_sea(doubt, result)]:
        result.attrs["doubts"] = "\n".join(doubts)
    result = result.assign_coords(timestamps_at(record, result["time"].values))
    return result.assign_attrs({k: v for k, v in record.attrs.items() if k in ("source", "reference_point")})
