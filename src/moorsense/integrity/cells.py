"""Which readings of a load cell take the place of the estimate."""

from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from moorsense.arrays import Floats, Mask
from moorsense.integrity.events import Event, runs
from moorsense.tension.cell_check import check_cell
from moorsense.tension.load_cells import Fault, own_faults

_FEWEST = 20  # readings
_APART, _APART_WITHOUT_A_BAND = 0.1, 0.25  # of the mean tension
_SPIKE, _SIGMAS = 0.1, 8.0  # of the mean tension, and of the usual misfit
_PLAUSIBLE = 4.0  # times the tension at rest
_SLACK = 0.3  # of the mean tension


def _spikes(reading: Floats, estimate: Floats) -> Mask:
    """One or two readings that leave both their neighbours and the estimate. After slack, that may be a snap."""
    odd = np.abs((miss := reading - estimate) - ndimage.median_filter(miss, 5, mode="mirror"))
    limit = max(_SPIKE * abs(estimate.mean()), _SIGMAS * np.quantile(odd, 0.9))
    return (odd > limit) & (ndimage.minimum_filter1d(estimate, 101) > _SLACK * estimate.mean())


@dataclass
class CellJudge:
    """For one line, block by block. A cell that has stepped, drifted or lain apart is not trusted again."""

    line: int
    at_rest: float
    """[N]"""
    events: list[Event] = field(default_factory=list)
    _distrusted_from: float = np.inf

    def _note(self, kind: str, start: float, end: float, size: float | None = None) -> None:
        self.events.append(Event(kind=f"load cell {kind}", start=start, end=end, line=self.line, size=size))

    def healthy(self, time: Floats, reading: Floats, estimate: Floats, reach: Floats) -> Floats:
        """The readings, or NaN. `reach` [N] is that of the estimate's band, if it has one."""
        is_good, is_spike = np.zeros((2, len(time)), bool)
        if len(rows := np.flatnonzero(np.isfinite(reading) & np.isfinite(estimate))) >= _FEWEST:
            is_spike[rows] = _spikes(reading[rows], estimate[rows])
            mended = np.where(is_spike, estimate, reading)
            is_good[rows] = self._beside(time[rows], mended[rows], estimate[rows], reach[rows])
        if len(rows := np.flatnonzero(np.isfinite(reading) & np.isnan(estimate))) >= _FEWEST:
            is_spike[rows] = _spikes(reading[rows], ndimage.median_filter(reading[rows], 5))
            is_good[rows] = self._alone(time[rows], reading[rows])
        for _, start, end in runs(time, is_spike):
            self._note("spike", start, end)
        is_good &= ~is_spike & (time < self._distrusted_from)
        aside = np.where(is_good | is_spike, 0, np.nan_to_num(reading))
        if aside.max() > (1 + _APART) * np.fmax.reduce(np.where(is_good, reading, estimate), initial=0):
            self._note("peak set aside", time[aside.argmax()], time[aside.argmax()], float(aside.max()))
        return np.where(is_good, reading, np.nan)

    def _beside(self, time: Floats, reading: Floats, estimate: Floats, reach: Floats) -> Mask:
        findings, is_bad = check_cell(time, reading, [estimate])
        for finding in findings:
            self._note(finding.kind, finding.from_s, finding.to_s, finding.size_kN and 1e3 * finding.size_kN)
            if finding.kind in ("step", "drift"):
                self._distrusted_from = min(self._distrusted_from, finding.from_s - 30)
            elif finding.kind in ("unlike", "saturated"):
                is_bad |= (time >= finding.from_s) & (time <= finding.to_s)
        if (is_good := ~is_bad & (time < self._distrusted_from)).any():
            apart, mean = float(np.median((reading - estimate)[is_good])), abs(estimate.mean())
            band = 2 * np.median(reach) if np.isfinite(reach).all() else _APART_WITHOUT_A_BAND * mean
            if abs(apart) > max(_APART * mean, band):
                self._note("apart", time[0], time[-1], apart)
                self._distrusted_from = time[0]
        return is_good

    def _alone(self, time: Floats, reading: Floats) -> Mask:
        """Where the motion is missing, it can only be checked by itself and against the tension at rest."""
        faults = own_faults(time, reading)
        for fault in Fault:
            for _, start, end in runs(time, faults == fault) if fault else ():
                self._note(fault.label, start, end)
        is_good = faults == Fault.NONE
        return is_good & (is_good.any() and 1 / _PLAUSIBLE < np.median(reading[is_good]) / self.at_rest < _PLAUSIBLE)
