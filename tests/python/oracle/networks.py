"""Random convolutional networks, made of the layers that the passes rewrite.

Weights are scaled so that every map stays near unit size, which the comparison relies on.
"""

import dataclasses

from .maps import draw_layout

# Below, at and above the widths of vectors and tiles.
CHANNELS = [8, 1, 3, 17, 24, 40, 72, 130, 16, 32]
ACTIVATIONS = [
    "F.relu({})",
    "F.hardswish({})",
    "F.relu6({} * 3)",
    "F.hardsigmoid({})",
    "F.hardsigmoid({}, 0.2, 0.5)",
    "F.sigmoid({})",
    "F.silu({})",
    "F.leaky_relu({}, 0.1)",
    "F.gelu({})",
    "F.gelu({}, True)",
    "paddle.tanh({})",
    "paddle.clip({}, -0.5, 1.5)",
    # As older exporters spell hard swish and swish.
    "{0} * F.relu6({0} + 3) / 6",
    "{0} * paddle.clip({0} + 3, 0, 6) / 6",
    "{0} * F.hardsigmoid({0})",
    "F.sigmoid({0}) * {0}",
]


@dataclasses.dataclass(frozen=True)
class Map:
    name: str
    channels: int
    sizes: tuple

    def __repr__(self):
        return self.name


