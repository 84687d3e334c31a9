"""Lists in ImageNet's style: on each line a file's name and the number of its class."""

from __future__ import annotations

import codecs
import os
import re
import unicodedata
from typing import NamedTuple

from .._errors import InputError

MOST_BYTES = 1 << 28
_SEPARATORS = " \t\xa0,;|"
_LABEL = re.compile(r"""["']?\s*([0-9]{1,9})(?:\.0+)?\s*["']?""")
_FILE_NAME = re.compile(r"\.(png|jpe?g|webp|tiff?|bmp|gif|np[yz])\b", re.IGNORECASE)


class Entry(NamedTuple):
    path: str
    label: int | None
    place: str
    """The list and the line, for errors."""


def _lines(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            contents = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(contents) > MOST_BYTES:
        raise InputError(f"{path}: too large for a list; the limit is {MOST_BYTES} bytes")
    if contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = contents.decode("utf-16", "replace")
    else:
        text = contents.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise InputError(f"{path}: not a list of files: it is not text, or is UTF-16 with no byte order mark")
    return re.split(r"\r\n|\r|\n", text.rstrip("\x1a"))


def _located(name: str, root: str) -> str | None:
    if len(name) > 1 and name[0] == name[-1] and name[0] in "\"'":
        name = name[1:-1].replace(2 * name[0], name[0])
    for spelling in (name, name.replace("\\", "/")):
        for form in (spelling, *(unicodedata.normalize(kind, spelling) for kind in ("NFC", "NFD"))):
            if os.path.isfile(path := os.path.join(root, form)):
                return path
    return None


def _entry(line: str, root: str, place: str) -> Entry:
    if path := _located(line, root):
        return Entry(path, None, place)
    # A name may hold separators, so the label is looked for from the right.
    unquoted = re.sub(r"""(["'])\s*([0-9.]+)\s*\1\Z""", r"\2", line[-64:])
    line = line[:-64] + unquoted
    cut = max(map(line.rfind, _SEPARATORS))
    name, label = line[: max(cut, 0)].rstrip(_SEPARATORS), _LABEL.fullmatch(line[cut + 1 :])
    if name and label and (path := _located(name, root)):
        return Entry(path, int(label[1]), place)
    if name and not label and _located(name, root):
        raise InputError(f'{place}: the class must be a number from 0 up, not "{line[cut + 1 :][:80]}"')
    missing = (name if name and label else line)[:200]
    raise InputError(
        f'{place}: there is no file "{missing}" in {root or "."}. A line has a '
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
            is_heading = not entries and not _FILE_NAME.search(line)
            if not is_heading and not line.startswith("#"):
                raise
    if not entries:
        raise InputError(f"{path}: it lists no file that is in {root or '.'}")
    for entry in entries:
        if (entry.label is None) != (entries[0].label is None):
            raise InputError(f"{entry.place}: either every file has a class's number after it, or none")
    return entries
