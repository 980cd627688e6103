"""`callees --to`: the shortest chain of calls between two definitions, searched from both ends."""

from dataclasses import dataclass
from typing import NamedTuple

from tfindex.asking.query.answers import Location, Symbol
from tfindex.asking.query.reader import Reader
from tfindex.common.grades import Grade

MAX_HOPS = 40
# Every way by which running one symbol leads to running another: how, the relation, and its columns from and to.
LINKS = (
    ("call", "calls", "caller_id", "callee_id"),
    ("binding", "bindings", "binding_id", "symbol_id"),
    ("override", "overrides", "base_id", "symbol_id"),
)


@dataclass
class Hop:
    symbol: Symbol
    how: str  # `start`, `call`, `binding`, `override`, `kernel`; or `indirect`, through a value or a callback.
    at: Location | None  # The call, in the hop before.
    certainty: Grade  # `likely` where an object's class, a device or an argument decides whether it runs.


class Limits(NamedTuple):
    closed_classes: frozenset[int] = frozenset()  # No virtual call leads to an override in one of these.
    avoided: frozenset[int] = frozenset()


class _Link(NamedTuple):
    start: int
    end: int
    how: str


class _Search:
    """From one end. Each symbol is kept with the link by which it was first reached."""

    def __init__(self, reader: Reader, ids: list[int], limits: Limits, forwards: bool) -> None:
        self.reader, self.limits, self.forwards = reader, limits, forwards
        self.reached: dict[int, _Link | None] = dict.fromkeys(ids)
        self.ring = ids

    def widen(self) -> None:
        ring, self.ring = str(self.ring), []
        for how, relation, start, end in LINKS:
            near = start if self.forwards else end
            holder = f"(SELECT parent_id FROM symbols WHERE symbols.id = {end})" if how == "override" else "NULL"
            query = f"SELECT {start}, {end}, {holder} FROM json_each(?) CROSS JOIN {relation} ON {near} = value"
            for first, second, cls in self.reader.rows(query, ring):
                far = second if self.forwards else first
                is_open = cls not in self.limits.closed_classes and far not in self.limits.avoided
                if far and is_open and far not in self.reached:
                    self.reached[far] = _Link(first, second, how)
                    self.ring.append(far)

    def links_from(self, symbol_id: int) -> list[_Link]:
        """Back to this search's own end."""
        links = []
        while link := self.reached[symbol_id]:
            links.append(link)
            symbol_id = link.start if self.forwards else link.end
        return links


def shortest_chain(reader: Reader, starts: list[int], ends: list[int], limits: Limits) -> list[Hop]:
    """Empty if there is none."""
    ahead, behind = _Search(reader, starts, limits, forwards=True), _Search(reader, ends, limits, forwards=False)
    for _ in range(MAX_HOPS):
        if met := ahead.reached.keys() & behind.reached.keys():
            chains = ([*reversed(ahead.links_from(one)), *behind.links_from(one)] for one in sorted(met))
            links = min(chains, key=lambda chain: (len(chain), sum(link.how == "override" for link in chain)))
            (first,) = reader.symbols([links[0].start if links else min(met)])
            return [Hop(first, "start", None, Grade.KNOWN), *(_hop(reader, link) for link in links)]
        if not (ahead.ring and behind.ring):
            break
        min(ahead, behind, key=lambda search: len(search.ring)).widen()
    return []


def hop_between(reader: Reader, start: int, end: int) -> Hop:
    """For two symbols of which something else than the calls tells that one leads to the other."""
    for how, relation, first, second in LINKS:
        if reader.row(f"SELECT 1 FROM {relation} WHERE {first} = ? AND {second} = ?", start, end):
            return _hop(reader, _Link(start, end, how))
    return Hop(reader.symbols([end])[0], "indirect", None, Grade.LIKELY)


def _hop(reader: Reader, link: _Link) -> Hop:
    call = reader.row(
        "SELECT path, calls.line FROM calls JOIN symbols ON id = caller_id WHERE caller_id = ? AND callee_id = ?",
        link.start,
        link.end,
    )
    return Hop(
        symbol=reader.symbols([link.end])[0],
        how=link.how,
        at=reader.location(*call) if call else None,
        certainty=Grade.known_if(link.how != "override"),
    )
