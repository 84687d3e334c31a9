"""Layers, optimizers and batches: what needs no second framework."""

import copy
import pickle

import numpy as np
import pytest
import sampan
from sampan import InputError, io, metric, nn, ops, optimizer
from training_cases import GAPS, SCHEDULES


def same(a, b):
    np.testing.assert_array_equal(np.asarray(a), np.asarray(b), strict=True)


def small_model():
    return nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1D(8), nn.ReLU(), nn.Dropout(0.2), nn.Linear(8, 3))


def train(model, solver, steps):
    for step in steps:
        sampan.seed(step)
        ops.cross_entropy(model(ops.randn([6, 5])), np.arange(6) % 3).backward()
        solver.step()
        solver.clear_grad()


@pytest.mark.parametrize("text", SCHEDULES)
def test_a_schedule_resumes_with_its_optimizer(text, tmp_path):
    first, second = (eval(text, dict(vars(optimizer.lr))) for _ in range(2))
    for _ in range(6):
        first.step()
    sampan.save(optimizer.SGD(first, []).state_dict(), tmp_path / "state")
    optimizer.SGD(second, []).set_state_dict(sampan.load_state(tmp_path / "state"))
    for _ in range(4):
        assert second() == first()
        first.step()
        second.step()


def test_a_schedule_is_the_only_source_of_its_optimizers_rate():
    solver = optimizer.SGD(optimizer.lr.StepDecay(0.5, 2), [])
    with pytest.raises(InputError, match="has a scheduler"):
        solver.set_lr(0.1)
    with pytest.raises(InputError, match="saved without one"):
        solver.set_state_dict(optimizer.SGD(0.1, []).state_dict())
    with pytest.raises(InputError, match="last_lr"):
        solver.set_state_dict(solver.state_dict() | {"LR_Scheduler": {"last_epoch": 9}})
    assert solver.state_dict()["LR_Scheduler"] == {"last_epoch": 0, "last_lr": 0.5}


def test_a_sequence_takes_names_in_pairs_or_in_a_dict():
    model = nn.Sequential(("a", nn.ReLU()), {"b": nn.Tanh()}, nn.ReLU()).append(nn.Tanh())
    assert [name for name, _ in model.named_children()] == ["a", "b", "2", "3"]


def test_apply_visits_children_before_their_owners():
    seen = []
    nn.Sequential(nn.LayerList([nn.ReLU()]), nn.Tanh()).apply(lambda layer: seen.append(type(layer).__name__))
    assert seen == ["ReLU", "LayerList", "Tanh", "Sequential"]


@pytest.mark.parametrize("kind", [optimizer.SGD, optimizer.Momentum, optimizer.Adam, optimizer.AdamW])
def test_training_resumes_exactly(kind, tmp_path):
    model, resumed = small_model(), small_model()
    solver, second = (kind(rate, parameters=m.parameters()) for rate, m in [(0.1, model), (7, resumed)])
    train(model, solver, range(3))
    sampan.save({"model": model.state_dict(), "solver": solver.state_dict()}, tmp_path / "new" / "state")
    train(model, solver, range(3, 6))

    state = sampan.load_state(tmp_path / "new" / "state")
    assert resumed.set_state_dict(state["model"]) == ([], [])
    second.set_state_dict(state["solver"])
    train(resumed, second, range(3, 6))
    for name, value in model.state_dict().items():
        same(resumed.state_dict()[name], value)


def test_a_state_that_does_not_fit_changes_nothing():
    layer = nn.Linear(2, 3)
    before = layer.weight.numpy()
    with pytest.raises(InputError, match=r"'bias' has the shape \[4\], not \[3\]"):
        layer.set_state_dict({"weight": np.ones([2, 3]), "bias": np.ones(4)})
    same(layer.weight, before)
    assert layer.set_state_dict({"weight": np.ones([2, 3]), "other": 1}) == (["bias"], ["other"])
    solver = optimizer.AdamW(parameters=layer.parameters())
    with pytest.raises(InputError, match="not that of AdamW"):
        solver.set_state_dict(optimizer.SGD(parameters=layer.parameters()).state_dict())
    with pytest.raises(InputError, match=r"'0\.moment1' must be a tensor"):
        solver.set_state_dict(solver.state_dict() | {"steps": [1, 1], "learning_rate": 5})
    assert solver.get_lr() == 0.001


