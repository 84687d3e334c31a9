"""Random convolutional networks: whatever the passes fold, fuse or reorder, Paddle's outputs remain."""

import numpy as np
from oracle import assert_all_close, assert_close, read_runs, scan
from oracle.networks import ACTIVATIONS, CHANNELS, Network

CONVOLUTIONS = ["pointwise", "conv3x3", "any_conv", "depthwise", "transposed"]
BLOCKS = [
    "residual",
    "separable",
    "inverted",
    "squeeze_excite",
    "pyramid",
    "concat",
    "shuffle",
    "spatial_gate",
]
LAYERS = [*CONVOLUTIONS, *BLOCKS, "pool", "pad", "batch_norm", "affine", "activation"]


def small_network(s):
    return Network(s, [s.pick(6, 1, 2, 3, 7, 12, 19) for _ in range(2)])


@scan(kind=CONVOLUTIONS)
def test_steps_after_a_convolution(s, kind):
    net = small_network(s)
    net.check(net.epilogue(getattr(net, kind)(net.input), most=6))


@scan(examples=4, kind=[*CONVOLUTIONS, "pool"])
def test_steps_before_a_window(s, kind):
    """A bias cannot simply move past zero padding, and zeros are not neutral in a maximum."""
    net = small_network(s)
    x = net.input
    for _ in range(s.int(1, 3)):
        x = s.pick(net.affine, net.pad, net.batch_norm, net.activation, net.pointwise)(x)
    net.check(getattr(net, kind)(x))


@scan(examples=5, kind=BLOCKS)
def test_block(s, kind):
    net = small_network(s)
    x = net.epilogue(s.pick(net.pointwise, net.depthwise)(net.input), 2) if s.bool() else net.input
    x = getattr(net, kind)(x)
    net.check(s.pick(net.pointwise, net.conv3x3, net.depthwise)(x) if s.bool() else x)


@scan()
def test_second_input_joins_a_convolution(s):
    """The other operand may broadcast, or be made later than the convolution."""
    net = small_network(s)
    x = net.epilogue(net.conv(net.input, taps=s.pick((1, 1), (3, 3))), 2)
    other = net.new_input(s.pick(x.channels, x.channels, 1), net.input.sizes)
    other = s.pick(net.epilogue, net.global_pool)(other)
    first, second = s.permutation([x, other])
    net.check(net.epilogue(net.add(f"{first} {s.pick('+', '*', '-')} {second}", x), 2))


@scan(examples=4)
def test_shared_weights(s):
    """Folding into a filter or a bias must leave it as it was for its other readers."""
    net = small_network(s)
    x = net.input
    w, bias = s.weight([x.channels, x.channels, 1, 1], scale=x.channels**-0.5), s.weight([x.channels])
    net.terms += 3 * x.channels
    results = [x]
    for _ in range(3):
        results.append(net.epilogue(net.add(net.call("conv2d", s.pick(*results), w, bias), x)))
    net.check(*results[1:], f"{bias} * 2")


@scan(examples=2)
def test_many_branches_joined(s):
    """More of them than one band of layers can hold."""
    net = Network(s, s.ints(2, 1, 9), [3, 8, 1])
    net.check(net.epilogue(net.join([net.conv(net.input) for _ in range(s.pick(18, 21, 35))])))


@scan(examples=3, dialects=["pir"])
def test_long_chain(s):
    net = Network(s, [s.pick(60, 97), s.pick(120, 75)], [16, 24], batch=s.int(1, 2))
    x = net.input
    for _ in range(s.int(6, 10)):
        x = net.conv(net.activation(net.depthwise(x, stride=(1, 1))))
    net.check(x)


@scan()
def test_convolutions_along_a_line(s):
    channels = [s.pick(*CHANNELS) for _ in range(2)]
    x = s.tensor([s.int(1, 3), channels[0], s.pick(7, 2, 50)], fixed=[1])
    first = s.weight([channels[1], channels[0], 3], scale=(3 * channels[0]) ** -0.5)
    second = s.weight([channels[1], 1, 5], scale=0.4)
    source = f"""
        y = F.pad({x}, {s.ints(2, 0, 1)}, data_format="NCL")
        y = F.conv1d(y, {first}, {s.weight(channels[1:])}, padding=1)
        y = {s.pick(*ACTIVATIONS).format("y")}
        y = y + F.conv1d(y, {second}, padding=2, groups={channels[1]})
        F.{s.pick("max", "avg")}_pool1d(y, 2, {s.int(1, 2)})
    """
    s.check(source, terms=3 * channels[0] + 16, everywhere=True)


def check_any_layers(s, net, most_floats):
    x = net.input
    for _ in range(s.int(2, 6)):
        if x.channels * x.sizes[0] * x.sizes[1] < most_floats:
            x = net.epilogue(getattr(net, s.pick(*LAYERS))(x), 1)
    net.check(x)


@scan(examples=20)
def test_network(s):
    check_any_layers(s, Network(s, s.ints(2, 1, 20), [8, 3, 17, 24, 40]), 30_000)


@scan(examples=12, dialects=["pir"])
def test_network_in_bands(s):
    sizes = s.pick([96, 100], [131, 77], [400, 23], [9, 1000])
    check_any_layers(s, Network(s, sizes, [16, 17, 24, 3], batch=s.pick(1, 1, 2)), 400_000)


@scan(examples=8, dialects=["pir"])  # Paddle 2 takes no empty batch
def test_network_on_an_empty_batch(s):
    check_any_layers(s, Network(s, s.ints(2, 1, 9), [8, 3], batch=0), 30_000)


