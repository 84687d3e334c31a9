"""Models to trace. Each function gives a layer or a function, its input specs, and shapes to run it at."""

import functools
from pathlib import Path

import numpy as np
import sampan
from sampan import ops
from sampan.nn import Layer, Parameter
from sampan.static import InputSpec

RECOGNIZER = Path(sampan.__file__).with_name("builtin") / "rec"


class Weights(Layer):
    """Random parameters of the given shapes, and `body(self, *inputs)` as the model."""

    def __init__(self, body, **shapes):
        self.body = body
        rng = np.random.default_rng(0)
        for name, shape in shapes.items():
            setattr(self, name, Parameter(rng.uniform(-0.4, 0.4, shape).astype("float32")))

    def forward(self, *inputs):
        return self.body(self, *inputs)


def conv_net(layout="NCHW"):
    def body(w, x):
        form = {"data_format": layout}
        y = ops.conv2d(x, w.stem, w.bias, stride=2, padding=[1, 0, 2, 1], **form)
        y = ops.hardswish(ops.batch_norm(y, w.mean, w.variance, w.gain, w.bias, w.training, **form))
        y = y + ops.relu6(ops.conv2d(y, w.depthwise, padding="SAME", groups=8, **form))
        channels, pixels = (1, [2, 3]) if layout == "NCHW" else (3, [1, 2])
        y = y * ops.hardsigmoid(ops.conv2d(y.mean(pixels, keepdim=True), w.gate, **form))
        y = ops.concat(y.chunk(2, channels)[::-1], channels)
        up = ops.conv2d_transpose(y, w.gate, w.bias, stride=2, output_padding=1, **form)
        return ops.leaky_relu(up, 0.1), ops.softmax(ops.linear(y.max(pixels), w.head))

    shapes = {"stem": [8, 3, 3, 3], "depthwise": [8, 1, 3, 3], "gate": [8, 8, 1, 1], "head": [8, 5]}
    net = Weights(body, bias=[8], gain=[8], **shapes)
    net.register_buffer("mean", sampan.tensor(np.linspace(-1, 1, 8), "float32"))
    net.register_buffer("variance", sampan.tensor(np.linspace(0.5, 2, 8), "float32"))
    if layout == "NCHW":
        return net, [InputSpec([None, 3, None, None], name="image")], [[(2, 3, 9, 12)], [(1, 3, 16, 7)]]
    return net, [InputSpec([None, None, None, 3], name="image")], [[(2, 9, 12, 3)], [(1, 16, 7, 3)]]


def lines_and_volumes():
    def body(w, line, volume):
        y = ops.conv1d_transpose(
            ops.conv1d(line, w.taps, stride=2, padding=[2, 1], dilation=2), w.taps, stride=3
        )
        z = ops.conv3d_transpose(ops.conv3d(volume, w.cube, padding=1), w.cube, stride=2)
        return y, z

    specs = [InputSpec([None, 2, None]), InputSpec([None, 2, None, None, None])]
    shapes = [[(2, 2, 9), (1, 2, 3, 4, 5)], [(1, 2, 14), (2, 2, 4, 3, 3)]]
    return Weights(body, taps=[4, 2, 3], cube=[3, 2, 2, 2, 2]), specs, shapes


def resampling():
    def body(x):
        last = ops.avg_pool2d(x.transpose([0, 2, 3, 1]), 3, 2, 1, data_format="NHWC")
        half = ops.max_pool2d(x, 2)
        return (
            ops.interpolate(last, scale_factor=2, mode="bilinear", data_format="NHWC"),
            x + ops.interpolate(half, ops.shape(x)[2:]),
            ops.adaptive_max_pool2d(x, [2, 3]),
            ops.interpolate(x[:, :, 0], scale_factor=1.5, mode="linear", data_format="NCW"),
        )

    return body, [InputSpec([None, 3, None, None])], [[(2, 3, 9, 12)], [(1, 3, 6, 7)]]


def transformer():
    def body(w, ids):
        x = w.table[ids]
        batch, length = ops.shape(ids)
        parts = ops.linear(ops.layer_norm(x, [16], w.gain, w.bias), w.qkv).reshape([batch, length, 3, 4, 4])
        q, k, v = parts.transpose([2, 0, 3, 1, 4])
        scores = ops.matmul(q, k, transpose_y=True) * 0.5
        scores = ops.where((ids != 0)[:, None, None, :], scores, ops.full([], -1e4))
        x = x + (ops.softmax(scores) @ v).transpose([0, 2, 1, 3]).reshape([0, 0, 16])
        return x + ops.linear(ops.gelu(ops.linear(x, w.up)), w.up.T, w.bias)

    net = Weights(body, table=[7, 16], gain=[16], bias=[16], qkv=[16, 48], up=[16, 32])
    return net, [InputSpec([None, None], "int64", "ids")], [[(2, 5)], [(3, 11)]]


