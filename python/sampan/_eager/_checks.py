"""Checks of the arguments of layers, optimizers and schedulers."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from .._errors import InputError
from ._arrays import describe


def checked_number(name: str, value: Any, limit: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < limit:
        raise InputError(f"{name!r} must be a number in [0, {limit}), not {value!r}")
    return float(value)


def checked_count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name!r} must be an integer of {least} or more, not {value!r}")
    return int(value)


def check_state(state: Any) -> None:
    if not isinstance(state, Mapping):
        raise InputError(f"a state must be a dict, not {describe(state)}")
