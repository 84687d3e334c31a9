"""That rewrites take place, as `sampan inspect --graph` shows. The scan checks their answers."""

import numpy as np


def test_a_projection_of_the_input_leaves_the_loop(program, command):
    x, n, w = program.tensor([3, 8]), program.tensor(np.array([2])), program.weight([8, 8])
    source = f"""
        y = {x} + 1
        for _ in range({n}):
            y = paddle.tanh(y + {x} @ {w})
        y
    """
    before, body = command("inspect", program.export(source, jit=True), "--graph").split(" = while(")
    assert "linear" in before
    assert "linear" not in body
