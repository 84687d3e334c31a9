"""Losses, layers and optimizers against Paddle's eager mode."""

import hashlib
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sampan
import training_cases
from oracle import assert_close


@pytest.fixture(scope="module")
def answers(pytestconfig):
    """What Paddle gives for every case, from one process, kept by the cases' text and Paddle's version."""
    python = os.environ.get("SAMPAN_PADDLE3") or pytest.skip(
        "SAMPAN_PADDLE3 does not name a Python with Paddle"
    )
    script = Path(training_cases.__file__)
    query = "import importlib.metadata as m; print(m.version('paddlepaddle'))"
    digest = hashlib.sha256(subprocess.check_output([python, "-I", "-c", query]) + script.read_bytes())
    cache = Path(os.environ.get("SAMPAN_ORACLE_CACHE") or pytestconfig.rootpath / "build" / "oracle")
    file = cache / f"training-{digest.hexdigest()[:16]}.npz"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = cache / f"draft-{os.getpid()}.npz"
        environment = {k: v for k, v in os.environ.items() if k != "LD_PRELOAD"} | {"OMP_NUM_THREADS": "1"}
        subprocess.run([python, "-I", script, draft], env=environment, check=True)
        draft.replace(file)
    with np.load(file) as stored:
        yield stored


@pytest.mark.parametrize("name", training_cases.CASES)
def test_agrees_with_paddle(answers, name):
    results = training_cases.CASES[name](sampan)
    assert len(results) == sum(key.startswith(f"{name}:") for key in answers)
    for i, result in enumerate(results):
        # No sum in a case has many more terms than this.
        assert_close(result, answers[f"{name}:{i}"], terms=100, what=f"result {i}")


def test_mobilenet_trains_alike_in_both_layouts_and_in_paddle(answers):
    first, last = (training_cases.train_mobilenet(sampan, layout) for layout in ("NCHW", "NHWC"))
    assert first[-1] < 0.9 * first[0]
    np.testing.assert_allclose(first, last, rtol=1e-5)
    np.testing.assert_allclose(first, answers["mobilenet"], rtol=1e-3)
