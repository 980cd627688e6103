"""A C++ file with its comments and strings masked, so that brackets and commas can be trusted."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from tfindex.extract.facts import decoded, normalised, one_line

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
# A bracket that is still open after this many bytes is taken for a syntax error.
MAX_BRACKETED = 100_000


class Span(NamedTuple):
    start: int
    end: int


def _mask(match: re.Match[bytes]) -> bytes:
    found = match[0]
    if found.startswith(b"/"):
        # Only the line end after a `//` counts, since it may end a directive. Lines are counted in `data`.
        first_end = found.find(b"\n") if found.startswith(b"//") else -1
        return b" " * len(found) if first_end < 0 else b"\n".rjust(first_end + 1).ljust(len(found))
    return found[:1] + b"0" * (len(found) - 2) + found[:1]


class Text:
    def __init__(self, data: bytes) -> None:
        self.data = normalised(data)
        self.code = MASKED.sub(_mask, self.data)  # Of the same length as `data`.
        self.lines = self.data.split(b"\n")
        self._line_starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def raw(self, start: int, end: int) -> str:
        return decoded(self.data[start:end])

    def plain(self, start: int, end: int) -> str:
        """The source text with no comments."""
        raw = self.raw(start, end)
        if "/" in raw or "\\" in raw:
            raw = COMMENT_OR_STRING.sub(lambda found: found[1] or " ", raw)
        return raw.strip()

    def snippet(self, start: int, end: int) -> str:
        return one_line(self.plain(start, end))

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

    def split(self, start: int, separator: bytes = b",", end: int | None = None) -> list[Span]:
        """Cuts at each separator outside brackets, up to `end`, a `;` or an unmatched closing bracket."""
        limit = min(start + MAX_BRACKETED, len(self.code)) if end is None else end
        spans, depth = [], 0
        for mark in BRACKET_OR_SEPARATOR.finditer(self.code, start, limit):
            found = mark[0]
            if found in b"([{":
                depth += 1
            elif depth:
                depth -= found in b")]}"
            elif found in b")]};":
                limit = mark.start()
                break
            elif found == separator:
                spans.append(Span(start, mark.start()))
                start = mark.end()
        return [*spans, Span(start, limit)]

    def opening(self, offset: int, pair: bytes) -> int:
        """Where the innermost bracket of this pair that is open at `offset` stands; else -1."""
        floor = max(offset - MAX_BRACKETED, 0)
        position, unmatched = offset, 1
        while unmatched:
            previous = self.code.rfind(pair[0], floor, position)
            if previous < 0:
                return -1
            unmatched += self.code.count(pair[1], previous, position) - 1
            position = previous
        return position


def after_closing(code: bytes | bytearray, opening: int) -> int | None:
    depth = 0
    for bracket in BRACKET.finditer(code, opening, opening + MAX_BRACKETED):
        depth += 1 if bracket[0] in b"([{" else -1
        if not depth:
            return bracket.end()
    return None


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
