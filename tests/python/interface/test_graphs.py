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


def test_a_channel_shuffle_needs_no_transpose(program, command):
    x, first, second = (
        program.tensor([1, 8, 5, 6]),
        program.weight([8, 8, 1, 1]),
        program.weight([3, 4, 1, 1]),
    )
    source = f"""
        y = F.conv2d({x}.reshape([-1, 8, 5, 6]), {first})
        y = y.reshape([-1, 2, 4, 5, 6]).transpose([0, 2, 1, 3, 4]).reshape([-1, 8, 5, 6])
        F.conv2d(y.split(2, 1)[1], {second})
    """
    ops = [
        line.partition(" = ")[2]
        for line in command("inspect", program.export(source), "--graph").splitlines()
    ]
    between = ops[next(i for i, op in enumerate(ops) if "8>8" in op) + 1 :][:2]
    assert between[0].startswith("gather")
    assert "4>3" in between[1]
