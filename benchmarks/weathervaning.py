"""A hull that weathervanes, in OpenFAST and in our own simulator, from the same deck and in the same waves.

python benchmarks/weathervaning.py REFERENCE_DATA FOLDER OPENFAST

It needs OpenFAST 4.1.2, whose program is OPENFAST, and the writer of openfast-io 4.1.2. The published deck of the
VolturnUS-S is rewritten in FOLDER for that version, with a rigid, parked turbine, all three fairleads at its front
column, and drag on its columns. A current then turns it through 70 deg, in waves from yet another side.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from openfast_io.FAST_writer import InputWriter_OpenFAST

import moorsense
from moorsense.floater.importers.openfast.input_file import InputFile
from moorsense.records.channels import MOTIONS

DURATION, SETTLED, CURRENT, CURRENT_TOWARDS, WAVES_TOWARDS = 3000, 1500, 0.9, 70, 30
COLUMNS = [(0, 0, 10), (-51.75, 0, 12.5), (25.875, 44.8168, 12.5), (25.875, -44.8168, 12.5)]


class Values(dict):
    """The values for a module's writer: those that are given, or else those of its old file, or else 0."""

    def __init__(self, old, **given):
        super().__init__(given)
        self.old = old

    def __missing__(self, name):
        if name not in self.old:
            return 0
        word = self.old.word(name)
        for kind in (int, float):
            try:
                return kind(word)
            except ValueError:
                continue
        return {"true": True, "false": False}.get(word.lower(), word)


def members():
    """Return HydroDyn's tables for the drag of the four columns."""
    x, y, diameters = np.repeat(COLUMNS, 2, axis=0).T
    numbers, each = [1, 2, 3, 4], np.ones(4, int)
    joints = {"JointID": range(1, 9), "Jointxi": x, "Jointyi": y, "Jointzi": [-20, 15] * 4, "JointAxID": [1] * 8}
    axial = {name: [0] for name in ("AxCd", "AxCa", "AxCp", "AxFDMod", "AxVnCOff", "AxFDLoFSc")} | {"AxCoefID": [1]}
    sections = {"NPropSetsCyl": 4, "CylPropSetID": numbers, "CylPropD": diameters[::2], "CylPropThck": 0.05 * each}
    own = {"MemberID": numbers, "MJointID1": [1, 3, 5, 7], "MJointID2": [2, 4, 6, 8], "PropPot": [True] * 4}
    own |= {"MPropSetID1": numbers, "MPropSetID2": numbers, "MSpinOrient": 0 * each, "MHstLMod": 0 * each}
    own |= {"MSecGeom": each, "MDivSize": 2 * each, "MCoefMod": each, "NMembers": 4, "CylSimplCd": 1.9}
    return joints | {"NJoints": 8, "JointOvrlp": [0] * 8} | axial | sections | own


def write_mooring(old, path):
    """Write the MoorDyn file with every line moved to the first one's fairlead, and with the current on them."""
    text = old.read_text().replace("0.001    dtM", "0.002    dtM")
    for before, after in {
        "29.000   50.229": "-58 0", "29.000  -50.229": "-58 0",
        "418.800  725.383": "331.8 675.154", "418.800 -725.383": "331.8 -675.154",
    }.items():  # fmt: skip
        text = text.replace(before, after)
    text = text.replace("0.002    dtM", "water.dat WaterKin\n0.002    dtM")
    path.write_text(text[: text.index("AnchTen1")] + "END\n" + "-" * 40 + "\n")
    x, y = CURRENT * np.cos(np.radians(CURRENT_TOWARDS)), CURRENT * np.sin(np.radians(CURRENT_TOWARDS))
    waves = ["0 WaveKinMod", '"" WaveKinFile', "0 dtWave", "0 WaveDir", *["0 - no grid", "0 - its points"] * 3]
    current = ["1 CurrentMod", "z x y", "(m) (m/s) (m/s)", f"-200 {x} {y}", f"0 {x} {y}"]
    rows = ["The current", "on the lines", "--- WAVES ---", *waves, "--- CURRENT ---", *current, "-" * 40, ""]
    path.with_name("water.dat").write_text("\n".join(rows))


