"""The last hours of what is measured beside the motion: load cells, inclinometers and the wind."""

import numpy as np
import xarray as xr

from moorsense.arrays import Floats
from moorsense.monitor.site import Site
from moorsense.monitor.storage.frames import KEPT, Frame, Recent
from moorsense.records.channels import WIND, is_on_a_line
from moorsense.records.merging.joining import with_wind_from
from moorsense.records.record import make_record
from moorsense.tension.measurements import Measurements, with_own_cells

_STILL_THERE = 900.0
"""[s] after its last reading for which a line's sensor is still waited for."""


class RecentReadings:
    """Keeps the rows that have such readings. A monitor whose input has none keeps nothing.

    Attributes
    ----------
    newest, newest_at : ndarray, (sensors,)
        The last reading [N, rad] of each sensor, as `Measurements` has them, and its time [s].
    """

    def __init__(self, site: Site) -> None:
        self._site, names = site, site.channels
        self._of_lines = [column for column, name in enumerate(names) if is_on_a_line(name)]
        self._columns = self._of_lines + [column for column, name in enumerate(names) if name in WIND]
        self._heading = [names.index("heading")] if "heading" in names else []
        self._recent = Recent(Frame.none(len(self._columns + self._heading)))
        self._last = -np.inf
        self.newest, self.newest_at = np.full(len(self._of_lines), np.nan), np.full(len(self._of_lines), -np.inf)

    def add(self, frame: Frame) -> None:
        """Take the next rows of input."""
        is_known = np.isfinite(frame.values[:, self._columns])
        self._last = frame.time[-1] if is_known.any() else self._last
        if frame.time[0] < self._last + _STILL_THERE:
            self._recent.add(Frame(time=frame.time, values=frame.values[:, self._columns + self._heading]))
            self._recent.forget(KEPT)
        for sensor in np.flatnonzero(is_known[:, : len(self._of_lines)].any(axis=0)).tolist():
            row = np.flatnonzero(is_known[:, sensor])[-1]
            self.newest[sensor], self.newest_at[sensor] = frame.values[row, self._of_lines[sensor]], frame.time[row]

    def are_of_lines(self, since: float) -> bool:
        """Tell whether a load cell or an inclinometer has been read since shortly before a time [s]."""
        return bool(self.newest_at.max() > since - _STILL_THERE)

    def record(self, start: float, end: float) -> xr.Dataset:
        """Return the readings from `start` up to `end` [s], less the errors that are described."""
        frame, names = self._recent.between(start, end), np.array(self._site.channels)[self._columns + self._heading]
        columns = {str(name): own for name, own in zip(names, frame.values.T, strict=True) if np.isfinite(own).any()}
        return with_own_cells(with_wind_from(make_record(frame.time, columns)), self._site.floater.installation)

    def at(self, time: Floats) -> Measurements:
        """Return the measurements in the rows at these times [s]."""
        record = self.record(time.min(initial=np.inf), time.max(initial=-np.inf) + 1e-6)
        return Measurements.of(record, self._site.floater.installation).at(time)
