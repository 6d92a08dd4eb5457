"""Test that a current, a position shift or unobserved motion cannot fool the line-failure detector.

The evidence is our own simulator, where the truth is known, and OpenFAST's records with a running rotor.
"""

from dataclasses import replace

import numpy as np
import pytest

from moorsense import Current, SeaState, TrialOptions, failure_score, load_floater, read_record, simulate
from moorsense.estimation.observability import Observation
from moorsense.estimation.records import estimate_motion
from moorsense.integrity.failure import trials
from moorsense.integrity.failure.current import current_covariance
from moorsense.integrity.failure.detector import FailureDetector
from moorsense.integrity.failure.first_use import failure_model_for
from moorsense.integrity.failure.fitting import USUAL_ACCURACY, with_errors
from moorsense.integrity.failure.low_frequency import LowFrequencyFilter
from moorsense.records.channels import MOTIONS
from moorsense.records.flags import Flag
from moorsense.simulation.hull_model import hull_model

SEA = SeaState(hs=2.5, tp=9, spreading=10, wave_from="150 deg")
POSITION, TILT, BREAK = [0, 1], [3, 4], 1800


def noisy(floater, **run):
    record = simulate(floater, SEA, **{"duration": 3600, "step": 1, "mooring": "quasi-static"} | run)
    return with_errors(record[list(MOTIONS)], USUAL_ACCURACY, np.random.default_rng(0))


@pytest.fixture(scope="module")
def runs():
    """Return a function that gives a built-in and its record, in which one line or none fails."""
    made = {}

    def run(name, line=None):
        if (name, line) not in made:
            floater = load_floater(name)
            made[name, line] = floater, noisy(floater, line_breaks={line: BREAK} if line else {})
        return made[name, line]

    return run


def detected(floater, record, change=lambda estimate: estimate, *, model=None, size=10_000):
    detector = FailureDetector(floater.installation, failure_model_for(floater, model))
    motion = LowFrequencyFilter(floater.installation).push(change(estimate_motion(record, floater.installation)))
    for first in range(0, len(motion), size):
        detector.push(motion[first : first + size])
    detector.finish()
    return detector


def without(modes, start=-np.inf, end=np.inf, kind=Observation.NO_SENSOR):
    """Hide motions between two times [s]. The estimate's `motion` keeps the truth, which must not be used."""

    def change(estimate):
        is_hidden = np.outer((estimate.time > start) & (estimate.time < end), np.isin(range(6), modes))
        left = estimate.measured - estimate.measured.mean(axis=0) if kind is Observation.DEMEANED else np.nan
        return replace(
            estimate,
            measured=np.where(is_hidden, left, estimate.measured),
            observations=np.where(is_hidden, kind, estimate.observations).astype(np.uint8),
            uncertainty=np.where(is_hidden, 6, estimate.uncertainty),
        )

    return change


def with_gap(record, start, end):
    return record.isel(time=(record["time"].values < start) | (record["time"].values > end))


def shifted(record, shift, start, end=np.inf):
    is_shifted = (record["time"].values > start) & (record["time"].values < end)
    return record.assign(surge=record["surge"] + shift.real * is_shifted, sway=record["sway"] + shift.imag * is_shifted)


@pytest.mark.parametrize("name", ["volturnus-s", "semisub", "fpso"])
def test_a_current_is_no_missing_line_even_if_the_campaign_had_no_mean_load(name):
    floater = load_floater(name)
    model = failure_model_for(floater).model_copy(update={"climate": np.zeros((5, 5)).tolist()})
    hull = hull_model(floater)
    for bearing, speed in zip(np.radians([0, 50, 120, 180, 240]), [1.5, 1.2, 0.8, 1.5, 1], strict=True):
        record = noisy(hull, current=Current(speed=speed, current_to=bearing), duration=800)
        detector = detected(floater, record, model=model)
        assert (detector.failures, detector.suspects, detector.undecided) == ([], (), {})


def test_a_hull_with_no_described_drag_gets_about_that_of_its_size(volturnus):
    bare = volturnus.model_copy(update={"body": volturnus.body.model_copy(update={"quadratic_damping_si": {}})})
    guessed, described = (current_covariance(floater, 2.97e7)[0, 0] for floater in (bare, volturnus))
    assert np.sqrt(guessed / described) == pytest.approx(1, rel=0.3)  # the error that the detector allows in any drag


@pytest.mark.parametrize(("name", "line"), [("volturnus-s", 1), ("semisub", 3), ("fpso", 8)])
@pytest.mark.parametrize(("gap", "lasts"), [(0, np.inf), (10, np.inf), (600, np.inf), (10, 900)])
def test_a_shift_just_like_the_offset_after_a_failure_raises_no_alarm(runs, name, line, gap, lasts):
    floater, record = runs(name)
    position = (broken := runs(name, line)[1])["surge"].values + 1j * broken["sway"].values
    offset = position[BREAK + 200 : BREAK + 600].mean() - position[:BREAK].mean()
    record = shifted(record, offset * min(50 / abs(offset), 1), BREAK, BREAK + lasts)
    detector = detected(floater, with_gap(record, BREAK - gap + 0.25, BREAK + 0.25))
    assert (detector.failures, detector.suspects) == ([], ())


