"""Reads a step back as it is spelt: as a dotted name, a string or a call."""

from typing import NamedTuple

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep


class SpelledCall(NamedTuple):
    callee: int
    name: str  # `c` for `a.b.c(...)`. Empty if the callee is no dotted name.
    arguments: tuple[int, ...]
    keywords: dict[str, int]


def dotted_at(steps: list[PythonStep], position: int) -> str | None:
    """`a.b.c`, where the step is just that."""
    names, step = [], steps[position]
    while step.kind == kinds.ATTRIBUTE:
        names.append(step.text)
        step = steps[step.operands[0]]
    return ".".join([step.text, *reversed(names)]) if step.kind == kinds.NAME else None


def string_at(steps: list[PythonStep], position: int) -> str | None:
    return steps[position].text if steps[position].kind == kinds.STRING else None


def call_at(steps: list[PythonStep], position: int) -> SpelledCall | None:
    if steps[position].kind != kinds.CALL:
        return None
    callee, *given = steps[position].operands
    named = [steps[one] for one in given if steps[one].kind == kinds.KEYWORD]
    return SpelledCall(
        callee=callee,
        name=(dotted_at(steps, callee) or "").rpartition(".")[2],
        arguments=tuple(one for one in given if steps[one].kind != kinds.KEYWORD),
        keywords={step.text: step.operands[0] for step in named if step.text.isidentifier()},
    )


def called_name(steps: list[PythonStep], position: int) -> str:
    return call.name if (call := call_at(steps, position)) else ""


def unwrapped(steps: list[PythonStep], position: int) -> int:
    """`A` for a generic `A[T]`, `a` for `x: T = a`, and `a` for `a if test else b`."""
    while True:
        step = steps[position]
        if step.kind == kinds.OPERATOR and step.text in ("[]", "[:]", ":"):
            position = step.operands[0]
        elif step.kind == kinds.CHOICE:
            _, position, _ = step.operands
        else:
            return position
