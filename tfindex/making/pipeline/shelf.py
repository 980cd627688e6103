"""Keeps the result of each piece of work, so that the next build redoes only what changed."""

import hashlib
import json
import marshal
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

import zstandard

Kept = TypeVar("Kept")

_COMPRESSOR = zstandard.ZstdCompressor(level=1, write_checksum=True)
_DECOMPRESSOR = zstandard.ZstdDecompressor()


class DamagedShelfError(Exception):
    pass


class Item(NamedTuple):
    slot: str
    path: str
    stamp: str  # Changes whenever the value would.
    value: bytes


class Slot(Generic[Kept]):
    """One kind of thing that is kept for each file, or once under the empty path."""

    def __init__(self, name: str) -> None:
        self.name = name

    def item(self, path: str, stamp: str, value: Kept) -> Item:
        """Compressing also gives the value a checksum, so damage is found before it is unpickled."""
        return Item(self.name, path, stamp, _COMPRESSOR.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))

    def value_of(self, packed: bytes) -> Kept:
        return cast(Kept, pickle.loads(_DECOMPRESSOR.decompress(packed)))


FILES = Slot[bytes]("files")  # Whole files, each under its name. They pass through memory only when compressed.


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=12).hexdigest()


def quick_digest(plain: list[Any]) -> str:
    """Of numbers and texts in plain tuples and lists. In this version of its format, equal values give equal bytes."""
    return hashlib.blake2b(marshal.dumps(plain, 2), digest_size=12).hexdigest()


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except zstandard.ZstdError as error:
        raise DamagedShelfError from error
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise
        raise DamagedShelfError from error


class Shelf:
    """A SQLite file in the user's cache. The building process and its workers each open it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection = sqlite3.connect(path, timeout=60)
        self.connection.text_factory = lambda data: data.decode(errors="replace")

    @classmethod
    def prepared(cls, path: Path, maker: str, clear: bool) -> Self:
        """A shelf that is damaged, or was filled by other code than `maker`, starts empty."""
        version = int(maker[:7], 16)
        shelf = cls(path)
        try:
            is_ours = not clear and shelf.connection.execute("PRAGMA user_version").fetchone() == (version,)
            if is_ours and shelf.connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
                return shelf
        except sqlite3.DatabaseError:
            pass
        shelf.close()
        path.unlink()
        shelf = cls(path)
        shelf.connection.executescript(
            f"""
            PRAGMA page_size = 16384;
            PRAGMA synchronous = OFF;
            CREATE TABLE items (slot TEXT, path TEXT, stamp TEXT, value BLOB, PRIMARY KEY (slot, path));
            PRAGMA user_version = {version};
            """
        )
        return shelf

    def close(self) -> None:
        self.connection.close()

    def stamps(self, slot: Slot[Kept]) -> dict[str, str]:
        with _noticing_damage():
            return dict(self.connection.execute("SELECT path, stamp FROM items WHERE slot = ?", [slot.name]))

    def stamp(self, slot: Slot[Kept], path: str = "") -> str | None:
        with _noticing_damage():
            rows = self.connection.execute("SELECT stamp FROM items WHERE slot = ? AND path = ?", [slot.name, path])
            return next((stamp for (stamp,) in rows.fetchall()), None)

    def find(self, slot: Slot[Kept], path: str = "") -> Kept | None:
        with _noticing_damage():
            packed = self._packed(slot, path)
            return None if packed is None else slot.value_of(packed)

    def put_file(self, file: Path, stamp: str) -> None:
        with file.open("rb") as content:
            self.put(
                [Item(FILES.name, file.name, stamp, _COMPRESSOR.stream_reader(content, file.stat().st_size).read())]
            )

    def restore(self, file: Path) -> None:
        with _noticing_damage(), file.open("wb") as content:
            packed = self._packed(FILES, file.name) or b""
            _, written = _DECOMPRESSOR.copy_stream(BytesIO(packed), content)
            if written != zstandard.frame_content_size(packed):
                raise DamagedShelfError

    def _packed(self, slot: Slot[Kept], path: str) -> bytes | None:
        rows = self.connection.execute(
            "SELECT CAST(value AS BLOB) FROM items WHERE slot = ? AND path = ?", [slot.name, path]
        )
        return next((value for (value,) in rows.fetchall()), None)

    def get(self, slot: Slot[Kept], path: str = "") -> Kept:
        """For what must be there."""
        if (value := self.find(slot, path)) is None:
            raise DamagedShelfError
        return value

    def each(self, slot: Slot[Kept], paths: Iterable[str]) -> dict[str, Kept]:
        """Returns the cached value for each path, and raises DamagedShelfError if one is missing.

        All rows are fetched before unpacking, so that writers are not blocked.
        """
        wanted = list(paths)
        query = """
            SELECT items.path, CAST(items.value AS BLOB)
            FROM json_each(?) AS wanted CROSS JOIN items ON slot = ? AND items.path = wanted.value
        """
        with _noticing_damage():
            packed = dict(self.connection.execute(query, [json.dumps(wanted, ensure_ascii=False), slot.name]))
            if len(packed) != len(wanted):
                raise DamagedShelfError
            return {path: slot.value_of(packed.pop(path)) for path in wanted}

    def put(self, items: Iterable[Item]) -> None:
        with self._writing():
            self.connection.executemany("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", items)

    def discard(self, slots: Iterable[str], paths: Iterable[str]) -> None:
        with self._writing():
            pairs = [(slot, path) for path in paths for slot in slots]
            self.connection.executemany("DELETE FROM items WHERE slot = ? AND path = ?", pairs)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with _noticing_damage():
            self.connection.execute("PRAGMA synchronous = OFF")
            with self.connection:
                yield
