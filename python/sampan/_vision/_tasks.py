"""Classifying pictures, finding things in them, and segmenting them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _arguments, _native
from .._documents import _picture
from .._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._arguments import Path


class Classification(NamedTuple):
    """A class and its probability. If the classes have no names, `label` is the id in digits."""

    class_id: int
    label: str
    score: float


@dataclass(frozen=True)
class Detection:
    """Something that was found. `box` is its left, top, right and bottom, in the picture's pixels. A model
    of rotated boxes also gives their four `corners` as (x, y), and `box` is then the level one around them.
    """

    class_id: int
    label: str
    score: float
    box: tuple[float, float, float, float]
    corners: tuple[tuple[int, int], ...] | None = None


@dataclass(frozen=True)
class Segmentation:
    """`mask` is [height, width], with each pixel's class. `labels` is empty if the classes have no names."""

    mask: NDArray[np.int32]
    labels: tuple[str, ...]

    def shares(self) -> list[Classification]:
        """The classes that occur, the largest first, each with its share of the pixels as its score."""
        # Rows of a mask are long runs of one class.
        flat = self.mask.ravel()
        starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
        ids, places = np.unique(flat[starts], return_inverse=True)
        counts = np.bincount(places, weights=np.diff(starts, append=flat.size))
        found = [
            Classification(
                id_, self.labels[id_] if 0 <= id_ < len(self.labels) else str(id_), count / flat.size
            )
            for id_, count in zip(ids.tolist(), counts.tolist(), strict=True)
        ]
        return sorted(found, key=lambda one: -one.score)


class _Task:
    _kind: Any
    labels: tuple[str, ...]
    """The names of the classes. Empty if they have none."""

    def __init__(
        self,
        model: Path,
        *,
        labels: Path | None = None,
        settings: Path | None = None,
        top: int | None = None,
        threshold: float | None = None,
        **options: Any,
    ) -> None:
        """
        Args:
            model: A folder, a file or a name on the Hugging Face hub.
            labels: A file of the classes' names, one a line, in place of those in the settings.
            settings: A file in place of the model's inference.yml, infer_cfg.yml or deploy.yaml.
            top: The most answers to give. By default, what the settings say.
            threshold: The score that an answer must exceed. By default, what the settings say.
            options: Those of `sampan.load`, such as `threads`.
        """
        self._load(_arguments.options(**options), model, labels, settings, top, threshold)

    def _load(
        self,
        options: _native.Options,
        model: Path,
        labels: Path | None,
        settings: Path | None,
        top: int | None = None,
        threshold: float | None = None,
    ) -> None:
        if isinstance(threshold, bool) or not isinstance(threshold, (int, float, np.floating, type(None))):
            raise InputError(f"threshold must be a number from 0 to 1, not {threshold!r:.80}")
        self._native = self._kind.load(
            _arguments.locate(_arguments.path("model", model)),
            "" if labels is None else _arguments.path("labels", labels),
            "" if settings is None else _arguments.path("settings", settings),
            _arguments.positive("top", top, 31) or None,
            None if threshold is None else float(threshold),
            options,
        )
        self.labels = tuple(self._native.labels())

    def release_scratch(self) -> None:
        """Frees the scratch memory that is kept between pictures."""
        self._native.release_scratch()


class Classifier(_Task):
    """Tells what a picture shows, with a model of PaddleClas. Any number of threads may call it at once."""

    __module__ = "sampan"
    _kind = _native.Classifier

    def __call__(self, picture: _picture.Picture) -> list[Classification]:
        """The best first. Takes any picture that `sampan.OCR` does."""
        return [Classification(*fields) for fields in self._native.classify(_picture.rgb(picture))]


class Detector(_Task):
    """Finds objects, or the parts of a page, with a model of PaddleDetection. Any number of threads may call
    it at once."""

    __module__ = "sampan"
    _kind = _native.Detector

    def __call__(self, picture: _picture.Picture) -> list[Detection]:
        """The best first. Takes any picture that `sampan.OCR` does."""
        return [Detection(*fields) for fields in self._native.detect(_picture.rgb(picture), False)]

    def layout(self, picture: _picture.Picture) -> list[Detection]:
        """With a model of document layout: the parts of a page, each once, in reading order."""
        return [Detection(*fields) for fields in self._native.detect(_picture.rgb(picture), True)]


class Segmenter(_Task):
    """Gives each pixel a class, with a model of PaddleSeg. Any number of threads may call it at once."""

    __module__ = "sampan"
    _kind = _native.Segmenter

    def __init__(
        self, model: Path, *, labels: Path | None = None, settings: Path | None = None, **options: Any
    ) -> None:
        """The arguments are those of `sampan.Classifier`."""
        self._load(_arguments.options(**options), model, labels, settings)

    def __call__(self, picture: _picture.Picture) -> Segmentation:
        """Takes any picture that `sampan.OCR` does."""
        return Segmentation(self._native.segment(_picture.rgb(picture)), self.labels)
