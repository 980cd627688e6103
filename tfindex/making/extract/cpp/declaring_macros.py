"""The functions and aliases that a few much-used macros declare. Each stands at the line of the macro's call."""

import re
from collections.abc import Iterator

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import CppStep, CppSymbol
from tfindex.making.extract.cpp.steps import TYPE
from tfindex.making.extract.cpp.text import ByteSpan, Text
from tfindex.making.extract.cpp.uses import UseReader
from tfindex.making.extract.facts import line_and_column

# The C API's casts between a C++ class and its opaque handle; and a number with a type of its own.
CONVERSIONS, NUMBER_TYPE = "DEFINE_CONVERSION_FUNCTIONS", "TSL_LIB_GTL_DEFINE_INT_TYPE"
NUMBER_CLASS = "tsl::gtl::IntType"
CALL = re.compile(rf"({CONVERSIONS}|{NUMBER_TYPE})\(\s*([\w:]+)\s*,\s*([\w:]+)\s*\)".encode())


def declared_by_macros(
    text: Text, calls: list[ByteSpan], uses: UseReader, symbols: list[CppSymbol]
) -> Iterator[CppSymbol]:
    for found in filter(None, [CALL.match(text.code, *span) for span in calls]):
        macro, first, second = (group.decode() for group in found.groups())
        line, column = line_and_column(text.place(found.start(2)))
        spaces = [n for n, one in enumerate(symbols) if one.kind == "namespace" and one.line <= line <= one.end_line]
        owner = max(spaces, default=-1)
        scope = "::".join(symbols[position].name for position in spaces)
        if macro == NUMBER_TYPE:
            number = _type_named(NUMBER_CLASS, owner, uses)
            yield CppSymbol(
                "alias", first, scope, f"{macro}({first}, {second})", line, line, column=column, type=number
            )
            continue
        for name, taken, given in (("unwrap", second, first), ("wrap", first, second)):
            yield CppSymbol(
                kind="function",
                name=name,
                scope=scope,
                signature=f"{given}* {name}({taken}*)",
                line=line,
                end_line=line,
                type=uses.shaped(_type_named(given, owner, uses), "*"),
                arity=(1, 1),
                parameter_types=taken.rpartition("::")[2],
                parameter_steps=(uses.shaped(_type_named(taken, owner, uses), "const*"),),
            )


def _type_named(spelling: str, owner: int, uses: UseReader) -> int:
    step = 0
    for name in spelling.removeprefix("::").split("::"):
        uses.steps.append(CppStep(kinds.QUALIFIED if step else kinds.NAME, name, via=step, owner=owner, role=TYPE))
        step = len(uses.steps) - 1
    return step
