"""Turns the arguments of a C++ error into its template."""

import re

from tfindex.making.extract.cpp.text import MAX_STATEMENT, ByteSpan, Text, string_value
from tfindex.making.extract.facts import MAX_PIECES, MessagePlaceholder, Piece, decoded

LITERALS = re.compile(rb'[\s\\]*+(?:R?"0*+"[\s\\]*+)++')
CALL = re.compile(rb"[\s\\]*(?:\w*::)*(\w+)\s*\(")
CALL_TAIL = re.compile(rb"\)\s*(?:\.(?:c_str|data)\(\))?[\s\\]*")
VARIABLE = re.compile(rb"[\s\\]*(?:\w*::)*([A-Za-z_]\w*)(?:\.(?:c_str|str|data)\(\))*[\s\\]*")
PRINTF_FIELD = re.compile(r"%(?:\d\$)?[-+ #0]*+[\d*]*+(?:\.[\d*]++)?[hlzjt]*+([a-zA-Z%])")
CONCATENATORS = frozenset({b"StrCat", b"string", b"move"})
PRINTERS = frozenset({b"StrFormat", b"Printf", b"StreamFormat"})
MAX_DEPTH = 6


class MessageTemplateReader:
    """Reads the messages of one function, whose variables may hold parts of them."""

    def __init__(self, text: Text, constants: dict[str, tuple[str, ...]], function_start: int) -> None:
        self.text = text
        self.constants = constants
        self.function_start = function_start
        self._written: dict[bytes, tuple[int, list[Piece]]] = {}  # What each variable holds, and up to where.

    def joined(self, spans: list[ByteSpan], depth: int = 0) -> list[Piece]:
        return [piece for span in spans for piece in self._pieces(span, depth)]

    def formatted(self, spans: list[ByteSpan], depth: int = 0) -> list[Piece]:
        """For a printf format and its values. With no field in the format, the values are appended."""
        pattern = self.joined(spans[:1], depth)
        if len(pattern) != 1 or isinstance(pattern[0], MessagePlaceholder) or not PRINTF_FIELD.search(pattern[0]):
            return self.joined(spans, depth)
        values = iter(spans[1:])
        pieces: list[Piece] = []
        for position, part in enumerate(PRINTF_FIELD.split(pattern[0])):
            if position % 2 == 0 or part == "%":
                pieces.append(part)
            else:
                value = next(values, None)
                pieces += self._pieces(value, depth) if value else [MessagePlaceholder("...")]
        return pieces

    def streamed(self, start: int, depth: int = 0) -> list[Piece]:
        """For `<< a << b;` from `start` on."""
        return self.joined(self.text.split(start, b"<<")[1:], depth)

    def _substituted(self, spans: list[ByteSpan], depth: int) -> list[Piece]:
        pieces: list[Piece] = []
        for position, part in enumerate(re.split(r"\$(\d)", string_value(self.text.plain(*spans[0])))):
            pieces += self.joined(spans[int(part) + 1 : int(part) + 2], depth) if position % 2 else [part]
        return pieces

    def _pieces(self, span: ByteSpan, depth: int) -> list[Piece]:
        if LITERALS.fullmatch(self.text.code, *span):
            return [string_value(self.text.plain(*span))]
        pieces = self._composed(span, depth + 1) if depth < MAX_DEPTH else []
        if any(isinstance(piece, str) for piece in pieces):
            return pieces
        expression = self.text.snippet(*span)
        return [MessagePlaceholder(expression)] if expression else []

    def _composed(self, span: ByteSpan, depth: int) -> list[Piece]:
        code = self.text.code
        if code.find(b'"', *span) < 0 and (variable := VARIABLE.fullmatch(code, *span)):
            return self._variable(variable[1], span.start, depth)
        if code.find(b"+", *span) >= 0 and len(terms := self.text.split(span.start, b"+", span.end)) > 1:
            return [] if code.find(b"?", *span) >= 0 else self.joined(terms, depth)
        if call := CALL.match(code, *span):
            arguments = self.text.split(call.end())
            if CALL_TAIL.fullmatch(code, arguments[-1].end, span.end):
                if call[1] in CONCATENATORS:
                    return self.joined(arguments, depth)
                if call[1] in PRINTERS:
                    return self.formatted(arguments, depth)
                if call[1] == b"Substitute":
                    return self._substituted(arguments, depth)
        return []

    def _variable(self, name: bytes, use: int, depth: int) -> list[Piece]:
        """What the function has put into a message variable, or the value of the file's constant."""
        if not re.search(rb"(?i)m(essa|s)g|err|^k[A-Z]|^o?ss?$|stream|prefix", name):
            return []
        done, pieces = self._written.get(name, (self.function_start, []))
        if use < done:  # A variable that was put into another one. Its later writes do not count.
            done, pieces = max(self.function_start, use - MAX_STATEMENT), []
        else:
            self._written[name] = use, pieces
        writes = re.compile(rb"\b%s\s*(=(?!=)|\+=|(?=<<)|;)|StrAppend\(\s*&%s\s*," % (name, name))
        for write in writes.finditer(self.text.code, done, use):
            if write[1] == b";":
                pieces = []
            elif write[1] == b"":
                pieces = (pieces + self.streamed(write.end(), depth))[:MAX_PIECES]
            elif (values := self.text.split(write.end()))[-1].end <= use:
                pieces = (([] if write[1] == b"=" else pieces) + self.joined(values, depth))[:MAX_PIECES]
        if self._written[name][0] == use:
            self._written[name] = use, pieces
        return pieces or list(self.constants.get(decoded(name), ())[:1])
