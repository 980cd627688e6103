"""Puts the parts of a new index together, and adds what can only be made from several of them."""

import re
from pathlib import Path
from typing import NamedTuple

from tfindex.common.format import ON_HOST
from tfindex.common.rows import TABLES, MetaRow
from tfindex.common.words import words_in
from tfindex.making.store.writer import write_rows, writing

Lookups = list[tuple[str, str]]  # Each SQL index's table and statement.

# Each part has the same `_columns`, and `_topics` is made after a merge.
MERGED_TABLES = [table.name for table in TABLES.values() if table.name not in ("_columns", "_topics")]
NAME_TABLES = ("api_names", "renames", "_argument_renames", "wrappers")
CODE_TABLES = ("files", "symbols", "_refs", "_unresolved", "calls", "bases", "overrides", "bindings", "gradients")


class EmptyIndex(NamedTuple):
    """An empty index. It lacks its SQL indexes, which are made faster after the rows are in."""

    data: bytes
    lookups: Lookups


def blank_of(path: Path) -> EmptyIndex:
    with writing(path) as connection:
        query = "SELECT name, tbl_name, sql FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"
        lookups = connection.execute(query).fetchall()
        for name, _, _ in lookups:
            connection.execute(f'DROP INDEX "{name}"')
    return EmptyIndex(path.read_bytes(), [(table, sql) for _, table, sql in lookups])


def complete_python(part: Path, history: Path, lookups: Lookups) -> None:
    """All that needs no C++ is done here, since that may still be being linked."""
    _merge(part, [history], [*(sql for table, sql in lookups if table in NAME_TABLES), PUBLIC_TOPICS, TOPIC_WORDS])


def add_cpp(index: Path, part: Path, lookups: Lookups) -> None:
    _merge(index, [part], [sql for table, sql in lookups if table in CODE_TABLES])


def complete(index: Path, parts: list[Path], lookups: Lookups, meta: dict[str, str | None]) -> None:
    """The last parts are those of the ops, and that of the user's Python."""
    write_rows(index, [(MetaRow(key, value) for key, value in meta.items())])
    remaining = (sql for table, sql in lookups if table not in NAME_TABLES + CODE_TABLES)
    _merge(index, parts, [*remaining, HOSTED_KERNELS, TESTED_OPS, OTHER_TOPICS, TOPIC_WORDS, CHECK_WORDS])


def _merge(index: Path, parts: list[Path], then: list[str]) -> None:
    with writing(index) as connection:
        connection.execute("PRAGMA cache_size = -65536")  # For sorting.
        connection.create_function("spaced", 1, _searchable_spellings, deterministic=True)
        copies = []
        for number, part in enumerate(parts):
            connection.execute(f"ATTACH ? AS part{number}", [str(part)])
            copies += [f"INSERT INTO main.{table} SELECT * FROM part{number}.{table}" for table in MERGED_TABLES]
        connection.executescript(";".join(["BEGIN", *copies, *then, "COMMIT"]))


def _searchable_spellings(names: str) -> str:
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
