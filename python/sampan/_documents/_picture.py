"""The `picture` argument of OCR and the other tasks, in any of its forms."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from .._errors import InputError
from . import _pages, _pixels

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Picture = _pages.Source | Image.Image | NDArray[Any]


def rgb(picture: Picture) -> NDArray[np.uint8]:
    """The pixels as a viewer shows them, in a dense array [height, width, 3]."""
    if isinstance(picture, np.ndarray):
        return _pixels.from_array(picture)
    if isinstance(picture, Image.Image):
        with _pixels.decoding("the picture"):
            return _pixels.from_image(picture)
    if not _pages.is_source(picture):
        raise InputError(f"a picture is a path, bytes, a PIL image or an array, not {type(picture).__name__}")
    with _pages.opened(picture) as document:
        if document.count > 1:
            raise InputError(f"{document.place} has {document.count} pages: take them from sampan.pages")
        return document.pixels(1)
