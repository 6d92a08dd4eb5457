"""Which readings of a load cell take the place of the estimate."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from moorsense.arrays import Floats
from moorsense.integrity.events import Event, runs
from moorsense.tension.cell_check import check_cell

_FEWEST = 20  # readings
_APART, _APART_WITHOUT_A_BAND = 0.1, 0.25  # of the mean tension
_SPIKE, _SIGMAS = 0.1, 8.0  # of the mean tension, and of the usual misfit
_SLACK = 0.3  # of the mean tension


def _spikes(reading: Floats, estimate: Floats) -> np.ndarray:
    """One or two readings that leave both their neighbours and the estimate. After slack, that may be a snap."""
    odd = np.abs((miss := reading - estimate) - ndimage.median_filter(miss, 5, mode="mirror"))
    limit = max(_SPIKE * abs(estimate.mean()), _SIGMAS * np.quantile(odd, 0.9))
    return (odd > limit) & (ndimage.minimum_filter1d(estimate, 101) > _SLACK * estimate.mean())


@dataclass
class CellJudge:
    """For one line, block by block. A cell that has stepped or drifted is not trusted again."""

    line: int
    events: list[Event] = field(default_factory=list)
    _distrusted_from: float = np.inf

    def _note(self, kind: str, start: float, end: float, size: float | None = None) -> None:
        self.events.append(Event(kind=f"load cell {kind}", start=start, end=end, line=self.line, size=size))

    def healthy(self, time: Floats, reading: Floats, estimate: Floats, reach: Floats) -> Floats:
        """The readings, or NaN. `reach` [N] is that of the estimate's band, if it has one."""
        result, rows = np.full(len(time), np.nan), np.flatnonzero(np.isfinite(reading) & np.isfinite(estimate))
        if len(rows) < _FEWEST:
            return result
        time, reading, estimate, reach = time[rows], reading[rows], estimate[rows], reach[rows]
        is_spike = _spikes(reading, estimate)
        for _, start, end in runs(time, is_spike):
            self._note("spike", start, end)
        findings, is_bad = check_cell(time, np.where(is_spike, estimate, reading), [estimate])
        for finding in findings:
            self._note(finding.kind, finding.from_s, finding.to_s, finding.size_kN and 1e3 * finding.size_kN)
            if finding.kind in ("step", "drift"):
                self._distrusted_from = min(self._distrusted_from, finding.from_s - 30)
            elif finding.kind in ("unlike", "saturated"):
                is_bad |= (time >= finding.from_s) & (time <= finding.to_s)
        if (is_good := ~is_bad & ~is_spike & (time < self._distrusted_from)).any():
            apart, mean = float(np.median((reading - estimate)[is_good])), abs(estimate.mean())
            band = 2 * np.median(reach) if np.isfinite(reach).all() else _APART_WITHOUT_A_BAND * mean
            if abs(apart) > max(_APART * mean, band):
                self._note("apart", time[0], time[-1], apart)
            else:
                result[rows[is_good]] = reading[is_good]
        return result
