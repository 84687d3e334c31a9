"""The errors, under the names of their C++ counterparts."""

import builtins


class Error(Exception):
    """The base of every error that Sampan raises. The message names the place and the cause."""

    __module__ = "sampan"


class ModelError(Error):
    """A model's files are missing, damaged or do not belong together."""

    __module__ = "sampan"


class UnsupportedError(Error):
    """A model or an option is well formed, but needs something that Sampan lacks."""

    __module__ = "sampan"


class InputError(Error, ValueError):
    """An input or an argument has the wrong name, type, shape or value."""

    __module__ = "sampan"


class Misuse(InputError):
    """A command's flags are malformed or do not go together. It never leaves the command."""


class MemoryError(Error, builtins.MemoryError):
    """The memory limit was reached, or the system had no more. The model stays usable."""

    __module__ = "sampan"
