"""Evaluates a line of function_cases.py with Sampan or Paddle.

As a script under a Python that has Paddle, it reads lines as JSON and writes their results to the file named.
"""

import json
import sys

import numpy as np


class Run:
    """One evaluation. `nudge(i, array)` may change the elements of the i-th differentiable input."""

    def __init__(self, line, functions, to_tensor, dtype="float32", nudge=lambda _, array: array):
        random = np.random.default_rng(0)
        self.inputs = []

        def given(values):
            array = nudge(len(self.inputs), np.array(values, "float64")).astype(dtype)
            self.inputs.append(to_tensor(array, stop_gradient=False))
            return self.inputs[-1]

        def fixed(values):
            array = np.array(values)
            return to_tensor(array.astype(dtype) if array.dtype.kind == "f" else array)

        makers = {
            "r": lambda *shape: given(random.normal(size=shape)),
            "p": lambda *shape: given(random.uniform(0.5, 2, shape)),
            "u": lambda *shape: given(random.uniform(-0.9, 0.9, shape)),
            "v": given,
            "c": fixed,
            "slice": slice,
            "inf": np.inf,
            "nan": np.nan,
        }
        result = eval(line, {**functions, **makers})
        self.outputs = list(result) if isinstance(result, (list, tuple)) else [result]
        self.values = [np.array(y.numpy()) for y in self.outputs]
        self._weights = [random.normal(size=y.shape).astype(y.dtype) for y in self.values]
        self._to_tensor = to_tensor

    def loss(self):
        """A random weighted sum of the float results."""
        pairs = zip(self.values, self._weights, strict=True)
        return sum(np.sum(y * w.astype("float64")) for y, w in pairs if y.dtype.kind == "f")

    def gradients(self):
        """Of the loss, for each differentiable input."""
        terms = [
            (y * self._to_tensor(w)).sum()
            for y, w in zip(self.outputs, self._weights, strict=True)
            if w.dtype.kind == "f" and not y.stop_gradient
        ]
        if terms:
            sum(terms[1:], terms[0]).backward()
        return [np.zeros(x.shape) if x.grad is None else np.array(x.grad.numpy()) for x in self.inputs]


def main():
    import paddle

    homes = (paddle.linalg, paddle, paddle.nn.functional)
    functions = {name: each for home in homes for name, each in vars(home).items() if callable(each)}
    results = {}
    for number, line in enumerate(json.load(sys.stdin)):
        try:
            run = Run(line, functions, paddle.to_tensor)
            arrays = run.values + run.gradients()
        except Exception as error:
            arrays = [np.array(repr(error))]
        results.update({f"{number}_{i}": array for i, array in enumerate(arrays)})
    np.savez(sys.argv[1], **results)


if __name__ == "__main__":
    main()
