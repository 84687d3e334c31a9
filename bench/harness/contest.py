"""Times contestants fairly: a process each, on the same cores, taking turns while the others are stopped."""

from __future__ import annotations

import argparse
import os
import pickle
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

# Nothing is sent home or fetched while the peers run.
QUIET = {
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK": "True",
}


def parser(description: str, threads: int, seconds: float) -> argparse.ArgumentParser:
    """A parser of the arguments that every race has, with these defaults."""
    cores = range(1, len(os.sched_getaffinity(0)) + 1)
    result = argparse.ArgumentParser(description=description)
    add = result.add_argument
    add("work", type=lambda name: Path(name).absolute(), metavar="WORK", help="a folder for the peers")
    add("--threads", type=int, default=min(threads, len(cores)), choices=cores, metavar="N")
    add("--turns", type=int, default=5, choices=range(1, 101), metavar="N")
    add("--seconds", type=float, default=seconds, help="the length of a turn")
    add("--output", type=Path, metavar="STEM", help="write STEM.md and STEM.svg")
    return result


@dataclass
class Entry:
    """A contestant. `start`, such as "engines.mnn", takes `arguments` and returns the function to time."""

    python: Path
    start: str
    arguments: dict[str, Any]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Result:
    ms: float
    cold_ms: float
    peak_mb: float
    answer: Any


class Failure(Exception):
    """A contestant's process ended. The message is the last line that it wrote."""


class _Process:
    """The other end of contestant.py. It is stopped between requests, since idle thread pools spin."""

    def __init__(self, entry: Entry, threads: int, cleanup: ExitStack) -> None:
        self._log = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        cores = sorted(os.sched_getaffinity(0))[:threads]
        process = subprocess.Popen(
            [entry.python, "-B", Path(__file__).with_name("contestant.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | QUIET | {"OMP_NUM_THREADS": str(threads)} | entry.environment,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        self._process = cleanup.enter_context(process)
        cleanup.callback(process.kill)

    def ask(self, *request: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.send_signal(signal.SIGCONT)
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
            raise Failure(lines[-1][:200] if lines else f"status {self._process.wait()}") from None
        finally:
            self._process.send_signal(signal.SIGSTOP)


def hold(
    entries: Mapping[str, Entry], sample: Any, threads: int, turns: int, seconds: float, widths: bool = False
) -> dict[str, Result]:
    """The results of those that finish. A time is the median over turns, which contestant.py defines."""
    times: dict[str, list[float]] = {name: [] for name in entries}
    processes, cold, results = {}, {}, {}
    with ExitStack() as cleanup:
        for step in range(turns + 2):
            for name in list(times):
                try:
                    if step == 0:
                        entry = entries[name]
                        processes[name] = _Process(entry, threads, cleanup)
                        cold[name] = processes[name].ask("start", entry.start, entry.arguments, sample)
                    elif step > turns:
                        peak, answer = processes[name].ask("finish")
                        results[name] = Result(statistics.median(times[name]), cold[name], peak, answer)
                    elif widths:
                        drawn = np.random.default_rng(step).integers(120, 700, 40).tolist()
                        times[name].append(processes[name].ask("vary", drawn))
                    else:
                        times[name].append(processes[name].ask("repeat", seconds))
                except Failure as failure:
                    print(f"{name} failed: {failure}", file=sys.stderr)
                    del times[name]
    return results
