"""A PDF page's /UserUnit: how many points its unit of length has. PDFium neither applies nor reports it."""

from __future__ import annotations

import io
import mmap
import re
import zlib
from contextlib import closing
from typing import Any, BinaryIO

_NOT_ONE = re.compile(rb"/UserUnit(?!\s*1(\.0*)?\s*[/>])")
_OBJECT_STREAM = re.compile(rb"/ObjStm.{0,999}?stream\r?\n(.*?)(?:endstream|\Z)", re.DOTALL)
_MOST_INFLATED_BYTES = 1 << 24


def may_be_in(file: BinaryIO) -> bool:
    """False for nearly all files, whose pages then need not be copied by `of_page`."""
    try:
        if isinstance(file, io.BytesIO):
            return _is_named(file.getvalue())
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            return _is_named(mapped)
    except OSError:
        return True


def _is_named(contents: bytes | mmap.mmap) -> bool:
    for stream in _OBJECT_STREAM.finditer(contents):
        inflater = zlib.decompressobj()
        try:
            if _NOT_ONE.search(inflater.decompress(stream[1], _MOST_INFLATED_BYTES)) or not inflater.eof:
                return True
        except zlib.error:  # It is encrypted.
            return True
    return _NOT_ONE.search(contents) is not None


def of_page(pdf: Any, index: int) -> float:
    """From a copy of the page alone, which PDFium writes with its dictionaries in plain text."""
    import pypdfium2

    written = io.BytesIO()
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(pdf, [index])
        copy.save(written)
    contents = written.getvalue()
    found = re.search(rb"/UserUnit (\d*\.?\d+)( 0 R)?", contents)
    if found and found[2]:
        found = re.search(rb"\n%b 0 obj\s+(\d*\.?\d+)" % re.escape(found[1]), contents)
    return (float(found[1]) if found else 0) or 1
