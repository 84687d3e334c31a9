"""From the files, folders and patterns that a user names to a list of files."""

from __future__ import annotations

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

_ENDING = re.compile(r"\.(png|jpe?g|jfif|jp2|webp|avif|hei[cf]|tiff?|gif|bmp|p[bgpn]m|pdf)\Z", re.IGNORECASE)
_MAGIC = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|II[*+]\0|MM\0[*+]|GIF8[79]a|%PDF-", re.DOTALL)
# A chunk of each PNG that the commands write. Pillow puts it right after the header.
DRAWING_MARK = "Software", "Sampan"
_MARK_BYTES = 64


class Found(NamedTuple):
    path: str
    name: str
    """What its outputs are named after: the path below the folder that was named, or the file's own name."""


def find(names: Iterable[str], complain: Callable[[str], None], skipped: Collection[str] = ()) -> list[Found]:
    """Each file once, in the order of `names`. A name that gives none causes a complaint.

    Folders and patterns give no file in `skipped`, and nothing from a folder in it unless they start inside
    that. They give the drawings of earlier runs only if there is nothing else to read.
    """
    files: dict[tuple[str, str], Found] = {}
    drawings: dict[tuple[str, str], Found] = {}
    skipped = [os.path.realpath(folder) for folder in skipped]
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
            # A link to a file counts as a file of its own, but a link to its folder does not.
            folder, own_name = os.path.split(file.path)
            kept = drawings if file.path != name and _is_drawing(file.path) else files
            kept.setdefault((os.path.realpath(folder), own_name), file)
    return _told_apart(list((files or drawings).values()))


def _is_drawing(path: str) -> bool:
    """Only a file with a name like page_ocr.png is opened."""
    if not re.search(r"_[a-z]+[0-9]*\.png\Z", path):
        return False
    try:
        with open(path, "rb") as file:
            return "tEXt{}\0{}".format(*DRAWING_MARK).encode() in file.read(_MARK_BYTES)
    except OSError:
        return False


def _told_apart(files: list[Found]) -> list[Found]:
    """Files of one name get their folders in front of it: 2023/a.png and 2024/a.png become 2023_a.png and
    2024_a.png."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.name].append(file)
    renamed = {}
    for name, group in namesakes.items():
        if len(group) == 1:
            continue
        below, own_name = os.path.split(name)
        depth = len(PurePath(name).parts)
        homes = [PurePath(os.path.abspath(file.path)).parts[1:-depth] for file in group]
        differing = (level for level, parts in enumerate(zip_longest(*homes)) if len(set(parts)) > 1)
        shared = next(differing, 0)
        for file, home in zip(group, homes, strict=True):
            renamed[file] = Found(file.path, os.path.join(below, "_".join([*home[shared:], own_name])))
    return [renamed.get(file, file) for file in files]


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
    """Follows links, but passes over the real paths in `seen`, so a loop of links ends."""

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
        real = os.path.realpath(folder)
        names = (name for name in shown(files) if os.path.join(real, name) not in seen)
        yield from filter(_is_document, (os.path.join(folder, name) for name in names))


def _matches(pattern: str, complain: Callable[[str], None], skipped: set[str]) -> Iterator[str]:
    # The pattern starts after the last folder that exists, whose own name may have brackets.
    top = pattern = os.path.expanduser(pattern)
    while top != os.path.dirname(top) and not os.path.isdir(top):
        top = os.path.dirname(top)
    avoided = [folder for folder in skipped if not _is_inside(top, folder)]
    for path in _in_order(glob.glob(glob.escape(top) + pattern[len(top) :], recursive=True)):
        if any(_is_inside(path, folder) for folder in avoided):
            continue
        if os.path.isdir(path):
            yield from _walk(path, complain, skipped)
        elif _is_document(path):
            yield path


def _is_inside(path: str, real_folder: str) -> bool:
    return PurePath(os.path.realpath(path)).is_relative_to(real_folder)
