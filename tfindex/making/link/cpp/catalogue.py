"""Symbols by name, arranged so that a look-up costs no more when other source files use the same name."""

from collections import defaultdict
from dataclasses import dataclass

from tfindex.making.extract.cpp.facts import CppSymbol
from tfindex.making.link.cpp.includes import Includes


@dataclass(slots=True, eq=False)
class IndexedSymbol:
    """The program has one for each symbol. So it is compared by identity, and is cheap as a key."""

    id: int
    path: str
    symbol: CppSymbol


class Catalogue:
    def __init__(self, includes: Includes) -> None:
        self.includes = includes
        self.by_name: dict[str, dict[str, list[IndexedSymbol]]] = defaultdict(dict)  # And then by file.
        self._headers: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, placed: IndexedSymbol) -> None:
        files = self.by_name[name]
        if placed.path not in files:
            files[placed.path] = []
            if self.includes.is_header(placed.path):
                self._headers[name].append(placed.path)
        files[placed.path].append(placed)

    def all(self, name: str) -> list[IndexedSymbol]:
        return [placed for in_file in self.by_name.get(name, {}).values() for placed in in_file]

    def in_file(self, name: str, path: str) -> list[IndexedSymbol]:
        return self.by_name[name].get(path, []) if name in self.by_name else []

    def in_headers(self, name: str) -> list[IndexedSymbol]:
        return [placed for file in self._headers.get(name, ()) for placed in self.by_name[name][file]]

    def visible_from(self, name: str, path: str) -> list[IndexedSymbol]:
        """Those in the file and in the headers that it reaches."""
        if (files := self.by_name.get(name)) is None:
            return []
        seen = self.includes.seen_among(path, self._headers.get(name, ()))
        if path in files and path not in seen:
            seen.append(path)
        return files[seen[0]].copy() if len(seen) == 1 else [placed for file in seen for placed in files[file]]
