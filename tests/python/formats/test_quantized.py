"""Paddle's quantize and dequantize ops, against their definitions."""

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal

HALVES = np.float32([[-300, -127.5, -2.5, -0.5, 0.5, 1.5, 2.5, 126.5, 300]])
TO_EVEN = [[-128, -128, -2, 0, 0, 2, 2, 126, 127]]
AWAY = [[-127, -127, -3, -1, 1, 2, 3, 127, 127]]


def scaled_model(scale):
    model = Sketch()
    model.input("x", [-1, -1])
    model.weight("scale", np.float32(scale))
    return model


def linear(model, kind, x, y, **attributes):
    return model.op(kind, {"X": x, "Scale": "scale"}, {"Y": y}, **attributes)["Y"]


@pytest.mark.parametrize(
    ("kind", "attributes", "want"),
    [
        ("fake_quantize_range_abs_max", {}, AWAY),
        ("fake_quantize_moving_average_abs_max", {"round_type": 0}, TO_EVEN),
        ("fake_quantize_dequantize_moving_average_abs_max", {}, AWAY),
    ],
)
def test_rounding_in_the_old_form(tmp_path, kind, attributes, want):
    model = scaled_model([127])
    model.op(kind, {"X": "x", "InScale": "scale"}, {"Out": "y", "OutScale": "scale"}, **attributes)
    model.output("y")
    assert model.load(tmp_path).run(HALVES)[0].tolist() == want


@pytest.mark.parametrize(
    ("attributes", "want"),
    [({}, TO_EVEN), ({"round_type": 1}, AWAY), ({"only_observer": True}, HALVES.tolist())],
)
def test_rounding_in_the_new_form(tmp_path, attributes, want):
    model = scaled_model([127])
    linear(model, "quantize_linear", "x", "q", quant_axis=-1, **attributes)
    model.output(linear(model, "dequantize_linear", "q", "y", quant_axis=-1, **attributes))
    assert model.load(tmp_path).run(HALVES)[0].tolist() == want


@pytest.mark.parametrize("stored", ["int8", "float32"])
@pytest.mark.parametrize("axis", [0, 1])
def test_weights_with_a_scale_for_each_channel(tmp_path, stored, axis):
    scales, integers = np.float32([1, 2, 5]), np.round(40 * normal(3, 3))
    model = scaled_model(scales)
    linear(model, "dequantize_linear", model.weight("w", integers.astype(stored)), "real", quant_axis=axis)
    model.variables["w"].dtype = "float32"  # As the quantizers leave it.
    model.output(model.op("matmul_v2", {"X": "x", "Y": "real"}, "y"))
    weights = integers * np.expand_dims(scales, 1 - axis) / 127
    np.testing.assert_allclose(model.load(tmp_path).run(normal(2, 3))[0], normal(2, 3) @ weights, atol=1e-5)


def test_a_frozen_layer_is_dequantized_after_its_product(tmp_path):
    model, integers, scales = scaled_model([127 / 32]), np.round(40 * normal(3, 2)), np.float32([0.5, 3])
    model.op("fake_quantize_range_abs_max", {"X": "x", "InScale": "scale"}, "q")
    model.op("mul", {"X": "q", "Y": model.weight("w", integers)}, "sums")
    inputs = {"X": "sums", "Scales": [model.weight("w.scale", scales), "scale"]}
    model.output(
        model.op("fake_channel_wise_dequantize_max_abs", inputs, "y", quant_bits=[8, 8], quant_axis=1)
    )
    x = normal(4, 3)
    want = np.round(x * 32) / 32 @ integers * scales / 127
    np.testing.assert_allclose(model.load(tmp_path).run(x)[0], want, atol=1e-5)


def test_scales_measured_from_the_data(tmp_path):
    model, x = scaled_model([1]), normal(3, 4)
    x[1] = 0
    outputs = {"Out": "y", "OutScale": "measured"}
    model.op("fake_channel_wise_quantize_dequantize_abs_max", "x", outputs, bit_length=4, quant_axis=0)
    model.output("y", "measured")
    y, measured = model.load(tmp_path).run(x)
    np.testing.assert_array_equal(measured, abs(x).max(1))
    step = np.maximum(measured[:, None] / 7, 1e-9)
    np.testing.assert_allclose(y, np.round(x / step) * step, atol=1e-6)


def test_logarithmic_codes(tmp_path):
    model, table = Sketch(), np.arange(1, 129, dtype="f")
    model.op(
        "dequantize_log", {"X": model.input("x", [4], "int8"), "Dict": model.weight("table", table)}, "y"
    )
    model.output("y")
    assert model.load(tmp_path).run(np.int8([0, 127, -128, -1]))[0].tolist() == [1, 128, -1, -128]


def test_float8_is_refused(tmp_path):
    model = scaled_model([1])
    model.output(linear(model, "quantize_linear", "x", "y", quant_axis=-1, qmin=-448, qmax=448))
    with pytest.raises(sampan.UnsupportedError, match="float8"):
        model.load(tmp_path)
