"""Arguments, errors, references and the GIL."""

import copy
import gc
import inspect
import pickle
import runpy
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import sampan
from sampan import ops

ROOT = Path(__file__).parents[3]


def numbers(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize(
    "axis", [1, np.int64(1), np.uint8(1), [1], (np.int32(1),), range(1, 2), np.array([1]), np.array(1)]
)
@pytest.mark.parametrize("as_tensor", [False, True])
def test_an_attribute_comes_in_any_form(axis, as_tensor):
    given = sampan.tensor(np.array(axis)) if as_tensor else axis
    assert ops.sum(sampan.tensor(numbers(2, 3)), axis=given, keepdim=np.True_).tolist() == [[3], [12]]


def test_scalars_come_from_numpy_and_from_tensors():
    x = sampan.tensor([1.0, 2.0])
    assert ops.scale(x, np.float16(2), sampan.tensor(0.5), name="ignored").tolist() == [2.5, 4.5]
    assert ops.reshape(x, [sampan.tensor(2), np.int64(1)]).shape == [2, 1]


def test_numbers_take_the_tensors_dtype_where_it_holds_them():
    whole, big = sampan.tensor(np.array([3], np.int32)), 2**62 + 1
    assert [(whole + 1).dtype, (whole + 0.5).dtype, (whole / 2).dtype] == ["int32", "float32", "float32"]
    assert (sampan.tensor([0]) + big).item() == big
    assert (np.float64(2) * sampan.tensor([1.5])).dtype == "float32"
    assert (numbers(2) - sampan.tensor([1.0])).tolist() == [-1, 0]
    assert sampan.tensor([0.1], "float64").item() == 0.1


def test_a_number_that_the_dtype_cannot_hold_keeps_its_value():
    byte, big = sampan.tensor([44], "uint8"), 2**62 + 1
    assert [(byte / 256).item(), (byte == 300).item(), ops.greater_than(byte, -1).item()] == [44 / 256, 0, 1]
    assert [(byte + 255).dtype, (byte + 256).dtype, byte.clip(0, 300).item()] == ["uint8", "int64", 44]
    assert ops.full([], big, "int64").item() == sampan.tensor(big + 1).clip(max=big).item() == big


def test_a_function_survives_copying_and_pickling():
    assert copy.deepcopy(ops.relu) is pickle.loads(pickle.dumps(ops.relu)) is ops.relu


def test_a_float_with_no_axes_gives_way_as_a_number_does():
    wide, narrow = sampan.tensor(2, "float64"), sampan.tensor([1.0])
    assert [(wide * narrow).dtype, (narrow * wide).dtype] == ["float32"] * 2
    assert [(wide * narrow[0]).dtype, (wide[None] * narrow).dtype] == ["float64"] * 2


def test_numpys_reductions_take_a_tensor():
    x = sampan.tensor([1.0, 5.0])
    assert [float(f(x)) for f in (np.sum, np.mean, np.max, np.argmax)] == [6, 3, 5, 1]


ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.sum(x, axis="a"), r"sum\(x=float32\[2,3\]\): 'axis' must be an integer.*not str 'a'"),
        (lambda x: ops.sum(x, axis=1.0), "'axis' must be .*not float 1.0"),
        (lambda x: ops.sum(x, axis=2**70), "'axis' must be"),
        (lambda x: ops.sum(x, axis=ENDLESS), "'axis' must be"),
        (lambda x: ops.sum(x, axis=2), "no axis 2"),
        (lambda x: ops.sum(x, axes=1), "no argument 'axes'"),
        (lambda x: ops.sum(x, x=x), "'x' is given twice"),
        (lambda x: ops.sum(), "'x' is missing"),
        (lambda x: ops.relu(x, 1), "at most 1 arguments"),
        (lambda x: ops.dropout(x, 0.5, None, True, "upscale_in_train"), "at most 4 arguments by position"),
        (lambda x: ops.sum(x, out=x), "no argument 'out'"),
        (lambda x: ops.einsum("i"), "needs an operand"),
        (lambda x: ops.einsum(), "'equation' is missing"),
        (lambda x: ops.einsum("ij,i", x, "a"), "operands' must be a list of tensors"),
        (lambda x: sampan.from_dlpack([1.0]), "no memory of a known dtype to share"),
        (lambda x: sampan.set_device(None), "'cpu' or a plug-in's name"),
        (lambda x: ops.relu(None), "'x' must be a tensor or an array, not None"),
        (lambda x: ops.cast(x, "float7"), "'dtype' must be a dtype"),
        (lambda x: ops.concat([x, "a"]), "'x' must be a list of tensors"),
        (lambda x: ops.matmul(x, x), r"matmul\(x=float32\[2,3\], y=float32\[2,3\]\): .*3 columns"),
        (lambda x: x + ops.ones([4]), r"add: .*\[2,3\] and \[4\]"),
        (lambda x: x[2], "index 2 is out of range"),
        (lambda x: x[0, 0, 0], "too many indices"),
        (lambda x: x[0.5], "an index must be"),
        (lambda x: ops.zeros([2**40, 2**40]), "2\\^40"),
        (lambda x: float(x), "one element"),
        (lambda x: sampan.Tensor(x, stop_gradient=False), "no keywords"),
        (lambda x: sampan.tensor(np.zeros(1, np.complex64)), "not an array complex64"),
        (lambda x: ops.conv2d(ops.ones([1, 5, 5, 3]), ops.ones([4, 3, 1, 1])), "data format"),
    ],
)
def test_an_error_names_the_op_the_argument_and_what_came(call, message):
    with pytest.raises(sampan.InputError, match=message):
        call(sampan.tensor(numbers(2, 3)))


