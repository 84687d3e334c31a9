"""Damage that decoders pass over: they paint what they can and fill in the rest, with no error."""

from __future__ import annotations

import io
import re
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

_MARKER = re.compile(rb"\xff[^\0\xff]")
_SEQUENTIAL, _PROGRESSIVE, _TABLES, _FIRST_RESTART, _SCAN = (0xC0, 0xC1), 0xC2, 0xC4, 0xD0, 0xDA
_BETWEEN_SCANS = (_TABLES, 0xDB, 0xDD, *range(0xE0, 0xFF))  # Also quantization, restarts, metadata, comments.
_END = b"\xff\xd9"
_NOISE = bytes(range(255))
_FILL = {127, 128}  # What libjpeg paints once the data has run out; the first is for inverted CMYK.
# How many codes of each length the standard's own Huffman table has, which most encoders use.
_USUAL_TABLE = bytes([0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125])
_LUMINANCE_TABLE = b"\x10"
_RUN_BYTES, _MOST_BYTES_PER_MCU = 32, 1024
# 0xFF pads. With the usual tables, an even grey gradient repeats one of two bytes, begun at any bit.
_SOUND_RUNS = [0xFF, *(twice >> bit & 0xFF for twice in (0x4A4A, 0x5A5A) for bit in range(8))]
_CHUNK_BYTES = 1 << 12  # It inflates to 4 MB at most.


class _Layout(NamedTuple):
    """A JPEG's last scan lies from `start` to `end`, where the restart marker `due` would let it go on."""

    segments: dict[int, list[bytes]]
    start: int
    end: int
    due: int


def _layout(jpeg: bytes) -> _Layout:
    segments: dict[int, list[bytes]] = {}
    start, end, place, restarts = 0, len(jpeg), 2, 0
    while marker := _MARKER.search(jpeg, place):
        code, place = marker[0][1], marker.end()
        if start and code == _FIRST_RESTART + restarts % 8:
            restarts += 1
            continue
        place += int.from_bytes(jpeg[place : place + 2], "big")
        if start and code != _SCAN and not (code in _BETWEEN_SCANS and jpeg.startswith(b"\xff", place)):
            end = marker.start()
            break
        segments.setdefault(code, []).append(jpeg[marker.end() + 2 : place])
        if code == _SCAN:
            start, restarts = place, 0
    return _Layout(segments, start, end, _FIRST_RESTART + restarts % 8)


def _thumbnail(jpeg: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
    image.draft("L", (1, 1))
    return image


def _ends_in_fill(image: Image.Image) -> bool:
    return set(image.crop((image.width - 1, image.height - 1, *image.size)).tobytes()) <= _FILL


def _wants_more(data: bytes) -> bool:
    """Whether the beginning of a JPEG would show another picture if it went on."""
    more = _NOISE + bytes([0xFF, _layout(data).due]) + _NOISE
    return _thumbnail(data + _END).tobytes() != _thumbnail(data + more + _END).tobytes()


def _first_run(data: bytes) -> int:
    """The middle of the first run of one byte, as a lost sector leaves, or -1."""
    rows = np.frombuffer(data, np.uint8, len(data) // _RUN_BYTES * _RUN_BYTES).reshape(-1, _RUN_BYTES)
    likely = np.flatnonzero((rows[:, 0] == rows[:, -1]) & ~np.isin(rows[:, 0], _SOUND_RUNS))
    runs = likely[(rows[likely] == rows[likely, :1]).all(axis=1)]
    return int(runs[0]) * _RUN_BYTES + _RUN_BYTES // 2 if runs.size else -1


def _is_overwritten(jpeg: bytes, layout: _Layout) -> bool:
    """Whether the data has a run that is neither blank paper nor padding after the last pixel."""
    segments, start, end, _ = layout
    data = jpeg[start:end]
    if len(segments[_SCAN]) > 1 or (run := _first_run(data)) < 0:
        return False
    for tables in segments.get(_TABLES, ()):
        if _USUAL_TABLE in tables:
            return _wants_more(jpeg[: start + run])
        # A table is its number, 16 counts and its symbols. Zeros spell the first, and symbol 0 ends a block.
        zeros_are_ink = tables.startswith(_LUMINANCE_TABLE) and any(tables[17:18])
        if zeros_are_ink and (zeros := data.find(bytes(2 * _RUN_BYTES))) >= 0:
            return _wants_more(jpeg[: start + zeros + _RUN_BYTES])
    if jpeg.startswith(_END, end):  # Cameras pad the data. A download that broke off may end in zeros too.
        data = data.rstrip(b"\0\xff" + data[-1:])
    # If the run spells too many blank blocks, the picture ends well before the data.
    early = start + max(0, len(data) - _MOST_BYTES_PER_MCU)
    return not _ends_in_fill(_thumbnail(jpeg[:early] + _END)) and _wants_more(jpeg[: start + run])


def in_jpeg(jpeg: bytes, decoded: Image.Image | None = None) -> bool:
    """Whether its data breaks off before the last pixel, or is overwritten by a run of one byte.

    A JPEG has no checksum, so other damage may go unseen. `decoded` spares a decoding.
    """
    segments, start, end, _ = layout = _layout(jpeg)
    is_closed = jpeg.startswith(_END, end)
    if _PROGRESSIVE in segments:
        return not is_closed
    if not start or segments.keys().isdisjoint(_SEQUENTIAL):
        return False
    if _is_overwritten(jpeg, layout):
        return True
    return (not is_closed or _ends_in_fill(decoded or _thumbnail(jpeg))) and _wants_more(jpeg[:end])


def _is_bad_zlib(stream: bytes) -> bool:
    """Some writers leave out the checksum, or flush and never finish. Neither loses a pixel."""
    inflater, checksum = zlib.decompressobj(-zlib.MAX_WBITS), 1
    for start in range(2, len(stream), _CHUNK_BYTES):
        try:
            checksum = zlib.adler32(inflater.decompress(stream[start : start + _CHUNK_BYTES]), checksum)
        except zlib.error:
            return True
        if inflater.eof:
            stated = (inflater.unused_data + stream[start + _CHUNK_BYTES :])[:4]
            return len(stated) == 4 and int.from_bytes(stated, "big") not in (0, checksum)
    return b"\0\0\xff\xff" not in stream[-10:]


def in_pdf_image(image: Any, is_page_blank: bool) -> bool:
    """PDFium leaves out an image that it cannot decode, and shows a part of one that it can begin."""
    from pypdfium2 import raw

    filters = image.get_filters()
    if filters == ["FlateDecode"]:
        return _is_bad_zlib(bytes(image.get_data()))
    if is_jpeg := filters[-1:] == ["DCTDecode"]:
        jpeg = bytes(image.get_data(decode_simple=True))
        # PDFium takes some that Pillow does not, and those of scanners that state the height in the PDF only.
        with suppress(OSError, Image.DecompressionBombError):
            if Image.open(io.BytesIO(jpeg), formats=["JPEG"]).size == image.get_px_size():
                return in_jpeg(jpeg)
    if not is_jpeg and not is_page_blank:
        return False
    bitmap = raw.FPDFImageObj_GetBitmap(image)  # pypdfium2's own wrapper prints a warning when it is closed.
    raw.FPDFBitmap_Destroy(bitmap)
    return not bitmap
