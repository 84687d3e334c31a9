"""The operators, under Paddle's names and with its arguments: those of `paddle` and of `paddle.nn.functional`."""

from ._tensor import functions as _functions

__all__ = sorted(name for name in _functions if not name.startswith("_"))  # noqa: PLE0605
globals().update({name: _functions[name] for name in __all__})
