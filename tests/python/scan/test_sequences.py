"""Recurrent layers, decoding, and the old ops on sequences with LoD."""

import numpy as np
from oracle import FLOATS, INTEGERS, NUMBERS, scan

LEGACY = ["legacy"]
ACTIVATIONS = ["identity", "sigmoid", "tanh", "relu"]

# Paddle 2.6 strips outputs from `gru` on export that it then cannot run without.
KEEP_EXTRAS = """
    strip = paddle.static.Program._remove_training_info
    def keep_once(program, clip_extra):
        paddle.static.Program._remove_training_info = strip
        return strip(program, False)
    paddle.static.Program._remove_training_info = keep_once
"""


def sequences(s, starts, row, dtype="float32", **spread):
    return s.tensor([starts[-1], *row], dtype, lod=[starts], dynamic=[0], **spread)


def same_count(s, starts, shortest=1, longest=4):
    """Other starts, for as many sequences."""
    return np.cumsum([0, *s.ints(len(starts) - 1, shortest, longest)]).tolist()


def check_with_lod(s, kind, inputs, outputs=None, attrs=None, unused=None, **check):
    """`check_op`, and also the lengths of the first output's sequences, which a run does not give."""
    outputs = outputs or {"Out": "float32"}
    dtype = next(iter(outputs.values()))
    s.check(
        f"""
        results = op({kind!r}, {inputs}, {outputs}, {attrs}, {unused})
        results[0].desc.set_lod_level(1)
        padded = dict(X=results[0], PadValue=paddle.zeros([1], {dtype!r}))
        [results, op("sequence_pad", padded, dict(Length="int64"), None, dict(Out={dtype!r}))]
        """,
        **check,
    )


@scan(examples=8, layer=["SimpleRNN", "GRU", "LSTM"])
def test_rnn(s, layer):
    count, steps, width, size = s.int(1, 5), s.int(1, 6), s.int(1, 5), s.pick(3, 1, 16, 37)
    layers, directions, time_major = s.int(1, 3), s.int(1, 2), s.bool()
    x = s.tensor([steps, count, width] if time_major else [count, steps, width], fixed=[2])
    lengths = s.tensor([count], s.pick(*INTEGERS), low=1, high=steps) if s.bool() else None
    states = None
    if s.bool():
        states = [
            s.tensor([layers * directions, count, size], fixed=[0, 2]) for _ in range(1 + (layer == "LSTM"))
        ]
        states = tuple(states) if layer == "LSTM" else states[0]
    activation = f", activation={s.pick('tanh', 'relu')!r}" * (layer == "SimpleRNN")
    direction = "bidirect" if directions == 2 else "forward"
    s.check(
        f"self.rnn({x}, {states}, {lengths})",
        setup=f"self.rnn = nn.{layer}({width}, {size}, {layers}, {direction!r}, {time_major}, "
        f"{s.pick(0.0, 0.5)}{activation})",
        terms=size * layers,
        everywhere=count > 2,
    )


@scan(examples=10, dialects=LEGACY)
def test_old_gru(s):
    starts, size = s.lod(), s.pick(3, 1, 16, 37)
    inputs = {
        "Input": sequences(s, starts, [3 * size]),
        "Weight": s.weight([size, 3 * size], scale=0.5 / size**0.5),
    }
    if s.bool():
        inputs["Bias"] = s.weight([1, 3 * size])
    if s.bool():
        inputs["H0"] = s.tensor([len(starts) - 1, size], fixed=[1])
    attrs = {
        "activation": s.pick("tanh", *ACTIVATIONS),
        "gate_activation": s.pick("sigmoid", "tanh"),
        "is_reverse": s.bool(),
        "origin_mode": s.bool(),
    }
    unused = dict.fromkeys(["BatchGate", "BatchResetHiddenPrev", "BatchHidden"], "float32")
    check_with_lod(s, "gru", inputs, {"Hidden": "float32"}, attrs, unused, terms=5 * size, setup=KEEP_EXTRAS)


