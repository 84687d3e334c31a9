"""`sampan.load`: what it takes, and how it says what is wrong."""

import os
import pickle
import re

import numpy as np
import pytest
import sampan

both_dialects = pytest.mark.parametrize("dialect", ["legacy", "pir"])


@pytest.fixture
def linear(program, tmp_path):
    """A model with weights, as the paths of its graph and of its weights, which a test may damage."""
    x, weight = program.tensor([2, 8]), program.weight([8, 40])
    folder = program.export(f"paddle.tanh({x} @ {weight})")
    names = ["model.json" if program.pir else "model.pdmodel", "model.pdiparams"]
    for name in names:
        (tmp_path / name).write_bytes((folder / name).read_bytes())
    return [tmp_path / name for name in names]


def test_a_model_describes_itself(lookup):
    model = sampan.load(lookup, threads=2)
    assert model.inputs == [("x0", (None, 3), np.float32), ("x1", (None,), np.int64)]
    assert [(info.shape, info.dtype) for info in model.outputs] == [
        ((None, 3), "float32"),
        ((None,), "int64"),
    ]
    assert model.threads == 2
    assert list(model.placement) == ["cpu"]
    assert model.placement["cpu"] >= 2
    assert sampan.load(lookup, isa=model.isa).isa == model.isa
    assert "x1: int64[None]" in repr(model)


@both_dialects
def test_every_kind_of_source_gives_the_same_model(linear):
    graph, weights = linear
    x = np.linspace(-1, 1, 16, dtype=np.float32).reshape(2, 8)
    (want,) = sampan.load(graph.parent).run(x)
    assert want.any()
    for source in [str(graph.parent), f"{graph.parent}/", os.fsencode(graph.parent), graph, str(graph)]:
        np.testing.assert_array_equal(sampan.load(source).run(x)[0], want)
    for kind in [bytes, bytearray, memoryview]:
        model = sampan.load(kind(graph.read_bytes()), kind(weights.read_bytes()))
        np.testing.assert_array_equal(model.run(x)[0], want)


@pytest.mark.parametrize("optimize", [True, False])
def test_a_model_needs_neither_its_buffers_nor_its_files_once_loaded(detector, picture, optimize):
    files = [detector / "inference.json", detector / "inference.pdiparams"]
    buffers = [bytearray(file.read_bytes()) for file in files]
    models = [sampan.load(*buffers, optimize=optimize), sampan.load(detector, optimize=optimize)]
    (want,) = models[0].run(picture())
    for buffer, file in zip(buffers, files, strict=True):
        buffer[:] = bytes(len(buffer))
        file.write_bytes(b"")
    for model in models:
        np.testing.assert_array_equal(model.run(picture())[0], want)


@pytest.mark.parametrize("name", ["模型 è 🚣", os.fsdecode(b"latin-\xe9"), "a=b, [c] {d} %s"])
def test_odd_paths(detector, name):
    folder = detector.rename(detector.with_name(name))
    assert sampan.load(folder).inputs[0].name == "x"
    assert sampan.load(os.fsencode(folder)).inputs[0].name == "x"
    with pytest.raises(sampan.ModelError, match="absent"):
        sampan.load(folder / "absent")


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(sampan.ModelError, match="nothing-here"):
        sampan.load(str(tmp_path / "nothing-here"))
    with pytest.raises(sampan.ModelError, match=re.escape(tmp_path.name)):
        sampan.load(tmp_path)


@both_dialects
def test_missing_weights_are_named(linear):
    linear[1].unlink()
    with pytest.raises(sampan.ModelError, match=r"model\.pdiparams"):
        sampan.load(linear[0])
    with pytest.raises(sampan.ModelError, match="weights"):
        sampan.load(linear[0].read_bytes())


@both_dialects
@pytest.mark.parametrize("which", [0, 1], ids=["graph", "weights"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_truncated_file_is_named(linear, which, share):
    contents = linear[which].read_bytes()
    linear[which].write_bytes(contents[: int(share * len(contents))])
    with pytest.raises(sampan.ModelError, match=re.escape(linear[which].name)):
        sampan.load(linear[0].parent)


@both_dialects
def test_another_models_weights_are_refused(linear, builtin):
    linear[1].write_bytes((builtin / "det" / "inference.pdiparams").read_bytes())
    with pytest.raises(sampan.ModelError, match=r"model\.pdiparams"):
        sampan.load(linear[0])


@both_dialects
@pytest.mark.parametrize("which", [0, 1], ids=["graph", "weights"])
def test_a_git_lfs_pointer_is_recognized(linear, which):
    linear[which].write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1304\n"
    )
    with pytest.raises(sampan.ModelError, match=rf"{re.escape(linear[which].name)}.*Git LFS"):
        sampan.load(linear[0].parent)


@both_dialects
def test_unknown_ops_are_all_named(linear):
    linear[0].write_bytes(linear[0].read_bytes().replace(b"tanh", b"zzzz").replace(b"matmul", b"yyyyyy"))
    with pytest.raises(sampan.UnsupportedError) as raised:
        sampan.load(linear[0])
    assert "zzzz" in str(raised.value)
    assert "yyyyyy" in str(raised.value)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("threads", value) for value in (0, -1, 1.5, "2", True, 10**30)],
        *[("memory_limit", value) for value in (0, -1, "1GB")],
        ("isa", "mmx"),
        ("isa", 2),
        ("precision", "fp7"),
        ("precision", None),
        ("device", "abacus"),
        ("optimize", "no"),
        ("cpu_fallback", None),
    ],
)
def test_a_wrong_option_is_named(builtin, option, value):
    with pytest.raises(sampan.Error, match=f"{option}|{value}"):
        sampan.load(builtin / "det", **{option: value})


@pytest.mark.parametrize("source", [None, 3, ["model"], "a\0b", b"", b"\0\1\2"])
def test_what_is_no_model_is_refused(source):
    with pytest.raises(sampan.Error):
        sampan.load(source)


def test_errors_cross_processes_and_fit_pythons_own():
    for kind in [sampan.ModelError, sampan.UnsupportedError, sampan.InputError, sampan.MemoryError]:
        error = pickle.loads(pickle.dumps(kind("why")))
        assert isinstance(error, sampan.Error)
        assert (type(error), str(error)) == (kind, "why")
    assert issubclass(sampan.InputError, ValueError)
    assert issubclass(sampan.MemoryError, MemoryError)


def test_loading_a_local_model_imports_nothing_beyond_numpy(python, builtin):
    script = """
        import sys, numpy
        before = set(sys.modules)
        import sampan
        sampan.load(sys.argv[1]).run(numpy.zeros((1, 3, 32, 32), "float32"))
        print({name.split(".")[0] for name in set(sys.modules) - before} - {"__future__", "atexit"})
    """
    assert python(script, builtin / "det") == "{'sampan'}"
