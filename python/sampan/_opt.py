"""Optimizing a model ahead of time."""

from __future__ import annotations

import os
import warnings

from . import _arguments, _native
from ._errors import InputError


def opt(model: _arguments.Path, output: _arguments.Path, *, sparse: bool = False) -> None:
    """Optimizes a model and writes it, as `sampan opt` does.

    Args:
        model: A model's folder, its graph file, a `.sampan` file, or a name on the Hugging Face hub.
        output: NAME.sampan, or NAME.json for Paddle files that Netron shows.
        sparse: Lets the CPU use sparse kernels for the layers that they make faster.
    """
    for name, path in (("model", model), ("output", output)):
        if not isinstance(path, (str, bytes, os.PathLike)):
            raise InputError(f"{name} must be a path, not {type(path).__name__}")
    recipe = _native.Recipe()
    recipe.sparse = bool(sparse)
    if warning := _native.opt(_arguments.locate(model), output, recipe):
        warnings.warn(warning, stacklevel=2)
