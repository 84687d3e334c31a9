"""`sampan opt --int8` and `--weights`, on small models that eager mode saves."""

import json
import logging
import re
from pathlib import Path

import numpy as np
import pytest
import sampan
from PIL import Image
from sampan import jit, ops

PAGE = Path(__file__).parents[3] / "examples" / "page.png"


def saved(folder, function, *specs):
    jit.save(function, str(folder / "inference"), [sampan.static.InputSpec(*spec) for spec in specs])
    return folder


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).astype(np.float32)


def matrix(*shape, seed=0):
    """Weights that keep their inputs' size. For a filter, the first axis is the outputs'."""
    terms = shape[0] if len(shape) == 2 else np.prod(shape[1:])
    return sampan.tensor(normal(*shape, seed=seed) / np.float32(np.sqrt(terms)))


def error(model, reference, inputs):
    got, wanted = (sampan.load(path, threads=1).run(inputs)[0] for path in (model, reference))
    return np.linalg.norm(got - wanted) / np.linalg.norm(wanted)


@pytest.fixture
def quantize(tmp_path):
    """Writes tmp_path / "q.sampan", and returns the report."""
    return lambda model, **more: sampan.opt(
        model, tmp_path / "q.sampan", int8=True, threads=1, progress=False, **more
    )


@pytest.fixture
def convnet(tmp_path):
    """A stem, a depthwise block with a gate and a residual, a max pool, and a join with an enlarged map."""

    def network(x):
        x = ops.relu(ops.conv2d(x, matrix(16, 3, 3, 3), padding=1) * sampan.tensor(normal(16, 1, 1)) + 0.5)
        wide = ops.hardswish(ops.conv2d(x, matrix(32, 16, 1, 1))) * 0.7 - 0.3
        wide = ops.conv2d(wide, matrix(32, 1, 3, 3), padding=1, groups=32) + 3
        wide = wide * ops.sigmoid(ops.conv2d(wide.mean([2, 3], keepdim=True), matrix(32, 32, 1, 1)) * 0.1)
        x = x + ops.conv2d(wide, matrix(16, 32, 1, 1))
        small = ops.conv2d(ops.max_pool2d(x, 2), matrix(16, 8, 3, 3), padding=1, groups=2)
        joined = ops.concat([x, ops.interpolate(small, scale_factor=2)], axis=1)
        return ops.conv2d(ops.conv2d(joined, matrix(16, 32, 3, 3), padding=1) + 20, matrix(8, 16, 1, 1))

    return saved(tmp_path / "convnet", network, ([None, 3, None, None], "float32", "x"))


@pytest.fixture
def transformer(tmp_path):
    def network(tokens, mask):
        x = ops.layer_norm(ops.embedding(tokens, matrix(100, 64)), [64])
        q, k, v = (
            (x @ matrix(64, 64, seed=i)).reshape([0, 0, 4, 16]).transpose([0, 2, 1, 3]) for i in range(3)
        )
        scores = ops.matmul(q, k, transpose_y=True) / 4 + (mask.unsqueeze([1, 2]) - 1) * 1e4
        x = x + (ops.softmax(scores) @ v).transpose([0, 2, 1, 3]).reshape([0, 0, 64])
        return x + ops.gelu(x @ matrix(64, 128)) @ matrix(128, 64)

    specs = ([None, None], "int64", "tokens"), ([None, None], "float32", "mask")
    return saved(tmp_path / "transformer", network, *specs)


def sentences(count, seed=0):
    tokens = np.random.default_rng(seed).integers(0, 100, (count, 24))
    return {"tokens": tokens, "mask": np.ones(tokens.shape, np.float32)}


def test_activations_stay_int8_between_layers(convnet, quantize, command, tmp_path):
    report = quantize(convnet, calibrate=normal(16, 3, 16, 16), tolerance=1)
    assert [layer.why_float for layer in report.layers if layer.why_float] == ["too small to gain"]
    unseen = error(tmp_path / "q.sampan", convnet, normal(4, 3, 24, 16, seed=1))
    assert unseen < 0.01
    assert report.error == pytest.approx(unseen, rel=0.3)
    graph = command("inspect", tmp_path / "q.sampan", "--graph")
    assert len(re.findall("<(conv|depthwise).* int8", graph)) >= len(report.layers) - 1, graph
    maps = [line for line in graph.splitlines() if "float32[?,?,?," in line.partition("=")[0] and "=" in line]
    assert len(maps) <= 3, graph