@scan()
def test_gru_unit(s):
    count, size = s.int(1, 4), s.pick(3, 1, 17)
    inputs = {
        "Input": s.tensor([count, 3 * size], fixed=[1]),
        "HiddenPrev": s.tensor([count, size], fixed=[1]),
        "Weight": s.weight([size, 3 * size], scale=size**-0.5),
        "Bias": s.weight([1, 3 * size]),
    }
    attrs = {"activation": s.int(0, 3), "gate_activation": s.pick(1, 0, 2, 3), "origin_mode": s.bool()}
    if s.pir:
        s.check(f"_C_ops.gru_unit(*{[*inputs.values(), *attrs.values()]})", terms=4 * size)
    else:
        s.check_op(
            "gru_unit",
            inputs,
            dict.fromkeys(["Gate", "ResetHiddenPrev", "Hidden"], "float32"),
            attrs,
            terms=4 * size,
        )


@scan(examples=10, dialects=LEGACY)
def test_old_lstm(s):
    starts, size, peepholes = s.lod(), s.pick(3, 1, 16, 37), s.bool()
    inputs = {
        "Input": sequences(s, starts, [4 * size]),
        "Weight": s.weight([size, 4 * size], scale=0.5 / size**0.5),
        "Bias": s.weight([1, (7 if peepholes else 4) * size], scale=0.5),
    }
    if s.bool():
        inputs |= {slot: s.tensor([len(starts) - 1, size], fixed=[1]) for slot in ("H0", "C0")}
    attrs = {
        "use_peepholes": peepholes,
        "is_reverse": s.bool(),
        "gate_activation": s.pick("sigmoid", "tanh"),
        "cell_activation": s.pick("tanh", *ACTIVATIONS),
        "candidate_activation": s.pick("tanh", *ACTIVATIONS),
    }
    unused = dict.fromkeys(["BatchGate", "BatchCellPreAct"], "float32")
    check_with_lod(s, "lstm", inputs, {"Hidden": "float32", "Cell": "float32"}, attrs, unused, terms=5 * size)


@scan(examples=8)
def test_viterbi_decode(s):
    count, steps, labels = s.int(1, 4), s.int(1, 7), s.pick(4, 3, 19)
    lengths = s.values([count], "int64", low=0, high=steps)
    lengths[0] = max(lengths[0], 1)
    s.check(
        f"paddle.text.viterbi_decode({s.tensor([count, steps, labels], fixed=[2])}, "
        f"{s.weight([labels, labels])}, {s.tensor(lengths)}, {s.bool()})",
        terms=steps,
    )


@scan(examples=8)
def test_crf_decoding(s):
    starts, labels = s.lod(), s.pick(3, 2, 19)
    inputs = {"Transition": s.weight([labels + 2, labels])}
    if s.pir or s.bool():
        shape = [len(starts) - 1, 5]
        inputs["Emission"] = s.tensor([*shape, labels], fixed=[2])
        inputs["Length"] = s.tensor(np.diff(starts).reshape(-1, 1), fixed=[1])
        if s.bool():
            inputs["Label"] = s.tensor(shape, "int64", low=0, high=1)
    else:
        inputs["Emission"] = sequences(s, starts, [labels])
        if s.bool():
            inputs["Label"] = sequences(s, starts, [1], "int64", low=0, high=1)
    if s.pir:
        operands = [inputs.get(slot) for slot in ("Emission", "Transition", "Label", "Length")]
        s.check(f"_C_ops.crf_decoding(*{operands})")
    else:
        s.check_op("crf_decoding", inputs, {"ViterbiPath": "int64"})


@scan()
def test_ctc_align_of_padded_sequences(s):
    dtype, count, steps = s.pick(*INTEGERS), s.int(1, 4), s.int(1, 8)
    x = s.tensor([count, steps], dtype, low=0, high=2)
    lengths = s.tensor([count, 1], dtype, low=0, high=steps, fixed=[1])
    attrs = {"blank": s.int(0, 1), "merge_repeated": s.bool(), "padding_value": s.int(-1, 1)}
    if s.pir:
        s.check(f"_C_ops.ctc_align({x}, {lengths}, *{list(attrs.values())})")
    else:
        s.check_op(
            "ctc_align", {"Input": x, "InputLength": lengths}, {"Output": dtype, "OutputLength": dtype}, attrs
        )


