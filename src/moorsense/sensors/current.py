"""The current at the surface, from a record's channels."""

import numpy as np
import xarray as xr

from moorsense.errors import InputError
from moorsense.mooring.flow import SurfaceCurrent
from moorsense.records.channels import CURRENT
from moorsense.records.record import times_of, values_or_nan
from moorsense.sensors.causal_kernel import fresh_state, running_mean

FASTEST_CURRENT = 6.0
"""[m/s] beyond which a current is a mistake in its unit. The strongest tidal sites have about 5 m/s."""
_MEMORY = 30.0
"""[s] over which the waves on a current meter, and the steps between its readings, are smoothed."""
_LONGEST_HOLD = 3600.0
"""[s] for which a reading holds. A tidal current turns by 30 deg in that time."""


class Currents:
    """Holds each reading of the current until the next. `heading` [rad] is the compass bearing of the x axis."""

    def __init__(self, heading: float | None) -> None:
        self._heading, self._smoothing = heading, fresh_state(2)
        self._latest = np.array([-np.inf, np.nan, np.nan, np.nan])  # the last reading's time, velocity and exponent

    @staticmethod
    def check(chunk: xr.Dataset) -> None:
        """Refuse a speed that no current has."""
        speed = values_or_nan(chunk, CURRENT[0])
        for row in np.flatnonzero((speed < 0) | (speed > FASTEST_CURRENT))[:1]:
            when = f"at {times_of(chunk)[row]:.12g} s"
            raise InputError(f"{when}, current_speed is {speed[row]:g} m/s. Check its unit and its sign")

    def push(self, chunk: xr.Dataset) -> SurfaceCurrent:
        """Take the next rows of a record, and return their current."""
        time = times_of(chunk)
        if self._heading is None or (CURRENT[0] not in chunk and self._latest[0] < time[0] - _LONGEST_HOLD):
            return SurfaceCurrent.unknown(len(time))
        speed, bearing, exponent = (values_or_nan(chunk, name) for name in CURRENT)
        angle = np.where(speed == 0, 0, self._heading - bearing)
        readings = np.column_stack([time, speed * np.cos(angle), speed * np.sin(angle), exponent])
        is_known = np.isfinite(readings[:, 1])
        held = np.vstack([self._latest, readings[is_known]])[np.cumsum(is_known)]
        self._latest = held[-1].copy()
        held[time - held[:, 0] > _LONGEST_HOLD] = np.nan
        smooth = running_mean(time, np.ascontiguousarray(held[:, 1:3]), _MEMORY, self._smoothing) @ [1, 1j]
        return SurfaceCurrent(velocity=np.where(np.isnan(held[:, 1]), np.nan, smooth), exponent=held[:, 3])
