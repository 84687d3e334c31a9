import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


def test_prints_the_text(sampan_ocr, page_file, page_lines):
    ended = sampan_ocr(page_file, "--threads", "1")
    assert (ended.returncode, ended.stdout.splitlines(), ended.stderr) == (0, page_lines, "")


@pytest.mark.parametrize("flag", ["--dpi=0", "--tables=out", "--layout=model", "--draw=a.png", "--pdf"])
def test_misused_flags_exit_with_2(sampan_ocr, page_file, tmp_path, flag):
    name, _, value = flag.partition("=")
    ended = sampan_ocr(page_file, name, value, cwd=tmp_path)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr.startswith(f"sampan: {name}") and ended.stderr.endswith(" (see --help)\n")


def test_someone_who_watches_is_told_once_of_blank_and_doubtful_pages(sampan_ocr, page, tmp_path):
    blank = Image.new("L", (64, 64), "white")
    for name, picture in zip("abcd", [page, blank, blank, page.rotate(90, expand=True)], strict=True):
        picture.save(tmp_path / f"{name}.png")
    ended = sampan_ocr(".", "--progress", cwd=tmp_path)
    first, second = (line for line in ended.stderr.splitlines() if line.startswith("sampan"))
    assert first == "sampan: ./b.png: no text was found" and "d.png: the text is doubtful" in second
    assert (ended.returncode, sampan_ocr(".", cwd=tmp_path).stderr) == (0, "")


def test_headings_stay_text(sampan_ocr, page_file, page_lines, tmp_path):
    ended = sampan_ocr(page_file, shutil.copy(page_file, tmp_path / "\x1b[2J\n.png"))
    headings = f"==> {page_file} <==", f"==> {tmp_path}/\\x1b[2J\\x0a.png <=="
    assert ended.stdout.splitlines() == [headings[0], *page_lines, headings[1], *page_lines]


def test_json_is_one_line_for_each_picture_that_can_be_read(sampan_ocr, ocr, page_file, tmp_path):
    odd = str(shutil.copy(page_file, tmp_path / '"页\n\udcff.png'))
    ended = sampan_ocr(page_file, tmp_path / "absent.png", odd, "--json")
    assert (ended.returncode, ended.stderr) == (
        1,
        f"sampan: {tmp_path}/absent.png: No such file or directory\n",
    )
    first, second = map(json.loads, ended.stdout.splitlines())
    assert (first["image"], second["image"]) == (str(page_file), odd)
    for got, line in zip(first["lines"], ocr(page_file), strict=True):
        assert (got["text"], got["box"]) == (line.text, [list(corner) for corner in line.box])
        assert abs(got["score"] - line.score) < 1e-4


def test_drawings_replace_neither_an_input_nor_each_other(sampan_ocr, ocr, page, page_file, tmp_path):
    inputs = [shutil.copy(page_file, tmp_path / name) for name in ("a.png", "a.jpg", "a_ocr.png")]
    assert sampan_ocr(*inputs, "--draw", tmp_path).returncode == 0
    made = {file.name for file in tmp_path.iterdir() if file not in inputs}
    assert made == {"a_ocr2.png", "a_ocr3.png", "a_ocr_ocr.png"}
    assert inputs[2].read_bytes() == page_file.read_bytes()
    with Image.open(tmp_path / "a_ocr2.png") as drawing:
        changed = (np.array(drawing)[: page.height, : page.width] != np.array(page)).any(axis=2)
        assert drawing.width * drawing.height == 2 * page.width * page.height
    assert all(changed[y, x] for line in ocr(page) for x, y in line.box)
    assert not changed[0].any()


def test_a_second_run_reads_no_output_of_the_first(sampan_ocr, strips, tmp_path):
    def read(*arguments):
        ended = sampan_ocr(*arguments, "--json", "--threads=1", cwd=tmp_path)
        assert (ended.returncode, ended.stderr) == (0, "")
        return [json.loads(line)["image"] for line in ended.stdout.splitlines()]

    inputs = ["./a.png", "./my_ocr.png"]
    for name in inputs:
        strips[0][0].save(tmp_path / name)
    assert read(".", "--draw=out", "--pdf=.") == read(".", "--draw=.", "--pdf=.") == inputs
    assert sorted(file.name for file in tmp_path.glob("*.pdf")) == ["a_ocr.pdf", "my_ocr_ocr.pdf"]
    assert read("a.png", "out", "--draw=out") == ["a.png"]  # What the shell makes of `*`.
    assert read("out/a*") == ["out/a_ocr.png"]


def test_the_longest_names_leave_room_for_a_suffix(sampan_ocr, strips, tmp_path):
    for end in "ab":
        strips[0][0].save(tmp_path / f"{'页' * 83}{end}.png")
    assert sampan_ocr(tmp_path, "--draw", tmp_path / "out", "--pdf", tmp_path / "out").returncode == 0
    assert len(list((tmp_path / "out").iterdir())) == 4


def test_ctrl_c_leaves_no_partly_written_file(strips, tmp_path):
    strips[0][0].save(tmp_path / "a.png")
    script = """
import os, signal, sampan.__main__
os.fsync = lambda file: signal.raise_signal(signal.SIGINT)
sampan.__main__.main()
"""
    flags = ["ocr", "a.png", "--det=builtin", "--rec=builtin", "--draw=out"]
    ended = subprocess.run([sys.executable, "-c", script, *flags], cwd=tmp_path, capture_output=True)
    assert (ended.returncode, ended.stderr) == (-signal.SIGINT, b"")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["a_ocr.png"]


def test_errors_take_one_line(sampan_ocr, page_file):
    for arguments, message in [
        (["--draw", page_file], "cannot write"),
        (["--cls", "./absent"], "no such file"),
        (["--cls", "builtin"], "only det and rec"),
        (["--unwarp", "UVDoc"], "PaddlePaddle/UVDoc"),
    ]:
        ended = sampan_ocr(page_file, *arguments)
        assert ended.returncode == 1
        assert ended.stderr.count("\n") == 1 and message in ended.stderr
