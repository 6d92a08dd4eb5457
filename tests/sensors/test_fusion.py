import numpy as np
import pytest
import xarray as xr
from support import band, error, in_still_water, motion_record, with_sensors

import moorsense
from moorsense import InputError, fuse, make_estimator, make_record, predict_tension, sensor_log
from moorsense.records.channels import MOTIONS
from moorsense.tension.methods.continuous_runs import longest_bridge

EXACT = {
    "gnss": {"accuracy": 1e-6, "rate": 2},
    "unit": {"tilt_accuracy": 0, "heave_accuracy": 0},
    "compass": {"rate": 4, "latency": 0.3, "accuracy": 0, "offset": "2 deg"},
}
TWO = [{"rate": 2, "position": place, "accuracy": 1e-6} for place in ((-20, 3, 40), (15, -9, 25))]


@pytest.fixture(scope="module")
def swinging():
    """Under a lasting heel and trim, and yawing across north."""
    time = np.arange(0, 600, 0.1)
    waves = {name: np.sin(0.6 * time + n) for n, name in enumerate(MOTIONS)}
    angles = {"roll": 0.03 + 0.02 * waves["roll"], "pitch": 0.06 + 0.03 * waves["pitch"], "yaw": 0.1 * np.sin(time / 9)}
    return motion_record(time, **waves | angles | {"surge": 12 + waves["surge"]})


@pytest.fixture(scope="module")
def rigged(volturnus):
    return with_sensors(in_still_water(volturnus))


@pytest.fixture(scope="module")
def log(storm, rigged):
    return sensor_log(storm.sel(time=slice(1800)), rigged)


def worst(fused, truth):
    return np.array(
        [abs(fused[name] - truth[name].interp(time=fused["time"])).sel(time=slice(450, 590)).max() for name in MOTIONS]
    )


def test_the_worked_example_of_the_docs(volturnus):
    """By hand: at 60 deg north, 0.0001 deg is 11.141 m of latitude and 5.580 m of longitude."""
    origin = {"latitude": "60 deg", "longitude": "5 deg"}
    floater = with_sensors(volturnus, origin=origin, gnss={"position": (0, 0, 40)}, unit={"position": (0, 0, 0)})
    readings = {"latitude": 60.0001, "longitude": 5.0001, "heading": 90, "roll": 0, "pitch": 2, "heave": 0}
    log = make_record(
        np.arange(0, 20, 0.1), {name: np.full(200, np.radians(value)) for name, value in readings.items()}
    )
    row = fuse(log, floater.model_copy(update={"heading": np.pi / 2})).isel(time=100)
    assert [row[name].item() for name in ("surge", "sway")] == pytest.approx([5.580 + 1.396, 11.141], abs=1e-3)
    assert np.degrees([row["pitch"], row["yaw"]]) == pytest.approx([-2, 0])


@pytest.mark.parametrize("heading", [0, 3.6])
@pytest.mark.parametrize(
    "other", [{}, {"antennas": TWO, "compass": None}, {"origin": {"latitude": 1.2, "longitude": np.pi, "altitude": 31}}]
)
def test_exact_sensors_give_back_the_motion(volturnus, swinging, heading, other):
    floater = with_sensors(volturnus, **EXACT | other).model_copy(update={"heading": heading})
    fused = fuse(sensor_log(swinging, floater).drop_vars("draft"), floater)
    assert (
        worst(fused, swinging) < [3e-3, 3e-3, 0.02, 2e-5, 2e-5, 1e-4]
    ).all()  # the truth is joined by straight lines
    assert set(fused["flag"].sel(time=slice(5, 595)).values) == {""}


def test_altitude_brings_in_what_the_motion_unit_filters_out(volturnus, swinging):
    floater = with_sensors(volturnus, **EXACT, origin={"latitude": 0, "longitude": 0, "altitude": 31})
    lifted = swinging.assign(heave=swinging["heave"] + 1.5)
    assert worst(fuse(sensor_log(lifted, floater).drop_vars("draft"), floater), lifted)[2] < 0.02


def test_a_second_antenna_stands_in_for_one_that_is_lost_or_jumps(volturnus, swinging):
    floater = with_sensors(volturnus, **EXACT, antennas=TWO)
    log = sensor_log(swinging, floater).drop_vars("draft")
    log["latitude"].loc[460:500] = np.nan
    log["longitude_2"].loc[520:] += 1e-6
    assert worst(fuse(log, floater).where(abs(log["time"] - 460) > 2), swinging)[:2].max() < 0.05


def test_tension_from_a_log_and_its_band(log, rigged):
    result = predict_tension(log, rigged)
    assert result.sizes == log.sizes
    assert result.delay_s <= 5
    assert error(result, log, start=600) < 0.12  # of which the draft gauge, with 20 minutes to settle, makes a tenth
    assert 0.8 < band(result, log, start=600)[0] < 0.95


def test_a_logger_that_repeats_its_last_values_gives_the_same(log, rigged):
    held = log.to_dataframe().ffill().to_xarray()
    assert error(predict_tension(held, rigged), predict_tension(log, rigged)) < 0.02


