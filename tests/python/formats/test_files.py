"""Finding a model's files, and what is said when they are wrong."""

import json
import os

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal, proto, record

X, W, B = normal(2, 3), normal(3, 4), normal(4)


def linear(weight_name="fc_2.w"):
    # In the graph the weights come in the opposite order to that of their names.
    model = Sketch()
    model.op("mul", {"X": model.input("x", [-1, 3]), "Y": model.weight(weight_name, W)}, "product")
    model.op("elementwise_add", {"X": "product", "Y": model.weight("fc_10.b", B)}, "y", axis=1)
    model.output("y")
    return model


def assert_is_linear(*source):
    np.testing.assert_allclose(sampan.load(*source).run(X)[0], X @ W + B, atol=1e-5)


def save_separately(model, folder):
    folder.mkdir(exist_ok=True)
    (folder / "__model__").write_bytes(model.program_desc())
    (folder / "fc_10.b").write_bytes(record(B))
    return folder


@pytest.mark.parametrize(
    ("graph", "weights"),
    [
        ("inference.pdmodel", "inference.pdiparams"),
        ("网 络.v2.pdmodel", "网 络.v2.pdiparams"),
        ("__model__", "__params__"),
        ("__model__", "params"),
        ("model", "params"),
    ],
)
def test_the_usual_names_are_found(tmp_path, graph, weights):
    (tmp_path / graph).write_bytes(linear().program_desc())
    (tmp_path / weights).write_bytes(linear().weights())
    (tmp_path / "._debris.pdmodel").write_bytes(b"\0\5\x16\7")
    (tmp_path / "config.json").write_text('{"Global": {}}')
    assert_is_linear(tmp_path)
    assert_is_linear(tmp_path / graph)


@pytest.mark.parametrize("name", ["net", "net.pdiparams"])
def test_a_prefix_or_the_weights_name_the_model_too(tmp_path, name):
    assert_is_linear(linear().save(tmp_path, "net") / name)


@pytest.mark.parametrize("name", ["fc_2.w", "scope/fc.w"])
def test_one_file_for_each_weight(tmp_path, name):
    save_separately(linear(name), tmp_path)
    with pytest.raises(sampan.ModelError, match=f"{name}: No such file"):
        sampan.load(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(record(W))
    assert_is_linear(tmp_path)


@pytest.mark.parametrize("name", ["../outside", "inner/../../outside", "{root}/outside"])
def test_a_weights_name_cannot_leave_the_folder(tmp_path, name):
    (tmp_path / "outside").write_bytes(record(W))
    folder = save_separately(linear(name.format(root=tmp_path)), tmp_path / "model")
    (folder / "inner").mkdir()
    with pytest.raises(sampan.ModelError, match="leaves the model's folder"):
        sampan.load(folder)


def test_weights_large_enough_to_be_mapped(tmp_path):
    model, weight = Sketch(), normal(300, 500)
    model.op("mul", {"X": model.input("x", [-1, 300]), "Y": model.weight("w", weight)}, "y")
    model.output("y", "w")
    y, copy = model.load(tmp_path).run(normal(2, 300))
    np.testing.assert_allclose(y, normal(2, 300) @ weight, atol=1e-3)
    np.testing.assert_array_equal(copy, weight)


def test_several_models_in_a_folder_are_not_guessed_among(tmp_path):
    linear().save(tmp_path, "det")
    linear().save(tmp_path, "rec")
    with pytest.raises(sampan.ModelError, match=r"several models.*det\.pdmodel and rec\.pdmodel"):
        sampan.load(tmp_path)


@pytest.mark.parametrize("name", ["", "net.pdparams"])
def test_a_checkpoint_is_explained(tmp_path, name):
    (tmp_path / "net.pdparams").write_bytes(b"\x80\x04")
    with pytest.raises(sampan.ModelError, match="training checkpoint"):
        sampan.load(tmp_path / name)


def test_a_pipe_does_not_block(tmp_path):
    os.mkfifo(tmp_path / "inference.pdmodel")
    with pytest.raises(sampan.ModelError, match="not a regular file"):
        sampan.load(tmp_path)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (b"", "missing"),
        (record(B), r'"fc_2.w".*truncated'),
        (record(W) + record(B), r'"fc_10.b".*declares \[4\].*holds \[3,4\]'),
        (record(B) + record(W) + record(B), "bytes are left"),
        (b"\x80\x04" + bytes(100), "not the model's weights"),
    ],
    ids=["none", "too few", "swapped", "too many", "a pickle"],
)
def test_weights_that_do_not_match(weights, message):
    with pytest.raises(sampan.ModelError, match=message):
        sampan.load(linear().program_desc(), weights)


@pytest.mark.parametrize("form", ["program_desc", "nb"])
def test_every_truncation_is_refused_or_loses_nothing(form):
    whole = getattr(linear(), form)()
    refused = 0
    for length in range(len(whole)):
        try:
            assert_is_linear(whole[:length], linear().weights())
        except sampan.ModelError:
            refused += 1
    # A ProgramDesc may end before its version and before its map of op versions.
    assert refused >= len(whole) - 2


def test_newer_versions_are_refused_by_name():
    model = linear()
    assert_is_linear(model.program_desc(3003001, {"mul": 1, "roll": 9}), model.weights())
    with pytest.raises(sampan.UnsupportedError, match=r"Paddle 4\.1\.0"):
        sampan.load(model.program_desc(4001000), model.weights())
    with pytest.raises(sampan.UnsupportedError, match="a newer version of the op mul"):
        sampan.load(model.program_desc(op_versions={"mul": 2}), model.weights())
    with pytest.raises(sampan.UnsupportedError, match=r"version 3 \(Paddle Lite v2\.10\)"):
        sampan.load(model.nb(3))
    with pytest.raises(sampan.UnsupportedError, match=r"Lite 2\.6 or older"):
        sampan.load(model.nb(0))


def pir(region, version=1):
    header = {"magic": "pir", "version": version}
    return json.dumps({"base_code": header, "program": {"regions": [region]}}, indent=1).encode()


def nested_ifs(depth):
    inner = [{"#": "1.if", "I": [], "O": [], "regions": [nested_ifs(depth - 1)]}] if depth else []
    return {"#": "region", "blocks": [{"#": "block", "ops": inner}]}


@pytest.mark.parametrize(
    ("graph", "error", "message"),
    [
        (b"", sampan.ModelError, "empty"),
        (b"<!DOCTYPE html>", sampan.ModelError, "not the graph of a Paddle model"),
        (b'{"Global": 1}', sampan.ModelError, "not a Paddle model"),
        (b'{"base_code": ' + b"[" * 1_000_000, sampan.ModelError, "truncated"),
        (pir(nested_ifs(0), 5), sampan.UnsupportedError, "PIR version 5"),
        (pir({"id": "region_0"}), sampan.UnsupportedError, "beta"),
        (pir(nested_ifs(0)), sampan.ModelError, "no outputs"),
        (pir(nested_ifs(17)), sampan.UnsupportedError, "nested more than 16"),
        (pir({"#": "", "blocks": [{"ops": [{"#": "1.relu", "I": [{"%": 7}]}]}]}), sampan.ModelError, "%7"),
        (proto((1, proto((1, 0), (4, 1.5)))), sampan.ModelError, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_graphs_that_are_refused(graph, error, message):
    with pytest.raises(error, match=message):
        sampan.load(graph)
