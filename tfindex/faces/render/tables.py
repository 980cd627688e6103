"""Tables as aligned text, CSV, Markdown or JSON. Rows are written as they come."""

import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from tfindex.common.line_ends import unix_lines
from tfindex.faces.render.screen import Screen, escape_control_chars, styled

Row = Sequence[object]
SAMPLE, SAMPLE_BYTES = 300, 1_000_000  # The first rows decide the columns' widths.
MIN_COLUMN, MAX_PADDING = 12, 80
FORMULA = re.compile(r"[\t\r]|\s*[=+\-@](?!\d+(\.\d+)?$)")
MARKDOWN_MARKS = re.compile(r"(`[^`]*`)|([\\*<\[`]|(?<!\w)_|_(?!\w))")
WHOLE_COLUMNS = re.compile(r"name|op|kernel|.*path|location")  # Never cut: people copy these.


def write_json(answer: object) -> None:
    print(json.dumps(answer, default=vars, indent=2))


def write_table(screen: Screen, columns: list[str], rows: Iterable[Row], table_format: str) -> bool:
    """Returns whether there were any rows."""
    remaining = iter(rows)
    sample, size = list[Row](), 0
    for row in islice(remaining, SAMPLE):
        sample.append(row)
        if (size := size + sum(map(sys.getsizeof, row))) > SAMPLE_BYTES:
            break
    every = chain(sample, remaining)
    if table_format != "table" and not screen.is_terminal and isinstance(screen.stream, io.TextIOWrapper):
        screen.stream.reconfigure(encoding="utf-8")  # It is on its way to a file.
    if table_format == "csv":
        writer = csv.writer(screen.stream, lineterminator="\n")
        writer.writerows([_csv_cell(value, screen) for value in row] for row in chain([columns], every))
    elif table_format == "markdown":
        for row in chain([columns, ["---"] * len(columns)], every):
            screen.line(f"| {' | '.join(map(_markdown_cell, row))} |")
    elif table_format == "json":
        _write_objects(screen, columns, every)
    else:
        _write_aligned(screen, columns, sample, every)
    return bool(sample)


def cell_of(field: object) -> object:
    """For a field of an answer."""
    return " ".join(field) if isinstance(field, list) else field if isinstance(field, int | None) else str(field)


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cell(value: object, screen: Screen) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return _plain(value)
    text = "'" + value if FORMULA.match(value) else value
    return escape_control_chars(text) if screen.is_terminal else unix_lines(text)


def _one_line(value: object) -> str:
    text = "" if value is None else str(_plain(value))
    return text if text.isprintable() else escape_control_chars(" ".join(text.split()))


def _markdown_cell(value: object) -> str:
    return MARKDOWN_MARKS.sub(lambda found: found[1] or "\\" + found[2], _one_line(value)).replace("|", "\\|")


def _write_objects(screen: Screen, columns: list[str], rows: Iterable[Row]) -> None:
    keys = [f"{name}:{columns[:i].count(name)}" if name in columns[:i] else name for i, name in enumerate(columns)]
    screen.write("[")
    for position, row in enumerate(rows):
        screen.write(("," if position else "") + "\n  " + json.dumps(dict(zip(keys, map(_plain, row), strict=True))))
    screen.write("\n]\n")


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _write_aligned(screen: Screen, columns: list[str], sample: list[Row], rows: Iterable[Row]) -> None:
    """At a terminal the widest columns are cut to fit. In a pipe nothing is."""
    widths = [max(_cells(_one_line(row[i])) for row in [columns, *sample]) for i in range(len(columns))]
    natural = list(widths)
    cuttable = [i for i, name in enumerate(columns) if not WHOLE_COLUMNS.fullmatch(name)] if screen.is_terminal else []
    widths = [min(width, screen.width) if i in cuttable else width for i, width in enumerate(widths)]
    while cuttable and len(sample) > 1 and sum(widths) + 2 * len(widths) - 2 > screen.width:
        widest = max(cuttable, key=lambda i: widths[i])
        if widths[widest] <= MIN_COLUMN:
            break
        widths[widest] -= 1
    if sum(widths) + 2 * len(widths) - 2 > screen.width:  # It wraps anyway, so nothing need be lost.
        widths = natural
    cut = {i for i in cuttable if widths[i] < natural[i] and len(sample) > 1}
    for position, row in enumerate(chain([columns], rows)):
        cells = []
        for i, text in enumerate(map(_one_line, row)):
            width = widths[i] if i in cut else min(widths[i], MAX_PADDING)
            if i in cut and _cells(text) > width:
                text = _cut_to(text, width - 3) + "..."
            cells.append(text + " " * (width - _cells(text)))
        line = "  ".join(cells).rstrip()
        screen.line(line if position else styled("dim", line))


def _cut_to(text: str, cells: int) -> str:
    kept = text[:cells]
    while kept and _cells(kept) > cells:  # A Chinese character takes two.
        kept = kept[:-1]
    return kept
