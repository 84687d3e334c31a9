"""Small models that between them reach every OpenCL kernel, at sizes around the edges of texels and tiles.

Each takes a `Program` and gives Paddle expressions, one for each output.
"""

import numpy as np


def convolutions(p):
    x = p.tensor([2, 6, 5, 7], dynamic=[0, 2, 3])

    def conv(outputs, taps, options="", groups=1, of=x, inputs=6):
        w = p.weight([outputs, inputs // groups, *taps], scale=(inputs // groups * np.prod(taps)) ** -0.5)
        return f"F.conv2d({of}, {w}, {p.weight([outputs])}, groups={groups}, {options})"

    def transposed(outputs, taps, options, groups=1):
        w = p.weight([6, outputs // groups, *taps], scale=0.3)
        return f"F.conv2d_transpose({x}, {w}, {p.weight([outputs])}, groups={groups}, {options})"

    wide = conv(20, [1, 1])
    return [
        f"F.hardswish({conv(9, [1, 1])} * 2 + 1) * 0.5 - 3",
        f"F.relu({conv(6, [3, 3], 'padding=1')} + {x})",
        conv(1, [1, 1], "stride=2"),
        conv(13, [2, 3], "stride=[2, 1], dilation=[1, 2], padding=[0, 1, 3, 2]"),
        conv(6, [3, 1], groups=2),
        conv(15, [1, 1], groups=5, of=wide, inputs=20),
        conv(60, [1, 2], "stride=3", groups=6),
        f"F.sigmoid({conv(6, [3, 3], 'padding=1', 6)}) * {x}",
        conv(6, [3, 5], "stride=2, padding=[1, 2]", 6),
        conv(6, [2, 3], "stride=2, dilation=2, padding='SAME'", 6),
        f"{x} * F.hardsigmoid({conv(6, [1, 1], of=f'F.adaptive_avg_pool2d({x}, 1)')}) + {x}",
        f"F.relu({transposed(3, [2, 2], 'stride=2')})",
        transposed(10, [3, 2], "stride=[1, 3], padding=1, dilation=2, output_padding=[0, 2]", 2),
        transposed(6, [1, 4], "stride=[1, 2], padding=[0, 1]", 6),
        f"F.conv1d({x}[:, :, 0], {p.weight([5, 6, 3], scale=0.3)}, padding=1)",
    ]


def products(p):
    x, y = p.tensor([2, 1, 5, 7]), p.tensor([3, 7, 9])
    q, k, v = (p.tensor([2, 2, n, 5]) for n in (3, 6, 6))
    mask = p.tensor(np.where(np.arange(12).reshape(2, 1, 1, 6) % 5 == 4, -1e9, 0).astype("f"))
    return [
        f"F.gelu({x} @ {p.weight([7, 10], scale=0.4)} + {p.weight([10])})",
        f"paddle.matmul({x}, {p.weight([3, 5], scale=0.4)}, True, True)",
        f"paddle.tanh({x} @ {y})",
        f"paddle.matmul({y}, {y}, True)",
        f"{p.weight([2, 7], scale=0.4)} @ {y}",
        f"F.softmax(paddle.matmul({q}, {k}, False, True) * 0.4 + {mask}) @ {v}",
    ]


def maps(p):
    x = p.tensor([2, 5, 4, 7], dynamic=[0])

    return [
        f"F.max_pool2d({x}, 3, 2, 1)",
        f"F.avg_pool2d({x}, [2, 3], 2, 1, ceil_mode=False, exclusive=False)",
        f"F.avg_pool2d({x}, [3, 2], 2, [1, 0], ceil_mode=True, exclusive=True)",
        f"F.adaptive_avg_pool2d({x}, [3, 2])",
        f"F.relu(F.interpolate({x}, scale_factor=2) + {p.weight([8, 14])})",
        f"F.interpolate({x}, [3, 10], mode='bilinear', align_corners=True)",
        f"F.interpolate({x}, [5, 3], mode='bicubic')",
        # The channels are far apart, so that no rounding changes which is largest.
        f"F.interpolate({p.tensor(_one_hot_rows(p))}, [3, 9], mode='bilinear').argmax(1)",
        f"F.interpolate({x}, [6, 9], mode='bilinear') - 1",
    ]


def _one_hot_rows(p):
    return (np.eye(6, dtype="f")[[5, 0, 2]].T.reshape(1, 6, 3, 1) * 9 + p.values([1, 6, 3, 4])).astype("f")


def folds(p):
    x, long = p.tensor([3, 2, 20, 6]), p.tensor([3, 270])
    ties = p.tensor(p.values([2, 70, 3], "int32").astype("f"))
    return [
        f"{x}.sum([0, 3])",
        f"{x}.mean([1, 2], keepdim=True)",
        f"(-{x}.abs()).max(-1)",
        f"{x}.abs().min([0, 2])",
        f"{x}.prod(1)",
        f"{long}.mean()",
        f"F.softmax({long})",
        f"F.softmax({x}, 0)",
        f"F.layer_norm({long} + 3, [270], {p.weight([270])}, {p.weight([270])})",
        f"F.relu(F.layer_norm({x}, [6]))",
        f"_C_ops.group_norm({x}, {p.weight([6])}, {p.weight([6])}, 1e-5, 2, 'NHWC')",
        f"{ties}.argmax(1)",
        f"{ties}.argmin(-1)",
    ]


def moves(p):
    x, y = p.tensor([2, 3, 8]), p.tensor([2, 3, 5])
    index = p.tensor(np.array([[2, 0], [1, 2]]))
    return [
        f"{x}.transpose([2, 0, 1]).reshape([4, 12]) + 1",
        f"{y}.reshape([5, 6])[::-2, 1:] * 2",
        f"{x}[:, 1:, 4:7].abs()",
        f"{y}[:, :1].expand([4, 2, 3, 5])",
        f"paddle.concat([{x}, {x} + 1, {y}], -1)",
        f"paddle.concat([{y}, {x}, {y}[..., :1], {y}[..., 1:3], {y}], -1)",
        f"paddle.concat([{y}, {y}[:, :1] + 1], 1)",
        f"F.embedding({index}, {p.weight([3, 6])})",
        f"paddle.index_select({y}, {index}.flatten() + 2, 2)",
        f"F.pad({y}, [0, 0, 1, 0, 2, 1], value=0.5)",
        *(
            f"F.pad({y}, [2, 3], {mode!r}, data_format='NCL')"
            for mode in ("reflect", "replicate", "circular")
        ),
    ]


def integers(p):
    i, j = p.tensor([3, 5], "int64"), p.tensor([5], "int32")
    x = p.tensor((p.values([3, 5], "int32") * 0.75).astype("f"))
    flags, small = p.tensor([5], "bool"), p.tensor([5], "int8")
    large = p.tensor(np.array([2**40 + 1, -(2**53) - 1, 3, 0, 1]))
    return [
        f"{i}.cumsum(1) - {i} * {large}",
        f"paddle.maximum({i}, {j}.astype('int64')).T",
        f"({i} + {large}).astype('int32')",
        f"paddle.concat([{i}, {i}[:, 1:3]], 1)",
        f"paddle.where({i} > {j}.astype('int64'), {x}, {x} * 2)",
        f"paddle.logical_or(paddle.logical_not({x} > 1), {flags})",
        f"{x}.astype('int32') * {j}",
        f"{i}.astype('float32') + {small}.astype('float32')",
        f"({x} * 3).astype('int8')",
        f"{i}.astype('bool').astype('int32')",
    ]


def broadcasts(p):
    x = p.tensor([2, 3, 2, 5])
    others = [p.tensor(shape, low=1, high=2) for shape in ([5], [2, 1, 1, 5], [3, 2, 1], [2, 1, 2, 1], [])]
    a, b, c, d, e = others
    return [
        *(f"{x} / {other}" for other in others),
        f"{d} - {b}",
        f"({a} - paddle.minimum({x} * {b}, {c})) * {d} + {e}",
        f"F.prelu({x}, {p.weight([3])})",
        f"1 / ({x} * {x} + 1)",
    ]


def functions(p):
    x, unit = (
        p.tensor((p.values([2, 5], "int32") * 0.25 + 0.125).astype("f")),
        p.tensor([5], low=0.1, high=0.9),
    )
    anywhere = "erf exp expm1 sin cos atan sinh cosh tanh asinh floor ceil trunc round sign square abs"
    inside = "log log1p sqrt rsqrt reciprocal tan asin acos atanh lgamma"
    y = p.tensor(np.array([0.5, -0.75, 2, -1.5, 1], "f"))
    return [
        *(f"paddle.{name}({x})" for name in anywhere.split()),
        *(f"paddle.{name}({unit})" for name in inside.split()),
        *(f"paddle.{name}({x}, {y})" for name in ("atan2", "remainder", "floor_divide", "maximum")),
        *(f"F.{name}({x})" for name in ("silu", "leaky_relu", "relu6")),
        f"F.gelu({x}, True)",
        f"paddle.acosh({unit} + 1.5)",
        f"paddle.pow({unit}, {y})",
    ]


CASES = [convolutions, products, maps, folds, moves, integers, broadcasts, functions]