def test_the_effects_add_up_to_the_error(convnet, quantize):
    report = quantize(convnet, calibrate=normal(32, 3, 8, 8), tolerance=1)
    effects = [layer.effect for layer in report.layers if not layer.why_float]
    assert np.linalg.norm(effects) == pytest.approx(report.error, rel=0.4)


def test_channels_of_very_different_sizes_keep_their_precision(quantize, tmp_path):
    sizes = np.logspace(-3, 3, 32, dtype=np.float32)
    weights = sampan.tensor(normal(32, 16) / sizes[:, None])
    model = saved(tmp_path / "m", lambda x: x @ weights, ([None, 32], "float32", "x"))
    quantize(model, calibrate=normal(1, 256, 32).reshape(256, 32) * sizes, tolerance=1)
    assert error(tmp_path / "q.sampan", model, normal(64, 32, seed=1) * sizes) < 0.03


def test_a_channel_that_calibration_never_excites_has_room(quantize, tmp_path):
    model = saved(tmp_path / "m", lambda x: ops.relu(x) @ matrix(32, 16), ([None, None, 32], "float32", "x"))
    quiet = normal(8, 64, 32)
    quiet[..., :8] = -1
    quantize(model, calibrate=quiet, tolerance=1)
    assert error(tmp_path / "q.sampan", model, normal(1, 64, 32, seed=1)) < 0.1


def test_only_the_layer_that_hurts_stays_float(quantize, tmp_path):
    def network(x):
        for seed in range(6):
            x = ops.tanh(x @ matrix(32, 32, seed=seed))
            if seed == 2:  # Each pair of channels has a large part in common, which the next product cancels.
                pairs = ops.concat([x + 50 * x.flip([-1]), 50 * x.flip([-1])], axis=-1)
                x = pairs @ sampan.tensor(np.vstack([np.eye(32), -np.eye(32)]).astype(np.float32))
        return x

    model = saved(tmp_path / "m", network, ([None, None, 32], "float32", "x"))
    report = quantize(model, calibrate=normal(16, 32, 32), tolerance=0.1)
    assert [layer.why_float for layer in report.layers] == ["", "", "", "it hurts", "", "", ""]
    assert error(tmp_path / "q.sampan", model, normal(2, 32, 32, seed=1)) < 0.1
    assert quantize(model, calibrate=normal(16, 32, 32)).layers[3].why_float == "it hurts"
    assert quantize(model, calibrate=normal(4, 32, 32), tolerance=0).int8_work == 0


@pytest.mark.parametrize("calibrate", [None, sentences(16)], ids=["at run time", "calibrated"])
def test_a_transformer(transformer, quantize, calibrate, tmp_path):
    report = quantize(transformer, calibrate=calibrate, tolerance=0.1)
    assert [(layer.kind, layer.why_float) for layer in report.layers] == [("matmul", "")] * 5
    assert all(0 < layer.effect < 0.03 for layer in report.layers)
    assert ("made-up" in str(report)) == (calibrate is None)
    assert 0 < error(tmp_path / "q.sampan", transformer, sentences(2, seed=1)) < 0.03


def test_a_recurrent_layer(program, quantize, tmp_path):
    x = program.tensor([2, 12, 16], dynamic=[0])
    model = program.export(
        f"self.out(self.rnn({x})[0])", setup="self.rnn = nn.LSTM(16, 32); self.out = nn.Linear(32, 8)"
    )
    report = quantize(model, tolerance=0.1)
    assert (report.layers[-1].kind, report.layers[-1].why_float) == ("recurrent", "")
    assert 0 < error(tmp_path / "q.sampan", model, normal(2, 12, 16)) < 0.05


