"""Pages of text to read, each the same every time."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIZE = (800, 608)
# Debian's fonts-dejavu-core. Where one is missing, the font that Pillow carries stands in.
FONTS = ["DejaVuSans.ttf", "DejaVuSerif.ttf", "DejaVuSansMono.ttf", "DejaVuSans-Bold.ttf", ""]


def _font(name: str, em: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype(name, em)
    except OSError:
        return ImageFont.load_default(em)


def _words() -> list[str]:
    return (Path(__file__).parents[2] / "LICENSE").read_text().split()


def clean_page(size: tuple[int, int], em: float, lines: int) -> Image.Image:
    """Lines of the project's licence, each as long as fits, in the font that Pillow carries."""
    words = _words()[40:]
    font, page = ImageFont.load_default(em), Image.new("RGB", size, "white")
    margin = size[0] // 12
    for row in range(lines):
        line = words.pop(0)
        while font.getlength(f"{line} {words[0]}") < size[0] - 2 * margin:
            line += f" {words.pop(0)}"
        ImageDraw.Draw(page).text((margin, size[1] * (row + 1) / (lines + 2)), line, "black", font)
    return page


def scanned_page(seed: int) -> Image.Image:
    """Words of the project's licence and figures, in several fonts and sizes, askew, blurred and noisy."""
    random = np.random.default_rng(seed)
    words = _words()
    paper, ink = tuple(random.integers(200, 256, 3).tolist()), tuple(random.integers(0, 80, 3).tolist())
    page, top = Image.new("RGB", SIZE, paper), 24.0
    while top < SIZE[1] - 60:
        em = random.uniform(13, 30)
        font = _font(random.choice(FONTS), em)
        start, room = random.integers(len(words) - 40), random.uniform(0.3, 0.9) * SIZE[0]
        line = f"{random.uniform(0, 9999):,.2f}" if random.random() < 0.3 else words[start]
        for word in words[start + 1 : start + 40]:
            if font.getlength(f"{line} {word}") > room:
                break
            line += f" {word}"
        ImageDraw.Draw(page).text((random.uniform(20, 50), top), line, ink, font)
        top += em * random.uniform(1.5, 2)
    page = page.rotate(random.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=paper)
    pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.7))))
    noisy = np.clip(pixels + random.normal(0, random.uniform(0, 6), pixels.shape), 0, 255)
    file = io.BytesIO()
    Image.fromarray(noisy.astype(np.uint8)).save(file, "JPEG", quality=int(random.integers(60, 95)))
    return Image.open(file).convert("RGB")
