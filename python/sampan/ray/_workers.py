"""What runs on the cluster: counting the pages of files, and reading them."""

from __future__ import annotations

import itertools
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import ray

from .._documents import _counting, _pages
from .._errors import InputError, MemoryError
from .._vision import _ocr
from . import _parts

# Rows hold JSON, which carries any file name and needs no schema.
Row = dict[str, str]


def packed(value: object) -> Row:
    return {"json": json.dumps(value)}


class Worker(ABC):
    """An actor that turns a list of items into a pair: its results, and the items that it hands back.

    Ray restarts an actor that died and gives it the same task again, without end. So a restarted one hands
    its first task back untried, and the driver decides. While no actor dies, this costs nothing.
    """

    def __init__(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Of what Ray itself calls to answer.
            self._has_just_died = ray.get_runtime_context().was_current_actor_reconstructed

    def __call__(self, row: Row) -> Row:
        items = json.loads(row["json"])
        if self._has_just_died:
            self._has_just_died = False
            return packed([[], items])
        return packed([list(self._results(items)), []])

    @abstractmethod
    def _results(self, items: list[Any]) -> Iterator[Any]: ...


class Counter(Worker):
    def _results(self, items: list[str]) -> Iterator[tuple[str, int | str]]:
        return ((path, _counting.count(path)) for path in items)


class Reader(Worker):
    """It loads the models once."""

    def __init__(self, options: dict[str, Any], dpi: int) -> None:
        super().__init__()
        self._ocr, self._dpi = _ocr.OCR(**options), dpi

    def _results(self, items: list[tuple[str, int]]) -> Iterator[dict[str, Any] | str]:
        """From paths and page numbers to records, and messages for what cannot be read."""
        for path, pages in itertools.groupby(items, key=lambda page: page[0]):
            try:
                with _pages.opened(path, self._dpi) as document:
                    yield from (self._read(document, number) for _, number in pages)
            except (InputError, MemoryError) as error:
                yield str(error)

    def _read(self, document: _pages.Document, number: int) -> dict[str, Any] | str:
        try:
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
