"""Read a hull's low-frequency position from its other motions, where GNSS is too coarse for that.

There are two such witnesses, and both need the hull's description. The lines pull below its centre of mass, so a hull
that swings on its mooring also tilts. And groups of short waves, which the accelerometers feel, push it by their drift
force. Wind does both as well. So how much of either the offset explains is identified from the record, and the rest
weighs as the error of any other source does.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
import scipy

from moorsense.arrays import Floats
from moorsense.estimation.smoothing.identification import ErrorModel, MotionSource
from moorsense.estimation.smoothing.smoother import SourceSeries
from moorsense.estimation.smoothing.spectra import BANDWIDTH, FREQUENCY, Resampling, Spectrum, spectrum_of
from moorsense.sensors.causal_kernel import fresh_state, running_mean

_SETTLED, _SHORTEST = 80.0, 200.0
"""[s] after which a witness's filters have forgotten their start, and [s] of readings that show its errors."""
_TIME_CONSTANTS = (10.0, 14.0)
"""[s] of the two running means that weaken the waves and the resonance in tilt, and pass that of the mooring."""
_EDGE = 0.012
"""[Hz] between the mooring's resonance and that in tilt. What the offset leaves unexplained below it is wander."""
_SHARE_OF_GNSS, _LEAST_SHARE = 0.75, 0.3
"""The share of the GNSS wander's variance that is slow, and the least share of a variance that is not its."""
_WINDY = 2.0
"""Beyond this many times the variance of the GNSS's wander, the tilt's is the wind's, which moves the hull too."""
_DRIFT_BAND = (0.14, 0.3)
"""[Hz] of the waves that are short enough for a large hull to reflect, which is what drives its drift."""
_DAMPING = 0.2
"""The share of critical damping that the low-frequency motion is taken to have."""
_COHERENCE = (0.25, 0.7)
"""The share of the slow motion's variance that wave groups must explain to be used, and the most that is believed."""
_SIGNIFICANT = 250.0
"""[s]. Chance gives a squared correlation of about a third of this over the window's length."""


def _low_passed(series: SourceSeries, states: list[Floats]) -> Floats:
    """Return the values after the two running means, which carry on from their states."""
    values = series.values[:, np.newaxis]
    for time_constant, state in zip(_TIME_CONSTANTS, states, strict=True):
        values = running_mean(series.time, values, time_constant, state)
    return values[:, 0]


def _density(time: Floats, values: Floats) -> Floats:
    """Return the density at every `FREQUENCY` of readings that come once a second."""
    density = spectrum_of(time, values, 1.0).density
    return np.append(density, density[-1] * (FREQUENCY[len(density) - 1] / FREQUENCY[len(density) :]) ** 2)


def _errors(source: MotionSource, *, white: float, wander: float, coloured: Floats) -> ErrorModel:
    """Make the error model of a source that says nothing of the motion's own spectrum."""
    nothing = Spectrum(density=np.empty(0), step=1.0, duration=0, roughness=0, resampling=Resampling.NONE)
    own = {"white": white, "wander": wander, "possible_wander": wander}
    return ErrorModel(source=source, spectrum=nothing, knee=0, coloured=coloured, **own)


class Witness(ABC):
    """Turns the readings of the source with the index `of` into readings of surge or sway, once a second."""

    def __init__(self, of: int) -> None:
        self.of, self._until, self._series = of, -math.inf, SourceSeries.of(np.empty(0), np.empty(0))
        self._ratio, self._offset = 1.0, 0.0

    def readings(self, own: SourceSeries) -> SourceSeries:
        """Take whatever is new in its source's readings, and return all those of the position [m] so far."""
        if len(new := own.between(self._until, math.inf)):
            is_first_in_second = np.diff(np.floor(new.time + 1e-4), prepend=np.floor(self._until + 1e-4)) > 0
            filtered = SourceSeries(time=new.time, values=self._filtered(new))
            self._series, self._until = SourceSeries.joined([self._series, filtered[is_first_in_second]]), new.time[-1]
        settled = self._series.between(self._series.time[:1].sum() + _SETTLED, math.inf)
        return SourceSeries(time=settled.time, values=settled.values / self._ratio - self._offset)

    def identify(self, own: SourceSeries, position: SourceSeries, gnss: ErrorModel) -> ErrorModel | None:
        """Identify its errors from a window of its source's readings and the position's. None is no help."""
        readings = self.readings(own).between(position.time[0] + _SETTLED, position.time[-1])
        return self._identify(readings, position, gnss) if len(readings) >= _SHORTEST else None

    @abstractmethod
    def _filtered(self, new: SourceSeries) -> Floats:
        """Return the next values after its causal filters."""

    @abstractmethod
    def _identify(self, readings: SourceSeries, position: SourceSeries, gnss: ErrorModel) -> ErrorModel | None:
        """Set the ratio and the offset, and return the errors."""


