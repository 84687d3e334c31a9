"""From the files, folders and patterns that a user names to a list of files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

_ENDING = re.compile(r"\.(png|jpe?g|jfif|jp2|webp|avif|hei[cf]|tiff?|gif|bmp|p[bgpn]m|pdf)\Z", re.IGNORECASE)
_MAGIC = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|II[*+]\0|MM\0[*+]|GIF8[79]a|%PDF-", re.DOTALL)


class Found(NamedTuple):
    path: str
    name: str
    """The part of the path below the folder that was named, or else the file's own name."""


def find(names: Iterable[str], complain: Callable[[str], None], skipped: Collection[str] = ()) -> list[Found]:
    """Each file once, in the order of `names`. A name that gives none causes a complaint.

    `skipped` has the real paths of folders not to enter unless they are named.
    """
    files: dict[str, Found] = {}
    for name in names:
        if os.path.isdir(name):
            found = [Found(path, os.path.relpath(path, name)) for path in _walk(name, complain, {*skipped})]
            if not found:
                complain(f"{name}: the folder holds no pictures or PDFs")
        elif os.path.lexists(name) or not re.search(r"[*?[]", name):
            found = [Found(name, os.path.basename(name))]
        else:
            found = [Found(path, os.path.basename(path)) for path in _matches(name, complain, {*skipped})]
            if not found:
                complain(f"{name}: no picture or PDF matches")
        for file in found:
            files.setdefault(os.path.abspath(file.path), file)
    return list(files.values())


def _in_order(paths: Iterable[str]) -> list[str]:
    """Page 2 comes before page 10."""
    return sorted(
        paths, key=lambda path: (re.sub(r"[0-9]+", lambda n: n[0].zfill(20), path).casefold(), path)
    )


def _is_document(path: str) -> bool:
    """By its name, so that a damaged one is reported, or else by its first bytes."""
    if not os.path.isfile(path):  # A broken link is reported, but a pipe would block.
        return not os.path.exists(path) and _ENDING.search(path) is not None
    if _ENDING.search(path):
        return True
    try:
        with open(path, "rb") as file:
            return _MAGIC.match(file.read(12)) is not None
    except OSError:
        return False


def _walk(top: str, complain: Callable[[str], None], seen: set[str]) -> Iterator[str]:
    def is_new(folder: str) -> bool:
        real = os.path.realpath(folder)
        new = real not in seen
        seen.add(real)
        return new

    def report(error: OSError) -> None:
        complain(f"{error.filename}: {error.strerror}")

    def shown(names: list[str]) -> list[str]:
        return _in_order(name for name in names if not name.startswith("."))

    is_new(top)
    for folder, folders, files in os.walk(top, onerror=report, followlinks=True):
        folders[:] = [name for name in shown(folders) if is_new(os.path.join(folder, name))]
        yield from filter(_is_document, (os.path.join(folder, name) for name in shown(files)))


def _matches(pattern: str, complain: Callable[[str], None], seen: set[str]) -> Iterator[str]:
    for path in _in_order(glob.glob(os.path.expanduser(pattern), recursive=True)):
        if os.path.isdir(path):
            yield from _walk(path, complain, seen)
        elif _is_document(path):
            yield path
