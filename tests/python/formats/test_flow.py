"""Branches, loops and tensor arrays over the legacy dialect's mutable variables."""

import numpy as np
import pytest
import sampan
from sketch import ARRAY, Sketch, normal


@pytest.fixture(params=[True, False], ids=["optimized", "plain"])
def load(request, tmp_path):
    return lambda model: model.load(tmp_path, optimize=request.param)


def counted_loop(outer, fill_body, counter="i"):
    """Runs a body for `counter` from 0 up to the input `n`."""
    going = f"{counter}_going"
    outer.fill(counter, 0, "int64")
    outer.op("less_than", {"X": counter, "Y": "n"}, going)
    body = outer.block()
    fill_body(body)
    body.op("increment", counter, counter, step=1.0)
    body.op("less_than", {"X": counter, "Y": "n"}, going)
    outer.op("while", {"Condition": going}, {}, sub_block=body)


def with_count():
    model = Sketch()
    model.input("x", [-1, 2])
    model.input("n", [1], "int64")
    return model


def run(loaded, x, n):
    return loaded.run({"x": x, "n": np.int64([n])})


def test_a_constant_that_a_loop_changes_starts_afresh_in_each_run(load):
    model = with_count()
    model.fill("total", 1, shape=[1, 2])
    counted_loop(model, lambda body: body.op("elementwise_add", {"X": "total", "Y": "x"}, "total"))
    model.output("total")
    loaded, x = load(model), normal(3, 2)
    for n in (3, 1, 3):
        np.testing.assert_allclose(run(loaded, x, n)[0], 1 + n * x, atol=1e-5)
    assert run(loaded, x, 0)[0].tolist() == [[1, 1]]


def test_a_change_that_takes_rounds_to_show(load):
    # In the first round only `c` changes; `a` follows two rounds later.
    def shift(body):
        body.op("assign", "b", "a")
        body.op("assign", "c", "b")
        body.op("concat", {"X": ["c", "x"]}, "c", axis=0)

    model = with_count()
    model.fill("c", 5, shape=[1, 2])
    model.op("assign", "c", "a")
    model.op("assign", "c", "b")
    counted_loop(model, shift)
    model.output("a")
    x = normal(2, 2)
    np.testing.assert_array_equal(run(load(model), x, 4)[0], np.concatenate([[[5, 5]], x, x]))


def test_what_a_loop_only_copies_stays_known(load):
    def body(block):
        block.op("assign", "axis", "axis")
        block.op("concat", {"X": ["x", "x"], "AxisTensor": "axis"}, "x")

    model = with_count()
    model.fill("axis", 1, "int32")
    counted_loop(model, body)
    model.output("x")
    np.testing.assert_array_equal(run(load(model), normal(3, 2), 2)[0], np.tile(normal(3, 2), 4))


def test_a_variable_that_python_had_not_defined_takes_its_type_from_the_loop(load):
    model = with_count()
    model.fill("last", 1.77113e27)
    counted_loop(model, lambda body: body.op("cast", "x", "last", out_dtype=2))
    model.output("last")
    np.testing.assert_array_equal(
        run(load(model), np.float32([[1, 2]]), 1)[0], np.int32([[1, 2]]), strict=True
    )


def if_else(model, fill_true, fill_false):
    model.op("cast", "n", "holds", out_dtype=0)
    model.op("logical_not", "holds", "fails")
    for condition, fill, result in (("holds", fill_true, "yes"), ("fails", fill_false, "no")):
        block = model.block()
        fill(block, model.declare(result))
        model.op("conditional_block", {"Cond": condition}, result, sub_block=block, is_scalar_condition=True)
    model.op("cast", "holds", "mask", out_dtype=2)
    model.output(model.op("select_input", {"X": ["no", "yes"], "Mask": "mask"}, "y"))


def test_if_else(load):
    model = with_count()
    if_else(model, lambda b, y: b.op("relu", "x", y), lambda b, y: b.op("transpose2", "x", y, axis=[1, 0]))
    loaded, x = load(model), normal(3, 2)
    np.testing.assert_array_equal(run(loaded, x, 1)[0], np.maximum(x, 0))
    np.testing.assert_array_equal(run(loaded, x, 0)[0], x.T)


