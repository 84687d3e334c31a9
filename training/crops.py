"""Recognizer samples: lines cut out as the detector and the pipeline cut them."""

import math
import random
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .degrade import develop
from .fonts import Family, Line, Pixels, Typeface, pick_face, typeface
from .geometry import line_box
from .networks import LINE_HEIGHT
from .pixels import stretch, warp
from .text import CLASSES, Corpus, typographic

WIDTH = 256
BATCH = 24
_SIZES = (11, 12, 13, 14, 15, 16, 18, 20, 23, 27, 32, 40, 56)

CropBatch = tuple[NDArray[np.float32], list[list[int]]]


def fill_line(words: Iterator[str], font: Typeface, width: float) -> str:
    """Takes words until one would pass `width` pixels, and always at least one."""
    text = next(words)
    used = font.width(text)
    for word in words:
        used += font.width(" " + word)
        if used > width:
            break
        text += " " + word
    return text


def paste(canvas: Pixels, ink: Pixels, x: int, y: int) -> None:
    """Adds ink to the canvas at (x, y), less what falls outside."""
    area = canvas[max(y, 0) : max(y + ink.shape[0], 0), max(x, 0) : max(x + ink.shape[1], 0)]
    if area.size:
        np.maximum(area, ink[max(-y, 0) :, max(-x, 0) :][: area.shape[0], : area.shape[1]], out=area)


def _cut(rng: random.Random, line: Line, box_height: float) -> Pixels:
    """Cuts the line out with a loose box, pieces of its neighbours and perhaps a rule."""
    left, top, right, bottom = line_box(line)
    unit, height = line.unit, round(box_height)
    slack = max(0, height - (bottom - top))
    x = round(max(-0.05 * unit, -left + rng.triangular(-0.35, 0.4, 0) * unit))
    y = round((height - top - bottom) / 2 + rng.gauss(0.02 * unit, 0.035 * unit + 0.14 * slack + 0.2))
    width = max(x, 0) + max(line.ink.shape[1], round(right + rng.triangular(-0.3, 0.6, 0) * unit))
    canvas = np.zeros((height, width), np.uint8)
    paste(canvas, line.ink, x, y)
    if rng.random() < 0.5:
        pitch = round(unit * rng.uniform(0.98, 1.4))
        for offset in (-pitch, pitch):
            if rng.random() < 0.8:
                paste(canvas, line.ink[:, ::-1], rng.randint(-width // 4, width // 4), y + offset)
    if rng.random() < 0.05 and width > 4 * unit:
        row = y + line.baseline + round(unit * rng.choice((rng.uniform(0.08, 0.45), rng.uniform(-1.1, -0.9))))
        paste(canvas, np.full((max(1, round(unit / 18)), width), rng.randint(100, 255), np.uint8), 0, row)
    if rng.random() < 0.3:  # What is left of skew after the crop, and the blur of resampling.
        slope, slant = rng.gauss(0, 0.07) * unit / max(width, 3 * unit), rng.gauss(0, 0.04)
        canvas = warp(canvas, np.array([[1, slant, rng.random() - 0.5], [slope, 1, 0]]))
    return canvas


def crop(rng: random.Random, families: list[Family], corpus: Corpus) -> tuple[NDArray[np.float32], str]:
    """Returns a grey line, LINE_HEIGHT tall and at most WIDTH wide, and its text."""
    font = typeface(pick_face(rng, families), rng.choice(_SIZES))
    box_height = font.unit * rng.triangular(0.98, 2.0, 1.22)
    aspect = math.exp(rng.gauss(0, 0.09))
    room = WIDTH / LINE_HEIGHT * box_height / aspect - 0.5 * font.unit
    text = fill_line(corpus.words(rng), font, room * (1.04 if rng.random() < 0.9 else rng.uniform(0, 0.4)))
    tracking = rng.triangular(-0.04, 0.1, 0) * font.unit if rng.random() < 0.3 else 0.0
    space = rng.triangular(0.85, 2.8, 1) if rng.random() < 0.25 else 1.0
    drawn = typographic(text) if rng.random() < 0.3 else text
    line = font.draw(drawn, tracking, space + max(0, 8 * tracking / font.unit), shaped=rng.random() < 0.6)
    coverage, unit = _cut(rng, line, box_height), font.unit
    if unit > 22 and rng.random() < 0.3:  # Small text without hinting.
        scale = rng.uniform(11, 22) / unit
        height, width = (max(1, round(side * scale)) for side in coverage.shape)
        coverage = np.asarray(Image.fromarray(coverage).resize((width, height), Image.Resampling.HAMMING))
        unit *= scale
    picture = develop(rng, coverage, unit)
    width = min(WIDTH, math.ceil(LINE_HEIGHT * aspect * picture.shape[1] / picture.shape[0]))
    return stretch(picture, width, LINE_HEIGHT), text


def crop_batches(rng: random.Random, families: list[Family], corpus: Corpus) -> Iterator[CropBatch]:
    """Yields pictures [BATCH, 1, LINE_HEIGHT, WIDTH] in -1..1, padded with 0, and their texts' classes."""
    while True:
        pictures = np.zeros((BATCH, 1, LINE_HEIGHT, WIDTH), np.float32)
        labels = []
        for slot in pictures:
            picture, text = crop(rng, families, corpus)
            slot[0, :, : picture.shape[1]] = picture * np.float32(1 / 127.5) - 1
            labels.append([CLASSES[char] for char in text])
        yield pictures, labels
