"""Stands in for `paddlelite.lite`: `from sampan.compat import lite`, or `install()`."""

import sys

from .. import _session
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
    _session.stand_in("paddlelite", "lite", sys.modules[__name__], {"__version__": "2.13"})
