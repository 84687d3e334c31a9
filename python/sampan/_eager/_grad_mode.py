"""What eager mode remembers between calls. Each thread has its own."""

import functools
import inspect
import operator
from collections.abc import Callable, Generator
from typing import Any, ParamSpec, TypeVar, cast

from .. import _native
from .._errors import InputError
from ._arrays import describe

_P = ParamSpec("_P")
_R = TypeVar("_R")


class no_grad:
    """A context, or a decorator, in which this thread records nothing for gradients."""

    def __init__(self) -> None:
        self._before: list[bool] = []

    def __enter__(self) -> None:
        self._before.append(_native.is_recording())
        _native.set_recording(False)

    def __exit__(self, *_: object) -> None:
        _native.set_recording(self._before.pop())

    def __call__(self, function: Callable[_P, _R]) -> Callable[_P, _R]:
        @functools.wraps(function)
        def without_gradients(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            with no_grad():
                return function(*args, **kwargs)

        @functools.wraps(function)
        def steps_without_gradients(*args: _P.args, **kwargs: _P.kwargs) -> Generator[Any, Any, Any]:
            steps, sent = cast(Any, function(*args, **kwargs)), None
            while True:
                try:
                    with no_grad():
                        item = steps.send(sent)
                except StopIteration as end:
                    return end.value
                sent = yield item

        return (
            cast(Any, steps_without_gradients) if inspect.isgeneratorfunction(function) else without_gradients
        )


def is_grad_enabled() -> bool:
    """Whether this thread records ops for gradients."""
    return _native.is_recording()


def seed(seed: int) -> None:
    """Makes this thread's random tensors, and so its layers' first weights, repeatable."""
    _native.set_seed(operator.index(seed) % 2**64)


def get_num_threads() -> int:
    """How many threads this thread's eager ops use."""
    return _native.eager_threads()


def set_num_threads(threads: int) -> None:
    """Sets how many threads this thread's eager ops use. The default is the cores available."""
    if not 1 <= operator.index(threads) <= 256:
        raise InputError(f"threads must lie between 1 and 256, not {threads}")
    _native.set_eager_threads(operator.index(threads))


def get_device() -> str:
    """Where this thread's eager layers run."""
    return _native.eager_device()


def set_device(device: str) -> None:
    """Sends this thread's eager layers, forward and backward, to a plug-in such as "onednn"; "cpu" ends that.

    Convolutions, products, pools and norms go there if the device takes them. Tensors stay in host memory.
    """
    if not isinstance(device, str) or "\0" in device:
        raise InputError(f"the device must be 'cpu' or a plug-in's name, not {describe(device)}")
    _native.set_eager_device(device)
