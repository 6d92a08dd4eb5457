"""A stranger's files give what the clean CSV gives."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import dated, error

import moorsense
from moorsense import InputError, ReadOptions, join_records, read_metocean, read_record, record_table, write_record
from moorsense.records.channels import MOTIONS

CELLS = ["tension_1", "tension_2", "tension_3"]


@pytest.fixture(scope="module")
def clean(storm):
    return dated(storm.sel(time=slice(119.9)), "2026-03-01T23:59")


@pytest.fixture
def table(clean):
    return record_table(clean)


def assert_same(record, clean, *, is_dated=True):
    xr.testing.assert_allclose(*(one.reset_coords(drop=True) for one in (record, clean)), rtol=1e-6, atol=1e-8)
    assert not is_dated or (record["timestamp"].values == clean["timestamp"].values).all()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".nc"])
def test_a_written_record_reads_back(clean, tmp_path, suffix):
    write_record(clean, path := tmp_path / f"record{suffix}")
    assert_same(record := read_record(path), clean)
    assert record["timestamp"].attrs == {"zone": "UTC"}


def test_a_workbook_with_a_title_notes_and_midnight(clean, table, tmp_path):
    table = table.drop(columns="time [s]").assign(timestamp=table["timestamp"].dt.tz_localize(None))
    with pd.ExcelWriter(path := tmp_path / "Record.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"note": ["exported on Monday"]}).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
        book.sheets["Data"]["A1"] = "Platform A"
    assert_same(read_record(path), clean)
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        table.head(3).to_excel(book, sheet_name="Other", index=False)
    with pytest.raises(InputError, match=r"Data, Other all hold tables. Choose one with `columns=\{'sheet': 'NAME'\}`"):
        read_record(path)
    assert_same(read_record(path, ReadOptions(columns={"sheet": "data"})), clean)


def test_a_workbook_of_numbers_as_text_and_one_with_all_in_a_column(tmp_path):
    rows = [["time [s]", "surge [m]", "tension_2 [N]"], *([t, 1, "2 440 000,5"] for t in range(3))]
    for sheet in (rows, [";".join(map(str, row)) for row in rows]):
        pd.DataFrame(sheet).to_excel(path := tmp_path / "record.xlsx", index=False, header=False)
        assert read_record(path)["tension_2"].values.tolist() == [2_440_000.5] * 3


@pytest.mark.parametrize("engine", ["h5netcdf", "scipy"])
def test_netcdf_by_the_cf_conventions_in_feet_and_kips(clean, tmp_path, engine):
    sizes = {"m": ("ft", 0.3048), "rad": ("degree", np.pi / 180), "N": ("kips", 4448.2216152605)}
    variables = {
        name.upper(): (
            ("obs", "station"),
            values.values[:, None] / sizes[values.units][1],
            {"units": sizes[values.units][0]},
        )
        for name, values in clean.items()
    }
    cf = xr.Dataset(
        variables, {"TIME": ("obs", 200.0 * np.arange(600), {"units": "milliseconds since 2026-03-01 23:59"})}
    )
    cf.to_netcdf(path := tmp_path / "record.nc", engine=engine)
    assert_same(read_record(path), clean)


def test_a_dataframe_with_its_time_as_the_index(clean, table):
    assert_same(
        read_record(table.drop(columns="time [s]").set_index("timestamp").tz_convert("America/Sao_Paulo")), clean
    )


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".nc"])
def test_a_metocean_table_in_any_format(tmp_path, suffix):
    weather = pd.DataFrame({"Hs [m]": [1.5, 2.5], "Tp [s]": [8, 9], "wave_from [deg]": [0, 90]})
    path = tmp_path / f"weather{suffix}"
    {".xlsx": weather.to_excel, ".parquet": weather.to_parquet, ".nc": weather.to_xarray().to_netcdf}[suffix](path)
    assert read_metocean(path).climate[["hs", "wave_from"]].values.ravel() == pytest.approx([1.5, 0, 2.5, np.pi / 2])
    assert len(read_metocean(weather).climate) == 2


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".nc"])
def test_a_damaged_file_is_refused(clean, table, tmp_path, suffix):
    path = tmp_path / f"record{suffix}"
    table.drop(columns="timestamp").to_excel(path) if suffix == ".xlsx" else write_record(clean, path)
    for content in (path.read_bytes()[:-3000], b"time [s],surge [m]\n0,1\n"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            read_record(path)


def test_rows_that_come_twice_or_newest_first(clean, table):
    assert_same(read_record(table.iloc[[*range(300), 299, 299, *range(250, 600)]]), clean)
    assert_same(read_record(table.iloc[::-1]), clean)


def test_a_row_for_each_sensor_at_one_time(clean, table):
    parts = (table.drop(columns=table.filter(like=other).columns) for other in ("[kN]", "[m]"))
    motion, rest = next(parts).drop(columns=table.filter(like="[deg]").columns), next(parts)
    assert_same(read_record(pd.concat([motion, rest]).sort_values("time [s]", kind="stable")), clean)


def test_a_clock_that_shows_only_whole_seconds(clean, table):
    rows = [*range(2, 300), *range(400, 600)]
    record = read_record(table.drop(columns="time [s]").assign(timestamp=table["timestamp"].dt.floor("s")).iloc[rows])
    assert (record["timestamp"].values == clean["timestamp"].values[rows]).all()
    assert record["time"].values == pytest.approx(clean["time"].values[rows] - 0.4)


def test_a_time_that_repeats_is_moved_where_there_is_room_and_else_needs_a_rate(clean, table):
    table = table.drop(columns="timestamp")
    table.loc[100, "time [s]"] = 19.8
    assert_same(read_record(table), clean, is_dated=False)
    table.loc[101:110, "time [s]"] = 19.8
    with pytest.raises(InputError, match=r"stands still.*`rate=HZ`"):
        read_record(table)
    assert_same(read_record(table, ReadOptions(rate=5)), clean, is_dated=False)
    with pytest.raises(InputError, match="600 rows span"):
        read_record(table, ReadOptions(rate=10))


def test_jittered_stamps_give_the_clean_tension_and_go_out_again(storm, volturnus, tmp_path):
    record, jitter = storm.sel(time=slice(400)), np.random.default_rng(0).uniform(-0.03, 0.03, 2001).round(3)
    table = (
        record_table(record).assign(**{"time [s]": (record["time"].values + jitter).round(3)}).drop(index=[900, 901])
    )
    tension = moorsense.predict_tension(read := read_record(table), volturnus)
    assert error(tension, read) < 0.02
    assert record_table(tension)["time [s]"].tolist() == table["time [s]"].tolist()


def test_samples_that_really_are_uneven_keep_their_times():
    time = np.arange(0, 100, 0.2) + np.random.default_rng(0).uniform(-0.03, 0.03, 500)
    assert (read_record(pd.DataFrame({"time [s]": time, "heave [m]": np.sin(0.6 * time)}))["time"] == time).all()


@pytest.mark.parametrize("is_dated", [True, False])
def test_tension_in_a_file_of_its_own_at_another_rate(storm, run, tmp_path, is_dated):
    record = (dated if is_dated else xr.Dataset.copy)(storm.sel(time=slice(600)))
    motion, cells = record[list(MOTIONS)], record[CELLS].isel(time=slice(7, None, 3))
    for name, one in (("motion", motion), ("cells", cells)):
        record_table(one).drop(columns=["time [s]"] * is_dated).to_csv(tmp_path / f"{name}.csv", index=False)
    files = (tmp_path / "cells.csv", tmp_path / "motion.csv", "--floater", "volturnus-s")
    scores = json.loads(run("tension", "evaluate", *files, "--method", "physics", "--json")[1])["scores"]
    assert [score["rmse_percent_of_std"] < 3 for score in scores] == [True] * 3
    assert run("assess", *files, "-o", tmp_path / "out")[0] == 0
    assert json.loads((tmp_path / "out/summary.json").read_text())["lines"][0]["measured_share"] > 0.99
    with pytest.raises(InputError, match="could belong to any"):
        join_records([motion, motion, cells.reset_coords(drop=True)])


def test_a_plot_keeps_the_peak_and_has_the_prediction_interval(storm, volturnus):
    record = storm.sel(time=slice(600)).assign_attrs(source="logs/june.csv")
    figure = moorsense.plot(moorsense.predict_tension(record, volturnus), record, channels=["tension_1"])
    assert [trace.name for trace in figure.data] == [
        "90 % prediction interval",
        "90 % prediction interval",
        "physics",
        "june.csv",
    ]
    assert max(figure.data[3].y) == pytest.approx(record["tension_1"].max().item() / 1e3, abs=0.01)


NAMELESS = {
    "chalmers-chain/*.dat": "--map time=1,tension_1=2,tension_2=3 --unit time=s,tension_1=N,tension_2=N",
    "moordyn-orcaflex/ZZP1*": "--map time=1,surge=2,sway=3,heave=4 --unit time=s,surge=m,sway=m,heave=m",
    "moordyn-orcaflex/*Chain_ZZP1*": "--map time=1,tension_1=4 --unit time=s,tension_1=kN",
    "waverider/*.raw": "--map heave=2,surge=3,sway=4 --unit heave=cm,surge=cm,sway=cm --rate 1.28",
    "waverider/*.his": "--map tp=2,wave_from=3,hs=6 --unit tp=s,wave_from=deg,hs=cm",
}


@pytest.mark.parametrize(
    "pattern",
    ["openfast/*", "field-like/*.csv", "fast7-spar/*.outb", "metocean/*.[ct][sx][vt]", "nmea/NBP*", *NAMELESS],
)
def test_inspect_opens_all_reference_records_and_tables(reference, run, pattern):
    for path in sorted(reference.glob(pattern)) or pytest.fail("no such files"):
        code, output, errors = run("inspect", path, "--json", *NAMELESS.get(pattern, "").split())
        assert (code, len(json.loads(output or "{}").get("channels", ())) > 0) == (0, True), errors
        assert pattern not in NAMELESS or "--map" in run("inspect", path)[2]
