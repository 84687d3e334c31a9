"""The operators of `paddle` and `paddle.nn.functional`, with their names and arguments."""

from ._eager._tensor import functions as _functions

__all__ = sorted(name for name in _functions if not name.startswith("_"))
globals().update({name: _functions[name] for name in __all__})
