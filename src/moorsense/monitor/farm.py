"""Run the monitors of all units in one process, so that they share its libraries and compiled kernels."""

import logging
import threading

from moorsense.errors import InputError
from moorsense.monitor.config import MonitorConfig
from moorsense.monitor.forecast import Forecaster
from moorsense.monitor.service import Monitor, Schedule
from moorsense.progress import Progress, silent

_UPDATES = 50
"""The most updates of all units' tensions in a second. Each takes about 5 ms, however few rows it has."""
_log = logging.getLogger(__name__)


class Farm:
    """The units of a configuration, which run between `start` and `stop`. One without `units` is its own only unit.

    A unit that cannot start leaves the others running.

    Attributes
    ----------
    units : dict
        Each unit's configuration, by its key.
    monitors : dict
        The monitor of each unit that has started.
    problems : dict
        Why each of the others has not.
    """

    def __init__(self, config: MonitorConfig, progress: Progress = silent) -> None:
        self.config, self.units = config, {unit.key: unit for unit in config.units or [config]}
        self.monitors, self.problems, slow_work = dict[str, Monitor](), dict[str, str](), threading.Lock()
        for number, (key, unit) in enumerate(self.units.items()):
            schedule = Schedule(period=len(self.units) / _UPDATES, phase=number / len(self.units), slow_work=slow_work)
            try:
                self.monitors[key] = Monitor(unit, progress, schedule)
            except Exception as error:
                if not config.units:
                    raise
                is_expected = isinstance(error, InputError | OSError)
                self.problems[key] = str(error) if is_expected else f"an internal error: {error!r:.200}"
                _log.warning("%s has not started: %s", unit.name, self.problems[key], exc_info=not is_expected)
        if not self.monitors:
            key, problem = next(iter(self.problems.items()))
            raise InputError(f"no unit can start. {self.units[key].name}: {problem}")
        self.forecaster = Forecaster(list(self.monitors.values()))

    def start(self) -> None:
        """Start the threads of all units."""
        for monitor in self.monitors.values():
            monitor.start()
        self.forecaster.start()

    def stop(self) -> None:
        """Stop them, after all input that has come is processed and stored."""
        self.forecaster.stopping.set()
        for listener in (listener for monitor in self.monitors.values() for listener in monitor.listeners):
            listener.stopping.set()
        for monitor in self.monitors.values():
            monitor.stop()
        self.forecaster.join()
