"""Models in the tar archives that they are published in."""

import gzip
import io
import tarfile
from pathlib import Path

import pytest
import sampan
from sketch import record
from test_files import B, W, assert_is_linear, linear

MODEL = {"inference.pdmodel": linear().program_desc(), "inference.pdiparams": linear().weights()}


def under(folder, files=MODEL):
    return {folder + name: contents for name, contents in files.items()}


def archive(files, format=tarfile.GNU_FORMAT):
    """A file whose contents are a str is a hard link to that name."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=format) as tar:
        for name, contents in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(contents, str):
                member.type, member.linkname = tarfile.LNKTYPE, contents
            else:
                member.size = len(contents)
            tar.addfile(member, None if isinstance(contents, str) else io.BytesIO(contents))
    return buffer.getvalue()


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("folder", ["", "./", "net_infer/", "./模型/infer/", "long" * 24 + "/", "../../up/"])
def test_the_model_is_found_in_any_folder(tmp_path, folder, format):
    contents = archive({"README": b"...", "._x.pdmodel": b"\0\5"} | under(folder), format)
    (tmp_path / "net.tar").write_bytes(contents)
    assert_is_linear(tmp_path / "net.tar")
    assert_is_linear(contents)
    assert [path.name for path in tmp_path.iterdir()] == ["net.tar"]


def test_weights_in_separate_files_and_behind_hard_links():
    files = {"a": record(W), "m/__model__": linear().program_desc(), "m/fc_2.w": "a", "m/fc_10.b": record(B)}
    assert_is_linear(archive(files))


def test_an_archive_takes_no_other_weights():
    with pytest.raises(sampan.InputError, match="holds its own weights"):
        sampan.load(archive(MODEL), linear().weights())


def test_one_of_several_models_is_named(tmp_path):
    path = tmp_path / "both.tar"
    path.write_bytes(archive(under("Student/") | under("Teacher/")))
    with pytest.raises(sampan.ModelError, match=r"several models.*both.tar/Student or .*both.tar/Teacher"):
        sampan.load(path)
    for inner in ["Student", "Teacher/", "Teacher/inference.pdmodel", "Student/inference"]:
        assert_is_linear(f"{path}/{inner}")
    with pytest.raises(sampan.ModelError, match="Pupil: there is no such file"):
        sampan.load(path / "Pupil")


WHOLE = archive(under("m/"))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (WHOLE[:600], "truncated"),
        (WHOLE.replace(b"m/inference.pdiparams", b"n/inference.pdiparams"), "damaged"),
        (gzip.compress(WHOLE), "compressed archive"),
        (archive({"m/best.pdparams": b"x"}), "training checkpoint"),
        (archive({"m/inference.pdmodel": MODEL["inference.pdmodel"]}), "weights are missing"),
        (archive({"x" * 2000: b""}), "over 1024 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_archive_and_the_cause(tmp_path, contents, message):
    (tmp_path / "net.tar").write_bytes(contents)
    with pytest.raises(sampan.ModelError, match=rf"net\.tar.*{message}"):
        sampan.load(tmp_path / "net.tar")


def test_ocr_reads_settings_from_the_archive(tmp_path):
    for stage in ("det", "rec"):
        with tarfile.open(tmp_path / f"{stage}.tar", "w", dereference=True) as tar:
            tar.add(Path(sampan.__file__).parent / "builtin" / stage, f"{stage}_infer")
    examples = Path(__file__).parents[3] / "examples"
    ocr = sampan.OCR(det=tmp_path / "det.tar", rec=tmp_path / "rec.tar" / "rec_infer", threads=1)
    assert [line.text for line in ocr(examples / "page.png")] == (
        examples / "page.txt"
    ).read_text().splitlines()
