"""Layers, under Paddle's names and with its arguments."""

from . import initializer
from ._layer import Layer, ParamAttr, Parameter

__all__ = ["Layer", "ParamAttr", "Parameter", "initializer"]
