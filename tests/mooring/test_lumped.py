import numpy as np
import pytest
from shaking import shake
from support import CHAIN, ROPE, WIRE, one_line

from moorsense import InputError
from moorsense.mooring.description import Attachment, Seabed, Segment
from moorsense.mooring.dynamics.lumped import mesh_of
from moorsense.mooring.statics.lines import pretensions
from moorsense.mooring.topology import network_of

BUOY = Attachment(mass=3e3, volume=15, drag_area=5, added_mass=0.5)
CLUMP = Attachment(mass=3e4, volume=4, drag_area=3, added_mass=1)
LINES = {
    "catenary": one_line([(CHAIN, 850)], span=780, depth=186),
    "friction": one_line([(CHAIN, 850)], span=780, depth=186, seabed=Seabed(axial_friction=0.7, lateral_friction=1)),
    "slack": one_line([(CHAIN, 600)], span=300, depth=100),
    "vertical": one_line([(WIRE, 299.5)], span=0, depth=300),
    "taut rope": one_line([(CHAIN, 100), (ROPE, 1300), (CHAIN, 60)], span=1085, depth=1000),
    "buoy and clump": one_line(
        [
            Segment(type=CHAIN, length=400, attachment=CLUMP),
            Segment(type=WIRE, length=300, attachment=BUOY),
            (WIRE, 200),
        ],
        span=800,
        depth=350,
    ),
}
LINES["short links"] = one_line(
    [(CHAIN, 800), (WIRE, 0.3), (CHAIN, 0.2), (CHAIN, 49), (WIRE, 0.5)], span=780, depth=186
)
LINES["shallow and slack"] = one_line([(CHAIN, 400)], span=378, depth=30)
LINES["shallow snap"] = one_line([(CHAIN, 500)], span=485, depth=50)
LINES = {name: floater.mooring for name, floater in LINES.items()}


@pytest.mark.parametrize("name", LINES)
def test_a_hull_at_rest_gives_its_pretension_and_keeps_it(name):
    """With friction the fairlead still has it, while the seabed holds less than in the catenary."""
    static, tensions = pretensions(LINES[name])[0], shake(LINES[name], np.zeros(3))
    np.testing.assert_allclose(tensions[:, -1, 1], static[-1, 1], rtol=3e-5)
    if name != "friction":
        np.testing.assert_allclose(tensions[-1], static, atol=3e-3 * static.max())


@pytest.mark.parametrize("name", LINES)
def test_peaks_converge_with_the_mesh(name):
    """Violent enough for most of these lines to go slack and snap taut."""
    default, finer, finest = (shake(LINES[name], [4, 1, 3], refinement=one)[500:, -1, 1].max() for one in (1, 3, 6))
    assert (default, finer) == (pytest.approx(finest, rel=0.05), pytest.approx(finest, rel=0.02))


@pytest.mark.parametrize("name", ["slack", "shallow and slack"])
def test_a_record_at_a_high_rate_gives_a_slack_line_no_spikes(name):
    usual, fast = (shake(LINES[name], [2, 1, 2], interval=one)[round(50 / one) :, -1, 1] for one in (0.2, 0.01))
    assert fast.max() == pytest.approx(usual.max(), rel=0.07)  # where it lifts chain off a pile


def test_short_links_change_neither_the_step_nor_the_tension():
    plain, linked = LINES["catenary"], LINES["short links"]
    assert mesh_of(network_of(linked, 0)).step == mesh_of(network_of(plain, 0)).step
    default, fine = (shake(linked, [2, 1, 1], substeps=count)[500:, -1, 1] for count in (1, 30))
    assert np.std(default - fine) < 0.01 * fine.std()


