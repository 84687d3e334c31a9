"""The steps of preprocessing, against their formulas and Pillow."""

import numpy as np
import pytest
import sampan
from canned import PICTURE, canned, noise, typed
from PIL import Image
from sampan import _native

MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
NUMBERS = {"mean": MEAN.tolist(), "std": STD.tolist()}


def keyed(*steps):
    return {"PreProcess": {"transform_ops": steps}}


@pytest.fixture
def feed(tmp_path):
    def prepared(settings, picture, inputs=PICTURE):
        fed = _native.load_preparation(canned(tmp_path, [], settings, inputs), "").feed(picture)
        return fed | {"image": fed["image"][0].transpose(1, 2, 0)}

    return prepared


KERNELS = {
    "linear": lambda t: (1 - t).clip(0),
    "cubic": lambda t: np.where(
        t < 1, 1.25 * t**3 - 2.25 * t**2 + 1, -0.75 * (t - 1) * (t - 2) ** 2 * (t < 2)
    ),
    "lanczos": lambda t: np.sinc(t) * np.sinc(t / 4),
}


def interpolated(picture, height, width, kernel="linear", factor=None):
    """OpenCV's formulas, in double precision."""

    def matrix(old, new):
        centres = (np.arange(new) + 0.5) / (factor or new / old) - 0.5
        result = np.zeros((new, old))
        for offset in range(-3, 5):
            places = np.floor(centres).astype(int) + offset
            np.add.at(result, (range(new), places.clip(0, old - 1)), KERNELS[kernel](abs(places - centres)))
        return result / result.sum(1, keepdims=True)

    down, across = matrix(picture.shape[0], height), matrix(picture.shape[1], width)
    return np.einsum("yi,ijc,xj->yxc", down, picture, across, optimize=True).clip(0, 255)


SIZES = [((37, 53), (20, 31)), ((9, 7), (40, 33)), ((1, 2), (5, 3)), ((200, 3), (7, 3))]


@pytest.mark.parametrize(("old", "new"), SIZES)
def test_each_interpolation(feed, old, new):
    picture = noise(*old)

    def resized(**how):
        return feed(keyed({"ResizeImage": {"size": new[::-1], **how}}), picture)["image"]

    assert abs(resized() - interpolated(picture, *new)).max() < 1
    assert abs(resized(interpolation="bicubic") - interpolated(picture, *new, "cubic")).max() < 0.9
    assert abs(resized(interpolation="lanczos") - interpolated(picture, *new, "lanczos")).max() < 1
    rows, columns = ((np.arange(n) * (1 / (n / o))).astype(int) for o, n in zip(old, new, strict=True))
    np.testing.assert_array_equal(resized(interpolation="nearest"), picture[rows][:, columns])
    for name in ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"):
        pillows = Image.fromarray(picture).resize(new[::-1], Image.Resampling[name.upper()])
        np.testing.assert_array_equal(resized(interpolation=name, backend="pil"), pillows)
        number = Image.Resampling[name.upper()].value
        np.testing.assert_array_equal(resized(interpolation=number, backend="PIL"), pillows)


@pytest.mark.parametrize("new", [(4, 5), (9, 6), (20, 30), (28, 35)])
def test_an_area_is_the_mean_of_what_it_covers(feed, new):
    picture = noise(12, 15)
    fine = picture.repeat(new[0], 0).repeat(new[1], 1).reshape(new[0], 12, new[1], 15, 3)
    seen = feed({"Preprocess": typed(Resize={"target_size": new, "keep_ratio": False, "interp": 3})}, picture)
    assert abs(seen["image"] - fine.mean((1, 3))).max() <= 1


@pytest.mark.parametrize(
    ("settings", "size", "kernel"),
    [({}, (10, 15), "linear"), ({"Global": {"model_name": "YOLOX-S"}}, (15, 15), "cubic")],
)
def test_paddlex_has_defaults_of_its_own(feed, settings, size, kernel):
    seen = feed(settings | {"Preprocess": typed(Resize={"target_size": 15})}, noise(20, 30))["image"]
    assert abs(seen - interpolated(noise(20, 30), *size, kernel)).max() < 1


@pytest.mark.parametrize(("interp", "kernel"), [(1, "linear"), (2, "cubic")])
def test_paddledetection_keeps_the_very_ratio(feed, interp, kernel):
    steps = typed(Resize={"target_size": [16, 40], "interp": interp})
    fed = feed({"Preprocess": steps}, noise(21, 31), PICTURE | {"scale_factor": ([-1, 2], "float32")})
    assert abs(fed["image"] - interpolated(noise(21, 31), 16, 24, kernel, 16 / 21)).max() < 1
    assert fed["scale_factor"][0] == pytest.approx([16 / 21] * 2)


