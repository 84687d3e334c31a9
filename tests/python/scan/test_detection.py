"""Anchors, box coding, suppression, proposals and region pooling."""

import math

import numpy as np
from oracle import FLOATS, scan

LEGACY = ["legacy"]
VARIANCES = [0.1, 0.1, 0.2, 0.2]


def boxes(s, shape, extent=20.0, largest=0.6):
    """Boxes that start within `extent`, and so often overlap."""
    low = s.values([*shape, 2], low=0, high=extent)
    return np.concatenate([low, low + s.values([*shape, 2], low=0.05 * extent, high=largest * extent)], -1)


def polygons(s, shape, corners):
    """Star-shaped, so their edges never cross; some are concave, and they wind either way."""
    turns = np.arange(corners) + s.values([*shape, corners], low=0, high=0.9)
    angles = turns * (2 * math.pi / corners) * np.where(s.values([*shape, 1], "bool"), 1, -1)
    points = np.stack([np.cos(angles), np.sin(angles)], -1) * s.values([*shape, corners, 1], low=1, high=6)
    points += s.values([*shape, 1, 2], low=0, high=8)
    return points.reshape(*shape, -1).astype("float32")


def scores(s, shape, ties=False):
    values = s.values(shape, low=0, high=1)
    return np.round(values, 1) if ties else values


def counts_of(s, starts):
    return s.tensor(np.diff(starts).astype("int32"))


def image_infos(s, count):
    """Heights, widths and scales."""
    sizes = s.values([count, 2], "int32", low=15, high=40)
    return np.concatenate([sizes, s.values([count, 1], low=0.5, high=2)], 1).astype("float32")


def nms_settings(s):
    return {
        "score_threshold": s.pick(0.05, 0.0, 0.5, 0.9, 1.5),
        "nms_top_k": s.pick(-1, 100, 10, 3),
        "keep_top_k": s.pick(-1, 100, 10, 2, 1),
        "nms_threshold": s.pick(0.3, 0.01, 0.7),
        "normalized": s.bool(),
        "nms_eta": s.pick(1.0, 0.9),
        "background_label": s.pick(-1, 0, 1),
    }


def check_nms3(s, candidates, table, counts, settings):
    if s.pir:
        s.check(f"_C_ops.multiclass_nms3({candidates}, {table}, {counts}, *{list(settings.values())})")
    else:
        inputs = {"BBoxes": candidates, "Scores": table} | ({"RoisNum": counts} if counts else {})
        s.check_op(
            "multiclass_nms3", inputs, {"Out": "float32", "Index": "int32", "NmsRoisNum": "int32"}, settings
        )


@scan(examples=20)
def test_multiclass_nms(s):
    images, classes, count = s.int(1, 3), s.int(1, 5), s.pick(12, 1, 70, 400)
    table = s.tensor(scores(s, [images, classes, count], ties=s.bool()))
    check_nms3(s, s.tensor(boxes(s, [images, count]), fixed=[2]), table, None, nms_settings(s))


@scan(examples=10)
def test_multiclass_nms_with_a_box_for_each_class(s):
    starts, classes = s.lod(3, 0, 12), s.int(1, 4)
    starts[-1] += 1
    candidates = s.tensor(boxes(s, [starts[-1], classes]), fixed=[2])
    table = s.tensor(scores(s, [starts[-1], classes], ties=s.bool()))
    check_nms3(s, candidates, table, counts_of(s, starts), nms_settings(s))


@scan()
def test_multiclass_nms_of_polygons(s):
    candidates = s.tensor(polygons(s, [1, 20], s.pick(4, 8, 12, 16)), fixed=[2])
    check_nms3(s, candidates, s.tensor(scores(s, [1, 2, 20])), None, nms_settings(s))


@scan(examples=8, dialects=LEGACY, kind=["multiclass_nms", "multiclass_nms2"])
def test_old_multiclass_nms(s, kind):
    classes, starts = s.int(2, 4), s.lod(3, 1, 12)
    if s.bool():
        inputs = {
            "BBoxes": s.tensor(boxes(s, [starts[-1], classes]), fixed=[2], lod=[starts]),
            "Scores": s.tensor(scores(s, [starts[-1], classes]), lod=[starts]),
        }
    else:
        inputs = {
            "BBoxes": s.tensor(boxes(s, [2, 15]), fixed=[2]),
            "Scores": s.tensor(scores(s, [2, classes, 15])),
        }
    outputs = {"Out": "float32"} | ({"Index": "int32"} if kind == "multiclass_nms2" else {})
    s.check_op(kind, inputs, outputs, nms_settings(s))


