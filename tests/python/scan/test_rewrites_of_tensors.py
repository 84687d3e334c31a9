"""Random graphs with no network's shape: transposes to sink, and elementwise ops to chain.

Sizes of 1 are common and are often declared dynamic, so that a broadcast shows only when the model runs.
"""

import dataclasses

from oracle import scan

UNARY = ["F.relu", "paddle.tanh", "F.sigmoid", "paddle.abs", "F.hardswish", "paddle.sin", "paddle.erf", "-"]
BINARY = [
    "{} + {}",
    "{} - {}",
    "{} * {}",
    "{} / (paddle.abs({}) + 1)",
    "paddle.maximum({}, {})",
    "paddle.minimum({}, {})",
]


@dataclasses.dataclass
class Value:
    name: str
    shape: list

    def __repr__(self):
        return self.name


class Soup:
    """Each step takes a value, and gives the code and the shape of another."""

    def __init__(self, s):
        self.s = s
        x = s.tensor([s.pick(3, 1, 2, 5, 17) for _ in range(s.pick(4, 4, 3, 2))])
        self.values, self.lines = [Value(x.name, x.shape)], []

    def grow(self, steps, count):
        for _ in range(count):
            x = self.s.pick(*self.values) if self.s.rarely() else self.values[-1]
            code, shape = getattr(self, self.s.pick(*steps))(
                x, list(x.shape), self.s.int(0, len(x.shape) - 1)
            )
            self.values.append(Value(f"y{len(self.lines)}", shape))
            self.lines.append(f"{self.values[-1]} = {code}")

    def check(self):
        outputs = [self.values[-1], *[self.s.pick(*self.values) for _ in range(self.s.int(0, 1))]]
        self.s.check("\n".join([*self.lines, str(outputs)]), terms=32 * len(self.lines), everywhere=True)

    def transpose(self, x, shape, _):
        order = self.s.permutation(range(len(shape)))
        return f"{x}.transpose({order})", [shape[axis] for axis in order]

    def unary(self, x, shape, _):
        return f"{self.s.pick(*UNARY)}({x})", shape

    def scale(self, x, shape, _):
        return f"paddle.scale({x}, {self.s.pick(0.5, -1.0, 1.0, 0.0)}, {self.s.pick(0.0, 0.25)})", shape

    def operand(self, shape):
        """An earlier value of this shape, or a new one that broadcasts to it, perhaps through a transpose."""
        match self.s.pick("new", "earlier", "transposed"):
            case "earlier":
                return self.s.pick(*[value for value in self.values if value.shape == shape])
            case "transposed":
                order = self.s.permutation(range(len(shape)))
                sizes = [self.s.pick(shape[order.index(axis)], 1) for axis in range(len(shape))]
                return f"{self.s.operand(sizes)}.transpose({order})"
        return self.s.operand(self.s.broadcastable(shape))

    def binary(self, x, shape, _):
        return self.s.pick(*BINARY).format(*self.s.permutation([x, self.operand(shape)])), shape

    def outgrow(self, x, shape, _):
        """The other operand is the larger one."""
        shape = [2] * (len(shape) < 5 and self.s.rarely()) + [3 if size == 1 else size for size in shape]
        return self.s.pick(*BINARY).format(*self.s.permutation([x, self.s.operand(shape)])), shape

    def where(self, x, shape, _):
        mask = self.s.tensor(shape, "bool")
        return f"paddle.where({mask}, {x}, ({x} * 2).astype('float64').astype('float32'))", shape

    def reduce(self, x, shape, _):
        axes = [axis % len(shape) for axis in self.s.axes(len(shape))[:2]]
        keep = len(axes) == len(shape) or self.s.bool()
        result = [1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes]
        return f"{x}.{self.s.pick('mean', 'max', 'sum', 'min')}({axes}, keepdim={keep})", result

    def softmax(self, x, shape, axis):
        return f"F.softmax({x}, {axis})", shape

    def slice(self, x, shape, axis):
        start = self.s.int(0, shape[axis] - 1)
        shape[axis] -= start
        return f"paddle.slice({x}, [{axis}], [{start}], [99])", shape

    def index(self, x, shape, axis):
        place = self.s.axis(shape[axis])
        if len(shape) == 1:
            return f"{x} + {x}[{place}]", shape
        return f"{x}[{':, ' * axis}{place}]", shape[:axis] + shape[axis + 1 :]

    def gather(self, x, shape, axis):
        places = self.s.weight([self.s.int(1, 4)], "int64", low=0, high=shape[axis] - 1)
        shape[axis] = places.shape[0]
        return f"paddle.gather({x}, {places}, {axis})", shape

    def split(self, x, shape, axis):
        parts, shape[axis] = shape[axis], 1
        return f"{x}.split({parts}, {axis})[{self.s.int(0, parts - 1)}]", shape

    def concat(self, x, shape, axis):
        other = self.s.operand([2 if a == axis else size for a, size in enumerate(shape)])
        shape[axis] += 2
        return f"paddle.concat({self.s.permutation([x, other])}, {axis})", shape

    def flatten(self, x, shape, axis):
        if axis > 0:
            shape[axis - 1 : axis + 1] = [shape[axis - 1] * shape[axis]]
        return f"{x}.flatten({max(axis - 1, 0)}, {axis})", shape

    def unsqueeze(self, x, shape, axis):
        place = axis + self.s.int(0, 1)
        if len(shape) == 5:
            return f"{x}.unsqueeze({place}).squeeze({place})", shape
        return f"{x}.unsqueeze({place})", [*shape[:place], 1, *shape[place:]]

    def pad(self, x, shape, _):
        amounts = self.s.ints(2 * len(shape), 0, 1)
        padded = [size + sum(amounts[2 * axis : 2 * axis + 2]) for axis, size in enumerate(shape)]
        return f"F.pad({x}, {amounts}, value=0.5)", padded

    def shape(self, x, shape, axis):
        return f"{x} / paddle.shape({x})[{axis}].astype('float32')", shape

    def linear(self, x, shape, _):
        width = self.s.pick(3, 1, 17)
        return f"{x} @ {self.s.weight([shape[-1], width], scale=shape[-1] ** -0.5)}", [*shape[:-1], width]


