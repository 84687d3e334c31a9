"""Sampan runs PaddlePaddle models from the files that Paddle saves, and the same operators one by one."""

from typing import TYPE_CHECKING

from ._devices import DeviceCache
from ._errors import Error, InputError, MemoryError, ModelError, UnsupportedError
from ._model import Model, TensorInfo, load
from ._native import version as __version__

if TYPE_CHECKING:
    from . import compat, io, jit, metric, nn, ops, optimizer, static
    from ._documents._pages import pages
    from ._eager._as_paddle import *  # noqa: F403
    from ._eager._grad_mode import (
        get_device,
        get_num_threads,
        is_grad_enabled,
        no_grad,
        seed,
        set_device,
        set_num_threads,
    )
    from ._eager._state import load_state, save
    from ._eager._tensor import Tensor, from_dlpack, tensor, to_tensor
    from ._optimize._opt import LayerReport, QuantizationReport, opt
    from ._vision._drawing import draw
    from ._vision._ocr import OCR, Page, Table, TableCell, TextLine
    from ._vision._tasks import Classification, Classifier, Detection, Detector, Segmentation, Segmenter
    from .nn._layer import ParamAttr
else:
    # These would slow the start of every program that only runs models, so they load when first used.
    _SUBMODULES = ("compat", "io", "jit", "metric", "nn", "ops", "optimizer", "static")
    _HOMES = {
        "_documents._pages": "pages",
        "_eager._grad_mode": "get_device get_num_threads is_grad_enabled no_grad seed set_device "
        "set_num_threads",
        "_eager._state": "load_state save",
        "_eager._tensor": "Tensor from_dlpack tensor to_tensor",
        "_optimize._opt": "LayerReport QuantizationReport opt",
        "_vision._drawing": "draw",
        "_vision._ocr": "OCR Page Table TableCell TextLine",
        "_vision._tasks": "Classification Classifier Detection Detector Segmentation Segmenter",
        "nn._layer": "ParamAttr",
    }

    def _find(name):
        from importlib import import_module

        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f".{home}", __name__), name)
        # Paddle's own top-level names, for `import sampan as paddle`.
        paddle = {} if name.startswith("_") else import_module("._eager._as_paddle", __name__).NAMES
        if name not in paddle:
            raise AttributeError(f"module 'sampan' has no attribute {name!r}")
        return paddle[name]

    def __getattr__(name):
        return globals().setdefault(name, _find(name))

    def __dir__():
        return __all__


__all__ = [
    "OCR",
    "Classification",
    "Classifier",
    "Detection",
    "Detector",
    "DeviceCache",
    "Error",
    "InputError",
    "LayerReport",
    "MemoryError",
    "Model",
    "ModelError",
    "Page",
    "ParamAttr",
    "QuantizationReport",
    "Segmentation",
    "Segmenter",
    "Table",
    "TableCell",
    "Tensor",
    "TensorInfo",
    "TextLine",
    "UnsupportedError",
    "__version__",
    "compat",
    "draw",
    "from_dlpack",
    "get_device",
    "get_num_threads",
    "io",
    "is_grad_enabled",
    "jit",
    "load",
    "load_state",
    "metric",
    "nn",
    "no_grad",
    "ops",
    "opt",
    "optimizer",
    "pages",
    "save",
    "seed",
    "set_device",
    "set_num_threads",
    "static",
    "tensor",
    "to_tensor",
]
