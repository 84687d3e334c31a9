"""Drives a case with Hypothesis: the choices that it can draw, and the loop over its examples."""

import collections
import contextlib
import dataclasses
import shutil
import zlib
from unittest import mock

import hypothesis
import pytest
from hypothesis import strategies as st
from hypothesis.internal.conjecture import engine, providers
from hypothesis.internal.constants_ast import Constants

from .paddles import PYTHONS, RefusedError
from .program import Program

FLOATS = ["float32", "float64"]
INTEGERS = ["int32", "int64"]
NUMBERS = FLOATS + INTEGERS
DTYPES = [*NUMBERS, "bool"]


@dataclasses.dataclass
class Effort:
    """How hard to scan, from pytest's command line."""

    factor: float  # times each case's own number of examples
    seed: int
    shrink_seconds: float


class Scan(Program):
    """One example of a case. Every choice shrinks towards its first or smallest value."""

    def __init__(self, paddle, data, keep):
        self.draw = data.draw
        self._keep = keep
        super().__init__(paddle, seed=self.int(0, 255))

    def int(self, low, high):
        """From `low` to `high`, both included."""
        return low + self.draw(st.integers(0, high - low))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def float(self, low, high):
        """One of 41 evenly spaced numbers."""
        return round(low + (high - low) * self.int(0, 40) / 40, 6)

    def bool(self):
        return self.draw(st.booleans())

    def rarely(self):
        return self.pick(False, False, False, False, False, True)

    def pick(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def permutation(self, items):
        return list(self.draw(st.permutations(list(items))))

    def shape(self, min_rank=0, max_rank=4, *, low=1, high=5, empty=False):
        """With `empty`, one size in a few is 0."""
        shape = self.ints(self.int(min_rank, max_rank), low, high)
        if empty and shape and self.rarely():
            shape[self.int(0, len(shape) - 1)] = 0
        return shape

    def broadcastable(self, shape):
        """A shape that broadcasts to `shape`: a tail of it, with some sizes made 1."""
        tail = shape[self.int(0, len(shape)) :]
        return [self.pick(size, size, 1) for size in tail]

    def axis(self, rank):
        """Counted from either end."""
        return self.int(0, rank - 1) - self.pick(0, rank)

    def axes(self, rank, at_least=1):
        """Different axes, in any order, counted from either end."""
        chosen = self.permutation(range(rank))[: self.int(at_least, rank)]
        return [axis - self.pick(0, rank) for axis in chosen]

    def lod(self, max_sequences=4, min_length=1, max_length=5):
        """One level of sequence starts. Its last number is the count of rows."""
        starts = [0]
        for length in self.ints(self.int(1, max_sequences), min_length, max_length):
            starts.append(starts[-1] + length)
        return starts

    def tensor(self, shape, dtype="float32", *, dynamic=None, fixed=(), **options):
        """As `Program.tensor`, but draws the dynamic axes by default, from those not `fixed`."""
        if dynamic is None:
            rank = shape.ndim if hasattr(shape, "ndim") else len(shape)
            free = [a for a in range(rank) if a not in fixed and a - rank not in fixed]
            dynamic = self.pick([], free[:1], free)
        return super().tensor(shape, dtype, dynamic=dynamic, **options)

    def operand(self, shape, dtype="float32", **spread):
        """An input or a weight: passes treat the two differently."""
        return self.pick(self.tensor, self.weight)(shape, dtype, **spread)

    def _passed(self, folder):
        if not self._keep:
            shutil.rmtree(folder, ignore_errors=True)


class Stop(BaseException):
    """Leaves Hypothesis at once, where more examples or smaller ones would tell nothing new."""


@contextlib.contextmanager
def thrifty_hypothesis(shrink_seconds):
    """Hypothesis expects hundreds of cheap examples, and has no settings for a few dear ones."""
    with (
        mock.patch.object(engine, "MAX_SHRINKING_SECONDS", shrink_seconds),
        # It would spend most examples on near copies of earlier ones,
        mock.patch.object(engine.ConjectureRunner, "generate_mutations_from", lambda *_: None),
        # and draw on the literals of imported source files, so that any edit changed the examples.
        mock.patch.object(providers, "_get_local_constants", Constants),
    ):
        yield


def explore(case, paddle, effort, examples, name):
    """Runs `case(Scan)` until it fails or enough examples have passed."""
    import sampan

    count = max(2, round(examples * effort.factor))
    refusals, outcomes = [], collections.Counter()

    def mostly_refused():
        reason = collections.Counter(refusals).most_common(1)[0][0]
        return f"Paddle refused {len(refusals)} examples and ran {outcomes['passed']}: {reason}"

    @hypothesis.seed(zlib.crc32(name.encode()) + effort.seed)
    @hypothesis.settings(
        max_examples=count,
        deadline=None,
        database=None,
        phases=[hypothesis.Phase.generate] + [hypothesis.Phase.shrink] * bool(effort.shrink_seconds),
        suppress_health_check=list(hypothesis.HealthCheck),
        report_multiple_bugs=False,
        print_blob=False,
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.data())
    def run(data):
        try:
            case(Scan(paddle, data, keep=effort.seed == 0))
        except RefusedError as error:
            refusals.append(str(error))
            if len(refusals) > count + 4 and not outcomes["failed"]:
                raise Stop(mostly_refused()) from None
            hypothesis.reject()
        except sampan.UnsupportedError as error:
            raise Stop("\n".join([str(error), *getattr(error, "__notes__", [])])) from None
        except hypothesis.errors.HypothesisException:
            raise
        except Exception:
            outcomes["failed"] += 1
            raise
        outcomes["passed"] += 1

    try:
        with thrifty_hypothesis(effort.shrink_seconds):
            run()
    except Stop as stop:
        raise pytest.fail.Exception(str(stop), pytrace=False) from None
    # The margin keeps a case with a few examples from failing on a run of bad luck.
    assert len(refusals) <= outcomes["passed"] + 4, mostly_refused()


def scan(examples=6, dialects=tuple(PYTHONS), **parameters):
    """Makes a test of `case(s, ...)`, for each dialect and each value of each of `parameters`."""

    def decorate(case):
        def test(request, paddle, effort, arguments):
            explore(lambda s: case(s, **arguments), paddle, effort, examples, request.node.name)

        combinations = [{}]
        for name, values in parameters.items():
            combinations = [{**known, name: value} for known in combinations for value in values]
        rows = [
            pytest.param(dialect, row, id="-".join([dialect, *map(str, row.values())]))
            for row in combinations
            for dialect in dialects
        ]
        test.__doc__ = case.__doc__
        return pytest.mark.parametrize(("dialect", "arguments"), rows)(test)

    return decorate
