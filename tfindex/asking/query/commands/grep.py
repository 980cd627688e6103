"""`grep`: exact text in the indexed files, read as they are now."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tfindex.asking.query.names.spelling import sanitize_for_sqlite
from tfindex.asking.query.reader import Reader, has_changed
from tfindex.common.errors import TfindexError
from tfindex.common.format import words_of

MAX_PATTERN_LENGTH = 2000
MAX_FILTER_WORDS = 4


@dataclass
class Line:
    path: str
    line: int
    full_path: str
    text: str


@dataclass
class Lines:
    lines: Iterator[Line]  # Found as they are asked for.
    missing: list[str]
    warnings: list[str]


def grep(reader: Reader, text: str, ignore_case: bool, regex: bool, first_only: bool) -> Lines:
    text = sanitize_for_sqlite(text)
    if not 0 < len(text) <= MAX_PATTERN_LENGTH:
        raise TfindexError(f"Give a text of 1 to {MAX_PATTERN_LENGTH} characters to look for.")
    try:
        pattern = re.compile(text if regex else re.escape(text), re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    except (re.error, RecursionError, OverflowError) as error:
        raise TfindexError(
            f"That is not a regular expression ({error}). Leave out --regex to look for it as text."
        ) from None
    candidates = set(_may_hold(reader, "" if regex else text))
    files = reader.rows("SELECT path, full_path, _size, _modified_ns FROM files ORDER BY path")
    changed = {path for path, *state in files if has_changed(*state)}  # Their words may be out of date.
    for path in changed:
        reader.location(path, 1)
    chosen = [(path, full_path) for path, full_path, _, _ in files if path in candidates or path in changed]
    return Lines(
        (line for file in chosen for line in _search(pattern, *file, first_only)),
        reader.missing("the .cc files"),
        reader.warnings(),
    )


def lines_with(reader: Reader, text: str) -> Iterator[Line]:
    """Quicker than `grep`, since it trusts that no file has gained words since the build."""
    pattern = re.compile(re.escape(text))
    for path in _may_hold(reader, text):
        yield from _search(pattern, path, reader.row("SELECT full_path FROM files WHERE path = ?", path)[0], False)


def _may_hold(reader: Reader, text: str) -> list[str]:
    words = sorted(set(words_of(text.encode())), key=len)[-MAX_FILTER_WORDS:]
    tests = " AND ".join(["1", *["instr(words, ?)"] * len(words)])
    return reader.column(f"SELECT path FROM _file_words WHERE {tests}", *reversed(words))


def _search(pattern: re.Pattern[str], path: str, full_path: str, first_only: bool) -> Iterator[Line]:
    try:
        with open(full_path, "rb") as file:
            content = codecs.decode(file.read().replace(b"\r\n", b"\n"), "utf-8-sig", "replace")
    except OSError:  # The warning says so.
        return
    position, number = 0, 1
    while position < len(content) and (found := pattern.search(content, position)):
        start = content.rfind("\n", 0, found.start()) + 1
        end = newline if (newline := content.find("\n", found.start())) >= 0 else len(content)
        number += content.count("\n", position, start)
        if start < len(content) and (found.end() <= end or pattern.search(content, start, end)):
            yield Line(path, number, full_path, content[start:end])
            if first_only:
                return
        position, number = end + 1, number + 1
