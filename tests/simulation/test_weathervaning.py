"""A hull on a turret, against the balance of moments by hand and against the symmetry of the world."""

import math

import numpy as np
import pytest
from scipy import signal
from support import changed

from moorsense import Change, Current, InputError, SeaState, Wind, load_floater, simulate
from moorsense.ocean.conditions import RegularWaves
from moorsense.ocean.spectra import wind_at_height
from moorsense.records.record import motions_of
from moorsense.simulation.drift import mean_drift, with_mean_drift
from moorsense.simulation.hull_model import hull_model


@pytest.fixture(scope="module")
def turret():
    return load_floater("turret-fpso")


def weather(turn=0):
    """Waves, wind and current from three sides, turned clockwise by an angle [deg]."""
    waves, wind, current = (math.radians((bearing + turn) % 360) for bearing in (40, 60, 190))
    return {
        "waves": (SeaState(hs=4, tp=10, wave_from=waves, spreading=10),),
        "wind": Wind(speed=15, wind_from=wind),
        "current": Current(speed=0.8, current_to=current),
    }


def gap(first, second):
    return np.abs(np.angle(np.exp(1j * (first - second)), deg=True))


@pytest.mark.parametrize(("wind_from", "current_to"), [(100, 340), (250, 20)])
def test_from_any_start_the_hull_turns_to_where_wind_and_current_balance(turret, wind_from, current_to):
    wind = Wind(speed=18, wind_from=f"{wind_from} deg", gusts="none")
    current = Current(speed=0.7, current_to=f"{current_to} deg", exponent=0)
    record = simulate(
        turret, wind=wind, current=current, duration=15000, initial="zero", mooring="quasi-static", step=1
    )
    yaws, moments = np.radians(np.arange(0, 360, 0.1)), 0
    for areas, density, towards in (
        (turret.body.windage, 1.225, wind_from + 180),
        (turret.body.current_areas, 1025, current_to),
    ):
        for area in areas:
            speed = 0.7 if density > 2 else wind_at_height(18, area.point[2])
            across = speed * np.sin(-math.radians(towards) - yaws)
            moments += density / 2 * area.y * speed * across * (area.point[0] - 120)
    (stable,) = yaws[:-1][(moments[:-1] > 0) & (moments[1:] <= 0)]
    assert gap(record["yaw"][-2000:].mean().item(), stable) < 2
    assert gap(0, stable) > 60


def test_the_mean_heading_in_waves_is_the_one_that_the_run_starts_from(turret):
    yaw = simulate(turret, **weather(), duration=10800, mooring="quasi-static", step=1)["yaw"].values
    assert gap(yaw.mean(), yaw[0]) < 2


@pytest.mark.parametrize("mooring", ["quasi-static", "dynamic"])
def test_turning_the_world_by_one_group_of_lines_changes_nothing(turret, mooring):
    first, turned = (simulate(turret, **weather(turn), duration=600, mooring=mooring) for turn in (0, 120))
    assert gap(first["yaw"].values - math.radians(120), turned["yaw"].values).max() < 0.02
    np.testing.assert_allclose(turned["roll"], first["roll"], atol=1e-4)
    np.testing.assert_allclose(turned["tension_7"], first["tension_1"], rtol=2e-3)  # the file's rounding of the anchors


def test_the_hull_follows_weather_that_turns_and_its_turret_stays_on_station(turret):
    change = Change(at=600, over=3000, **weather(150))
    record = simulate(turret, **weather(), changes=[change], duration=9000, mooring="quasi-static", step=1)
    yaw = np.degrees(record["yaw"].values)
    assert yaw[-1500:].mean() - yaw[:600].mean() == pytest.approx(-150, abs=8)
    assert np.hypot(record["surge"], record["sway"]).max() > 200
    assert np.hypot(*turret.mooring.offsets(motions_of(record)).T).max() < 40


def test_waves_damp_the_slow_surge_as_aranhas_formula_says(turret):
    """In head waves, the drift F of amplitude a adds a damping of a^2 (4 w F + w^2 dF/dw) / g.

    The slope is taken over a tenth of the frequency, as the simulator takes it, since the drift has sharp peaks.
    """
    floater = changed(turret, current_areas=())
    hull, frequency = with_mean_drift(hull_model(floater)), math.tau / 11 * np.array([0.95, 1, 1.05])
    low, drift, high = -mean_drift(hull.coefficients).at(frequency, np.full(3, math.pi))[:, 0]
    expected = 3**2 * (4 * frequency[1] * drift + frequency[1] * (high - low) / 0.1) / 9.81

    def damping(waves):
        runs = [
            simulate(floater, waves, duration=2400, release=release, mooring="quasi-static", step=1)["surge"].values
            for release in ({"surge": 2}, {})
        ]
        peaks = signal.find_peaks(runs[0] - runs[1], distance=100, height=0)[0]
        rate = -np.polyfit(peaks, np.log((runs[0] - runs[1])[peaks]), 1)[0]
        return 2 * rate * (hull.mass[0, 0] + hull.coefficients.added_mass[0, 0, 0])

    assert damping(RegularWaves(height=6, period=11, wave_from=0)) - damping(()) == pytest.approx(expected, rel=0.15)


def test_a_qtf_is_refused_on_a_turret(turret):
    with pytest.raises(InputError, match="QTF"):
        simulate(turret, **weather(), drift="qtf", duration=60)
