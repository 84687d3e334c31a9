# Written by scripts/write_stubs.py.
# fmt: off
# ruff: noqa
from builtins import bool, float, int, str
from typing import Any

from . import _types as _t
from collections.abc import Iterator
from numpy.typing import NDArray

functions: dict[str, Any]

class Tensor:
    requires_grad: bool
    stop_gradient: bool
    grad: Tensor | None
    def __init__(self, data: _t.OperandLike, /) -> None: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def is_leaf(self) -> bool: ...
    @property
    def T(self) -> Tensor: ...
    def backward(self, grad_tensor: _t.TensorLike | None = None, retain_graph: bool = False) -> None: ...
    def clear_gradient(self, set_to_zero: bool = True) -> None: ...
    def astype(self, dtype: _t.DTypeLike) -> Tensor: ...
    def set_value(self, value: _t.OperandLike) -> None: ...
    def fill_(self, value: _t.OperandLike) -> Tensor: ...
    def numpy(self) -> NDArray[Any]: ...
    def __getitem__(self, key: Any) -> Tensor: ...
    def __setitem__(self, key: Any, value: _t.OperandLike) -> None: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __float__(self) -> float: ...
    def __bool__(self) -> bool: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __len__(self) -> int: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def dim(self) -> int: ...
    def item(self) -> Any: ...
    def tolist(self) -> Any: ...
    def clear_grad(self) -> None: ...
    def retain_grads(self) -> None: ...
    def detach(self) -> Tensor: ...
    def zero_(self) -> Tensor: ...
    def cpu(self) -> Tensor: ...
    def __pos__(self) -> Tensor: ...
    def __neg__(self) -> Tensor: ...
    def __abs__(self) -> Tensor: ...
    def __invert__(self) -> Tensor: ...
    def __eq__(self, other: object) -> Any: ...
    def __ne__(self, other: object) -> Any: ...
    def __lt__(self, other: _t.OperandLike) -> Tensor: ...
    def __le__(self, other: _t.OperandLike) -> Tensor: ...
    def __gt__(self, other: _t.OperandLike) -> Tensor: ...
    def __ge__(self, other: _t.OperandLike) -> Tensor: ...
    def __add__(self, other: _t.OperandLike) -> Tensor: ...
    def __radd__(self, other: _t.OperandLike) -> Tensor: ...
    def __sub__(self, other: _t.OperandLike) -> Tensor: ...
    def __rsub__(self, other: _t.OperandLike) -> Tensor: ...
    def __mul__(self, other: _t.OperandLike) -> Tensor: ...
    def __rmul__(self, other: _t.OperandLike) -> Tensor: ...
    def __truediv__(self, other: _t.OperandLike) -> Tensor: ...
    def __rtruediv__(self, other: _t.OperandLike) -> Tensor: ...
    def __floordiv__(self, other: _t.OperandLike) -> Tensor: ...
    def __rfloordiv__(self, other: _t.OperandLike) -> Tensor: ...
    def __mod__(self, other: _t.OperandLike) -> Tensor: ...
    def __rmod__(self, other: _t.OperandLike) -> Tensor: ...
    def __pow__(self, other: _t.OperandLike) -> Tensor: ...
    def __rpow__(self, other: _t.OperandLike) -> Tensor: ...
    def __matmul__(self, other: _t.OperandLike) -> Tensor: ...
    def __rmatmul__(self, other: _t.OperandLike) -> Tensor: ...
    def __and__(self, other: _t.OperandLike) -> Tensor: ...
    def __rand__(self, other: _t.OperandLike) -> Tensor: ...
    def __or__(self, other: _t.OperandLike) -> Tensor: ...
    def __ror__(self, other: _t.OperandLike) -> Tensor: ...
    def __xor__(self, other: _t.OperandLike) -> Tensor: ...
    def __rxor__(self, other: _t.OperandLike) -> Tensor: ...
    def abs(self, *, name: str | None = None) -> Tensor:
        """|x|."""
    def acos(self, *, name: str | None = None) -> Tensor:
        """The inverse cosine."""
    def acosh(self, *, name: str | None = None) -> Tensor:
        """The inverse hyperbolic cosine."""
    def add(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x + y."""
    def add_(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x + y. In place."""
    def all(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """Whether every element is true."""
    def any(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """Whether any element is true."""
    def argmax(self, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
        """The first place of the largest element."""
    def argmin(self, axis: int | None = None, keepdim: bool = False, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Tensor:
        """The first place of the smallest element."""
    def argsort(self, axis: int = -1, descending: bool = False, stable: bool = False, *, name: str | None = None) -> Tensor:
        """The places that would sort x. Equal elements always keep their order."""
    def asin(self, *, name: str | None = None) -> Tensor:
        """The inverse sine."""
    def asinh(self, *, name: str | None = None) -> Tensor:
        """The inverse hyperbolic sine."""
    def atan(self, *, name: str | None = None) -> Tensor:
        """The inverse tangent."""
    def atan2(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The angle whose tangent is x / y."""
    def atanh(self, *, name: str | None = None) -> Tensor:
        """The inverse hyperbolic tangent."""
    def bitwise_and(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x & y."""
    def bitwise_not(self, *, name: str | None = None) -> Tensor:
        """~x."""
    def bitwise_or(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x | y."""
    def bitwise_xor(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x ^ y."""
    def bmm(self, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """The products of two batches of matrices."""
    def broadcast_to(self, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
        """The same as expand."""
    def cast(self, dtype: _t.DTypeLike, *, name: str | None = None) -> Tensor:
        """A copy in a dtype."""
    def ceil(self, *, name: str | None = None) -> Tensor:
        """x rounded up."""
    def cholesky(self, upper: bool = False, *, name: str | None = None) -> Tensor:
        """The lower triangular L for which L @ L.T is x, or its transpose."""
    def chunk(self, chunks: int, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
        """Views of so many equal parts."""
    def clip(self, min: _t.OperandLike | None = None, max: _t.OperandLike | None = None, *, name: str | None = None) -> Tensor:
        """x held between two bounds."""
    def clip_(self, min: _t.OperandLike | None = None, max: _t.OperandLike | None = None, *, name: str | None = None) -> Tensor:
        """x held between two bounds. In place."""
    def clone(self, *, name: str | None = None) -> Tensor:
        """A copy, through which gradients flow."""
    def cos(self, *, name: str | None = None) -> Tensor:
        """The cosine."""
    def cosh(self, *, name: str | None = None) -> Tensor:
        """The hyperbolic cosine."""
    def cummax(self, axis: int | None = None, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Any:
        """The largest element so far, and the last place that holds it."""
    def cummin(self, axis: int | None = None, dtype: _t.DTypeLike = 'int64', *, name: str | None = None) -> Any:
        """The smallest element so far, and the last place that holds it."""
    def cumprod(self, dim: int | None = None, *, dtype: _t.DTypeLike | None = None, name: str | None = None) -> Tensor:
        """Running products along an axis, or of all elements."""
    def cumsum(self, axis: int | None = None, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
        """Running sums along an axis, or of all elements."""
    def divide(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x / y, in floats."""
    def divide_(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x / y, in floats. In place."""
    def dot(self, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """The sum of x * y along the last axis."""
    def equal(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x == y."""
    def erf(self, *, name: str | None = None) -> Tensor:
        """The error function."""
    def exp(self, *, name: str | None = None) -> Tensor:
        """e to the power x."""
    def exp_(self, *, name: str | None = None) -> Tensor:
        """e to the power x. In place."""
    def expand(self, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
        """A view of x broadcast to a shape, where -1 keeps a size."""
    def expand_as(self, y: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """A view of x broadcast to the shape of y."""
    def expm1(self, *, name: str | None = None) -> Tensor:
        """exp(x) - 1, exact near 0."""
    def flatten(self, start_axis: int = 0, stop_axis: int = -1, *, name: str | None = None) -> Tensor:
        """Merges a range of axes."""
    def flip(self, axis: _t.IntsLike, *, name: str | None = None) -> Tensor:
        """A copy that is reversed along some axes."""
    def floor(self, *, name: str | None = None) -> Tensor:
        """x rounded down."""
    def floor_divide(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x / y, rounded down."""
    def gather(self, index: _t.TensorLike, axis: int | None = None, *, name: str | None = None) -> Tensor:
        """The parts of x that a list names along an axis, the first by default."""
    def gather_nd(self, index: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """x[row[0], row[1], ...] for each row of the index."""
    def greater_equal(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x >= y."""
    def greater_than(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x > y."""
    def index_select(self, index: _t.TensorLike, axis: int = 0, *, name: str | None = None) -> Tensor:
        """The parts of x that a list names along an axis."""
    def inverse(self, *, name: str | None = None) -> Tensor:
        """The inverse of each square matrix."""
    def isfinite(self, *, name: str | None = None) -> Tensor:
        """Whether x is neither infinite nor NaN."""
    def isinf(self, *, name: str | None = None) -> Tensor:
        """Whether x is infinite."""
    def isnan(self, *, name: str | None = None) -> Tensor:
        """Whether x is NaN."""
    def less_equal(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x <= y."""
    def less_than(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x < y."""
    def lgamma(self, *, name: str | None = None) -> Tensor:
        """The logarithm of |gamma(x)|."""
    def log(self, *, name: str | None = None) -> Tensor:
        """The natural logarithm."""
    def log10(self, *, name: str | None = None) -> Tensor:
        """The logarithm to the base 10."""
    def log1p(self, *, name: str | None = None) -> Tensor:
        """log(1 + x), exact near 0."""
    def log2(self, *, name: str | None = None) -> Tensor:
        """The logarithm to the base 2."""
    def logcumsumexp(self, axis: int | None = None, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
        """log(cumsum(exp(x))), without overflow."""
    def logical_and(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """Whether both are true."""
    def logical_not(self, *, name: str | None = None) -> Tensor:
        """Whether x is false."""
    def logical_or(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """Whether either is true."""
    def logical_xor(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """Whether just one is true."""
    def logsumexp(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """log(sum(exp(x))), without overflow."""
    def masked_fill(self, mask: _t.TensorLike, value: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The value where the mask is true, else x."""
    def masked_fill_(self, mask: _t.TensorLike, value: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The value where the mask is true, else x. In place."""
    def masked_select(self, mask: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """The elements where the mask is true, as a vector."""
    def matmul(self, y: _t.TensorLike, transpose_x: bool = False, transpose_y: bool = False, *, name: str | None = None) -> Tensor:
        """The matrix product, by NumPy's rules."""
    def max(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The largest element along some axes, or all."""
    def maximum(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The larger of x and y."""
    def mean(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, dtype: _t.DTypeLike | None = None, name: str | None = None) -> Tensor:
        """The mean along some axes, or all."""
    def min(self, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The smallest element along some axes, or all."""
    def minimum(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The smaller of x and y."""
    def mm(self, mat2: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """The same as matmul."""
    def mod(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """The same as remainder."""
    def multiply(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x * y."""
    def multiply_(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x * y. In place."""
    def neg(self, *, name: str | None = None) -> Tensor:
        """-x."""
    def nonzero(self, *, name: str | None = None) -> Tensor:
        """The places of the elements that are not 0, one in each row."""
    def norm(self, p: float | None = None, axis: _t.IntsLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The p-norm along an axis or of all elements, where None is 2, or the 1- or inf-norm of matrices."""
    def not_equal(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x != y."""
    def numel(self, *, name: str | None = None) -> Tensor:
        """The number of elements, as int64."""
    def pow(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x to the power y."""
    def prod(self, axis: _t.IntsLike | None = None, keepdim: bool = False, dtype: _t.DTypeLike | None = None, *, name: str | None = None) -> Tensor:
        """The product along some axes, or all."""
    def put_along_axis(self, indices: _t.TensorLike, values: _t.OperandLike, axis: int, reduce: str = 'assign', include_self: bool = True, broadcast: bool = True, *, name: str | None = None) -> Tensor:
        """Writes where take_along_axis reads. `reduce` is assign, add, mul, amax, amin or mean."""
    def reciprocal(self, *, name: str | None = None) -> Tensor:
        """1 / x."""
    def remainder(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x % y, with the sign of y."""
    def reshape(self, shape: _t.SizesLike, *, name: str | None = None) -> Tensor:
        """The same elements in another shape. One size may be -1, and 0 keeps a size."""
    def roll(self, shifts: _t.IntsLike, axis: _t.IntsLike | None = None, *, name: str | None = None) -> Tensor:
        """Moves the elements on along some axes, or as one list, and the last round to the front."""
    def round(self, *, name: str | None = None) -> Tensor:
        """The nearest whole number, halves to even."""
    def rsqrt(self, *, name: str | None = None) -> Tensor:
        """1 / sqrt(x)."""
    def scale(self, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True, *, name: str | None = None) -> Tensor:
        """x * scale + bias, or (x + bias) * scale."""
    def scale_(self, scale: float = 1.0, bias: float = 0.0, bias_after_scale: bool = True, *, name: str | None = None) -> Tensor:
        """x * scale + bias, or (x + bias) * scale. In place."""
    def scatter(self, index: _t.TensorLike, updates: _t.TensorLike, overwrite: bool = True, *, name: str | None = None) -> Tensor:
        """x with the named rows replaced by their last update, or else by the sum of their updates."""
    def scatter_nd_add(self, index: _t.TensorLike, updates: _t.TensorLike, *, name: str | None = None) -> Tensor:
        """x with the updates added to the parts that gather_nd would read."""
    def sigmoid(self, *, name: str | None = None) -> Tensor:
        """1 / (1 + exp(-x))."""
    def sign(self, *, name: str | None = None) -> Tensor:
        """-1, 0 or 1."""
    def sin(self, *, name: str | None = None) -> Tensor:
        """The sine."""
    def sinh(self, *, name: str | None = None) -> Tensor:
        """The hyperbolic sine."""
    def sort(self, axis: int = -1, descending: bool = False, stable: bool = False, *, name: str | None = None) -> Tensor:
        """The elements in order along an axis, with NaN as the largest."""
    def split(self, num_or_sections: _t.IntsLike, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
        """Views of so many equal parts, or of parts of these sizes, one of which may be -1."""
    def sqrt(self, *, name: str | None = None) -> Tensor:
        """The square root."""
    def sqrt_(self, *, name: str | None = None) -> Tensor:
        """The square root. In place."""
    def square(self, *, name: str | None = None) -> Tensor:
        """x * x."""
    def squeeze(self, axis: _t.IntsLike | None = None, *, name: str | None = None) -> Tensor:
        """Drops the named axes if they have size 1, or all that do."""
    def std(self, axis: _t.IntsLike | None = None, unbiased: bool = True, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The standard deviation along some axes, or all."""
    def subtract(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x - y."""
    def subtract_(self, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x - y. In place."""
    def sum(self, axis: _t.IntsLike | None = None, dtype: _t.DTypeLike | None = None, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The sum along some axes, or all. Integers add up as int64."""
    def t(self, *, name: str | None = None) -> Tensor:
        """A view of a matrix with its axes swapped."""
    def take_along_axis(self, indices: _t.TensorLike, axis: int, broadcast: bool = True, *, name: str | None = None) -> Tensor:
        """For each index, the element at that place along the axis, and at the index's own along the rest."""
    def tan(self, *, name: str | None = None) -> Tensor:
        """The tangent."""
    def tanh(self, *, name: str | None = None) -> Tensor:
        """The hyperbolic tangent."""
    def tanh_(self, *, name: str | None = None) -> Tensor:
        """The hyperbolic tangent. In place."""
    def tile(self, repeat_times: _t.SizesLike, *, name: str | None = None) -> Tensor:
        """x repeated along its last axes."""
    def topk(self, k: _t.SizesLike, axis: int | None = None, largest: bool = True, sorted: bool = True, *, name: str | None = None) -> Any:
        """The k largest or smallest elements along an axis, the last by default, best first, and their places."""
    def transpose(self, perm: _t.IntsLike, *, name: str | None = None) -> Tensor:
        """A view whose axis i is axis perm[i] of x."""
    def tril(self, diagonal: int = 0, *, name: str | None = None) -> Tensor:
        """The elements on and below a diagonal. The rest are 0."""
    def triu(self, diagonal: int = 0, *, name: str | None = None) -> Tensor:
        """The elements on and above a diagonal. The rest are 0."""
    def trunc(self, *, name: str | None = None) -> Tensor:
        """The input rounded towards zero."""
    def unbind(self, axis: int = 0, *, name: str | None = None) -> list[Tensor]:
        """A view for each place along an axis, which is dropped."""
    def unsqueeze(self, axis: _t.IntsLike, *, name: str | None = None) -> Tensor:
        """Adds axes of size 1, one after the other."""
    def var(self, axis: _t.IntsLike | None = None, unbiased: bool = True, keepdim: bool = False, *, name: str | None = None) -> Tensor:
        """The variance along some axes, or all."""
    def where(self, x: _t.OperandLike, y: _t.OperandLike, *, name: str | None = None) -> Tensor:
        """x where the condition holds, else y."""