@scan(dialects=LEGACY)
def test_ctc_align(s):
    dtype, most = s.pick(*INTEGERS), s.pick(3, 0)
    x = sequences(s, s.lod(max_length=9), [1], dtype, low=0, high=most)
    arguments = "ctc_align", {"Input": x}, {"Output": dtype}, {"blank": 0, "merge_repeated": s.bool()}
    check_with_lod(s, *arguments) if x.array.any() else s.check_op(*arguments)


@scan()
def test_gather_tree(s):
    shape, dtype, dynamic = s.shape(3, 3), s.pick(*INTEGERS), s.pick([], [0, 1])
    parents = s.tensor(shape, dtype, dynamic=dynamic, low=0, high=shape[2] - 1)
    s.check(f"F.gather_tree({s.tensor(shape, dtype, dynamic=dynamic)}, {parents})")


@scan(examples=10, dialects=LEGACY)
def test_beam_search(s):
    starts, width = s.lod(3, 1, 3), s.int(1, 5)
    prefixes = starts[-1]
    options = {"lod": [starts, range(prefixes + 1)], "dynamic": [0]}
    inputs = {
        "pre_ids": s.tensor([prefixes, 1], "int64", low=0, high=2, **options),
        "pre_scores": s.tensor([prefixes, 1], **options),
        "scores": s.tensor(np.round(s.values([prefixes, width], low=0.1, high=1), 1), **options),
    }
    if s.bool():
        inputs["ids"] = s.tensor([prefixes, width], "int64", low=0, high=9, **options)
    outputs = {"selected_ids": "int64", "selected_scores": "float32", "parent_idx": "int32"}
    s.check_op(
        "beam_search",
        inputs,
        outputs,
        {"level": 0, "beam_size": s.int(1, 4), "end_id": 0, "is_accumulated": s.bool()},
    )


@scan()
def test_sequence_mask(s):
    x = s.tensor(s.shape(1, 3), s.pick(*INTEGERS), low=1, high=6)
    steps = s.pick(None, 4, 8, "given")
    steps = s.tensor(np.array([5], "int32"), dynamic=[]) if steps == "given" else steps
    s.check(f"F.sequence_mask({x}, {steps}, {s.pick(*NUMBERS, 'bool')!r})")


@scan(examples=4, dialects=LEGACY, kind=["AVERAGE", "SUM", "SQRT", "MAX", "FIRST", "LAST"])
def test_sequence_pool(s, kind):
    starts, dtype = s.lod(min_length=0), s.pick(*FLOATS)
    starts[-1] += 4
    x = sequences(s, starts, s.shape(1, 2), dtype)
    attrs = {"pooltype": kind, "pad_value": s.pick(0.0, 2.5)}
    s.check_op("sequence_pool", {"X": x}, {"Out": dtype}, attrs, {"MaxIndex": "int32"}, terms=9)


@scan(dialects=LEGACY)
def test_sequence_pool_of_two_levels(s):
    outer = s.lod(3, 1, 3)
    inner = same_count(s, range(outer[-1] + 1))
    x = s.tensor([inner[-1], 3], lod=[outer, inner], dynamic=[0])
    s.check(f"paddle.static.nn.sequence_pool(paddle.static.nn.sequence_pool({x}, 'max'), 'sum')", terms=3)


@scan(dialects=LEGACY)
def test_sequence_softmax(s):
    check_with_lod(s, "sequence_softmax", {"X": sequences(s, s.lod(), [1], scale=s.pick(1, 10))}, terms=5)


@scan(dialects=LEGACY)
def test_sequence_reverse(s):
    x = sequences(s, s.lod(), s.shape(1, 2), s.pick(*NUMBERS))
    check_with_lod(s, "sequence_reverse", {"X": x}, {"Y": x.dtype})


@scan(dialects=LEGACY)
def test_sequence_concat(s):
    starts, row, dtype = s.lod(), s.shape(1, 2), s.pick(*NUMBERS)
    parts = [sequences(s, same_count(s, starts), row, dtype) for _ in range(s.int(2, 3))]
    check_with_lod(s, "sequence_concat", {"X": parts}, {"Out": dtype})


