"""Paddle's other name for `sampan.ops`."""

from ..ops import *  # noqa: F403
