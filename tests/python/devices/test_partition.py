"""What goes to a device, what stays, and why."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sampan
from oracle import assert_all_close, read_runs


def places(model, op):
    return [(each.device, each.subgraph) for each in model.placement.ops if each.op == op]


def reason(model, op):
    return next(each.reason for each in model.placement.ops if each.op == op)


@pytest.mark.parametrize("optimize", [True, False])
def test_subgraphs_make_no_cycle(diamond, checked, optimize):
    model = checked(diamond, device="sample", optimize=optimize)
    assert places(model, "conv") == [("sample", 1), ("sample", 2)]
    assert places(model, "softmax") == [("cpu", 0)]
    assert reason(model, "softmax") == "sample: it has no such op"
    assert model.placement == {"sample": len(model.placement.ops) - 1, "cpu": 1}


def test_a_subgraph_too_small_to_pay_stays_on_the_cpu(program, checked):
    model = checked(
        program.export(f"paddle.sin(F.relu(paddle.cos({program.tensor([4, 5])})))"), device="sample"
    )
    assert model.placement == {"cpu": 3}
    assert "too small to pay" in reason(model, "relu")


def test_a_whole_model_goes_however_small(program, checked):
    assert checked(program.export(f"F.relu({program.tensor([4, 5])})"), device="sample").placement == {
        "sample": 1
    }


def test_devices_are_asked_in_order(diamond, checked, probe):
    assert "probe" not in checked(diamond, device=["sample", "probe", "cpu"]).placement
    assert "sample" not in checked(diamond, device="probe, sample").placement
    model = checked(diamond, device="probe,sample", device_options={"probe.declines": "conv"})
    assert [device for device, _ in places(model, "conv")] == ["sample", "sample"]
    assert reason(model, "conv") == "probe: it was told not to"
    # The probe takes the relu, but the next device has a subgraph for it to join.
    assert places(model, "relu") == [("sample", 1)]


def test_ops_are_pinned_by_type_or_by_tensor(diamond, checked):
    for name in ("conv", "conv2d"):
        model = checked(diamond, device="sample", cpu_ops=[name])
        assert places(model, "conv") == [("cpu", 0)] * 2
        assert reason(model, "conv") == "it is pinned to the CPU"
    origin = [op.origin for op in model.placement.ops if op.op == "conv"][1]
    model = checked(diamond, device="sample", cpu_ops=[origin.split('"')[1]])
    assert places(model, "conv") == [("sample", 1), ("cpu", 0)]


@pytest.mark.parametrize("dialect", ["legacy"])
@pytest.mark.parametrize(("name", "op"), [("transpose2", "transpose"), ("scale", "attention")])
def test_a_pin_follows_an_op_that_was_moved_or_merged(program, checked, name, op):
    x, y = program.tensor([1, 2, 3, 4]), program.tensor([3, 4])
    source = f"F.softmax(paddle.matmul({x}, {x}, False, True) * 0.5) @ {x}, F.relu({y}.transpose([1, 0]))"
    assert reason(checked(program.export(source), device="sample", cpu_ops=[name]), op).endswith(
        "pinned to the CPU"
    )


@pytest.mark.parametrize("name", ["sofmax", "", "pool2d", "attention", "exp"])
def test_a_pin_that_matches_no_op_is_refused(program, name):
    """The exponential is in the file, but has been folded into a constant."""
    folder = program.export(f"F.softmax({program.tensor([4, 5])} * paddle.exp({program.weight([5])}))")
    with pytest.raises(sampan.InputError, match=f'"{name}" cannot be kept on the CPU'):
        sampan.load(folder, device="sample", cpu_ops=["softmax", name])


def test_the_stages_of_a_pipeline_share_their_pins():
    """The detector has no softmax."""
    sampan.OCR(det="builtin", rec="builtin", device="sample", cpu_ops=["softmax"])
    with pytest.raises(sampan.InputError, match='"sofmax" cannot be kept on the CPU'):
        sampan.OCR(det="builtin", rec="builtin", device="sample", cpu_ops=["sofmax"])


def test_a_weights_id_stands_for_one_weight(diamond, checked, probe):
    checked(diamond, device="probe")
    assert (probe.compiles, probe.reused_ids) == (4, 0)


def test_the_fallback_can_be_forbidden(diamond, checked):
    with pytest.raises(
        sampan.UnsupportedError, match=r"fallback is off(.|\n)*softmax, at op .*has no such op"
    ):
        sampan.load(diamond, device="sample", cpu_fallback=False)
    assert checked(diamond, device="sample", cpu_fallback=False, cpu_ops=["softmax"]).placement["cpu"] == 1


def test_arithmetic_on_shapes_does_not_cut_a_subgraph(program, checked):
    x = program.tensor([2, 3, 4, 5], dynamic=[0, 2, 3])
    source = f"""
        y = F.conv2d({x}, {program.weight([4, 3, 2, 2])})
        sizes = paddle.shape(y)
        rows = y.reshape([sizes[0], 4, sizes[2] * sizes[3]])
        F.relu(rows + paddle.arange(sizes[2] * sizes[3]).astype("float32")), sizes
    """
    folder = program.export(source, again=[{x: program.values([1, 3, 30, 20])}])
    model = checked(folder, device="sample", cpu_fallback=False)
    assert {(op.device, op.subgraph) for op in model.placement.ops} == {("sample", 1)}


def test_a_channel_shuffle_needs_no_more_of_a_device_than_views(program, checked):
    source = f"""
        y = {program.tensor([1, 8, 5, 6])}.reshape([-1, 8, 5, 6])
        F.relu(y.reshape([-1, 2, 4, 5, 6]).transpose([0, 2, 1, 3, 4]).reshape([-1, 8, 5, 6]))
    """
    assert "cpu" not in checked(program.export(source), device="sample", cpu_fallback=False).placement


def test_sizes_that_depend_on_data(program, checked):
    x, sizes = program.tensor([6, 4]), program.tensor(np.int64([3, 8]))
    w = program.weight([4, 2])
    source = f"F.relu({x}.reshape({sizes})), paddle.gather({x}, paddle.nonzero({x}[:, 0] > 0)[:, 0]) @ {w}"
    again = [{x: -np.abs(x.array)}, {x: np.abs(x.array), sizes: np.int64([12, 2])}]
    model = checked(program.export(source, again=again), device="sample")
    assert "its sizes or bounds depend on data" in [op.reason for op in model.placement.ops]
    assert places(model, "matmul") == [("sample", 1)]


def test_branches_use_the_device_and_loops_do_not(program, checked):
    x, w = program.tensor(np.ones([2, 3], "f")), program.weight([3, 3], scale=0.3)
    source = f"""
        if {x}.sum() > 0:
            y = {x} @ {w}
        else:
            y = -{x}
        left = {x}.abs().sum()
        while left > 4.5:
            y = y @ {w}
            left = left - 1
        y
    """
    model = checked(program.export(source, jit=True, again=[{x: -x.array}]), device="sample")
    assert [(op.device, op.reason) for op in model.placement.ops if op.op == "matmul"] == [
        ("sample", ""),
        ("cpu", "it is inside a loop"),
    ]


@pytest.mark.parametrize("declines", ["", "dequantize"])
def test_quantized_weights_pass_through_or_become_floats(program, tmp_path, probe, declines):
    x = program.tensor([2, 64])
    folder = program.export(f"F.relu({x} @ {program.weight([64, 96])})")
    sampan.opt(folder, tmp_path / "small.sampan", weights="int8")
    options = {"device": "probe", "cpu_fallback": False, "device_options": {"declines": declines}}
    got = sampan.load(tmp_path / "small.sampan", **options).run(x.array)
    assert_all_close(got, sampan.load(tmp_path / "small.sampan", optimize=False).run(x.array), terms=64)
    assert probe.int8_weights == (0 if declines else 1)


def test_programs_are_kept_for_the_latest_shapes(diamond, probe):
    model = sampan.load(diamond, device="probe")
    for width in [*range(3, 23), 22, 15]:
        model.run(np.zeros([1, 3, 3, width], "f"))
    assert (probe.compiles, probe.programs) == (2 * 20, 2 * 8)
    model.release_scratch()
    assert probe.programs == 0
    model.run(np.zeros([1, 3, 3, 3], "f"))
    del model
    assert (probe.programs, probe.devices) == (0, 0)


def test_the_cpu_runs_shapes_that_the_device_declines(diamond, checked, probe):
    options = {"device": "probe", "device_options": {"fails": "odd"}, "cpu_ops": ["softmax"]}
    model = checked(diamond, **options)
    assert probe.runs == 3
    assert [y.shape for y in model.run(np.zeros([0, 3, 4, 4], "f"))] == [(0, 4, 2, 2), (0, 4, 4, 4)]
    with pytest.raises(sampan.UnsupportedError, match=r"does not take these shapes.*the size is odd"):
        checked(diamond, cpu_fallback=False, **options)


def test_threads_share_a_model_and_the_device_gets_one_call_at_a_time(diamond, probe):
    model, runs = sampan.load(diamond, device="probe", threads=1), read_runs(diamond) * 20
    with ThreadPoolExecutor(4) as pool:
        for run, got in zip(runs, pool.map(lambda run: run.on(model), runs), strict=True):
            assert_all_close(got, run.outputs, terms=100)
    assert (probe.compiles, probe.runs, probe.overlaps) == (4, 80, 0)


def test_compare_takes_a_pin_by_tensor(diamond, probe):
    tensor = next(op.origin for op in sampan.load(diamond).placement.ops if "conv" in op.origin).split('"')[1]
    command = [sys.executable, "-m", "sampan", "compare", diamond, "--device", "probe", "--cpu-op", tensor]
    assert "agree" in subprocess.check_output(command, text=True)


def test_inspect_shows_what_went_where_and_why(diamond, probe, tmp_path):
    command = [sys.executable, "-m", "sampan", "inspect", "--device", "probe", "--cpu-op", "relu", diamond]
    command += ["--device-option", "declines=transpose", "--cache-dir", tmp_path / "cache"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for part in (
        "(plain loops on the host)",
        "probe #2",
        "it is pinned to the CPU",
        "probe: it was told not to",
    ):
        assert part in text
    report = json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)
    assert [op["device"] for op in report["placed_ops"] if op["op"] == "conv"] == ["probe", "probe"]
    assert sum(report["placement"].values()) == len(report["placed_ops"])
    assert (tmp_path / "cache").is_dir()
    refused = subprocess.run([*command, "--no-cpu-fallback"], capture_output=True, text=True)
    assert refused.returncode == 1
    assert "softmax" in refused.stderr
