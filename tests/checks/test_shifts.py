"""A shift of the position is told from the hull's own motion."""

import numpy as np
import pytest

import moorsense
from moorsense import SeaState, Wind
from moorsense.checks.motion import MotionChecks
from moorsense.checks.shifts import ShiftDetector
from moorsense.estimation.records import estimate_motion
from moorsense.records.record import motions_of


def shifted(storm, *, gap, back=np.inf):
    time = storm["time"].values
    storm = storm.assign(surge=storm["surge"] + 15 * ((time > 2400) & (time < back)))
    return storm.isel(time=(np.abs(time - 2400) >= gap / 2) & (np.abs(time - back) >= gap / 2))


@pytest.mark.parametrize(("gap", "back", "end"), [(10, np.inf, 3600), (10, 3000, 2995), (0, np.inf, 3600)])
def test_the_position_is_in_doubt_from_a_shift_until_it_is_undone(storm, volturnus, gap, back, end):
    record = shifted(storm.sel(time=slice(1800, 3600)), gap=gap, back=back)
    (doubt,) = MotionChecks(volturnus).check(estimate_motion(record, volturnus.installation)).doubts
    assert (doubt.code, doubt.start, doubt.end) == (
        "input-position-shift",
        *[pytest.approx(t, abs=6) for t in (2400, end)],
    )
    assert doubt.text.startswith(
        ("The position is in doubt: it shifts by 14.", "The position is in doubt: it shifts by 15.")
    )


def test_chunks_give_the_same_shift_as_the_whole(storm):
    record, detector = shifted(storm, gap=10), ShiftDetector()
    time, position = record["time"].values, motions_of(record)[:, :2]
    chunks = [detector.push(time[rows], position[rows]) for rows in np.array_split(np.arange(len(time)), 500)]
    assert [shift for found in chunks for shift in found] == ShiftDetector().push(time, position, is_last=True)


def test_neither_a_storm_nor_a_line_that_fails_in_a_gap_is_a_shift(volturnus):
    sea, wind = SeaState(hs=9, tp=13, wave_from="180 deg"), Wind(speed=10.6, wind_from="180 deg")
    run = moorsense.simulate(volturnus, sea, wind=wind, duration=1200, line_breaks={1: 600}, mooring="quasi-static")
    time, position = run["time"].values, motions_of(run)[:, :2]
    for gap in (3, 10, 30, 80, 200):
        for start in (300, *np.linspace(600 - gap, 640, 9), 800):
            kept = (time < start) | (time > start + gap)
            assert not ShiftDetector().push(time[kept], position[kept], is_last=True), (gap, start)


def test_translations_in_millimetres_are_too_fast_for_any_hull(storm, volturnus):
    record = storm.sel(time=slice(600, 1500))
    record = record.assign({name: 1000 * record[name] for name in ("surge", "sway", "heave")})
    (doubt,) = MotionChecks(volturnus).check(estimate_motion(record, volturnus.installation)).doubts
    assert (doubt.code, doubt.remedies[0].reading["units"]["surge"]) == ("input-speed", "mm")
