"""Calls that mean the same in Sampan and in Paddle.

Differentiable inputs are r(*shape), normal; p(*shape), in [0.5, 2); u(*shape), in (-0.9, 0.9); and
v(elements). c(elements) is a constant. After " | " comes what Paddle is asked instead, where it lacks or
mistakes the call.
"""


def lines(text):
    return [line for line in text.splitlines() if line]


def each(form, names):
    return [form.format(name) for name in names.split()]


def maps(name, axes, arguments, channels=4):
    """A call on a channels-first and on a channels-last map. Paddle answers both in the first layout."""
    sizes, letters = [(7,), (6, 7), (4, 5, 6)][axes - 1], ["L", "HW", "DHW"][axes - 1]
    x, to_last, to_first = (
        f"r{(2, channels, *sizes)}",
        [0, *range(2, axes + 2), 1],
        [0, axes + 1, *range(1, axes + 1)],
    )
    first = f"{name}({x}, {arguments})"
    turned = f"{x}.transpose({to_last}).clone()"
    last = f"{name}({turned}, {arguments}, data_format='N{letters}C').transpose({to_first})"
    return [first, f"{last} | {first}"]


def paddings(axes):
    return ["0", "1", str([1, 0, 0, 1, 1, 1][: 2 * axes]), "'SAME'", "'VALID'"]


def convolutions(axes):
    taps = (3, 2, 3)[:axes]
    plain, transposed = f"conv{axes}d", f"conv{axes}d_transpose"
    for padding in paddings(axes):
        for stride in (1, 2):
            steps = f"stride={stride}, padding={padding}"
            yield from maps(plain, axes, f"r{(6, 4, *taps)}, r(6), {steps}")
            yield from maps(plain, axes, f"r{(4, 1, *taps)}, {steps}, groups=4")
            yield from maps(transposed, axes, f"r{(4, 3, *taps)}, r(3), {steps}")
    for name, shape in ((plain, (6, 2, *taps)), (transposed, (4, 3, *taps))):
        yield from maps(name, axes, f"r{shape}, padding=1, dilation=2, groups=2")
        yield from maps(name, axes, f"r{shape}, stride=3, padding=2, dilation=2, groups=2")
    yield from maps(plain, axes, f"r{(8, 1, *taps)}, stride=2, groups=4")
    yield from maps(plain, axes, f"r{(5, 4, *[1] * axes)}")
    yield from maps(plain, axes, f"r{(5, 4, *[1] * axes)}, stride=2, padding=1")
    yield from maps(transposed, axes, f"r{(4, 1, *taps)}, stride=2, padding=1, output_padding=1, groups=4")


def pools(axes):
    layouts = slice(1 if axes == 1 else 2)  # The 1-d pools are channels-first only.
    for name in (f"max_pool{axes}d", f"avg_pool{axes}d"):
        for padding in paddings(axes):
            yield from maps(name, axes, f"3, 2, {padding}")[layouts]
        yield from maps(name, axes, "2, ceil_mode=True")[layouts]
        yield from maps(name, axes, "3, 1, 1", channels=37)[layouts]
    yield from maps(f"avg_pool{axes}d", axes, "3, 2, 1, exclusive=False")[layouts]
    yield maps(f"max_pool{axes}d", axes, "3, 2, 1, return_mask=True")[0]
    for size in (1, 3):
        yield from maps(f"adaptive_avg_pool{axes}d", axes, size)[layouts]
    for mask in (False, True):
        yield maps(f"adaptive_max_pool{axes}d", axes, f"3, {mask}")[0]


def interpolations():
    for mode, axes in [
        ("nearest", 2),
        ("nearest", 3),
        ("linear", 1),
        ("bilinear", 2),
        ("trilinear", 3),
        ("bicubic", 2),
    ]:
        forms = [f"size={[9, 3, 4][:axes]}", "scale_factor=2", "scale_factor=0.75"]
        if mode != "nearest":
            forms += [f"{forms[0]}, align_corners=True", f"{forms[0]}, align_mode=1"]
        for form in forms:
            yield from (
                line.replace("NLC", "NWC") for line in maps("interpolate", axes, f"{form}, mode='{mode}'")
            )
    yield from maps("interpolate", 2, "[4, 3], mode='area'")
    yield from maps("interpolate", 2, "scale_factor=1.7, mode='bilinear', recompute_scale_factor=True")
    for mode in ("bilinear", "bicubic"):
        yield from maps("interpolate", 2, f"[3, 4], mode='{mode}', antialias=True")


