"""The slow cases of converting eager arguments. The extension module calls these."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

DTYPES = ("bool", "int8", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64")
_NUMPY_DTYPES = frozenset(DTYPES) - {"bfloat16"}


def describe(value: object) -> str:
    """An object's type and a little of its value, for an error."""
    if isinstance(value, np.ndarray):
        return f"an array {value.dtype}{list(value.shape)}"
    return "None" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"


def plain_number(value: object) -> object:
    """A NumPy scalar as a Python one, else None."""
    if isinstance(value, np.floating):
        return float(value)
    return value.item() if isinstance(value, (np.integer, np.bool_)) else None


def dtype_name(value: Any) -> str | None:
    try:
        return None if value is None else np.dtype(value).name
    except (TypeError, ValueError):
        return None


def as_array_or_none(value: Any) -> NDArray[Any] | None:
    """An array that the module can read. Python's floats become float32, as in Paddle."""
    if value is None or isinstance(value, (str, bytes)):
        return None
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        return None
    if array.dtype.name not in _NUMPY_DTYPES:
        return None
    if array.dtype == np.float64 and type(value) in (float, list, tuple):
        return array.astype(np.float32)
    if not array.dtype.isnative or not array.flags.aligned or any(s % array.itemsize for s in array.strides):
        return array.astype(array.dtype.newbyteorder("="), order="C")
    return array


def as_numbers(value: object) -> list[Any] | None:
    """The elements of an array or a tensor."""
    array = as_array_or_none(value)
    return None if array is None or array.size > 1 << 20 else list(array.ravel().tolist())
