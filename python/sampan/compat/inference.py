"""Stands in for `paddle.inference`: `from sampan.compat import inference`, or `install()`."""

from __future__ import annotations

import copy
import enum
import os
import re
import sys
import tempfile
import weakref
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._errors import InputError, UnsupportedError
from . import _packages, _session
from ._packages import returning
from ._session import Session, Slot, Source, Text

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = [
    "Config",
    "DataType",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "create_predictor",
    "get_num_bytes_of_data_type",
    "get_trt_compile_version",
    "get_trt_runtime_version",
    "get_version",
    "install",
]

DataType = enum.IntEnum("DataType", "FLOAT32 INT64 INT32 UINT8 INT8 FLOAT16 BOOL FLOAT64 BFLOAT16", start=0)
PrecisionType = enum.IntEnum("PrecisionType", "Float32 Int8 Half Bfloat16", start=0)
PlaceType = enum.IntEnum("PlaceType", {"UNK": -1, "CPU": 0, "GPU": 1, "XPU": 2, "CUSTOM": 4})

# Config's other methods, by what they do here. Each name with "mkldnn" has a twin with "onednn".
_IGNORED = """
    delete_pass disable_glog_info disable_gpu disable_mkldnn_fc_passes disable_onnxruntime enable_cinn
    enable_custom_passes enable_lite_engine enable_low_precision_io enable_memory_optim enable_new_executor
    enable_new_ir enable_onnxruntime enable_openvino_engine enable_ort_optimization enable_save_optim_model
    exp_disable_mixed_precision_ops exp_enable_mixed_precision_ops set_bfloat16_op set_mkldnn_cache_capacity
    set_mkldnn_op set_optim_cache_dir set_optimization_level switch_ir_debug switch_ir_optim
    switch_specify_input_names switch_use_feed_fetch_ops use_optimized_model
"""
_FALSE = """
    lite_engine_enabled onnxruntime_enabled openvino_engine_enabled shape_range_info_collected
    tensorrt_dynamic_shape_enabled tensorrt_engine_enabled tuned_tensorrt_dynamic_shape
    use_feed_fetch_ops_enabled use_gpu use_xpu
"""
_TRUE = "glog_info_disabled ir_optim new_ir_enabled specify_input_name"
_ZERO = "fraction_of_gpu_memory_for_pool gpu_device_id memory_pool_init_size_mb xpu_device_id"
# Of the rest, those for other devices raise UnsupportedError when they are called.
_REFUSED = re.compile("(^|_)(custom_device|cutlass|gpu|ipu|npu|shape_range|tensorrt|trt|xpu)(_|$)")


def _refusing(name: str) -> Callable[..., None]:
    def refuse(*arguments: object, **keywords: object) -> None:
        raise UnsupportedError(f"{name} is for a device that Sampan lacks: leave it out to use the CPU")

    return refuse


