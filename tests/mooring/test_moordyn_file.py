import numpy as np
import pytest

from moorsense import InputError
from moorsense.floater.importers.moordyn import parse_moordyn
from moorsense.mooring.topology import joined_lines

VERSION_2 = """\
------ MoorDyn input file with two lines ------
A chain with a clump and a wire, and a plain chain
------ LINE TYPES ------
Name  Diam  Mass/m  EA     BA/-zeta  EI  Cd   Ca   CdAx  CaAx
(-)   (m)   (kg/m)  (N)    (N-s)     (-) (-)  (-)  (-)   (-)
chain 0.25  390     1.6e9  -0.8      0   1.4  0.9  0.6   0.3
wire  0.09  42      8D8    2e6       0   1.2  1.0  0.01  0.0  # spiral strand
------ POINTS ------
ID Type    X     Y  Z     M     V  CdA  Ca
(-) (-)   (m)   (m) (m)  (kg) (m^3) (m^2) (-)
1  Fixed   -700  0  -200  0     0  0    0
2  Free    -300  0  -190  9000  2  3    0.5
3  Vessel  -20   0  -10   0     0  0    0
4  Fixed   700   0  -200  0     0  0    0
5  Coupled 20    0  -10   0     0  0    0
------ LINES ------
ID Type   A  B  Length  Segs  Outputs
(-) (-)  (-) (-) (m)    (-)   (-)
1  chain  1  2  400     20    -
2  wire   2  3  330     12    -
3  chain  4  5  740     30    -
------ OPTIONS ------
0.001 dtM
200 WtrDpth
9.80665 g
0.4 FrictionCoefficient
------ OUTPUTS ------
FAIRTEN2
------ need this line ------
"""
VERSION_1 = """\
------ MoorDyn input file ------
FALSE Echo
------ LINE TYPES ------
2 NTypes - number of types
Name  Diam  MassDen  EA  BA/-zeta  Can  Cat  Cdn  Cdt
(-)   (m)   (kg/m)   (N) (N-s)     (-)  (-)  (-)  (-)
chain 0.25  390     1.6e9  -0.8    0.9  0.3  1.4  0.6
wire  0.09  42      8e8    2e6     1.0  0.0  1.2  0.01
------ CONNECTION PROPERTIES ------
5 NConnects
Node Type  X     Y  Z     M     V  FX FY FZ CdA  Ca
(-) (-)   (m)   (m) (m)  (kg) (m^3) (kN) (kN) (kN) (m^2) (-)
1  Fix     -700  0  -200  0     0  0  0  0  0    0
2  Connect -300  0  -190  9000  2  0  0  0  3    0.5
3  Vessel  -20   0  -10   0     0  0  0  0  0    0
4  fixed   700   0  -200  0     0  0  0  0  0    0
5  vessel  20    0  -10   0     0  0  0  0  0    0
------ LINE PROPERTIES ------
3 NLines
Line Type  Length  Segs  Anchor  Fairlead  Flags
(-) (-)  (m) (-) (-)    (-)   (-)
1  chain  400  20  1  2  -
2  wire   330  12  2  3  -
3  chain  740  30  4  5  -
------ SOLVER OPTIONS ------
0.4 FrictionCoefficient
"""


def mooring_of(text):
    return parse_moordyn(text)[0]


def test_lines_joined_by_free_points_make_one_leg():
    mooring = mooring_of(VERSION_2)
    chain, wire = mooring.lines[0].segments_from_anchor
    assert mooring.moordyn_lines == {1: 2, 2: 3}
    assert (chain.length, chain.elements, wire.length, wire.type.stiffness) == (400, None, 330, 8e8)
    assert tuple(dict(chain.attachment).values())[:4] == (9000, 2, 3, 0.5)
    assert (chain.type.drag, chain.type.added_mass, chain.type.axial_drag) == (1.4, 0.9, 0.6)
    assert (wire.type.damping, mooring.seabed.lateral_friction) == (2e6, 0.4)
    assert chain.type.damping == pytest.approx(0.8 * 400 / 20 * np.sqrt(1.6e9 * 390))  # all that NumSegs is for


def test_version_1_gives_the_same_mooring_with_the_depth_of_its_anchors():
    assert mooring_of(VERSION_1).model_dump() == mooring_of(VERSION_2).model_dump()


def test_lines_may_run_from_the_fairlead_down():
    flipped = mooring_of(VERSION_2.replace("chain  1  2", "chain  2  1").replace("wire   2  3", "wire   3  2"))
    assert flipped.lines[0].segments_from_anchor == mooring_of(VERSION_2).lines[0].segments_from_anchor
    assert flipped.moordyn_lines == {1: -2, 2: 3}  # FAIRTEN2 is now at the clump


