"""Reads the signatures in the table of eager functions, for the binding, for `help` and for the stubs."""

import ast
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import inspect

_RESULTS = {"Tensors": "list[Tensor]"}


def parse(text: str) -> tuple[str, list[tuple[Any, ...]], str]:
    """The name, (name, type) or (name, type, default) for each parameter, and the result's type."""
    head, result = text.split(") -> ")
    function, listed = head.split("(", 1)
    parameters: list[tuple[Any, ...]] = []
    for item in listed.split(", ") if listed else []:
        declared, _, default = item.partition(" = ")
        parameters.append((*declared.split(": "), *([ast.literal_eval(default)] if default else [])))
    return function, parameters, result


def name(text: str, _summary: str, in_place: bool) -> str:
    return text[: text.index("(")] + "_" * in_place


def doc(text: str, summary: str, in_place: bool) -> str:
    return f"{name(text, summary, in_place)}{text[text.index('(') :]}\n\n{summary}" + in_place * " In place."


def signature(text: str, _summary: str, _in_place: bool) -> "inspect.Signature":
    from inspect import Parameter, Signature

    return Signature(
        [
            Parameter(
                key, Parameter.POSITIONAL_OR_KEYWORD, default=default[0] if default else Parameter.empty
            )
            for key, _, *default in parse(text)[1]
        ]
    )


def stub(text: str, summary: str, in_place: bool) -> tuple[list[str], str, str]:
    """The parameters as a stub spells them, the result's type and the summary."""
    _, parameters, result = parse(text)
    spelled = []
    for key, kind, *default in parameters:
        annotation = kind if kind.islower() else f"_t.{kind}Like"
        optional = " | None" if default == [None] else ""
        spelled.append(f"{key}: {annotation}{optional}" + (f" = {default[0]!r}" if default else ""))
    return (
        [*spelled, "*", "name: str | None = None"],
        _RESULTS.get(result, result),
        summary + in_place * " In place.",
    )
