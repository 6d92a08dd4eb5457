"""Identify the sensors' errors every few minutes, and run the smoother of each motion with what was found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from moorsense.arrays import Floats, Mask
from moorsense.estimation.fusion import mru_offset
from moorsense.estimation.identification import ErrorModel, Source, error_model
from moorsense.estimation.inference import LAGS, HullPrior, Inference
from moorsense.estimation.observability import Observation
from moorsense.estimation.regrid import lagrange
from moorsense.estimation.smoother import COARSE, Series, Smoother
from moorsense.estimation.spectra import FREQUENCY, spectrum_of
from moorsense.estimation.tilt import TiltAsPosition
from moorsense.floater.description import Installation
from moorsense.records.frames import LEVERS
from moorsense.sensors.causal_kernel import fresh_state, running_mean

_HIDDEN_WANDER = (2.0, 2.0, 1.0, 1.0, 1.0, 1.0)
"""The assumed ratio of each motion's wander to its white noise, where no accuracy is described."""
_SLOW_MEMORY = 15.0
"""[s]: the time constant of the two running means that leave the slow motion, with 1 % of a wave of 10 s."""
_FADE = 10.0
"""[s] over which one inference gives way to the next."""


@dataclass(frozen=True, eq=False)
class MotionErrors:
    """The spectra of the errors that are left in the estimate of the six motions."""

    density: Floats
    """(6, FREQUENCY) [m2/Hz, rad2/Hz]"""


NO_ERRORS = MotionErrors(np.zeros((6, len(FREQUENCY))))
"""The errors of rows that have no motion, or that were not smoothed."""


