"""sampan.compat.inference, beside paddle.inference."""

import gc
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sampan
from sampan.compat import inference
from sketch import Sketch, box_picker


def test_a_script_sees_what_it_sees_under_paddle(paddle_script, on_sampan, users, tmp_path):
    folder = Path(sampan.__file__).parent.resolve() / "builtin" / "rec"
    request = f"{folder}\n{(folder / 'inference.pdiparams').stat().st_mtime}".encode()
    on_sampan("inference", "inference_script.py", tmp_path / "seen.npz", input=request)
    ours, theirs = (
        np.load(tmp_path / "seen.npz"),
        np.load(paddle_script(users / "inference_script.py", request)),
    )
    assert str(ours["facts"]) == str(theirs["facts"])
    for name in set(theirs) - {"facts"}:
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-4, strict=True)


def test_weights_come_from_the_file_or_buffer_that_is_named(affine):
    graph, weights, z, a, y = affine
    graph.with_name("params").write_bytes(b"not these")
    by_setters, by_buffers = inference.Config(), inference.Config()
    by_setters.set_prog_file(graph)
    by_setters.set_params_file(weights)
    by_buffers.set_model_buffer(
        graph.read_bytes() + b"..", graph.stat().st_size, weights.read_bytes(), weights.stat().st_size
    )
    for config in (inference.Config(graph, weights), by_setters, by_buffers):
        (output,) = inference.create_predictor(config).run([sampan.tensor(z), a.astype(np.float64)])
        np.testing.assert_allclose(output.numpy(), y, rtol=1e-5)


def test_shared_data_is_read_at_each_run(affine):
    graph, weights, z, a, y = affine
    predictor = inference.create_predictor(inference.Config(graph, weights))
    predictor.get_input_handle("z").copy_from_cpu(z)
    predictor.get_input_handle("a").share_external_data(a)
    a += 1
    predictor.run()
    np.testing.assert_allclose(predictor.get_output_handle("y").copy_to_cpu(), y + 1, rtol=1e-5)


def test_sequences_keep_their_offsets(tmp_path):
    model = Sketch()
    model.op("sequence_softmax", {"X": model.input("x", [-1, 1], lod_levels=1)}, "y")
    model.output("y")
    model.save(tmp_path)
    predictor = inference.create_predictor(inference.Config(tmp_path))
    x, y = predictor.get_input_handle("x"), predictor.get_output_handle("y")
    x.copy_from_cpu(np.zeros((3, 1), np.float32))
    x.set_lod([[0, 1, 3]])
    predictor.run()
    assert (y.copy_to_cpu().ravel().tolist(), y.lod()) == ([1, 0.5, 0.5], [[0, 1, 3]])


def test_boxes_are_divided_by_picture(tmp_path):
    predictor = inference.create_predictor(inference.Config(box_picker().save(tmp_path)))
    assert predictor.get_output_names() == ["kept", "same"]
    boxes = np.float32([[[0, 0, 1, 1], [2, 2, 3, 3]]] * 3)
    predictor.run([boxes, np.float32([[[0.9, 0.8]], [[0, 0]], [[0, 0.7]]])])
    kept, same = map(predictor.get_output_handle, predictor.get_output_names())
    assert (kept.shape(), kept.lod(), same.shape(), same.lod()) == ([3, 6], [[0, 2, 2, 3]], [3, 2, 4], [])


def test_an_output_has_only_offsets_that_divide_its_rows(tmp_path):
    model = Sketch()
    ids = model.input("ids", [-1, 1], "int64", lod_levels=1)
    model.op("ctc_align", {"Input": ids}, {"Output": "letters"}, blank=0, merge_repeated=True)
    model.output(model.op("transpose2", ids, "row", axis=[1, 0]), "letters")
    predictor = inference.create_predictor(inference.Config(model.save(tmp_path)))
    predictor.get_input_handle("ids").set_lod([[0, 1, 3]])
    predictor.run([np.zeros((3, 1), np.int64)])
    row, letters = map(predictor.get_output_handle, predictor.get_output_names())
    assert (row.lod(), letters.copy_to_cpu().tolist(), letters.lod()) == ([], [[-1]], [[0, 0, 0]])


