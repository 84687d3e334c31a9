"""Dealing pages out to actors. Only the driver writes, so a page that Ray reads twice is still kept once."""

from __future__ import annotations

import inspect
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ray
import ray.data

from .. import _arguments
from .._commands._batch import plain
from .._documents import _finding, _pages
from .._errors import Error, InputError
from .._vision import _ocr
from . import _parts, _workers

# Up to this many files, counting their pages here is quicker than starting tasks to do it.
MOST_FILES_COUNTED_HERE = 500
_FILES_COUNTED_PER_TASK = 200
_MOST_PAGES_PER_TASK = 16
_TASKS_PER_WORKER = 16  # At least, so that the workers end at about the same time.

_Page = tuple[str, int]


class Summary(NamedTuple):
    """`read` pages were added to the output, and `skipped` were there already. `errors` has a message for
    each file or page that could not be read; the next run tries those again."""

    read: int
    skipped: int
    errors: list[str]


def _start_ray() -> None:
    if not ray.is_initialized():
        ray.init()


def _mapped(values: list[Any], blocks: int, work: Callable[..., Any], **arguments: Any) -> Iterator[Any]:
    """What Ray Data makes of each value, as soon as it is ready."""
    rows = [_workers.packed(value) for value in values]
    dataset = ray.data.from_items(rows, override_num_blocks=blocks).map(work, **arguments)
    try:
        for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow"):
            yield from map(json.loads, batch["json"].to_pylist())
    except ray.exceptions.RayError as error:
        raise Error(f"the job stopped, and will go on from here when it is run again: {error}") from error


def _new_ledger() -> Any:
    """If its machine is lost, it starts again elsewhere, and counts from nothing."""
    return ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_workers.Ledger).remote()


def _pages_of(paths: list[str], complain: Callable[[str], None]) -> list[_Page]:
    counts: Iterable[Any]
    if len(paths) <= MOST_FILES_COUNTED_HERE:
        counts = ((path, _workers.count_pages(path)) for path in paths)
    else:
        _start_ray()
        tasks = 1 + len(paths) // _FILES_COUNTED_PER_TASK
        counts = _mapped(paths, tasks, _workers.count_task, fn_args=(_new_ledger(),))
    pages = []
    for path, count in counts:
        if isinstance(count, str):
            complain(count)
        else:
            pages += [(path, number) for number in range(1, count + 1)]
    return pages


def _tasks(pages: list[_Page], workers: int) -> list[dict[str, list[int]]]:
    """Runs of consecutive pages, each as the numbers of its pages by file."""
    size = min(_MOST_PAGES_PER_TASK, 1 + len(pages) // (_TASKS_PER_WORKER * workers))
    tasks: list[dict[str, list[int]]] = []
    for index, (path, number) in enumerate(pages):
        if index % size == 0:
            tasks.append({})
        tasks[-1].setdefault(path, []).append(number)
    return tasks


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
    workers = _arguments.positive("workers", workers, 31)
    threads = _arguments.positive("threads", threads, 31) or 1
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
        pages = _pages_of(paths, complain)
        left = [(path, number) for path, number in pages if (_parts.stored(path), number) not in parts.done]
        read = 0
        for result in _read(left, workers, threads, options, dpi) if left else ():
            if isinstance(result, str):
                complain(result)
            else:
                read += parts.add(result)
    return Summary(read, len(pages) - len(left), list(errors))


def _read(
    pages: list[_Page], workers: int, threads: int, options: dict[str, Any], dpi: int
) -> Iterator[dict[str, Any] | str]:
    """A record or a message for each page. With 0 `workers`, they fill the cluster."""
    _start_ray()
    workers = workers or max(1, int(ray.cluster_resources().get("CPU", 0)) // threads)
    tasks = _tasks(pages, workers)
    for results in _mapped(
        tasks,
        len(tasks),
        _workers.Reader,
        compute=ray.data.ActorPoolStrategy(size=min(workers, len(tasks))),
        fn_constructor_args=(options, dpi, _new_ledger()),
        num_cpus=threads,
    ):
        yield from results
