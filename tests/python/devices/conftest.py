"""The sample device, a probe made from it, and small models for them."""

import ctypes
import gc
import shutil
import subprocess
from pathlib import Path

import pytest
import sampan
from oracle import assert_all_close, read_runs

ROOT = Path(__file__).parents[3]
SAMPLE = ROOT / "examples" / "device"


@pytest.fixture
def dialect():
    return "pir"


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    """A folder with the sample, built from a copy as its guide says, with only Sampan's headers."""
    work = tmp_path_factory.mktemp("vendor")
    shutil.copytree(ROOT / "include", work / "prefix" / "include")
    shutil.copytree(SAMPLE, work / "source")
    for command in (
        ["-S", "source", "-B", "build", f"-DCMAKE_PREFIX_PATH={work}/prefix"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *command], cwd=work, check=True, capture_output=True)
    return work / "build"


@pytest.fixture(scope="session")
def build_probe(plugins):
    def build(name, *flags):
        sources = [Path(__file__).with_name("probe.c"), SAMPLE / "kernels.c"]
        path = plugins / f"libsampan_{name}.so"
        command = ["cc", "-shared", "-fPIC", f"-I{ROOT}/include", f"-I{SAMPLE}", *flags, *sources, "-o", path]
        subprocess.run(command, check=True)
        return path

    return build


@pytest.fixture(autouse=True)
def device_path(plugins, monkeypatch):
    monkeypatch.setenv("SAMPAN_DEVICE_PATH", str(plugins), prepend=":")


class Counters:
    """Those of probe.c, since the test began."""

    def __init__(self, path):
        self._library, self._start = ctypes.CDLL(str(path)), {}
        gc.collect()
        names = "compiles cache_hits programs runs overlaps int8_weights devices reused_ids"
        self._start = {name: getattr(self, name) for name in names.split()}

    def __getattr__(self, name):
        return ctypes.c_long.in_dll(self._library, name).value - self._start.get(name, 0)


@pytest.fixture(scope="session")
def probe_library(build_probe):
    return build_probe("probe")


@pytest.fixture
def probe(probe_library):
    return Counters(probe_library)


@pytest.fixture
def checked():
    """Loads a model, and compares each of its runs with Paddle's."""

    def load(folder, terms=100, **options):
        model = sampan.load(folder, **{"threads": 1} | options)
        for run in read_runs(folder):
            assert_all_close(run.on(model), run.outputs, terms=terms)
        return model

    return load


@pytest.fixture
def diamond(program):
    """Two convolutions with a relu and a softmax between them: one subgraph for both would be a cycle."""
    x = program.tensor([1, 3, 5, 6], dynamic=[0, 2, 3])
    first, second = (program.weight([4, inputs, 3, 3], scale=0.3) for inputs in (3, 4))
    source = f"""
        y = F.conv2d({x}, {first}, {program.weight([4])}, padding=1)
        F.conv2d(F.relu(y) + F.softmax(y, 1), {second}), y
    """
    return program.export(source, again=[{x: program.values([3, 3, 7, 3])}])