def layers():
    for axes in (1, 2, 3):
        yield from convolutions(axes)
        yield from pools(axes)
        for training in (False, True):
            statistics = "c([0.1, -1, 0, 2]), c([1, 0.5, 2, 3])"
            yield from maps("batch_norm", axes, f"{statistics}, r(4), r(4), training={training}")
        yield from maps("group_norm", axes, "2, weight=r(4), bias=r(4)")
        yield from maps("instance_norm", axes, "weight=r(4), bias=r(4)")
        yield from maps("local_response_norm", axes, f"{axes + 1}, 0.5")
        yield from maps("prelu", axes, "r(4)")
        for mode in ("constant", "reflect", "replicate", "circular"):
            yield from maps("pad", axes, f"{[1, 2, 0, 3, 2, 1][: 2 * axes]}, '{mode}', 0.5")
    yield from interpolations()
    yield from maps("avg_pool2d", 2, "2, divisor_override=3")
    # Paddle's gradient is wrong without a weight.
    yield "group_norm(r(2, 2, 5), 1) | group_norm(r(2, 2, 5), 1, weight=c([1.0, 1]), bias=c([0.0, 0]))"
    yield from maps("pixel_shuffle", 2, "2", channels=8)
    yield from maps("channel_shuffle", 2, "2", channels=6)
    for outside in ("zeros", "border", "reflection"):
        for form in (
            f"'bilinear', '{outside}'",
            f"'bilinear', '{outside}', False",
            f"'nearest', '{outside}'",
        ):
            yield f"grid_sample(r(2, 3, 4, 5), r(2, 3, 6, 2), {form})"
            yield f"grid_sample(r(2, 2, 3, 4, 5), r(2, 2, 3, 2, 3), {form})"


