"""Lists in ImageNet's style: on each line a file's name and the number of its class."""

from __future__ import annotations

import codecs
import itertools
import os
import re
import unicodedata
from typing import NamedTuple

from .._errors import InputError

_MOST_BYTES = 1 << 28
_SEPARATORS = " \t\xa0,;|"
_GAP = re.compile(f"[{_SEPARATORS}]+")
# A file's name is looked for before at most this many words, which bounds the work on a line of prose.
_MOST_WORDS = 16
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?", re.IGNORECASE)
# A line that has one of these is no heading, so its file has to exist.
_FILE_ENDING = re.compile(
    r"\.(png|jpe?g|jfif|jp2|webp|avif|tiff?|bmp|gif|p[bgpn]m|pdf|np[yz])\b", re.IGNORECASE
)


class Entry(NamedTuple):
    path: str
    label: int | None
    place: str
    """The list and the line, for errors."""


def _lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            contents = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(contents) > _MOST_BYTES:
        raise InputError(f"{path}: too large for a list; the limit is {_MOST_BYTES} bytes")
    if contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = contents.decode("utf-16", "replace")
    else:
        text = contents.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise InputError(f"{path}: not a list of files: it is not text, or is UTF-16 with no byte order mark")
    return re.split(r"\r\n|\r|\n", text.rstrip("\x1a"))


def _located(name: str, root: str) -> str | None:
    """The file, whichever system's slashes and form of Unicode its name is spelled in."""
    if len(name) > 1 and name[0] == name[-1] and name[0] in "\"'":
        name = name[1:-1].replace(2 * name[0], name[0])
    spellings = [name, name.replace("\\", "/")]
    spellings += [unicodedata.normalize(form, each) for each in spellings for form in ("NFC", "NFD")]
    for spelling in dict.fromkeys(spellings):
        # The bytes are UTF-8 whatever the locale.
        if os.path.isfile(path := os.path.join(root, os.fsdecode(spelling.encode(errors="surrogateescape")))):
            return path
    return None


def _label(words: list[str], place: str) -> int | None:
    """The one number among the words beside a file's name."""
    words = [word for typed in words if (word := typed.strip("\"'"))]
    if not words:
        return None
    numbers = [float(word) for word in words if _NUMBER.fullmatch(word)]
    shown = " ".join(words)[:80]
    if len(numbers) > 1:
        raise InputError(
            f'{place}: it is unclear which of "{shown}" is the class: leave one number on a line'
        )
    if not numbers or numbers[0] < 0 or not numbers[0].is_integer():
        raise InputError(f'{place}: the class must be a whole number from 0 up, not "{shown}"')
    return int(numbers[0])


def _entry(line: str, root: str, place: str) -> Entry:
    # A name may hold separators, so the longest one that exists counts. One column may stand before it.
    gaps = [gap.span() for gap in _GAP.finditer(line)]
    starts = [0, gaps[0][1]] if gaps else [0]
    ends = [len(line), *(start for start, _ in reversed(gaps[-_MOST_WORDS:]))]
    for start, end in itertools.product(starts, ends):
        if start < end and (path := _located(line[start:end], root)):
            before = line[:start].strip(_SEPARATORS + "\"'")
            if not before or _NUMBER.fullmatch(before):
                return Entry(path, _label([before, *_GAP.split(line[end:])], place), place)
    has_class = gaps and _NUMBER.fullmatch(line[gaps[-1][1] :].strip("\"'"))
    missing = line[: gaps[-1][0]] if has_class else line
    raise InputError(
        f'{place}: there is no file "{missing[:200]}" in {root or "."}. A line has a '
        "file's name, from the list's folder or from --root, and then its class's number"
    )


def read(path: str, root: str | None) -> list[Entry]:
    """Names start from `root`, or the list's folder. Blank lines, comments and headings are skipped."""
    root = os.path.dirname(path) if root is None else root
    entries: list[Entry] = []
    for number, typed in enumerate(_lines(path), 1):
        line = typed.strip(_SEPARATORS + "\ufeff")
        if not line.strip(_SEPARATORS + "\"'"):
            continue
        try:
            entries.append(_entry(line, root, f"{path}, line {number}"))
        except InputError:
            is_heading = not entries and not _FILE_ENDING.search(line)
            if not is_heading and not line.startswith("#"):
                raise
    if not entries:
        raise InputError(f"{path}: it lists no file that is in {root or '.'}")
    for entry in entries:
        if (entry.label is None) != (entries[0].label is None):
            raise InputError(f"{entry.place}: either every file has a class's number after it, or none")
    return entries
