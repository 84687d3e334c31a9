"""Pictures with what was found in them."""

from __future__ import annotations

import io
import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, PngImagePlugin

from .._documents import _finding, _picture
from .._errors import InputError
from ._lettering import lettering
from ._ocr import Page, TextLine
from ._tasks import Classification, Detection, Segmentation

Colour = tuple[int, int, int]
Rectangle = tuple[int, int, int, int]

# White letters can be read on each.
_COLOURS: tuple[Colour, ...] = (
    *((29, 111, 218), (220, 50, 70), (16, 140, 85), (214, 105, 0), (135, 70, 200), (0, 135, 155)),
    *((200, 45, 150), (110, 130, 15), (150, 85, 50), (75, 80, 190), (165, 120, 0), (90, 105, 125)),
)
_INK: Colour = (25, 28, 35)
_MOST_CHARACTERS = 48  # Of a label.
_MOST_ROWS = 20  # Of a legend.


def draw(
    picture: _picture.Picture,
    result: Sequence[Classification] | Sequence[Detection] | Segmentation | Sequence[TextLine] | Page,
    *,
    numbered: bool = False,
) -> Image.Image:
    """A new image of `picture` with what a classifier, a detector, a segmenter or OCR found in it.

    Text is set beside the picture. A `Page` brings its own, corrected picture. With `numbered`, each
    detection shows its place in the list.
    """
    image = Image.fromarray(_picture.rgb(result.pixels if isinstance(result, Page) else picture))
    if isinstance(result, Segmentation):
        return _segments(image, result)
    if isinstance(result, Page):
        return _text(image, result.lines, [cell.box for table in result.tables for cell in table.cells])
    answers: list[Any] = list(result) if isinstance(result, Sequence) else [result]
    if all(isinstance(one, Detection) for one in answers):
        return _boxes(image, answers, numbered)
    if all(isinstance(one, Classification) for one in answers):
        return _with_legend(image, answers)
    if all(isinstance(one, TextLine) for one in answers):
        return _text(image, answers, [])
    raise InputError(f"what a task or OCR returned can be drawn, but not {result!r:.80}")


def png(image: Image.Image) -> bytes:
    file, chunks = io.BytesIO(), PngImagePlugin.PngInfo()
    chunks.add_text(*_finding.DRAWING_MARK)
    image.save(file, "PNG", compress_level=3, pnginfo=chunks)
    return file.getvalue()


def _colour(index: int) -> Colour:
    return _COLOURS[index % len(_COLOURS)]


def _letter_size(image: Image.Image) -> int:
    """In pixels. It grows with the picture, so that labels look alike when pictures are shown at one size."""
    return max(12, round(math.sqrt(image.width * image.height) / 42))


def _short(label: str, most: int = _MOST_CHARACTERS) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


def _shared_area(a: Rectangle, b: Rectangle) -> int:
    return max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))


