"""Models whose answers are known: they give fixed arrays, whatever the picture."""

import json

import numpy as np
from formats.sketch import Sketch

PICTURE = {"image": ([-1, 3, -1, -1], "float32")}


def canned(folder, outputs, settings=None, inputs=PICTURE, name="inference.yml"):
    """With no `outputs`, the model gives its first input."""
    model = Sketch()
    for input_name, (shape, dtype) in inputs.items():
        model.input(input_name, shape, dtype)
    for index, values in enumerate(outputs):
        array = values if isinstance(values, np.ndarray) else np.array(values, np.float32)
        result = model.declare(f"out{index}", shape=array.shape, dtype=array.dtype.name)
        model.output(model.op("assign", model.weight(f"fixed{index}", array), result))
    if not outputs:
        first, (shape, _) = next(iter(inputs.items()))
        model.output(model.op("assign", first, model.declare("out", shape=shape)))
    model.save(folder)
    if settings is not None:
        (folder / name).write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    return folder


def noise(height, width):
    return np.random.default_rng(height * width).integers(0, 256, (height, width, 3), np.uint8)


def typed(**steps):
    return [{"type": name, **arguments} for name, arguments in steps.items()]


def classifier_settings(labels=None, **topk):
    steps = [{"ResizeImage": {"size": 8}}]
    return {"PreProcess": {"transform_ops": steps}, "PostProcess": {"Topk": {"label_list": labels, **topk}}}


def detector_settings(labels=("a", "b"), **more):
    steps = [{"type": "Resize", "target_size": [32, 64], "keep_ratio": False}, {"type": "Permute"}]
    return {"Preprocess": steps, "label_list": labels, "draw_threshold": 0.5, **more}


def detector(folder, rows, labels=("a", "b"), **more):
    """Its rows are in the picture's pixels."""
    inputs = PICTURE | {"scale_factor": ([-1, 2], "float32")}
    return canned(folder, [rows], detector_settings(labels, **more), inputs, "infer_cfg.yml")


def stock_for_the_manual(folder):
    """The models that its examples name."""
    canned(folder / "classifier", [[[0.25, 0.75]]])
    canned(folder / "segmenter", [], {"Deploy": {"transforms": []}})
    canned(folder / "PP-LCNet_x1_0_doc_ori", [[[1, 0, 0, 0]]], classifier_settings(["0", "90", "180", "270"]))
    canned(folder / "UVDoc", [])
    canned(folder / "SLANet", [[[[0] * 8]], [[np.eye(50)[48]]]])
    for name in ("detector", "layout"):
        detector(folder / name, [[1, 0.9, 0, 0, 400, 90]], ["text", "table"])