@scan(examples=8, dialects=LEGACY)
def test_sequence_expand(s):
    starts, dtype = s.lod(), s.pick(*NUMBERS)
    times = same_count(s, starts, 0, 3)
    times[-1] += 1
    levels = s.pick([times], [times, same_count(s, range(times[-1] + 1))])
    y = s.tensor([levels[-1][-1], 1], dtype, lod=levels, dynamic=[0])
    attrs = {"ref_level": s.pick(0, -1) if len(levels) == 1 else 0}
    if s.bool():
        check_with_lod(
            s, "sequence_expand", {"X": sequences(s, starts, [2], dtype), "Y": y}, {"Out": dtype}, attrs
        )
    else:
        s.check_op(
            "sequence_expand", {"X": s.tensor([len(starts) - 1, 2], dtype), "Y": y}, {"Out": dtype}, attrs
        )


@scan(dialects=LEGACY)
def test_sequence_expand_as(s):
    starts = s.lod()
    x = s.tensor([len(starts) - 1, *s.shape(1, 2)], s.pick(*NUMBERS), dynamic=[0])
    check_with_lod(
        s, "sequence_expand_as", {"X": x, "Y": sequences(s, starts, [1], x.dtype)}, {"Out": x.dtype}
    )


@scan(dialects=LEGACY)
def test_sequence_pad(s):
    row, dtype = s.shape(1, 2), s.pick(*NUMBERS)
    inputs = {
        "X": sequences(s, s.lod(), row, dtype),
        "PadValue": s.tensor(s.pick([1], row), dtype, dynamic=[]),
    }
    s.check_op("sequence_pad", inputs, {"Out": dtype, "Length": "int64"}, {"padded_length": s.pick(-1, 5, 7)})


@scan(dialects=LEGACY)
def test_sequence_unpad(s):
    x = s.tensor(s.shape(2, 4), s.pick(*NUMBERS), dynamic=[0])
    lengths = s.tensor(x.shape[:1], "int64", low=1, high=x.shape[1], dynamic=[0])
    check_with_lod(s, "sequence_unpad", {"X": x, "Length": lengths}, {"Out": x.dtype})


@scan(dialects=LEGACY)
def test_sequence_reshape(s):
    x = sequences(s, [2 * start for start in s.lod()], [6], s.pick(*NUMBERS))
    check_with_lod(s, "sequence_reshape", {"X": x}, {"Out": x.dtype}, {"new_dim": s.pick(6, 2, 4, 12)})


@scan(examples=10, dialects=LEGACY)
def test_sequence_conv(s):
    size, width = s.int(1, 4), s.int(1, 5)
    start = -s.int(0, size - 1)
    inputs = {"X": sequences(s, s.lod(), [width]), "Filter": s.weight([size * width, s.int(1, 5)])}
    if size > 1 and s.bool():
        inputs["PaddingData"] = s.weight([size - 1, width])
    attrs = {"contextLength": size, "contextStart": start, "paddingTrainable": "PaddingData" in inputs}
    check_with_lod(s, "sequence_conv", inputs, attrs=attrs, terms=size * width)


@scan(dialects=LEGACY)
def test_lod_reset(s):
    starts = s.lod()
    inputs, attrs = {"X": sequences(s, [0, starts[-1]], [2])}, {}
    match s.pick("attribute", "elements", "lod"):
        case "attribute":
            attrs["target_lod"] = starts
        case "elements":
            inputs["Y"] = s.tensor(np.array(starts, "int32"))
        case _:
            inputs["Y"] = sequences(s, starts, [1])
    check_with_lod(s, "lod_reset", inputs, attrs=attrs)


@scan(dialects=LEGACY)
def test_split_and_merge_lod_tensor(s):
    starts = same_count(s, range(s.int(3, 6)))
    count = len(starts) - 1
    x = sequences(s, starts, [2]) if s.bool() else s.tensor([count, 2])
    mask = s.tensor(s.rng.permutation(np.arange(count) < s.int(1, count - 1)).reshape(-1, 1), fixed=[1])
    s.check(f"""
        both = dict(X={x}, Mask={mask})
        yes, no = op("split_lod_tensor", both, dict(OutTrue="float32", OutFalse="float32"))
        sides = dict(InTrue=paddle.scale(yes, 2.0), InFalse=paddle.scale(no, 3.0))
        [yes, no, op("merge_lod_tensor", both | sides, dict(Out="float32"))]
        """)


