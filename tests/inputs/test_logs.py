"""Logs of telegrams as instruments and loggers write them. Sentences follow NMEA 0183 and the makers' manuals."""

import json
import math
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, strategies as st
from live import BEGAN, SETTLED
from support import band, dated, in_still_water, with_sensors

import moorsense
from moorsense import InputError, ReadOptions, read_record
from moorsense.estimation.records import estimate_motion
from moorsense.records.telegrams.coarse_clock import by_rate
from moorsense.records.telegrams.sentences import parse_telegram
from moorsense.records.telegrams.telegram import Rejected
from moorsense.records.telegrams.writing import sentence, telegrams_of

pytestmark = pytest.mark.usefixtures("cases")
NOON = "2026-03-01T12:00:00.000000"
POSITION = "6000.0000,N,00300.0000,E"


def written(lines, name="a.log"):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def psxn(roll):
    return sentence(f"PSXN,23,{roll:.3f},0.1,10.0,0.2")


@pytest.mark.parametrize(
    ("name", "rows", "rate"),
    [
        ("nmea_whole_seconds.log", 100, 5),
        ("nmea_ms_epoch.log", 60, 5),
        ("nmea_date_in_rmc.log", 20, 1),
        ("nmea_us_stamp_mru.log", 100, 5),
    ],
)
def test_a_logs_times_are_read(inspected, name, rows, rate):
    summary = inspected(name)
    assert (summary["rows"], summary["rate_hz"], summary["first_timestamp"]) == (rows, rate, NOON)


@pytest.mark.parametrize(
    "stamp",
    [
        *("1772366400.2", "1772366400200", "1772366400200000", "1772366400200000000", "1772366400200.0"),
        *("2026-03-01 12:00:00,2", "2026/03/01 12:00:00.200", "2026-03-01,12:00:00.2", "2026-03-01T13:00:00.2+01:00"),
        *("01.03.2026 12:00:00.2", "1/3/2026 12:00:00.2 PM", "2026-03-01 12:00:00.2 UTC"),
    ],
)
def test_a_stamp_in_any_spelling_in_front_or_in_json(stamp):
    time = stamp if stamp.replace(".", "").isdigit() else f'"{stamp}"'
    for line in (f"{stamp},{psxn(1)}", f'{{"time": {time}, "roll [deg]": 1}}'):
        assert parse_telegram(line, "day-first").stamp == 1_772_366_400_200_000


def test_an_ambiguous_date_is_settled_by_the_receiver_or_by_the_user(inspected, refused, run):
    lines = [f"01/03/2026 12:00:0{n}.0 {psxn(n)}" for n in range(5)]
    assert "could have the day or the month first" in refused("inspect", written(lines))
    assert inspected("a.log", "--date-order", "day-first")["first_timestamp"] == NOON
    assert (
        inspected(written([f"01/03/2026 12:00:00.0 {sentence('GPZDA,120000,01,03,2026,,')}", *lines]))[
            "first_timestamp"
        ]
        == NOON
    )
    assert "is read with the month first" in run("inspect", "nmea_us_stamp_mru.log")[2]
    assert inspected("nmea_us_stamp_mru.log", "--date-order", "day-first")["first_timestamp"].startswith("2026-01-03")


@given(
    st.sampled_from([2, 2.5, 5, 10, 25]), st.floats(0, 1), st.sets(st.integers(30, 500), max_size=4), st.integers(0, 9)
)
def test_whole_second_stamps_give_times_within_a_step_or_two(rate, phase, lost, seed):
    """The logger's delay wobbles, so that seconds hold one too many or too few. Some telegrams are lost."""
    true = np.delete(phase + np.arange(600) / rate, sorted(lost))
    stamps = np.floor(true + np.random.default_rng(seed).uniform(0, 0.1 / rate, len(true))).astype(int) * 1_000_000
    times = by_rate(stamps) / 1e6
    assert (np.diff(times) > 0.4 / rate).all()
    assert np.quantile(np.abs(times - true), 0.9) < 2 / rate
    assert np.median(np.diff(times)) == pytest.approx(1 / rate, rel=0.02)


