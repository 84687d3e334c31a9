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
    _LAZY = {
        "_vision._drawing": ("draw",),
        "_vision._ocr": ("OCR", "Page", "Table", "TableCell", "TextLine"),
        "_vision._tasks": (
            "Classification",
            "Classifier",
            "Detection",
            "Detector",
            "Segmentation",
            "Segmenter",
        ),
        "_optimize._opt": ("LayerReport", "QuantizationReport", "opt"),
        "_documents._pages": ("pages",),
        "_eager._tensor": ("Tensor", "from_dlpack", "tensor", "to_tensor"),
        "_eager._grad_mode": (
            "get_device",
            "get_num_threads",
            "is_grad_enabled",
            "no_grad",
            "seed",
            "set_device",
            "set_num_threads",
        ),
        "compat": ("compat",),
        "io": ("io",),
        "jit": ("jit",),
        "metric": ("metric",),
        "static": ("static",),
        "nn._layer": ("ParamAttr",),
        "nn": ("nn",),
        "ops": ("ops",),
        "optimizer": ("optimizer",),
        "_eager._state": ("load_state", "save"),
    }

    def __getattr__(name):
        from importlib import import_module

        for home, names in _LAZY.items():
            if name in names:
                module = import_module(f".{home}", __name__)
                globals()[name] = module if name == home else getattr(module, name)
                return globals()[name]
        if (
            not name.startswith("_")
            and name in (paddle := import_module("._eager._as_paddle", __name__)).NAMES
        ):
            globals()[name] = paddle.NAMES[name]
            return globals()[name]
        raise AttributeError(f"module 'sampan' has no attribute {name!r}")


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
