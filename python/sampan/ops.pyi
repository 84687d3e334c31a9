# Written by scripts/write_stubs.py.
# fmt: off
# ruff: noqa
from builtins import bool, float, int, str
from typing import Any

from . import _types as _t
from ._tensor_type import Tensor

def abs(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """|x|."""
def acos(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse cosine."""
def acosh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
def add(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x + y."""
def all(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """Whether every element is true."""
def any(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """Whether any element is true."""
def argmax(x: _t.TensorLike, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
    """The first place of the largest element."""
def argmin(x: _t.TensorLike, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
    """The first place of the smallest element."""
def asin(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse sine."""
def asinh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic sine."""
def atan(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse tangent."""
def atan2(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The angle whose tangent is x / y."""
def atanh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic tangent."""
def batch_norm(x: _t.TensorLike, running_mean: _t.TensorLike, running_var: _t.TensorLike, weight: _t.TensorLike | None = None, bias: _t.TensorLike | None = None, training: bool = False, momentum: float = 0.9, epsilon: float = 1e-05, data_format: str = 'NCHW', use_global_stats: bool | None = None, *, name: str | None = None) -> Tensor:
    """Normalizes each channel by the running statistics or, in training, by the batch's, which then update those in place."""
def bitwise_and(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x & y."""
def bitwise_not(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """~x."""
def bitwise_or(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x | y."""
def bitwise_xor(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x ^ y."""
def cast(x: _t.TensorLike, dtype: _t.DTypeLike, *, name: str | None = None) -> Tensor:
    """x in another dtype."""
def ceil(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x rounded up."""
def chunk(x: _t.TensorLike, chunks: int, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
    """Views of so many equal parts."""
def clip(x: _t.TensorLike, min: float | None = None, max: float | None = None, *, name: str | None = None) -> Tensor:
    """x held between two bounds."""
def clone(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """A copy, through which gradients flow."""
def concat(x: _t.TensorsLike, axis: int = 0, *, name: str | None = None) -> Tensor:
    """Joins tensors along an axis."""
def conv1d(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, dilation: _t.IntsLike = 1, groups: int = 1, data_format: str = 'NCL', *, name: str | None = None) -> Tensor:
    """Convolves along one axis. The weight is [out, in / groups, length] in either layout."""
def conv1d_transpose(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, output_padding: _t.IntsLike = 0, groups: int = 1, dilation: _t.IntsLike = 1, output_size: _t.IntsLike | None = None, data_format: str = 'NCL', *, name: str | None = None) -> Tensor:
    """The transpose of conv1d. The weight is [in, out / groups, length]."""
def conv2d(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, dilation: _t.IntsLike = 1, groups: int = 1, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Convolves along two axes. The weight is [out, in / groups, height, width] in either layout."""
def conv2d_transpose(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, output_padding: _t.IntsLike = 0, dilation: _t.IntsLike = 1, groups: int = 1, output_size: _t.IntsLike | None = None, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """The transpose of conv2d. The weight is [in, out / groups, height, width]."""
def conv3d(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, dilation: _t.IntsLike = 1, groups: int = 1, data_format: str = 'NCDHW', *, name: str | None = None) -> Tensor:
    """Convolves along three axes. The weight is [out, in / groups, depth, height, width] in either layout."""
def conv3d_transpose(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, stride: _t.IntsLike = 1, padding: _t.PaddingLike = 0, output_padding: _t.IntsLike = 0, groups: int = 1, dilation: _t.IntsLike = 1, output_size: _t.IntsLike | None = None, data_format: str = 'NCDHW', *, name: str | None = None) -> Tensor:
    """The transpose of conv3d. The weight is [in, out / groups, depth, height, width]."""
def cos(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The cosine."""
def cosh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
def divide(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x / y, in floats."""
def equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x == y."""
def erf(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The error function."""
def exp(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """e to the power x."""
def expand(x: _t.TensorLike, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
    """A view of x broadcast to a shape, where -1 keeps a size."""
def expm1(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """exp(x) - 1, exact near 0."""
def flatten(x: _t.TensorLike, start_axis: int = 0, stop_axis: int = -1, *, name: str | None = None) -> Tensor:
    """Merges a range of axes."""
def floor(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x rounded down."""
def floor_divide(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
def full(shape: _t.SizesLike, fill_value: float, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """One number everywhere, float32 by default."""
def full_like(x: _t.TensorLike, fill_value: float, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """One number in the shape of x."""
def gelu(x: _t.TensorLike, approximate: bool = False, *, name: str | None = None) -> Tensor:
    """x times the normal distribution's share below x, or its approximation by tanh."""
def greater_equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x >= y."""
def greater_than(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x > y."""
def hardsigmoid(x: _t.TensorLike, slope: float = 0.1666667, offset: float = 0.5, *, name: str | None = None) -> Tensor:
    """x * slope + offset, held between 0 and 1."""
def hardswish(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * relu6(x + 3) / 6."""
def layer_norm(x: _t.TensorLike, normalized_shape: _t.IntsLike, weight: _t.TensorLike | None = None, bias: _t.TensorLike | None = None, epsilon: float = 1e-05, *, name: str | None = None) -> Tensor:
    """Normalizes over the last axes."""
def leaky_relu(x: _t.TensorLike, negative_slope: float = 0.01, *, name: str | None = None) -> Tensor:
    """x, or x times the slope where it is negative."""
def less_equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x <= y."""
def less_than(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x < y."""
def lgamma(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The logarithm of |gamma(x)|."""
def linear(x: _t.TensorLike, weight: _t.TensorLike, bias: _t.TensorLike | None = None, *, name: str | None = None) -> Tensor:
    """x @ weight + bias, where the weight is [in, out]."""
def log(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The natural logarithm."""
def log1p(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """log(1 + x), exact near 0."""
def logical_and(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether both are true."""
def logical_not(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is false."""
def logical_or(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether either is true."""
def logical_xor(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether just one is true."""
def matmul(x: _t.TensorLike, y: _t.TensorLike, transpose_x: bool = False, transpose_y: bool = False, *, name: str | None = None) -> Tensor:
    """The matrix product, by NumPy's rules."""
def max(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The largest element along some axes, or all."""
def maximum(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The larger of x and y."""
def mean(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The mean along some axes, or all."""
def min(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The smallest element along some axes, or all."""
def minimum(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The smaller of x and y."""
def multiply(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x * y."""
def neg(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """-x."""
def not_equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x != y."""
def ones(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Ones, float32 by default."""
def ones_like(x: _t.TensorLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Ones in the shape of x."""
def pow(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x to the power y."""
def prod(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """The product along some axes, or all."""
def rand(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Random numbers, even over [0, 1)."""
def randn(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Random numbers from the standard normal distribution."""
def reciprocal(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """1 / x."""
def relu(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """max(x, 0)."""
def relu6(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x held between 0 and 6."""
def remainder(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x % y, with the sign of y."""
def reshape(x: _t.TensorLike, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
    """The same elements in another shape. One size may be -1, and 0 keeps a size."""
def round(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The nearest whole number, halves to even."""
def rsqrt(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
def scale(x: _t.TensorLike, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True, *, name: str | None = None) -> Tensor:
    """x * scale + bias, or (x + bias) * scale."""
def shape(input: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The sizes as int64. In a trace they may differ from run to run."""
def sigmoid(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x))."""
def sign(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """-1, 0 or 1."""
def silu(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * sigmoid(x)."""
def sin(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The sine."""
def sinh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
def softmax(x: _t.TensorLike, axis: int = -1, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """exp(x) over its sum along an axis."""
def split(x: _t.TensorLike, num_or_sections: _t.IntsLike, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
    """Views of so many equal parts, or of parts of these sizes, one of which may be -1."""
def sqrt(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The square root."""
def square(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * x."""
def squeeze(x: _t.TensorLike, axis: _t.IntsLike | None = None, *, name: str | None = None) -> Tensor:
    """Drops the named axes if they have size 1, or all that do."""
def stack(x: _t.TensorsLike, axis: int = 0, *, name: str | None = None) -> Tensor:
    """Joins tensors along a new axis."""
def subtract(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x - y."""
def sum(x: _t.TensorLike, axis: _t.IntsLike | None = None, dtype: _t.DTypeLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The sum along some axes, or all. Integers add up as int64."""
def swish(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * sigmoid(x)."""
def tan(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The tangent."""
def tanh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
def transpose(x: _t.TensorLike, perm: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """A view whose axis i is axis perm[i] of x."""
def trunc(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x rounded towards zero."""
def uniform(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, min: float = -1.0, max: float = 1.0, *, name: str | None = None) -> Tensor:
    """Random numbers, even over [min, max)."""
def unsqueeze(x: _t.TensorLike, axis: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """Adds axes of size 1, one after the other."""
def where(condition: _t.TensorLike, x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x where the condition holds, else y."""
def zeros(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Zeros, float32 by default."""
def zeros_like(x: _t.TensorLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Zeros in the shape of x."""
