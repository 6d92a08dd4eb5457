"""On a first start, another process compiles the motion's kernels while this one compiles those of the lines."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_COMMANDS = {"assess", "demo", "fuse", "monitor", "tension"}
"""Those that go on to screen and smooth a motion."""


@contextmanager
def warming(command: str) -> Iterator[None]:
    """Start that process as soon as this one has anything to compile, and let it run for as long as the block lasts."""
    if command not in _COMMANDS or (os.cpu_count() or 1) < 2 or "--help" in sys.argv:
        yield
        return
    from numba.core import event

    helpers: list[subprocess.Popen[bytes]] = []

    class FirstCompilation(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if not helpers:
                quiet = subprocess.DEVNULL
                helpers.append(
                    subprocess.Popen([sys.executable, "-m", __name__], stdin=quiet, stdout=quiet, stderr=quiet)
                )

        def on_end(self, _: object) -> None:
            """Do nothing."""

    try:
        with event.install_listener("numba:compile", FirstCompilation()):
            yield
    finally:
        for helper in helpers:
            helper.terminate()
            helper.wait()


def _compile() -> None:
    """Call the kernels in the order in which the commands need them. Numba's cache hands them over."""
    import numpy as np

    from moorsense.estimation.records import estimate_motion
    from moorsense.floater.description import UNDESCRIBED
    from moorsense.records.channels import MOTIONS
    from moorsense.records.record import make_record

    time, motion = np.arange(0, 60, 0.2), np.zeros((300, len(MOTIONS)))
    estimate = estimate_motion(make_record(time, dict(zip(MOTIONS, motion.T, strict=True))), UNDESCRIBED, smooths=True)

    from moorsense.fatigue.rainflow import count_cycles
    from moorsense.integrity.failure.low_frequency import LowFrequencyFilter
    from moorsense.sensors.causal_kernel import fresh_state, high_passed
    from moorsense.sensors.description import Sensor
    from moorsense.sensors.interpolation import SensorSeries

    high_passed(time, motion, 60.0, fresh_state(6))
    series = SensorSeries(Sensor(rate=5), np.ones(6))
    series.add(time, motion)
    series.at(time)
    count_cycles(time)
    LowFrequencyFilter(UNDESCRIBED).push(estimate)


if __name__ == "__main__":
    _compile()
