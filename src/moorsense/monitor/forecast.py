"""Keep each unit's outlook up to date with its forecast file and its mooring."""

import logging
import threading
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from moorsense.errors import InputError
from moorsense.floater.fingerprint import floater_fingerprint
from moorsense.forecast.outlook import Outlook, OutlookOptions, compute_outlook
from moorsense.forecast.steps import read_forecast
from moorsense.monitor.service import Monitor

LOOKS_EVERY = 10.0
"""[s] between two looks at the forecast files."""
_log = logging.getLogger(__name__)


class _StoppedError(Exception):
    """The monitor is stopping."""


@dataclass(frozen=True, kw_only=True)
class LiveOutlook:
    """A unit's last outlook, with the time [s since 1970] at which its file was `written`.

    `inputs` stands for all that it was made from. `problem` says why the present file gives none.
    """

    outlook: Outlook | None = None
    written: float | None = None
    inputs: Hashable = None
    problem: str = ""


def _options(monitor: Monitor) -> OutlookOptions:
    config, failed = monitor.site.config, (one.line for one in monitor.engine.failed if one.until is None)
    shared = config.model_dump(include={"curves", "safety_factor", "watch_circle", "tension_limit"})
    return OutlookOptions(**shared, lost_lines=tuple(sorted({*config.lost_lines, *failed})))


def inputs_of(monitor: Monitor) -> Hashable:
    """Return what changes whenever a unit's outlook has to be made anew. Units that are alike have the same."""
    path, moved = monitor.site.config.forecast, frozenset(monitor.engine.tracking.tracked.moved_lines)
    assert path
    try:
        file = path, path.stat().st_mtime, path.stat().st_size
    except OSError:
        return None
    return file, _options(monitor), moved, monitor.site.name if moved else "", monitor.site.floater.heading


class Forecaster(threading.Thread):
    """The thread that makes the outlooks, one after another, until `stopping` is set."""

    def __init__(self, monitors: Sequence[Monitor]) -> None:
        super().__init__(name="outlook", daemon=True)
        self.stopping = threading.Event()
        self.outlooks = {monitor: LiveOutlook() for monitor in monitors if monitor.site.config.forecast}
        self._floaters = {monitor: floater_fingerprint(monitor.site.floater) for monitor in self.outlooks}

    def run(self) -> None:
        """Look at each unit's forecast at a steady pace."""
        while self.outlooks:
            for monitor in self.outlooks:
                try:
                    self._update(monitor)
                except _StoppedError:
                    return
            if self.stopping.wait(LOOKS_EVERY):
                return

    def _check_stopping(self, *_: object) -> None:
        if self.stopping.is_set():
            raise _StoppedError

    def _update(self, monitor: Monitor) -> None:
        last, inputs, path = self.outlooks[monitor], inputs_of(monitor), monitor.site.config.forecast
        assert path
        if inputs is not None and inputs == last.inputs:
            return
        for other, own in self.outlooks.items():
            if inputs is not None and own.inputs == inputs and self._floaters[other] == self._floaters[monitor]:
                self.outlooks[monitor] = own
                return
        try:
            forecast, written = read_forecast(path), min(path.stat().st_mtime, time.time())
            floater, options = monitor.engine.tracking.tracked.floater(monitor.site.floater), _options(monitor)
            outlook = compute_outlook(floater, forecast, options=options, workers=1, progress=self._check_stopping)
            self.outlooks[monitor] = LiveOutlook(outlook=outlook, written=written, inputs=inputs)
        except _StoppedError:
            raise
        except Exception as error:  # a bad forecast must not end the monitoring
            if not isinstance(error, InputError | OSError):
                _log.exception("The outlook met an internal error")
            self.outlooks[monitor] = replace(last, inputs=inputs, problem=str(error))