def test_a_compass_that_reads_the_same_twice_has_missed_nothing(log, rigged):
    tenth = np.radians(0.1)
    log = log.assign(heading=log["heading"].copy(data=tenth * np.rint(log["heading"].values / tenth)))
    assert (log["heading"].diff("time") == 0).mean() > 0.2
    log["heading"].loc[600] = np.nan
    flags = fuse(log, rigged)["flag"].sel(time=slice(100, 1100))
    assert flags["time"].values[flags == "bridged"] == pytest.approx([599.9, 600], abs=0.11)


def test_faults_of_the_antenna(log, rigged):
    log = log.copy(deep=True)
    log["latitude"].loc[500] += 1e-6
    log["latitude"].loc[600] = np.nan
    for name in ("latitude", "longitude"):
        log[name].loc[700:760] *= 0
        log[name].loc[900:1000] = 0 * log[name].loc[900:1000] + log[name].sel(time=900)
    result = predict_tension(log, rigged)
    flags = result["flag"].sel(time=[500, 600, 730, 950, 1100]).values.tolist()
    assert flags == ["spike", "bridged", "gap", "gap;frozen", ""]
    assert abs(result["tension_1"] - log["tension_1"]).sel(time=slice(450, 690)).max() < 60e3


def test_a_wild_first_fix_is_left_out(log, rigged):
    log = log.sel(time=slice(300)).copy(deep=True)
    log["latitude"].loc[1] += 2e-5
    assert abs(fuse(log, rigged)["surge"]).max() < 10


def test_a_fused_record_keeps_the_doubts_of_its_log(log, volturnus):
    floater, log = with_sensors(volturnus, unlogged={}), log.sel(time=slice(900)).copy(deep=True)
    log["latitude"].loc[600:] += 1e-6
    direct, fused = (predict_tension(record, floater) for record in (log, fuse(log, floater)))
    for span in (slice(200, 590), slice(620, 890)):
        assert band(fused, log.sel(time=span))[1] == pytest.approx(band(direct, log.sel(time=span))[1], rel=0.1)


def test_altitudes_on_another_datum_are_refused(volturnus, swinging):
    geoid, ellipsoid = (with_sensors(volturnus, origin={"latitude": 0, "longitude": 0, "altitude": z}) for z in (0, 6))
    with pytest.raises(InputError, match="geoid or ellipsoid"):
        fuse(sensor_log(swinging, geoid), ellipsoid)


def test_any_chunking_and_the_declared_delay(log, rigged):
    log = log.isel(time=slice(900)).copy(deep=True)
    log["latitude"].loc[[30, 50, 51, 52]] = np.nan
    at_once, estimator, parts = make_estimator(rigged), make_estimator(rigged), []
    whole = xr.concat([at_once.push(log), at_once.finish()], "time")
    for rows in np.split(np.arange(900), np.sort(np.random.default_rng(0).integers(1, 900, 150))):
        parts.append(estimator.push(log.isel(time=rows)))
        now = log["time"].values[rows].max(initial=0)
        bridging = longest_bridge(0.1) * (50 < now < 52)  # it waits that long to see whether a gap is one
        due = log["time"].values < now - estimator.declaration.delay - bridging - 0.11
        assert sum(part.sizes["time"] for part in parts) >= due.sum()
    cut = xr.concat([*parts, estimator.finish()], "time")
    assert cut["flag"].values.tolist() == whole["flag"].values.tolist()
    xr.testing.assert_allclose(cut.drop_vars("flag"), whole.drop_vars("flag"), rtol=1e-9)


def test_the_commands_take_a_log(run, tmp_path, rigged):
    moorsense.write_floater(rigged, floater := tmp_path / "rigged.yaml")
    motion, log, out = (tmp_path / f"{name}.csv" for name in ("motion", "log", "out"))
    sea = ("--hs", 5, "--tp", 10, "--wave-from", 150, "--duration", 1800)
    assert run("simulate", floater, *sea, "-o", motion, "--log", log)[0] == 0
    assert run("fuse", log, "--floater", floater, "-o", out)[0] == 0
    assert worst(moorsense.read_record(out), moorsense.read_record(motion))[:2].max() < 0.25
    assert run("seastate", "predict", log, "--floater", floater, "-o", out)[0] == 0
    assert np.loadtxt(out, delimiter=",", skiprows=1, usecols=(1, 2, 3)) == pytest.approx([5, 10, 150], rel=0.1)
    assert run("tension", "predict", log, "--floater", floater, "-o", out)[0] == 0
    assert error(moorsense.read_record(out), moorsense.read_record(log), start=600) < 0.15
    assert "describes its `sensors`" in run("tension", "predict", log, "--floater", "volturnus-s", "-o", out)[2]


def test_a_log_that_does_not_fit_its_description_is_refused(log, rigged, volturnus):
    for record, floater, cause in (
        (log, with_sensors(volturnus, gnss={"rate": 5}), "antenna 1 is logged at 1 Hz, but described with 5"),
        (log.assign(latitude=-log["latitude"]), rigged, "within 5 km of the origin"),
        (log.drop_vars("heading"), rigged, "columns={'heading'"),
        (log, rigged.model_copy(update={"heading": None}), "need the floater's `heading`"),
    ):
        with pytest.raises(InputError, match=cause):
            predict_tension(record, floater)
