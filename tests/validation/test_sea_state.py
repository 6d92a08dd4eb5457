"""On motion that our simulator did not make. With `pytest -s`, these print the figures of docs/validation.md."""

import numpy as np
import pytest
from measurements import sjtu_heights, waverider_seas
from support import white_noise, with_noise

from moorsense import predict_seastate, read_record
from moorsense.seastate.scores import score


def degrees_apart(ours, theirs):
    return np.abs(np.angle(np.exp(1j * (ours - np.radians(theirs))), deg=True))


@pytest.mark.parametrize(
    ("name", "tp", "wave_from"),
    [
        ("hs5.5-tp9.5.outb", 9.5, 180),
        ("hs6.5-tp13.outb", 13, 180),
        ("hs2.5-tp7.5.out", 7.5, 180),
        ("hs3.0-tp10-oblique.outb", 10, 140),
    ],
)
@pytest.mark.parametrize("method", ["spectral", "bayesian", "parametric"])
def test_against_openfast(reference, volturnus, name, tp, wave_from, method):
    record = read_record(reference / "openfast" / name)
    result = predict_seastate(record, volturnus, method=method)
    realised = [4 * record["elevation"].sel(time=slice(t - 900, t + 900)).std().item() for t in result["time"].values]
    errors = np.abs(
        [100 * (result["hs"] / realised - 1), result["tp"] - tp, degrees_apart(result["wave_from"], wave_from)]
    )
    print(f"\n{name}, {method}: at worst off by {errors.max(axis=1).round(2)} in % of Hs, s and deg")
    assert (errors.max(axis=1) <= [8, 1, 8]).all()
    assert not any(result["flag"].values)


@pytest.mark.parametrize(("name", "tp"), [("operating", 9), ("six-lines-break", 10), ("six-lines-shutdown", 11)])
@pytest.mark.parametrize("method", ["spectral", "bayesian", "parametric"])
def test_beside_a_running_turbine(reference, volturnus, name, tp, method):
    record = read_record(reference / "operating" / f"{name}.outb").sel(time=slice(1800))
    for noise in (0, 1):
        row = predict_seastate(with_noise(record, white_noise(record, noise)), volturnus, method=method)
        hs_error = 100 * (row["hs"] / (4 * record["elevation"].std()) - 1)
        errors = np.abs([hs_error, row["tp"] - tp, degrees_apart(row["wave_from"], 180)]).ravel()
        print(f"\n{name}, {method}, noise {noise}: off by {errors.round(2)} in % of Hs, s and deg")
        assert (errors <= [8, 0.7, 8]).all()
        assert row["flag"].item() == ""


@pytest.mark.parametrize("method", ["bayesian", "parametric"])
def test_against_a_waverider_at_sea(reference, method):
    ours, theirs = waverider_seas(reference, method)
    errors = [
        100 * (ours["hs"] / theirs["hs"] - 1),
        ours["tp"] - theirs["tp"],
        degrees_apart(ours["wave_from"], np.degrees(theirs["wave_from"])),
    ]
    errors = np.abs(np.array(errors, float)).mean(axis=1)
    print(f"\nWaverider, {method}: {len(ours)} windows are off by {errors.round(2)} in % of Hs, s and deg, on average")
    for name, truth in theirs.items():
        estimate, *ends = (ours[name + end].to_numpy() for end in ("", "_low", "_high"))
        covered = score(method, name, truth.to_numpy(), estimate, ends).coverage_percent
        print(f"The interval of {name} covers {covered:.0f} %")
    assert (errors < [5, 1, 15]).all()


def test_a_semi_submersible_in_a_basin_by_the_rao_of_another_sea(reference):
    """Seas 1 and 3 are alike in height. Sea 2 is higher, and heaves more than their RAO says."""
    first, higher, alike = (read_record(file) for file in sorted((reference / "sjtu-semi").glob("*.csv")))
    seas = sjtu_heights(first, alike)
    assert (seas["hs"] / seas["true"]).mean() == pytest.approx(1, abs=0.03)
    seas = sjtu_heights(first, higher)
    assert seas["true"].between(seas["hs_low"], seas["hs_high"]).all()
