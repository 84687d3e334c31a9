"""Finding and reading the text in pictures."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _arguments, _native
from .._documents import _picture
from .._errors import ModelError
from . import builtin_path

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .._arguments import Path

BUILTIN = "builtin"
SURE_SCORE = 0.9  # Clean print scores over 0.95, and a turned page or an unknown script under 0.85.
_DEFAULTS = {"det": "PaddlePaddle/PP-OCRv5_mobile_det", "rec": "PaddlePaddle/PP-OCRv5_mobile_rec"}


class TextLine(NamedTuple):
    """A line of text. `score` is the mean probability of its characters, and `box` its four corners as
    (x, y), clockwise from the top left."""

    text: str
    score: float
    box: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class TableCell:
    """`row` and `column` are its top left place, from 0; the spans count the places that it covers. `box`
    is its left, top, right and bottom."""

    text: str
    row: int
    column: int
    row_span: int
    column_span: int
    is_header: bool
    box: tuple[float, float, float, float]


@dataclass(frozen=True)
class Table:
    """A table, with its cells row by row. Their text stays text in `html`, a `<table>` element, and in `csv`,
    where what a spreadsheet would take for a formula has an apostrophe before it."""

    box: tuple[float, float, float, float]
    rows: int
    columns: int
    cells: list[TableCell]
    html: str
    csv: str


@dataclass(frozen=True)
class Page:
    """All that was read in a picture. Boxes refer to `pixels`: the picture in RGB, once it has been turned
    anticlockwise by `rotation` degrees and unwarped."""

    pixels: NDArray[np.uint8]
    rotation: int
    lines: list[TextLine]
    tables: list[Table]


def default_models(stages: list[str]) -> dict[str, tuple[str, str]]:
    """Each stage's name and folder: the hub's model, which this downloads, or else the built-in for all."""
    from .. import _hub

    models = {}
    for stage in stages:
        try:
            models[stage] = _DEFAULTS[stage], _hub.fetch(_DEFAULTS[stage])
        except ModelError as error:
            import logging

            logging.getLogger("sampan").warning(
                "sampan: using the built-in %s, for printed English only, in place of %s: %s",
                "models" if len(stages) > 1 else "model",
                _DEFAULTS[stage],
                error,
            )
            return {each: (BUILTIN, builtin_path(each)) for each in stages}
    return models


def _meant(name: Path) -> str:
    """Advice for the names that are typed for a model and are none."""
    if name == BUILTIN:
        return "; only det and rec have built-in models"
    is_official = isinstance(name, str) and re.fullmatch(r"(\w+_)?PP-[\w-]+|SLANet\w*|UVDoc", name)
    return f"; on the hub, its name would be PaddlePaddle/{name!s}" if is_official else ""


def load(options: _native.Options, **named: Path | None) -> _native.Ocr:
    """Loads from the arguments of `OCR` as the user gave them."""
    paths: dict[str, Path] = {}
    for what, path in named.items():
        if path is None:
            continue
        _arguments.path(what, path)
        if path == BUILTIN and what in _DEFAULTS:
            paths[what] = builtin_path(what)
            continue
        paths[what] = path if what.endswith("dictionary") else _arguments.locate(path)
        # Said now, so that a mistyped path does not wait for the other models to download.
        if not _arguments.may_exist(paths[what]):
            raise ModelError(f"{os.fsdecode(path)}: there is no such file or folder{_meant(path)}")
    if unnamed := [stage for stage in _DEFAULTS if stage not in paths]:
        paths |= {stage: folder for stage, (_, folder) in default_models(unnamed).items()}
    return _native.load_ocr(paths, options)


def records(lines: list[TextLine]) -> list[dict[str, Any]]:
    """As JSON and Parquet have them."""
    return [line._replace(score=round(line.score, 5))._asdict() for line in lines]


def read_page(ocr: _native.Ocr, picture: _picture.Picture) -> Page:
    pixels = _picture.rgb(picture)
    corrected, rotation, lines, tables = ocr.read_page(pixels)
    return Page(
        pixels if corrected is None else corrected,
        rotation,
        [TextLine(*fields) for fields in lines],
        [
            Table(box, rows, columns, [TableCell(*fields) for fields in cells], html, csv)
            for box, rows, columns, cells, html, csv in tables
        ],
    )


class OCR:
    """Reads text with PaddleOCR's models. Any number of threads may call it at once.

    A model is a folder, a .tar, a graph file or a name on the Hugging Face hub. `det` and `rec` may also be
    "builtin", a small pair for printed English. Left out, they are PP-OCRv5 mobile from the hub; if that
    cannot be had, a warning says so and the built-in pair stands in.

    Args:
        det: The model that finds lines.
        rec: The model that reads a line.
        cls: A model that tells which lines are upside down. Without one, none is turned.
        dictionary: A file of the recognizer's characters, one a line. Needed if it has no inference.yml.
        orientation: A model that tells which way up a page is, such as PP-LCNet_x1_0_doc_ori.
        unwarp: A model that flattens a bent page: UVDoc.
        table: A model that finds the cells of a table, for `page`: SLANet, SLANet_plus or SLANeXt.
        table_dictionary: A file of its tokens. Needed if it has no inference.yml, and not the usual 48.
        layout: A model that finds the tables on a page. Without one, the whole picture is taken for a table.
        options: Those of `sampan.load`, such as `threads`. They apply to each model.
    """

    __module__ = "sampan"

    def __init__(
        self,
        det: Path | None = None,
        rec: Path | None = None,
        cls: Path | None = None,
        dictionary: Path | None = None,
        *,
        orientation: Path | None = None,
        unwarp: Path | None = None,
        table: Path | None = None,
        table_dictionary: Path | None = None,
        layout: Path | None = None,
        **options: Any,
    ) -> None:
        if "lang" in options:  # PaddleOCR's argument.
            raise TypeError(
                'OCR has no lang: name its model, as in rec="PaddlePaddle/korean_PP-OCRv5_mobile_rec"'
            )
        self._native = load(
            _arguments.options(**options),
            det=det,
            rec=rec,
            cls=cls,
            dictionary=dictionary,
            orientation=orientation,
            unwarp=unwarp,
            table=table,
            table_dictionary=table_dictionary,
            layout=layout,
        )

    def __call__(self, picture: _picture.Picture) -> list[TextLine]:
        """Returns the lines from top to bottom, and within a row from left to right.

        Args:
            picture: A file's path or its bytes, a PIL image, or an array [height, width] or
                [height, width, channels] that is grey, RGB or RGBA. For OpenCV's BGR, pass `bgr[..., ::-1]`.
                A file of several pages is refused: take them from `sampan.pages`.
        """
        return [TextLine(*fields) for fields in self._native.read(_picture.rgb(picture))]

    def page(self, picture: _picture.Picture) -> Page:
        """The lines, with the tables and the corrected picture that the boxes refer to."""
        return read_page(self._native, picture)

    def release_scratch(self) -> None:
        """Frees the scratch memory that is kept between pictures."""
        self._native.release_scratch()