def test_a_layer_finds_each_part_once():
    model = nn.Layer()
    model.first = model.again = nn.Linear(2, 2)
    model.list = nn.LayerList([nn.Linear(2, 2, bias_attr=False)])
    model.list[0].owner = model
    model.register_buffer("saved", ops.ones([1]))
    model.scratch = ops.ones([1])
    assert [name for name, _ in model.named_parameters()] == ["first.weight", "first.bias", "list.0.weight"]
    assert [name for name, _ in model.named_buffers()] == ["saved", "scratch"]
    assert {"saved", "again.bias"} < set(model.state_dict()) and "scratch" not in model.state_dict()
    assert [layer.training for layer in model.eval().sublayers()] == [False] * 3
    twin = copy.deepcopy(model)
    assert twin.first is twin.again and twin.first.weight is not model.first.weight
    assert twin.first.weight.trainable
    same(twin.first.weight, model.first.weight)


def test_a_model_survives_pickling():
    model, x = nn.Sequential(nn.Conv1D(1, 2, 1), nn.ReLU(), nn.MaxPool1D(2)), ops.randn([1, 1, 4])
    same(pickle.loads(pickle.dumps(model))(x), model(x))


def test_a_call_finds_the_latest_forward():
    class Doubled(nn.ReLU):
        def forward(self, x):
            return super().forward(x) * 2

    class Wrapped(Doubled):
        def __call__(self, x):
            return super().__call__(x) + 1

    class Inner(Wrapped):
        def forward(self, x):
            return x * 10

    x = ops.ones([])
    patched = Doubled()
    assert [float(layer(x)) for layer in (patched, Wrapped(), Inner())] == [2, 3, 11]
    patched.forward = ops.neg
    assert [float(layer(x)) for layer in (patched, Doubled())] == [-1, 2]


@pytest.mark.parametrize(
    ("make", "deviation"),
    [
        (lambda: nn.Linear(100, 300).weight, (2 / 400) ** 0.5),
        (lambda: nn.Conv2D(50, 80, 3, groups=2).weight, (2 / 450) ** 0.5),
        (lambda: nn.LSTMCell(100, 64).weight_ih, 1 / 8 / 3**0.5),
        (lambda: nn.Linear(200, 90, nn.initializer.KaimingUniform()).weight, 0.1),
        (lambda: nn.Linear(200, 90, sampan.ParamAttr("w", nn.initializer.TruncatedNormal())).weight, 0.88),
        # The bounds are values, not deviations, so a narrow distribution is hardly cut.
        (lambda: nn.Linear(200, 90, nn.initializer.TruncatedNormal(std=0.02)).weight, 0.02),
        (lambda: nn.Linear(200, 90, nn.initializer.TruncatedNormal(0, 100, 1, 2)).weight, 12**-0.5),
        (lambda: nn.Linear(200, 90, nn.initializer.TruncatedNormal(0, 1, 10, 99)).weight, 0.097),
    ],
)
def test_first_weights(make, deviation):
    sampan.seed(1)
    weight = make().numpy()
    assert weight.std() == pytest.approx(deviation, rel=0.03)
    sampan.seed(1)
    same(make(), weight)


def test_dropout():
    sampan.seed(0)
    x = sampan.tensor(np.ones([100, 100], "float32"), requires_grad=True)
    y = ops.dropout(x, 0.75)
    y.sum().backward()
    assert set(y.numpy().flat) == {0, 4} and float(y.mean()) == pytest.approx(1, abs=0.1)
    same(x.grad, y)
    rows = ops.dropout(x, axis=0, mode="downscale_in_infer").numpy()
    assert set(rows.sum(1)) == {0, 100}
    same(ops.dropout(x, 0.75, training=False, mode="downscale_in_infer"), x / 4)
    same(nn.Dropout().eval()(x), x)
    same(ops.dropout(x, 1), x * 0)


