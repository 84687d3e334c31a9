"""Elementwise arithmetic with broadcasting, activations, casts and reductions."""

import numpy as np
import pytest
from oracle import DTYPES, FLOATS, INTEGERS, NUMBERS, scan
from oracle.maps import draw_layout, feature_map

# Each activation, and the ranges of its parameters.
ACTIVATIONS = {
    "relu": {},
    "relu6": {},
    "sigmoid": {},
    "tanh": {},
    "silu": {},
    "swish": {},
    "mish": {},
    "hardswish": {},
    "gelu": {},
    "hardsigmoid": {"slope": (0.1, 0.3), "offset": (0.3, 0.7)},
    "hardtanh": {"min": (-2, 0), "max": (0.5, 2)},
    "leaky_relu": {"negative_slope": (-0.5, 1.5)},
    "elu": {"alpha": (0.5, 2)},
    "softplus": {"beta": (0.5, 2), "threshold": (2, 20)},
}
# Each function, and the range of its argument.
FUNCTIONS = {
    "exp": (-20, 20),
    "log": (0.001, 100),
    "sqrt": (0, 100),
    "rsqrt": (0.001, 100),
    "reciprocal": (-5, 5),
    "square": (-5, 5),
    "abs": (-5, 5),
    "erf": (-5, 5),
    "sin": (-20, 20),
    "cos": (-20, 20),
    "floor": (-5, 5),
}
COMPARISONS = ["equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal"]


def draw_row_shape(s):
    """Any small shape, or one whose last axis fills some vectors and part of another."""
    return s.shape(empty=True) if s.bool() else [*s.shape(0, 2), s.pick(16, 37, 130)]


def draw_pair(s, dtype, **second):
    shape = draw_row_shape(s)
    shapes = s.permutation([s.pick(shape, s.broadcastable(shape)), s.broadcastable(shape)])
    return s.tensor(shapes[0], dtype), s.operand(shapes[1], dtype, **second)


@scan(examples=4, name=ACTIVATIONS)
def test_activation(s, name):
    x = s.tensor(draw_row_shape(s), s.pick(*FLOATS), scale=s.pick(3, 1, 30))
    parameters = {key: s.float(*span) for key, span in ACTIVATIONS[name].items()}
    if name == "gelu":
        parameters["approximate"] = s.bool()
    # Paddle keeps the parameters as float32 whatever the data is.
    s.check(f"F.{name}({x}, **{parameters})", precision="float32", everywhere=True)


@scan(examples=3, name=FUNCTIONS)
def test_function(s, name):
    low, high = FUNCTIONS[name]
    x = s.tensor(draw_row_shape(s), s.pick(*FLOATS), low=low, high=high)
    s.check(f"paddle.{name}({x})", everywhere=True)


def test_activations_far_from_zero(program):
    """An approximation by polynomials must neither overflow nor leave its asymptote."""
    sizes = np.array([0, 1e-30, 1e-6, 9, 17, 87, 89, 104, 1e4, 1e30], "float32")
    x = program.tensor(np.concatenate([sizes, -sizes]))
    calls = [f"F.{name}({x})" for name in ["sigmoid", "tanh", "silu", "gelu", "hardswish", "softmax"]]

    def compare(got, want):
        np.testing.assert_allclose(got, want, rtol=2e-6, atol=2e-6)

    program.check(", ".join([*calls, f"paddle.erf({x})"]), compare=compare, everywhere=True)


@scan(examples=10, name=["add", "subtract", "multiply", "maximum", "minimum"])
def test_binary(s, name):
    x, y = draw_pair(s, s.pick("float32", *NUMBERS))
    s.check(f"paddle.{name}({x}, {y})", everywhere=True)


@scan(name=["divide", "floor_divide", "remainder"])
def test_division(s, name):
    dtype = s.pick(*(INTEGERS if name == "floor_divide" else NUMBERS))
    x, y = draw_pair(s, dtype, **s.pick({"low": 1, "high": 5}, {"low": -5, "high": -1}))
    s.check(f"paddle.{name}({x}, {y})")


@scan()
def test_power(s):
    shape, dtype = s.shape(), s.pick(*FLOATS)
    x = s.tensor(shape, dtype, low=0.1, high=4)
    exponent = s.operand(s.broadcastable(shape), dtype) if s.bool() else s.pick(2.0, 0.5, -1.0, 3.0, 0.0, 1.5)
    s.check(f"paddle.pow({x}, {exponent})", terms=4)


