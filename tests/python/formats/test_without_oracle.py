"""Ops for which no Paddle at hand has a CPU kernel, or whose result is random: NumPy is the reference."""

import itertools

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal


@pytest.fixture
def run(tmp_path):
    """Runs one op on arrays, and gives the output in `slot`."""

    def run(kind, inputs, slot="Out", **attributes):
        model = Sketch()
        for name, array in inputs.items():
            model.input(name, list(array.shape), array.dtype.name)
        model.op(
            kind, {name: name for name in inputs}, {slot: model.declare("y", shape=[-1, -1])}, **attributes
        )
        model.output("y")
        return model.load(tmp_path).run(inputs)[0]

    return run


def close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)


def test_axpy(run):
    x, scale, bias = normal(2, 3, 4, 5), normal(2, 3), normal(2, 3, 4, 5, seed=1)
    close(run("axpy", {"X": x, "Scale": scale, "Bias": bias}), x * scale[..., None, None] + bias)


def test_relu_clipped(run):
    close(run("relu_clipped", {"X": normal(9)}, Relu_clipped_coef=0.5), normal(9).clip(0, 0.5))


@pytest.mark.parametrize("rows", [1, 4])
def test_cos_sim(run, rows):
    x, y = normal(4, 6), normal(rows, 6, seed=1)
    want = (x * y).sum(1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)
    close(run("cos_sim", {"X": x, "Y": y}), want[:, None])


def test_first_one_hot(run):
    ids = np.array([[2], [0], [3]])
    close(run("one_hot", {"X": ids}, depth=4), np.eye(4)[[2, 0, 3]])
    close(run("one_hot", {"X": ids}, depth=3, allow_out_of_range=True), np.eye(4)[[2, 0, 3], :3])
    with pytest.raises(sampan.InputError, match="index 3 is out of range"):
        run("one_hot", {"X": ids}, depth=3)


def test_a_negative_id_is_refused(run):
    with pytest.raises(sampan.InputError, match="index -1 is negative"):
        run("lookup_table_v2", {"W": normal(4, 2), "Ids": np.array([0, -1])})


def test_a_crop_may_not_overhang(run):
    with pytest.raises(sampan.InputError):
        run("crop_tensor", {"X": normal(4, 4)}, shape=[2, 3], offsets=[0, 2])


def test_nanmedian(run):
    x = normal(4, 6)
    x[x > 0.5] = np.nan
    close(run("nanmedian", {"X": x}, axis=[1], keepdim=True), np.nanmedian(x, 1, keepdims=True))


