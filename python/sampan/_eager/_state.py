"""The file of saved state, which every later release must open. docs/training.md gives its layout."""

import json
import math
import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError, ModelError, UnsupportedError
from .._files import replacing
from ._arrays import DTYPES, describe
from ._tensor import Tensor, tensor

_MAGIC, _VERSION = b"SAMPANST", 1
# The magic, the version, the CRC-32 of the rest, and the bytes of the index and of the data.
_HEAD = struct.Struct("<8sIIQQ")
_MAX_INDEX, _MAX_DEPTH = 64 << 20, 32
_PICKLE_MAGIC = b"\x80"


def _stored(dtype: str) -> np.dtype[Any]:
    """NumPy has no bfloat16, and float32 holds it exactly."""
    return np.dtype("float32" if dtype == "bfloat16" else dtype).newbyteorder("<")


def _encode(value: Any, arrays: list[NDArray[Any]], depth: int) -> Any:
    if depth > _MAX_DEPTH:
        raise InputError(f"save: the state is nested more than {_MAX_DEPTH} deep")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Tensor | np.ndarray):
        source = value.detach() if isinstance(value, Tensor) else tensor(value)
        stored = _stored(str(source.dtype))
        arrays.append(np.ascontiguousarray(np.asarray(source.astype(stored.name)), stored).reshape(-1))
        return {"tensor": [str(source.dtype), source.shape]}
    if isinstance(value, list | tuple):
        return [_encode(item, arrays, depth + 1) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {"dict": {key: _encode(item, arrays, depth + 1) for key, item in value.items()}}
    raise InputError(
        f"save: a state holds tensors, numbers, strings, lists and dicts by string, not {describe(value)}"
    )


def save(obj: Any, path: str | os.PathLike[str]) -> None:
    """Writes tensors, arrays, numbers, strings and None, in lists and dicts, for `load_state`.

    The file is replaced whole or not at all, and its folder is made if need be. Paddle cannot read it.
    """
    arrays: list[NDArray[Any]] = []
    index = json.dumps(_encode(obj, arrays, 0)).encode()
    if len(index) > _MAX_INDEX:
        raise InputError(f"save: apart from its tensors, a state may take {_MAX_INDEX >> 20} MiB")
    checksum = zlib.crc32(index)
    for array in arrays:
        checksum = zlib.crc32(array.data, checksum)
    with replacing(Path(path)) as file:
        file.write(_HEAD.pack(_MAGIC, _VERSION, checksum, len(index), sum(array.nbytes for array in arrays)))
        file.write(index)
        file.writelines(array.data for array in arrays)


class _Decoder:
    """Raises ValueError for an index that `save` would not write."""

    def __init__(self, data: bytes) -> None:
        self.rest = memoryview(data)

    def decode(self, node: Any, depth: int) -> Any:
        if depth > _MAX_DEPTH:
            raise ValueError(f"it is nested more than {_MAX_DEPTH} deep")
        match node:
            case list():
                return [self.decode(item, depth + 1) for item in node]
            case {"dict": dict(items)}:
                return {key: self.decode(item, depth + 1) for key, item in items.items()}
            case {"tensor": [str(dtype), list(shape)]} if dtype in DTYPES:
                return self._tensor(dtype, shape)
            case dict():
                raise ValueError("an entry is of no known kind")
        return node

    def _tensor(self, dtype: str, shape: list[Any]) -> Tensor:
        if len(shape) > 64 or not all(type(size) is int and 0 <= size < 2**63 for size in shape):
            raise ValueError("a tensor's shape is wrong")
        size = math.prod(shape) * _stored(dtype).itemsize
        if size > len(self.rest):
            raise ValueError("a tensor reaches beyond the data")
        array = np.frombuffer(self.rest[:size], _stored(dtype)).reshape(shape)
        self.rest = self.rest[size:]
        return tensor(array.view(np.uint8) != 0 if dtype == "bool" else array, dtype)


def load_state(path: str | os.PathLike[str]) -> Any:
    """What `save` wrote. Arrays come back as tensors, and tuples as lists. Nothing in the file is run."""
    name = os.fspath(path)
    if not os.path.isfile(name):
        raise ModelError(f"{name}: there is no such file")
    with open(name, "rb") as file:
        head = file.read(_HEAD.size)
        if head.startswith(_PICKLE_MAGIC):
            raise ModelError(
                f"{name} is not a file that sampan.save wrote, but a pickle, which can run code; "
                "if it comes from paddle.save and you trust it, read it with pickle.load"
            )
        if len(head) < _HEAD.size or not head.startswith(_MAGIC):
            raise ModelError(f"{name} is not a file that sampan.save wrote")
        _, version, checksum, index_size, data_size = _HEAD.unpack(head)
        if version > _VERSION:
            raise UnsupportedError(f"{name} has version {version} of the format, which needs a newer Sampan")
        try:
            found, expected = os.fstat(file.fileno()).st_size, _HEAD.size + index_size + data_size
            if found != expected:
                raise ValueError(f"it has {found} bytes, not {expected}")
            if version == 0 or index_size > _MAX_INDEX:
                raise ValueError("its head is wrong")
            index, data = file.read(index_size), file.read(data_size)
            if zlib.crc32(data, zlib.crc32(index)) != checksum:
                raise ValueError("its checksum does not match")
            decoder = _Decoder(data)
            state = decoder.decode(json.loads(index), 0)
            if decoder.rest:
                raise ValueError("some data belongs to no tensor")
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{name} is damaged: {error}") from None
    return state
