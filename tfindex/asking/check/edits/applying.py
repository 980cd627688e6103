"""Applies edits to a script or a notebook as it is really written: in its encoding, with its line ends and magics."""

import io
import json
import re
import tokenize
import uuid
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

from tfindex.asking.check.code.scripts import Script, cells_of, is_notebook, source_key
from tfindex.asking.check.edits.editing import Edit, UneditableError
from tfindex.common.line_ends import line_end_of

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|\Z)")  # Not `splitlines`, which also breaks at a form feed.


class Point(NamedTuple):
    """Blanking the magics and changing the line ends keeps these, but not offsets."""

    line: int  # From 1.
    column: int


class PlacedEdit(NamedTuple):
    start: Point
    end: Point
    text: str


def placed(script: Script, edits: list[Edit]) -> list[PlacedEdit]:
    starts = list(accumulate((len(line) + 1 for line in script.code.split("\n")), initial=0))

    def point(offset: int) -> Point:
        line = bisect_right(starts, offset)
        return Point(line, offset - starts[line - 1])

    return [PlacedEdit(point(edit.start), point(edit.end), edit.text) for edit in edits]


def edited(text: str, edits: list[PlacedEdit], first_line: int = 1) -> str:
    """`text` is the part of the script from that line on."""
    starts, ending = list(accumulate(map(len, LINE.findall(text)), initial=0)), line_end_of(text)
    pieces, done = [], 0
    for edit in edits:
        lines = [min(point.line - first_line, len(starts) - 1) for point in (edit.start, edit.end)]
        start = starts[lines[0]] + edit.start.column
        if start < done:
            raise UneditableError("Two of its edits overlap.")
        pieces += [text[done:start], edit.text.replace("\n", ending)]
        done = starts[lines[1]] + edit.end.column
    return "".join([*pieces, text[done:]])


def edited_file(data: bytes, script: Script, edits: list[PlacedEdit]) -> bytes:
    if is_notebook(script.path):
        return _edited_notebook(data, script, edits)
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    text = data.decode(encoding)
    if text.encode(encoding) != data:
        raise UneditableError(f"Writing it as {encoding} would change other bytes too. Save it as UTF-8.")
    return edited(text, edits).encode(encoding)


def _edited_notebook(data: bytes, script: Script, edits: list[PlacedEdit]) -> bytes:
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    mark = uuid.uuid4().hex  # Numbers pass through as marked strings, and so keep their spelling.
    notebook = json.loads(text, parse_float=lambda number: mark + number)
    cells, by_cell = cells_of(notebook), defaultdict(list)
    for edit in edits:
        by_cell[script.cell_at(edit.start.line)].append(edit)
    for (first_line, number), own in by_cell.items():
        cell = cells[number - 1]
        source = cell.get(key := source_key(cell)) or ""
        new = edited("".join(source), own, first_line)
        cell[key] = new if isinstance(source, str) else list(filter(None, LINE.findall(new)))
    layout = re.match(r"\{(\r?\n)([ \t]*)", text)
    written = json.dumps(notebook, indent=layout and layout[2], ensure_ascii=text.isascii())
    written = re.sub(f'"{mark}([^"]*)"', r"\1", written)
    written += text[len(text.rstrip()) :].replace("\r", "")
    return written.replace("\n", layout[1] if layout else "\n").encode(encoding, "backslashreplace")
