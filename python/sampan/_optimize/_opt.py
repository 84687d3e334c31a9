"""Optimizing a model ahead of time."""

from __future__ import annotations

import numbers
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import _arguments, _native
from .._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class LayerReport(NamedTuple):
    """What int8 does to one layer. Errors are relative, and NaN where they were not measured."""

    name: str
    kind: str
    why_float: str
    """Empty if the layer is int8."""
    work: float
    """Its share of the model's arithmetic."""
    input_error: float
    weight_error: float
    effect: float
    """The error that it would give the model's outputs if it alone were int8."""


@dataclass(frozen=True)
class QuantizationReport:
    """What `opt` did for `int8`. As a string, it is the table that the command prints."""

    layers: list[LayerReport] = field(repr=False)
    int8_work: float
    """The share of the arithmetic that is int8."""
    error: float
    """The relative error of the finished model's outputs, on the samples."""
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
    settings: _arguments.Path | None = None,
    tolerance: float | None = None,
    weights: str | None = None,
    sparse: bool = False,
    threads: int | None = None,
    progress: bool = True,
) -> QuantizationReport | None:
    """Optimizes a model and writes it, as `sampan opt` does. With `int8`, it returns a report.

    Args:
        model: A model's folder, its graph file, a `.sampan` file, or a name on the Hugging Face hub.
        output: NAME.sampan, or NAME.json for Paddle files that Netron shows.
        int8: Computes in int8. Without `calibrate`, only a transformer's matrix products do.
        calibrate: Typical inputs. A folder of pictures, `.npy` or `.npz` files; or a batch, as `Model.run`
            takes it; or a list of such batches, files and PIL images. Each is read several times, so an
            iterator's items are kept in memory; those of anything with a length and an index are not.
        settings: A file that says how to prepare pictures, if the model has no inference.yml or the like.
        tolerance: The relative error in the outputs to stay within, however many layers must stay float for
            it. With None, only those do that cause much error for the time that they would save.
        weights: "int8", "int16" or "fp16": how the weights that remain float are stored.
        sparse: Lets the CPU use sparse kernels for the layers that they make faster.
        threads: For the runs that quantizing takes. None takes the cores available.
        progress: Shows progress bars while it quantizes.
    """
    for name, path in (
        ("model", model),
        ("output", output),
        ("settings", settings or ""),
    ):
        if not isinstance(path, (str, bytes, os.PathLike)):
            raise InputError(f"{name} must be a path, not {type(path).__name__}")
    if not int8 and (calibrate is not None or tolerance is not None):
        raise InputError("calibrate and tolerance go with int8=True")
    if settings is not None and calibrate is None:
        raise InputError("settings goes with calibrate")
    if tolerance is not None and not isinstance(tolerance, numbers.Real):
        raise InputError(f"tolerance must be a number, not {tolerance!r}")
    if weights is not None and not (isinstance(weights, str) and weights.isalnum()):
        raise InputError(f'weights must be "int8", "int16" or "fp16", not {weights!r}')
    model = _arguments.locate(model)
    recipe = _native.Recipe()
    recipe.sparse, recipe.weights = bool(sparse), weights or ""
    recipe.threads = _arguments.options(threads).threads
    bars = _Bars(bool(progress))
    if int8:
        from . import _calibration

        sources = None if calibrate is None else _calibration.sources(model, calibrate, settings or "")
        recipe.quantize(sources, None if tolerance is None else float(tolerance), bars.show)
    try:
        warning, report = _native.opt(model, output, recipe)
    finally:
        bars.close()
    if warning:
        warnings.warn(warning, stacklevel=2)
    return None if report is None else QuantizationReport([*map(LayerReport._make, report[0])], *report[1:])
