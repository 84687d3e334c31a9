"""What a model is given in a race, and whether two engines gave the same answer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import sampan

# The heights and widths at which the headline models are timed, where their files leave them open.
SIZES = {
    "lcnet_x1_0": (224, 224),
    "mobilenetv3_small": (224, 224),
    "old_mobilenetv1": (224, 224),
    "resnet50": (224, 224),
    "picodet_s_320_pedestrian": (320, 320),
    "picodet_l_320_coco": (320, 320),
    "picodet_layout_1x": (800, 608),
    "liteseg_t": (512, 1024),
    "ch_ppocrv4_det": (640, 640),
    "ch_ppocrv4_rec": (48, 320),
    "pir_ppocrv5_mobile_det": (640, 640),
    "pir_ppocrv5_mobile_rec": (48, 320),
}
TOLERANCE = 2e-3


def _made_up(info: sampan.TensorInfo) -> Any:
    """Noise for pictures, ones for scales, and ids that every table has."""
    open_size = 320 if len(info.shape) == 4 else 128
    shape = [size or (open_size if axis else 1) for axis, size in enumerate(info.shape)]
    random = np.random.default_rng(0)
    if info.dtype.kind != "f":
        return random.integers(0, 2, shape).astype(info.dtype)
    return (random.normal(size=shape) if len(shape) > 2 else np.ones(shape)).astype(info.dtype)


def feed(graph: Path, size: tuple[int, int] | None) -> dict[str, Any]:
    """The inputs in case0.npz, as in the tests' corpus, or else made up. Pictures are brought to `size`."""
    case = graph.with_name("case0.npz")
    stored = np.load(case) if case.exists() else {}
    arrays = {}
    for info in sampan.load(graph, threads=1).inputs:
        array = stored[f"in:{info.name}"] if stored else _made_up(info)
        if array.ndim == 4 and size:
            for axis, side in zip((2, 3), size, strict=True):
                array = np.take(array, np.arange(side) * array.shape[axis] // side, axis)
        arrays[info.name] = np.ascontiguousarray(array)
    return arrays


def _same(ours: Any, theirs: Any) -> bool:
    if ours.size != theirs.size:
        return False
    theirs = theirs.reshape(ours.shape)
    if ours.size == 0:
        return True
    if ours.dtype.kind != "f":  # An arg max over a map may flip where two classes nearly tie.
        return bool(np.mean(ours != theirs) <= TOLERANCE)
    if ours.ndim == 2 and ours.shape[1] == 6:  # Boxes whose scores nearly tie may swap, or miss the cut.
        close = np.abs(ours[:, np.newaxis] - theirs) <= TOLERANCE * np.maximum(np.abs(theirs).max(axis=0), 1)
        return bool(close.all(axis=2).any(axis=1).mean() >= 0.97)
    return bool(np.abs(ours - theirs).max() <= TOLERANCE * np.abs(theirs).max())


def agree(ours: list[Any], theirs: list[Any]) -> bool:
    return len(ours) == len(theirs) and all(map(_same, ours, theirs))
