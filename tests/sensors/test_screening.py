import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import error, white_noise, with_noise

from moorsense import fuse, predict_tension
from moorsense.records.channels import MOTIONS
from moorsense.records.frames import LEVERS
from moorsense.sensors.screening import Samples, Screen


@pytest.fixture(scope="module")
def noisy(storm):
    short = storm.sel(time=slice(1500))
    return with_noise(short, white_noise(short))


def flagged(result, word):
    return result["time"].values[[word in flags.split(";") for flags in result["flag"].values]]


def shifted(record, name, first, last, by):
    return record.assign({name: record[name] + by * ((record["time"] >= first) & (record["time"] <= last))})


@pytest.mark.parametrize("thinning", [1, 5, 10])
@pytest.mark.parametrize("decimals", [1, 2, 12])
@pytest.mark.parametrize("scale", [0, 1, 10])
def test_sound_motion_passes_unchanged_at_any_rate_resolution_and_noise(storm, volturnus, thinning, decimals, scale):
    record = with_noise(storm, white_noise(storm, scale)).isel(time=slice(None, None, thinning))
    record = record.assign({name: record[name].round(decimals + 2 * (i > 2)) for i, name in enumerate(MOTIONS)})
    screened = fuse(record, volturnus)
    assert set(screened["flag"].values) == {""}
    assert screened[list(MOTIONS)].equals(record[list(MOTIONS)])


@pytest.mark.parametrize(("name", "size"), [("surge", 1), ("heave", -3), ("pitch", 0.05), ("sway", 1e6), ("roll", 3)])
def test_a_spike_is_flagged_and_leaves_no_false_peak(noisy, volturnus, name, size):
    result = predict_tension(shifted(noisy, name, 700, 700, size), volturnus)
    assert flagged(result, "spike").tolist() == [700]
    assert not len(flagged(result, "jump"))
    assert abs(result["tension_1"] - predict_tension(noisy, volturnus)["tension_1"]).max() < 10e3


def test_a_jump_that_comes_back_is_taken_out(noisy, volturnus):
    result = predict_tension(shifted(noisy, "surge", 700, 760, 3), volturnus)
    assert flagged(result, "jump")[[0, -1]].tolist() == [700.2, 760]
    assert error(result, noisy) < 0.09


@pytest.mark.parametrize("is_right_after", [False, True])
def test_the_band_of_a_lasting_jump_covers_both_sides_of_it(noisy, volturnus, is_right_after):
    record = shifted(noisy, "surge", *((0, 700) if is_right_after else (700, 1500)), 3)
    result, truth = (one.sel(time=slice(710, 1290)) for one in (predict_tension(record, volturnus), noisy))
    assert len(flagged(result, "jump")) == result.sizes["time"]
    assert ((result["tension_1_low"] < truth["tension_1"]) & (truth["tension_1"] < result["tension_1_high"])).all()


@pytest.mark.parametrize("name", ["surge", "heave", "yaw"])
def test_a_frozen_channel_leaves_its_rows_empty(noisy, volturnus, name):
    record = noisy.copy(deep=True)
    record[name].loc[700:900] = record[name].sel(time=700)
    result = predict_tension(record, volturnus)
    assert flagged(result, "frozen")[[0, -1]] == pytest.approx([703, 900], abs=0.5)
    assert result["tension_1"].sel(time=slice(704, 900)).isnull().all()
    assert not len(flagged(result, "jump"))
    assert error(result, noisy, start=970) < 0.09


@pytest.mark.parametrize("trouble", ["hole", "freeze"])
def test_a_jump_is_still_known_across_a_short_hole_or_a_freeze(noisy, volturnus, trouble):
    record = shifted(noisy, "surge", 700, 1500, 3).copy(deep=True)
    record["surge"].loc[slice(699.3, 699.9) if trouble == "hole" else slice(720, 732)] = (
        np.nan if trouble == "hole" else record["surge"].sel(time=720)
    )
    assert "jump" in fuse(record, volturnus)["flag"].sel(time=800).item()


def test_a_spike_before_a_gap_is_forgotten(noisy, volturnus):
    record = shifted(noisy, "surge", 700, 700, 5).copy(deep=True)
    record["surge"].loc[700.1:705] = np.nan
    assert fuse(record, volturnus)["surge"].sel(time=slice(706, None)).equals(noisy["surge"].sel(time=slice(706, None)))


