"""Bridles, branches, buoys and forces: statics against closed forms and the dynamic solver, and the whole product."""

import json
from pathlib import Path

import numpy as np
import pytest
from shaking import shake
from support import CHAIN, WIRE, motion_record, one_line

import moorsense
from moorsense import InputError, load_floater, predict_tension, write_floater
from moorsense.mooring.description import Attachment, Branch, Line, Mooring, Segment
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.lines import pretensions, static_mooring
from moorsense.mooring.topology import joined_lines, network_of
from moorsense.ocean.water import Water
from moorsense.tension.scores import damage_ratio

MOORINGS = Path(__file__).parents[1] / "data/moorings"
THREAD = LineType(volume_diameter=0.1, mass=1025 * np.pi / 4 * 0.01, stiffness=1e8, drag=1)  # it weighs nothing


def bridled(trunk, legs, fairleads, anchor, depth, branches=()):
    below = (*trunk[:-1], trunk[-1].model_copy(update={"joint": "plate"}))
    lines = [
        Line(fairlead=at, anchor=anchor, segments_from_anchor=(*below, leg))
        for leg, at in zip(legs, fairleads, strict=True)
    ]
    return Mooring(water=Water(depth=depth), lines=lines, branches=branches)


def at_rest(mooring):
    statics = static_mooring(mooring).networks[0]
    return statics.follow(statics.network.at_rest[None]).tensions[0]


def test_closed_form_of_a_weightless_bridle():
    """With the plate 100 m from the anchor and 40 m from the hull, legs of 50 m pull 5/8 as hard as the line."""
    tension, stiffness = 1e6, THREAD.stiffness
    trunk, leg = Segment(type=THREAD, length=100 / (1 + tension / stiffness)), 50 / (1 + 0.625 * tension / stiffness)
    mooring = bridled(
        [trunk], [Segment(type=THREAD, length=leg)] * 2, [(0, 30, -20), (0, -30, -20)], (-140, 0, -20), 100
    )
    np.testing.assert_allclose(pretensions(mooring), np.tile([[tension], [0.625 * tension]], (2, 1, 2)), rtol=1e-5)


def test_a_force_on_a_point_is_shared_by_its_ends():
    pulled = Segment(type=THREAD, length=99, attachment=Attachment(force=(2e5, 3e5, -1e5)))
    mooring = one_line([pulled, (THREAD, 99)], span=200, depth=100, fairlead_z=-50, clearance=50).mooring
    statics = static_mooring(mooring).networks[0]
    anchor, point = statics.shape(statics.network.at_rest, [np.array([0, 1])] * 2)[0]
    on_the_anchor = at_rest(mooring)[0, 0] * (point - anchor) / np.linalg.norm(point - anchor)
    np.testing.assert_allclose(
        statics.follow(np.array([[[0, 0, -50]]])).forces[0, 0] + on_the_anchor, [2e5, 3e5, -1e5], rtol=1e-5
    )


def test_a_buoy_at_the_surface_displaces_what_it_carries():
    mooring = load_floater(MOORINGS / "buoy.yaml").mooring
    statics, buoy = static_mooring(mooring).networks[0], mooring.lines[0].segments_from_anchor[0].attachment
    chain, hawser = statics.shape(statics.network.at_rest, [np.array([0, 1e-4, 1 - 1e-4, 1])] * 2)
    pulls = [(a - b) / np.linalg.norm(a - b) for a, b in (chain[2:], hawser[1::-1])]
    carried = buoy.mass * 9.81 - at_rest(mooring)[0, 1] * pulls[0][2] - at_rest(mooring)[1, 0] * pulls[1][2]
    assert carried == pytest.approx(1025 * 9.81 * buoy.volume * (0.5 - chain[-1, 2] / buoy.height), rel=1e-3)


def random_network(random):
    """A bridle of one to three legs, whose plate may lie on the seabed, float, or have branches."""
    depth, count = random.uniform(60, 400), random.integers(1, 4)
    span, leg = depth * random.uniform(2, 5), depth * random.uniform(0.15, 1.2)
    plate = Attachment(mass=random.choice([0, 2e3, 8e4]), volume=random.choice([0, 0, 150]), drag_area=3)
    taut = np.hypot(span, depth)
    trunk = [
        Segment(type=CHAIN, length=taut + random.uniform(0.05, 0.5) * (span + depth - taut) - leg, attachment=plate)
    ]
    legs = [Segment(type=random.choice([CHAIN, WIRE]), length=leg * random.uniform(1, 1.02)) for _ in range(count)]
    fairleads = [(0, y, -10) for y in np.linspace(-0.15, 0.15, count) * leg]
    second = Branch(
        joint="plate",
        segments_from_joint=[Segment(type=CHAIN, length=trunk[0].length * 1.05)],
        anchor=(-0.97 * span, 0.2 * span, -depth),
    )
    pendant = Branch(
        joint="plate", segments_from_joint=[Segment(type=WIRE, length=0.1 * depth, attachment=Attachment(mass=9e3))]
    )
    branches = [[], [second], [pendant], [second, pendant]][random.integers(4)]
    return bridled(trunk, legs, fairleads, (-span, 0, -depth), depth, branches)


