"""Saves eager models as Paddle's inference files, and loads such files as layers that can be trained."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _arguments, _native
from ._eager._arrays import describe
from ._eager._grad_mode import no_grad
from ._eager._tensor import Tensor, tensor
from ._errors import Error, InputError
from .nn import Layer, Parameter
from .static import InputSpec

__all__ = ["TranslatedLayer", "load", "save"]


class TranslatedLayer(Layer):
    """What `load` gives. Batch norm stays frozen and dropout off, in training too."""

    def __init__(self, replay: _native.Replay) -> None:
        self._replay = replay
        self._weight_names: list[str] = []
        for stored_name, weight, is_trainable in replay.weights():
            name = stored_name
            while hasattr(self, name):  # A weight must not hide a method.
                name += "_"
            self._weight_names.append(name)
            if is_trainable:
                self.add_parameter(name, Parameter(weight))
            else:
                self.register_buffer(name, weight)

    def forward(self, *inputs: Any) -> Any:
        """The model's output, or a list if it has several."""
        outputs = self._replay.run(list(inputs), [getattr(self, name) for name in self._weight_names])
        return outputs[0] if len(outputs) == 1 else outputs


def _checked_path(path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"the path must be a string or a path object, not {describe(path)}")
    name = os.fsdecode(path)
    if "\0" in name:
        raise InputError(f"the path {name!r} holds a null character")
    return name


def _native_spec(index: int, spec: Any) -> tuple[str, list[int | None], Any]:
    """An input's name, its sizes, and a tensor of its dtype."""
    if not isinstance(spec, InputSpec | Tensor | np.ndarray):
        raise InputError(f"'input_spec' must hold InputSpecs, tensors or arrays, not {describe(spec)}")
    return getattr(spec, "name", None) or f"x{index}", list(spec.shape), tensor(0, spec.dtype)


def _tensors_in(result: Any) -> list[Any]:
    if isinstance(result, list | tuple | dict):
        items = result.values() if isinstance(result, dict) else result
        return [leaf for item in items for leaf in _tensors_in(item)]
    if not isinstance(result, Tensor):
        raise InputError(f"a model must give tensors, or lists or dicts of them, not {describe(result)}")
    return [result]


def save(
    layer: Callable[..., Any], path: str | os.PathLike[str], input_spec: Sequence[Any] | None = None
) -> None:
    """Traces a layer in eval mode, or a function, and writes `path`.json and `path`.pdiparams.

    `input_spec` has an InputSpec for each argument, or an example whose sizes are then fixed. A loaded layer
    needs none.
    """
    prefix = _checked_path(path)
    if not os.path.basename(prefix):
        raise InputError(f"the path must end in the files' name, as 'folder/model' does, not {prefix!r}")
    if not callable(layer):
        raise InputError(f"only a layer or a function can be saved, not {describe(layer)}")
    if input_spec is None and isinstance(layer, TranslatedLayer):
        input_spec = [InputSpec(*spec) for spec in layer._replay.inputs()]
    if not isinstance(input_spec, list | tuple):
        raise InputError(
            f"'input_spec' must be a list with an item for each input, not {describe(input_spec)}"
        )
    specs = [_native_spec(index, spec) for index, spec in enumerate(input_spec)]

    def traced(inputs: list[Any]) -> list[Any]:
        outputs = _tensors_in(layer(*inputs))
        if not outputs:
            raise InputError("the model gives no tensors")
        try:
            Path(prefix).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Error(f"cannot write {prefix}: {error.strerror}") from None
        return outputs

    owner = getattr(layer, "__self__", layer)
    root = owner if isinstance(owner, Layer) else Layer()
    modes = [(each, each.training) for each in root.sublayers(include_self=True)]
    try:
        root.eval()
        with no_grad():
            _native.save_trace(traced, specs, root.state_dict(), prefix)
    finally:
        for each, training in modes:
            each.training = training


def load(path: str | os.PathLike[str]) -> TranslatedLayer:
    """An inference model as a layer. `path` is what `save` was given, or what `sampan.load` takes."""
    name = _checked_path(path)
    graphs = (name + suffix for suffix in (".json", ".pdmodel") if os.access(name + suffix, os.F_OK))
    return TranslatedLayer(_native.load_replay(next(graphs, None) or _arguments.locate(name)))
