"""Loading and running a model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _arguments, _native
from ._devices import DeviceCache, PlacedOp, Placement
from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Bytes = bytes | bytearray | memoryview

# Longer bytes are not copied to ask the system whether they are a path.
_LONGEST_PATH = 4096


class TensorInfo(NamedTuple):
    """One of a model's inputs or outputs. A size that each run chooses is None."""

    name: str
    shape: tuple[int | None, ...]
    dtype: np.dtype[Any]


def _info(name: str, shape: list[int], dtype: str) -> TensorInfo:
    sizes = tuple(None if size < 0 else size for size in shape)
    return TensorInfo(name, sizes, np.dtype("uint16" if dtype == "bfloat16" else dtype))


class Model:
    """A model, as `sampan.load` returns it. Any number of threads may run it at once."""

    __module__ = "sampan"

    def __init__(self, native: _native.Model) -> None:
        if not isinstance(native, _native.Model):
            raise InputError("a Model comes from sampan.load")
        self._native = native
        self._inputs = [_info(*fields) for fields in native.inputs()]
        self._dtypes = {info.name: info.dtype for info in self._inputs}

    @property
    def inputs(self) -> list[TensorInfo]:
        """What `run` takes."""
        return list(self._inputs)

    @property
    def outputs(self) -> list[TensorInfo]:
        """What `run` returns, in order."""
        return [_info(*fields) for fields in self._native.outputs()]

    @property
    def isa(self) -> str:
        """The instruction set of the kernels in use."""
        return self._native.isa()

    @property
    def precision(self) -> str:
        """The CPU's arithmetic for convolutions and linear layers: the one asked for, or "fp32"."""
        return self._native.precision()

    @property
    def threads(self) -> int:
        """The most threads that one run uses."""
        return self._native.threads()

    @property
    def placement(self) -> Placement:
        """For each device, the number of ops that run on it. Its `ops` say which, and why."""
        return Placement([PlacedOp(*fields) for fields in self._native.placed_ops()])

    def run(
        self,
        inputs: Mapping[str, ArrayLike] | ArrayLike,
        *,
        lod: Mapping[str, Sequence[Sequence[int]]] | None = None,
    ) -> list[NDArray[Any]]:
        """Returns new arrays, in the order of `outputs`. The inputs are only read.

        Args:
            inputs: Arrays by name, or the array alone if the model takes one.
            lod: For an old sequence model: by input, for each level, where its sequences start and then
                where the last one ends.
        """
        if not isinstance(inputs, Mapping):
            if len(self._inputs) != 1:
                raise InputError(f"the model takes the inputs {list(self._dtypes)}: give them in a dict")
            inputs = {self._inputs[0].name: inputs}
        if lod is None:
            lod = {}
        elif not isinstance(lod, Mapping) or not all(name in inputs for name in lod):
            raise InputError(f"lod must be a dict whose keys are among the inputs {list(inputs)}")
        feed = []
        for name, value in inputs.items():
            if not isinstance(name, str):
                raise InputError(f"there is no input {name!r}; the model takes {list(self._dtypes)}")
            levels = _arguments.offsets(name, lod[name]) if name in lod else []
            feed.append((name, _arguments.array(name, value, self._dtypes.get(name)), levels))
        return self._native.run(feed)

    def release_scratch(self) -> None:
        """Frees the scratch memory, the plans and the devices' programs that are kept between runs."""
        self._native.release_scratch()

    def __repr__(self) -> str:
        def listed(tensors: list[TensorInfo]) -> str:
            return ", ".join(f"{info.name}: {info.dtype}{list(info.shape)}" for info in tensors)

        return f"<sampan.Model ({listed(self._inputs)}) -> ({listed(self.outputs)})>"


def _is_path(source: object) -> bool:
    """Bytes are a path only if something is there. Otherwise they are a graph file's contents."""
    if isinstance(source, bytes):
        return len(source) < _LONGEST_PATH and os.path.lexists(source)
    return isinstance(source, (str, os.PathLike))


def _view(what: str, contents: Any) -> NDArray[np.uint8]:
    try:
        return np.frombuffer(contents, np.uint8)
    except (TypeError, ValueError, BufferError):
        raise InputError(f"{what}, not {type(contents).__name__}") from None


def load(
    source: _arguments.Path | Bytes,
    weights: Bytes | None = None,
    *,
    threads: int | None = None,
    memory_limit: int | None = None,
    precision: str = "fp32",
    isa: str | None = None,
    device: _arguments.Device | Sequence[_arguments.Device] = "cpu",
    optimize: bool = True,
    cores: str = "all",
    device_options: _arguments.DeviceOptions | None = None,
    cpu_ops: Sequence[str] = (),
    cpu_fallback: bool = True,
    cache_dir: _arguments.Path | None = None,
    cache: DeviceCache | None = None,
) -> Model:
    """Loads a Paddle model.

    Args:
        source: A model's folder or file, such a file's bytes, or a name on the Hugging Face hub.
        weights: With bytes that hold only the graph, the bytes of its combined weights.
        threads: None takes the cores that affinity and cgroup limits allow.
        memory_limit: The most bytes that weights, scratch space and a run's outputs may take together.
            The graph, the plans for recent input shapes and a device's own memory are not counted.
        precision: "fp32", "bf16" or "fp16". A CPU that lacks the arithmetic uses "fp32", with a warning.
        isa: The newest instruction set to use, such as "avx2". None takes the best that the CPU has.
        device: A plug-in's name or path, or several in order of preference. The CPU runs what they leave.
        optimize: False runs the graph op by op as the file has it: slow, but it helps to find a fault.
        cores: The cores that the threads are bound to: "all", "big" or "little".
        device_options: Settings for the devices. With several devices, a name is written "device.name".
        cpu_ops: Ops that stay on the CPU, each by its type, such as "softmax", or by a tensor that it makes.
            A name that matches no op is an error.
        cpu_fallback: False makes it an error that no device takes an op, unless `cpu_ops` names it.
        cache_dir: A folder in which devices keep what they compile.
        cache: The same in memory.

    Raises:
        ModelError: A file is missing or damaged, or does not belong with the others.
        UnsupportedError: The model or an option needs something that Sampan or this machine lacks.
        InputError: An option has a wrong value.
        MemoryError: The weights do not fit in `memory_limit`, or in the system's memory.
    """
    options = _arguments.options(
        threads=threads,
        memory_limit=memory_limit,
        precision=precision,
        isa=isa,
        device=device,
        optimize=optimize,
        cores=cores,
        device_options=device_options,
        cpu_ops=cpu_ops,
        cpu_fallback=cpu_fallback,
        cache_dir=cache_dir,
        cache=cache,
    )
    if _is_path(source):
        if weights is not None:
            raise InputError("weights go with a graph's bytes; given a path, they are read from beside it")
        path: Any = source
        return Model(_native.load_path(_arguments.locate(path), options))
    graph = _view("a model must be a path, a hub name or bytes", source)
    combined = _view("weights must be bytes", b"" if weights is None else weights)
    return Model(_native.load_bytes(graph, combined, options))
