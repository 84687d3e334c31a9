"""Real Paddle as the oracle: it exports a small model and runs it, and Sampan must agree.

A scanned case draws its shapes and attributes from `s`, and spells the model as Paddle code. The
source's last expression gives the outputs; `paddle`, `nn`, `F`, `_C_ops` and `np` are in scope.

    @scan(name=["softmax", "log_softmax"])             # a test for each name and dialect
    def test_softmax(s, name):
        x = s.tensor(s.shape(1, 4), s.pick(*FLOATS))   # an input; its dynamic axes are drawn
        axis = s.axis(x.rank)
        s.check(f"F.{name}({x}, axis={axis})", terms=x.shape[axis])

A legacy op that no Python function writes is given by its slots and attributes:

    @scan(dialects=["legacy"])
    def test_sequence_pool(s):
        starts = s.lod()
        x = s.tensor([starts[-1], 3], lod=[starts])
        s.check_op("sequence_pool", {"X": x}, {"Out": "float32"}, {"pooltype": "SUM"},
                   unused={"MaxIndex": "int32"}, terms=5)

`Scan` has the choices: int, ints, float, bool, rarely, pick, permutation, shape, broadcastable,
axis, axes, lod, and draw for any Hypothesis strategy. `Program` has tensor, weight, values, check,
check_op and export; `s.pir` tells the dialect. An example that Paddle refuses is dropped, and a
case fails if most of its examples are.

A test of one fixed model takes the `program` fixture, a `Program` for each dialect:

    def test_relu(program):
        x = program.tensor([2, 3], dynamic=[0])
        (y,) = program.check(f"F.relu({x})")           # Paddle's outputs
        folder = program.export(f"F.relu({x})")        # or just the files; leave them unchanged

docs/testing.md has the commands and settings.
"""

from .compare import assert_all_close, assert_close, read_runs
from .program import Program
from .scanning import DTYPES, FLOATS, INTEGERS, NUMBERS, scan

__all__ = [
    "DTYPES",
    "FLOATS",
    "INTEGERS",
    "NUMBERS",
    "Program",
    "assert_all_close",
    "assert_close",
    "read_runs",
    "scan",
]