class Network:
    """Each method adds layers after a map, and returns their result."""

    def __init__(self, s, sizes, channels=CHANNELS, batch=None):
        self.s = s
        self.layout = draw_layout(s, 2)
        self.axis = self.layout.index("C")
        self.terms = 1
        self._widths = channels
        self._batch = s.pick(1, 1, 2, 3) if batch is None else batch
        self._dynamic = s.bool()
        self._stride = 1
        self._lines, self._maps, self._inputs = [], [], []
        self.input = self.new_input(self.width(), sizes)

    def width(self):
        return self.s.pick(*self._widths)

    def shape(self, batch, channels, sizes):
        return [batch, channels, *sizes] if self.axis == 1 else [batch, *sizes, channels]

    def new_input(self, channels, sizes):
        open_axes = [axis for axis in range(4) if axis != self.axis and self._dynamic]
        x = self.s.tensor(self.shape(self._batch, channels, sizes), dynamic=open_axes)
        self._inputs.append((x, Map(x.name, channels, tuple(sizes))))
        return self._inputs[-1][1]

    def add(self, code, like, **changes):
        result = dataclasses.replace(like, name=f"y{len(self._maps)}", **changes)
        self._lines.append(f"{result} = {code}")
        self._maps.append(result)
        self.terms += 2
        return result

    def call(self, function, *arguments):
        return f"F.{function}({', '.join(map(str, arguments))}, data_format={self.layout!r})"

    def conv(self, x, channels=None, taps=(1, 1), stride=(1, 1), groups=1, dilation=1, padding=None):
        """By default the padding keeps the size, but for the stride."""
        s, channels = self.s, channels or self.width()
        reaches = [dilation * (k - 1) for k in taps]
        if padding is None:
            padding = [side for reach in reaches for side in (reach // 2, reach - reach // 2)]
        spans = zip(x.sizes, reaches, stride, padding[::2], padding[1::2], strict=True)
        sizes = tuple((n + before + after - reach - 1) // step + 1 for n, reach, step, before, after in spans)
        length = x.channels // groups * taps[0] * taps[1]
        w = s.weight([channels, x.channels // groups, *taps], scale=length**-0.5)
        bias = s.weight([channels], scale=0.5) if s.bool() else None
        self.terms += length
        self._stride *= max(stride)
        code = self.call("conv2d", x, w, bias, list(stride), padding, dilation, groups)
        return self.add(code, x, channels=channels, sizes=sizes)

    def draw_stride(self):
        return self.s.pick((1, 1), (1, 1), (1, 1), (2, 2), (2, 2), (2, 1), (1, 2))

    def draw_padding(self, x, taps):
        """None, or uneven padding if the map can bear it."""
        fits = all(n >= k for n, k in zip(x.sizes, taps, strict=True))
        return self.s.ints(4, 0, 2) if fits and self.s.rarely() else None

    def pointwise(self, x):
        return self.conv(x, stride=(2, 2) if self.s.rarely() else (1, 1))

    def conv3x3(self, x):
        return self.conv(x, taps=(3, 3), stride=self.draw_stride(), padding=self.draw_padding(x, (3, 3)))

    def any_conv(self, x):
        groups = self.s.pick(*[g for g in (1, 2, 3, 4) if x.channels % g == 0])
        taps = self.s.pick((5, 5), (1, 3), (3, 1), (2, 2), (3, 3), (7, 7), (1, 1))
        channels = -(-self.width() // groups) * groups
        return self.conv(x, channels, taps, self.draw_stride(), groups, self.s.pick(1, 1, 2))

    def depthwise(self, x, stride=None):
        taps = self.s.pick((3, 3), (3, 3), (5, 5), (5, 5), (7, 7), (1, 3), (1, 1))
        padding = None if stride else self.draw_padding(x, taps)
        dilation = 2 if padding is None and self.s.rarely() else 1
        channels = x.channels * (
            self.s.pick(2, 3, 9) if not stride and x.channels < 20 and self.s.rarely() else 1
        )
        return self.conv(x, channels, taps, stride or self.draw_stride(), x.channels, dilation, padding)

    def transposed(self, x, channels=None):
        """Doubles the size."""
        s, (k, pad) = self.s, self.s.pick((2, 0), (2, 0), (4, 1), (3, 1))
        groups = x.channels if not channels and s.rarely() else 1
        channels = groups if groups > 1 else channels or self.width()
        length = x.channels // groups * k * k // 4
        w = s.weight([x.channels, channels // groups, k, k], scale=length**-0.5)
        bias = s.weight([channels], scale=0.5) if s.bool() else None
        self.terms += length
        code = self.call(
            "conv2d_transpose", x, w, bias, 2, pad, f"output_padding={k % 2}", f"groups={groups}"
        )
        return self.add(code, x, channels=channels, sizes=tuple(2 * n for n in x.sizes))

    def batch_norm(self, x):
        mean, bias = (self.s.weight([x.channels], scale=0.5) for _ in range(2))
        variance, scale = self.s.weight([x.channels], low=0.5, high=2), self.s.weight([x.channels])
        return self.add(self.call("batch_norm", x, mean, variance, scale, bias), x)

    def affine(self, x):
        """One step by a number, a one-element weight or a weight for each channel, on either side."""
        s, sign = self.s, self.s.pick("*", "+", "-", "/")
        spread = {"low": 0.6, "high": 1.6} if sign == "/" else {"low": -1.3, "high": 1.3}
        per_channel = self.shape(1, x.channels, (1, 1))
        shape = s.pick(None, [1], per_channel, per_channel[1 if self.axis == 1 else 3 :])
        other = s.pick(0.75, -1.25) if shape is None else s.weight(shape, **spread)
        return self.add(f"{other} {sign} {x}" if sign != "/" and s.rarely() else f"{x} {sign} {other}", x)

    def activation(self, x):
        if self.s.int(0, len(ACTIVATIONS)) == len(ACTIVATIONS):
            return self.add(self.call("prelu", x, self.s.weight([x.channels], scale=0.5)), x)
        return self.add(self.s.pick(*ACTIVATIONS).format(x), x)

    def epilogue(self, x, most=3):
        for _ in range(self.s.int(0, most)):
            x = self.s.pick(self.batch_norm, self.activation, self.affine)(x)
        return x

    def merge(self, x, y):
        first, second = self.s.permutation([x, y])
        return self.add(f"{first} {self.s.pick('+', '+', '+', '-')} {second}", x)

    def residual(self, x):
        """ResNet's and MobileNet's blocks, with the sum before or after an activation."""
        y = self.epilogue(self.conv(x), 2) if self.s.bool() else x
        if self.s.bool():
            y = self.epilogue(self.depthwise(y, stride=(1, 1)), 2)
        y = self.epilogue(self.conv(y, x.channels, self.s.pick((1, 1), (3, 3))), 2)
        shortcut = self.conv(x, x.channels) if self.s.rarely() else x
        return self.epilogue(self.merge(y, shortcut), 1)

    def separable(self, x):
        return self.epilogue(self.conv(self.epilogue(self.depthwise(x))))

    def inverted(self, x):
        return self.separable(self.epilogue(self.conv(x), 2))

    def global_pool(self, x):
        spatial = [2, 3] if self.axis == 1 else [1, 2]
        code = self.s.pick(self.call("adaptive_avg_pool2d", x, 1), f"{x}.mean({spatial}, keepdim=True)")
        self.terms += max(x.sizes)
        return self.add(code, x, sizes=(1, 1))

    def squeeze_excite(self, x):
        gate = self.global_pool(x)
        if self.s.pick(True, True, False):
            gate = self.conv(gate, max(1, x.channels // 4))
            gate = self.add(f"F.relu({gate})", gate)
        gate = self.conv(gate, x.channels)
        gate = self.add(f"F.{self.s.pick('hardsigmoid', 'sigmoid')}({gate})", gate)
        y = self.add("{} * {}".format(*self.s.permutation([x, gate])), x)
        return self.merge(x, y) if self.s.rarely() else y

    def spatial_gate(self, x):
        """CBAM's attention: each pixel's mean and largest channel decide how much of it passes."""
        folds = [f"{x}.{fold}({self.axis}, keepdim=True)" for fold in ("mean", "max")]
        gate = self.conv(self.join([self.add(fold, x, channels=1) for fold in folds]), 1, (3, 3))
        self.terms += x.channels
        return self.add(f"{x} * F.sigmoid({gate})", x)

    def pool(self, x):
        k, step, pad = self.s.pick((3, 2, 1), (2, 2, 0), (3, 1, 1), (5, 1, 2))
        if min(x.sizes) + 2 * pad < k:
            return x
        self._stride *= step
        options = self.s.pick([], ["exclusive=True"], ["exclusive=False"])
        code = self.call("avg_pool2d" if options else "max_pool2d", x, k, step, pad, *options)
        return self.add(code, x, sizes=tuple((n + 2 * pad - k) // step + 1 for n in x.sizes))

    def resize(self, x, like=None, factor=None):
        """To the size of `like`, or by a factor."""
        if factor:
            target, sizes = f"scale_factor={factor}", tuple(factor * n for n in x.sizes)
        else:
            computed = f"paddle.shape({like})[{'2:4' if self.axis == 1 else '1:3'}]"
            target, sizes = f"size={computed if self._dynamic else list(like.sizes)}", like.sizes
        mode = self.s.pick("'nearest'", "'nearest'", "'bilinear'", "'bilinear', align_corners=True")
        self.terms += 4 * max(x.sizes)
        return self.add(self.call("interpolate", x, target, f"mode={mode}"), x, sizes=sizes)

    def pyramid(self, x):
        """A coarser map, brought back to the size of `x` and added to it or joined with it."""
        coarse = self.epilogue(self.conv(x, x.channels, self.s.pick((1, 1), (3, 3)), (2, 2)), 1)
        doubles = all(n % 2 == 0 for n in x.sizes) and self.s.pick(True, True, False)
        back = self.resize(coarse, x, 2 if doubles else None)
        lateral = self.conv(x, x.channels) if self.s.bool() else x
        return self.merge(lateral, back) if self.s.pick(True, True, False) else self.join([back, lateral])

    def join(self, parts):
        return self.add(
            f"paddle.concat({parts}, {self.axis})", parts[0], channels=sum(p.channels for p in parts)
        )

    def concat(self, x):
        """Branches from `x` or from each other, some of them twice."""
        parts = [x]
        for _ in range(self.s.int(1, 3)):
            source = self.s.pick(x, parts[-1])
            match self.s.pick("conv", "depthwise", "activation", "same"):
                case "conv":
                    source = self.epilogue(self.conv(source, taps=self.s.pick((1, 1), (3, 3))), 2)
                case "depthwise":
                    source = self.depthwise(source, stride=(1, 1))
                case "activation":
                    source = self.activation(source)
            parts.append(source)
        return self.join(self.s.permutation(parts[self.s.int(0, 1) :]))

    def shuffle(self, x):
        """ShuffleNet's unit: half of the channels pass a convolution, and the halves interleave."""
        if x.channels % 2:
            return x
        half = x.channels // 2
        kept, changed = (self.add(f"{x}.split(2, {self.axis})[{i}]", x, channels=half) for i in range(2))
        y = self.join([kept, self.epilogue(self.conv(changed, half), 1)])
        if self._dynamic:
            return y
        parts, order = [2, half], [0, 2, 1, 3, 4] if self.axis == 1 else [0, 1, 2, 4, 3]
        apart = [-1, *parts, *x.sizes] if self.axis == 1 else [-1, *x.sizes, *parts]
        return self.add(
            f"{y}.reshape({apart}).transpose({order}).reshape({self.shape(-1, x.channels, x.sizes)})", y
        )

    def pad(self, x):
        left, right, top, bottom = amounts = self.s.ints(4, 0, 2)
        mode = self.s.pick("'constant'", "'constant'", "'constant', 0.5", "'replicate'")
        sizes = (x.sizes[0] + top + bottom, x.sizes[1] + left + right)
        return self.add(self.call("pad", x, amounts, mode), x, sizes=sizes)

    def check(self, *outputs):
        """Some inner maps become outputs or get a second reader, and must survive every rewrite.

        A network with open sizes runs on larger inputs as well.
        """
        s, outputs = self.s, list(map(str, outputs))
        while self._maps and len(outputs) < 4 and s.pick(False, False, True):
            outputs.append(s.pick("{}", "paddle.abs({})").format(s.pick(*self._maps)))
        again = []
        if self._dynamic:
            # Growing by whole strides keeps the sizes of branches equal.
            growth = self._stride if self._stride <= 8 else 0
            shapes = {x: self.shape(1, m.channels, [n + growth for n in m.sizes]) for x, m in self._inputs}
            again.append({x: s.values(shape) for x, shape in shapes.items()})
        source = "\n".join([*self._lines, ", ".join(outputs)])
        s.check(source, terms=self.terms, again=again, everywhere=True)