class Config:
    """`Config(graph file, weights file)`, `Config(folder, prefix)`, `Config(folder)` or `Config(other)`."""

    Precision = PrecisionType
    Float32, Int8, Half, Bfloat16 = PrecisionType

    def __init__(self, model: Config | Text | None = None, weights: Text | None = None, /) -> None:
        self._source = Source()
        self._threads = 1
        self._precision = "fp32"
        self._has_onednn, self._has_int8, self._profiles = True, False, False
        if isinstance(model, Config):
            vars(self).update(copy.deepcopy(vars(model)))
        elif model is not None:
            self.set_model(model, weights)

    def set_model(self, model: Text, weights: Text | None = None, /) -> None:
        if weights is None:
            self._source = Source(folder=os.fspath(model))
        elif os.path.isdir(model):
            prefix = os.path.join(model, weights)
            self._source = Source(graph=f"{prefix}.json", weights=f"{prefix}.pdiparams")
        else:
            self._source = Source(graph=os.fspath(model), weights=os.fspath(weights))

    def set_prog_file(self, path: Text, /) -> None:
        self._source.graph = os.fspath(path)

    def set_params_file(self, path: Text, /) -> None:
        self._source.weights = os.fspath(path)

    def set_model_buffer(self, graph: bytes, size: int, weights: bytes, weights_size: int, /) -> None:
        self._source.set_buffers(graph, size, weights, weights_size)

    def model_dir(self) -> str:
        return self._source.folder

    def prog_file(self) -> str:
        return self._source.graph

    def params_file(self) -> str:
        return self._source.weights

    def model_from_memory(self) -> bool:
        return self._source.buffers is not None

    def set_cpu_math_library_num_threads(self, threads: int, /) -> None:
        self._threads = threads

    def cpu_math_library_num_threads(self) -> int:
        return self._threads

    def enable_mkldnn(self) -> None:
        """Only remembered: Sampan's own kernels run either way."""
        self._has_onednn = True

    def disable_mkldnn(self) -> None:
        self._has_onednn = False

    def mkldnn_enabled(self) -> bool:
        return self._has_onednn

    def enable_mkldnn_bfloat16(self) -> None:
        self._precision = "bf16"

    def enable_mkldnn_int8(self, mkldnn_int8_enabled_op_types: object = ()) -> None:
        """Only remembered: a quantized model runs on int8 kernels either way."""
        self._has_int8 = True

    def mkldnn_int8_enabled(self) -> bool:
        return self._has_int8

    def enable_profile(self) -> None:
        """When the predictor goes, the time of each op on its last inputs is printed."""
        self._profiles = True

    def pass_builder(self) -> SimpleNamespace:
        """Paddle's passes do not exist here."""
        changes = "append_analysis_pass append_pass delete_pass insert_pass set_passes turn_on_debug"
        ignored = dict.fromkeys(changes.split(), returning(None))
        return SimpleNamespace(all_passes=list, analysis_passes=list, debug_string=str, **ignored)

    def summary(self) -> str:
        model = "in memory" if self.model_from_memory() else self.prog_file() or self.model_dir()
        rows = {
            "runtime": f"Sampan {_native.version}",
            "model": model,
            "precision": self._precision,
            "cpu_math_thread": self._threads,
        }
        return "".join(f"{name:<16}{value}\n" for name, value in rows.items())

    def __getattr__(self, name: str) -> Any:
        if "onednn" in name:
            return getattr(self, name.replace("onednn", "mkldnn"))
        for listed, value in ((_IGNORED, None), (_FALSE, False), (_TRUE, True), (_ZERO, 0)):
            if name in listed.split():
                return returning(value)
        if not _REFUSED.search(name):
            raise AttributeError(f"Sampan's Config has no attribute {name!r}")
        return _refusing(f"Config.{name}")


class Tensor:
    """A predictor's input or output. It stays valid from run to run."""

    def __init__(self, slot: Slot) -> None:
        self._slot = slot

    def reshape(self, shape: Sequence[int], /) -> None:
        self._slot.resize(shape)

    def copy_from_cpu(self, data: NDArray[Any]) -> None:
        if not isinstance(data, np.ndarray):
            raise TypeError(f"copy_from_cpu takes a NumPy array, not {type(data).__name__}")
        self._slot.set(data.copy())

    def share_external_data(self, data: Any) -> None:
        """Takes an array or a tensor, and reads it at each run."""
        self._slot.set(_as_array(data))

    def copy_to_cpu(self) -> NDArray[Any]:
        return self._slot.get().copy()

    def shape(self) -> list[int]:
        return list(self._slot.shape)

    def type(self) -> DataType:
        name = self._slot.dtype.name
        return DataType["BFLOAT16" if name == "uint16" else name.upper()]

    def lod(self) -> list[list[int]]:
        return copy.deepcopy(self._slot.lod)

    def set_lod(self, lod: Sequence[Sequence[int]], /) -> None:
        self._slot.set_lod(lod)


def _as_array(data: Any) -> NDArray[Any]:
    return np.asarray(data.numpy() if hasattr(data, "numpy") else data)


