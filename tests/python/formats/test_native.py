"""`.sampan` files: what they hold, and what is said of bad ones."""

import os
import shutil
import struct
import tarfile
from pathlib import Path

import numpy as np
import pytest
import sampan
from sketch import Sketch, normal

ROOT = Path(__file__).parents[3]
BUILTIN = Path(sampan.__file__).parent / "builtin"
X, W = normal(2, 3), normal(3, 40)


def linear():
    model = Sketch()
    model.op("mul", {"X": model.input("图", [-1, 3]), "Y": model.weight("w", W)}, "product")
    model.output(model.op("relu", "product", "y"))
    return model


def assert_is_linear(source):
    np.testing.assert_allclose(sampan.load(source).run({"图": X})[0], np.maximum(X @ W, 0), atol=1e-5)


@pytest.fixture
def source(tmp_path):
    folder = linear().save(tmp_path / "source")
    (folder / "deploy.yaml").write_text("Deploy: {}\n")
    return folder


@pytest.fixture
def file(source, tmp_path):
    sampan.opt(source, tmp_path / "模型.sampan")
    return tmp_path / "模型.sampan"


def test_a_file_stands_for_its_source(source, file):
    original, stored = sampan.load(source), sampan.load(file)
    assert (stored.inputs, stored.outputs) == (original.inputs, original.outputs)
    shutil.rmtree(source)
    with tarfile.open(file.with_name("archive.tar"), "w") as archive:
        archive.add(file, "inner/model.sampan")
    unaligned = memoryview(b"?" + file.read_bytes())[1:]
    renamed = Path(shutil.copy(file, file.with_name("model.bin")))
    for form in (file, file.parent, file.with_name("archive.tar"), unaligned, renamed):
        assert_is_linear(form)
    with pytest.raises(sampan.InputError, match="holds its own weights"):
        sampan.load(file.read_bytes(), b"more")


def test_errors_name_the_op_of_the_source(file):
    with pytest.raises(sampan.InputError, match=r'模型.sampan: op 1 \(mul "product"\)'):
        sampan.load(file).run(normal(2, 5))


def test_a_lite_file_converts(tmp_path):
    (tmp_path / "model.nb").write_bytes(linear().nb())
    sampan.opt(tmp_path / "model.nb", tmp_path / "model.sampan")
    assert_is_linear(tmp_path / "model.sampan")


def test_the_bytes_depend_on_nothing_but_the_model(source, file, tmp_path):
    first = file.read_bytes()
    sampan.opt(shutil.move(source, tmp_path / "elsewhere"), file)
    assert file.read_bytes() == first
    sampan.opt(file, file)
    assert file.read_bytes() == first
    sampan.opt(file, file, sparse=True)
    flagged = file.read_bytes()
    sampan.opt(file, file)
    assert file.read_bytes() == flagged != first


def test_weights_are_plain_aligned_and_stored_once(tmp_path):
    model = linear()
    model.output(model.op("mul", {"X": "图", "Y": model.weight("twin", W.copy())}, "z"))
    sampan.opt(model.save(tmp_path), tmp_path / "model.sampan")
    data = (tmp_path / "model.sampan").read_bytes()
    assert data.count(W.tobytes()) == 1
    assert data.index(W.tobytes()) % 64 == 0


def test_ocr_finds_its_settings_inside_and_not_beside(tmp_path):
    for name in ("det", "rec"):
        sampan.opt(BUILTIN / name, tmp_path / f"{name}.sampan")
    (tmp_path / "inference.yml").write_text("{ another model's, and broken")
    ocr = sampan.OCR(det=tmp_path / "det.sampan", rec=tmp_path / "rec.sampan", threads=1)
    lines = [line.text for line in ocr(ROOT / "examples" / "page.png")]
    assert lines == (ROOT / "examples" / "page.txt").read_text().splitlines()


def test_any_changed_byte_is_noticed(file):
    data = file.read_bytes()
    for place in range(len(data)):
        with pytest.raises((sampan.ModelError, sampan.UnsupportedError)):
            sampan.load(data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :], threads=1)


def test_a_file_of_another_length_is_refused(file):
    data = file.read_bytes()
    for size in range(7, len(data)):
        with pytest.raises(sampan.ModelError, match="truncated"):
            sampan.load(data[:size], threads=1)
    with pytest.raises(sampan.ModelError, match="2 bytes follow its end"):
        sampan.load(data + b"\0\0")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda data: data[:-1] + b"?", sampan.ModelError, "the checksum of its weights is wrong"),
        (lambda data: data.replace(b"relu", b"gelu"), sampan.ModelError, "the checksum of its graph"),
        (lambda data: data.replace(b"Deploy", b"deploy"), sampan.ModelError, "the checksum of its settings"),
        (lambda data: data.replace(b"\n", b"\r\n"), sampan.ModelError, "copied as text"),
        (lambda data: data[:8] + struct.pack("<Q", 7), sampan.UnsupportedError, "version 7 of the .sampan"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(file, change, error, message):
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(error, match=f"模型.sampan: .*{message}"):
        sampan.load(file)


def test_a_failed_write_leaves_the_old_file(file):
    resource = pytest.importorskip("resource")
    before, names = file.read_bytes(), sorted(os.listdir(file.parent))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(sampan.Error, match=r"cannot write .*too large"):
            sampan.opt(BUILTIN / "rec", file)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (file.read_bytes(), sorted(os.listdir(file.parent))) == (before, names)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("model.onnx", "must end in .sampan"),
        ("", "must end in .sampan"),
        ("missing/model.sampan", "its folder does not exist"),
        ("a\0.sampan", "NUL"),
        ("source/model.json", "would replace the weights"),
    ],
)
def test_a_bad_output_is_refused(source, tmp_path, output, message):
    with pytest.raises(sampan.InputError, match=message):
        sampan.opt(source, tmp_path / output)
    assert_is_linear(source)
