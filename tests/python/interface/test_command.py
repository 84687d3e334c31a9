"""The `sampan` command's model tools."""

import io
import json
import os
import signal
import subprocess

import numpy as np
import pytest
import sampan

both_launchers = pytest.mark.parametrize("launcher", ["stand-alone", "python"], indirect=True)
MATRIX = np.arange(12, dtype=np.float32).reshape(4, 3)


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


@both_launchers
def test_help_version_and_misuse(command):
    assert command("--version") == f"sampan {sampan.__version__}\n"
    for name in ["opt", "eval", "run", "inspect", "bench", "compare"]:
        assert name in command("--help")
        assert name in command(status=2)
        assert "--threads" in command(name, "--help")
    assert "fly" in command("fly", status=2)
    assert "--output" in command("run", "model", status=2)
    assert "--threads" in command("bench", "model", "--threads", "many", status=2)


@both_launchers
def test_run_writes_each_output(command, lookup, tmp_path):
    table, rows, folder = tmp_path / "表.npy", tmp_path / "a=b.npy", tmp_path / "new" / "结果"
    np.save(table, MATRIX)
    np.save(rows, np.array([3, 0]))
    printed = command("run", lookup, "--input", f"x1={rows}", f"x0={table}", "--output", folder)
    assert sorted(os.listdir(folder)) == ["0.npy", "1.npy"]
    np.testing.assert_array_equal(np.load(folder / "0.npy"), MATRIX[[3, 0]], strict=True)
    np.testing.assert_array_equal(np.load(folder / "1.npy"), np.array([4, 1]), strict=True)
    assert f"{folder}/0.npy  float32[2,3]" in printed


@both_launchers
def test_an_error_is_one_line(command, tmp_path):
    message = command("inspect", tmp_path / "absent\x1b[2J", status=1)
    assert message.startswith("sampan: ")
    assert "absent\\x1b[2J" in message
    assert message.count("\n") == 1


@both_launchers
def test_ctrl_c_ends_the_command_quietly(launcher, counter, tmp_path):
    # Once the command has opened this pipe, it is past its start.
    os.mkfifo(tmp_path / "x")
    arguments = [*launcher, "run", counter, "--input", tmp_path / "x", "--output", tmp_path / "out"]
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        (tmp_path / "x").write_bytes(npy(np.float32([np.inf])))
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (None, b"")
    assert process.returncode == -signal.SIGINT
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "contents",
    [
        npy(np.asfortranarray(MATRIX)),
        npy(MATRIX.astype(">f4")),
        npy(MATRIX, (2, 0)),
        npy(MATRIX, (3, 0)),
        npy(MATRIX[:0]),
        npy(MATRIX).replace(b"'", b'"'),
    ],
    ids=["column-major", "big-endian", "version 2", "version 3", "empty", "double quotes"],
)
def test_npy_forms(command, doubler, tmp_path, contents):
    (tmp_path / "x.npy").write_bytes(contents)
    command("run", doubler, "-i", tmp_path / "x.npy", "-o", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), np.load(tmp_path / "x.npy") * 2, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float64"])
def test_npy_dtypes(command, program, tmp_path, dtype):
    x = program.tensor([6], dtype)
    folder = program.export(f"paddle.reshape({x}, [2, 3])")
    np.save(tmp_path / "x.npy", x.array)
    command("run", folder, "-i", tmp_path / "x.npy", "-o", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), x.array.reshape(2, 3), strict=True)
    assert f"x0 {dtype}[6]" in command("bench", folder, "--runs", 1)


def test_npy_with_no_axes(command, program, tmp_path):
    np.save(tmp_path / "x.npy", np.float32(1.5))
    command("run", program.export(f"{program.tensor([])} * 2"), "-i", tmp_path / "x.npy", "-o", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), np.array(3, np.float32), strict=True)


