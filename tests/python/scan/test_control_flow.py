"""Branches, loops and tensor arrays, as `paddle.jit` writes them from Python's own statements."""

import numpy as np
from oracle import scan


def count(number):
    return np.array([number], "int64")


def check_for_counts(s, n, source, lowest=0, **options):
    """One loaded model must follow each run's own path, so it runs with several values of `n`."""
    s.check(source, jit=True, again=[{n: count(k)} for k in range(lowest, 4)], terms=16, **options)


def draw_state(s):
    return s.tensor(s.shape(1, 3)), s.tensor(count(s.int(1, 5)), dynamic=[])


def draw_step(s, x):
    """An update of `y` that keeps its shape and its size."""
    match s.pick("affine", "input", "weight", "product", "softmax"):
        case "affine":
            return "y * 0.5 + 1"
        case "input":
            return f"paddle.tanh(y) + {x}"
        case "weight":
            return f"F.relu(y - {s.weight(x.shape[-1:])})"
        case "product":
            return f"paddle.tanh(y @ {s.weight(x.shape[-1:] * 2, scale=0.4)})"
        case _:
            return f"F.softmax(y, {s.axis(x.rank)})"


@scan(examples=4)
def test_if(s):
    x, n = draw_state(s)
    source = f"""
        y = {x} + 1
        if {n} > 1:
            y = {draw_step(s, x)}
        {s.pick("else", f"elif {n} == 0")}:
            y = {draw_step(s, x)}
        y
    """
    check_for_counts(s, n, source)


@scan(examples=3)
def test_branches_of_different_shapes(s):
    x, n = draw_state(s)
    source = f"""
        if {n} > 1:
            y, z = paddle.concat([{x}, {x}], {s.axis(x.rank)}), {n} + 1
        else:
            y, z = {x} * 2, {n} * 3
        F.relu(y), z, paddle.shape(y)
    """
    check_for_counts(s, n, source)


@scan(examples=4)
def test_while(s):
    """The counter and the sum start from constants, which a run must not leave changed."""
    x, n = draw_state(s)
    source = f"""
        i, total, y = paddle.zeros([1], "int64"), paddle.zeros([1]), {x} + 1
        while i < {n}:
            y = {draw_step(s, x)}
            total = total + y.mean()
            i += 1
        y, total, i
    """
    check_for_counts(s, n, source)


@scan(examples=3)
def test_loop_that_swaps_its_values(s):
    x, n = draw_state(s)
    source = f"""
        y, z = {x} + 1, {x} * 2
        for _ in range({n}):
            y, z = z + 0, {draw_step(s, x)}
        y, z
    """
    check_for_counts(s, n, source)


@scan(examples=3)
def test_nested_control(s):
    x, n = draw_state(s)
    source = f"""
        i, y = paddle.zeros([1], "int64"), {x} + 1
        while i < {n}:
            j = paddle.zeros([1], "int64")
            while j < i:
                if j == 1:
                    y = {draw_step(s, x)}
                else:
                    y = {draw_step(s, x)}
                j += 1
            i += 1
        y
    """
    check_for_counts(s, n, source)


@scan(examples=2)
def test_break(s):
    x, n = draw_state(s)
    source = f"""
        i, y = paddle.zeros([1], "int64"), {x} + 1
        while i < 4:
            if i == {n}:
                break
            y = {draw_step(s, x)}
            i += 1
        y, i
    """
    check_for_counts(s, n, source)


@scan(examples=3)
def test_loop_that_grows_a_tensor(s):
    x = s.tensor(s.shape(1, 3), dynamic=[0])
    n = s.tensor(count(s.int(1, 5)), dynamic=[])
    source = f"""
        y = {x} + 1
        for _ in range({n}):
            y = paddle.concat([y * 0.5, {x}])
        y
    """
    check_for_counts(s, n, source)


@scan(examples=3, join=["stack", "concat"])
def test_list_filled_in_a_loop(s, join):
    x, n = draw_state(s)
    source = f"""
        items, y = [], {x} + 1
        for _ in range({n}):
            y = {draw_step(s, x)}
            items.append(y)
        paddle.{join}(items, {s.int(0, x.rank - 1)}), items[0]
    """
    check_for_counts(s, n, source, lowest=1)


@scan(examples=4)
def test_array_ops(s):
    x, length = s.tensor(s.shape(1, 3)), s.int(1, 4)
    written, read = (s.tensor(count(s.int(0, top)), dynamic=[]) for top in (length, length - 1))
    s.check(f"""
        from paddle.tensor import array_length, array_read, array_write, create_array
        items = create_array("float32")
        for i in range({length}):
            array_write({x} * (i + 2), paddle.full([1], i, "int64"), items)
        before = array_read(items, {read})
        array_write(-{x}, {written}, items)
        before, array_read(items, {read}), array_length(items)
    """)


@scan(examples=3)
def test_convolutions_in_a_loop(s):
    """The passes reach into blocks, and a map keeps its layout across the loop's edge."""
    channels = s.pick(3, 8, 17)
    x = s.tensor([1, channels, *s.ints(2, 2, 6)], fixed=[1])
    n = s.tensor(count(2), dynamic=[])
    w, bias = s.weight([channels, channels, 3, 3], scale=(9 * channels) ** -0.5), s.weight([channels])
    source = f"""
        y = F.conv2d({x}, {w}, padding=1)
        for _ in range({n}):
            y = F.relu(F.conv2d(y, {w}, {bias}, padding=1)) + {x}
        F.max_pool2d(y, 2)
    """
    s.check(source, jit=True, again=[{n: count(0)}, {n: count(3)}], terms=4 * 9 * channels)


@scan(examples=4)
def test_work_that_is_the_same_in_every_round(s):
    """It moves ahead of the loop, whether the body reads it, returns it or only builds on it."""
    rows, width = s.ints(2, 1, 9)
    x = s.tensor([2, rows, width], fixed=[2])
    n = s.tensor(count(2), dynamic=[])
    w, bias = s.weight([width, width], scale=width**-0.5), s.weight([width])
    source = f"""
        y, last = {x} + 1, {x} * 2
        for _ in range({n}):
            keys = {x} @ {w} + {bias}
            last = paddle.tanh(keys)
            y = F.softmax(y @ last.transpose([0, 2, 1])) @ {s.pick("keys", x)}
        y, last
    """
    check_for_counts(s, n, source)


def test_a_loop_with_no_round_runs_nothing_that_can_fail(program):
    x, n = program.tensor([3, 8]), program.tensor(count(0), dynamic=[])
    place = program.tensor(count(7), dynamic=[])
    source = f"""
        y = {x} + 1
        for _ in range({n}):
            y = y + paddle.tanh(paddle.gather({x}, {place}))
        y
    """
    program.check(source, jit=True)
