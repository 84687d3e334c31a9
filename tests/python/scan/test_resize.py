"""Interpolation: every mode, layout and grid, and every way to give the size."""

from oracle import scan
from oracle.maps import draw_layout, feature_map

# Each mode, with its numbers of spatial axes.
MODES = {"nearest": [2, 3], "linear": [1], "bilinear": [2], "bicubic": [2], "trilinear": [3]}
SCALES = [2.0, 0.5, 1.0, 1.5, 1.7, 3.0, 0.8, 4.0]


def position_terms(sizes):
    """A sample's position is rounded as a number of that size, and its weights inherit the error."""
    return 4 * max(sizes)


def draw_map(s, mode):
    rank = s.pick(*MODES[mode])
    layout = draw_layout(s, rank).replace("L", "W")
    sizes = s.ints(rank, 2, 9 - rank)
    return feature_map(s, layout, s.int(1, 2), s.pick(1, 3, 17), sizes), layout, sizes


def draw_grid(s, mode):
    return f"align_corners={mode != 'nearest' and s.bool()}, align_mode={s.int(0, 1)}"


@scan(examples=8, mode=MODES, by=["size", "scale"])
def test_interpolate(s, mode, by):
    x, layout, sizes = draw_map(s, mode)
    if by == "size":
        target = f"size={s.ints(len(sizes), 1, 12)}"
    else:
        target = f"scale_factor={s.pick(s.pick(*SCALES), [s.pick(*SCALES) for _ in sizes])}"
    s.check(
        f"F.interpolate({x}, {target}, mode={mode!r}, {draw_grid(s, mode)}, data_format={layout!r})",
        terms=position_terms(sizes),
    )


@scan(mode=["nearest", "bilinear"], by=["tensor", "list of tensors", "shape", "scale tensor"])
def test_interpolate_to_a_computed_size(s, mode, by):
    layout, sizes = draw_layout(s, 2), s.ints(2, 2, 7)
    x = feature_map(s, layout, 1, s.pick(1, 3), sizes)
    match by:
        case "tensor":
            target = f"size={s.tensor([2], 'int32', low=1, dynamic=[])}"
        case "list of tensors":
            target = f"size=[{s.int(1, 9)}, {s.tensor([1], 'int32', low=1, dynamic=[])}]"
        case "shape":
            target = f"size=paddle.shape({s.tensor([1, 1, *s.ints(2, 1, 9)])})[2:]"
        case _:
            target = f"scale_factor=paddle.to_tensor({[s.pick(*SCALES) for _ in sizes]})"
    s.check(
        f"F.interpolate({x}, {target}, mode={mode!r}, {draw_grid(s, mode)}, data_format={layout!r})",
        terms=position_terms(sizes),
    )


@scan()
def test_interpolate_by_area(s):
    sizes = s.ints(2, 2, 9)
    x = feature_map(s, "NCHW", s.int(1, 2), s.int(1, 3), sizes)
    s.check(f"F.interpolate({x}, size={s.ints(2, 1, 6)}, mode='area')", terms=sizes[0] * sizes[1])


@scan(examples=10, dialects=["legacy"], mode=["nearest", "bilinear", "bicubic"], version=["", "_v2"])
def test_interp_op(s, mode, version):
    """The ops of Paddle 1.x, and attributes that `interpolate` refuses, such as nearest with corners."""
    layout, sizes = draw_layout(s, 2), s.ints(2, 2, 7)
    x = feature_map(s, layout, s.int(1, 2), s.int(1, 3), sizes)
    attrs = {"interp_method": mode, "data_layout": layout, "align_corners": s.bool()}
    if mode != "bicubic":
        attrs["align_mode"] = s.int(0, 1)
    if s.bool():
        attrs |= {"out_h": s.int(1, 12), "out_w": s.int(1, 12)}
    else:
        # The old op steps by in / out in the releases that wrote it, and by 1 / scale in 2.6.
        scale = [s.pick(*SCALES), s.pick(*SCALES)] if version else s.pick(2.0, 3.0, 1.0)
        attrs |= {"out_h": -1, "out_w": -1, "scale": scale}
    s.check_op(f"{mode}_interp{version}", {"X": x}, attrs=attrs, terms=position_terms(sizes))
