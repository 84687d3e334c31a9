"""The two networks. Each is a table of layers and their wiring, on one grey channel in -1..1."""

import math
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from sampan import Tensor, nn, no_grad, ops

from .text import CLASSES

Pair = tuple[int, int]
_N = TypeVar("_N", bound="Network")

LINE_HEIGHT = 32
_CONTEXT_DILATIONS = (1, 2, 4, 1)
_EPSILON = 1e-5


@dataclass(frozen=True)
class Conv:
    """A convolution. Batch norm and ReLU follow it if it is `hidden`."""

    inputs: int
    outputs: int
    kernel: Pair = (3, 3)
    stride: Pair = (1, 1)
    padding: Pair = (1, 1)
    dilation: Pair = (1, 1)
    hidden: bool = True
    transposed: bool = False


class Network(nn.Layer):
    """Without `norms`, each convolution has a bias instead of its batch norm, as when it is exported."""

    table: ClassVar[dict[str, Conv]]

    def __init__(self, norms: bool) -> None:
        self.convs: dict[str, nn.Conv2D | nn.Conv2DTranspose] = {}
        self.norms: dict[str, nn.BatchNorm2D] = {}
        for name, c in self.table.items():
            if c.hidden and norms:
                self.norms[name] = self.add_sublayer(
                    f"{name}_norm", nn.BatchNorm2D(c.outputs, 0.98, _EPSILON)
                )
            bound = (math.prod(c.kernel) * c.inputs) ** -0.5
            kind = nn.Conv2DTranspose if c.transposed else nn.Conv2D
            self.convs[name] = kind(
                c.inputs,
                c.outputs,
                c.kernel,
                c.stride,
                c.padding,
                dilation=c.dilation,
                weight_attr=nn.initializer.Uniform(-bound, bound),
                bias_attr=name not in self.norms,
            )
            self.add_sublayer(name, self.convs[name])

    def conv(self, name: str, x: Tensor) -> Tensor:
        x = self.convs[name](x)
        if name in self.norms:
            x = self.norms[name](x)
        return ops.relu(x) if self.table[name].hidden else x

    @no_grad()
    def folded(self: _N) -> _N:
        """A copy with each batch norm folded into its convolution."""
        copy = type(self)(norms=False)
        copy.set_state_dict(self.state_dict())
        for name, norm in self.norms.items():
            scale = norm.weight * ops.rsqrt(norm._variance + _EPSILON)
            copy.convs[name].weight.multiply_(scale.reshape([-1, 1, 1, 1]))
            copy.convs[name].bias.set_value(norm.bias - norm._mean * scale)
        return copy


class Recognizer(Network):
    """[N, 1, 32, W] to class logits [N, C, 1, W / 4]."""

    table: ClassVar[dict[str, Conv]] = {
        "stem": Conv(1, 16, (4, 4), (2, 2)),
        "down1": Conv(16, 32, stride=(2, 2)),
        "down2": Conv(32, 64, stride=(2, 1)),
        "mix": Conv(64, 64),
        "collapse": Conv(64, 144, (4, 1), padding=(0, 0)),
        **{
            f"context{i}": Conv(144, 144, (1, 3), padding=(0, dilation), dilation=(1, dilation))
            for i, dilation in enumerate(_CONTEXT_DILATIONS)
        },
        "classes": Conv(144, len(CLASSES) + 1, (1, 1), padding=(0, 0), hidden=False),
    }

    def forward(self, x: Tensor) -> Tensor:
        for name in ("stem", "down1", "down2"):
            x = self.conv(name, x)
        x = self.conv("collapse", x + self.conv("mix", x))
        for i in range(len(_CONTEXT_DILATIONS)):
            x = x + self.conv(f"context{i}", x)
        return self.conv("classes", x)


class Detector(Network):
    """[N, 1, H, W] to the logits of lines' cores [N, 1, H, W]: a U-Net from a quarter to 1/32 of the size."""

    table: ClassVar[dict[str, Conv]] = {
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
        "up2": Conv(16, 4, (2, 2), (2, 2), (0, 0), hidden=False, transposed=True),
        "map": Conv(4, 1, (2, 2), (2, 2), (0, 0), hidden=False, transposed=True),
    }

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv("mix4", self.conv("stem", x))
        skips = {}
        for scale in (8, 16, 32):
            skips[scale // 2] = x
            x = self.conv(f"down{scale}", x)
            x = x + self.conv(f"mix{scale}", x)
        for scale in (32, 16, 8):
            x = ops.interpolate(self.conv(f"up{scale}", x), scale_factor=2) + skips[scale // 2]
        return self.conv("map", self.conv("up2", self.conv("up4", x)))