class Tracker:
    """Smooths the six motions, and infers those that have no sensor. `identify` begins each epoch.

    `lag` [s] is the longest time from a row to the last reading that it uses. `hull` is only called if it is needed.
    """

    def __init__(
        self, installation: Installation, sources: Sequence[Source], lag: float, hull: Callable[[], HullPrior | None]
    ) -> None:
        self._installation, self._sources, self._lag, self._hull = installation, sources, lag, cache(hull)
        self._smoothers: dict[int, Smoother] = {}
        self._used: dict[int, list[int]] = {}
        self._tilts: dict[int, tuple[TiltAsPosition, int]] = {}
        self._inference: Inference | None = None
        self._earlier: Inference | None = None
        self._start, self._errors = -math.inf, dict[tuple[float, ...], MotionErrors]()
        self._past_time, self._past, self._slow = np.empty(0), np.empty((0, 6)), [fresh_state(6), fresh_state(6)]

    def identify(
        self, start: float, windows: Sequence[Series], is_live: Sequence[bool], observations: Sequence[Observation]
    ) -> None:
        """Identify the models for the rows from `start` [s] on, from a window of each source's readings.

        Sources that are not live are left out.
        """
        spectra = [spectrum_of(w.time, w.values, s.step, s.rate) for s, w in zip(self._sources, windows, strict=True)]
        waves = slice(int(np.searchsorted(FREQUENCY, 0.05)), None)
        peaks = (
            one.density[waves].max(initial=0) * LEVERS[s.motion] ** 2
            for s, one in zip(self._sources, spectra, strict=True)
            if not s.derivative
        )
        largest, previous = max(peaks), self._smoothers
        self._smoothers, self._used, self._errors, self._start = {}, {}, {}, start
        self._tilts = {}
        for motion, lever in enumerate(LEVERS):
            if used := [k for k, source in enumerate(self._sources) if source.motion == motion and is_live[k]]:
                hidden = _HIDDEN_WANDER[motion]
                errors = [
                    error_model(self._sources[k], spectra[k], lever=lever, largest=largest, hidden=hidden) for k in used
                ]
                own, before = [windows[k] for k in used], previous.get(motion)
                self._used[motion] = used
                if motion < 2 and (by_tilt := self._by_tilt(windows, own[0], errors[0], observations)):
                    errors, own = [*errors, by_tilt], [*own, self._tilt_readings(motion, windows)]
                self._smoothers[motion] = Smoother(
                    errors, own, lever=lever, start=start, lag=self._lag, previous=before
                )
        self._earlier, self._inference = self._inference, None
        if set(observations) - {Observation.MEASURED, Observation.MRU_HEAVE}:
            self._inference = self._infer(windows, observations)

    def _by_tilt(
        self, windows: Sequence[Series], position: Series, gnss: ErrorModel, observations: Sequence[Observation]
    ) -> ErrorModel | None:
        """Identify slow tilt as a further source of a coarse position, if the hull is described."""
        motion = gnss.source.motion
        is_measured = observations[motion] is observations[4 - motion] is Observation.MEASURED
        if not (is_measured and gnss.wander > COARSE and (hull := self._hull()) and hull.tilt_ratios[motion]):
            return None
        tilt, source = TiltAsPosition(hull.tilt_ratios[motion]), [one.motion for one in self._sources].index(4 - motion)
        if errors := tilt.identify(windows[source], position, gnss, np.nan_to_num(self._sources[source].accuracy) ** 2):
            self._tilts[motion] = tilt, source
        return errors

    def _tilt_readings(self, motion: int, series: Sequence[Series]) -> Series:
        tilt, source = self._tilts[motion]
        return tilt.readings(series[source])

    def _infer(self, windows: Sequence[Series], observations: Sequence[Observation]) -> Inference:
        firsts = {m: windows[used[0]] for m, used in self._used.items() if not self._sources[used[0]].derivative}
        firsts = {motion: one for motion, one in firsts.items() if len(one) > 1}
        spans = np.array([one.time[[0, -1]] for one in firsts.values()] or [[0, 0]])
        seconds = spans[:, 0].max() + np.arange(max(spans[:, 1].min() - spans[:, 0].max(), 4))
        recent, noise = np.full((len(seconds), 6), np.nan), np.zeros((6, len(FREQUENCY)))
        for motion, one in firsts.items():
            errors = self._smoothers[motion].errors[0]
            recent[:, motion], noise[motion] = np.interp(seconds, one.time, one.values), errors.density(errors.wander)
        return Inference(observations, recent, noise, self._installation, self._hull())

    def at(
        self, time: Floats, horizons: Floats, series: Sequence[Series], rise: Floats, is_known: Mask
    ) -> tuple[Floats, Floats, np.ndarray]:
        """Estimate the next rows, each from the readings up to its horizon [s]. Only those that are known are wanted.

        Return the motions (rows, 6), the uncertainty (6,) of what was not observed, and each row's `MotionErrors`.
        """
        motion, bursts = np.zeros((len(time), 6)), np.ones((len(time), 6))
        for index, smoother in self._smoothers.items():
            own = [series[k] for k in self._used[index]]
            own += [self._tilt_readings(index, series)] if index in self._tilts else []
            motion[:, index], bursts[:, index] = smoother.at(time, horizons, own)
        motion[:, :2] -= mru_offset(self._installation.sensors, motion[:, 3:], rise)
        motion[~is_known] = np.nan
        levels = np.rint(np.log2(bursts) / 2).clip(0, 31)
        _, firsts, kinds = np.unique(levels @ 32.0 ** np.arange(6), return_index=True, return_inverse=True)
        errors = np.array([self._errors_at(tuple(4 ** levels[row])) for row in firsts])[kinds]
        if not self._inference:
            return motion, np.zeros(6), errors
        if self._inference.outputs.any() and (whole := np.isfinite(motion).all(axis=1)).any():
            motion[whole] += self._inferred(time[whole], motion[whole], self._inference)
        return motion, self._inference.uncertainty, errors

    def _errors_at(self, bursts: tuple[float, ...]) -> MotionErrors:
        if bursts not in self._errors:
            density = self._inference.density.copy() if self._inference else np.zeros((6, len(FREQUENCY)))
            for index, smoother in self._smoothers.items():
                density[index] += smoother.error_density(bursts[index])
            self._errors[bursts] = MotionErrors(density)
        return self._errors[bursts]

    def _inferred(self, time: Floats, motion: Floats, inference: Inference) -> Floats:
        """Return what is added to the next rows (rows, 6), from the motion so far."""
        slow = motion
        for state in self._slow:
            slow = running_mean(time, slow, _SLOW_MEMORY, state)
        known_time, known = np.append(self._past_time, time), np.vstack([self._past, motion])
        kept = max(np.searchsorted(known_time, time[-1] - LAGS[-1]) - 3, 0)
        self._past_time, self._past = known_time[kept:], known[kept:]
        earlier = [motion, *(lagrange(known_time, known, np.maximum(time - lag, known_time[0]), 4) for lag in LAGS[1:])]

        def added(by: Inference) -> Floats:
            return by.offset + slow @ by.slopes.T + np.einsum("lri,lij->rj", np.subtract(earlier, slow), by.taps)

        share = np.sin(np.pi / 2 * np.clip((time - self._start) / _FADE, 0, 1))[:, np.newaxis] ** 2
        is_fading = self._earlier and share[0] < 1 and (self._earlier.outputs == inference.outputs).all()
        return share * added(inference) + (1 - share) * added(self._earlier) if is_fading else added(inference)
