"""The options that mend motions, against closed forms."""

import numpy as np
import pytest
from scipy import signal
from support import motion_record

from moorsense import InputError, ReadOptions, make_record, read_record, write_record
from moorsense.records.channels import MOTIONS
from moorsense.records.mending import Mender, mended
from moorsense.records.record import motions_of

TIME = np.arange(1500) / 2


def waves(time):
    return {name: (0.5 if i < 3 else 0.02) * np.sin((0.5 + 0.1 * i) * time + i) for i, name in enumerate(MOTIONS)}


def test_the_command_line_undoes_a_swap_a_sign_a_scale_and_a_latency(tmp_path, inspected, run):
    true, late = waves(TIME), waves(TIME - 0.7)
    wrong = true | {"roll": -true["pitch"], "pitch": true["roll"], "heave": 2 * true["heave"], "surge": late["surge"]}
    write_record(make_record(TIME, wrong), path := tmp_path / "wrong.csv")
    options = ReadOptions(swap=[("roll", "pitch")], negate=["pitch"], scale={"heave": 0.5}, latency={"surge": 0.7})
    motion = motions_of(read_record(path, options))
    assert motion[:-3] == pytest.approx(np.column_stack(list(true.values()))[:-3], abs=1e-3)
    assert np.isnan(motion[-2:, 0]).all()
    shown = inspected(
        path, "--swap", "roll,pitch", "--negate", "pitch", "--scale", "heave=0.5", "--latency", "surge=.7"
    )
    assert (shown["heave"]["max"], shown["surge"]["missing"]) == (pytest.approx(0.5, abs=0.01), 2)


def test_a_late_yaw_is_interpolated_through_a_whole_turn_and_not_across_a_gap():
    time = np.delete(TIME, range(100, 120))
    yaw = mended(motion_record(time, yaw=0.1 * time % (2 * np.pi)), ReadOptions(latency={"yaw": 0.3}))["yaw"].values
    assert np.flatnonzero(np.isnan(yaw)).tolist() == [99, len(time) - 1]
    assert np.nanmax(np.abs(np.exp(1j * yaw) - np.exp(0.1j * (time + 0.3)))) < 1e-9


@pytest.mark.parametrize("period", [6, 10, 16])
def test_a_heave_filter_is_undone_in_the_waves_and_the_mean_stays(period):
    heave = np.sin(2 * np.pi * TIME / period)
    filtered = signal.sosfilt(signal.butter(2, 1 / 25, "high", fs=2, output="sos"), heave)
    restored = mended(motion_record(TIME, heave=filtered + 3), ReadOptions(heave_cutoff=25))["heave"].values
    assert np.abs(restored - 3 - heave)[300:].max() < 0.06 < 0.3 < np.abs(filtered - heave)[300:].max()


def test_chunks_give_what_a_whole_record_does():
    options = ReadOptions(latency={"surge": 1.3, "roll": -2.2}, heave_cutoff=60, reference_point=(1, 2, 30))
    record, mender = make_record(TIME, waves(TIME)), Mender(options, 0.5)
    chunks = np.array_split(np.arange(len(TIME)), 700)
    parts = [mender.push(TIME[rows], motions_of(record)[rows], is_last=rows is chunks[-1])[1] for rows in chunks]
    np.testing.assert_allclose(np.vstack(parts), motions_of(mended(record, options)), atol=1e-12)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        (("--negate", "z"), "--negate: 'z' is not one of surge"),
        (("--negate", "heave,heave"), "each motion once"),
        (("--swap", "roll"), "two motions at a time"),
        (("--swap", "surge,pitch"), "two translations or two angles"),
        (("--scale", "roll=-1"), "Change a sign with --negate"),
        (("--latency", "surge=soon"), "a number for each motion"),
        (("--latency", "surge=nan"), "from -10 to 10 s"),
        (("--heave-cutoff", "2"), "from 15 to 3600 s"),
    ],
)
def test_an_option_that_makes_no_sense_is_refused(refused, option, cause):
    assert cause in " ".join(refused("inspect", "any.csv", *option).split())


def test_a_motion_that_the_record_lacks_cannot_be_mended():
    with pytest.raises(InputError, match="the record has no yaw"):
        mended(make_record(TIME, {"heave": TIME}), ReadOptions(negate=["yaw"]))
