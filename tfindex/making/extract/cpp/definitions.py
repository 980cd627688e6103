"""The text of a file's top-level definitions, for the readers of TensorFlow's rewrite rules."""

import re
from collections.abc import Callable
from typing import NamedTuple

from tfindex.making.extract.cpp.facts import CppSymbol
from tfindex.making.extract.cpp.text import COMMENT_OR_STRING, Text
from tfindex.making.extract.facts import decoded

CALLED = re.compile(r"\b(\w+)(?:<[^<>()]*>)?\(")


class DefinitionText(NamedTuple):
    symbol: CppSymbol
    code: str  # With no comments.


class Definitions:
    def __init__(self, text: Text, symbols: list[CppSymbol]) -> None:
        self.all = [
            DefinitionText(symbol, _code_of(text, symbol))
            for symbol in symbols
            if symbol.has_body and symbol.kind in ("function", "method", "class", "struct")
        ]

    def named(self, name: str) -> list[DefinitionText]:
        return [one for one in self.all if one.symbol.name == name]

    def with_helpers(self, code: str, is_followed: Callable[[str], bool]) -> str:
        """The code, and that of the file's functions which it calls, at any depth."""
        pieces, seen = [code], set[str]()
        for piece in pieces:
            for name in CALLED.findall(piece):
                if name not in seen and is_followed(name):
                    seen.add(name)
                    pieces += [one.code for one in self.named(name) if one.symbol.kind == "function"]
        return "\n".join(pieces)


def _code_of(text: Text, symbol: CppSymbol) -> str:
    code = decoded(b"\n".join(text.lines[symbol.line - 1 : symbol.end_line]))
    return COMMENT_OR_STRING.sub(lambda found: found[1] or " ", code)
