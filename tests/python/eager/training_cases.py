"""Code that runs unchanged on Sampan and on Paddle. As a script, it saves what Paddle gives.

A case takes the framework's module and returns tensors and arrays.
"""

import sys
import warnings
import zlib

import numpy as np

CASES = {}


def add(name, function, *arguments, **options):
    CASES[name] = lambda k: [
        np.array(x.numpy() if hasattr(x, "numpy") else x) for x in function(k, *arguments, **options)
    ]


def normal(seed, *shape, dtype="float32"):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def ids(count, *shape):
    return np.random.default_rng(count).integers(0, count, shape)


def shares(*shape):
    x = np.exp(normal(1, *shape))
    return x / x.sum(-1, keepdims=True)


def back(k, *outputs):
    """A backward pass with another weight on each element."""
    sum(
        (y * k.to_tensor(normal(9 + i, *y.shape)).astype(y.dtype)).sum() for i, y in enumerate(outputs)
    ).backward()


def started(k, model):
    """The same weights in both frameworks, drawn by their names."""
    for name, p in model.named_parameters():
        values = normal(zlib.crc32(name.encode()), *p.shape)
        values = values / (p.size / p.shape[0]) ** 0.5 if p.ndim > 1 else values * 0.1 + p.numpy().round()
        p.set_value(values.astype("float32"))
    return model


def function(k, name, x, *arguments, **options):
    def given(value):
        return k.to_tensor(value) if isinstance(value, np.ndarray) else value

    x = k.to_tensor(x, stop_gradient=False)
    y = getattr(k.nn.functional, name)(
        x, *map(given, arguments), **{key: given(v) for key, v in options.items()}
    )
    back(k, y)
    return y, x.grad


def each_reduction(title, *arguments, **options):
    for reduction in ("mean", "sum", "none"):
        add(f"{title}-{reduction}", function, *arguments, reduction=reduction, **options)


X, LABELS, WEIGHT = normal(0, 9, 37) * 3, ids(37, 9), np.abs(normal(2, 37))
GAPS = np.where(np.arange(9) % 4 == 1, -100, LABELS)
MAPS = normal(0, 2, 5, 3, 4)
ENTROPIES = {
    "hard": (X, LABELS, {}),
    "float64": (X.astype("float64"), LABELS, {}),
    "column": (X, LABELS[:, None], {}),
    "weighted": (X, LABELS, {"weight": WEIGHT}),
    "ignored": (X, LABELS, {"ignore_index": int(LABELS[2])}),
    "all-ignored": (X, LABELS * 0, {"ignore_index": 0}),
    "negative-ignored": (X, GAPS, {}),
    "weighted-ignored": (X, GAPS, {"weight": WEIGHT}),
    "axis": (MAPS, ids(5, 2, 3, 4), {"axis": 1, "weight": WEIGHT[:5]}),
    "soft": (X, shares(9, 37), {"soft_label": True}),
    "soft-weighted": (X, shares(9, 37), {"soft_label": True, "weight": WEIGHT}),
    "smoothed": (X, LABELS, {"label_smoothing": 0.1}),
    "probabilities": (shares(9, 37), GAPS, {"use_softmax": False}),
}
for title, (x, labels, options) in ENTROPIES.items():
    each_reduction(f"cross_entropy-{title}", "cross_entropy", x, labels, **options)
add("nll-gaps", function, "nll_loss", X, GAPS, reduction="none")
add("nll-maps-gaps", function, "nll_loss", MAPS, ids(5, 2, 3, 4), WEIGHT[:5], 2, "none")
# Paddle's nll_loss writes a zero at each ignored label's index, even into a sum, which has one element.
# So when it reduces, no label but the first may be ignored.
each_reduction("nll", "nll_loss", X, np.r_[-100, LABELS[1:]])
each_reduction("nll-maps", "nll_loss", MAPS, np.r_[4, ids(4, 23)].reshape(2, 3, 4), WEIGHT[:5], 4)
for name in ("mse_loss", "l1_loss", "smooth_l1_loss"):
    each_reduction(name, name, X, normal(3, 9, 37))
