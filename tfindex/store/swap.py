"""Puts a finished index in the place of the old one, with whatever its user had added to that."""

import os
import shutil
import sqlite3
import time
from pathlib import Path

from tfindex.errors import TfindexError
from tfindex.store.format import read_only_uri
from tfindex.store.writer import writing

REPLACE_ATTEMPTS = 20


def swap_in(new: Path, index: Path) -> str | None:
    """Returns a warning if the old file had to be set aside."""
    warning = None
    if index.exists() and index.stat().st_size:
        try:
            _carry_additions(index, new)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_FULL:
                raise
            kept = shutil.copyfile(index, index.with_name(index.name + ".old"))
            warning = f"Could not look for your own tables in the old index ({error}). It is kept as {kept}."
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    _replace(new, index)
    for suffix in ("-wal", "-shm", "-journal"):  # A client's leftovers would be replayed on the new file.
        Path(f"{index}{suffix}").unlink(missing_ok=True)
    return warning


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


def _carry_additions(old: Path, new: Path) -> None:
    with writing(new) as connection:
        connection.execute("ATTACH ? AS old", [read_only_uri(str(old))])
        additions = connection.execute(
            """
            SELECT type, name, sql FROM old.sqlite_master
            WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT IN (SELECT name FROM main.sqlite_master)
            ORDER BY type != 'table', sql NOT LIKE 'CREATE VIRTUAL%', rowid
            """
        ).fetchall()
        for kind, name, statement in additions:
            # A virtual table has made its own shadow tables, and they hold its rows.
            if not connection.execute("SELECT 1 FROM main.sqlite_master WHERE name = ?", [name]).fetchone():
                connection.execute(statement)
            if kind == "table" and not statement.upper().startswith("CREATE VIRTUAL"):
                stored = connection.execute("SELECT name FROM pragma_table_info(?, 'old')", [name])
                table, columns = _quoted(name), ", ".join(_quoted(column) for (column,) in stored)
                connection.execute(f"DELETE FROM main.{table}")
                connection.execute(f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM old.{table}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
