"""Springs, tabulated rope and rope whose dynamic stiffness grows with its load, each against its closed form."""

import numpy as np
import pytest
from shaking import shake
from support import CHAIN, motion_record, one_line

from moorsense import InputError, predict_tension
from moorsense.mooring.description import Segment
from moorsense.mooring.limits import check_at_rest
from moorsense.mooring.line_types import LineType
from moorsense.mooring.statics.lines import StaticLine

NEUTRAL = {"volume_diameter": 0.1, "mass": 1025 * np.pi / 4 * 0.01, "drag": 1}
TABLE = ((0.02, 1e5), (0.05, 4e5), (0.08, 1.3e6))


def tendon(kind, length):
    return one_line([Segment(type=kind, length=length)], span=0, depth=100)


def test_a_tabulated_rope_follows_its_table_and_goes_on_along_its_last_slope():
    mooring = tendon(LineType(tension_strain=TABLE, **NEUTRAL), 95).mooring
    rise = 4 * np.sin(2 * np.pi * np.arange(0, 100, 0.1) / 100)
    expected = np.interp((100 + rise) / 95 - 1, [0, 0.02, 0.05, 0.08, 0.18], [0, 1e5, 4e5, 1.3e6, 4.3e6])
    np.testing.assert_allclose(StaticLine(mooring).tension(np.outer(rise, [0, 0, 1])), expected, rtol=1e-5)
    np.testing.assert_allclose(shake(mooring, [0, 0, 4], period=100)[:, 0, 1], expected, atol=3e-3 * expected.max())


@pytest.mark.parametrize("length", [99, 95])
@pytest.mark.parametrize("static", [{"stiffness": 2e7}, {"tension_strain": TABLE}])
def test_the_dynamic_stiffness_is_that_at_the_mean_load(length, static):
    kind = LineType(dynamic_stiffness=3e7, dynamic_stiffness_per_load=40, damping=0, **static, **NEUTRAL)
    statics = StaticLine(mooring := tendon(kind, length).mooring)
    expected = 2 * 0.05 * (3e7 + 40 * statics.pretension) / length
    assert np.ptp(shake(mooring, [0, 0, 0.05], duration=1000)[-100:, 0, 1]) == pytest.approx(expected, rel=0.01)
    crept = statics.statics.crept(np.zeros((1, 3))).follow(np.array([[[0, 0, -0.05]], [[0, 0, 0.05]]]))
    assert np.ptp(crept.tensions[:, 0, 1]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tension_strain": TABLE[::-1]}, "must both rise"),
        ({"tension_strain": TABLE, "stiffness": 1e7}, "not both"),
        ({"stiffness": 1e7, "dynamic_stiffness_per_load": 40}, "needs the dynamic_stiffness"),
    ],
)
def test_a_material_that_contradicts_itself_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        LineType(**fields, **NEUTRAL)


@pytest.mark.parametrize("method", ["physics", "quasi-static"])
@pytest.mark.parametrize(("material", "length"), [("spring", 25), ("rope", 75)])
def test_a_spring_of_any_stretch_is_linear_and_never_overloaded(method, material, length):
    """Rope that is stretched by a third at rest can only stand for a spring."""
    floater, time = tendon(LineType(material=material, stiffness=1e6, **NEUTRAL), length), np.arange(0, 200, 0.2)
    check_at_rest(floater.mooring)
    result = predict_tension(motion_record(time, heave=(heave := 15 * np.sin(0.05 * time))), floater, method=method)
    np.testing.assert_allclose(result["tension_1"], 1e6 * ((100 + heave) / length - 1), rtol=0.005)
    assert not any("overload" in flag for flag in result["flag"].values)


def test_a_rope_that_is_far_too_short_is_still_refused():
    with pytest.raises(InputError, match=r"cannot reach.*material: spring"):
        check_at_rest(tendon(LineType(material="rope", stiffness=1e6, **NEUTRAL), 25).mooring)


def test_a_model_gives_the_full_scale_tension_by_froudes_law_and_settles_sooner():
    """At 1 to 100, with the seabed scaled too."""

    def tension(scale):
        sizes = {"volume_diameter": 0.333 * scale, "mass": 685 * scale**2, "stiffness": 3.27e9 * scale**3}
        seabed = {"stiffness": 3e6, "damping": 3e5 * scale**0.5}
        floater = one_line(
            [(CHAIN.model_copy(update=sizes), 850 * scale)], span=780 * scale, depth=186 * scale, seabed=seabed
        )
        time = np.arange(0, 400, 0.2)
        motion = {"surge": scale * 2 * np.sin(0.6 * time), "heave": scale * np.sin(0.5 * time)}
        return predict_tension(motion_record(time * scale**0.5, **motion), floater)

    full, model = tension(1), tension(0.01)
    assert (1e6 * model["tension_1"].values - full["tension_1"].values)[300:].std() < 0.01 * full["tension_1"].std()
    assert "start" not in model["flag"].sel(time=20, method="nearest").item()
