"""What each namespace and each class declares."""

from collections import defaultdict

from tfindex.making.link.cpp.catalogue import Catalogue, IndexedSymbol
from tfindex.making.link.cpp.program import CppProgram, last_name

CLASS_KINDS = frozenset({"class", "struct", "enum"})
TYPE_KINDS = CLASS_KINDS | {"alias", "using"}
FUNCTION_KINDS = frozenset({"function", "method"})
Members = dict[str, list[IndexedSymbol]]


class Scopes:
    def __init__(self, program: CppProgram) -> None:
        self.program = program
        self.namespaces: set[str] = set()
        self.declared = Catalogue(program.includes)  # Outside classes, by qualified name.
        self.macros = Catalogue(program.includes)
        self.members: dict[int, Members] = defaultdict(dict)  # Written in a class, by its id.
        self.constructors: dict[int, list[IndexedSymbol]] = defaultdict(list)
        self.holders: dict[str, list[IndexedSymbol]] = defaultdict(list)  # By a member's name: those in headers.
        self.names: set[str] = set()
        self._announcers: dict[str, list[str]] = defaultdict(list)
        for path, facts in program.facts.items():
            for name in facts.announced:
                self._announcers[name].append(path)
            for placed in program.in_file(path):
                self._add(placed, program.first_ids[path])

    def is_forward_declared(self, name: str, path: str) -> bool:
        """Whether the file sees `class A;`."""
        return bool(self.program.includes.seen_among(path, self._announcers.get(name, ())))

    def _add(self, placed: IndexedSymbol, first: int) -> None:
        symbol = placed.symbol
        if symbol.kind == "namespace":
            parts = qualified(symbol.scope, symbol.name).split("::")
            self.namespaces.update("::".join(parts[: length + 1]) for length in range(len(parts)))
            self.names.update(parts)
        elif symbol.kind == "macro":
            self.macros.add(symbol.name, placed)
        elif symbol.kind not in ("shape_function", "binding") and (not symbol.home or symbol.kind in CLASS_KINDS):
            self.names.add(symbol.name)
            self._declare(placed, symbol.scope, symbol.inside, first)
            if symbol.kind == "enumerator" and symbol.inside is not None:
                enum = self.program.symbol(first + symbol.inside).symbol
                if enum.kind == "enum" and not enum.is_scoped_enum:
                    self._declare(placed, enum.scope, enum.inside, first)

    def _declare(self, placed: IndexedSymbol, scope: str, inside: int | None, first: int) -> None:
        name = placed.symbol.name
        if inside is None:
            self.declared.add(qualified(scope, name), placed)
        elif name == last_name(scope):
            self.constructors[first + inside].append(placed)
        else:
            self.members[first + inside].setdefault(name, []).append(placed)
            if self.program.includes.is_header(placed.path):
                self.holders[name].append(placed)


def qualified(scope: str, name: str) -> str:
    return f"{scope}::{name}" if scope else name
