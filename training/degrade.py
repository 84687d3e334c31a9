"""Turns ink coverage into a grey picture as a screen, a scanner or a camera would give it."""

import io
import random
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from .fonts import Pixels
from .pixels import stretch

_NOISE_LENGTH = 1 << 22


@cache
def _noise_bank() -> NDArray[np.float32]:
    return np.random.default_rng(0).standard_normal(_NOISE_LENGTH, np.float32)


def _noise(rng: random.Random, height: int, width: int) -> NDArray[np.float32]:
    start = rng.randrange(_NOISE_LENGTH - height * width)
    return _noise_bank()[start : start + height * width].reshape(height, width)


def _tones(rng: random.Random) -> tuple[float, float]:
    """Returns the grey of the paper and of the ink."""
    paper, ink = 255.0, rng.choice((0.0, rng.uniform(0, 50)))
    if rng.random() < 0.5:
        paper = rng.triangular(130, 255, 255)
        ink = rng.triangular(0, paper - 60, 0)
    return (255 - paper, 255 - ink) if rng.random() < 0.15 else (paper, ink)


def develop(rng: random.Random, coverage: Pixels, unit: float) -> Pixels:
    """Gives `coverage` tones and, mostly, flaws that text `unit` pixels tall stays legible under."""
    paper, ink = _tones(rng)
    flawed = rng.random() < 0.55
    height, width = coverage.shape
    if flawed and rng.random() < 0.5:
        blur = ImageFilter.GaussianBlur(rng.uniform(0.3, 0.3 + min(unit, 50) / 26))
        coverage = np.asarray(Image.fromarray(coverage).filter(blur))
    if flawed and rng.random() < 0.3:  # Ink that spreads or fades.
        curve = 255 * np.minimum(1, np.linspace(0, rng.uniform(1, 1.5), 256)) ** rng.uniform(0.6, 1.6)
        coverage = curve.astype(np.uint8).take(coverage)
    grey = coverage * np.float32((ink - paper) / 255) + np.float32(paper)
    contrast = abs(paper - ink)
    if flawed and rng.random() < 0.3:  # Uneven light.
        grey += stretch(_noise(rng, 2, 4), width, height) * rng.uniform(0, 0.12 * contrast)
    if flawed and rng.random() < 0.55:
        grey += _noise(rng, height, width) * rng.triangular(0, 0.11 * contrast, 0)
    picture = np.clip(grey, 0, 255).astype(np.uint8)
    if flawed and rng.random() < 0.35:
        file = io.BytesIO()
        Image.fromarray(picture).save(file, "JPEG", quality=rng.randint(25, 90))
        picture = np.asarray(Image.open(file))
    return picture
