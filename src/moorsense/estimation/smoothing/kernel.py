"""The Kalman filter and fixed-lag smoother of one motion, compiled.

The filter takes each reading as it comes. For each block of rows, the modified Bryson-Frazier smoother then runs back
from the latest reading to the block. Later readings revise what has already been given out, and a step between two
blocks would shake a stiff line. So that revision is let in smoothly, by `_continuation`, which makes the result the
best estimate of the motion as a line feels it.

References
----------
Bierman, G. J. (1973). Fixed interval smoothing with discrete measurements. International Journal of Control 18, 65-75.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from moorsense.arrays import Floats, Integers, Mask
from moorsense.compiling import compiled, fast_internal, inlined
from moorsense.estimation.smoothing.state_space import StateSpace

_REVISION_RATE = 0.7
"""[1/s] at which a revision is let in. A line's tension follows displacement below it, and acceleration above."""
_FAR_APART = 0.7
"""[s] between rows beyond which only their displacement is carried on, since they hardly fix the velocity."""
_ROUGHER, _BURST = 3.0, 16.0
"""The noise has risen if the roughness exceeds so many times the usual: of the noise, and of the motion itself."""
_SURPRISE, _ADAPTATION = 4.0, 0.02
"""The squared standard deviations of an innovation above which the motion has outgrown its model, and by how much for
each of them the logarithm of the model's variance then rises."""
_STRAYED = 2.5**2
"""The squared standard deviations beyond which a wander is a real change: of the motion, or of a sensor's bias."""
_STRAY_WEIGHT, _FASTEST_GROWTH = 20.0, 2.0
"""How many squared standard deviations of innovation each further one of such a wander counts for in a second, and the
most [1/s] that the logarithm of the motion's variance then rises by."""
_STEP = 25.0
"""The squared standard deviations beyond which a reading is an outlier or, just after a hole, a step in the mean."""
_PUSH = 1000.0**2
"""The squared standard deviations of the usual noise beyond which a step of the smoothed states is a sudden push.
The acceleration then changes at once. The displacement and the velocity never do, since that would snap a line."""

_HOLE = 3.5
"""The steps without a reading that make a hole."""
_RECENT = 7
"""The readings that a sixth difference takes. It leaves next to nothing of a hull's motion."""

PROGRESS = np.dtype(
    [(name, np.int64) for name in ("count", "unbroken", "is_rough")]
    + [(name, float, (_RECENT,)) for name in ("times", "values")]
    + [(name, float) for name in ("roughness", "innovation", "growth", "most_grown")],
    align=True,
)
"""What the filter carries from one reading to the next, beside its states.

count               the readings so far
times, values       the first source's recent readings, the latest first
unbroken            how many of its readings have come since the last hole
roughness           the running mean square of their sixth difference
is_rough            whether that shows that the noise has risen
innovation          that of the last of them
growth, most_grown  the logarithm of the factor on the motion's variance, and the highest factor so far
"""


class Past(NamedTuple):
    """The filter's results for its latest readings. Reading k has the row k modulo their length."""

    time: Floats
    source: Integers
    transition: Floats
    """(rows, states, 2): from the reading before, the weights on each state itself and on the other of its pair."""
    state: Floats
    covariance: Floats
    gain: Floats
    """(rows, states): the covariance of the states with the reading, over the innovation's variance."""
    innovation: Floats
    """Over its variance."""
    burst: Floats
    """The first source's noise variance over the usual."""
    is_step: Mask
    """Whether the covariance was raised at this reading, so that even the smoothed states step there."""


@inlined
def _transition(model: StateSpace, elapsed: float, weights: Floats) -> None:
    """Fill in how each pair of states decays and turns in this time [s]."""
    for pair in range(len(model.turn)):
        cosine, sine = math.cos(model.turn[pair] * elapsed), math.sin(model.turn[pair] * elapsed)
        for i, sign in ((2 * pair, -1.0), (2 * pair + 1, 1.0)):
            size = math.exp(model.decay[i] * elapsed)
            weights[i, 0], weights[i, 1] = size * cosine, sign * size * sine


