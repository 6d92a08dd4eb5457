"""A sea state for each half hour of a record."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.errors import InputError, concerning
from moorsense.floater.description import Floater
from moorsense.progress import Progress, silent
from moorsense.records.channels import MOTIONS
from moorsense.records.record import make_record, name_of, times_of, timestamps_at, usual_step
from moorsense.seastate.bayesian import bayesian
from moorsense.seastate.cross_spectra import CrossSpectra, cross_spectra
from moorsense.seastate.directional import DirectionalSpectrum, compass_spectra
from moorsense.seastate.likelihood import Likelihood
from moorsense.seastate.parametric import parametric
from moorsense.seastate.response_model import ResponseModel, floater_raos, response_model
from moorsense.seastate.windows import WINDOW, Window, windows

METHODS: dict[str, Callable[[ResponseModel, CrossSpectra, Sequence[int]], Floats]] = {
    "bayesian": bayesian,
    "parametric": parametric,
}
"""The first is the default."""
_LEVERS = np.array([1, 1, 1, 50, 50, 50])  # m/rad: makes angles comparable with translations
_FELT = 0.05  # m of motion for each metre of wave
_SATURATED = 0.0081 * 9.81**2  # Phillips: times the fifth power of frequency, the density of a fully grown sea
_IMPOSSIBLE = 12.0  # times that density, at which waves would long have broken
_STIRRED = 0.01  # m of motion for each metre of wave, below which RAOs are not trusted
_ABOVE_NOISE = 5.0
_FEWEST_BANDS = 8
_MISFIT = 0.15  # chance leaves about 0.04, and a motion with the wrong sign 0.4 or more


@dataclass(frozen=True, kw_only=True)
class WindowEstimate:
    middle: float
    """[s]"""
    flags: Sequence[str]
    spectrum: DirectionalSpectrum | None = None
    has_direction: bool = False
    heading: float = math.nan
    """The compass bearing [rad] of the bow, on average."""

    @property
    def figures(self) -> dict[str, float]:
        hs, tp = (self.spectrum.hs, self.spectrum.tp) if self.spectrum else (math.nan, math.nan)
        relative = self.spectrum.wave_relative if self.spectrum and self.has_direction else math.nan
        return {
            "hs": hs,
            "tp": tp,
            "wave_from": (math.pi + self.heading - relative) % math.tau,
            "wave_relative": relative,
        }


def _bands_seen(model: ResponseModel, measured: CrossSpectra, modes: Sequence[int]) -> int:
    """How many, from the lowest, until even a fully grown sea would hardly stir the hull, or not show in the noise."""
    if model.follows_surface:
        return len(model.frequency)
    gain = model.gain[:, modes]
    clarity = _SATURATED / model.frequency**5 * np.sum(gain**2 / (measured.noise + 1e-30), axis=1)
    seen = (np.linalg.norm(gain * _LEVERS[modes], axis=1) > _STIRRED) & (clarity > _ABOVE_NOISE)
    return int(np.flatnonzero(seen).max(initial=-1)) + 1


def _with_tail(density: Floats, model: ResponseModel) -> DirectionalSpectrum:
    """Over all the model's bands. Above those seen, the sea falls as the fifth power, and is at most fully grown."""
    frequency, seen = model.frequency, len(density)
    last = np.mean(density[-2:] * frequency[seen - 2 : seen, np.newaxis] ** 5, axis=0)
    tail = np.outer(frequency[seen:] ** -5, last * min(_SATURATED / (last.sum() + 1e-30), 1))
    return DirectionalSpectrum(frequency=frequency, widths=model.widths, density=np.vstack([density, tail]))


def _is_mostly_unfelt(spectrum: DirectionalSpectrum, model: ResponseModel, seen: int, modes: Sequence[int]) -> bool:
    """Whether half of the sea lies in waves that barely move the hull, or could lie in those that are not seen."""
    felt = np.linalg.norm((model.gain * _LEVERS)[:, modes], axis=1) > _FELT
    felt[seen:] = False
    hidden = 0 if model.follows_surface else _SATURATED / (4 * model.frequency[seen - 1] ** 4)
    return bool(max(spectrum.variances[~felt].sum() + spectrum.tail, hidden) > spectrum.variances[felt].sum())


