"""On OpenFAST's motion with converged lines: a mooring unlike its drawings, none at all, and real sensors."""

import pytest
from support import converged, in_still_water, with_sensors

from moorsense import evaluate_tension, fit_tension, load_floater, read_record, sensor_log


@pytest.fixture(scope="module")
def seas(reference, volturnus):
    files = {hs: next((reference / "openfast").glob(f"hs{hs}-*")) for hs in (2.5, 5.5, 6.5)}
    return {hs: converged(read_record(file), volturnus) for hs, file in files.items()}


def scores(record, start=200, **source):
    found = evaluate_tension([record], start=start, **source).scores
    found = [score for score in found if score.method != "quasi-static"]
    assert len(found) == 3
    return found


def test_a_wrong_mooring_fitted_in_a_mild_sea_holds_in_a_storm(reference, seas):
    designed = load_floater(reference / "field-like/moordyn-as-designed.dat")
    assert min(score.rmse_percent_of_std for score in scores(seas[6.5], floater=designed)) > 20
    for score in scores(seas[6.5], models=[fit_tension([seas[2.5]], floater=in_still_water(designed))]):
        assert score.rmse_percent_of_std <= 5
        assert abs(score.e_max_percent) <= 1
        assert score.in_band_percent >= 80


def test_with_no_mooring_it_beats_the_papers_network_twofold_and_holds_in_a_storm(seas):
    ours, theirs = (fit_tension([seas[5.5]], method=method, until=7200) for method in ("hybrid", "lstm-boxcox"))
    ours = in_still_water(ours)
    for score, rival in zip(*(scores(seas[5.5], 7200, models=[model]) for model in (ours, theirs)), strict=True):
        assert 2 * score.rmse_percent_of_std <= rival.rmse_percent_of_std <= 15
        assert score.rmse_percent_of_std <= 1.5  # a side line with the wrong length on the seabed has up to 2.6
        assert 85 <= score.in_band_percent <= 95
    for score in scores(seas[6.5], models=[ours]):
        assert score.rmse_percent_of_std <= 15
        assert score.in_band_percent >= 80


def test_physics_on_noisy_motion(reference, seas, volturnus):
    noisy = read_record(reference / "field-like/noisy-motion.csv")
    truth = {name: ("time", seas[5.5][name].values[: noisy.sizes["time"]]) for name in noisy if "tension" in name}
    for score in scores(noisy.assign(truth), floater=in_still_water(volturnus)):
        assert score.rmse_percent_of_std <= 8
        assert score.damage_ratio == pytest.approx(1, abs=0.1)
        assert 85 <= score.in_band_percent <= 95


@pytest.mark.parametrize(("accuracy", "limit"), [(0.05, 10), (1, 100)])
def test_physics_on_a_log_with_an_antenna_40_m_up(seas, volturnus, accuracy, limit):
    floater = with_sensors(in_still_water(volturnus), gnss={"accuracy": accuracy})
    for score in scores(sensor_log(seas[5.5], floater), floater=floater):
        assert score.rmse_percent_of_std <= limit
        assert 85 <= score.in_band_percent <= 97  # as for every set of sensors in docs/validation.md
