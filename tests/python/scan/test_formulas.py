"""The rarer activations and elementwise functions, norms and other summaries, and losses."""

import math

import numpy as np
import pytest
from oracle import FLOATS, NUMBERS, scan

POINTWISE = [
    "F.elu(x0, 0.7)",
    "F.celu(x0, 1.5)",
    "F.selu(x0)",
    "F.softsign(x0)",
    "F.hardshrink(x0, 0.6)",
    "F.softshrink(x0, 0.6)",
    "F.tanhshrink(x0)",
    "F.hardtanh(x0, -0.5, 2.0)",
    "F.thresholded_relu(x0, 0.4)",
    "F.log_sigmoid(x0 * 40)",
    "F.glu(paddle.concat([x0, x1], -1))",
    "paddle.stanh(x0, 0.5, 2.0)",
    "paddle.logit(x0 / 4 + 0.5, 0.01)",
    "paddle.log2(x0.abs())",
    "paddle.log10(x0.abs())",
    "paddle.lerp(x0, x1, 0.3)",
    "paddle.erfinv(x0.clip(-1, 1))",
    "paddle.conj(x0)",
    "paddle.digamma(x0.floor() + 0.3)",
    "paddle.heaviside(x0.round(), x1)",
    "paddle.isclose(x0, x1, 0.3, 0.5)",
    "paddle.allclose(x0, x1, 0.5, 2.0)",
]
ON_SPECIAL_VALUES = [
    "paddle.isnan(x0)",
    "paddle.isinf(x0)",
    "paddle.isfinite(x0)",
    "paddle.sign(x0)",
    "paddle.fmax(x0, x1)",
    "paddle.fmin(x0, x1)",
    "paddle.isclose(x0, x1, equal_nan=True)",
    "paddle.nan_to_num(x0)",
    "paddle.nansum(paddle.where(x0.isinf(), x0 * 0, x0), -1)",
]
SUMMARIES = [
    "paddle.logsumexp({x}, {axes}, {keep})",
    "paddle.var({x}, {axes}, False, {keep})",
    "paddle.std({x}, {axes}, True, {keep})",
    "paddle.norm({x})",
    "paddle.norm({x}, 'fro', [-2, -1], {keep})",
    "paddle.norm({x}, {p}, {axes[0]}, {keep})",
    "paddle.dist({x}, {x}.square(), {p})",
    "paddle.renorm({x}, 2.0, {axes[0]}, 1.5)",
    "F.normalize({x}, 2, {axes[0]})",
    "F.cosine_similarity({x}, {x}.exp(), {axes[0]})",
    "F.pairwise_distance({x}.flatten(1), {x}.flatten(1).exp())",
    "nn.clip.clip_by_norm({x}, 2.0)",
    "paddle.numel({x})",
    "paddle.is_empty({x})",
]
LOSSES = [
    "F.cross_entropy({x}, {label}, {weight}, ignore_index=1, reduction={reduction!r})",
    "F.cross_entropy({x}, {chances}, soft_label=True, reduction={reduction!r})",
    "F.nll_loss({x}, {label}, {weight}, ignore_index=1, reduction={reduction!r})",
    "F.kl_div({x}, {chances}, {reduction!r})",
    "F.binary_cross_entropy(F.sigmoid({x}), {chances}, reduction={reduction!r})",
    "F.binary_cross_entropy_with_logits({x}, {chances}, reduction={reduction!r}, pos_weight={weight})",
    "F.smooth_l1_loss({x}, {chances}, {reduction!r}, 0.8)",
    "F.log_loss(F.sigmoid({x}[:, :1]), {chances}[:, :1])",
    "F.label_smooth({chances}, epsilon=0.2)",
]


@scan(examples=2, source=POINTWISE)
def test_pointwise(s, source):
    x = s.tensor(s.shape(1, 3), s.pick(*FLOATS), fixed=[-1])
    s.tensor(x.shape, x.dtype, dynamic=[axis for axis, size in enumerate(x.declared) if size < 0])
    s.check(source, precision="float32")


@scan(examples=2, source=ON_SPECIAL_VALUES)
def test_special_values(s, source):
    dtype = s.pick(*FLOATS)
    for _ in range(2):
        s.tensor(s.rng.choice([math.nan, math.inf, -math.inf, 0, 1, -2], [4, 20]).astype(dtype), dynamic=[])
    s.check(source)


