"""Stand-ins for Paddle's runtimes, so that code which was written for them runs on Sampan."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import inference, lite, paddleocr, rapidocr
else:

    def __getattr__(name):
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f".{name}", __name__)


__all__ = ["inference", "lite", "paddleocr", "rapidocr"]
