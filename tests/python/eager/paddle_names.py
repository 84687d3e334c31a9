"""Describes a framework's callables by their dotted names.

As a script under a Python that has Paddle, it reads names as JSON and writes its answers to the file named.
"""

import functools
import inspect
import json
import sys

import numpy as np


def described(package, name):
    """[name, kind, default] for each parameter, or else "absent" or "no signature"."""
    try:
        thing = functools.reduce(getattr, name.split("."), package)
    except AttributeError:
        return "absent"
    try:
        parameters = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing).parameters
    except (TypeError, ValueError):
        return "no signature"
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default).removesuffix(".0")]
        for p in parameters.values()
    ]


if __name__ == "__main__":
    import paddle

    np.savez(sys.argv[1], json.dumps({name: described(paddle, name) for name in json.load(sys.stdin)}))
