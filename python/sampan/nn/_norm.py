"""Normalizations."""

import math
from typing import Any

from .. import ops
from .._eager._tensor import Tensor
from .._errors import InputError
from ._basic import Applies
from ._conv import Ints
from ._layer import Attr, Layer, Parameter
from .initializer import Constant


class _Norm(Layer):
    def _create_affine(self, size: int, weight_attr: Attr, bias_attr: Attr) -> None:
        self.weight = self.create_parameter([size], weight_attr, default_initializer=Constant(1))
        self.bias = self.create_parameter([size], bias_attr, is_bias=True)


class _BatchNorm(_Norm):
    _ranks: tuple[int, ...]

    def __init__(
        self,
        num_features: int,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str | None = None,
        use_global_stats: bool | None = None,
        name: str | None = None,
    ) -> None:
        self._create_affine(num_features, weight_attr, bias_attr)
        self._mean = Parameter(ops.zeros([num_features]), requires_grad=False)
        self._variance = Parameter(ops.ones([num_features]), requires_grad=False)
        self._options = momentum, epsilon, data_format or "NCHW", use_global_stats

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._ranks:
            raise InputError(f"{type(self).__name__} does not take an input of the shape {input.shape}")
        return ops.batch_norm(
            input, self._mean, self._variance, self.weight, self.bias, self.training, *self._options
        )


class BatchNorm1D(_BatchNorm):
    """`ops.batch_norm` on NC, NCL or NLC, with running statistics."""

    _ranks = (2, 3)


class BatchNorm2D(_BatchNorm):
    """`ops.batch_norm` on NCHW or NHWC, with running statistics."""

    _ranks = (4,)


class BatchNorm3D(_BatchNorm):
    """`ops.batch_norm` on NCDHW or NDHWC, with running statistics."""

    _ranks = (5,)


class LayerNorm(_Norm):
    """`ops.layer_norm`. The weight and the bias are flat."""

    def __init__(
        self,
        normalized_shape: Ints,
        epsilon: float = 1e-5,
        *,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        sizes: Any = normalized_shape if hasattr(normalized_shape, "__len__") else [normalized_shape]
        self._sizes, self._epsilon = list(sizes), epsilon
        self._create_affine(math.prod(sizes), weight_attr, bias_attr)

    def forward(self, input: Tensor) -> Tensor:
        return ops.layer_norm(input, self._sizes, self.weight, self.bias, self._epsilon)


class GroupNorm(_Norm):
    """`ops.group_norm`."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        epsilon: float = 1e-5,
        *,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise InputError(f"{num_groups} groups do not divide {num_channels} channels")
        self._create_affine(num_channels, weight_attr, bias_attr)
        self._groups, self._epsilon, self._data_format = num_groups, epsilon, data_format

    def forward(self, input: Tensor) -> Tensor:
        return ops.group_norm(input, self._groups, self._epsilon, self.weight, self.bias, self._data_format)


class LocalResponseNorm(Applies):
    """`ops.local_response_norm`."""

    def __init__(
        self,
        size: int,
        alpha: float = 1e-4,
        beta: float = 0.75,
        k: float = 1.0,
        data_format: str = "NCHW",
        name: str | None = None,
    ) -> None:
        self._bind(ops.local_response_norm, size, alpha, beta, k, data_format)
