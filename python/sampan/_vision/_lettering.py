"""Text as pixels, each character in the first font that has it."""

from __future__ import annotations

import functools
import itertools
import logging
import os
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFont

from .._errors import InputError

_OWN_FONTS = [
    os.path.join(os.path.dirname(os.path.dirname(__file__)), "builtin", "fonts", name)
    for name in ("letters.ttf", "hanzi.ttf")
]
# Pillow looks for these in the folders where Linux, macOS and Windows keep fonts.
_SYSTEM_FONTS = (
    *("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf"),
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Arial Unicode.ttf", "PingFang.ttc"),
    *("msyh.ttc", "malgun.ttf", "arial.ttf"),
)
_NO_CHARACTER = "\U0010ffff"


@functools.lru_cache(maxsize=64)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@functools.cache
def _installed(name: str) -> str | None:
    try:
        return str(_font(name, 16).path)
    except OSError:
        return None


def _files(chosen: str) -> Iterator[str]:
    if chosen:
        if (file := _installed(chosen)) is None:
            raise InputError(f"SAMPAN_FONT names {chosen}, which is not a font that can be read")
        yield file
    yield from _OWN_FONTS
    yield from filter(None, map(_installed, _SYSTEM_FONTS))


@functools.cache
def _warn_of_missing_characters() -> None:
    logging.getLogger("sampan").warning(
        "sampan: some characters are drawn as boxes; install a font such as Noto Sans CJK, or name one that "
        "has them in SAMPAN_FONT"
    )


@functools.lru_cache(maxsize=1 << 14)
def _file_with(character: str, chosen: str) -> str:
    for file in _files(chosen):
        font = _font(file, 16)
        if character == " " or bytes(font.getmask(character)) != bytes(font.getmask(_NO_CHARACTER)):
            return file
    _warn_of_missing_characters()
    return _OWN_FONTS[0]


def lettering(text: str, size: int) -> Image.Image:
    """One line as a mask, which is a quarter higher than `size`."""
    chosen = os.environ.get("SAMPAN_FONT", "")
    plain = "".join(character if character.isprintable() else " " for character in text)
    runs = [
        ("".join(run), _font(file, size))
        for file, run in itertools.groupby(plain, lambda character: _file_with(character, chosen))
    ]
    starts = [0.0, *itertools.accumulate(font.getlength(run) for run, font in runs)]
    mask = Image.new("L", (int(starts[-1]) + 1, round(1.25 * size)))
    pen = ImageDraw.Draw(mask)
    for (run, font), start in zip(runs, starts, strict=False):
        pen.text((start, round(0.98 * size)), run, fill=255, font=font, anchor="ls")
    return mask
