"""A job from start to end. Only the driver writes, so a page that Ray reads twice is still kept once."""

from __future__ import annotations

import inspect
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .. import _arguments
from .._commands._batch import plain
from .._documents import _counting, _finding, _pages
from .._errors import InputError
from .._vision import _ocr
from . import _parts
from ._pool import Pool
from ._workers import Counter, Reader

# Up to this many files, counting their pages here is quicker than starting actors to do it.
MOST_FILES_COUNTED_HERE = 500
_MOST_FILES_PER_TASK, _MOST_PAGES_PER_TASK = 200, 16

_Page = tuple[str, int]


class Summary(NamedTuple):
    """`read` pages were added to the output, and `skipped` were there already. `errors` has a message for
    each file or page that could not be read; the next run tries those again."""

    read: int
    skipped: int
    errors: list[str]


def _pages_of(paths: list[str], pool: Pool, complain: Callable[[str], None]) -> list[_Page]:
    counts: Iterable[tuple[str, int | str]]
    if len(paths) <= MOST_FILES_COUNTED_HERE:
        counts = zip(paths, _counting.count_apart(paths), strict=True)
    else:
        counts = pool.results(
            paths, _MOST_FILES_PER_TASK, lambda path, reason: (path, f"{path}: {reason}"), Counter
        )
    pages = []
    for path, count in counts:
        if isinstance(count, str):
            complain(count)
        else:
            pages += [(path, number) for number in range(1, count + 1)]
    return pages


def _given_up(page: _Page, reason: str) -> str:
    return f"{page[0]}, page {page[1]}: {reason}"


def _models(options: dict[str, Any]) -> dict[str, Any]:
    """The models among `options`, named so that every worker loads the same, wherever it runs."""
    models = {}
    for name, value in options.items():
        if name not in inspect.signature(_arguments.options).parameters and value is not None:
            if isinstance(value, (bytes, os.PathLike)) or (
                isinstance(value, str) and value != _ocr.BUILTIN and _arguments.may_exist(value)
            ):
                value = os.path.abspath(os.fsdecode(value))
            models[name] = value
    defaults = _ocr.default_models([stage for stage in ("det", "rec") if stage not in models])
    return {stage: name for stage, (name, _) in defaults.items()} | models


def ocr(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    format: str = "parquet",
    workers: int | None = None,
    threads: int = 1,
    dpi: int = _pages.DPI,
    **options: Any,
) -> Summary:
    """Reads every page that `output` lacks, and adds a record of each. It starts Ray if that is not running.

    Args:
        inputs: Pictures, PDFs, folders or patterns. Every node must see them under the same paths.
        output: A folder on this machine.
        format: "parquet" or "jsonl".
        workers: The number of actors, each with its own models. None fills the cluster's CPUs.
        threads: The threads, and Ray's CPUs, for each actor.
        dpi: The resolution at which a PDF is drawn.
        options: Those of `sampan.OCR`, such as `det` and `rec`.
    """
    if format not in _parts.FORMATS:
        raise InputError(f"format is {' or '.join(_parts.FORMATS)}, not {format!r}")
    threads = _arguments.positive("threads", threads, 31) or 1
    pool = Pool(_arguments.positive("workers", workers, 31), threads)
    dpi = _pages.check_dpi(dpi)
    if options.get("table") is not None:
        raise InputError("the records hold no tables: leave out the table model")
    models = _models(options)
    options = options | models | {"threads": threads}
    _ocr.OCR(**options)  # A fault shows here at once, not in every actor later.
    settings = {"dpi": dpi, "precision": options.get("precision", "fp32"), **models}
    errors: dict[str, None] = {}  # A set in order: several tasks may fail to open the same file.

    def complain(message: str) -> None:
        if message not in errors:
            errors[message] = None
            logging.getLogger("sampan").warning("sampan: %s", plain(message))

    names = [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs
    found = _finding.find([os.fsdecode(name) for name in names], complain)
    paths = [os.path.abspath(file.path) for file in found]
    with _parts.opened(Path(output), format, settings) as parts:
        pages = _pages_of(paths, pool, complain)
        left = [(path, number) for path, number in pages if (_parts.stored(path), number) not in parts.done]
        read = 0
        for result in pool.results(left, _MOST_PAGES_PER_TASK, _given_up, Reader, options, dpi):
            if isinstance(result, str):
                complain(result)
            else:
                read += parts.add(result)
    return Summary(read, len(pages) - len(left), list(errors))
