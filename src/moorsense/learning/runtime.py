"""Run a trained network with ONNX Runtime, so that predicting needs no PyTorch."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from moorsense.arrays import Floats, single
from moorsense.learning.model_file import damaged

INPUTS = ("inputs", "hidden", "cell")
OUTPUTS = ("outputs", "next_hidden", "next_cell")
"""The names of a graph's inputs and outputs. Only a recurrent network has the second and the third."""


class OnnxNetwork:
    """An ONNX graph from inputs (cases, *shape) to outputs (cases, outputs), run `at_once` cases at a time.

    A graph that does not run, or gives outputs of another shape, is refused as damaged.
    """

    def __init__(self, graph: bytes, *, shape: Sequence[int], outputs: int, at_once: int = 64) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or it keeps a device id and reports each model's use to its makers
        import onnxruntime

        self._at_once, self._outputs = at_once, outputs
        self._recipe = partial(type(self), shape=shape, outputs=outputs, at_once=at_once), (graph,)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
            self.reset()
            trial = self.run(np.zeros((3, *shape)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise damaged("the network cannot be run") from error
        if trial.shape != (3, outputs) or not np.isfinite(trial).all():
            raise damaged("the network does not fit its manifest")
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        """Let a Dask worker start its own ONNX session, since a session cannot be pickled."""
        return self._recipe

    def reset(self) -> None:
        """Forget all earlier inputs, by zeroing any recurrent state."""
        self._state = [np.zeros(state.shape, np.float32) for state in self._session.get_inputs()[1:]]

    def run(self, inputs: Floats) -> Floats:
        """Return the outputs (cases, outputs) for the inputs (cases, *shape)."""
        batches = np.split(single(inputs), range(self._at_once, len(inputs), self._at_once))
        return np.vstack([self._session.run(OUTPUTS[:1], {INPUTS[0]: batch})[0] for batch in batches]).astype(float)


class RecurrentNetwork(OnnxNetwork):
    """An LSTM's graph, which carries its hidden and cell states from each call to the next."""

    def run(self, inputs: Floats) -> Floats:
        """Return the outputs (samples, outputs) for the next inputs (samples, features)."""
        if not len(inputs):
            return np.empty((0, self._outputs))
        feed = dict(zip(INPUTS, [single(inputs[:, np.newaxis]), *self._state], strict=True))
        outputs, *self._state = self._session.run(OUTPUTS, feed)
        return outputs[:, 0].astype(float)
