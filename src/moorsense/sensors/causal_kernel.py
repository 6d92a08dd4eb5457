"""Causal filters for samples at any times. Each carries on from its `state`, which is NaN at first, and skips NaN."""

import math

import numpy as np

from moorsense.arrays import Floats
from moorsense.compiling import compiled, vector


def fresh_state(channels: int) -> Floats:
    """Make the state (channels, 3) of a filter that has had no sample yet."""
    return np.full((channels, 3), np.nan)


@compiled
def running_mean(time: Floats, values: Floats, memory: float, state: Floats) -> Floats:
    """Return the exponential moving average of values (samples, channels), with the time constant `memory` [s].

    Until that time has passed, all samples count nearly alike.
    """
    result = np.full(values.shape, np.nan)
    for channel in range(values.shape[1]):
        last, mean, weight = vector(state[channel])
        for i in range(len(time)):
            if not math.isnan(values[i, channel]):
                weight = 1.0 if math.isnan(last) else 1 + weight * math.exp((last - time[i]) / memory)
                mean = values[i, channel] if weight == 1 else mean + (values[i, channel] - mean) / weight
                last, result[i, channel] = time[i], mean
        state[channel, 0], state[channel, 1], state[channel, 2] = last, mean, weight
    return result


@compiled
def high_passed(time: Floats, values: Floats, cutoff: float, state: Floats) -> Floats:
    """High-pass values (samples, channels) as an MRU does its heave.

    The filter is a second-order Butterworth with its corner at the period `cutoff` [s], stepped by implicit Euler.
    """
    result, corner = np.full(values.shape, np.nan), math.tau / cutoff
    for channel in range(values.shape[1]):
        last, slow, trend = vector(state[channel])
        for i in range(len(time)):
            if not math.isnan(values[i, channel]):
                turn = corner * (time[i] - last)
                if not turn < 1:  # the first sample, or one after a long gap
                    slow, trend, turn = values[i, channel], 0.0, 0.0
                fast = (values[i, channel] - slow - turn * trend) / (1 + math.sqrt(2) * turn + turn**2)
                trend += turn * fast
                last, slow, result[i, channel] = time[i], values[i, channel] - fast, fast
        state[channel, 0], state[channel, 1], state[channel, 2] = last, slow, trend
    return result
