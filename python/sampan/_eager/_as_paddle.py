"""What `sampan` also answers to, so that `import sampan as paddle` is all that much code needs."""

from typing import Any

import numpy as np

from .. import nn, ops
from ._state import DTYPES

NAMES: dict[str, Any] = {
    **{name: function for name, function in vars(ops).items() if not name.startswith("_")},
    **{name: name if name == "bfloat16" else np.dtype(name) for name in DTYPES},
    "ParamAttr": nn.ParamAttr,
}