def test_a_log_in_utf_16_and_one_that_begins_with_noise(inspected):
    text = Path("sep_mru.log").read_text()
    for content in (text.encode("utf-16"), b"\0\xfe\x81\0\n" + text.encode()):
        Path("a.log").write_bytes(content)
        assert inspected("a.log")["rows"] == 100


def test_a_log_in_local_time_never_loses_the_repeated_hour(inspected, refused):
    stamps = (
        pd.date_range("2026-10-24T12:00Z", periods=30_000, freq="2500ms").tz_convert("Europe/Oslo").tz_localize(None)
    )
    lines = [f"{stamp:%Y-%m-%d %H:%M:%S.%f} {psxn(number / 1e3)}" for number, stamp in enumerate(stamps)]
    assert "--time-zone" in refused("inspect", written(lines))
    assert inspected("a.log", "--time-zone", "Europe/Oslo")["rows"] == 30_000
    assert inspected(written(lines[:9000] + lines[8500:10_000]))["rows"] == 10_000  # rows that only come twice


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("HETHS,123.4,A", {"heading": math.radians(123.4)}),
        ("GPGST,120000,0.5,0.9,0.4,30,0.6,0.8,1.9", {"position_accuracy": 0.8}),
        (f"GPRMC,120000,A,{POSITION},0,0,010326,,,D", {"fix_quality": 2, "latitude": math.pi / 3}),
        (f"GPRMC,120000,A,{POSITION},0,0,010326,,", {"longitude": math.radians(3)}),
        (f"GNGNS,120000,{POSITION},NFR,12,0.7,31.5,40,,,S", {"fix_quality": 4, "altitude": 31.5}),
        ("WIMWV,45.0,R,19.44,N,A", {"wind_angle": math.pi / 4, "wind_speed": 10.0008}),
        ("WIMWV,45.0,T,36,K,A", {"wind_speed": 10}),
    ],
)
def test_a_sentence(body, values):
    read = parse_telegram(sentence(body)).values
    assert {name: read[name] for name in values} == pytest.approx(values)


@pytest.mark.parametrize(
    "body",
    [
        *("HETHS,123.4,E", "HETHS,123.4,S", "HETHS,,V", "GPGST,120000,,,,,,,", "WIMWV,45.0,R,10,M,V"),
        *(f"GPRMC,120000,{status},{POSITION},0,0,010326,,,{mode}" for status, mode in ("VA", "AE", "AN", ("A", "A,U"))),
        f"GNGNS,120000,{POSITION},NE,12,0.7,31.5,40,,",
    ],
)
def test_a_sentence_that_its_sensor_calls_invalid(body):
    with pytest.raises(Rejected, match="invalid"):
        parse_telegram(sentence(body))


def test_the_wind_gets_its_bearing_from_the_heading():
    lines = [
        f"177236640{n}.{tenth} {sentence(body)}"
        for n in range(4)
        for tenth, body in ((1, "HEHDT,350,T"), (5, "WIMWV,30,R,9,M,A"))
    ]
    assert np.degrees(read_record(written(lines))["wind_from"].dropna("time").values) == pytest.approx([20] * 3)


def test_the_best_kind_of_fix_is_the_only_one_used():
    rough, fine = (
        f"GPRMC,12000{{}},A,{POSITION},0,0,010326,,,D",
        "GPGGA,12000{},6000.0300,N,00300.0000,E,4,12,0.7,1,M,,M,,",
    )
    lines = [f"177236640{n}.{at} {sentence(body.format(n))}" for n in range(4) for at, body in ((1, rough), (2, fine))]
    assert np.degrees(read_record(written(lines))["latitude"].values) == pytest.approx([60.0005] * 4)