def test_offsets_that_the_model_has_no_use_for_pass_through(affine):
    graph, weights, z, a, _ = affine
    predictor = inference.create_predictor(inference.Config(graph, weights))
    predictor.get_input_handle("z").set_lod([[0, 1, 2]])
    predictor.run([z, a])
    assert predictor.get_output_handle("y").lod() == [[0, 1, 2]]


def test_integers_of_another_width_pass_if_they_fit(tmp_path):
    model = Sketch()
    model.output(
        model.op("assign", model.input("x", [-1], "int32"), model.declare("y", dtype="int32", shape=[-1]))
    )
    predictor = inference.create_predictor(inference.Config(model.save(tmp_path)))
    assert predictor.run([np.int64([7])])[0].numpy().tolist() == [7]
    with pytest.raises(sampan.InputError, match="int32, not int64"):
        predictor.run([np.int64([1 << 40])])


def test_a_made_up_paddle_has_what_scripts_call_around_a_predictor():
    script = """
import sampan
sampan.compat.inference.install()
import paddle
from paddle.inference import Config
paddle.enable_static()
paddle.set_device("cpu")
assert paddle.__git_commit__ and not paddle.device.is_compiled_with_cuda()

import paddle.distributed as dist
import paddle.nn.functional as F
from paddle.inference import convert_to_mixed_precision, get_trt_runtime_version
from paddle.io import Dataset, Sampler
from paddle.utils import try_import
from paddle.vision.transforms import Compose
scores = F.softmax(paddle.to_tensor([[1.0, 1.0]]))
assert isinstance(scores, paddle.Tensor) and paddle.sum(scores).item() == 1
assert dist.get_rank() == 0 and try_import("sampan") is sampan and get_trt_runtime_version() == (0, 0, 0)
assert not hasattr(paddle, "load")
class Shuffler(Sampler):
    pass
for use in (Shuffler, convert_to_mixed_precision, lambda: paddle.nn.Transformer):
    try:
        use()
    except (sampan.UnsupportedError, AttributeError) as error:
        print(error)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines() == [
        "Sampan's stand-in has no paddle.io.Sampler: install the real package too",
        "convert_to_mixed_precision is for a device that Sampan lacks: leave it out to use the CPU",
        "Sampan's stand-in has no paddle.nn.Transformer: install the real package too",
    ]


def test_a_profile_is_printed_at_the_end(affine, capfd):
    graph, weights, z, a, _ = affine
    config = inference.Config(graph, weights)
    config.enable_profile()
    inference.create_predictor(config).run([z, a])
    gc.collect()
    assert "GFLOP/s" in capfd.readouterr().out


def test_errors_name_the_cause(affine):
    graph, weights, *_ = affine
    with pytest.raises(sampan.UnsupportedError, match="enable_use_gpu"):
        inference.Config().enable_use_gpu(100, 0)
    with pytest.raises(sampan.UnsupportedError, match="exp_disable_tensorrt_ops"):
        inference.Config().exp_disable_tensorrt_ops(["concat"])
    assert not hasattr(inference.Config(), "enable_warp_drive")
    with pytest.raises(sampan.InputError, match="names no model"):
        inference.create_predictor(inference.Config())
    with pytest.raises(sampan.ModelError, match="absent: No such file"):
        inference.create_predictor(inference.Config(graph, "absent"))
    with pytest.raises(sampan.ModelError, match=r"owner/name: there is no such file or folder$"):
        inference.create_predictor(inference.Config("owner/name"))
    predictor = inference.create_predictor(inference.Config(graph, weights))
    with pytest.raises(sampan.InputError, match=r"no tensor 'b' among \['z', 'a'\]"):
        predictor.get_input_handle("b")
    with pytest.raises(sampan.InputError, match='"z" holds no data'):
        predictor.run()
