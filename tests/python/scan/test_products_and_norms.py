"""Matrix products, softmax, and batch and layer normalization."""

import math

from oracle import FLOATS, scan
from oracle.maps import draw_layout, feature_map

# Around the widths of vectors and register tiles.
LENGTHS = [1, 2, 3, 7, 16, 17, 33, 70]


def draw_product(s, dtype):
    """Two operands whose batch axes broadcast, whether each is transposed, and the inner length."""
    rows, inner, columns = (s.pick(*LENGTHS) for _ in range(3))
    batch = s.shape(0, 2, high=3)

    def operand(make, matrix):
        if s.rarely():
            return make([inner], dtype), False
        flip = s.bool()
        return make(s.broadcastable(batch) + matrix[:: -1 if flip else 1], dtype), flip

    return *operand(s.tensor, [rows, inner]), *operand(s.operand, [inner, columns]), inner


@scan(examples=24)
def test_matmul(s):
    x, flip_x, y, flip_y, inner = draw_product(s, s.pick("float32", *FLOATS))
    s.check(f"paddle.matmul({x}, {y}, {flip_x}, {flip_y})", terms=inner, everywhere=True)


@scan(dialects=["legacy"])
def test_matmul_with_alpha(s):
    rows, inner, columns = (s.pick(*LENGTHS) for _ in range(3))
    batch, flip_x, flip_y = s.shape(0, 2, high=3), s.bool(), s.bool()
    x = s.tensor(batch + ([inner, rows] if flip_x else [rows, inner]))
    y = s.operand(s.pick([], batch) + ([columns, inner] if flip_y else [inner, columns]))
    attrs = {"transpose_X": flip_x, "transpose_Y": flip_y, "alpha": s.pick(1.0, 0.125, -2.0)}
    s.check_op("matmul", {"X": x, "Y": y}, attrs=attrs, terms=inner)


@scan(dialects=["legacy"])
def test_mul_flattens(s):
    rows, inner, columns = (s.shape(1, 2) for _ in range(3))
    x = s.tensor(rows + inner, fixed=range(len(rows), 4))
    y = s.weight(s.pick(inner, [math.prod(inner)]) + columns)
    attrs = {"x_num_col_dims": len(rows), "y_num_col_dims": y.rank - len(columns)}
    s.check_op("mul", {"X": x, "Y": y}, attrs=attrs, terms=math.prod(inner))


@scan()
def test_linear(s):
    inner, columns = s.pick(*LENGTHS), s.pick(*LENGTHS)
    x = s.tensor([*s.shape(0, 3), inner], fixed=[-1])
    bias = s.weight([columns]) if s.bool() else None
    s.check(f"F.linear({x}, {s.weight([inner, columns])}, {bias})", terms=inner)


@scan(examples=10, name=["softmax", "log_softmax"])
def test_softmax(s, name):
    shape = s.shape(1, 4)
    axis = s.axis(len(shape))
    shape[axis] = s.pick(*LENGTHS)
    x = s.tensor(shape, s.pick(*FLOATS), scale=s.pick(1, 10))
    s.check(f"F.{name}({x}, {axis})", terms=shape[axis], everywhere=True)


@scan(examples=10)
def test_batch_norm(s):
    rank, channels, dtype = s.int(0, 3), s.pick(1, 3, 17), s.pick(*FLOATS)
    layout = draw_layout(s, rank) if rank else "NC"
    x = feature_map(s, layout, s.int(1, 3), channels, s.ints(rank, 1, 4), dtype)
    mean, scale, bias = (s.weight([channels], dtype) for _ in range(3))
    variance = s.weight([channels], dtype, low=0.2, high=2)
    s.check(
        f"F.batch_norm({x}, {mean}, {variance}, {scale}, {bias}, epsilon={s.pick(1e-5, 1e-3)}, "
        f"data_format={layout!r})",
        terms=4,
    )


@scan(examples=10)
def test_layer_norm(s):
    # Paddle's variance is E[x²] - E[x]², which loses its digits where a few values lie close together.
    inner = [*s.shape(0, 1), s.pick(7, 16, 17, 33, 70)]
    dtype, size = s.pick(*FLOATS), math.prod(inner)
    x = s.tensor(s.shape(1, 2) + inner, dtype, fixed=range(-len(inner), 0))
    scale, bias = (s.weight([size], dtype) if s.bool() else None for _ in range(2))
    s.check(f"F.layer_norm({x}, {inner}, {scale}, {bias}, {s.pick(1e-5, 1e-3)})", terms=size, everywhere=True)


@scan(mode=["upscale_in_train", "downscale_in_infer"], examples=3)
def test_dropout(s, mode):
    s.check(f"F.dropout({s.tensor(s.shape(1))}, {s.float(0.1, 0.9)}, training=False, mode={mode!r})")
