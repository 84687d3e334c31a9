"""The C API, and the stand-ins for Paddle's C++ and Java libraries, as users' programs meet them."""

import ctypes as c
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import sampan
from formats.sketch import Sketch, box_picker
from PIL import Image
from tasks.canned import canned, detector

ROOT = Path(__file__).parents[3]
BUILD = Path(sampan.__file__).parents[2]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

pytestmark = pytest.mark.skipif(
    not (BUILD / "libpaddle_inference.so").exists(),
    reason="sampan is not imported from scripts/build's folder",
)


def run(*command):
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--component", "paddle", "--prefix", folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def model(tmp_path):
    """What tests/compat/check.h describes, in each form; in plain/ one with no offsets or weights."""
    sketch = Sketch()
    x, ids = sketch.input("x", [-1, 3]), sketch.input("ids", [-1, 1], "int64", lod_levels=1)
    factors = sketch.weight("factors", np.float32([1, 2, 3]))
    sketch.output(sketch.op("elementwise_mul", {"X": x, "Y": factors}, "y", axis=-1))
    sketch.output(sketch.op("assign", ids, sketch.declare("same", dtype="int64", shape=[-1, 1])))
    (sketch.save(tmp_path) / "model.nb").write_bytes(sketch.nb())
    (tmp_path / "renamed").mkdir()
    (tmp_path / "renamed/graph").write_bytes(sketch.program_desc())
    (tmp_path / "renamed/numbers").write_bytes(sketch.weights())
    # Files are told apart by their contents, so this serves for a model that Paddle 3 saved.
    (tmp_path / "pir").mkdir()
    (tmp_path / "pir/model.json").write_bytes(sketch.program_desc())
    (tmp_path / "pir/model.pdiparams").write_bytes(sketch.weights())
    plain = Sketch()
    plain.output(plain.op("relu", plain.input("x", [-1]), "y"))
    (tmp_path / "plain").mkdir()
    plain.save(tmp_path / "plain")
    picker = box_picker()
    picker.output(picker.op("transpose2", "kept", "columns", axis=[1, 0]))
    picker.save(tmp_path / "boxes")
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved/model").symlink_to(tmp_path / "linked")
    return tmp_path


def linked(library):
    return library, f"-Wl,-rpath,{library.parent}"


@pytest.mark.parametrize(
    ("name", "library"), [("lite", "paddle_full_api_shared"), ("inference", "paddle_inference")]
)
def test_a_cpp11_program(prefix, model, name, library):
    source, headers = ROOT / f"tests/compat/{name}.cc", prefix / f"include/paddle_{name}"
    link = linked(next(prefix.rglob(f"lib{library}.so")))
    run("c++", "-std=c++11", *WARNINGS, "-pthread", f"-I{headers}", source, *link, "-o", model / "program")
    run(model / "program", model)
    assert (model / "saved/model").is_symlink() and (model / "linked").exists() == (name == "lite")


def test_the_headers_suit_other_build_files(prefix):
    """Those for phones switch features off, and those for a static Paddle define its macro."""
    flags = ["-std=c++14", "-fno-exceptions", "-fno-rtti", "-DPD_INFER_DECL=", "-fsyntax-only", *WARNINGS]
    for name in ("lite", "inference"):
        headers = (prefix / f"include/paddle_{name}").glob("*.h")
        run("c++", *flags, *(f"-include{header}" for header in sorted(headers)), "-xc++", "/dev/null")


def test_the_light_library_lacks_nothing_of_the_full_one(prefix):
    light, full = (
        run(
            "nm",
            "--dynamic",
            "--defined-only",
            "--just-symbols",
            next(prefix.rglob(f"libpaddle_{kind}_api_shared.so")),
        )
        for kind in ("light", "full")
    )
    assert light == full and "SaveOptimizedModel" in light


def test_a_java_program(prefix, model):
    jar = next(prefix.rglob("PaddlePredictor.jar"), None)
    if jar is None:
        pytest.skip("the build found no JDK")
    library = next(prefix.rglob("libpaddle_lite_jni.so"))
    flags = [
        "-ea",
        "-Xcheck:jni",
        "-XX:TieredStopAtLevel=1",
        f"-Djava.library.path={library.parent}",
        "-cp",
        jar,
    ]
    assert "JNI" not in run("java", *flags, ROOT / "tests/compat/Lite.java", model)


def test_the_c_example_reads_a_page(tmp_path):
    source, builtin = ROOT / "examples/c/read_text.c", Path(sampan.__file__).parent / "builtin"
    link = linked(BUILD / "libsampan.so")
    run("cc", "-std=c99", *WARNINGS, f"-I{ROOT}/include", source, *link, "-o", tmp_path / "program")
    Image.open(ROOT / "examples/page.png").convert("RGB").save(tmp_path / "page.ppm")
    text = run(tmp_path / "program", builtin / "det", builtin / "rec", tmp_path / "page.ppm")
    assert text == (ROOT / "examples/page.txt").read_text()


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


INT, SIZE, ANY, LONGS = c.c_int32, c.c_size_t, c.c_void_p, c.POINTER(c.c_int64)
Offsets = struct(values=LONGS, count=SIZE)
Tensor = struct(
    struct_size=SIZE,
    name=c.c_char_p,
    dtype=INT,
    rank=INT,
    shape=LONGS,
    data=ANY,
    bytes=SIZE,
    lod=c.POINTER(Offsets),
    levels=SIZE,
)
Picture = struct(struct_size=SIZE, pixels=c.c_char_p, width=INT, height=INT, format=INT, stride=SIZE)
Answer = struct(text=c.c_char_p, class_id=INT, score=c.c_float, corners=c.c_float * 8)


