"""The two networks, described once for every framework.

A network is a table of layers and a function that wires them. A framework supplies `Ops`: the PyTorch one in
fit.py trains, the Paddle one in export.py writes the inference files. Both networks take one grey channel
in -1..1.
"""

from dataclasses import dataclass
from typing import Any, Protocol

from .text import CLASSES

Tensor = Any
Pair = tuple[int, int]


@dataclass(frozen=True)
class Conv:
    """A convolution; if `norm`, batch norm follows it, and if `relu`, ReLU."""

    inputs: int
    outputs: int
    kernel: Pair = (3, 3)
    stride: Pair = (1, 1)
    padding: Pair = (1, 1)
    dilation: Pair = (1, 1)
    norm: bool = True
    relu: bool = True
    transposed: bool = False


class Ops(Protocol):
    def conv(self, name: str, x: Tensor) -> Tensor:
        """Applies the layer of that name."""

    def upsample(self, x: Tensor) -> Tensor:
        """Doubles height and width by nearest neighbour."""


LINE_HEIGHT = 32
_CONTEXT_DILATIONS = (1, 2, 4, 1)

RECOGNIZER = {
    "stem": Conv(1, 16, (4, 4), (2, 2)),
    "down1": Conv(16, 32, stride=(2, 2)),
    "down2": Conv(32, 64, stride=(2, 1)),
    "mix": Conv(64, 64),
    "collapse": Conv(64, 144, (4, 1), padding=(0, 0)),
    **{
        f"context{i}": Conv(144, 144, (1, 3), padding=(0, dilation), dilation=(1, dilation))
        for i, dilation in enumerate(_CONTEXT_DILATIONS)
    },
    "classes": Conv(144, len(CLASSES) + 1, (1, 1), padding=(0, 0), norm=False, relu=False),
}

DETECTOR = {
    "stem": Conv(1, 16, (6, 6), (4, 4)),
    "mix4": Conv(16, 16),
    "down8": Conv(16, 32, stride=(2, 2)),
    "mix8": Conv(32, 32, padding=(1, 2), dilation=(1, 2)),
    "down16": Conv(32, 32, stride=(2, 2)),
    "mix16": Conv(32, 32, padding=(1, 3), dilation=(1, 3)),
    "down32": Conv(32, 48, stride=(2, 2)),
    "mix32": Conv(48, 48, padding=(1, 2), dilation=(1, 2)),
    "up32": Conv(48, 32),
    "up16": Conv(32, 32, padding=(1, 2), dilation=(1, 2)),
    "up8": Conv(32, 16),
    "up4": Conv(16, 16),
    "up2": Conv(16, 4, (2, 2), (2, 2), (0, 0), norm=False, relu=False, transposed=True),
    "map": Conv(4, 1, (2, 2), (2, 2), (0, 0), norm=False, relu=False, transposed=True),
}


def recognize(ops: Ops, x: Tensor) -> Tensor:
    """[N, 1, 32, W] to class logits [N, C, 1, W / 4]."""
    for name in ("stem", "down1", "down2"):
        x = ops.conv(name, x)
    x = ops.conv("collapse", x + ops.conv("mix", x))
    for i in range(len(_CONTEXT_DILATIONS)):
        x = x + ops.conv(f"context{i}", x)
    return ops.conv("classes", x)


def detect(ops: Ops, x: Tensor) -> Tensor:
    """[N, 1, H, W] to the logits of lines' cores [N, 1, H, W]: a U-Net from a quarter to 1/32 of the size."""
    x = ops.conv("mix4", ops.conv("stem", x))
    skips = {}
    for scale in (8, 16, 32):
        skips[scale // 2] = x
        x = ops.conv(f"down{scale}", x)
        x = x + ops.conv(f"mix{scale}", x)
    for scale in (32, 16, 8):
        x = ops.upsample(ops.conv(f"up{scale}", x)) + skips[scale // 2]
    return ops.conv("map", ops.conv("up2", ops.conv("up4", x)))
