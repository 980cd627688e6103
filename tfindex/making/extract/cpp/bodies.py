"""Parses what the outline left out, one stretch at a time: bodies, macro calls, macro definitions, annotations."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from tree_sitter import Parser

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import CppStep, Directive
from tfindex.making.extract.cpp.grammar import CPP
from tfindex.making.extract.cpp.outline import Outline
from tfindex.making.extract.cpp.steps import CALL, UNKNOWN, WatchedCall
from tfindex.making.extract.cpp.text import ByteSpan, Text
from tfindex.making.extract.cpp.uses import UseReader

# These macros declare or assign their first argument from their last.
ASSIGNING = (re.compile(rb"ASSIGN_OR_RETURN\s*\("), re.compile(rb"OP_REQUIRES_VALUE\s*\("))
PASTED = re.compile(rb"(?<!\w)\w*+(?:[\s\\]*+##[\s\\]*+\w*+)++")
HAS_NAME = re.compile(rb"[A-Za-z_]")


class Extent(NamedTuple):
    """The stretch of the file that belongs to a symbol, and the parameters that are known there."""

    span: ByteSpan
    symbol: int
    names: dict[str, int]


class BodyReader:
    def __init__(self, text: Text, outline: Outline, uses: UseReader, extents: list[Extent]) -> None:
        self.text = text
        self.outline = outline
        self.uses = uses
        self.parser = Parser(CPP)
        self.too_deep = False
        self._edges, self._owners = _flattened(extents)
        self._assigning = sorted(
            (call for one in ASSIGNING for call in one.finditer(outline.statements)), key=_start_of
        )

    def read(self) -> None:
        for span in self.outline.bodies:
            self._parse(span, self._as_declarations(span), self.extent_at(span.start))
        for span in self.outline.spans_parsed_separately:
            self._parse(span, self.text.code[span.start : span.end].replace(b"#", b" "), self.extent_at(span.start))

    def read_macro(self, macro: Directive, body: ByteSpan, symbol: int) -> None:
        code = PASTED.sub(lambda found: b"0" * len(found[0]), self.text.code[body.start : body.end])
        names = dict.fromkeys((name.removesuffix("...") for name in macro.parameters or ()), UNKNOWN)
        self._parse(body, code.replace(b"\\", b" ").replace(b"#", b" "), Extent(body, symbol, names))

    def extent_at(self, offset: int) -> Extent:
        return self._owners[bisect_right(self._edges, offset) - 1]

    def _parse(self, span: ByteSpan, code: bytes, extent: Extent) -> None:
        if not HAS_NAME.search(code):
            return
        self.uses.start(extent.symbol, extent.names, base=span.start - 1)
        is_list = code.startswith(b"{") and b";" not in code  # The value of a variable.
        if is_list:
            code = b"0=" + code
            self.uses.base -= len(b"0=")
        try:
            self.uses.visit(self.parser.parse(b"{%s;}" % code).root_node)
        except RecursionError:
            self.too_deep = True

    def _as_declarations(self, span: ByteSpan) -> bytes:
        """Turns `ASSIGN_OR_RETURN(auto x, F())` into `auto x=*F()`, at the same offsets."""
        code = self.outline.statements[span.start : span.end]
        first_call, last_call = (bisect_left(self._assigning, edge, key=_start_of) for edge in span)
        if not (calls := self._assigning[first_call:last_call]):
            return code
        edited, uses = bytearray(code), self.uses
        for call in calls:
            start, end = call.start(), self.text.brackets.after_closing(call.end() - 1)
            while start > span.start and (
                code[start - span.start - 1 : start - span.start].replace(b"_", b"a").isalnum()
            ):
                start -= 1
            arguments = self.text.split(call.end()) if end and end <= span.end else []
            name = ByteSpan(start, start + len(self.text.code[start : call.end() - 1].rstrip()))
            is_requirement = self.text.code.startswith(b"OP_", call.start())
            if end is None or len(arguments) < 2 + is_requirement:
                continue
            first, *rest = _rejoined(self.text, arguments)
            if not rest:
                continue
            value = rest[-1] if is_requirement else rest[0]
            for a, b in ((start, first.start), (first.end, value.start), (end - 1, end)):
                edited[a - span.start : b - span.start] = b" " * (b - a)
            has_room = chr(edited[first.end + 1 - span.start]).isspace()
            sign = b"=*" if has_room else b"="  # The value is a `StatusOr`.
            edited[first.end - span.start : first.end - span.start + len(sign)] = sign
            owner = self.extent_at(start).symbol
            uses.steps.append(
                CppStep(
                    kind=kinds.NAME,
                    name=self.text.raw(*name),
                    place=self.text.place(start),
                    owner=owner,
                    role=CALL,
                    argument_count=len(arguments),
                )
            )
            if is_requirement:
                uses.watched_calls.append(WatchedCall(name, owner, None, is_member=False))
        return bytes(edited)


def _start_of(call: re.Match[bytes]) -> int:
    return call.start()


def _rejoined(text: Text, arguments: list[ByteSpan]) -> list[ByteSpan]:
    """A comma between `<` and `>` separates no arguments."""
    joined: list[ByteSpan] = []
    for span in arguments:
        before = text.code[joined[-1].start : joined[-1].end] if joined else b""
        if before.count(b"<") > before.replace(b"->", b"").count(b">"):
            joined[-1] = ByteSpan(joined[-1].start, span.end)
        else:
            joined.append(span)
    return joined


def _flattened(extents: list[Extent]) -> tuple[list[int], list[Extent]]:
    """The offsets at which the innermost extent changes, and that extent from there on."""
    whole = Extent(ByteSpan(0, 1 << 60), -1, {})
    edges, owners, open_ones = [0], [whole], [whole]
    for extent in [*sorted(extents, key=lambda e: (e.span.start, -e.span.end)), Extent(ByteSpan(1 << 59, 0), -1, {})]:
        while open_ones[-1].span.end <= extent.span.start:
            edges.append(max(open_ones.pop().span.end, edges[-1]))
            owners.append(open_ones[-1])
        open_ones.append(extent)
        edges.append(extent.span.start)
        owners.append(extent)
    return edges, owners
