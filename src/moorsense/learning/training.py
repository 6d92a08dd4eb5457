"""What all training with PyTorch shares. Only fitting imports this module."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def reproducible(seed: int) -> Iterator[None]:
    """Seeded and on one thread, so that results do not depend on the cores. The caller's settings are restored."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # weights that decay to nothing would otherwise double the time
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def export(network: nn.Module, examples: Mapping[str, Tensor], outputs: Sequence[str]) -> bytes:
    """As ONNX, with inputs named as the examples are. The first input and output may have any length."""
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the older exporter, and about an LSTM's batch size
        torch.onnx.export(
            network.cpu().eval(),
            tuple(examples.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes={name: {0: "samples"} for name in (next(iter(examples)), outputs[0])},
            dynamo=False,  # the newer exporter freezes the number of samples
        )
    return graph.getvalue()