@inlined
def _predict(past: Past, before: int, now: int, stationary: Floats) -> None:
    """Carry the states forward. For a stationary model, P becomes F (P - P0) F' + P0."""
    f, x, p, s = past.transition, past.state, past.covariance, stationary
    for i in range(0, len(s), 2):
        a, b, c, d = f[now, i, 0], f[now, i, 1], f[now, i + 1, 1], f[now, i + 1, 0]
        x[now, i], x[now, i + 1] = a * x[before, i] + b * x[before, i + 1], c * x[before, i] + d * x[before, i + 1]
        for j in range(i, len(s), 2):
            upper, upper_right = p[before, i, j] - s[i, j], p[before, i, j + 1] - s[i, j + 1]
            lower, lower_right = p[before, i + 1, j] - s[i + 1, j], p[before, i + 1, j + 1] - s[i + 1, j + 1]
            for row, left, right in (
                (i + 1, c * upper + d * lower, c * upper_right + d * lower_right),
                (i, a * upper + b * lower, a * upper_right + b * lower_right),
            ):
                p[now, row, j] = p[now, j, row] = left * f[now, j, 0] + right * f[now, j, 1] + s[row, j]
                p[now, row, j + 1] = right * f[now, j + 1, 0] + left * f[now, j + 1, 1] + s[row, j + 1]
                p[now, j + 1, row] = p[now, row, j + 1]


@inlined
def _strayed(model: StateSpace, past: Past, now: int, source: int) -> float:
    """Return by how much a source's wander lies beyond `_STRAYED`, in squared standard deviations."""
    index = model.wanders[source]
    return max(past.state[now, index] ** 2 / model.of_errors[index] - _STRAYED, 0.0) if index >= 0 else 0.0


@inlined
def _sixth_difference(own: Any) -> tuple[float, float]:
    """Return the divided difference of the recent readings, scaled to pass white noise, and the last one's weight."""
    difference = square = weight = 0.0
    for k in range(_RECENT - 1, -1, -1):
        product = 1.0
        for j in range(_RECENT):
            product *= own.times[k] - own.times[j] if j != k else 1.0
        weight = 1 / product
        difference, square = difference + weight * (own.values[k] - own.values[0]), square + weight**2
    return difference / math.sqrt(square), weight / math.sqrt(square)


@inlined
def _noise_now(model: StateSpace, own: Any, time: float, value: float, innovation: float, variance: float) -> float:
    """Return the variance of the first source's noise, which is raised as soon as its readings turn rough."""
    own.unbroken = own.unbroken + 1 if 0 < time - own.times[0] < _HOLE * model.steps[0] else 1
    for k in range(_RECENT - 1, 0, -1):
        own.times[k], own.values[k] = own.times[k - 1], own.values[k - 1]
    own.times[0], own.values[0], noise = time, value, model.noise[0]
    limit = _ROUGHER * noise + _BURST * max(model.roughness[0] - noise, 0.0)
    if own.is_rough:  # risen noise has not passed until the readings are nearly as smooth as usual
        limit = _ROUGHER / 2 * max(model.roughness[0], noise)
    if own.unbroken >= _RECENT:
        (difference, weight), usual = _sixth_difference(own), max(model.roughness[0], noise, own.roughness)
        builds_up = 0 < innovation * own.innovation > innovation**2 / 3  # as real motion does
        is_abrupt = innovation**2 > _BURST * (variance + usual) and not builds_up
        if (is_abrupt or difference**2 > 2 * _BURST * usual) and model.steps[0] < _FAR_APART:
            noise = max(noise, min(innovation**2, (difference / weight) ** 2))
            own.roughness = max(own.roughness, min(noise, innovation**2) / 2)
        own.roughness += (difference**2 - own.roughness) / 20
    own.innovation, own.is_rough = innovation, own.roughness > limit
    return max(noise, own.roughness) if own.is_rough else noise


@inlined
def _innovate(model: StateSpace, past: Past, now: int, source: int, value: float) -> tuple[float, float]:
    """Return how far a reading is from its prediction, and that prediction's variance. Its covariances go in `gain`."""
    innovation, variance = value, 0.0
    for i in range(len(model.decay)):
        product = 0.0
        for j in range(len(model.decay)):
            product += past.covariance[now, i, j] * model.readings[source, j]
        past.gain[now, i] = product
        innovation -= model.readings[source, i] * past.state[now, i]
        variance += model.readings[source, i] * product
    return innovation, max(variance, 0.0)


@inlined
def _inflated(past: Past, now: int, factor: float) -> float:
    """Raise the states' covariance, and theirs with the reading, by a factor. Return that."""
    for i in range(past.state.shape[1]):
        past.gain[now, i] *= factor
        for j in range(past.state.shape[1]):
            past.covariance[now, i, j] *= factor
    return factor


@inlined
def _update(past: Past, now: int, innovation: float, variance: float) -> None:
    """Correct the states by an innovation of this variance."""
    count, inverse = past.state.shape[1], 1 / variance
    for i in range(count):
        past.state[now, i] += past.gain[now, i] * inverse * innovation
        for j in range(count):
            past.covariance[now, i, j] -= past.gain[now, i] * inverse * past.gain[now, j]
    for i in range(count):
        past.gain[now, i] *= inverse
    past.innovation[now] = innovation * inverse


