"""What the extractors of both languages share."""

import codecs
import re
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple, TypeVar

MAX_EXPRESSION_LENGTH = 300
OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "is not": "is", "not in": "in"}
OPPOSITES |= {after: before for before, after in OPPOSITES.items()}
COMPARISON = re.compile(rf"(.+?) ({'|'.join(sorted(OPPOSITES, key=len, reverse=True))}) (.+)")
COMPOUND = re.compile(r" (?:[=!<>]=?|&&|\|\||\?|and|or|is|in|if|not) |;")


Record = TypeVar("Record", bound=tuple[object, ...])


class Records(list[Record]):
    """A list of named tuples of one type. It pickles as plain tuples, which is several times faster."""

    def __reduce__(self) -> tuple[object, ...]:
        return (_typed, (type(self[0]), list(map(tuple, self)))) if self else (Records, ())


def _typed(kind: type[Record], rows: list[tuple[object, ...]]) -> Records[Record]:
    return Records(map(tuple.__new__, repeat(kind), rows))


class Hole(NamedTuple):
    """A part of a message that is only known at run time."""

    expression: str


Piece = str | Hole


class Check(NamedTuple):
    """A place that makes an error."""

    owner: int  # Position of the enclosing definition in the file's facts; -1 at file level.
    line: int
    end_line: int
    error: str | None  # ValueError, InvalidArgument...
    condition: str | None  # What must hold for the error not to be raised.
    template: tuple[str, ...]  # Literal text at even positions, expressions at odd ones.


def template_of(pieces: Iterable[Piece]) -> tuple[str, ...]:
    template = [""]
    for piece in pieces:
        if isinstance(piece, Hole):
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
