"""Finds the symbols of one name and scope, in a time that does not grow with the copies of a project."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from tfindex.making.link.cpp.catalogue import Catalogue, IndexedSymbol


@dataclass
class _DuplicateDefinitions:
    """Definitions that no linker would take together, since they are for the same arguments."""

    tensorflows: list[IndexedSymbol] = field(default_factory=list)
    users: dict[str, list[IndexedSymbol]] = field(default_factory=dict)  # By folder.


class SameNameSymbols:
    def __init__(
        self, catalogue: Catalogue, own_files: set[str], arguments_of: Callable[[IndexedSymbol], Hashable]
    ) -> None:
        self.catalogue = catalogue
        self.own_files = own_files
        self.arguments_of = arguments_of
        self._by_name: dict[str, dict[str, list[IndexedSymbol]]] = {}  # And then by scope.
        self._groups: dict[tuple[str, str], list[_DuplicateDefinitions]] = {}

    def of(self, placed: IndexedSymbol) -> list[IndexedSymbol]:
        """Where the user has one definition several times, that in this symbol's folder counts."""
        found = []
        for alike in self._grouped(placed.symbol.name, placed.symbol.scope):
            near = alike.tensorflows + alike.users.get(_folder_of(placed), [])
            found += near or next(iter(alike.users.values()))
        return sorted(found, key=lambda one: one.id)

    def _grouped(self, name: str, scope: str) -> list[_DuplicateDefinitions]:
        if name not in self._by_name:
            by_scope = self._by_name[name] = defaultdict(list)
            for one in self.catalogue.all(name):
                by_scope[one.symbol.scope].append(one)
        if (name, scope) not in self._groups:
            groups: dict[Hashable, _DuplicateDefinitions] = defaultdict(_DuplicateDefinitions)
            for one in self._by_name[name].get(scope, ()):
                alike = groups[self.arguments_of(one)]
                if one.path in self.own_files:
                    alike.users.setdefault(_folder_of(one), []).append(one)
                else:
                    alike.tensorflows.append(one)
            self._groups[name, scope] = list(groups.values())
        return self._groups[name, scope]


def _folder_of(placed: IndexedSymbol) -> str:
    return placed.path.rpartition("/")[0]
