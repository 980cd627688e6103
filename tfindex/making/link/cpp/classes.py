"""The class that a registration spells, with its template arguments, its bases and its methods.

A macro's expansion gives text and not steps. Its names are looked up by scope all the same, as any other name is.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from tfindex.making.extract.cpp.text import split_template
from tfindex.making.link.cpp.catalogue import Catalogue, IndexedSymbol
from tfindex.making.link.cpp.hierarchy import Hierarchy
from tfindex.making.link.cpp.meanings import BASE, TYPE
from tfindex.making.link.cpp.program import header_of
from tfindex.making.link.cpp.scopes import qualified
from tfindex.making.link.cpp.templates import Instantiation, best_fit, comparable

KINDS = ("class", "struct", "alias")
MAX_INHERITANCE = 12
RECENT = 20_000  # Look-ups that are kept. The kernels of one file ask for much the same.


class LookupScope(NamedTuple):
    """From where a spelling is looked up."""

    path: str
    owner: int  # The position, among the file's symbols, of the one that it stands in. -1 for none.


class Classes:
    def __init__(self, hierarchy: Hierarchy) -> None:
        self.names = hierarchy.names
        self.program = program = hierarchy.names.program
        self.by_last_name = Catalogue(program.includes)
        self.specialised = Catalogue(program.includes)  # By each word of the arguments that they are specialised for.
        self._children: dict[int, list[IndexedSymbol]] = defaultdict(list, program.made_methods)
        self._methods: dict[int, dict[str, list[IndexedSymbol]]] = {}
        self.namesakes = lru_cache(RECENT)(self._namesakes)
        self.instantiation = lru_cache(RECENT)(self._instantiation)
        for placed in program.written():
            symbol = placed.symbol
            if len(symbol.specialization) > 1 or (symbol.specialization and (symbol.bases or symbol.kind == "method")):
                for word in set(re.findall(r"\w+", comparable(",".join(symbol.specialization)))):
                    self.specialised.add(word, placed)
            if symbol.kind in KINDS:
                self.by_last_name.add(symbol.name, placed)
            if placed.id in hierarchy.parents and symbol.kind in ("method", "class", "struct"):
                self._children[hierarchy.parents[placed.id]].append(placed)

    def at_line(self, path: str, line: int) -> LookupScope:
        return LookupScope(path, self.names.files[path].namespace_at(line))

    def within(self, placed: IndexedSymbol, otherwise: LookupScope) -> LookupScope:
        """Returns the scope for looking up names inside this symbol, or `otherwise` if a macro generated the symbol."""
        position = placed.id - self.program.first_ids[placed.path]
        is_written = 0 <= position < len(self.program.facts[placed.path].symbols)
        return LookupScope(placed.path, position) if is_written else otherwise

    def _instantiation(self, spelling: str, at: LookupScope, heir: IndexedSymbol | None = None) -> Instantiation | None:
        """`heir` is the class that has this for a base."""
        name, arguments = split_template(spelling)
        if made := self.program.made_in.get((at.path, name)):
            return Instantiation(made, {})
        role = BASE if heir and heir.symbol.kind != "alias" else TYPE
        named = self.names.files[at.path].spelt(name, at.owner, role)
        if named is None or named.symbol.kind not in KINDS:
            return None
        candidates = [one for one in self.namesakes(named, at.path) if heir is None or one.id != heir.id]
        return best_fit(candidates, arguments, self.program.includes, at.path)

    def _namesakes(self, cls: IndexedSymbol, path: str) -> list[IndexedSymbol]:
        """The class with its specialisations, and its rivals of other builds, as far as the file sees them."""
        seen = self.names.scopes.declared.visible_from(qualified(cls.symbol.scope, cls.symbol.name), path)
        return [one for one in seen if one.symbol.kind in KINDS] or [cls]

    def lineage(self, start: Instantiation, user: LookupScope) -> list[Instantiation]:
        """The class and then its bases, with aliases followed. A template's argument is spelt where `user` stands."""
        found, pending = list[Instantiation](), [start]
        while pending and len(found) < MAX_INHERITANCE:
            found.append(current := pending.pop(0))
            home = self.within(current.cls, user)
            for spelling in map(current.filled, current.cls.symbol.bases):
                base = self.instantiation(spelling, home, current.cls) or self.instantiation(
                    spelling, user, current.cls
                )
                pending += [base] if base else []
        return found

    def methods(self, cls: IndexedSymbol) -> dict[str, list[IndexedSymbol]]:
        """A class's methods by name, whether they are defined inside it or in another file."""
        if cls.id not in self._methods:
            named = defaultdict[str, list[IndexedSymbol]](list)
            for method in self._children[cls.id]:
                if method.symbol.kind == "method":
                    named[method.symbol.name].append(method)
            self._methods[cls.id] = {name: _definitions(found, cls) or found for name, found in named.items()}
        return self._methods[cls.id]

    def nested_methods(self, cls: IndexedSymbol) -> list[IndexedSymbol]:
        """The methods of the classes inside a class, where a dataset op does its work."""
        nested, methods = [cls], list[IndexedSymbol]()
        for outer in nested:
            nested += [one for one in self._children[outer.id] if one.symbol.kind != "method" and one not in nested]
            methods += [one for one in self._children[outer.id] if one.symbol.kind == "method" and outer is not cls]
        return methods


def _definitions(methods: list[IndexedSymbol], cls: IndexedSymbol) -> list[IndexedSymbol]:
    """Files that are never linked together may each define one method. The header's own .cc file comes first."""
    defined = [method for method in methods if method.symbol.has_body]
    defined.sort(key=lambda method: header_of(method.path) != header_of(cls.path))
    first = {(one.symbol.signature, one.symbol.specialization): one for one in reversed(defined)}
    return [one for one in defined if first[one.symbol.signature, one.symbol.specialization] is one]
