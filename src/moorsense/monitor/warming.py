"""On a first start, another process compiles the motion's kernels while this one compiles those of the lines."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def warming() -> Iterator[None]:
    """Compile the kernels of screening and smoothing in another process, for as long as the block lasts."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-m", __name__], stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.terminate()


def _compile() -> None:
    """Call the kernels in the order in which the monitor needs them. Numba's cache hands them over."""
    import numpy as np

    from moorsense.records.channels import MOTIONS
    from moorsense.sensors.causal_kernel import fresh_state, high_passed, running_mean
    from moorsense.sensors.description import Sensor
    from moorsense.sensors.interpolation import SensorSeries

    time, motion = np.arange(0, 60, 0.2), np.zeros((300, len(MOTIONS)))
    for causal_filter in (high_passed, running_mean):
        causal_filter(time, motion, 60.0, fresh_state(6))
    series = SensorSeries(Sensor(rate=5), np.ones(6))
    series.add(time, motion)
    series.at(time)

    from moorsense.estimation.records import estimate_motion
    from moorsense.fatigue.rainflow import count_cycles
    from moorsense.floater.description import UNDESCRIBED
    from moorsense.integrity.failure.low_frequency import LowFrequencyFilter
    from moorsense.records.record import make_record

    record = make_record(time, dict(zip(MOTIONS, motion.T, strict=True)))
    estimate = estimate_motion(record, UNDESCRIBED, smooths=True)  # the smoother's kernel
    count_cycles(time)
    LowFrequencyFilter(UNDESCRIBED).push(estimate)


if __name__ == "__main__":
    _compile()
