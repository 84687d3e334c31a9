"""The fixtures and options of the Python tests. docs/testing.md describes the settings."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest
import sampan
from oracle import Program
from oracle.paddles import PYTHONS, Paddle, run_script
from oracle.scanning import Effort


def pytest_addoption(parser):
    add = parser.getgroup("scan", "the scan against Paddle").addoption
    add("--scan-factor", type=float, default=1, help="multiplies each case's number of examples")
    add("--scan-seed", type=int, default=0, help="other examples; those that pass are not kept")
    add("--scan-shrink", type=float, default=5, help="seconds to spend on shrinking a failure")


def setting(name, meaning):
    """An environment variable's value. Without it, the test is skipped."""
    if not os.environ.get(name):
        pytest.skip(f"{name} does not name {meaning}")
    return os.environ[name]


@pytest.fixture(autouse=True)
def seeded():
    """Random tensors, first weights and shuffled batches owe nothing to chance or to the tests before."""
    sampan.seed(0)
    np.random.seed(0)


@pytest.fixture(scope="session")
def effort(pytestconfig):
    return Effort(*(pytestconfig.getoption(f"scan_{n}") for n in ("factor", "seed", "shrink")))


@pytest.fixture(scope="session")
def paddles():
    """The installations in use, by dialect."""
    started = {}
    yield started
    for installation in started.values():
        installation.close()


@pytest.fixture(params=list(PYTHONS))
def dialect(request):
    return request.param


@pytest.fixture(scope="session")
def oracle_cache(pytestconfig):
    return Path(os.environ.get("SAMPAN_ORACLE_CACHE") or pytestconfig.rootpath / "build" / "oracle").resolve()


@pytest.fixture
def paddle(dialect, paddles, oracle_cache):
    if dialect not in paddles:
        python = setting(PYTHONS[dialect], "a Python that has Paddle")
        paddles[dialect] = Paddle(dialect, python, oracle_cache)
    return paddles[dialect]


@pytest.fixture(scope="session")
def paddle_script(oracle_cache):
    """Runs a script under Paddle 3 with bytes for its input, and gives the .npz file that it writes."""
    python = setting(PYTHONS["pir"], "a Python that has Paddle")
    return functools.partial(run_script, python, oracle_cache)


@pytest.fixture
def program(paddle):
    return Program(paddle)


@pytest.fixture(scope="session")
def shared():
    return Path(setting("SAMPAN_SHARED", "the folder of shared test data"))


@pytest.fixture(scope="session")
def corpus():
    return Path(setting("SAMPAN_CORPUS", "a folder of models with Paddle's outputs"))