def test_the_fused_lstm_step_agrees_with_its_expansion():
    x = np.random.default_rng(0).standard_normal([2, 3, 4])
    narrow, wide = nn.LSTM(4, 5), nn.LSTM(4, 5)
    for name, parameter in narrow.named_parameters():
        setattr(wide, name, nn.Parameter(parameter.cast("float64")))
    narrow(sampan.tensor(x, "float32"))[0].sum().backward()
    wide(sampan.tensor(x))[0].sum().backward()
    for a, b in zip(narrow.parameters(), wide.parameters(), strict=True):
        np.testing.assert_allclose(a.grad.numpy(), b.grad.numpy(), atol=1e-5)


def test_sequences_with_lengths_train_as_they_would_alone():
    model, lengths = nn.LSTM(4, 5, direction="bidirect"), [3, 1]
    x, hidden, cell = ops.randn([2, 3, 4]), ops.randn([2, 2, 5]), ops.randn([2, 2, 5])
    model(x, (hidden, cell), sampan.tensor(lengths))[0].sum().backward()
    together = [parameter.grad.numpy() for parameter in model.parameters()]
    model.clear_gradients()
    for i, length in enumerate(lengths):
        model(x[i : i + 1, :length], (hidden[:, i : i + 1], cell[:, i : i + 1]))[0].sum().backward()
    for gradient, parameter in zip(together, model.parameters(), strict=True):
        np.testing.assert_allclose(gradient, parameter.grad.numpy(), atol=1e-5)


def test_recurrent_layers_and_losses_are_saved_with_any_batch(tmp_path):
    embed, lstm, cell = nn.Embedding(9, 4, 0), nn.LSTM(4, 5, 2, "bidirect"), nn.LSTMCell(10, 3)

    def model(ids):
        y = cell(lstm(embed(ids))[0][:, -1])[0]
        return ops.log_softmax(y), ops.one_hot(ids, 9), ops.cross_entropy(y, ids[:, 0] % 3, reduction="none")

    sampan.jit.save(model, tmp_path / "model", [sampan.static.InputSpec([None, 6], "int64")])
    loaded, ids = sampan.load(tmp_path / "model.json"), np.arange(18).reshape(3, 6) % 7
    for got, want in zip(loaded.run({loaded.inputs[0].name: ids}), model(sampan.tensor(ids)), strict=True):
        np.testing.assert_allclose(got, want.numpy(), atol=1e-5)


def test_a_logit_of_zero_has_its_true_gradient():
    """Paddle's is wrong there."""
    x = sampan.tensor([0.0, 0.0], requires_grad=True)
    ops.binary_cross_entropy_with_logits(x, [0.0, 1.0], reduction="sum").backward()
    assert x.grad.tolist() == [0.5, -0.5]


def test_a_diverged_model_has_no_finite_loss():
    for bad in (np.nan, np.inf):
        x = np.zeros([1, 40], "float32")
        x[0, 20] = bad
        assert not np.isfinite(float(ops.cross_entropy(x, [3])))


def test_a_step_counts_as_a_change_in_place():
    layer = nn.Linear(2, 2)
    loss = layer(layer(ops.ones([1, 2]))).sum()
    loss.backward(retain_graph=True)
    optimizer.SGD(parameters=layer.parameters()).step()
    with pytest.raises(InputError, match="changed in place"):
        loss.backward()


def test_a_step_reaches_a_strided_parameter():
    array = np.ones([3, 4])
    parameter = sampan.from_dlpack(array[:, ::2])
    parameter.requires_grad = True
    parameter.sum().backward()
    optimizer.Momentum(0.25, parameters=[parameter]).step()
    same(array, np.tile([0.75, 1], [3, 2]))


