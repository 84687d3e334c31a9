"""The tensor type, with the methods that need no speed, and the ways to make one."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._errors import InputError
from ._arrays import as_array_or_none, describe
from ._grad_mode import no_grad
from ._tensor_type import Tensor, functions

__all__ = ["Tensor", "from_dlpack", "functions", "tensor", "to_tensor"]


def _view(self: Any) -> NDArray[Any]:
    if not self._has_elements:
        raise InputError(
            "a tensor has no elements while it is traced, and a size that is None has no value, "
            "so Python code cannot depend on them"
        )
    return np.asarray(memoryview(self))


def _as_numbers(self: Any) -> NDArray[Any]:
    """Unlike `_view`, it gives bfloat16 as its values and not as its bits."""
    return _view(self.cast("float32") if self._dtype_name == "bfloat16" else self)


def _rebuild(kind: Any, array: NDArray[Any], dtype: str, requires_grad: bool) -> Any:
    """What a pickled tensor is read by."""
    create: Any = Tensor.__new__  # A subclass's own constructor may take other arguments.
    rebuilt = create(kind, _native.share_array(array) if dtype == "bfloat16" else array)
    rebuilt.requires_grad = requires_grad
    return rebuilt


class _Methods:
    """Copied onto the type, which is made in C++."""

    # NumPy then leaves `array * tensor` to the tensor.
    __array_priority__ = 100

    @property
    def dtype(self: Any) -> Any:
        """NumPy's dtype, or the string "bfloat16"."""
        name = self._dtype_name
        return name if name == "bfloat16" else np.dtype(name)

    @property
    def stop_gradient(self: Any) -> bool:
        """Paddle's name for the opposite of `requires_grad`."""
        return not self.requires_grad

    @stop_gradient.setter
    def stop_gradient(self: Any, stop: bool) -> None:
        self.requires_grad = not stop

    @property
    def T(self: Any) -> Any:
        """A view with the axes reversed."""
        return self.transpose(list(reversed(range(self.ndim))))

    def astype(self: Any, dtype: Any) -> Any:
        """The tensor itself if it has the dtype, else a copy in that."""
        return self if self.dtype == dtype else self.cast(dtype)

    def numpy(self: Any) -> NDArray[Any]:
        """A copy. `numpy.asarray(tensor)` shares the memory instead."""
        return _view(self).copy()

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python numbers."""
        return _as_numbers(self).tolist()

    def item(self: Any) -> Any:
        """The only element, as a Python number."""
        if self._has_elements and self.size != 1:
            raise InputError(f"only a tensor of one element is a number, not one of the shape {self.shape}")
        return self.reshape([]).tolist()

    def set_value(self: Any, value: Any) -> None:
        """Overwrites the elements with others of the same shape, outside the tape."""
        shape = value.shape if isinstance(value, Tensor) else list(np.shape(value))
        if shape != self.shape:
            raise InputError(f"set_value: a value of the shape {shape} does not fit {self.shape}")
        with no_grad():
            self[...] = value

    def clear_grad(self: Any) -> None:
        """Sets `grad` to zeros, if there is one."""
        self.clear_gradient()

    def fill_(self: Any, value: Any) -> Any:
        """Sets every element."""
        self[...] = value
        return self

    def zero_(self: Any) -> Any:
        """Sets every element to 0."""
        return self.fill_(0)

    def dim(self: Any) -> int:
        """The same as `ndim`."""
        return int(self.ndim)

    def cpu(self: Any) -> Any:
        """The tensor itself."""
        return self

    def __pos__(self: Any) -> Any:
        return self

    def __len__(self: Any) -> int:
        if not self.ndim or self._sizes[0] < 0:
            raise TypeError(f"a tensor of the shape {self._sizes} has no length")
        return int(self.shape[0])

    def __iter__(self: Any) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __bool__(self: Any) -> bool:
        return bool(self.item())

    def __int__(self: Any) -> int:
        return int(self.item())

    def __float__(self: Any) -> float:
        return float(self.item())

    def __index__(self: Any) -> int:
        if self.size != 1 or "int" not in self._dtype_name:
            raise TypeError("only a tensor of one integer is an index")
        return operator.index(self.item())

    def __format__(self: Any, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __repr__(self: Any) -> str:
        head = f"{type(self).__name__}(shape={self._sizes}, dtype={self._dtype_name}"
        head += ", requires_grad=True" * self.requires_grad
        if not self._has_elements:
            return f"{head}, traced)"
        return f"{head},\n       {np.array2string(_as_numbers(self), separator=', ', prefix=' ' * 7)})"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        state = getattr(self, "__dict__", None)
        return _rebuild, (type(self), self.numpy(), self._dtype_name, self.requires_grad), state

    def __dlpack__(self: Any, **options: Any) -> Any:
        if self._dtype_name == "bfloat16":
            raise BufferError("bfloat16 cannot be exported; cast it first")
        return _view(self).__dlpack__(**options)

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        return (1, 0)  # The CPU.


for _name, _member in vars(_Methods).items():
    if callable(_member) or isinstance(_member, property) or _name == "__array_priority__":
        setattr(Tensor, _name, _member)


def tensor(data: Any, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    """A tensor with a copy of `data`: an array, a tensor, a number or nested lists of numbers.

    Python's floats become float32 unless `dtype` says otherwise.
    """
    if dtype is not None and type(data) in (float, list, tuple):
        data = np.asarray(data)  # Rounded once, to the dtype that was asked for.
    made = Tensor(data)
    if dtype is not None:
        made = made.astype(dtype)
    made.requires_grad = requires_grad
    return made


def to_tensor(data: Any, dtype: Any = None, place: None = None, stop_gradient: bool = True) -> Tensor:
    """`tensor` with Paddle's arguments."""
    if place is not None:
        raise InputError(
            f"to_tensor: tensors live on the CPU, so 'place' must be None, not {describe(place)}"
        )
    return tensor(data, dtype, requires_grad=not stop_gradient)


def from_dlpack(dlpack: Any) -> Tensor:
    """A tensor that shares the memory of an array, or of anything else with DLPack or the buffer protocol.

    Only data that is misaligned or in another byte order is copied. Writes that do not go through the tensor
    are not noticed by the check on saved tensors.
    """
    if isinstance(dlpack, Tensor):
        return dlpack.detach()
    try:
        array = as_array_or_none(memoryview(dlpack))
    except (TypeError, ValueError):
        array = as_array_or_none(np.from_dlpack(dlpack)) if hasattr(dlpack, "__dlpack__") else None
    if array is None:
        raise InputError(f"from_dlpack: {describe(dlpack)} has no memory of a known dtype to share")
    shared: Tensor = _native.share_array(array)
    return shared
