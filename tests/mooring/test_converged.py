"""Against the `moordyn` package on a converged mesh. benchmarks/line_accuracy.py made its tensions, and shows that."""

from pathlib import Path

import numpy as np
import pytest
from support import converged

from moorsense import load_floater, make_record, predict_tension
from moorsense.records.channels import MOTIONS
from moorsense.tension.scores import damage_ratio, rmse

DATA, SETTLED = Path(__file__).parents[1] / "data", slice(500, None)
HEAVIER, MILDER = ["hs5.5-tp9.5.outb", "hs6.5-tp13.outb"], ["hs2.5-tp7.5.out", "hs3.0-tp10-oblique.outb"]


@pytest.fixture(scope="module")
def stored():
    with np.load(DATA / "converged-lines.npz") as file:
        return {name: np.float64(values) for name, values in file.items()}


def record_of(motion):
    return make_record(0.2 * np.arange(len(motion)), dict(zip(MOTIONS, motion.T, strict=True)))


@pytest.mark.parametrize("name", HEAVIER + MILDER)
def test_the_default_mesh_on_openfasts_motions(stored, volturnus, name):
    record = record_of(stored[name])
    default, fine = predict_tension(record, volturnus), converged(record, volturnus, is_rounded=False)
    for line in (1, 2, 3) if "oblique" in name else (1, 2):
        theirs = stored[f"{name.rpartition('.')[0]} line {line}"][SETTLED, 0]
        ours, finer = (one[f"tension_{line}"].values[SETTLED] for one in (default, fine))
        assert rmse(theirs, ours) < (0.035 if name in HEAVIER else 0.05) * theirs.std()
        assert (ours.max(), damage_ratio(theirs, ours)) == (
            pytest.approx(theirs.max(), rel=0.003),
            pytest.approx(1, abs=0.03),
        )
        assert rmse(theirs, finer) < 0.025 * theirs.std()  # most of which is what is left of MoorDyn's ripple


@pytest.mark.parametrize(
    ("name", "file", "motion"),
    [
        ("bridle", "bridle.dat", MILDER[1]),
        ("buoy", "buoy.yaml", HEAVIER[0]),
        ("nonlinear", "nonlinear.dat", HEAVIER[0]),
        ("sheared", "sheared/sheared.dat", HEAVIER[0]),
    ],
)
def test_other_moorings(stored, name, file, motion):
    result = predict_tension(record_of(stored[motion]), load_floater(DATA / "moorings" / file))
    for line, theirs in enumerate(stored[name][SETTLED].T, 1):
        assert rmse(theirs, result[f"tension_{line}"].values[SETTLED]) < 0.06 * theirs.std()
