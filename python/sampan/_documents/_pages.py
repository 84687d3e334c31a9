"""Files as sequences of pages: a PDF, a TIFF with several pictures, or any other picture as one page."""

from __future__ import annotations

import functools
import io
import itertools
import math
import os
import re
import struct
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image, UnidentifiedImageError

from .. import _native
from .._errors import InputError, MemoryError
from . import _damage, _pixels, _user_unit

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO

DPI = 144  # As in PaddleOCR.
_MOST_DPI = 2400
_POINTS_PER_INCH = 72
_MOST_PAGES = 100_000
_SUBFILE_TYPE_TAG, _THUMBNAIL_OR_MASK = 254, 0b101
# How a file that Pillow does not open may begin, and what to say of it.
_UNREADABLE = [
    (rb"\Z", "not a picture: the file is empty"),
    (rb"(?s)....ftyp(hei[cx]|mif1)", "Pillow does not read HEIC pictures: convert it to JPEG or PNG"),
    (rb"II[*+]\0|MM\0[*+]", "the TIFF is truncated or damaged, or of a kind that Pillow does not read"),
    (rb"version https://git-lfs", "not a picture but a Git LFS pointer: run `git lfs pull`"),
    (rb"(?i)\s*<(!doctype html|html)", "not a picture but a web page, perhaps from a download that failed"),
    (rb"", "not a picture in a format that Pillow reads, or a damaged one"),
]

# PDFium may be called by one thread at a time, whatever the document.
_PDFIUM = threading.RLock()


class Document(ABC):
    """An open file. Its `count` pages are numbered from 1, and are decoded one at a time."""

    def __init__(self, place: str, file: BinaryIO, count: int) -> None:
        self.place, self._file, self.count = place, file, count

    def page_name(self, number: int) -> str:
        return f"{self.place}, page {number}" if self.count > 1 else self.place

    def pixels(self, number: int) -> NDArray[np.uint8]:
        with _pixels.decoding(self.page_name(number)):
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

    @abstractmethod
    def points(self) -> tuple[float, float]:
        """The printed width and height of the page that was last decoded."""

    @abstractmethod
    def _decode(self, index: int) -> NDArray[np.uint8]: ...


class Pictures(Document):
    """Anything that Pillow opens. Only a TIFF's frames are pages: those of a GIF or an MPO are not."""

    def __init__(self, place: str, file: BinaryIO) -> None:
        self.image = Image.open(file)
        self._frames = _tiff_pages(self.image, file) if self.image.format == "TIFF" else [0]
        super().__init__(place, file, len(self._frames))

    def points(self) -> tuple[float, float]:
        across, down = _pixels.resolution(self.image) or (DPI, DPI)
        size = self.image.width / across * _POINTS_PER_INCH, self.image.height / down * _POINTS_PER_INCH
        return size[::-1] if _pixels.orientation(self.image) in _pixels.ON_ITS_SIDE else size

    def _decode(self, index: int) -> NDArray[np.uint8]:
        if (frame := self._frames[index]) is None:
            raise InputError("its header is truncated or damaged")
        if self.image.format == "TIFF":
            self.image.seek(frame)
        pixels = _pixels.from_image(self.image)
        if self.image.format in ("JPEG", "MPO") and _damage.in_jpeg(self.contents(), self.image):
            raise InputError("the file is truncated or damaged")
        return pixels


def _tiff_pages(image: Any, file: BinaryIO) -> list[int | None]:
    """The frames that are pages. None, for a damaged header, ends the list, to be reported in its turn."""
    frames: list[int | None] = []
    for frame in itertools.count():
        try:
            image.seek(frame)
            link = _tiff_link(file, image.tag_v2.offset)
        except EOFError:
            break
        except Exception:
            return [*frames, None]
        # Pillow takes a header that it cannot finish for the last, and may give the previous page's pixels
        # for it. Neither can happen to a lone page, where a bad tag need not matter.
        if link != image.tag_v2.next and (frame, link) != (0, 0):
            return [*frames, None]
        _check_count(frame + 1)
        if not image.tag_v2.get(_SUBFILE_TYPE_TAG, 0) & _THUMBNAIL_OR_MASK:
            frames.append(frame)
    return frames or [0]


def _tiff_link(file: BinaryIO, offset: int) -> int:
    """Where the header at `offset` says that the next one is, or 0. It is stored after the tags."""
    file.seek(0)
    magic = file.read(4)
    order = "<" if magic.startswith(b"II") else ">"
    count, tag_size, link = ("Q", 20, "Q") if b"+" in magic else ("H", 12, "L")  # BigTIFF's are wider.

    def number(code: str) -> int:
        return int(struct.unpack(order + code, file.read(struct.calcsize(order + code)))[0])

    file.seek(offset)
    file.seek(number(count) * tag_size, os.SEEK_CUR)
    return number(link)


def _check_count(pages: int) -> None:
    if pages > _MOST_PAGES:
        raise InputError(f"too many pages; the limit is {_MOST_PAGES}")


