"""Muon (Jordan and others, 2024): momentum, with each weight matrix's step made nearly orthogonal.

PyTorch's own takes neither stacks of matrices nor single precision, and its half precision is slow on most CPUs.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
_POLYNOMIAL = (3.4445, -4.775, 2.0315)  # of the singular values: its iterates take them all near to 1
_ITERATIONS = 5


def orthogonalised(matrices: Tensor) -> Tensor:
    """Each of (..., rows, columns), by Newton and Schulz."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _POLYNOMIAL
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = linear * x + (cubic * gram + quintic * gram @ gram) @ x
    return x


class Muon:
    def __init__(self, weights: Sequence[Tensor], *, decay: float) -> None:
        self._decay, self._weights = decay, [(weight, torch.zeros_like(weight)) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """The rate is on the scale of Adam's."""
        for weight, momentum in self._weights:
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
            weight.mul_(1 - rate * self._decay).sub_(direction, alpha=0.2 * rate * max(weight.shape[-2:]) ** 0.5)
