"""The smoother on six motions, against the motion that the noise was added to."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import linalg, signal
from scipy.interpolate import CubicSpline
from support import SENSOR_NOISE

from moorsense import make_record
from moorsense.estimation.motion import MotionEstimate, MotionEstimator, distinct_errors
from moorsense.estimation.records import estimate_motion
from moorsense.estimation.sampling import Sampling
from moorsense.estimation.smoothing.identification import MotionSource, error_model
from moorsense.estimation.smoothing.smoother import Smoother, SourceSeries
from moorsense.estimation.smoothing.spectra import BANDWIDTH, Resampling, resampling_of, spectrum_of
from moorsense.floater.description import UNDESCRIBED
from moorsense.records.channels import MOTIONS


def sea(time, froude=1.0):
    """Six motions with an offset, slow drift and waves of 5 to 20 s, at a length scale `froude`."""
    random = np.random.default_rng(3)
    frequency = np.append(0.008, random.uniform(0.05, 0.2, 60)) / np.sqrt(froude)
    phases = random.uniform(0, 2 * np.pi, (len(frequency), 6))
    amplitude = np.append(2, np.full(60, 0.1))[:, None] * np.array([*[froude] * 3, 0.01, 0.01, 0.01])
    waves = sum(
        a * np.sin(2 * np.pi * f * time[:, None] + p) for a, f, p in zip(amplitude, frequency, phases, strict=True)
    )
    return waves + amplitude[0]


def record_of(time, motion):
    return make_record(time, dict(zip(MOTIONS, motion.T, strict=True)))


def smoothed(time, motion):
    return estimate_motion(record_of(time, motion), UNDESCRIBED).motion


def noise(count, seed=0):
    return SENSOR_NOISE * np.random.default_rng(seed).normal(size=(count, 6))


def in_acceleration(left, truth):
    """Acceleration is what makes tension, so that is where the error counts."""
    return np.diff(left, 2, axis=0).std(axis=0) / np.diff(truth, 2, axis=0).std(axis=0)


def test_the_kernel_gives_the_conditional_mean_of_its_own_model():
    """Closed form: Gaussian conditioning on the model's covariance, at uneven times, from all the readings."""
    random = np.random.default_rng(0)
    time = np.cumsum(random.uniform(0.3, 0.7, 300))
    series = SourceSeries(time=time, values=sea(time)[:, 0] + 0.05 * random.normal(size=300))
    source = MotionSource(motion=0, step=0.5, accuracy=0.1)
    errors = error_model(source, spectrum_of(time, series.values, 0.5), lever=1, largest=5, hidden=2)
    smoother = Smoother([errors], [series], lever=1, start=time[0], lag=300, previous=None)
    model = smoother._model
    dynamics, stationary = np.diag(model.decay), model.of_motion + np.diag(model.of_errors)
    for pair, turn in enumerate(model.turn):
        dynamics[2 * pair, 2 * pair + 1], dynamics[2 * pair + 1, 2 * pair] = -turn, turn
    rates, shapes = linalg.eig(dynamics)
    lags = time[:, None] - time

    def covariance(first, second):
        def forwards(later, earlier):
            return (
                np.exp(np.abs(lags)[..., None] * rates) @ (later @ shapes * linalg.solve(shapes, stationary @ earlier))
            ).real

        return np.where(lags >= 0, forwards(first, second), forwards(second, first))

    reading, level = model.readings[0], series.values.mean()
    weights = linalg.solve(covariance(reading, reading) + model.noise[0] * np.eye(300), series.values - level)
    motion, bursts = smoother.at(time, np.full(300, time[-1]), [series])
    assert (bursts == 1).all()
    np.testing.assert_allclose(
        motion, level + covariance(model.outputs[0], reading) @ weights, atol=2e-3
    )  # 4 % of the noise


@pytest.mark.parametrize(("step", "froude"), [(0.2, 1), (1, 1), (0.02, 1), (0.02, 0.01)])
def test_clean_motion_is_left_as_it_is(step, froude):
    motion = sea(time := np.arange(0, 200, step), froude)
    assert (np.abs(smoothed(time, motion) - motion).max(axis=0) < 1e-3 * motion.std(axis=0)).all()


