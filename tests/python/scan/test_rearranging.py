"""Ops that repeat, reorder, crop or mask elements, and those that make them from a few numbers."""

import numpy as np
from oracle import DTYPES, FLOATS, INTEGERS, NUMBERS, scan


@scan(examples=10)
def test_tile(s):
    x, repeats = s.tensor(s.shape(0, 3), s.pick(*DTYPES)), s.ints(s.int(1, 4), 1, 3)
    if x.rank and s.bool():
        repeats = f"[paddle.shape({x})[0], *{repeats[1:]}]"
    s.check(f"paddle.tile({x}, {repeats})")


@scan(dialects=["legacy"])
def test_first_expand_is_a_tile(s):
    x = s.tensor(s.shape(1, 3))
    s.check_op("expand", {"X": x}, attrs={"expand_times": s.ints(x.rank, 1, 3)})


@scan()
def test_flip(s):
    x = s.tensor(s.shape(1, 4), s.pick(*DTYPES))
    s.check(f"paddle.flip({x}, {s.axes(x.rank)})")


@scan(dialects=["legacy"])
def test_reverse(s):
    x = s.tensor(s.shape(1, 4))
    s.check_op("reverse", {"X": x}, attrs={"axis": s.axes(x.rank)})


@scan()
def test_roll(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS))
    axes = s.pick(s.axes(x.rank), None)
    s.check(f"paddle.roll({x}, {s.ints(len(axes or [0]), -7, 7)}, {axes})")


@scan()
def test_repeat_interleave(s):
    x = s.tensor(s.shape(1, 3), s.pick(*NUMBERS))
    axis = s.axis(x.rank)
    repeats = s.int(1, 3) if s.bool() else s.tensor([x.shape[axis]], s.pick(*INTEGERS), low=1, high=3)
    # With a negative axis, Paddle 2.6 writes before the start of its list of sizes.
    s.check(f"paddle.repeat_interleave({x}, {repeats}, {axis if s.pir else axis % x.rank})")


@scan()
def test_crop(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS), dynamic=[])
    offsets = [s.int(0, size - 1) for size in x.shape]
    sizes = [s.pick(s.int(1, size - offset), -1) for size, offset in zip(x.shape, offsets, strict=True)]
    s.check(f"paddle.crop({x}, {sizes}, {offsets})")


@scan(dialects=["legacy"])
def test_crop_to_another_tensor(s):
    x = s.tensor(s.shape(1, 4, low=3), dynamic=[])
    like = s.tensor(s.ints(x.rank, 1, 2), dynamic=[])
    s.check_op("crop", {"X": x, "Y": like}, attrs={"offsets": s.ints(x.rank, 0, 1)})


@scan(name=["tril", "triu"])
def test_triangle(s, name):
    x = s.tensor(s.shape(2, 4), s.pick(*DTYPES))
    s.check(f"paddle.{name}({x}, {s.int(-3, 3)}), paddle.{name}_indices(*{s.ints(2, 2, 5)}, {s.int(-1, 1)})")


@scan(name=["diagonal", "trace"])
def test_diagonal(s, name):
    x = s.tensor(s.shape(2, 4, low=3), s.pick(*NUMBERS))
    axes = s.axes(x.rank, 2)[:2]
    if name == "trace" and not s.pir:  # Paddle 2.6 sorts them, which Paddle 3 has mended
        axes.sort(key=lambda axis: axis % x.rank)
    s.check(f"paddle.{name}({x}, {s.int(-2, 2)}, *{axes})", terms=5)


@scan()
def test_diag(s):
    x = s.tensor(s.shape(1, 2, low=3), s.pick(*NUMBERS))
    s.check(f"paddle.diag({x}, {s.int(-2, 2)}, {s.int(0, 2)})")


@scan()
def test_diag_embed(s):
    x = s.tensor(s.shape(1, 3), s.pick(*NUMBERS), dynamic=[])
    s.check(f"paddle.diag_embed({x}, {s.int(-2, 2)}, *{s.axes(x.rank + 1, 2)[:2]})")


@scan()
def test_broadcast_tensors(s):
    shape = s.shape(1, 4)
    parts = [s.tensor(s.broadcastable(shape) or [1], dynamic=[]) for _ in range(s.int(2, 3))]
    s.check(f"paddle.broadcast_tensors({parts})")


@scan()
def test_frame_and_overlap_add(s):
    x, hop, axis = s.tensor(s.shape(1, 3, low=4, high=9), dynamic=[]), s.int(1, 4), s.pick(-1, 0)
    s.check(
        f"y = paddle.signal.frame({x}, {s.int(1, 4)}, {hop}, {axis})\n"
        f"y, paddle.signal.overlap_add(y, {hop}, {axis})",
        terms=4,
    )


def number(s, value, dtype):
    return s.tensor(np.array([value], dtype), dynamic=[])


@scan(examples=10)
def test_arange(s):
    dtype = s.pick(*NUMBERS)
    step = s.pick(1, 3, -2) if dtype in INTEGERS else s.pick(1, 0.1, -0.3, 2.5)
    start = s.int(-5, 5)
    end = number(s, start + s.int(1, 9) * np.sign(step), dtype)
    s.check(f"paddle.arange({start}, {end}, {step}, {dtype!r})")


@scan(name=["linspace", "logspace"])
def test_spaced(s, name):
    dtype = s.pick(*NUMBERS if name == "linspace" else FLOATS)
    s.check(
        f"paddle.{name}({number(s, s.int(-3, 3), dtype)}, {s.int(-3, 3)}, {s.int(1, 12)}, dtype={dtype!r})"
    )


@scan()
def test_eye(s):
    x = s.tensor([1], s.pick(*NUMBERS))
    s.check(f"paddle.eye({s.int(1, 5)}, {s.pick(None, 2, 7)}, {x.dtype!r}) + {x}")


@scan(examples=3, call=["uniform({}, {!r}, -2.0, 3.0, 7)", "tensor.random.gaussian({}, 1.0, 2.0, 7, {!r})"])
def test_seeded_random_numbers(s, call):
    x = s.tensor(s.shape(1, 3), s.pick(*FLOATS))
    s.check(f"paddle.{call.format(f'paddle.shape({x})', x.dtype)}")


@scan()
def test_fill_diagonal_tensor(s):
    x = s.tensor(s.shape(2, 3, low=3), s.pick(*NUMBERS), dynamic=[])
    offset, axes = s.int(-2, 2), s.permutation(range(x.rank))[:2]
    y = s.tensor(np.diagonal(x.array, offset, *axes) + 100, dynamic=[])
    s.check(f"paddle.diagonal_scatter({x}, {y}, {offset}, *{axes})")


@scan(dialects=["legacy"])
def test_fill_diagonal(s):
    s.check_op(
        "fill_diagonal", {"X": s.tensor([3, s.int(3, 5)])}, attrs={"value": 7.0, "offset": s.int(0, 2)}
    )


@scan(dialects=["legacy"], name=["partial_concat", "partial_sum"])
def test_partial(s, name):
    parts = [s.tensor([3, 6], dynamic=[]) for _ in range(s.int(2, 3))]
    s.check_op(name, {"X": parts}, attrs={"start_index": s.int(0, 3), "length": s.pick(-1, 1, 2)}, terms=3)
