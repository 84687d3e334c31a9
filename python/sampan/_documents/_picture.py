"""Pictures as people have them, turned into 8-bit RGB."""

from __future__ import annotations

import builtins
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from PIL import Image, ImageStat, UnidentifiedImageError

from .. import _native
from .._errors import InputError, MemoryError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Picture = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Image.Image | NDArray[Any]

_STRIP_PIXELS = 1 << 15
_ORIENTATION_TAG = 0x0112
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def rgb(picture: Picture) -> NDArray[np.uint8]:
    """The pixels as a viewer shows them, in a dense array [height, width, 3]."""
    if isinstance(picture, np.ndarray):
        return _from_array(picture)
    if hasattr(picture, "read") and not isinstance(picture, os.PathLike):
        picture = picture.read()
        if not isinstance(picture, bytes):
            raise InputError("a picture's file must be open in binary mode")
    if isinstance(picture, (str, os.PathLike)):
        place = os.fsdecode(picture)
    elif isinstance(picture, (bytes, bytearray, memoryview, Image.Image)):
        place = "the picture"
    else:
        raise InputError(f"a picture is a path, bytes, a PIL image or an array, not {type(picture).__name__}")
    with decoding(place):
        if isinstance(picture, Image.Image):
            return from_image(picture)
        file = picture if isinstance(picture, (str, os.PathLike)) else io.BytesIO(picture)
        try:
            with Image.open(file) as image:
                return from_image(image)
        except UnidentifiedImageError:
            if _begins_with(file, b"%PDF-"):
                raise InputError("a PDF is not a picture: take its pages from sampan.pages") from None
            raise


def _begins_with(file: str | os.PathLike[str] | io.BytesIO, start: bytes) -> bool:
    if isinstance(file, io.BytesIO):
        return file.getvalue().startswith(start)
    if not os.path.isfile(file):
        return False
    with open(file, "rb") as opened:
        return opened.read(len(start)) == start


@contextmanager
def decoding(place: str) -> Iterator[None]:
    """Turns whatever a decoder raises into an error of ours that begins with `place`."""
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(f"{place}: not a picture in a format that Pillow reads, or a damaged one") from None
    except Image.DecompressionBombError:
        raise InputError(f"{place}: too large; the limit is {_native.max_pixels} pixels") from None
    except builtins.MemoryError:
        raise MemoryError(f"{place}: there is not enough memory to decode it") from None
    except Exception as error:  # Pillow's decoders raise all kinds.
        is_clear = isinstance(error, InputError) or "truncated" in str(error)
        reason = error if is_clear else f"the file is truncated or damaged ({error})"
        raise InputError(f"{place}: {getattr(error, 'strerror', None) or reason}") from None


def _check_size(width: int, height: int) -> None:
    if width * height == 0:
        raise InputError(f"there are no pixels: the size is {width}x{height}")
    if width * height > _native.max_pixels:
        raise InputError(f"{width}x{height} pixels is too large; the limit is {_native.max_pixels} in all")


def from_image(image: Image.Image) -> NDArray[np.uint8]:
    _check_size(*image.size)
    if image.format == "EPS":
        raise InputError("PostScript is a program, and is not run")
    # Allocated before decoding and filled in strips, it leaves no holes of a picture's size in the heap.
    room = np.empty(image.width * image.height * 3, np.uint8)
    image.load()
    if (turn := _UPRIGHTING.get(orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them.
        return _from_array(np.asarray(image))
    if image.mode in ("La", "RGBa"):
        image = image.convert(image.mode.upper())
    if image.mode in ("RGBA", "LA", "PA", "P") or "transparency" in image.info:
        image = _flattened(image.convert("RGBA"))
    pixels = room.reshape(image.height, image.width, 3)
    rows = 1 + _STRIP_PIXELS // image.width
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def orientation(image: Image.Image) -> int:
    """The EXIF orientation. Like a viewer, this ignores a tag that is absent or damaged."""
    try:
        value = image.getexif()[_ORIENTATION_TAG]
        return int(value) if value in _UPRIGHTING else 1
    except Exception:
        return 1


def _flattened(image: Image.Image) -> Image.Image:
    """RGBA on white, or on black if it is mostly clear and what shows is light: white letters, as a rule."""
    alpha = image.getchannel("A")
    cover = ImageStat.Stat(alpha).mean[0]
    if cover == 255:
        return image
    on_black = Image.new("L", image.size)
    on_black.paste(image.convert("L"), mask=alpha)
    is_light = ImageStat.Stat(on_black).mean[0] > cover / 2
    paper = Image.new("RGB", image.size, "black" if is_light and cover < 128 else "white")
    paper.paste(image, mask=alpha)
    return paper


def _from_array(array: NDArray[Any]) -> NDArray[np.uint8]:
    if array.ndim == 2:
        array = array[:, :, np.newaxis]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4:
        raise InputError(
            f"a picture's array is [height, width] or [height, width, 1 to 4], not {list(array.shape)}"
        )
    _check_size(array.shape[1], array.shape[0])
    pixels = np.ascontiguousarray(_as_bytes(array))
    if pixels.shape[2] in (2, 4):
        return from_image(Image.fromarray(pixels))
    return pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2)


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """White is 1, 255 or 65535, whichever the values reach; for integers, any number of bits between too."""
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "biuf":
        raise InputError(f"a picture's array holds numbers, not {array.dtype}")
    least, most = float(array.min()), float(array.max())
    # Resampling overshoots a little, but a picture that was normalized for a model is a mistake.
    if not (-0.25 * most <= least and most < 2**32):
        raise InputError(f"a picture's values go from 0 up to white, not from {least:g} to {most:g}")
    if array.dtype.kind == "f":
        white = next(white for white in (1, 255, 65535, 2**32) if most <= 1.25 * white)
    else:
        white = 1 if most <= 1 else 2 ** max(8, int(most).bit_length()) - 1
    scaled = array.astype(np.float32)
    scaled *= 255 / white
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