@fast_internal
def _filter(model: StateSpace, past: Past, own: Any, time: Floats, values: Floats, sources: Integers) -> None:
    """Take the next readings, and adapt to what the first source's show: more noise, a step, or more motion."""
    size, count = len(past.time), len(model.decay)
    stationary, growth = np.empty((count, count)), np.nan
    for k in range(len(time)):
        now, before, source = own.count % size, (own.count - 1) % size, sources[k]
        if own.growth != growth:
            growth, factor = own.growth, math.exp(own.growth)
            own.most_grown = max(own.most_grown, factor)
            for i in range(count):
                for j in range(count):
                    stationary[i, j] = factor * model.of_motion[i, j] + (model.of_errors[i] if i == j else 0.0)
        elapsed = time[k] - past.time[before]
        if own.count > 1 and abs(elapsed - past.time[before] + past.time[(before - 1) % size]) < 1e-8:
            for i in range(count):
                for j in range(2):
                    past.transition[now, i, j] = past.transition[before, i, j]
        elif own.count:  # the first reading has a transition of 0, which gives it the stationary covariance
            _transition(model, elapsed, past.transition[now])
        _predict(past, before, now, stationary)
        strayed, bias = _strayed(model, past, now, source), model.biases[source]
        if strayed and bias >= 0:
            past.covariance[now, bias, bias] += strayed * model.steps[source] * model.of_errors[model.wanders[source]]

        (innovation, variance), noise = _innovate(model, past, now, source, values[k]), model.noise[source]
        past.time[now], past.source[now], past.burst[now] = time[k], source, max(past.burst[before], 1.0)
        past.is_step[now] = False
        if source == 0:
            follows_hole = time[k] - own.times[0] > _HOLE * model.steps[0]
            noise = _noise_now(model, own, time[k], values[k], innovation, variance)
            past.burst[now], least = noise / model.noise[0], max(model.roughness[0], own.most_grown * model.rounding[0])
            surprise = innovation**2 / (variance + max(noise, least, own.roughness))
            if follows_hole and surprise > _STEP and model.readings[0, model.mean]:
                past.covariance[now, model.mean, model.mean] += innovation**2
                past.gain[now, model.mean] += innovation**2
                variance += innovation**2
            else:
                shortfall = innovation**2 / (variance + least) if surprise > _STEP else surprise
                excess = math.log1p(_ADAPTATION * shortfall) / _ADAPTATION - _SURPRISE
                if strayed and model.is_coarse:
                    excess = max(excess, min(_STRAY_WEIGHT * strayed, _FASTEST_GROWTH / _ADAPTATION) * model.steps[0])
                own.growth = min(max(growth + _ADAPTATION * excess, 0.0), model.most_growth)
                if surprise > _STEP:  # what the filter held for certain was not
                    variance *= _inflated(past, now, math.exp(own.growth - growth))
                    past.is_step[now] = own.growth > growth
        _update(past, now, innovation, variance + max(noise, own.most_grown * model.rounding[source]))
        own.count += 1


@fast_internal
def _smooth_back(
    model: StateSpace, past: Past, done: int, start: float, end: float, knots: Floats, adjoint: Floats
) -> int:
    """Smooth the readings around the times from `start` to `end` [s], and return how many they are.

    The latest comes first in `knots`, each with its time, displacement, velocity, acceleration, burst and `is_step`.
    """
    size, count, found = len(past.time), len(model.decay), 0
    for i in range(count):
        adjoint[i] = 0.0
    now = (done - 1) % size
    for left in range(min(done, size), 0, -1):
        before = now - 1 if now else size - 1
        if left == 1 or past.time[before] <= end:
            knots[found, 0], knots[found, 1], knots[found, 2], knots[found, 3] = past.time[now], 0.0, 0.0, 0.0
            knots[found, 4], knots[found, 5] = past.burst[now], past.is_step[now]
            for i in range(count):
                state = past.state[now, i]
                for j in range(count):
                    state += past.covariance[now, i, j] * adjoint[j]
                for order in range(3):
                    knots[found, 1 + order] += model.outputs[order, i] * state
            found += 1
            if past.time[now] <= start:
                break
        unexplained, source = past.innovation[now], past.source[now]
        for i in range(count):
            unexplained -= past.gain[now, i] * adjoint[i]
        for i in range(0, count, 2):
            first = adjoint[i] + unexplained * model.readings[source, i]
            second = adjoint[i + 1] + unexplained * model.readings[source, i + 1]
            adjoint[i] = past.transition[now, i, 0] * first + past.transition[now, i + 1, 1] * second
            adjoint[i + 1] = past.transition[now, i, 1] * first + past.transition[now, i + 1, 0] * second
        now = before
    return found