@pytest.mark.parametrize("seed", range(30))
def test_statics_and_dynamics_agree_on_random_networks(seed):
    """The two share no equations. Moved far and slowly, the dynamic lines must stay on the catenaries."""
    mooring = random_network(np.random.default_rng(seed))
    statics, travel = static_mooring(mooring).networks[0], 0.01 * mooring.water.depth * np.array([1, 0.5, 0.3])
    dynamic = shake(mooring, travel, period=4000, duration=1001, interval=1)[[0, -1]]
    static = statics.follow(statics.network.at_rest + np.multiply.outer([[0], [1]], travel)).tensions
    tops = statics.network.tops
    np.testing.assert_allclose(dynamic[:, tops, 1], static[:, tops, 1], atol=0.01 * static.max())
    np.testing.assert_allclose(dynamic, static, atol=0.04 * static.max())


@pytest.mark.parametrize("seed", range(12))
def test_random_networks_converge_in_a_storm(seed):
    mooring = random_network(np.random.default_rng(seed))
    tops, yawing = network_of(mooring, 0).tops, np.outer(np.arange(len(mooring.lines)), [0.2, 0, 0])
    default, fine = (shake(mooring, np.add([2, 1, 2], yawing), refinement=one)[400:, tops, 1] for one in (1, 4))
    assert default.max() == pytest.approx(fine.max(), rel=0.05)


def test_a_bridle_is_written_from_its_joint_and_read_back(tmp_path):
    floater = load_floater("buoy").model_copy(update={"mooring": random_network(np.random.default_rng(7))})
    write_floater(floater, tmp_path / "own.yaml")
    text, again = (tmp_path / "own.yaml").read_text(), load_floater(tmp_path / "own.yaml").mooring
    assert text.count("segments_from_anchor") == 1 < len(again.lines)
    assert again.branches
    np.testing.assert_allclose(at_rest(again), at_rest(floater.mooring), rtol=1e-6, atol=1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("- fairlead: [-2.6, -4.503, -70.0]", "- anchor: [1, 2]\n    fairlead: [0, 0, 0]", "or else a joint"),
        (
            "    joint: point 2\n    segments",
            "    joint: plate\n    segments",
            "no segment of an earlier line has the joint 'plate'",
        ),
    ],
)
def test_a_faulty_bridle_is_refused_by_its_field(tmp_path, old, new, message):
    write_floater(load_floater(MOORINGS / "bridle.dat"), path := tmp_path / "own.yaml")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"mooring.lines.2.*{message}"):
        load_floater(path)


def test_each_leg_has_the_tensions_of_the_shared_line():
    floater, time = load_floater(MOORINGS / "bridle.dat"), np.arange(0, 100, 0.2)
    assert joined_lines(floater.mooring) == [(0, 1)]
    for method in ("physics", "quasi-static"):
        result = predict_tension(motion_record(time, yaw=0.02 * np.sin(0.2 * time)), floater, method=method, ends=True)
        assert (result["tension_1_anchor"] == result["tension_2_anchor"]).all()
        assert np.corrcoef(result["tension_1"], result["tension_2"])[0, 1] < -0.99  # yaw shifts the load between them


def with_bridles(floater):
    """`volturnus-s`, with the last 60 m of each line as a bridle to two fairleads 16 m apart."""
    lines = []
    for number, line in enumerate(floater.mooring.lines, 1):
        chain, across = line.segments_from_anchor[0], np.cross([0, 0, 8 / 58], line.fairlead)
        segments = (
            chain.model_copy(update={"length": 790.0, "joint": str(number)}),
            chain.model_copy(update={"length": 60.0}),
        )
        lines += [
            Line(fairlead=tuple(line.fairlead + side * across), anchor=line.anchor, segments_from_anchor=segments)
            for side in (1, -1)
        ]
    return floater.model_copy(update={"name": "bridled", "mooring": floater.mooring.with_lines(lines)})


@pytest.fixture(scope="module")
def floater():
    return with_bridles(load_floater("volturnus-s"))


SEA = moorsense.SeaState(hs=5, tp=10, wave_from="150 deg")


@pytest.fixture(scope="module")
def storm(floater):
    return moorsense.simulate(floater, SEA, duration=1500, seed=1, waves_on_lines=False)