def test_a_viscoelastic_rope_has_the_response_of_moordyns_two_damped_springs():
    rope = mooring_of(VERSION_2.replace("8D8    2e6", "1e8|2e8  4e9|1e7")).lines[0].segments_from_anchor[1].type
    s = 1j * np.array([1e-3, 0.1, 1, 10])
    ours = rope.damping * s + rope.dynamic_stiffness
    ours -= (rope.dynamic_stiffness - rope.stiffness) / (1 + rope.relaxation_time * s)
    np.testing.assert_allclose(ours, 1 / (1 / (2e8 + 4e9 * s) + 1 / (2e8 + 1e7 * s)))


def read(folder, text, **files):
    for name, content in files.items():
        (folder / name.replace("_txt", ".txt")).write_text(content)
    return parse_moordyn(text, folder)


def with_rows(points="", lines=""):
    return VERSION_2.replace("------ LINES", f"{points}\n------ LINES").replace(
        "------ OPTIONS", f"{lines}\n------ OPTIONS"
    )


def test_a_third_line_at_a_free_point_makes_a_bridle_or_a_branch():
    points = "6 Vessel -20 9 -10 0 0 0 0\n7 Fixed -650 200 -200 0 0 0 0\n8 Free 0 0 0 100 9 0 0\n9 Free 0 0 0 0 0 0 0"
    lines = "4 wire 6 2 331 9 -\n5 chain 7 2 420 9 -\n6 wire 2 9 20 2 -\n7 wire 8 9 30 2 -\n8 wire 1 2 405 9 -"
    mooring = mooring_of(with_rows(points, lines))
    assert (joined_lines(mooring), mooring.moordyn_lines) == ([(0, 2), (1,)], {1: 2, 2: 3, 3: -4})
    found = [(one.anchor, [segment.length for segment in one.segments_from_joint]) for one in mooring.branches]
    assert found == [((-650, 200, -200), [420]), (None, [20, 30]), ((-700, 0, -200), [405])]
    assert mooring.branches[1].segments_from_joint[1].attachment.volume == 9


def test_lines_on_one_anchor_stay_apart():
    assert joined_lines(mooring_of(with_rows("6 Vessel 20 9 -10 0 0 0 0", "4 chain 4 6 741 9 -"))) == [(0,), (1,), (2,)]


def test_an_external_load_acts_as_the_same_force_in_the_points_columns():
    loads = "------ EXTERNAL LOADS ------\n1 Point2 1e4|2e4|-3e4 0|0|0 0|0|0 -\n------ OPTIONS"
    in_columns = mooring_of(VERSION_2.replace("9000  2  3", "9000 2 1e4 2e4 -3e4 3"))
    assert mooring_of(VERSION_2.replace("------ OPTIONS", loads)) == in_columns
    assert in_columns.lines[0].segments_from_anchor[0].attachment.force == (1e4, 2e4, -3e4)


def test_tables_and_load_dependent_stiffness_are_read(tmp_path):
    table = "--- rope ---\nStrain Tension\n(-) (N)\n-0.01 0\n0.0 0.0\n0.01, 1e6\n0.03 5D6\n"
    tabulated, notes = read(tmp_path, VERSION_2.replace("8D8    2e6", "rope.txt rope.txt"), rope_txt=table)
    rope = tabulated.lines[0].segments_from_anchor[1].type
    assert (rope.tension_strain, rope.stiffness, rope.damping) == (((0.01, 1e6), (0.03, 5e6)), pytest.approx(2e8), 1e8)
    assert "The damping of wire is taken as linear" in notes[0]
    rope = mooring_of(VERSION_2.replace("8D8    2e6", "1e8|2e8|40  4e9|1e5")).lines[0].segments_from_anchor[1].type
    assert rope.wave_stiffness_under(1e6) == pytest.approx(2.4e8, rel=1e-3)


def test_a_bending_stiffness_that_cannot_matter_is_noted():
    mooring, notes = parse_moordyn(VERSION_2.replace("2e6       0", "2e6     1e4"))
    assert (mooring, notes) == (
        mooring_of(VERSION_2),
        ["The bending stiffness of wire is too low to change the tension, and is left out"],
    )


@pytest.mark.parametrize(("mass", "stiffness", "noted"), [(42, "1e5", False), (7, "1e6", True)])
def test_a_basins_spring_may_have_any_stretch(mass, stiffness, noted):
    mooring, notes = parse_moordyn(
        VERSION_2.replace("42      8D8", f"{mass} {stiffness}").replace("330     12", "100 12")
    )
    assert (mooring.lines[0].segments_from_anchor[1].type.material, bool(notes)) == ("spring", noted)


WATER_KIN = """MoorDyn's waves and current
--- WAVES ---
{} WaveKinMod - type of wave input
-800, 10, 101 - X wave grid point data
--- CURRENT ---
{} CurrentMod - type of current input
-600, 0, 50 - Z wave grid point data
z-depth x-current y-current
0.0 0.9 0.1
150 0.5 0.0
--- need this line ---
"""
SHEARED = ((0, 0.9, 0.1), (-150, 0.5, 0))


