"""The first values of parameters, under Paddle's names. `sampan.seed` makes the random ones repeatable."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import ops
from .._eager._tensor import Tensor, tensor
from .._errors import InputError

__all__ = [
    "Assign",
    "Constant",
    "Initializer",
    "KaimingNormal",
    "KaimingUniform",
    "Normal",
    "TruncatedNormal",
    "Uniform",
    "XavierNormal",
    "XavierUniform",
]


class Initializer:
    """Calling one overwrites a parameter."""

    def __call__(self, param: Tensor) -> None:
        param.set_value(self._make(param.shape).astype(param.dtype))

    def _make(self, shape: list[int]) -> Tensor:
        raise NotImplementedError


class Constant(Initializer):
    """One value everywhere."""

    def __init__(self, value: float = 0.0) -> None:
        self._value = value

    def _make(self, shape: list[int]) -> Tensor:
        return ops.full([], self._value, "float64").expand(shape)


class Assign(Initializer):
    """The given elements."""

    def __init__(self, value: Any) -> None:
        self._value = tensor(value)

    def _make(self, shape: list[int]) -> Tensor:
        if self._value.size != math.prod(shape):
            raise InputError(f"Assign: a value of the shape {self._value.shape} does not fit {shape}")
        return self._value.reshape(shape)


class Uniform(Initializer):
    """Even over [low, high)."""

    def __init__(self, low: float = -1.0, high: float = 1.0) -> None:
        self._low, self._high = low, high

    def _make(self, shape: list[int]) -> Tensor:
        return ops.uniform(shape, min=self._low, max=self._high)


class Normal(Initializer):
    """The normal distribution."""

    def __init__(self, mean: float = 0.0, std: float = 1.0) -> None:
        self._mean, self._std = mean, std

    def _make(self, shape: list[int]) -> Tensor:
        return ops.randn(shape) * self._std + self._mean


class TruncatedNormal(Initializer):
    """The part of a normal distribution that lies between the values `a` and `b`."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0) -> None:
        if not (std > 0 and a < b):
            raise InputError(f"TruncatedNormal needs a positive std and a below b, not {std}, {a} and {b}")
        self._mean, self._std, self._bounds = mean, std, ((a - mean) / std, (b - mean) / std)

    def _make(self, shape: list[int]) -> Tensor:
        # Uniform draws are looked up in a table of the distribution, which works however far out the bounds
        # lie. The table ends 8 deviations from the likeliest value, where under 1e-15 of the mass is left.
        low, high = self._bounds
        likeliest = min(max(0, low), high)
        edges = np.linspace(max(low, likeliest - 8), min(high, likeliest + 8), 4097)
        squares = ((edges[:-1] + edges[1:]) / 2) ** 2
        mass = np.concatenate([[0], np.cumsum(np.exp((squares.min() - squares) / 2))])
        draws = ops.rand(shape, "float64").numpy() * mass[-1]
        return tensor(np.interp(draws, mass, edges) * self._std + self._mean)


def _fans(shape: Sequence[int]) -> tuple[int, int]:
    """A matrix is [in, out], and a filter is [out, in, ...]."""
    if len(shape) < 2:
        return math.prod(shape), math.prod(shape)
    if len(shape) == 2:
        return shape[0], shape[1]
    taps = math.prod(shape[2:])
    return shape[1] * taps, shape[0] * taps


def _with_deviation(shape: list[int], std: float, is_uniform: bool) -> Tensor:
    """Random numbers around 0 with this standard deviation."""
    bound = math.sqrt(3) * std
    return (Uniform(-bound, bound) if is_uniform else Normal(0, std))._make(shape)


class XavierNormal(Initializer):
    """Normal, with a variance of gain² · 2 / (fan_in + fan_out)."""

    _is_uniform = False

    def __init__(self, fan_in: float | None = None, fan_out: float | None = None, gain: float = 1.0) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _make(self, shape: list[int]) -> Tensor:
        fan_in, fan_out = _fans(shape)
        fans = (self._fan_in or fan_in) + (self._fan_out or fan_out)
        return _with_deviation(shape, self._gain * math.sqrt(2 / (fans or 1)), self._is_uniform)


class XavierUniform(XavierNormal):
    """Uniform, with a variance of gain² · 2 / (fan_in + fan_out)."""

    _is_uniform = True


class KaimingNormal(Initializer):
    """Normal, with a variance of gain² / fan_in, where the gain suits the activation that follows."""

    _is_uniform = False

    def __init__(
        self, fan_in: float | None = None, negative_slope: float = 0.0, nonlinearity: str = "relu"
    ) -> None:
        gains = {"relu": 2**0.5, "leaky_relu": (2 / (1 + negative_slope**2)) ** 0.5, "tanh": 5 / 3}
        gains |= {"linear": 1, "sigmoid": 1}
        if nonlinearity not in gains:
            raise InputError(f"'nonlinearity' must be one of {', '.join(gains)}, not {nonlinearity!r}")
        self._fan_in, self._gain = fan_in, gains[nonlinearity]

    def _make(self, shape: list[int]) -> Tensor:
        return _with_deviation(
            shape, self._gain / math.sqrt(self._fan_in or _fans(shape)[0] or 1), self._is_uniform
        )


class KaimingUniform(KaimingNormal):
    """Uniform, with a variance of gain² / fan_in, where the gain suits the activation that follows."""

    _is_uniform = True