@pytest.mark.parametrize("is_report_first", [True, False])
def test_a_fix_that_its_own_unit_calls_invalid_is_not_used(inspected, is_report_first):
    lines = Path("nmea_position_invalid.log").read_text().splitlines()
    if not is_report_first:
        lines[0::3], lines[1::3] = lines[1::3], lines[0::3]
    summary = inspected(written(lines))
    assert ("latitude" in summary, summary["telegrams"]) == (False, "40 used, 20 invalid")


def with_maker(maker):
    text = Path("sensors.yaml").read_text().replace("rate: 5 Hz, roll", f"rate: 1 Hz, maker: {maker}, roll")
    return written([text.replace("compass: {rate: 5", "compass: {rate: 1")], "made.yaml")


@pytest.mark.parametrize(
    ("maker", "good", "bad"), [("SBG", "0", "1"), ("trimble", "4", "1"), ("novatel", "1", "0"), ("other", "1", "0")]
)
def test_an_mrus_status_means_what_its_maker_says(run, refused, maker, good, bad):
    lines = Path("nmea_sbg_healthy.log").read_text().splitlines()
    statuses = [bad if 8 <= number < 14 else good for number in range(20)]
    log = written(line[:11] + sentence(line[12:-4] + status) for line, status in zip(lines, statuses, strict=True))
    assert run("fuse", log, "sep_gps.log", "--floater", with_maker(maker), "-o", "motion.csv")[0] == 0
    roll = pd.read_csv("motion.csv")["roll [deg]"]
    assert (roll[1:8].notna().all(), roll[9:14].isna().all(), roll[14:].notna().all()) == (True, True, True)
    assert "sensors.motion_unit.maker" in refused(
        "fuse", log, "sep_gps.log", "--floater", with_maker("null"), "-o", "m.csv"
    )


def test_a_healthy_sbg_is_used_once_its_maker_is_described(run):
    assert (
        run("fuse", "nmea_sbg_healthy.log", "sep_gps.log", "--floater", with_maker("sbg"), "-o", "motion.csv")[0] == 0
    )
    assert pd.read_csv("motion.csv")["roll [deg]"][1:4].notna().all()
    (log,) = moorsense.read_records(["nmea_sbg_healthy.log", "sep_gps.log"])
    measured = estimate_motion(log, moorsense.load_floater(with_maker("sbg")).installation).measured
    assert np.degrees(measured[1:4, 3]) == pytest.approx([0.84, 0.91, 0.14])


def test_novatels_tss1_status_h_is_not_yet_aligned(volturnus):
    lines = [
        f"{1772366400 + n / 10:.1f} :0A2EE0  00{n:02}{'H' if n < 30 else 'F'} 02{n:02}  03{n:02}" for n in range(60)
    ]
    for maker, rows in (("novatel", 29), (None, 59)):
        floater = with_sensors(
            volturnus, unit={"maker": maker, "heave_positive": "up", "latency": 0}, antennas=[], compass=None
        )
        assert int(moorsense.fuse(read_record(written(lines)), floater)["roll"].notnull().sum()) == rows


@pytest.fixture(scope="module")
def at_sea(storm, volturnus):
    """The truth, a floater with 3 cm RTK, and its log."""
    truth = storm.sel(time=slice(600, 2500))
    unit = {"rate": 5, "latency": 0}
    floater = with_sensors(
        volturnus, unit=unit, gnss={"accuracy": 0.03, "latency": 0}, compass={"rate": 5, "accuracy": "0.1 deg"}
    )
    return truth.assign_coords(time=(truth["time"] - 600).round(6)), floater, moorsense.sensor_log(truth, floater)


def telegram_lines(log):
    return [(at, line) for at, lines in telegrams_of(log, BEGAN) for line in lines]


