from pathlib import Path

import pytest

from moorsense import InputError, built_in_floaters, load_floater
from moorsense.mooring.statics.lines import static_mooring

STORED = Path(__file__).parents[1] / "stored" / "floater-format-1.yaml"


def test_a_stored_file_of_format_1_opens_whole():
    mooring = load_floater(STORED).mooring
    line = mooring.lines[0]
    chain, rope = line.segments_from_anchor
    assert (mooring.water.depth, mooring.turret, line.anchor) == (1000, (100, 0, -20), (1300, 0, -1000))
    assert tuple(dict(mooring.seabed).values()) == pytest.approx((2e6, 2e5, 0.6, 0.9, 0.01))
    assert (chain.type.diameter, chain.type.stiffness, chain.attachment.mass) == pytest.approx((0.2268, 1.45e9, 2000))
    assert (rope.length, rope.type.dynamic_stiffness, rope.type.relaxation_time) == pytest.approx((1280.16, 3e8, 300))
    assert mooring.moordyn_lines == {1: 2}


def test_nominal_and_volume_diameter_are_kept_apart(volturnus):
    chain = volturnus.mooring.lines[0].segments_from_anchor[0].type
    assert (chain.nominal_diameter, chain.diameter) == pytest.approx((0.185, 0.333))


def test_built_ins_go_by_their_names():
    assert [load_floater(name.upper()).name for name in built_in_floaters()] == built_in_floaters()
    with pytest.raises(InputError, match=r"not a built-in floater \(.*volturnus-s"):
        load_floater("volturnus")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1450 MN", "1.45e9", "chain.stiffness: needs its unit"),
        ("mass: 2 t", "mass: 2", "lines.1.segments_from_anchor.1.attachment.mass: needs its unit"),
        ("1450 MN", "1450 m", "'m' is not a unit"),
        ("axial_drag", "axialdrag", "axialdrag: is not a known field"),
        ("elements: 12", "bridle: 12", "bridle: is not a known field"),
        ("type: polyester", "type: nylon", "'nylon' is not one of chain, polyester"),
        ("4200 ft", "420 ft", "line 1 cannot reach its fairlead, which is 1,545.5 m from the anchor"),
        ("[1300, 0]", "[1300, 0, 1000]", "above the water"),
        ("300 MN", "100 MN", "must not be below"),
        ("drag: 1.2", "drag: .nan", "finite"),
        ("name: stored", "name: a\nname: b", "duplicate key"),
        ("format: 1\n", "format: 2\n", "format is 2"),
        ("turret: [100, 0, -20]", "turret: [100, 0", "not valid YAML at row"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    (path := tmp_path / "floater.yaml").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"floater.yaml: .*{message}"):
        load_floater(path)


def test_a_buoy_may_float_at_the_surface(tmp_path):
    text = STORED.read_text().replace("length: 300", "length: 1200").replace("volume: 8 m3", "volume: 900 m3")
    (path := tmp_path / "floater.yaml").write_text(text)
    assert static_mooring(load_floater(path).mooring).networks[0].joints
