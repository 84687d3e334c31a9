"""Searchable PDFs: the pages as they were, with the text that was read laid invisibly over them."""

from __future__ import annotations

import ctypes
import io
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pypdfium2

from . import _files, _pages, _pdf_page, _picture
from ._errors import Error, InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._batch import Batch, Page
    from ._finding import Found
    from ._ocr import TextLine

_LONGEST_SIDE = 14400  # Points. Viewers refuse larger pages.


class SearchablePdfs:
    """What `--pdf` writes: all pages to NAME.pdf, or one PDF for each file into a folder."""

    def __init__(self, batch: Batch, target: str) -> None:
        self._batch, self._target = batch, target
        self._is_one = target.lower().endswith(".pdf") and not os.path.isdir(target)
        if self._is_one and not batch.claim(target):
            raise Error(f"{target} is one of the inputs, and is not replaced: give --pdf another name")
        _files.check_writable(Path(target).parent if self._is_one else Path(target))
        self._pdf: Any = None
        self._first: int | None = None  # Where the pages of the PDF that is being read begin.

    def add(self, page: Page, lines: Sequence[TextLine]) -> None:
        try:
            if isinstance(page.document, _pages.Pdf):
                with closing(self._original(page)) as original:
                    self._overlay(original, page.pixels, lines)
            else:
                self._append(_picture_page(page, lines))
        except pypdfium2.PdfiumError as error:
            raise InputError(f"it cannot be copied into a PDF: {error}") from None

    def end_file(self, file: Found) -> None:
        self._first = None
        if not self._is_one and self._pdf is not None:
            self._save(self._batch.free_path(self._target, file, "_ocr", ".pdf"))

    def end(self) -> None:
        if self._pdf is not None:
            self._save(Path(self._target))

    def _append(self, contents: bytes) -> int:
        """Returns where the new pages begin. The first PDF is kept whole, with its outline and forms."""
        pdf = pypdfium2.PdfDocument(contents)
        if self._pdf is None:
            self._pdf = pdf
            return 0
        with closing(pdf):
            first = len(self._pdf)
            self._pdf.import_pages(pdf)
            return first

    def _original(self, page: Page) -> Any:
        if self._first is None:
            self._first = self._append(page.document.contents())
        return self._pdf[self._first + page.number - 1]

    def _overlay(self, original: Any, pixels: NDArray[np.uint8], lines: Sequence[TextLine]) -> None:
        size = pixels.shape[1], pixels.shape[0]
        corner, right, below = (
            _on_page(original, size, *pixel) for pixel in [(0, 0), (size[0], 0), (0, size[1])]
        )
        with closing(original.get_textpage()) as text:
            axes = np.array([(right - corner) / size[0], (below - corner) / size[1]])
            lines = [line for line in lines if not _is_there(text, line.text, corner + line.box @ axes)]
        if not lines:
            return
        points = original.get_size()
        with closing(pypdfium2.PdfDocument(_pdf_page.page(lines, size, points))) as layer:
            with closing(layer.page_as_xobject(0, self._pdf)) as form:
                placed = form.as_pageobject()
            matrix = *(right - corner) / points[0], *(corner - below) / points[1], *below
            placed.transform(pypdfium2.PdfMatrix(*matrix))
            original.insert_obj(placed)
            original.gen_content()

    def _save(self, path: Path) -> None:
        with closing(self._pdf) as pdf:
            self._pdf = None
            # An error inside PDFium's callback would be lost, so the file is written from here.
            contents = io.BytesIO()
            pdf.save(contents)
        with _files.replacing(path) as file:
            file.write(contents.getbuffer())


def _on_page(page: Any, size: tuple[int, int], x: int, y: int) -> NDArray[np.float64]:
    """A pixel's place in the coordinates of a page, which may be cropped and turned."""
    place = ctypes.c_double(), ctypes.c_double()
    pypdfium2.raw.FPDF_DeviceToPage(page, 0, 0, *size, 0, x, y, *place)
    return np.array([coordinate.value for coordinate in place])


def _is_there(text_page: Any, text: str, corners: NDArray[np.float64]) -> bool:
    """Whether the page has this line as text already, so that a search would find it twice."""
    present = text_page.get_text_bounded(*corners.min(axis=0), *corners.max(axis=0))
    return 2 * sum(character in present for character in text) >= len(text)


def _picture_page(page: Page, lines: Sequence[TextLine]) -> bytes:
    document = page.document
    assert isinstance(document, _pages.Pictures)
    image = document.image
    if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
        backdrop = _pdf_page.jpeg_backdrop(image, document.contents(), _picture.orientation(image))
    else:
        backdrop = _pdf_page.lossless_backdrop(page.pixels)
    size = page.pixels.shape[1], page.pixels.shape[0]
    points = np.divide(size, document.dpi()) * _pages.POINTS_PER_INCH
    points *= min(1, _LONGEST_SIDE / points.max())
    return _pdf_page.page(lines, size, (points[0], points[1]), backdrop)
