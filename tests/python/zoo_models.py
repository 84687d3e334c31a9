"""Whole models from PaddleDetection, PaddleClas and PaddleX. Slow: scripts/test-models runs them."""

import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import setting

NETWORKS = Path(__file__).with_name("zoo") / "networks.py"


def nms(**settings):
    return {"name": "MultiClassNMS", "nms_top_k": 1000, "keep_top_k": 30, "score_threshold": 0.01, **settings}


YOLO_PARTS = {"yolo_head": "YOLOv3Head", "post_process": "BBoxPostProcess"}
YOLOE_BODY = {
    "depth_mult": 0.33,
    "width_mult": 0.5,
    "CSPResNet": {"use_large_stem": True, "use_alpha": True},
    "CustomCSPPAN": {"out_channels": [768, 384, 192], "act": "swish", "spp": True},
}
# Few enough that every picture has them all: Paddle 3.3 cannot join an array of unequal tensors.
PROPOSALS = {"min_size": 0.0, "nms_thresh": 0.7, "pre_nms_top_n": 1000, "post_nms_top_n": 24}

# The architecture and the configuration of each.
DETECTORS = {
    "YOLOv3": (
        "YOLOv3",
        {
            "YOLOv3": {"backbone": "MobileNet", "neck": "YOLOv3FPN", **YOLO_PARTS},
            "BBoxPostProcess": {"decode": {"name": "YOLOBox"}, "nms": nms(nms_threshold=0.45)},
        },
    ),
    "PP-YOLO": (
        "YOLOv3",
        {
            "YOLOv3": {"backbone": "ResNet", "neck": "PPYOLOFPN", **YOLO_PARTS},
            "ResNet": {
                "variant": "d",
                "return_idx": [1, 2, 3],
                "dcn_v2_stages": [3],
                "freeze_at": -1,
                "freeze_norm": False,
            },
            "PPYOLOFPN": {"coord_conv": True, "drop_block": True, "spp": True},
            "YOLOv3Head": {"iou_aware": True},
            "BBoxPostProcess": {
                "decode": {"name": "YOLOBox", "conf_thresh": 0.3, "scale_x_y": 1.05},
                "nms": {"name": "MatrixNMS", "keep_top_k": 30, "background_label": -1},
            },
        },
    ),
    "PP-YOLOE+": (
        "YOLOv3",
        {
            **YOLOE_BODY,
            "YOLOv3": {
                "backbone": "CSPResNet",
                "neck": "CustomCSPPAN",
                "yolo_head": "PPYOLOEHead",
                "post_process": None,
            },
            "PPYOLOEHead": {"nms": nms(nms_threshold=0.7)},
        },
    ),
    "PP-YOLOE-R": (
        "YOLOv3",
        {
            **YOLOE_BODY,
            "num_classes": 15,
            "YOLOv3": {
                "backbone": "CSPResNet",
                "neck": "CustomCSPPAN",
                "yolo_head": "PPYOLOERHead",
                "post_process": None,
            },
            "PPYOLOERHead": {"nms": nms(nms_threshold=0.1, normalized=False)},
        },
    ),
    "YOLOX": (
        "YOLOX",
        {
            "depth_mult": 0.33,
            "width_mult": 0.375,
            "YOLOXHead": {"assigner": None, "nms": nms(nms_threshold=0.65)},
        },
    ),
    "Mask-R-CNN": (
        "MaskRCNN",
        {
            "num_classes": 10,
            "MaskRCNN": {
                "backbone": "ResNet",
                "neck": "FPN",
                "rpn_head": "RPNHead",
                "bbox_head": "BBoxHead",
                "mask_head": "MaskHead",
                "bbox_post_process": "BBoxPostProcess",
                "mask_post_process": "MaskPostProcess",
            },
            "FPN": {"out_channel": 256},
            "RPNHead": {
                "anchor_generator": {
                    "anchor_sizes": [[32], [64], [128], [256], [512]],
                    "strides": [4, 8, 16, 32, 64],
                },
                "test_proposal": PROPOSALS,
            },
            "BBoxHead": {
                "head": "TwoFCHead",
                "bbox_assigner": "BBoxAssigner",
                "roi_extractor": {
                    "resolution": 7,
                    "sampling_ratio": 0,
                    "aligned": True,
                    "canonical_size": 64,
                },
            },
            "MaskHead": {
                "head": "MaskFeat",
                "roi_extractor": {
                    "resolution": 14,
                    "sampling_ratio": 0,
                    "aligned": True,
                    "canonical_size": 64,
                },
            },
            "BBoxPostProcess": {"decode": "RCNNBox", "nms": nms(keep_top_k=8, score_threshold=0.05)},
        },
    ),
}
TINYPOSE = {
    "TopDownHRNet": {"backbone": "LiteHRNet", "width": 40, "num_joints": 17},
    "LiteHRNet": {"network_type": "wider_naive", "freeze_at": -1, "freeze_norm": False, "return_idx": [0]},
}
READERS = {
    "tiny_det": "PPOCRV6SmallDet",
    "small_det": "PPOCRV6SmallDet",
    "medium_det": "PPOCRV6MediumDet",
    "tiny_rec": "PPOCRV6TinyRec",
    "small_rec": "PPOCRV6SmallRec",
    "medium_rec": "PPOCRV6SmallRec",
}


