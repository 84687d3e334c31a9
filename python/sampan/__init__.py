"""Sampan runs PaddlePaddle models from the files that Paddle saves."""

from typing import TYPE_CHECKING

from ._errors import Error, InputError, MemoryError, ModelError, UnsupportedError
from ._model import Model, TensorInfo, load
from ._native import version as __version__

if TYPE_CHECKING:
    from ._ocr import OCR, TextLine
else:

    def __getattr__(name):
        # OCR needs Pillow, whose import would slow the start of every program that only runs models.
        if name not in ("OCR", "TextLine"):
            raise AttributeError(f"module 'sampan' has no attribute {name!r}")
        from . import _ocr

        return getattr(_ocr, name)


__all__ = [
    "OCR",
    "Error",
    "InputError",
    "MemoryError",
    "Model",
    "ModelError",
    "TensorInfo",
    "TextLine",
    "UnsupportedError",
    "__version__",
    "load",
]
