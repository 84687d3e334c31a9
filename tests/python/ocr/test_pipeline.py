"""The pipeline with the built-in pair, and what it says about models that do not fit."""

import signal
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sampan
from PIL import Image

CHARACTERS = sorted(string.digits + string.ascii_letters + string.punctuation)


def texts(lines):
    return [line.text for line in lines]


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_reads_the_sample_page(ocr, page_file, page, page_lines):
    lines = ocr(page_file)
    assert texts(lines) == page_lines
    uncovered = np.array(page.convert("L"))
    for line in lines:
        assert 0.9 < line.score <= 1
        (left, top), _, (right, bottom), _ = line.box
        uncovered[top:bottom, left:right] = 255
    assert np.sum(uncovered < 128) < 0.02 * np.sum(np.array(page.convert("L")) < 128)


@pytest.mark.parametrize("degrees", [-2, 2])
def test_reads_a_skewed_page(ocr, page, page_lines, degrees):
    skewed = page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert texts(ocr(skewed)) == page_lines


def test_threads_do_not_change_the_result(ocr, page):
    pages = [page, page.crop((0, 0, page.width, page.height // 4)), page.resize((500, 200))] * 2
    alone = list(map(sampan.OCR(det="builtin", rec="builtin", threads=1), pages))
    with ThreadPoolExecutor(3) as pool:
        for lines, expected in zip(pool.map(ocr, pages), alone, strict=True):
            assert [(line.text, line.box) for line in lines] == [(line.text, line.box) for line in expected]


@pytest.mark.parametrize("shape", [(1, 1), (1, 62), (2, 100_000), (100_000, 1), (31, 33), (300, 300)])
def test_extreme_sizes_and_noise_give_a_result(ocr, shape):
    assert ocr(np.full(shape, 255, np.uint8)) == []
    for line in ocr(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)):
        assert all(0 <= x <= shape[1] and 0 <= y <= shape[0] for x, y in line.box)


def test_reads_a_thin_strip(ocr, page, page_lines):
    (_, top), _, (_, bottom), _ = ocr(page)[1].box
    assert texts(ocr(page.crop((0, top, page.width, bottom)))) == [page_lines[1]]


@pytest.mark.parametrize(("index", "scale", "is_dark"), [(0, 3, False), (2, 1, False), (2, 1, True)])
def test_reads_a_strip_that_is_cut_to_its_ink(ocr, page, page_lines, index, scale, is_dark):
    box = ocr(page)[index].box
    line = page.crop((*box[0], *box[2])).convert("L")
    line = line.crop(line.point(lambda level: level < 128).getbbox())
    line = np.array(line.resize((line.width * scale, line.height * scale)))
    (found,) = ocr(255 - line if is_dark else line)
    assert found.text == page_lines[index]
    assert found.box[0] == (0, 0) and found.box[2] == line.shape[::-1]


def test_a_line_too_long_for_the_recognizer_is_read_in_parts(ocr, page, page_lines):
    box = ocr(page)[2].box
    strip = np.tile(np.array(page.crop((*box[0], *box[2]))), (1, 9, 1))
    assert " ".join(texts(ocr(strip))) == " ".join([page_lines[2]] * 9)


def test_memory_limit_leaves_it_usable(page, page_lines):
    ocr = sampan.OCR(det="builtin", rec="builtin", threads=2, memory_limit=40 << 20)
    with pytest.raises(sampan.MemoryError):
        ocr(np.zeros((4000, 4000), np.uint8))
    ocr.release_scratch()
    assert texts(ocr(page)) == page_lines


def test_ctrl_c_stops_a_page(page_file):
    script = f"""
import numpy, sampan, signal
from PIL import Image
ocr = sampan.OCR(det="builtin", rec="builtin", threads=2)
page = numpy.asarray(Image.open({str(page_file)!r}).convert("RGB"))
many = numpy.tile(page, (6, 3, 1))
signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal({int(signal.SIGINT)}))
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    while True:
        ocr(many)
except KeyboardInterrupt:
    print("stopped, then", ocr(page)[0].text)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert ended.stdout == "stopped, then The Morning Ferry\n", ended.stderr


@pytest.mark.parametrize(
    ("start", "between", "end"), [("", "\n", ""), ("\ufeff", "\r\n", "\r\n"), ("", "\n", "\n  \n")]
)
def test_old_folders_take_a_dictionary_file(pair, page, page_lines, start, between, end):
    for settings in pair.glob("*/inference.yml"):
        settings.unlink()
    with pytest.raises(sampan.ModelError, match="name the dictionary"):
        sampan.OCR(det=pair / "det", rec=pair / "rec")
    entries = [{"$": "€ ", ".": "\u3000"}.get(character, character) for character in CHARACTERS]
    (pair / "keys.txt").write_bytes((start + between.join(entries) + end).encode())
    ocr = sampan.OCR(det=pair / "det", rec=pair / "rec" / "inference.json", dictionary=pair / "keys.txt")
    assert texts(ocr(page)) == [line.replace("$", "€ ").replace(".", "\u3000") for line in page_lines]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("\n".join(CHARACTERS[1:]).encode(), "has 93 entries, but .* needs 94"),
        ("\n".join([*CHARACTERS, "é"]).encode(), "has 95 entries, but .* needs 94"),
        (b"", "has 0 entries"),
        ("a\n中".encode("gbk"), "keys.txt: line 2 is not UTF-8"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=["short", "long", "empty", "gbk", "pointer"],
)
def test_a_dictionary_that_does_not_fit_is_refused(tmp_path, contents, message):
    (tmp_path / "keys.txt").write_bytes(contents)
    with pytest.raises(sampan.ModelError, match=message):
        sampan.OCR(det="builtin", rec="builtin", dictionary=tmp_path / "keys.txt")


def test_blanks_in_a_dictionary_are_never_misread(tmp_path, page, page_lines):
    keys = tmp_path / "keys.txt"
    keys.write_text("\n".join(CHARACTERS) + "\n\n\n")
    assert texts(sampan.OCR(det="builtin", rec="builtin", dictionary=keys)(page)) == page_lines
    keys.write_text(" \n".join(CHARACTERS))
    with pytest.raises(sampan.ModelError, match="end in blanks"):
        sampan.OCR(det="builtin", rec="builtin", dictionary=keys)


def test_models_in_the_wrong_place_are_refused(pair):
    with pytest.raises(sampan.ModelError, match="rec is not a text detector"):
        sampan.OCR(det=pair / "rec", rec="builtin")
    with pytest.raises(sampan.ModelError, match="det is not a text recognizer"):
        sampan.OCR(det="builtin", rec=pair / "det")
    with pytest.raises(sampan.ModelError, match="det is not a classifier"):
        sampan.OCR(det="builtin", rec="builtin", cls=pair / "det")
    with pytest.raises(sampan.ModelError, match="absent: there is no such file"):
        sampan.OCR(det="builtin", rec=pair / "absent")
    with pytest.raises(TypeError, match="no lang: name its model"):
        sampan.OCR(lang="ch")
    with pytest.raises(sampan.InputError, match="rec must be a path"):
        sampan.OCR(rec="a\0b")
    with pytest.raises(sampan.InputError, match="det must be a path"):
        sampan.OCR(det=3, rec="builtin")


def test_settings_are_honoured(pair, page, page_lines):
    edit(pair / "det" / "inference.yml", "max_candidates: 1000", "max_candidates: 2")
    edit(pair / "rec" / "inference.yml", "- '$'", "- £")
    lines = sampan.OCR(det=pair / "det", rec=pair / "rec")(page)
    assert texts(lines) == [line.replace("$", "£") for line in page_lines[-2:]]


@pytest.mark.parametrize(
    ("stage", "old", "new", "error", "message"),
    [
        ("det", "[0.229,", "[0,", sampan.ModelError, "std of 0"),
        ("det", "[0.485, 0.456, 0.406]", "[0.5]", sampan.ModelError, r"line \d+: expected a list of 3"),
        ("det", "1./255.", "exit()", sampan.ModelError, "expected a number"),
        ("det", "DBPostProcess", "EASTPostProcess", sampan.UnsupportedError, "EASTPostProcess"),
        ("det", "thresh: 0.3", "box_type: poly", sampan.UnsupportedError, "box_type is poly"),
        ("rec", "[3, 32, 320]", "[3, 1e9, 320]", sampan.ModelError, "from 1 to 4096"),
        ("rec", "[3, 32, 320]", "[3, 32", sampan.ModelError, r"line \d+"),
        ("rec", "CTCLabelDecode", "NRTRLabelDecode", sampan.UnsupportedError, "NRTRLabelDecode"),
    ],
)
def test_bad_settings_are_refused(pair, stage, old, new, error, message):
    edit(pair / stage / "inference.yml", old, new)
    with pytest.raises(error, match=f"{stage}/inference.yml: .*{message}"):
        sampan.OCR(det=pair / "det", rec=pair / "rec")
