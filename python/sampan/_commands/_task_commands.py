"""What `sampan classify`, `detect`, `layout` and `segment` do once their flags are parsed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from .. import _native
from .._errors import Misuse
from .._vision import _drawing
from .._vision._tasks import Classification, Classifier, Detection, Detector, Segmenter, _Task
from ._batch import Batch, Page

_T = TypeVar("_T", bound=_Task)


def _load(kind: type[_T], options: _native.Options, flags: dict[str, Any]) -> _T:
    for name, number in (("top", int), ("threshold", float)):
        try:
            if flags.get(name) is not None:
                flags[name] = number(flags[name])
        except ValueError:
            raise Misuse(
                f"--{name} must be a {'whole ' * (number is int)}number, not {flags[name]}"
            ) from None
    # The constructor takes its options one by one, and the command has them parsed already.
    task = kind.__new__(kind)
    task._load(options, **flags)
    return task


def _report(
    batch: Batch,
    page: Page,
    as_json: bool,
    key: str,
    answers: Sequence[Classification | Detection],
    score: str,
) -> None:
    records, lines = [], []
    for one in answers:
        record = {"class_id": one.class_id, "label": one.label, score: round(one.score, 5)}
        place = ""
        if isinstance(one, Detection):
            record["box"] = [round(side, 2) for side in one.box]
            if one.corners:
                record["corners"] = one.corners
            place = "".join(f"{side:5.0f} " for side in one.box) + " "
        records.append(record)
        lines.append(f"{one.score:.4f}  {place}{one.label}")
    if as_json:
        batch.print_json(page, {key: records})
    else:
        batch.print_lines(page, lines)
        if not lines:
            batch.remark(page, "nothing scores above the threshold, which --threshold sets")


def _command(kind: type[_T], method: str, name: str, key: str) -> Callable[..., int]:
    def run(batch: Batch, as_json: bool, draw: str | None, options: _native.Options, **flags: Any) -> int:
        answer = getattr(_load(kind, options, flags), method)

        def work(page: Page) -> None:
            answers = answer(page.pixels)
            _report(batch, page, as_json, key, answers, "score")
            if draw is not None:
                drawing = _drawing.draw(page.pixels, answers, numbered=name == "layout")
                batch.write(draw, page, f"_{name}", ".png", _drawing.png(drawing))

        return batch.process(work)

    return run


classify = _command(Classifier, "__call__", "classify", "classes")
detect = _command(Detector, "__call__", "detect", "detections")
layout = _command(Detector, "layout", "layout", "detections")


def segment(
    batch: Batch, as_json: bool, draw: str | None, masks: str | None, options: _native.Options, **flags: Any
) -> int:
    segmenter = _load(Segmenter, options, flags)

    def work(page: Page) -> None:
        result = segmenter(page.pixels)
        _report(batch, page, as_json, "classes", result.shares(), "share")
        if draw is not None:
            batch.write(draw, page, "_segment", ".png", _drawing.png(_drawing.draw(page.pixels, result)))
        if masks is not None:
            ids = result.mask.astype(np.uint8 if result.mask.max() < 256 else np.uint16)
            batch.write(masks, page, "_mask", ".png", _drawing.png(Image.fromarray(ids)))

    return batch.process(work)
