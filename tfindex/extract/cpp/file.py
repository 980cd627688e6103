"""Reads one C++ file into its facts and its preprocessing steps."""

import re
from bisect import bisect_right

from tfindex.extract.cpp.c_api import read_c_api
from tfindex.extract.cpp.checks import is_check, read_checks, returned_messages
from tfindex.extract.cpp.facts import Call, CppFacts, Directive, Symbol
from tfindex.extract.cpp.outline import Outline, outline_of
from tfindex.extract.cpp.symbols import SymbolReader
from tfindex.extract.cpp.text import Span, Text, string_value
from tfindex.extract.facts import decoded, one_line

# A capitalised name that is called, or is a template that is instantiated: `Run(`, `Launch<D>::Run(`,
# `Relu<D, T> functor;`. TensorFlow keeps lower case for accessors, which are not worth following.
USE = re.compile(
    rb"([A-Z](?<!\w.)\w*+)(?:\s*\(|<(?:[^;(){}<>]|<[^;(){}<>]*>)*+>\s*(?:::(\w+)\s*\(|\w*\s*[(;])| \w+(\())"
)
QUALIFIER_BACKWARDS = re.compile(rb"(\.|>-|::)\s*(\w*)")
STRING_CONSTANT = re.compile(rb'=\s*((?:"0*"\s*)+);')
TYPES_CONSTANT = re.compile(rb"=\s*\{[{\s]*(DT_[\w\s,]*)[}\s]+;")
CONSTANT_NAME = re.compile(rb"\b(k[A-Z]\w*|[A-Z][A-Z_]+|Error\w+)(?:\[\])?\s*$")
GPU_SPECIALIZATION = re.compile(rb"(\w+)<\s*(?:Eigen::)?(?:GPUDevice|GpuDevice)\b|\bstruct\s+(?:\w+::)*(\w+)")
FIRST_ARGUMENT = re.compile(rb"\w+\(\s*(?:\w+::)*(\w+)")
OP_WITH_LAMBDA = re.compile(r'\w+\(\s*"(\w+)"\s*\).*\]\s*\(', re.DOTALL)
CUDA_SUFFIXES = (".cu.cc", ".cu.h", ".cu", ".cuh")


def extract_cpp(data: bytes, path: str) -> tuple[CppFacts, list[Directive]]:
    text = Text(data)
    outline = outline_of(text)
    reader = SymbolReader(text)
    facts = CppFacts(reader.symbols, constants=_constants(text), c_api=read_c_api(text))
    if text.code.count(b"{") != text.code.count(b"}") and outline.code.count(b"{") != outline.code.count(b"}"):
        facts.problem = "has unbalanced braces; the rest of it is indexed"
    try:
        reader.read(outline.code)
    except RecursionError:
        facts.problem = "is nested too deeply; only its beginning is indexed"
    owners = _Owners([*reader.bodies, *_add_macros(text, outline, facts.symbols)])
    sites = _read_uses(text, owners, facts.calls)
    facts.checks += read_checks(text, sites, facts.constants, owners.at)
    facts.checks += returned_messages(text, facts.constants, owners.extents)
    if path.lower().endswith(CUDA_SUFFIXES):
        facts.gpu_mentions = _gpu_mentions(text, outline)
    return facts, outline.directives


class _Owners:
    """The stretches of a file that hold statements, each with the symbol that it belongs to."""

    def __init__(self, extents: list[tuple[Span, int]]) -> None:
        self.extents: list[tuple[Span, int]] = []
        for span, position in sorted(extents):
            if not self.extents or span.start >= self.extents[-1][0].end:
                self.extents.append((span, position))
        self.starts = [span.start for span, _ in self.extents]

    def at(self, offset: int) -> tuple[int, int]:
        span, position = self.extents[bisect_right(self.starts, offset) - 1]
        return position, span.start


def _add_macros(text: Text, outline: Outline, symbols: list[Symbol]) -> list[tuple[Span, int]]:
    """Adds the symbols that tree-sitter never sees: macros, and shape functions written as lambdas."""
    extents = []
    for macro, span in outline.macros:
        if macro.parameters is None and not macro.text.strip():  # An include guard or a switch.
            continue
        parameters = "" if macro.parameters is None else f"({', '.join(macro.parameters)})"
        signature = one_line(f"#define {macro.name}{parameters}")
        extents.append((Span(span.end - len(macro.text.encode()), span.end), len(symbols)))
        doc = text.comment_above(macro.line)
        symbols.append(Symbol("macro", macro.name, "", signature, macro.line, text.line(span.end), doc))
    for span in outline.macro_calls:
        if text.code.startswith(b"REGISTER_OP(", span.start) and (op := OP_WITH_LAMBDA.match(text.raw(*span))):
            extents.append((span, len(symbols)))
            lines = text.line(span.start), text.line(span.end)
            symbols.append(Symbol("shape_function", f'REGISTER_OP("{op[1]}")', "", None, *lines))
    return extents


def _read_uses(text: Text, owners: _Owners, calls: list[Call]) -> list[Span]:
    """Adds the calls of every function, and returns the places that make errors."""
    code, sites = text.code, []
    for span, owner in owners.extents:
        for use in USE.finditer(code, *span):
            name, start = use[1], use.start()
            if is_check(name):
                if use.lastindex == 1 and use[0].endswith(b"(") and code[start - 1] not in b".>":
                    sites.append(Span(start, use.end(1)))
            elif use[2]:
                calls.append(Call(owner, decoded(name), decoded(use[2]), text.line(start)))
            elif not name.isupper():
                before = QUALIFIER_BACKWARDS.match(code[start - 1 : max(start - 60, 0) : -1])
                qualifier = ("" if before[1] == b"::" else ".") + decoded(before[2][::-1]) if before else ""
                calls.append(Call(owner, qualifier, decoded(name), text.line(start)))
    return sites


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
