"""Runs an exported model in Sampan and compares the outputs with Paddle's."""

import contextlib
import dataclasses
import functools
import os
import tempfile
from pathlib import Path

import numpy as np

ISAS = ["sse2", "avx2", "avx2_vnni", "avx512", "avx512_vnni", "avx512_bf16", "neon"]

# One rounding is half an epsilon. Exp, tanh and their like are off by a few on either side, and the
# largest of a million random errors is five times the typical one.
EPSILONS = 16


@dataclasses.dataclass
class Run:
    """The inputs of one run, and what Paddle gave."""

    inputs: dict
    lod: dict
    outputs: list

    @classmethod
    def read(cls, file):
        run = cls({}, {}, [])
        with np.load(file) as stored:
            for key, array in stored.items():
                kind, name = key.split(":", 1)
                if kind == "in":
                    run.inputs[name] = array
                elif kind == "lod":
                    run.lod.setdefault(name.split(":")[0], []).append(array.tolist())
                else:
                    run.outputs.append(array)
        return run

    def on(self, model):
        """Sampan's outputs."""
        given = {name: array.copy() for name, array in self.inputs.items()}
        outputs = model.run(given, **({"lod": self.lod} if self.lod else {}))
        for name, array in self.inputs.items():
            assert given[name].tobytes() == array.tobytes(), f"input {name} was overwritten"
        return outputs


def read_runs(folder):
    return [Run.read(file) for file in sorted(Path(folder).glob("case*.npz"))]


def assert_close(got, want, terms=1, precision=None, what="the output"):
    """Demands one shape and dtype, equal integers, NaN and infinities, and close floats.

    The rounding errors of `terms` operations add up like a random walk, each in proportion to the
    size of what is summed. That is about 1 in our data, or else shows in the output's mean size.
    """
    found, expected = (f"{x.dtype}{list(x.shape)}" for x in (got, want))
    assert found == expected, f"{what} is {found}, but Paddle's is {expected}"
    if want.dtype.kind == "f":
        epsilon = max(np.finfo(want.dtype).eps, np.finfo(precision or want.dtype).eps)
        sizes = np.abs(want[np.isfinite(want)], dtype="float64")
        bound = EPSILONS * float(epsilon) * terms**0.5
        floor = max(1.0, sizes.mean()) if sizes.size else 1.0
        wide = got.astype("float64"), want.astype("float64")
        wrong = ~np.isclose(*wide, rtol=bound, atol=bound * floor, equal_nan=True)
    else:
        wrong = got != want
    if wrong.any():
        first = tuple(int(i) for i in np.argwhere(wrong)[0])
        raise AssertionError(
            f"{what}, {expected}, differs in {wrong.sum()} places, first at {list(first)}: "
            f"{got[first]!s}, but Paddle has {want[first]!s}"
        )


def assert_all_close(got, want, terms=1, precision=None):
    assert len(got) == len(want), f"{len(got)} outputs, but Paddle has {len(want)}"
    for index, pair in enumerate(zip(got, want, strict=True)):
        assert_close(*pair, terms, precision, f"output {index}")


@functools.cache
def built_isas():
    """The instruction sets that both this build and this CPU have."""
    import sampan

    probe = Path(sampan.__file__).parent / "builtin" / "det"

    def usable(isa):
        try:
            return sampan.load(probe, isa=isa, threads=1, optimize=False).isa == isa
        except sampan.Error:
            return False

    isas = [isa for isa in ISAS if usable(isa)]
    assert isas, f"{probe} loads with none of {ISAS}"
    return isas


def configurations(everywhere):
    """The options to load a model with. The plain graph is first, for a fault there is simpler."""
    if device := os.environ.get("SAMPAN_SCAN_DEVICE"):
        yield {"device": device, "threads": 1}
        return
    yield {"optimize": False, "threads": 1}
    for device in os.environ.get("SAMPAN_SCAN_DEVICES", "").split():
        yield {"device": device, "threads": 1}
    if everywhere:
        yield from ({"isa": isa, "threads": n} for isa in built_isas() for n in (1, 2, 3))
    yield {"stored": True, "threads": 1}


def load(folder, stored=False, **options):
    """With `stored`, the same passes run, and their graph goes through a `.sampan` file on its way."""
    import sampan

    if not stored:
        return sampan.load(folder, **options)
    with tempfile.TemporaryDirectory() as scratch:
        sampan.opt(folder, Path(scratch, "model.sampan"))
        return sampan.load(scratch, **options)


def verify(folder, compare, options):
    """Runs each stored case on one loaded model, and then the first again, on used scratch."""
    if "device" in options and "cpu_fallback" not in options:
        import sampan

        # Given the choice, Sampan would keep so small a model on the CPU.
        with contextlib.suppress(sampan.UnsupportedError):
            return verify(folder, compare, options | {"cpu_fallback": False})
    model = load(folder, **options)
    runs = read_runs(folder)
    for run in [*runs, runs[0]]:
        compare(run.on(model), run.outputs)
