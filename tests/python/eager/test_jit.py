"""Traced models as Paddle files, and Paddle files as layers."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
import sampan
from oracle import assert_close
from oracle.paddles import worker_environment
from sampan import jit, ops
from sampan.static import InputSpec
from traced_models import MODELS, RECOGNIZER, Weights, conv_net, fine_tune, unrolled_lstm

VECTOR = [InputSpec([None])]


def arrays_of(result):
    return [x.numpy() for x in (result if isinstance(result, list | tuple) else [result])]


def assert_all_equal(got, want):
    assert len(got) == len(want)
    for index, pair in enumerate(zip(got, want, strict=True)):
        assert_close(*pair, terms=500, what=f"output {index}")


def ops_in(folder, name="model.json"):
    program = json.loads((folder / name).read_text())["program"]
    return program["regions"][0]["blocks"][0]["ops"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """For each model: its folder, and for each run the inputs by name and the eager outputs."""
    rng = np.random.default_rng(1)
    models = {}
    for name, make in MODELS.items():
        model, specs, runs = make()
        folder = tmp_path_factory.mktemp(name)
        jit.save(model, folder / "model", specs)
        if isinstance(model, sampan.nn.Layer):
            model.eval()
        inputs = sampan.load(folder).inputs
        feeds = [
            {
                info.name: (
                    rng.normal(size=shape) if info.dtype == "float32" else rng.integers(0, 7, shape)
                ).astype(info.dtype)
                for info, shape in zip(inputs, shapes, strict=True)
            }
            for shapes in runs
        ]
        models[name] = (
            folder,
            [(feed, arrays_of(model(*map(sampan.tensor, feed.values())))) for feed in feeds],
        )
    return models


def run_in_paddle(feeds_by_folder):
    python = os.environ.get("SAMPAN_PADDLE3") or pytest.skip(
        "SAMPAN_PADDLE3 does not name a Python with Paddle"
    )
    for folder, feeds in feeds_by_folder.items():
        arrays = {f"{name}:{run}": x for run, feed in enumerate(feeds) for name, x in feed.items()}
        np.savez(folder / "arrays.npz", **arrays)
    loader = Path(oracle.__file__).with_name("loader.py")
    subprocess.run([python, "-I", loader, *feeds_by_folder], env=worker_environment(), check=True)


def outputs_in(case):
    return [case[key] for key in case if key.startswith("out:")]


def assert_paddle_gave(folder, runs):
    assert not (folder / "refused.txt").exists(), (folder / "refused.txt").read_text()
    for index, outputs in enumerate(runs):
        assert_all_equal(outputs, outputs_in(np.load(folder / f"case{index}.npz")))
    assert_all_equal(runs[0], list(np.load(folder / "layer.npz").values()))


@pytest.fixture(scope="module")
def run_by_paddle(saved):
    run_in_paddle({folder: [feed for feed, _ in runs] for folder, runs in saved.values()})
    return saved


@pytest.mark.parametrize("name", MODELS)
def test_paddle_agrees_with_eager_mode(run_by_paddle, name):
    folder, runs = run_by_paddle[name]
    assert_paddle_gave(folder, [outputs for _, outputs in runs])


@pytest.mark.parametrize("name", MODELS)
def test_sampan_reads_what_it_saved(saved, name):
    folder, runs = saved[name]
    model, layer = sampan.load(folder), jit.load(folder / "model")
    for feed, want in runs:
        assert_all_equal(list(model.run(feed)), want)
        assert_all_equal(arrays_of(layer(*feed.values())), want)


def test_a_channels_first_model_has_no_transposes(saved):
    kinds = [op["#"] for op in ops_in(saved["nchw"][0])]
    assert "1.conv2d" in kinds
    assert "1.transpose" not in kinds


def test_a_weight_is_saved_once_under_its_name(saved):
    names = [op["A"][3] for op in ops_in(saved["unrolled_lstm"][0]) if op["#"] == "p"]
    assert sorted(names) == sorted(unrolled_lstm()[0].state_dict())


def test_fine_tuning_lowers_the_loss_and_leaves_the_file_alone():
    layer, losses = fine_tune()
    assert all(later < earlier for earlier, later in itertools.pairwise(losses))
    first = jit.load(RECOGNIZER).state_dict()
    assert sorted(first) == sorted(
        op["A"][3] for op in ops_in(RECOGNIZER, "inference.json") if op["#"] == "p"
    )
    assert not any(np.array_equal(p.numpy(), first[name].numpy()) for name, p in layer.named_parameters())


def test_a_loaded_model_has_the_gradients_of_its_source(saved):
    source, loaded = conv_net()[0].eval(), jit.load(saved["nchw"][0])
    assert sorted(dict(loaded.named_buffers())) == ["mean", "variance"]
    x = sampan.tensor(saved["nchw"][1][0][0]["image"])
    for layer in (source, loaded):
        sum(y.square().mean() for y in layer(x)).backward()
    for name, parameter in source.named_parameters():
        assert_close(getattr(loaded, name).grad.numpy(), parameter.grad.numpy(), terms=500)


def test_the_running_statistics_in_paddles_files_are_buffers(program, tmp_path):
    x = program.tensor([2, 3, 4, 4], dynamic=[0])
    setup = "self.conv = nn.Conv2D(3, 4, 1); self.norm = nn.BatchNorm2D(4)"
    layer = jit.load(program.export(f"self.norm(self.conv({x}))", setup=setup, jit=True))
    jit.save(layer, tmp_path / "again")
    for each in (layer, jit.load(tmp_path / "again")):
        assert sorted(name[:17] for name, _ in each.named_buffers()) == ["batch_norm2d_0.w_"] * 2
        assert sorted(name[17] for name, _ in each.named_buffers()) == ["1", "2"]
        assert len(each.parameters()) == 4


REWRITTEN = [
    "F.max_pool2d(x, 3, 2, 1, ceil_mode=True)",
    "F.avg_pool2d(x, 2, 2, 'SAME', exclusive=False)",
    "F.avg_pool1d(x[:, 0], 3, 2, 1)",
    "F.avg_pool3d(x[:, None], 2, 1)",
    "F.adaptive_avg_pool2d(x, [2, 3])",
    "F.interpolate(x, scale_factor=2)",
    "F.interpolate(x, scale_factor=0.7, mode='bilinear')",
    "F.interpolate(x, [3, 9], mode='bicubic', align_corners=True)",
    "F.interpolate(x[:, None], scale_factor=1.5, mode='trilinear', data_format='NCDHW')",
    "F.interpolate(x[:, 0], scale_factor=0.2, mode='linear', data_format='NCW')",
    "F.grid_sample(x, x[:, :, :, :2])",
    "F.pad(x, [1, 2, 0, 3], value=1.5)",
    *(f"F.pad(x, [1, 2, 0, 3], mode='{mode}')" for mode in ("reflect", "replicate", "circular")),
    "F.group_norm(x, 2)",
    "F.instance_norm(x)",
    "F.prelu(x, x[0, :, 0, 0])",
    "paddle.topk(x, 2)",
    "paddle.cumsum(x, 1)",
    "paddle.take_along_axis(x, paddle.argsort(x), -1)",
    "paddle.static.setitem(x + 1, (slice(None), slice(1, 3)), x[:, :1])",
]


@pytest.mark.parametrize("dialect", ["pir"])
def test_paddles_own_files_survive_loading_and_saving(program, tmp_path):
    x = program.tensor([2, 4, 6, 7], dynamic=[0])
    source = program.export(f"x = {x}\n[{', '.join(REWRITTEN)}]")
    case = np.load(source / "case0.npz")
    feed, want = {str(x): case[f"in:{x}"]}, outputs_in(case)
    jit.save(jit.load(source), tmp_path / "model")
    assert_all_equal(list(sampan.load(tmp_path).run(feed)), want)
    run_in_paddle({tmp_path: [feed]})
    assert_paddle_gave(tmp_path, [want])


RECURRENT = [
    "nn.LSTM(3, 4, 2, 'bidirect')",
    "nn.GRU(3, 4, direction='bidirect')",
    "nn.SimpleRNN(3, 4, activation='relu')",
]


@pytest.mark.parametrize("dialect", ["pir"])
@pytest.mark.parametrize("lengths", [None, "paddle.to_tensor([5, 2])"])
def test_paddles_recurrent_layers_can_be_fine_tuned_and_saved(program, tmp_path, lengths):
    x = program.tensor([2, 5, 3], dynamic=[1])
    calls = ", ".join(f"self.r{i}({x}, None, {lengths})" for i in range(3))
    setup = "; ".join(f"self.r{i} = {text}" for i, text in enumerate(RECURRENT))
    source = program.export(f"a, b, c = {calls}\n[a[0], *a[1], *b, *c]", setup=setup, jit=True)
    case, layer = np.load(source / "case0.npz"), jit.load(source)
    feed = {str(x): case[f"in:{x}"]}
    assert_all_equal(arrays_of(layer(*feed.values())), outputs_in(case))

    def loss():
        return sum(y.square().sum() for y in layer(*feed.values()))

    before, solver = loss(), sampan.optimizer.SGD(1e-4, layer.parameters())
    before.backward()
    slope = sum(float(p.grad.square().sum()) for p in layer.parameters() if p.grad is not None)
    solver.step()
    with sampan.no_grad():
        assert float(before - loss()) == pytest.approx(1e-4 * slope, rel=0.03)
        tuned = arrays_of(layer(*feed.values()))
    jit.save(layer, tmp_path / "model")
    assert_all_equal(list(sampan.load(tmp_path).run(feed)), tuned)
    run_in_paddle({tmp_path: [feed]})
    assert_paddle_gave(tmp_path, [tuned])


def test_control_flow_is_refused_by_name(program):
    x = program.tensor([3])
    folder = program.export(f"while {x}.sum() < 9:\n    {x} = {x}.abs() + 1\n{x}", jit=True)
    with pytest.raises(sampan.UnsupportedError, match='control flow "while"'):
        jit.load(folder)


def test_a_weight_may_have_the_name_of_a_method_or_an_input(tmp_path):
    jit.save(Weights(lambda w, x: x * w.x0 + w.buffers, x0=[2], buffers=[2]), tmp_path / "model", VECTOR)
    assert sorted(jit.load(tmp_path).state_dict()) == ["buffers_", "x0_"]


def test_saving_runs_in_eval_mode_and_restores_everything_after_an_error(tmp_path):
    kept = []

    def body(w, x):
        kept.extend([x, w.training, w.frozen.training])
        raise KeyError

    net = Weights(body)
    net.frozen = Weights(body).eval()
    with pytest.raises(KeyError):
        jit.save(net, tmp_path / "model", VECTOR)
    assert kept[1:] == [False, False]
    assert (net.training, net.frozen.training, sampan.is_grad_enabled()) == (True, False, True)
    assert (ops.ones([2]) + 1).tolist() == [2, 2]
    with pytest.raises(sampan.InputError, match="after the trace ended"):
        kept[0] + 1


def test_a_refusal_names_the_ops_and_leaves_the_files_as_they_were(tmp_path):
    jit.save(lambda x: (ops.rand([1]), x + 1)[1], tmp_path / "model", VECTOR)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(sampan.UnsupportedError, match=r"\n  cumulate.*\n  random"):
        jit.save(lambda x: x.cumprod(0) + ops.rand([1]), tmp_path / "model", VECTOR)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("model", "specs", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, VECTOR, "while it is traced"),
        (lambda x: x if x.shape[0] < 9 else -x, VECTOR, "size that is None"),
        (lambda x: x * x.shape[0] ** 0.5 * float(x.size), VECTOR, "size that is None"),
        (lambda x: ops.pad(x, [0, x.shape[0] % 2]), VECTOR, "pad.*plain number"),
        (lambda x: x[:1].add_(1), VECTOR, "not a view"),
        (lambda x: (x[:1], x.add_(1))[0], VECTOR, "take the view again"),
        (lambda x: 3, VECTOR, "must give tensors"),
        (lambda x: [], VECTOR, "no tensors"),
        (lambda x: jit.save(ops.abs, "inner", VECTOR), VECTOR, "while a model is traced"),
        (ops.add, [InputSpec([1], name="x")] * 2, "two inputs are named"),
        (ops.abs, None, "must be a list"),
        (ops.abs, [[1, 2]], "must hold InputSpecs"),
        (ops.abs, [InputSpec([1], "text")], "dtype"),
        (None, VECTOR, "a layer or a function"),
    ],
)
def test_bad_arguments_to_save(tmp_path, model, specs, message):
    with pytest.raises(sampan.InputError, match=message):
        jit.save(model, tmp_path / "model", specs)
    assert not list(tmp_path.iterdir())


def test_bad_shapes_paths_and_inputs(tmp_path):
    for shape in (3, [-2], [1.5]):
        with pytest.raises(sampan.InputError, match="list of sizes"):
            InputSpec(shape)
    (tmp_path / "file").touch()
    with pytest.raises(sampan.Error, match="cannot write"):
        jit.save(ops.abs, tmp_path / "file" / "model", VECTOR)
    with pytest.raises(sampan.ModelError, match="absent"):
        jit.load(tmp_path / "absent")
    layer = jit.load(RECOGNIZER)
    with pytest.raises(sampan.InputError, match="takes 1 inputs, not 0"):
        layer()
    with pytest.raises(sampan.InputError, match="must be float32"):
        layer(np.zeros((1, 3, 32, 8), "int32"))
    with pytest.raises(sampan.InputError, match=r"op \d+ \(conv2d"):
        layer(ops.zeros([1, 2, 32, 8]))
