"""Sorting, selecting by rank, running totals and distinct elements."""

import math

from oracle import FLOATS, INTEGERS, NUMBERS, scan


def distinct(s, shape, dtypes=NUMBERS):
    """An input with no ties, whose order Paddle leaves open."""
    count = math.prod(shape)
    return s.tensor((s.rng.permutation(count) - count // 2).reshape(shape).astype(s.pick(*dtypes)))


def repetitive(s, shape):
    return s.tensor(s.values(shape, "int64", 0, 2).astype(s.pick(*NUMBERS)))


@scan(examples=10)
def test_top_k(s):
    x = distinct(s, s.pick(s.shape(1, 4), [2, 300]))
    axis = s.axis(x.rank)
    k = s.int(1, min(x.shape[axis], 20))
    k = s.pick(k, f"paddle.full([1], {k}, 'int32')")
    s.check(f"paddle.topk({x}, {k}, {axis}, largest={s.bool()})")


@scan(dialects=["legacy"])
def test_first_top_k(s):
    x = distinct(s, s.shape(1, 3), FLOATS)
    s.check_op("top_k", {"X": x}, {"Out": x.dtype, "Indices": "int64"}, {"k": s.int(1, x.shape[-1])})


@scan()
def test_sort(s):
    x = distinct(s, s.shape(0, 4))
    options = f"{x}, {s.axis(max(x.rank, 1))}, descending={s.bool()}"
    s.check(f"paddle.sort({options}), paddle.argsort({options})")


@scan(examples=3)
def test_sort_puts_nan_last(s):
    values = s.values([s.int(2, 9)])
    values[s.int(0, 1)] = math.nan
    s.check(f"paddle.argsort({s.tensor(values)}, descending={s.bool()})")


@scan()
def test_kthvalue(s):
    x = distinct(s, s.shape(1, 3))
    axis = s.axis(x.rank)
    s.check(f"paddle.kthvalue({x}, {s.int(1, x.shape[axis])}, {axis}, {s.bool()})")


@scan()
def test_mode(s):
    x = repetitive(s, s.shape(1, 3))
    s.check(f"paddle.mode({x}, {s.axis(x.rank)}, {s.bool()})")


@scan(dialects=["pir"], name=["median", "nanmedian"], mode=["avg", "min"])
def test_median(s, name, mode):
    values = s.values(s.shape(1, 3))
    if name == "nanmedian" or mode == "avg":
        values[values > 1] = math.nan
    x = s.tensor(values, dynamic=[])
    s.check(f"paddle.{name}({x}, {s.pick(None, s.axis(x.rank))}, {s.bool()}, {mode!r})")


@scan(name=["cumsum", "cumprod", "logcumsumexp", "cummax", "cummin"])
def test_running(s, name):
    x = s.tensor(s.shape(1, 3), s.pick(*FLOATS if name == "logcumsumexp" else NUMBERS))
    axis = s.axis(x.rank) if name == "cumprod" else s.pick(s.axis(x.rank), None)
    s.check(f"paddle.{name}({x}, {axis})", terms=math.prod(x.shape))


@scan()
def test_cumsum_exclusive_and_reversed(s):
    """Paddle copies a tensor of one element, even for an exclusive sum."""
    x = s.tensor(s.shape(1, 3, low=2), s.pick(*NUMBERS))
    attrs = {"axis": s.axis(x.rank), "flatten": False, "exclusive": s.bool(), "reverse": s.bool()}
    if s.pir:
        s.check(f"_C_ops.cumsum({x}, *{list(attrs.values())})", terms=5)
    else:
        s.check_op("cumsum", {"X": x}, {"Out": x.dtype}, attrs, terms=5)


@scan(name=["unique", "unique_consecutive"])
def test_unique(s, name):
    x = repetitive(s, s.shape(1, 3))
    flags = [s.bool() for _ in range(3 if name == "unique" else 2)]
    axis = s.pick(None, s.int(0, x.rank - 1))
    s.check(f"paddle.{name}({x}, *{flags}, axis={axis}, dtype={s.pick(*INTEGERS)!r})")


@scan(dialects=["legacy"], name=["unique", "unique_with_counts"])
def test_unique_in_order_of_appearance(s, name):
    x = repetitive(s, [s.int(1, 9)])
    outputs = {"Out": x.dtype, "Index": "int32"} | ({} if name == "unique" else {"Count": "int32"})
    s.check_op(name, {"X": x}, outputs, {"dtype": 2})


@scan()
def test_searchsorted(s):
    shape, dtype = s.shape(1, 3), s.pick(*NUMBERS)
    rows = s.values(s.pick(shape, shape[-1:]), dtype)
    rows.sort()
    rows, values = s.tensor(rows, dynamic=[]), s.tensor([*shape[:-1], s.int(1, 6)], dtype, dynamic=[])
    s.check(f"paddle.searchsorted({rows}, {values}, out_int32={s.bool()}, right={s.bool()})")