def test_random_lines_stay_stable_at_the_chosen_step():
    random = np.random.default_rng(1)
    for _ in range(40):
        segments = [
            Segment(
                type=kind.model_copy(update={"damping_ratio": random.choice([0, 0.5, 1, 3])}),
                length=10 ** random.uniform(-1, 2.6),
                elements=random.choice([None, None, random.integers(4, 25)]),
                attachment=random.choice([Attachment(), CLUMP, BUOY]),
            )
            for kind in random.choice([CHAIN, WIRE, ROPE], size=random.integers(1, 4))
        ]
        length = sum(segment.length for segment in segments) + 200
        span, seabed = random.uniform(0.55, 0.84) * length, Seabed(axial_friction=random.choice([0, 0.7]))
        mooring = one_line([*segments, (CHAIN, 200)], span=span, depth=length / 2, seabed=seabed).mooring
        chosen, short = (shake(mooring, [2, 1, 2], duration=40, substeps=count)[100:, -1, 1] for count in (1, 20))
        assert chosen.std() == pytest.approx(short.std(), rel=0.05)


def test_tension_converges_at_nearly_second_order():
    *coarse, fine = (shake(LINES["catenary"], [2, 0, 1], refinement=one)[600:, -1, 1] for one in (0.5, 1, 2, 8))
    errors = [np.sqrt(np.mean((tension - fine) ** 2)) / fine.std() for tension in coarse]
    assert np.polyfit(np.log([1, 2, 4]), np.log(errors), 1)[0] < -1.5


def test_touchdown_does_not_ring():
    """Above the tenth harmonic of its motion, a converged line has next to nothing."""
    spectrum = np.abs(np.fft.rfft(shake(LINES["catenary"], [3, 0, 1], period=12, duration=180)[-1200:, -1, 1]))
    assert np.linalg.norm(spectrum[101:]) < 0.003 * np.linalg.norm(spectrum[1:])


def test_closed_form_of_axial_waves_in_a_tendon():
    """A bar that is driven at one end with amplitude u has the force EA k u / sin(k L) at its fixed end."""
    floater = one_line([Segment(type=WIRE, length=1990, elements=200)], span=0, depth=2000)
    number = np.pi / np.sqrt(WIRE.stiffness / WIRE.mass)  # at a period of 2 s
    tension = shake(floater.mooring, np.array([0, 0, 0.1]), period=2, duration=600, interval=0.05)[-400:, 0, 0]
    assert np.sqrt(2) * tension.std() == pytest.approx(WIRE.stiffness * number * 0.1 / np.sin(number * 1990), rel=0.01)


@pytest.mark.parametrize(("period", "stiffness"), [(10, ROPE.dynamic_stiffness), (20_000, ROPE.stiffness)])
def test_rope_is_stiffer_to_waves_than_to_slow_loads(period, stiffness):
    rope = ROPE.model_copy(update={"relaxation_time": 100})
    floater = one_line([Segment(type=rope, length=190, elements=2)], span=0, depth=200)
    tension = shake(
        floater.mooring, np.array([0, 0, 0.5]), period=period, duration=max(2 * period, 1000), interval=period / 100
    )
    assert np.ptp(tension[-100:, 0, 1]) == pytest.approx(stiffness / 190, rel=0.01)


def test_friction_shields_the_anchor():
    smooth, rough = (shake(LINES[name], np.array([1, 0, 0]))[500:, 0, 0] for name in ("catenary", "friction"))
    assert rough.std() < 0.2 * smooth.std()


def test_a_moving_start_gives_no_shock_load():
    tension = shake(LINES["catenary"], np.array([1, 0, 0]))[:, -1, 1]
    assert tension[:100].max() - tension[500:].max() < tension[500:].std()  # from rest it would be 10 times that


def test_given_elements_fix_the_mesh_and_too_few_are_refused():
    def mooring(count):
        return one_line([Segment(type=CHAIN, length=850, elements=count)], span=780, depth=186).mooring

    np.testing.assert_allclose(mesh_of(network_of(mooring(21), 0)).shares[0], np.linspace(0, 1, 22))
    with pytest.raises(InputError, match="3 elements is too coarse"):
        shake(mooring(3), np.zeros(3))
