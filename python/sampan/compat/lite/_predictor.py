"""Paddle Lite's configs, predictors and tensors."""

from __future__ import annotations

import copy
import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._errors import Error, InputError, ModelError, UnsupportedError
from .. import _session
from .._session import Session, Slot, Source, Text
from . import _opt
from ._places import CLPrecisionType, Place, PowerMode, PrecisionType, TargetType

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_CPUS = (TargetType.Host, TargetType.X86, TargetType.ARM, TargetType.Any)
_CORES = {"HIGH": "big", "LOW": "little"}
# Settings for passes and accelerators that Sampan does not have. They are kept for their getters.
_INERT = """
    metal_lib_path metal_use_memory_reuse metal_use_mps nnadapter_context_properties nnadapter_device_names
    nnadapter_dynamic_shape_info nnadapter_mixed_precision_quantization_config_path
    nnadapter_model_cache_buffers nnadapter_model_cache_dir nnadapter_subgraph_partition_config_path
    opencl_tune passes_internal
"""


class _Config:
    """What both kinds of config have."""

    def __init__(self) -> None:
        self._source = Source()
        self._threads = 1
        self._power_mode = PowerMode.LITE_POWER_NO_BIND
        self._places: list[Place] = []
        self._opencl: dict[str, str] = {}
        self._inert: dict[str, object] = {"nnadapter_device_names": []}

    def set_model_dir(self, path: Text, /) -> None:
        self._source.folder = os.fspath(path)

    def model_dir(self) -> str:
        return self._source.folder

    def set_model_buffer(self, graph: bytes, size: int, weights: bytes, weights_size: int, /) -> None:
        self._source.set_buffers(graph, size, weights, weights_size)

    def is_model_from_memory(self) -> bool:
        return self._source.buffers is not None

    def set_threads(self, threads: int, /) -> None:
        self._threads = threads

    def threads(self) -> int:
        return self._threads

    def set_power_mode(self, mode: PowerMode, /) -> None:
        self._power_mode = PowerMode(mode)

    def power_mode(self) -> PowerMode:
        return self._power_mode

    def set_opencl_binary_path_name(self, path: Text, name: str, /) -> None:
        self._opencl["cache_dir"] = os.fspath(path)

    def set_opencl_precision(self, precision: CLPrecisionType, /) -> None:
        self._opencl["precision"] = "fp16" if precision == CLPrecisionType.CL_PRECISION_FP16 else "fp32"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        setting = name.removeprefix("set_")
        if setting not in _INERT.split():
            raise AttributeError(f"Sampan's {type(self).__name__} has no attribute {name!r}")
        if setting == name:
            return lambda: self._inert.get(setting, "")
        return lambda value, *rest: self._inert.update({setting: value})

    def _start(self) -> Session:
        """On the first of the valid places that can be had."""
        options: dict[str, Any] = {"threads": _session.threads_for(self._threads) or 1}
        options["cores"] = _CORES.get(self._power_mode.name.split("_")[-1], "all")
        refusals: dict[TargetType, str] = {}
        for place in self._places or [Place(TargetType.Host)]:
            if place.target in _CPUS:
                if refusals:
                    reasons = "; ".join(refusals.values())
                    warnings.warn(f"Sampan runs this model on the CPU: {reasons}", stacklevel=4)
                is_half = place.percision == PrecisionType.FP16
                return self._source.start(**options, precision="fp16" if is_half else "fp32")
            if place.target != TargetType.OpenCL:
                refusals[place.target] = f"it has no {TargetType(place.target).name} device"
            elif place.target not in refusals:  # Scripts list it once for each precision and layout.
                try:
                    return self._source.start(**options, **self._opencl, device="opencl")
                except ModelError:  # No other place would help.
                    raise
                except Error as error:
                    refusals[place.target] = str(error)
        raise UnsupportedError(f"Sampan can use none of the valid places: {'; '.join(refusals.values())}")


class MobileConfig(_Config):
    """For a `.nb` file, whether Paddle Lite or `Opt` made it, or a `.sampan` file."""

    def set_model_from_file(self, path: Text, /) -> None:
        self._source = Source(graph=os.fspath(path))

    def set_model_from_buffer(self, contents: bytes, /) -> None:
        self._source.set_buffers(contents, len(contents), b"", 0)


