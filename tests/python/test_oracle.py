"""The scan is worth only as much as its power to fail."""

import numpy as np
import pytest
from oracle import assert_close, read_runs
from oracle.paddles import RefusedError
from oracle.scanning import Effort, explore

RIGHT = np.array([1, -2, np.nan, np.inf], "float32")
QUICK = Effort(factor=1, seed=0, shrink_seconds=600)


@pytest.mark.parametrize(
    "wrong",
    [
        RIGHT * np.float32(1 + 1e-5),
        RIGHT.astype("float64"),
        RIGHT[None],
        np.array([1, -2, 0, np.inf], "float32"),
        np.array([1, -2, np.nan, 3e38], "float32"),
        np.array([np.nan, -2, np.nan, np.inf], "float32"),
    ],
)
def test_comparison_sees_a_difference(wrong):
    assert_close(RIGHT * np.float32(1 + 2e-7), RIGHT)
    with pytest.raises(AssertionError):
        assert_close(wrong, RIGHT)


def test_worker_outlives_a_crash(program):
    x = program.tensor([3])
    with pytest.raises(RefusedError, match="died"):
        program.export("import os\nos.kill(os.getpid(), 9)")
    assert_close(read_runs(program.export(f"-{x}"))[0].outputs[0], -x.array)


def test_case_that_paddle_refuses_fails(paddle):
    with pytest.raises(pytest.fail.Exception, match=r"Paddle refused .*no_such_op"):
        explore(lambda s: s.check(f"paddle.no_such_op({s.int(0, 99)})"), paddle, QUICK, 4, "refused")


def test_failure_is_shrunk_and_described(paddle):
    def compare(got, _):
        assert got[0].size < 3

    def case(s):
        s.check(f"F.relu({s.tensor([s.int(1, 9)], dynamic=[])})", compare=compare)

    with pytest.raises(AssertionError, match=r"(?s)x0: float32\[3\].*F.relu\(x0\).*replay.py"):
        explore(case, paddle, QUICK, 20, "shrunk")