def test_a_branch_that_cannot_work_fails_only_when_taken(load):
    model = with_count()
    if_else(model, lambda b, y: b.op("relu", "x", y), lambda b, y: b.op("softmax", "x", y, axis=7))
    loaded = load(model)
    np.testing.assert_array_equal(run(loaded, normal(3, 2), 1)[0], np.maximum(normal(3, 2), 0))
    with pytest.raises(sampan.InputError, match="7"):
        run(loaded, normal(3, 2), 0)


def test_branches_of_different_ranks_are_refused(load):
    model = with_count()
    if_else(model, lambda b, y: b.op("relu", "x", y), lambda b, y: b.op("reshape2", "x", y, shape=[-1]))
    with pytest.raises(sampan.UnsupportedError, match="on one path"):
        load(model)


def test_an_array_of_items_of_different_sizes(load):
    def body(block):
        block.op("slice", {"Input": "x", "EndsTensor": "i"}, "rows", axes=[0], starts=[0])
        block.op("write_to_array", {"X": "rows", "I": "i"}, "items")

    model = with_count()
    model.declare("items", kind=ARRAY)
    model.declare("tail", kind=ARRAY)
    counted_loop(model, body)
    model.op("tensor_array_to_tensor", "items", {"Out": "joined", "OutIndex": "sizes"}, axis=0)
    model.op("slice", {"Input": "items"}, "last", axes=[0], starts=[-1], ends=[2**31 - 1], decrease_axis=[0])
    model.op("slice", {"Input": "items"}, "tail", axes=[0], starts=[2], ends=[9])
    model.op("lod_array_length", "tail", model.declare("length", shape=[1]))
    model.output("joined", "sizes", "last", "length")
    loaded, x = load(model), normal(5, 2)
    joined, sizes, last, length = run(loaded, x, 4)
    np.testing.assert_array_equal(joined, np.concatenate([x[:i] for i in range(4)]))
    np.testing.assert_array_equal(last, x[:3])
    assert (sizes.tolist(), length.tolist()) == ([0, 1, 2, 3], [2])
    with pytest.raises(sampan.InputError, match="tensor array"):
        run(loaded, x, 0)


def test_an_item_is_replaced_at_an_index_from_the_input(load):
    model = with_count()
    model.declare("items", kind=ARRAY)
    for index in range(3):
        model.op("write_to_array", {"X": "x", "I": model.fill("place", index, "int64")}, "items")
    model.op("write_to_array", {"X": model.op("abs", "x", "new"), "I": "n"}, "items")
    model.output(model.op("tensor_array_to_tensor", "items", "y", axis=1, use_stack=True))
    loaded, x = load(model), normal(4, 2)
    np.testing.assert_array_equal(run(loaded, x, 1)[0], np.stack([x, abs(x), x], 1))
    np.testing.assert_array_equal(run(loaded, x, 3)[0], np.stack([x, x, x, abs(x)], 1))
    with pytest.raises(sampan.InputError, match="no item 4"):
        run(loaded, x, 4)


def nested_loops(depth):
    def nest(block, level):
        if level == depth:
            block.op("increment", "count", "count")
        else:
            counted_loop(block, lambda body: nest(body, level + 1), f"i{level}")

    model = with_count()
    model.fill("count", 0)
    nest(model, 0)
    model.output("count")
    return model


def test_nested_loops(load):
    assert run(load(nested_loops(5)), normal(1, 2), 3)[0] == 3**5


@pytest.mark.parametrize("depth", [16, 17])
def test_nesting_past_the_limits_is_refused(load, depth):
    with pytest.raises(sampan.UnsupportedError, match="nest"):
        load(nested_loops(depth))


def test_a_block_that_holds_itself_is_refused(load):
    model = with_count()
    block = model.block()
    for outer in (model, block):
        outer.op("conditional_block", {"Cond": "n"}, {}, sub_block=block, is_scalar_condition=True)
    model.output("x")
    with pytest.raises(sampan.UnsupportedError, match="nested more than 16"):
        load(model)
