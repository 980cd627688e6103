"""Puts a finished index in the place of the old one, with whatever its user had added to that."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from tfindex.common.errors import TfindexError
from tfindex.common.format import is_busy, read_only_uri, relations_after, revision_of, unreadable
from tfindex.making.store.writer import writing

REPLACE_ATTEMPTS = 20
SIDE_FILES = ("-wal", "-shm", "-journal")  # A client's. They would be replayed on the new file.


def swap_in(new: Path, index: Path) -> str | None:
    """Returns a warning if the old file had to be kept."""
    warning = None
    if index.exists() and index.stat().st_size:
        if left := _copy_user_objects(index, new):
            warning = f"Could not carry over from the old index: {'; '.join(left)}. It is kept as {_keep(index)}."
        shutil.copymode(index, new)
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    _replace(new, index)
    for suffix in SIDE_FILES:
        Path(f"{index}{suffix}").unlink(missing_ok=True)
    return warning


def _keep(index: Path) -> Path:
    kept = next(path for number in count(1) if not (path := Path(f"{index}.old{number}")).exists())
    for suffix in ("", *SIDE_FILES):
        if os.path.exists(f"{index}{suffix}"):
            shutil.copy(f"{index}{suffix}", f"{kept}{suffix}")
    return kept


def _replace(new: Path, index: Path) -> None:
    """Windows refuses while any program has the index open. A query lets go within moments."""
    for _ in range(REPLACE_ATTEMPTS):
        try:
            os.replace(new, index)
        except PermissionError:
            time.sleep(0.1)
        else:
            return
    raise TfindexError(f"Cannot replace {index}. Close the program that has it open, then build again.")


def _copy_user_objects(old: Path, new: Path) -> list[str]:
    """Returns what could not be carried."""
    with closing(sqlite3.connect(old, isolation_level=None)) as guard, writing(new) as connection:
        try:
            guard.execute("BEGIN IMMEDIATE")  # Fails if a client is in the middle of a change.
            connection.execute("ATTACH ? AS old", [read_only_uri(str(old))])
            left = [f"the column {name}" for (name,) in connection.execute(ADDED_COLUMNS)]
            additions = connection.execute(ADDITIONS).fetchall()
            taken = connection.execute(TAKEN_NAMES, [json.dumps(relations_after(revision_of(guard)))])
            left += [f"the {kind} {name}, whose name tfindex now uses" for kind, name in taken]
        except sqlite3.DatabaseError as error:
            if is_busy(error):
                raise unreadable(str(old), error) from None
            return [f"any tables of your own ({error})"]
        for kind, name, statement in additions:
            try:
                _carry(connection, kind, name, statement)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
                    raise
                left.append(f"the {kind} {name} ({error})")
    return left


def _carry(connection: sqlite3.Connection, kind: str, name: str, statement: str) -> None:
    # A virtual table has made its own shadow tables, and they hold its rows.
    if not connection.execute("SELECT 1 FROM main.sqlite_master WHERE name = ?", [name]).fetchone():
        connection.execute(statement)
    if kind == "table" and not statement.upper().startswith("CREATE VIRTUAL"):
        stored = connection.execute("SELECT name FROM pragma_table_info(?, 'old')", [name])
        has_rowid = "WITHOUT ROWID" not in " ".join(statement.rpartition(")")[2].upper().split())
        names = [_quoted(column) for (column,) in stored]
        columns = ", ".join(["_rowid_", *names] if has_rowid else names)
        connection.execute(f"DELETE FROM main.{_quoted(name)}")
        connection.execute(f"INSERT INTO main.{_quoted(name)} ({columns}) SELECT {columns} FROM old.{_quoted(name)}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


ADDITIONS = """
    SELECT type, name, sql FROM old.sqlite_master
    WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT IN (SELECT name FROM main.sqlite_master)
    ORDER BY type != 'table', sql NOT LIKE 'CREATE VIRTUAL%', rowid
"""
TAKEN_NAMES = "SELECT type, name FROM old.sqlite_master WHERE lower(name) IN (SELECT value FROM json_each(?))"
ADDED_COLUMNS = """
    SELECT own.name || '.' || theirs.name FROM main.sqlite_master AS own, pragma_table_info(own.name, 'old') AS theirs
    WHERE own.type = 'table' AND theirs.name NOT IN (SELECT name FROM pragma_table_info(own.name, 'main'))
"""
