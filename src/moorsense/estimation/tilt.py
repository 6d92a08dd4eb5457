"""Read a hull's low-frequency position from its slow tilt, where GNSS is too coarse for that.

The lines pull below the hull's centre of mass, so a hull that swings on its mooring also tilts, by a ratio that its
description gives. Wind tilts it too. How much of the tilt is not explained by the offset is identified from the record,
and weighs it as the error of any other source does.
"""

import math

import numpy as np

from moorsense.arrays import Floats
from moorsense.estimation.identification import ErrorModel, Source
from moorsense.estimation.smoother import Series
from moorsense.estimation.spectra import BANDWIDTH, FREQUENCY, Resampling, Spectrum, spectrum_of
from moorsense.sensors.causal_kernel import fresh_state, running_mean

_TIME_CONSTANTS = (10.0, 14.0)
"""[s] of the two running means that stop the waves and the resonance in tilt, and pass that of the mooring."""
_SETTLED, _SHORTEST = 60.0, 200.0
"""[s] after which those have forgotten their start, and [s] of readings that show the tilt's errors."""
_EDGE = 0.012
"""[Hz] between the mooring's resonance and that in tilt. What the offset leaves unexplained below it is wander."""
_SHARE_OF_GNSS, _LEAST_SHARE = 0.7, 0.3
"""The share of the GNSS wander's variance that those means pass, and the least of the disagreement that is the tilt's."""


def _low_passed(series: Series, states: list[Floats]) -> Series:
    values = series.values[:, np.newaxis]
    for time_constant, state in zip(_TIME_CONSTANTS, states, strict=True):
        values = running_mean(series.time, values, time_constant, state)
    return Series(time=series.time, values=values[:, 0])


class TiltAsPosition:
    """Turns one tilt into readings of surge or sway, once a second. `ratio` is the tilt for a unit offset [rad/m]."""

    def __init__(self, ratio: float) -> None:
        self._ratio, self._states, self._until = ratio, [fresh_state(1), fresh_state(1)], -math.inf
        self._series, self._offset = Series.of(np.empty(0), np.empty(0)), 0.0

    def readings(self, tilt: Series) -> Series:
        """Take whatever is new in the tilt's readings [rad], and return all those of the position [m] so far."""
        if len(new := tilt.between(self._until, math.inf)):
            is_first_in_second = np.diff(np.floor(new.time + 1e-4), prepend=np.floor(self._until + 1e-4)) > 0
            self._series = Series.joined([self._series, _low_passed(new, self._states)[is_first_in_second]])
            self._until = new.time[-1]
        settled = self._series.between(self._series.time[:1].sum() + _SETTLED, math.inf)
        return Series(time=settled.time, values=settled.values / self._ratio - self._offset)

    def identify(self, tilt: Series, position: Series, gnss: ErrorModel, least: float) -> ErrorModel | None:
        """Identify the errors from a window of both readings, or return None if that is too short.

        `least` is the variance [rad2] of the tilt sensor's own wander.
        """
        own, slow = self.readings(tilt), _low_passed(position, [fresh_state(1), fresh_state(1)])
        own = own.between(slow.time[0] + _SETTLED, slow.time[-1])
        if len(own) < _SHORTEST:
            return None
        difference = own.values - np.interp(own.time, slow.time, slow.values)
        self._offset = float(difference.mean())
        density = spectrum_of(own.time, difference, 1.0).density
        density = np.append(density, density[-1] * (FREQUENCY[len(density) - 1] / FREQUENCY[len(density) :]) ** 2)
        edge = np.searchsorted(FREQUENCY, _EDGE)
        variance = float(density[:edge] @ BANDWIDTH[:edge])
        wander = max(variance - _SHARE_OF_GNSS * gnss.wander, _LEAST_SHARE * variance, least / self._ratio**2)
        density[:edge] = density[edge] * np.maximum((FREQUENCY[:edge] / _EDGE) ** 4, 0.01)
        source = Source(motion=gnss.source.motion, step=1.0, time_constants=_TIME_CONSTANTS, bias=math.sqrt(wander))
        nothing = Spectrum(density=np.empty(0), step=1.0, duration=0, roughness=0, resampling=Resampling.NONE)
        return ErrorModel(
            source=source,
            spectrum=nothing,
            white=1e-3 * density.max(),
            wander=wander,
            possible_wander=wander,
            knee=0,
            coloured=density,
        )
