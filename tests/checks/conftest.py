from functools import cache

import pytest

import moorsense
from moorsense import SeaState, Wind


@pytest.fixture(scope="package")
def simulated():
    """Gives a built-in with 40 minutes of its motion, by default in an oblique, short-crested sea with wind."""

    @cache
    def simulated(name, *, draft=None, spreading=10, off_bow=0.7):
        floater = moorsense.load_floater(name, draft=draft)
        sea = SeaState(hs=4, tp=10, spreading=spreading, wave_from=floater.heading + off_bow)
        wind = Wind(speed=12, wind_from=floater.heading + off_bow)
        return floater, moorsense.simulate(floater, sea, wind=wind, duration=2400, step=0.5, mooring="quasi-static")

    return simulated