@pytest.mark.parametrize(("thinning", "scale"), [(1, 0), (1, 1), (5, 0), (5, 1)])
def test_holes_in_sound_motion_are_not_jumps(storm, volturnus, thinning, scale):
    record = with_noise(storm, white_noise(storm, scale)).isel(time=slice(None, None, thinning))
    rows = np.arange(record.sizes["time"])
    assert set(fuse(record.isel(time=rows % 41 > rows // 41 % 10), volturnus)["flag"].values) == {""}


def rolling(kind, seed):
    """The time at 10 Hz, and a ship's roll [rad] at a period of 8 to 12 s."""
    random, time = np.random.default_rng(seed), np.arange(0, 900, 0.1)
    period, frequency = random.uniform(8, 12), np.fft.rfftfreq(len(time), 0.1)
    sea = np.fft.irfft(np.fft.rfft(random.normal(size=len(time))) * np.exp(-(((frequency * period - 1) / 0.2) ** 2)))
    sea, since = sea / sea.std(), np.maximum(time - 500, 0)
    knock = 3 * period / (2 * np.pi) * np.exp(-since / 10) * np.sin(2 * np.pi * since / period)  # of 3 deg/s
    degrees = {
        "storm": 7 * sea,
        "group": sea + 20 * np.exp(-(((time - 500) / period) ** 2)) * np.sin(2 * np.pi * time / period),
        "rising": sea * (3.8 + 3.5 * np.tanh((time - 500) / 10)),
        "slam": 5 * sea + np.convolve(knock, np.hanning(7) / 3, "same"),
    }
    return time, np.radians(degrees[kind])


@pytest.mark.parametrize("kind", ["storm", "group", "rising", "slam"])
@pytest.mark.parametrize("thinning", [1, 2, 5, 10])
def test_sharp_rolls_are_no_spikes_as_sampled_held_or_interpolated(kind, thinning):
    for seed in range(6):
        time, roll = rolling(kind, seed)
        at, noise = time[::thinning], seed % 2 * np.radians(0.02) * np.random.default_rng(seed).normal(size=len(time))
        sampled = (roll + noise)[::thinning]
        for times, values in ((at, sampled), (time, sampled.repeat(thinning)), (time, np.interp(time, at, sampled))):
            assert not Screen(LEVERS[3:4], step=times[1]).push(times, values[:, None]).flags.any()


@pytest.mark.parametrize(("thinning", "degrees"), [(1, 3), (2, 5), (10, 25)])
def test_a_spike_is_still_found_in_such_a_storm(thinning, degrees):
    time, roll = (series[::thinning] for series in rolling("storm", 0))
    flags = Screen(LEVERS[3:4], step=time[1]).push(time, (roll + np.radians(degrees) * (time == 600))[:, None]).flags
    assert time[flags > 0].tolist() == [600]


def test_a_move_to_a_fixed_offset_is_not_frozen():
    time = np.arange(0, 400, 0.2)
    assert not Screen([1], step=0.2).push(time, np.minimum(time / 10, 10)[:, None]).flags.any()


def test_noise_that_sets_in_is_soon_accepted(storm):
    time, heave = storm["time"].values, storm["heave"].values
    noise = 0.5 * np.random.default_rng(0).normal(size=len(time)) * (time > 600)
    assert not Screen([1], step=0.2).push(time, (heave + noise)[:, None]).flags[time > 1300].any()


@pytest.mark.parametrize("seed", range(8))
def test_noise_that_sets_in_is_no_lasting_jump(storm, seed):
    time, heave = storm["time"].values, storm["heave"].values
    noise = np.where(time > 600, 0.08, 0.005) * np.random.default_rng(seed).normal(size=len(time))
    assert not Screen([1], step=0.2).push(time, (heave + noise)[:, None]).flags[time > 615].any()


@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1), st.lists(st.integers(0, 600), max_size=8))
def test_any_cuts_give_the_same_samples(seed, cuts):
    random = np.random.default_rng(seed)
    time = np.cumsum(random.choice([0.2, 0.05, 0.4, 3], 600, p=[0.94, 0.02, 0.03, 0.01]))
    values = np.sin(time)[:, None] + random.choice([0, 5, np.nan, 1e9], (600, 2), p=[0.96, 0.02, 0.01, 0.01])
    whole, screen = Screen([1, 50], step=0.2, bearing=1).push(time, values), Screen([1, 50], step=0.2, bearing=1)
    cut = Samples.joined([screen.push(time[rows], values[rows]) for rows in np.split(np.arange(600), sorted(cuts))])
    np.testing.assert_equal(vars(cut), vars(whole))
