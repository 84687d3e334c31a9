"""How ops' arguments and outputs are read, and how what we lack is reported."""

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal, pir_file, pir_op


@pytest.fixture
def model():
    sketch = Sketch()
    sketch.input("x", [-1, 3])
    return sketch


def test_all_that_is_lacking_comes_in_one_message(model, tmp_path):
    model.op("warp_drive", "x", "a")
    model.op("warp_drive", "a", "b")
    model.op("relu", "b", "c", sharpness=2.0, use_cudnn=True, switched_off=False)
    model.op("tanh", {"X": "c", "Residual": "x"}, "d")
    model.op("dropout", "d", "e", dropout_implementation="sideways")
    model.block().op("inner_mystery", "x", "f")
    model.output("e")
    with pytest.raises(sampan.UnsupportedError) as caught:
        model.load(tmp_path)
    assert [line.strip() for line in str(caught.value).splitlines()[1:]] == [
        'dropout: mode "sideways"',
        "relu: the attribute sharpness",
        "tanh: the input Residual",
        "the op inner_mystery",
        "the op warp_drive (2 times)",
    ]


@pytest.mark.parametrize("kind", ["elementwise_fmax", "elementwise_fmin", "elementwise_heaviside"])
def test_an_axis_that_would_align_the_operands_is_not_ignored(model, tmp_path, kind):
    model.output(model.op(kind, {"X": "x", "Y": model.weight("w", normal(3))}, "y", axis=0))
    with pytest.raises(sampan.UnsupportedError, match="an axis other than -1"):
        model.load(tmp_path)


@pytest.mark.parametrize(
    ("attributes", "ddof"), [({}, 0), ({"unbiased": 1}, 1), ({"unbiased": 1, "correction": 2}, 2)]
)
def test_the_correction_of_a_variance(attributes, ddof):
    ops = [
        pir_op("data", [], [3], 1, name="x"),
        pir_op("var", [1], [], 2, **attributes),
        pir_op("fetch", [2], [], 3, name="y"),
    ]
    (y,) = sampan.load(pir_file(ops), threads=1).run(normal(3))
    np.testing.assert_allclose(y, normal(3).var(ddof=ddof), rtol=1e-5)


def test_an_output_that_we_do_not_compute_is_refused_only_if_read(model, tmp_path):
    model.op("dropout", "x", {"Out": "y", "Mask": "mask"}, dropout_prob=0.25)
    model.output("y")
    np.testing.assert_allclose(model.load(tmp_path).run(normal(2, 3))[0], normal(2, 3) * 0.75)
    model.output("mask")
    with pytest.raises(sampan.UnsupportedError, match="auxiliary output of dropout"):
        model.load(tmp_path)


def test_an_error_names_the_file_the_op_and_the_variable(model, tmp_path):
    model.output(model.op("relu", "nowhere", "y"))
    with pytest.raises(sampan.ModelError, match=r'model\.pdmodel: op 1 \(relu "y"\): "nowhere" is read'):
        model.load(tmp_path)


def test_names_from_a_file_cannot_steer_a_terminal(model, tmp_path):
    model.output(model.op("\x1b[2J池化", "x", "y"))
    with pytest.raises(sampan.UnsupportedError, match=r"the op \\x1b\[2J池化"):
        model.load(tmp_path)


def test_inputs_and_outputs_go_by_their_columns(model, tmp_path):
    model.input("z", [1], "int64")
    model.output("z", "x")
    model.ops = [model.ops[i] for i in (1, 0, 3, 2)]
    loaded = model.load(tmp_path)
    assert [(i.name, i.shape) for i in loaded.inputs] == [("x", (None, 3)), ("z", (1,))]
    assert [o.name for o in loaded.outputs] == ["z", "x"]


def test_a_name_may_be_written_again(model, tmp_path):
    model.op("scale", "x", "y", scale=2.0)
    model.op("assign", "y", "kept")
    model.op("scale", "y", "y", bias=1.0)
    model.output("kept", "y")
    x = normal(2, 3)
    np.testing.assert_allclose(model.load(tmp_path).run(x), [2 * x, 2 * x + 1], atol=1e-6)


