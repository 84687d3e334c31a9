"""A PDF of one page: invisible text where lines were read, over a picture or over nothing.

It is written here, not by PDFium, so that any script can be searched with no font for it: the font has four
plain boxes for glyphs, and a table says which character each code stands for.
"""

from __future__ import annotations

import io
import math
import re
import struct
import unicodedata
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._vision._ocr import TextLine

# Widths, in thousandths of the font's size. Chinese characters are square, and others about half as wide.
_GLYPHS = _MISSING, _SPACE, _NARROW, _WIDE = 600, 250, 500, 1000
_ASCENT, _DESCENT = 800, -200
# A box has a margin round its letters: this share of its height on each side.
_MARGIN = 0.12
# For each EXIF orientation, the matrix that puts the stored picture upright in the unit square.
_UPRIGHTING = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
# The orientation whose matrix turns a picture anticlockwise by so many degrees.
_ORIENTATION_OF_TURN = {0: 1, 90: 8, 180: 3, 270: 6}


class Backdrop(NamedTuple):
    """An image object, the EXIF orientation in which it is stored, and a further turn anticlockwise."""

    stream: bytes
    orientation: int = 1
    rotation: int = 0


def _stream(entries: str, data: bytes) -> bytes:
    return f"<<{entries}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"


def _deflated(data: bytes, entries: str = "") -> bytes:
    return _stream(f"{entries}/Filter/FlateDecode", zlib.compress(data))


def _image_entries(image: Image.Image) -> str:
    return (
        f"/Subtype/Image/Width {image.width}/Height {image.height}"
        f"/ColorSpace/Device{'RGB' if image.mode == 'RGB' else 'Gray'}"
        f"/BitsPerComponent {1 if image.mode == '1' else 8}"
    )


def jpeg_backdrop(image: Image.Image, contents: bytes, orientation: int) -> Backdrop:
    """A grey or RGB JPEG file as it is."""
    return Backdrop(_stream(f"{_image_entries(image)}/Filter/DCTDecode", contents), orientation)


def lossless_backdrop(pixels: NDArray[np.uint8]) -> Backdrop:
    """In as few bits as hold it. A PDF takes the compressed rows of a PNG file as they are."""
    image = Image.fromarray(pixels)
    if (pixels[:, :, 1:] == pixels[:, :, :1]).all():
        image = image.getchannel(0)
        if not any(image.histogram()[1:255]):
            image = image.convert("1", dither=Image.Dither.NONE)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=4)
    file.seek(8)  # Past the signature. A chunk is its size, its kind, its data and a checksum.
    rows = []
    while header := file.read(8):
        size, kind = struct.unpack(">I4s", header)
        chunk = file.read(size + 4)[:size]
        if kind == b"IDAT":
            rows.append(chunk)
    bits = 1 if image.mode == "1" else 8
    layout = f"/Columns {image.width}/Colors {len(image.getbands())}/BitsPerComponent {bits}"
    entries = f"{_image_entries(image)}/Filter/FlateDecode/DecodeParms<</Predictor 15{layout}>>"
    return Backdrop(_stream(entries, b"".join(rows)))


