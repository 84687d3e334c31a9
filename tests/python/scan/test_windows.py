"""Convolution, pooling and padding in 1 to 3 spatial axes, channels first and last."""

import math

from oracle import FLOATS, scan
from oracle.maps import draw_layout, draw_padding, feature_map

RANKS = [1, 2, 3]


def draw_sizes(s, reaches):
    """Spatial sizes that hold at least one window."""
    return [reach + s.int(0, 12 // len(reaches)) for reach in reaches]


def draw_channels(s):
    """Groups, and the channels in and out: plain, grouped, or depthwise with a multiplier."""
    kind = s.pick("plain", "grouped", "depthwise")
    if kind == "depthwise":
        groups = s.pick(2, 3, 8, 17)
        return groups, groups, groups * s.pick(1, 1, 2)
    groups = 1 if kind == "plain" else s.int(2, 3)
    return groups, groups * s.pick(1, 2, 3, 8, 17), groups * s.pick(1, 2, 5, 16, 19)


@scan(examples=16, rank=RANKS)
def test_conv(s, rank):
    taps, strides, dilations = s.ints(rank, 1, 4), s.ints(rank, 1, 3), s.ints(rank, 1, 2)
    groups, channels, filters = draw_channels(s)
    layout = draw_layout(s, rank)
    sizes = draw_sizes(s, [d * (k - 1) + 1 for k, d in zip(taps, dilations, strict=True)])
    x = feature_map(s, layout, s.int(1, 2), channels, sizes)
    w = s.weight([filters, channels // groups, *taps])
    bias = s.weight([filters]) if s.bool() else None
    s.check(
        f"F.conv{rank}d({x}, {w}, {bias}, {strides}, {draw_padding(s, layout)!r}, {dilations}, {groups}, "
        f"{layout!r})",
        terms=math.prod(w.shape[1:]),
    )


@scan()
def test_conv_with_a_filter_from_the_caller(s):
    groups, channels, filters = draw_channels(s)
    layout = draw_layout(s, 2)
    x = feature_map(s, layout, s.int(1, 2), channels, s.ints(2, 3, 6))
    w = s.tensor([filters, channels // groups, *s.ints(2, 1, 3)], dynamic=[])
    s.check(f"F.conv2d({x}, {w}, groups={groups}, data_format={layout!r})", terms=math.prod(w.shape[1:]))


@scan(examples=16, rank=RANKS)
def test_conv_transpose(s, rank):
    taps, strides, dilations = s.ints(rank, 1, 4), s.ints(rank, 1, 3), s.ints(rank, 1, 2)
    groups, channels, filters = draw_channels(s)
    layout = draw_layout(s, rank)
    sizes = s.ints(rank, 3, 7 - rank)
    x = feature_map(s, layout, s.int(1, 2), channels, sizes)
    w = s.weight([channels, filters // groups, *taps])
    bias = s.weight([filters]) if s.bool() else None
    extra = [s.int(0, stride - 1) for stride in strides]
    match s.pick("plain", "output_padding", "output_size"):
        case "plain":
            window = f"padding={draw_padding(s, layout, most=1)!r}"
        case "output_padding":
            window = f"padding={s.ints(rank, 0, 1)}, output_padding={extra}"
        case _:
            axes = zip(sizes, strides, dilations, taps, extra, strict=True)
            window = f"output_size={[(n - 1) * step + d * (k - 1) + 1 + e for n, step, d, k, e in axes]}"
    s.check(
        f"F.conv{rank}d_transpose({x}, {w}, {bias}, {strides}, {window}, dilation={dilations}, "
        f"groups={groups}, data_format={layout!r})",
        terms=channels // groups * math.prod(taps),
    )


@scan(examples=12, kind=["max", "avg"], rank=RANKS)
def test_pool(s, kind, rank):
    taps, strides = s.ints(rank, 1, 4), s.ints(rank, 1, 3)
    layout = "NCL" if rank == 1 else draw_layout(s, rank)
    x = feature_map(s, layout, s.int(1, 2), s.pick(1, 3, 17), draw_sizes(s, taps), s.pick(*FLOATS))
    padding = draw_padding(s, layout)
    options = f"ceil_mode={padding != 'VALID' and s.bool()}"
    options += f", exclusive={s.bool()}" * (kind == "avg") + f", data_format={layout!r}" * (rank > 1)
    s.check(f"F.{kind}_pool{rank}d({x}, {taps}, {strides}, {padding!r}, {options})", terms=math.prod(taps))


@scan(kind=["max", "avg"], rank=RANKS)
def test_adaptive_pool(s, kind, rank):
    has_layouts = kind == "avg" and rank > 1
    layout = draw_layout(s, rank) if has_layouts else "NC"
    sizes = s.ints(rank, 1, 9)
    x = feature_map(s, layout, s.int(1, 2), s.pick(1, 3, 17), sizes)
    out = s.pick([1] * rank, s.ints(rank, 1, 6))
    options = f", data_format={layout!r}" * has_layouts
    s.check(
        f"F.adaptive_{kind}_pool{rank}d({x}, {out[0] if rank == 1 else out}{options})", terms=math.prod(sizes)
    )


@scan(dialects=["legacy"], rank=[2, 3])
def test_global_pool_ignores_its_window(s, rank):
    layout, sizes = draw_layout(s, rank), s.ints(rank, 1, 6)
    x = feature_map(s, layout, s.int(1, 2), s.pick(1, 3, 17), sizes)
    attrs = {
        "pooling_type": s.pick("max", "avg"),
        "global_pooling": True,
        "ksize": s.ints(rank, 1, 3),
        "paddings": s.ints(rank, 0, 1),
        "data_format": layout,
    }
    s.check_op(f"pool{rank}d", {"X": x}, attrs=attrs, terms=math.prod(sizes))


@scan(mode=["constant", "reflect", "replicate", "circular"])
def test_pad_of_a_map(s, mode):
    rank = s.pick(2, 1, 3)
    layout = draw_layout(s, rank)
    x = feature_map(s, layout, s.int(1, 2), s.int(1, 3), s.ints(rank, 3, 5), s.pick(*FLOATS, "int32"))
    amounts = s.ints(2 * rank, 0, 2)
    s.check(f"F.pad({x}, {amounts}, {mode!r}, {float(s.int(-2, 2))}, {layout!r})")


@scan()
def test_pad_of_every_axis(s):
    x = s.tensor(s.shape(1, 5), s.pick(*FLOATS, "int64"))
    s.check(f"F.pad({x}, {s.ints(2 * x.rank, 0, 2)}, value={float(s.int(-2, 2))})")
