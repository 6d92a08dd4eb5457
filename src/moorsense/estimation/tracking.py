"""Run the smoother of each motion with the errors that were identified for the epoch, and add what is inferred."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from moorsense.arrays import Floats, Mask
from moorsense.estimation.fusion import mru_offset
from moorsense.estimation.inference import LAGS, HullPrior, Inference
from moorsense.estimation.observability import Observation
from moorsense.estimation.regrid import lagrange
from moorsense.estimation.smoothing.identification import MotionSource, error_model
from moorsense.estimation.smoothing.smoother import COARSE, Smoother, SourceSeries
from moorsense.estimation.smoothing.spectra import FREQUENCY, spectrum_of
from moorsense.estimation.smoothing.witnesses import DriftWitness, TiltWitness, Witness
from moorsense.floater.description import Installation
from moorsense.records.frames import LEVERS, rotate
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
    """(6, FREQUENCY) [m2/Hz, rad2/Hz]. Those of the translations are at `Sensors.pivot`."""


NO_ERRORS = MotionErrors(np.zeros((6, len(FREQUENCY))))
"""The errors of rows that have no motion, or that were not smoothed."""


@dataclass(frozen=True, kw_only=True)
class _Track:
    """One motion's smoother, with the indices of its sources, and the witnesses that follow those."""

    smoother: Smoother
    used: Sequence[int]
    witnesses: Sequence[Witness]


def _readings(used: Sequence[int], witnesses: Sequence[Witness], series: Sequence[SourceSeries]) -> list[SourceSeries]:
    """Pick a motion's readings out of those of all sources."""
    return [*(series[k] for k in used), *(witness.readings(series[witness.of]) for witness in witnesses)]


