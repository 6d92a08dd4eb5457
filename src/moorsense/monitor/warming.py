"""On a first start, another process compiles the sensors' kernels while this one compiles those of the lines."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def warming() -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-m", __name__], stdout=quiet, stderr=quiet) as helper:
        try:
            yield
        finally:
            helper.terminate()


def _compile() -> None:
    """In the order in which the monitor needs them. Numba's cache hands them over."""
    import numpy as np

    from moorsense.records.channels import MOTIONS
    from moorsense.sensors.description import Sensor
    from moorsense.sensors.noise_filter import NoiseFilter
    from moorsense.sensors.screening import Screen
    from moorsense.sensors.slow_kernel import fresh_state, high_passed, running_mean
    from moorsense.sensors.track import Track

    time, motion = np.arange(0, 60, 0.2), np.zeros((300, len(MOTIONS)))
    for slow_filter in (high_passed, running_mean):
        slow_filter(time, motion, 60.0, fresh_state(6))
    (track := Track(Sensor(rate=5), Screen(np.ones(6), step=0.2), 6)).add(time, motion)
    track.at(time)
    NoiseFilter(step=0.2, look_ahead=3, margin=2).push(motion)

    from moorsense.fatigue.rainflow import count_cycles
    from moorsense.integrity.failure.slow_motion import Smoother

    count_cycles(time)
    Smoother().push(Screen(np.ones(6), step=0.2).push(time, motion))


if __name__ == "__main__":
    _compile()