def call(name, result, *arguments):
    function = c.CDLL(BUILD / "libsampan.so")[f"sampan_{name}"]
    function.restype = result
    return function(*arguments)


def make(name, *arguments):
    made = ANY(1)
    if error := ANY(call(name, ANY, *arguments, c.byref(made))):
        message = f"{call('error_kind', INT, error)}: {call('error_message', c.c_char_p, error).decode()}"
        call("error_free", None, error)
        assert not made
        raise RuntimeError(message)
    return made


def items(name, kind, owner):
    count = SIZE()
    pointers = call(name, c.POINTER(c.POINTER(kind)), owner, c.byref(count))
    return [pointers[i].contents for i in range(count.value)]


def options(**values):
    return (c.c_char_p * (len(values) + 1))(*(f"{name}={value}".encode() for name, value in values.items()))


def longs(*values):
    return (c.c_int64 * len(values))(*values)


def test_a_model_through_the_c_api(model):
    graph = (model / "model.nb").read_bytes()
    loaded = make("model_load_bytes", graph, SIZE(len(graph)), None, SIZE(0), options(threads=1))
    described = [
        (one.name, one.dtype, one.shape[: one.rank]) for one in items("model_inputs", Tensor, loaded)
    ]
    assert described == [(b"x", 8, [-1, 3]), (b"ids", 5, [-1, 1])]
    x, ids = np.float32([5, 5, 5]), np.int64([7])
    feed = (Tensor * 2)(
        Tensor(c.sizeof(Tensor), None, 8, 2, longs(1, 3), x.ctypes.data, 12),
        Tensor(
            c.sizeof(Tensor),
            b"ids",
            5,
            2,
            longs(1, 1),
            ids.ctypes.data,
            8,
            c.pointer(Offsets(longs(0, 1), 2)),
            1,
        ),
    )
    result = make("model_run", loaded, feed, SIZE(2))
    for field, value, message in [
        ("data", None, "the data is null"),
        ("bytes", 8, "takes 12 bytes, not 8"),
        ("rank", -1, "rank"),
        ("dtype", 99, "dtype 99"),
    ]:
        setattr(feed[0], field, value)
        with pytest.raises(RuntimeError, match=f'4: the input "x".*{message}'):
            make("model_run", loaded, feed, SIZE(2))
    call("model_free", None, loaded)
    y, _ = items("result_tensors", Tensor, result)
    assert (y.name, np.frombuffer(c.string_at(y.data, y.bytes), np.float32).tolist()) == (b"y", [5, 10, 15])
    call("result_free", None, result)


def test_the_c_api_takes_the_structs_of_a_later_header(model):
    later = struct(tensor=Tensor, added=SIZE)
    loaded = make("model_load", bytes(model), options(threads=1))
    x, ids, lod = np.float32([5, 5, 5]), np.int64([7]), c.pointer(Offsets(longs(0, 1), 2))
    feed = (later * 2)(
        later(Tensor(c.sizeof(later), None, 8, 2, longs(1, 3), x.ctypes.data, 12)),
        later(Tensor(c.sizeof(later), None, 5, 2, longs(1, 1), ids.ctypes.data, 8, lod, 1)),
    )
    _, same = items("result_tensors", Tensor, make("model_run", loaded, feed, SIZE(2)))
    assert c.string_at(same.data, same.bytes) == ids.tobytes()
    feed[1].added = 1
    with pytest.raises(RuntimeError, match=r"3: .* needs a later version"):
        make("model_run", loaded, feed, SIZE(2))
    feed[0].tensor.struct_size = 0
    with pytest.raises(RuntimeError, match=r"4: struct_size must be sizeof\(sampan_tensor\)"):
        make("model_run", loaded, feed, SIZE(2))


def test_tasks_through_the_c_api(tmp_path):
    frame = c.byref(Picture(c.sizeof(Picture), bytes(8 * 8 * 3 // 2), 8, 8, 3))
    finder = detector(tmp_path / "finder", [[1, 0.25, 1, 2, 3, 4]], ["a", "猫"])
    task = make("task_load", b"detect", options(model=finder, threshold=0.1))
    (one,) = items("result_answers", Answer, make("task_run", task, frame))
    assert (one.text.decode(), one.class_id, one.score, one.corners[:]) == (
        "猫",
        1,
        0.25,
        [1, 2, 3, 2, 3, 4, 1, 4],
    )
    for picture, message in [
        (None, "sampan_picture is null"),
        (c.byref(Picture(c.sizeof(Picture), None, 8, 8, 0)), "4: "),
        (c.byref(Picture(c.sizeof(Picture), bytes(192), 8, 8, 0, 23)), "4: "),
        (c.byref(Picture(c.sizeof(Picture), bytes(192), 8, 8, 7)), "no format of pixels 7"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            make("task_run", task, picture)
    segmenter = canned(tmp_path / "segmenter", [np.int32([[[6]]])], {"Deploy": {"transforms": []}})
    task = make("task_load", b"segment", options(model=segmenter))
    (mask,) = items("result_tensors", Tensor, make("task_run", task, frame))
    assert c.string_at(mask.data, mask.bytes) == np.full((8, 8), 6, np.int32).tobytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("model_load", b"./absent", None), "2: ./absent: there is no such"),
        (("model_load", None, None), "4: the path is null"),
        (("model_load", b".", options(thread=2)), '4: there is no option "thread"'),
        (("model_load", b".", options(threads="two")), '4: the option threads cannot be "two"'),
        (("model_run", None, None, SIZE(0)), "4: the model is null"),
        (("task_load", b"paint", None), '4: there is no task "paint"'),
    ],
)
def test_the_c_apis_errors(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        make(*arguments)
