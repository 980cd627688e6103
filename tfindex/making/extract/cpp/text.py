"""A C++ file with its comments and strings masked, so that brackets and commas can be trusted."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfindex.making.extract.facts import MAX_EXPRESSION_LENGTH, decoded, normalised, one_line
from tfindex.making.extract.places import OffsetToLine

MASKED = re.compile(
    rb"""//[^\n]*(?:\s*+//[^\n]*)*+ | /\*.*?(?:\*/|\Z)
       | "(?<=R")(\w*)\(.*?(?:\)\1"|\Z) | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]|\\.\w{0,3})'""",
    re.VERBOSE | re.DOTALL,
)
COMMENT_OR_STRING = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/|\\\n', re.DOTALL)
STRING = re.compile(r'R"(\w*)\((.*?)\)\1"|"((?:[^"\\\n]|\\.)*)"', re.DOTALL)
ESCAPES = {"n": "\n", "t": "\t", "\n": ""}
BRACKET = re.compile(rb"[()\[\]{}]")
BRACKET_OR_SEPARATOR = re.compile(rb"[()\[\]{},+;]|<<")
COMMENT_MARKS = re.compile(r"^[ \t]*(?:///?!?|/\*+|\*+/|\*(?= |$)) ?|\*+/$", re.MULTILINE)
MAX_STATEMENT = 20_000  # Bytes after which a statement with no `;` is taken for a syntax error.


class ByteSpan(NamedTuple):
    start: int
    end: int


def _mask(match: re.Match[bytes]) -> bytes:
    found = match[0]
    if found.startswith(b"/"):
        # Only the line end after a `//` counts, since it may end a directive. Lines are counted in `data`.
        first_end = found.find(b"\n") if found.startswith(b"//") else -1
        return b" " * len(found) if first_end < 0 else b"\n".rjust(first_end + 1).ljust(len(found))
    return found[:1] + b"0" * (len(found) - 2) + found[:1]


class Text(OffsetToLine):
    def __init__(self, data: bytes) -> None:
        super().__init__(normalised(data))
        self.code = MASKED.sub(_mask, self.data)  # Of the same length as `data`.
        self.brackets = Brackets(self.code)

    def raw(self, start: int, end: int) -> str:
        return decoded(self.data[start:end])

    def plain(self, start: int, end: int) -> str:
        """The source text with no comments."""
        raw = self.raw(start, end)
        if "/" in raw or "\\" in raw:
            raw = COMMENT_OR_STRING.sub(lambda found: found[1] or " ", raw)
        return raw.strip()

    def snippet(self, start: int, end: int) -> str:
        return one_line(self.plain(start, min(end, start + 20 * MAX_EXPRESSION_LENGTH)))

    def comment_above(self, line: int) -> str | None:
        first = last = line - 1
        if last and self.lines[last - 1].rstrip().endswith(b"*/"):
            while first > max(last - 200, 0) and b"/*" not in self.lines[first]:
                first -= 1
            if not self.lines[first].lstrip().startswith(b"/*") or b"Copyright" in self.lines[first]:
                return None
        else:
            while first and self.lines[first - 1].lstrip().startswith(b"//"):
                first -= 1
        if first == last:
            return None
        return COMMENT_MARKS.sub("", decoded(b"\n".join(self.lines[first:last]))).strip() or None

    def split(self, start: int, separator: bytes = b",", end: int | None = None) -> list[ByteSpan]:
        """Cuts at each separator outside brackets, up to `end`, a `;` or an unmatched closing bracket."""
        limit = min(start + MAX_STATEMENT, len(self.code)) if end is None else end
        spans, position = [], start
        while mark := BRACKET_OR_SEPARATOR.search(self.code, position, limit):
            found, position = mark[0], mark.end()
            if found in b"([{" and (closed := self.brackets.after_closing(mark.start())):
                position = closed
                limit = max(limit, closed + 1) if end is None else limit
            elif found in b"([{)]};":
                limit = mark.start()
                break
            elif found == separator:
                spans.append(ByteSpan(start, mark.start()))
                start = position
        return [*spans, ByteSpan(start, min(limit, len(self.code)))]


class Brackets:
    """Finds closing brackets. It reads no stretch twice, however many are left open."""

    def __init__(self, code: bytes) -> None:
        self.code = code
        self._ends: dict[int, int | None] = {}

    def after_closing(self, opening: int) -> int | None:
        ends, position, stack = self._ends, opening + 1, [opening]
        while opening not in ends:
            bracket = BRACKET.search(self.code, position)
            if bracket is None or ends.get(bracket.start(), 0) is None:
                ends.update(dict.fromkeys(stack))
            elif bracket[0] in b")]}":
                position = ends[stack.pop()] = bracket.end()
            elif known := ends.get(bracket.start()):
                position = known
            else:
                stack.append(bracket.start())
                position = bracket.end()
        return ends[opening]


def string_value(literals: str) -> str:
    """The value of one string literal, or of several in a row."""
    return "".join(
        raw or re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), quoted, flags=re.DOTALL)
        if raw or "\\" in quoted
        else quoted
        for _, raw, quoted in STRING.findall(literals)
    )


@lru_cache(50_000)
def split_template(spelling: str) -> tuple[str, tuple[str, ...]]:
    """`a::B<C<D, E>, F>` gives `a::B` and its two arguments."""
    name, _, rest = spelling.partition("<")
    arguments, depth, start = [], 0, 0
    for mark in re.finditer(r"[<>(),]", rest):
        if mark[0] in "<(":
            depth += 1
        elif depth:
            depth -= mark[0] != ","
        else:
            arguments.append(rest[start : mark.start()].strip())
            start = mark.end()
            if mark[0] != ",":
                break
    if rest[start:].lstrip().startswith("::"):  # A nested class: its own name and arguments count.
        inner, nested_arguments = split_template(rest[start:].lstrip())
        return name.strip() + inner, nested_arguments
    return name.strip(), tuple(filter(None, arguments))
