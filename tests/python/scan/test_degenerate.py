"""Empty and 0-d tensors, as detectors make them, flow through the long tail of ops."""

import pytest


@pytest.fixture
def dialect():
    """Paddle 2.6 refuses most of these."""
    return "pir"


@pytest.mark.parametrize(
    "source",
    [
        "paddle.tile(x0, [2, 3]), paddle.flip(x0, [0, 1]), paddle.roll(x0, 1, 0), paddle.tril(x0)",
        "paddle.repeat_interleave(x0, 2, 0), paddle.repeat_interleave(x0, 2, 1)",
        "paddle.argsort(x0, 0), paddle.sort(x0, 1), paddle.cumsum(x0, 0)",
        "paddle.nonzero(x0), paddle.masked_select(x0, x0 > 0), paddle.unique(x1)",
        "paddle.gather_nd(w0, x1.unsqueeze(1)), F.embedding(x1, w0), F.one_hot(x1, 3)",
        "paddle.scatter(w0, x1, x0), paddle.scatter_nd_add(w0, x1.unsqueeze(1), x0)",
        "paddle.index_put(w0, [x1], x0), paddle.take_along_axis(x0, x1.unsqueeze(1), 1)",
        "paddle.arange(paddle.shape(x0)[0]), paddle.numel(x0), paddle.is_empty(x0)",
        "paddle.norm(x0, 2, 0), paddle.logsumexp(x0, 1), paddle.einsum('ij,kj->ik', x0, w0)",
        "x0.reshape([-1, 2, 2]), x0.reshape([0, -1]), x0.unsqueeze(0).reshape([1, -1, 2])",
        "F.pixel_shuffle(y := x0.reshape([-1, 4, 1, 1]), 2), F.channel_shuffle(y, 2)",
        "F.group_norm(x0.reshape([-1, 2, 2, 1]), 2), F.pad(x0, [1, 0, 0, 2], value=3.0)",
    ],
)
def test_no_rows(program, source):
    program.tensor([0, 4], dynamic=[0])
    program.tensor([0], "int64", dynamic=True)
    program.weight([3, 4])
    program.check(source)


@pytest.mark.parametrize(
    "source",
    [
        "paddle.topk(x0, 1), paddle.kthvalue(x0, 1), paddle.mode(x0), paddle.median(x0)",
        "paddle.cumsum(x0, 0), paddle.cumsum(x0), paddle.cumprod(x0, 0), paddle.cummax(x0, 0)",
        "paddle.flip(x0, []), paddle.tile(x0, []), paddle.repeat_interleave(x0, 2), paddle.diagflat(x0)",
        "paddle.logsumexp(x0), paddle.numel(x0), paddle.kron(x0, x0), paddle.equal_all(x0, x0)",
        "paddle.unique(x0), paddle.masked_select(x0, x0 == x0), paddle.dist(x0, x0 * 2)",
    ],
)
def test_no_axes(program, source):
    program.tensor([])
    program.check(source)
