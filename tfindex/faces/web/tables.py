"""The table of ops, and the SQL page."""

import io
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any, NamedTuple

from flask import Blueprint, Response, render_template, request

from tfindex.asking.query.commands.listing import LITE, Filters
from tfindex.asking.query.commands.sql import TooSlowError
from tfindex.asking.query.ops.kernels import MAIN_DEVICES
from tfindex.common import dtypes
from tfindex.common.errors import TfindexError
from tfindex.faces.render.screen import Screen
from tfindex.faces.render.tables import write_table
from tfindex.faces.web.addresses import PLAIN_NAME, index, is_from_here, of_file, of_name

SECONDS, MAX_ROWS, MAX_CELL, MAX_CSV = 10, 1000, 1000, 100_000_000
EXAMPLES = {
    "Ops with the most kernels": "SELECT op, count(*) AS kernels FROM kernels\nGROUP BY op ORDER BY 2 DESC LIMIT 20",
    "The most used C++ classes": "SELECT qualified_name, count(*) AS uses, symbols.path, symbols.line\n"
    "FROM refs JOIN symbols ON id = symbol_id\nWHERE kind = 'class' AND language = 'cpp'\n"
    "GROUP BY id ORDER BY 2 DESC LIMIT 20",
    "Ops with no gradient": "SELECT name, summary FROM ops\n"
    "WHERE in_runtime AND name NOT IN (SELECT op FROM gradients) LIMIT 50",
    "Deprecated names": "SELECT name, deprecation FROM api_names\nWHERE deprecated AND canonical LIMIT 50",
    "Environment variables": "SELECT name, path, line FROM settings ORDER BY name",
}
MAX_RUNNING = 2  # The server's other threads stay free for the other pages.
RUNNING = threading.BoundedSemaphore(MAX_RUNNING)
pages = Blueprint("tables", __name__)


class TableCell(NamedTuple):
    text: str | None
    address: str | None


class _TooLargeError(TfindexError):
    pass


@pages.get("/ops")
def ops() -> tuple[str, int]:
    problem, listing, chosen = None, None, Filters()
    try:
        chosen = index().filters(*(request.args.get(name) or None for name in ("category", "device", "dtype")))
        if chosen.category == LITE:
            chosen = Filters(category=LITE)
        listing = index().list(ops=True, category=chosen.category, device=chosen.device, dtype=chosen.dtype)
    except TfindexError as error:
        problem = str(error)
    categories = [*index().categories(), LITE]
    page = render_template(
        "ops.html",
        listing=listing,
        problem=problem,
        chosen=chosen,
        is_lite=chosen.category == LITE,
        choices={"category": categories, "device": MAIN_DEVICES, "dtype": dtypes.KNOWN},
        devices=MAIN_DEVICES,
    )
    return page, 400 if problem else 200


@dataclass
class _Result:
    columns: list[str] = field(default_factory=list)
    rows: list[list[TableCell]] = field(default_factory=list)
    problem: str | None = None
    needs_the_command: bool = False  # There is more than this page can give.
    status: int = 200


@pages.route("/sql", methods=["GET", "POST"])
def sql() -> Response | tuple[str, int]:
    query = request.values.get("q", "")
    if not query.strip():
        return _sql_page(query, _Result())
    if not is_from_here():
        problem = "Another site sent this query, so it was not run. Press Run if you want it."
        return _sql_page(query, _Result(problem=problem, status=403))
    if not RUNNING.acquire(blocking=False):
        problem = f"{MAX_RUNNING} other queries are still running. They end within {SECONDS} seconds; press Run then."
        return _sql_page(query, _Result(problem=problem, status=429))
    try:
        table = index().sql(query, seconds=SECONDS)
        if "csv" in request.values:
            return _csv(table.columns, table.rows)
        rows = [_cells(table.columns, row) for row in islice(table.rows, MAX_ROWS + 1)]
        result = _Result(table.columns, rows[:MAX_ROWS], needs_the_command=len(rows) > MAX_ROWS)
    except (TooSlowError, _TooLargeError) as error:
        result = _Result(problem=str(error), needs_the_command=True, status=400)
    except TfindexError as error:
        result = _Result(problem=str(error), status=400)
    finally:
        RUNNING.release()
    return _sql_page(query, result)


def _sql_page(query: str, result: _Result) -> tuple[str, int]:
    schema = [list(described) for _, described in groupby(index().schema(), key=lambda column: column.relation)]
    page = render_template("sql.html", query=query, result=result, seconds=SECONDS, schema=schema, examples=EXAMPLES)
    return page, result.status


def _cells(columns: list[str], row: tuple[Any, ...]) -> list[TableCell]:
    by_name, cells = dict(zip(columns, row, strict=True)), []
    for column, value in zip(columns, row, strict=True):
        text = None if value is None else value[:MAX_CELL].hex() if isinstance(value, bytes) else str(value)
        address = None
        if isinstance(value, str) and len(value) < MAX_CELL:
            line = by_name.get(column.replace("path", "line"))
            if index().has_file(value):
                address = of_file(value) + (f"#L{line}" if isinstance(line, int) else "")
            elif index().knows(value) or (column == "qualified_name" and PLAIN_NAME.fullmatch(value)):
                address = of_name(value)
        if text and len(text) > MAX_CELL:
            text = text[:MAX_CELL] + "..."
        cells.append(TableCell(text, address))
    return cells


def _csv(columns: list[str], rows: Iterator[tuple[Any, ...]]) -> Response:
    def while_small() -> Iterator[tuple[Any, ...]]:
        for row in rows:
            if text.tell() > MAX_CSV:
                raise _TooLargeError(f"That is over {MAX_CSV // 10**6} MB.")
            yield row

    write_table(Screen(text := io.StringIO()), columns, while_small(), "csv")
    return Response(text.getvalue(), 200, {"Content-Disposition": "attachment; filename=tfindex.csv"}, "text/csv")
