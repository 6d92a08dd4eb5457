"""Steady loads and events, against closed forms."""

import numpy as np
import pytest
from support import changed

from moorsense import Current, InputError, SeaState, Wind, linear_response, load_floater, simulate
from moorsense.floater.body import Member
from moorsense.mooring.statics.lines import static_mooring
from moorsense.ocean.spectra import wind_at_height
from moorsense.records.record import motions_of
from moorsense.simulation.hull_model import hull_model

MOORINGS = ("dynamic", "quasi-static")
BREEZE = Wind(speed=8, wind_from="180 deg", gusts="none")


def restoring_force(floater, record):
    """The horizontal force [N] of the lines' catenaries at the last pose."""
    mooring = floater.mooring
    fairleads = mooring.fairleads(motions_of(record)[-1:])
    return static_mooring(mooring).forces(fairleads)[0, :, :2].sum(axis=0)


@pytest.mark.parametrize("mooring", MOORINGS)
@pytest.mark.parametrize("name", ["volturnus-s", "semisub", "fpso"])
def test_still_water_stays_still(name, mooring):
    record = simulate(load_floater(name), duration=300, mooring=mooring)
    assert np.ptp(motions_of(record), axis=0).max() < 1e-3
    assert np.ptp(record["tension_1"].values) < 1e-4 * record["tension_1"][0]


def test_thrust_is_held_by_the_lines_until_the_rotor_stops(volturnus):
    floater = changed(volturnus, windage=())
    record = simulate(floater, wind=BREEZE, duration=2500, shutdown=200, mooring="quasi-static")
    thrust = np.interp(wind_at_height(8, 150), *np.array(floater.body.rotor.thrust).T)
    np.testing.assert_allclose(restoring_force(floater, record.sel(time=[199])), [-thrust, 0], 2e-3, 1)
    assert np.ptp(record["surge"].sel(time=slice(199)).values) < 1e-3
    assert record["surge"][-2000:].mean() == pytest.approx(linear_response(floater).rest[0], abs=0.2)


def test_a_running_rotor_damps_pitch_by_twice_its_thrust_over_the_wind(volturnus):
    floater = changed(volturnus, windage=(), quadratic_damping_si={})
    hub = wind_at_height(8, 150)
    rate = 2 * np.interp(hub, *np.array(floater.body.rotor.thrust).T) / hub
    damper = changed(floater, linear_damping_si={11: rate, 15: 150 * rate, 51: 150 * rate, 55: 150**2 * rate})
    free = {"duration": 40, "release": {"pitch": 0.01}, "mooring": "quasi-static"}
    rests = [simulate(floater, wind=wind, duration=1, mooring="quasi-static")["pitch"][0] for wind in (BREEZE, None)]
    running, damped = (
        simulate(floater, wind=BREEZE, **free)["pitch"] - rests[0],
        simulate(damper, **free)["pitch"] - rests[1],
    )
    assert np.abs(running - damped).max() < 5e-4  # the lines are a little stiffer under thrust
    assert np.abs(running[100:]).max() < 0.006


def test_windage_and_current_areas_add_up():
    fpso = load_floater("fpso", draft=9)
    bare = [
        line.model_copy(
            update={
                "segments_from_anchor": tuple(
                    s.model_copy(update={"type": s.type.model_copy(update={"drag": 0})})
                    for s in line.segments_from_anchor
                )
            }
        )
        for line in fpso.mooring.lines
    ]
    fpso = fpso.model_copy(update={"mooring": fpso.mooring.with_lines(bare)})
    conditions = {
        "wind": Wind(speed=20, wind_from="205 deg", gusts="none"),
        "current": Current(speed=1, current_to="25 deg", exponent=0),
    }
    record = simulate(fpso, duration=100, mooring="quasi-static", **conditions)
    air = sum(0.5 * 1.225 * area.x * wind_at_height(20, area.point[2]) ** 2 for area in fpso.body.windage)
    water = sum(0.5 * 1025 * area.x for area in fpso.body.current_areas)
    np.testing.assert_allclose(restoring_force(fpso, record), [air + water, 0], 1e-3, 1)


def test_current_drags_both_kinds_of_line_alike():
    fpso = changed(load_floater("fpso"), current_areas=(), quadratic_damping_si={22: 1e-6})
    current = Current(speed=0.8, current_to="115 deg")
    dynamic, static = (simulate(fpso, current=current, duration=600, mooring=m)["sway"] for m in MOORINGS)
    assert static[-1] > 1
    assert dynamic.mean() == pytest.approx(static[-1].item(), rel=0.1)  # the catenaries do not bow


