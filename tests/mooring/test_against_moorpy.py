"""Another code: MoorPy's statics on seeded random lines."""

import moorpy
import numpy as np
import pytest
from moorpy.Catenary import catenary
from moorpy.helpers import SolveError
from support import CHAIN, ROPE, WIRE, one_line

from moorsense.mooring.description import Attachment, Seabed, Segment
from moorsense.mooring.statics.catenary import Catenary
from moorsense.mooring.statics.lines import pretensions

TOLERANCE = 1e-3


def random_line(seed):
    """Two to four segments, some with a clump or buoy, from nearly slack to stretched taut."""
    random = np.random.default_rng(seed)
    depth = random.uniform(80, 1200)
    types = [CHAIN, *(random.choice([CHAIN, WIRE, ROPE]) for _ in range(random.integers(1, 4)))]
    shares = random.uniform(0.3, 1, len(types))
    lengths = depth * random.uniform(1.6, 4) * shares / shares.sum()
    bodies = [Attachment(), Attachment(mass=random.uniform(1e3, 2e4)), Attachment(volume=random.uniform(0.2, 2))]
    attachments = [*(random.choice(bodies) for _ in types[1:]), Attachment()]
    segments = [Segment(type=t, length=n, attachment=a) for t, n, a in zip(types, lengths, attachments, strict=True)]
    slack, taut = lengths.sum() - (depth - 20), np.sqrt(lengths.sum() ** 2 - (depth - 20) ** 2)
    span = slack + random.choice([0.2, 0.5, 0.8, 0.95, 1.0, 1.02]) * (taut - slack)
    return one_line(segments, span=span, depth=depth, fairlead_z=-20).mooring


def moorpy_tensions(mooring):
    line, water = mooring.lines[0], mooring.water
    system = moorpy.System(depth=water.depth, rho=water.density, g=water.gravity)
    # A start near the answer, but far outside the tolerance. From a straight line MoorPy often gives up.
    catenary = Catenary(line.segments_from_anchor, mooring, np.array(line.anchor))
    guess = catenary.solve(np.array([line.fairlead]), catenary.edges).positions[0] + np.array([0.5, 0, 0.5])
    system.addPoint(1, line.anchor)
    for number, segment in enumerate(line.segments_from_anchor, 1):
        if number < len(line.segments_from_anchor):
            system.addPoint(0, guess[number], m=segment.attachment.mass, v=segment.attachment.volume)
        else:
            system.addPoint(1, line.fairlead)
        kind = segment.type
        properties = {"m": kind.mass, "d_vol": kind.diameter, "EA": kind.stiffness, "w": kind.wet_weight(water)}
        system.addLine(segment.length, {"name": str(number), **properties}, pointA=number, pointB=number + 1)
    for point in system.pointList:
        if point.m:
            point.zTol = 1e-3  # by default the seabed starts to carry a clump 2 m above it
    system.initialize()
    system.solveEquilibrium(tol=1e-6, maxIter=150)
    # Along any hanging line, tension rises by its weight times the height gained. MoorPy can stop short of that.
    for piece in system.lineList:
        if abs(piece.TB - piece.TA - piece.type["w"] * (piece.rB[2] - piece.rA[2])) > 0.1 * piece.TB:
            raise SolveError("not a catenary")
    return np.array([[piece.TA, piece.TB] for piece in system.lineList])


@pytest.mark.filterwarnings("ignore:Polyfit")
def test_multi_segment_lines_from_slack_to_taut():
    differences = []
    for seed in range(60):
        mooring = random_line(seed)
        try:
            theirs = moorpy_tensions(mooring)
        except SolveError:
            continue
        differences.append(np.abs(pretensions(mooring)[0] - theirs).max() / theirs[-1, 1])
    print(f"\nMoorPy solved {len(differences)} of 60 lines; largest difference {100 * max(differences):.5f} %")
    assert len(differences) >= 50
    assert max(differences) < TOLERANCE


@pytest.mark.parametrize("friction", [0.1, 0.5, 1.0])
@pytest.mark.parametrize("span", [700, 780, 815, 829])
def test_seabed_friction(friction, span):
    mooring = one_line([(CHAIN, 850)], span=span, depth=186, seabed=Seabed(axial_friction=friction)).mooring
    forces = catenary(span, 186, 850, CHAIN.stiffness, CHAIN.wet_weight(mooring.water), CB=friction, Tol=1e-8)
    theirs = [np.hypot(*forces[:2]), np.hypot(*forces[2:4])]
    np.testing.assert_allclose(pretensions(mooring)[0][0], theirs, atol=TOLERANCE * theirs[1])