@pytest.mark.parametrize("declared", [(), (1,)])
def test_the_declared_rank_decides_between_0d_and_one_element(model, tmp_path, declared):
    model.output(model.op("reduce_sum", "x", model.declare("y", shape=declared), dim=[1], reduce_all=True))
    (y,) = model.load(tmp_path).run(np.ones((2, 3), "f"))
    assert y.shape == declared
    assert y == 6


def test_a_shape_may_come_from_an_input(model, tmp_path):
    model.input("sizes", [3], "int32")
    model.output(model.op("reshape2", {"X": "x", "Shape": "sizes"}, "y", shape=[-1]))
    (y,) = model.load(tmp_path).run({"x": normal(4, 3), "sizes": np.int32([2, 0, -1])})
    np.testing.assert_array_equal(y, normal(4, 3).reshape(2, 3, 2))


@pytest.mark.parametrize(
    ("digits", "dtype", "want"),
    [("9007199254740993", 3, 9007199254740993), ("-inf", 5, -np.inf), ("1e3", 2, 1000), ("0.1", 6, 0.1)],
)
def test_a_constants_digits_beat_its_float(model, tmp_path, digits, dtype, want):
    model.output(model.op("fill_constant", {}, "y", shape=[1], dtype=dtype, value=7.0, str_value=digits))
    assert model.load(tmp_path).run(normal(1, 3))[0].item() == want


def test_ops_of_paddle_1(tmp_path):
    model, x, w = Sketch(), normal(2, 3, 4, 5), normal(4, 5, 2, 3)
    model.input("x", [-1, 3, 4, 5])
    model.op("mul", {"X": "x", "Y": model.weight("w", w)}, "a", x_num_col_dims=2, y_num_col_dims=2)
    model.op("elementwise_sub", {"X": model.weight("v", normal(3, 4)), "Y": "x"}, "b", axis=1)
    model.op("flatten2", "x", "c", axis=2)
    model.op("matmul", {"X": "x", "Y": "x"}, "d", transpose_Y=True, alpha=0.5)
    model.op("pad2d", "x", "e", paddings=[1, 0, 0, 2], mode="edge")
    model.op("nearest_interp", "x", "f", scale=1.7, align_corners=False)
    model.output(*"abcdef")
    wanted = [
        np.tensordot(x, w),
        normal(3, 4)[:, :, None] - x,
        x.reshape(6, 20),
        0.5 * x @ x.swapaxes(2, 3),
        np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 2)], "edge"),
        x[:, :, np.arange(6) * 4 // 6][..., np.arange(8) * 5 // 8],
    ]
    for got, want in zip(model.load(tmp_path).run(x), wanted, strict=True):
        np.testing.assert_allclose(got, want, atol=1e-5, strict=True)


def test_sections_must_add_up_in_every_run(model, tmp_path):
    model.output(*model.op("split", "x", ["a", "b"], sections=[1, 2], axis=0))
    loaded = model.load(tmp_path)
    assert [y.shape for y in loaded.run(normal(3, 3))] == [(1, 3), (2, 3)]
    with pytest.raises(sampan.InputError, match="split"):
        loaded.run(normal(4, 3))


def test_a_squeezed_output_keeps_the_axes_that_are_not_1(tmp_path):
    model = Sketch()
    model.op("squeeze2", model.input("x", [-1, 2, -1, -1]), model.declare("s", shape=[-1, 2]), axes=[2, 3])
    model.output(model.op("abs", "s", "y"))
    loaded = model.load(tmp_path)
    for given, want in (((1, 2, 1, 1), (1, 2)), ((1, 2, 1, 5), (1, 2, 5)), ((3, 2, 4, 5), (3, 2, 4, 5))):
        np.testing.assert_array_equal(
            loaded.run(normal(*given))[0], abs(normal(*given)).reshape(want), strict=True
        )


def test_the_limit_on_rank(tmp_path):
    model = Sketch()
    model.output(model.input("x", [1] * 10))
    with pytest.raises(sampan.UnsupportedError, match="at most 9 axes"):
        model.load(tmp_path)


def test_the_limit_on_a_resized_axis(tmp_path):
    model = Sketch()
    model.output(
        model.op("bilinear_interp_v2", model.input("x", [1, 1, 2, 2]), "y", out_h=2**31 - 1, out_w=1)
    )
    with pytest.raises(sampan.Error, match="cannot be resized to 2147483647"):
        model.load(tmp_path, memory_limit=1 << 20).run(normal(1, 1, 2, 2))