@pytest.mark.parametrize("report", ["quality", "GST"])
def test_a_lost_rtk_fix_is_flagged_and_its_interval_covers(at_sea, run, report):
    """From 600 to 900 s the fix drifts by 2 m and back."""
    truth, floater, log = at_sea
    since = log["time"].values - 600
    drift = 2 * np.clip(np.minimum(since - 600, 900 - since) / 60, 0, 1)
    lines = []
    for at, line in telegram_lines(log.assign(latitude=log["latitude"] + drift / 6.37e6)):
        is_lost = timedelta(seconds=600) <= at - BEGAN < timedelta(seconds=900)
        if "GGA" in line and is_lost and report == "quality":
            line = sentence(line[1:-3].replace(",4,12,", ",1,12,"))
        lines.append(f"{at.isoformat()} {line}")
        if "GGA" in line and report == "GST":
            lines.append(
                f"{at.isoformat()} {sentence('GPGST', line.split(',')[1], ',,,', *[str(1.5 if is_lost else 0.02)] * 3)}"
            )
    record = read_record(written(lines))
    tension = moorsense.predict_tension(record, in_still_water(floater))
    lost, sound = tension.sel(time=slice(600, 899)), tension.sel(time=slice(100, 598))
    assert all("degraded" in flag for flag in lost["flag"].values)
    assert not any(
        "degraded" in flag for flag in (*sound["flag"].values, *tension["flag"].sel(time=slice(901, None)).values)
    )
    assert band(lost, truth.sel(time=slice(600, 899)))[0] > 0.9
    assert band(sound, truth.sel(time=slice(100, 598)))[1] < 50e3

    estimator, edges = moorsense.make_estimator(in_still_water(floater)), [0, 2999, 3001, 3004, 4498, 4501, None]
    parts = [estimator.push(record.isel(time=slice(a, b))) for a, b in pairwise(edges)]
    chunked = xr.concat([*parts, estimator.finish()], "time")
    live, whole = (one["tension_1_high"].sel(time=slice(SETTLED, None)) for one in (chunked, tension))
    np.testing.assert_allclose(live, whole, rtol=1e-5)

    moorsense.write_floater(floater, "own.yaml")
    output = run("assess", "a.log", "--floater", "own.yaml", "-o", "out")[1]
    assert ("reported a worse fix" in output, "parted" in output) == (True, False)


@pytest.mark.parametrize(
    ("described", "quality", "is_flagged"),
    [
        ({"accuracy": 1}, 2, False),
        ({"accuracy": 1}, 1, True),
        ({"accuracy": 3}, 1, False),
        ({}, 5, True),
        ({"fix_quality": 2}, 2, False),
    ],
)
def test_a_fix_of_the_usual_kind_is_not_flagged(at_sea, volturnus, described, quality, is_flagged):
    log = at_sea[2].isel(time=slice(100))
    floater = with_sensors(volturnus, unit={"rate": 5}, gnss=described, compass={"rate": 5, "accuracy": "0.1 deg"})
    motion = moorsense.fuse(log.assign(fix_quality=("time", 0 * log["latitude"].values + quality)), floater)
    assert ("degraded" in motion["flag"].values[-1]) == is_flagged


@pytest.mark.parametrize("quality", [0, 6, 8])
def test_a_table_s_fix_that_was_not_measured_counts_as_none(at_sea, volturnus, quality):
    log = at_sea[2].isel(time=slice(600))
    floater = with_sensors(
        volturnus, unit={"rate": 5}, gnss={"accuracy": 3}, compass={"rate": 5, "accuracy": "0.1 deg"}
    )
    is_outage = (log["time"].values > log["time"].values[200]) & (log["time"].values < log["time"].values[400])
    qualities = 0 * log["latitude"].values + np.where(is_outage, quality, 1)
    motion = moorsense.fuse(log.assign(fix_quality=("time", qualities)), floater)
    assert (motion["surge"][220:380].isnull().all(), motion["surge"][450:].notnull().all()) == (True, True)


