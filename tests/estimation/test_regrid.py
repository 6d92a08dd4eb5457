import numpy as np
from hypothesis import given, strategies as st

from moorsense.estimation.regrid import Regridder


@given(st.lists(st.floats(0.1, 0.3), min_size=4, max_size=30), st.integers(0, 30))
def test_regridding_is_exact_for_a_cubic_however_it_is_cut(steps, cut):
    time = np.append(0, np.cumsum(steps))
    cubic = np.polynomial.Polynomial([1, -2, 0.5, 0.1])
    regridder = Regridder(step=0.2, new_step=0.15, channels=1)
    parts = [regridder.push(t, cubic(t)[:, None]) for t in np.split(time, [cut])]
    result = np.vstack([*parts, regridder.finish()])[:, 0]
    grid = 0.15 * np.arange(len(result))
    assert grid[-2] < time[-1] < grid[-1] + 1e-4
    np.testing.assert_allclose(result, cubic(grid), atol=1e-9)


def test_samples_that_arrive_in_a_burst_do_not_amplify_noise():
    time = np.sort(np.append(np.arange(50) * 0.2, 5.001))
    regridder = Regridder(step=0.2, new_step=0.1, channels=1)
    assert np.abs(regridder.push(time, np.where(time == 5.001, 0.02, 0)[:, None])).max() <= 0.02
