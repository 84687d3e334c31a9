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
