"""An open index, and the few look-ups that every answer needs."""

import os
import sqlite3
from typing import Any

from tfindex.query.answers import Location, Symbol
from tfindex.store.format import open_read_only, unreadable

INSTALLATION_MARKER = "tensorflow/__init__.py"  # Every install or upgrade rewrites it.
MAX_ALIASES = 8


class Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.connection = open_read_only(path)
        self._files: dict[str, tuple[str, int, int] | None] = {}
        self._shown: set[str] = set()
        self.meta: dict[str, Any] = dict(self.rows("SELECT key, value FROM meta"))
        self.version: str | None = self.meta["tensorflow_version"] or self.meta["source_version"]
        # Those that the installation has kernels for. Empty if it could not be asked.
        self.devices: list[str] = self.meta["_devices"].split(",") if "_devices" in self.meta else []

    def rows(self, query: str, *values: object) -> list[Any]:
        # Python 3.12.0 to 3.12.3 take `?1` for a named parameter.
        bound = {str(number): value for number, value in enumerate(values, 1)} if "?1" in query else values
        try:
            return self.connection.execute(query, bound).fetchall()
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise unreadable(self.path, error) from None

    def row(self, query: str, *values: object) -> Any:
        return next(iter(self.rows(query, *values)), None)

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def location(self, path: str | None, line: int | None) -> Location | None:
        if path is None:
            return None
        if path not in self._files:
            self._files[path] = self.row("SELECT full_path, _size, _modified_ns FROM files WHERE path = ?", path)
        if (file := self._files[path]) is None:
            return None
        self._shown.add(path)
        return Location(path, line or 1, file[0])

    def symbol(self, symbol_id: int | None) -> Symbol | None:
        row = symbol_id and self.row(
            """
            SELECT qualified_name, kind, language, path, line, signature, summary, declaration
            FROM symbols LEFT JOIN docstrings ON symbol_id = id WHERE id = ?
            """,
            symbol_id,
        )
        if not row:
            return None
        name, kind, language, path, line, signature, summary, declaration = row
        return Symbol(
            name, kind, language, self.location(path, line), signature, summary, name, declaration=bool(declaration)
        )

    def public_symbol(self, name: str) -> Symbol:
        """A public name's definition, with its other names. A member's are the same member of other classes."""
        kind, symbol_id, path, line, deprecated, advice, entry = self.row(
            "SELECT kind, symbol_id, path, line, deprecated, deprecation, _entry FROM api_names WHERE name = ?", name
        )
        symbol = self.symbol(symbol_id) or Symbol(name, kind, "python", self.location(path, line))
        symbol.name, symbol.kind, symbol.deprecation = name, kind, (advice or "") if deprecated else None
        if kind not in ("method", "property"):
            names = self.column("SELECT name FROM api_names WHERE _entry = ? ORDER BY rowid LIMIT 40", entry)
            symbol.aliases = [other for other in names if other != name and not _repeats(other, names)][:MAX_ALIASES]
        return symbol

    def canonical_name(self, entry: int) -> str | None:
        return next(
            iter(self.column("SELECT name FROM api_names WHERE _entry = ? ORDER BY rowid LIMIT 1", entry)), None
        )

    def has_name(self, name: str) -> bool:
        return self.row("SELECT 1 FROM api_names WHERE name = ?", name) is not None

    def has_op(self, name: str) -> bool:
        return self.row("SELECT 1 FROM ops WHERE name = ?", name) is not None

    def missing(self) -> list[str]:
        """What this index lacks."""
        lacks = []
        if not self.meta["source"]:
            lacks.append("C++ sources not indexed: run `tfindex build --download-source`")
        if problem := self.meta["_runtime_problem"]:
            lacks.append(f"Ops and kernels are not checked against a running TensorFlow: {problem}")
        return lacks

    def warnings(self) -> list[str]:
        """Whether any file behind the answer just made has changed since the build."""
        self.location(INSTALLATION_MARKER, 1)
        shown, self._shown = sorted(self._shown), set()
        stale = [file[0] for path in shown if (file := self._files[path]) and has_changed(*file)]
        if not stale:
            return []
        others = f" and {len(stale) - 1} more" if len(stale) > 1 else ""
        return [f"The index is stale: {stale[0]}{others} changed or moved since it was built. Run `tfindex build`."]


def has_changed(full_path: str, size: int, modified_ns: int) -> bool:
    try:
        status = os.stat(full_path)
    except OSError:
        return size > 0
    return (status.st_size, status.st_mtime_ns) != (size, modified_ns)


def _repeats(name: str, names: list[str]) -> bool:
    """`tf.compat.v1.matmul` adds nothing to `tf.matmul`."""
    return name.startswith("tf.compat.v") and "tf" + name[len("tf.compat.v1") :] in names
