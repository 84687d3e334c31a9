"""A pruned model on the sparse kernels, beside the same weights on the dense ones.

    python bench/sparse.py MODEL [--zeros 0.75] [--shape 1,3,224,224]

The smallest weights of each 1x1 convolution become zero, one by one or in pairs of output channels. The two
forms take turns on one thread, and each figure is a median.
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import sampan
from harness import report
from sampan import jit


def prune(model: Path, stem: Path, zeros: float, block: int) -> None:
    layer = jit.load(model)
    for parameter in layer.parameters():
        weights = parameter.numpy()
        if weights.ndim == 4 and weights.shape[2:] == (1, 1) and len(weights) % block == 0:
            sizes = np.abs(weights).reshape(-1, block, *weights.shape[1:]).sum(axis=1)
            parameter.set_value(weights * np.repeat(sizes > np.quantile(sizes, zeros), block, axis=0))
    jit.save(layer, stem)


def milliseconds(models: list[sampan.Model], x: Any, turns: int) -> list[float]:
    def turn(model: sampan.Model) -> float:
        model.run(x)
        began = time.perf_counter()
        model.run(x)
        return 1e3 * (time.perf_counter() - began)

    times = [[turn(model) for model in models] for _ in range(turns)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model with one float input")
    parser.add_argument("--zeros", type=float, default=0.75, help="the share of weights to prune")
    parser.add_argument("--shape", default="1,3,224,224", help="of the input")
    parser.add_argument("--turns", type=int, default=40)
    arguments = parser.parse_args()
    shape = [int(size) for size in arguments.shape.split(",")]
    x = np.random.default_rng(0).normal(size=shape).astype("float32")
    rows = []
    for block, name in ((1, "anywhere"), (2, "in 2x1 blocks")):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            prune(arguments.model, folder / "pruned", arguments.zeros, block)
            sampan.opt(folder / "pruned.json", folder / "sparse.sampan", sparse=True)
            models = [sampan.load(folder / file, threads=1) for file in ("pruned.json", "sparse.sampan")]
        want, got = (model.run(x)[0] for model in models)
        if np.abs(got - want).max() > 1e-4 * np.abs(want).max():
            raise SystemExit("the two forms disagree")
        dense, sparse = milliseconds(models, x, arguments.turns)
        rows.append([name, *map(report.figure, (dense, sparse, dense / sparse))])
    print(report.table(["Zeros", "Dense, ms", "Sparse, ms", "Gain"], rows))


if __name__ == "__main__":
    main()
