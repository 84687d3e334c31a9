"""oneDNN and OpenVINO against Paddle. `scripts/device NAME` installs one and runs its tests."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sampan
from oracle import assert_all_close
from sampan import ops

from devices import back_end_cases as cases

BUILTIN = Path(sampan.__file__).parent / "builtin"
LAYERS = [cases.planes, cases.uneven_padding, cases.volumes_and_lines, cases.sequences]


def installed(device):
    try:
        sampan.load(BUILTIN / "det", device=device, threads=1)
    except sampan.UnsupportedError as error:
        if device in os.environ.get("SAMPAN_REQUIRED_DEVICES", ""):
            raise
        pytest.skip(str(error))
    return device


@pytest.fixture(scope="module")
def onednn():
    return installed("onednn")


@pytest.fixture(scope="module")
def openvino():
    return installed("openvino")


@pytest.fixture(params=["onednn", "openvino"])
def device(request):
    return request.getfixturevalue(request.param)


def export(program, case):
    shapes, outputs = case(program)
    x = program._inputs[0]
    return program.export(", ".join(outputs), again=[{x: program.values(shape)} for shape in shapes])


@pytest.mark.parametrize("layout", ["auto", "blocked"])
@pytest.mark.parametrize("case", LAYERS)
def test_onednn_layers(onednn, program, checked, case, layout):
    checked(export(program, case), device=onednn, cpu_fallback=False, device_options={"layout": layout})


@pytest.mark.parametrize("case", [*LAYERS, cases.resampling, cases.unusual_resampling])
def test_openvino_layers(openvino, program, checked, case):
    """The first shape gets a static model, and the others a dynamic one wherever there can be one."""
    checked(export(program, case), device=openvino, cpu_fallback=False, device_options={"static_shapes": 1})


@pytest.mark.parametrize("dialect", ["legacy"])
def test_lrn(device, program, checked):
    x = program.tensor([2, 7, 3, 4])
    attributes = {"n": 5, "k": 2.0, "alpha": 0.3, "beta": 0.75}
    source = f"op('lrn', {{'X': {x}}}, {{'Out': 'float32'}}, {attributes}, {{'MidOut': 'float32'}})"
    model = checked(program.export(source), device=device, cpu_fallback=False)
    assert "lrn" in [op.op for op in model.placement.ops]


@pytest.mark.parametrize(("dtype", "view"), [("int64", ""), ("int32", ".reshape([6])"), ("int32", "[:, 1:]")])
def test_an_index_out_of_range_is_refused_in_openvino_too(openvino, program, checked, dtype, view):
    rows = program.tensor([2, 3], dtype, low=0, high=4)
    source = f"F.embedding({rows}{view}, {program.weight([5, 4])}) @ {program.weight([4, 2])}"
    model = checked(program.export(source), device=openvino)
    assert [op.device for op in model.placement.ops if op.op == "gather"] == [openvino]
    with pytest.raises(sampan.InputError, match="index 5 is out of range"):
        model.run(np.full([2, 3], 5, dtype))


def test_threads_share_a_model_at_many_widths(device):
    model, reference = (sampan.load(BUILTIN / "rec", device=name, threads=1) for name in (device, "cpu"))
    height = model.inputs[0].shape[2]
    lines = [np.random.default_rng(w).random([1, 3, height, w], "f") for w in [*range(32, 120, 8)] * 2]
    with ThreadPoolExecutor(3) as pool:
        for line, (got,) in zip(lines, pool.map(model.run, lines), strict=True):
            np.testing.assert_allclose(got, reference.run(line)[0], atol=1e-4)
    assert model.placement[device] > 4 * model.placement.get("cpu", 0)


def test_a_forked_child_loads_the_model_itself(device):
    """OpenVINO must refuse it once the parent has begun, since the child might hang."""
    script = """if True:
        import os, signal, sys, numpy, sampan
        def answer(device):
            model = sampan.load(sys.argv[1], device=device, threads=2)
            return model, model.run(numpy.ones([1, 3, 64, 64], "f"))[0]
        def in_a_child():
            if os.fork() == 0:
                signal.alarm(120)
                try:
                    print(numpy.allclose(answer(sys.argv[2])[1], want, atol=1e-5), flush=True)
                except sampan.Error as error:
                    print(error, flush=True)
                os._exit(0)
            assert os.wait()[1] == 0
        _, want = answer("cpu")
        in_a_child()
        model, want = answer(sys.argv[2])
        in_a_child()
    """
    command = [sys.executable, "-c", script, BUILTIN / "det", device]
    before, after = subprocess.check_output(command, text=True).splitlines()
    assert before == "True"
    assert after.endswith({"onednn": "True", "openvino": "spawn the process instead"}[device])


def test_openvino_models_are_cached(openvino, diamond, checked, tmp_path):
    options = {"device": openvino, "cache_dir": tmp_path, "device_options": {"static_shapes": 1}}
    checked(diamond, **options)
    written = {file: file.stat().st_ino for file in tmp_path.iterdir()}
    checked(diamond, **options)
    assert len(written) == 2
    assert {file: file.stat().st_ino for file in tmp_path.iterdir()} == written


def test_wrong_options(device, diamond):
    option = {"onednn": "layout", "openvino": "target"}[device]
    for options, message in (({option: "ABACUS"}, "ABACUS"), ({"speed": 1}, 'no option "speed"')):
        with pytest.raises(sampan.Error, match=message):
            sampan.load(diamond, device=device, device_options=options)


def primitives(script, *arguments):
    """The lines that oneDNN prints as it executes primitives, after the script has printed "again"."""
    environment = os.environ | {"ONEDNN_VERBOSE": "profile_exec"}
    command = [sys.executable, "-u", "-c", script, *arguments]
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, cwd=Path(__file__).parents[1]
    )
    assert done.returncode == 0, done.stderr
    return re.findall(r",exec,cpu,(\w+),(.*)", done.stdout.split("again")[1])


@pytest.mark.parametrize("layout", ["auto", "blocked"])
def test_onednn_fuses_and_reorders_only_at_the_edges(onednn, program, layout):
    x = program.tensor([1, 16, 12, 12])
    conv, norm = cases._conv, cases._norm
    source = f"""
        y = F.relu({norm(program, conv(program, x, 16, 32, [3, 3], "padding=1"), 32)})
        z = F.hardswish({conv(program, "y", 32, 32, [3, 3], "padding=1", 32)})
        F.max_pool2d(F.relu({conv(program, "z", 32, 32, [1, 1])} + y), 2)
    """
    script = """if True:
        import sys, numpy, sampan
        model = sampan.load(sys.argv[1], device="onednn", threads=1, device_options={"layout": sys.argv[2]})
        for line in ("again", ""):
            model.run(numpy.ones([1, 16, 12, 12], "f"))
            print(line)
    """
    steps = primitives(script, program.export(source), layout)
    assert [kind for kind, _ in steps] == ["reorder", *["convolution"] * 3, "pooling", "reorder"]
    assert "binary_add" in steps[3][1]
    if layout == "blocked":
        assert all(re.search(r"aBcd(8|16)b", details) for _, details in steps)


def test_onednn_releases_its_scratch(onednn, program):
    x = program.tensor([1, 1, 4, 4], dynamic=[2, 3])
    folder = program.export(f"{cases._conv(program, x, 1, 16, [1, 1])}.mean([2, 3])")
    # In a new process, whose heap has no room left by other tests that malloc would use and then keep.
    script = """if True:
        import sys, numpy, sampan
        def resident_pages():
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1])
        model = sampan.load(sys.argv[1], device="onednn", threads=1, cpu_fallback=False)
        model.run(numpy.ones([1, 1, 1024, 1024], "f"))
        before = resident_pages()
        model.release_scratch()
        print(before - resident_pages())
    """
    pages = int(subprocess.check_output([sys.executable, "-c", script, folder]))
    assert pages * os.sysconf("SC_PAGE_SIZE") > 16 * 1024 * 1024 * 4 / 2


def eager_results(device):
    """Outputs and gradients of each kind of layer."""
    rng = np.random.default_rng(0)

    def run(function, *shapes):
        tensors = [
            sampan.tensor(rng.standard_normal(shape).astype("f"), requires_grad=True) for shape in shapes
        ]
        y = function(*tensors)
        (y * sampan.tensor(rng.standard_normal(y.shape).astype("f"))).sum().backward()
        return [y.numpy(), *(tensor.grad.numpy() for tensor in tensors)]

    def batch_norm(x, scale, bias):
        return ops.batch_norm(x, ops.zeros([6]), ops.ones([6]), scale, bias, training=True)

    maps, volumes = [2, 6, 7, 8], [2, 4, 5, 4, 6]
    sampan.set_device(device)
    try:
        assert sampan.get_device() == device
        return [
            *run(lambda x, w, b: ops.conv2d(x, w, b, 2, [0, 1, 2, 1], groups=2), maps, [4, 3, 3, 2], [4]),
            *run(lambda x, w: ops.conv2d(x, w, padding=1, data_format="NHWC"), maps, [5, 8, 3, 3]),
            *run(lambda x, w: ops.conv2d_transpose(x, w, stride=2, padding=1), maps, [6, 3, 3, 3]),
            *run(lambda x, w: ops.conv3d(x, w, stride=[1, 2, 1], padding=1), volumes, [3, 4, 2, 3, 2]),
            *run(lambda x, w: ops.conv3d_transpose(x, w, stride=2), volumes, [4, 2, 2, 3, 2]),
            *run(lambda x: ops.max_pool2d(x, 3, 2, 1), maps),
            *run(lambda x: ops.avg_pool2d(x, 3, 2, 1, ceil_mode=True, exclusive=False), maps),
            *run(lambda x: ops.avg_pool3d(x, 2), volumes),
            *run(lambda x: ops.local_response_norm(x, 3, 0.5), maps),
            *run(batch_norm, maps, [6], [6]),
            *run(ops.linear, [3, 4, 5], [5, 7], [7]),
            *run(lambda a, b: ops.matmul(a, b.transpose([1, 0])), [3, 4, 5], [6, 5]),
            *run(lambda a: ops.matmul(a, a), [3, 4, 4]),
        ]
    finally:
        sampan.set_device("cpu")


def test_eager_mode_uses_onednn_forward_and_backward(onednn):
    assert_all_close(eager_results(onednn), eager_results("cpu"), terms=200)
    script = "from devices.test_back_ends import *; print('again'); eager_results('onednn')"
    seen = {(kind, details.split(",")[1]) for kind, details in primitives(script)}
    assert seen >= {
        ("convolution", "forward_inference"),
        ("convolution", "backward_weights"),
        ("deconvolution", "forward_inference"),
        ("pooling", "forward_inference"),
        ("pooling", "backward_data"),
        ("lrn", "forward_inference"),
        ("lrn", "backward_data"),
        ("batch_normalization", "forward_training"),
        ("batch_normalization", "backward"),
        ("matmul", "undef"),
    }
