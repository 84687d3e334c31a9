"""Indexing, and sharing memory with other libraries."""

import array
import copy
import gc
import pickle

import numpy as np
import pytest
import sampan
from sampan import ops

BLOCK = np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5)
KEYS = [
    1,
    -1,
    np.int64(0),
    (),
    ...,
    None,
    (0, -2),
    (slice(None), 1),
    (..., slice(1, None, 2)),
    (slice(None, None, -1), None, slice(5, -9, -2)),
    slice(7, 9),
    (1, 2, 3, 4),
    [1, 0],
    (slice(None), [[0], [2]]),
    (0, slice(None), [1, 2]),
    (slice(None), [0, 2], [1, 3]),
    ([0, 1], slice(None), [3, 0], 2),
    (..., [-1]),
    [],
    BLOCK > 100,
    BLOCK[:, :, 0, 0] > 30,
    (slice(None), np.array([True, False, True])),
    True,
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_indexing_is_numpys(key):
    x = sampan.tensor(BLOCK, requires_grad=True)
    np.testing.assert_array_equal(x[key].numpy(), BLOCK[key], strict=True)

    x[key].sum().backward()
    touched = np.zeros_like(BLOCK)
    touched[key] = 1
    np.testing.assert_array_equal(x.grad.numpy(), touched)

    for records in (False, True):
        value, want = sampan.tensor(-BLOCK[key], requires_grad=records), BLOCK.copy()
        target = sampan.tensor(BLOCK)
        target[key] = value
        want[key] = -BLOCK[key]
        np.testing.assert_array_equal(target.numpy(), want)
    (target * 2).sum().backward()
    assert (value.grad.numpy() == 2).all()


def test_overlapping_assignment_reads_before_it_writes():
    x = sampan.tensor([1, 2, 3, 4])
    x[1:] = x[:-1]
    assert x.tolist() == [1, 1, 2, 3]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float64"])
def test_memory_is_shared_both_ways(dtype):
    source = np.zeros((4, 6), dtype)[::-1, ::2]
    shared = sampan.from_dlpack(source)
    shared[1, 1] = 1
    assert source[1, 1] == 1
    for back in (np.asarray(shared), np.from_dlpack(shared)):
        assert back.dtype == dtype and back.strides == source.strides and np.shares_memory(back, source)


def test_any_buffer_or_dlpack_object_comes_in_and_is_kept_alive():
    class OnlyDlpack:
        def __init__(self, data):
            self.__dlpack__, self.__dlpack_device__ = data.__dlpack__, data.__dlpack_device__

    source, floats = np.zeros(2), array.array("f", [1, 2])
    through_dlpack, through_buffer = sampan.from_dlpack(OnlyDlpack(source)), sampan.from_dlpack(floats)
    source[0] = floats[0] = 7
    del source, floats
    gc.collect()
    assert through_dlpack.tolist() == [7, 0] and through_buffer.tolist() == [7, 2]


def test_read_only_and_repeated_memory_is_not_written():
    frozen = sampan.from_dlpack(b"abc")
    assert not np.asarray(frozen[1:]).flags.writeable
    with pytest.raises(sampan.InputError, match="read-only"):
        frozen[0] = 1
    with pytest.raises(sampan.InputError, match="repeats"):
        ops.ones([1]).expand([3]).add_(1)


def test_tensor_and_numpy_copy():
    source = np.zeros(2, ">f4")
    x = sampan.tensor(source)
    source[0] = x.numpy()[1] = 1
    assert x.tolist() == [0, 0]


def test_an_nchw_chain_stays_channels_last_in_memory():
    y = ops.conv2d(ops.randn([2, 3, 6, 5]), ops.randn([4, 3, 1, 1]))
    y = ops.concat([ops.relu(y) * ops.ones([4, 1, 1]) + y, y], 1)
    assert np.asarray(y).transpose(0, 2, 3, 1).flags.c_contiguous


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_tensors_pickle(dtype):
    x = sampan.tensor([1.5, -2], dtype, requires_grad=True)
    for twin in (pickle.loads(pickle.dumps(x)), copy.deepcopy(x)):
        assert (twin.tolist(), twin.dtype, twin.requires_grad) == ([1.5, -2], dtype, True)
