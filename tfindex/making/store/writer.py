"""Writes rows into a new index. The file is private until the build swaps it in, so it has no journal."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tfindex.common.rows import TABLES
from tfindex.making.store.batches import Flat, Rows

# SQLite took at most 999 values in a statement before 3.32, and a row has up to 24.
ROWS_PER_INSERT = 200 if sqlite3.sqlite_version_info >= (3, 32) else 40


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    # Each number of rows makes its own, and preparing one takes longer than running it.
    statements = 4 * ROWS_PER_INSERT
    with closing(sqlite3.connect(path, isolation_level=None, uri=True, cached_statements=statements)) as connection:
        for setting in ("journal_mode = OFF", "synchronous = OFF", "threads = 2"):
            connection.execute(f"PRAGMA {setting}")
        yield connection


def write_rows(path: Path, tables: Iterable[Rows]) -> None:
    # With no adapter, sqlite3 tries two protocols on each of these before it binds the value as it is.
    sqlite3.register_adapter(bool, int)
    sqlite3.register_adapter(type(None), lambda nothing: nothing)
    with writing(path) as connection:
        connection.execute("BEGIN")
        for rows in tables:
            for kind, values in _batches(rows):  # Twice as fast as executemany.
                connection.execute(_insertion(kind, len(values)), values)
        connection.execute("COMMIT")


def _batches(rows: Rows) -> Iterator[tuple[type, Sequence[object]]]:
    if isinstance(rows, Flat):
        size = ROWS_PER_INSERT * len(rows.kind._fields)
        yield from ((rows.kind, rows.values[start : start + size]) for start in range(0, len(rows.values), size))
        return
    remaining = iter(rows)
    while batch := list(islice(remaining, ROWS_PER_INSERT)):
        yield type(batch[0]), list(chain.from_iterable(batch))


@cache
def _insertion(kind: Any, values: int) -> str:
    row = f"({','.join('?' * len(kind._fields))})"
    return f"INSERT INTO {TABLES[kind].name} VALUES {','.join([row] * (values // len(kind._fields)))}"