@scan(examples=12)
def test_matrix_nms(s):
    images, classes, count = s.int(1, 2), s.int(1, 4), s.pick(12, 1, 70)
    candidates = s.tensor(boxes(s, [images, count]), fixed=[2])
    table = s.tensor(scores(s, [images, classes, count]))
    s.check(
        f"paddle.vision.ops.matrix_nms({candidates}, {table}, {s.pick(0.05, 0.5, 1.5)}, {s.pick(0.0, 0.2)}, "
        f"{s.pick(-1, 5, 100)}, {s.pick(-1, 3, 100)}, {s.bool()}, {s.pick(2.0, 0.5)}, {s.pick(-1, 0)}, "
        f"{s.bool()}, return_index=True)"
    )


@scan()
def test_nms(s):
    count = s.pick(12, 1, 70)
    table = s.tensor(scores(s, [count])) if s.bool() else None
    s.check(f"paddle.vision.ops.nms({s.tensor(boxes(s, [count]), fixed=[1])}, {s.float(0, 1)}, {table})")


def map_and_picture(s, dtype="float32"):
    return s.tensor([1, 2, *s.ints(2, 1, 6)], dtype), s.tensor([1, 3, *s.ints(2, 20, 60)], dtype)


@scan(examples=10)
def test_prior_box(s):
    x, picture = map_and_picture(s, s.pick(*FLOATS))
    small = [float(size) for size in s.ints(s.int(1, 3), 2, 20)]
    large = s.pick(None, [size + 7 for size in small])
    ratios = s.pick([1.0], [2.0], [2.0, 3.0], [2.0, 1.0, 0.5])
    s.check(
        f"paddle.vision.ops.prior_box({x}, {picture}, {small}, {large}, {ratios}, {VARIANCES}, {s.bool()}, "
        f"{s.bool()}, {s.pick([0.0, 0.0], [8.0, 5.0], [4.0, 0.0])}, {s.pick(0.5, 0.2)}, {s.bool()})",
        precision="float32",
    )


@scan(dialects=LEGACY)
def test_density_prior_box(s):
    x, picture = map_and_picture(s)
    densities = s.ints(s.int(1, 3), 1, 4)
    attrs = {
        "variances": VARIANCES,
        "densities": densities,
        "fixed_sizes": [float(s.int(4, 30)) for _ in densities],
        "fixed_ratios": s.pick([1.0], [0.5, 2.0]),
        "clip": s.bool(),
        "flatten_to_2d": s.bool(),
        "step_w": s.pick(0.0, 9.0),
        "step_h": s.pick(0.0, 14.0),
        "offset": s.pick(0.5, 0.2),
    }
    s.check_op(
        "density_prior_box",
        {"Input": x, "Image": picture},
        {"Boxes": "float32", "Variances": "float32"},
        attrs,
    )


@scan()
def test_anchor_generator(s):
    x = s.tensor([1, 2, *s.ints(2, 1, 6)])
    attrs = {
        "anchor_sizes": s.pick([32.0], [16.0, 50.0]),
        "aspect_ratios": s.pick([1.0], [0.5, 1.0, 2.0], [0.7]),
        "variances": VARIANCES,
        "stride": s.pick([16.0, 16.0], [8.0, 5.0]),
        "offset": s.pick(0.5, 0.0),
    }
    if s.pir:
        s.check(f"_C_ops.anchor_generator({x}, *{list(attrs.values())})")
    else:
        s.check_op("anchor_generator", {"Input": x}, {"Anchors": "float32", "Variances": "float32"}, attrs)


@scan(examples=8, code=["encode", "decode"])
def test_box_coder(s, code):
    dtype, rows, columns = s.pick(*FLOATS), s.int(1, 4), s.int(1, 5)
    axis = s.int(0, 1) if code == "decode" else 0
    priors = s.operand(boxes(s, [rows if axis else columns]).astype(dtype))
    # Paddle misreads a list of variances in float64.
    listed = s.bool() and dtype == "float32"
    variances = VARIANCES if listed else s.weight(priors.shape, dtype, low=0.1, high=1)
    targets = s.tensor(
        [rows, columns, 4] if code == "decode" else boxes(s, [rows]).astype(dtype), dtype, fixed=[-1]
    )
    arguments = [priors, variances, targets, f"{code}_center_size", s.bool(), axis]
    s.check(f"paddle.vision.ops.box_coder(*{arguments})", terms=4)


@scan(dialects=LEGACY)
def test_box_clip(s):
    starts = s.lod()
    x = s.tensor([starts[-1], *s.shape(0, 1), 4], low=-10, high=50, fixed=[-1], lod=[starts])
    infos = s.tensor(image_infos(s, len(starts) - 1), fixed=[1])
    s.check_op("box_clip", {"Input": x, "ImInfo": infos}, {"Output": "float32"})


