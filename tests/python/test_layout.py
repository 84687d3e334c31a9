"""What a model's data format costs, and what the user is told about a wrong one."""

import json
import subprocess
import sys

import pytest
import sampan

HINT = "data format|NCHW|NHWC"


def transposes_run(folder):
    report = subprocess.check_output([sys.executable, "-m", "sampan", "inspect", folder, "--json"])
    return json.loads(report)["ops_run"].get("transpose", 0)


def small_network(program, layout):
    """One of each kind of op that has a data format."""
    x = program.tensor([1, 3, 12, 16] if layout == "NCHW" else [1, 12, 16, 3], dynamic=[0])

    def w(*shape):
        return program.weight(shape, low=0.1, high=0.3)

    return f"""
        how = dict(data_format={layout!r})
        y = F.conv2d(F.pad({x}, [1, 1, 1, 1], "reflect", **how), {w(8, 3, 3, 3)}, {w(8)}, **how)
        y = F.prelu(F.batch_norm(y, {w(8)}, {w(8)}, {w(8)}, {w(8)}, **how), {w(8)}, **how)
        z = F.conv2d(F.max_pool2d(y, 2, **how), {w(8, 1, 3, 3)}, padding=1, groups=8, **how)
        z = z * F.sigmoid(F.conv2d(F.adaptive_avg_pool2d(z, 1, **how), {w(8, 8, 1, 1)}, **how))
        y = y + F.interpolate(z, scale_factor=2, mode="bilinear", **how)
        z = F.conv2d_transpose(z, {w(8, 4, 2, 2)}, stride=2, **how)
        F.avg_pool2d(paddle.concat([y, z], {layout.index("C")}), 3, **how)
    """


@pytest.mark.parametrize(("layout", "transposes"), [("NHWC", 0), ("NCHW", 2)])
def test_layout_changes_only_at_the_ends_of_a_channels_first_model(program, layout, transposes):
    source = small_network(program, layout)
    program.check(source, terms=100)
    assert transposes_run(program.export(source)) <= transposes


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_picture_in_the_other_layout_gets_a_hint(program, layout):
    right, wrong = ([1, 3, 8, 9], [1, 8, 9, 3])[:: 1 if layout == "NCHW" else -1]
    x = program.tensor(right, dynamic=[axis for axis, name in enumerate(layout) if name != "C"])
    folder = program.export(f"F.conv2d({x}, {program.weight([4, 3, 3, 3])}, data_format={layout!r})")
    with pytest.raises(sampan.InputError, match=HINT):
        sampan.load(folder).run(program.values(wrong))


@pytest.mark.parametrize("dialect", ["pir"])  # Paddle 2 will not export it
@pytest.mark.parametrize("optimize", [True, False])
def test_channel_mismatch_at_a_convolution_gets_a_hint(program, optimize):
    """The file leaves the channels open, so only the convolution can object."""
    x, w = program.tensor([1, 3, 8, 9], dynamic=True), program.weight([4, 3, 3, 3])
    source = f"_C_ops.conv2d({x}, {w}, [1, 1], [0, 0], 'EXPLICIT', [1, 1], 1, 'NCHW')"
    with pytest.raises(sampan.InputError, match=HINT):
        sampan.load(program.export(source), optimize=optimize).run(program.values([1, 8, 9, 3]))
