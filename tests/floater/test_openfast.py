"""A small OpenFAST deck of our own, in the layouts of versions 3.5 and 4, against sums by hand."""

import math

import numpy as np
import pytest

from moorsense import InputError, load_floater

MAIN = """------- OpenFAST INPUT FILE -------
A spar
1   CompElast   - Compute structural dynamics (switch)
1   CompServo   - Compute control (switch)
1   CompHydro   - Compute hydrodynamic loads (switch)
0   CompSub     - Compute sub-structural dynamics (switch)
3   CompMooring - Compute mooring system (switch)
9.80665  Gravity - Gravitational acceleration (m/s^2)
1.2      AirDens - Air density (kg/m^3)
1025     WtrDens - Water density (kg/m^3)
300      WtrDpth - Water depth (m)
"parts\\elasto.dat"  EDFile      - (quoted string)
"servo.dat"         ServoFile   - (quoted string)
"hydro.dat"         HydroFile   - (quoted string)
"moor.dat"          MooringFile - (quoted string)
"""
ELASTODYN = {
    "NumBl": 3, "TipRad": 62, "HubRad": 2, "HubCM": 0, "OverHang": -5, "ShftTilt": 0, "NacCMxn": 2, "NacCMyn": 0,
    "NacCMzn": 2, "Twr2Shft": 2, "TowerHt": 88, "TowerBsHt": 8, "PtfmCMxt": 0, "PtfmCMyt": 0, "PtfmCMzt": -70,
    "HubMass": 5e4, "HubIner": 1e5, "GenIner": 0, "NacMass": 2e5, "NacYIner": 2.8e6, "YawBrMass": 0,
    "PtfmMass": 4e6, "PtfmRIner": 4e9, "PtfmPIner": 4e9, "PtfmYIner": 1e8, "BldNodes": 50, "TwrNodes": 50,
    "GBoxEff": 100, "GBRatio": 100, "TwrFile": '"tower.dat"',
    **{f"{name}({n})": one for n in "123" for name, one in (("PreCone", 0), ("TipMass", 0), ("BldFile", '"b.dat"'))},
}  # fmt: skip
HYDRODYN = """------- HydroDyn Input File -------
A spar
0   PotMod   - Potential-flow model (switch)
0   AddF0    - Additional preload (N, N-m)
0
0
0
0
0
{matrices}1   NAxCoef - Number of axial coefficients
AxCoefID AxCd AxCa AxCp
(-) (-) (-) (-)
1 0.6 0 1
2   NJoints - Number of joints
JointID Jointxi Jointyi Jointzi JointAxID JointOvrlp
(-) (m) (m) (m) (-) (switch)
1 0 0 -100 1 0
2 0 0 8 1 0
1   NPropSets{cyl} - Number of member property sets
PropSetID PropD PropThck
(-) (m) (m)
1 9.4 0.2
---------------------- SIMPLE HYDRODYNAMIC COEFFICIENTS ----------------------
SimplCd SimplCdMG SimplCa
(-) (-) (-)
0.6 0 1
1   NMembers - Number of members
MemberID MJointID1 MJointID2 MPropSetID1 MPropSetID2 {shape} MDivSize MCoefMod PropPot
(-) (-) (-) (-) (-) (m) (switch) (flag)
1 1 2 1 1 {round} 0.5 1 FALSE
1   NFillGroups - Number of filled member groups
FillNumM FillMList FillFSLoc FillDens
(-) (-) (m) (kg/m^3)
1 1 -80 2000
0   NMGDepths - Number of marine-growth depths
MGDpth MGThck MGDens
(m) (m) (kg/m^3)
"""
MOORDYN = """--- MoorDyn Input File ---
Three lines
--- LINE TYPES ---
Name Diam Mass EA BA EI Cd Ca CdAx CaAx
(-) (m) (kg/m) (N) (-) (-) (-) (-) (-) (-)
main 0.09 60 4e8 -1 0 1.6 1 0.1 0
--- POINTS ---
ID Type X Y Z M V CdA Ca
(-) (-) (m) (m) (m) (kg) (m3) (m2) (-)
1 Fixed 800 0 -300 0 0 0 0
2 Fixed -400 692.82 -300 0 0 0 0
3 Fixed -400 -692.82 -300 0 0 0 0
4 Vessel 5 0 -60 0 0 0 0
5 Vessel -2.5 4.33 -60 0 0 0 0
6 Vessel -2.5 -4.33 -60 0 0 0 0
--- LINES ---
ID Type A B L N Out
(-) (-) (-) (-) (m) (-) (-)
1 main 1 4 850 20 -
2 main 2 5 850 20 -
3 main 3 6 850 20 -
--- need this line ---
"""
CONTROL = {
    "PerfFileName": '"table.txt"', "VS_MinOMSpd": 1, "PC_RefSpd": 1000, "VS_TSRopt": 7, "PC_FinePit": 0,
    "VS_GenEff": 100, "VS_RtPwr": 5e6,
}  # fmt: skip
TABLE = "# Pitch\n0 30\n# TSR\n2 12\n# Wind\n10\n# Cp\n0.5 0\n0.5 0\n# Ct\n0.8 0\n0.8 0\n"


def rows(values, mark="-"):
    return "--- a file ---\nIts title\n" + "".join(f"{value}  {name}  {mark} text\n" for name, value in values.items())


