"""Run a network with ONNX Runtime."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from moorsense.arrays import Floats
from moorsense.learning.model_file import damaged

INPUTS = ("inputs", "hidden", "cell")
OUTPUTS = ("outputs", "next_hidden", "next_cell")


def _session(graph: bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it keeps a device id and reports each model's use to its makers
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class Network:
    """A graph from inputs (cases, *shape) to outputs (cases, outputs)."""

    def __init__(self, graph: bytes, *, shape: Sequence[int], outputs: int, at_once: int = 64) -> None:
        self._at_once = at_once
        self._recipe = partial(Network, shape=shape, outputs=outputs, at_once=at_once), (graph,)
        try:
            self._session = _session(graph)
            trial = self.run(np.zeros((3, *shape)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise damaged("its network cannot be run") from error
        if trial.shape != (3, outputs) or not np.isfinite(trial).all():
            raise damaged("its network does not fit its manifest")

    def __reduce__(self) -> tuple[Any, ...]:
        """A session cannot be pickled, so a worker starts its own."""
        return self._recipe

    def run(self, inputs: Floats) -> Floats:
        batches = np.split(inputs.astype(np.float32, copy=False), range(self._at_once, len(inputs), self._at_once))
        return np.vstack([self._session.run(OUTPUTS[:1], {INPUTS[0]: batch})[0] for batch in batches]).astype(float)


class RecurrentNetwork:
    """A graph from inputs (samples, 1, features) and two states to outputs and the states that follow."""

    def __init__(self, graph: bytes, *, inputs: int, outputs: int) -> None:
        self._outputs = outputs
        try:
            self._session = _session(graph)
            self._state_shape = self._session.get_inputs()[1].shape
            self.reset()
            trial = self.run(np.zeros((2, inputs)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise damaged("its network cannot be run") from error
        if trial.shape != (2, outputs) or not np.isfinite(trial).all():
            raise damaged("its network does not fit its manifest")
        self.reset()

    def reset(self) -> None:
        self._state = [np.zeros(self._state_shape, np.float32)] * 2

    def run(self, inputs: Floats) -> Floats:
        """Outputs (samples, outputs) for the next inputs (samples, inputs)."""
        if not len(inputs):
            return np.empty((0, self._outputs))
        feed = dict(zip(INPUTS, [inputs[:, np.newaxis].astype(np.float32), *self._state], strict=True))
        outputs, *self._state = self._session.run(OUTPUTS, feed)
        return outputs[:, 0].astype(float)