def test_a_morison_member_adds_its_drag_buoyancy_and_mass(volturnus):
    pile = Member(ends=[(0, 0, -20), (0, 0, 5)], diameter=2, drag=1.2, inertia=1.8)
    plain, piled = (hull_model(changed(volturnus, members=members)) for members in ((), (pile,)))
    displaced = 1025 * np.pi * 20
    assert sum(strip.drag for strip in piled.strips) == pytest.approx(0.5 * 1025 * 1.2 * 2 * 20)
    np.testing.assert_allclose(piled.member_added_mass[0, [0, 2, 4]], np.array([1, 0, -10]) * 0.8 * displaced)
    assert (piled.static_load - plain.static_load)[2] == pytest.approx(9.81 * displaced)
    np.testing.assert_allclose(
        np.diag(piled.restoring - plain.restoring)[2:4], 9.81 * displaced * np.array([0.05, -10])
    )
    # Closed form in deep water: rho C_M A g (1 - exp(-k d)), a quarter of a period ahead of the crest.
    wave = np.array([0.8]), np.zeros(1)
    inertia = 1j * 1025 * 1.8 * np.pi * 9.81 * -np.expm1(-20 * 0.8**2 / 9.81)
    assert (piled.wave_load(*wave) - plain.wave_load(*wave))[0, 0] == pytest.approx(inertia, rel=0.01)


def test_members_ride_long_waves_with_the_hull(volturnus):
    legs = [Member(ends=[(x, 20, -15), (x + 5, 20, 10)], diameter=6, drag=0, inertia=2) for x in (-30, 30)]
    plain, legged = (linear_response(changed(volturnus, members=m)).raos(np.array([0.1]), 0)[0, 2] for m in ((), legs))
    assert legged == pytest.approx(plain, rel=0.02)


def test_risers_shorten_the_natural_period(volturnus):
    floater = changed(volturnus, stiffness_si={11: 3e5}, quadratic_damping_si={})
    period = linear_response(floater).natural_periods["surge"]
    surge = simulate(floater, duration=1.4 * period, step=0.1, release={"surge": 0.1}, mooring="quasi-static")["surge"]
    assert period < 0.5 * linear_response(volturnus).natural_periods["surge"]
    assert surge.sel(time=slice(period / 2, None)).idxmax() == pytest.approx(period, rel=0.02)


@pytest.mark.parametrize("mooring", MOORINGS)
def test_after_a_line_failure_the_hull_settles_where_the_other_lines_balance(mooring):
    fpso = load_floater("fpso")
    record = simulate(fpso, duration=6000, step=1, line_breaks={3: 100}, mooring=mooring)
    lines = fpso.mooring.lines[:2] + fpso.mooring.lines[3:]
    damaged = fpso.model_copy(update={"mooring": fpso.mooring.model_copy(update={"lines": lines})})
    assert (record["tension_3"] == 0).values.tolist() == [False] * 100 + [True] * 5901
    moved = motions_of(record)[-1000:].mean(axis=0) - motions_of(record)[0]
    np.testing.assert_allclose(moved[:2], (linear_response(damaged).rest - linear_response(fpso).rest)[:2], rtol=0.05)


@pytest.mark.parametrize(
    ("body", "conditions", "message"),
    [
        ({"linear_damping_si": {15: 2e9, 51: 2e9}}, {"release": {"pitch": 0.1}}, r"stopped at \d.* s: "),
        ({"mass": 2e4}, {}, "leave the mass out"),
        ({"windage": (), "rotor": None}, {"wind": BREEZE}, "neither windage nor a rotor"),
        ({"quadratic_damping_si": {}}, {"current": Current(speed=1, current_to=0)}, "current cannot act"),
        ({}, {"waves": SeaState(hs=0.3, tp=90, wave_from=0)}, "outside the coefficients' periods"),
        ({"centre_of_gravity": (-12, 0, 0)}, {}, "heel the hull"),
        ({"centre_of_gravity": (0, 0, 15)}, {}, "not stable in roll"),
        ({}, {"line_breaks": {4: 10}}, "no line 4"),
        ({}, {"shutdown": 500}, "outside the run"),
    ],
)
def test_what_cannot_be_simulated_is_refused_with_its_cause(volturnus, body, conditions, message):
    with pytest.raises(InputError, match=message):
        simulate(changed(volturnus, **body), duration=100, **conditions)


def test_a_missing_heading_is_refused_by_name(volturnus):
    with pytest.raises(InputError, match="needs a heading"):
        simulate(volturnus.model_copy(update={"heading": None}), wind=BREEZE, duration=10)


def test_a_lighter_draft_raises_the_fairleads_and_lightens_the_hull():
    full, ballast = (load_floater("fpso", draft=draft) for draft in (21, 9))
    assert ballast.mooring.lines[0].fairlead[2] - full.mooring.lines[0].fairlead[2] == 12
    assert ballast.mooring.lines[0].anchor == full.mooring.lines[0].anchor
    assert hull_model(ballast).mass[0, 0] / hull_model(full).mass[0, 0] == pytest.approx(9 / 21, rel=0.02)
    with pytest.raises(InputError, match="21 m, 15 m, 9 m"):
        load_floater("fpso", draft=12)


def test_a_load_that_would_break_a_line_is_reported_even_between_rows(volturnus):
    record = simulate(volturnus, duration=60, step=60, initial="zero", release={"surge": 66}, mooring="quasi-static")
    assert "line 1 took a load that would break it" in record.warnings
    assert simulate(volturnus, duration=60).warnings == ""