def deck(folder, version=3.5, **changes):
    """Write the deck. Each change is of a file's text, as (old, new)."""
    matrices = "".join(
        f"0 0 0 0 0 0 {name} - text\n" + "0 0 0 0 0 0\n" * 5 for name in ("AddCLin", "AddBLin", "AddBQuad")
    )
    layout = {"cyl": "Cyl", "shape": "MSecGeom", "round": 1} if version == 4 else {"cyl": "", "shape": "", "round": ""}
    files = {
        "spar.fst": MAIN + '1 CompSeaSt - (switch)\n"sea.dat" SeaStFile - (quoted string)\n' * (version == 4),
        "sea.dat": rows({"WtrDens": '"default"', "WtrDpth": '"default"', "MSL2SWL": '"default"'}),
        "parts/elasto.dat": rows(ELASTODYN),
        "parts/tower.dat": rows({"NTwInpSt": 2, "AdjTwMa": 1}) + "HtFract TMassDen\n(-) (kg/m)\n0 3000\n1 3000\n",
        "parts/b.dat": rows({"NBlInpSt": 2, "AdjBlMs": 1.5}) + "BlFract BMassDen\n(-) (kg/m)\n0 200\n1 200\n",
        "hydro.dat": HYDRODYN.format(matrices=matrices, **layout),
        "moor.dat": MOORDYN,
        "servo.dat": rows({"DLL_InFile": '"discon.in"', "NumTStC": 0}),
        "discon.in": "".join(f"{value} ! {name} - text\n" for name, value in CONTROL.items()),
        "table.txt": TABLE,
    }
    (folder / "parts").mkdir(exist_ok=True)
    for name, text in files.items():
        old, new = changes.get(name.rpartition("/")[2].partition(".")[0], ("", ""))
        assert old in text
        (folder / name).write_text(text.replace(old, new), newline="\r\n" if version == 4 else "\n")
    return folder / "spar.fst"


@pytest.mark.parametrize("version", [3.5, 4])
def test_the_masses_add_up_as_by_hand(tmp_path, version):
    floater, ballast, blades = load_floater(deck(tmp_path, version)), 2000 * math.pi * 4.5**2 * 20, 3 * 300 * 60
    masses = np.array([4e6, ballast, 3000 * 80, 2e5, 5e4, blades])
    x, z = np.array([0, 0, 0, 2, -5, -5]), np.array([-70, -90, 48, 90, 90, 90])
    x, z, centre = x - (cx := x @ masses / masses.sum()), z - (cz := z @ masses / masses.sum()), (cx, 0, cz)
    rotor = 3 * 300 * (62**3 - 2**3) / 3
    upright = 4e9 + ballast * (4.5**2 / 4 + 20**2 / 12) + 3000 * 80**3 / 12
    body = floater.body
    assert body.mass == pytest.approx(masses.sum(), rel=1e-6)
    assert body.centre_of_gravity == pytest.approx(centre, abs=1e-3)
    assert body.inertia.xx == pytest.approx(upright + rotor + 1e5 + masses @ z**2, rel=1e-4)
    assert body.inertia.yy == pytest.approx(upright + rotor / 2 + masses @ (x**2 + z**2), rel=1e-4)
    assert body.inertia.zz == pytest.approx(1e8 + ballast * 4.5**2 / 2 + 2e6 + rotor / 2 + masses @ x**2, rel=1e-4)
    assert body.inertia.xz == pytest.approx(-masses @ (x * z), rel=1e-4)
    assert (body.rotor.hub, floater.mooring.water.depth, len(floater.mooring.lines)) == ((-5, 0, 90), 300, 3)
    assert [(member.diameter, member.drag) for member in body.members] == [pytest.approx((9.4, 0.6))]
    assert body.quadratic_damping_si[33] == pytest.approx(1025 * 0.6 * math.pi * 4.7**2 / 4)


def test_the_thrust_follows_the_table_up_to_the_rated_power(tmp_path):
    """The table's Ct is 1.6 times its Cp, so above the rated wind the thrust is 1.6 times the power over the wind."""
    thrust = dict(load_floater(deck(tmp_path)).body.rotor.thrust)
    assert thrust[8] == pytest.approx(0.8 * 0.6 * math.pi * 62**2 * 8**2, rel=1e-5)
    assert thrust[16] == pytest.approx(1.6 * 5e6 / 16, rel=0.005)


def test_a_guessed_thrust_and_a_panelled_hull_are_listed_as_assumed(tmp_path):
    floater = load_floater(deck(tmp_path, servo=("discon.in", "absent.in")))
    assert dict(floater.body.rotor.thrust)[8] == pytest.approx(0.8 * 0.6 * math.pi * 62**2 * 8**2, rel=1e-5)
    assert [(one.ends, one.diameter) for one in floater.hull.cylinders] == [(((0, 0, -100), (0, 0, 8)), 9.4)]
    for said in ("The thrust coefficient is 0.8", "The panel method gives the coefficients"):
        assert any(note.startswith(said) for note in floater.assumed)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"spar": ("3   CompMooring", "1   CompMooring")}, r"MAP\+\+ is not supported"),
        ({"spar": ("0   CompSub", "1   CompSub")}, "SubDyn"),
        ({"spar": ("CompElast", "Other")}, "no main input file"),
        ({"spar": ("hydro.dat", "absent.dat")}, "HydroFile of spar.fst: .*absent.dat: no such file"),
        ({"servo": ("0  NumTStC", "1  NumTStC")}, "a structural controller"),
        ({"hydro": ("0   PotMod", "2   PotMod")}, "fluid-impulse"),
        ({"hydro": ("2   NJoints", "3   NJoints")}, "the table of JointID is missing, or has fewer rows"),
        ({"elasto": ("200000.0  NacMass", "heavy  NacMass")}, "elasto.dat: NacMass must be a number, not 'heavy'"),
        ({"elasto": ("TowerHt", "Height")}, "elasto.dat: the file has no TowerHt"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_floater(deck(tmp_path, **changes))
