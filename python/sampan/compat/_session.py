"""What the stand-ins share: a model named in Paddle's ways, and tensors that last from run to run."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _arguments, _native
from .._errors import InputError, ModelError
from .._model import Model, TensorInfo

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
        return self._load(_arguments.options(**options), with_offsets=False)

    def start(self, **options: Any) -> Session:
        return Session(self._load(_arguments.options(**options), with_offsets=True))

    def _load(self, settings: _native.Options, with_offsets: bool) -> Model:
        if path := self._path():
            return Model(_native.load_path(path, settings, with_offsets))
        try:
            graph, weights = (np.frombuffer(contents, np.uint8) for contents in self._contents())
            return Model(_native.load_bytes(graph, weights, settings, with_offsets))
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


def as_type(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Paddle lets int32 pass for int64, and the like. What cannot pass is returned as it is."""
    if array.dtype == dtype or array.dtype.kind != dtype.kind:
        return array
    converted = array.astype(dtype)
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
        self.outputs = [Slot(info) for info in model.outputs if info.name != _native.offsets_output]
        self._are_offsets = [info.name == _native.offsets_output for info in model.outputs]

    def run(self) -> None:
        feed = {slot.info.name: as_type(slot.get(), slot.info.dtype) for slot in self.inputs}
        # Scripts may set offsets that the model has no use for. Ops read the innermost levels.
        lod = {
            slot.info.name: slot.lod[-levels:]
            for index, slot in enumerate(self.inputs)
            if slot.lod and (levels := self.model._native.lod_levels(index))
        }
        outputs = iter(self.outputs)
        for array, is_offsets in zip(self.model.run(feed, lod=lod), self._are_offsets, strict=True):
            if not is_offsets:
                output = next(outputs)
                output.set(array)
                output.lod = []
            elif array.size:
                output.lod.append(array.tolist())
        given = [slot.lod for slot in self.inputs if slot.lod]
        for output in self.outputs:
            # Offsets are handed on from op to op, even by one that changes the rows. Empty sequences may come
            # with a row that stands for nothing.
            if output.lod and output.shape and output.lod[-1][-1] in (output.shape[0], 0):
                continue
            # Where the model gives none, as a .sampan file never does: an output with a row for each step of
            # an input's sequences is divided as they are.
            output.lod = next((each for each in given if each[-1][-1:] == output.shape[:1]), [])


def names(slots: list[Slot]) -> list[str]:
    return [slot.info.name for slot in slots]


def find(slots: list[Slot], key: str | int) -> Slot:
    for index, slot in enumerate(slots):
        if key in (slot.info.name, index):
            return slot
    raise InputError(f"there is no tensor {key!r} among {names(slots)}")
