"""What every method promises: one row for each, any chunking, a true delay, honest gaps."""

import tracemalloc

import numpy as np
import pytest
import xarray as xr
from support import error, white_noise, with_noise

from moorsense import InputError, make_estimator, predict_tension

METHODS = ["physics", "quasi-static", "lstm-boxcox", "hybrid"]


@pytest.fixture(params=METHODS)
def choice(request):
    source = request.getfixturevalue({"lstm-boxcox": "model", "hybrid": "hybrid"}.get(request.param, "volturnus"))
    return {"source": source, "method": request.param}


@pytest.fixture(scope="module")
def rough(storm):
    """Noisy, with uneven times, missing cells and rows, a spike, a jump, a frozen roll and a draft gauge."""
    record = storm.isel(time=np.delete(np.arange(1500), [400, *range(1000, 1100)]))
    record = with_noise(record, white_noise(record))
    record["heave"][[0, 600, *range(700, 720), -1]] = np.nan
    record["surge"][[200, *range(850, 900)]] += 4
    record["roll"][1200:1260] = record["roll"][1200]
    record["draft"] = "time", np.where(np.arange(1399) % 300, np.nan, np.linspace(20, 20.3, 1399))
    return record.assign_coords(
        time=record["time"] + np.random.default_rng(0).uniform(-0.01, 0.01, record["time"].size)
    )


def test_any_chunking_gives_the_same_rows(choice, rough):
    def run(cuts):
        estimator = make_estimator(**choice, step=0.2)
        parts = [estimator.push(rough.isel(time=rows)) for rows in np.split(np.arange(rough["time"].size), cuts)]
        return xr.concat([*parts, estimator.finish()], "time")

    whole, cut = (
        run([]),
        run(np.sort([*range(30), *range(690, 730), *np.random.default_rng(0).integers(1399, size=60)])),
    )
    assert whole["time"].values.tolist() == cut["time"].values.tolist() == rough["time"].values.tolist()
    assert whole["flag"].values.tolist() == cut["flag"].values.tolist()
    xr.testing.assert_allclose(cut.drop_vars("flag"), whole.drop_vars("flag"), rtol=1e-6)  # networks work in float32


def test_no_row_depends_on_input_past_the_declared_delay(choice, rough):
    """A file looks ahead at its start to identify the sensors' errors, so this is of data that come live."""

    def live(record):
        estimator = make_estimator(**choice, step=0.2)
        return xr.concat([estimator.push(record), estimator.finish()], "time")

    delay, whole = make_estimator(**choice, step=0.2).declaration.delay, live(rough)
    for now in (3, 40, 171, 240.5):
        other = rough.assign(
            heave=rough["heave"] + 0.1 * (rough["time"] > now), draft=rough["draft"] + (rough["time"].values > now)
        )
        settled = {"time": slice(now - delay)}
        xr.testing.assert_identical(live(other).sel(settled), whole.sel(settled))


def test_live_data_give_the_rows_of_a_file_once_the_errors_are_identified(choice, storm):
    record = with_noise(part := storm.sel(time=slice(800)), white_noise(part))
    estimator, late = make_estimator(**choice, step=0.2), {"time": slice(500, None)}
    live = xr.concat([estimator.push(record), estimator.finish()], "time")
    np.testing.assert_allclose(
        live["tension_1"].sel(late), predict_tension(record, **choice)["tension_1"].sel(late), rtol=1e-5
    )


@pytest.mark.parametrize("thinning", [1, 2, 5])
def test_a_row_comes_out_within_the_declared_delay(choice, storm, thinning):
    record = storm.isel(time=slice(0, 300, thinning))
    estimator, released = make_estimator(**choice, step=0.2 * thinning), 0
    for row, now in enumerate(record["time"].values):
        released += estimator.push(record.isel(time=[row])).sizes["time"]
        assert released >= np.sum(record["time"].values < now - estimator.declaration.delay - 1e-9)
    assert thinning == 5 or estimator.declaration.delay <= 5


@pytest.mark.parametrize("absent", [False, True])
def test_a_gap_stays_empty_and_the_restart_is_flagged(choice, storm, absent):
    record = storm.sel(time=slice(0, 900)).copy(deep=True)
    gap = (record["time"] > 400) & (record["time"] < 430)
    record["pitch"][gap] = np.nan
    result = predict_tension(record.isel(time=~gap) if absent else record, **choice)
    assert result["tension_1"].isnull().values.tolist() == (result["flag"] == "gap").values.tolist()
    assert result["tension_1"].isnull().sum() == (0 if absent else gap.sum())
    assert "restart" in result["flag"].sel(time=430).item()
    assert "restart" not in result["flag"].sel(time=500).item()
    unbroken = predict_tension(storm.sel(time=slice(0, 900)), **choice)
    assert error(result, unbroken, start=500) < 0.02


def test_a_dropout_is_bridged_but_not_silently(storm, volturnus):
    record = storm.sel(time=slice(0, 400)).copy(deep=True)
    record["surge"].loc[300] = np.nan
    result = predict_tension(record, volturnus)
    assert result["flag"].sel(time=[299.8, 300, 300.2, 303]).values.tolist() == ["", "gap", "bridged", ""]
    assert error(result, record, start=300.1) < 0.02


def test_a_stretch_of_any_length_gives_finite_tension(choice, storm):
    rows = np.concatenate([np.arange(100 * n, 100 * n + n) for n in range(1, 30)])
    result = predict_tension(storm.isel(time=rows), **choice)
    assert np.isfinite(result["tension_1"]).all()


def test_yaw_may_wrap_through_north(choice, storm):
    record = storm.sel(time=slice(0, 200))
    record = record.assign(yaw=("time", 0.01 * np.sin(record["time"].values / 5)))
    plain, wrapped = (predict_tension(r, **choice) for r in (record, record.assign(yaw=record["yaw"] % (2 * np.pi))))
    assert error(wrapped, plain, line=2, start=0) < 0.01


def test_memory_stays_flat(choice, storm):
    estimator, chunk, held = make_estimator(**choice, step=0.2), storm.isel(time=slice(1000)), []
    tracemalloc.start()
    for repeat in range(18):
        estimator.push(chunk.assign_coords(time=chunk["time"] + 200 * repeat))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[8] < 48_000  # one chunk's motion, once the 20 minutes for identification are held


def test_bad_motion_is_refused(choice, storm):
    record = storm.isel(time=slice(500))
    with pytest.raises(InputError, match=r"no sway.*`columns=.'sway'"):
        predict_tension(record.drop_vars("sway"), **choice)
    with pytest.raises(InputError, match="degrees were not labelled as radians"):
        predict_tension(record.assign(pitch=record["pitch"] * 57.3), **choice)
    with pytest.raises(InputError, match="no row has all six motions"):
        predict_tension(record.assign(roll=record["roll"] * np.nan), **choice)
    estimator = make_estimator(**choice, step=0.2)
    estimator.push(record)
    with pytest.raises(InputError, match="runs backwards"):
        estimator.push(record)
