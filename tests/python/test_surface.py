"""The public names, arguments and flags are a promise, so a change to them must be deliberate.

To accept an addition, run this file as a script. No line may leave the list.
"""

import enum
import importlib
import inspect
import re
import subprocess
import sys
from pathlib import Path

import sampan

ROOT = Path(__file__).parents[2]
PROMISED = ROOT / "tests" / "samples" / "surface.txt"
# All but sampan.ray, which cannot be imported without Ray.
MODULES = """sampan sampan.io sampan.nn sampan.nn.initializer sampan.jit sampan.metric sampan.ops
    sampan.optimizer sampan.optimizer.lr sampan.static sampan.compat.inference sampan.compat.lite
    sampan.compat.paddleocr sampan.compat.rapidocr"""


def parameters(function):
    """Their names, order and defaults, without the annotations."""
    if isinstance(function, enum.EnumMeta):  # Its signature depends on Python's version.
        return ""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return ""
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return str(inspect.Signature(bare))


def python_names():
    seen = set()
    for module in map(importlib.import_module, MODULES.split()):
        for name in module.__all__:
            thing = getattr(module, name)
            yield f"{module.__name__}.{name}{parameters(thing)}"
            for owner in thing.__mro__ if inspect.isclass(thing) else ():
                if owner in seen or not owner.__module__.startswith("sampan"):
                    continue
                seen.add(owner)
                for member in (member for member in vars(owner) if not member.startswith("_")):
                    yield f"{module.__name__}.{name}.{member}{parameters(getattr(thing, member))}"


def aliases():
    """Operators that also stand where Paddle has them."""
    for name in sampan.ops.__all__:
        for module in (sampan, sampan.nn.functional):
            if hasattr(module, name):
                yield f"{module.__name__}.{name}"


def flags():
    def usage(*command):
        return subprocess.check_output([sys.executable, "-m", "sampan", *command, "--help"], text=True)

    for command in re.findall(r"^  (\w+) ", usage().partition("Subcommands:")[2], re.MULTILINE):
        for names in re.findall(r"^  (-[-\w,]+)", usage(command), re.MULTILINE):
            yield f"sampan {command} {names}"


def c_functions():
    header = (ROOT / "include" / "sampan" / "c_api.h").read_text()
    for declaration in re.findall(r"^(\w[\w* ]+ sampan_\w+\([^;]+);", header, re.MULTILINE):
        yield "C: " + " ".join(declaration.split())


def surface():
    return sorted({*python_names(), *aliases(), *flags(), *c_functions()})


def test_the_public_surface_is_the_promised_one():
    assert surface() == PROMISED.read_text().splitlines()


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in surface()))
