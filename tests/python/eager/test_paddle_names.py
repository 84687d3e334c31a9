"""Each public name of eager mode stands where Paddle has it, with Paddle's arguments, order and defaults."""

import inspect
import json

import numpy as np
import paddle_names
import pytest
import sampan
from sampan import io, jit, metric, nn, ops, optimizer, static
from sampan._eager._as_paddle import NAMES

MODULES = [io, jit, metric, nn, nn.functional, nn.initializer, optimizer, optimizer.lr, static]
AT_THE_TOP = "ParamAttr from_dlpack get_device is_grad_enabled no_grad save seed set_device tensor to_tensor"
# Paddle sets these on each object.
ATTRIBUTES = {"training", "trainable", "dtype", "name", "initializer"}
# Only `jit.load` makes the first. Paddle's others take *args and **kwargs, which hides their true arguments.
OTHER_CONSTRUCTORS = {"jit.TranslatedLayer", "nn.Identity", "nn.Parameter"}


def members(name, thing):
    yield name
    if inspect.isclass(thing):
        inherited = next((b for b in (nn.Layer, sampan.Tensor) if b in thing.__mro__[1:]), object)
        own = (set(dir(thing)) - set(dir(inherited)) - ATTRIBUTES) | {"forward"} & set(dir(thing))
        yield from (f"{name}.{each}" for each in sorted(own) if not each.startswith("_"))


def public_names():
    for module in MODULES:
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}".removeprefix("sampan."), getattr(module, name))
    for name in [*AT_THE_TOP.split(), *NAMES]:
        yield from members(name, getattr(sampan, name))
    yield from list(members("Tensor", sampan.Tensor))[1:]


def faults(ours, theirs):
    """A call that suits our signature must mean the same in Paddle's. Ours may take less."""
    by_position = [name for name, kind, _ in theirs if kind.startswith("POSITIONAL")]
    defaults = {name: default for name, _, default in theirs}
    for place, (name, kind, default) in enumerate(ours):
        if name == "self" or kind in ("VAR_POSITIONAL", "VAR_KEYWORD", "POSITIONAL_ONLY"):
            continue
        if name not in defaults:
            yield f"Paddle has no '{name}'"
        elif kind == "POSITIONAL_OR_KEYWORD" and by_position[place : place + 1] != [name]:
            yield f"'{name}' is not Paddle's argument {place}"
        elif None not in (default, defaults[name]) and default != defaults[name]:
            yield f"'{name}' defaults to {default}, but in Paddle to {defaults[name]}"


@pytest.fixture(scope="module")
def in_paddle(paddle_script):
    with np.load(paddle_script(paddle_names.__file__, json.dumps(list(public_names())).encode())) as stored:
        return json.loads(stored["arr_0"].item())


def test_paddle_has_every_name(in_paddle):
    assert [name for name, found in in_paddle.items() if found == "absent"] == []


def test_arguments_are_paddles(in_paddle):
    found = set()
    for name, theirs in in_paddle.items():
        ours = paddle_names.described(sampan, name)
        if isinstance(ours, str) or isinstance(theirs, str) or name in OTHER_CONSTRUCTORS:
            continue
        if name.startswith("Tensor.") or name.endswith(".forward"):
            # What comes first, the tensor itself or the layer, has many names.
            is_static = ours[0][0] != "self" and name.endswith(".forward")
            ours, theirs = ours[0 if is_static else 1 :], theirs[1:]
        if not any(kind == "VAR_POSITIONAL" for _, kind, _ in theirs):
            found |= {f"{name}: {fault}" for fault in faults(ours, theirs)}
    # Where the two differ in spelling, they mean the same: a layer's own layout, and the unbiased variance.
    assert sorted(f for f in found if "'data_format' defaults to None" not in f) == [
        "Tensor.var: 'unbiased' defaults to True, but in Paddle to None",
        "var: 'unbiased' defaults to True, but in Paddle to None",
    ]


def test_every_function_has_a_place_in_paddle():
    assert set(ops.__all__) - set(NAMES) - set(nn.functional.__all__) == {"det", "solve"}


def test_the_package_answers_to_paddles_names_and_to_no_helper():
    paddle = sampan
    x = paddle.concat([paddle.ones([1], paddle.int64), paddle.zeros([1], "int")])
    assert x.tolist() == [1, 0] and x.dtype == paddle.int64
    assert [name for name in ("absent", "np", "NAMES", "functions", "softmax") if hasattr(paddle, name)] == []