@scan(dialects=LEGACY)
def test_polygon_box_transform(s):
    x = s.tensor([s.int(1, 2), 2 * s.int(1, 4), *s.ints(2, 1, 5)], fixed=[1])
    s.check_op("polygon_box_transform", {"Input": x}, {"Output": "float32"})


@scan(examples=10)
def test_yolo_box(s):
    images, anchors, classes, aware = s.int(1, 2), s.int(1, 3), s.pick(1, 3, 20), s.bool()
    x = s.tensor([images, anchors * (5 + classes + aware), *s.ints(2, 1, 5)], fixed=[1])
    sizes = s.tensor([images, 2], "int32", low=30, high=200, fixed=[1])
    s.check(
        f"paddle.vision.ops.yolo_box({x}, {sizes}, {s.ints(2 * anchors, 5, 60)}, {classes}, "
        f"{s.pick(0.01, 0.5)}, {s.pick(32, 8)}, {s.bool()}, None, {s.pick(1.0, 1.2)}, "
        f"{aware}, {s.pick(0.5, 0.3)})",
        terms=4,
    )


def proposal_inputs(s, columns):
    images, per_cell, size = s.int(1, 2), s.int(1, 3), s.ints(2, 1, 6)
    return (
        s.tensor(scores(s, [images, per_cell, *size])),
        s.tensor([images, 4 * per_cell, *size], scale=s.pick(0.3, 3)),
        s.tensor(image_infos(s, images)[:, :columns], fixed=[1]),
        s.weight(boxes(s, [*size, per_cell])),
        s.weight([*size, per_cell, 4], low=0.5, high=1),
    )


def proposal_settings(s):
    considered = s.pick(6000, 20, 5)
    return {
        "pre_nms_topN": considered,
        "post_nms_topN": s.pick(1000, 4),
        # With no suppression, Paddle leaves a shortlist in no particular order.
        "nms_thresh": s.pick(0.7, 0.2, 0.0 if considered > 200 else 0.4),
        "min_size": s.pick(0.0, 4.0, 100.0),
        "eta": s.pick(1.0, 0.9),
    }


@scan(examples=12)
def test_generate_proposals(s):
    arguments = [*proposal_inputs(s, 2), *proposal_settings(s).values(), s.bool()]
    s.check(f"paddle.vision.ops.generate_proposals(*{arguments}, return_rois_num=True)", terms=8)


@scan(dialects=LEGACY)
def test_old_generate_proposals(s):
    inputs = dict(
        zip(["Scores", "BboxDeltas", "ImInfo", "Anchors", "Variances"], proposal_inputs(s, 3), strict=True)
    )
    outputs = {"RpnRois": "float32", "RpnRoiProbs": "float32", "RpnRoisNum": "int32"}
    s.check_op("generate_proposals", inputs, outputs, proposal_settings(s), terms=8)


@scan(examples=8)
def test_distribute_fpn_proposals(s):
    starts = s.lod(3, 1, 8)
    x = s.tensor(boxes(s, [starts[-1]], extent=s.pick(500, 60), largest=1), fixed=[1])
    first = s.int(1, 3)
    s.check(
        f"paddle.vision.ops.distribute_fpn_proposals({x}, {first}, {first + s.int(1, 3)}, 4, "
        f"{s.pick(224, 50)}, {s.bool()}, {counts_of(s, starts)})"
    )


@scan()
def test_collect_fpn_proposals(s):
    images = s.int(1, 2)
    levels = [np.cumsum([0, *s.ints(images, 2, 5)]) for _ in range(s.int(1, 3))]
    # Paddle miscounts unless every image keeps a box.
    kept = sum(int(starts[-1]) for starts in levels) - s.pick(1, -3) if images > 1 else s.int(1, 20)
    candidates = [s.tensor(boxes(s, [starts[-1]]), fixed=[1]) for starts in levels]
    tables = [s.tensor(scores(s, [starts[-1], 1], ties=True), fixed=[1]) for starts in levels]
    counts = [counts_of(s, starts) for starts in levels]
    if s.pir:
        s.check(f"_C_ops.collect_fpn_proposals({candidates}, {tables}, {counts}, {kept})")
    else:
        inputs = {"MultiLevelRois": candidates, "MultiLevelScores": tables, "MultiLevelRoIsNum": counts}
        s.check_op(
            "collect_fpn_proposals",
            inputs,
            {"FpnRois": "float32", "RoisNum": "int32"},
            {"post_nms_topN": kept},
        )


