"""What the commands that take pictures share: going through pages, progress, errors and output."""

from __future__ import annotations

import json
import os
import re
import signal
import string
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from .. import _files
from .._documents import _finding, _pages
from .._errors import Error, InputError, MemoryError, Misuse

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# File systems allow 255 bytes in a name. The rest is for the page's number, the suffix and the extension.
_MOST_STEM_BYTES = 220


class Page(NamedTuple):
    """A page that has been decoded, and where it came from."""

    file: _finding.Found
    document: _pages.Document
    number: int
    """From 1."""
    pixels: NDArray[np.uint8]


def plain(text: str) -> str:
    """A file's name or a dictionary's entry must not steer the terminal, or pass for another line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def _identity(path: str) -> str:
    """The same for all paths of one file, also where the file system ignores case."""
    return os.path.realpath(path).casefold()


def _stem(folder: str, file: _finding.Found) -> str:
    """How the paths of a file's outputs begin."""
    below, name = os.path.split(os.path.splitext(file.name)[0])
    while len(os.fsencode(name)) > _MOST_STEM_BYTES:
        name = name[:-1]
    return os.path.join(folder, below, name)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C ends the command at once, which would leave a partly written file behind. Here it waits."""
    caught: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if caught:
            signal.raise_signal(signal.SIGINT)


def save(path: Path, contents: bytes | memoryview) -> None:
    with _uninterrupted(), _files.replacing(path) as file:
        file.write(contents)


class Batch:
    """The files that a command was given. The `outputs` are left out of the search."""

    def __init__(self, names: list[str], outputs: list[str], dpi: int, shows_progress: bool) -> None:
        try:
            self._dpi = _pages.check_dpi(dpi)
        except InputError as error:
            raise Misuse(f"--{error}") from None
        self._shows_progress = shows_progress
        self._bar: Any = None
        self._failed = False
        self._advised: set[str] = set()
        self._files = _finding.find(names, self._complain, outputs)
        self._is_one_file = len(names) == 1 and [file.path for file in self._files] == names
        self._taken = {_identity(file.path) for file in self._files}

    def process(
        self, work: Callable[[Page], None], after_file: Callable[[_finding.Found], None] = lambda file: None
    ) -> int:
        """Calls `work` for each page, and returns the exit status: 1 if a file or page could not be read."""
        try:
            for file in self._files:
                try:
                    with _pages.opened(file.path, self._dpi) as document:
                        self._advance(done=0, more=document.count - 1)
                        for number in range(1, document.count + 1):
                            self._process_page(file, document, number, work)
                            self._advance(done=1)
                except (InputError, MemoryError) as error:
                    self._complain(str(error))
                    self._advance(done=1)
                after_file(file)
        finally:
            if self._bar is not None:
                self._bar.close()
        return int(self._failed)

    def print_lines(self, page: Page, lines: Iterable[str]) -> None:
        """Under a heading, unless this is the only page of the only file that was named."""
        if not self._is_one_file or page.document.count > 1:
            lines = [f"==> {page.document.page_name(page.number)} <==", *lines]
        self._print(sys.stdout, "".join(f"{plain(line)}\n" for line in lines))

    def remark(self, page: Page, message: str) -> None:
        """On the standard error, about something that is no failure."""
        self._print(sys.stderr, f"sampan: {plain(page.document.page_name(page.number))}: {message}\n")

    def print_json(self, page: Page, fields: Mapping[str, object]) -> None:
        height, width, _ = page.pixels.shape
        record = {"image": page.file.path, "page": page.number, "width": width, "height": height, **fields}
        self._print(sys.stdout, json.dumps(record, ensure_ascii=False) + "\n")

    def advise(self, page: Page, advice: str) -> None:
        """For someone who is watching, and only for the first page that calls for it."""
        if self._shows_progress and advice not in self._advised:
            self._advised.add(advice)
            self.remark(page, advice)

    def write(self, folder: str, page: Page, suffix: str, extension: str, contents: bytes) -> None:
        """Writes FOLDER/NAME{suffix}{extension}, with the page's number if the file has several."""
        number = f"_p{page.number:0{len(str(page.document.count))}}" if page.document.count > 1 else ""
        save(self.free_path(folder, page.file, number + suffix, extension), contents)

    def free_path(self, folder: str, file: _finding.Found, suffix: str, extension: str) -> Path:
        """A path that is neither an input nor an earlier output of this run."""
        stem = _stem(folder, file) + suffix
        path, copies = stem + extension, 1
        while not self.claim(path):
            copies += 1
            path = f"{stem}{copies}{extension}"
        return Path(path)

    def leave_out(self, folder: str, suffix: str, extension: str, is_ours: Callable[[str], bool]) -> None:
        """Drops the inputs that an earlier run wrote from other inputs, and this one will write again."""
        stems = {_identity(_stem(folder, file) + suffix) for file in self._files}
        earlier = {
            path
            for path, _ in self._files
            if path.endswith(extension)
            and _identity(path.removesuffix(extension).rstrip(string.digits)) in stems
            and is_ours(path)
        }
        self._files = [file for file in self._files if file.path not in earlier]
        self._taken -= set(map(_identity, earlier))

    def claim(self, path: str) -> bool:
        """Whether `path` was still free for an output."""
        is_free = _identity(path) not in self._taken
        self._taken.add(_identity(path))
        return is_free

    def _process_page(
        self, file: _finding.Found, document: _pages.Document, number: int, work: Callable[[Page], None]
    ) -> None:
        try:
            pixels = document.pixels(number)
            with document.blamed(number):
                work(Page(file, document, number, pixels))
        except (InputError, MemoryError) as error:
            self._complain(str(error))

    def _advance(self, done: int, more: int = 0) -> None:
        """A file counts as one page until it is opened."""
        if self._bar is None and self._shows_progress and len(self._files) + more > 1:
            from tqdm import tqdm

            self._bar = tqdm(total=len(self._files), unit="page", leave=not sys.stderr.isatty())
        if self._bar is not None:
            self._bar.total += more
            self._bar.update(done)

    def _complain(self, message: str) -> None:
        self._failed = True
        self._print(sys.stderr, f"sampan: {plain(message)}\n")

    def _print(self, stream: TextIO | None, text: str) -> None:
        if stream is None:  # The command was started with it closed.
            return
        hides_bar = self._bar is not None and (stream is sys.stderr or stream.isatty())
        if hides_bar:
            self._bar.clear()
            sys.stderr.flush()
        # UTF-8 whatever the locale. A byte of a file's name that is not UTF-8 becomes an escape of JSON.
        try:
            stream.buffer.write(text.encode(errors="backslashreplace"))
            stream.buffer.flush()
        except OSError as error:
            raise Error(f"cannot write to the standard output: {error.strerror}") from None
        if hides_bar:
            self._bar.refresh()
