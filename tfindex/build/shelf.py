"""Keeps the result of each piece of work, so that the next build redoes only what changed."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self


class Kind(StrEnum):
    FACTS = "facts"
    DIRECTIVES = "directives"
    REGISTRATIONS = "registrations"
    WORDS = "words"
    NOTE = "note"  # One for every file that was read, even if nothing came of it.
    INCLUDES = "includes"  # This and the next have one item, under the empty path.
    PROBE = "probe"


class Item(NamedTuple):
    kind: Kind
    path: str
    stamp: str  # Changes whenever the value would.
    value: bytes


def item(kind: Kind, path: str, stamp: str, value: object) -> Item:
    return Item(kind, path, stamp, pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


class Shelf:
    """A SQLite file in the user's cache. The building process writes it, and workers read it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection = sqlite3.connect(path, timeout=60)

    @classmethod
    def prepared(cls, path: Path, maker: str, clear: bool) -> Self:
        """A shelf that is damaged, or was filled by other code than `maker`, starts empty."""
        version = int(maker[:7], 16)
        shelf = cls(path)
        try:
            if not clear and shelf.connection.execute("PRAGMA user_version").fetchone() == (version,):
                shelf.connection.execute("PRAGMA synchronous = OFF")
                if shelf.connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
                    return shelf
        except sqlite3.DatabaseError:
            pass
        shelf.close()
        path.unlink()
        shelf = cls(path)
        shelf.connection.executescript(
            f"""
            PRAGMA page_size = 32768;
            PRAGMA synchronous = OFF;
            CREATE TABLE items (kind TEXT, path TEXT, stamp TEXT, value BLOB, PRIMARY KEY (kind, path));
            PRAGMA user_version = {version};
            """
        )
        return shelf

    def close(self) -> None:
        self.connection.close()

    def stamps(self, kind: Kind) -> dict[str, str]:
        return dict(self.connection.execute("SELECT path, stamp FROM items WHERE kind = ?", [kind]))

    def get(self, kind: Kind, path: str) -> Any:
        rows = self.connection.execute("SELECT value FROM items WHERE kind = ? AND path = ?", [kind, path])
        return next((pickle.loads(value) for (value,) in rows.fetchall()), None)

    def each(self, kind: Kind, paths: Iterable[str]) -> Iterator[tuple[str, Any]]:
        return ((path, value) for path in paths if (value := self.get(kind, path)) is not None)

    def put(self, items: Iterable[Item]) -> None:
        with self.connection:
            self.connection.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", items)

    def discard(self, kinds: Iterable[Kind], paths: Iterable[str]) -> None:
        with self.connection:
            pairs = [(kind, path) for path in paths for kind in kinds]
            self.connection.executemany("DELETE FROM items WHERE kind = ? AND path = ?", pairs)
