"""Small models. Each takes a `Program`, and gives more shapes for its input, and Paddle expressions."""

import numpy as np


def _conv(p, of, inputs, outputs, taps, options="", groups=1, kind="conv2d"):
    shape = [inputs, outputs // groups] if "transpose" in kind else [outputs, inputs // groups]
    w = p.weight([*shape, *taps], scale=(inputs // groups * np.prod(taps)) ** -0.5)
    return f"F.{kind}({of}, {w}, {p.weight([outputs])}, groups={groups}, {options})"


def _norm(p, of, channels, layout="NCHW"):
    mean, scale, bias = (p.weight([channels]) for _ in range(3))
    variance = p.weight([channels], low=0.5, high=2)
    return f"F.batch_norm({of}, {mean}, {variance}, {scale}, {bias}, data_format={layout!r})"


def planes(p):
    x = p.tensor([2, 6, 9, 7], dynamic=[0, 2, 3])
    up = "conv2d_transpose"
    uneven = "stride=[1, 3], padding=[0, 1, 1, 0], dilation=2, output_padding=[0, 2]"
    return [[1, 6, 8, 12], [3, 6, 7, 10]], [
        f"F.hardswish({_norm(p, _conv(p, x, 6, 9, [1, 1]), 9)}) * 0.5 - 3",
        f"F.relu({_conv(p, x, 6, 6, [3, 3], 'padding=1')} + {x})",
        _conv(p, x, 6, 13, [2, 3], "stride=[2, 1], dilation=[1, 2], padding=[0, 1, 3, 2]"),
        _conv(p, x, 6, 4, [3, 1], groups=2),
        f"2 - F.sigmoid({_conv(p, x, 6, 6, [3, 3], 'padding=1', 6)}) * {x}",
        f"{x} * F.hardsigmoid({_conv(p, f'F.adaptive_avg_pool2d({x}, 1)', 6, 6, [1, 1])}) + {x}",
        f"F.relu({_conv(p, x, 6, 3, [2, 2], 'stride=2', kind=up)})",
        _conv(p, x, 6, 10, [3, 2], uneven, 2, up),
        f"F.adaptive_avg_pool2d({_conv(p, x, 6, 9, [1, 1])}, 1).flatten(1)",
        f"{x} * {p.weight([6, 1, 1])} + {p.weight([1, 6, 1, 1])}",
        f"F.leaky_relu({_norm(p, x, 6)})",
        f"F.max_pool2d({x}, 3, 2, 1)",
        f"F.avg_pool2d({x}, [2, 3], 2, 1, exclusive=False)",
        f"F.avg_pool2d({x}, 3, 1, [0, 2, 1, 0])",
        f"paddle.concat([{x}[:, 1:5:2], F.silu({x})], 1)[:, :, 1:].flatten(2)",
    ]


def uneven_padding(p):
    x = p.tensor([1, 9, 8, 5], dynamic=[1, 2])
    last = "data_format='NHWC'"
    same = _conv(p, x, 5, 8, [3, 2], f"stride=2, padding='SAME', {last}")
    return [[1, 6, 7, 5], [1, 10, 10, 5]], [
        f"F.gelu({_norm(p, same, 8, 'NHWC')})",
        _conv(p, x, 5, 4, [3, 3], f"stride=2, padding=[0, 1, 2, 0], {last}", kind="conv2d_transpose"),
        f"F.max_pool2d({x}, 3, 2, 'SAME', {last})",
        f"F.max_pool2d({x}, 2, 2, ceil_mode=True, {last})",
        f"F.avg_pool2d({x}, 3, 2, 1, ceil_mode=True, {last})",
        f"F.avg_pool2d({x}, 3, 2, 1, ceil_mode=True, exclusive=False, {last})",
    ]


def volumes_and_lines(p):
    x = p.tensor([2, 4, 5, 6, 4], dynamic=[0, 2])
    last = f"{x}.transpose([0, 2, 3, 4, 1])"
    return [[1, 4, 4, 6, 4], [1, 4, 7, 6, 4]], [
        f"F.relu({_conv(p, x, 4, 6, [3, 2, 3], 'padding=[1, 0, 0, 1, 2, 1], stride=2', 2, 'conv3d')})",
        _conv(p, last, 4, 3, [2, 2, 2], "data_format='NDHWC'", kind="conv3d"),
        _conv(p, x, 4, 3, [2, 3, 2], "stride=2, padding=[0, 1, 0]", kind="conv3d_transpose"),
        f"F.max_pool3d({x}, 2, 2, 1)",
        f"F.avg_pool3d({last}, 3, 2, 1, data_format='NDHWC')",
        _conv(p, f"{x}[:, :, :, 0, 1]", 4, 5, [3], "padding=1", kind="conv1d"),
    ]


def sequences(p):
    x = p.tensor([2, 5, 12], dynamic=[0, 1])
    heads = [f"({x} @ {p.weight([12, 12], scale=0.3)} + {p.weight([12])})" for _ in range(3)]
    q, k, v = (f"{head}.reshape([0, 0, 3, 4]).transpose([0, 2, 1, 3])" for head in heads)
    mixed = f"(F.softmax(paddle.matmul({q}, {k}, False, True) * 0.5) @ {v}).transpose([0, 2, 1, 3])"
    return [[1, 7, 12], [3, 2, 12]], [
        f"F.layer_norm({mixed}.reshape([0, 0, 12]) + {x}, 12, {p.weight([12])}, {p.weight([12])})",
        f"F.gelu(paddle.matmul({x}, {p.weight([7, 12], scale=0.3)}, False, True))",
        f"paddle.tanh(paddle.matmul({x}, {x}, True) / 9)",
        f"{p.weight([3, 12], scale=0.3)} @ {x}.transpose([0, 2, 1])",
        f"paddle.maximum({x}[:, :, :1], {p.weight([12])}) - {x}[:, -1:]",
    ]


def resampling(p):
    x = p.tensor([1, 3, 5, 6], dynamic=[0, 2, 3])
    return [[2, 3, 4, 9], [1, 3, 8, 7]], [
        f"{x}[:, :, :99]",
        f"{x}[:, :99]",
        f"{x}.reshape([0, 0, 0, -1])",
        f"{x}.exp()",
        f"{x}.exp()[:, :, :99]",
        f"F.interpolate({x}, scale_factor=3)",
        f"F.interpolate({x}, [7, 11], mode='bilinear')",
        f"F.interpolate({x}, [9, 4], mode='bilinear', align_corners=True)",
        f"F.interpolate({x}, scale_factor=2, mode='bilinear').mean(1)",
        f"F.adaptive_avg_pool2d({x}, [2, 4])",
        f"F.pad({x}, [1, 2, 0, 3], 'reflect')",
        f"F.pad({x}, [1, 0, 2, 1], value=3.0).flip(3)[:, :, 1:-1]",
        f"F.prelu({x}, {p.weight([3])}).max(1) + {x}.sum([1, 2]).unsqueeze(1)",
        f"paddle.where({x} > 0.3, {x}.cumsum(2), {x}.exp().clip(0.5, 1))",
        f"F.group_norm({x}, 3, weight={p.weight([3])}, bias={p.weight([3])})",
        f"{x}[:, :1].expand_as({x}) * paddle.arange(paddle.shape({x})[3]).astype('float32')",
    ]


def unusual_resampling(p):
    x = p.tensor([1, 2, 5, 6], dynamic=[2, 3])
    return [[1, 2, 4, 9], [1, 2, 8, 7]], [
        f"F.interpolate({x}, scale_factor=1.7)",
        f"F.interpolate({x}, scale_factor=[0.7, 1.3], mode='bilinear')",
        f"F.interpolate({x}, [7, 4], mode='bicubic')",
    ]
