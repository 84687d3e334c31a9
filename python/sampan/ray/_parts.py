"""A job's output: a folder of numbered files, each written whole or not at all.

They are also the only record of what is done, so nothing can disagree with them after a crash.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pyarrow as pa
import pyarrow.parquet as pq

from .. import _files
from .._errors import Error

FORMATS = ("parquet", "jsonl")
# A file is written after this many pages or seconds. That is the most work that a crash can waste.
PAGES_PER_PART, SECONDS_PER_PART = 5000, 15.0

_LINE = pa.struct({"text": pa.string(), "score": pa.float64(), "box": pa.list_(pa.list_(pa.int32()))})
_NUMBERS = dict.fromkeys(("page", "width", "height"), pa.int32())
_SCHEMA = pa.schema({"image": pa.string(), **_NUMBERS, "text": pa.string(), "lines": pa.list_(_LINE)})


def stored(path: str) -> str:
    """A path as the records have it. Parquet's strings must be UTF-8, and a file's name need not be."""
    return path.encode(errors="backslashreplace").decode()


class Parts:
    """The files of an output folder. `done` has the path and number of each page in them, or on its way."""

    def __init__(self, folder: Path, format: str) -> None:
        self._folder, self._format = folder, format
        self._pending: list[dict[str, Any]] = []
        self._last_write = time.monotonic()
        paths = sorted(folder.glob(f"part-{'[0-9]' * 8}.{format}"))
        self._next = 1 + int(paths[-1].stem.removeprefix("part-")) if paths else 0
        self.done = {page for path in paths for page in self._pages_in(path)}

    def add(self, record: dict[str, Any]) -> bool:
        """Whether the page is new."""
        if (key := (record["image"], record["page"])) in self.done:
            return False
        self.done.add(key)
        self._pending.append(record)
        if len(self._pending) >= PAGES_PER_PART or time.monotonic() - self._last_write >= SECONDS_PER_PART:
            self.flush()
        return True

    def flush(self) -> None:
        if not self._pending:
            return
        records = sorted(self._pending, key=lambda record: (record["image"], record["page"]))
        with _files.replacing(self._folder / f"part-{self._next:08}.{self._format}") as file:
            if self._format == "parquet":
                pq.write_table(pa.Table.from_pylist(records, _SCHEMA), file)
            else:
                file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n".encode() for record in records)
        self._pending, self._last_write = [], time.monotonic()
        self._next += 1

    def _pages_in(self, path: Path) -> list[tuple[str, int]]:
        try:
            if self._format == "parquet":
                records = pq.ParquetFile(path).read(["image", "page"]).to_pylist()
            else:
                records = map(json.loads, path.read_bytes().splitlines())
            return [(record["image"], record["page"]) for record in records]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise Error(f"{path} is damaged ({error}): delete it, and its pages are read again") from None


@contextmanager
def opened(folder: Path, format: str, settings: dict[str, Any]) -> Iterator[Parts]:
    """For one job at a time, and only one with the same `settings` as those before it."""
    _files.check_writable(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise Error(f"another job is writing into {folder}") from None
    with lock:
        note, wanted = folder / "_settings", json.dumps({"format": format, **settings}, sort_keys=True)
        if not any(folder.glob("part-*")):
            with _files.replacing(note) as file:
                file.write(wanted.encode())
        elif (found := note.read_text() if note.is_file() else "unknown settings") != wanted:
            raise Error(f"{folder} was written with {found}, not {wanted}: choose another folder")
        parts = Parts(folder, format)
        try:
            yield parts
        finally:
            parts.flush()
