"""The file that `sampan.save` writes."""

import json
import os
import pickle
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import sampan
from sampan import InputError, nn, ops, optimizer

DTYPES = ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
# The first release wrote this file. It must never be written again: a new version gets a new file.
VERSION_1 = Path(__file__).with_name("version1.state")


def test_the_values_in_a_file_of_version_1():
    state = sampan.load_state(VERSION_1)
    assert state["plain"] == [None, True, -3, 2.5, float("inf"), "é", {"tensor": [], "dict": {}}]
    for dtype in DTYPES:
        values = [[False, True, True]] * 2 if dtype == "bool" else [[0, 1, 2], [0, 4, 100]]
        assert (state[dtype].dtype, state[dtype].tolist()) == (dtype, values)


@pytest.mark.parametrize("kind", ["SGD", "Momentum", "Adam", "AdamW"])
def test_training_resumes_from_a_file_of_version_1(kind):
    """The file has a layer and an optimizer after two steps from zeros."""

    def trained(steps, state=None):
        layer = nn.Linear(2, 1, nn.initializer.Constant())
        schedule = optimizer.lr.StepDecay(0.1, 1, 0.5)
        solver = getattr(optimizer, kind)(schedule, parameters=layer.parameters())
        if state:
            assert layer.set_state_dict(state["model"]) == ([], [])
            solver.set_state_dict(state["optimizer"])
        for _ in range(steps):
            (layer(sampan.tensor([1.0, 2.0])) - 3).square().backward()
            solver.step()
            solver.clear_grad()
            schedule.step()
        return layer.weight.numpy()

    np.testing.assert_allclose(trained(2, sampan.load_state(VERSION_1)[kind]), trained(4), rtol=1e-6)


def test_saved_state_comes_back(tmp_path):
    tensors = [ops.uniform([2, 3], max=9).T.cast(d) for d in ("bool", "int8", "int64", "float16", "bfloat16")]
    tensors += [ops.ones([]), ops.ones([0, 2])]
    plain = {"tensor": [1, 2.5, None, True], "dict": {"é": float("inf")}}
    sampan.save([tensors, plain, np.arange(3.0)], tmp_path / "state")
    loaded = sampan.load_state(tmp_path / "state")
    assert [(t.dtype, t.shape, t.tolist()) for t in loaded[0]] == [
        (t.dtype, t.shape, t.tolist()) for t in tensors
    ]
    assert loaded[1] == plain
    np.testing.assert_array_equal(loaded[2].numpy(), np.arange(3.0), strict=True)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(0, "the disk is full")

    sampan.save(1, tmp_path / "state")
    loop = []
    loop.append(loop)
    for state in (loop, {1: 2}, object()):
        with pytest.raises(InputError):
            sampan.save(state, tmp_path / "state")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sampan.Error, match=r"cannot write .*full"):
        sampan.save(2, tmp_path / "state")
    assert os.listdir(tmp_path) == ["state"] and sampan.load_state(tmp_path / "state") == 1


def state_file(index, data=b"", version=1):
    text = index if isinstance(index, bytes) else json.dumps(index).encode()
    return (
        b"SAMPANST"
        + struct.pack("<IIQQ", version, zlib.crc32(text + data), len(text), len(data))
        + text
        + data
    )


def test_damaged_and_newer_files_are_refused(tmp_path):
    file = tmp_path / "state"
    good = state_file({"tensor": ["int16", [2]]}, b"\1\0\2\0")
    file.write_bytes(good)
    assert sampan.load_state(file).tolist() == [1, 2]
    cut = [good[:size] for size in range(len(good))]
    flipped = [good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in range(12, len(good))]
    shapes = [[2**40], [-1], [0, 2**62, 2**62], [1.0], [0] * 40]
    wrong = [state_file({"tensor": ["int16", shape]}) for shape in shapes]
    wrong += [state_file({"tensor": ["object", []]}), state_file(1, b"x"), state_file(b"[" * 100_000)]
    for contents in [*cut, *flipped, *wrong]:
        file.write_bytes(contents)
        with pytest.raises(sampan.ModelError, match=r"damaged|not a file that"):
            sampan.load_state(file)
    file.write_bytes(pickle.dumps({}))
    with pytest.raises(sampan.ModelError, match="but a pickle"):
        sampan.load_state(file)
    file.write_bytes(state_file(1, version=2))
    with pytest.raises(sampan.UnsupportedError, match="newer Sampan"):
        sampan.load_state(file)
