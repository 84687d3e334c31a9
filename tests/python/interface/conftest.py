"""Small models, and ways to start Sampan, for the tests of what users call and type."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import sampan
import sampan._native


@pytest.fixture
def dialect():
    """These tests are not about formats, so one dialect serves unless a test asks for both."""
    return "pir"


@pytest.fixture
def builtin():
    return Path(sampan.__file__).parent / "builtin"


@pytest.fixture
def detector(builtin, tmp_path):
    """A copy of a real model, which a test may damage. It takes float32[?,3,?,?], named x."""
    return Path(shutil.copytree(builtin / "det", tmp_path / "det"))


@pytest.fixture
def picture():
    def make(height=64, width=96):
        return np.random.default_rng(height * width).random((1, 3, height, width), np.float32)

    return make


@pytest.fixture
def doubler(program):
    """Doubles a float32 matrix of any size, named x0."""
    return program.export(f"{program.tensor([2, 3], dynamic=True)} * 2")


@pytest.fixture
def lookup(program):
    """From float32[?,3] x0 and int64[?] x1, gives x0's rows at x1, and x1 + 1."""
    table = program.tensor([4, 3], dynamic=[0])
    rows = program.tensor([2], "int64", dynamic=True, low=0, high=3)
    return program.export(f"paddle.gather({table}, {rows}), {rows} + 1")


@pytest.fixture
def counter(program):
    """Counts the steps of 1 from float32[1] x0 down to 0, so it never ends for infinity."""
    start = program.tensor(np.float32([3]))
    source = f"""
        left = {start} + 0
        steps = paddle.zeros([1])
        while left > 0:
            left = left - 1
            steps = steps + 1
        steps
    """
    return program.export(source, jit=True)


@pytest.fixture
def python():
    """Runs a script in a new interpreter, asserts that it ends well, and returns what it printed."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run


@pytest.fixture
def stand_alone():
    path = Path(sampan._native.__file__).parents[2] / "sampan"
    if not path.is_file():
        pytest.skip("the stand-alone program is not built beside this package")
    return path


@pytest.fixture
def launcher(request):
    """The words that start the command: the stand-alone program, unless a test asks for "python"."""
    if getattr(request, "param", None) == "python":
        return [sys.executable, "-m", "sampan"]
    return [request.getfixturevalue("stand_alone")]


@pytest.fixture
def command(launcher):
    """Runs the command and checks its status. Returns its output, or its error if it printed one."""

    def run(*arguments, status=0):
        result = subprocess.run([*launcher, *map(str, arguments)], capture_output=True, timeout=120)
        assert result.returncode == status, result.stderr
        assert status != 0 or not result.stderr
        return (result.stderr or result.stdout).decode()

    return run
