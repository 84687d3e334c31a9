import math
import numbers
from typing import Any

from .._errors import InputError


def checked(name: str, value: Any, limit: float = math.inf) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < limit:
        raise InputError(f"{name!r} must be a number in [0, {limit}), not {value!r}")
    return float(value)


def count(name: str, value: Any, least: int) -> int:
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name!r} must be an integer of {least} or more, not {value!r}")
    return int(value)
