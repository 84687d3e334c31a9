"""Everything that needs PyTorch: the layers, the losses, the optimizer and the training loop."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from .networks import Conv, Ops

Loss = Callable[[Tensor, Any], Tensor]
_REPORT_EVERY = 500


class Layers(nn.Module):  # type: ignore[misc, unused-ignore]
    """The PyTorch `Ops`."""

    def __init__(self, table: dict[str, Conv]) -> None:
        super().__init__()
        self.table = table
        self.convs = nn.ModuleDict()
        self.norms = nn.ModuleDict()
        for name, c in table.items():
            kind = nn.ConvTranspose2d if c.transposed else nn.Conv2d
            self.convs[name] = kind(
                c.inputs, c.outputs, c.kernel, c.stride, c.padding, dilation=c.dilation, bias=not c.norm
            )
            if c.norm:
                self.norms[name] = nn.BatchNorm2d(c.outputs, momentum=0.02)

    def conv(self, name: str, x: Tensor) -> Tensor:
        x = self.convs[name](x).contiguous(memory_format=torch.channels_last)
        if self.table[name].norm:
            x = self.norms[name](x)
        return x.relu_() if self.table[name].relu else x

    def upsample(self, x: Tensor) -> Tensor:
        return functional.interpolate(x, scale_factor=2.0)

    def folded(self) -> dict[str, NDArray[np.float32]]:
        """Each layer's weight and bias, with its batch norm folded in."""
        arrays = {}
        for name, conv in self.convs.items():
            weight, bias = conv.weight, conv.bias
            if self.table[name].norm:
                norm = self.norms[name]
                scale = norm.weight / (norm.running_var + norm.eps).sqrt()
                weight, bias = weight * scale.view(-1, 1, 1, 1), norm.bias - norm.running_mean * scale
            arrays[f"{name}.weight"] = weight.detach().contiguous().numpy()
            arrays[f"{name}.bias"] = bias.detach().numpy()
        return arrays


class Muon:
    """Momentum whose step is orthogonalized (Keller Jordan's Muon). Far fewer steps here than Adam."""

    def __init__(self, weights: list[Tensor]) -> None:
        self._weights = weights
        self._momenta = [torch.zeros_like(weight) for weight in weights]

    def step(self, rate: float) -> None:
        for weight, momentum in zip(self._weights, self._momenta, strict=True):
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 0.07)
            x = weight.grad.lerp(momentum, 0.93).flatten(1)
            x = (x / (x.norm() + 1e-12)).bfloat16()
            for _ in range(4):  # Newton-Schulz steps push every singular value towards 1.
                gram = x @ x.T
                x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
            weight.mul_(1 - 0.03 * rate).sub_(x.view(weight.shape), alpha=rate)


def ctc_loss(logits: Tensor, labels: list[list[int]]) -> Tensor:
    """CTC loss per character."""
    log_probabilities = logits.squeeze(2).permute(2, 0, 1).log_softmax(2)
    targets = torch.tensor([index for label in labels for index in label])
    steps, lengths = [logits.shape[3]] * len(labels), [len(label) for label in labels]
    total = functional.ctc_loss(
        log_probabilities, targets, steps, lengths, reduction="sum", zero_infinity=True
    )
    return total / len(targets)


def map_loss(logits: Tensor, target: tuple[NDArray[np.float32], NDArray[np.float32]]) -> Tensor:
    """Cross entropy of each pixel, weighted."""
    cores, weights = (torch.from_numpy(array).flatten() for array in target)
    return functional.binary_cross_entropy_with_logits(logits.flatten(), cores, weights)


def fit(
    table: dict[str, Conv],
    wiring: Callable[[Ops, Tensor], Tensor],
    loss_of: Loss,
    batches: Iterator[tuple[NDArray[np.float32], Any]],
    steps: int,
    seed: int,
    output: Path,
) -> None:
    """Trains a network from scratch, saving its folded weights to `output` (.npz) as it goes."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    layers = Layers(table).to(memory_format=torch.channels_last)
    hidden = [layers.convs[name].weight for name, conv in table.items() if conv.norm and conv.inputs > 1]
    muon = Muon(hidden)
    adam = torch.optim.Adam([p for p in layers.parameters() if all(p is not h for h in hidden)], fused=True)
    start, total = time.monotonic(), 0.0
    for step, (pictures, target) in zip(range(1, steps + 1), batches, strict=False):
        with torch.autocast("cpu", torch.bfloat16):
            logits = wiring(layers, torch.from_numpy(pictures))
        loss = loss_of(logits.float(), target)
        layers.zero_grad()
        loss.backward()
        pace = min(step / 100, 1.01 - step / steps)
        adam.param_groups[0]["lr"] = 0.004 * pace
        adam.step()
        with torch.no_grad():
            muon.step(0.015 * pace)
        total += loss.item()
        if step % _REPORT_EVERY == 0 or step == steps:
            mean = total / ((step - 1) % _REPORT_EVERY + 1)
            print(
                f"{output.stem} step {step}/{steps}  loss {mean:.4f}  {time.monotonic() - start:.0f} s",
                flush=True,
            )
            np.savez(output, **layers.folded())
            total = 0.0
