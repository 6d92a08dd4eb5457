"""Against other codes and a measurement. With `pytest -s`, these print the figures of docs/validation.md."""

import numpy as np
import pytest
from measurements import chalmers_peaks, chalmers_tension, focal_record as focal, mean_peak
from support import band, converged, error

from moorsense import (
    Current,
    ReadOptions,
    calibrate,
    evaluate_tension,
    fit_tension,
    load_floater,
    predict_tension,
    read_record,
    with_current,
)
from moorsense.mooring.pretension import with_measured_pretensions
from moorsense.mooring.statics.lines import StaticLine
from moorsense.records.channels import MOTIONS

WAVES = ["hs5.5-tp9.5.outb", "hs6.5-tp13.outb", "hs2.5-tp7.5.out", "hs3.0-tp10-oblique.outb"]


def worst(label, record, floater, method="physics"):
    """The largest RMSE, peak error and error in fatigue damage [%] among the lines, after the first 200 s."""
    scores = evaluate_tension([record], floater=floater, methods=[method], start=record["time"][0].item() + 200).scores
    assert len(scores) == 3
    rmse, peak = max(s.rmse_percent_of_std for s in scores), max(abs(s.e_max_percent) for s in scores)
    damage = max(100 * abs(s.damage_ratio - 1) for s in scores)
    print(f"\n{label}, {method}: RMSE {rmse:.2f} %, peak {peak:.3f} %, damage {damage:.2f} %")
    return rmse, peak, damage


@pytest.fixture(scope="module")
def as_run(reference):
    return load_floater(reference / "volturnus-s/moordyn.dat")


def test_the_built_in_is_the_published_mooring(reference, volturnus, storm):
    published = load_floater(reference / "volturnus-s/moordyn-as-published.dat")
    assert error(predict_tension(storm, volturnus), predict_tension(storm, published)) < 1e-3


@pytest.mark.parametrize("name", WAVES)
def test_physics_on_openfasts_motion(reference, as_run, name):
    record = read_record(reference / "openfast" / name)
    assert worst(f"{name} against its own tension", record, as_run)[0] <= (12 if "oblique" in name else 6.5)
    rmse, peak, damage = worst(name, record := converged(record, as_run), as_run)
    assert rmse <= (3.5 if name in WAVES[:2] else 5)
    assert peak <= 0.3
    assert damage <= 3
    assert worst(f"{name} at 1 Hz", record.isel(time=slice(None, None, 5)), as_run)[0] <= 5
    assert worst(f"{name} at 0.5 Hz", record.isel(time=slice(None, None, 10)), as_run)[0] <= 15
    assert worst(name, record, as_run, "quasi-static")[0] > 10 * rmse


@pytest.mark.parametrize("name", ["Test1.outb", "Test2.outb", "Test3.outb"])
def test_quasi_static_against_fast_7(reference, name):
    spar = load_floater(reference / "fast7-spar/moordyn.txt")
    assert worst(name, read_record(reference / "fast7-spar" / name), spar, "quasi-static")[0] <= 3


@pytest.mark.parametrize(
    ("record", "floater", "is_static"),
    [("fast7-spar/Test3.outb", "fast7-spar/moordyn.txt", True), ("openfast/hs2.5-tp7.5.out", None, False)],
)
def test_evaluate_says_when_the_reference_has_no_line_dynamics(reference, run, record, floater, is_static):
    given = reference / floater if floater else "volturnus-s"
    code, output, _ = run("tension", "evaluate", reference / record, "--floater", given)
    assert (code, "look quasi-static" in output) == (0, is_static)


@pytest.mark.parametrize("depth", ["0050", "0200", "0600"])
@pytest.mark.parametrize("motion", ["ZZP1_A1", "ZZP1_A2"])
def test_peaks_against_orcaflex(reference, depth, motion):
    folder = reference / "moordyn-orcaflex"
    options = ReadOptions(
        columns={"time": "1", "surge": "2", "sway": "3", "heave": "4"},
        units={"time": "s", "surge": "m", "sway": "m", "heave": "m"},
        zero=["roll", "pitch", "yaw"],
    )
    record = read_record(folder / f"{motion}.txt", options)
    tension = predict_tension(record, load_floater(folder / f"WD{depth}_Chain.txt"))["tension_1"]
    theirs = 1e3 * np.loadtxt(folder / f"WD{depth}_Chain_{motion}.txt")[:, 3].max()
    difference = tension.sel(time=slice(0, None)).max().item() / theirs - 1
    print(f"\nOrcaFlex, {int(depth)} m, {motion}: peak {100 * difference:+.1f} %")
    assert abs(difference) <= 0.08