def test_the_logs_of_an_mru_and_a_receiver_are_merged(inspected, run, refused):
    files = ("sep_gps.log", "sep_mru.log")
    summary = inspected(*files)
    assert (summary["rows"], summary["roll"]["missing"], summary["latitude"]["missing"]) == (100, 0, 80)
    assert run("tension", "predict", *files, "--floater", "sensors.yaml", "-o", "t.csv")[0] == 0
    assert pd.read_csv("t.csv")["tension_1 [kN]"].median() == pytest.approx(547, rel=0.05)
    assert "If that has a log of its own, give both files" in refused(
        "fuse", files[1], "--floater", "sensors.yaml", "-o", "m.csv"
    )
    later = written([Path(files[0]).read_text().replace("T12", "T15")], "later.log")
    assert "later.log: the file shares no time" in refused("inspect", files[1], later)
    assert "separate records" in refused("inspect", "motion.csv", "still.csv")


@pytest.fixture
def apart(at_sea):
    """One log of everything, and the same in a folder with a log for each instrument, the receiver's in two parts."""
    truth, floater, log = at_sea
    lines = [f"{at.isoformat()} {line}" for at, line in telegram_lines(log) if "ZDA" not in line]
    written(lines, "all.log")
    Path("logs").mkdir()
    fixes = [line for line in lines if "GGA" in line]
    written([line for line in lines if "PSXN" in line], "logs/mru.log")
    written(fixes[:700], "logs/gps1.log")
    written(fixes[700:], "logs/gps2.log")
    moorsense.write_record(dated(truth[["tension_1"]], BEGAN.replace(tzinfo=None).isoformat()), "cell.csv")
    moorsense.write_floater(floater, "own.yaml")
    Path("labels.csv").write_text("timestamp,hs [m]\n2026-03-02T00:05:00Z,5.5\n")
    return sorted(map(str, Path("logs").iterdir()))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("fuse {} -o out.csv", "out.csv"),
        ("tension predict {} -o out.csv", "out.csv"),
        ("seastate predict {} -o out.csv", "out.csv"),
        ("assess {} cell.csv -o out", "out/tension.csv"),
        ("tension evaluate {} cell.csv --method quasi-static --json", None),
        ("seastate evaluate {} --labels labels.csv --method bayesian --json", None),
    ],
)
def test_every_command_gives_for_separate_logs_what_it_gives_for_one(apart, run, command, output):
    def result(files):
        code, printed, errors = run(*command.format(files).split(), "--floater", "own.yaml")
        assert code == 0, errors
        return pd.read_csv(output) if output else pd.DataFrame(json.loads(printed)["scores"]).select_dtypes("number")

    pd.testing.assert_frame_equal(
        result("logs" if "assess" in command else " ".join(apart)), result("all.log"), rtol=1e-6
    )


def test_tables_of_separate_instruments_each_take_their_own_options(storm):
    truth = dated(storm.sel(time=slice(100, 200)))
    table = moorsense.record_table(truth).drop(columns="time [s]")
    table.filter(regex="stamp|heave|roll|pitch").to_csv("mru.csv", index=False)
    table.filter(regex="stamp|surge|sway|yaw")[::5].set_axis(["timestamp", "X", "Y", "yaw [deg]"], axis=1).to_csv(
        "position.csv", index=False
    )
    options = {"columns": {"surge": "X", "sway": "Y"}, "units": {"X": "m", "sway": "m"}}
    (record,) = moorsense.read_records(["position.csv", "mru.csv"], ReadOptions(**options))
    np.testing.assert_allclose(record["surge"], truth["surge"], atol=0.01)
    for wrong, words in (
        ({"columns": options["columns"] | {"heave": "Z"}}, "column 'Z'"),
        ({"units": options["units"] | {"rol": "rad"}}, "'rol'"),
    ):
        with pytest.raises(InputError, match=words):
            moorsense.read_records(["position.csv", "mru.csv"], ReadOptions(**options | wrong))