class Tracker:
    """Smooths the six motions, and infers those that have no sensor. `identify` begins each epoch.

    `lag` [s] is the longest time from a row to the last reading that it uses. `hull` is only called if it is needed.
    """

    def __init__(
        self,
        installation: Installation,
        sources: Sequence[MotionSource],
        lag: float,
        hull: Callable[[], HullPrior | None],
    ) -> None:
        self._installation, self._sources, self._lag, self._hull = installation, sources, lag, cache(hull)
        self._tracks: dict[int, _Track] = {}
        self._inference: Inference | None = None
        self._earlier: Inference | None = None
        self._start, self._errors = -math.inf, dict[tuple[float, ...], MotionErrors]()
        self._past_time: Floats = np.empty(0)
        self._past: Floats = np.empty((0, 6))
        self._slow = [fresh_state(6), fresh_state(6)]

    def identify(
        self,
        start: float,
        windows: Sequence[SourceSeries],
        is_live: Sequence[bool],
        observations: Sequence[Observation],
    ) -> None:
        """Identify the models for the rows from `start` [s] on, from a window of each source's readings.

        Sources that are not live are left out.
        """
        sources, waves = self._sources, slice(int(np.searchsorted(FREQUENCY, 0.05)), None)
        spectra = [spectrum_of(w.time, w.values, s.step, s.rate) for s, w in zip(sources, windows, strict=True)]
        peaks = [one.density[waves].max(initial=0) for one in spectra]
        largest = max(peak * LEVERS[s.motion] ** 2 for s, peak in zip(sources, peaks, strict=True) if not s.derivative)
        previous, self._tracks, self._errors, self._start = self._tracks, {}, {}, start
        for motion, (lever, hidden) in enumerate(zip(LEVERS, _HIDDEN_WANDER, strict=True)):
            if not (used := [k for k, source in enumerate(sources) if source.motion == motion and is_live[k]]):
                continue
            errors = [error_model(sources[k], spectra[k], lever=lever, largest=largest, hidden=hidden) for k in used]
            witnesses = []
            is_coarse = motion < 2 and observations[motion] is Observation.MEASURED and errors[0].wander > COARSE
            for witness in self._witnesses(motion, used, observations) if is_coarse and len(windows[used[0]]) else ():
                if found := witness.identify(windows[witness.of], windows[used[0]], errors[0]):
                    errors.append(found)
                    witnesses.append(witness)
            before = previous[motion].smoother if motion in previous else None
            own = _readings(used, witnesses, windows)
            smoother = Smoother(errors, own, lever=lever, start=start, lag=self._lag, previous=before)
            self._tracks[motion] = _Track(smoother=smoother, used=used, witnesses=witnesses)
        self._earlier, self._inference = self._inference, None
        if set(observations) - {Observation.MEASURED, Observation.MRU_HEAVE}:
            self._inference = self._infer(windows, observations)

    def _witnesses(self, motion: int, used: Sequence[int], observations: Sequence[Observation]) -> Iterator[Witness]:
        """Yield what else may tell of a coarse surge or sway, if the hull is described."""
        if not (hull := self._hull()):
            return
        if observations[4 - motion] is Observation.MEASURED and hull.tilt_ratios[motion]:
            index = [source.motion for source in self._sources].index(4 - motion)
            yield TiltWitness(index, ratio=hull.tilt_ratios[motion], accuracy=self._sources[index].accuracy)
        for index in used:
            if self._sources[index].derivative and self._sources[index].step <= 1:
                yield DriftWitness(index, period=hull.slow_periods[motion], step=self._sources[index].step)

    def _infer(self, windows: Sequence[SourceSeries], observations: Sequence[Observation]) -> Inference:
        """Design the inference from each motion's displacement, where that is measured."""
        tracks = {motion: one for motion, one in self._tracks.items() if not self._sources[one.used[0]].derivative}
        firsts = {motion: windows[one.used[0]] for motion, one in tracks.items() if len(windows[one.used[0]]) > 1}
        start = max((one.time[0] for one in firsts.values()), default=0)
        seconds = start + np.arange(max(min((one.time[-1] for one in firsts.values()), default=0) - start, 4))
        recent, noise = np.full((len(seconds), 6), np.nan), np.zeros((6, len(FREQUENCY)))
        for motion, one in firsts.items():
            errors = tracks[motion].smoother.errors[0]
            recent[:, motion], noise[motion] = np.interp(seconds, one.time, one.values), errors.density(errors.wander)
        return Inference(observations, recent, noise, self._installation, self._hull())

    def at(
        self, time: Floats, horizons: Floats, series: Sequence[SourceSeries], rise: Floats, is_known: Mask
    ) -> tuple[Floats, Floats, NDArray[np.object_]]:
        """Estimate the next rows, each from the readings up to its horizon [s]. What is not known stays NaN.

        Return the motions (rows, 6), the uncertainty (6,) of what was not observed, and each row's `MotionErrors`.
        """
        motion, bursts = np.zeros((len(time), 6)), np.ones((len(time), 6))
        for index, track in self._tracks.items():
            own = _readings(track.used, track.witnesses, series)
            motion[:, index], bursts[:, index] = track.smoother.at(time, horizons, own)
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
        """Return the errors while each motion's noise has this many times its usual variance."""
        if bursts not in self._errors:
            density = self._inference.density.copy() if self._inference else np.zeros((6, len(FREQUENCY)))
            for index, track in self._tracks.items():
                density[index] += track.smoother.error_density(bursts[index])
            self._errors[bursts] = MotionErrors(density)
        return self._errors[bursts]

    def _inferred(self, time: Floats, motion: Floats, inference: Inference) -> Floats:
        """Return what is added to the next rows (rows, 6), from the motion so far."""
        slow = motion
        for state in self._slow:
            slow = running_mean(time, slow, _SLOW_MEMORY, state)
        known_time, known = np.append(self._past_time, time), np.vstack([self._past, motion])
        kept = max(int(np.searchsorted(known_time, time[-1] - LAGS[-1])) - 3, 0)
        self._past_time, self._past = known_time[kept:], known[kept:]
        earlier = [motion, *(lagrange(known_time, known, np.maximum(time - lag, known_time[0]), 4) for lag in LAGS[1:])]
        waves = np.hstack([one - slow for one in earlier])

        def added(by: Inference) -> Floats:
            own = np.clip(by.offset + slow @ by.slopes.T, -by.reach, by.reach) + waves @ by.taps.reshape(-1, 6)
            if by.swings:
                turned = rotate(own[:, :3], 0 * slow[:, 5], 0 * slow[:, 5], slow[:, 5])
                own[:, :2] = turned[:, :2] + self._installation.mooring.swung(slow[:, 5])
            return own

        share = np.sin(np.pi / 2 * np.clip((time - self._start) / _FADE, 0, 1))[:, np.newaxis] ** 2
        if self._earlier and share[0] < 1 and (self._earlier.outputs == inference.outputs).all():
            return share * added(inference) + (1 - share) * added(self._earlier)
        return added(inference)
