"""Checks a stand-alone `sampan` that was built for another system: check_command.py [OPTION...] -- COMMAND...

It runs the built-in OCR pair from a folder with a Chinese name, and then the models of SAMPAN_CORPUS. Their
outputs are compared with Paddle's by the rules of check.py in SAMPAN_SHARED.
"""

import argparse
import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]


class Command:
    def __init__(self, words, scratch):
        self.words, self.scratch = words, scratch

    def __call__(self, *arguments):
        done = subprocess.run([*self.words, *map(str, arguments)], capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(f"status {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def run(self, model, inputs, lods=(), options=()):
        flags = [f"--lod={name}={','.join(map(str, offsets))}" for name, offsets in lods]
        for i, (name, array) in enumerate(inputs.items()):
            np.save(self.scratch / f"输入{i}.npy", array)
            flags += ["--input", f"{name}={self.scratch / f'输入{i}.npy'}"]
        lines = self("run", model, *flags, *options, "--output", self.scratch / "输出").splitlines()
        return [np.load(self.scratch / "输出" / f"{i}.npy") for i in range(len(lines))]


def check_builtin(command, isa):
    folder = command.scratch / "模型 😀"
    shutil.copytree(ROOT / "python/sampan/builtin", folder)
    chosen = re.search(r"^kernels\s+(\w+)", command("inspect", folder / "det"), re.M)[1]
    assert isa in (None, chosen), f"the kernels are {chosen}, not {isa}"
    for model, shape in ("det", (1, 3, 32, 64)), ("rec", (1, 3, 32, 48)):
        feed = {"x": np.random.default_rng(1).standard_normal(shape, dtype=np.float32)}
        # The second run also replaces the first one's files.
        (got,), (want,) = (
            command.run(folder / model, feed, options=[o]) for o in ("--threads=2", "--no-optimize")
        )
        assert got.std() > 0
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4)
    try:
        command("inspect", folder / "没有")
    except RuntimeError as error:
        assert "没有: there is no such file or folder" in str(error), error
    else:
        raise AssertionError("a missing model gave no error")


def check_model(command, rules, folder, args):
    """What is wrong, or None."""
    cases = [np.load(file) for file in sorted(folder.glob("case*.npz"))]
    if args.smallest:
        cases = [min(cases, key=lambda case: sum(case[key].size for key in case if key.startswith("in:")))]
    tolerance = next(t for pattern, t in rules.TOLERANCES.items() if rules.matches(folder.name, [pattern]))
    for case in cases:
        feed = {key[3:]: case[key] for key in case if key.startswith("in:")}
        lods = [(key[4:], case[key]) for key in case if key.startswith("lod:")]
        outputs = command.run(folder, feed, lods, ["--threads=1", f"--precision={args.precision}"])
        for key in (key for key in case if key.startswith("out:")):
            got = outputs[int(key[4:])]
            if wrong := rules.difference(folder.name, got, case[key], max(tolerance, args.tolerance)):
                return f"{key}: {wrong}"
    return None


def check_corpus(command, args):
    shared, corpus = (os.environ.get(name) for name in ("SAMPAN_SHARED", "SAMPAN_CORPUS"))
    if not shared or not corpus:
        print("the corpus is skipped: SAMPAN_SHARED and SAMPAN_CORPUS do not name it")
        return 0
    sys.path.append(f"{shared}/tools")
    rules = importlib.import_module("check")

    def is_chosen(name):
        is_case = Path(shared, "cases", name).exists()
        return any(
            is_case if each == "cases" else rules.selected(name, each) for each in args.models.split(",")
        )

    folders = [folder for folder in sorted(Path(corpus).glob("*/")) if is_chosen(folder.name)]
    failed = 0
    for folder in folders:
        try:
            wrong = check_model(command, rules, folder, args)
        except RuntimeError as error:
            wrong = str(error)
        if wrong:
            print(f"{folder.name}: {wrong}", flush=True)
            failed += 1
    print(f"{len(folders) - failed} models passed, {failed} failed")
    return failed


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--isa", help="the kernels that the command must choose")
    parser.add_argument(
        "--models", default="cases,engine", help="globs, or cases, engine, float and quantized"
    )
    parser.add_argument("--smallest", action="store_true", help="run only each model's smallest input")
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--tolerance", type=float, default=0, help="a wider one, for bf16 and fp16 only")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        command = Command(args.command, Path(scratch))
        check_builtin(command, args.isa)
        sys.exit(bool(check_corpus(command, args)))


if __name__ == "__main__":
    main()