add("smooth_l1-delta", function, "smooth_l1_loss", X, normal(3, 9, 37), delta=2.5, is_huber=False)
each_reduction("bce", "binary_cross_entropy", shares(37, 3), shares(3, 37).T.copy(), WEIGHT[:3])
add(
    "bce-ends",
    function,
    "binary_cross_entropy",
    np.float32([0, 1, 0, 1]),
    np.float32([0, 0, 1, 1]),
    None,
    "none",
)
LOGITS = np.concatenate([X[:8], X[:1] * 40])
each_reduction("bce-logits", "binary_cross_entropy_with_logits", LOGITS, shares(9, 37) * 4, WEIGHT)
add("bce-positive", function, "binary_cross_entropy_with_logits", X, shares(9, 37) * 4, pos_weight=WEIGHT)
for axis in (0, 1, -1):
    add(f"log_softmax-{axis}", function, "log_softmax", MAPS * 5, axis)

# Repeats, an exact fit, and labels too long for their frames.
TEXTS = np.int32([[1, 2, 2, 3], [4, 4, 4, 1], [5, 1, 1, 1], [1, 2, 3, 4], [2, 2, 3, 1]])
CTC = (normal(0, 12, 5, 19), TEXTS, np.int64([12, 5, 9, 4, 3]), np.int64([4, 3, 1, 4, 3]))
each_reduction("ctc", "ctc_loss", *CTC)
add("ctc-blank", function, "ctc_loss", *CTC, blank=18, norm_by_times=True)
add("ctc-no-labels", function, "ctc_loss", *CTC[:3], np.int64([0, 1, 0, 2, 0]), reduction="none")
add("one_hot", lambda k: [k.nn.functional.one_hot(k.to_tensor(ids(5, 2, 3)), n) for n in (7, -1)])


def layer(k, name, arguments, x, **options):
    model = started(k, getattr(k.nn, name)(*arguments, **options))
    x = k.to_tensor(x, stop_gradient=x.dtype.kind != "f")
    y = model(x)
    back(k, y)
    model.eval()
    state = model.state_dict()
    gradients = [p.grad for p in (x, *model.parameters()) if not p.stop_gradient]
    return y, model(x), *gradients, np.array(list(state), "U"), *state.values()


SHAPED = {1: normal(0, 2, 4, 7), 2: normal(0, 2, 4, 7, 6), 3: normal(0, 2, 4, 5, 4, 6)}
for axes, x in SHAPED.items():
    for name, arguments, options in [
        (f"Conv{axes}D", (4, 6, 3, 2, 1), {"groups": 2}),
        (f"Conv{axes}DTranspose", (4, 6, 3, 2, 1, 1), {"groups": 2}),
        (f"BatchNorm{axes}D", (4, 0.8), {}),
        (f"MaxPool{axes}D", (3, 2, 1), {}),
        (f"AvgPool{axes}D", (3, 2, 1), {}),
        (f"AdaptiveAvgPool{axes}D", (3,), {}),
    ]:
        add(name, layer, name, arguments, x, **options)
for name, arguments in {
    "Linear": (6, 5),
    "LayerNorm": ([7, 6],),
    "GroupNorm": (2, 4),
    "LocalResponseNorm": (3, 0.5),
    "AdaptiveMaxPool2D": (3,),
    "Upsample": (None, 2, "bilinear"),
    "Softmax": (1,),
    "LeakyReLU": (0.2,),
    **dict.fromkeys(
        ["Flatten", "LogSoftmax", "GELU", "ReLU", "ReLU6", "Sigmoid", "Tanh", "Silu", "Swish"], ()
    ),
    **dict.fromkeys(["Hardsigmoid", "Hardswish", "Identity"], ()),
}.items():
    add(name, layer, name, arguments, SHAPED[2] * 2)
add("Embedding", layer, "Embedding", (5, 3, -2), ids(5, 4, 6))


def loss_layer(k, name, *inputs):
    return [getattr(k.nn, name)(reduction="sum")(*map(k.to_tensor, inputs))]


for name in ("CrossEntropyLoss", "NLLLoss"):
    add(name, loss_layer, name, X, LABELS)
for name in ("MSELoss", "L1Loss", "SmoothL1Loss", "BCELoss", "BCEWithLogitsLoss"):
    add(name, loss_layer, name, shares(9, 37), shares(37, 9).T.copy())
add("CTCLoss", loss_layer, "CTCLoss", *CTC)


def cell(k, **options):
    model = started(k, k.nn.LSTMCell(5, 19, **options))
    x = k.to_tensor(normal(0, 3, 4, 5), stop_gradient=False)
    states = None
    for t in range(3):
        y, states = model(x[t], states)
    back(k, y, states[1])
    return y, *states, x.grad, *(p.grad for p in model.parameters() if p.trainable)


