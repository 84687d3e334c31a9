"""Runs PaddleOCR 3.7 and PaddleX on Sampan. They have no entry point for engines, so this uses internals."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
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
    """One model of a pipeline. `settings` is its engine's config, and `options` are those of `install`."""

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
            {info.name: _session.as_type(np.asarray(data), info.dtype) for info, data in pairs}
        )

    def close(self) -> None:
        self.model.release_scratch()


def install(**options: Any) -> None:
    """Makes the pipelines that are built from now on run on Sampan where they would use Paddle Inference.

    Args:
        options: Those of `sampan.load`. They override the pipeline's, such as `cpu_threads`.
    """
    _arguments.options(**options)
    try:
        if find_spec("paddleocr") is not None:  # PaddleX may be installed alone.
            _allow_the_name_in_paddleocr()
        _register_with_paddlex(options)
    except (ImportError, AttributeError) as error:
        raise UnsupportedError(
            f"this needs PaddleOCR 3.7 or PaddleX 3.7 ({error}); "
            "for PaddleOCR 2, call sampan.compat.inference.install() instead"
        ) from None


def _allow_the_name_in_paddleocr() -> None:
    """Lets `engine="sampan"` through, with the settings that PaddleOCR prepares only for its own engine."""
    common = import_module("paddleocr._common_args")

    def prepare(model_name: str | None, arguments: dict[str, Any]) -> Any:
        engine = arguments["engine"]
        usual = arguments | {"engine": _REPLACED} if engine == _NAME else arguments
        return common.prepare_common_init_args(model_name, usual) | {"engine": engine}

    if _NAME not in common.SUPPORTED_INFERENCE_ENGINE_LIST:
        common.SUPPORTED_INFERENCE_ENGINE_LIST.append(_NAME)
    for kind in ("models", "pipelines"):
        vars(import_module(f"paddleocr._{kind}.base"))["prepare_common_init_args"] = prepare


def _register_with_paddlex(options: dict[str, Any]) -> None:
    """Under Sampan's name, and in the place of Paddle Inference."""
    from paddlex.inference import models
    from paddlex.inference.models.bindings.registry import default_registry
    from paddlex.inference.models.engines.paddle import PaddleStaticEngine
    from paddlex.inference.models.runners.inference_runner import InferenceRunner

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
    models._get_inference_engine.cache_clear()
    models._engine_config_bucket_key_allowlist.cache_clear()
