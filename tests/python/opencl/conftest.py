import ctypes.util
import os
import subprocess
from pathlib import Path

import pytest

# PoCL would compile each kernel again for each size of work-group, and start a thread for each core.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")
os.environ.setdefault("POCL_MAX_PTHREAD_COUNT", "1")


@pytest.fixture
def dialect():
    """A device sees the same graph from either."""
    return "pir"


@pytest.fixture(autouse=True, scope="session")
def opencl_library():
    if not ctypes.util.find_library("OpenCL"):
        pytest.skip("no OpenCL library is installed")


@pytest.fixture(scope="session")
def spy_library(tmp_path_factory):
    path = tmp_path_factory.mktemp("spy") / "libspy.so"
    source = Path(__file__).with_name("spy.c")
    link = ["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"]
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", path, *link], check=True)
    return path
