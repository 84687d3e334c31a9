"""A small model under construction: its inputs and weights, and then its source text."""

import dataclasses
import functools
import textwrap
from pathlib import Path

import numpy as np

from .compare import assert_all_close, configurations, read_runs, verify


@dataclasses.dataclass(eq=False, repr=False)
class Tensor:
    """An input or a weight. It prints as its name in the source, inside lists and dicts too."""

    name: str
    array: np.ndarray
    declared: list
    lod: list

    shape = property(lambda self: list(self.array.shape))
    rank = property(lambda self: self.array.ndim)
    dtype = property(lambda self: str(self.array.dtype))

    def __repr__(self):
        return self.name


class Program:
    def __init__(self, paddle, seed=0):
        self.pir = paddle.dialect == "pir"
        self.rng = np.random.default_rng(seed)
        self._paddle = paddle
        self._inputs = []
        self._weights = []

    def values(self, shape, dtype="float32", low=None, high=None, scale=1.0):
        """Uniform in [low, high], or else normal floats times `scale` and integers in [-9, 9]."""
        kind = np.dtype(dtype).kind
        if kind == "b":
            array = self.rng.random(shape) < 0.5
        elif kind in "iu":
            low = (-9 if kind == "i" else 0) if low is None else low
            array = self.rng.integers(low, 9 if high is None else high, shape, endpoint=True)
        elif low is None and high is None:
            array = self.rng.standard_normal(shape) * scale
        else:
            array = self.rng.uniform(-3 if low is None else low, 3 if high is None else high, shape)
        return np.asarray(array).astype(dtype)

    def tensor(self, shape, dtype="float32", *, dynamic=None, lod=(), **spread):
        """A model input, from a shape or from an array. `spread` goes to `values`.

        `dynamic` lists the axes whose sizes the file leaves open; True is all of them.
        """
        array = self._array(shape, dtype, spread)
        axes = range(array.ndim) if dynamic is True else [a % array.ndim for a in dynamic or []]
        declared = [-1 if axis in axes else size for axis, size in enumerate(array.shape)]
        levels = [[int(start) for start in level] for level in lod]
        self._inputs.append(Tensor(f"x{len(self._inputs)}", array, declared, levels))
        return self._inputs[-1]

    def weight(self, shape, dtype="float32", **spread):
        """A parameter, stored in the model's files."""
        array = self._array(shape, dtype, spread)
        self._weights.append(Tensor(f"w{len(self._weights)}", array, list(array.shape), []))
        return self._weights[-1]

    def export(self, source, *, setup="", jit=False, again=()):
        """The folder of the exported model. Raises RefusedError if Paddle has no answer.

        With `jit`, the source goes through `paddle.jit.to_static`, so Python's `if` and `while`
        become ops; `setup` may then give `self` its layers. Each item of `again` is one more run:
        a dict from inputs to their new arrays.
        """
        runs = [{}, *again]
        request = {
            "source": textwrap.dedent(source).strip(),
            "setup": textwrap.dedent(setup).strip(),
            "jit": jit,
            "inputs": [
                {"name": x.name, "shape": x.declared, "dtype": x.dtype, "lod": x.lod} for x in self._inputs
            ],
            "weights": [w.name for w in self._weights],
            "runs": len(runs),
        }
        arrays = {w.name: w.array for w in self._weights}
        for index, run in enumerate(runs):
            arrays |= {f"{x}:{index}": run.get(x, x.array) for x in self._inputs}
        return self._paddle.export(request, arrays)

    def check(self, source, *, terms=1, precision=None, compare=None, everywhere=False, **export):
        """Asserts that Sampan gives Paddle's outputs, and returns them.

        `terms` is the number of roundings behind one output: the length of its sums. `precision`
        is the narrowest float dtype on the way, if that is not the output's own. `compare(got,
        want)` replaces the comparison of the two lists. `everywhere` adds each instruction set on
        1 to 3 threads. The rest goes to `export`.
        """
        folder = self.export(source, **export)
        compare = compare or functools.partial(assert_all_close, terms=terms, precision=precision)
        for options in configurations(everywhere):
            try:
                verify(folder, compare, options)
            except Exception as error:
                error.add_note(self._report(source, folder, terms, options))
                raise
        outputs = read_runs(folder)[0].outputs
        self._passed(folder)
        return outputs

    def check_op(self, kind, inputs, outputs=None, attrs=None, unused=None, **check):
        """`check` for one legacy op, written to the file as it is given.

        `inputs` maps slots to a tensor or a list of them. `outputs` maps slots to a dtype or a list
        of them, and is {"Out": "float32"} by default. `unused` are outputs that are not fetched.
        """
        outputs = outputs or {"Out": "float32"}
        return self.check(f"op({kind!r}, {inputs}, {outputs}, {attrs}, {unused})", **check)

    def _passed(self, folder):
        """Called when the model in `folder` is no longer needed."""

    def _array(self, shape, dtype, spread):
        if isinstance(shape, (np.ndarray, np.generic)):
            return np.array(shape, order="C")
        return self.values(shape, dtype, **spread)

    def _report(self, source, folder, terms, options):
        lines = [f"In the {self._paddle.dialect} dialect, with {options}:"]
        for x in self._inputs + self._weights:
            declared = f", declared {x.declared}" if x.declared != x.shape else ""
            values = f" = {x.array.tolist()}" if x.array.size <= 6 else ""
            lines.append(f"  {x}: {x.dtype}{x.shape}{declared}{values}")
        lines.append(textwrap.indent(textwrap.dedent(source).strip(), "  "))
        settings = " ".join(f"{name}={value}" for name, value in options.items())
        replay = Path(__file__).parents[1] / "replay.py"
        lines.append(f"Again: python {replay} {folder} terms={terms} {settings}")
        return "\n".join(lines)