@scan(examples=3, name=COMPARISONS)
def test_comparison(s, name):
    x, y = draw_pair(s, s.pick(*INTEGERS, *FLOATS))
    s.check(f"paddle.{name}({x}, {y})")


@scan(examples=3, name=["logical_and", "logical_or", "logical_xor"])
def test_logic(s, name):
    x, y = draw_pair(s, s.pick("bool", "int32", "float32"))
    s.check(f"paddle.{name}({x}, {y}), paddle.logical_not({x})")


@scan(examples=10, dialects=["legacy"], name=["add", "sub", "mul", "div", "max", "min"])
def test_broadcast_from_an_axis(s, name):
    shape = s.shape(1, 4)
    axis = s.int(0, len(shape) - 1)
    part = [s.pick(size, size, 1) for size in shape[axis : s.int(axis + 1, len(shape))]]
    x, y = s.permutation([s.tensor(shape, low=0.5), s.operand(part, low=0.5)])
    s.check_op(f"elementwise_{name}", {"X": x, "Y": y}, attrs={"axis": axis})


@scan(examples=10)
def test_scale(s):
    x = s.tensor(draw_row_shape(s), s.pick(*NUMBERS))
    s.check(
        f"paddle.scale({x}, {s.float(-3, 3)}, {s.float(-3, 3)}, {s.bool()})", precision="float32", terms=4
    )


@scan()
def test_clip(s):
    x = s.tensor(draw_row_shape(s), s.pick(*NUMBERS))
    low = s.pick(-1, None, "tensor")
    low = s.tensor([1], x.dtype, low=-2, high=0, dynamic=[]) if low == "tensor" else low
    s.check(f"paddle.clip({x}, {low}, {s.pick(1, None)})", precision="float32")


@scan()
def test_prelu(s):
    rank, channels = s.int(1, 3), s.pick(1, 3, 17)
    layout = draw_layout(s, rank)
    x = feature_map(s, layout, s.int(1, 2), channels, s.ints(rank, 1, 4))
    s.check(f"F.prelu({x}, {s.weight([s.pick(channels, 1)])}, {layout!r})")


@scan(examples=12)
def test_cast(s):
    source, target = (s.pick(*DTYPES, "uint8", "float16") for _ in range(2))
    x = s.tensor(s.shape(empty=True), source, low=0 if "uint8" in (source, target) else -99, high=99)
    s.check(f"paddle.cast({x}, {target!r})")


@scan()
def test_where(s):
    shape, dtype = s.shape(1), s.pick(*NUMBERS)
    mask = s.tensor(s.pick(shape, s.broadcastable(shape)), "bool")
    s.check(f"paddle.where({mask}, {s.tensor(shape, dtype)}, {s.operand(s.broadcastable(shape), dtype)})")


@scan(examples=3)
def test_add_n(s):
    shape, dtype = s.shape(), s.pick(*NUMBERS)
    s.check(f"paddle.add_n({[s.tensor(shape, dtype, dynamic=[]) for _ in range(s.int(1, 4))]})", terms=4)


@scan(examples=10, name=["sum", "mean", "max", "min", "prod", "any", "all"])
def test_reduce(s, name):
    dtypes = {"any": ["bool"], "all": ["bool"], "mean": FLOATS, "sum": DTYPES}.get(name, NUMBERS)
    shape = s.shape() if name == "prod" or s.bool() else [*s.shape(0, 3), s.pick(16, 37)]
    x = s.tensor(shape, s.pick(*dtypes), **({"low": -2, "high": 2} if name == "prod" else {}))
    axes = s.axes(x.rank) if x.rank and not s.rarely() else None
    kept = x.array.sum(axis=axes and tuple(axes)).size
    s.check(f"paddle.{name}({x}, {axes}, keepdim={s.bool()})", terms=x.array.size // kept)


@scan(name=["argmax", "argmin"])
def test_arg_extreme(s, name):
    """Integers tie often, and the first place must win."""
    x = s.tensor([*s.shape(0, 3), s.pick(1, 5, 37)], s.pick(*NUMBERS))
    axis = None if s.rarely() else s.axis(x.rank)
    s.check(f"paddle.{name}({x}, {axis}, {s.bool()}, {s.pick('int64', 'int32')!r})")


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_nan_is_never_the_extreme(program, name, dtype):
    rows = program.values([5, 37], dtype)
    rows[0, 0] = rows[1, :20] = rows[2, 5] = rows[3, -1] = rows[4] = np.nan
    x = program.tensor(rows)
    program.check(f"paddle.{name}({x}, 1), paddle.{name}({x}, 0)", everywhere=True)
