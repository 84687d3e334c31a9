"""Pools and resizing."""

from collections.abc import Sequence
from typing import Any

from .. import ops
from ._basic import Applies
from ._conv import Ints


class MaxPool1D(Applies):
    """`ops.max_pool1d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        self._bind(ops.max_pool1d, kernel_size, stride, padding, return_mask, ceil_mode)


class MaxPool2D(Applies):
    """`ops.max_pool2d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        self._bind(ops.max_pool2d, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


class MaxPool3D(Applies):
    """`ops.max_pool3d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        return_mask: bool = False,
        ceil_mode: bool = False,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        self._bind(ops.max_pool3d, kernel_size, stride, padding, return_mask, ceil_mode, data_format)


class AvgPool1D(Applies):
    """`ops.avg_pool1d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        exclusive: bool = True,
        ceil_mode: bool = False,
        name: str | None = None,
    ) -> None:
        self._bind(ops.avg_pool1d, kernel_size, stride, padding, exclusive, ceil_mode)


class AvgPool2D(Applies):
    """`ops.avg_pool2d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        self._bind(
            ops.avg_pool2d, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
        )


class AvgPool3D(Applies):
    """`ops.avg_pool3d`."""

    def __init__(
        self,
        kernel_size: Ints,
        stride: Ints | None = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        exclusive: bool = True,
        divisor_override: float | None = None,
        data_format: str = "NCDHW",
        name: str | None = None,
    ) -> None:
        self._bind(
            ops.avg_pool3d, kernel_size, stride, padding, ceil_mode, exclusive, divisor_override, data_format
        )


class AdaptiveAvgPool1D(Applies):
    """`ops.adaptive_avg_pool1d`."""

    def __init__(self, output_size: Ints, name: str | None = None) -> None:
        self._bind(ops.adaptive_avg_pool1d, output_size)


class AdaptiveAvgPool2D(Applies):
    """`ops.adaptive_avg_pool2d`."""

    def __init__(self, output_size: Ints, data_format: str = "NCHW", name: str | None = None) -> None:
        self._bind(ops.adaptive_avg_pool2d, output_size, data_format)


class AdaptiveAvgPool3D(Applies):
    """`ops.adaptive_avg_pool3d`."""

    def __init__(self, output_size: Ints, data_format: str = "NCDHW", name: str | None = None) -> None:
        self._bind(ops.adaptive_avg_pool3d, output_size, data_format)


class AdaptiveMaxPool2D(Applies):
    """`ops.adaptive_max_pool2d`."""

    def __init__(self, output_size: Ints, return_mask: bool = False, name: str | None = None) -> None:
        self._bind(ops.adaptive_max_pool2d, output_size, return_mask)


class Upsample(Applies):
    """`ops.interpolate`."""

    def __init__(
        self,
        size: Ints | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool = False,
        align_mode: int = 0,
        data_format: str | None = None,
        recompute_scale_factor: bool | None = None,
        name: str | None = None,
    ) -> None:
        self._bind(
            ops.interpolate,
            size,
            scale_factor,
            mode,
            align_corners,
            align_mode,
            data_format,
            recompute_scale_factor,
        )
