"""Paddle Lite's `.nb` files: the container, fused ops and int8 kernels."""

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal

X, FILTER, BIAS = 3 * normal(1, 3, 4, 5), normal(2, 3, 1, 1), normal(2)


def kernel(name):
    return {"__@kernel_type_attr@__": name}


def conv(x, weights, bias=BIAS):
    return np.einsum("nchw,oc->nohw", x, weights[:, :, 0, 0]) + bias[:, None, None]


def conv_model(weights=FILTER, **attributes):
    model = Sketch()
    inputs = {"Input": model.input("x", X.shape), "Filter": model.weight("w", weights)}
    model.op("conv2d", inputs | {"Bias": model.weight("b", BIAS)}, {"Output": "y"}, **attributes)
    model.output("y")
    return model


@pytest.mark.parametrize("meta_version", [1, 2])
def test_both_containers(tmp_path, meta_version):
    (y,) = conv_model().load_as_nb(tmp_path, meta_version).run(X)
    np.testing.assert_allclose(y, conv(X, FILTER), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "attributes", "function"),
    [
        ("relu", {"fuse_relu": True}, lambda y: np.maximum(y, 0)),
        ("relu6", {"fuse_brelu_threshold": 2.0}, lambda y: y.clip(0, 2)),
        ("leaky_relu", {"leaky_relu_alpha": 0.25}, lambda y: np.maximum(y, y / 4)),
        (
            "hard_swish",
            {"hard_swish_threshold": 5.0, "hard_swish_scale": 4.0, "hard_swish_offset": 2.0},
            lambda y: y * (y + 2).clip(0, 5) / 4,
        ),
        ("hard_sigmoid", {"slope": 0.125, "offset": 0.25}, lambda y: (y / 8 + 0.25).clip(0, 1)),
        ("swish", {"swish_scale": 2.0}, lambda y: y / (1 + np.exp(-2 * y))),
        ("sigmoid", {}, lambda y: 1 / (1 + np.exp(-y))),
        ("tanh", {}, np.tanh),
        ("abs", {}, np.abs),
    ],
)
def test_fused_activations(tmp_path, name, attributes, function):
    (y,) = conv_model(with_act=True, act_type=name, **attributes).load_as_nb(tmp_path).run(X)
    np.testing.assert_allclose(y, function(conv(X, FILTER)), atol=1e-5)


def test_other_fused_ops_with_one_variable_for_everything(tmp_path):
    model, w = Sketch(), normal(80, 2)
    x = normal(1, 4, 4, 5)
    model.op("shuffle_channel", model.input("x", x.shape), "t", group=2)
    model.op("scale", "t", "t", scale=3.0, activation_type="relu6", alpha=2.0)
    model.op("fusion_elementwise_sub_activation", {"X": "t", "Y": "x"}, "t", axis=-1, act_type="relu")
    inputs = {"Input": "t", "W": model.weight("w", w), "Bias": model.weight("b", BIAS)}
    model.output(model.op("fc", inputs, "t", in_num_col_dims=1, activation_type="relu"))
    t = np.maximum((3 * x[:, [0, 2, 1, 3]]).clip(0, 2) - x, 0)
    np.testing.assert_allclose(
        model.load_as_nb(tmp_path).run(x)[0], np.maximum(t.reshape(1, -1) @ w + BIAS, 0), atol=1e-4
    )


def test_a_fusion_that_we_lack_is_not_ignored(tmp_path):
    with pytest.raises(sampan.UnsupportedError, match=r'(?s)"mystery"'):
        conv_model(with_act=True, act_type="mystery").load_as_nb(tmp_path)
    with pytest.raises(sampan.UnsupportedError, match="fuse_elementwise_op_type"):
        conv_model(fuse_elementwise_op_type="elementwise_add").load_as_nb(tmp_path)


def test_a_file_for_another_device_is_refused_by_name(tmp_path):
    with pytest.raises(sampan.UnsupportedError, match="OpenCL"):
        conv_model(**kernel("conv2d/ImageDefault/5/5/4")).load_as_nb(tmp_path)


def test_a_block_declares_again_the_variables_around_it(tmp_path):
    model = Sketch()
    model.op("cast", model.input("x", [1]), "holds", out_dtype=0)
    block = model.block()
    block.op("scale", block.declare("x"), "x", bias=1.0)
    model.op("conditional_block", {"Cond": "holds"}, "x", sub_block=block, is_scalar_condition=True)
    model.output("x")
    loaded = model.load_as_nb(tmp_path)
    assert [loaded.run(np.float32([x]))[0].item() for x in (0, 5)] == [0, 6]


def test_a_sequence_model_takes_offsets_that_it_does_not_declare(tmp_path):
    model, x = Sketch(), normal(5, 2)
    model.output(model.op("sequence_pool", model.input("x", [-1, 2]), "y", pooltype="SUM"))
    (y,) = model.load_as_nb(tmp_path).run(x, lod={"x": [[0, 2, 5]]})
    np.testing.assert_allclose(y, [x[:2].sum(0), x[2:].sum(0)], atol=1e-6)


def test_int8_kernels(tmp_path):
    def to_int8(x, step):
        return np.trunc(x / step + np.copysign(0.5, x)).clip(-127, 127)

    # With steps that are powers of two every sum is exact, and some fall on halves.
    weights, steps, bias = (
        np.int8([[3, -90, 7], [127, 0, -5]])[..., None, None],
        [2**-6, 2**-7],
        np.float32([1, -2]),
    )
    model = Sketch()
    model.op(
        "calib", {"Input": model.input("x", X.shape)}, "q", scale=2**-5, **kernel("calib/fp32_to_int8/4/2/1")
    )
    model.op(
        "conv2d",
        {"Input": "q", "Filter": model.weight("w", weights), "Bias": model.weight("b", bias)},
        {"Output": "r"},
        enable_int8=True,
        Input0_scale=[2**-5],
        Filter0_scale=steps,
        Output0_scale=[2**-4],
        **kernel("conv2d/int8_out/4/2/1"),
    )
    model.output(model.op("calib", {"Input": "r"}, "y", scale=2**-4, **kernel("calib/int8_to_fp32/4/2/1")))
    x = np.round(X * 64) / 64
    sums = conv(to_int8(x, 2**-5) * 2**-5, weights * np.array(steps)[:, None, None, None], bias)
    np.testing.assert_array_equal(model.load_as_nb(tmp_path).run(x)[0], to_int8(sums, 2**-4) * 2**-4)


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_quantized_weights_and_biases(tmp_path, dtype):
    model, w, b = Sketch(), (30 * normal(5, 2)).astype(dtype), np.array([100, -7], dtype)
    inputs = {"Input": model.input("x", X.shape), "W": model.weight("w", w), "Bias": model.weight("b", b)}
    model.op("fc", inputs, "y", op_type="matmul_v2", w_quant_scale=[0.5, 0.125], b_quant_scale=[0.25, 2.0])
    model.output("y")
    np.testing.assert_allclose(
        model.load_as_nb(tmp_path).run(X)[0], X @ (w * [0.5, 0.125]) + [25, -14], atol=1e-3
    )
