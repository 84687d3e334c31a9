"""Reads the signatures in the table of eager functions, for the binding, for `help` and for the stubs.

src/eager/function.h describes them. The binding calls `name`, `doc`, `signature` and `stub` alike: with an
entry's signature, its summary, and whether the function is the form that works in place.
"""

import ast
import inspect
from inspect import Parameter
from typing import Any


def parse(text: str) -> tuple[str, list[tuple[Any, ...]], int, str]:
    """The function's name, its parameters, how many of those may come by position, and the result's type.

    A parameter is (name, type) or (name, type, default).
    """
    head, result = text.split(") -> ")
    function, listed = head.split("(", 1)
    items = listed.split(", ")
    parameters: list[tuple[Any, ...]] = []
    for item in items:
        declared, _, default = item.partition(" = ")
        if item != "*":
            parameters.append((*declared.split(": "), *([ast.literal_eval(default)] if default else [])))
    return function, parameters, items.index("*") if "*" in items else len(items), result


def name(text: str, _summary: str, in_place: bool) -> str:
    return text[: text.index("(")] + "_" * in_place


def doc(text: str, summary: str, in_place: bool) -> str:
    return f"{name(text, summary, in_place)}{text[text.index('(') :]}\n\n{summary}" + in_place * " In place."


def signature(text: str, _summary: str, _in_place: bool) -> inspect.Signature:
    _, parameters, positional, _ = parse(text)
    described = []
    for index, (key, _, *default) in enumerate(parameters):
        kind = Parameter.POSITIONAL_OR_KEYWORD if index < positional else Parameter.KEYWORD_ONLY
        described.append(
            Parameter(key[1:], Parameter.VAR_POSITIONAL)
            if key.startswith("*")
            else Parameter(key, kind, default=default[0] if default else Parameter.empty)
        )
    return inspect.Signature(described)


def stub(text: str, summary: str, in_place: bool) -> tuple[list[str], str, str]:
    """The parameters as a stub spells them, the result's type and the summary."""
    _, parameters, positional, result = parse(text)
    spelled = []
    for key, kind, *default in parameters:
        annotation = kind if kind.islower() else "_t.TensorLike" if key[0] == "*" else f"_t.{kind}Like"
        optional = " | None" if default == [None] else ""
        spelled.append(f"{key}: {annotation}{optional}" + (f" = {default[0]!r}" if default else ""))
    if not spelled[-1].startswith("*"):
        spelled.insert(positional, "*")
    return (
        [*spelled, "name: str | None = None"],
        "list[Tensor]" if result == "Tensors" else result,
        summary + in_place * " In place.",
    )