def lstm(k, layers, direction, time_major, lengths=None):
    model = started(k, k.nn.LSTM(5, 19, layers, direction, time_major))
    count = layers * (1 if direction == "forward" else 2)
    shapes = [(6, 3, 5) if time_major else (3, 6, 5), (count, 3, 19), (count, 3, 19)]
    x, *first = (k.to_tensor(normal(i, *shape), stop_gradient=False) for i, shape in enumerate(shapes))
    # With lengths, Paddle's gradient of the reverse weight_hh leaves out the first hidden state.
    states = (first[0] * 0, first[1]) if lengths else tuple(first)
    y, last = model(x, states, lengths and k.to_tensor(lengths))
    back(k, y, *last)
    return y, *last, model(x)[0], *(p.grad for p in (x, *first, *model.parameters()))


add("LSTMCell", cell)
add("LSTMCell-frozen", cell, weight_hh_attr=False, bias_ih_attr=False)
add("LSTM", lstm, 1, "forward", False)
add("LSTM-deep", lstm, 2, "bidirect", True)
add("LSTM-lengths", lstm, 2, "bidirect", False, [6, 1, 4])


def descend(k, name, clip=None, **options):
    """The second parameter misses a step, which its count of steps must show."""
    model = started(k, k.nn.Linear(37, 41))
    clip = clip and k.nn.ClipGradByGlobalNorm(clip)
    optimizer = getattr(k.optimizer, name)(0.1, parameters=model.parameters(), grad_clip=clip, **options)
    for step in range(5):
        model.bias.stop_gradient = step == 0
        optimizer.set_lr(0.1 / (1 + step))
        (model(k.to_tensor(normal(step, 9, 37))) ** 2).mean().backward()
        optimizer.step()
        optimizer.clear_grad()
    return model.parameters()


for name in ("SGD", "Momentum", "Adam", "AdamW"):
    add(name, descend, name)
    add(f"{name}-decayed-clipped", descend, name, clip=0.3, weight_decay=0.2)
add("Momentum-nesterov", descend, "Momentum", clip=100.0, momentum=0.7, use_nesterov=True)
add("AdamW-betas", descend, "AdamW", beta1=0.5, beta2=0.8, epsilon=0.01)


def reached_once(k):
    """A gradient that was set to zeros still moves its parameter, by the momentum and the decay."""
    x = k.to_tensor([1.0], stop_gradient=False)
    optimizer = k.optimizer.Momentum(0.1, parameters=[x], weight_decay=0.5)
    x.sum().backward()
    for _ in range(3):
        optimizer.step()
        optimizer.clear_grad()
    return [x]


add("cleared-to-zeros", reached_once)


def batches(k):
    samples = [{"x": normal(i, 2), "more": (i, i / 2, np.int32(i))} for i in range(5)]

    class Samples(k.io.Dataset):
        def __getitem__(self, index):
            return samples[index]

        def __len__(self):
            return len(samples)

    np.random.seed(0)
    for options in ({}, {"drop_last": True}, {"shuffle": True}):
        loader = k.io.DataLoader(Samples(), batch_size=2, **options)
        yield len(loader)
        for batch in loader:
            yield from (batch["x"], *batch["more"])
    for x, n in k.io.DataLoader(
        Samples(), batch_size=3, collate_fn=lambda s: (s[0]["x"], np.array([len(s)]))
    ):
        yield from (x, n)
    for x, y in k.io.DataLoader(k.io.TensorDataset([k.to_tensor(X), k.to_tensor(LABELS)]), batch_size=4)():
        yield from (x, y, k.metric.accuracy(x, y.unsqueeze(1), k=20))


add("batches", batches)


SCHEDULES = [
    "ExponentialDecay(0.5, 0.9)",
    "StepDecay(0.5, 3, 0.2)",
    "MultiStepDecay(0.5, [2, 7])",
    "PiecewiseDecay([2, 7], [0.5, 0.1, 0.2])",
    "PolynomialDecay(0.5, 5, power=2)",
    "PolynomialDecay(0.5, 5, 0.1, cycle=True)",
    "CosineAnnealingDecay(0.5, 5, 0.01)",
    "LambdaDecay(0.5, lambda epoch: 1 / (1 + epoch), last_epoch=3)",
    "LinearWarmup(0.2, 4, 0, 0.5)",
    "LinearWarmup(CosineAnnealingDecay(0.5, 6), 4, 0.1, 0.5)",
]


