"""On motion that our simulator did not make. With `pytest -s`, these print the figures of docs/validation.md."""

import numpy as np
import pandas as pd
import pytest

from moorsense import ReadOptions, load_floater, predict_seastate, read_record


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


@pytest.mark.parametrize("method", ["bayesian", "parametric"])
def test_against_a_waverider_at_sea(reference, method):
    columns = {"heave": "2", "surge": "3", "sway": "4"}
    options, buoy = ReadOptions(columns=columns, units=dict.fromkeys(columns, "cm"), rate=1.28), load_floater("buoy")
    files = sorted((reference / "waverider").glob("*.raw"))
    ours = pd.concat(predict_seastate(read_record(file, options), buoy, method=method).to_dataframe() for file in files)
    _, tp, wave_from, _, _, hs = pd.read_csv(reference / "waverider/2005-07.his", header=None).to_numpy().T[:6]
    ours = ours.reset_index()
    errors = [
        100 * (100 * ours["hs"] / hs - 1),
        ours["tp"] - tp,
        degrees_apart(ours["wave_from"], wave_from.astype(float)),
    ]
    errors = np.abs(np.array(errors, float)).mean(axis=1)
    print(f"\nWaverider, {method}: {len(ours)} windows are off by {errors.round(2)} in % of Hs, s and deg, on average")
    assert (errors < [5, 1, 15]).all()
