import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

# The tests of the formats write models without Paddle.
sys.path.append(str(Path(__file__).parents[1] / "formats"))

from sketch import Sketch


@pytest.fixture(scope="session")
def users():
    """Scripts that know nothing of Sampan."""
    return Path(__file__).parent / "users"


@pytest.fixture(scope="session")
def on_sampan(users):
    """Runs one of those after the one line that installs a stand-in."""

    def run(stand_in, script, *arguments, first="", **options):
        start = f"import runpy, sampan; sampan.compat.{stand_in}.install()\n{first}\n"
        start += f"runpy.run_path({str(users / script)!r}, run_name='__main__')"
        subprocess.run([sys.executable, "-c", start, *arguments], check=True, timeout=600, **options)

    return run


@pytest.fixture
def affine(tmp_path):
    """The files of y = z @ w + a, under names that Sampan would not pair, with z, a and y."""
    w, z, a = (np.random.default_rng(0).random(shape, np.float32) for shape in [(64, 48), (2, 64), (2, 48)])
    model = Sketch()
    model.op("mul", {"X": model.input("z", [-1, 64]), "Y": model.weight("w", w)}, "product")
    model.op("elementwise_add", {"X": "product", "Y": model.input("a", [-1, 48])}, "y")
    model.output("y")
    (tmp_path / "net.graph").write_bytes(model.program_desc())
    (tmp_path / "best.bin").write_bytes(model.weights())
    return tmp_path / "net.graph", tmp_path / "best.bin", z, a, z @ w + a
