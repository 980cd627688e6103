"""Writes rows into a new index. The file is private until the build swaps it in, so it has no journal."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

from tfindex.store.rows import TABLES, Rows

WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, isolation_level=None, uri=True)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536")
        yield connection


def take_lookups_off(path: Path) -> list[str]:
    """Drops the SQL indexes and returns their statements: they are made faster after the rows are in."""
    with writing(path) as connection:
        lookups = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL")
        statements = dict(lookups)
        for name in statements:
            connection.execute(f'DROP INDEX "{name}"')
    return list(statements.values())


def write_rows(path: Path, tables: Iterable[Rows]) -> None:
    with writing(path) as connection:
        connection.execute("BEGIN")
        for rows in map(iter, tables):
            if first := next(rows, None):
                marks = ", ".join("?" * len(first))
                connection.executemany(f"INSERT INTO {TABLES[type(first)]} VALUES ({marks})", chain([first], rows))
        connection.execute("COMMIT")


def complete(path: Path, halves: Iterable[Path], lookups: list[str]) -> None:
    """Merges the halves into the index, then makes what needs them both."""
    with writing(path) as connection:
        for half in halves:
            connection.execute("ATTACH ? AS half", [str(half)])
            for table in TABLES.values():
                connection.execute(f"INSERT INTO {table} SELECT * FROM half.{table}")
            connection.execute("DETACH half")
        connection.create_function("spaced", 1, _spaced, deterministic=True)
        connection.executescript(";".join(["BEGIN", *lookups, TOPICS, CHECK_WORDS, "COMMIT"]))


def _spaced(names: str) -> str:
    """`MatMul` is found as `matmul` and as `mat mul`."""
    words = re.findall(r"[^\W_]+", f"{names} {WORD_BOUNDARY.sub(' ', names)}".lower())
    return " ".join(word for word in dict.fromkeys(words) if word not in ("tf", "compat", "v1", "tensorflow"))


TOPICS = """
    INSERT INTO _topics (name, kind, symbol_id, preference)
    SELECT name, kind, symbol_id, min(_preference) + 10 * (kind IN ('method', 'property')) FROM api_names
    WHERE canonical AND _tail NOT IN ('__init__', '__call__', 'get_config', 'from_config')
      AND symbol_id NOT IN (SELECT symbol_id FROM wrappers WHERE name GLOB '*.raw_ops.*')
    GROUP BY CASE WHEN kind IN ('method', 'property') THEN symbol_id ELSE _entry END;

    INSERT INTO _topics (name, kind, preference)
    SELECT name, 'op', CASE WHEN name GLOB '_*' OR NOT in_runtime THEN 70 ELSE 30 END FROM ops
    WHERE name NOT IN (SELECT op FROM wrappers JOIN _topics USING (symbol_id));

    INSERT INTO _topics (name, kind, symbol_id, preference)
    SELECT qualified_name, kind, symbols.id, CASE origin WHEN 'extra' THEN 20 ELSE 70 END
    FROM symbols JOIN docstrings ON symbol_id = symbols.id JOIN files USING (path)
    WHERE kind IN ('class', 'struct', 'function') AND (symbols.language = 'cpp' OR origin = 'extra')
    GROUP BY qualified_name;

    INSERT INTO _topic_words (rowid, name, summary, text)
    SELECT id,
           spaced(coalesce(
               (SELECT group_concat(alias.name, ' ') FROM api_names AS own JOIN api_names AS alias USING (_entry)
                WHERE own.name = _topics.name AND own.kind IN ('class', 'function')
                  AND alias.name NOT GLOB 'tf.compat.v2.*'),
               _topics.name)),
           coalesce(docstrings.summary, ops.summary),
           substr(coalesce(docstrings.text, ops.description), 1, 1500)
    FROM _topics LEFT JOIN docstrings USING (symbol_id) LEFT JOIN ops ON kind = 'op' AND ops.name = _topics.name
"""
CHECK_WORDS = """
    INSERT INTO _check_words (rowid, text)
    SELECT checks.id, (SELECT group_concat(value, ' ') FROM json_each(_template) WHERE key % 2 = 0)
    FROM checks WHERE _template NOT NULL
"""
