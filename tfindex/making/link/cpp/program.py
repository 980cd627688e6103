"""All C++ symbols with their ids, the classes that macros make, and the constants that registrations name."""

import re
from collections import defaultdict
from functools import cache

from tfindex.common.format import FIRST_CPP_ID
from tfindex.making.extract.cpp.facts import CONSTANT, CppFacts, CppSymbol, MacroClass, Registrations
from tfindex.making.link.cpp.catalogue import Catalogue, IndexedSymbol
from tfindex.making.link.cpp.includes import Includes


def last_name(scope: str) -> str:
    return scope.rpartition("::")[2]


@cache
def header_of(path: str) -> str:
    return re.sub(r"(\.cu)?\.\w+$", ".h", path)


class CppProgram:
    def __init__(self, facts: dict[str, CppFacts], registrations: dict[str, Registrations], includes: Includes) -> None:
        self.facts = facts
        self.includes = includes
        self.first_ids: dict[str, int] = {}
        self.placed: list[IndexedSymbol] = []
        for path, found in facts.items():
            self.first_ids[path] = first = FIRST_CPP_ID + len(self.placed)
            self.placed += [IndexedSymbol(i, path, symbol) for i, symbol in enumerate(found.symbols, first)]
        self._written = len(self.placed)
        self.made_in: dict[tuple[str, str], IndexedSymbol] = {}  # Classes that macros make, by calling file and name.
        self.made_methods: dict[int, list[IndexedSymbol]] = {}  # Of those, by the class's id.
        self.functions = Catalogue(includes)
        for placed in self.placed:
            if placed.symbol.kind in ("function", "method"):
                self.functions.add(placed.symbol.name, placed)
        self._constants: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        for path, registered in registrations.items():
            for made in registered.classes:
                self._add_macro_class(path, made)
        for path, found in facts.items():
            for name, value in found.constants.items():
                self._constants[name][path] = value

    def symbol(self, symbol_id: int) -> IndexedSymbol:
        return self.placed[symbol_id - FIRST_CPP_ID]

    def in_file(self, path: str) -> list[IndexedSymbol]:
        first = self.first_ids[path] - FIRST_CPP_ID
        return self.placed[first : first + len(self.facts[path].symbols)]

    def written(self) -> list[IndexedSymbol]:
        """All symbols but the classes that macros make."""
        return self.placed[: self._written]

    def _add_macro_class(self, caller: str, made: MacroClass) -> None:
        def add(symbol: CppSymbol) -> IndexedSymbol:
            self.placed.append(IndexedSymbol(FIRST_CPP_ID + len(self.placed), made.path, symbol))
            return self.placed[-1]

        if (caller, made.name) not in self.made_in:
            signature = f"class {made.name} : public {made.bases[0]}"
            cls = self.made_in[caller, made.name] = add(
                CppSymbol("class", made.name, "", signature, made.line, made.end_line, bases=made.bases)
            )
            methods = (
                add(CppSymbol("method", name, made.name, None, line, made.end_line)) for name, line in made.methods
            )
            self.made_methods[cls.id] = list(methods)

    def constant(self, spelling: str, path: str) -> tuple[str, ...] | None:
        """The value that a registration gives directly, or through a named constant."""
        if not spelling.startswith(CONSTANT):
            return (spelling,)
        values = self._constants.get(spelling.removeprefix(CONSTANT), {})
        if nearest := self.includes.nearest(path, set(values)):
            return values[nearest]
        return next(iter(values.values())) if len(set(values.values())) == 1 else None
