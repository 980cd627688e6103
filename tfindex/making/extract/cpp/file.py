"""Reads one C++ file into its facts and its directives."""

import re
from bisect import bisect_right
from typing import NamedTuple

from tfindex.making.extract.cpp.bindings import read_bindings
from tfindex.making.extract.cpp.bodies import BodyReader, Extent
from tfindex.making.extract.cpp.c_api import read_c_api
from tfindex.making.extract.cpp.checks import CppCheckReader, is_error_or_log_call
from tfindex.making.extract.cpp.declaring_macros import declared_by_macros
from tfindex.making.extract.cpp.facts import CppFacts, CppStep, CppSymbol, Directive, PybindDef
from tfindex.making.extract.cpp.graph_rules import read_graph_rules
from tfindex.making.extract.cpp.lite import read_lite
from tfindex.making.extract.cpp.lite_patterns import read_cpp_patterns
from tfindex.making.extract.cpp.marks import CODE_KINDS, read_marks
from tfindex.making.extract.cpp.outline import Outline, outline_of
from tfindex.making.extract.cpp.preprocessor import branches_of
from tfindex.making.extract.cpp.symbols import SymbolReader
from tfindex.making.extract.cpp.text import ByteSpan, Text, string_value
from tfindex.making.extract.cpp.uses import UseReader
from tfindex.making.extract.facts import Records, decoded, line_and_column, one_line

STRING_CONSTANT = re.compile(rb'=\s*((?:"0*"\s*)+);')
TYPES_CONSTANT = re.compile(rb"=\s*+\{[{\s]*+(DT_[\w\s,]*+)[}\s]++;")
CONSTANT_NAME = re.compile(rb"\b(k[A-Z]\w*|[A-Z][A-Z_]+|Error\w+)(?:\[\])?\s*$")
GPU_SPECIALIZATION = re.compile(rb"(\w+)<\s*(?:Eigen::)?(?:GPUDevice|GpuDevice)\b|\bstruct\s+(?:\w+::)*(\w+)")
FIRST_ARGUMENT = re.compile(rb"\w+\(\s*(?:\w+::)*(\w+)")
OP_WITH_LAMBDA = re.compile(r'\w+\(\s*"(\w+)"\s*\).*\]\s*\(', re.DOTALL)
CUDA_SUFFIXES = (".cu.cc", ".cu.h", ".cu", ".cuh")


class Extracted(NamedTuple):
    facts: CppFacts
    body_steps: list[CppStep]  # They go on from `facts.steps`. Only this file's own references need them.
    directives: list[Directive]


def extract_cpp(data: bytes, path: str) -> Extracted:
    text = Text(data)
    outline = outline_of(text)
    uses = UseReader(text, is_error_or_log_call)
    reader = SymbolReader(text, uses)
    facts = CppFacts(reader.symbols, announced=reader.announced, constants=_constants(text), c_api=read_c_api(text))
    if text.code.count(b"{") != text.code.count(b"}") and outline.code.count(b"{") != outline.code.count(b"}"):
        facts.problem = "has unbalanced braces; the rest of it is indexed"
    try:
        reader.read(outline.code)
    except RecursionError:
        facts.problem = "is nested too deeply; only its beginning is indexed"
        unowned = (position for position, step in enumerate(uses.steps) if step.owner >= len(facts.symbols))
        uses.truncate(next(unowned, len(uses.steps)))
    facts.symbols += list(declared_by_macros(text, outline.macro_calls, uses, facts.symbols))
    declared = len(uses.steps)
    facts.used_namespaces = list(uses.used_namespaces)
    bodies = BodyReader(text, outline, uses, [*reader.extents, *_add_shape_functions(text, outline, facts.symbols)])
    bodies.read()
    _add_macros(text, outline, facts.symbols, bodies)
    if bodies.too_deep:
        facts.problem = "is nested too deeply; some of its references are not indexed"
    facts.branches = branches_of(outline.directives)
    facts.dead_lines = frozenset(
        line for branch in facts.branches if branch.is_compiled is False for line in branch.lines
    )
    for position, symbol in enumerate(facts.symbols):
        if symbol.line in facts.dead_lines:
            facts.symbols[position] = symbol._replace(is_dead=True)
    for owner, templates in uses.templates.items():
        if owner >= 0 and owner < len(facts.symbols) and facts.symbols[owner].kind in CODE_KINDS:
            facts.symbols[owner] = facts.symbols[owner]._replace(templates=tuple(dict.fromkeys(templates)))
    _add_bindings(text, facts, uses)
    CppCheckReader(text, facts, bodies).read(uses.watched_calls)
    read_lite(text, facts)
    facts.lite_patterns = list(read_cpp_patterns(text, path, facts.symbols))
    facts.graph_rules = read_graph_rules(text, path, facts.symbols)
    facts.marks = read_marks(text, path, facts.symbols)
    if path.lower().endswith(CUDA_SUFFIXES):
        facts.gpu_mentions = _gpu_mentions(text, outline)
    facts.steps = Records(uses.steps[:declared])
    return Extracted(facts, Records(uses.steps[declared:]), outline.directives)


