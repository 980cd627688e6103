"""What a file defines, in its order, each under a label that tells it from the others."""

import re
from collections import Counter
from dataclasses import dataclass

from tfindex.asking.query.answers import Location, Symbol
from tfindex.asking.query.reader import Reader

OUTLINED = ("class", "struct", "enum", "function", "method", "property", "macro", "binding")
OWNER = "owner"  # The kind of a heading that only names the class of the methods below it.


@dataclass
class Heading:
    label: str
    kind: str  # A symbol's, `op` or OWNER.
    location: Location
    end_line: int
    depth: int  # From 0.
    symbol: Symbol | None = None
    owner: str = ""  # The class that it belongs to.

    @property
    def title(self) -> str:
        separator = "::" if self.symbol and self.symbol.language == "cpp" else "."
        return self.owner + separator + self.label if self.owner else self.label


def outline(reader: Reader, path: str) -> list[Heading]:
    if reader.is_stale(path):
        return []
    query = f"SELECT id FROM symbols WHERE path = ? AND kind IN {OUTLINED} AND NOT instr(qualified_name, '<locals>')"
    symbols = reader.symbols(reader.column(query + " ORDER BY line, end_line DESC", path))
    return sorted(_of_symbols(symbols) + _of_ops(reader, path), key=lambda heading: heading.location.line)


def _of_ops(reader: Reader, path: str) -> list[Heading]:
    return [
        Heading(label=name, kind="op", location=location, end_line=end_line or line, depth=0)
        for name, line, end_line in reader.rows("SELECT name, line, _end_line FROM ops WHERE path = ?", path)
        if (location := reader.location(path, line))
    ]


def _of_symbols(symbols: list[Symbol]) -> list[Heading]:
    namesakes = Counter(symbol.qualified_name for symbol in symbols)
    headings, around = list[Heading](), list[Heading]()
    last_owner = None
    for symbol in symbols:
        if not isinstance(location := symbol.location, Location):
            continue
        around = [outer for outer in around if outer.end_line >= location.line]
        owner, name = _owner_and_name(symbol)
        is_out_of_line = symbol.kind == "method" and not around
        if is_out_of_line and owner != last_owner:
            headings.append(Heading(label=owner, kind=OWNER, location=location, end_line=location.line, depth=0))
        last_owner = owner if is_out_of_line else None
        heading = Heading(
            label=name + _after_name(symbol, name) if namesakes[symbol.qualified_name] > 1 else name,
            kind=symbol.kind,
            location=location,
            end_line=symbol.end_line or location.line,
            depth=1 if is_out_of_line else len(around),
            symbol=symbol,
            owner=owner if around or is_out_of_line else "",
        )
        headings.append(heading)
        if symbol.kind in ("class", "struct"):
            around.append(heading)
    return headings


def _owner_and_name(symbol: Symbol) -> tuple[str, str]:
    *_, owner, name = ["", *re.split(r"::|\.", symbol.qualified_name or symbol.name)]
    return owner, name


def _after_name(symbol: Symbol, name: str) -> str:
    """A specialisation's arguments, or an overload's parameters."""
    found = re.search(rf"(?<!\w){re.escape(name)} ?([<(].*)", symbol.signature or "")
    return found[1].partition(" : ")[0] if found else ""
