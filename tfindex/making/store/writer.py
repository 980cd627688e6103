"""Writes rows into a new index. The file is private until the build swaps it in, so it has no journal."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tfindex.common.format import ON_HOST
from tfindex.common.words import words_in
from tfindex.making.store.rows import TABLES, Flat, Rows

Lookups = list[tuple[str, str]]  # Each SQL index's table and statement.

PYTHON_TABLES = ("api_names", "_entry_ops", "_entry_calls", "_passages", "renames", "_argument_renames", "wrappers")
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


def take_lookups_off(path: Path) -> Lookups:
    """Drops the SQL indexes and returns their statements: they are made faster after the rows are in."""
    with writing(path) as connection:
        found = connection.execute(
            "SELECT name, tbl_name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"
        )
        lookups = found.fetchall()
        for name, _, _ in lookups:
            connection.execute(f'DROP INDEX "{name}"')
    return [(table, sql) for _, table, sql in lookups]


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
    return f"INSERT INTO {TABLES[kind]} VALUES {','.join([row] * (values // len(kind._fields)))}"


def add_python_half(path: Path, half: Path, lookups: Lookups) -> None:
    """All that needs no C++ is done here, since the other half may still be being linked."""
    _merge(path, half, [*(sql for table, sql in lookups if table in PYTHON_TABLES), PUBLIC_TOPICS, TOPIC_WORDS])


def add_cpp_half(path: Path, half: Path, lookups: Lookups) -> None:
    remaining = (sql for table, sql in lookups if table not in PYTHON_TABLES)
    _merge(path, half, [*remaining, HOSTED_KERNELS, TESTED_OPS, OTHER_TOPICS, TOPIC_WORDS, CHECK_WORDS])


def _merge(path: Path, half: Path, then: list[str]) -> None:
    with writing(path) as connection:
        connection.execute("PRAGMA cache_size = -65536")  # For sorting.
        connection.execute("ATTACH ? AS half", [str(half)])
        connection.create_function("spaced", 1, _spaced, deterministic=True)
        copies = (f"INSERT INTO main.{table} SELECT * FROM half.{table}" for table in TABLES.values())
        connection.executescript(";".join(["BEGIN", *copies, *then, "COMMIT"]))


def _spaced(names: str) -> str:
    """`MatMul` is found as `matmul` and as `mat mul`."""
    whole = re.findall(r"[^\W_]+", names)
    words = [*map(str.lower, whole), *(word for name in whole for word in words_in(name))]
    return " ".join(word for word in dict.fromkeys(words) if word not in ("tf", "compat", "v1", "v", "1", "tensorflow"))


HOSTED_KERNELS = f"UPDATE kernels SET on_host = {ON_HOST}"
# A test of `array_ops.concat` runs ConcatV2, and not its namesake Concat.
TESTED_OPS = """
    UPDATE op_files SET op = coalesce(
        (SELECT _entry_ops.op FROM symbols JOIN _entry_ops ON entry = symbols.id AND rank = 1
         WHERE symbols.name = substr(_callee, instr(_callee, '.') + 1)
           AND qualified_name = 'tensorflow.python.ops.' || _callee),
        op)
    WHERE _callee NOT NULL;

    DELETE FROM op_files
    WHERE role = 'test' AND rowid NOT IN (SELECT min(rowid) FROM op_files WHERE role = 'test' GROUP BY op, path)
"""
PUBLIC_TOPICS = """
    INSERT INTO _topics (name, kind, symbol_id, preference)
    SELECT name, kind, symbol_id, min(_preference) + 10 * (kind IN ('method', 'property')) FROM api_names
    WHERE canonical AND _tail NOT IN ('__init__', '__call__', 'get_config', 'from_config')
      AND symbol_id NOT IN (SELECT symbol_id FROM wrappers WHERE name GLOB '*.raw_ops.*')
    GROUP BY CASE WHEN kind IN ('method', 'property') THEN symbol_id ELSE _entry END
"""
OTHER_TOPICS = """
    INSERT INTO _topics (name, kind, preference)
    SELECT name, 'op', CASE WHEN name GLOB '_*' OR NOT in_runtime THEN 70 ELSE 30 END FROM ops
    WHERE name NOT IN (SELECT op FROM wrappers JOIN _topics USING (symbol_id));

    INSERT INTO _topics (name, kind, symbol_id, preference)
    SELECT qualified_name, kind, symbols.id, CASE origin WHEN 'extra' THEN 20 ELSE 70 END
    FROM symbols JOIN docstrings ON symbol_id = symbols.id JOIN files USING (path)
    WHERE kind IN ('class', 'struct', 'function') AND (symbols.language = 'cpp' OR origin = 'extra')
    GROUP BY qualified_name
"""
TOPIC_WORDS = """
    INSERT INTO _topic_words (rowid, name, summary, text)
    SELECT id,
           spaced(coalesce(
               (SELECT group_concat(alias.name, ' ') FROM api_names AS own JOIN api_names AS alias USING (_entry)
                WHERE own.name = _topics.name AND own.kind IN ('class', 'function')
                  AND alias.name NOT GLOB 'tf.compat.v2.*'),
               _topics.name)),
           coalesce(_entry_docs.summary, docstrings.summary, ops.summary),
           substr(coalesce(_entry_docs.text, docstrings.text, ops.description), 1, 1500)
    FROM _topics LEFT JOIN docstrings USING (symbol_id) LEFT JOIN ops ON kind = 'op' AND ops.name = _topics.name
    LEFT JOIN _entry_docs ON entry = (SELECT _entry FROM api_names WHERE name = _topics.name)
    WHERE id > (SELECT coalesce(max(rowid), 0) FROM _topic_words)
"""
CHECK_WORDS = """
    INSERT INTO _check_words (rowid, text)
    SELECT messages.id, (SELECT group_concat(value, ' ') FROM json_each(_template) WHERE key % 2 = 0)
    FROM (SELECT id, _template FROM checks UNION ALL SELECT id, _template FROM log_lines ORDER BY 1) AS messages
    WHERE _template NOT NULL
"""
