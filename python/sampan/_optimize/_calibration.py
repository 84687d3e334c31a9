"""What a model is calibrated on: arrays, files of arrays, and pictures."""

from __future__ import annotations

import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from .. import _arguments
from .._documents import _finding, _pages, _picture
from .._errors import InputError
from ._feeding import Feeder

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Sample = dict[str, NDArray[Any]]

# No more is taken from one source, so that a huge batch in a file is never all in memory.
_MOST_ITEMS = 512
_MOST_PAGES = 8


class Sources(NamedTuple):
    """As `optimize::Samples` has them. An error from `read` names the source."""

    names: list[str]
    read: Callable[[int], list[Sample]]


def is_array_file(path: str) -> bool:
    return path.endswith((".npy", ".npz"))


def spread(count: int, most: int) -> list[int]:
    """Up to `most` indices below `count`, evenly spaced."""
    parts = min(count, most)
    return [(2 * index + 1) * count // (2 * parts) for index in range(parts)]


def files_in(folder: str) -> list[str]:
    """The arrays, or if there are none, the pictures and PDFs."""
    if not os.path.exists(folder):
        raise InputError(f"{folder}: there is no such file or folder")
    if not os.path.isdir(folder):
        return [folder]
    arrays = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        arrays += [os.path.join(parent, name) for name in files if is_array_file(name) and name[0] != "."]
    files = sorted(arrays) or [found.path for found in _finding.find([folder], lambda complaint: None)]
    if not files:
        raise InputError(f"{folder}: the folder holds no pictures, and no .npy or .npz files")
    return files


def load(path: str) -> Sample:
    """The arrays of a .npz file by name, or that of a .npy file under an empty name."""
    try:
        loaded = np.load(path, mmap_mode="r")
        if isinstance(loaded, np.ndarray):
            is_huge = loaded.ndim > 3 and len(loaded) > _MOST_ITEMS
            return {"": loaded[spread(len(loaded), _MOST_ITEMS)] if is_huge else loaded}
        with loaded:
            return dict(loaded)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path}: not a file of NumPy's with plain numbers, or a damaged one") from None


class _Reader:
    """Turns one item of `calibrate` into samples. The model is opened only once a picture comes."""

    def __init__(self, model: _arguments.Path, settings: _arguments.Path) -> None:
        self._model, self._settings = model, settings

    @cached_property
    def _feeder(self) -> Feeder:
        return Feeder(self._model, self._settings)

    def read(self, item: Any, name: str) -> list[Sample]:
        if isinstance(item, Image.Image):
            return self._feeder.samples(_picture.rgb(item), name)
        if isinstance(item, (str, bytes, os.PathLike)) and not is_array_file(name):
            with _pages.opened(name, _pages.DPI) as document:
                pages = (document.pixels(index + 1) for index in spread(document.count, _MOST_PAGES))
                return [sample for pixels in pages for sample in self._feeder.samples(pixels, name)]
        if isinstance(item, (str, bytes, os.PathLike)):
            item = load(name)
        named = item if isinstance(item, Mapping) else {"": item}
        # Beside the inputs there may be labels or file names.
        arrays = {str(key): _as_array(value, name) for key, value in named.items()}
        numbers = {key: x for key, x in arrays.items() if x.dtype.kind in "biuf"}
        try:
            return [{key: _arguments.array(key, x, None) for key, x in numbers.items()}]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


def _as_array(value: object, name: str) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not an array: {error}") from None


def sources(model: _arguments.Path, given: Any, settings: _arguments.Path) -> Sources:
    """`given` is `sampan.opt`'s `calibrate`."""
    if isinstance(given, (str, bytes, os.PathLike)):
        items: Any = files_in(os.fsdecode(given))
    elif isinstance(given, (Mapping, Image.Image)) or hasattr(given, "__array__"):
        items = [given]
    elif hasattr(given, "__len__") and hasattr(given, "__getitem__"):
        items = given
    elif hasattr(given, "__iter__"):
        items = list(given)
    else:
        raise InputError(f"calibrate must be a folder, arrays or a list, not {type(given).__name__}")
    if len(items) == 0:
        raise InputError("there is no sample to calibrate on")

    def name_of(index: int, item: object) -> str:
        return os.fsdecode(item) if isinstance(item, (str, bytes, os.PathLike)) else f"sample {index}"

    def read(index: int) -> list[Sample]:
        item = items[index]
        return reader.read(item, name_of(index, item))

    reader = _Reader(model, settings)
    # A data set that loads on demand is not asked for its items just to name them.
    is_at_hand = isinstance(items, (list, tuple))
    return Sources([name_of(i, items[i] if is_at_hand else None) for i in range(len(items))], read)
