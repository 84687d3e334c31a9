"""What `sampan eval` does once its flags are parsed."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _arguments, _model, _native
from .._documents import _pages
from .._errors import InputError
from .._optimize import _calibration
from .._optimize._feeding import Feeder
from . import _lists
from ._batch import plain

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass
class _Scores:
    """How often a classifier's best guess, and one of its five best, was the listed class."""

    top1: int = 0
    top5: int = 0

    def add(self, scores: NDArray[Any], label: int) -> None:
        if scores.dtype.kind != "f" or scores.size < 2 or scores.size != max(scores.shape):
            raise InputError(
                f"the first output is {scores.dtype}{list(scores.shape)}, not a score for each class; "
                "to compare it with another model, give a folder, or a list with no classes"
            )
        if label >= scores.size:
            raise InputError(f"there is no class {label}: the model has 0 to {scores.size - 1}")
        best = np.argsort(-scores.ravel(), kind="stable")[:5]
        self.top1 += int(best[0] == label)
        self.top5 += int(label in best)


@dataclass
class _Agreement:
    """How well one output agrees with the reference's, over all files."""

    name: str
    # Of the arg maxes or the integers: how many were the same, of how many.
    alike: int = 0
    choices: int = 0
    # The sums of the squares of the differences, and of the reference's numbers.
    error: float = 0
    energy: float = 0
    least_cosine: float = math.inf
    other_shapes: int = 0

    def add(self, ours: NDArray[Any], theirs: NDArray[Any], place: str) -> None:
        if ours.shape != theirs.shape:
            self.other_shapes += 1
            return
        if ours.size == 0:
            return
        if ours.dtype.kind != "f":
            self._count(ours == theirs)
            return
        axis = 1 if ours.ndim == 4 else -1
        if ours.ndim > 1 and ours.shape[axis] > 1:
            self._count(ours.argmax(axis) == theirs.argmax(axis))
        a, b = ours.astype(np.float64).ravel(), theirs.astype(np.float64).ravel()
        # Masked scores are infinite in both.
        counted = np.isfinite(a) | (a != b)
        a, b = a[counted], b[counted]
        if np.isinf(a).any() or np.isinf(b).any():
            raise InputError(f'{place}: only one of the models gives an infinity in "{self.name}"')
        self.error += float(np.square(a - b).sum())
        self.energy += float(b @ b)
        if lengths := float(np.linalg.norm(a) * np.linalg.norm(b)):
            self.least_cosine = float(np.minimum(self.least_cosine, a @ b / lengths))
        elif a.any() or b.any():
            self.least_cosine = min(self.least_cosine, 0)

    def _count(self, same: NDArray[np.bool_]) -> None:
        self.alike += int(same.sum())
        self.choices += same.size

    def record(self) -> dict[str, Any]:
        figures = {
            "agreement": self.alike / self.choices if self.choices else math.nan,
            "error": math.sqrt(self.error / self.energy) if self.energy else math.nan,
            "least_cosine": self.least_cosine,
        }
        known = {key: value if math.isfinite(value) else None for key, value in figures.items()}
        return {"name": self.name, **known, "other_shapes": self.other_shapes}


class _Entrant:
    """One of the two models, with its own way to prepare a picture."""

    def __init__(self, name: str, settings: str | None, options: _native.Options) -> None:
        self.name, self.scores = name, _Scores()
        self._path, self._settings = _arguments.locate(name), settings or ""
        self.model = _model.Model(_native.load_path(self._path, options))
        self._feeder: Feeder | None = None

    def run(self, entry: _lists.Entry, contents: Any) -> list[NDArray[Any]]:
        """`contents` are pixels, or arrays by name."""
        lod = {}
        if isinstance(contents, np.ndarray):
            self._feeder = self._feeder or Feeder(self._path, self._settings)
            feed = self._feeder.feed(contents, entry.path)
        else:
            feed = _conformed(contents, self.model.inputs)
            lod = {name: [contents[f"{name}.lod"]] for name in feed if f"{name}.lod" in contents}
        try:
            outputs = self.model.run(feed, lod=lod)
            # An arg max would take a NaN for class 0, and count it as an answer.
            for info, output in zip(self.model.outputs, outputs, strict=True):
                if output.dtype.kind == "f" and np.isnan(output).any():
                    raise InputError(f'{self.name} gives NaN in its output "{info.name}"')
            if entry.label is not None:
                self.scores.add(outputs[0], entry.label)
        except InputError as error:
            raise InputError(f"{entry.place}: {error}") from None
        return outputs