@pytest.mark.parametrize(
    ("form", "size", "most"), [("int8", 0.3, 0.02), ("int16", 0.56, 1e-4), ("fp16", 0.56, 1e-3)]
)
def test_weights_shrink_a_file_with_its_embeddings(transformer, form, size, most, tmp_path):
    whole, small = tmp_path / "whole.sampan", tmp_path / "small.sampan"
    sampan.opt(transformer, whole)
    report = sampan.opt(transformer, small, weights=form)
    assert small.stat().st_size - 6000 < size * whole.stat().st_size
    assert 0 < error(small, transformer, sentences(2)) < most
    assert report.error == pytest.approx(error(small, transformer, sentences(2)), rel=0.3)


def test_narrow_weights_that_do_harm_are_reported(quantize, tmp_path):
    # The first row sets each column's step, which leaves the other rows none, and its input is always zero.
    weights, gate = normal(64, 32), sampan.tensor(np.float32([0] + [1] * 63))
    weights[0] = 1000

    def network(x):
        return ops.gather(sampan.tensor(weights.T.copy()), x) * gate @ matrix(64, 16)

    model, output = saved(tmp_path / "m", network, ([None], "int64", "x")), tmp_path / "q.sampan"
    with pytest.warns(UserWarning, match="as int8 changes the outputs by .*; int16"):
        report = sampan.opt(model, output, weights="int8", calibrate=np.arange(32), progress=False)
    assert report.error == pytest.approx(error(output, model, np.arange(32)), rel=1e-3)
    assert quantize(model, weights="int8").error > 0.9 > 0.1 > quantize(model).error


def test_a_loop_is_not_tried_on_made_up_inputs(counter, tmp_path):
    report = sampan.opt(counter, tmp_path / "q.sampan", weights="int8")
    assert np.isnan(report.error) and "not measured" in str(report)


def test_a_model_with_no_weights_is_left_alone(doubler, tmp_path):
    assert sampan.opt(doubler, tmp_path / "q.sampan", weights="int8", calibrate=normal(2, 3)).error == 0


@pytest.mark.parametrize("calibrate", [None, sentences(4)], ids=["at run time", "calibrated"])
def test_narrow_weights_leave_int8_layers_int8(transformer, quantize, calibrate, command, tmp_path):
    def int8_layers():
        return len(re.findall("layer<.* int8", command("inspect", tmp_path / "q.sampan", "--graph")))

    quantize(transformer, calibrate=calibrate, tolerance=1)
    count = int8_layers()
    assert 0 < sampan.opt(tmp_path / "q.sampan", tmp_path / "q.sampan", weights="int8").error < 0.05
    assert int8_layers() == count >= 3
    quantize(transformer, calibrate=calibrate, tolerance=1, weights="int8")
    assert int8_layers() == count


@pytest.mark.parametrize("colour", [(0, 0, 0), (2.2, 2.4, 2.6)])
def test_blank_samples_get_a_warning(convnet, quantize, colour, recwarn):
    blank = np.broadcast_to(np.float32(colour).reshape(3, 1, 1), (2, 3, 8, 8))
    with pytest.warns(UserWarning, match="every calibration sample is constant or a blank picture"):
        quantize(convnet, calibrate=blank)
    quantize(convnet, calibrate=[blank, normal(1, 3, 8, 8)])
    # An earlier test's open file may be collected at any time.
    assert [each for each in recwarn if each.category is not ResourceWarning] == []


@pytest.mark.parametrize("launcher", ["stand-alone", "python"], indirect=True)
def test_named_settings_are_stored(command, tmp_path):
    model = saved(tmp_path / "m", lambda x: x.mean([2, 3]), ([1, 3, 8, 8], "float32", "x"))
    steps = [{"ResizeImage": {"size": 8}}, {"NormalizeImage": None}]
    names = {"Topk": {"label_list": ["red", "green", "blue"]}}
    settings, output = tmp_path / "mine.yml", tmp_path / "m.sampan"
    settings.write_text(json.dumps({"PreProcess": {"transform_ops": steps}, "PostProcess": names}))
    command("opt", model, "-o", output, "--settings", settings)
    assert sampan.Classifier(output)(Image.new("RGB", (9, 9), "blue"))[0].label == "blue"
    assert "only a .sampan" in command(
        "opt", model, "-o", tmp_path / "m.json", "--settings", settings, status=1
    )
    assert "no such file" in command("opt", model, "-o", output, "--settings", tmp_path / "absent", status=1)


