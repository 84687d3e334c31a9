"""One contestant's process. It serves pickled requests, each a method's name and its arguments."""

from __future__ import annotations

import importlib
import os
import pickle
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


class Contestant:
    def start(self, function: str, arguments: dict[str, Any], sample: Any) -> float:
        """Milliseconds to import the engine, load the model and get a first result."""
        module, name = function.split(".")
        load = getattr(importlib.import_module(module), name)
        began = time.perf_counter()
        self.run, self.sample = load(**arguments), sample
        self.run(sample)
        return 1e3 * (time.perf_counter() - began)

    def timed(self, sample: Any) -> float:
        began = time.perf_counter()
        self.run(sample)
        return 1e3 * (time.perf_counter() - began)

    def repeat(self, seconds: float) -> float:
        """A turn: the median of as many calls as fit, so that the first, with cold caches, seldom counts."""
        times = [self.timed(self.sample)]
        while sum(times) < 1e3 * seconds:
            times.append(self.timed(self.sample))
        return statistics.median(times)

    def vary(self, widths: list[int]) -> float:
        """A turn: the mean of one call at each width."""
        return statistics.mean(
            self.timed({name: np.take(x, range(width), -1, mode="wrap") for name, x in self.sample.items()})
            for width in widths
        )

    def finish(self) -> tuple[float, Any]:
        """The most memory that the process has held, in MB, and its answer."""
        # Not getrusage: its figure starts from that of the process that started this one.
        kilobytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
        return int(kilobytes) / 1024, self.run(self.sample)


def main() -> None:
    # Engines print as they please, so the replies get the real standard output to themselves.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    contestant = Contestant()
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(contestant, method)(*arguments), replies)
        replies.flush()


if __name__ == "__main__":
    main()
