import struct

import numpy as np
import pytest
from hypothesis import given, strategies as st

from moorsense import InputError, ReadOptions, read_record

HEADER = ["time [s]", "surge [m]", "pitch [deg]", "tension_1 [kN]"]
ROWS = [["0.0", "1.5", "-90", "2439.25"], ["0.5", "-0.125", "45", "1200.5"], ["1.0", "0.25", "0", "980"]]


def table(header=HEADER, rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in [header, *rows] if row)


def changed(column, values):
    return [[*row[:column], value, *row[column + 1 :]] for row, value in zip(ROWS, values, strict=True)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="record.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_record(tmp_path / name, ReadOptions(**options))

    return read


def assert_is_the_sample(record):
    assert list(record) == ["surge", "pitch", "tension_1"]
    np.testing.assert_allclose(record["time"], [0, 0.5, 1])
    np.testing.assert_allclose(record["surge"], [1.5, -0.125, 0.25])
    np.testing.assert_allclose(record["pitch"], [-np.pi / 2, np.pi / 4, 0])
    np.testing.assert_allclose(record["tension_1"], [2439250, 1200500, 980000])


NAMES = ["Time", "PtfmSurge", "PtfmPitch", "FAIRTEN1"]
SAVED_OTHERWISE = {
    "clean": table(),
    "windows": "\ufeff" + table(end="\r\n"),
    "tabs": table(separator="\t"),
    "spaces": table(separator="   "),
    "padded": table(separator=" , "),
    "decimal commas": table(separator=";").replace(".", ","),
    "thousands": table(rows=changed(3, ['"2,439.25"', '"1,200.5"', "980"])),
    "european thousands": table(separator=";").replace(".", ",").replace("2439", "2.439").replace("1200", "1 200"),
    "quoted": table([f'"{c}"' for c in HEADER], [[f'"{c}"' for c in row] for row in ROWS]),
    "capitals": table().upper(),
    "round brackets": table().replace("[", "(").replace("]", ")"),
    "suffixes": table(["time_s", "surge_m", "pitch_deg", "tension_1_kN"]),
    "units row": table(NAMES, [["s", "m", "deg", "kN"], *ROWS]),
    "openfast": "\nMade on 1-Jan-2026 at 07:13:35\n\n" + table(NAMES, [["(s)", "(m)", "(deg)", "(kN)"], *ROWS], "\t"),
    "title": "Platform A,,,\nDepth,200\nExported,2026,1,31\n\n" + table(),
    "commented header": "# logger 7\n# " + table(),
    "empty rows": table(end="\n,,,\n\n"),
    "trailing separator": table(rows=[[*row, ""] for row in ROWS]),
    "other columns": table(["note", *HEADER], [["all well", *row] for row in ROWS]),
    "joined logs": table(rows=[ROWS[0], HEADER, *ROWS[1:]]),
    "footer": table() + "End of export\n",
    "cut last row": table() + "1.5,0.3",
    "fortran": table(rows=changed(1, ["1.5D0", "-1.25E-01", "+.25"])),
    "millimetres": table(
        ["t [s]", "Surge [mm]", "Pitch [°]", "Line 1 tension [kN]"], changed(1, ["1500", "-125", "250"])
    ),
    "time of day": table(["time", *HEADER[1:]], changed(0, ["00:00:00", "00:00:00.5", "00:00:01"])),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_as_users_save_it_gives_the_clean_result(read, form):
    assert_is_the_sample(read(SAVED_OTHERWISE[form]))


def test_map_and_unit_cover_a_file_with_no_header(read):
    units = {"time": "s", "surge": "m", "pitch": "deg", "tension_1": "kN"}
    columns = {name: str(position) for position, name in enumerate(units, 1)}
    assert_is_the_sample(read(table(header=None), columns=columns, units=units))
    with pytest.raises(InputError, match=r"no header.*`columns="):
        read(table(header=None))


def test_map_finds_unknown_names_above_a_units_row(read):
    text = table(["Zeit", "X", "RY", "Last"], [["[s]", "[m]", "[deg]", "[kN]"], *ROWS])
    assert_is_the_sample(read(text, columns={"time": "zeit", "surge": "X", "pitch": "RY", "tension_1": "4"}))


def test_a_rate_stands_in_for_a_time_column(read):
    assert_is_the_sample(read(table(HEADER[1:], [row[1:] for row in ROWS]), rate=2))


@pytest.mark.parametrize(
    ("day", "order"),
    [
        ("2026-03-04T", None),
        ("2026/03/04 ", None),
        ("4 Mar 2026 ", None),
        ("04.03.2026 ", "day-first"),
        ("3/4/26 ", "month-first"),
    ],
)
def test_timestamps_become_seconds_and_are_kept(read, day, order):
    stamps = [day + clock for clock in ("13:59:59.5", "14:00:00", "2:00:00.5 PM")]
    record = read(table(["timestamp", *HEADER[1:]], changed(0, stamps)), date_order=order)
    assert_is_the_sample(record)
    assert record["timestamp"].values[1] == np.datetime64("2026-03-04T14:00:00")


def test_a_change_of_zone_or_day_is_no_jump(read):
    stamps = ["2026-03-28T23:59:59.5Z", "2026-03-29T02:00:00+02:00", "2026-03-29T01:00:00.5+01:00"]
    assert_is_the_sample(read(table(["utc", *HEADER[1:]], changed(0, stamps))))


@pytest.mark.parametrize("zone", ["Z", " UTC", "+01:00"])
def test_a_time_of_day_with_a_zone_is_not_given_todays_date(read, zone):
    with pytest.raises(InputError, match="has no date"):
        read(f"time,heave [m]\n12:00:00{zone},1\n12:00:01{zone},2\n")


def test_date_and_time_in_two_columns(read):
    days, clocks = ["30/01/2026", "31/01/2026", "31/01/2026"], ["23:59:59.5", "00:00:00", "00:00:00.5"]
    rows = [[day, *row] for day, row in zip(days, changed(0, clocks), strict=True)]
    assert_is_the_sample(read(table(["Date", "Time", *HEADER[1:]], rows)))


@pytest.mark.parametrize("missing", ["", "NaN", "n/a", "#N/A", "**********", "-9999", "inf"])
def test_a_missing_value_is_never_zero(read, missing):
    assert np.isnan(read(table(rows=changed(1, ["1", missing, "2"])))["surge"]).values.tolist() == [False, True, False]


def test_an_invalid_openfast_channel_is_absent(read):
    assert "pitch" not in read(table(NAMES, [["(s)", "(m)", "INVALID", "(N)"], *ROWS], "\t"), "run.out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table().replace("pitch [deg]", "pitch"), "unit of pitch is not stated.*`units=.'pitch'"),
        (table().replace("[deg]", "[%]"), "'%' is not a unit like deg or rad"),
        (table().replace("[m]", "[m/s]"), "surge: 'm/s'"),
        (table().replace("[kN]", "[tons]"), "several meanings"),
        (table(rows=changed(0, ["0", "2", "1"])), "time runs backwards at row 4, from 2 s to 1 s"),
        (table(rows=changed(0, ["0", "1", "1"])), "time stands still at row 4"),
        (table(rows=changed(0, ["0", "", "1"])), "row 3 has no time"),
        (table(rows=changed(1, ["1", "oops", "2"])), "row 3, column 'surge .m.': 'oops' is not a number"),
        (table(rows=[ROWS[0], ROWS[1][:3], ROWS[2]]), "row 3 has 3 cells"),
        (table(HEADER[:3]), "3 names, but the rows have 4 cells"),
        (table([*HEADER[:2], "Surge [m]", HEADER[3]]), "columns 2 and 3 are both surge"),
        ("time [s];tension_1 [kN]\n0;2,439\n1;2,440\n", "decimals or thousands"),
        ("time,surge [m]\n01/02/2026 00:00:00,1\n01/02/2026 00:00:01,1\n", "`date_order="),
        ("surge [m],sway [m]\n1,2\n3,4\n", "no time column"),
        (table(rows=[]), "no rows of numbers"),
        (table().encode("utf-16-le"), "binary file"),
        ("", "empty"),
        ("1," * 60_000, "longer than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(InputError, match=f"record.csv: .*{message}"):
        read(content)


def outb(values):
    """Uncompressed OpenFAST binary, of format 3."""
    text = "".join(word.ljust(10) for word in (*NAMES, "(s)", "(m)", "(deg)", "(kN)")).encode()
    return struct.pack("<hiiddi", 3, 3, len(values), 0.0, 0.5, 0) + text + values[:, 1:].astype("<f8").tobytes()


def test_openfast_binary(read):
    content = outb(np.array(ROWS, dtype=float))
    assert_is_the_sample(read(content, "run.outb"))
    for length in range(1, len(content), 7):
        with pytest.raises(InputError, match="cut short"):
            read(content[:length], "run.outb")
    with pytest.raises(InputError, match="promises 2,000,000,000 rows"):
        read(content[:6] + struct.pack("<i", 2_000_000_000) + content[10:], "run.outb")


@given(
    values=st.lists(st.floats(-900, 900), min_size=2, max_size=8),
    separator=st.sampled_from([",", ";", "\t", " ", "|"]),
    comma=st.booleans(),
)
def test_numbers_survive_any_dialect(tmp_path_factory, values, separator, comma):
    text = table(HEADER[:2], [[f"{i}.5", repr(value)] for i, value in enumerate(values)], separator)
    path = tmp_path_factory.mktemp("dialect") / "record.txt"
    path.write_text(text.replace(".", ",") if comma and separator != "," else text)
    assert read_record(path)["surge"].values.tolist() == values


def test_a_mangled_file_is_read_or_refused_but_never_crashes(read):
    random, outcomes = np.random.default_rng(0), set()
    forms = list(SAVED_OTHERWISE.values())
    for trial in range(400):
        text = list(forms[trial % len(forms)])
        for position in random.integers(len(text), size=3):
            text[position] = random.choice([*',;\t "\n:[]#-9e', ""])
        try:
            outcomes.add(type(read("".join(text))).__name__)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"Dataset", "refused"}
