"""Runs models that Sampan saved, under Paddle's own Python.

Each argument is a folder with `model.json` and `arrays.npz`, whose keys are `name:run`. The predictor's
outputs go to `case*.npz`, those of `paddle.jit.load` for the first run to `layer.npz`, and an error to
`refused.txt`.
"""

import runpy
import sys
from pathlib import Path

import numpy as np
import paddle

WORKER = runpy.run_path(str(Path(__file__).with_name("worker.py")))


def answer(folder):
    arrays = dict(np.load(folder / "arrays.npz"))
    names = [key.removesuffix(":0") for key in arrays if key.endswith(":0")]
    request = {"runs": len(arrays) // len(names), "inputs": [{"name": name, "lod": []} for name in names]}
    WORKER["predict"](request, arrays, folder)
    layer = paddle.jit.load(str(folder / "model"))
    layer.eval()
    with paddle.no_grad():
        outputs = layer(*(paddle.to_tensor(arrays[f"{name}:0"]) for name in names))
    np.savez(folder / "layer.npz", *(output.numpy() for output in WORKER["flatten"](outputs)))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        try:
            answer(Path(argument))
        except Exception as error:
            Path(argument, "refused.txt").write_text(f"{type(error).__name__}: {error}")
