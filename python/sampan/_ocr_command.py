"""What `sampan ocr` does once its flags are parsed."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw

from . import _native, _ocr, _picture
from ._errors import Error, InputError, MemoryError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_COLOURS = ((230, 57, 70), (29, 111, 218), (20, 150, 90), (238, 130, 0), (140, 70, 200))


def run(
    images: list[str], as_json: bool, draw: str | None, options: _native.Options, **models: str | None
) -> int:
    """Goes on past a picture that cannot be read, and then returns 1."""
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our own limit applies.
    ocr = _ocr.load(options, **models)
    taken = {os.path.realpath(image) for image in images}
    status = 0
    for image in images:
        try:
            pixels = _picture.rgb(image)
            try:
                lines = _ocr.read(ocr, pixels)
            except (InputError, MemoryError) as error:
                raise Error(f"{image}: {error}") from None
        except Error as error:
            print(f"sampan: {_plain(str(error))}", file=sys.stderr)
            status = 1
            continue
        report = _as_json(image, lines) if as_json else _as_text(image if len(images) > 1 else None, lines)
        # UTF-8 whatever the locale. A byte of a file's name that is not UTF-8 becomes an escape of JSON.
        sys.stdout.buffer.write(report.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
        if draw is not None:
            _write(_free_name(Path(draw), Path(image).stem, taken), _drawing(pixels, lines))
    return status


def _plain(text: str) -> str:
    """A file's name or a dictionary's entry must not steer the terminal, or pass for another line."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def _as_json(image: str, lines: list[_ocr.TextLine]) -> str:
    fields = [line._replace(score=round(line.score, 5))._asdict() for line in lines]
    return json.dumps({"image": image, "lines": fields}, ensure_ascii=False) + "\n"


def _as_text(heading: str | None, lines: list[_ocr.TextLine]) -> str:
    text = "".join(f"{_plain(line.text)}\n" for line in lines if line.text)
    return text if heading is None else f"==> {_plain(heading)} <==\n{text}"


def _drawing(pixels: NDArray[np.uint8], lines: list[_ocr.TextLine]) -> bytes:
    """A PNG of the picture with each line's box tinted."""
    image = Image.fromarray(pixels)
    pen = ImageDraw.Draw(image, "RGBA")
    for index, line in enumerate(lines):
        colour = _COLOURS[index % len(_COLOURS)]
        pen.polygon(line.box, fill=(*colour, 40))
        pen.line([*line.box, line.box[0]], fill=colour, width=1 + min(image.size) // 600)
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()


def _free_name(folder: Path, stem: str, taken: set[str]) -> Path:
    """A path that is neither an input nor an earlier drawing of this run."""
    path, copies = folder / f"{stem}_ocr.png", 1
    while os.path.realpath(path) in taken:
        copies += 1
        path = folder / f"{stem}_ocr{copies}.png"
    taken.add(os.path.realpath(path))
    return path


def _write(path: Path, contents: bytes) -> None:
    """Leaves the whole file, or what was there before."""
    partial = path.with_name(f".sampan-{os.urandom(8).hex()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(contents)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
