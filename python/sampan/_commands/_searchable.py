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

from .. import _files
from .._documents import _pages, _pdf_page, _pixels
from .._errors import Error, InputError
from .._vision import _ocr
from ._batch import Batch, Page, save

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._documents._finding import Found

_LONGEST_SIDE = 14400  # Points. Viewers refuse larger pages.
_MARK, _TAIL_BYTES = b"%Sampan\r\n", 64  # A comment in the last bytes of each PDF that is written.


class SearchablePdfs:
    """What `--pdf` writes: all pages to NAME.pdf, or one PDF for each file into a folder."""

    def __init__(self, batch: Batch, target: str) -> None:
        self._batch, self._target = batch, target
        self._is_one = target.lower().endswith(".pdf") and not os.path.isdir(target)
        if self._is_one and not batch.claim(target):
            raise Error(f"{target} is one of the inputs, and is not replaced: give --pdf another name")
        # The first file of `--pdf *.pdf` is meant as an input. An empty one is what mktemp leaves.
        if self._is_one and os.path.isfile(target) and os.path.getsize(target) and not _is_ours(target):
            raise Error(f"--pdf names the output, and would replace {target}: delete it or give another name")
        if not self._is_one:
            batch.leave_out(target, "_ocr", ".pdf", _is_ours)
        _files.check_writable(Path(target).parent if self._is_one else Path(target))
        self._pdf: Any = None
        self._first: int | None = None  # Where the pages of the PDF that is being read begin.

    def add(self, page: Page, found: _ocr.Page, is_redrawn: bool) -> None:
        """`is_redrawn` says that `found.pixels` is more than the page turned, and takes its place."""
        try:
            if not isinstance(page.document, _pages.Pdf):
                self._append(_picture_page(page, found, is_redrawn))
                return
            index = self._index(page)
            if is_redrawn:
                self._append(_picture_page(page, found, is_redrawn), index)
                self._pdf.del_page(index + 1)
                return
            with closing(self._pdf[index]) as original:
                if found.rotation:
                    original.set_rotation((original.get_rotation() - found.rotation) % 360)
                self._overlay(original, found.pixels, found.lines)
        except pypdfium2.PdfiumError as error:
            raise InputError(f"it cannot be copied into a PDF: {error}") from None

    def end_file(self, file: Found) -> None:
        """Call after the last page of each file."""
        self._first = None
        if not self._is_one and self._pdf is not None:
            self._save(self._batch.free_path(self._target, file, "_ocr", ".pdf"))

    def end(self) -> None:
        """Call after the last file."""
        if self._pdf is not None:
            self._save(Path(self._target))

    def _append(self, contents: bytes, index: int | None = None) -> int:
        """Returns the number of pages before. The first PDF is kept whole, with its outline and forms."""
        pdf = pypdfium2.PdfDocument(contents)
        if self._pdf is None:
            self._pdf = pdf
            return 0
        with closing(pdf):
            count = len(self._pdf)
            self._pdf.import_pages(pdf, index=index)
            return count

    def _index(self, page: Page) -> int:
        """Where a page of a PDF is in the output."""
        if self._first is None:
            self._first = self._append(page.document.contents())
        return self._first + page.number - 1

    def _overlay(self, original: Any, pixels: NDArray[np.uint8], lines: Sequence[_ocr.TextLine]) -> None:
        """Adds the lines to a page of the output, as a form that is laid over what the page shows."""
        size = pixels.shape[1], pixels.shape[0]
        corner, right, below = (
            _on_page(original, size, *pixel) for pixel in [(0, 0), (size[0], 0), (0, size[1])]
        )
        with closing(original.get_textpage()) as text:
            axes = np.array([(right - corner) / size[0], (below - corner) / size[1]])
            lines = [line for line in lines if not _is_there(text, line, corner + line.box @ axes)]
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
        # No offset in the file points past the word "startxref", so the mark moves nothing.
        start = contents.seek(-_TAIL_BYTES, os.SEEK_END)
        before, word, after = contents.read().rpartition(b"startxref")
        contents.seek(start)
        contents.write(before + _MARK + word + after)
        save(path, contents.getbuffer())


def _is_ours(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            return _MARK in file.read()
    except OSError:
        return False


def _on_page(page: Any, size: tuple[int, int], x: int, y: int) -> NDArray[np.float64]:
    """A pixel's place in the coordinates of a page, which may be cropped and turned."""
    place = ctypes.c_double(), ctypes.c_double()
    pypdfium2.raw.FPDF_DeviceToPage(page, 0, 0, *size, 0, x, y, *place)
    return np.array([coordinate.value for coordinate in place])


def _is_there(text_page: Any, line: _ocr.TextLine, corners: NDArray[np.float64]) -> bool:
    """Whether the page has this line as text already, so that a search would find it twice.

    Half of its characters are enough, since what was read may differ from what is there. A doubtful
    reading, as of a script that the model lacks, gives way to any text of about its length.
    """
    present = text_page.get_text_bounded(*corners.min(axis=0), *corners.max(axis=0))
    if line.score < _ocr.SURE_SCORE and 4 * len(present) >= len(line.text):
        return True
    return 2 * sum(character in present for character in line.text) >= len(line.text)


def _picture_page(page: Page, found: _ocr.Page, is_redrawn: bool) -> bytes:
    """A PDF of one page, with the picture and its text."""
    document = page.document
    image = document.image if isinstance(document, _pages.Pictures) and not is_redrawn else None
    if image is not None and image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
        backdrop = _pdf_page.jpeg_backdrop(image, document.contents(), _pixels.orientation(image))
        backdrop = backdrop._replace(rotation=found.rotation)
    else:
        backdrop = _pdf_page.lossless_backdrop(found.pixels)
    size = found.pixels.shape[1], found.pixels.shape[0]
    points = np.array(document.points()[:: -1 if found.rotation % 180 else 1])
    points *= min(1, _LONGEST_SIDE / points.max())
    return _pdf_page.page(found.lines, size, (points[0], points[1]), backdrop)
