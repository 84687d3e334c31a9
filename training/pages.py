"""Test pages with their true text. Pillow shapes and draws whole lines here, not the training renderer."""

import io
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from .text import Corpus

KINDS = ("prose", "words", "receipt", "symbols", "tight", "long", "snippet", "colour", "scan")
SIZES = (12, 14, 16, 20, 24, 32, 48, 70)

_TEXT_KINDS = {"words": "words", "receipt": "figures", "symbols": "symbols"}
_COLOURS = (("#14181f", "#e8e8e8"), ("#1d3f8f", "white"), ("#fff3c4", "#a01818"), ("#dff0ff", "#145a32"))


@dataclass(frozen=True)
class Page:
    image: Image.Image
    lines: list[str]


def _wrap(words: Iterator[str], font: ImageFont.FreeTypeFont, width: float) -> Iterator[str]:
    line = next(words)
    for word in words:
        if font.getlength(f"{line} {word}") > width:
            yield line
            line = word
        else:
            line += " " + word


def _scan(rng: random.Random, image: Image.Image, size: int) -> Image.Image:
    """Skews, blurs, adds noise and compresses."""
    image = image.rotate(rng.uniform(-2, 2), Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    grey = np.asarray(image.convert("L").filter(ImageFilter.GaussianBlur(size / 32)))
    noisy = 30 + 0.8 * grey + np.random.default_rng(rng.getrandbits(32)).normal(0, 8, grey.shape)
    file = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=50)
    return Image.open(file).convert("RGB")


def render_page(rng: random.Random, corpus: Corpus, face: Path, size: int, kind: str) -> Page:
    """Draws a page of one of KINDS, `size` pixels to the em."""
    font = ImageFont.truetype(face, size)
    count, ems = {"long": (3, min(90, 3800 // size)), "snippet": (1, 8), "receipt": (8, 12)}.get(
        kind, (8, 28)
    )
    pitch = size * (1.1 if kind == "tight" else rng.uniform(1.2, 1.8))
    margin = size // 2 if kind == "snippet" else 2 * size
    paper, ink = rng.choice(_COLOURS) if kind == "colour" else ("white", "black")
    wrapped = _wrap(corpus.words(rng, _TEXT_KINDS.get(kind, "prose")), font, ems * size)
    lines = [next(wrapped) for _ in range(count)]
    width = round(max(map(font.getlength, lines))) + 2 * margin + (8 * size if kind == "receipt" else 0)
    image = Image.new("RGB", (width, round(count * pitch) + 2 * margin), paper)
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        baseline = margin + round(row * pitch) + size
        draw.text((margin, baseline), line, ink, font, anchor="ls")
        if kind == "receipt":
            price = f"{rng.randrange(10 ** rng.randint(2, 5)) / 100:.2f}"
            draw.text((width - margin, baseline), price, ink, font, anchor="rs")
            lines[row] += " " + price
    return Page(_scan(rng, image, size) if kind == "scan" else image, lines)
