"""Losses, layers and optimizers against Paddle's eager mode."""

import numpy as np
import pytest
import sampan
import training_cases
from oracle import assert_close


@pytest.fixture(scope="module")
def answers(paddle_script):
    with np.load(paddle_script(training_cases.__file__)) as stored:
        yield stored


@pytest.mark.parametrize("name", training_cases.CASES)
def test_agrees_with_paddle(answers, name):
    results = training_cases.CASES[name](sampan)
    assert len(results) == sum(key.startswith(f"{name}:") for key in answers)
    for i, result in enumerate(results):
        # No sum in a case has many more terms than this.
        assert_close(result, answers[f"{name}:{i}"], terms=100, what=f"result {i}")


def test_mobilenet_trains_alike_in_both_layouts():
    first, last = (training_cases.train_mobilenet(sampan, layout, "ReLU") for layout in ("NCHW", "NHWC"))
    assert first[-1] < 0.2 * first[0]
    np.testing.assert_allclose(first, last, rtol=1e-5)


def test_mobilenet_trains_as_in_paddle(answers):
    """With a smooth activation: at ReLU's corner, Paddle's own rounding moves its losses from CPU to CPU."""
    losses = training_cases.train_mobilenet(sampan, "NCHW", "Silu")
    assert (np.diff(losses) < 0).all()
    np.testing.assert_allclose(losses, answers["mobilenet"], rtol=1e-4)
