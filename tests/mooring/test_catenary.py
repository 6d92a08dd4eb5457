import numpy as np
import pytest
from scipy.optimize import minimize
from support import CHAIN, WIRE, one_line

from moorsense.mooring.description import Attachment, Seabed, Segment
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.catenary import Catenary
from moorsense.mooring.statics.lines import pretensions
from moorsense.ocean.water import Water

WEIGHT = CHAIN.wet_weight(Water(depth=1))


def test_closed_form_of_a_rigid_chain_with_touchdown():
    rigid, horizontal, depth, grounded = CHAIN.model_copy(update={"stiffness": 1e13}), 1e6, 150, 200
    scale = horizontal / WEIGHT
    hanging = np.sqrt(depth**2 + 2 * depth * scale)
    floater = one_line([(rigid, grounded + hanging)], span=grounded + scale * np.arcsinh(hanging / scale), depth=depth)
    np.testing.assert_allclose(pretensions(floater.mooring)[0][0], [horizontal, horizontal + WEIGHT * depth], 1e-5)


def test_closed_form_of_a_vertical_tendon():
    mean = WIRE.stiffness * 0.5 / 299.5
    half_weight = WIRE.wet_weight(Water(depth=1)) * 299.5 / 2
    tension = pretensions(one_line([(WIRE, 299.5)], span=0, depth=300).mooring)[0][0]
    np.testing.assert_allclose(tension, [mean - half_weight, mean + half_weight], rtol=1e-7)


@pytest.mark.parametrize("span", [0, 100, 400])
def test_a_slack_line_hangs_straight_down(span):
    anchor, fairlead = pretensions(one_line([(CHAIN, 600)], span=span, depth=100).mooring)[0][0]
    assert fairlead == pytest.approx(100 * WEIGHT, rel=2e-4)  # it stretches by 1e-4 under its weight
    assert anchor < 1


def test_friction_takes_its_share_of_the_grounded_weight():
    mooring = one_line([(CHAIN, 850)], span=779.6, depth=186, seabed=Seabed(axial_friction=0.2)).mooring
    anchor, fairlead = pretensions(mooring)[0][0]
    horizontal = fairlead - WEIGHT * 186  # but for the stretch
    grounded = 850 - np.sqrt(fairlead**2 - horizontal**2) / WEIGHT
    assert anchor == pytest.approx(horizontal - 0.2 * WEIGHT * grounded, rel=2e-3)


def test_cutting_a_line_into_segments_changes_nothing():
    whole, cut = (
        pretensions(one_line([(CHAIN, length) for length in lengths], span=780, depth=186).mooring)[0]
        for lengths in ([850], [100, 400, 1, 349])
    )
    np.testing.assert_allclose([cut[0, 0], cut[-1, 1]], whole[0], rtol=1e-8)
    np.testing.assert_allclose(cut[:-1, 1], cut[1:, 0], rtol=1e-8)


FLOATS = LineType(volume_diameter=1.2, mass=700, stiffness=3e9, drag=1)
ARCHES = {
    "buoy near the anchor": ([Segment(type=CHAIN, length=150, attachment=Attachment(volume=50)), (CHAIN, 700)], 0),
    "clump on the seabed": ([Segment(type=CHAIN, length=500, attachment=Attachment(mass=2e5)), (CHAIN, 350)], 0),
    "lazy wave": ([(CHAIN, 200), (FLOATS, 100), (CHAIN, 550)], 0),
    "two buoys": (
        [*(Segment(type=CHAIN, length=n, attachment=Attachment(volume=40)) for n in (100, 200)), (CHAIN, 550)],
        0,
    ),
    "raised anchor": ([(CHAIN, 850)], 15),
}


@pytest.mark.parametrize("case", ARCHES)
def test_the_shape_has_least_energy_where_the_line_leaves_the_seabed_twice(case):
    """The referee knows nothing of catenaries: it minimises the energy of 170 springs above a floor."""
    segments, clearance = ARCHES[case]
    mooring = one_line(segments, span=745, depth=200, clearance=clearance).mooring
    line, size, soft = mooring.lines[0], 5.0, 0.02  # a softer line makes the minimisation well conditioned
    counts = [round(s.length / size) for s in line.segments_from_anchor]
    weights = np.repeat([s.type.wet_weight(mooring.water) for s in line.segments_from_anchor], counts)
    loads = np.zeros(sum(counts))
    loads[np.cumsum(counts) - 1] = [s.attachment.wet_weight(mooring.water) for s in line.segments_from_anchor]
    stiffness, lumped = soft * CHAIN.stiffness, (size * (weights[:-1] + weights[1:]) / 2 + loads[:-1])

    def energy(free):
        chords = np.diff(np.vstack([[-745, clearance - 200], free.reshape(-1, 2), [0, 0]]), axis=0)
        lengths = np.linalg.norm(chords, axis=1)
        tension = stiffness * np.maximum(lengths / size - 1, 0)
        gradient = -np.diff(chords * (tension / lengths)[:, None], axis=0) + np.outer(lumped, [0, 1])
        return 1e-6 * (np.sum(tension**2) * size / (2 * stiffness) + lumped @ free[1::2]), 1e-6 * gradient.ravel()

    start = np.linspace([-745, clearance - 200], [0, 0], len(weights) + 1)[1:-1].ravel()
    options = {"maxiter": 10**5, "maxfun": 10**5, "ftol": 1e-15, "gtol": 1e-7}
    least = minimize(energy, start, jac=True, bounds=[(None, None), (-200, None)] * len(lumped), options=options).x
    softened = [
        s.model_copy(update={"type": s.type.model_copy(update={"stiffness": stiffness})})
        for s in line.segments_from_anchor
    ]
    catenary = Catenary(softened, mooring, np.array(line.anchor))
    joints = catenary.solve(np.zeros((1, 3)), size * np.arange(len(weights) + 1)).positions[0]
    np.testing.assert_allclose(joints[1:-1, [0, 2]], least.reshape(-1, 2), atol=0.2)  # 5 m chords cut the curves