@pytest.mark.parametrize(("settings", "height"), [({}, 10), ({"Global": {"model_name": "SLANet"}}, 11)])
def test_a_tables_size(feed, settings, height):
    seen = feed(settings | keyed({"ResizeTableImage": {"max_len": 16}}), noise(20, 30))["image"]
    assert seen.shape[:2] == (height, 16)


def test_a_letterbox_is_part_of_the_picture(feed):
    small, canvas = noise(3, 8), np.full((6, 8, 3), 128)
    canvas[1:4] = small
    steps = typed(LetterBoxResize={"target_size": [6, 8]}, Permute={})
    picture = small.repeat(2, 0).repeat(2, 1)
    fed = feed({"Preprocess": steps}, picture, PICTURE | {"im_shape": ([-1, 2], "float32")})
    np.testing.assert_array_equal(fed["image"], canvas)
    assert fed["im_shape"].tolist() == [[6, 8]]


@pytest.mark.parametrize(
    ("steps", "top", "grey", "kernel"),
    [
        (typed(PaddingByAspectRatio={}, Resize={"target_size": [7, 5]}), 0, 128, "linear"),
        (typed(ScalePadding={"target_size": [7, 5]}), 1, 127, "cubic"),
    ],
)
def test_padding_before_resizing(feed, steps, top, grey, kernel):
    canvas = np.full((9, 9, 3), grey)
    canvas[top : top + 6] = noise(6, 9)
    seen = feed({"Deploy": {"transforms": steps}}, noise(6, 9))["image"]
    assert abs(seen - interpolated(canvas, 5, 7, kernel)).max() < 1


def test_a_thin_strip_keeps_its_length(feed):
    steps = typed(ResizeByShort={"short_size": 16, "max_size": 32})
    assert feed({"Deploy": {"transforms": steps}}, noise(2, 100))["image"].shape[:2] == (1, 32)


def test_centernet_sees_the_picture_in_the_middle_of_a_canvas(feed):
    picture, canvas = noise(32, 13), np.zeros((64, 32, 3))
    canvas[16:48, 10:23] = picture[..., ::-1]
    steps = typed(WarpAffine={"keep_res": True}, NormalizeImage=NUMBERS)
    fed = feed({"Preprocess": steps}, picture, PICTURE | {"im_shape": ([-1, 2], "float32")})
    np.testing.assert_allclose(fed["image"], (canvas / 255 - MEAN) / STD, atol=1e-6)
    assert fed["im_shape"].tolist() == [[32, 13]]


def test_a_classifier_sees_the_middle(feed):
    picture = noise(30, 47)
    steps = keyed(
        {"ResizeImage": {"resize_short": 20}},
        {"CropImage": {"size": 16}},
        {"NormalizeImage": {"scale": "1./255.", **NUMBERS}},
        {"ToCHWImage": None},
    )
    seen = (feed(steps, picture)["image"] * STD + MEAN) * 255
    assert abs(seen - interpolated(picture, 20, 31)[2:18, 7:23]).max() < 1


def test_with_no_settings_the_steps_are_imagenets(feed):
    picture = noise(64, 96)
    seen = feed(None, picture, {"image": ([1, 3, 56, 56], "float32")})["image"]
    np.testing.assert_allclose(seen, (picture[4:60, 20:76] / 255 - MEAN) / STD, atol=1e-6)


def test_a_detector_is_told_of_the_size(feed):
    sizes = {"im_shape": ([-1, 2], "float32"), "scale_factor": ([-1, 2], "float32")}
    old_sizes = {"im_size": ([-1, 2], "int32"), "im_info": ([-1, 3], "float32")}
    steps = typed(
        Resize={"target_size": [80, 50], "keep_ratio": True},
        NormalizeImage={"is_scale": True, **NUMBERS},
        Permute={},
        PadStride={"stride": 32},
    )
    fed = feed({"Preprocess": steps}, noise(10, 40), PICTURE | sizes | old_sizes)
    image = fed.pop("image")
    assert image.shape == (32, 96, 3) and image[:20, :80].all() and not image[20:].any() | image[:, 80:].any()
    facts = {"im_shape": [20, 80], "scale_factor": [2, 2], "im_size": [10, 40], "im_info": [20, 80, 2]}
    assert {name: row[0].tolist() for name, row in fed.items()} == facts
    assert fed["im_size"].dtype == np.int32


