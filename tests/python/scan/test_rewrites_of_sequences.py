"""Random transformer layers: linear layers with what follows them, attention, and spelled-out norms."""

from oracle import scan
from oracle.networks import ACTIVATIONS, CHANNELS

TOKENS = [5, 1, 16, 33, 70]


def linear(s, x, width, out):
    bias = s.weight([out], scale=0.5) if s.pick(True, True, False) else None
    return f"F.linear({x}, {s.weight([width, out], scale=width**-0.5)}, {bias})"


def layer_norm(s, x, width):
    return f"F.layer_norm({x}, [{width}], {s.weight([width])}, {s.weight([width])}, {s.pick(1e-5, 1e-12)})"


def draw_tokens(s, width):
    return s.tensor([s.int(1, 3), s.pick(*TOKENS), width], fixed=[-1])


def check(s, lines, inner, terms):
    """Now and then one of the `inner` values is an output too, so that no rewrite may swallow it."""
    outputs = f"y, {s.pick(*inner)}" if s.rarely() else "y"
    s.check("\n".join([*lines, outputs]), terms=terms, everywhere=True)


@scan(examples=16)
def test_steps_around_a_linear_layer(s):
    width, out = s.pick(*CHANNELS), s.pick(*CHANNELS)
    rows = [*s.shape(0, 2, high=3), s.pick(*TOKENS)]
    x = s.tensor([*rows, width], fixed=[-1])
    before = s.pick(f"{x}", f"{x}", f"{x} * 0.5", f"{x} * 0.5 + 1", f"{x} * {s.weight([width])}")
    flipped = f"paddle.matmul(u, {s.weight([out, width], scale=width**-0.5)}, transpose_y=True)"
    lines = [f"u = {before}", f"y = y0 = {flipped if s.rarely() else linear(s, 'u', width, out)}"]
    for _ in range(s.int(0, 4)):
        match s.pick("activation", "scale", "operand"):
            case "activation":
                step = s.pick(*ACTIVATIONS).format("y")
            case "scale":
                step = "paddle.scale(y, -0.75, 0.5)"
            case _:
                shape = s.pick([out], [*rows, out], s.broadcastable([*rows, out]))
                step = f" {s.pick('+', '*', '-')} ".join(s.permutation(["y", str(s.operand(shape))]))
        lines.append(f"y = y{len(lines) - 1} = {step}")
    check(s, lines, ["u", *(f"y{i}" for i in range(len(lines) - 1))], width + 16)


@scan()
def test_feed_forward(s):
    width, hidden = s.pick(24, 17, 120), s.pick(*CHANNELS)
    x, norm_first = draw_tokens(s, width), s.bool()
    lines = [
        f"u = {layer_norm(s, x, width) if norm_first else x}",
        f"h = {linear(s, 'u', width, hidden)}",
        f"a = {s.pick('F.gelu(h)', 'F.silu(h)', 'F.relu(h)', 'h * 0.5 * (1 + paddle.erf(h / 2**0.5))')}",
        f"total = {x} + {linear(s, 'a', hidden, width)}",
        f"y = {'total' if norm_first else layer_norm(s, 'total', width)}",
    ]
    check(s, lines, ["u", "h", "a", "total"], 2 * width + hidden)


@scan(examples=4)
def test_layer_norm_spelled_out(s):
    width = s.pick(24, 17, 120)
    x = draw_tokens(s, width)
    lines = [
        f"centred = {x} - {x}.mean(-1, keepdim=True)",
        f"variance = {s.pick('centred.pow(2)', '(centred * centred)')}.mean(-1, keepdim=True)",
        f"y = centred / paddle.sqrt(variance + 1e-5) * {s.weight([width])} + {s.weight([width])}",
    ]
    check(s, lines, ["centred", "variance"], width)


@scan(examples=8, spelling=["ernie", "svtr", "vit"])
def test_attention(s, spelling):
    heads, depth = s.pick(2, 1, 3, 8), s.pick(8, 15, 1, 32, 64)
    width, scale = heads * depth, depth**-0.5
    x = draw_tokens(s, width)
    batch, tokens, _ = x.shape
    keys, lines = tokens, []
    if spelling == "ernie":
        memory = x if s.pick(True, True, False) else s.tensor([batch, s.pick(*TOKENS), width], fixed=[-1])
        keys = memory.shape[1]
        for name, source in zip("qkv", [x, memory, memory], strict=True):
            split = f"reshape([0, 0, {heads}, {depth}]).transpose([0, 2, 1, 3])"
            lines.append(f"{name} = {linear(s, source, width, width)}.{split}")
        lines.append(f"scores = paddle.matmul(q * {scale}, k, transpose_y=True)")
    else:
        split = f"reshape([0, -1, 3, {heads}, {depth}]).transpose([2, 0, 3, 1, 4])"
        lines.append(f"qkv = {linear(s, x, width, 3 * width)}.{split}")
        lines.append(f"q, k, v = {s.pick('qkv[0], qkv[1], qkv[2]', 'qkv.unbind()')}")
        products = {"svtr": "(q * {}).matmul({})", "vit": "q.matmul({1}) * {0}"}
        lines.append("scores = " + products[spelling].format(scale, "k.transpose([0, 1, 3, 2])"))
    if s.bool():
        lines.append(f"scores = scores + {draw_mask(s, [batch, heads, tokens, keys])}")
    lines += [
        f"shares = F.dropout(F.softmax(scores, {s.pick(-1, 3)}), 0.1, training=False)",
        f"mixed = shares.matmul(v).transpose([0, 2, 1, 3]).reshape([0, -1, {width}])",
        f"y = {linear(s, 'mixed', width, width)} + {x}",
    ]
    check(s, lines, ["q", "k", "v", "scores", "shares", "mixed"], 4 * width + keys)


@scan(examples=12)
def test_attention_whose_operands_broadcast(s):
    """Any operand may lack the batch or the heads, and the mask may be larger than the scores."""
    lead, tokens, keys = s.ints(2, 1, 3), s.pick(*TOKENS), s.pick(*TOKENS)
    depth, width = s.pick(8, 1, 17), s.pick(8, 1, 40)

    def operand(*matrix):
        flip = s.bool()
        shape = [s.pick(size, size, 1) for size in lead] + list(matrix[:: -1 if flip else 1])
        return s.operand(shape), flip

    (q, flip_q), (k, flip_k), (v, flip_v) = operand(tokens, depth), operand(depth, keys), operand(keys, width)
    scores = f"paddle.matmul({q}, {k}, {flip_q}, {flip_k}) * {s.pick(1, -1) * depth**-0.5}"
    if s.pick(True, True, False):
        mask = s.operand(
            [2] * s.rarely() + [*lead, tokens, keys] if s.bool() else s.broadcastable([tokens, keys])
        )
        scores = " + ".join(s.permutation([scores, str(mask)]))
    s.check(
        f"paddle.matmul(F.softmax({scores}), {v}, False, {flip_v})", terms=4 * depth + keys, everywhere=True
    )


def draw_mask(s, scores):
    """A bias for positions, or a mask that hides some keys, but never the first."""
    batch, heads, tokens, keys = scores
    shape = s.pick([batch, 1, 1, keys], [tokens, keys], [1, heads, tokens, keys], scores)
    mask = s.values(shape)
    if s.bool():
        mask[..., 1:][mask[..., 1:] < 0] = s.pick(-1e4, -float("inf"))
    return s.operand(mask)