def write_deck(reference, folder):
    """Write the deck, and return the path of its main file."""
    main = InputFile(next((reference / "iea-15-deck").glob("*/*.fst")))
    elastodyn, hydrodyn = main.named_file("EDFile"), main.named_file("HydroFile")
    folder.mkdir(parents=True, exist_ok=True)
    write_mooring(main.named_path("MooringFile"), folder / "moordyn.dat")
    for name, copy in (("TwrFile", "tower.dat"), ("BldFile1", "blade.dat")):
        shutil.copy(elastodyn.named_path(name), folder / copy)
    stiff = ("FlapDOF1", "FlapDOF2", "EdgeDOF", "GenDOF", "TwFADOF1", "TwFADOF2", "TwSSDOF1", "TwSSDOF2")
    files = dict.fromkeys(("BldFile1", "BldFile2", "BldFile3"), "blade.dat") | {"TwrFile": "tower.dat"}
    sea = {"WaveMod": 2, "WaveHs": 3, "WaveTp": 10, "WaveDir": WAVES_TOWARDS, "WaveTMax": DURATION + 200, "WaveDT": 0.5}
    sea |= {
        "WvLowCOff": 0.2,
        "WvHiCOff": 2,
        "WvDiffQTF": False,
        "WvSumQTF": False,
        "WaveSeed1": 1,
        "WaveSeed2": "RANLUX",
    }
    sea |= {"X_HalfWidth": 160, "Y_HalfWidth": 160, "Z_Depth": 30, "NX": 11, "NY": 11, "NZ": 4, "WaveNDAmp": False}
    sea |= {"CurrMod": 1, "CurrDIV": CURRENT, "CurrDIDir": CURRENT_TOWARDS, "WaveElevxi": [0], "WaveElevyi": [0]}
    sea |= {"WaveKinxi": [0], "WaveKinyi": [0], "WaveKinzi": [0], "OutSwtch": 2, "WvKinFile": "none", "SeaStSum": False}
    hull = {"PtfmYMod": 1, "PtfmYCutOff": 0.01, "NExctnHdg": 73, "ExctnCutOff": 10, "DiffQTF": 0, "WaveDisp": 1}
    hull |= {"PotFile": str(hydrodyn.named_path("PotFile").resolve()), "OutSwtch": 2, "AddF0": np.zeros((6, 1))}
    hull |= {"AddCLin": np.zeros((6, 6)), "AddBLin": np.zeros((6, 6)), "JOutLst": [0], "HDSum": False}
    hull |= {"AddBQuad": np.diag([0, 0, 2.3e6, 1.68e10, 1.68e10, 0])}
    of_each_body = ("WAMITULEN", "PtfmVol0", "PtfmCOBxt", "PtfmCOByt", "PtfmRefxt", "PtfmRefyt", "PtfmRefzt")
    hull |= {name: [hydrodyn.number(name)] for name in (*of_each_body, "PtfmRefztRot")}
    run = {"TMax": DURATION, "DT": 0.05, "DT_Out": 0.2, "OutFileFmt": 2, "SttsTime": 500, "LinTimes": [30]}
    run |= {"CompInflow": 0, "CompAero": 0, "CompServo": 0, "CompSeaSt": 1, "MooringFile": "moordyn.dat"}
    gauges = {"NTwGages": 0, "NBlGages": 0, "TwrGagNd": 0, "BldGagNd": 0}
    turbine = dict.fromkeys(stiff, False) | files | gauges | {"RotSpeed": 0, "PtfmCMxt": 2.4, "SumPrint": False}
    writer = InputWriter_OpenFAST()
    writer.FAST_runDirectory, writer.FAST_namingOut = str(folder), "turning"
    writer.fst_vt = {
        "Fst": Values(main, **run),
        "ElastoDyn": Values(elastodyn, **turbine),
        "SeaState": Values(hydrodyn, **sea),
        "HydroDyn": Values(hydrodyn, **hull, **members()),
        "outlist": {
            "ElastoDyn": {f"Ptfm{name.title()}": True for name in MOTIONS},
            "SeaState": {"Wave1Elev": True},
            "HydroDyn": {},
        },
    }
    for module in ("ElastoDyn", "SeaState", "HydroDyn", "MainInput"):
        getattr(writer, f"write_{module}")()
    return folder / "turning.fst"


def main(reference, folder, openfast):
    """Run OpenFAST unless FOLDER has its output, and print its figures beside ours."""
    deck = write_deck(reference, folder)
    if not deck.with_suffix(".outb").exists():
        with (folder / "openfast.log").open("w") as log:
            subprocess.run([openfast, deck.name], cwd=folder, check=True, stdout=log)
    theirs = moorsense.read_record(deck.with_suffix(".outb"))
    ours = moorsense.simulate(
        moorsense.load_floater(deck),
        moorsense.RecordedWaves(record=theirs, wave_from=f"{180 - WAVES_TOWARDS} deg"),
        current=moorsense.Current(speed=CURRENT, current_to=f"{360 - CURRENT_TOWARDS} deg", exponent=0),
        initial="zero",
        drift="none",
        waves_on_lines=False,
    )
    print(f"{'':16}{'mean':>20}{'standard deviation':>30}\n{'':16}" + f"{'OpenFAST':>10}{'ours':>10}" * 2)
    for name in (*MOTIONS, "tension_1", "tension_2", "tension_3"):
        factor, unit = (
            (1e-3, "kN") if "tension" in name else (1, "m") if name in MOTIONS[:3] else (np.degrees(1), "deg")
        )
        both = [factor * one[name].sel(time=slice(SETTLED, None)).values for one in (theirs, ours)]
        figures = [*map(np.mean, both), *map(np.std, both)]
        print(f"{f'{name} [{unit}]':16}", *(f"{one:9.3f}" for one in figures), f"{figures[3] / figures[2] - 1:+8.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