def _add_macros(text: Text, outline: Outline, symbols: list[CppSymbol], bodies: BodyReader) -> None:
    for macro, span in outline.macros:
        if macro.parameters is None and not macro.text.strip():  # An include guard or a switch.
            continue
        parameters = "" if macro.parameters is None else f"({', '.join(macro.parameters)})"
        around = bodies.extent_at(span.start).symbol
        symbols.append(
            CppSymbol(
                kind="macro",
                name=macro.name,
                scope="",
                signature=one_line(f"#define {macro.name}{parameters}"),
                line=macro.line,
                end_line=text.line(span.end),
                doc=text.comment_above(macro.line),
                inside=None if around < 0 else around,
                column=line_and_column(text.place(text.code.find(macro.name.encode(), span.start + 7)))[1] or 1,
                arity=(macro.parameters is not None, 0),
            )
        )
        start = max(span.end - len(macro.text.encode()), span.start)
        bodies.read_macro(macro, ByteSpan(start, span.end), len(symbols) - 1)


def _add_shape_functions(text: Text, outline: Outline, symbols: list[CppSymbol]) -> list[Extent]:
    """Those that are written as lambdas, which the outline does not hold."""
    extents = []
    namespaces = [(position, symbol) for position, symbol in enumerate(symbols) if symbol.kind == "namespace"]
    for span in outline.macro_calls:
        if text.code.startswith(b"REGISTER_OP(", span.start) and (op := OP_WITH_LAMBDA.match(text.raw(*span))):
            extents.append(Extent(span, len(symbols), {}))
            line, end_line = text.line(span.start), text.line(span.end)
            around = next((i for i, space in reversed(namespaces) if space.line <= line <= space.end_line), None)
            symbols.append(
                CppSymbol("shape_function", f'REGISTER_OP("{op[1]}")', "", None, line, end_line, inside=around)
            )
    return extents


def _add_bindings(text: Text, facts: CppFacts, uses: UseReader) -> None:
    """Each `.def` becomes a symbol, and takes the steps and checks inside it over from the module's function."""
    defined = sorted(read_bindings(text), key=lambda one: one.span)
    if not defined:
        return
    first, starts = len(facts.symbols), [text.place(one.span.start) for one in defined]
    ends, owners = [text.place(one.span.end) for one in defined], dict[int, int]()

    def owner_at(place: int, otherwise: int) -> int:
        position = bisect_right(starts, place) - 1
        if position < 0 or place > ends[position]:
            return otherwise
        owners.setdefault(position, otherwise)
        return first + position

    uses.steps[:] = [step._replace(owner=owner_at(step.place, step.owner)) for step in uses.steps]
    uses.watched_calls[:] = [
        call._replace(owner=owner_at(text.place(call.name.start), call.owner)) for call in uses.watched_calls
    ]
    for position, (module, name, span) in enumerate(defined):
        facts.bindings.append(PybindDef(module, name, first + position))
        around = owners.get(position, -1)
        facts.symbols.append(
            CppSymbol(
                kind="binding",
                name=name.rpartition(".")[2],
                scope="",
                signature=None,
                line=text.line(span.start),
                end_line=text.line(span.end),
                inside=None if around < 0 else around,
                column=line_and_column(starts[position])[1] + 1,
            )
        )


def _constants(text: Text) -> dict[str, tuple[str, ...]]:
    constants = {}
    for pattern in (STRING_CONSTANT, TYPES_CONSTANT):
        for found in pattern.finditer(text.code):
            if name := CONSTANT_NAME.search(text.code, max(found.start() - 80, 0), found.start()):
                value = text.plain(*found.span(1))
                values = [string_value(value)] if pattern is STRING_CONSTANT else re.findall(r"\w+", value)
                constants[decoded(name[1])] = tuple(values)
    return constants


def _gpu_mentions(text: Text, outline: Outline) -> dict[str, int]:
    """The names that a CUDA file defines, specialises or hands to a macro that instantiates them."""
    mentions: dict[str, int] = {}
    handed = (FIRST_ARGUMENT.match(text.code, *span) for span in outline.macro_calls)
    for found in [*GPU_SPECIALIZATION.finditer(text.code), *filter(None, handed)]:
        mentions.setdefault(decoded(found[found.lastindex or 0]), text.line(found.start()))
    return mentions
