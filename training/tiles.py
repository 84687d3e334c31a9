"""Detector samples: pieces of pages with paragraphs, columns, rules and shapes, and their lines' cores."""

import math
import random
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from .crops import fill_line, paste
from .degrade import develop
from .fonts import Family, Line, Pixels, Typeface, pick_face, typeface
from .geometry import core_box
from .pixels import stretch, warp
from .text import Corpus

_SHAPES = ((192, 512), (192, 512), (128, 768), (256, 576), (384, 384), (96, 384), (64, 256))
_PIXELS_PER_BATCH = 3 * 192 * 512
_SIZES = (11, 12, 13, 14, 16, 18, 20, 23, 27, 32, 40, 48, 56, 68, 84)
_WIDEST_SPACE = 1.3  # In units. A wider gap is not drawn within a line,
_NARROWEST_GUTTER = 2.2  # nor a narrower one between two lines side by side.
_SHORT_LINE_WEIGHT = 3  # In the loss, where the rest of the page weighs 1.
_LINE_WEIGHT = 2

TileBatch = tuple[NDArray[np.float32], tuple[NDArray[np.float32], NDArray[np.float32]]]


def _span(start: float, end: float) -> NDArray[np.float64]:
    """How much of each pixel from floor(start) on lies between start and end."""
    edges = np.arange(math.floor(start), math.ceil(end) + 1)
    return np.diff(np.clip(edges, start, end))


class _Tile:
    def __init__(self, rng: random.Random, height: int, width: int) -> None:
        self.rng = rng
        self.height, self.width = height, width
        self.ink = np.zeros((height, width), np.uint8)
        self.cores = np.zeros((height, width), np.uint8)
        self.weights = np.ones((height, width), np.uint8)

    def put(self, line: Line, x: int, baseline: int) -> None:
        y = baseline - line.baseline
        paste(self.ink, line.ink, x, y)
        # The pipeline takes a pixel's index, not its centre, for its place: half a pixel makes up for that.
        left, top, right, bottom = np.add(core_box(line), (x + 0.5, y + 0.5, x + 0.5, y + 0.5))
        core = np.outer(255 * _span(top, bottom), _span(left, right)).astype(np.uint8)
        paste(self.cores, core, math.floor(left), math.floor(top))
        weight = _SHORT_LINE_WEIGHT if line.ink.shape[1] < 2 * line.unit else _LINE_WEIGHT
        paste(self.weights, np.full_like(line.ink, weight), x, y)

    def paragraph(self, corpus: Corpus, font: Typeface, top: float) -> float:
        """Writes a few rows of prose or of a table from `top` down, and returns where they end."""
        rng, unit = self.rng, font.unit
        pitch = unit * rng.choice((rng.uniform(1.0, 1.3), rng.uniform(1.1, 1.6), rng.uniform(1.2, 2.4)))
        tabular = rng.random() < 0.3
        ruled = rng.random() < (0.4 if tabular else 0.05) and pitch > 1.3 * unit
        margin = rng.choice((rng.uniform(-2 * unit, 0), rng.uniform(0, unit), rng.uniform(0, self.width / 2)))
        tracking = rng.triangular(-0.03, 0.15, 0) * unit if rng.random() < 0.2 else 0.0
        words = corpus.words(rng)
        for _ in range(rng.randint(1, 7)):
            if top > self.height:
                break
            x, baseline = margin, round(top + pitch / 2 + 0.28 * unit)
            while x < self.width - unit / 2:
                room = rng.uniform(0, 5 * unit) if tabular else (self.width - x) * rng.uniform(0.4, 2.2)
                text = fill_line(words, font, min(room, self.width - x + 4 * unit))
                if tabular and rng.random() < 0.2:
                    text = rng.choice("0123456789AIax")
                space = (
                    rng.uniform(1, max(1, _WIDEST_SPACE * unit / font.width(" ")))
                    if rng.random() < 0.3
                    else 1
                )
                line = font.draw(text, tracking, space)
                self.put(line, round(x), baseline)
                gutter = unit * (_NARROWEST_GUTTER + rng.expovariate(0.5))
                x += line.ink.shape[1] + gutter
                if ruled and tabular and rng.random() < 0.6:
                    self.rule(x - rng.uniform(0.5 * unit, gutter - 0.5 * unit), top, 0, pitch)
                if not tabular and rng.random() < 0.7:
                    break
            top += pitch
            if ruled:
                self.rule(margin - unit, rng.choice((top, top, baseline + 0.14 * unit)), self.width * 2, 0)
        return top

    def rule(self, x: float, y: float, width: float, height: float) -> None:
        thickness = self.rng.choice((1, 1, 2, 3))
        shape = (max(thickness, math.ceil(height)), max(thickness, math.ceil(width)))
        paste(self.ink, np.full(shape, self.rng.randint(120, 255), np.uint8), round(x), round(y))

    def figure(self, top: float) -> float:
        """Draws things that are not text from `top` down, and returns where they end."""
        rng = self.rng
        height = rng.randint(24, 140)
        ink = np.zeros((height, self.width), np.uint8)
        if rng.random() < 0.3:  # Like a photograph.
            grain = np.frombuffer(rng.randbytes(24 * 24), np.uint8).reshape(24, 24)
            width = rng.randint(40, self.width)
            ink[:, :width] = stretch(grain[: rng.randint(2, 12), : rng.randint(2, 24)], width, height)
        image = Image.fromarray(ink).copy()
        draw = ImageDraw.Draw(image)
        for _ in range(rng.randint(1, 4)):
            (x0, y0), (x1, y1) = ((rng.randrange(self.width), rng.randrange(height)) for _ in range(2))
            tone, thickness, kind = rng.randint(60, 255), rng.choice((1, 2, 4)), rng.random()
            fill = tone if rng.random() < 0.25 else None
            if kind < 0.4:
                draw.rectangle((min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), fill, tone, thickness)
            elif kind < 0.55 and height > 70:
                radius = rng.randint(35, 90)
                draw.ellipse((x0 - radius, y0 - radius, x0 + radius, y0 + radius), fill, tone, thickness)
            else:
                draw.line((x0, y0, x1, rng.choice((y0, y1))), tone, thickness)
        paste(self.ink, np.asarray(image), 0, round(top))
        return top + height

    def recolour(self, top: float, bottom: float) -> None:
        """Gives a band of rows a ground and an ink of its own."""
        ground, ink = self.rng.choice(((0, 150), (60, 255), (255, 0), (200, 0), (150, 0)))
        band = self.ink[max(0, round(top)) : max(0, round(bottom))]
        band[:] = ground + band * np.float32((ink - ground) / 255)

    def warp(self) -> None:
        """Skews the tile, and stretches it as the pipeline's rounding of sizes does."""
        rng = self.rng
        angle = math.radians(rng.choice((0, rng.gauss(0, 1), rng.gauss(0, 1.5), rng.gauss(0, 4))))
        matrix = np.array([[math.cos(angle), math.sin(angle), 0], [-math.sin(angle), math.cos(angle), 0]])
        matrix *= [[rng.uniform(0.9, 1.15)], [rng.uniform(0.9, 1.15)]]
        self.ink, self.cores = warp(self.ink, matrix), warp(self.cores, matrix)
        self.weights = np.maximum(warp(self.weights, matrix, smooth=False), 1)


