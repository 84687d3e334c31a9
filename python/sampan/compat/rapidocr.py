"""Runs RapidOCR 3.10 on Sampan. It has no entry point for engines, so this uses internals."""

from __future__ import annotations

import dataclasses
import functools
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import _arguments
from .._errors import ModelError, UnsupportedError
from . import _session

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["install"]

_FILES = ("inference.json", "inference.pdmodel", "inference.pdiparams", "inference.yml")
_DEVICE_SETTINGS = ("use_cuda", "use_dml", "use_cann", "use_coreml", "use_npu")
_THREAD_SETTINGS = ("cpu_math_library_num_threads", "intra_op_num_threads")


class _Stage:
    """One stage's model. `cfg` is that stage's section of RapidOCR's settings."""

    def __init__(self, cfg: Any, options: dict[str, Any]) -> None:
        devices = [name.removeprefix("use_") for name in _DEVICE_SETTINGS if cfg.engine_cfg.get(name)]
        if devices and "device" not in options:
            warnings.warn(f"Sampan runs RapidOCR's models on the CPU, not with {devices[0]}", stacklevel=1)
        named = cfg.get("model_dir") or cfg.get("model_path")
        self._path = Path(named) if named else _download(cfg)
        asked = max(section.get(name) or 0 for section in (cfg, cfg.engine_cfg) for name in _THREAD_SETTINGS)
        defaults = {"threads": _session.threads_for(asked)}
        self.model = _session.Source(str(self._path)).load(**defaults | options)
        self._has_dictionary = bool(cfg.get("rec_keys_path"))

    def __call__(self, input_content: NDArray[Any]) -> NDArray[Any]:
        return self.model.run(input_content)[0]

    def have_key(self, key: str = "character") -> bool:
        """If not, RapidOCR reads the dictionary that the user named, or downloads one."""
        return not self._has_dictionary and bool(self._characters)

    def get_character_list(self, key: str = "character") -> list[str]:
        return list(self._characters)

    def get_dict_key_url(self, file_info: Any) -> Any:
        return _listing(file_info).get("dict_url")

    @functools.cached_property
    def _characters(self) -> list[str]:
        import yaml

        file = (self._path if self._path.is_dir() else self._path.parent) / "inference.yml"
        if not file.is_file():
            return []
        # Every value stays a string, so that an entry such as 0 or ~ is a character.
        settings = yaml.load(file.read_bytes(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        return list(settings.get("PostProcess", {}).get("character_dict", []))


def _listing(wanted: Any) -> Any:
    """RapidOCR's entry for the Paddle form of a model. `wanted` names its version, language and size."""
    from rapidocr import EngineType
    from rapidocr.inference_engine.base import FileInfo, InferSession

    fields = {field.name: getattr(wanted, field.name) for field in dataclasses.fields(FileInfo)}
    return InferSession.get_model_url(FileInfo(**fields | {"engine_type": EngineType.PADDLE}))


def _download(cfg: Any) -> Path:
    """Into the folder where RapidOCR's Paddle engine would keep the model."""
    from rapidocr.utils.download_file import DownloadFile, DownloadFileInput
    from rapidocr.utils.log import logger

    listing = _listing(cfg)
    url = listing["model_dir"]
    folder = Path(cfg.model_root_dir, url.rpartition("/")[2])
    try:
        for name in _FILES:
            if name in listing:
                DownloadFile.run(DownloadFileInput(f"{url}/{name}", folder / name, logger, listing[name]))
    except Exception as error:  # RapidOCR's own, or those of its HTTP library.
        setting = f"{cfg.task_type.value.title()}.model_dir"
        raise ModelError(
            f"Sampan needs the Paddle form of {folder.name}, which cannot be downloaded ({error}): "
            f"name a folder that holds it in {setting}"
        ) from None
    return folder


def install(**options: Any) -> None:
    """Makes RapidOCR run on Sampan from now on, in place of its default engine and of Paddle.

    Args:
        options: Those of `sampan.load`. They override RapidOCR's settings.
    """
    _arguments.options(**options)
    import rapidocr

    try:
        from rapidocr.inference_engine.base import get_engine as original

        stages = [import_module(f"rapidocr.ch_ppocr_{stage}.main") for stage in ("det", "cls", "rec")]
        replaced = (rapidocr.EngineType.ONNXRUNTIME, rapidocr.EngineType.PADDLE)
    except (ImportError, AttributeError) as error:
        raise UnsupportedError(
            f"Sampan works with RapidOCR 3.10, and not with this version: {error}"
        ) from None

    def start(cfg: Any) -> Any:
        is_onnx = str(cfg.get("model_path")).lower().endswith(".onnx") and not cfg.get("model_dir")
        if cfg.engine_type == rapidocr.EngineType.ONNXRUNTIME and (is_onnx or cfg.get("session") is not None):
            warnings.warn(
                f"Sampan reads no ONNX, so ONNX Runtime runs the {cfg.task_type.value} model", stacklevel=1
            )
            return original(cfg.engine_type)(cfg)
        return _Stage(cfg, options)

    def get_engine(engine_type: object) -> Callable[[Any], Any]:
        return start if engine_type in replaced else original(engine_type)

    for stage in stages:
        vars(stage)["get_engine"] = get_engine
