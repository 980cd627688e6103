"""`sql`: a user's query, on a connection that can neither change the index nor write a file."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from tfindex.asking.query.names.spelling import sanitize_for_sqlite
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.format import open_read_only, read_only_uri

MAX_QUERY_LENGTH = 1_000_000
MAX_VALUE_BYTES = 100_000_000  # Inside the query.
MAX_ROW_LENGTH = 30_000_000  # Of what it returns. All docstrings in one value have less.
READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
# FTS5 asks for data_version.
READING_PRAGMAS = frozenset(
    {"data_version", "table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
)


class TooSlowError(TfindexError):
    """The query is sound, but ran out of the time that it was given."""


@dataclass
class Table:
    columns: list[str]
    rows: Iterator[tuple[Any, ...]]  # Read as they are asked for.


@dataclass
class ColumnInfo:
    relation: str
    column: str | None  # None in the row that describes the relation.
    description: str


def run(reader: Reader, query: str, other: str | None, seconds: float | None) -> Table:
    if len(query) > MAX_QUERY_LENGTH:
        raise TfindexError(f"The query is longer than {MAX_QUERY_LENGTH:,} characters. Is that the right file?")
    results = _results(reader, sanitize_for_sqlite(query), other, seconds)
    return Table(list(next(results)), results)


def _results(reader: Reader, query: str, other: str | None, seconds: float | None) -> Iterator[tuple[Any, ...]]:
    """The column names, then the rows."""
    with closing(open_read_only(reader.path)) as connection, _explained(), _time_limit(connection, seconds):
        if other:
            open_read_only(other).close()
            connection.execute("ATTACH ? AS other", [read_only_uri(other)])
        connection.text_factory = lambda data: data.decode(errors="replace")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        connection.set_authorizer(_authorize)
        connection.set_progress_handler(lambda: None, 50_000)  # Lets Python see Ctrl-C.
        cursor = _execute(reader, connection, query)
        if cursor.description is None:
            raise TfindexError("Give a SELECT statement. `tfindex sql --schema` lists the tables and columns.")
        yield tuple(column[0] for column in cursor.description)
        for row in cursor:
            if sum(len(value) for value in row if isinstance(value, str | bytes)) > MAX_ROW_LENGTH:
                raise TfindexError(
                    f"A row of the result has over {MAX_ROW_LENGTH // 10**6} MB. Select length() or substr() of it."
                )
            yield row


def _execute(reader: Reader, connection: sqlite3.Connection, query: str) -> sqlite3.Cursor:
    try:
        return connection.execute(query)
    except sqlite3.OperationalError as error:
        relation = str(error).removeprefix("no such table: ")
        reader.require(relation, f"The relation {relation}")
        raise


@contextmanager
def _time_limit(connection: sqlite3.Connection, seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    timer = threading.Timer(seconds, connection.interrupt)
    timer.daemon = True
    timer.start()
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise TooSlowError(
                f"The query ran for more than {seconds:g} seconds. Narrow it with WHERE or LIMIT."
            ) from None
        raise
    finally:
        timer.cancel()


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    """`mode=ro` alone would let ATTACH and VACUUM INTO write files."""
    allowed = (
        action in READING_ACTIONS
        or (action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in READING_PRAGMAS)
        # Opening any virtual table, such as json_each, compiles this update and never runs it.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if code == sqlite3.SQLITE_AUTH or "authoriz" in str(error):
            raise TfindexError("`tfindex sql` only reads. Use SELECT; to add tables, use the sqlite3 shell.") from None
        if code == sqlite3.SQLITE_TOOBIG:
            raise TfindexError(
                f"The query makes a value of more than {MAX_VALUE_BYTES // 10**6} MB. Narrow it."
            ) from None
        raise TfindexError(
            f"SQL error: {str(error).rstrip('.')}. `tfindex sql --schema` lists the tables and columns."
        ) from None


def schema(reader: Reader) -> list[ColumnInfo]:
    return [ColumnInfo(*row) for row in reader.rows("SELECT relation, name, comment FROM _columns ORDER BY rowid")]
