"""The functions and dtypes that `sampan` also answers to, for code that says `import sampan as paddle`.

scripts/write_stubs.py writes the stub, from which type checkers learn these names.
"""

from typing import Any

import numpy as np

from .. import ops
from ..nn import functional
from ._arrays import DTYPES

# Paddle keeps `det` and `solve` in `paddle.linalg`, and `paddle.softmax` has PyTorch's defaults.
_ELSEWHERE = {*functional.__all__, "det", "solve"} - {"sigmoid", "tanh"}

NAMES: dict[str, Any] = {
    **{name: getattr(ops, name) for name in ops.__all__ if name not in _ELSEWHERE},
    **{name: name if name == "bfloat16" else np.dtype(name) for name in DTYPES},
}