@pytest.mark.parametrize("reduction", ["mean", "sum"])
def test_nll_loss_counts_an_ignored_label_as_absent(reduction):
    """Paddle is no oracle for this, since it writes past the end of its result."""
    scores, kept = np.random.default_rng(0).normal(size=(9, 4)), GAPS >= 0
    labels, weight = np.where(kept, GAPS % 4, -100), np.array([0.5, 1, 2, 3])
    whole, part = (sampan.to_tensor(x, stop_gradient=False) for x in (scores, scores[kept]))
    losses = [
        ops.nll_loss(x, y, weight, reduction=reduction) for x, y in [(whole, labels), (part, labels[kept])]
    ]
    sum(losses).backward()
    assert float(losses[0]) == pytest.approx(float(losses[1]))
    np.testing.assert_allclose(whole.grad.numpy()[kept], part.grad.numpy())
    assert not whole.grad.numpy()[~kept].any()


LOGITS = np.zeros([2, 1, 3], "float32")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.cross_entropy(LOGITS[0], [3]), "label 3 is not one of 3"),
        (lambda: ops.cross_entropy(LOGITS[0], [-1]), "label -1 is not one of 3"),
        (lambda: ops.cross_entropy(LOGITS[0], [0, 1]), "'label' must be"),
        (lambda: ops.cross_entropy(LOGITS[0], [0.5]), "must hold integers"),
        (lambda: ops.cross_entropy(LOGITS[0], [0], [1.0]), "'weight' must be"),
        (lambda: ops.cross_entropy(LOGITS[0], [0], reduction="most"), "'reduction' must be"),
        (lambda: ops.nll_loss(LOGITS[0], [-1]), "-1"),
        (lambda: ops.one_hot([4], 4), "4"),
        (lambda: ops.embedding([-1], LOGITS[0]), "-1"),
        (lambda: ops.binary_cross_entropy([1.5], [1.0]), "probabilities"),
        (lambda: ops.ctc_loss(LOGITS, [[1]], [3], [1]), "input length is 3"),
        (lambda: ops.ctc_loss(LOGITS, [[1]], [2], [2]), "label length is 2"),
        (lambda: ops.ctc_loss(LOGITS, [[3]], [2], [1]), "label 3"),
        (lambda: ops.ctc_loss(LOGITS, [[1]], [2], [1], blank=3), "blank 3"),
        (lambda: ops.dropout(LOGITS, 2), "'p' must lie"),
        (lambda: nn.LSTMCell(3, 4)(LOGITS[0], (ops.zeros([1, 4]), ops.zeros([1, 5]))), "cell state"),
        (lambda: nn.Conv2D(3, 4, 1, groups=2), "groups"),
        (lambda: nn.GroupNorm(2, 3), "groups"),
        (lambda: nn.Embedding(3, 4, 3), "'padding_idx' is 3"),
        (lambda: nn.initializer.TruncatedNormal(a=3), "a below b"),
        (lambda: io.DataLoader([], batch_size=0), "'batch_size' must be"),
        (lambda: io.TensorDataset([LOGITS, LOGITS[0]]), "one length"),
        (lambda: next(io.DataLoader([LOGITS, LOGITS[0]], batch_size=2)()), "pad them"),
        (lambda: next(io.DataLoader([[1], [1, 2]], batch_size=2)()), "pad them"),
        (lambda: next(io.DataLoader([None])()), "not None"),
        (lambda: metric.accuracy(ops.ones([2, 3]), ops.ones([1], "int64")), "do not suit"),
        (lambda: nn.Sequential(ops.relu), "holds layers"),
        (lambda: nn.Sequential([nn.ReLU(), nn.ReLU()]), "holds layers, not list"),
        (lambda: nn.ReLU().set_state_dict(None), "must be a dict"),
        (lambda: optimizer.SGD(0.1, []).set_state_dict([]), "must be a dict"),
        (lambda: optimizer.SGD(), "'parameters' must be"),
        (lambda: optimizer.AdamW(beta1=1, parameters=[]), "'beta1' must be"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
