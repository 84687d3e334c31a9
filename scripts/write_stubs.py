"""Writes the stubs of eager mode from its table of functions.

PYTHONPATH=build/python python scripts/write_stubs.py
"""

from pathlib import Path

import sampan
from sampan import nn, ops
from sampan._eager._as_paddle import NAMES

PACKAGE = Path(__file__).parents[1] / "python" / "sampan"
HEAD = """# Written by scripts/write_stubs.py.
# fmt: off
# ruff: noqa
"""
IMPORTS = """from builtins import bool, float, int, str
from typing import Any

"""
TENSOR = """from . import _types as _t
from collections.abc import Iterator
from numpy.typing import NDArray

functions: dict[str, Any]

class Tensor:
    requires_grad: bool
    stop_gradient: bool
    grad: Tensor | None
    def __init__(self, data: _t.OperandLike, /) -> None: ...
"""
PROPERTIES = {
    "shape": "list[int]",
    "ndim": "int",
    "size": "int",
    "dtype": "Any",
    "is_leaf": "bool",
    "T": "Tensor",
}
METHODS = {
    "backward": ("grad_tensor: _t.TensorLike | None = None, retain_graph: bool = False", "None"),
    "clear_gradient": ("set_to_zero: bool = True", "None"),
    "astype": ("dtype: _t.DTypeLike", "Tensor"),
    "set_value": ("value: _t.OperandLike", "None"),
    "fill_": ("value: _t.OperandLike", "Tensor"),
    "numpy": ("", "NDArray[Any]"),
    "__getitem__": ("key: Any", "Tensor"),
    "__setitem__": ("key: Any, value: _t.OperandLike", "None"),
    "__iter__": ("", "Iterator[Tensor]"),
    "__float__": ("", "float"),
    "__bool__": ("", "bool"),
    "__buffer__": ("flags: int, /", "memoryview"),
    "__dlpack__": ("**options: Any", "Any"),
    "__dlpack_device__": ("", "tuple[int, int]"),
    **dict.fromkeys(["__len__", "__int__", "__index__", "dim"], ("", "int")),
    **dict.fromkeys(["item", "tolist"], ("", "Any")),
    **dict.fromkeys(["clear_grad", "retain_grads"], ("", "None")),
    **dict.fromkeys(
        ["detach", "zero_", "cpu", "__pos__", "__neg__", "__abs__", "__invert__"], ("", "Tensor")
    ),
    **dict.fromkeys(["__eq__", "__ne__"], ("other: object", "Any")),
    **dict.fromkeys(["__lt__", "__le__", "__gt__", "__ge__"], ("other: _t.OperandLike", "Tensor")),
    **{
        f"__{side}{name}__": ("other: _t.OperandLike", "Tensor")
        for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor"]
        for side in ["", "r"]
    },
}


def definition(name: str, parameters: list[str], result: str, summary: str = "", indent: str = "") -> str:
    body = f'\n{indent}    """{summary}"""' if summary else " ..."
    return f"{indent}def {name}({', '.join(filter(None, parameters))}) -> {result}:{body}\n"


def exports(names: list[str]) -> str:
    return HEAD + "".join(f"from ..ops import {name} as {name}\n" for name in names)


def stubs() -> dict[Path, str]:
    functions = (
        HEAD + IMPORTS + "from ._eager import _types as _t\nfrom ._eager._tensor_type import Tensor\n\n"
    )
    for name in ops.__all__:
        functions += definition(name, *getattr(ops, name)._stub)

    tensor = HEAD + IMPORTS + TENSOR
    for name, result in PROPERTIES.items():
        tensor += "    @property\n" + definition(name, ["self"], result, indent="    ")
    for name, (parameters, result) in METHODS.items():
        tensor += definition(name, ["self", parameters], result, indent="    ")
    for name, member in sorted(vars(sampan.Tensor).items()):
        if hasattr(member, "_stub"):
            spelled, result, summary = member._stub
            tensor += definition(name, ["self", *spelled[1:]], result, summary, indent="    ")

    dtypes = "".join(f"{name}: _Any\n" for name in NAMES if name not in ops.__all__)
    as_paddle = exports([name for name in NAMES if name in ops.__all__])
    return {
        PACKAGE / "ops.pyi": functions,
        PACKAGE / "nn/functional.pyi": exports(nn.functional.__all__),
        PACKAGE / "_eager/_as_paddle.pyi": f"{as_paddle}from typing import Any as _Any\n\n{dtypes}",
        PACKAGE / "_eager/_tensor_type.pyi": tensor,
    }


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
