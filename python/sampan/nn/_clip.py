"""Clipping gradients."""

import math
from collections.abc import Iterable

from .._eager._tensor import Tensor, functions
from .._errors import InputError


class ClipGradByGlobalNorm:
    """An optimizer's `grad_clip`: the gradients count for less if, as one vector, they pass `clip_norm`."""

    def __init__(self, clip_norm: float) -> None:
        if not clip_norm > 0:
            raise InputError(f"'clip_norm' must be positive, not {clip_norm}")
        self.clip_norm = float(clip_norm)

    def _factor(self, gradients: Iterable[Tensor]) -> float:
        """What all the gradients are to be multiplied by."""
        norm = math.sqrt(sum(float(functions["_sum_of_squares"](gradient)) for gradient in gradients))
        return 1.0 if norm <= self.clip_norm else self.clip_norm / norm
