"""Convolutions and their transposes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from .. import ops
from .._eager._tensor import Tensor
from .._errors import InputError
from ._layer import Attr, Layer
from .initializer import Normal

Ints = int | Sequence[int]

_FORMATS = {1: "NCL", 2: "NCHW", 3: "NCDHW"}
_CONVOLUTIONS = {1: ops.conv1d, 2: ops.conv2d, 3: ops.conv3d}
_TRANSPOSES: dict[int, Callable[..., Tensor]] = {
    1: ops.conv1d_transpose,
    2: ops.conv2d_transpose,
    3: ops.conv3d_transpose,
}


def _filter_shape(whole: int, grouped: int, groups: int, kernel_size: Any, axes: int) -> list[int]:
    """The first axis has all of one side's channels, and the second one group of the other side's."""
    if groups < 1 or whole % groups or grouped % groups:
        raise InputError(f"{groups} groups do not divide both {whole} and {grouped} channels")
    taps = list(kernel_size) if hasattr(kernel_size, "__len__") else [kernel_size] * axes
    if len(taps) != axes or min(taps) < 1:
        raise InputError(f"'kernel_size' must be one positive number or {axes}, not {kernel_size}")
    return [whole, grouped // groups, *taps]


class _Conv(Layer):
    _axes: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Any = 0,
        dilation: Ints = 1,
        groups: int = 1,
        *,
        padding_mode: str = "zeros",
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
    ) -> None:
        if padding_mode != "zeros":
            raise InputError(f"'padding_mode' must be 'zeros', not {padding_mode!r}; use ops.pad first")
        shape = _filter_shape(out_channels, in_channels, groups, kernel_size, self._axes)
        normal = Normal(0, math.sqrt(2 / (math.prod(shape[2:]) * in_channels or 1)))
        self.weight = self.create_parameter(shape, weight_attr, default_initializer=normal)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)
        self._options = stride, padding, dilation, groups, data_format or _FORMATS[self._axes]

    def forward(self, x: Tensor) -> Tensor:
        return _CONVOLUTIONS[self._axes](x, self.weight, self.bias, *self._options)


class _ConvTranspose(Layer):
    _axes: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Ints,
        stride: Ints = 1,
        padding: Any = 0,
        output_padding: Ints = 0,
        *,
        dilation: Ints = 1,
        groups: int = 1,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
    ) -> None:
        shape = _filter_shape(in_channels, out_channels, groups, kernel_size, self._axes)
        self.weight = self.create_parameter(shape, weight_attr)
        self.bias = self.create_parameter([out_channels], bias_attr, is_bias=True)
        self._output_padding = output_padding
        self._options = {
            "stride": stride,
            "padding": padding,
            "dilation": dilation,
            "groups": groups,
            "data_format": data_format or _FORMATS[self._axes],
        }

    def forward(self, x: Tensor, output_size: Ints | None = None) -> Tensor:
        extra = (
            {"output_padding": self._output_padding} if output_size is None else {"output_size": output_size}
        )
        return _TRANSPOSES[self._axes](x, self.weight, self.bias, **self._options, **extra)


class Conv1D(_Conv):
    """`ops.conv1d`, on NCL by default."""

    _axes = 1


class Conv2D(_Conv):
    """`ops.conv2d`, on NCHW by default."""

    _axes = 2


class Conv3D(_Conv):
    """`ops.conv3d`, on NCDHW by default."""

    _axes = 3


class Conv1DTranspose(_ConvTranspose):
    """`ops.conv1d_transpose`, on NCL by default."""

    _axes = 1


class Conv2DTranspose(_ConvTranspose):
    """`ops.conv2d_transpose`, on NCHW by default."""

    _axes = 2


class Conv3DTranspose(_ConvTranspose):
    """`ops.conv3d_transpose`, on NCDHW by default."""

    _axes = 3