@pytest.mark.parametrize(("period", "column"), [(1.25, 1), (3.5, 2)])
def test_peaks_against_two_series_measured_at_chalmers(reference, period, column):
    ours, measured = chalmers_tension(period, 0.2), np.loadtxt(reference / "chalmers-chain/expData.dat")[:, column]
    differences = (
        np.array([mean_peak(ours, period) / mean_peak(measured, period, 0.001), ours.max() / measured.max()]) - 1
    )
    assert np.abs(differences).max() <= 0.05


def test_peaks_in_all_30_conditions_measured_at_chalmers(reference):
    peaks = chalmers_peaks(reference)
    errors = peaks["ours"] / peaks["measured"] - 1
    print(f"\nChalmers: mean {np.abs(errors).mean():.2%}, bias {errors.mean():+.2%}, worst {np.abs(errors).max():.1%}")
    assert np.abs(errors).mean() <= 0.031


def test_the_springs_of_the_focal_basin_as_they_are_described(reference):
    floater = load_floater(reference / "focal/c4.yaml")
    for file in sorted((reference / "focal").glob("c4_*.csv")):
        record = read_record(file, ReadOptions(zero=[name for name in MOTIONS if name not in read_record(file)]))
        found = error(result := predict_tension(record, floater), record, 3, start=record["time"][0] + 60)
        print(f"\n{file.name}: {found:.1%}")
        assert found <= 0.12
        assert not any("overload" in flag for flag in result["flag"].values)


def test_the_focal_basin_calibrated_on_one_window_holds_in_the_others(reference):
    found = calibrate([focal(reference, "c4_windwave_500s")], load_floater(reference / "focal/c4.yaml")).floater
    for name in ("c4_bowline_250s_b", "c4_bowline_250s_c"):
        (score,) = evaluate_tension([focal(reference, name)], floater=found, methods=["physics"]).scores
        print(f"\n{name}: {score.rmse_percent_of_std:.1f} %")
        assert score.rmse_percent_of_std <= 7


def test_focal_campaign_2_with_the_pretensions_of_another_window(reference):
    """Its springs differ from those of campaign 4, whose description is all that there is."""
    floater, keel = load_floater(reference / "focal/c4.yaml"), {"reference_point": (0, 0, -20)}
    known = focal(reference, "c2_sixdof_250s", **keel)
    excess = (known - predict_tension(known, floater, method="quasi-static")).mean()
    lines = [
        line.model_copy(
            update={"pretension": StaticLine(floater.mooring, index).pretension + excess[f"tension_{index + 1}"].item()}
        )
        for index, line in enumerate(floater.mooring.lines)
    ]
    floater = floater.model_copy(update={"mooring": with_measured_pretensions(floater.mooring.with_lines(lines))})
    for name in ("c2_planar_250s", "c2_bowline_500s"):
        scores = evaluate_tension([focal(reference, name, **keel)], floater=floater, methods=["physics"]).scores
        print(f"\n{name}: {[round(score.rmse_percent_of_std, 1) for score in scores]} %")
        assert scores[-1].rmse_percent_of_std <= 12  # as for campaign 4 before any calibration


def test_no_bias_is_left_when_openfasts_current_is_given(reference, volturnus):
    """That current is the same at all depths."""
    record = read_record(reference / "operating/operating.outb")
    for exponent in (None, 0):
        result = predict_tension(
            with_current(record, Current(speed=0.9, current_to="310 deg"), exponent=exponent), volturnus
        )
        errors = (result - record)[["tension_1", "tension_2", "tension_3"]].sel(time=slice(300, None))
        print(f"\nExponent {exponent}: bias {(bias := errors.mean().to_array().values / 1e3).round(1)} kN")
        assert min(band(result, record, line, start=300)[0] for line in (1, 2, 3)) > 0.85
    assert np.abs(bias).max() < 3


def test_the_papers_plain_network_on_openfast(reference):
    record, heavier = (read_record(reference / "openfast" / name) for name in WAVES[:2])
    model = fit_tension([record], method="lstm", until=7200)
    assert error(predict_tension(record, model), record, start=7200) <= 0.15
    assert np.isfinite(predict_tension(heavier, model).drop_vars("flag").to_array()).all()
