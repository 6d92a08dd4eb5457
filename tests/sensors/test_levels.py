import numpy as np
import pytest
from support import band, dated, error, in_still_water, motion_record

from moorsense import (
    InputError,
    SeaState,
    load_floater,
    predict_seastate,
    predict_tension,
    read_levels,
    simulate,
    with_levels,
)

STILL = motion_record(np.arange(0, 3600.0))


def static(record, floater):
    return predict_tension(record, floater, method="quasi-static")


def test_a_metre_of_either_level_is_about_30_kn_on_volturnus(volturnus):
    usual = static(STILL, volturnus)["tension_1"]
    for level in ({"draft": 19}, {"water_level": 1}):
        assert (static(with_levels(STILL, **level), volturnus)["tension_1"] - usual).values == pytest.approx(
            30e3, rel=0.1
        )


def test_a_draft_channel_moves_the_fairleads_as_the_floater_s_own_drafts_do(storm):
    record = storm.sel(time=slice(300))
    by_channel = static(with_levels(record, draft=9), load_floater("fpso"))
    assert error(by_channel, static(record, load_floater("fpso", draft=9))) < 1e-9


def test_the_band_owns_up_to_a_draft_that_is_not_given():
    record = STILL.isel(time=slice(300))
    truth, unknown = (predict_tension(record, load_floater("fpso", draft=draft)) for draft in (9, None))
    assert band(unknown, truth)[0] == 1
    for known in (
        predict_tension(record, in_still_water(load_floater("fpso", draft=21))),
        predict_tension(with_levels(record, draft=21), in_still_water(load_floater("fpso"))),
    ):
        assert band(known, truth)[1] < 1e4  # the ripple of its elements


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("time [s],draft [m]\n0,20\n3600,19\n", 19.5),
        ("date,draft [m]\n2026-02-28,21\n2026-03-01,20\n2026-03-02,15.2\n", 19.9),
        ("timestamp,draft [m]\n2026-03-01 06:00,19\n", 19),
        ("Date;Time;Draught (ft)\n2026-03-01;13:00+01:00;65,6\n2026-03-01;14:00+01:00;62,4\n", 19.507),
    ],
)
def test_a_dated_table_is_interpolated(tmp_path, text, expected):
    (path := tmp_path / "draft.csv").write_text(text)
    record = dated(STILL)
    record["timestamp"].attrs = record["timestamp"].attrs if "+" in text else {}
    assert with_levels(record, draft=read_levels(path))["draft"].sel(time=1800) == pytest.approx(expected, abs=1e-3)


def test_a_table_is_trusted_between_its_rows_and_not_across_its_holes(tmp_path):
    hours = np.delete(np.arange(48), range(20, 40))
    rows = "".join(f"{3600 * hour},{2 * np.sin(hour / 2):.2f}\n" for hour in hours)
    (path := tmp_path / "tide.csv").write_text("time [s],tide [m]\n" + rows)
    record = with_levels(motion_record(np.arange(0, 48 * 3600.0, 600)), water_level=read_levels(path))
    missed = abs(record["water_level"] - 2 * np.sin(record["time"].values / 7200))
    assert (missed < 2 * record["heave_uncertainty"] + 0.02).all()
    assert record["heave_uncertainty"].sel(time=slice(18 * 3600)).max() < 0.15


@pytest.mark.parametrize(
    ("text", "cause"),
    [("time,draft [m]\n00:00:00,20\n06:00:00,19\n", "no dates"), ("time [s],draft\n0,20\n", "Head its")],
)
def test_a_table_that_leaves_something_open_is_refused(tmp_path, text, cause):
    (path := tmp_path / "draft.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        with_levels(dated(STILL), draft=read_levels(path))


def test_levels_that_cannot_be_used_are_refused(tmp_path, volturnus):
    (path := tmp_path / "draft.csv").write_text("timestamp,draft [m]\n2025-03-01 12:00Z,20\n2025-03-02 12:00Z,19\n")
    for record, level, cause in (
        (STILL, "draft", "no timestamps"),
        (dated(STILL), "draft", "misses it"),
        (dated(STILL), "water_level", "no column"),
    ):
        with pytest.raises(InputError, match=cause):
            with_levels(record, **{level: read_levels(path)})
    with pytest.raises(InputError, match="Check its unit"):
        static(with_levels(STILL, draft=2000), volturnus)
    with pytest.raises(InputError, match="has its own draft"):
        with_levels(with_levels(STILL, draft=20), draft=19)
    with pytest.raises(InputError, match="unit and sign"):
        static(STILL.assign(draft=("time", np.full(3600, -5.0))), volturnus)
    with pytest.raises(InputError, match="at which draft its fairleads are described"):
        static(with_levels(STILL, draft=20), volturnus.model_copy(update={"body": None}))


def test_the_draft_selects_the_raos():
    ballast, fpso = load_floater("fpso", draft=9), load_floater("fpso")
    record = simulate(
        ballast, SeaState(hs=3, tp=9, spreading=15, wave_from=2), duration=1800, step=1, mooring="quasi-static"
    )
    right = predict_seastate(record, ballast, method="parametric")
    near, between = (
        predict_seastate(with_levels(record, draft=draft), fpso, method="parametric") for draft in (9.2, 11)
    )
    assert near["hs"] == right["hs"] != predict_seastate(record, fpso, method="parametric")["hs"]
    assert ("other-draft" in near["flag"].item(), "other-draft" in between["flag"].item()) == (False, True)
