"""Users' arguments, checked and put in the forms that the extension module takes."""

from __future__ import annotations

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._devices import DeviceCache
from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
    Device = str | os.PathLike[str]
    DeviceOptions = Mapping[str, str | int | float | os.PathLike[str]]

# NumPy's letters for the dtypes that any model may take.
_ELEMENT_CODES = "?bBhilqefd"


def positive(name: str, value: object, bits: int) -> int:
    """The value of a limit, with 0 for None. One too large for the C++ field is as good as the largest."""
    if value is None:
        return 0
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)) or value < 1:
        raise InputError(f"{name} must be a positive whole number or None, not {value!r}")
    return min(int(value), 2**bits - 1)


def _flag(name: str, value: object) -> bool:
    """Any object is true or false in Python, but "no" must not pass for True."""
    if not isinstance(value, (int, np.bool_, np.integer)) or value not in (0, 1):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _word(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise InputError(f"{name} must be a name, not {value!r}")
    return value


def path(name: str, value: object) -> Path:
    """An empty one is most often a variable that was never set, and the system would cut one at a NUL."""
    if not isinstance(value, (str, bytes, os.PathLike)):
        raise InputError(f"{name} must be a path, not {value!r:.80}")
    if not (text := os.fsdecode(value)) or "\0" in text:
        raise InputError(f"{name} must be a path, but it {'holds a NUL' if text else 'is empty'}")
    return value


def _one_or_many(value: object) -> list[object]:
    return list(value) if isinstance(value, (list, tuple, set, frozenset)) else [value]


def devices(device: Device | Sequence[Device]) -> str:
    """One device, or a list of them, as the C++ options have it."""
    # pathlib drops the "./" that tells a library's path from a name.
    listed = [os.path.abspath(d) if isinstance(d, os.PathLike) else d for d in _one_or_many(device)]
    return ",".join(_word("device", name) for name in listed)


def _device_options(given: DeviceOptions | None) -> dict[str, str]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"device_options must be a dict, not {given!r}")
    return {
        _word("a device option", name): _word(name, str(int(value) if isinstance(value, bool) else value))
        for name, value in (given or {}).items()
    }


def options(
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
    precision: str = "fp32",
    isa: str | None = None,
    device: Device | Sequence[Device] = "cpu",
    optimize: bool = True,
    cores: str = "all",
    device_options: DeviceOptions | None = None,
    cpu_ops: Sequence[str] = (),
    cpu_fallback: bool = True,
    cache_dir: Path | None = None,
    cache: DeviceCache | None = None,
) -> _native.Options:
    """The keyword arguments of `sampan.load`. Warns the caller's caller if it will not get its precision."""
    result = _native.Options()
    result.threads = positive("threads", threads, 31)
    result.memory_limit = positive("memory_limit", memory_limit, 63)
    result.precision = _word("precision", precision)
    result.isa = "" if isa is None else _word("isa", isa)
    result.optimize = _flag("optimize", optimize)
    result.cores = _word("cores", cores)
    result.cpu_fallback = _flag("cpu_fallback", cpu_fallback)
    cache_dir = "" if cache_dir in (None, "") else path("cache_dir", cache_dir)
    pinned = [_word("cpu_ops", name) for name in _one_or_many(cpu_ops)]
    result.set_devices(devices(device), _device_options(device_options), pinned, cache_dir)
    if isinstance(cache, DeviceCache):
        result.set_cache(cache._native)
    elif cache is not None:
        raise InputError(f"cache must be a sampan.DeviceCache, not {type(cache).__name__}")
    if notice := result.precision_notice():
        warnings.warn(notice, RuntimeWarning, stacklevel=3)
    return result


def locate(model: Path) -> Path:
    """Where a model is. Only a str that names nothing on this machine can be a name on the hub."""
    if not isinstance(model, str) or os.path.lexists(model):
        return model
    from . import _hub

    return _hub.locate(model)


def may_exist(place: Path) -> bool:
    """Whether something is there, or the path leads into a file, which may be an archive."""
    from pathlib import PurePath

    return os.path.exists(place) or any(map(os.path.isfile, PurePath(os.fsdecode(place)).parents))


def array(name: str, value: object, declared: np.dtype[Any] | None) -> NDArray[Any]:
    """An input as an array that the engine can view, which is `value` itself wherever that is possible."""
    try:
        result = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f'input "{name}" is not an array: {error}') from None
    if declared is not None and type(value) in (list, tuple, float, int, bool):
        result = _as_declared(name, result, declared)
    dtype = result.dtype
    if dtype.char not in _ELEMENT_CODES and (declared is None or dtype != declared):
        wanted = "which no model takes" if declared is None else f"but the model takes {declared}"
        raise InputError(f'input "{name}" is {dtype}, {wanted}')
    whole_strides = result.flags.c_contiguous or all(step % dtype.itemsize == 0 for step in result.strides)
    return result if dtype.isnative and whole_strides else result.astype(dtype.newbyteorder("="), order="C")


def _as_declared(name: str, numbers: NDArray[Any], declared: np.dtype[Any]) -> NDArray[Any]:
    """Python's numbers have no dtype of their own, so they take the model's."""
    if declared == np.uint16:
        raise InputError(f'input "{name}" is bfloat16: give the bits of its numbers, as an array of uint16')
    if numbers.dtype.kind not in "biuf":
        return numbers
    with np.errstate(all="ignore"):
        converted = numbers.astype(declared, copy=False)
    if declared.kind != "f" and not np.array_equal(converted, numbers):
        raise InputError(f'input "{name}" holds numbers that {declared} cannot represent')
    return converted


def offsets(name: str, levels: Any) -> list[list[int]]:
    """One input's entry in `lod`."""
    try:
        result = [[operator.index(offset) for offset in level] for level in levels]
    except TypeError:
        raise InputError(f'the lod of "{name}" must be lists of whole numbers, like [[0, 13, 40]]') from None
    if any(not 0 <= offset < 2**63 for level in result for offset in level):
        raise InputError(f'the lod of "{name}" has an offset that is negative or too large')
    return result
