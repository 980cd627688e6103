"""What the extractors of both languages share."""

import codecs
import re
from collections.abc import Iterable
from enum import IntEnum
from itertools import repeat
from typing import NamedTuple, TypeVar

MAX_EXPRESSION_LENGTH = 300
MAX_PIECES = 200  # Of one message.
MAX_TESTS = 8  # Of the `if`s around one check, and of one `elif` chain, that are spelt out.
# A place is a line and a column in one number. Uses further down or to the right than these bits reach are dropped.
COLUMN_BITS, LINE_BITS = 12, 20
OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "is not": "is", "not in": "in"}
OPPOSITES |= {after: before for before, after in OPPOSITES.items()}
COMPARISON = re.compile(rf"(.+?) ({'|'.join(sorted(OPPOSITES, key=len, reverse=True))}) (.+)")
COMPOUND = re.compile(r" (?:[=!<>]=?|&&|\|\||\?|and|or|is|in|if|not) |;")


Record = TypeVar("Record", bound=tuple[object, ...])

# `new_record(Step, (...))` takes every field, in order. It is for the few places that make millions of steps, where it
# costs 175 ns. `Step(...)` costs 330 ns, or 630 ns with keywords, and a plain tuple 55 ns. Against plain tuples, steps
# with names add up to 2% to extraction, and nothing that can be measured to linking.
new_record = tuple.__new__


class Records(list[Record]):
    """A list of named tuples of one type. It pickles as one plain tuple for each field, which is much faster."""

    def __reduce__(self) -> tuple[object, ...]:
        return (records_of, (type(self[0]), tuple(zip(*self, strict=True)))) if self else (Records, ())


def records_of(kind: type[Record], columns: tuple[tuple[object, ...], ...]) -> Records[Record]:
    return Records(map(new_record, repeat(kind), zip(*columns, strict=True)))


class MessagePlaceholder(NamedTuple):
    """A part of a message that is only known at run time."""

    expression: str


Piece = str | MessagePlaceholder


class ErrorSite(NamedTuple):
    """A place that makes an error, or writes a line to the log."""

    owner: int  # Position of the enclosing definition in the file's facts; -1 at file level.
    line: int
    end_line: int
    error: str | None  # ValueError, InvalidArgument...; for a log line, its level.
    condition: str | None  # What must hold for the error not to be raised.
    template: tuple[str, ...]  # Literal text at even positions, expressions at odd ones.
    when: str | None = None  # The tests of the `if`s further out. Elsewhere the condition need not hold.
    about: tuple[str, ...] = ()  # In C++: the inputs' positions and the names that its condition depends on.


class Setting(NamedTuple):
    """A place that reads an environment variable."""

    owner: int
    name: str
    line: int


class Role(IntEnum):
    """How a name is used."""

    USE = 0
    CALL = 1
    BASE = 2
    IMPORT = 3
    TYPE = 4
    WRITE = 5


def place_of(line: int, column: int) -> int:
    return line << COLUMN_BITS | min(column, (1 << COLUMN_BITS) - 1)


def line_and_column(place: int) -> tuple[int, int]:
    return divmod(place, 1 << COLUMN_BITS)


def template_of(pieces: Iterable[Piece]) -> tuple[str, ...]:
    template = [""]
    for piece in pieces:
        if isinstance(piece, MessagePlaceholder):
            template += [one_line(piece.expression), ""]
        else:
            template[-1] += piece
    return tuple(template)


def one_line(code: str) -> str:
    line = " ".join(code.split()).replace("( ", "(")
    return line if len(line) <= MAX_EXPRESSION_LENGTH else line[:MAX_EXPRESSION_LENGTH] + "..."


def opposite(test: str) -> str | None:
    """`a >= b` for `a < b`; None for anything but one plain comparison."""
    found = COMPARISON.fullmatch(test)
    if not found or COMPOUND.search(found[1] + " " + found[3]) or found[1].count("(") != found[1].count(")"):
        return None
    return f"{found[1]} {OPPOSITES[found[2]]} {found[3]}"


def normalised(data: bytes) -> bytes:
    """The file as it would be with no byte order mark and with Unix line ends."""
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def decoded(data: bytes | bytearray | None) -> str:
    return (data or b"").decode("utf-8", "replace")


def summary_of(doc: str) -> str:
    """The first paragraph on one line, cut at a sentence's end if it is long."""
    paragraph = " ".join(doc.strip().partition("\n\n")[0].split())
    if len(paragraph) <= 120:
        return paragraph
    sentence, stop, _ = paragraph.partition(". ")
    return one_line(sentence + stop.strip())


def has_text(pieces: list[Piece]) -> bool:
    return any(isinstance(piece, str) and piece for piece in pieces)