def tile(
    rng: random.Random, families: list[Family], corpus: Corpus, height: int, width: int
) -> tuple[Pixels, Pixels, Pixels]:
    """Returns a grey picture, its lines' cores (0 to 255) and each pixel's weight in the loss."""
    page = _Tile(rng, height, width)
    sizes = [size for size in _SIZES if size < 0.85 * height]
    size = smallest = rng.choice(sizes)
    top = rng.choice((rng.uniform(-size, 0), rng.uniform(0, size), rng.uniform(0, height / 2)))
    blank = rng.random() < 0.03
    while top < height - size / 2 and not blank:
        start = top
        if rng.random() < 0.08:
            top = page.figure(top) + size / 3
            continue
        top = page.paragraph(corpus, typeface(pick_face(rng, families), size), top)
        if rng.random() < 0.12:
            padding = rng.uniform(0.1, 0.6) * size
            page.recolour(start, top + padding)
            top += padding
        top += size * rng.choice((0.1, rng.uniform(0, 1.5), rng.uniform(0, 5)))
        smallest = min(smallest, size)
        size = rng.choice(sizes) if rng.random() < 0.3 else size
    if rng.random() < 0.1:  # Dust.
        for _ in range(rng.randint(1, 30)):
            page.rule(rng.randrange(width), rng.randrange(height), 0, 0)
    if rng.random() < 0.65:
        page.warp()
    return develop(rng, page.ink, smallest), page.cores, page.weights


def tile_batches(rng: random.Random, families: list[Family], corpus: Corpus) -> Iterator[TileBatch]:
    """Yields pictures [N, 1, H, W] in -1..1, with their cores in 0..1 and their weights."""
    while True:
        height, width = rng.choice(_SHAPES)
        count = min(6, _PIXELS_PER_BATCH // (height * width))
        samples = [tile(rng, families, corpus, height, width) for _ in range(count)]
        pictures, cores, weights = (
            np.array(part, np.float32)[:, None] for part in zip(*samples, strict=True)
        )
        yield pictures / np.float32(127.5) - np.float32(1), (cores / np.float32(255), weights)