class CxxConfig(_Config):
    """For a model as Paddle saved it."""

    def set_model_file(self, path: Text, /) -> None:
        self._source.graph = os.fspath(path)

    def model_file(self) -> str:
        return self._source.graph

    def set_param_file(self, path: Text, /) -> None:
        self._source.weights = os.fspath(path)

    def param_file(self) -> str:
        return self._source.weights

    def set_valid_places(self, places: Sequence[Place], /) -> None:
        self._places = list(places)

    def add_discarded_pass(self, name: str, /) -> None:
        """Paddle Lite's passes do not exist here."""


def _getter(dtype: str) -> Callable[[Tensor], list[Any]]:
    def get(self: Tensor) -> list[Any]:
        array = _session.as_type(self._slot.get(), np.dtype(dtype))
        if array.dtype != dtype:
            raise InputError(f'"{self._slot.info.name}" holds {array.dtype}, not {dtype}')
        return list(array.ravel().tolist())

    return get


def _setter(dtype: str) -> Callable[..., None]:
    def set(self: Tensor, data: ArrayLike, type: TargetType = TargetType.Host) -> None:
        array, shape = np.array(data, dtype), self._slot.shape
        if min(shape, default=0) < 0 or array.size != math.prod(shape):
            raise InputError(
                f'"{self._slot.info.name}" has the shape {shape}: resize it for {array.size} values'
            )
        self._slot.set(array.reshape(shape))

    return set


class Tensor:
    """A predictor's input or output. It stays valid from run to run."""

    def __init__(self, slot: Slot) -> None:
        self._slot = slot

    def from_numpy(self, array: ArrayLike, place: TargetType = TargetType.Host) -> None:
        self._slot.set(np.array(array, order="C"))

    def numpy(self) -> NDArray[Any]:
        return self._slot.get()

    def resize(self, shape: Sequence[int], /) -> None:
        self._slot.resize(shape)

    def shape(self) -> list[int]:
        return list(self._slot.shape)

    def precision(self) -> PrecisionType:
        name = self._slot.dtype.name.upper().replace("FLOAT", "FP")
        return PrecisionType.__members__.get(name, PrecisionType.Unk)

    def target(self) -> TargetType:
        return TargetType.Host

    def lod(self) -> list[list[int]]:
        return copy.deepcopy(self._slot.lod)

    def set_lod(self, lod: Sequence[Sequence[int]], /) -> None:
        self._slot.set_lod(lod)

    float_data, set_float_data = _getter("float32"), _setter("float32")
    int8_data, set_int8_data = _getter("int8"), _setter("int8")
    uint8_data, set_uint8_data = _getter("uint8"), _setter("uint8")
    int32_data, set_int32_data = _getter("int32"), _setter("int32")
    int64_data, set_int64_data = _getter("int64"), _setter("int64")


class LightPredictor:
    """What a `MobileConfig` gives. Use one on each thread."""

    def __init__(self, config: _Config) -> None:
        self._source = copy.copy(config._source)
        self._session = config._start()

    def get_input(self, index: int, /) -> Tensor:
        return Tensor(_session.find(self._session.inputs, index))

    def get_output(self, index: int, /) -> Tensor:
        return Tensor(_session.find(self._session.outputs, index))

    def get_input_by_name(self, name: str, /) -> Tensor:
        return Tensor(_session.find(self._session.inputs, name))

    def get_output_by_name(self, name: str, /) -> Tensor:
        return Tensor(_session.find(self._session.outputs, name))

    def get_input_names(self) -> list[str]:
        return _session.names(self._session.inputs)

    def get_output_names(self) -> list[str]:
        return _session.names(self._session.outputs)

    def run(self) -> None:
        self._session.run()

    def get_version(self) -> str:
        return _opt.VERSION


class CxxPredictor(LightPredictor):
    """What a `CxxConfig` gives. The files that it saves load in Sampan, and not in Paddle Lite."""

    def save_optimized_model(self, prefix: Text, /) -> None:
        _opt.write(self._source, prefix, "naive_buffer")

    def save_optimized_pb_model(self, folder: Text, /) -> None:
        _opt.write(self._source, folder, "protobuf")


def create_paddle_predictor(config: CxxConfig | MobileConfig) -> LightPredictor:
    return CxxPredictor(config) if isinstance(config, CxxConfig) else LightPredictor(config)
