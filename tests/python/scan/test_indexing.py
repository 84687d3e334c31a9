"""Ops that read or write at places that an index, a mask or a slice names."""

import math

import numpy as np
from oracle import DTYPES, FLOATS, INTEGERS, NUMBERS, scan


def places(s, shape, size, dtype="int64", **options):
    return s.tensor(shape, dtype, low=0, high=size - 1, **options)


def index_rows(s, x, depth):
    """An index whose rows name parts of x."""
    shape = s.shape(0, 2)
    columns = [s.values(shape, "int64", 0, size - 1) for size in x.shape[:depth]]
    return s.tensor(np.stack(columns, -1).astype(s.pick(*INTEGERS)), fixed=[-1])


@scan()
def test_embedding(s):
    table = s.weight([s.int(2, 9), s.int(1, 6)], s.pick(*FLOATS))
    ids = places(s, s.shape(1, 3), table.shape[0], s.pick(*INTEGERS))
    s.check(f"F.embedding({ids}, {table}, padding_idx={s.pick(None, 0, 1, -1)})")


@scan(dialects=["legacy"])
def test_lookup_table_drops_the_last_axis(s):
    table = s.weight([5, 3])
    ids = places(s, [*s.shape(1, 2), 1], 5, fixed=[-1])
    s.check_op("lookup_table", {"W": table, "Ids": ids}, attrs={"padding_idx": s.pick(-1, 2)})


@scan(dialects=["legacy"])
def test_lookup_table_dequant(s):
    steps = s.values([5, 4 * s.int(1, 3)], "uint8", 0, 126).view("float32")
    table = s.weight(np.hstack([s.values([5, 1], low=-2, high=0), s.values([5, 1], low=1, high=2), steps]))
    ids = places(s, [s.int(1, 6), 1], 5, fixed=[-1])
    s.check_op("lookup_table_dequant", {"W": table, "Ids": ids}, attrs={"padding_idx": s.pick(-1, 2)})


@scan()
def test_one_hot(s):
    depth = s.int(1, 6)
    s.check(f"F.one_hot({places(s, s.shape(0, 3), depth, s.pick(*INTEGERS))}, {depth})")


@scan()
def test_gather_nd(s):
    x = s.tensor(s.shape(1, 4), s.pick(*DTYPES))
    s.check(f"paddle.gather_nd({x}, {index_rows(s, x, s.int(1, x.rank))})")


@scan()
def test_scatter_nd_add(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS), dynamic=[])
    index = index_rows(s, x, s.int(1, x.rank))
    updates = s.tensor(index.shape[:-1] + x.shape[index.shape[-1] :], x.dtype, dynamic=[])
    index.declared = index.shape
    s.check(f"paddle.scatter_nd_add({x}, {index}, {updates})", terms=25)


@scan()
def test_scatter(s):
    x, count = s.tensor(s.shape(1, 3), s.pick(*NUMBERS)), s.int(1, 6)
    index = places(s, s.pick([count], [count, 1]), x.shape[0], s.pick(*INTEGERS), fixed=[1])
    updates = s.tensor([count, *x.shape[1:]], x.dtype)
    s.check(f"paddle.scatter({x}, {index}, {updates}, overwrite={s.bool()})", terms=count)


@scan()
def test_index_add(s):
    x = s.tensor(s.shape(1, 3), s.pick(*NUMBERS), dynamic=[])
    axis, shape = s.axis(x.rank), x.shape
    shape[axis] = s.int(1, 6)
    index = places(s, [shape[axis]], x.shape[axis], dynamic=[])
    s.check(f"paddle.index_add({x}, {index}, {axis}, {s.tensor(shape, x.dtype, dynamic=[])})", terms=6)


@scan(examples=10)
def test_index_put(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS))
    depth, count = s.int(1, x.rank), s.int(1, 4)
    if s.rarely():
        indices, shape = [s.tensor(x.shape[:depth], "bool")], x.shape[depth:]
    else:
        indices = [s.tensor([s.pick(count, 1)], "int64", low=-n, high=n - 1) for n in x.shape[:depth]]
        shape = [max(index.shape[0] for index in indices), *x.shape[depth:]]
    value = s.tensor(s.broadcastable(shape) or [1], x.dtype)
    s.check(f"paddle.index_put({x}, {indices}, {value}, accumulate={s.bool()})", terms=count)


@scan()
def test_index_sample(s):
    x = s.tensor(s.shape(2, 2), s.pick(*NUMBERS))
    s.check(
        f"paddle.index_sample({x}, {places(s, [x.shape[0], s.int(1, 9)], x.shape[1], s.pick(*INTEGERS))})"
    )


def index_along(s, x, axis, broadcast):
    """Without `broadcast` it may be smaller than x, and Paddle 2.6 then steps by the wrong sizes."""
    shape = [s.pick(size, 1) if broadcast else s.int(1, size) for size in x.shape]
    shape[axis] = s.int(1, x.shape[axis])
    return places(s, shape, x.shape[axis], s.pick(*INTEGERS), dynamic=[])