def compare(got, want):
    """Integers must be equal, and floats within 1e-4 of the output's largest, or of the column's in boxes."""
    assert want[0].size and np.isfinite(want[0]).all() and want[0].std() > 0, "the output says nothing"
    for ours, theirs in zip(got, want, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.dtype.kind == "f":
            largest = np.abs(theirs).max(0 if len(want) > 1 and theirs.ndim == 2 else None)
            largest = np.maximum(largest, np.finfo("float32").tiny)
            np.testing.assert_allclose(ours / largest, theirs / largest, rtol=0, atol=1e-4)
        elif theirs.ndim == 4:  # masks: see MasksWithMargins
            clear = theirs[0] == theirs[2]
            assert (theirs[1][clear] == 1).sum() > 20 * (~clear).sum(), "the masks say nothing"
            np.testing.assert_array_equal(ours[1][clear], theirs[1][clear])
        else:
            np.testing.assert_array_equal(ours, theirs)


def check(program, kind, arguments, first, second):
    """Exports with the inputs `first`, and runs on them and on the arrays `second`."""
    packages = str(Path(setting("SAMPAN_ZOO", "a folder with the model packages")).resolve())
    setup = f"""
        import sys  # the checksum of networks.py is {zlib.crc32(NETWORKS.read_bytes())}
        sys.path.append({str(NETWORKS.parent)!r})
        import networks
        self.net = networks.build({packages!r}, {kind!r}, {arguments!r}, {first[0].shape[2:]})
    """
    again = [dict(zip(first, second, strict=True))]
    program.check(
        f"self.net({', '.join(map(str, first))})", setup=setup, jit=True, again=again, compare=compare
    )


@pytest.mark.parametrize("name", DETECTORS)
def test_detector(program, name):
    def inputs(count, height, width):
        sizes = np.array([[height, width]] * count, "float32")
        arrays = [program.values([count, 3, height, width]), program.values([count, 2], low=0.8, high=1.2)]
        return arrays + [sizes] * ("BBoxPostProcess" in DETECTORS[name][1])

    first = [program.tensor(x, dynamic=[0, 2, 3] if x.ndim == 4 else [0]) for x in inputs(1, 128, 128)]
    check(program, "Detector", DETECTORS[name], first, inputs(2, 96, 160))


def test_tinypose(program):
    image = program.tensor([1, 3, 128, 96], dynamic=[0])
    check(program, "Detector", ("TopDownHRNet", TINYPOSE), [image], [program.values([2, 3, 128, 96])])


def test_vit(program):
    arguments = "model_zoo.vision_transformer", "ViT_small_patch16_224"
    image = program.tensor([1, 3, 224, 224], dynamic=[0])
    check(program, "Classifier", arguments, [image], [program.values([2, 3, 224, 224])])


@pytest.mark.parametrize("name", READERS)
def test_ppocrv6(program, name):
    if name.endswith("det"):
        task, image, other = (
            "text_detection",
            program.tensor([1, 3, 128, 128], dynamic=[0, 2, 3]),
            [2, 3, 96, 160],
        )
    else:
        task, image, other = (
            "text_recognition",
            program.tensor([1, 3, 48, 160], dynamic=[0, 3]),
            [2, 3, 48, 100],
        )
    check(program, "Reader", (task, READERS[name], f"PP-OCRv6_{name}"), [image], [program.values(other)])
