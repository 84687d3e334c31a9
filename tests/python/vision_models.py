"""Every model of `paddle.vision.models`, exported by `paddle.jit`. Slow: pytest runs it only by name."""

import shutil

import numpy as np
import pytest
from oracle import read_runs

MODELS = [
    *["LeNet", "alexnet", "googlenet", "inception_v3", "squeezenet1_0", "squeezenet1_1"],
    *[f"vgg{depth}" for depth in (11, 13, 16, 19)],
    *[f"mobilenet_{version}" for version in ("v1", "v2", "v3_small", "v3_large")],
    *[f"resnet{depth}" for depth in (18, 34, 50, 101, 152)],
    *[f"wide_resnet{depth}_2" for depth in (50, 101)],
    *[f"resnext{depth}_{groups}x4d" for depth in (50, 101, 152) for groups in (32, 64)],
    *[f"densenet{depth}" for depth in (121, 161, 169, 201, 264)],
    *[f"shufflenet_v2_{kind}" for kind in ("x0_25", "x0_33", "x0_5", "x1_0", "x1_5", "x2_0", "swish")],
]
# The others pool to a fixed size, and take any picture.
PICTURES = {
    "LeNet": [1, 28, 28],
    "alexnet": [3, 224, 224],
    "googlenet": [3, 224, 224],
    "inception_v3": [3, 107, 107],
}

# With fresh statistics a deep network's maps die out or explode, and the output no longer depends on the
# picture. One pass in training mode, with no momentum, measures statistics that keep them near unit size.
SETUP = """
    self.net = paddle.vision.models.{name}()
    norms = [layer for layer in self.net.sublayers() if hasattr(layer, "_variance")]
    for norm in norms:
        norm._momentum = 0.0
        norm.weight.set_value(paddle.uniform(norm.weight.shape, min=0.3, max=0.6))
        norm.bias.set_value(paddle.uniform(norm.bias.shape, min=0.0, max=0.5))
    if norms:
        with paddle.no_grad():
            self.net(paddle.randn([4, *{picture}]))
"""


def test_the_list_is_whole(program):
    source = f"""
        from paddle.vision import models
        makers = [name for name in models.__all__ if name.islower()]
        paddle.full([1], len(set(makers) - set({MODELS})), "int64")
    """
    assert read_runs(program.export(source))[0].outputs[0] == 0


@pytest.mark.parametrize("name", MODELS)
def test_model(program, name):
    picture = PICTURES.get(name, [3, 64, 64])
    x = program.tensor([1, *picture], dynamic=[0])
    source = f"self.net({x})"
    how = {
        "setup": SETUP.format(name=name, picture=picture),
        "jit": True,
        "again": [{x: program.values([2, *picture])}],
    }

    def compare(got, want):
        for ours, theirs in zip(got, want, strict=True):
            # The scores must differ between pictures by far more than is allowed here.
            allowed = 1e-4 * np.abs(theirs).max()
            assert len(theirs) == 1 or np.abs(theirs[0] - theirs[1]).max() > 100 * allowed
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed, strict=True)

    program.check(source, compare=compare, **how)
    shutil.rmtree(program.export(source, **how))  # together they would take 10 GB
