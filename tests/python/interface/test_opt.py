"""`sampan opt`, and the Paddle files that it writes."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
import sampan
from oracle.compare import Run, assert_all_close
from oracle.paddles import worker_environment


@pytest.mark.parametrize("launcher", ["stand-alone", "python"], indirect=True)
def test_the_command_writes_a_file_that_the_others_take(command, detector, picture, tmp_path):
    file = tmp_path / "det.sampan"
    assert str(file) in command("opt", detector, "-o", file)
    assert json.loads(command("inspect", file, "--json"))["format"] == "Sampan version 1"
    want, got = (sampan.load(model).run(picture()) for model in (detector, file))
    assert_all_close(got, want, terms=1000)
    assert "must end in .sampan" in command("opt", detector, "-o", tmp_path / "det.bin", status=1)
    assert "would replace" in command("opt", detector, "-o", detector / "inference.json", status=1)
    (detector / "inference.json").rename(detector / "model")
    (detector / "inference.pdiparams").rename(detector / "model.pdiparams")
    assert "would replace" in command("opt", detector, "-o", detector / "model.json", status=1)


def test_inspect_lists_the_parts_for_a_trimmed_build(command, detector, tmp_path):
    sampan.opt(detector, tmp_path / "det.sampan")
    paddle, own = (set(command("inspect", m, "--parts").split()) for m in (detector, tmp_path / "det.sampan"))
    assert {"conv", "layer"} <= own - {"multiclass_nms"} == own
    assert own - paddle == {"sampan_reader"}
    assert {"pir_reader", "convolution_rules"} <= paddle - own
    assert "detection_rules" not in paddle


def control_flow(program):
    x = program.tensor([2, 5], dynamic=[0])
    source = f"""
        total, rounds = {x}[:, 0], paddle.zeros([1])
        while rounds < 3:
            total = total * 2 if total.sum() > 0 else total + {x}.abs().sum()
            rounds = rounds + 1
        total, rounds
    """
    return program.export(source, jit=True)


def sequences(program):
    x, steps = program.tensor([2, 5, 4], dynamic=[0]), program.tensor(np.int64([5, 3]), dynamic=[0])
    layers = (f"self.{name} = paddle.nn.{name}(4, 3, direction='bidirect')" for name in ("LSTM", "GRU"))
    source = f"""
        y, (h, c) = self.LSTM({x})
        z, last = self.GRU({x}, sequence_length={steps})
        y, h, c, z, last, *paddle.text.viterbi_decode({x}, {program.tensor([4, 4])}, {steps})
    """
    return program.export(source, setup="\n".join(layers), jit=True)


def last_layers(program):
    x, head = program.tensor([2, 5, 4], dynamic=[0]), program.tensor([2, 14, 3, 3])
    wide = program.tensor([1, 1, 10, 60], dynamic=[3])
    source = f"""
        corners = {program.tensor([2, 4, 2], low=0, high=1)}
        boxes = paddle.concat([corners, corners + 0.7], -1)
        [
            *_C_ops.multiclass_nms3(boxes, {x}, None, 0.1, 4, 6, 0.3, True, 1.0, -1),
            *_C_ops.matrix_nms(boxes, {x}, 0.1, 4, 6, 0.05, True, 2.0, -1, True),
            *paddle.vision.ops.yolo_box({head}, paddle.full([2, 2], 96, "int32"), [9, 8, 6, 30], 2, 0.3, 32),
            F.softmax({head} @ {head}.transpose([0, 1, 3, 2]) * 0.5) @ {head},
            F.interpolate({head}, scale_factor=2, mode="bilinear").argmax(1),
            *(F.interpolate({wide}, scale_factor=scale) for scale in (1.1, 1.7)),
            _C_ops.fake_quantize_dequantize_abs_max({x}, 8, 1)[0],
            _C_ops.fake_channel_wise_quantize_dequantize_abs_max({head}, 4, 0, 1)[0],
        ]
    """
    return program.export(source)


def test_paddle_and_sampan_run_the_paddle_files(paddle, tmp_path):
    """These ops have writers that no traced model reaches."""
    runs = {}
    for make in (control_flow, sequences, last_layers):
        original, folder = make(oracle.Program(paddle)), tmp_path / make.__name__
        folder.mkdir()
        sampan.opt(original, folder / "model.json")
        runs[folder] = run = Run.read(original / "case0.npz")
        assert_all_close(run.on(sampan.load(folder)), run.outputs, terms=100)
        np.savez(folder / "arrays.npz", **{f"{name}:0": array for name, array in run.inputs.items()})
    loader = Path(oracle.__file__).with_name("loader.py")
    subprocess.run([os.environ["SAMPAN_PADDLE3"], "-I", loader, *runs], env=worker_environment(), check=True)
    for folder, run in runs.items():
        assert (folder / "case0.npz").exists(), (folder / "refused.txt").read_text()
        assert_all_close(Run.read(folder / "case0.npz").outputs, run.outputs, terms=100)


def test_an_op_that_paddle_is_not_given_keeps_its_own_name(program, tmp_path):
    model = program.export(f"paddle.cumprod({program.tensor([2, 3])}, 1)")
    with pytest.warns(UserWarning, match=r"for viewing only(.|\n)*cumulate"):
        sampan.opt(model, tmp_path / "model.json")
    ops = json.loads((tmp_path / "model.json").read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    (own,) = (op for op in ops if op["#"] == "1.sampan_cumulate")
    assert [attribute["N"] for attribute in own["A"]] == ["kind", "axis"]
