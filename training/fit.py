"""The losses, the optimizers and the training loop."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import sampan
from numpy.typing import NDArray
from sampan import Tensor, ops

from .networks import Network

Loss = Callable[[Tensor, Any], Tensor]
Batches = Iterator[tuple[NDArray[np.float32], Any]]

_ADAM_RATE, _MUON_RATE = 0.004, 0.015
_MOMENTUM, _WEIGHT_DECAY = 0.93, 0.03  # Muon's.


class Muon:
    """Momentum whose step is orthogonalized (Keller Jordan's Muon). Far fewer steps here than Adam."""

    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self._momenta = [ops.zeros_like(weight) for weight in weights]

    @sampan.no_grad()
    def step(self, rate: float) -> None:
        for i, weight in enumerate(self._weights):
            assert weight.grad is not None
            self._momenta[i] = _MOMENTUM * self._momenta[i] + weight.grad
            x = (_MOMENTUM * self._momenta[i] + weight.grad).flatten(1)
            x = x / (x.square().sum().sqrt() + 1e-12)
            for _ in range(4):  # Newton-Schulz steps push every singular value towards 1.
                gram = x @ x.T
                x = (3.4445 * ops.eye(len(x)) - 4.775 * gram + 2.0315 * (gram @ gram)) @ x
            weight.set_value((1 - _WEIGHT_DECAY * rate) * weight - rate * x.reshape(weight.shape))


def ctc_loss(logits: Tensor, labels: list[list[int]]) -> Tensor:
    """CTC loss per character."""
    lengths = [len(label) for label in labels]
    padded = np.array([label + [0] * (max(lengths) - len(label)) for label in labels])
    frames = logits.squeeze(2).transpose([2, 0, 1])
    return ops.ctc_loss(frames, padded, [len(frames)] * len(labels), lengths, reduction="sum") / sum(lengths)


def map_loss(logits: Tensor, target: tuple[NDArray[np.float32], NDArray[np.float32]]) -> Tensor:
    """Cross entropy of each pixel, weighted."""
    cores, weights = map(sampan.from_dlpack, target)
    return ops.binary_cross_entropy_with_logits(logits, cores, weights)


def fit(network: Network, loss_of: Loss, batches: Batches, steps: int, pace: float) -> Iterator[float]:
    """Trains, and yields each step's loss. The rates rise for 100 steps and then fall in a straight line;
    `pace` multiplies them."""
    hidden = [network.convs[name].weight for name, c in network.table.items() if c.hidden and c.inputs > 1]
    rest = [p for p in network.parameters() if all(p is not weight for weight in hidden)]
    muon, adam = Muon(hidden), sampan.optimizer.Adam(parameters=rest)
    for step, (pictures, target) in zip(range(1, steps + 1), batches, strict=False):
        loss = loss_of(network(sampan.from_dlpack(pictures)), target)
        loss.backward()
        share = pace * min(step / 100, 1.01 - step / steps)
        adam.set_lr(_ADAM_RATE * share)
        adam.step()
        muon.step(_MUON_RATE * share)
        network.clear_gradients()
        yield loss.item()
