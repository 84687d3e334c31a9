"""Optimizing a model ahead of time."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .. import _arguments, _native
from .._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


@dataclass(frozen=True)
class LayerReport:
    """What int8 does to one layer. Errors are relative, and NaN where they were not measured."""

    origin: str
    """Its place in the model's file."""
    kind: str
    """Such as "conv 3x3" or "matmul"."""
    why_float: str
    """Empty if the layer is int8."""
    work: float
    """Its share of the model's arithmetic."""
    input_error: float
    """The error of its quantized input."""
    weight_error: float
    """The error that its rounded weights give its result."""
    effect: float
    """The error that it would give the model's outputs if it alone were int8."""


@dataclass(frozen=True)
class QuantizationReport:
    """What `opt` did for `int8` or `weights`. As a string, it is what the command prints."""

    layers: list[LayerReport] = field(repr=False)
    """Empty without `int8`."""
    int8_work: float
    """The share of the arithmetic that was made int8."""
    error: float
    """The relative error of the finished model's outputs, on the samples. NaN if it was not measured."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class _Bars:
    """A progress bar for each stage."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown
        self._bar: Any = None

    def show(self, stage: str, done: int, total: int) -> None:
        if done == 0 and self._shown:
            from tqdm import tqdm

            self.close()
            self._bar = tqdm(desc=stage, total=total, unit="source")
        if self._bar is not None:
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def opt(
    model: _arguments.Path,
    output: _arguments.Path,
    *,
    int8: bool = False,
    calibrate: _arguments.Path | Mapping[str, ArrayLike] | Iterable[Any] | None = None,
    tolerance: float | None = None,
    weights: str | None = None,
    sparse: bool = False,
    settings: _arguments.Path | None = None,
    threads: int | None = None,
    progress: bool = True,
) -> QuantizationReport | None:
    """Optimizes a model and writes it, as `sampan opt` does. With `int8` or `weights`, returns a report.

    Args:
        model: A model's folder, its graph file, a `.sampan` file, or a name on the Hugging Face hub.
        output: NAME.sampan, or NAME.json for Paddle files that Netron shows.
        int8: Computes in int8. Without `calibrate`, only a transformer's matrix products do.
        calibrate: Typical inputs, to calibrate `int8` on and to check the result on. A folder of pictures,
            `.npy` or `.npz` files; or a batch, as `Model.run` takes it; or a list of such batches, files and
            PIL images. Each is read several times, so an iterator's items are all kept in memory.
        tolerance: The relative error in the outputs to stay within, however many layers must stay float for
            it. With None, only those do that cause much error for the time that they would save.
        weights: "int8", "int16" or "fp16": how the weights that remain float are stored.
        sparse: Lets the CPU use sparse kernels for the layers that they make faster.
        settings: A file to use and store in place of the model's inference.yml or the like.
        threads: For the runs on samples. None takes the cores available.
        progress: Shows progress bars while it quantizes.
    """
    model, output = _arguments.path("model", model), _arguments.path("output", output)
    settings = "" if settings is None else _arguments.path("settings", settings)
    if tolerance is not None and not int8:
        raise InputError("tolerance goes with int8=True")
    if calibrate is not None and not int8 and weights is None:
        raise InputError("calibrate goes with int8=True or with weights")
    if tolerance is not None and not isinstance(tolerance, numbers.Real):
        raise InputError(f"tolerance must be a number, not {tolerance!r}")
    if weights is not None and weights not in ("int8", "int16", "fp16"):
        raise InputError(f'weights must be "int8", "int16" or "fp16", not {weights!r}')
    model = _arguments.locate(model)
    samples = None
    if calibrate is not None:
        from . import _calibration  # It imports Pillow, which is slow.

        samples = _calibration.sources(model, calibrate, settings)
    bars = _Bars(bool(progress))
    with closing(bars):
        messages, report = _native.opt(
            model,
            output,
            int8=bool(int8),
            tolerance=None if tolerance is None else float(tolerance),
            weights=weights or "",
            sparse=bool(sparse),
            samples=samples,
            settings=settings,
            threads=_arguments.positive("threads", threads, 31),
            progress=bars.show,
        )
    for message in messages:
        warnings.warn(message, stacklevel=2)
    if report is None:
        return None
    layers, *totals = report
    return QuantizationReport([LayerReport(*fields) for fields in layers], *totals)
