"""Every function's values and gradients, against differences and against Paddle's eager mode."""

import json
import re

import function_runner
import numpy as np
import pytest
import sampan
from function_cases import EXACT, SMOOTH
from function_runner import Run
from sampan import ops

FUNCTIONS = {name: getattr(ops, name) for name in ops.__all__}
CASES = SMOOTH + EXACT
RANDOM = {"rand", "randn", "uniform", "randint", "randperm"}
# These are tested with the layers and losses that use them.
TRAINING = {
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cross_entropy",
    "ctc_loss",
    "dropout",
    "embedding",
    "l1_loss",
    "log_softmax",
    "mse_loss",
    "nll_loss",
    "one_hot",
    "smooth_l1_loss",
}


def run(case, dtype="float32", **more):
    return Run(case.split(" | ")[0], FUNCTIONS, sampan.to_tensor, dtype, **more)


@pytest.fixture(scope="module")
def paddle_results(paddle_script):
    """For each case its values, then its gradients, from one process. They are kept on disk by content."""
    lines = sorted({case.split(" | ")[-1] for case in CASES})
    path = paddle_script(function_runner.__file__, json.dumps(lines).encode())
    results = {line: [] for line in lines}
    with np.load(path) as arrays:
        for key, array in arrays.items():
            results[lines[int(key.split("_")[0])]].append(array)
    return results


def assert_close(ours, theirs):
    """Within float32's rounding of sums whose terms are as large as the largest result."""
    assert ours.shape == theirs.shape
    largest = np.abs(theirs[np.isfinite(theirs)].astype("float64")).max(initial=1)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-5 * largest)


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_paddle(case, paddle_results):
    theirs = paddle_results[case.split(" | ")[-1]]
    assert theirs[0].dtype.kind != "U", f"Paddle refused: {theirs[0]}"
    ours = run(case)
    for mine, other in zip(ours.values + ours.gradients(), theirs, strict=True):
        assert_close(mine, other)
    assert [y.dtype for y in ours.values] == [y.dtype for y in theirs[: len(ours.values)]]


@pytest.mark.parametrize("case", SMOOTH)
def test_gradient_matches_differences(case):
    # Convolutions take only float32, but are linear in each input, so a long step is exact.
    dtype, step, tolerance = ("float32", 1, 1e-4) if case.startswith("conv") else ("float64", 1e-6, 1e-5)
    gradients = run(case, dtype).gradients()
    assert gradients
    for which, gradient in enumerate(gradients):
        direction = np.random.default_rng(1).normal(size=gradient.shape)

        def loss(length, which=which, direction=direction):
            return run(case, dtype, nudge=lambda i, x: x + direction * length if i == which else x).loss()

        slope = (loss(step) - loss(-step)) / (2 * step)
        assert slope == pytest.approx(
            np.sum(gradient * direction), abs=tolerance * (1 + float(np.linalg.norm(gradient)))
        )


def test_every_function_has_a_case():
    called = {name for case in CASES for name in re.findall(r"(\w+)\(", case.split(" | ")[0])}
    assert set(FUNCTIONS) - called - RANDOM - TRAINING == set()


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("padding", [0, 1, [1, 0], [0, 1]])
def test_channels_last_transposed_convolution_has_the_gradients_of_channels_first(padding, stride):
    """Paddle got these wrong before 3.3.1."""
    rest = f"r(2, 3, 3, 3), stride={stride}, padding={padding}"
    last = run(f"conv2d_transpose(r(1, 4, 4, 2), {rest}, data_format='NHWC')")
    first = run(f"conv2d_transpose(r(1, 4, 4, 2).transpose([0, 3, 1, 2]), {rest}).transpose([0, 2, 3, 1])")
    for ours, expected in zip(last.gradients(), first.gradients(), strict=True):
        assert_close(ours, expected)


