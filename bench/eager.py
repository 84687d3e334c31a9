"""Races Sampan's eager mode with NumPy, PyTorch and Paddle, on one thread.

See docs/reference/benchmarks.md.
"""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sampan
from harness import contest, report, work

FRAMEWORKS = {"sampan": report.OURS, "numpy": "NumPy", "torch": "PyTorch", "paddle": "Paddle"}
# Each task: its title, its function in harness/steps.py, and that function's options. NumPy has no gradients.
SMALL = {
    "add": ("x + x, 2x2", "add", {}),
    "recorded": ("The same, recorded", "add", {"recorded": True}),
    "linear": ("Linear(64, 64) and ReLU, 16 rows", "linear", {}),
    "backward": ("The same, with backward", "linear", {"backward": True}),
}
STEPS: dict[str, tuple[str, str, dict[str, bool]]] = {
    "mobilenet": ("MobileNetV1, 8 pictures", "mobilenet", {}),
    "ptb": ("PTB language model", "ptb", {}),
}


def agree(ours: Any, theirs: Any) -> bool:
    return bool(np.allclose(ours, theirs, 2e-3, 1e-5))


def version(python: Path, package: str) -> str:
    query = f"import importlib.metadata as m; print(m.version({package!r}))"
    return subprocess.check_output([python, "-c", query], text=True).strip()


def main() -> int:
    parser = contest.parser(__doc__, threads=1, seconds=0.1)
    parser.add_argument("--torch", type=Path, metavar="PYTHON", help="a Python that has PyTorch")
    parser.add_argument("--tasks", nargs="+", choices=[*SMALL, *STEPS], default=[*SMALL, *STEPS])
    arguments = parser.parse_args()
    if arguments.threads != 1:
        parser.error("this race is on one thread")
    peers = work.python(arguments.work, "peers")
    pythons = {"sampan": Path(sys.executable), "numpy": peers, "torch": arguments.torch, "paddle": peers}
    pythons = {framework: python for framework, python in pythons.items() if python}
    names = [FRAMEWORKS[framework] for framework in pythons]
    results, rows, complete = {}, [], True
    for task in arguments.tasks:
        title, function, options = (SMALL | STEPS)[task]
        print(f"racing {task}", file=sys.stderr)
        entries = {
            FRAMEWORKS[framework]: contest.Entry(
                python, f"steps.{function}", {"framework": framework, **options}
            )
            for framework, python in pythons.items()
            if framework != "numpy" or (task in SMALL and not options)
        }
        found = contest.hold(entries, None, 1, arguments.turns, arguments.seconds)
        lead = report.confirmed_lead(found, agree)
        complete &= lead is not None and len(found) == len(entries)
        times = [report.cells(found, [name], "ms")[0] if name in entries else "" for name in names]
        rows.append(
            [f"{title}, {'ms' if task in STEPS else 'µs'}", *times, f"{lead:.2f}" if lead else "unconfirmed"]
        )
        if task in STEPS:
            results[title] = found
    packages = {"numpy": "numpy", "torch": "torch", "paddle": "paddlepaddle"}
    versions = ", ".join(
        f"{FRAMEWORKS[f]} {version(pythons[f], p)}" for f, p in packages.items() if f in pythons
    )
    method = (
        f"{report.machine(1)}; f32. Sampan {sampan.__version__}, {versions}. "
        f"{report.turns(arguments.turns)}. Sampan's answers are checked against the peers'."
    )
    trainers = [name for name in names if name != "NumPy"]
    sections = [
        method,
        "One call, or one step of training. The lead is the fastest peer's time over Sampan's.",
        report.table(["Task", *names, "Lead"], rows),
        report.cost_tables("Task", results, trainers)[1],
    ]
    svg = report.chart("Time for one step of training (shorter is better)", results, trainers, method)
    report.publish(arguments.output, sections, svg)
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