def _conformed(arrays: dict[str, NDArray[Any]], inputs: list[_model.TensorInfo]) -> dict[str, NDArray[Any]]:
    """As for calibrating: a lone array needs no name, and none needs a batch's axis or the exact dtype."""
    if len(arrays) == len(inputs) == 1:
        arrays = {inputs[0].name: next(iter(arrays.values()))}
    feed = {}
    for info in inputs:
        if (x := arrays.get(info.name)) is not None:
            x = x.astype(info.dtype) if x.dtype.kind == info.dtype.kind else x
            feed[info.name] = x[np.newaxis] if x.ndim + 1 == len(info.shape) else x
    return feed


def _print(record: dict[str, Any]) -> None:
    print(f"{record['files']} file{'s' * (record['files'] > 1)}")
    for each in record["models"]:
        if each["top1"] is not None:
            print(f"top-1 {each['top1']:.2%}  top-5 {each['top5']:.2%}  {plain(each['model'])}")
    forms = {"agreement": "agreement {:.2%}", "error": "error {:.2%}", "least_cosine": "least cosine {:.5f}"}
    for each in record["outputs"]:
        parts = [form.format(each[key]) for key, form in forms.items() if each[key] is not None]
        if each["other_shapes"]:
            parts.append(f"another shape for {each['other_shapes']} of the files")
        print("  ".join([*parts, plain(each["name"])]))


def _entries(listed: str, root: str | None, limit: int) -> list[_lists.Entry]:
    if not os.path.isdir(listed):
        entries = _lists.read(listed, root)
    elif root is None:
        entries = [_lists.Entry(path, None, path) for path in _calibration.files_in(listed)]
    else:
        raise InputError(f"--root goes with a list, and {listed} is a folder")
    return [entries[index] for index in _calibration.spread(len(entries), limit or len(entries))]


def _contents(path: str) -> Any:
    """Arrays by name, or the pixels of the first page."""
    return _calibration.load(path) if _calibration.is_array_file(path) else next(_pages.pages(path))


def run(names: list[str], options: _native.Options, shows_progress: bool, flags: dict[str, Any]) -> int:
    from tqdm import tqdm

    model, listed = names
    entries = _entries(listed, flags["root"], flags["limit"])
    if flags["settings"] and all(_calibration.is_array_file(entry.path) for entry in entries):
        raise InputError(f"--settings says how to prepare pictures, and {listed} has only arrays")
    has_labels = entries[0].label is not None
    if not has_labels and flags["reference"] is None:
        raise InputError(f"{listed} gives no classes, so there is nothing to measure without --reference")

    entrants = [_Entrant(model, flags["settings"], options)]
    agreements = []
    if flags["reference"] is not None:
        # So that a precision or a device can be held against the plain model.
        plain_options = _arguments.options(threads=options.threads or None)
        entrants.append(_Entrant(flags["reference"], flags["settings"], plain_options))
        counts = [len(entrant.model.outputs) for entrant in entrants]
        if counts[0] != counts[1]:
            raise InputError(f"the models cannot be compared: they have {counts[0]} and {counts[1]} outputs")
        agreements = [_Agreement(info.name) for info in entrants[0].model.outputs]
    with tqdm(entries, unit="file", disable=not shows_progress, leave=False) as bar:
        for entry in bar:
            contents = _contents(entry.path)
            outputs = [entrant.run(entry, contents) for entrant in entrants]
            for index, agreement in enumerate(agreements):
                agreement.add(outputs[0][index], outputs[1][index], entry.place)

    def share(hits: int) -> float | None:
        return hits / len(entries) if has_labels else None

    models = [{"model": e.name, "top1": share(e.scores.top1), "top5": share(e.scores.top5)} for e in entrants]
    record = {"files": len(entries), "models": models, "outputs": [each.record() for each in agreements]}
    if flags["json"]:
        print(json.dumps(record))
    else:
        _print(record)
    return 0