class SeaStateEstimator:
    """A floater's RAOs, ready for any number of records."""

    def __init__(self, floater: Floater, *, method: str | None = None, progress: Progress = silent) -> None:
        self.method = method or next(iter(METHODS))
        if self.method not in METHODS:
            raise InputError(f"the method is {' or '.join(METHODS)}, not '{method}'")
        self._floater, self._raos = floater, floater_raos(floater, progress)
        self._models: dict[float, ResponseModel] = {}

    def estimate(self, record: xr.Dataset, progress: Progress = silent) -> list[WindowEstimate]:
        with concerning(name_of(record)):
            time, estimates = times_of(record), list[WindowEstimate]()
            if (step := max(usual_step(time), 0.1)) not in self._models:
                self._models[step] = response_model(
                    self._raos, step=step, follows_surface=self._floater.raos == "surface"
                )
            model = self._models[step]
            modes = [mode for mode in model.modes if MOTIONS[mode] in record and record[MOTIONS[mode]].notnull().any()]
            if 2 not in modes:
                raise InputError("sea state needs heave. Name its column with --map heave=COLUMN")
            for window in windows(record, modes):
                estimates.append(self._estimate(window, model))
                progress(f"Sea state by {self.method}", min((window.middle + WINDOW - time[0]) / np.ptp(time), 1))
            progress(f"Sea state by {self.method}", 1)
        return estimates

    def _estimate(self, window: Window, model: ResponseModel) -> WindowEstimate:
        modes, flags = list(window.modes), list(window.flags)
        measured = cross_spectra(window, model.edges) if window.is_usable and 2 in modes else None
        if measured is None or "turning" in flags:
            return WindowEstimate(middle=window.middle, flags=flags)
        flags += ["jumps"] if measured.had_jumps else []
        seen, power = _bands_seen(model, measured, modes), np.diagonal(measured.density, axis1=1, axis2=2).real
        if seen < _FEWEST_BANDS or (power < _ABOVE_NOISE * measured.noise).all():
            return WindowEstimate(middle=window.middle, flags=[*flags, "short-waves"])
        problem = model.first(seen), measured.first(seen), modes
        density = METHODS[self.method](*problem)
        spectrum = _with_tail(density, model)
        if (spectrum.density.sum(axis=1) * spectrum.frequency**5).max() > _IMPOSSIBLE * _SATURATED:
            return WindowEstimate(middle=window.middle, flags=[*flags, "misfit"])
        flags += ["misfit"] if Likelihood(*problem, faintest=0.02).misfit(density) > _MISFIT else []
        flags += ["short-waves"] if _is_mostly_unfelt(spectrum, model, seen, modes) else []
        # Heave against a motion along the hull tells bow from stern, and against one across it, port from starboard.
        has_direction = bool({0, 4} & set(modes) and {1, 3} & set(modes))
        if not has_direction:
            flags.append("few-motions")
        heading = math.nan if self._floater.heading is None else self._floater.heading - window.mean_yaw
        return WindowEstimate(
            middle=window.middle, flags=flags, spectrum=spectrum, has_direction=has_direction, heading=heading
        )


def predict_seastate(
    record: xr.Dataset,
    floater: Floater,
    *,
    method: str | None = None,
    spectra: bool = False,
    progress: Progress = silent,
) -> xr.Dataset:
    """A row at the middle of each half hour: `hs`, `tp`, `wave_from`, `wave_relative` and `flag`.

    `spectra` adds `efth`, the directional spectrum in the form that wavespectra uses.
    """
    estimator = SeaStateEstimator(floater, method=method, progress=progress)
    estimates = estimator.estimate(record, progress)
    time, figures = np.array([e.middle for e in estimates]), [e.figures for e in estimates]
    result = make_record(
        time, {name: np.array([f[name] for f in figures]) for name in figures[0]}, method=estimator.method
    )
    result["flag"] = "time", np.array([";".join(e.flags) for e in estimates], dtype=object)
    if spectra:
        result["efth"] = compass_spectra(
            [e.spectrum if e.has_direction else None for e in estimates], [e.heading for e in estimates]
        )
    result = result.assign_coords(timestamps_at(record, time))
    return result.assign_attrs({k: v for k, v in record.attrs.items() if k in ("source", "reference_point")})
