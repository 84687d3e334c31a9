"""Ops that move elements without arithmetic: reshapes, transposes, slices, joins and constants."""

import numpy as np
from oracle import DTYPES, INTEGERS, NUMBERS, scan

FAR = 2**31 - 1  # how exporters spell an open end


def draw_any(s, min_rank=0, **options):
    return s.tensor(s.shape(min_rank, 5, high=4, empty=True), s.pick(*DTYPES), **options)


def computed(s, numbers):
    """Numbers as an attribute, as a tensor from the caller, or as a list that holds such a tensor."""
    form = s.pick("attribute", "tensor", "list") if numbers else "attribute"
    if form == "attribute":
        return numbers
    if form == "tensor":
        return s.tensor(np.array(numbers, "int32"), dynamic=[])
    return [s.tensor(np.array(numbers[:1], "int32"), dynamic=[]), *numbers[1:]]


def draw_bound(s, size):
    return s.pick(s.int(-size - 1, size + 1), s.int(0, size), FAR)


@scan(examples=12)
def test_reshape(s):
    x = s.tensor(s.shape(), s.pick(*DTYPES))
    sizes = s.permutation([*x.shape, *[1] * s.int(0, 1)])
    if len(sizes) > 1 and s.bool():
        sizes[:2] = [sizes[0] * sizes[1]]
    sizes = [0 if x.shape[i : i + 1] == [size] and s.bool() else size for i, size in enumerate(sizes)]
    if sizes and s.bool():
        sizes[s.int(0, len(sizes) - 1)] = -1
    s.check(f"paddle.reshape({x}, {computed(s, sizes)})")


@scan()
def test_reshape_by_shape_arithmetic(s):
    x = s.tensor([*s.ints(3, 1, 4), 6], fixed=[-1])
    s.check(f"""
        n, h, w, c = (paddle.shape({x})[i] for i in range(4))
        rows = {x}.reshape([n, h * w, 2, c // 2]).transpose([0, 2, 1, 3])
        rows, rows.reshape([n * 2, -1]) + 1, paddle.shape(rows), h * w + 1
    """)


@scan()
def test_flatten(s):
    x = draw_any(s, 1)
    first = s.int(0, x.rank - 1)
    s.check(
        f"paddle.flatten({x}, {first - s.pick(0, x.rank)}, {s.int(first, x.rank - 1) - s.pick(0, x.rank)})"
    )


@scan(examples=8)
def test_squeeze(s):
    """A listed axis of another size than 1 stays."""
    shape = s.shape(1, 5, high=2)
    axes = None if s.rarely() else s.axes(len(shape))
    x = s.tensor(shape, s.pick(*DTYPES), fixed=range(len(shape)) if axes is None else axes)
    s.check(f"paddle.squeeze({x}, {axes})")


@scan(examples=8)
def test_unsqueeze(s):
    x = s.tensor(s.shape(0, 3, empty=True), s.pick(*DTYPES))
    s.check(f"paddle.unsqueeze({x}, {[s.axis(x.rank + 1 + i) for i in range(s.int(1, 3))]})")


@scan(examples=10)
def test_transpose(s):
    x = draw_any(s, 1) if s.bool() else s.tensor([s.pick(1, 3, 17, 40) for _ in range(s.int(2, 3))])
    s.check(f"paddle.transpose({x}, {s.permutation(range(x.rank))})")


@scan(examples=12)
def test_slice(s):
    x = s.tensor(s.shape(1), s.pick(*DTYPES))
    axes = s.permutation(range(x.rank))[: s.int(1, x.rank)]
    starts = [s.int(-x.shape[a] - 1, x.shape[a] - 1) for a in axes]
    ends = [s.pick(FAR, draw_bound(s, x.shape[a])) for a in axes]
    s.check(f"paddle.slice({x}, {axes}, {computed(s, starts)}, {computed(s, ends)})")


@scan(examples=12)
def test_strided_slice(s):
    x = s.tensor(s.shape(1, low=2, high=7), s.pick(*DTYPES))
    axes = sorted(s.permutation(range(x.rank))[: s.int(1, x.rank)])
    starts, ends, steps = [], [], []
    for size in (x.shape[axis] for axis in axes):
        step, low = s.pick(1, 2, 3, -1, -2), s.int(0, size - 2)
        first, last = (low, s.int(low + 1, size - 1))[:: 1 if step > 0 else -1]
        starts.append(first - s.pick(0, size))
        ends.append(s.pick(last, last - size, FAR if step > 0 else -FAR))
        steps.append(step)
    s.check(f"paddle.strided_slice({x}, {axes}, {starts}, {ends}, {computed(s, steps)})")


def draw_subscript(s, shape):
    parts = [s.pick(":", str(s.axis(size)), "1:", ":-1", "::2", "::-1", "None, :") for size in shape]
    kept = s.int(1, len(parts))
    return ", ".join(s.pick(parts[:kept], ["...", *parts[-kept:]]))