def test_a_structural_resonance_above_the_waves_is_motion_not_noise():
    time = np.arange(0, 400, 0.1)
    tower = 0.01 * np.sin(2 * np.pi * 0.5 * time)[:, None] * np.array([1, 1, 0, 0, 0, 0])
    left = smoothed(time, sea(time) + tower + 0.01 * noise(len(time))) - sea(time) - tower
    assert left[:, 0].std() < 0.05 * tower[:, 0].std()


@pytest.mark.parametrize("scale", [0.1, 1, 5])
def test_it_follows_the_noise_and_knows_what_is_left(scale):
    motion = sea(time := np.arange(0, 900, 0.2))
    added = scale * noise(len(time))
    estimate = estimate_motion(record_of(time, motion + added), UNDESCRIBED)
    assert (in_acceleration(estimate.motion - motion, added) < 0.05).all()
    densities, kinds = distinct_errors(estimate.errors)
    stated = np.sqrt(densities[kinds[-1]] @ BANDWIDTH)
    assert ((estimate.motion - motion).std(axis=0) < stated).all()
    assert (stated < 2.5 * scale * SENSOR_NOISE).all()  # twice the white noise may hide as wander


def resampled(kind, time, rate):
    """Noisy samples at a rate [Hz], as a logger fills the rows between them."""
    own = np.arange(0, time[-1] + 2, 1 / rate)
    values = sea(own) + noise(len(own))
    if kind == "held":
        return values[np.searchsorted(own, time + 1e-9) - 1]
    return (
        CubicSpline(own, values)(time)
        if kind == "spline"
        else np.column_stack([np.interp(time, own, v) for v in values.T])
    )


@pytest.mark.parametrize(
    ("kind", "rate"),
    [("held", 1), ("held", 2), ("linear", 1), ("linear", 2.5), ("linear", 1.5), ("spline", 1), ("spline", 2)],
)
def test_a_slower_sensor_that_was_resampled_leaves_little_false_acceleration(kind, rate):
    """Its own samples at 1 Hz leave up to a fifth, and the rows as logged several times the motion's own."""
    motion = sea(time := np.arange(0, 700, 0.1))
    assert (in_acceleration((smoothed(time, resampled(kind, time, rate)) - motion)[50:-50], motion) < 0.35).all()


@pytest.mark.parametrize(("order", "cutoff"), [(1, 1), (2, 2), (4, 1), (2, 0.6)])
def test_noise_that_the_sensor_has_filtered_is_rejected_from_the_first_row(order, cutoff):
    motion = sea(time := np.arange(0, 400, 0.1))
    coloured = signal.sosfilt(signal.butter(order, cutoff, fs=10, output="sos"), noise(len(time)), axis=0)
    left = smoothed(time, motion + coloured * SENSOR_NOISE / coloured.std(axis=0)) - motion
    assert (in_acceleration(left[:600], motion) < 0.25).all()


@pytest.mark.parametrize("decimals", [1, 2, 3])
def test_rounding_is_not_taken_for_resampling(decimals):
    time = np.arange(0, 600, 0.1)
    for values in (sea(time)[:, 0], np.sin(time / 20), sea(time)[:, 0] / 30):
        assert resampling_of(time, values.round(decimals), 0.1) is Resampling.NONE


@pytest.mark.parametrize("wander", [0, 1])
def test_a_hull_that_starts_to_drift_from_still_water_is_followed(wander):
    """Its model knows only noise, and it then goes 100 m, as after a line failure."""
    time = np.arange(0, 1200, 0.2)
    motion = np.outer(100 * np.sin(np.pi / 2 * np.clip((time - 700) / 200, 0, 1)) ** 2, [1, 0, 0, 0, 0, 0])
    kept = np.exp(-0.2 / 60)
    errors = noise(len(time)) + wander * signal.lfilter(
        [np.sqrt(1 - kept**2)], [1, -kept], noise(len(time), 1) / 0.02, axis=0
    ) * [1, 1, 0, 0, 0, 0]
    assert np.abs(smoothed(time, motion + errors) - motion)[:, 0].max() < 0.5 + 6 * wander


