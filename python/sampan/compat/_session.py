"""What the stand-ins share: a model named in Paddle's ways, and tensors that last from run to run."""

from __future__ import annotations

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from .. import _arguments, _native
from .._errors import InputError, ModelError
from .._model import Model, TensorInfo, load

if TYPE_CHECKING:
    from numpy.typing import NDArray

Text = str | os.PathLike[str]


@dataclass
class Source:
    """A folder, a graph file with a file of weights, or the bytes of those two. No path is a hub name."""

    folder: str = ""
    graph: str = ""
    weights: str = ""
    buffers: tuple[bytes, bytes] | None = None

    def set_buffers(self, graph: bytes | str, size: int, weights: bytes | str, weights_size: int) -> None:
        def cut(contents: bytes | str, size: int) -> bytes:
            contents = contents.encode() if isinstance(contents, str) else bytes(contents)
            if not 0 <= size <= len(contents):
                raise InputError(f"a buffer is said to have {size} bytes, but has {len(contents)}")
            return contents[:size]

        self.buffers = cut(graph, size), cut(weights, weights_size)

    def load(self, **options: Any) -> Model:
        if path := self._path():
            return load(path, **options)
        try:
            return load(*self._contents(), **options)
        except ModelError as error:
            if self.buffers:
                raise
            raise ModelError(f"{self.graph} with {self.weights}: {error}") from None

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """One path that stands for the whole model."""
        if path := self._path():
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            for name, contents in zip(("model", "params"), self._contents(), strict=True):
                Path(folder, name).write_bytes(contents)
            yield Path(folder)

    def _path(self) -> Path | None:
        """None unless Sampan would find these very weights by itself."""
        if self.buffers:
            return None
        if not self.graph and not self.folder:
            raise InputError("the config names no model")
        if not self.graph or not self.weights:
            return Path(self.graph or self.folder)
        graph, weights = Path(self.graph), Path(self.weights)
        if weights != graph.with_suffix(".pdiparams") or not weights.exists():
            return None
        return graph if graph.exists() else weights  # Older scripts name a .pdmodel for Paddle 3's .json.

    def _contents(self) -> tuple[bytes, bytes]:
        try:
            return self.buffers or (Path(self.graph).read_bytes(), Path(self.weights).read_bytes())
        except OSError as error:
            raise ModelError(f"{error.filename}: {error.strerror}") from None


def threads_for(asked: int | None) -> int | None:
    """Scripts ask for ten threads on any machine, and more threads than cores only get in the way.

    None, which stands for all the cores, is returned if no positive number is asked for.
    """
    return None if asked is None or asked < 1 else min(asked, _native.available_cores())


def as_declared(array: NDArray[Any], info: TensorInfo) -> NDArray[Any]:
    """Paddle lets int32 pass for int64, and the like. What cannot pass is left for the model to refuse."""
    if array.dtype == info.dtype or array.dtype.kind != info.dtype.kind:
        return array
    converted = array.astype(info.dtype)
    return converted if array.dtype.kind == "f" or np.array_equal(converted, array) else array


class Slot:
    """An input or an output. It holds no array until it is set, or the model has run."""

    def __init__(self, info: TensorInfo) -> None:
        self.info = info
        self.shape = [-1 if size is None else size for size in info.shape]
        self.array: NDArray[Any] | None = None
        self.lod: list[list[int]] = []

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.info.dtype if self.array is None else self.array.dtype

    def set(self, array: NDArray[Any]) -> None:
        self.array, self.shape = array, list(array.shape)

    def get(self) -> NDArray[Any]:
        if self.array is None:
            raise InputError(f'"{self.info.name}" holds no data yet')
        return self.array

    def resize(self, shape: Any) -> None:
        """The data stays if it fills the new shape."""
        self.shape = [int(size) for size in shape]
        if self.array is not None:
            self.array = self.array.reshape(self.shape) if self.array.size == np.prod(self.shape) else None

    def set_lod(self, levels: Any) -> None:
        self.lod = _arguments.offsets(self.info.name, levels)


class Session:
    """A model with tensors of its own. Sessions may share a model, and run at once."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.inputs = [Slot(info) for info in model.inputs]
        self.outputs = [Slot(info) for info in model.outputs]

    def run(self) -> None:
        feed = {slot.info.name: as_declared(slot.get(), slot.info) for slot in self.inputs}
        lod = {slot.info.name: slot.lod for slot in self.inputs if slot.lod}
        for slot, array in zip(self.outputs, self.model.run(feed, lod=lod), strict=True):
            slot.set(array)
            # An output with a row for each step of the input's sequences is divided as they are.
            slot.lod = next((levels for levels in lod.values() if levels[-1][-1:] == slot.shape[:1]), [])


def names(slots: list[Slot]) -> list[str]:
    return [slot.info.name for slot in slots]


def find(slots: list[Slot], key: str | int) -> Slot:
    for index, slot in enumerate(slots):
        if key in (slot.info.name, index):
            return slot
    raise InputError(f"there is no tensor {key!r} among {names(slots)}")


def _lacking(package: str) -> Callable[[str], NoReturn]:
    """The `__getattr__` of a package that is made up."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"Sampan's stand-in for {package} has no {name!r}: install the real package too")

    return refuse


def stand_in(package: str, name: str, module: ModuleType, attributes: Mapping[str, object]) -> None:
    """Makes `package.name` mean `module`. A package that is not installed is made up from `attributes`."""
    if package in sys.modules or find_spec(package) is not None:
        parent = __import__(package)
    else:
        parent = sys.modules[package] = module_from_spec(ModuleSpec(package, None, is_package=True))
        vars(parent).update(attributes, __getattr__=_lacking(package))
    sys.modules[f"{package}.{name}"] = module
    setattr(parent, name, module)
