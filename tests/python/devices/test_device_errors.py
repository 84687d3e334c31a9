"""A missing or failing device, and a wrong option, get an error that names the cause."""

import multiprocessing
import os
import re
import subprocess
import sys

import pytest
import sampan
from oracle import assert_all_close, read_runs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"device": "abacus"},
            '"abacus" is not available: there is no libsampan_abacus.so in .*sampan-devices',
        ),
        ({"device": "gpu"}, r"own devices are cpu, opencl \(for GPUs\)"),
        ({"device": "sample,abacus"}, '"abacus" is not available'),
        ({"device": "./no/libsampan_such.so"}, '"such" is not available: .* does not load'),
        ({"device": "a b"}, "neither a device's name nor a path"),
        ({"device": ""}, "has an empty name"),
        ({"device": "cpu,sample"}, "must be the last device"),
        ({"device": ["sample", "sample"]}, "listed twice"),
        ({"device": [3]}, "device must be a name"),
        (
            {"device": "sample", "device_options": {"speed": 11}},
            '"sample" did not open: there is no option "speed"',
        ),
        ({"device": "sample,probe", "device_options": {"fails": "run"}}, "write it as device.name"),
        ({"device_options": {"speed": 11}}, '"speed" is for none of "cpu"'),
        ({"device_options": "fast"}, "must be a dict"),
        ({"cache": b""}, "must be a sampan.DeviceCache"),
        ({"cache_dir": 3}, "must be a path"),
        (
            {"device": "probe", "device_options": {"fails": "open"}},
            '"probe" did not open: the card is not plugged in',
        ),
        (
            {"device": "probe", "device_options": {"fails": "supports"}},
            '"probe" failed: the driver is confused',
        ),
    ],
)
def test_at_load(diamond, probe, options, message):
    with pytest.raises(sampan.Error, match=message):
        sampan.load(diamond, **options)
    assert probe.devices == 0


def test_missing_hardware_is_unsupported(diamond, probe):
    with pytest.raises(sampan.UnsupportedError, match='"probe" is not available: there is no card'):
        sampan.load(diamond, device="probe", device_options={"fails": "absent"})


def test_a_plug_in_of_a_later_minor_version_works(diamond, checked, build_probe, monkeypatch):
    path = build_probe("later", "-DABI_MINOR=7", "-DFLAGS=0x100")
    monkeypatch.chdir(path.parent)
    model = checked(diamond, device=path.rename("libsampan_later.so.2"))
    assert set(model.placement) == {"later", "cpu"}


def test_libraries_that_are_not_plugins_of_this_version(diamond, build_probe, tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    subprocess.run(
        ["cc", "-shared", "-x", "c", "-", "-o", tmp_path / "plain.so"], input=b"int x;", check=True
    )
    for path, message in (
        (tmp_path / "text.so", "does not load"),
        (tmp_path / "plain.so", "has no sampan_dev_entry"),
        (build_probe("future", "-DABI_MAJOR=2"), "built for version 2 of the plug-in ABI"),
    ):
        with pytest.raises(sampan.UnsupportedError, match=message):
            sampan.load(diamond, device=str(path))


@pytest.mark.parametrize(
    ("when", "error", "message"),
    [
        ("compile", sampan.Error, "failed to compile: the compiler crashed"),
        ("memory", sampan.MemoryError, "failed to compile: the card is full"),
        ("run", sampan.Error, "failed to run: the card overheated"),
    ],
)
def test_in_a_run(diamond, probe, when, error, message):
    model, run = sampan.load(diamond, device="probe", device_options={"fails": when}), read_runs(diamond)[0]
    with pytest.raises(error, match=f'subgraph 1 on probe: the device "probe" {message}'):
        run.on(model)
    if when == "run":
        assert_all_close(run.on(model), run.outputs, terms=100)


def test_a_wrong_input_names_the_op_inside_the_subgraph(diamond):
    with pytest.raises(sampan.InputError, match=r"conv2d.*takes 3 channels"):
        sampan.load(diamond, device="sample").run([[[[1.0] * 3] * 3] * 2])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_told_to_load_again(diamond, checked):
    model = checked(diamond, device="sample")

    def child():
        with pytest.raises(sampan.Error, match="opened before a fork"):
            read_runs(diamond)[0].on(model)
        checked(diamond, device="sample")

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_system_plug_in_that_lacks_a_library_says_which(diamond, build_probe, tmp_path):
    driver = build_probe("driver", "-Wl,-soname,libvendor.so.7")
    build_probe("npu", "-Wl,--no-as-needed", driver).rename(tmp_path / "libsampan_npu.so")
    command = [sys.executable, "-m", "sampan", "inspect", diamond, "--device", "npu"]
    folders = f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', tmp_path)}"
    done = subprocess.run(
        command, env=os.environ | {"LD_LIBRARY_PATH": folders}, capture_output=True, text=True
    )
    assert re.search('"npu" is not available: .*libvendor.so.7', done.stderr)