@scan(examples=8, dialects=LEGACY)
def test_im2sequence(s):
    count, size = s.int(1, 3), s.ints(2, 6, 9)
    inputs = {"X": s.tensor([count, s.int(1, 3), *size], dynamic=[0])}
    attrs = {"kernels": s.ints(2, 1, 3), "strides": s.ints(2, 1, 3), "paddings": s.ints(4, 0, 2)}
    if s.bool():
        attrs["out_stride"] = s.ints(2, 1, 2)
        inputs["Y"] = s.tensor(s.values([count, 2], "int32", low=5, high=6).astype("float32"), fixed=[1])
    check_with_lod(s, "im2sequence", inputs, attrs=attrs)


@scan(dialects=LEGACY)
def test_match_matrix_tensor(s):
    starts, width, channels = s.lod(), s.int(1, 5), s.int(1, 3)
    inputs = {
        "X": sequences(s, starts, [width]),
        "Y": sequences(s, same_count(s, starts), [width]),
        "W": s.weight([width, channels, width]),
    }
    check_with_lod(
        s,
        "match_matrix_tensor",
        inputs,
        {"Out": "float32", "Tmp": "float32"},
        {"dim_t": channels},
        terms=width**2,
    )


@scan(dialects=LEGACY)
def test_var_conv_2d(s):
    rows = s.lod()
    columns, channels, filters, taps = same_count(s, rows), s.int(1, 3), s.int(1, 3), s.ints(2, 1, 4)
    starts = np.cumsum([0, *(channels * np.diff(rows) * np.diff(columns))])
    inputs = {
        "X": sequences(s, starts, [1]),
        "ROW": sequences(s, rows, [1]),
        "COLUMN": sequences(s, columns, [1]),
        "W": s.weight([filters, channels * taps[0] * taps[1]]),
    }
    attrs = {"InputChannel": channels, "OutputChannel": filters, "KernelH": taps[0], "KernelW": taps[1]}
    attrs |= {"StrideH": s.int(1, 2), "StrideW": s.int(1, 3)}
    check_with_lod(
        s, "var_conv_2d", inputs, attrs=attrs, unused={"Col": "float32"}, terms=inputs["W"].shape[1]
    )


# The only source of LoD in a PIR file is an op that makes it.
PIR_READERS = {
    "gru": "_C_ops.gru(rows, None, {square}, {bias}, 'tanh', 'sigmoid', {flag}, False, True)",
    "lstm": "_C_ops.lstm(rows, None, None, {square}, {bias}, False, {flag}, True, 'sigmoid', 'tanh', 'tanh')",
    "sequence_conv": "_C_ops.sequence_conv(rows, None, {filter}, 2, False, -1, 1)",
    "sequence_expand": "_C_ops.sequence_expand({x}.flatten(1), rows, 0)",
    "sequence_pool": "_C_ops.sequence_pool(rows, True, 'SQRT', 0.0)",
    "sequence_softmax": "_C_ops.sequence_softmax(rows)",
    "beam_search": "_C_ops.beam_search(rows[:, :1].cast('int64'), rows[:, 1:2], None, rows, 0, 3, 1, True)",
    "box_clip": "_C_ops.box_clip(rows * 9, {infos})",
}


@scan(examples=3, dialects=["pir"], name=list(PIR_READERS))
def test_sequences_of_windows(s, name):
    count, width = s.int(1, 3), {"sequence_softmax": 1, "box_clip": 4}.get(name, 12)
    x = s.tensor([count, width, 2, s.int(1, 4)], dynamic=[])
    size = 4 if name == "gru" else 3
    makers = {
        "square": lambda: s.weight([size, width], scale=0.3),
        "bias": lambda: s.weight([1, width]),
        "filter": lambda: s.weight([2 * width, 5]),
        "infos": lambda: s.weight([count, 3], low=1, high=5),
    }
    weights = {key: make() for key, make in makers.items() if f"{{{key}}}" in PIR_READERS[name]}
    rows = f"rows = _C_ops.im2sequence({x}, None, [1, 1], [1, 1], [0, 0, 0, 0], [1, 1])"
    s.check(f"{rows}; {PIR_READERS[name].format(x=x, flag=s.bool(), **weights)}", terms=24)