@pytest.mark.parametrize("step", [0.05, 0.2, 1])
@pytest.mark.parametrize("before", [0, 1])
def test_exact_motion_that_outgrows_its_model_by_any_factor_is_followed(step, before):
    """A sudden push, on a hull at rest or in waves, takes the filter's variances through many orders of magnitude."""
    time = np.arange(0, 900, step)
    since = np.maximum(time - 700, 0)[:, None]
    motion = before * sea(time) + (1 - np.cos(since / 4) * np.exp(-((since / 60) ** 2))) * [5, 1, 0.5, 0.02, 0.02, 0.01]
    assert (np.abs(smoothed(time, motion) - motion).max(axis=0) < 0.03 * np.ptp(motion, axis=0)).all()


@pytest.mark.parametrize("onset", [450, 560, 601])
@pytest.mark.parametrize("factor", [3, 16, 100])
def test_noise_that_sets_in_at_any_time_is_rejected(onset, factor):
    motion = sea(time := np.arange(0, 900, 0.2))
    added = 4 * noise(len(time), onset) * np.where(time > onset, 1, 1 / factor)[:, None]
    left = np.diff((smoothed(time, motion + added) - motion)[:-10], 2, axis=0)
    left = np.abs(left) / np.diff(added[-1000:], 2, axis=0).std(axis=0)
    is_onset = np.abs(time[: len(left)] - onset) < 2  # the first noisy readings may as well be a sudden motion
    assert np.nanmax(left[is_onset]) < 1
    assert np.nanmax(left[~is_onset]) < 0.15


@pytest.mark.parametrize(("step", "before", "after"), [(0.2, 0.25, 4), (0.2, 1, 20), (0.1, 0.1, 2)])
def test_noise_that_sets_in_leaves_no_step_in_the_motion(step, before, after):
    """A step between two rows snaps a stiff line, and would be about as rough as the noise itself."""
    motion = sea(time := np.arange(0, 600, step))
    for seed in range(12):
        added = noise(len(time), seed) * np.where(time > 400 + 7 * seed, after, before)[:, None]
        left = (smoothed(time, motion + added) - motion)[round(300 / step) : -20, :3]
        assert np.nanmax(np.abs(np.diff(left, 2, axis=0))) < 0.15 * np.diff(added[-500:, :3], 2, axis=0).std(), seed


def test_a_step_across_a_gap_disturbs_neither_side():
    time = np.delete(np.arange(0, 800, 0.2), slice(2500, 2512))
    motion = sea(time) + np.outer(time > 500, [15, 0, 0, 0, 0, 0])
    assert np.abs(smoothed(time, motion + noise(len(time))) - motion)[:, 0].max() < 0.08


@settings(max_examples=15, deadline=None)
@given(st.integers(0, 2**32 - 1), st.sampled_from([0.1, 0.5, 2.0]), st.booleans())
def test_any_gaps_and_any_cuts_give_the_same_finite_rows(seed, step, looks_ahead):
    random = np.random.default_rng(seed)
    time = np.cumsum(random.choice([step, 0.1 * step, 3 * step, 20, 400], 1500, p=[0.97, 0.005, 0.02, 0.004, 0.001]))
    motion = sea(time) + 10 ** random.uniform(-6, 1) * noise(len(time), seed)
    motion[random.random(motion.shape) < 0.002] = np.nan
    motion[:, random.integers(6)] *= random.integers(2)
    record = record_of(time, motion)

    def run(cuts):
        estimator = MotionEstimator(UNDESCRIBED, Sampling.of_motions(UNDESCRIBED, step), looks_ahead=looks_ahead)
        chunks = [record.isel(time=rows) for rows in np.split(np.arange(len(time)), cuts)]
        return MotionEstimate.joined([estimator.push(chunk) for chunk in (*chunks, None)])

    whole, cut = run([]), run(np.sort(random.integers(len(time), size=30)))
    assert whole.time.tolist() == time.tolist()
    assert (np.isfinite(whole.motion) == np.isfinite(whole.measured)).all()
    for name in ("motion", "uncertainty", "flags", "observations"):
        np.testing.assert_allclose(getattr(cut, name), getattr(whole, name), rtol=1e-9, atol=1e-9)
    assert np.nanmax(np.abs(whole.motion - whole.measured)) < 3