# Checked numerically, and against Paddle.
SMOOTH = [
    *layers(),
    *each(
        "{}(r(3, 5) * 3)", "neg abs sign square floor ceil round trunc exp expm1 erf sin cos atan sinh cosh"
    ),
    *each(
        "{}(r(3, 5) * 3)", "tanh asinh relu relu6 sigmoid silu swish leaky_relu hardsigmoid hardswish gelu"
    ),
    *each(
        "{}(r(3, 5) * 3)", "elu celu selu softplus mish softsign log_sigmoid hardtanh hardshrink softshrink"
    ),
    *each("{}(r(3, 5) * 3)", "tanhshrink thresholded_relu softmax normalize clone sort tril triu"),
    *each("{}(p(3, 5))", "sqrt rsqrt reciprocal log log2 log10 log1p lgamma"),
    *each("{}(u(3, 5))", "tan asin acos atanh lgamma"),
    *each("{}(r(2, 1, 4), p(3, 1))", "add subtract multiply divide maximum minimum remainder mod"),
    *each("{}(p(2, 3, 4))", "sum mean prod max min var std logsumexp norm cumsum logcumsumexp flatten"),
    *each("{}(p(2, 3, 4), [0, -1], keepdim=True)", "sum mean prod max min var std logsumexp"),
    *each("{}(r(2, 3, 4), 1)", "sum mean prod max min var std logsumexp cumsum cumprod logcumsumexp unbind"),
    *each("norm(r(3, 4), {}, 1)", "1 2 3 0.5 inf -inf"),
    *each("norm(r(2, 3, 4), {}, [2, 1], True)", "1 -1 inf"),
    *each(
        "put_along_axis(r(3, 4), c([[0, 2], [1, 1], [3, 0]]), r(3, 2), 1, '{}')",
        "assign add mul amax amin mean",
    ),
    *each(
        "put_along_axis(r(3, 4), c([[0, 2], [1, 1], [3, 0]]), r(3, 2), 1, '{}', False)", "add mul amax mean"
    ),
    *each("matmul(r(2, 3, 3), r(3, 3), {})", "False,False True,False False,True True,True"),
    *each("matmul(r(2, 1, 3, 3), r(1, 4, 3, 3), {})", "False,False True,False False,True True,True"),
    *lines("""
acosh(p(3, 5) + 1)
pow(p(2, 3), r(3))
pow(r(2, 3), 3)
atan2(r(2, 3), r(2, 3))
where(c([True, False, True]), r(2, 3), r(3))
clip(r(3, 5), -0.5, 0.7)
clip(r(3, 5), r(5) - 3, p(3, 1)) | minimum(maximum(r(3, 5), r(5) - 3), p(3, 1))
r(2, 3) ** 2
mm(r(2, 3), r(3, 4))
dot(r(2, 3), r(2, 3))
t(r(2, 3))
broadcast_to(r(3, 1), [2, 3, 4])
expand_as(r(3, 1), c([[1.0, 2]] * 3))
scale(r(3), 2.0, 1.0, False)
gelu(r(3, 5), True)
celu(r(3, 5), 0.5)
softplus(r(3, 5), 2, 1)
softplus(v([-200, 0, 1000]))
mish(v([-200, 0, 1000]))
elu(v([-200, 1000]))
log_sigmoid(v([-200, 0, 1000]))
glu(r(3, 4))
square_error_cost(r(3, 1), r(3, 1))
prelu(r(2, 3), r(1))
softmax(r(2, 3, 4), 1)
normalize(r(2, 3, 4), 1, -1)
linear(r(2, 3, 4), r(4, 5), r(5))
layer_norm(r(2, 3, 4), [4], r(4), r(4))
layer_norm(r(2, 3, 4), [3, 4], r(12), r(12))
layer_norm(r(2, 3, 4), [4])
conv2d_transpose(r(1, 2, 4, 4), r(2, 3, 3, 3), stride=2, output_size=[10, 9])
conv2d_transpose(r(1, 4, 4, 2), r(2, 3, 3, 3), padding=1, data_format='NHWC')
conv2d(r(1, 2, 5, 5), r(3, 2, 3, 3), padding=[[0, 0], [0, 0], [1, 2], [3, 0]])
conv2d(r(2, 19, 17, 23), r(21, 19, 3, 3), padding=1)
pixel_unshuffle(r(2, 3, 4, 6), 2)
pixel_unshuffle(r(2, 4, 6, 3), 2, 'NHWC')
pad(r(2, 3), [1, 0, 2, 3])
pad(r(2, 3), [1, 0, 2, 3], pad_from_left_axis=False)
pad(r(2, 3, 2, 2), [1, 2])
matmul(r(3), r(2, 3, 4))
matmul(r(2, 3), r(3))
bmm(r(2, 3, 4), r(2, 4, 5))
einsum('bij,bjk->bki', r(2, 3, 4), r(2, 4, 5))
einsum('ij,jk,k->i', r(2, 3), r(3, 4), r(4))
einsum('ii', r(3, 3))
einsum('i,i,i,i,i,i,i->i', r(2), r(2), r(2), r(2), r(2), r(2), r(2))
mean(r(2, 3), 1, dtype='float64')
inverse(u(2, 3, 3) + c([[3.0, 0, 0], [0, 3, 0], [0, 0, 3]]))
det(r(2, 3, 3))
solve(u(2, 3, 3) + c([[3.0, 0, 0], [0, 3, 0], [0, 0, 3]]), r(2, 3, 4))
solve(u(3, 3) + c([[3.0, 0, 0], [0, 3, 0], [0, 0, 3]]), r(3))
cholesky(matmul(x := r(2, 3, 3), x, False, True) + eye(3))
cholesky(matmul(x := r(3, 3), x, False, True) + eye(3), True)
var(r(3, 4), 0, False)
prod(v([[0, 2], [0, 0], [3, 2]]), 1) | (x := v([[0, 2], [0, 0], [3, 2]]))[:, 0] * x[:, 1]
cummax(r(3, 5), 1)
cummin(r(3, 5))
cumprod(v([[2, 0, 3, 4], [0, 2, 0, 4]]), 1)
reshape(r(2, 3, 4), [0, -1, 2])
transpose(r(2, 3, 4), [2, 0, 1])
squeeze(r(2, 1, 3))
unsqueeze(r(2, 3), [0, 2])
expand(r(3, 1), [2, -1, 4])
concat([r(2, 3), r(2, 1)], 1)
stack([r(2, 3), r(2, 3)], -1)
split(r(2, 6), [1, -1, 2], 1)
chunk(r(2, 6), 3, 1)
r(4, 5)[1:, ::-2]
((x := r(4, 5) * 1).__setitem__(slice(1, None, 2), r(5)), x)[1]
gather(r(4, 3), c([3, 0, 3]))
gather(r(4, 3), c([[2], [0]]), 1)
index_select(r(2, 4, 3), c([1, 1, 3]), 1)
gather_nd(r(3, 4, 2), c([[0, 1], [2, 3], [0, 1]]))
scatter(r(4, 3), c([2, 0]), r(2, 3))
scatter(r(4, 3), c([2, 0, 2]), r(3, 3), False)
scatter_nd_add(r(3, 4, 2), c([[0, 1], [2, 3], [0, 1]]), r(3, 2))
take_along_axis(r(3, 4), c([[0, 0], [3, 1], [2, 2]]), 1)
take_along_axis(r(3, 4), c([[2]]), 0)
take_along_axis(r(3, 4), c([[2, 1]]), 0, False)
put_along_axis(r(3, 4), c([[1]]), 0.1, 0)
masked_select(r(2, 3), c([[True, False, True], [False, True, True]]))
masked_fill(r(2, 3), c([True, False, True]), 0.1)
tile(r(2, 3), [2, 1, 2])
flip(r(2, 3, 4), [0, -1])
roll(r(3, 4), 5)
roll(r(3, 4), [1, -1], [0, 1])
tril(r(2, 3, 4), -1)
topk(r(3, 5), 2)
topk(r(4, 5), 3, 0, False)
sort(r(4, 5), 0, True)
"""),
]

