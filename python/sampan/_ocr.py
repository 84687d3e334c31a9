"""Finding and reading the text in pictures."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _arguments, _native, _picture
from ._errors import InputError, ModelError

if TYPE_CHECKING:
    from ._arguments import Path

_BUILTIN = "builtin"
_DEFAULTS = {"det": "PaddlePaddle/PP-OCRv5_mobile_det", "rec": "PaddlePaddle/PP-OCRv5_mobile_rec"}


class TextLine(NamedTuple):
    """A line of text. `score` is the mean probability of its characters, and `box` its four corners as
    (x, y), clockwise from the top left."""

    text: str
    score: float
    box: tuple[tuple[int, int], ...]


def _builtin(stage: str) -> str:
    return os.path.join(os.path.dirname(__file__), _BUILTIN, stage)


def _defaults(stages: list[str]) -> dict[str, Path]:
    """The hub's models for these stages, or else the built-in ones."""
    from . import _hub

    folders: dict[str, Path] = {}
    for stage in stages:
        try:
            folders[stage] = _hub.fetch(_DEFAULTS[stage])
        except ModelError as error:
            import logging

            logging.getLogger("sampan").warning(
                "sampan: using the built-in %s, for printed English only, in place of %s: %s",
                "models" if len(stages) > 1 else "model",
                _DEFAULTS[stage],
                error,
            )
            return {stage: _builtin(stage) for stage in stages}
    return folders


def load(options: _native.Options, **named: Path | None) -> _native.Ocr:
    """Loads from `det`, `rec`, `cls` and `dictionary` as the user gave them."""
    paths: dict[str, Path] = {"cls": "", "dictionary": ""}
    for what, path in named.items():
        if path is None:
            continue
        if not isinstance(path, (str, bytes, os.PathLike)) or not os.fspath(path):
            raise InputError(f"{what} must be a path or a name, not {path!r:.80}")
        if path == _BUILTIN and what in _DEFAULTS:
            paths[what] = _builtin(what)
            continue
        paths[what] = path if what == "dictionary" else _arguments.locate(path)
        # Said now, so that a mistyped path does not wait for the other models to download.
        if not _arguments.may_exist(paths[what]):
            raise ModelError(f"{os.fsdecode(path)}: there is no such file or folder")
    if unnamed := [stage for stage in _DEFAULTS if stage not in paths]:
        paths |= _defaults(unnamed)
    return _native.load_ocr(paths["det"], paths["rec"], paths["cls"], paths["dictionary"], options)


def read(ocr: _native.Ocr, picture: _picture.Picture) -> list[TextLine]:
    return [TextLine(*fields) for fields in ocr.read(_picture.rgb(picture))]


class OCR:
    """Reads text with PaddleOCR's models. Any number of threads may call it at once.

    A model is a folder, a graph file or a name on the Hugging Face hub. `det` and `rec` may also be
    "builtin", a small pair for printed English. Left out, they are PP-OCRv5 mobile from the hub; if that
    cannot be had, a warning says so and the built-in pair stands in.

    Args:
        det: The model that finds lines.
        rec: The model that reads a line.
        cls: A model that tells which lines are upside down. Without one, none is turned.
        dictionary: A file of the recognizer's characters, one a line. Needed if it has no inference.yml.
        options: Those of `sampan.load`, such as `threads`. They apply to each model.
    """

    __module__ = "sampan"

    def __init__(
        self,
        det: Path | None = None,
        rec: Path | None = None,
        cls: Path | None = None,
        dictionary: Path | None = None,
        **options: Any,
    ) -> None:
        self._native = load(_arguments.options(**options), det=det, rec=rec, cls=cls, dictionary=dictionary)

    def __call__(self, picture: _picture.Picture) -> list[TextLine]:
        """Returns the lines from top to bottom, and within a row from left to right.

        Args:
            picture: A file's path or its bytes, a PIL image, or an array [height, width] or
                [height, width, channels] that is grey, RGB or RGBA. For OpenCV's BGR, pass `bgr[..., ::-1]`.
        """
        return read(self._native, picture)

    def release_scratch(self) -> None:
        """Frees the scratch memory that is kept between pictures."""
        self._native.release_scratch()
