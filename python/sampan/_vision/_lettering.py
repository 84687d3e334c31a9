"""Text as pixels, each character in the first font that has it."""

from __future__ import annotations

import functools
import itertools
import logging
import os
import subprocess
from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageFont

from .._errors import InputError
from . import builtin_path

_OWN_FONTS = [builtin_path("fonts", name) for name in ("letters.ttf", "hanzi.ttf")]
# Pillow looks for these in the folders where Linux, macOS and Windows keep fonts.
_SYSTEM_FONTS = (
    *("NotoSansCJK-Regular.ttc", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf"),
    *("DejaVuSans.ttf", "NotoSans-Regular.ttf", "Arial Unicode.ttf", "PingFang.ttc", "Hiragino Sans GB.ttc"),
    *("msyh.ttc", "simsun.ttc", "malgun.ttf", "arial.ttf"),
)
_NO_CHARACTER = "\U0010ffff"


@functools.lru_cache(maxsize=64)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@functools.cache
def _sample(name: str) -> ImageFont.FreeTypeFont | None:
    """The font with this path or file name, set up to draw single glyphs, or None if there is none."""
    try:
        return ImageFont.truetype(name, 16, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return None


@functools.cache
def _fontconfig_fonts() -> list[str]:
    """The installed fonts that together cover all that any does, the preferred first."""
    command = ["fc-match", "--sort", "--format=%{file}\n", "sans-serif"]
    try:
        return os.fsdecode(subprocess.run(command, capture_output=True, timeout=30).stdout).splitlines()
    except (OSError, subprocess.TimeoutExpired):
        return []


def _fonts(chosen: str) -> Iterator[str]:
    if chosen:
        if _sample(chosen) is None:
            raise InputError(f"SAMPAN_FONT names {chosen}, which is not a font that can be read")
        yield chosen
    yield from _OWN_FONTS
    yield from _SYSTEM_FONTS
    yield from _fontconfig_fonts()


@functools.lru_cache(maxsize=1 << 14)
def _has(name: str, character: str) -> bool:
    """A font draws the same glyph for all the characters that it lacks."""
    font = _sample(name)
    return font is not None and bytes(font.getmask(character)) != bytes(font.getmask(_NO_CHARACTER))


@functools.cache
def _warn_of_missing_characters() -> None:
    logging.getLogger("sampan").warning(
        "sampan: some characters are drawn as boxes; install a font such as Noto Sans CJK, or name one that "
        "has them in SAMPAN_FONT"
    )


@functools.lru_cache(maxsize=1 << 14)
def _font_with(character: str, chosen: str) -> str:
    for name in _fonts(chosen):
        if _has(name, character):
            return name
    _warn_of_missing_characters()
    return _OWN_FONTS[0]


def _runs(text: str) -> list[tuple[str, str]]:
    """The text in pieces, each with its font. Spaces, digits and marks stay in the font before them if they
    can, so that a line of Arabic is one piece and is set from right to left."""
    chosen = os.environ.get("SAMPAN_FONT", "")
    runs: list[tuple[str, str]] = []
    for character in (character if character.isprintable() else " " for character in text):
        stays = runs and not character.isalpha() and _has(runs[-1][1], character)
        name = runs[-1][1] if stays else _font_with(character, chosen)
        start = runs.pop()[0] if runs and runs[-1][1] == name else ""
        runs.append((start + character, name))
    return runs


def lettering(text: str, size: int) -> Image.Image:
    """One line as a mask, which is a quarter higher than `size`."""
    runs = [(run, _font(name, size)) for run, name in _runs(text)]
    starts = [0.0, *itertools.accumulate(font.getlength(run) for run, font in runs)]
    mask = Image.new("L", (int(starts[-1]) + 1, round(1.25 * size)))
    pen, baseline = ImageDraw.Draw(mask), round(0.98 * size)
    for (run, font), start in zip(runs, starts, strict=False):
        pen.text((start, baseline), run, fill=255, font=font, anchor="ls")
    return mask
