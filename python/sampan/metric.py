"""Measures of a classifier's answers, under Paddle's names."""

from . import ops
from ._eager._tensor import Tensor
from ._errors import InputError

__all__ = ["accuracy"]


def accuracy(input: Tensor, label: Tensor, k: int = 1) -> Tensor:
    """The share of rows of scores [N, classes] whose label, [N] or [N, 1], is among their `k` best."""
    if input.ndim != 2 or label.shape not in (input.shape[:1], [input.shape[0], 1]):
        raise InputError(f"accuracy: labels of the shape {label.shape} do not suit scores of {input.shape}")
    _, best = ops.topk(input.detach(), k)
    return ops.equal(best, label.reshape([-1, 1])).any(1).mean()