@pytest.mark.parametrize("launcher", ["stand-alone", "python"], indirect=True)
def test_the_command_calibrates_on_arrays(transformer, command, tmp_path):
    folder, output = tmp_path / "samples", tmp_path / "q.sampan"
    folder.mkdir()
    (folder / "notes.txt").write_text("not a sample")
    (folder / ".trash").mkdir()
    np.savez(folder / ".trash" / "old.npz", **sentences(2))
    np.savez(folder / "a.npz", **sentences(4), label=3)
    one = sentences(1, seed=1)
    np.savez(folder / "b.npz", tokens=one["tokens"][0].astype(np.int32), mask=one["mask"][0].astype(float))
    flags = ["opt", transformer, "-o", output, "--int8", "--calibrate", folder, "--quiet", "--threads=1"]
    assert "On 5 samples" in command(*flags, "--tolerance=10%", "--weights=int8")
    before = output.read_bytes()
    np.save(folder / "c.npy", one["tokens"])
    assert 'c.npy: there is no array for the input "tokens"' in command(*flags, status=1)
    (folder / "c.npy").unlink()
    np.savez(folder / "d.npz", tokens=one["tokens"], mask=one["mask"].astype(np.uint16))
    assert re.search('d.npz: .*"mask" .*uint16', command(*flags, status=1))
    assert output.read_bytes() == before


@pytest.mark.parametrize("has_settings", [True, False])
@pytest.mark.parametrize("stage", ["det", "rec"])
def test_ocr_models_calibrate_on_a_page(builtin, stage, has_settings, quantize, tmp_path, caplog):
    (tmp_path / "pages").mkdir()
    with Image.open(PAGE) as page:
        part = page.convert("RGB").crop((0, 0, 448, 128))
    part.save(tmp_path / "pages" / "1.png")
    model = builtin / stage
    if not has_settings:
        model = tmp_path / "bare.json"
        for ending in (".json", ".pdiparams"):
            model.with_suffix(ending).write_bytes((builtin / stage / f"inference{ending}").read_bytes())
    with caplog.at_level(logging.WARNING):
        report = quantize(model, calibrate=tmp_path / "pages")
    assert report.int8_work > 0.5 and report.error < 0.05
    assert ("has no settings" in caplog.text) != has_settings
    if has_settings:
        pair = {"det": "builtin", "rec": "builtin"}
        exact, rough = (
            sampan.OCR(**each, threads=1)(part) for each in (pair, pair | {stage: tmp_path / "q.sampan"})
        )
        assert exact and rough[0].text[:12] == exact[0].text[:12]


def test_refusals(convnet, quantize, tmp_path):
    x = normal(1, 3, 8, 8)
    (tmp_path / "empty").mkdir()
    for arguments, message in [
        ({}, "nothing in it can be quantized at run time"),
        ({"calibrate": tmp_path / "empty"}, "holds no pictures"),
        ({"calibrate": PAGE}, "has no inference.yml"),
        ({"calibrate": []}, "no sample"),
        ({"calibrate": [x, x * np.nan]}, "sample 1: .* NaN"),
        ({"calibrate": x.astype(np.uint8)}, "must be float32"),
        ({"calibrate": x.transpose(0, 2, 3, 1)}, "takes 3 channels"),
        ({"calibrate": x, "tolerance": -1}, "tolerance must be"),
        ({"calibrate": x, "weights": "int4"}, '"int8", "int16" or "fp16"'),
    ]:
        with pytest.raises(sampan.Error, match=message):
            quantize(convnet, **arguments)
    assert not (tmp_path / "q.sampan").exists()
    quantize(convnet, calibrate=x)
    with pytest.raises(sampan.UnsupportedError, match="quantized already"):
        sampan.opt(tmp_path / "q.sampan", tmp_path / "twice.sampan", int8=True, calibrate=x)