# Checked against Paddle alone: ties, kinks, and results that have no gradient.
EXACT = [
    *each(
        "{}(c([1.0, 2, 3]), c([2.0, 2, 2]))",
        "equal not_equal less_than less_equal greater_than greater_equal",
    ),
    *each("{}(c([True, True, False]), c([True, False, False]))", "logical_and logical_or logical_xor"),
    *each("{}(c([5, -7, 12]), c([3, 2, -5]))", "bitwise_and bitwise_or bitwise_xor floor_divide remainder"),
    *each("{}(c([[True, False], [True, True]]))", "logical_not bitwise_not any all nonzero"),
    *each("{}(c([[1.0, 5, 2], [7, 0, 3]]), 1)", "argmax argmin argsort"),
    *each("{}(c([1.0, nan, inf, -inf]))", "isnan isinf isfinite zeros_like ones_like"),
    *each("{}([2, 3])", "zeros ones"),
    *each("{}(v([1, 2, 3]), v([2, 2, 2]))", "maximum minimum"),
    *each("{}(v([[0, 0, 0], [3, 0, 3]]))", "relu leaky_relu abs elu selu max"),
    *lines("""
max_pool2d(v([[[[1, 1, 0], [1, 1, 1]]]]), 2, 1)
norm(v([[0, 0], [3, 4]]), 2, 1)
max(v([[0, 0, 0], [3, 0, 3]]), 1)
min(v([[0, 0, 0], [3, 0, 0]]), 1)
clip(v([0, 0.5, 1, 2]), 0, 1)
clip(c([1, 5]), 1.5, 2.5)
relu6(v([0, 6]))
softshrink(v([-0.5, 0.5]))
sign(c([nan, -2]))
hardswish(v([-3, 3]))
numel(c([[1, 2, 3]]))
full([2], True)
full([2], 1.5)
full_like(c([1, 2]), 7)
cast(r(3), 'float64')
shape(c([[1, 2, 3]]))
cumsum(c([[1, 2], [3, 4]]), 0)
cumprod(c([[1, 2], [3, 4]]).cast('int32'), 0)
arange(5)
arange(1, 2, 0.3)
arange(10, 0, -3, 'int32')
linspace(0.1, 1, 4)
eye(2, 3, 'int64')
"""),
]