@scan(examples=12)
def test_subscript(s):
    x = s.tensor(s.shape(1, low=2), s.pick(*NUMBERS))
    s.check(f"{x}[{draw_subscript(s, x.shape)}]")


@scan(examples=10)
def test_concat(s):
    shape, dtype = s.shape(1), s.pick(*DTYPES)
    axis = s.axis(len(shape))
    parts = []
    for _ in range(s.int(1, 4)):
        shape[axis] = s.pick(1, 2, 5, 17, 0 if parts else 3)
        parts.append((s.operand if parts and shape[axis] else s.tensor)(shape, dtype))
    s.check(f"paddle.concat({[*parts, *parts[: s.int(0, 1)]]}, {axis})")


@scan()
def test_stack(s):
    shape, dtype = s.shape(0, 3), s.pick(*NUMBERS)
    parts = [s.tensor(shape, dtype, dynamic=[]) for _ in range(s.int(1, 3))]
    s.check(f"paddle.stack({parts}, {s.axis(len(shape) + 1)})")


@scan(examples=10)
def test_split(s):
    shape, sections = s.shape(1), s.shape(1, 3)
    axis = s.axis(len(shape))
    if s.bool():
        shape[axis], sections = sections[0] * len(sections), len(sections)
    else:
        shape[axis] = sum(sections)
        if s.bool():
            sections[s.int(0, len(sections) - 1)] = -1
    s.check(f"paddle.split({s.tensor(shape, s.pick(*DTYPES))}, {sections}, {axis})")


@scan(examples=4, name=["unbind", "unstack"])
def test_unstack(s, name):
    shape = s.shape(1)
    axis = s.axis(len(shape))
    s.check(f"paddle.{name}({s.tensor(shape, s.pick(*NUMBERS), fixed=[axis])}, {axis})")


@scan(examples=8)
def test_expand(s):
    shape = s.shape(1)
    x = s.tensor(s.broadcastable(shape), s.pick(*DTYPES))
    new = len(shape) - x.rank
    sizes = shape[:new] + [s.pick(size, -1) for size in shape[new:]]
    s.check(f"paddle.expand({x}, {computed(s, sizes)})")


@scan()
def test_tile(s):
    x = s.tensor(s.shape(0, 3, high=3), s.pick(*DTYPES))
    s.check(f"paddle.tile({x}, {computed(s, s.shape(1, 4, high=3))})")


@scan(examples=8)
def test_gather(s):
    x = s.tensor(s.shape(1), s.pick(*NUMBERS))
    axis = s.int(0, x.rank - 1)
    index = s.operand(s.shape(0, 1), s.pick(*INTEGERS), low=0, high=x.shape[axis] - 1)
    s.check(f"paddle.gather({x}, {index}, {axis})")


@scan()
def test_constants(s):
    x, dtype, value = draw_any(s), s.pick(*DTYPES), s.pick(1, 0, -3, 2.5)
    s.check(f"""
        filled = paddle.full({computed(s, s.shape())}, {value}, {dtype!r})
        listed = paddle.assign(np.array({s.ints(3, -9, 9)}, {s.pick(*INTEGERS, "float32")!r}))
        filled, listed, paddle.full_like({x}, {value}, {dtype!r}), paddle.shape({x})
    """)


@scan(examples=12)
def test_chain_of_views(s):
    """Each view starts from the strides that the last one left."""
    x = s.tensor(s.shape(2, 4, low=2, high=6))
    shape, lines = x.shape, [f"y = {x}"]
    for _ in range(s.int(2, 6)):
        axis = s.int(0, len(shape) - 1)
        match s.pick("transpose", "slice", "merge", "add axis", "compute"):
            case "transpose":
                order = s.permutation(range(len(shape)))
                shape = [shape[a] for a in order]
                lines.append(f"y = y.transpose({order})")
            case "slice":
                start, step = s.int(0, shape[axis] - 1), s.int(1, 2)
                lines.append(f"y = paddle.strided_slice(y, [{axis}], [{start}], [{FAR}], [{step}])")
                shape[axis] = len(range(start, shape[axis], step))
            case "merge" if axis > 0:
                shape[axis - 1 : axis + 1] = [shape[axis - 1] * shape[axis]]
                lines.append(f"y = y.flatten({axis - 1}, {axis})")
            case "add axis" if len(shape) < 5:
                shape.insert(axis, 1)
                lines.append(f"y = y.unsqueeze({axis})")
            case _:
                steps = ["F.relu(y)", "y * y", f"F.softmax(y, {axis})", f"y - y.max({axis}, keepdim=True)"]
                lines.append(f"y = {s.pick(*steps)}")
    s.check("\n".join([*lines, "y"]), terms=64)
