"""Lets an older index be read as one of today, without a write to it: it may be read-only, or another's.

Temporary tables and views hide the stored ones of the same names from this one connection.
"""

import sqlite3
from collections import defaultdict

from tfindex.common.format import FIRST_REVISION, ON_HOST, relations_after
from tfindex.common.rows import TABLES, BaseRow

# What answers lack without each format, in the words of a warning.
ADDED_KNOWLEDGE = {
    "0002": "where names are used, or what a function does with its argument",
    "0003": "an op's tests and BUILD targets",
    "0004": "which kernels oneDNN replaces",
}
OWNER = """
    SELECT id FROM main.symbols AS owner
    WHERE owner.name = last_part(owner_of(symbols.qualified_name))
      AND owner.qualified_name = owner_of(symbols.qualified_name) AND NOT owner.declaration
"""
ADDED_COLUMNS = {
    "0002": {
        "files": "NULL AS _id",
        "symbols": f"""NULL AS col, NULL AS key, NULL AS definition_id,
            coalesce(({OWNER} AND owner.path = symbols.path), ({OWNER})) AS parent_id""",
        "api_names": "rowid AS rowid, NULL AS unusable, 0 AS _mentions",
        "ops": "NULL AS flex",
        "kernels": f"({ON_HOST}) AS on_host",
        "checks": "NULL AS only_when",
        "_entry_ops": """1 AS usual, rank = 1 AND
            score + 0.05 * (SELECT count(*) FROM main._entry_ops AS o WHERE o.entry = _entry_ops.entry) < 5.7
            AS works""",
    },
    "0004": {
        "_entry_ops": "0 AS observed",
        "gradients": "nullif(language, 'cpp') AS registry",
        "symbols": "NULL AS provenance",
        "ops": "NULL AS provenance",
        "kernels": "NULL AS provenance",
        "lite_ops": "NULL AS provenance",
    },
}
RENAMED_KEYS = "SELECT CASE key WHEN '_devices' THEN 'devices' ELSE key END AS key, value FROM main.meta"


def unknown_to(revision: str) -> str:
    return "; or ".join(what for added_in, what in ADDED_KNOWLEDGE.items() if added_in > revision)


def present_as_current(connection: sqlite3.Connection, revision: str) -> None:
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.create_function("owner_of", 1, _owner_of, deterministic=True)
    connection.create_function("last_part", 1, _last_part, deterministic=True)
    connection.execute(f"CREATE TEMP VIEW meta AS {RENAMED_KEYS}")
    lacking = relations_after(revision)
    for table in TABLES.values():
        added = [
            columns[table.name]
            for added_in, columns in ADDED_COLUMNS.items()
            if added_in > revision and table.name in columns
        ]
        if table.name in lacking:
            connection.execute(f"CREATE TEMP TABLE {table.name} ({', '.join(field.name for field in table.fields())})")
        elif added:
            connection.execute(f"CREATE TEMP VIEW {table.name} AS SELECT *, {', '.join(added)} FROM main.{table.name}")
    if revision == FIRST_REVISION:
        connection.executemany("INSERT INTO temp.bases VALUES (?, ?)", _bases_by_name(connection))
        for column in BaseRow._fields:
            connection.execute(f"CREATE INDEX temp.bases_by_{column} ON bases ({column})")
        connection.commit()


def _bases_by_name(connection: sqlite3.Connection) -> list[BaseRow]:
    """The first format has a class's bases only as they are written. A name that may mean several is left out."""
    classes = connection.execute(
        "SELECT id, language, name, path, bases FROM main.symbols WHERE kind IN ('class', 'struct')"
    ).fetchall()
    namesakes: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for class_id, language, name, path, _ in classes:
        namesakes[language, name][class_id] = path
    rows = []
    for class_id, language, _, path, bases in classes:
        for written in bases.split("; ") if bases else ():
            named = namesakes[language, _last_part(written.partition("<")[0].strip())]
            others = [other for other in named if other != class_id]
            meant = [other for other in others if named[other] == path] or others
            if len(meant) == 1:
                rows.append(BaseRow(symbol_id=class_id, base_id=meant[0]))
    return rows


def _owner_of(qualified_name: str) -> str:
    return qualified_name.rpartition("::" if "::" in qualified_name else ".")[0]


def _last_part(qualified_name: str) -> str:
    return qualified_name.replace("::", ".").rpartition(".")[2]