def test_a_failure_in_a_gap_is_found_with_tilt_and_undecided_without(runs):
    floater, record = runs("fpso", 8)
    record = with_gap(record, BREAK - 300, BREAK + 300)
    assert [8 in failure.chances for failure in detected(floater, record).failures] == [True]
    detector = detected(floater, record, without(TILT))
    assert (detector.failures, detector.can_detect[7]) == ([], False)
    assert "cannot tell a failure from a shift" in detector.undecided[8]


@pytest.mark.parametrize(
    ("name", "line", "change"),
    [
        ("semisub", 3, without(POSITION)),
        ("semisub", 3, without(POSITION, start=1000)),
        ("semisub", 3, without(TILT)),
        ("fpso", 8, without(TILT)),
        ("volturnus-s", 1, without(POSITION, kind=Observation.DEMEANED)),
    ],
)
def test_the_observed_motions_find_a_failure_and_raise_no_false_alarm(runs, name, line, change):
    (failure,) = detected(*runs(name, line), change).failures
    assert line in failure.chances
    assert failure.at == pytest.approx(BREAK, abs=30)  # the low-pass filter spreads a step over 100 s
    sound = detected(*runs(name), change)
    assert (sound.failures, sound.suspects) == ([], ())


@pytest.mark.parametrize(("name", "line"), [("volturnus-s", 1), ("fpso", 8)])
@pytest.mark.parametrize("modes", [POSITION, [0, 1, 5]])
def test_a_line_that_tilt_cannot_watch_is_not_called_intact(runs, name, line, modes):
    detector = detected(*runs(name, line), without(modes, kind=Observation.GIVEN_AS_ZERO))
    assert (detector.failures, detector.watched.max()) == ([], 0)
    assert detector.undecided[line] == detector.unwatched[line]
    assert detector.undecided[line].startswith("the low-frequency surge")


def test_a_failure_in_an_outage_of_the_position_is_found_after_it_however_the_motion_is_cut(runs):
    outage = without(POSITION, BREAK - 300, BREAK + 300)
    whole, cut = (detected(*runs("volturnus-s", 1), outage, size=size).failures for size in (10_000, 7))
    assert [(one.lines, one.is_in_a_gap) for one in whole] == [((1,), True)]
    assert [(one.at, one.found_at) for one in whole] == [(one.at, one.found_at) for one in cut]


def test_only_a_long_outage_at_the_end_leaves_the_lines_undecided(runs):
    short, long = (detected(*runs("volturnus-s"), without(POSITION, start)) for start in (3400, 2400))
    assert (short.undecided, short.until < 3400, list(long.undecided)) == ({}, True, [1, 2, 3])


def test_inconsistent_motion_makes_no_suspect_and_is_not_watched(runs):
    floater, record = runs("semisub", 3)
    record = record.sel(time=slice(BREAK + 300, None))
    assert detected(floater, record).suspects == (3, 4)
    detector = detected(floater, record, lambda rows: replace(rows, flags=rows.flags | Flag.INCONSISTENT))
    assert (detector.failures, detector.suspects, detector.watched.max()) == ([], (), 0)
    assert "fails a check" in detector.undecided[1]


@pytest.mark.parametrize("scenario", ["shifts", "current"])
def test_trials_with_shifts_or_a_current(runs, scenario):
    floater, options = runs("semisub")[0], TrialOptions(scenario=scenario)
    model, hulls = failure_model_for(floater), [hull_model(floater)]
    inputs = trials._TrialInputs(floater=floater, hulls=hulls, model=model, climate=None, options=options)
    score = failure_score([trials._try(inputs, trials.FailureTrial(number=0, line=line)) for line in (2, None)])
    assert (score.right_line.count, score.false_alarms, score.false_suspicions) == (1, 0, 0)


@pytest.mark.parametrize("accuracy", [0, 1, [20, 20, 1, 1, 1, 1]])
def test_openfast_with_a_running_rotor(reference, volturnus, accuracy):
    """The detector of `volturnus-s` stands in for one that is fitted with six lines: the hull and climate are alike."""
    six_lines = load_floater(reference / "operating/six-lines.yaml")
    fairleads = tuple(line.fairlead for line in six_lines.mooring.lines)
    model = failure_model_for(volturnus).model_copy(update={"fairleads": fairleads})

    def result(name, floater, model, yaw_sign=1):
        record = read_record(reference / f"operating/{name}.outb")[list(MOTIONS)]
        record["yaw"] *= yaw_sign
        record = with_errors(record, USUAL_ACCURACY * accuracy, np.random.default_rng(0))
        return detected(floater, record, model=model)

    (failure,) = result("six-lines-break", six_lines, model).failures
    assert (failure.lines, failure.at) == ((1,), pytest.approx(1700, abs=30))
    (with_wrong_yaw,) = result("six-lines-break", six_lines, model, yaw_sign=-1).failures
    assert (with_wrong_yaw.chances.keys(), failure.chances.keys()) == ({1, 2}, {1})
    for sound in (result("six-lines-shutdown", six_lines, model), result("operating", volturnus, None)):
        assert (sound.failures, sound.suspects, sound.undecided) == ([], (), {})
