"""Mistakes that Paddle or its other runtimes have made.

Each test compares with Paddle, and also states the fact, so that it fails if a new Paddle changes it.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

only_pir = pytest.mark.parametrize("dialect", ["pir"])


def shapes(outputs):
    return [list(y.shape) for y in outputs]


def row(program, *values):
    """A map of one channel and one row."""
    return program.tensor(np.array(values, "float32").reshape(1, 1, 1, -1))


def assert_same(first, second):
    assert_allclose(first, second, rtol=1e-5, atol=1e-5)


def test_filter_is_oihw_under_channels_last_data(program):
    x, w, bias = program.tensor([1, 12, 10, 3]), program.weight([4, 3, 7, 7]), program.weight([4])
    outputs = program.check(f"F.relu(F.conv2d({x}, {w}, {bias}, 2, 3, data_format='NHWC'))", terms=147)
    assert shapes(outputs) == [[1, 6, 5, 4]]


def test_inner_layout_does_not_reach_the_caller(program):
    x, w = program.tensor([1, 5, 6, 2]), program.weight([4, 2, 3, 3])
    outputs = program.check(f"F.gelu(F.conv2d({x}, {w}, data_format='NHWC'))", terms=18)
    assert shapes(outputs) == [[1, 3, 4, 4]]


@pytest.mark.parametrize("layout", ["NHWC", "NCHW"])
def test_vector_lines_up_with_the_last_axis(program, layout):
    """With H, W and C all equal, only the values can show a wrong axis."""
    x, w, vector = program.tensor([1, 4, 4, 4]), program.weight([4, 4, 1, 1]), program.weight([4])
    conv = f"F.conv2d({x}, {w}, data_format={layout!r})"
    product, plain = program.check(f"{conv} * {vector}, {conv}", terms=4)
    assert_same(product, plain * vector.array)


def test_same_padding_of_a_convolution_follows_each_stride(program):
    x, w = program.tensor([1, 2, 7, 8]), program.weight([3, 2, 3, 3])
    conv = f"F.conv2d({x}, {w}, stride=[1, 2], padding={{}})"
    same, explicit = program.check(f"{conv.format(repr('SAME'))}, {conv.format([1, 1, 0, 1])}", terms=18)
    assert same.shape == (1, 3, 7, 4)
    assert_same(same, explicit)


@pytest.mark.parametrize("kind", ["max", "avg"])
def test_same_padding_of_a_pool_follows_each_stride(program, kind):
    x = program.tensor([1, 2, 7, 8])
    (y,) = program.check(f"F.{kind}_pool2d({x}, 3, [1, 2], 'SAME')", terms=9)
    assert y.shape == (1, 2, 7, 4)
    assert_same(y[0, 0, 0, -1], {"max": np.max, "avg": np.mean}[kind](x.array[0, 0, :2, -2:]))


@pytest.mark.parametrize(("width", "result"), [(8, 16), (5, 9)])
def test_same_padding_of_a_transposed_convolution_comes_from_the_input(program, width, result):
    x, w = program.tensor([1, 2, 7, width]), program.weight([2, 3, 3, 3])
    outputs = program.check(f"F.conv2d_transpose({x}, {w}, stride=[1, 2], padding='SAME')", terms=18)
    assert shapes(outputs) == [[1, 3, 7, result]]


def test_same_padding_resets_dilation(program):
    x, w = program.tensor([1, 2, 8, 8]), program.weight([3, 2, 3, 3])
    source = f"F.conv2d({x}, {w}, padding='SAME', dilation=2), F.conv2d({x}, {w}, padding=1)"
    assert_same(*program.check(source, terms=18))


@pytest.mark.parametrize(("taps", "stride", "size"), [(3, 1, 7), (3, 2, 4), (5, 1, 5), (5, 2, 3)])
def test_depthwise_pads_are_top_bottom_left_right(program, taps, stride, size):
    x, w = program.tensor([1, 19, 8, 8]), program.weight([19, 1, taps, taps])
    source = f"F.conv2d({x}, {w}, None, {stride}, [0, 1, 0, 1], groups=19)"
    assert shapes(program.check(source, terms=taps**2, everywhere=True)) == [[1, 19, size, size]]


def test_transposed_convolution_pads_the_right_axes_in_channels_last(program):
    x, w = program.tensor([1, 4, 4, 2]), program.weight([2, 3, 3, 3])
    last, first = program.check(
        f"F.conv2d_transpose({x}, {w}, padding=1, data_format='NHWC'), "
        f"F.conv2d_transpose({x}.transpose([0, 3, 1, 2]), {w}, padding=1)",
        terms=18,
    )
    assert_same(last, first.transpose(0, 2, 3, 1))


def test_ceil_mode_keeps_a_window_beyond_the_input(program):
    (y,) = program.check(f"F.avg_pool2d({program.tensor([1, 1, 6, 7])}, 1, 2, ceil_mode=True)")
    assert_array_equal(np.isnan(y[0, 0]), [[False] * 4] * 3 + [[True] * 4])


def test_average_of_padding_alone_is_nan(program):
    (y,) = program.check(f"F.avg_pool2d({program.tensor([1, 1, 4, 8])}, [1, 3], padding=[1, 3])", terms=3)
    assert_array_equal(
        np.isnan(y[0, 0]), np.pad(np.zeros((4, 3), bool), [(1, 1), (1, 0)], constant_values=True)
    )


def test_nearest_steps_by_the_inverse_of_the_scale(program):
    (y,) = program.check(f"F.interpolate({row(program, 0, 1, 2, 3)}, scale_factor=[1, 1.7])")
    assert y.ravel().tolist() == [0, 0, 1, 1, 2, 2]


def test_aligned_corners_read_nothing_past_the_edge(program):
    """The second image is all NaN, so a read past the first shows even with a weight of 0."""
    images = np.stack([program.values([1, 2, 2]), np.full([1, 2, 2], np.nan, "float32")])
    source = f"F.interpolate({program.tensor(images)}, [5, 5], mode='bilinear', align_corners=True)"
    (y,) = program.check(source, terms=4, everywhere=True)
    assert_same(y[0, 0, ::4, ::4], images[0, 0])


def test_bilinear_to_size_one_takes_the_first_pixel(program):
    (y,) = program.check(f"F.interpolate({row(program, 1, 2, 3, 4)}, [1, 1], mode='bilinear')")
    assert y.item() == 1


def test_linear_to_size_one_takes_the_centre_from_paddle_3_on(program):
    x = program.tensor(np.array([[[1, 2, 3, 4]]], "float32"))
    (y,) = program.check(f"F.interpolate({x}, [1], mode='linear', data_format='NCW')")
    assert y.item() == (2.5 if program.pir else 1)


@pytest.mark.parametrize("dynamic", [[], [0]])
def test_backward_slices_end_as_each_dialect_has_it(program, dynamic):
    x = program.tensor(np.arange(4), dynamic=dynamic)
    far, whole = program.check(f"paddle.strided_slice({x}, [0], [3], [-9], [-1]), {x}[::-1]")
    assert far.tolist() == ([3, 2, 1, 0] if program.pir else [3, 2, 1])
    assert whole.tolist() == [3, 2, 1, 0]


def test_bicubic_ignores_align_mode(program):
    resize = f"F.interpolate({program.tensor([1, 2, 4, 5])}, [7, 9], mode='bicubic', align_mode={{}})"
    assert_array_equal(*program.check(f"{resize.format(0)}, {resize.format(1)}", terms=16))


@only_pir
def test_scales_stored_as_doubles(program):
    source = f"F.interpolate({program.tensor([1, 1, 4, 6])}, scale_factor=[2, 1.5])"
    assert "a_f64" in (program.export(source) / "model.json").read_text()
    assert shapes(program.check(source)) == [[1, 1, 8, 9]]


def test_empty_shape_means_no_axes(program):
    x = program.tensor([2, 3])
    outputs = program.check(f"half = paddle.full([], 0.5)\n{x} * half, half - {x}, half + half")
    assert shapes(outputs) == [[2, 3], [2, 3], []]


@only_pir  # Paddle 2 raises an error
def test_product_of_an_empty_batch(program):
    x, y = program.tensor([0, 10, 1], dynamic=[0]), program.tensor([0, 1, 4], dynamic=[0])
    assert shapes(program.check(f"{x} @ {y}")) == [[0, 10, 4]]


@only_pir  # Paddle 2 raises an error
def test_convolution_of_an_empty_batch(program):
    x, w = program.tensor([0, 3, 8, 8], dynamic=[0]), program.weight([4, 3, 3, 3])
    assert shapes(program.check(f"F.conv2d({x}, {w})")) == [[0, 4, 6, 6]]


def test_nms_that_keeps_nothing(program):
    corners = program.values([1, 6, 2], low=0, high=20)
    boxes = program.tensor(np.concatenate([corners, corners + 5], axis=2))
    scores = program.tensor([1, 2, 6], low=0, high=0.4)
    attrs = {
        "score_threshold": 0.5,
        "nms_top_k": 10,
        "keep_top_k": 5,
        "nms_threshold": 0.5,
        "normalized": False,
        "nms_eta": 1.0,
        "background_label": -1,
    }
    source = f"_C_ops.multiclass_nms3({boxes}, {scores}, None, *{list(attrs.values())})"
    if not program.pir:
        results = {"Out": "float32", "Index": "int32", "NmsRoisNum": "int32"}
        source = f"op('multiclass_nms3', dict(BBoxes={boxes}, Scores={scores}), {results}, {attrs})"
    kept, places, counts = program.check(source, again=[{scores: scores.array + 0.5}])
    assert (kept.shape, places.shape, counts.tolist()) == ((0, 6), (0, 1), [0])


def test_swish_needs_no_beta(program):
    x = program.tensor([2, 9])
    (y,) = program.check(f"F.swish({x})")
    assert_same(y, x.array / (1 + np.exp(-x.array)))


def test_fusion_leaves_a_shared_bias_and_a_second_reader(program):
    x, bias = program.tensor([1, 3, 5, 5]), program.weight([1, 4, 1, 1])
    first, second = program.weight([4, 3, 3, 3]), program.weight([4, 3, 1, 1])
    source = f"""
        a, b = F.conv2d({x}, {first}), F.conv2d({x}, {second})
        F.relu(a + {bias}), (b + {bias}) * 2, a * 3, {x}[:, :1] + {bias}
    """
    rectified, _, tripled, shifted = program.check(source, terms=27)
    assert_same(rectified, np.maximum(tripled / 3 + bias.array, 0))
    assert_same(shifted, x.array[:, :1] + bias.array)


def test_fusion_leaves_a_shared_scale(program):
    x, w = program.tensor([2, 3, 4]), program.weight([4, 5])
    product, shifted = program.check(f"scaled = {x} * 0.25\nscaled @ {w}, scaled + 1", terms=4)
    assert_same(product, x.array * 0.25 @ w.array)
    assert_same(shifted, x.array * 0.25 + 1)


def test_fusion_adds_one_value_to_every_channel(program):
    x, w = program.tensor([1, 3, 4, 4]), program.weight([5, 3, 1, 1])
    bias, single = program.weight([5]), program.weight([1])
    (y,) = program.check(f"F.conv2d({x}, {w}, {bias}) + {single}", terms=5)
    product = np.einsum("nchw,oc->nohw", x.array, w.array[..., 0, 0])
    assert_same(y, product + bias.array[:, None, None] + single.array)


def test_fusion_of_a_convolution_and_a_pointwise_one(program):
    x, first, second = (
        program.tensor([1, 3, 6, 7]),
        program.weight([8, 3, 3, 3]),
        program.weight([4, 8, 1, 1]),
    )
    source = f"F.conv2d(F.conv2d({x}, {first}, {program.weight([8])}), {second}, {program.weight([4])})"
    assert shapes(program.check(source, terms=35, everywhere=True)) == [[1, 4, 4, 5]]
