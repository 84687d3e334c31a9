"""Counting the pages of files, where a decoder that crashes must not end the caller."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator

from .._errors import Error, InputError, MemoryError
from . import _pages

# Not multiprocessing, which would run the user's script again or fork a process that has threads.
_CHILD = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _answer; _answer()"


def count(path: str) -> int | str:
    """The number of pages, or a message."""
    try:
        with _pages.opened(path) as document:
            return document.count
    except (InputError, MemoryError) as error:
        return str(error)


def _answer() -> None:
    for path in json.load(sys.stdin):
        print(json.dumps(count(path)), flush=True)


def count_apart(paths: list[str]) -> Iterator[int | str]:
    """What `count` gives for each file, from another process."""
    command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
    while paths:
        ended = subprocess.run(command, input=json.dumps(paths).encode(), capture_output=True)
        if ended.returncode == 1:  # An exception, which is no file's fault.
            raise Error(f"pages cannot be counted: {ended.stderr.decode(errors='replace')}")
        counts = list(map(json.loads, ended.stdout.splitlines()))
        if len(counts) < len(paths):
            counts.append(f"{paths[len(counts)]}: opening it ended in a crash, or took all the memory")
        yield from counts
        paths = paths[len(counts) :]