class Predictor:
    """Use one on each thread: `clone` shares the weights."""

    def __init__(self, config: Config) -> None:
        threads = _session.threads_for(config._threads) or 1
        self._session = config._source.start(threads=threads, precision=config._precision)
        if config._profiles:
            weakref.finalize(
                self, _print_profile, copy.copy(config._source), self._session, config._precision
            )

    def get_input_names(self) -> list[str]:
        return _session.names(self._session.inputs)

    def get_output_names(self) -> list[str]:
        return _session.names(self._session.outputs)

    def get_input_handle(self, name: str, /) -> Tensor:
        return Tensor(_session.find(self._session.inputs, name))

    def get_output_handle(self, name: str, /) -> Tensor:
        return Tensor(_session.find(self._session.outputs, name))

    def run(self, inputs: Sequence[Any] | None = None) -> list[Any] | None:
        """With a list of arrays or tensors, returns a list of `sampan.Tensor`."""
        session = self._session
        if inputs is None:
            session.run()
            return None
        from .._eager._tensor import tensor

        if len(inputs) != len(session.inputs):
            raise InputError(f"the model takes {self.get_input_names()}, but {len(inputs)} inputs were given")
        for slot, data in zip(session.inputs, inputs, strict=True):
            slot.set(_as_array(data))
        session.run()
        return [tensor(slot.get()) for slot in session.outputs]

    def clone(self) -> Predictor:
        twin = copy.copy(self)
        twin._session = Session(self._session.model)
        return twin

    def try_shrink_memory(self) -> int:
        """Scripts call this after every run, so the plans and the scratch memory are kept."""
        return 0

    def clear_intermediate_tensor(self) -> None:
        """There are none between runs."""


def _print_profile(source: Source, session: Session, precision: str) -> None:
    if any(slot.array is None for slot in session.inputs):
        return
    with source.on_disk() as model, tempfile.TemporaryDirectory() as folder:
        command = ["bench", str(model), "--profile", "--runs=5", f"--precision={precision}"]
        command.append(f"--threads={session.model.threads}")
        for index, slot in enumerate(session.inputs):
            np.save(
                file := os.path.join(folder, f"{index}.npy"), _session.as_type(slot.get(), slot.info.dtype)
            )
            command.append(f"--input={slot.info.name}={file}")
            command += [f"--lod={slot.info.name}={','.join(map(str, level))}" for level in slot.lod]
        sys.stdout.flush()
        _native.run_command(command, str)


class PredictorPool:
    """Predictors that share their weights, one for each thread."""

    def __init__(self, config: Config, size: int = 1, /) -> None:
        if size < 1:
            raise InputError(f"a pool holds at least one predictor, not {size}")
        first = Predictor(config)
        self._predictors = [first, *(first.clone() for _ in range(size - 1))]

    def retrieve(self, index: int, /) -> Predictor:
        return self._predictors[index]

    retrive = retrieve  # As Paddle 2 spelled it.


def create_predictor(config: Config) -> Predictor:
    return Predictor(config)


def get_version() -> str:
    return f"version: {_packages.PADDLE_VERSION}\nruntime: Sampan {_native.version}\n"


def get_num_bytes_of_data_type(dtype: DataType, /) -> int:
    return 2 if dtype == DataType.BFLOAT16 else np.dtype(dtype.name.lower()).itemsize


def get_trt_compile_version() -> tuple[int, int, int]:
    """Zeros, as in a Paddle without TensorRT."""
    return 0, 0, 0


get_trt_runtime_version = get_trt_compile_version


def __getattr__(name: str) -> Any:
    """Scripts import these for branches that run on other devices."""
    if name not in ("XpuConfig", "convert_to_mixed_precision"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _refusing(name)


def install() -> None:
    """Makes `paddle.inference` mean this module from now on, whether or not Paddle is installed.

    Without Paddle, `paddle` also gets what deployment scripts use around a predictor.
    """
    if not _packages.is_installed("paddle"):
        _packages.make_up_paddle()
    _packages.place("paddle.inference", sys.modules[__name__])