def test_a_million_calls_leak_no_reference_and_steal_none():
    x, axes, word, array = sampan.tensor(numbers(2, 2), requires_grad=True), [np.int64(0)], "bad", numbers(2)

    def succeed():
        ops.sum(x, None, dtype=None, keepdim=True)
        ops.split(x + x, 2)
        x.scale(2.5)
        x[0]

    def fail_and_convert():
        ops.mean(array, axes)
        ops.einsum("ij,j", x, array)
        memoryview(x).release()
        for call in (lambda: ops.sum(x, word), lambda: ops.sum(x, None, axes=axes), lambda: x + None):
            with pytest.raises((sampan.InputError, TypeError)):
                call()

    def counts():
        sys._clear_type_cache()
        gc.collect()
        watched = (x, axes, axes[0], word, array, None, True, NotImplemented, sampan.Tensor, ops.sum)
        return np.array([sys.getrefcount(each) for each in watched])

    fail_and_convert()
    before = counts()
    for _ in range(200_000):
        succeed()
    tracemalloc.start()
    held = []
    for _ in range(2):
        for _ in range(2000):
            succeed()
            fail_and_convert()
        sys._clear_type_cache()
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # The interpreter's own caches hold a few, where a fault would be in the thousands.
    assert np.abs(counts() - before).max() < 50
    assert held[1] - held[0] < 2000 * 8


def test_other_threads_run_during_large_work():
    x, started, ticks = ops.ones([1024, 1024]), threading.Event(), []

    def tick():
        started.wait()
        ticks.append(1)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Only a call that lets go of the GIL can let the thread in.
    try:
        thread = threading.Thread(target=tick)
        thread.start()
        started.set()
        for _ in range(200):
            if ticks:
                break
            ops.matmul(x, x)
        seen = len(ticks)
    finally:
        sys.setswitchinterval(interval)
    thread.join()
    assert seen == 1


def test_functions_describe_themselves():
    assert ops.conv2d.__name__ == "conv2d"
    assert inspect.signature(ops.conv2d).parameters["data_format"].default == "NCHW"
    assert "In place" in sampan.Tensor.add_.__doc__


def test_the_stubs_are_current():
    for path, text in runpy.run_path(ROOT / "scripts" / "write_stubs.py")["stubs"]().items():
        assert path.read_text() == text, "run scripts/write_stubs.py"
