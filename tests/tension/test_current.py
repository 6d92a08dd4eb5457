"""The currents that the hull's mean pose rules out. The evidence is our own simulator."""

import numpy as np
import pytest

from moorsense import Current, SeaState, Wind, predict_tension, simulate
from moorsense.mooring.description import UNKNOWN_CURRENT
from moorsense.records.channels import MOTIONS
from moorsense.records.record import motions_of
from moorsense.tension.current import CurrentBounds, statics_of

SEA, WIND = SeaState(hs=3, tp=9, wave_from="120 deg"), Wind(speed=10, wind_from="120 deg")
WITH, AGAINST = 0, -1
"""The directions of a current that flows from line 1's anchor to its fairlead, and the other way."""


def run(floater, speed, **options):
    current = Current(speed=speed, current_to=0) if speed else None
    return simulate(floater, SEA, wind=WIND, current=current, duration=900, step=0.5, **options)


def bounds(floater, record, cuts=(), is_sound=True):
    follower, time = CurrentBounds(statics_of(floater), floater.installation), record["time"].values
    parts = np.split(np.arange(len(time)), cuts)
    return np.concatenate([follower.push(time[r], motions_of(record)[r], (time[r] > 60) & is_sound) for r in parts])


@pytest.fixture(scope="module")
def strong(volturnus):
    return run(volturnus, 1.2)


def test_a_rotor_s_thrust_is_no_current(volturnus):
    found = bounds(volturnus, run(volturnus, 0, mooring="quasi-static"))
    assert (found[0] == UNKNOWN_CURRENT**2).all()
    assert 0.1 < found[-1].min() < found[-1].max() < 0.6


def test_a_strong_current_is_allowed_for_from_its_own_side_alone(volturnus, strong):
    found = bounds(volturnus, strong)[-1, 0]
    assert (1.2**2 < found[WITH] <= 1.5**2, found[AGAINST]) == (True, 0)
    tension = predict_tension(strong[list(MOTIONS)], volturnus).sel(time=slice(60, None))
    for name in ("tension_1", "tension_2", "tension_3"):
        assert ((tension[f"{name}_low"] < strong[name]) & (strong[name] < tension[f"{name}_high"])).mean() > 0.8


def test_a_stated_current_is_never_exceeded_and_unsound_rows_rule_out_nothing(volturnus, strong):
    stated = volturnus.model_copy(update={"tolerance": volturnus.tolerance.model_copy(update={"current": 0.5})})
    assert bounds(stated, strong).max() == 0.25
    assert (bounds(volturnus, strong, is_sound=False) == UNKNOWN_CURRENT**2).all()


def test_the_bounds_do_not_depend_on_the_chunks(volturnus, strong):
    assert bounds(volturnus, strong, [1, 7, 121, 122, 1000]) == pytest.approx(bounds(volturnus, strong))


def test_a_floater_without_a_hull_rules_out_nothing(volturnus):
    assert statics_of(volturnus.model_copy(update={"body": None, "hull": None})) is None
