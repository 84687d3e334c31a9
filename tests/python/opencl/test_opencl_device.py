"""What the device asks of its driver, as seen by a spy; and its errors."""

import ctypes
import subprocess
import sys

import numpy as np
import pytest
import sampan
from oracle import assert_all_close, read_runs

LAYERS = 8


class Spy:
    """The counters and switches of spy.c."""

    COUNTERS = ("sources", "binaries", "allocated_bytes", "copies", "launches", "timings")
    SWITCHES = (
        "refuses_binaries",
        "refuses_memory",
        "breaks_sources",
        "hides_platforms",
        "adds_old_gpu",
        "shrinks_groups",
    )

    def __init__(self, path):
        self.path = path
        self._library = ctypes.CDLL(str(path))
        self.reset()

    def reset(self):
        for name in self.COUNTERS + self.SWITCHES:
            self.set(name, 0)

    def set(self, name, value):
        ctypes.c_long.in_dll(self._library, name).value = value

    def take(self):
        """The counts since the last call."""
        counts = {name: ctypes.c_long.in_dll(self._library, name).value for name in self.COUNTERS}
        for name in self.COUNTERS:
            self.set(name, 0)
        return counts

    def load(self, folder, tune=0, **options):
        own = {"library": str(self.path), "storage": "buffer", "tune": tune}
        return sampan.load(folder, device="opencl", cpu_fallback=False, device_options=own, **options)


@pytest.fixture
def spy(spy_library):
    """The library stays loaded, and the kernels' tests use it too, so no switch may stay on."""
    spy = Spy(spy_library)
    yield spy
    spy.reset()


@pytest.fixture
def network(program):
    """Residual layers on maps of 8 KiB, with filters of 4 KiB; and a second run on a smaller map."""
    x = program.tensor([1, 32, 8, 8], dynamic=[2, 3])
    lines = [f"y = {x}"]
    for _ in range(LAYERS):
        layer = f"F.conv2d(y, {program.weight([32, 32, 1, 1], scale=0.1)}, {program.weight([32])})"
        lines.append(f"y = F.relu({layer} + y)")
    return program.export("\n".join([*lines, "y"]), again=[{x: program.values([1, 32, 5, 3])}])


def check(model, run):
    assert_all_close(run.on(model), run.outputs, terms=32 * LAYERS)


def test_a_layer_is_one_launch_and_tensors_stay_on_the_device(spy, network):
    model = spy.load(network)
    check(model, read_runs(network)[0])
    counts = spy.take()
    assert set(model.placement) == {"opencl"}
    assert counts["copies"] == 2
    # Packing the input and unpacking the output.
    assert counts["launches"] == LAYERS + 2
    # The filters, the plain input and output in turn, two maps in turn, and small tables.
    assert counts["allocated_bytes"] < LAYERS * 4096 + 4 * 8192


def test_a_new_shape_builds_and_uploads_nothing(spy, network):
    model = spy.load(network)
    first, smaller = read_runs(network)
    check(model, first)
    assert spy.take()["sources"] == 3
    for run in (smaller, first):
        check(model, run)
        counts = spy.take()
        assert (counts["sources"], counts["allocated_bytes"]) == (0, 0)


def test_binaries_are_cached_and_rebuilt_if_the_driver_refuses_them(spy, network, tmp_path):
    def builds():
        check(spy.load(network, cache_dir=tmp_path), read_runs(network)[0])
        counts = spy.take()
        return counts["sources"], counts["binaries"]

    assert builds() == (3, 0)
    assert builds() == (0, 3)
    spy.set("refuses_binaries", 1)
    assert builds() == (3, 3)


def test_work_groups_are_timed_once(spy, network):
    cache, run = sampan.DeviceCache(), read_runs(network)[0]
    model = spy.load(network, tune=1, cache=cache)
    check(model, run)
    assert spy.take()["timings"] > 20
    check(model, run)
    check(spy.load(network, tune=1, cache=sampan.DeviceCache(bytes(cache))), run)
    assert spy.take()["timings"] == 0


def test_a_model_recovers_once_the_device_has_memory_again(spy, network):
    model, run = spy.load(network), read_runs(network)[0]
    spy.set("refuses_memory", 1)
    with pytest.raises(sampan.MemoryError, match="could not allocate a buffer"):
        run.on(model)
    spy.set("refuses_memory", 0)
    check(model, run)


@pytest.mark.parametrize(
    ("switch", "error", "message"),
    [
        ("hides_platforms", sampan.UnsupportedError, '"opencl" is not available: .* finds no device'),
        ("breaks_sources", sampan.Error, "(?s)could not build .*no compiler today"),
    ],
)
def test_a_failing_driver_is_named(spy, network, switch, error, message):
    spy.set(switch, 1)
    with pytest.raises(error, match=message):
        read_runs(network)[0].on(spy.load(network))


def test_a_device_that_is_too_old_is_passed_over(spy, network):
    spy.set("adds_old_gpu", 1)
    check(spy.load(network), read_runs(network)[0])


def test_a_driver_with_small_work_groups(spy, network, program):
    """Most kernels take smaller ones. A subgraph with one that cannot is declined, and not started."""
    spy.set("shrinks_groups", 1)
    check(spy.load(network), read_runs(network)[0])
    folder = program.export("F.softmax(x0)")
    with pytest.raises(sampan.UnsupportedError, match="too small for the kernel softmax"):
        read_runs(folder)[0].on(spy.load(folder))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"library": "no-such.so"}, sampan.UnsupportedError, "cannot load the OpenCL library no-such.so"),
        ({"library": "libm.so.6"}, sampan.UnsupportedError, "libm.so.6 lacks OpenCL 1.2's clGetPlatformIDs"),
        ({"index": 99}, sampan.InputError, r"no device with index 99, only 0 \("),
        ({"storage": "texture"}, sampan.InputError, 'storage must be buffer or image, not "texture"'),
        ({"tuning": 1}, sampan.InputError, 'no option "tuning"'),
    ],
)
def test_bad_options(network, options, error, message):
    with pytest.raises(error, match=message):
        sampan.load(network, device="opencl", device_options=options)


def test_a_computed_index_out_of_range_is_reported(spy, program):
    ids, table = program.tensor(np.array([0, 1])), program.weight([3, 5])
    model = spy.load(program.export(f"F.embedding({ids} + {ids}, {table})"))
    with pytest.raises(sampan.InputError, match="index 4 is out of range for an axis of size 3"):
        model.run(np.array([1, 2]))
    assert np.array_equal(model.run(np.array([1, 0]))[0], table.array[[2, 0]])


def test_a_tensor_too_large_for_the_device_is_refused(spy, program):
    x = program.tensor([2], dynamic=[0])
    model = spy.load(program.export(f"({x}[:, None] * {x}).sum()"))
    with pytest.raises(sampan.UnsupportedError, match="more than 2\\^30 elements"):
        model.run(np.ones(2**15 + 1, "f"))
    assert model.run(np.ones(3, "f"))[0] == 9


def test_a_forked_process_gets_an_error_and_does_not_hang(network):
    script = """
import os, sys, sampan
sampan.load(sys.argv[1], device="opencl")
if os.fork() == 0:
    try:
        sampan.load(sys.argv[1], device="opencl")
    except sampan.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, network], capture_output=True, text=True, timeout=120
    )
    assert "spawn the process instead" in done.stdout
