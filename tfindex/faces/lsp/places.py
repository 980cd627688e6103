"""From the index's places to the protocol's and back. The index counts characters from 1; editors, units from 0."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from tfindex.asking.query.answers import Location, Place, Symbol
from tfindex.asking.query.lines import read_lines
from tfindex.common.errors import TfindexError


def range_in(codec: PositionCodec, lines: list[str], line: int, column: int, length: int) -> types.Range:
    text = lines[line - 1] if 0 < line <= len(lines) else ""
    start, end = (codec.client_num_units(text[:stop]) for stop in (column - 1, column - 1 + length))
    return types.Range(types.Position(max(line - 1, 0), start), types.Position(max(line - 1, 0), end))


def own_name(symbol: Symbol) -> str:
    return (symbol.qualified_name or symbol.name).replace("::", ".").rpartition(".")[2]


class LocationConverter:
    def __init__(self, codec: PositionCodec) -> None:
        self.codec = codec
        self._lines: dict[str, list[str]] = {}

    def at(self, location: Location, column: int | None = None, length: int = 0) -> types.Location:
        if column and location.path not in self._lines:
            try:
                self._lines[location.path] = read_lines(location)
            except TfindexError:
                self._lines[location.path] = []
        span = range_in(
            self.codec, self._lines.get(location.path, []), location.line, column or 1, length if column else 0
        )
        return types.Location(Path(location.full_path).as_uri(), span)

    def of(self, symbols: list[Symbol | None]) -> list[types.Location]:
        placed = {
            str(symbol.location): self.at(symbol.location, symbol.column, len(own_name(symbol)))
            for symbol in symbols
            if symbol and isinstance(symbol.location, Location)
        }
        return list(placed.values())

    def on_disk(self, places: Iterable[Place | None]) -> list[types.Location]:
        """An editor cannot open a file of the repository. The hover links to those."""
        return [self.at(place) for place in places if isinstance(place, Location)]
