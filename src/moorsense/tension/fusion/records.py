"""Track the mooring of a whole record, and fuse its estimated tension with its lines' sensors."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import xarray as xr

from moorsense.checks.doubts import CheckResult, Doubt
from moorsense.estimation.motion import MotionEstimate
from moorsense.estimation.records import estimate_motion
from moorsense.estimation.sampling import is_log
from moorsense.floater.description import Installation
from moorsense.records.channels import tension_channel
from moorsense.tension.current import Statics
from moorsense.tension.fusion.fusing import Fused, TensionFusion, blocks_of
from moorsense.tension.measurements import Measurements, with_own_cells
from moorsense.tension.tracking.summaries import against_tracking, summaries_of
from moorsense.tension.tracking.tracked import TrackedMooring
from moorsense.tension.tracking.tracker import MooringTracker


class InstrumentedRecord:
    """A record with load cells or inclinometers. Its motion is estimated once, however many of those are used."""

    def __init__(
        self, record: xr.Dataset, installation: Installation, hull: Statics | None, checked: CheckResult
    ) -> None:
        self._record, self._installation, self._hull, self._checked = record, installation, hull, checked
        self._measured = Measurements.of(with_own_cells(record, installation), installation)
        self._motion: MotionEstimate | None = None

    def measurements(self, cells: Iterable[int]) -> Measurements:
        """Return the readings of all inclinometers, and of the load cells of these lines alone."""
        count, readings = len(self._installation.mooring.lines), self._measured.readings.copy()
        readings[:, [index for index in range(count) if index + 1 not in cells]] = np.nan
        return replace(self._measured, readings=readings)

    @property
    def motion(self) -> MotionEstimate:
        """The motion estimate, flagged where a check leaves it useless."""
        if self._motion is None:
            estimate = estimate_motion(self._record, self._installation, smooths=True)
            useless = CheckResult(doubts=tuple(filter(against_tracking, self._checked.doubts)))
            self._motion = replace(estimate, flags=estimate.flags | useless.flags(estimate.time))
        return self._motion

    def tracked(self, measured: Measurements) -> TrackedMooring:
        """Track the mooring by some of its measurements."""
        tracker, motion = MooringTracker(self._installation, self._hull), self.motion
        summaries = summaries_of(motion, measured, self._installation, motion.time[0] - 1e-3)
        return tracker.track(tracker.residuals(summaries, self._record))

    def fused(self, result: xr.Dataset, tracked: TrackedMooring, measured: Measurements) -> xr.Dataset:
        """Return a method's result, with its tensions and intervals [N] as the sensors correct them."""
        names = [tension_channel(line) for line in range(1, len(self._installation.mooring.lines) + 1)]
        estimate, low, high = (np.column_stack([result[name + end] for name in names]) for end in ("", "_low", "_high"))
        fusion = TensionFusion(tracked, is_log=is_log(self._record, self._installation.sensors))
        blocks = blocks_of(self.motion.time)
        fused = Fused.joined([fusion.fused(estimate[rows], self.motion[rows], measured[rows]) for rows in blocks])
        result, change = result.copy(deep=True), np.nan_to_num(fused.tension - estimate)
        for name in map(str, result):
            if match := re.fullmatch(r"tension_(\d+)_(?:anchor|segment.*)", name):
                result[name].values[:] = np.maximum(result[name].values + change[:, int(match[1]) - 1], 0)
        for end, values in zip(("", "_low", "_high"), (fused.tension, *fused.ends(estimate, low, high)), strict=True):
            for name, own in zip(names, values.T, strict=True):
                result[name + end].values[:] = own
        return result


def unexplained_doubts(doubts: Iterable[Doubt], tracked: TrackedMooring) -> tuple[Doubt, ...]:
    """Return the doubts without those about the mean load, if a change of the mooring accounts for that."""
    return tuple(doubt for doubt in doubts if against_tracking(doubt) or not tracked.moved_lines)