BAD_FILES = {
    "cut short: it has 0": b"",
    "cut short: it has 44 of the 48": npy(MATRIX)[:-4],
    "cut short: it has 48 of the 12000000000": npy(MATRIX).replace(
        b"(4, 3), }" + b" " * 9, b"(1000000000, 3), }"
    ),
    "not a .npy file": b"0,1,2\n3,4,5\n",
    ".npz": b"PK\3\4" + bytes(40),
    "version 9": npy(MATRIX).replace(b"NUMPY\1", b"NUMPY\x09"),
    "<c8": npy(MATRIX.astype("c8")),
    "|O": npy(MATRIX.astype(object)),
    "plain array": npy(np.zeros(2, [("a", "f4")])),
    "whole numbers": npy(MATRIX).replace(b"(4, 3)", b"(4,-3)"),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_npy_file_is_named(command, doubler, tmp_path, reason):
    (tmp_path / "x.npy").write_bytes(BAD_FILES[reason])
    message = command("run", doubler, "-i", tmp_path / "x.npy", "-o", tmp_path, status=1)
    assert "x.npy" in message
    assert reason in message
    assert os.listdir(tmp_path) == ["x.npy"]


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        (["x0={}"], '"x1" is missing'),
        (["{}"], '"x0", "x1"'),
        (["image={}"], '"x0", "x1"'),
        (["x0={}", "x0={}"], "more than once"),
        (["x0={}.absent"], "No such file"),
        (["x0={}", "x1={}"], "int64"),
    ],
)
def test_a_wrong_input_flag_is_named(command, lookup, tmp_path, items, reason):
    np.save(tmp_path / "x.npy", MATRIX)
    items = [item.format(tmp_path / "x.npy") for item in items]
    assert reason in command("run", lookup, "-i", *items, "-o", tmp_path, status=1)


def test_a_failed_write_keeps_the_old_file(launcher, doubler, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((100, 100), np.float32))
    (tmp_path / "0.npy").write_text("old")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", *launcher]
    result = subprocess.run(
        [*limited, "run", doubler, "-i", tmp_path / "x.npy", "-o", tmp_path], capture_output=True
    )
    assert (result.returncode, b"cannot write" in result.stderr) == (1, True)
    assert sorted(os.listdir(tmp_path)) == ["0.npy", "x.npy"]
    assert (tmp_path / "0.npy").read_text() == "old"


def test_inspect(command, lookup, builtin):
    assert "input    x1  int64[?]" in command("inspect", lookup)
    report = json.loads(command("inspect", lookup, "--json"))
    assert report["inputs"][0] == {"name": "x0", "dtype": "float32", "shape": [None, 3]}
    assert [output["dtype"] for output in report["outputs"]] == ["float32", "int64"]
    report = json.loads(command("inspect", builtin / "det", "--json"))
    assert 0 < sum(report["ops_run"].values()) < sum(report["ops_read"].values())
    assert "conv" in command("inspect", builtin / "det", "--graph")


def test_inspect_lists_all_that_is_lacking(command, detector):
    graph = detector / "inference.json"
    graph.write_text(graph.read_text().replace("1.sigmoid", "1.squash").replace('1.conv2d"', '1.smear"'))
    message = command("inspect", detector, status=1)
    assert "squash" in message
    assert "smear" in message


def test_a_models_names_stay_text(command, doubler, tmp_path):
    name = '../"q"\\\x1b[31m名'
    (tmp_path / "m.json").write_text((doubler / "model.json").read_text().replace('"x0"', json.dumps(name)))
    shown = name.replace("\x1b", "\\x1b")
    assert sampan.load(tmp_path / "m.json").run({shown: MATRIX})[0].shape == MATRIX.shape
    assert shown in command("inspect", tmp_path / "m.json")
    assert json.loads(command("inspect", tmp_path / "m.json", "--json"))["inputs"][0]["name"] == shown


@pytest.mark.parametrize("shape", ["x=1,3,32,64", "1x3x32x64", "x=[1, 3, 32, 64]"])
def test_bench(command, builtin, shape):
    report = json.loads(
        command("bench", "--runs", 7, "--shape", shape, builtin / "det", "--threads", 1, "--json")
    )
    assert report["inputs"][0]["shape"] == [1, 3, 32, 64]
    assert (report["runs"], report["threads"]) == (7, 1)
    times = [report["run_ms"][name] for name in ["min", "p50", "p90", "p99", "max"]]
    assert times == sorted(times)
    assert times[0] > 0
    assert report["peak_memory_bytes"] > report["model_memory_bytes"] > 0


def test_bench_chooses_inputs_by_itself(command, builtin):
    printed = command("bench", builtin / "det", "--seconds", 0)
    assert "x float32[1,3,224,224]" in printed
    assert "of 5 runs" in printed


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--shape", "x=1,3,-1,8"], "whole numbers"),
        (["--shape", "x=1,3,a,8"], "whole numbers"),
        (["--shape", "x=9999999,9999999,9999999"], "elements"),
        (["--memory-limit", "1kB"], "limit"),
        (["--isa", "mmx"], "mmx"),
    ],
)
def test_bench_refuses(command, builtin, flags, reason):
    assert reason in command("bench", builtin / "det", *flags, status=1)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("bench", "MODEL"),
        ("bench --peak --profile", "MODEL"),
        ("bench m --runs -1", "--runs"),
        ("bench m --seconds nan", "--seconds"),
        ("bench m --device-option fast", "NAME=VALUE"),
        *(
            (f"bench m --memory-limit={size}", "such as 200MB")
            for size in ["0", "-1", "1,5G", "2X", "G", "1iB"]
        ),
        ("inspect m --json --graph", "only one"),
        ("compare m --tolerance=-1%", "from 0 up"),
        ("opt m -o m.sampan --tolerance 1%", "goes with --int8"),
        ("opt m -o m.sampan --calibrate samples", "goes with --int8"),
        ("eval m list --limit -1", "--limit"),
    ],
)
def test_misuse_has_status_2(command, line, reason):
    assert reason in command(*line.split(), status=2)


