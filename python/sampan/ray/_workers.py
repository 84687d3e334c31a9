"""What runs on the cluster: counting the pages of files, and reading them.

Ray repeats the work of a worker that died, without end. So a ledger notes what each worker has begun, and a
file or page that has been the end of several is reported as an error in place of being tried again.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray

from .._documents import _pages
from .._errors import InputError, MemoryError
from .._vision import _ocr
from . import _parts

# One death may be a lost machine, and a second another page's greed for memory.
MOST_DEATHS = 3

# Rows hold JSON, which carries any file name and needs no schema.
Row = dict[str, str]


def packed(value: object) -> Row:
    return {"json": json.dumps(value)}


class Ledger:
    """An actor that counts, for each file or page, the attempts that began and have not ended."""

    def __init__(self) -> None:
        self._unfinished: Counter[str] = Counter()

    def begin(self, entry: str) -> int:
        """Returns how many did so before."""
        self._unfinished[entry] += 1
        return self._unfinished[entry] - 1

    def end(self, entry: str) -> None:
        self._unfinished[entry] -= 1
        if self._unfinished[entry] <= 0:
            del self._unfinished[entry]


@contextmanager
def _attempt(ledger: Any, name: str, step: str) -> Iterator[None]:
    """`step` tells apart what workers may be doing to one file at the same time."""
    entry = f"{step} {name}"
    deaths = ray.get(ledger.begin.remote(entry))
    try:
        if deaths >= MOST_DEATHS:
            raise InputError(f"{name}: {deaths} workers died on it, by a crash or for lack of memory")
        yield
    finally:
        # Ray keeps one caller's calls in order, so this has arrived when the next attempt begins.
        ledger.end.remote(entry)


def count_pages(path: str) -> int | str:
    """The number of pages, or a message."""
    try:
        with _pages.opened(path) as document:
            return document.count
    except (InputError, MemoryError) as error:
        return str(error)


def count_task(row: Row, ledger: Any) -> Row:
    """From a path to the path and what `count_pages` gives."""
    path = json.loads(row["json"])
    try:
        with _attempt(ledger, path, "count"):
            return packed([path, count_pages(path)])
    except InputError as error:
        return packed([path, str(error)])


class Reader:
    """An actor. It loads the models once."""

    def __init__(self, options: dict[str, Any], dpi: int, ledger: Any) -> None:
        self._ocr, self._dpi, self._ledger = _ocr.OCR(**options), dpi, ledger

    def __call__(self, row: Row) -> Row:
        """From each file's page numbers to records, and messages for what cannot be read."""
        results: list[dict[str, Any] | str] = []
        for path, numbers in json.loads(row["json"]).items():
            try:
                with ExitStack() as stack:
                    with _attempt(self._ledger, path, f"open for {numbers[0]}"):
                        document = stack.enter_context(_pages.opened(path, self._dpi))
                    results += [self._read(document, number) for number in numbers]
            except (InputError, MemoryError) as error:
                results.append(str(error))
        return packed(results)

    def _read(self, document: _pages.Document, number: int) -> dict[str, Any] | str:
        try:
            with _attempt(self._ledger, document.page_name(number), "read"):
                pixels = document.pixels(number)
                with document.blamed(number):
                    page = self._ocr.page(pixels)
        except (InputError, MemoryError) as error:
            return str(error)
        height, width, _ = page.pixels.shape
        return {
            "image": _parts.stored(document.place),
            "page": number,
            "width": width,
            "height": height,
            "text": "\n".join(line.text for line in page.lines if line.text),
            "lines": _ocr.records(page.lines),
        }
