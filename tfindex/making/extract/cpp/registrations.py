"""Reads ops, kernels, gradients and classes from the tokens of an expanded macro call."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.common import dtypes
from tfindex.common.gradients import MACROS as GRADIENT_MACROS
from tfindex.making.extract.cpp.facts import CONSTANT, CppGradient, MacroClass, Registrations
from tfindex.making.extract.cpp.macros import Located, spell
from tfindex.making.extract.cpp.specs import add_spec, device_name
from tfindex.making.extract.cpp.text import string_value
from tfindex.making.extract.ops import KernelConstraint, KernelDef, OpDef

OP_MACROS = frozenset({"REGISTER_OP", "REGISTER_SYSTEM_OP"})
KERNEL_MACROS = frozenset({"REGISTER_KERNEL_BUILDER", "REGISTER_SYSTEM_KERNEL_BUILDER", "REGISTER_XLA_OP"})
# These are read, not expanded: what they expand to differs from one TensorFlow to the next.
REGISTERING_MACROS = OP_MACROS | KERNEL_MACROS | frozenset(GRADIENT_MACROS)
OF_INTEREST = REGISTERING_MACROS | {"class"}
ANY_XLA_DEVICE = "XLA"
CLOSERS = {"(": ")", "<": ">", "{": "}"}


class ExpansionSite(NamedTuple):
    """Where a macro is expanded, and under which `#if`s."""

    line: int
    guard: str | None
    live: bool
    end_line: int


class _BuilderCall(NamedTuple):
    """One link of a builder chain: `.method<template>(arguments)`."""

    method: str
    template: list[str]
    arguments: list[str]


def read_registrations(tokens: list[str], expansion: ExpansionSite, found: Registrations) -> None:
    for position in [i for i, token in enumerate(tokens) if token in OF_INTEREST]:
        token = tokens[position]
        if token == "class":
            found.classes += _macro_class(tokens, position)
        elif tokens[position + 1 : position + 2] != ["("]:
            continue
        elif token in OP_MACROS:
            found.ops += _op(_chain(tokens, position)[0], expansion)
        elif token in KERNEL_MACROS:
            inside = tokens[position + 2 : _closing(tokens, position + 1)]
            device = ANY_XLA_DEVICE if token == "REGISTER_XLA_OP" else ""
            found.kernels += _kernel(inside, device, expansion)
        elif expansion.live:
            op, *function = _split(tokens[position + 2 : _closing(tokens, position + 1)])
            name = spell(function[0]) if function and function[0] != ["nullptr"] else None
            found.gradients.append(CppGradient(_string(op), name, expansion.line, GRADIENT_MACROS[token].value))


def _closing(tokens: list[str], opening: int) -> int:
    """The position of the matching bracket, or the end."""
    opener, closer = tokens[opening], CLOSERS[tokens[opening]]
    position, unmatched = opening, 1
    try:
        while unmatched:
            following = tokens.index(closer, position + 1)
            unmatched += tokens[position + 1 : following].count(opener) - 1
            position = following
    except ValueError:
        return len(tokens)
    return position


def _chain(tokens: list[str], position: int) -> tuple[list[_BuilderCall], int]:
    links, last = [], len(tokens) - 1
    while position < last:
        while position < last and "::" in tokens[position : position + 2]:
            position += 1
        method, template = tokens[position], []
        position += 1
        if position < last and tokens[position] == "<":
            end = _closing(tokens, position)
            template, position = tokens[position + 1 : end], end + 1
        if position >= last or tokens[position] != "(":
            break
        end = _closing(tokens, position)
        links.append(_BuilderCall(method, template, tokens[position + 1 : end]))
        position = end + 2
        if tokens[end + 1 : position] != ["."]:
            break
    return links, position


def _split(tokens: list[str]) -> list[list[str]]:
    """At the first comma, which is all that these builders need."""
    return [tokens[: tokens.index(",")], tokens[tokens.index(",") + 1 :]] if "," in tokens else [tokens]


def _string(tokens: list[str]) -> str:
    if any(token.endswith('"') for token in tokens):
        return string_value(" ".join(tokens))
    return CONSTANT + next((token for token in reversed(tokens) if token.isidentifier()), "")


def _op(links: list[_BuilderCall], expansion: ExpansionSite) -> Iterator[OpDef]:
    if not links:
        return
    op = OpDef(
        _string(links[0].arguments),
        line=expansion.line,
        end_line=expansion.end_line,
        guard=expansion.guard,
        live=expansion.live,
    )
    for method, _, arguments in links[1:]:
        if method == "SetShapeFn":
            op.shape_function = "lambda" if "{" in arguments else spell(arguments).lstrip("&").partition("(")[0]
        elif method == "SetIsStateful":
            op.stateful = True
        elif method == "Deprecated":
            op.deprecation = string_value(" ".join(arguments))
        elif method == "Doc":
            op.doc = string_value(" ".join(arguments))
        else:
            add_spec(op, method, string_value(" ".join(arguments)))
    yield op


def _kernel(tokens: list[str], device: str, expansion: ExpansionSite) -> Iterator[KernelDef]:
    links, class_start = _chain(tokens, 0)
    if not links or links[0].method != "Name":
        return
    devices, constraints, host_memory, label, priority = [device], [], [], None, 0
    for method, template, arguments in links[1:]:
        attr, *values = _split(arguments)
        if method == "Device":
            several = [token for token in arguments if token.startswith("DEVICE_")] if "{" in arguments else []
            devices = [device_name(spelling) for spelling in several or [spell(arguments)]]
        elif method == "HostMemory":
            host_memory.append(_string(arguments))
        elif method == "Label":
            label = _string(arguments)
        elif method == "Priority" and re.fullmatch(r"-?\d+", "".join(arguments)):
            priority = int("".join(arguments))
        elif method == "TypeConstraint":
            constraints.append(KernelConstraint(_string(attr), _dtypes(values[0]) if values else _dtype(template)))
        elif method == "AttrConstraint" and values:
            literals = re.findall(r'"[^"]*"|-?\d+|true|false', spell(values[0]))
            allowed = (value.strip('"') if '"' in value else value.title() for value in literals)
            constraints.append(KernelConstraint(_string(attr), tuple(sorted(allowed)), is_type=False))
    class_name = spell(tokens[class_start:])
    op = _string(links[0].arguments)
    for name in devices:
        yield KernelDef(
            op=op,
            device=name,
            constraints=tuple(sorted(constraints)),
            label=label,
            priority=priority,
            host_memory=tuple(host_memory),
            class_name=class_name,
            line=expansion.line,
            guard=expansion.guard,
            live=expansion.live,
        )


def _dtype(cpp_type: list[str]) -> tuple[str, ...]:
    enum = next((token for token in cpp_type if token.startswith("DT_")), None)  # EnumToDataType<DT_X>::Type
    return (dtypes.python_name(enum or "".join(cpp_type)),)


def _dtypes(tokens: list[str]) -> tuple[str, ...]:
    if named := {dtypes.python_name(token) for token in tokens if token.startswith("DT_")}:
        return tuple(sorted(named))
    if "<" in tokens:  # DataTypeToEnum<float>::value
        return _dtype(tokens[tokens.index("<") + 1 : _closing(tokens, tokens.index("<"))])
    return (_string(tokens),)


def _macro_class(tokens: list[str], position: int) -> Iterator[MacroClass]:
    keyword, head = tokens[position], tokens[position + 1 : position + 4]
    if not isinstance(keyword, Located) or ":" not in head or "{" not in tokens[position : position + 200]:
        return
    opening = tokens.index("{", position)
    base_start = position + head.index(":") + 2
    base = [token for token in tokens[base_start:opening] if token not in ("public", "virtual")]
    methods, depth, last = [], 0, tokens[closing := min(_closing(tokens, opening), len(tokens) - 1)]
    for index in range(opening + 1, closing):
        token = tokens[index]
        depth += (token in ("{", "(")) - (token in ("}", ")"))
        if not depth and tokens[index + 1] == "(" and isinstance(token, Located) and token.path == keyword.path:
            methods.append((str(token), token.line))
    end_line = max(last.line if isinstance(last, Located) else 0, keyword.line)
    yield MacroClass(str(head[0]), (spell(base),), keyword.path, keyword.line, end_line, tuple(methods))