def scheduled(k, text):
    schedule, x, path = eval(text, dict(vars(k.optimizer.lr))), k.to_tensor([0.0], stop_gradient=False), []
    optimizer = k.optimizer.SGD(schedule, parameters=[x])
    for _ in range(13):
        x.sum().backward()
        optimizer.step()
        optimizer.clear_grad()
        schedule.step()
        path.append([x.item(), optimizer.get_lr()])
    return [np.array(path, "float32")]


for text in SCHEDULES:
    add(text, scheduled, text)


def classify(paddle, model, inputs):
    """The usual loop of Paddle's tutorials: each batch's loss and accuracy in two epochs, and then a test."""
    functional, results = paddle.nn.functional, []
    data = paddle.io.TensorDataset([paddle.to_tensor(inputs), paddle.to_tensor(ids(3, len(inputs), 1))])
    loader = paddle.io.DataLoader(data, batch_size=4, shuffle=True)
    optimizer = paddle.optimizer.Adam(learning_rate=0.001, parameters=started(paddle, model).parameters())
    np.random.seed(1)
    model.train()
    for _ in range(2):
        for x, label in loader():
            logits = model(x)
            loss = functional.cross_entropy(logits, label)
            results.append([float(loss), paddle.metric.accuracy(logits, label).item()])
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
    model.load_dict(model.state_dict())
    model.eval()
    with paddle.no_grad():
        return np.float32(results), functional.softmax(model(paddle.to_tensor(inputs)))


def lenet(paddle):
    nn = paddle.nn
    features = [nn.Conv2D(1, 3, 5, padding=2), nn.Tanh(), nn.MaxPool2D(kernel_size=2, stride=2)]
    model = nn.Sequential(*features, nn.Flatten(), nn.Linear(in_features=48, out_features=3))
    return classify(paddle, model, normal(0, 10, 1, 8, 8))


def sentiment(paddle):
    class Model(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.embedding = paddle.nn.Embedding(20, 6, sparse=False)
            self.lstm = paddle.nn.LSTM(input_size=6, hidden_size=5, direction="bidirectional")
            self.head = paddle.nn.Linear(10, 3)

        def forward(self, words):
            _, (hidden, _) = self.lstm(self.embedding(words))
            return self.head(paddle.reshape(paddle.transpose(hidden, perm=[1, 0, 2]), shape=[-1, 10]))

    return classify(paddle, Model(), ids(20, 10, 7))


add("tutorial-lenet", lenet)
add("tutorial-sentiment", sentiment)


def mobilenet(k, layout, activation):
    """MobileNetV1 at a quarter of its width, with one of its five repeated blocks."""
    nn = k.nn

    def unit(inputs, outputs, size, stride=1, groups=1):
        conv = nn.Conv2D(
            inputs, outputs, size, stride, size // 2, groups=groups, bias_attr=False, data_format=layout
        )
        return [conv, nn.BatchNorm2D(outputs, data_format=layout), getattr(nn, activation)()]

    layers, width = unit(3, 8, 3, 2), 8
    for outputs, stride in [
        (16, 1),
        (32, 2),
        (32, 1),
        (64, 2),
        (64, 1),
        (128, 2),
        (128, 1),
        (256, 2),
        (256, 1),
    ]:
        layers += unit(width, width, 3, stride, width) + unit(width, outputs, 1)
        width = outputs
    head = [nn.AdaptiveAvgPool2D(1, data_format=layout), nn.Flatten(), nn.Linear(width, 10)]
    return started(k, nn.Sequential(*layers, *head))


def train_mobilenet(k, layout, activation):
    model = mobilenet(k, layout, activation)
    optimizer = k.optimizer.Momentum(1e-4, parameters=model.parameters(), weight_decay=1e-4)
    pictures = normal(0, 4, 3, 64, 64)
    pictures = k.to_tensor(pictures.transpose(0, 2, 3, 1).copy() if layout == "NHWC" else pictures)
    losses = []
    for _ in range(4):
        loss = k.nn.functional.cross_entropy(model(pictures), k.to_tensor(ids(10, 4)))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        losses.append(float(loss))
    return np.array(losses)


def main(file):
    import paddle

    warnings.simplefilter("ignore")
    answers = {f"{name}:{i}": x for name, case in CASES.items() for i, x in enumerate(case(paddle))}
    np.savez(file, **answers, mobilenet=train_mobilenet(paddle, "NCHW", "Silu"))


if __name__ == "__main__":
    main(sys.argv[1])