@scan(examples=3, dialects=["pir"], kind=["conv3x3", "separable", "inverted", "residual", "pyramid"])
def test_large_maps(s, kind):
    """Maps that outgrow the cache, where layers run in bands of rows and Winograd's form pays."""
    net = Network(s, [s.pick(97, 150, 200), s.pick(200, 131, 64)], [32, 16, 24, 40], batch=1)
    x = net.input
    for _ in range(s.int(1, 2)):
        x = net.epilogue(getattr(net, kind)(x), 1)
    net.check(x)


@scan(examples=4, dialects=["pir"])
def test_large_and_dilated_filters_in_a_band(s):
    net = Network(s, [s.pick(61, 90), s.pick(70, 47)], [32, 40], batch=1)
    side, dilation = s.pick((5, 1), (7, 1), (3, 2), (5, 3))
    x = net.epilogue(net.pointwise(net.input), 1)
    net.check(net.pointwise(net.epilogue(net.conv(x, taps=(side, side), dilation=dilation), 1)))


@scan(examples=4, dialects=["pir"])
def test_wide_convolutions(s):
    """Filters that outgrow the cache, on the small maps at the end of a backbone."""
    net = Network(s, s.ints(2, 4, 15), [64, 130, 256, 300], batch=s.int(1, 2))
    net.check(s.pick(net.conv3x3, net.residual, net.separable)(net.input))


@scan()
def test_classifier_head(s):
    net = small_network(s)
    x = net.global_pool(net.epilogue(net.pointwise(net.input)))
    x = net.epilogue(net.conv(x)) if s.bool() else x
    classes = net.width()
    w, bias = s.weight([x.channels, classes], scale=x.channels**-0.5), s.weight([classes])
    net.terms += x.channels
    rows = f"F.dropout({x}, 0.2, training=False, mode='downscale_in_infer').flatten(1)"
    net.check(f"F.softmax(F.linear({rows}, {w}, {bias}))")


@scan(examples=4)
def test_text_detector_head(s):
    """Levels of a pyramid joined at one size, and two transposed convolutions down to one channel."""
    net = Network(s, [4 * s.int(1, 4), 4 * s.int(1, 6)], [8, 24, 17])
    levels = [net.input]
    for _ in range(2):
        levels.append(net.conv(levels[-1], taps=(3, 3), stride=(2, 2)))
    x = net.join([net.resize(levels[2], factor=4), net.resize(levels[1], factor=2), levels[0]])
    x = net.epilogue(net.transposed(net.epilogue(net.conv(x, taps=(3, 3)))))
    net.check(f"F.sigmoid({net.transposed(x, channels=1)})")


@scan(examples=4)
def test_box_detector_head(s):
    """Maps leave the channels-last chain as rows, through reshapes and transposes."""
    net = small_network(s)
    channels, rows = net.width(), []
    for stride in (1, 2):
        x = net.epilogue(net.conv(net.input, channels, (3, 3), (stride, stride)), 1)
        first = [
            f"{x}.flatten(2).transpose([0, 2, 1])",
            f"{x}.transpose([0, 2, 3, 1]).reshape([0, -1, {channels}])",
        ]
        rows.append(s.pick(*first) if net.axis == 1 else f"{x}.flatten(1, 2)")
    net.check(f"F.sigmoid(paddle.concat([{', '.join(rows)}], 1))")


@scan(examples=8)
def test_segmentation_head(s):
    """Near ties may fall either way, so a class counts as right if Paddle's score for it is the best."""
    layout, classes = s.pick("NCHW", "NHWC"), s.pick(2, 19, 1, 5, 40)
    axis, sizes = layout.index("C"), s.ints(2, 1, 9)
    x = s.tensor([s.int(1, 2), *([classes, *sizes] if axis == 1 else [*sizes, classes])], fixed=[axis])
    target = s.pick(f"scale_factor={s.pick(2, 8)}", f"size={s.ints(2, 1, 40)}")
    mode = s.pick("'bilinear'", "'bilinear', align_corners=True", "'bilinear', align_mode=1", "'nearest'")
    scores = f"F.interpolate({x}, {target}, mode={mode}, data_format={layout!r})"
    best = f"F.softmax({scores}, {axis})" if s.rarely() else scores
    keep = s.rarely()
    check_best_class(s, scores, f"paddle.argmax({best}, {axis}, {keep}, {s.pick('int32', 'int64')!r})", axis)


@scan(examples=8)
def test_recognizer_head(s):
    width, classes = s.pick(8, 17, 120), s.pick(97, 1, 16, 700)
    x = s.tensor([s.int(1, 3), s.pick(1, 7, 40), width], fixed=[-1])
    logits = f"F.linear({x}, {s.weight([width, classes], scale=width**-0.5)}, {s.weight([classes])})"
    check_best_class(
        s, logits, f"p = {s.pick('F.softmax', '')}({logits})\np.argmax(-1), p.max(-1)", -1, width
    )


def check_best_class(s, scores, source, axis, terms=40):
    """The source's first output is the place of the largest of `scores` along `axis`."""
    (table,) = read_runs(s.export(scores))[0].outputs

    def compare(got, want):
        assert (got[0].dtype, got[0].shape) == (want[0].dtype, want[0].shape)
        best = table.max(axis, keepdims=True)
        assert_close(
            np.take_along_axis(table, got[0].reshape(best.shape), axis), best, terms, what="the class"
        )
        assert_all_close(got[1:], want[1:], terms)

    s.check(source, compare=compare, everywhere=True)