@pytest.mark.parametrize(
    ("option", "files", "profile", "noted"),
    [
        ("1 Currents", {"current_profile_txt": "a\nb\nz ux uy uz\n0 0.9 0.1 0\n-150 0.5 0 0"}, SHEARED, []),
        ("2 Currents", {"current_profile_dynamic_txt": "a\n2\n3\n0 -150\n\n0 .9 .5 .1 0\n9 .9 .5 .1 0"}, SHEARED, []),
        ("2 Currents", {"current_profile_dynamic_txt": "a\n2\n3\n0 -150\n\n0 .9 .5\n9 -.9 -.5"}, (), ["current"]),
        ('"water.txt" WaterKin', {"water_txt": WATER_KIN.format(3, 1)}, SHEARED, ["waves"]),
        ("water.txt WaterKin", {"water_txt": WATER_KIN.format(0, 0)}, (), []),
        ("water.txt WaterKin", {"water_txt": WATER_KIN.format(0, 2)}, (), ["current"]),
        ('"SEASTATE" WaterKin', {}, (), ["waves", "current"]),
        ("3 WaveKin", {}, (), ["waves"]),
    ],
)
def test_a_steady_current_is_read_and_what_describes_a_run_is_noted(tmp_path, option, files, profile, noted):
    mooring, notes = read(tmp_path, VERSION_2.replace("0.001 dtM", option), **files)
    assert (mooring.current_profile, [note.split()[1] for note in notes]) == (profile, noted)


BODY = "------ BODIES ------\n1 {} 0 0 0 0 0 0 0 0 0 0 0 0\n------ POINTS"


def test_fairleads_may_sit_on_one_coupled_body():
    text = VERSION_2.replace("------ POINTS", BODY.format("Coupled")).replace("Vessel", "Body1")
    assert mooring_of(text) == mooring_of(VERSION_2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("------ POINTS", "------ RODS ------\n1 can Free 0 0 0 0 0 5 4 -\n------ POINTS", "rods are not supported"),
        ("chain  4  5", "chain  4  R1A", "rods are not supported"),
        ("chain  4  5", "chain  5  5", "starts and ends at point 5"),
        ("chain  4  5", "chain  3  5", "shared lines"),
        ("Coupled", "Turbine2", "shared lines"),
        ("------ POINTS", BODY.format("Free"), "free body"),
        ("------ OPTIONS", "------ FAILURE ------\n1 3 2 100 0\n------ OPTIONS", "FAILURE"),
        ("8D8", "polyester.txt", "nonlinear stiffness"),
        ("8D8", "SYROPE:rope.dat|2e8|30", "Syrope"),
        ("2e6       0", "2e6     1e10", "bending stiffness"),
        ("0.001 dtM", "1 Currents", "current_profile.txt' is not beside"),
        ("0.001 dtM", '"waves.dat" WaterKin', "waves.dat' is not beside"),
        ("200 WtrDpth", "bathy.txt WtrDpth", "bathymetry"),
        ("200 WtrDpth", "150 WtrDpth", "under the seabed"),
        ("Coupled", "Fixed", "line 3 leads to no fairlead"),
        ("4  Fixed", "4  Free", "mid-water"),
        ("3  chain", "3  cable", "'cable' is not one of chain, wire"),
        ("chain  4  5", "chain  4  9", "no point 9"),
        ("740     30", "740     0", "NumSegs must be at least 1"),
        ("740     30", "-740    30", "length"),
        ("0.25  390", "250  390", "Check the units"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=message):
        mooring_of(VERSION_2.replace(old, new))


@pytest.mark.parametrize(
    ("before", "row", "section"),
    [("1  chain  1", 19, "LINES"), ("3  chain  4", 21, "LINES"), ("4  Fixed", 14, "POINTS")],
)
def test_a_comment_of_dashes_inside_a_section_is_refused_by_its_row(before, row, section):
    """MoorDyn ends a section at such a row, so reading on would give lines that its own run does not have."""
    with pytest.raises(InputError, match=f"row {row}: '--- west leg ---' ends the {section} section.*comment"):
        mooring_of(VERSION_2.replace(before, f"--- west leg ---\n{before}"))


def test_a_mangled_file_is_read_or_refused_but_never_crashes():
    random, outcomes = np.random.default_rng(0), set()
    for text in [VERSION_1, VERSION_2] * 500:
        words = text.split(" ")
        for position in random.integers(len(words), size=2):
            words[position] = random.choice(["", "0", "-1", "2", "1e400", "nan", "x", "|", "1|2", "\n", "Free"])
        try:
            outcomes.add(type(mooring_of(" ".join(words))).__name__)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"Mooring", "refused"}