def _font_file() -> bytes:
    """A TrueType font of plain boxes. They are never painted, but viewers measure them."""
    # One contour and its bounds, its last point, no instructions, four points on the curve; then their steps.
    outlines = [
        struct.pack(">7h4B", 1, 0, _DESCENT, width, _ASCENT, 3, 0, 1, 1, 1, 1)
        + struct.pack(">8h", 0, 0, width, 0, _DESCENT, _ASCENT - _DESCENT, 0, _DESCENT - _ASCENT)
        for width in _GLYPHS
    ]
    bounds = (0, _DESCENT, _WIDE, _ASCENT)
    # The tables that an embedded font needs, with their fields as OpenType lays them out.
    tables = {
        b"glyf": b"".join(outlines),
        b"head": struct.pack(">4I2H16x9h", 1 << 16, 1 << 16, 0, 0x5F0F3CF5, 3, 1000, *bounds, 0, 8, 2, 0, 0),
        b"hhea": struct.pack(">I8h14xH", 1 << 16, _ASCENT, _DESCENT, 0, _WIDE, 0, 0, _WIDE, 1, len(_GLYPHS)),
        b"hmtx": b"".join(struct.pack(">2h", width, 0) for width in _GLYPHS),
        b"loca": struct.pack(">5H", *(index * len(outlines[0]) // 2 for index in range(5))),
        b"maxp": struct.pack(">I3H4xH16x", 1 << 16, len(_GLYPHS), 4, 1, 1),
    }
    directory, body = struct.pack(">I4H", 1 << 16, len(tables), 64, 2, 32), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(word for (word,) in struct.iter_unpack(">I", padded)) % 2**32
        directory += struct.pack(">4s3I", tag, checksum, 12 + 16 * len(tables) + len(body), len(table))
        body += padded
    return directory + body


def _width(character: str) -> int:
    if character == " ":
        return _SPACE
    return _WIDE if unicodedata.east_asian_width(character) in "WF" else _NARROW


def _font(codes: dict[str, int], first: int) -> list[bytes]:
    """The objects of a font for these characters, to be numbered from `first`."""
    pairs = [f"<{code:04x}><{character.encode('utf-16-be').hex()}>\n" for character, code in codes.items()]
    # The format allows 100 pairs in a group.
    groups = [pairs[start : start + 100] for start in range(0, len(pairs), 100)]
    to_unicode = (
        "/CIDInit/ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(UCS)/Supplement 0>>def\n"
        "/CMapName/Adobe-Identity-UCS def/CMapType 2 def\n"
        "1 begincodespacerange<0000><ffff>endcodespacerange\n"
        + "".join(f"{len(group)} beginbfchar\n{''.join(group)}endbfchar\n" for group in groups)
        + "endcmap CMapName currentdict/CMap defineresource pop end end"
    )
    widths = [_width(character) for character in codes]
    glyphs = struct.pack(f">{1 + len(widths)}H", 0, *map(_GLYPHS.index, widths))
    program = _font_file()
    return [
        f"<</Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H"
        f"/DescendantFonts[{first + 1} 0 R]/ToUnicode {first + 2} 0 R>>".encode(),
        f"<</Type/Font/Subtype/CIDFontType2/BaseFont/Invisible/W[1[{' '.join(map(str, widths))}]]"
        f"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
        f"/FontDescriptor {first + 3} 0 R/CIDToGIDMap {first + 4} 0 R>>".encode(),
        _deflated(to_unicode.encode()),
        f"<</Type/FontDescriptor/FontName/Invisible/Flags 4/FontBBox[0 {_DESCENT} {_WIDE} {_ASCENT}]"
        f"/ItalicAngle 0/Ascent {_ASCENT}/Descent {_DESCENT}/CapHeight {_ASCENT}/StemV 80"
        f"/FontFile2 {first + 5} 0 R>>".encode(),
        _deflated(glyphs),
        _deflated(program, f"/Length1 {len(program)}"),
    ]


def _as_shown(text: str) -> str:
    """From left to right, which is how viewers expect Arabic and Hebrew too."""
    kinds = "".join(
        {"R": "R", "AL": "R", "L": "L", "EN": "L", "AN": "L"}.get(unicodedata.bidirectional(character), " ")
        for character in text
    )
    if "R" not in kinds:
        return text
    # Words and numbers that run left to right keep their own order.
    runs = re.finditer(r"L(?:[L ]*L)?|.", kinds)
    return "".join(reversed([text[run.start() : run.end()] for run in runs]))


def _placed(line: TextLine, codes: dict[str, int], scale: NDArray[np.float64], top: float) -> str:
    """The operators that stretch a line's text over its box.

    `scale` is points for a pixel, and `top` is the page's height, since a PDF's y runs upwards.
    """
    corners = np.array(line.box, float)
    if len(line.text) > 1 and math.dist(corners[0], corners[3]) >= 1.5 * math.dist(corners[0], corners[1]):
        corners = np.roll(corners, -1, axis=0)  # It runs downwards.
    top_left, top_right, bottom_right, bottom_left = corners * scale * (1, -1) + (0, top)
    along = (top_right + bottom_right - top_left - bottom_left) / 2
    up = (top_left + top_right - bottom_left - bottom_right) / 2
    length, height = math.hypot(*along), math.hypot(*up)
    if length * height == 0:
        return ""
    # Viewers break up lines that slope even a little, as those of a level page do by a pixel or two.
    forward = along / length
    if abs(forward).min() * length < height / 4:
        forward = forward.round()
    upward = np.array([-forward[1], forward[0]])
    size, length = height * (1 - 2 * _MARGIN), max(length - 2 * _MARGIN * height, length / 2)
    centre = (top_left + top_right + bottom_right + bottom_left) / 4
    origin = centre - forward * length / 2 - upward * size * (_ASCENT + _DESCENT) / 2000
    stretch = 100 * 1000 * length / (size * sum(map(_width, line.text)))
    matrix = " ".join(f"{number:.4f}" for number in (*forward, *upward, *origin))
    shown = "".join(f"{codes[character]:04x}" for character in _as_shown(line.text))
    return f"/F {size:.3f} Tf {stretch:.3f} Tz {matrix} Tm <{shown}> Tj\n"


def page(
    lines: Sequence[TextLine],
    pixels: tuple[int, int],
    points: tuple[float, float],
    backdrop: Backdrop | None = None,
) -> bytes:
    """`pixels` is the width and height that the boxes refer to, and `points` that of the page."""
    lines = [line for line in lines if line.text.strip()]
    characters = sorted({character for line in lines for character in line.text})
    codes = {character: code for code, character in enumerate(characters, 1)}
    width, height = (f"{side:.3f}" for side in points)
    scale = np.divide(points, pixels)
    content = f"BT 3 Tr\n{''.join(_placed(line, codes, scale, points[1]) for line in lines)}ET"
    extras = _font(codes, 5)  # After the catalog, the page tree, the page and its content.
    resources = "/Font<</F 5 0 R>>"
    if backdrop is not None:
        resources += f"/XObject<</Picture {5 + len(extras)} 0 R>>"
        extras.append(backdrop.stream)
        turn, upright = (
            _UPRIGHTING[_ORIENTATION_OF_TURN[backdrop.rotation]],
            _UPRIGHTING[backdrop.orientation],
        )
        content = f"q {width} 0 0 {height} 0 0 cm {turn} cm {upright} cm /Picture Do Q\n{content}"
    entries = f"/MediaBox[0 0 {width} {height}]/Contents 4 0 R/Resources<<{resources}>>"
    tree = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R{entries}>>",
    ]
    return _file([*map(str.encode, tree), _deflated(content.encode()), *extras])


def _file(objects: list[bytes]) -> bytes:
    """The objects are numbered from 1, and the first is the catalog."""
    body, table = bytearray(b"%PDF-1.4\n"), "0000000000 65535 f \n"
    for number, contents in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, contents)
    size = len(objects) + 1
    end = f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return bytes(body + end.encode())
