"""`sampan eval`, and the lists that it reads."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import sampan
from PIL import Image
from sampan import jit, ops
from sampan._commands import _lists


def saved(folder, function, spec):
    jit.save(function, str(folder / "inference"), [sampan.static.InputSpec(*spec)])
    return folder


@pytest.fixture
def read(tmp_path):
    """Reads a list that lies beside two pictures. Returns each entry's file name and class."""

    def entries(text):
        (tmp_path / "val.txt").write_text(text, encoding="utf-8")
        return [(Path(e.path).name, e.label) for e in _lists.read(str(tmp_path / "val.txt"), None)]

    for name in ("a.png", "café 2, b.png"):
        (tmp_path / name).touch()
    return entries


@pytest.mark.parametrize(
    "line",
    [
        "{} 7",
        '"{}";"7"',
        "{},7.000000000000000000e+00",
        "7\t{}",
        "{},7,checked",
        "{} 7 tabby cat",
        ".\\{} | 7 |",
    ],
)
def test_forms_of_a_list(read, line):
    names = ["a.png", "café 2, b.png"]
    assert read("Set 1\n\n" + "\n".join(map(line.format, names))) == [(name, 7) for name in names]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("a.png 3 4", 'which of "3 4"'),
        ("0,a.png,4", 'which of "0 4"'),
        ("a.png -1", 'from 0 up, not "-1"'),
        ("a.png 1.5", 'from 0 up, not "1.5"'),
        ("a.png 1e999", "from 0 up"),
        ("a.png cat", 'from 0 up, not "cat"'),
        ("not a.png 1", 'no file "not a.png"'),
        ("gone.ppm 1", 'no file "gone.ppm"'),
    ],
)
def test_an_unclear_line_is_named(read, line, reason):
    with pytest.raises(sampan.InputError, match=f"line 1: .*{reason}"):
        read(f"{line}\na.png 0")


@pytest.mark.parametrize("launcher", ["python"], indirect=True)
def test_eval(command, tmp_path):
    """The scores are a picture's mean red, green and blue, and then five that are always lower."""
    lower = sampan.tensor(np.float32([[-10, -11, -12, -13, -14]]))
    models = [
        saved(
            tmp_path / f"m{sign}",
            lambda x, sign=sign: ops.concat([x.mean([2, 3]) * sign, lower], axis=1),
            ([1, 3, 8, 8], "float32", "x"),
        )
        for sign in (1, -1)
    ]
    for colour in ("red", "lime", "blue"):
        Image.new("RGB", (12, 10), colour).save(tmp_path / f"all {colour}.png")
    steps = [{"ResizeImage": {"size": 8}}, {"NormalizeImage": None}]
    (tmp_path / "s.yml").write_text(json.dumps({"PreProcess": {"transform_ops": steps}}))
    listed = tmp_path / "val.txt"

    def evaluate(text, *flags, encoding="utf-8", status=0):
        listed.write_bytes(text.encode(encoding))
        return command("eval", models[0], listed, "--settings", tmp_path / "s.yml", *flags, status=status)

    plain = "all red.png 0\nall lime.png 1\nall blue.png 4\nall blue.png 7\n"
    record = json.loads(evaluate(plain, "--json", "--reference", models[1]))
    assert [(each["top1"], each["top5"]) for each in record["models"]] == [(0.5, 0.75), (0, 0.75)]
    assert record["outputs"][0]["agreement"] == 0
    saved_by_excel = 'file;class\r\n\r\n"all red.png";0\r\nall lime.png;"2"\r\n'
    assert "top-1 50.00%  top-5 100.00%" in evaluate(saved_by_excel, encoding="utf-16")
    assert "agreement 100.00%  error 0.00%" in evaluate("all red.png", "--reference", models[0])
    assert 'line 2: there is no file "gone.png"' in evaluate("all red.png 0\ngone.png 1", status=1)
    assert "line 1: there is no class 8" in evaluate("all red.png 8", status=1)


@pytest.mark.parametrize("launcher", ["python"], indirect=True)
def test_eval_hides_no_broken_output(command, tmp_path):
    spec = ([None, 4], "float32", "x")
    relu, log = saved(tmp_path / "relu", ops.relu, spec), saved(tmp_path / "log", ops.log, spec)
    listed = tmp_path / "val.txt"
    listed.write_text("a.npy 0")

    def evaluate(numbers, model, other, status=0):
        np.save(tmp_path / "a.npy", np.float32(numbers))
        return command("eval", model, listed, "--reference", other, status=status)

    np.save(tmp_path / "a.npy", np.ones(4, np.float32))
    assert "has only arrays" in command("eval", relu, listed, "--settings", listed, status=1)
    assert re.search("line 1: .*log gives NaN", evaluate([-1] * 4, log, relu, status=1))
    assert "line 1: only one of the models gives an infinity" in evaluate([0, 1, 2, 3], log, relu, status=1)
    assert "error 0.00%  least cosine 1.00000" in evaluate([0, 1, 2, 3], log, log)
    assert "error 100.00%  least cosine 0.00000" in evaluate([1] * 4, log, relu)


@pytest.mark.parametrize("launcher", ["python"], indirect=True)
def test_eval_takes_sequences(command, corpus, tmp_path):
    model = corpus / "old_lac_seg_gru"
    np.savez(tmp_path / "a.npz", words=np.arange(5).reshape(5, 1), **{"words.lod": [0, 2, 5]})
    assert "agreement 100.00%" in command("eval", model, tmp_path, "--reference", model)
