"""Sampan runs PaddlePaddle models from the files that Paddle saves."""

from ._errors import Error, InputError, MemoryError, ModelError, UnsupportedError
from ._model import Model, TensorInfo, load
from ._native import version as __version__

__all__ = [
    "Error",
    "InputError",
    "MemoryError",
    "Model",
    "ModelError",
    "TensorInfo",
    "UnsupportedError",
    "__version__",
    "load",
]
