"""Stands in for `paddlelite.lite`: `from sampan.compat import lite`, or `install()`."""

import sys

from .. import _packages
from ._opt import Opt
from ._places import (
    CLPrecisionType,
    CLTuneMode,
    DataLayoutType,
    Place,
    PowerMode,
    PrecisionType,
    TargetType,
)
from ._predictor import CxxConfig, CxxPredictor, LightPredictor, MobileConfig, Tensor, create_paddle_predictor

__all__ = [
    "CLPrecisionType",
    "CLTuneMode",
    "CxxConfig",
    "CxxPredictor",
    "DataLayoutType",
    "LightPredictor",
    "MobileConfig",
    "Opt",
    "Place",
    "PowerMode",
    "PrecisionType",
    "TargetType",
    "Tensor",
    "create_paddle_predictor",
    "install",
]


def install() -> None:
    """Makes `paddlelite.lite` mean this module from now on, whether or not Paddle Lite is installed."""
    if not _packages.is_installed("paddlelite"):
        _packages.make_up("paddlelite", {"__version__": "2.13"})
    _packages.place("paddlelite.lite", sys.modules[__name__])
