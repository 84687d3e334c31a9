"""Runs PaddleOCR 3.7 and PaddleX on Sampan. They have no entry point for engines, so this uses internals."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _arguments
from .._errors import InputError, UnsupportedError
from . import _session

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["install"]

_NAME, _REPLACED = "sampan", "paddle_static"


class _Runner:
    def __init__(self, folder: Path, settings: dict[str, Any], options: dict[str, Any]) -> None:
        if (device := settings.get("device_type", "cpu")) != "cpu" and "device" not in options:
            warnings.warn(f"Sampan runs PaddleOCR's models on the CPU, not on the {device}", stacklevel=1)
        defaults = {
            "threads": _session.threads_for(settings.get("cpu_threads")),
            "precision": "bf16" if settings.get("run_mode") == "mkldnn_bf16" else "fp32",
        }
        self.model = _session.Source(str(folder)).load(**defaults | options)
        self._inputs = sorted(self.model.inputs, key=lambda info: info.name)

    def __call__(self, x: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        """`x` is in the order of the inputs' names."""
        if len(x) != len(self._inputs):
            raise InputError(f"the model takes {len(self._inputs)} inputs, not {len(x)}")
        pairs = zip(self._inputs, x, strict=True)
        return self.model.run(
            {info.name: _session.as_declared(np.asarray(data), info) for info, data in pairs}
        )

    def close(self) -> None:
        self.model.release_scratch()


def install(**options: Any) -> None:
    """Makes the pipelines that are built from now on run on Sampan where they would use Paddle Inference.

    Args:
        options: Those of `sampan.load`. They override the pipeline's, such as `cpu_threads`.
    """
    _arguments.options(**options)
    import paddleocr

    try:
        from paddleocr._common_args import SUPPORTED_INFERENCE_ENGINE_LIST as allowed
        from paddlex.inference import models
        from paddlex.inference.models.bindings.registry import default_registry
        from paddlex.inference.models.engines.paddle import PaddleStaticEngine
        from paddlex.inference.models.runners.inference_runner import InferenceRunner
    except ImportError as error:
        version = getattr(paddleocr, "__version__", "")
        raise UnsupportedError(f"Sampan works with PaddleOCR 3.7, and not with {version}: {error}") from None

    class Runner(_Runner, InferenceRunner):  # type: ignore[misc]
        pass

    engines = models.InferenceEngine.all()
    engines.pop(_NAME, None)

    class Engine(PaddleStaticEngine):  # type: ignore[misc]
        entities = _NAME  # Defining the class registers it.

        def ensure_environment(self) -> None:
            """Paddle is not needed."""

        def validate_runner(self, runner: object) -> None:
            """Paddle's engine takes only its own."""

        def get_default_runner_builder(self) -> Callable[..., Runner]:
            return lambda *, model_dir, engine_config, **rest: Runner(model_dir, engine_config, options)

    engines[_REPLACED] = Engine
    for bindings in default_registry._registry.values():
        if _REPLACED in bindings:
            bindings[_NAME] = bindings[_REPLACED]
    if _NAME not in allowed:
        allowed.append(_NAME)
    models._get_inference_engine.cache_clear()
    models._engine_config_bucket_key_allowlist.cache_clear()