@inlined
def _between(knots: Floats, found: int, time: float) -> tuple[float, float, float, float]:
    """Return the displacement, velocity, acceleration and burst at a time [s], by the quintic between two knots."""
    k = 0
    while k < found - 1 and knots[k, 0] > time:
        k += 1
    t, x, v, a = min(max(time - knots[k, 0], -2.0), 4.0), knots[k, 1], knots[k, 2], knots[k, 3]
    h = knots[k - 1, 0] - knots[k, 0] if k else 0.0
    if t > 0 and 1e-3 < h < 8:
        dx = (knots[k - 1, 1] - x - v * h - a * h * h / 2) / h**3
        dv, da = (knots[k - 1, 2] - v - a * h) / h**2, (knots[k - 1, 3] - a) / h
        c3, c4, c5 = 10 * dx - 4 * dv + da / 2, (7 * dv - 15 * dx - da) / h, (6 * dx - 3 * dv + da / 2) / h**2
    else:
        c3 = c4 = c5 = 0.0
    displacement = x + t * (v + t * (a / 2 + t * (c3 + t * (c4 + t * c5))))
    velocity = v + t * (a + t * (3 * c3 + t * (4 * c4 + t * 5 * c5)))
    return displacement, velocity, a + t * (6 * c3 + t * (12 * c4 + t * 20 * c5)), knots[k, 4]


@inlined
def _has_step(knots: Floats, found: int, after: float, until: float) -> bool:
    """Tell whether the smoothed states step between two times [s]."""
    has_step = False
    for k in range(found - 1):
        has_step |= knots[k, 5] > 0 and knots[k, 0] > after and knots[k + 1, 0] < until
    return has_step


@inlined
def _continuation(x: float, v: float, a: float, t: float) -> tuple[float, float, float]:
    """Return what is left after `t` [s] of a difference in displacement, velocity and acceleration.

    It dies away as a critically damped system of third order does.
    """
    r = _REVISION_RATE
    c1, c2, left = v + r * x, (a + 2 * r * v + r * r * x) / 2, math.exp(-r * t)
    p, slope = x + t * (c1 + t * c2), c1 + 2 * t * c2
    return left * p, left * (slope - r * p), left * (2 * c2 - 2 * r * slope + r * r * p)


@compiled
def smooth(
    model: StateSpace,
    past: Past,
    progress: Any,
    readings: tuple[Floats, Floats, Integers],
    at: Floats,
    horizons: Floats,
    last: Floats,
) -> tuple[Floats, Floats]:
    """Estimate the motion at the times `at` [s], each from the readings up to its horizon [s].

    `readings` are the times, values and sources that the filter has not had. `last` holds the time, displacement,
    velocity and acceleration of the last row that was given out. Return the displacement and the burst of noise.
    """
    time, values, sources = readings
    motion, bursts = np.full(len(at), np.nan), np.ones(len(at))
    knots, adjoint = np.empty((len(past.time), 6)), np.empty(len(model.decay))
    own, taken, first = progress[0], 0, 0
    while first < len(at):
        end, until = first + 1, taken
        while end < len(at) and horizons[end] == horizons[first]:
            end += 1
        while until < len(time) and time[until] <= horizons[first]:
            until += 1
        _filter(model, past, own, time[taken:until], values[taken:until], sources[taken:until])
        follows = at[first] - last[0] < _HOLE * model.steps[0]
        found = _smooth_back(model, past, own.count, last[0] if follows else at[first], at[end - 1], knots, adjoint)
        since, dx, dv, da = at[first], 0.0, 0.0, 0.0
        if found and follows:
            x, v, a, _ = _between(knots, found, last[0])
            since, dx, dv, da = last[0], last[1] - x, last[2] - v, last[3] - a
            if at[first] - since > _FAR_APART:
                dv, da = -_REVISION_RATE * dx, _REVISION_RATE**2 * dx
        for row in range(first, end if found else first):
            x, v, a, bursts[row] = _between(knots, found, at[row])
            h = at[row] - last[0]
            step = last[1] + h * (last[2] + h * last[3] / 2) - x
            if h < _FAR_APART and _has_step(knots, found, last[0], at[row]):
                since, dx, dv, da = at[row], step, last[2] + h * last[3] - v, last[3] - a
                if step**2 > _PUSH * model.noise[0]:
                    da = -_REVISION_RATE * (2 * dv + _REVISION_RATE * dx)
            left = _continuation(dx, dv, da, at[row] - since)
            motion[row] = x + left[0]
            last[0], last[1], last[2], last[3] = at[row], motion[row], v + left[1], a + left[2]
        taken, first = until, end
    return motion, bursts
