import numpy as np
import pandas as pd
import pytest
from support import band, in_still_water, motion_record, white_noise, with_lines, with_noise, with_sensors

from moorsense import Current, SeaState, load_floater, predict_tension, sensor_log, simulate
from moorsense.mooring.description import UNKNOWN_CURRENT, ModelUncertainty
from moorsense.mooring.retensioning import lengthened
from moorsense.tension.intervals import current_allowed


def test_the_interval_grows_with_the_noise_and_covers_it(storm, volturnus):
    record, volturnus = storm.sel(time=slice(1500)), in_still_water(volturnus)
    covered, widths = np.transpose(
        [band(predict_tension(with_noise(record, white_noise(record, s)), volturnus), record) for s in (0, 0.3, 1, 5)]
    )
    assert (np.diff(np.log(widths)) > 0.5).all()
    assert ((covered > 0.85) & (covered < 0.99)).all()  # it allows for a wander that this noise lacks


def test_the_interval_covers_the_error_of_plain_dgps(storm, volturnus):
    floater = with_sensors(in_still_water(volturnus), gnss={"accuracy": 1.0})
    log = sensor_log(storm, floater)
    assert band(predict_tension(log, floater), log)[0] > 0.85


def test_a_mooring_as_drawn_has_an_interval_that_allows_for_its_errors(storm, volturnus):
    drawn = with_lines(volturnus, lambda line, _: lengthened(line, 0, 3)).model_copy(
        update={"tolerance": ModelUncertainty()}
    )
    record = storm.sel(time=slice(600))
    assert band(predict_tension(record, drawn), record)[0] == 1


@pytest.mark.parametrize("name", ["volturnus-s", "semisub"])
def test_the_interval_of_a_mooring_as_drawn_covers_a_current_that_it_knows_nothing_of(name):
    floater = load_floater(name).model_copy(update={"tolerance": ModelUncertainty()})
    sea, current = SeaState(hs=4, tp=10, wave_from="170 deg"), Current(speed=1, current_to="60 deg")
    record = simulate(floater, sea, current=current, duration=700)
    result, record = (one.sel(time=slice(200, None)) for one in (predict_tension(record, floater), record))
    cells = [name for name in record if name.startswith("tension")]
    peak, std = (
        abs(of(result[cells].to_pandas()) / of(record[cells].to_pandas()) - 1).max()
        for of in (pd.DataFrame.max, pd.DataFrame.std)
    )
    print(f"{name} in 1 m/s: the worst peak is off by {peak:.1%}, and the worst standard deviation by {std:.1%}")
    assert all(((result[f"{n}_low"] <= record[n]) & (record[n] <= result[f"{n}_high"])).all() for n in cells)


@pytest.mark.parametrize("name", ["volturnus-s", "fpso"])
def test_the_interval_of_a_built_in_covers_most_rows_in_a_current_from_any_side(name):
    """The evidence is our own simulator, whose lines feel the current."""
    floater, sea = load_floater(name, draft=21 if name == "fpso" else None), SeaState(hs=3, tp=9, wave_from="150 deg")
    record = simulate(floater, sea, current=Current(speed=0.8, current_to="100 deg"), duration=600)
    lines = range(1, len(floater.mooring.lines) + 1)
    allowed, still = (predict_tension(record, one) for one in (floater, in_still_water(floater)))
    assert min(band(allowed, record, line)[0] for line in lines) > 0.85
    assert np.mean([band(still, record, line)[0] for line in lines]) < 0.5


def test_an_uncertain_position_gives_an_interval_that_follows_the_static_curve(volturnus):
    """The evidence is the catenary itself, at both ends of the position's interval."""
    still, floater = motion_record(np.arange(0, 100, 0.5)), in_still_water(volturnus)
    unknown = predict_tension(still.assign(position_uncertainty=still["surge"] + 12), floater).isel(time=-1)
    for end, surge in (("low", -1.645 * 12), ("high", 1.645 * 12)):
        there = predict_tension(still.assign(surge=still["surge"] + surge), floater, method="quasi-static")
        assert unknown[f"tension_1_{end}"].item() == pytest.approx(there["tension_1"].values[-1], rel=0.01)


def test_a_line_has_the_floater_s_current_unless_it_has_its_own(volturnus):
    line = volturnus.mooring.lines[0]
    calibrated, own = (line.model_copy(update={"tolerance": ModelUncertainty(current=u)}) for u in (None, "1 m/s"))
    assert current_allowed(calibrated, ModelUncertainty()) == UNKNOWN_CURRENT
    assert [current_allowed(one, ModelUncertainty(current=0)) for one in (line, calibrated, own)] == [0, 0, 1]


def test_the_interval_widens_and_flags_beyond_the_calibration(storm, volturnus):
    record, results = storm.sel(time=slice(600)), []
    for largest in (1e6, 2e4):
        tolerance = ModelUncertainty(
            mean=0, swing=0.01, mean_range=(0, 1e7), usual_swing=largest, largest_swing=largest, current=0
        )
        results.append(predict_tension(record, volturnus.model_copy(update={"tolerance": tolerance})))
    assert band(results[1], record)[1] > 2 * band(results[0], record)[1]
    assert [np.mean(result["flag"][1000:] == "out-of-range") for result in results] == pytest.approx([0, 1], abs=0.02)


def test_the_interval_allows_for_the_mesh_and_for_waves_on_the_lines():
    semisub = in_still_water(load_floater("semisub"))
    record = simulate(semisub, SeaState(hs=4, tp=10, wave_from=0), duration=900)
    result = predict_tension(record, semisub)
    assert 0.85 < np.mean([band(result, record, line)[0] for line in range(1, 9)]) < 0.99
