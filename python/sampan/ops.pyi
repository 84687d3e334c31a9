# Written by scripts/write_stubs.py.
# fmt: off
# ruff: noqa
from builtins import bool, float, int, str
from typing import Any

from ._eager import _types as _t
from ._eager._tensor_type import Tensor

def abs(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """|x|."""
def acos(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse cosine."""
def acosh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse hyperbolic cosine."""
def adaptive_avg_pool1d(x: _t.TensorLike, output_size: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """Average pooling to a given size."""
def adaptive_avg_pool2d(x: _t.TensorLike, output_size: _t.IntsLike, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Average pooling to a given size."""
def adaptive_avg_pool3d(x: _t.TensorLike, output_size: _t.IntsLike, data_format: str = 'NCDHW', *, name: str | None = None) -> Tensor:
    """Average pooling to a given size."""
def adaptive_max_pool1d(x: _t.TensorLike, output_size: _t.IntsLike, return_mask: bool = False, *, name: str | None = None) -> Any:
    """Max pooling to a given size, and with `return_mask` each largest cell's place."""
def adaptive_max_pool2d(x: _t.TensorLike, output_size: _t.IntsLike, return_mask: bool = False, *, name: str | None = None) -> Any:
    """Max pooling to a given size, and with `return_mask` each largest cell's place."""
def adaptive_max_pool3d(x: _t.TensorLike, output_size: _t.IntsLike, return_mask: bool = False, *, name: str | None = None) -> Any:
    """Max pooling to a given size, and with `return_mask` each largest cell's place."""
def add(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x + y."""
def all(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """Whether every element is true."""
def any(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """Whether any element is true."""
def arange(start: _t.OperandLike = 0, end: _t.OperandLike | None = None, step: _t.OperandLike = 1, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """The numbers from start to below end, or from 0 to below start."""
def argmax(x: _t.TensorLike, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
    """The first place of the largest element."""
def argmin(x: _t.TensorLike, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
    """The first place of the smallest element."""
def argsort(x: _t.TensorLike, axis: int = -1, descending: bool = False, stable: bool = False, *, name: str | None = None) -> Tensor:
    """The places that would sort x. Equal elements always keep their order."""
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
def avg_pool1d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, exclusive: bool = True, ceil_mode: bool = False, *, name: str | None = None) -> Tensor:
    """The mean of each window. With `exclusive`, the padding is not counted."""
def avg_pool2d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, ceil_mode: bool = False, exclusive: bool = True, divisor_override: float | None = None, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """The mean of each window. With `exclusive`, the padding is not counted."""
def avg_pool3d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, ceil_mode: bool = False, exclusive: bool = True, divisor_override: float | None = None, data_format: str = 'NCDHW', *, name: str | None = None) -> Tensor:
    """The mean of each window. With `exclusive`, the padding is not counted."""
def batch_norm(x: _t.TensorLike, running_mean: _t.TensorLike, running_var: _t.TensorLike, weight: _t.TensorLike | None = None, bias: _t.TensorLike | None = None, training: bool = False, momentum: float = 0.9, epsilon: float = 1e-05, data_format: str = 'NCHW', use_global_stats: bool | None = None, *, name: str | None = None) -> Tensor:
    """Normalizes each channel by the running statistics or, in training, by the batch's, which then update those in place."""
def binary_cross_entropy(input: _t.TensorLike, label: _t.TensorLike, weight: _t.TensorLike | None = None, reduction: str = 'mean', *, name: str | None = None) -> Tensor:
    """-label * log(input) - (1 - label) * log(1 - input)."""
def binary_cross_entropy_with_logits(logit: _t.TensorLike, label: _t.TensorLike, weight: _t.TensorLike | None = None, reduction: str = 'mean', pos_weight: _t.TensorLike | None = None, *, name: str | None = None) -> Tensor:
    """binary_cross_entropy of sigmoid(logit), without overflow."""
def bitwise_and(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x & y."""
def bitwise_not(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """~x."""
def bitwise_or(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x | y."""
def bitwise_xor(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x ^ y."""
def bmm(x: _t.TensorLike, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The products of two batches of matrices."""
def broadcast_to(x: _t.TensorLike, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
    """The same as expand."""
def cast(x: _t.TensorLike, dtype: _t.DTypeLike, *, name: str | None = None) -> Tensor:
    """A copy in a dtype."""
def ceil(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x rounded up."""
def celu(x: _t.TensorLike, alpha: float = 1.0, *, name: str | None = None) -> Tensor:
    """x where it is positive, else alpha * (exp(x / alpha) - 1)."""
def channel_shuffle(x: _t.TensorLike, groups: int, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Takes one channel from each group in turn."""
def cholesky(x: _t.TensorLike, upper: bool = False, *, name: str | None = None) -> Tensor:
    """The lower triangular L for which L @ L.T is x, or its transpose."""
def chunk(x: _t.TensorLike, chunks: int, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
    """Views of so many equal parts."""
def clip(x: _t.OperandLike, min: _t.OperandLike | None = None, max: _t.OperandLike | None = None, *, name: str | None = None) -> Tensor:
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
def cross_entropy(input: _t.TensorLike, label: _t.TensorLike, weight: _t.TensorLike | None = None, ignore_index: int = -100, reduction: str = 'mean', soft_label: bool = False, axis: int = -1, use_softmax: bool = True, label_smoothing: float = 0.0, *, name: str | None = None) -> Tensor:
    """-log(softmax(input)) at each label, or weighted by a soft label's shares."""
def ctc_loss(log_probs: _t.TensorLike, labels: _t.TensorLike, input_lengths: _t.TensorLike, label_lengths: _t.TensorLike, blank: int = 0, reduction: str = 'mean', norm_by_times: bool = False, *, name: str | None = None) -> Tensor:
    """The CTC loss of logits [time, batch, classes], whose softmax it takes. The mean is for one label."""
def cummax(x: _t.TensorLike, axis: int | None = None, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Any:
    """The largest element so far, and the last place that holds it."""
def cummin(x: _t.TensorLike, axis: int | None = None, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Any:
    """The smallest element so far, and the last place that holds it."""
def cumprod(x: _t.TensorLike, dim: int | None = None, *, dtype: _t.DTypeLike | None = None, name: str | None = None) -> Tensor:
    """Running products along an axis, or of all elements."""
def cumsum(x: _t.TensorLike, axis: int | None = None, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Running sums along an axis, or of all elements."""
def det(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The determinant of each square matrix."""
def divide(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x / y, in floats."""
def dot(x: _t.TensorLike, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The sum of x * y along the last axis."""
def dropout(x: _t.TensorLike, p: float = 0.5, axis: _t.IntsLike | None = None, training: bool = True, *, mode: str = 'upscale_in_train', name: str | None = None) -> Tensor:
    """Zeroes each element with the chance p. Given axes, one draw serves all elements along the others."""
def einsum(equation: str, *operands: _t.TensorLike, name: str | None = None) -> Tensor:
    """Sums of products, in NumPy's notation."""
def elu(x: _t.TensorLike, alpha: float = 1.0, *, name: str | None = None) -> Tensor:
    """x where it is positive, else alpha * (exp(x) - 1)."""
def embedding(x: _t.TensorLike, weight: _t.TensorLike, padding_idx: int | None = None, *, name: str | None = None) -> Tensor:
    """The weight's row for each x, or zeros where x is padding_idx."""
def equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x == y."""
def erf(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The error function."""
def exp(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """e to the power x."""
def expand(x: _t.TensorLike, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
    """A view of x broadcast to a shape, where -1 keeps a size."""
def expand_as(x: _t.TensorLike, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """A view of x broadcast to the shape of y."""
def expm1(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """exp(x) - 1, exact near 0."""
def eye(num_rows: _t.SizesLike, num_columns: _t.SizesLike | None = None, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Ones on the diagonal, and zeros elsewhere."""
def flatten(x: _t.TensorLike, start_axis: int = 0, stop_axis: int = -1, *, name: str | None = None) -> Tensor:
    """Merges a range of axes."""
def flip(x: _t.TensorLike, axis: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """A copy that is reversed along some axes."""
def floor(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x rounded down."""
def floor_divide(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x / y, rounded down."""
def full(shape: _t.SizesLike, fill_value: _t.OperandLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """One number everywhere, float32 by default."""
def full_like(x: _t.TensorLike, fill_value: _t.OperandLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """One number in the shape of x."""
def gather(x: _t.TensorLike, index: _t.TensorLike, axis: int | None = None, *, name: str | None = None) -> Tensor:
    """The parts of x that a list names along an axis, the first by default."""
def gather_nd(x: _t.TensorLike, index: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x[row[0], row[1], ...] for each row of the index."""
def gelu(x: _t.TensorLike, approximate: bool = False, *, name: str | None = None) -> Tensor:
    """x times the normal distribution's share below x, or its approximation by tanh."""
def glu(x: _t.TensorLike, axis: int = -1, *, name: str | None = None) -> Tensor:
    """The first half of an axis times the sigmoid of the second."""
def greater_equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x >= y."""
def greater_than(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x > y."""
def grid_sample(x: _t.TensorLike, grid: _t.TensorLike, mode: str = 'bilinear', padding_mode: str = 'zeros', align_corners: bool = True, *, name: str | None = None) -> Tensor:
    """Reads a channels-first map at points whose coordinates run from -1 to 1, the last axis first."""
def group_norm(x: _t.TensorLike, num_groups: int, epsilon: float = 1e-05, weight: _t.TensorLike | None = None, bias: _t.TensorLike | None = None, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Normalizes each group of channels of each image."""
def hardshrink(x: _t.TensorLike, threshold: float = 0.5, *, name: str | None = None) -> Tensor:
    """x, or 0 where |x| is within the threshold."""
def hardsigmoid(x: _t.TensorLike, slope: float = 0.1666667, offset: float = 0.5, *, name: str | None = None) -> Tensor:
    """x * slope + offset, held between 0 and 1."""
def hardswish(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * relu6(x + 3) / 6."""
def hardtanh(x: _t.TensorLike, min: float = -1.0, max: float = 1.0, *, name: str | None = None) -> Tensor:
    """x held between two bounds."""
def index_select(x: _t.TensorLike, index: _t.TensorLike, axis: int = 0, *, name: str | None = None) -> Tensor:
    """The parts of x that a list names along an axis."""
def instance_norm(x: _t.TensorLike, running_mean: _t.TensorLike | None = None, running_var: _t.TensorLike | None = None, weight: _t.TensorLike | None = None, bias: _t.TensorLike | None = None, use_input_stats: bool = True, momentum: float = 0.9, eps: float = 1e-05, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Normalizes each channel of each image. As in Paddle, the running statistics are not used."""
def interpolate(x: _t.TensorLike, size: _t.SizesLike | None = None, scale_factor: _t.FloatsLike | None = None, mode: str = 'nearest', align_corners: bool = False, align_mode: int = 0, data_format: str | None = None, recompute_scale_factor: bool | None = None, antialias: bool = False, *, name: str | None = None) -> Tensor:
    """Resizes a map. The mode is nearest, linear, bilinear, trilinear, bicubic or area."""
def inverse(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The inverse of each square matrix."""
def isfinite(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is neither infinite nor NaN."""
def isinf(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is infinite."""
def isnan(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is NaN."""
def l1_loss(input: _t.TensorLike, label: _t.TensorLike, reduction: str = 'mean', *, name: str | None = None) -> Tensor:
    """The absolute difference."""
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
def linspace(start: _t.OperandLike, stop: _t.OperandLike, num: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Evenly spaced numbers, both ends included."""
def local_response_norm(x: _t.TensorLike, size: int, alpha: float = 0.0001, beta: float = 0.75, k: float = 1.0, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """x / (k + alpha * the mean square of `size` neighbouring channels) ** beta."""
def log(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The natural logarithm."""
def log10(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The logarithm to the base 10."""
def log1p(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """log(1 + x), exact near 0."""
def log2(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The logarithm to the base 2."""
def log_sigmoid(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), without overflow."""
def log_softmax(x: _t.TensorLike, axis: int = -1, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """The logarithm of the softmax along an axis."""
def logcumsumexp(x: _t.TensorLike, axis: int | None = None, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """log(cumsum(exp(x))), without overflow."""
def logical_and(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether both are true."""
def logical_not(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Whether x is false."""
def logical_or(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether either is true."""
def logical_xor(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """Whether just one is true."""
def logsumexp(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """log(sum(exp(x))), without overflow."""
def masked_fill(x: _t.TensorLike, mask: _t.TensorLike, value: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The value where the mask is true, else x."""
def masked_select(x: _t.TensorLike, mask: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The elements where the mask is true, as a vector."""
def matmul(x: _t.TensorLike, y: _t.TensorLike, transpose_x: bool = False, transpose_y: bool = False, *, name: str | None = None) -> Tensor:
    """The matrix product, by NumPy's rules."""
def max(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The largest element along some axes, or all."""
def max_pool1d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, return_mask: bool = False, ceil_mode: bool = False, *, name: str | None = None) -> Any:
    """The largest cell of each window, and with `return_mask` its place among the image's pixels."""
def max_pool2d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, return_mask: bool = False, ceil_mode: bool = False, data_format: str = 'NCHW', *, name: str | None = None) -> Any:
    """The largest cell of each window, and with `return_mask` its place among the image's pixels."""
def max_pool3d(x: _t.TensorLike, kernel_size: _t.IntsLike, stride: _t.IntsLike | None = None, padding: _t.PaddingLike = 0, return_mask: bool = False, ceil_mode: bool = False, data_format: str = 'NCDHW', *, name: str | None = None) -> Any:
    """The largest cell of each window, and with `return_mask` its place among the image's pixels."""
def maximum(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The larger of x and y."""
def mean(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, dtype: _t.DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The mean along some axes, or all."""
def min(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The smallest element along some axes, or all."""
def minimum(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The smaller of x and y."""
def mish(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * tanh(softplus(x))."""
def mm(input: _t.TensorLike, mat2: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The same as matmul."""
def mod(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """The same as remainder."""
def mse_loss(input: _t.TensorLike, label: _t.TensorLike, reduction: str = 'mean', *, name: str | None = None) -> Tensor:
    """The squared difference."""
def multiply(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x * y."""
def neg(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """-x."""
def nll_loss(input: _t.TensorLike, label: _t.TensorLike, weight: _t.TensorLike | None = None, ignore_index: int = -100, reduction: str = 'mean', *, name: str | None = None) -> Tensor:
    """-input at each label, for logarithms of probabilities along axis 1."""
def nonzero(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The places of the elements that are not 0, one in each row."""
def norm(x: _t.TensorLike, p: float | None = None, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The p-norm along an axis or of all elements, where None is 2, or the 1- or inf-norm of matrices."""
def normalize(x: _t.TensorLike, p: float = 2.0, axis: int = 1, epsilon: float = 1e-12, *, name: str | None = None) -> Tensor:
    """x over its p-norm along an axis, or over epsilon if that is more."""
def not_equal(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x != y."""
def numel(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The number of elements, as int64."""
def one_hot(x: _t.TensorLike, num_classes: int = -1, *, name: str | None = None) -> Tensor:
    """A new last axis of float32 zeros, with a 1 at x. By default the largest x is the last class."""
def ones(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Ones, float32 by default."""
def ones_like(x: _t.TensorLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Ones in the shape of x."""
def pad(x: _t.TensorLike, pad: _t.IntsLike, mode: str = 'constant', value: float = 0.0, data_format: str | None = None, pad_from_left_axis: bool = True, *, name: str | None = None) -> Tensor:
    """Adds a before and an after to every axis from the first, or to fewer axes from the last spatial one."""
def pixel_shuffle(x: _t.TensorLike, upscale_factor: int, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Turns channels into squares of pixels."""
def pixel_unshuffle(x: _t.TensorLike, downscale_factor: int, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """Turns squares of pixels into channels."""
def pow(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x to the power y."""
def prelu(x: _t.TensorLike, weight: _t.TensorLike, data_format: str = 'NCHW', *, name: str | None = None) -> Tensor:
    """x, or where it is negative, x times its channel's weight."""
def prod(x: _t.TensorLike, axis: _t.IntsLike | None = None, keepdim: bool = False, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """The product along some axes, or all."""
def put_along_axis(arr: _t.TensorLike, indices: _t.TensorLike, values: _t.OperandLike, axis: int, reduce: str = 'assign', include_self: bool = True, broadcast: bool = True, *, name: str | None = None) -> Tensor:
    """Writes where take_along_axis reads. `reduce` is assign, add, mul, amax, amin or mean."""
def rand(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Random numbers, even over [0, 1)."""
def randint(low: int = 0, high: int | None = None, shape: _t.SizesLike = [1], dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Random integers from low to below high, or from 0 to below low."""
def randn(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Random numbers from the standard normal distribution."""
def randperm(n: int, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
    """The integers below n in a random order."""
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
def roll(x: _t.TensorLike, shifts: _t.IntsLike, axis: _t.IntsLike | None = None, *, name: str | None = None) -> Tensor:
    """Moves the elements on along some axes, or as one list, and the last round to the front."""
def round(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The nearest whole number, halves to even."""
def rsqrt(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """1 / sqrt(x)."""
def scale(x: _t.TensorLike, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True, *, name: str | None = None) -> Tensor:
    """x * scale + bias, or (x + bias) * scale."""
def scatter(x: _t.TensorLike, index: _t.TensorLike, updates: _t.TensorLike, overwrite: bool = True, *, name: str | None = None) -> Tensor:
    """x with the named rows replaced by their last update, or else by the sum of their updates."""
def scatter_nd_add(x: _t.TensorLike, index: _t.TensorLike, updates: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x with the updates added to the parts that gather_nd would read."""
def selu(x: _t.TensorLike, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772, *, name: str | None = None) -> Tensor:
    """scale * elu(x, alpha)."""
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
def smooth_l1_loss(input: _t.TensorLike, label: _t.TensorLike, reduction: str = 'mean', delta: float = 1.0, is_huber: bool = True, *, name: str | None = None) -> Tensor:
    """Half the squared difference up to delta, then a straight line. Over delta, unless is_huber."""
def softmax(x: _t.TensorLike, axis: int = -1, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """exp(x) over its sum along an axis."""
def softplus(x: _t.TensorLike, beta: float = 1.0, threshold: float = 20.0, *, name: str | None = None) -> Tensor:
    """log(1 + exp(beta * x)) / beta, or x where beta * x is above the threshold."""
def softshrink(x: _t.TensorLike, threshold: float = 0.5, *, name: str | None = None) -> Tensor:
    """x moved towards 0 by the threshold, but not past it."""
def softsign(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x / (1 + |x|)."""
def solve(x: _t.TensorLike, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The z for which x @ z is y."""
def sort(x: _t.TensorLike, axis: int = -1, descending: bool = False, stable: bool = False, *, name: str | None = None) -> Tensor:
    """The elements in order along an axis, with NaN as the largest."""
def split(x: _t.TensorLike, num_or_sections: _t.IntsLike, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
    """Views of so many equal parts, or of parts of these sizes, one of which may be -1."""
def sqrt(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The square root."""
def square(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * x."""
def square_error_cost(input: _t.TensorLike, label: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """Each element's squared difference."""
def squeeze(x: _t.TensorLike, axis: _t.IntsLike | None = None, *, name: str | None = None) -> Tensor:
    """Drops the named axes if they have size 1, or all that do."""
def stack(x: _t.TensorsLike, axis: int = 0, *, name: str | None = None) -> Tensor:
    """Joins tensors along a new axis."""
def std(x: _t.TensorLike, axis: _t.IntsLike | None = None, unbiased: bool = True, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The standard deviation along some axes, or all."""
def subtract(x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x - y."""
def sum(x: _t.TensorLike, axis: _t.IntsLike | None = None, dtype: _t.DTypeLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The sum along some axes, or all. Integers add up as int64."""
def swish(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x * sigmoid(x)."""
def t(input: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """A view of a matrix with its axes swapped."""
def take_along_axis(arr: _t.TensorLike, indices: _t.TensorLike, axis: int, broadcast: bool = True, *, name: str | None = None) -> Tensor:
    """For each index, the element at that place along the axis, and at the index's own along the rest."""
def tan(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The tangent."""
def tanh(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The hyperbolic tangent."""
def tanhshrink(x: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """x - tanh(x)."""
def thresholded_relu(x: _t.TensorLike, threshold: float = 1.0, value: float = 0.0, *, name: str | None = None) -> Tensor:
    """x where it is above the threshold, else the value."""
def tile(x: _t.TensorLike, repeat_times: _t.SizesLike, *, name: str | None = None) -> Tensor:
    """x repeated along its last axes."""
def topk(x: _t.TensorLike, k: _t.SizesLike, axis: int | None = None, largest: bool = True, sorted: bool = True, *, name: str | None = None) -> Any:
    """The k largest or smallest elements along an axis, the last by default, best first, and their places."""
def transpose(x: _t.TensorLike, perm: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """A view whose axis i is axis perm[i] of x."""
def tril(x: _t.TensorLike, diagonal: int = 0, *, name: str | None = None) -> Tensor:
    """The elements on and below a diagonal. The rest are 0."""
def triu(x: _t.TensorLike, diagonal: int = 0, *, name: str | None = None) -> Tensor:
    """The elements on and above a diagonal. The rest are 0."""
def trunc(input: _t.TensorLike, *, name: str | None = None) -> Tensor:
    """The input rounded towards zero."""
def unbind(input: _t.TensorLike, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
    """A view for each place along an axis, which is dropped."""
def uniform(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, min: float = 0.0, max: float = 1.0, *, name: str | None = None) -> Tensor:
    """Random numbers, even over [min, max)."""
def unsqueeze(x: _t.TensorLike, axis: _t.IntsLike, *, name: str | None = None) -> Tensor:
    """Adds axes of size 1, one after the other."""
def var(x: _t.TensorLike, axis: _t.IntsLike | None = None, unbiased: bool = True, keepdim: bool = False, *, name: str | None = None) -> Tensor:
    """The variance along some axes, or all."""
def where(condition: _t.TensorLike, x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
    """x where the condition holds, else y."""
def zeros(shape: _t.SizesLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Zeros, float32 by default."""
def zeros_like(x: _t.TensorLike, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
    """Zeros in the shape of x."""
