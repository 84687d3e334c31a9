"""Ops across a map's channels, and those that read it on a grid or through windows."""

import math

from oracle import FLOATS, scan
from oracle.maps import draw_layout, draw_padding, feature_map


def draw_map(s, channels, rank=2, low=2, step=1):
    layout = draw_layout(s, rank)
    sizes = [step * size for size in s.ints(rank, low, 6)]
    return feature_map(s, layout, s.int(1, 2), channels, sizes), layout


@scan(rank=[1, 2, 3])
def test_group_norm(s, rank):
    groups = s.int(1, 3)
    channels = groups * s.pick(1, 2, 9)
    layout = draw_layout(s, rank)
    x = feature_map(s, layout, s.int(1, 2), channels, s.ints(rank, 3, 30 // rank), s.pick(*FLOATS))
    scale, bias = (s.weight([channels], x.dtype) if s.bool() else None for _ in range(2))
    if s.pir:
        source = f"F.group_norm({x}, {groups}, 1e-3, {scale}, {bias}, {layout!r})"
    else:
        inputs = {slot: v for slot, v in {"X": x, "Scale": scale, "Bias": bias}.items() if v}
        attrs = {"groups": groups, "epsilon": 1e-3, "data_layout": "NCHW" if layout[1] == "C" else "NHWC"}
        outputs, unused = {"Y": x.dtype}, {"Mean": x.dtype, "Variance": x.dtype}
        source = f"op('group_norm', {inputs}, {outputs}, {attrs}, {unused})"
    s.check(source, terms=math.prod(x.shape), precision="float32")


@scan(rank=[1, 2, 3])
def test_instance_norm(s, rank):
    x = feature_map(s, "NC", s.int(1, 2), s.pick(1, 3, 17), s.ints(rank, 3, 6), s.pick(*FLOATS))
    terms = [s.weight(x.shape[1:2], x.dtype) for _ in range(2)] if s.bool() else []
    s.check(f"F.instance_norm({x}, None, None, *{terms})", terms=math.prod(x.shape[2:]), precision="float32")


@scan(rank=[1, 2, 3])
def test_local_response_norm(s, rank):
    layout = draw_layout(s, rank)
    x = feature_map(s, layout, s.int(1, 2), s.int(1, 7), s.ints(rank, 1, 4), dynamic=[])
    s.check(f"F.local_response_norm({x}, {s.int(1, 5)}, 0.3, 0.75, 1.5, {layout!r})", terms=5)


@scan(dialects=["legacy"])
def test_lrn(s):
    x, layout = draw_map(s, s.int(1, 7))
    attrs = {"n": s.pick(1, 3, 5), "k": 1.5, "alpha": 0.3, "beta": s.pick(0.75, 0.5), "data_format": layout}
    s.check_op("lrn", {"X": x}, attrs=attrs, unused={"MidOut": "float32"}, terms=5)


@scan()
def test_affine_channel(s):
    x, layout = draw_map(s, 3)
    scale, bias = s.weight([3]), s.weight([3])
    if s.pir:
        s.check(f"_C_ops.affine_channel({x}, {scale}, {bias}, {layout!r})")
    else:
        s.check_op("affine_channel", {"X": x, "Scale": scale, "Bias": bias}, attrs={"data_layout": layout})


@scan()
def test_maxout(s):
    size = s.int(2, 3)
    x, layout = draw_map(s, size * s.int(1, 3))
    s.check(f"F.maxout({x}, {size}, {layout.index('C')})")


@scan()
def test_temporal_shift(s):
    frames, layout = s.int(1, 4), draw_layout(s, 2)
    x = feature_map(s, layout, frames * s.int(1, 2), s.int(1, 10), s.ints(2, 1, 3))
    s.check(f"F.temporal_shift({x}, {frames}, {s.pick(0.25, 0.1, 0.4)}, data_format={layout!r})")


@scan(examples=4, name=["pixel_shuffle", "channel_shuffle"])
def test_shuffle(s, name):
    number = s.int(1, 3)
    x, layout = draw_map(s, number * number * s.int(1, 3))
    s.check(f"F.{name}({x}, {number}, {layout!r})")


@scan()
def test_pixel_unshuffle(s):
    factor = s.int(1, 3)
    x, layout = draw_map(s, s.int(1, 3), step=factor)
    s.check(f"F.pixel_unshuffle({x}, {factor}, {layout!r})")


@scan(mode=["bilinear", "nearest"], outside=["zeros", "border", "reflection"])
def test_grid_sample(s, mode, outside):
    # Paddle 2.6 forgets to round a nearest point in 3-d.
    rank = s.pick(2, 3) if s.pir or mode == "bilinear" else 2
    batch, dtype = s.int(1, 2), s.pick(*FLOATS)
    x = feature_map(s, "NC", batch, s.pick(1, 3, 9), s.ints(rank, 2, 6), dtype)
    grid = s.tensor([batch, *s.ints(rank, 1, 5), rank], dtype, low=-2, high=2, fixed=[-1])
    s.check(f"F.grid_sample({x}, {grid}, {mode!r}, {outside!r}, {s.bool()})", terms=64)


@scan()
def test_affine_grid(s):
    rank, batch = s.pick(2, 3), s.int(1, 2)
    theta = s.tensor([batch, rank, rank + 1], s.pick(*FLOATS), fixed=[1, 2])
    s.check(f"F.affine_grid({theta}, {[batch, 2, *s.ints(rank, 2, 6)]}, {s.bool()})", terms=4)


@scan(examples=8)
def test_unfold_and_fold(s):
    x = feature_map(s, "NC", s.int(1, 2), s.int(1, 3), s.ints(2, 5, 9), dynamic=[])
    window = f"{s.ints(2, 1, 3)}, {s.ints(2, 1, 3)}, {s.ints(s.pick(2, 4), 0, 2)}, {s.ints(2, 1, 2)}"
    s.check(f"y = F.unfold({x}, {window})\ny, F.fold(y, {x.shape[2:]}, {window})", terms=9)


@scan(rank=[1, 2, 3])
def test_max_pool_with_places_and_unpool(s, rank):
    x = feature_map(s, "NC", s.int(1, 2), s.int(1, 3), s.ints(rank, 3, 7), dynamic=[])
    window = f"{s.ints(rank, 2, 3)}, {s.ints(rank, 1, 3)}, {s.int(0, 1)}"
    sizes = [*x.shape[:2], 1, x.shape[2]] if rank == 1 and not s.pir else x.shape
    s.check(
        f"y, places = F.max_pool{rank}d({x}, {window}, return_mask=True)\n"
        f"y, places, F.max_unpool{rank}d(y, places, {window}, output_size={sizes})"
    )


@scan(rank=[2, 3])
def test_adaptive_max_pool_with_places(s, rank):
    x = feature_map(s, "NC", s.int(1, 2), s.int(1, 3), s.ints(rank, 1, 7))
    s.check(f"F.adaptive_max_pool{rank}d({x}, {s.ints(rank, 1, 4)}, return_mask=True)")


@scan(dialects=["pir"], examples=10)
def test_lp_pool(s):
    layout = draw_layout(s, 2)
    x = feature_map(s, layout, s.int(1, 2), 3, s.ints(2, 3, 8), low=0.1, high=2)
    padding = draw_padding(s, layout, most=1)
    window = f"{s.ints(2, 2, 3)}, {s.ints(2, 1, 2)}, {padding!r}, {padding != 'VALID' and s.bool()}"
    s.check(f"F.lp_pool2d({x}, {s.pick(2, 1, 3.5)}, {window}, {layout!r})", terms=9)


@scan(dialects=["pir"], examples=10, rank=[2, 3])
def test_fractional_max_pool(s, rank):
    x = feature_map(s, "NC", s.int(1, 2), 2, s.ints(rank, 7, 12), dynamic=[])
    window = f"{s.ints(rank, 2, 5)}, {s.pick(None, 2)}, {s.float(0.05, 0.95)}"
    s.check(f"F.fractional_max_pool{rank}d({x}, {window}, return_mask=True)")


@scan(dialects=["pir"], examples=10, mode=["bilinear", "bicubic"])
def test_antialiased_resize(s, mode):
    layout = draw_layout(s, 2)
    x = feature_map(s, layout, s.int(1, 2), s.int(1, 3), s.ints(2, 4, 20))
    size = s.pick(f"size={s.ints(2, 1, 12)}", f"scale_factor={s.pick(0.5, 0.3, 1.7)}")
    options = f"mode={mode!r}, align_corners={s.rarely()}, data_format={layout!r}, antialias=True"
    s.check(f"F.interpolate({x}, {size}, {options})", terms=400)


@scan(examples=4)
def test_nearest_grid_points_halfway_between_cells(s):
    x = s.tensor([1, 1, 5, 5])
    grid = s.tensor((s.values([1, 6, 6, 2], "int64", -5, 5) / 4).astype("float32"), fixed=[-1])
    s.check(f"F.grid_sample({x}, {grid}, 'nearest', align_corners=True)")