def _boxes(image: Image.Image, detections: list[Detection], numbered: bool) -> Image.Image:
    """Each detection's outline, with a tag for its label and score."""
    size = _letter_size(image)
    pen, margin = ImageDraw.Draw(image, "RGBA"), size // 3
    for one in detections:
        colour = _colour(one.class_id)
        if one.corners:
            pen.polygon(one.corners, fill=(*colour, 26))
            pen.line([*one.corners, *one.corners[:2]], fill=colour, width=max(2, size // 7), joint="curve")
        else:
            pen.rectangle(one.box, fill=(*colour, 26), outline=colour, width=max(2, size // 7))
    tags: list[tuple[Rectangle, Image.Image, Colour]] = []
    for number, one in enumerate(detections, 1):
        letters = lettering(f"{number}. " * numbered + f"{_short(one.label)} {one.score:.0%}", size)
        width, height = letters.width + 2 * margin, letters.height
        left, top, right, bottom = (round(side) for side in one.box)
        # Above the box, or wherever else on its edge the tag covers least of the earlier ones.
        corners = [
            (max(0, min(x, image.width - width)), max(0, min(y, image.height - height)))
            for y in (top - height, top, bottom, bottom - height)
            for x in (left, right - width)
        ]
        places = [(x, y, x + width, y + height) for x, y in corners]
        place = min(places, key=lambda place: sum(_shared_area(place, tag[0]) for tag in tags))
        tags.append((place, letters, _colour(one.class_id)))
    for place, letters, colour in reversed(tags):
        pen.rounded_rectangle(place, margin // 2, fill=colour)
        image.paste("white", (place[0] + margin, place[1]), letters)
    return image


def _with_legend(
    image: Image.Image, classes: Sequence[Classification], by_class: bool = False
) -> Image.Image:
    """A row with a bar for each class, in the top left corner. A picture that is too small is enlarged."""
    if (factor := 320 // max(image.size)) > 1:
        image = image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    size = _letter_size(image)
    image = image.crop((0, 0, max(image.width, 16 * size), max(image.height, 4 * size)))  # Pads a strip.
    gap, step = size // 2, round(1.75 * size)
    shown = classes[: max(1, min(_MOST_ROWS, (image.height - 3 * gap) // step))]
    most = max(4, min(_MOST_CHARACTERS, image.width // size - 6))
    rows = [(lettering(_short(one.label, most), size), lettering(f"{one.score:.1%}", size)) for one in shown]
    width = max((name.width + size + score.width for name, score in rows), default=0)
    left, pen = 2 * gap, ImageDraw.Draw(image, "RGBA")
    if rows:
        pen.rounded_rectangle(
            (gap, gap, left + width + gap, 2 * gap + step * len(rows)), gap, fill=(*_INK, 205)
        )
    for row, (one, (name, score)) in enumerate(zip(shown, rows, strict=True)):
        top = gap + gap // 2 + row * step
        image.paste("white", (left, top), name)
        image.paste("white", (left + width - score.width, top), score)
        upper, lower = top + name.height + 1, top + name.height + size // 4
        colour = _colour(one.class_id if by_class else 0)
        pen.rectangle((left, upper, left + width, lower), fill=(255, 255, 255, 45))
        pen.rectangle((left, upper, left + max(size // 2 * by_class, width * one.score), lower), fill=colour)
    return image


def _segments(image: Image.Image, result: Segmentation) -> Image.Image:
    """Each class but the background tinted in its colour, with white lines between classes."""
    if result.mask.shape != (image.height, image.width):
        raise InputError(
            f"a mask of {list(result.mask.shape)} is not for a picture of {image.width}x{image.height}"
        )
    indices = Image.fromarray((result.mask % len(_COLOURS)).astype(np.uint8))
    indices.putpalette([value for colour in _COLOURS for value in colour])
    has_background = "background" in result.labels[0].lower() if result.labels else result.mask.max() <= 1
    tinted = Image.fromarray((result.mask != 0) | (not has_background))
    image.paste(Image.blend(image, indices.convert("RGB"), 0.42), mask=tinted)
    edges = np.zeros(result.mask.shape, bool)
    edges[:, 1:] = result.mask[:, 1:] != result.mask[:, :-1]
    edges[1:] |= result.mask[1:] != result.mask[:-1]
    outline = Image.fromarray(edges).convert("L").filter(ImageFilter.BoxBlur(_letter_size(image) / 24))
    image.paste("white", mask=ImageChops.add(outline, outline))
    return _with_legend(image, result.shares(), by_class=True)


def _text(image: Image.Image, lines: Sequence[TextLine], cells: Sequence[Sequence[float]]) -> Image.Image:
    """The picture with its boxes, and beside it, or below a wide one, what was read in each."""
    sheet = Image.new("RGB", image.size, "white")
    width = 1 + min(image.size) // 600
    for side, strength in ((image, 40), (sheet, 22)):
        pen = ImageDraw.Draw(side, "RGBA")
        for index, line in enumerate(lines):
            pen.polygon(line.box, fill=(*_colour(index), strength))
            pen.line(
                [*line.box, line.box[0]], fill=(*_colour(index), 255 if side is image else 110), width=width
            )
        for cell in cells:
            pen.rectangle(cell, outline=(*_INK, 130), width=width)
    for line in lines:
        if line.text.strip():
            _set_line(sheet, line)
    corner = (0, image.height) if image.width > 2 * image.height else (image.width, 0)
    both = Image.new("RGB", (corner[0] + image.width, corner[1] + image.height))
    both.paste(image)
    both.paste(sheet, corner)
    return both


def _column(text: str, size: int) -> Image.Image:
    """Like `lettering`, but each character stands upright once the line is turned to run downwards."""
    mask = Image.new("L", (size * len(text), round(1.25 * size)))
    for index, character in enumerate(text):
        glyph = lettering(character, size).rotate(90, expand=True)
        mask.paste(255, (index * size + (size - glyph.width) // 2, (mask.height - glyph.height) // 2), glyph)
    return mask


def _set_line(sheet: Image.Image, line: TextLine) -> None:
    """Writes the text into its box, squeezed if it is too long."""
    first, second, _, last = line.box
    length, height = math.dist(first, second), math.dist(first, last)
    angle = math.degrees(math.atan2(first[1] - second[1], second[0] - first[0]))
    runs_down = height >= 1.5 * length and len(line.text) > 1  # The recognizer's own rule.
    if runs_down:
        length, height, angle = height, length, angle - 90
    size = max(6, min(256, round(0.88 * height)))
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in line.text)
    letters = (_column if runs_down and 2 * wide > len(line.text) else lettering)(line.text, size)
    if letters.width > length:
        squeeze = length / letters.width
        shape = (max(1, round(length)), max(1, round(letters.height * min(1, 1.25 * squeeze))))
        letters = letters.resize(shape, Image.Resampling.LANCZOS)
    elif letters.width < 0.9 * length:  # So that it starts where the line does.
        letters = letters.crop((-size // 8, 0, round(length) - size // 8, letters.height))
    letters = letters.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    x, y = (sum(corner[axis] for corner in line.box) / 4 for axis in (0, 1))
    sheet.paste(_INK, (round(x - letters.width / 2), round(y - letters.height / 2)), letters)
