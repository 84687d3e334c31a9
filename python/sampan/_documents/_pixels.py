"""PIL images and arrays of any mode, depth and orientation, turned into upright 8-bit RGB."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageStat

from .. import _native
from .._errors import InputError, MemoryError

if TYPE_CHECKING:
    from numpy.typing import NDArray

_STRIP_PIXELS = 1 << 15  # Converted at a time, so that the copies stay in the cache.
_ORIENTATION_TAG = 0x0112
ON_ITS_SIDE = (5, 6, 7, 8)  # The orientations that swap width and height.
_PHOTOMETRIC_TAG, _WHITE_IS_ZERO = 262, 0
_SAMPLE_FORMAT_TAG, _UNSIGNED, _SIGNED = 339, (1,), (2,)
# libtiff gives these big-endian samples in the machine's own order, and Pillow would swap their bytes again.
_SWAPPED_TWICE = ("I;16BS", "I;32BS", "F;32BF")
# Resampling can leave values this share beyond black or white. More means a picture normalized for a model.
_OVERSHOOT = 0.25
_DARK, _LIGHT = 96, 224  # The grey levels that part dark ink, middle tones and light ink.
_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@contextmanager
def decoding(place: str) -> Iterator[None]:
    """Turns whatever a decoder raises into an error of ours that begins with `place`."""
    try:
        yield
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
    tiff_tags = getattr(image, "tag_v2", {})
    if (stretch := _fax_stretch(image)) > 1:
        _check_size(image.width, image.height * stretch)
        _load(image)
        image = image.resize((image.width, image.height * stretch), Image.Resampling.NEAREST)
    # Allocated before decoding and filled in strips, it leaves no holes of a picture's size in the heap.
    room = np.empty(image.width * image.height * 3, np.uint8)
    is_deep = ";16" in str(getattr(image, "tile", ""))  # Decoding forgets it.
    _load(image)
    if (turn := _UPRIGHTING.get(orientation(image))) is not None:
        image = image.transpose(turn)
    # Pillow would clip these, not scale them.
    if image.mode.startswith(("I", "F")) or tiff_tags.get(_SAMPLE_FORMAT_TAG) == _SIGNED:
        values = _tiff_values(image, tiff_tags) if tiff_tags else np.asarray(image)
        if (clear := image.info.get("transparency")) is not None:
            return from_array(np.dstack([_as_bytes(values), _as_bytes(values != clear)]))
        pixels = from_array(values)
        return 255 - pixels if tiff_tags.get(_PHOTOMETRIC_TAG) == _WHITE_IS_ZERO else pixels
    if image.mode in ("La", "RGBa"):
        image = image.convert(image.mode.upper())  # Premultiplied alpha converts to nothing else.
    if image.mode in ("RGBA", "LA", "PA", "P") or "transparency" in image.info:
        image = _flattened(image.convert("RGBA"))
    pixels = room.reshape(image.height, image.width, 3)
    rows = 1 + _STRIP_PIXELS // image.width
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    if is_deep and pixels.max() < 16:  # A scanner's 12 bits in 16, of which Pillow keeps the upper 8.
        pixels *= 17
    return pixels


def _tiff_values(image: Image.Image, tags: Any) -> NDArray[Any]:
    """Samples with a sign have no fixed black, so if any is negative they are stretched from 0 to 1."""
    values = np.asarray(image)
    # Pillow keeps 8 bits without a sign and 32 with one, whatever the file says.
    if image.mode == "L":
        values = values.view(np.int8)
    elif image.mode == "I" and tags.get(_SAMPLE_FORMAT_TAG, _UNSIGNED) == _UNSIGNED:
        values = values.view(np.uint32)
    least, most = float(values.min()), float(values.max())
    return (values.astype(np.float32) - least) / (most - least or 1) if -np.inf < least < 0 else values


def _load(image: Any) -> None:
    """Decodes the image, round three faults that Pillow has with TIFFs."""
    if image.format != "TIFF" or not image.tile:
        image.load()
        return
    if image.use_load_libtiff:
        *fields, (layout, *arguments) = tile = image.tile[0]
        if layout in _SWAPPED_TWICE:  # A tile is a named tuple from Pillow 11 on.
            make = getattr(tile, "_make", tuple)
            image.tile = [make([*fields, (layout.replace("B", "N"), *arguments)])]
    if image.use_load_libtiff and image.tell() > 0:
        # If libtiff rejects a later page's header, there is no error, and the previous page's pixels stay.
        image.load_prepare()
        buffer = image.im
        places = [(x, 0) for x in range(min(16, buffer.size[0]))]
        for place in places:
            buffer.putpixel(place, 37 + 11 * place[0])
        marks = list(map(buffer.getpixel, places))
        image.load()
        if marks == list(map(buffer.getpixel, places)):
            raise InputError("its header is truncated or damaged")
    else:
        # An uncompressed page on its side is scrambled if the file is mapped, which takes its name.
        name, image.filename = image.filename, ""
        try:
            image.load()
        finally:
            image.filename = name


def orientation(image: Image.Image) -> int:
    """The EXIF orientation. Like a viewer, this ignores a tag that is absent or damaged."""
    # Decoding turns a TIFF upright, and no other format. Older versions of Pillow then leave its tag.
    if image.format == "TIFF" and not getattr(image, "tile", None):
        return 1
    try:
        value = image.getexif()[_ORIENTATION_TAG]
        return int(value) if value in _UPRIGHTING else 1
    except Exception:
        return 1


def resolution(image: Image.Image) -> tuple[float, float] | None:
    """The dots per inch across and down, if the file states ones that a scanner could have."""
    try:
        across, down = map(float, image.info["dpi"])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    return (across, down) if 50 <= across <= 5000 and 50 <= down <= 5000 else None


def _fax_stretch(image: Image.Image) -> int:
    """How often each row is repeated to make the pixels square. A standard fax has 204 by 98 to the inch."""
    if image.format != "TIFF" or image.mode != "1" or orientation(image) != 1:
        return 1
    across, down = resolution(image) or (1, 1)
    return round(across / down)


def _flattened(image: Image.Image) -> Image.Image:
    """RGBA on a paper that hides none of it."""
    alpha = image.getchannel("A")
    cover = ImageStat.Stat(alpha).mean[0]
    if cover in (0, 255):  # Screen grabs often have a fourth channel of zeros that means nothing.
        return image
    paper = Image.new("RGB", image.size, _paper_colour(image.convert("L"), alpha, cover))
    paper.paste(image, mask=alpha)
    return paper


def _paper_colour(grey: Image.Image, alpha: Image.Image, cover: float) -> str:
    """White, unless that would hide white letters. `cover` is the mean of `alpha`."""
    dark, middle, light = map(sum, np.split(np.array(grey.histogram(alpha)), [_DARK, _LIGHT]))
    if dark + middle == 0:  # Only the alpha draws anything.
        return "black"
    if cover >= 128:
        return "white"
    # Inks of both kinds. Dark letters whose white paper was made clear have a pale rim, but middle tones too.
    if min(dark, light) > max(4 * middle, (dark + light) / 50):
        return "grey"
    on_black = Image.new("L", grey.size)
    on_black.paste(grey, mask=alpha)
    return "black" if ImageStat.Stat(on_black).mean[0] > cover / 2 else "white"


def from_array(array: NDArray[Any]) -> NDArray[np.uint8]:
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
    if not (-_OVERSHOOT * most <= least and most < 2**32):
        raise InputError(f"a picture's values go from 0 up to white, not from {least:g} to {most:g}")
    if array.dtype.kind == "f":
        white = next(white for white in (1, 255, 65535, 2**32) if most <= (1 + _OVERSHOOT) * white)
    else:
        white = 1 if most <= 1 else 2 ** max(8, int(most).bit_length()) - 1
    scaled = array.astype(np.float32)
    scaled *= 255 / white
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)