@scan()
def test_take_along_axis(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS), dynamic=[])
    axis, broadcast = s.axis(x.rank), s.bool() or not s.pir
    s.check(f"paddle.take_along_axis({x}, {index_along(s, x, axis, broadcast)}, {axis}, {broadcast})")


@scan(reduce=["assign", "add", "mul", "mean", "amax", "amin"])
def test_put_along_axis(s, reduce):
    x = s.tensor(s.shape(1, 3), s.pick(*FLOATS), dynamic=[])
    axis, broadcast = s.axis(x.rank), s.bool() or not s.pir
    index = index_along(s, x, axis, broadcast)
    value = s.tensor(index.shape, x.dtype, dynamic=[])
    s.check(
        f"paddle.put_along_axis({x}, {index}, {value}, {axis}, {reduce!r}, {s.bool()}, {broadcast})", terms=6
    )


def subscript(s, shape):
    """Python's text for integers, slices and new axes, and the shape that it selects."""
    items = []
    for size in shape[: s.int(1, len(shape))]:
        start = s.int(0, size - 1)
        items += ["None"] * s.rarely()
        items.append(s.pick(f"{start}:", ":", f"{start - size}", f"{start}::2", f"{start}::-1"))
    text = ", ".join(items)
    return text, list(eval(f"np.empty({shape})[{text}]").shape)


@scan(examples=20)
def test_assignment_to_a_slice(s):
    x = s.tensor(s.shape(1, 4), s.pick(*DTYPES))
    text, shape = subscript(s, x.shape)
    value = s.int(0, 3) if s.bool() else s.tensor(s.broadcastable(shape), x.dtype, dynamic=[])
    s.check(f"y = paddle.assign({x})\ny[{text}] = {value}\ny", jit=True)


@scan(
    examples=2,
    statement=[
        "y = x0[x1]",
        "y = x0[:, x1]",
        "y = x0[x1, :, x1]",
        "y = x0[x0 > 0]",
        "y[x1] = 7.0",
        "y[:, x1] = x0[:, :1]",
        "y[x0 > 0] = 0.0",
        "y[x1[0]] = x0[0]",
    ],
)
def test_advanced_indexing(s, statement):
    s.tensor(s.shape(3, 3, low=3), dynamic=s.pick([], [0]))
    if "x1" in statement:
        places(s, [s.int(1, 4)], 3, dynamic=[])
    s.check(f"y = x0 * 2\n{statement}\ny", jit=True)


@scan()
def test_nonzero(s):
    s.check(f"paddle.nonzero({s.tensor(s.shape(1, 4), s.pick('bool', *INTEGERS), low=0, high=1)})")


@scan()
def test_masked_select(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS))
    s.check(f"paddle.masked_select({x}, {s.tensor(s.pick(x.shape, x.shape[-1:]), 'bool')})")


@scan()
def test_masked_fill(s):
    x = s.tensor(s.shape(1, 4), s.pick(*NUMBERS), dynamic=[])
    mask = s.tensor(s.broadcastable(x.shape), "bool", dynamic=[])
    s.check(f"paddle.masked_fill({x}, {mask}, {s.int(-3, 3)})")


@scan()
def test_multiplex(s):
    shape, dtype = s.shape(2, 3), s.pick(*NUMBERS)
    parts = [s.tensor(shape, dtype, dynamic=[]) for _ in range(s.int(2, 4))]
    s.check(f"paddle.multiplex({parts}, {places(s, [shape[0], 1], len(parts), 'int32', dynamic=[])})")


@scan()
def test_bincount(s):
    x = places(s, [s.int(1, 20)], 7, s.pick(*INTEGERS))
    weights = s.tensor(x.shape, s.pick(*FLOATS)) if s.bool() else None
    s.check(f"paddle.bincount({x}, {weights}, {s.int(0, 9)})", terms=20)


@scan()
def test_histogram(s):
    x = s.tensor(s.shape(1, 3), s.pick(*FLOATS))
    low, high = s.pick((0, 0), (-1, 2))
    s.check(f"paddle.histogram({x}, {s.int(1, 7)}, {low}, {high})", terms=math.prod(x.shape))


@scan(examples=3, fold=["sum", "mean", "max", "min"])
def test_segments(s, fold):
    x = s.tensor(s.shape(2, 3))
    segments = s.tensor(np.sort(s.values(x.shape[:1], "int32", 0, 4)))
    edges = [places(s, [7], x.shape[0], dynamic=[]) for _ in range(2)]
    s.check(
        f"paddle.geometric.segment_{fold}({x}, {segments}), "
        f"paddle.geometric.send_u_recv({x}, *{edges}, {fold!r}, {s.pick(None, 6)})",
        terms=7,
    )