@scan(dialects=LEGACY)
def test_boxes_keep_their_images_through_lod(s):
    """The second stage of a Paddle 1.x Faster R-CNN, which has no counts."""
    table, deltas, infos, anchors, variances = proposal_inputs(s, 3)
    x = s.tensor([table.shape[0], 3, 8, 8])
    settings = proposal_settings(s) | {"min_size": 0.0}
    s.check(
        f"""
        inputs = dict(Scores={table}, BboxDeltas={deltas}, ImInfo={infos},
                      Anchors={anchors}, Variances={variances})
        rois, probs = op("generate_proposals", inputs,
                         dict(RpnRois="float32", RpnRoiProbs="float32"), {settings})
        (best,) = op("collect_fpn_proposals",
                     dict(MultiLevelRois=[rois, rois], MultiLevelScores=[probs, probs]),
                     dict(FpnRois="float32"), dict(post_nms_topN=1000))
        *levels, places = op("distribute_fpn_proposals", dict(FpnRois=best),
                             dict(MultiFpnRois=["float32"] * 2, RestoreIndex="int32"),
                             dict(min_level=2, max_level=3, refer_level=3, refer_scale=6))
        bins = dict(pooled_height=2, pooled_width=2, spatial_scale=0.25, sampling_ratio=2)
        [places, [op("roi_align", dict(X={x}, ROIs=level), dict(Out="float32"), bins) for level in levels]]
        """,
        terms=64,
    )


@scan(dialects=LEGACY)
def test_retinanet_detection_output(s):
    images, classes, levels = s.int(1, 2), s.int(1, 3), s.ints(s.int(1, 3), 1, 12)
    inputs = {
        "BBoxes": [s.tensor([images, count, 4], scale=0.3, fixed=[2]) for count in levels],
        "Scores": [s.tensor(scores(s, [images, count, classes])) for count in levels],
        "Anchors": [s.weight(boxes(s, [count])) for count in levels],
        "ImInfo": s.tensor(image_infos(s, images), fixed=[1]),
    }
    attrs = {
        "score_threshold": s.pick(0.05, 0.7),
        "nms_top_k": s.pick(1000, 4),
        "keep_top_k": s.pick(100, 3),
        "nms_threshold": s.pick(0.3, 0.7),
        "nms_eta": s.pick(1.0, 0.9),
    }
    s.check_op("retinanet_detection_output", inputs, attrs=attrs, terms=8)


@scan(examples=8, kind=["roi_align", "roi_pool", "psroi_pool"])
def test_region_pooling(s, kind):
    starts, bins = s.lod(3, 0, 4), s.ints(2, 1, 3)
    starts[-1] += 1
    channels = s.pick(1, 3, 17) * (math.prod(bins) if kind == "psroi_pool" else 1)
    x = s.tensor([len(starts) - 1, channels, *s.ints(2, 1, 12)], fixed=[1])
    regions = boxes(s, [starts[-1]], largest=s.pick(0.6, 0.06, 8)) - s.pick(0, 8, 60)
    # Paddle 2 writes psroi_pool without its counts.
    regions = s.tensor(regions, fixed=[1], lod=[starts] * (kind == "psroi_pool" and not s.pir))
    options = f", {s.pick(-1, 1, 2, 3)}, {s.bool()}" * (kind == "roi_align")
    s.check(
        f"paddle.vision.ops.{kind}({x}, {regions}, {counts_of(s, starts)}, {tuple(bins)}, "
        f"{s.pick(0.5, 1.0, 0.3)}{options})",
        terms=64,
    )


@scan(examples=10)
def test_deformable_conv(s):
    taps, strides, pads, dilations = s.ints(2, 1, 3), s.ints(2, 1, 2), s.ints(2, 0, 2), s.ints(2, 1, 2)
    groups, shift_groups, images = s.int(1, 3), s.int(1, 2), s.int(1, 2)
    channels = groups * shift_groups * s.pick(1, 2, 9)
    size = s.ints(2, 5, 8)
    axes = zip(size, taps, strides, pads, dilations, strict=True)
    out = [(n + 2 * pad - d * (k - 1) - 1) // step + 1 for n, k, step, pad, d in axes]
    x = s.tensor([images, channels, *size], fixed=[1, 2, 3])
    shifts = s.tensor([images, 2 * shift_groups * math.prod(taps), *out], scale=2, fixed=[1, 2, 3])
    mask = s.tensor([images, shift_groups * math.prod(taps), *out], fixed=[1, 2, 3]) if s.bool() else None
    w = s.weight([groups * s.int(1, 5), channels // groups, *taps])
    s.check(
        f"paddle.vision.ops.deform_conv2d({x}, {shifts}, {w}, None, {strides}, {pads}, {dilations}, "
        f"{shift_groups}, {groups}, {mask})",
        terms=4 * math.prod(w.shape[1:]),
    )
