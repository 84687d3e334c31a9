"""From load to first result: a `.sampan` file beside the Paddle files that it was made from.

    python bench/start.py MODEL... [--shape 1,3,48,320] [--rounds 21]

Each sample is a new process on one thread, with the files in the page cache. Imports are not counted.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import sampan
from harness import report

SAMPLE = """
import sys, time, numpy, sampan
x = numpy.ones([int(size) for size in sys.argv[2].split(",")], "float32")
began = time.perf_counter()
model = sampan.load(sys.argv[1], threads=1)
loaded = time.perf_counter()
model.run(x)
ran = time.perf_counter()
model.run(x)
print(loaded - began, ran - began, time.perf_counter() - ran)
"""


def sample(model: Path, shape: str) -> list[float]:
    """Milliseconds to load, to the first result, and for a second run."""
    seconds = subprocess.check_output([sys.executable, "-c", SAMPLE, model, shape]).split()
    return [1e3 * float(figure) for figure in seconds]


def compare(model: Path, shape: str, rounds: int) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        forms = {"Paddle": model, ".sampan": Path(folder, "model.sampan")}
        sampan.opt(model, forms[".sampan"])
        turns = [[sample(path, shape) for path in forms.values()] for _ in range(rounds)]
    medians = [[*map(statistics.median, zip(*samples, strict=True))] for samples in zip(*turns, strict=True)]
    return [
        [model.name, form, *map(report.figure, (load, first, first / medians[0][1], later))]
        for form, (load, first, later) in zip(forms, medians, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL", help="a model with one float input")
    parser.add_argument("--shape", default="1,3,48,320", help="of the input")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    rows = [row for model in arguments.models for row in compare(model, arguments.shape, arguments.rounds)]
    print(report.table(["Model", "Files", "Load, ms", "First result, ms", "Share", "A later run, ms"], rows))


if __name__ == "__main__":
    main()