def unrolled_lstm():
    def body(w, x):
        h = c = ops.zeros([ops.shape(x)[0], 6])
        states = []
        for step in range(4):
            i, f, g, o = (x[:, step] @ w.inner + h @ w.hidden + w.bias).chunk(4, -1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
            states.append(h)
        return ops.stack(states, 1), c

    net = Weights(body, inner=[3, 24], hidden=[6, 24], bias=[24])
    return net, [InputSpec([None, None, 3])], [[(2, 4, 3)], [(5, 6, 3)]]


def on_matrices(function):
    return function, [InputSpec([None, None])], [[(4, 5)], [(3, 8)]]


@on_matrices
def arithmetic(x):
    whole, unit = (x * 9).cast("int64"), x.tanh() * 0.9
    names = "abs asinh atan ceil cos cosh erf exp expm1 floor neg round sign silu sin sinh square trunc"
    return [
        *(getattr(ops, name)(x) for name in names.split()),
        *(f(unit) for f in (ops.acos, ops.asin, ops.atanh, ops.tan, ops.log1p)),
        *(f(unit + 2) for f in (ops.log, ops.sqrt, ops.rsqrt, ops.reciprocal, ops.lgamma, ops.acosh)),
        *(ops.round(whole * 0.5), ops.gelu(x, True), x.clip(-0.5), ops.atan2(x, x[0]), (unit + 2) ** x),
        *(whole // 4, whole % -3, ~whole, -whole, (x > 0) & ~(x >= 1), (x < 0) ^ (whole == 2), x / 3),
        *(x.sum(), whole.sum(0), x.min(1), x.prod(0, True), (x > 0).any(1), (x > -1).all(), x.argmax(1)),
        *(x.cast("float64") * 0.1, ops.minimum(x, sampan.tensor([[np.inf]])), x + float("nan")),
        whole + (2**60 + 1),
    ]


@on_matrices
def indexing(x):
    changed = x * 2
    changed[1:, ::2] = x[0, 0]
    picked = x[sampan.tensor([[0, -1], [2, 1]])], x[[0, 2], [-1, 1]], x[x > 0]
    return x, x, x[::-1], x[::-1], x[-1, 4:0:-2], x[1::2, :-1], x[2:1], x.T.flatten(), changed, *picked


@on_matrices
def sizes(x):
    rows, columns = x.shape
    turned = (x + 1).T
    turned[-1] = rows
    return [
        *(x.reshape([rows * columns, 1]), x.sum() / x.size, x * columns**-0.5, turned),
        *(x[: rows // 2 + 1, columns - 2 :], x[rows - 1], x[:, columns - 1 : 0 : -2], x.clip(max=rows / 9)),
        *(ops.full([2 * rows, 1], columns), ops.arange(columns), x[:1].expand([rows + 1, -1])),
        ops.interpolate(x[None, None], [size * 2 for size in x.shape]),
    ]


def fine_tuned_recognizer():
    layer, _ = fine_tune()
    return layer, None, [[(2, 3, 32, 32)], [(1, 3, 32, 72)]]


@functools.cache
def fine_tune():
    """The built-in recognizer after a few steps towards reading one character in noise, and the losses."""
    layer = sampan.jit.load(RECOGNIZER)
    x = sampan.tensor(np.random.default_rng(0).uniform(-1, 1, (2, 3, 32, 32)), "float32")
    optimizer = sampan.optimizer.AdamW(1e-4, parameters=layer.parameters())
    losses = []
    for _ in range(4):
        loss = -(layer(x)[:, :, 5] + 1e-12).log().mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return layer, losses


MODELS = {
    "nchw": conv_net,
    "nhwc": lambda: conv_net("NHWC"),
    "lines_and_volumes": lines_and_volumes,
    "resampling": resampling,
    "transformer": transformer,
    "unrolled_lstm": unrolled_lstm,
    "arithmetic": lambda: arithmetic,
    "indexing": lambda: indexing,
    "sizes": lambda: sizes,
    "recognizer": fine_tuned_recognizer,
}
