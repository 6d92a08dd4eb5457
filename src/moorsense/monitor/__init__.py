"""The live service. Its web server and its sources need the `monitor` extra, which is imported only to run it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

from moorsense.errors import InputError
from moorsense.progress import Progress, silent

if TYPE_CHECKING:
    from moorsense.monitor.config import MonitorConfig
    from moorsense.monitor.farm import Farm
    from moorsense.monitor.service import Monitor

_EXTRA = ("fastapi", "paho", "prometheus_client", "pymodbus", "serial", "uvicorn")


@dataclass(frozen=True, kw_only=True)
class RunningMonitor:
    """A monitor while it runs.

    Attributes
    ----------
    farm : Farm
        The service of each unit, among its `monitors`.
    url : str
        The address of its page and its API.
    """

    farm: "Farm"
    url: str

    @property
    def monitor(self) -> "Monitor":
        """The service of the only unit, or of the first, with its newest results and its alarms."""
        return next(iter(self.farm.monitors.values()))


def require_extra() -> None:
    """Refuse to go on without the packages of the `monitor` extra."""
    if not all(map(find_spec, _EXTRA)):
        raise InputError("the monitor needs its extra. In moorsense's folder, run: pip install '.[monitor]'")


@contextmanager
def run_monitor(config: "MonitorConfig", progress: Progress = silent) -> Iterator[RunningMonitor]:
    """Run a monitor in threads of its own, for as long as the `with` block lasts.

    Parameters
    ----------
    config : MonitorConfig
        The configuration, from `load_monitor_config`.
    progress : callable, optional
        It is called with the name of a job and the share of it that is done, while the monitor starts.

    Yields
    ------
    RunningMonitor
        The running monitor, with the `url` of its page.
    """
    require_extra()
    from moorsense.monitor.web.app import served

    with served(config, progress) as running:
        yield running