class Pdf(Document):
    """`stack` closes it."""

    def __init__(self, place: str, file: BinaryIO, dpi: int, stack: ExitStack) -> None:
        import pypdfium2
        from pypdfium2 import raw

        self._dpi = dpi
        # PDFium reads the file itself: if it called back into Python, Ctrl-C would pass for a damaged page.
        with _PDFIUM:
            if isinstance(file, io.BytesIO):
                self._held = file.getvalue()
                handle = raw.FPDF_LoadMemDocument64(self._held, len(self._held), None)
            else:
                handle = raw.FPDF_LoadDocument(os.fsencode(place), None)
            if not handle:
                is_locked = raw.FPDF_GetLastError() in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
                raise InputError(f"the PDF {'needs a password' if is_locked else 'is truncated or damaged'}")
            self._pdf = pypdfium2.PdfDocument(handle)
            stack.callback(self._close)
            self._pdf.init_forms()
            super().__init__(place, file, len(self._pdf))
        if self.count == 0:
            raise InputError("the PDF has no pages")
        _check_count(self.count)

    def points(self) -> tuple[float, float]:
        return self._points

    @functools.cached_property
    def _may_have_units(self) -> bool:
        return _user_unit.may_be_in(self._file)

    def _decode(self, index: int) -> NDArray[np.uint8]:
        from pypdfium2 import raw

        with _PDFIUM, closing(self._pdf[index]) as page:
            unit = _user_unit.of_page(self._pdf, index) if self._may_have_units else 1
            scale = unit * self._dpi / _POINTS_PER_INCH
            self._points: tuple[float, float] = unit * page.get_width(), unit * page.get_height()
            width, height = (math.ceil(side * scale) for side in page.get_size())
            if width * height > _native.max_pixels:
                fitting = int(self._dpi * math.sqrt(_native.max_pixels / (width * height)))
                raise InputError(
                    f"{width}x{height} pixels is too large; the limit is {_native.max_pixels} in all, "
                    f"so choose a dpi under {fitting}"
                )
            with closing(page.render(scale, rev_byteorder=True)) as bitmap:
                pixels = np.array(bitmap.to_numpy()[:, :, :3], order="C")
            images, is_blank = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), bool(pixels.min() == 255)
            if any(_damage.in_pdf_image(image, is_blank) for image in images):
                raise InputError("a picture on the page is truncated or damaged")
            return pixels

    def _close(self) -> None:
        with _PDFIUM:
            self._pdf.close()


def check_dpi(dpi: int) -> int:
    if isinstance(dpi, bool) or not isinstance(dpi, (int, np.integer)) or not 1 <= dpi <= _MOST_DPI:
        raise InputError(f"dpi must be a whole number from 1 to {_MOST_DPI}, not {dpi!r}")
    return int(dpi)


def is_source(source: object) -> bool:
    return isinstance(source, (str, os.PathLike, bytes, bytearray, memoryview)) or hasattr(source, "read")


def _seekable(source: Source, stack: ExitStack) -> BinaryIO:
    """A file that can be opened again by its path, or else a copy in memory."""
    if isinstance(source, (str, os.PathLike)):
        file = stack.enter_context(open(source, "rb"))  # noqa: SIM115
        return file if file.seekable() else io.BytesIO(file.read())
    if isinstance(source, io.TextIOBase):
        raise InputError("it must be open in binary mode")
    if isinstance(source, (bytes, bytearray, memoryview)):
        return io.BytesIO(source)
    contents = source.read()
    if not contents and isinstance(source, io.IOBase) and source.seekable():  # Just written, or read before.
        source.seek(0)
        contents = source.read()
    return io.BytesIO(contents)


@contextmanager
def opened(source: Source, dpi: int = DPI) -> Iterator[Document]:
    """Tells the format from the contents, whatever the name."""
    place = os.fsdecode(source) if isinstance(source, (str, os.PathLike)) else "the file"
    with ExitStack() as stack:
        with _pixels.decoding(place):
            file = _seekable(source, stack)
            # Readers allow 1024 bytes of text before a PDF's header. Pictures have a NUL before any text.
            is_pdf = re.match(rb"[^\0]*%PDF-", start := file.read(1024))
            file.seek(0)
            try:
                document = Pdf(place, file, dpi, stack) if is_pdf else Pictures(place, file)
            except UnidentifiedImageError:
                raise InputError(next(why for sign, why in _UNREADABLE if re.match(sign, start))) from None
        yield document


def pages(source: Source, *, dpi: int = DPI) -> Iterator[NDArray[np.uint8]]:
    """The pages of a PDF, a TIFF or any other picture, one at a time, as RGB arrays [height, width, 3].

    Args:
        source: A file's path, its bytes, or the file open in binary mode.
        dpi: The resolution at which a PDF is drawn.
    """
    if not is_source(source):
        raise InputError(f"a document is a path, bytes or an open file, not {type(source).__name__}")
    with opened(source, check_dpi(dpi)) as document:
        for number in range(1, document.count + 1):
            yield document.pixels(number)
