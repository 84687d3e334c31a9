"""What the extension module makes from its table of functions. scripts/write_stubs.py writes the stub."""

from .. import _native

Tensor, functions = _native.start_eager()