@pytest.mark.parametrize("name", ["hardshrink", "softshrink", "thresholded_relu"])
def test_at_the_threshold(program, name):
    x = program.tensor(np.linspace(-1, 1, 9, dtype="float32"))
    program.check(f"F.{name}({x}, 0.5)")


@scan(
    dialects=["pir"],
    examples=3,
    source=[
        "F.rrelu(x0, 0.1, 0.4, training=False)",
        "paddle.copysign(x0, x1.round())",
        "F.swiglu(x0, x1)",
        "F.swiglu(x0)",
        "_C_ops.trunc_divide(x0, x1)",
    ],
)
def test_pointwise_of_paddle_3(s, source):
    x = s.tensor([s.int(1, 4), 6], dynamic=[])
    s.tensor(x.shape, dynamic=[])
    s.check(source)


@scan(examples=3)
def test_shard_index(s):
    x = s.tensor([s.int(1, 9), 1], "int64", low=0, high=19, fixed=[1])
    s.check(f"paddle.shard_index({x}, 20, 3, {s.int(0, 2)})")


@scan(examples=4, source=SUMMARIES)
def test_summary(s, source):
    x = s.tensor(s.shape(2, 4, low=2), s.pick(*FLOATS), dynamic=s.pick([], [0]))
    p = s.pick(2, 1, 0, 3, 1.5, "inf", "-inf")
    s.check(
        source.format(x=x, axes=s.axes(x.rank), keep=s.bool(), p=p),
        terms=math.prod(x.shape),
        precision="float32",
    )


@scan()
def test_equal_all(s):
    shape, dtype = s.shape(1, 2, high=2), s.pick(*NUMBERS)
    x, y = (
        s.tensor(s.values(n, "int64", 0, 1).astype(dtype), dynamic=True)
        for n in (shape, s.permutation(shape))
    )
    s.check(f"paddle.equal_all({x}, {y}), paddle.equal_all({x}, {x} + 0)")


@scan(dialects=["legacy"], examples=3, name=["norm", "l1_norm", "squared_l2_norm", "soft_relu"])
def test_legacy_formula(s, name):
    x = s.tensor(s.shape(2, 4))
    attrs = {"norm": {"axis": s.axis(x.rank), "epsilon": 0.01}, "soft_relu": {"threshold": 1.0}}.get(name)
    unused = {"Norm": "float32"} if name == "norm" else None
    s.check_op(name, {"X": x}, attrs=attrs, unused=unused, terms=math.prod(x.shape))


@scan(examples=3, source=LOSSES)
def test_loss(s, source):
    shape = [s.int(1, 5), s.int(2, 5)]
    # Paddle 2.6 applies `pos_weight` to the wrong term.
    weighs = s.bool() and (s.pir or "pos_weight" not in source)
    labels, reduction = s.rng.integers(0, shape[1], shape[0]), s.pick("mean", "sum", "none")
    if "nll_loss" in source and reduction != "none":
        # Paddle would write a zero past the end of the result for each ignored label but the first.
        labels[1:][labels[1:] == 1] = 0
    source = source.format(
        x=s.tensor(shape, dynamic=[]),
        label=s.tensor(labels, dynamic=[]),
        chances=s.tensor(shape, low=0, high=1, dynamic=[]),
        weight=s.weight(shape[1:], low=0.5, high=2) if weighs else None,
        reduction=reduction,
    )
    s.check(source, terms=25)


@scan(dialects=["pir"], side=["left", "right"])
def test_shift(s, side):
    dtype = s.pick("int64", "int32", "int16", "int8", "uint8")
    x, y = s.tensor([30], dtype), s.tensor([30], dtype, low=0 if dtype == "uint8" else -2, high=70)
    s.check(f"paddle.bitwise_{side}_shift({x}, {y}, {s.bool()})")


@scan(dialects=["legacy"], name=["cross_entropy", "cross_entropy2"])
def test_cross_entropy_of_probabilities(s, name):
    x, label = s.tensor([4, 3], low=0.1, high=1), s.tensor([4, 1], "int64", low=0, high=2, fixed=[1])
    unused = {"XShape": "float32", "MatchX": "float32"} if name == "cross_entropy2" else None
    s.check_op(name, {"X": x, "Label": label}, {"Y": "float32"}, {"ignore_index": 1}, unused)
