"""The tasks' steps against PaddleX's own code, with no model. scripts/test-compat runs this."""

import copy
import sys
from pathlib import Path

import numpy as np
import pytest
import sampan
from paddlex.inference.models.image_classification.predictor import ClasRunnerPredictor
from paddlex.inference.models.layout_analysis.predictor import LayoutAnalysisRunnerPredictor
from paddlex.inference.models.object_detection.predictor import DetRunnerPredictor
from paddlex.inference.models.semantic_segmentation.predictor import SegRunnerPredictor
from sampan import _native

sys.path.append(str(Path(__file__).parents[1]))

from canned import PICTURE, canned, detector, noise, typed

SIZES = {"im_shape": ([-1, 2], "float32"), "scale_factor": ([-1, 2], "float32")}
PICTURES = [noise(97, 150), noise(61, 23)]
UNSET = "img_size threshold layout_nms layout_unclip_ratio layout_merge_bboxes_mode topk target_size"


def built(kind, settings):
    """A predictor that has read `settings`, and its steps before and after the model."""
    facts = {"config": copy.deepcopy(settings), "model_name": settings["Global"]["model_name"]}
    predictor = object.__new__(type("Bare", (kind,), facts | dict.fromkeys(UNSET.split())))
    return predictor, *predictor._build()


def fed(folder, settings, bgr, inputs=PICTURE):
    preparation = _native.load_preparation(canned(folder, [], settings, inputs), "")
    return preparation.feed(np.ascontiguousarray(bgr[..., ::-1]))


@pytest.mark.parametrize(
    "steps",
    [
        *(typed(Resize={"target_size": [40, 56], "interp": n}, Permute={}) for n in range(5)),
        typed(Resize={"target_size": [50, 83], "keep_ratio": True}, Permute={}, PadStride={}),
        typed(Resize={"target_size": [64, 64], "keep_ratio": True}, Pad={"size": [64, 64]}, Permute={}),
        typed(WarpAffine={}, NormalizeImage={"is_scale": False, "std": [1.0, 1.0, 1.0]}, Permute={}),
    ],
)
def test_what_a_detector_sees(tmp_path, steps):
    settings = {"Global": {"model_name": "DETR-R50"}, "Preprocess": steps, "label_list": []}
    for picture in PICTURES:
        want = [picture]
        for step in built(DetRunnerPredictor, settings)[1]:
            want = step(want)
        got = fed(tmp_path, settings, picture, PICTURE | SIZES)
        np.testing.assert_allclose(got["image"], want[1], atol=1.001)
        np.testing.assert_allclose([got["im_shape"], got["scale_factor"]], want[::2], rtol=1e-6)


@pytest.mark.parametrize(
    "resize",
    [
        {"resize_short": 36},
        {"size": [33, 40]},
        *(
            {"resize_short": 35, "backend": "pil", "interpolation": name}
            for name in ("nearest", "box", "bilinear", "bicubic", "lanczos4")
        ),
    ],
)
def test_what_a_classifier_sees(tmp_path, resize):
    steps = [{"ResizeImage": resize}, {"CropImage": {"size": 32}}, {"NormalizeImage": {}}, {"ToCHWImage": {}}]
    settings = {"Global": {"model_name": "x"}, "PreProcess": {"transform_ops": steps}, "PostProcess": {}}
    for picture in PICTURES:
        want = [picture]
        for step in built(ClasRunnerPredictor, settings)[1].values():
            want = step(imgs=want)
        np.testing.assert_allclose(fed(tmp_path, settings, picture)["image"], want[0], atol=1e-5)


@pytest.mark.parametrize(
    "resize",
    [
        {},
        {"target_size": [200, 50]},
        {"target_size": [40, 30], "keep_ratio": False, "size_divisor": None},
    ],
)
def test_what_a_segmenter_sees(tmp_path, resize):
    settings = {"Global": {"model_name": "x"}, "Deploy": {"transforms": typed(Resize=resize, Normalize={})}}
    steps = built(SegRunnerPredictor, settings)[1]
    for picture in PICTURES:
        want = [picture]
        for name in ("Read", "Resize", "Normalize", "ToCHW", "ToBatch"):
            want = steps[name](imgs=want)
        np.testing.assert_allclose(fed(tmp_path, settings, picture)["image"], want[0], atol=1e-5)


@pytest.mark.parametrize("name", ["PP-DocLayout-L", "PP-DocLayoutV2"])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"layout_nms": True, "layout_unclip_ratio": 1.25},
        {"draw_threshold": {0: 0.2, 3: 0.8}, "layout_unclip_ratio": {1: [0.5, 2.0]}},
        {"layout_merge_bboxes_mode": "large", "layout_unclip_ratio": [2.0, 1.0]},
        {"layout_merge_bboxes_mode": "small"},
        {"layout_merge_bboxes_mode": {0: "large", 1: "small", 2: "union", 4: "small"}},
    ],
)
def test_what_becomes_of_boxes(tmp_path, name, more):
    labels = ["text", "image", "table", "formula", "seal", "inline_formula", "reference"]
    is_ordered = name.endswith("V2")
    for seed in range(5):
        random = np.random.default_rng(seed)
        corners = random.uniform(-20, 180, (80, 2))
        sides = 2 + 160 * random.random((80, 1)) ** 2 * random.uniform(0.5, 1, (80, 2))
        rows = np.c_[random.integers(0, 7, 80), random.random(80), corners, corners + sides]
        rows[0] = 1, 0.99, -5, 0, 200, 198
        rows = np.float32(np.c_[rows, random.permutation(80), rows[:, 1]] if is_ordered else rows)
        named = {"Global": {"model_name": name}, **more}
        kind = LayoutAnalysisRunnerPredictor if is_ordered else DetRunnerPredictor
        theirs, _, finish = built(kind, {"Preprocess": [], "label_list": labels, **named})
        settings = {key: getattr(theirs, key) for key in UNSET.split()[1:5]}
        settings |= {"filter_overlap_boxes": True} if is_ordered else {}
        (want,) = finish([{"boxes": rows.copy()}], [{"ori_img_size": (200, 200)}], **settings)
        want.sort(key=lambda one: -one["score"])
        got = sampan.Detector(detector(tmp_path, rows, labels, **named), threads=1)(noise(200, 200))
        assert [(one.label, one.score) for one in got] == [(one["label"], one["score"]) for one in want]
        np.testing.assert_allclose([one.box for one in got], [one["coordinate"] for one in want], atol=1e-3)
