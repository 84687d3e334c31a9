"""Puts a stand-in in the place of a package's module, and makes the package up if it is not installed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any, NoReturn

from .. import _native
from .._errors import UnsupportedError

PADDLE_VERSION = "3.2.2"  # Whose interface the stand-in has.


def returning(value: object) -> Callable[..., Any]:
    return lambda *arguments, **keywords: value


def is_installed(package: str) -> bool:
    return package in sys.modules or find_spec(package) is not None


def place(name: str, module: ModuleType) -> None:
    """Makes the dotted name mean `module`."""
    parent, _, last = name.rpartition(".")
    if parent:
        setattr(import_module(parent), last, module)
    sys.modules[name] = module


def _lack(name: str) -> str:
    return f"Sampan's stand-in has no {name}: install the real package too"


def make_up(name: str, attributes: Mapping[str, object], find: Callable[[str], Any] | None = None) -> None:
    """A package with `attributes`, and with whatever else `find` does not answer with None."""

    def get(attribute: str) -> Any:
        found = None if find is None or attribute.startswith("_") else find(attribute)
        if found is None:
            raise AttributeError(_lack(f"{name}.{attribute}"))
        return found

    module = module_from_spec(ModuleSpec(name, None, is_package=True))
    vars(module).update(attributes, __getattr__=get)
    place(name, module)


def absent(module: str, names: str) -> dict[str, type]:
    """Classes that scripts may import and derive from, for the parts that they do not run."""

    def make(name: str) -> type:
        def refuse(*arguments: object, **keywords: object) -> NoReturn:
            raise UnsupportedError(_lack(f"{module}.{name}"))

        return type(name, (), {"__new__": refuse})

    return {name: make(name) for name in names.split()}


def _found_in(module: str) -> Callable[[str], Any]:
    return lambda name: getattr(import_module(f"sampan.{module}"), name, None)


def _top_level(name: str) -> Any:
    """Not all of `sampan`, whose `load` is not Paddle's."""
    if name in ("Tensor", "to_tensor", "no_grad", "seed"):
        return getattr(import_module("sampan"), name)
    return import_module("sampan._eager._as_paddle").NAMES.get(name)


def _set_device(device: str) -> None:
    if device != "cpu":
        raise UnsupportedError(f'Sampan\'s stand-in for paddle has only the device "cpu", not {device!r}')


def make_up_paddle() -> None:
    """What deployment scripts use around a predictor, with Sampan's eager mode for their arithmetic."""
    kinds = ("cuda", "rocm", "xpu", "custom_device")
    device = {f"is_compiled_with_{kind}": returning(False) for kind in kinds}
    device |= {"get_device": returning("cpu"), "set_device": _set_device}
    modes = dict.fromkeys(
        ("enable_static", "disable_static", "disable_signal_handler", "set_flags"), returning(None)
    )
    versions = {"__version__": PADDLE_VERSION, "__git_commit__": f"Sampan {_native.version}"}
    make_up("paddle", {**device, **modes, **versions}, _top_level)
    make_up("paddle.device", device)
    make_up("paddle.nn", {}, _found_in("nn"))
    make_up("paddle.nn.functional", {}, _found_in("nn.functional"))
    make_up("paddle.distributed", {"get_rank": returning(0), "get_world_size": returning(1)})
    make_up("paddle.utils", {"try_import": lambda module_name, err_msg=None: import_module(module_name)})
    # PaddleOCR 2 imports its training code along with the rest.
    make_up("paddle.io", absent("paddle.io", "BatchSampler DistributedBatchSampler Sampler"), _found_in("io"))
    make_up("paddle.vision", {})
    transforms = "paddle.vision.transforms"
    make_up(transforms, absent(transforms, "CenterCrop ColorJitter Compose Normalize Resize ToTensor"))