@pytest.mark.parametrize(("pad", "side", "reach", "stride", "step"), [(2, 1, 2, 1, 1), (4, 3, 3, 2, 2)])
def test_correlation(run, pad, side, reach, stride, step):
    x, y = normal(2, 3, 6, 7), normal(2, 3, 6, 7, seed=1)
    radius = side // 2
    a, b = (np.pad(v, [(0, 0)] * 2 + [(pad + radius,) * 2] * 2) for v in (x, y))
    shifts = list(itertools.product(range(-(reach // step) * step, reach + 1, step), repeat=2))
    rows, columns = (range(reach, n + 2 * pad - reach - 2 * radius, stride) for n in x.shape[2:])
    want = np.zeros([2, len(shifts), len(rows), len(columns)])
    for k, i, j in np.ndindex(*want.shape[1:]):
        top, left, (down, right) = rows[i], columns[j], shifts[k]
        patch = (
            a[..., top:, left:][..., :side, :side] * b[..., top + down :, left + right :][..., :side, :side]
        )
        want[:, k, i, j] = patch.mean((1, 2, 3))
    sizes = {
        "pad_size": pad,
        "kernel_size": side,
        "max_displacement": reach,
        "stride1": stride,
        "stride2": step,
    }
    close(run("correlation", {"Input1": x, "Input2": y}, "Output", **sizes), want)


# With this many draws, a share is within 0.02 of its chance by nine standard deviations.
DRAWS = 50000
CHANCES = np.float32([0.2, 0, 0.5, 0.3])


@pytest.mark.parametrize(
    "draw",
    [
        lambda run, rows: run("sampling_id", {"X": rows}),
        lambda run, rows: run("multinomial", {"X": rows * 3}, num_samples=1),
        lambda run, rows: run("multinomial", {"X": rows[0] * 3}, num_samples=DRAWS, replacement=True),
        lambda run, rows: run("gumbel_softmax", {"X": np.log(rows + 1e-30)}, hard=True).argmax(1),
        lambda run, rows: run("bernoulli", {"X": rows}).nonzero()[1],
    ],
)
def test_classes_are_drawn_by_their_chances(run, draw):
    counts = np.bincount(draw(run, np.tile(CHANCES, [DRAWS, 1])).ravel())
    np.testing.assert_allclose(counts / DRAWS, CHANCES, atol=0.02)
    assert counts[1] == 0


def test_random_integers(run):
    drawn = run("randint", {}, shape=[DRAWS], low=-1, high=3, dtype=3)
    np.testing.assert_allclose(np.bincount(drawn + 1) / DRAWS, [0.25] * 4, atol=0.02)
    order = run("randperm", {}, n=50, dtype=3).tolist()
    assert order != sorted(order) == list(range(50))


def test_random_numbers_take_their_batch_size_from_an_input(run):
    drawn = run("uniform_random_batch_size_like", {"Input": normal(7, 2)}, shape=[-1, 3], min=2.0, max=3.0)
    assert drawn.shape == (7, 3)
    assert drawn.min() >= 2 and drawn.max() <= 3


def test_unseeded_numbers_are_new_in_each_run(tmp_path):
    sketch = Sketch()
    sketch.output(sketch.op("gaussian_random", {}, "y", shape=[8]))
    model = sketch.load(tmp_path)
    assert (model.run({})[0] != model.run({})[0]).any()


def test_first_expand_as_tiles(run):
    close(run("expand_as", {"X": normal(2, 1), "target_tensor": normal(6, 4)}), np.tile(normal(2, 1), [3, 4]))


def attend(q, k, v, mask):
    """On [batch, length, heads, width]."""
    weights = np.exp(np.einsum("bqhd,bkhd->bhqk", q, k) / np.sqrt(q.shape[-1]) + mask)
    return np.einsum("bhqk,bkhd->bqhd", weights / weights.sum(-1, keepdims=True), v)


@pytest.mark.parametrize("causal", [False, True])
def test_flash_attention(run, causal):
    q, k, v, mask = normal(2, 3, 4, 8), normal(2, 5, 2, 8), normal(2, 5, 2, 8, seed=1), normal(2, 1, 3, 5)
    got = run("flash_attn", {"q": q, "k": k, "v": v, "attn_mask": mask}, "out", causal=causal)
    hidden = np.triu(np.full([3, 5], -np.inf), 3) if causal else 0
    close(got, attend(q, k.repeat(2, 2), v.repeat(2, 2), mask + hidden))


@pytest.mark.parametrize("norm_first", [False, True])
@pytest.mark.parametrize("flat", [False, True])
def test_fused_attention(run, norm_first, flat):
    x, weight, bias, mask = normal(2, 5, 8), normal(3, 2, 4, 8) / 3, normal(3, 2, 4), normal(2, 1, 5, 5)
    out_weight, out_bias, scale = normal(8, 8) / 3, normal(8), normal(8, seed=1)

    def norm(y):
        return (y - y.mean(-1, keepdims=True)) / np.sqrt(y.var(-1, keepdims=True) + 1e-5) * scale

    parts = np.einsum("bse,phde->pbshd", norm(x) if norm_first else x, weight) + bias[:, None, None]
    y = attend(*parts, mask).reshape(x.shape) @ out_weight + out_bias + x
    inputs = {"X": x, "QKVW": weight, "QKVBias": bias, "SrcMask": mask, "OutLinearW": out_weight}
    inputs |= {"OutLinearBias": out_bias, "LnScale": scale, "Ln2Scale": scale}
    if flat:
        inputs |= {"QKVW": weight.reshape(24, 8).T, "QKVBias": bias.ravel()}
    options = {"pre_layer_norm": norm_first, "transpose_qkv_wb": flat, "num_heads": 2, "is_test": True}
    close(run("fused_attention", inputs, "Y", **options), y if norm_first else norm(y))