@pytest.mark.parametrize(
    ("shape", "outputs", "taps", "stride", "dilation", "groups"),
    [
        ((2, 3, 2, 450), 25, 3, 1, 1, 1),  # Rows longer than a block of pixels,
        ((150, 5, 3, 1), 4, 3, 1, 1, 1),  # and many rows in one.
        ((2, 64, 15, 17), 49, 3, 2, 1, 1),  # Pixels that are spaced out.
        ((3, 128, 9, 9), 14, 1, 1, 1, 2),
        ((2, 6, 21, 19), 9, 2, 3, 4, 3),
        ((4, 32, 16, 20), 32, 3, 1, 1, 1),  # Winograd's method.
    ],
)
def test_convolution_gradients_at_the_edges_of_blocks(shape, outputs, taps, stride, dilation, groups):
    rng, pad = np.random.default_rng(0), taps // 2
    arrays = rng.normal(size=shape), rng.normal(size=(outputs, shape[1] // groups, taps, taps))

    def by_products(x, w):
        x = ops.pad(x, [pad] * 4)
        reach = dilation * (taps - 1)
        height, width = x.shape[2] - reach, x.shape[3] - reach
        return sum(
            ops.einsum(
                "ngchw,goc->ngohw",
                x[:, :, i * dilation :, j * dilation :][:, :, :height:stride, :width:stride].reshape(
                    [len(x), groups, -1, -(-height // stride), -(-width // stride)]
                ),
                w[:, :, i, j].reshape([groups, outputs // groups, -1]),
            ).flatten(1, 2)
            for i in range(taps)
            for j in range(taps)
        )

    found = []
    for f, dtype in [
        (lambda x, w: ops.conv2d(x, w, None, stride, pad, dilation, groups), "float32"),
        (by_products, "float64"),
    ]:
        x, w = (sampan.tensor(array, dtype, requires_grad=True) for array in arrays)
        y = f(x, w)
        y.square().sum().backward()
        found.append([y.numpy(), x.grad.numpy(), w.grad.numpy()])
    for ours, expected in zip(*found, strict=True):
        assert_close(ours, expected)


def test_only_the_last_update_of_a_row_has_a_gradient():
    updates = sampan.to_tensor([[1.0], [2.0], [3.0]], stop_gradient=False)
    ops.scatter(ops.zeros([3, 1]), sampan.to_tensor([2, 0, 2]), updates).sum().backward()
    assert updates.grad.tolist() == [[0], [1], [1]]


@pytest.mark.parametrize(
    "call", ["avg_pool2d(x, 2)", "adaptive_avg_pool2d(x, 3)", "interpolate(x, [5, 9], mode='bicubic')"]
)
def test_a_linear_function_does_not_keep_its_input(call):
    leaf = sampan.to_tensor(np.ones((1, 2, 4, 4), "float32"), stop_gradient=False)
    x = leaf * 2
    y = eval(call, FUNCTIONS | {"x": x})
    with sampan.no_grad():
        x.add_(1)  # which a saved tensor would refuse in the backward pass
    y.mean().backward()
    assert float(leaf.grad.sum()) == pytest.approx(2)


@pytest.mark.parametrize("call", ["max_pool2d(x, 3, 2, 1)", "avg_pool2d(x, 3, 1)", "group_norm(x, 4)"])
def test_threads_do_not_change_a_gradient(call):
    before, gradients = sampan.get_num_threads(), []
    try:
        for threads in (1, 3):
            sampan.set_num_threads(threads)
            gradients += run(call.replace("(x", "(r(2, 40, 48, 48)")).gradients()
    finally:
        sampan.set_num_threads(before)
    np.testing.assert_array_equal(*gradients)


@pytest.mark.parametrize(
    ("call", "mean", "deviation"),
    [
        ("rand(n)", 0.5, 12**-0.5),
        ("randn(n)", 0, 1),
        ("uniform(n)", 0.5, 12**-0.5),
        ("uniform(n, min=2, max=8)", 5, 3**0.5),
        ("randint(-2, 3, n)", 0, 2**0.5),
        ("randperm(20000) / 20000", 0.5, 12**-0.5),
    ],
)
def test_random_numbers_have_their_distribution(call, mean, deviation):
    sampan.seed(1)
    first, second = (eval(call, FUNCTIONS | {"n": [20000]}).numpy() for _ in range(2))
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.05)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("max_pool2d(r(1, 2, 4), 2)", "'x'"),
        ("max_pool2d(r(1, 2, 4, 4), 2, 0)", "stride"),
        ("avg_pool2d(r(1, 2, 4, 4), [2, 2, 2])", "kernel_size"),
        ("interpolate(r(1, 2, 4, 4))", "just one of"),
        ("interpolate(r(1, 2, 4, 4), [2, 2], mode='cubic')", "must be one of"),
        ("interpolate(r(1, 2, 4, 4), scale_factor=-1)", "positive"),
        ("interpolate(r(1, 2, 4, 4), [2, 2], align_corners=True)", "no meaning"),
        ("pad(r(2, 3), [1, 1, 1])", "'pad'"),
        ("group_norm(r(1, 5, 2), 2)", "groups"),
        ("gather(r(2, 3), c([2]))", "out of range"),
        ("put_along_axis(r(2, 3), c([[0]]), 1, 0, 'xor')", "'reduce'"),
        ("roll(r(2, 3), [1, 2], 0)", "shifts"),
        ("norm(r(2, 3), 2, [0, 1])", "matrix norm"),
        ("eye(-1)", "num_rows"),
        ("randint(3, 3)", "integers"),
    ],
)
def test_a_bad_call_says_why(call, reason):
    with pytest.raises(sampan.Error, match=reason):
        run(call)
