"""What becomes of the path that an output is written to. C++ and Python each have one function for it."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sampan
from sampan import _files


@pytest.fixture(params=["C++", "Python"])
def write(request, builtin):
    def in_python(path):
        with _files.replacing(path) as file:
            file.write(b"new contents")

    return in_python if request.param == "Python" else lambda path: sampan.opt(builtin / "det", path)


@pytest.mark.parametrize("is_dangling", [False, True])
def test_links_are_written_through(write, tmp_path, is_dangling):
    (tmp_path / "store").mkdir()
    link, target = tmp_path / "out.sampan", tmp_path / "store" / "real"
    link.symlink_to("store/latest")
    (tmp_path / "store" / "latest").symlink_to("real")
    if not is_dangling:
        target.write_text("old")
    write(link)
    assert link.readlink() == Path("store/latest")
    assert target.stat().st_size > len("old")
    assert sorted(os.listdir(target.parent)) == ["latest", "real"]


def test_a_loop_of_links_is_an_error(write, tmp_path):
    (tmp_path / "out.sampan").symlink_to("out.sampan")
    with pytest.raises(sampan.Error, match=r"cannot write .*symbolic links"):
        write(tmp_path / "out.sampan")


def test_a_private_file_with_the_longest_name_stays_private(write, tmp_path):
    path = tmp_path / ".sampan".rjust(255, "x")
    path.touch(0o600)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.stat().st_size > 0


def test_a_pipe_is_written_into(write, tmp_path):
    os.mkfifo(pipe := tmp_path / "out.sampan")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write, pipe)
        assert pipe.read_bytes()
        writing.result()
    assert pipe.is_fifo()


def test_threads_may_write_one_path(write, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [tmp_path / "out.sampan"] * 8))
    assert os.listdir(tmp_path) == ["out.sampan"]
