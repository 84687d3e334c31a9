"""Files as sequences of pages: a PDF, a TIFF with several pictures, or any other picture as one page."""

from __future__ import annotations

import io
import itertools
import math
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image

from .. import _native
from .._errors import InputError, MemoryError
from . import _picture

if TYPE_CHECKING:
    from numpy.typing import NDArray

DPI = 144  # As in PaddleOCR.
POINTS_PER_INCH = 72
MOST_PAGES = 100_000
_SUBFILE_TYPE_TAG = 254
_THUMBNAIL_OR_MASK = 0b101

# PDFium may be called by one thread at a time, whatever the document.
PDFIUM = threading.RLock()


class Document:
    """An open file. Its pages are numbered from 1, and are decoded one at a time."""

    def __init__(self, place: str, file: BinaryIO) -> None:
        self.place = place
        self._file = file
        self.count = 1

    def page_name(self, number: int) -> str:
        return f"{self.place}, page {number}" if self.count > 1 else self.place

    def pixels(self, number: int) -> NDArray[np.uint8]:
        with _picture.decoding(self.page_name(number)):
            return self._decode(number - 1)

    @contextmanager
    def blamed(self, number: int) -> Iterator[None]:
        """Errors that the page causes begin with its name."""
        try:
            yield
        except (InputError, MemoryError) as error:
            raise type(error)(f"{self.page_name(number)}: {error}") from None

    def contents(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def dpi(self) -> tuple[float, float]:
        """The resolution of the page that was last decoded, across and down."""
        raise NotImplementedError

    def _decode(self, index: int) -> NDArray[np.uint8]:
        raise NotImplementedError

    def close(self) -> None:
        self._file.close()


class Pictures(Document):
    def __init__(self, place: str, file: BinaryIO) -> None:
        super().__init__(place, file)
        self.image = Image.open(file)
        self._frames = (self.image.format == "TIFF" and _tiff_frames(self.image)) or [0]
        self.count = len(self._frames)

    def dpi(self) -> tuple[float, float]:
        try:
            across, down = map(float, self.image.info["dpi"])
        except (KeyError, TypeError, ValueError, ZeroDivisionError):
            return DPI, DPI
        return (across, down) if 50 <= across <= 5000 and 50 <= down <= 5000 else (DPI, DPI)

    def _decode(self, index: int) -> NDArray[np.uint8]:
        if self.image.format == "TIFF":
            self.image.seek(self._frames[index])
        return _picture.from_image(self.image)


def _tiff_frames(image: Any) -> list[int]:
    """The frames that are pages. One whose header is damaged ends the list, to be reported in its turn."""
    frames: list[int] = []
    for frame in itertools.count():
        if frame > MOST_PAGES:
            raise InputError(f"too many pages; the limit is {MOST_PAGES}")
        try:
            image.seek(frame)
        except EOFError:
            break
        except Exception:
            return [*frames, frame]
        if not image.tag_v2.get(_SUBFILE_TYPE_TAG, 0) & _THUMBNAIL_OR_MASK:
            frames.append(frame)
    return frames


class Pdf(Document):
    def __init__(self, place: str, file: BinaryIO, dpi: int) -> None:
        import pypdfium2

        super().__init__(place, file)
        self._dpi = dpi
        with PDFIUM:
            try:
                self._pdf = pypdfium2.PdfDocument(file)
            except pypdfium2.PdfiumError as error:
                is_locked = error.err_code in (
                    pypdfium2.raw.FPDF_ERR_PASSWORD,
                    pypdfium2.raw.FPDF_ERR_SECURITY,
                )
                reason = "needs a password" if is_locked else "is truncated or damaged, or has no pages"
                raise InputError(f"the PDF {reason}") from None
            self.count = len(self._pdf)
            if self.count > MOST_PAGES:
                self._pdf.close()
                raise InputError(f"too many pages; the limit is {MOST_PAGES}")
            self._pdf.init_forms()

    def dpi(self) -> tuple[float, float]:
        return self._dpi, self._dpi

    def _decode(self, index: int) -> NDArray[np.uint8]:
        scale = self._dpi / POINTS_PER_INCH
        with PDFIUM, ExitStack() as stack:
            page = self._pdf[index]
            stack.callback(page.close)
            width, height = (math.ceil(side * scale) for side in page.get_size())
            if width * height > _native.max_pixels:
                raise InputError(
                    f"{width}x{height} pixels is too large; the limit is {_native.max_pixels} in all, "
                    f"so choose a dpi under {self._dpi}"
                )
            bitmap = page.render(scale, rev_byteorder=True)
            stack.callback(bitmap.close)
            return np.array(bitmap.to_numpy()[:, :, :3], order="C")

    def close(self) -> None:
        with PDFIUM:
            self._pdf.close()
        super().close()


def check_dpi(dpi: int) -> int:
    if isinstance(dpi, bool) or not isinstance(dpi, int) or not 1 <= dpi <= 2400:
        raise InputError(f"dpi must be a whole number from 1 to 2400, not {dpi!r}")
    return dpi


@contextmanager
def opened(source: str | os.PathLike[str] | bytes, dpi: int) -> Iterator[Document]:
    """Tells the format from the contents, whatever the name."""
    if not isinstance(source, (str, os.PathLike, bytes, bytearray, memoryview)):
        raise InputError(f"a document is a path or bytes, not {type(source).__name__}")
    place = os.fsdecode(source) if isinstance(source, (str, os.PathLike)) else "the document"
    with ExitStack() as stack:
        with _picture.decoding(place):
            file: BinaryIO
            if isinstance(source, (str, os.PathLike)):
                file = stack.enter_context(open(source, "rb"))
                file = file if file.seekable() else io.BytesIO(file.read())
            else:
                file = io.BytesIO(source)
            # Readers allow some text before a PDF's header. Pictures have a NUL sooner than any text.
            is_pdf = re.match(rb"[^\0]*%PDF-", file.read(1024))
            file.seek(0)
            document = Pdf(place, file, dpi) if is_pdf else Pictures(place, file)
        stack.callback(document.close)
        yield document


def pages(source: str | os.PathLike[str] | bytes, dpi: int = DPI) -> Iterator[NDArray[np.uint8]]:
    """The pages of a PDF, a TIFF or any other picture, one at a time, as RGB arrays [height, width, 3].

    Args:
        source: A file's path or its bytes.
        dpi: The resolution at which a PDF is drawn.
    """
    with opened(source, check_dpi(dpi)) as document:
        for number in range(1, document.count + 1):
            yield document.pixels(number)
