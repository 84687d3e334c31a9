"""The kernels against Paddle: on the system's driver, and under Oclgrind, which checks every access."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from opencl_cases import CASES
from oracle import Program, assert_all_close
from oracle.compare import verify

STORAGES = [(storage, precision) for precision in ("fp32", "fp16") for storage in ("buffer", "image")]
# scripts/test-opencl sets it. Otherwise one driver gets float32 buffers, and the other float16 images.
EVERYTHING = "SAMPAN_OPENCL_EVERYTHING" in os.environ


def comparison(precision):
    """Sums are in 32 bits, so in float16 an output has only the roundings of a few stores."""
    return {"terms": 64} if precision == "fp32" else {"terms": 1, "precision": "float16"}


def settings(storage, precision, **more):
    own = {"storage": storage, "tune": 0, **more}
    return {"device": "opencl", "cpu_fallback": False, "precision": precision, "device_options": own}


def export(paddle, case):
    program = Program(paddle)
    return program.export(", ".join(case(program)))


@pytest.mark.parametrize(("storage", "precision"), STORAGES if EVERYTHING else STORAGES[:1])
@pytest.mark.parametrize("case", CASES)
def test_kernels(paddle, spy_library, case, storage, precision):
    compare = functools.partial(assert_all_close, **comparison(precision))
    verify(export(paddle, case), compare, settings(storage, precision, library=str(spy_library)))


UNDER_OCLGRIND = """
import sys
from oracle import assert_all_close, read_runs
import sampan
for folder in sys.argv[1:]:
    (run,) = read_runs(folder)
    assert_all_close(run.on(sampan.load(folder, **{settings})), run.outputs, **{comparison})
"""


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
@pytest.mark.parametrize(("storage", "precision"), STORAGES if EVERYTHING else STORAGES[-1:])
def test_oclgrind_finds_nothing(paddle, tmp_path, storage, precision):
    script = UNDER_OCLGRIND.format(settings=settings(storage, precision), comparison=comparison(precision))
    log = tmp_path / "log"
    checks = ["--check-api", "--data-races", "--uniform-writes", "--inst-counts"]
    # With buffers it also stands for a device of small work-groups.
    limits = ["--max-wgsize", "16"] if storage == "buffer" else []
    command = ["oclgrind", *checks, *limits, "--log", log, sys.executable, "-c", script]
    command += [export(paddle, case) for case in CASES]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert log.read_text() == ""
    assert done.returncode == 0, done.stderr
    sources = (Path(__file__).parents[3] / "backends" / "opencl" / "kernels").glob("*.cl")
    kernels = [file.stem for file in sources if f"void {file.stem}(" in file.read_text()]
    assert kernels
    assert [name for name in kernels if f"for kernel '{name}'" not in done.stdout] == []
