"""Joins declarations to their definitions, classes to their bases, and methods to those that they override."""

from collections.abc import Iterator

from tfindex.common.rows import BaseRow, OverrideRow
from tfindex.making.link.cpp.catalogue import IndexedSymbol
from tfindex.making.link.cpp.names import CppNameResolver
from tfindex.making.link.cpp.program import header_of
from tfindex.making.link.cpp.scopes import FUNCTION_KINDS, qualified


class Hierarchy:
    def __init__(self, names: CppNameResolver) -> None:
        self.names = names
        self.definitions: dict[int, list[IndexedSymbol]] = {}  # By declaration, the likeliest first.
        self.declarations: dict[int, IndexedSymbol] = {}  # By definition.
        self.parents: dict[int, int] = {}
        for placed in names.program.written():
            symbol = placed.symbol
            if symbol.kind in ("macro", "shape_function", "binding", "namespace"):
                continue
            if home := names.home(placed) if symbol.inside is not None or symbol.home else None:
                self.parents[placed.id] = home.id
            if symbol.has_body and symbol.inside is None and symbol.kind in (*FUNCTION_KINDS, "constant", "variable"):
                self._join(placed, home)
        for declared, found in self.definitions.items():
            header = header_of(names.program.symbol(declared).path)
            found.sort(
                key=lambda one: (
                    one.symbol.is_dead,
                    bool(one.symbol.specialization) and not one.symbol.parameters,
                    header_of(one.path) != header,
                )
            )

    def _join(self, definition: IndexedSymbol, home: IndexedSymbol | None) -> None:
        symbol, scopes = definition.symbol, self.names.scopes
        if home is None:
            named = scopes.declared.visible_from(qualified(symbol.scope, symbol.name), definition.path)
        elif symbol.name == home.symbol.name:
            named = scopes.constructors.get(home.id, [])
        else:
            named = scopes.members.get(home.id, {}).get(symbol.name, [])
        declared = [one for one in named if not one.symbol.has_body and one.symbol.arity[1] == symbol.arity[1]]
        same = self._alike(definition, declared)
        if home is None and not header_of(definition.path).endswith(tuple(one.path for one in declared)):
            declared = []  # Elsewhere, a function with other parameters is another function.
        fitting = same or (declared if len(declared) == 1 else [])
        if home is not None:  # Overloads may differ only in what is not read. Each takes the first free declaration.
            free = [one for one in fitting if one.id not in self.definitions]
            fitting = (free or fitting)[:1]
        for one in fitting:
            self.definitions.setdefault(one.id, []).append(definition)
            self.declarations.setdefault(definition.id, one)

    def _alike(self, function: IndexedSymbol, others: list[IndexedSymbol]) -> list[IndexedSymbol]:
        """Those with the same parameters: by their types or, where one is not known, by their spelling."""
        signature, symbol = self.names.signature(function), function.symbol
        if by_types := [one for one in others if self.names.signature(one) == signature]:
            return by_types
        by_spelling = [one for one in others if one.symbol.parameter_types == symbol.parameter_types]
        return [one for one in by_spelling if one.symbol.is_const == symbol.is_const]

    def defined(self, symbol_id: int) -> int:
        """The definition of a declaration, if it is indexed. Else the symbol itself."""
        return self.definitions[symbol_id][0].id if symbol_id in self.definitions else symbol_id

    def has_only_specializations(self, symbol_id: int) -> bool:
        """A template with a body for each of some arguments, and no general one."""
        bodies = self.definitions.get(symbol_id, ())
        return len(bodies) > 1 and bodies[0].symbol.is_specialised

    def base_rows(self) -> Iterator[BaseRow]:
        for placed in self.names.program.written():
            if placed.symbol.base_steps:
                yield from (
                    BaseRow(placed.id, base_id) for base_id in dict.fromkeys(b.id for b in self.names.bases(placed))
                )

    def override_rows(self) -> Iterator[OverrideRow]:
        names = self.names
        for cls in (placed for placed in names.program.written() if placed.symbol.base_steps):
            for name, methods in names.scopes.members.get(cls.id, {}).items():
                for method in (method for method in methods if method.symbol.kind == "method"):
                    for base in names.bases(cls):
                        if overridden := self._overridden(method, names.members(base).get(name, [])):
                            yield OverrideRow(self.defined(method.id), self.defined(overridden.id))

    def _overridden(self, method: IndexedSymbol, inherited: list[IndexedSymbol]) -> IndexedSymbol | None:
        fitting = [m for m in inherited if m.symbol.virtual and m.symbol.arity[1] == method.symbol.arity[1]]
        same = self._alike(method, fitting)
        return next(iter(same or (fitting if method.symbol.virtual else [])), None)
