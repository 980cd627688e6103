"""Finds the C++ function behind each pybind11 binding."""

from collections.abc import Iterator

from tfindex.common.rows import BindingRow
from tfindex.common.words import words_in
from tfindex.making.link.bindings import Bound
from tfindex.making.link.cpp.references import CppReferenceLinker, NamedFunction

# What glue code does around the call that matters.
GLUE_WORDS = frozenset({"raise", "throw", "pyo", "safe", "status", "input", "convert", "wrap", "delete"})


def binding_rows(references: CppReferenceLinker, bound: list[Bound]) -> Iterator[BindingRow]:
    program = references.names.program
    uses: dict[int, list[NamedFunction]] = {}
    for path, found in references.functions_in.items():
        for use in (use for use in found if use.target.symbol.kind != "macro"):
            uses.setdefault(program.first_ids[path] + use.owner, []).append(use)
    for name, glue_id in bound:
        glue = program.symbol(glue_id)
        behind = _bound_function(glue.symbol.name, uses.get(glue_id, []))
        symbol_id = references.hierarchy.defined(behind.target.id) if behind else glue_id
        yield BindingRow(name=name, path=glue.path, line=glue.symbol.line, symbol_id=symbol_id, binding_id=glue_id)


def _bound_function(name: str, uses: list[NamedFunction]) -> NamedFunction | None:
    """The function named most like the binding; else the only one. A lambda that calls several is the code itself."""
    own = set(words_in(name))

    def likeness(use: NamedFunction) -> float:
        theirs = set(words_in(use.target.symbol.name))
        return len(own & theirs) / max(len(own | theirs), 1)

    best = max(uses, key=likeness, default=None)
    if best and likeness(best) >= 0.5:
        return best
    working = {use.target.id: use for use in uses if GLUE_WORDS.isdisjoint(words_in(use.target.symbol.name))}
    return next(iter(working.values())) if len(working) == 1 else None
