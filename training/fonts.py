"""The font families of fonts.tsv, and a line renderer that pastes cached glyphs."""

import csv
import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Pixels = NDArray[np.uint8]

TABLE = Path(__file__).with_name("fonts.tsv")
_HAIRLINE = re.compile(r"thin|hairline|extra-?light", re.IGNORECASE)
_LIGATURES = re.compile(r"ff[il]?|f[il]|.")
_REFERENCE_SIZE = 200


@dataclass(frozen=True)
class Family:
    name: str
    weight: int
    faces: list[Path]


def load_families(share: Path, use: str, table: Path = TABLE) -> list[Family]:
    """Finds the families whose use is "train" or "test" under share/fonts."""
    root = share / "fonts"
    paths = sorted(p for p in root.rglob("*.[ot]tf") if not _HAIRLINE.search(p.name))
    files = [(p, p.relative_to(root).with_suffix("").as_posix()) for p in paths]
    families = []
    with table.open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["use"] != use:
                continue
            faces = [path for path, name in files if re.fullmatch(row["files"], name)]
            if not faces:
                raise FileNotFoundError(f"{row['family']} is not under {root}: install {row['package']}")
            families.append(Family(row["family"], int(row["weight"]), faces))
    return families


def pick_face(rng: random.Random, families: list[Family]) -> Path:
    return rng.choice(rng.choices(families, [family.weight for family in families])[0].faces)


@dataclass(frozen=True)
class Line:
    """A drawn line: ink coverage, cut to the ink left and right."""

    ink: Pixels
    baseline: int
    unit: float  # The em of a typical font with capitals this tall; boxes are measured in it.


@cache
def _reference(face: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face, _REFERENCE_SIZE)


@cache
def _kerning(face: Path, left: str, right: str) -> float:
    font = _reference(face)
    return (font.getlength(left + right) - font.getlength(left) - font.getlength(right)) / _REFERENCE_SIZE


class Typeface:
    """One face at one pixel size. Pasting its cached glyphs is many times faster than shaping each line."""

    def __init__(self, face: Path, size: int) -> None:
        self.face = face
        self.size = size
        self._font = ImageFont.truetype(face, size)
        self._glyphs: dict[str, tuple[Pixels, int, int, float]] = {}
        self.unit = -_reference(face).getbbox("H", anchor="ls")[1] / _REFERENCE_SIZE * size / 0.7

    def _glyph(self, text: str) -> tuple[Pixels, int, int, float]:
        """Returns the ink, its offset from the pen in x and y, and the advance."""
        if text not in self._glyphs:
            left, top, right, bottom = map(int, self._font.getbbox(text, anchor="ls"))
            image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
            ImageDraw.Draw(image).text((-left, -top), text, 255, self._font, anchor="ls")
            self._glyphs[text] = np.array(image), left, top, self._font.getlength(text)
        return self._glyphs[text]

    def width(self, text: str) -> float:
        return sum(self._glyph(char)[3] for char in text)

    def draw(self, text: str, tracking: float = 0.0, space: float = 1.0, shaped: bool = False) -> Line:
        """Draws text with `tracking` pixels between letters, spaces `space` times as wide, and, if `shaped`,
        ligatures and kerning."""
        baseline, pen, previous = 2 * self.size, float(self.size), " "
        placed = []
        for piece in _LIGATURES.findall(text) if shaped else text:
            ink, left, top, advance = self._glyph(piece)
            if piece == " ":
                pen += advance * space + tracking
            else:
                if shaped and previous != " " and not (previous.islower() and piece.islower()):
                    pen += _kerning(self.face, previous, piece) * self.size
                placed.append((ink, round(pen) + left, baseline + top))
                pen += advance + tracking
            previous = piece
        canvas = np.zeros((3 * self.size, int(pen) + 2 * self.size), np.uint8)
        for ink, x, y in placed:
            area = canvas[y : y + ink.shape[0], x : x + ink.shape[1]]
            np.maximum(area, ink, out=area)
        top = baseline - round(1.05 * self.unit)
        canvas = canvas[top : baseline + round(0.42 * self.unit)]
        columns = np.flatnonzero(canvas.max(axis=0))
        first, last = (columns[0], columns[-1]) if columns.size else (0, 0)
        return Line(canvas[:, first : last + 1], baseline - top, self.unit)


@cache
def typeface(face: Path, size: int) -> Typeface:
    return Typeface(face, size)