class TiltWitness(Witness):
    """Reads the position from slow tilt. `ratio` [rad/m] is the hull's, and `accuracy` [rad] the sensor's."""

    def __init__(self, of: int, *, ratio: float, accuracy: float) -> None:
        super().__init__(of)
        self._ratio, self._least, self._states = (
            ratio,
            np.nan_to_num(accuracy / ratio) ** 2,
            [fresh_state(1), fresh_state(1)],
        )

    def _filtered(self, new: SourceSeries) -> Floats:
        return _low_passed(new, self._states)

    def _identify(self, readings: SourceSeries, position: SourceSeries, gnss: ErrorModel) -> ErrorModel | None:
        slow = _low_passed(position, [fresh_state(1), fresh_state(1)])
        difference = readings.values - np.interp(readings.time, position.time, slow)
        self._offset, density = float(difference.mean()), _density(readings.time, difference)
        edge = np.searchsorted(FREQUENCY, _EDGE)
        variance = float(density[:edge] @ BANDWIDTH[:edge])
        wander = max(variance - _SHARE_OF_GNSS * gnss.wander, _LEAST_SHARE * variance, self._least)
        if wander > _WINDY * gnss.wander:
            return None
        density[:edge] = density[edge] * np.maximum((FREQUENCY[:edge] / _EDGE) ** 4, 0.01)
        source = MotionSource(
            motion=gnss.source.motion, step=1.0, time_constants=_TIME_CONSTANTS, bias=math.sqrt(wander)
        )
        return _errors(source, white=1e-3 * density.max(), wander=wander, coloured=density)


class DriftWitness(Witness):
    """Reads the position from wave groups: it is how the hull, of this natural `period` [s], answers to their energy.

    Its source is an acceleration every `step` [s]. The scale and the sign come from a regression on the position.
    """

    def __init__(self, of: int, *, period: float, step: float) -> None:
        super().__init__(of)
        natural = math.tau / period
        self._band, self._in_band = (
            scipy.signal.butter(2, _DRIFT_BAND, "band", fs=1 / step, output="sos"),
            np.zeros((2, 2)),
        )
        self._hull = scipy.signal.tf2sos(
            *scipy.signal.bilinear([natural**2], [1, 2 * _DAMPING * natural, natural**2], 1 / step)
        )
        self._in_hull: Floats | None = None

    def _filtered(self, new: SourceSeries) -> Floats:
        waves, self._in_band = scipy.signal.sosfilt(self._band, new.values, zi=self._in_band)
        state = scipy.signal.sosfilt_zi(self._hull) * np.mean(waves**2) if self._in_hull is None else self._in_hull
        response, self._in_hull = scipy.signal.sosfilt(self._hull, waves**2, zi=state)
        return np.asarray(response)

    def _identify(self, readings: SourceSeries, position: SourceSeries, gnss: ErrorModel) -> ErrorModel | None:
        measured = np.interp(readings.time, position.time, position.values)
        slow = np.convolve(measured - measured.mean(), np.hanning(25) / 12, "same")
        (own, shared), (_, whole) = np.cov(readings.values, slow)
        variance = max(whole - _SHARE_OF_GNSS * gnss.wander, _LEAST_SHARE * whole)
        if shared**2 <= _COHERENCE[0] * own * variance or shared**2 <= _SIGNIFICANT / len(readings) * own * whole:
            return None
        coherence = min(shared**2 / own / variance, _COHERENCE[1])
        self._ratio = math.copysign(math.sqrt(coherence * own / variance), shared)
        self._offset = float(readings.values.mean() / self._ratio - measured.mean())
        density = (1 - coherence) * _density(readings.time, readings.values / self._ratio)
        source = MotionSource(motion=gnss.source.motion, step=1.0, bias=math.sqrt(variance))
        floor = 1e-3 * density.max() / (1 + (FREQUENCY / 0.05) ** 2)
        return _errors(source, white=0.01 * density.max(), wander=0.1 * variance, coloured=density + floor)