ELEMENTWISE = ["unary", "scale", "binary", "binary", "outgrow"]
ALONG_AXES = [
    *["reduce", "softmax", "slice", "index", "gather", "split", "concat"],
    *["flatten", "unsqueeze", "pad", "shape", "linear", "where"],
]


@scan(examples=4, step=[*ALONG_AXES, "binary", "outgrow"])
def test_transpose_sinks_through(s, step):
    soup = Soup(s)
    soup.grow(["transpose"], 1)
    soup.grow([step], 1)
    soup.grow(["transpose", *ELEMENTWISE], s.int(0, 2))
    soup.check()


@scan(examples=12)
def test_elementwise_chain(s):
    """Some are longer than one layer's list of steps."""
    soup = Soup(s)
    soup.grow(["linear", "reduce", "concat", "unary"], 1)
    soup.grow(ELEMENTWISE, s.pick(2, 4, 8, 16))
    soup.check()


@scan(examples=20)
def test_any_graph(s):
    soup = Soup(s)
    soup.grow([*["transpose"] * 5, *ELEMENTWISE, *ALONG_AXES], s.int(3, 9))
    soup.check()


@scan(examples=12)
def test_near_misses_of_gated_activations(s):
    """Only some of these products are a swish, a hard swish or a GELU."""
    x = s.tensor([s.pick(5, 37)], scale=2)

    def affine(value, *scales):
        return f"paddle.scale({value}, {s.pick(*scales)}, {s.pick(0.0, 0.0, scales[0])})"

    gate = s.pick(
        f"F.sigmoid({s.pick(x, affine(x, 1.702))})",
        f"F.hardsigmoid({s.pick(x, affine(x, 2.0))}, 0.2, 0.4)",
        f"paddle.clip({x} + 3, {s.pick(0, 1)}, {s.pick(6, 4)})",
        f"(paddle.erf({affine(x, 0.5**0.5, -(0.5**0.5), 0.7)}) + {s.pick(1, 1, 2)})",
    )
    factors = [s.pick(x, x, affine(x, 0.5)), s.pick(gate, affine(gate, 0.5, -2.0))]
    s.check("{} * {}".format(*s.permutation(factors)), terms=16)
