"""`InputSpec`, where Paddle keeps it. There is no static mode."""

import dataclasses
import operator
from collections.abc import Sequence
from typing import Any

from ._eager._arrays import describe
from ._errors import InputError

__all__ = ["InputSpec"]


@dataclasses.dataclass(frozen=True)
class InputSpec:
    """An input of a saved model. A size of None or -1 may differ from run to run."""

    shape: Sequence[int | None]
    dtype: Any = "float32"
    name: str | None = None

    def __post_init__(self) -> None:
        try:
            sizes = tuple(-1 if size is None else operator.index(size) for size in self.shape)
        except TypeError:
            sizes = None
        if sizes is None or not all(-1 <= size < 2**31 for size in sizes):
            raise InputError(f"InputSpec: the shape must be a list of sizes or None, not {self.shape!r}")
        if self.name is not None and not (isinstance(self.name, str) and self.name):
            raise InputError(f"InputSpec: the name must be a string, not {describe(self.name)}")
        object.__setattr__(self, "shape", sizes)
