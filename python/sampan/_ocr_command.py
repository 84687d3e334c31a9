"""What `sampan ocr` does once its flags are parsed."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw

from . import _native, _ocr
from ._batch import Batch, Page

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_COLOURS = ((230, 57, 70), (29, 111, 218), (20, 150, 90), (238, 130, 0), (140, 70, 200))


def run(
    batch: Batch,
    as_json: bool,
    draw: str | None,
    pdf: str | None,
    options: _native.Options,
    **models: str | None,
) -> int:
    searchable = None
    if pdf is not None:
        from ._searchable import SearchablePdfs

        searchable = SearchablePdfs(batch, pdf)
    ocr = _ocr.load(options, **models)

    def read(page: Page) -> None:
        lines = _ocr.read(ocr, page.pixels)
        if as_json:
            batch.print_json(
                page, {"lines": [line._replace(score=round(line.score, 5))._asdict() for line in lines]}
            )
        else:
            batch.print_lines(page, [line.text for line in lines if line.text])
        if draw is not None:
            batch.write(draw, page, "_ocr", ".png", _drawing(page.pixels, lines))
        if searchable is not None:
            searchable.add(page, lines)

    if searchable is None:
        return batch.process(read)
    status = batch.process(read, searchable.end_file)
    searchable.end()
    return status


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
