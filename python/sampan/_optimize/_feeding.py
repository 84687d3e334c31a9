"""From a picture to the inputs of a model of any kind, for quantizing and for evaluating it."""

from __future__ import annotations

import json
import logging
import os
import tempfile
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _arguments, _model, _native
from .._errors import InputError
from .._vision import _ocr

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Pixels = NDArray[np.uint8]

# What PaddleOCR gives a recognizer, and the longest side that it gives a detector.
_LINE_HEIGHT, _LINE_WIDTH = 48, 320
_TILE = 960


def _preparation(model: _arguments.Path, steps: list[dict[str, Any]]) -> _native.Preparation:
    """By the steps that PaddleOCR would list in an inference.yml. JSON is YAML too."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "inference.yml")
        with open(path, "w", encoding="utf-8") as file:
            json.dump({"PreProcess": {"transform_ops": [{"DecodeImage": {"img_mode": "BGR"}}, *steps]}}, file)
        return _native.load_preparation(model, path)


class Feeder:
    """Prepares pictures as the model's settings say, or else as is usual for a model of its shape."""

    def __init__(self, model: _arguments.Path, settings: _arguments.Path) -> None:
        loaded = _model.load(model, threads=1)
        self._preparation = _native.load_preparation(model, settings)
        # Each page is read several times, but its lines are found once.
        self._boxes: dict[tuple[str, int], list[tuple[tuple[int, int], ...]]] = {}
        is_simple = len(loaded.inputs) == len(loaded.outputs) == 1
        height, width = loaded.inputs[0].shape[-2:] if is_simple else (None, None)
        result = loaded.outputs[0].shape if is_simple else ()
        self._reads_lines = len(result) == 3 and (height or 0) <= 64
        self._finds_lines = len(result) == 4 and result[1] == 1 and height is width is None
        if self._preparation.has_settings:
            return
        if self._reads_lines:
            role, shape = "PaddleOCR's recognizers", [3, height or _LINE_HEIGHT, width or _LINE_WIDTH]
            self._preparation = _preparation(model, [{"RecResizeImg": {"image_shape": shape}}])
        elif self._finds_lines:
            role, size = "PaddleOCR's detectors", {"DetResizeForTest": {"resize_long": _TILE}}
            self._preparation = _preparation(model, [size, {"NormalizeImage": None}])
        # Two classes on a strip may be PaddleOCR's test of which way up a line is, which has other numbers.
        elif len(result) == 2 and height == width and (height is not None or result[1] != 2):
            role = "ImageNet's classifiers"
        else:
            raise InputError(
                f"{os.fsdecode(model)} has no inference.yml, infer_cfg.yml or deploy.yaml that says how to "
                "prepare a picture: name such a file as the settings, or give ready inputs as .npy files"
            )
        logging.getLogger("sampan").warning(
            "sampan: %s has no settings, so pictures are prepared as for %s", os.fsdecode(model), role
        )

    def feed(self, pixels: Pixels, name: str) -> dict[str, NDArray[Any]]:
        try:
            return self._preparation.feed(np.ascontiguousarray(pixels))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def samples(self, pixels: Pixels, name: str) -> list[dict[str, NDArray[Any]]]:
        """The inputs that the picture would lead to in use."""
        parts = [pixels]
        if self._reads_lines:
            parts = [piece for line in self._lines(pixels, name) for piece in _pieces(line)]
        # OCR sees a page at its own size, which the detector's settings would shrink.
        elif self._finds_lines and max(pixels.shape) > _TILE:
            top, left = (max(0, side - _TILE) // 4 for side in pixels.shape[:2])
            parts.append(pixels[top : top + _TILE, left : left + _TILE])
        return [self.feed(part, name) for part in parts]

    @cached_property
    def _finder(self) -> _ocr.OCR:
        return _ocr.OCR(det="builtin", rec="builtin", threads=1)

    def _lines(self, pixels: Pixels, name: str) -> list[Pixels]:
        """The lines on a page, or the picture itself if it is one line."""
        height, width, _ = pixels.shape
        if height <= 2 * _LINE_HEIGHT or width >= 8 * height:
            return [pixels]
        key = (name, hash(pixels.tobytes()))
        if key not in self._boxes:
            self._boxes[key] = [line.box for line in self._finder(pixels)]
        corners = [(np.min(box, axis=0), np.max(box, axis=0)) for box in self._boxes[key]]
        lines = [pixels[top:bottom, left:right] for (left, top), (right, bottom) in corners]
        return [line for line in lines if line.size > 0] or [pixels]


def _pieces(line: Pixels) -> list[Pixels]:
    """A long line in parts that fit a recognizer's usual input without being squeezed."""
    height, width, _ = line.shape
    return np.array_split(line, -(-width * _LINE_HEIGHT // (height * _LINE_WIDTH)), axis=1)