def test_the_estimate_follows_a_simulated_bridle(floater, storm):
    result = predict_tension(storm, floater).sel(time=slice(100, None))
    for name in (f"tension_{line}" for line in range(1, 7)):
        assert (result[name] - storm[name]).std() < 0.03 * storm[name].std()


def test_the_other_leg_takes_over_when_one_parts(floater):
    record = moorsense.simulate(floater, duration=1500, line_breaks={1: 100}, mooring="quasi-static")
    left = floater.mooring.with_lines(floater.mooring.lines[1:])
    pose = np.array([[record[name][-1000:].mean() for name in ("surge", "sway", "heave", "roll", "pitch", "yaw")]])
    static = np.linalg.norm(static_mooring(left).forces(left.fairleads(pose))[0, 0])
    assert (record.mooring, float(record["tension_1"][-1])) == ("dynamic", 0)
    assert float(record["tension_2"][-1000:].mean()) == pytest.approx(static, rel=0.005)
    assert static > 1.5 * record["tension_2"][0]


def test_calibration_finds_the_length_of_a_bridles_line_and_of_its_leg(floater, storm):
    lines = list(floater.mooring.lines)
    for index, leg in ((0, 60.0), (1, 60.3)):
        trunk, top = lines[index].segments_from_anchor
        segments = (trunk.model_copy(update={"length": 794.0}), top.model_copy(update={"length": leg}))
        lines[index] = lines[index].model_copy(update={"segments_from_anchor": segments})
    drawn = floater.model_copy(update={"mooring": floater.mooring.with_lines(lines)})
    found = moorsense.calibrate([storm.drop_vars([f"tension_{n}" for n in (3, 4, 5, 6)])], drawn).floater.mooring
    (trunk, first), (same, second) = (line.segments_from_anchor for line in found.lines[:2])
    assert trunk == same
    assert (trunk.length, second.length - first.length) == (pytest.approx(790, abs=1), pytest.approx(0, abs=0.02))


def test_fatigue_is_assessed_at_every_station_of_a_network(floater, storm, tmp_path):
    chain = floater.mooring.lines[0].segments_from_anchor[0].type
    pendant = Branch(joint="1", segments_from_joint=[Segment(type=chain, length=20, attachment=Attachment(mass=2e4))])
    floater = floater.model_copy(update={"mooring": floater.mooring.model_copy(update={"branches": (pendant,)})})
    motion = storm.drop_vars([name for name in storm if name.startswith("tension")])
    lines = moorsense.assess([motion], floater.model_copy(update={"body": None}), tmp_path).lines
    assert [len(line.segments) for line in lines] == [3, 3, 2, 2, 2, 2]
    assert all(segment.damage > 0 for line in lines for segment in line.segments)
    assert lines[0].segments[0].damage == lines[1].segments[0].damage > lines[0].segments[2].damage


def with_buoy(volume):
    """`volturnus-s` with a buoy on line 1. One of 400 m3 floats at the surface, and one of 200 m3 is 17 m down."""
    plain = load_floater("volturnus-s")
    first, *others = plain.mooring.lines
    chain, buoy = first.segments_from_anchor[0], Attachment(volume=volume, height=6, drag_area=40, added_mass=0.5)
    segments = chain.model_copy(update={"length": 785.0, "attachment": buoy}), chain.model_copy(update={"length": 70.0})
    buoyed = plain.mooring.with_lines([first.model_copy(update={"segments_from_anchor": segments}), *others])
    return plain.model_copy(update={"mooring": buoyed})


def test_waves_act_on_a_buoy_at_the_surface_and_hardly_on_deep_chain():
    def change(floater):
        calm, waves = (
            moorsense.simulate(floater, SEA, duration=400, waves_on_lines=on)["tension_1"] for on in (False, True)
        )
        return float((waves - calm).std() / calm.std())

    assert 0.005 < change(load_floater("volturnus-s")) < 0.1
    assert change(with_buoy(400)) > 0.3


@pytest.mark.parametrize("volume", [200, 400])
def test_the_intervals_cover_the_waves_load_on_a_buoy_and_a_finding_names_it(volume, tmp_path):
    truth = moorsense.simulate(floater := with_buoy(volume), SEA, duration=900)
    motion = truth.drop_vars([name for name in truth if name.startswith("tension")])
    line = moorsense.assess([motion], floater, tmp_path / "motion").lines[0]
    tension = truth["tension_1"].sel(time=slice(60, None)).values
    damage = line.damage / damage_ratio(tension, predict_tension(motion, floater)["tension_1"].values[-len(tension) :])
    assert line.max_tension_interval_kN[0] < tension.max() / 1e3 < line.max_tension_interval_kN[1]
    assert 3 * line.damage < damage < line.damage_interval[1]
    first = json.loads((tmp_path / "motion/summary.json").read_text())["findings"][0]
    assert (first["code"], "line 1 " in first["text"]) == ("model-waves-on-buoys", True)
