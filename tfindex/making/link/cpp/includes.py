"""The include graph. It decides which of several things with one name a file means."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cached_property

OWN_ROOTS = ("tensorflow/", "third_party/", "tsl/", "xla/")


class Includes:
    """`direct` gives each file's headers by their spelling. Includes that close a cycle are left out."""

    def __init__(self, spellings: dict[str, tuple[str, ...]]) -> None:
        by_name: dict[str, list[str]] = defaultdict(list)
        for path in spellings:
            by_name[path.rpartition("/")[2]].append(path)
        self.direct = {
            path: {name: header for name in names if (header := _resolve(name, path, by_name))}
            for path, names in spellings.items()
        }
        self._spellings = spellings
        self._orders: dict[tuple[str, str], dict[str, tuple[str, ...]]] = {}
        positions: dict[str, int] = {}
        for root in spellings:
            for path in [*self.deepest_first(root, positions), root]:
                positions.setdefault(path, len(positions))
        self.order = list(positions)  # Each file comes after its headers.
        for path, headers in self.direct.items():
            self.direct[path] = {name: h for name, h in headers.items() if positions[h] < positions[path]}

    def deepest_first(self, root: str, done: Container[str]) -> Iterator[str]:
        """The headers that `root` reaches and `done` lacks, each after its own headers."""
        seen, stack = {root}, [(root, iter(self.direct[root].values()))]
        while stack:
            header = next((h for h in stack[-1][1] if h not in seen and h not in done), None)
            if header:
                seen.add(header)
                stack.append((header, iter(self.direct[header].values())))
            elif (path := stack.pop()[0]) != root:
                yield path

    @cached_property
    def _bits(self) -> dict[str, int]:
        included = {header for headers in self.direct.values() for header in headers.values()}
        return {path: bit for bit, path in enumerate(path for path in self.order if path in included)}

    @cached_property
    def _reached(self) -> dict[str, int]:
        reached: dict[str, int] = {}
        for path in self.order:
            reached[path] = 0
            for header in self.direct[path].values():
                reached[path] |= reached[header] | 1 << self._bits[header]
        return reached

    def is_header(self, path: str) -> bool:
        return path in self._bits

    def sees(self, path: str, other: str) -> bool:
        return path == other or (other in self._bits and bool(self._reached[path] >> self._bits[other] & 1))

    def seen_among(self, path: str, others: Iterable[str]) -> list[str]:
        bits, reached = self._bits, self._reached[path]
        return [other for other in others if other == path or (other in bits and reached >> bits[other] & 1)]

    def comes_after(self, path: str, foreign: str, header: str) -> bool:
        """Whether the file first meets another library's header, by its spelling, after this indexed one."""
        if (orders := self._orders.get((foreign, header))) is None:
            orders = self._orders[foreign, header] = {}
            for file in self.order:
                headers = self.direct[file]
                met = (orders[headers[name]] if name in headers else (name,) for name in self._spellings[file])
                wanted = [one for names in met for one in names if one in (foreign, header)]
                orders[file] = tuple(dict.fromkeys([*wanted, header] if file == header else wanted))
        return orders[path] == (header, foreign)

    def nearest(self, path: str, candidates: set[str]) -> str | None:
        """The candidate that is the fewest includes away."""
        visible = sorted(self.seen_among(path, candidates))
        ring, seen = {path}, {path}
        while len(visible) > 1 and ring.isdisjoint(visible):
            ring = {header for file in ring for header in self.direct[file].values()} - seen
            seen |= ring
        return next((file for file in visible if file in ring or len(visible) == 1), None)


def _resolve(name: str, includer: str, by_name: dict[str, list[str]]) -> str | None:
    candidates = by_name.get(name.rpartition("/")[2])
    if not candidates:
        return None
    if name in candidates:
        return name
    if (beside := posixpath.normpath(posixpath.join(includer.rpartition("/")[0], name))) in candidates:
        return beside
    # The compiler's -I folders are unknown. A bare name is a system header, except in a user's project.
    if "/" not in name:
        candidates = [] if includer.startswith(OWN_ROOTS) else [c for c in candidates if not c.startswith(OWN_ROOTS)]
    return next((path for path in candidates if path.endswith("/" + name) or name.endswith("/" + path)), None)