@pytest.mark.parametrize(
    ("size", "count"),
    [("1500", 1500), ("1.5k", 1500), ("1.5 KiB", 1536), ("0.002MB", 2000), (".000002g", 2000)],
)
def test_memory_limit_takes_units_and_fractions(command, builtin, size, count):
    assert command("inspect", builtin / "det", "--memory-limit", size, status=1).endswith(
        f"limit of {count}\n"
    )


def test_profile_and_trace(command, program, tmp_path):
    folder = program.export(f"F.softmax({program.tensor([16, 32])} @ {program.weight([32, 48])})")
    arguments = ["bench", folder, "--runs", 3, "--profile"]
    report = json.loads(command(*arguments, "--json", "--trace", tmp_path / "trace.json"))
    (product,) = [node for node in report["nodes"] if "matmul" in node["origin"]]
    assert (product["flops"], product["output"]) == (2 * 16 * 32 * 48, "float32[16,48]")
    assert product["gflops"] == pytest.approx(product["flops"] / product["ms"] / 1e6)
    assert product["share_of_peak"] == pytest.approx(product["gflops"] / report["peak_gflops"])
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [(event["name"], event["ph"]) for event in events] == [
        (node["op"], "X") for node in report["nodes"]
    ]
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    assert "softmax" in command(*arguments)


def test_peak(command):
    report = json.loads(command("bench", "--peak", "--json", "--threads", 1))
    assert report["peak_gflops"] > 0
    assert report["peak_gigabytes_per_second"] > 0


def test_the_keys_of_json_stay(command, doubler):
    def keys(*words):
        report = json.loads(command(*words, doubler, "--json"))
        return " ".join(report), report

    assert (
        keys("inspect")[0]
        == "model file format inputs outputs weight_bytes isa placement placed_ops ops_read ops_run"
    )
    names, report = keys("bench", "--runs=1", "--profile")
    assert names == (
        "model inputs isa precision threads load_ms first_run_ms runs run_ms peak_memory_bytes "
        "model_memory_bytes peak_gflops peak_gigabytes_per_second nodes"
    )
    assert " ".join(report["nodes"][0]) == "op attributes origin output ms flops gflops share_of_peak"
    names, report = keys("compare", "--tolerance=1%")
    assert names == "first values"
    assert " ".join(report["values"][0]) == "name op origin dtype shape reference_shape absolute relative"


def test_compare_follows_a_real_model_through_the_optimizer(command, builtin):
    arguments = ["compare", builtin / "det", "--shape", "1,3,64,96"]
    report = json.loads(command(*arguments, "--json"))
    assert report["first"] is None
    assert sum("conv2d" in value["origin"] for value in report["values"]) > 1
    assert "agree" in command(*arguments)


def test_compare_names_the_first_node_that_differs(command, program):
    # Folding the scale into the weights rounds differently. What comes before is exact in both runs.
    x, weight = program.tensor([1, 8, 6, 6]), program.weight([8, 8, 1, 1])
    folder = program.export(f"F.softmax(F.conv2d(paddle.floor({x} * 64), {weight}) * 0.0137)")
    report = json.loads(command("compare", folder, "--tolerance", 0, "--json", status=1))
    assert report["values"][0]["absolute"] == 0
    assert "conv2d" in report["first"]["origin"]
    assert 0 < report["first"]["relative"] < 1e-5
    assert "The first difference above 0" in command("compare", folder, "--tolerance", 0, status=1)
    command("compare", folder, "--tolerance", 0, "--reference-optimize")


def test_compare_follows_a_loop(command, counter, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([5]))
    report = json.loads(command("compare", counter, "--input", tmp_path / "x.npy", "--json"))
    assert len(report["values"]) > 5


@pytest.mark.parametrize("name", ["nb_mask_detector", "slanet_ch"])
def test_compare_is_not_misled_by_reused_names_or_by_cancellation(command, corpus, name):
    assert "agree" in command("compare", corpus / name)