def test_padding_and_colours_follow_the_order_of_the_steps(feed):
    picture, normalize = noise(2, 3), {"is_scale": False, "mean": [1, 2, 3], "std": [2, 4, 8]}
    canvas = np.full((4, 5, 3), 114.0)
    canvas[:2, :3] = picture
    late = typed(Pad={"size": [4, 5]}, Normalize=normalize, Permute={"to_bgr": True})
    want = ((canvas - [1, 2, 3]) / [2, 4, 8])[..., ::-1]
    np.testing.assert_array_equal(feed({"Preprocess": late}, picture)["image"], want)
    early = typed(Permute={"to_bgr": True}, Normalize=normalize)
    want = (picture[..., ::-1] - np.array([1, 2, 3])) / [2, 4, 8]
    np.testing.assert_array_equal(feed({"Preprocess": early}, picture)["image"], want)


@pytest.mark.parametrize(
    ("step", "size"),
    [
        ({"Resize": {"target_size": [16, 8]}}, (8, 16)),
        ({"Resize": {"target_size": [16, 8], "keep_ratio": True, "size_divisor": 5}}, (10, 15)),
        ({"ResizeByLong": {"long_size": 15}}, (10, 15)),
        ({"ResizeByShort": {"short_size": 40, "max_size": 45}}, (30, 45)),
        ({"ResizeByShort": {"short_size": 40, "max_size": 47}}, (31, 46)),
        ({"Resize": {}}, (512, 512)),
        ({"PaddingByAspectRatio": {"aspect_ratio": 1.77777778}}, (20, 35)),
        ({"LimitLong": {"max_long": 90, "min_long": 60}}, (40, 60)),
        ({"LimitShort": {"max_short": 10}}, (10, 15)),
        ({"LoadImages": {}, "ResizeToIntMult": {"mult_int": 8}}, (16, 24)),
        ({"Padding": {"target_size": [33, 21]}}, (21, 33)),
    ],
)
def test_a_segmenters_sizes(feed, step, size):
    white = np.full((20, 30, 3), 255, np.uint8)
    image = feed({"Deploy": {"transforms": typed(**step, Normalize={})}}, white)["image"]
    assert image.shape[:2] == size and image[0, 0] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"Preprocess": typed(Mixup={}, Permute={}, Mosaic={})}, "Unsupported", "Mixup, Mosaic"),
        ({"Preprocess": typed(WarpAffine={"keep_res": False})}, "Unsupported", "WarpAffine: only keep_res"),
        (
            keyed({"ResizeImage": {"size": 8, "interpolation": "hamming"}}),
            "Unsupported",
            "ResizeImage.*hamming",
        ),
        (keyed({"ResizeImage": {"size": 10**6}}), "Model", "from 1 to 4096"),
        (keyed({"CropImage": None}), "Model", "CropImage: size is missing"),
        (keyed({"NormalizeImage": {"std": [1, 0, 1]}}), "Model", "std of 0"),
        (keyed({"CropImage": {"size": 9}}), "Input", "9x9 pixels cannot be cut from a picture of 8x8"),
        ({"Preprocess": typed(Pad={"size": 4})}, "Input", "cannot be padded to 4x4"),
        *(
            ({"Deploy": {"transforms": steps}}, "Unsupported", "must be grey, and come before normalizing")
            for steps in (
                typed(Normalize={}, PaddingByAspectRatio={}, Resize={}),
                typed(Normalize={}, ScalePadding={}),
                typed(ScalePadding={"im_padding_value": [255, 0, 0]}),
            )
        ),
        ({"Preprocess": typed(Normalize={}, LetterBoxResize={"target_size": 8})}, "Unsupported", "be grey"),
        (
            {"Deploy": {"transforms": typed(ResizeByShort={"short_size": 8, "max_size": 0})}},
            "Model",
            "max_size must be 1 or more",
        ),
        ({"Global": {}}, "Model", "lists no preprocessing"),
    ],
)
def test_refusals_name_the_step(feed, settings, error, message):
    with pytest.raises(getattr(sampan, error + "Error"), match=message):
        feed(settings, noise(8, 8))


def test_a_strip_that_would_grow_too_large_is_refused(feed):
    with pytest.raises(sampan.InputError, match="would resize the picture to 25600000x256"):
        feed(None, noise(1, 100_000))
