"""An open index, and the few look-ups that every answer needs."""

import os
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfindex.asking.query.answers import Location, Place, RepositoryFile, Symbol
from tfindex.common.errors import TfindexError
from tfindex.common.format import (
    INSTALLATION_MARKER,
    REVISION,
    open_read_only,
    relations_after,
    revision_of,
    stem_of,
    unreadable,
)
from tfindex.common.grades import Grade

MAX_ALIASES = 8
HOW_TO_ADD_SOURCES = "`tfindex build --download-source`, or `--source URL|ARCHIVE`"
SYMBOL = (
    "qualified_name, kind, language, symbols.path, line, signature, summary, declaration, end_line, col, symbols.key"
)
# A method of a private base of many classes has the name of none of them.
PUBLIC_NAME = """
    CASE WHEN (SELECT 1 FROM bases WHERE base_id = symbols.parent_id LIMIT 1 OFFSET 2)
              AND NOT EXISTS (SELECT 1 FROM api_names WHERE _entry = symbols.parent_id) THEN qualified_name
    ELSE coalesce((SELECT name FROM api_names WHERE _entry = symbols.id AND canonical), qualified_name) END
"""


class _File(NamedTuple):
    full_path: str
    size: int
    modified_ns: int


class Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.connection = open_read_only(path)
        self._revision = revision_of(self.connection)
        self._age_warnings = []
        if self._revision != REVISION:
            from tfindex.asking.query.older import present_as_current, unknown_to

            present_as_current(self.connection, self._revision)
            self._age_warnings.append(
                f"An earlier tfindex built this index, so it does not know {unknown_to(self._revision)}. "
                + self._how_to_upgrade()
            )
        self._files: dict[str, _File | None] = {}
        self.meta: dict[str, Any] = dict(self.rows("SELECT key, value FROM meta"))
        self.version: str | None = self.meta["tensorflow_version"] or self.meta["source_version"]
        # Those that the installation has kernels for. Empty if it could not be asked.
        self.devices: list[str] = self.meta["devices"].split(",") if self.meta.get("devices") else []

    def require(self, relation: str, what: str) -> None:
        """For an answer that would be wrong, and not only short, if that relation had no rows."""
        if relation in relations_after(self._revision):
            raise TfindexError(f"{what} needs a newer index than {self.path}. {self._how_to_upgrade()}")

    def _how_to_upgrade(self) -> str:
        return f'Run `tfindex build --db "{self.path}"`, which remembers its options and keeps your own tables.'

    def was_asked_about(self, device: str) -> bool:
        """Whether the installation's registry is the whole truth about a device."""
        needs = [kind for kind in ("XLA", "GPU") if kind in device]
        return bool(self.devices) and all(need in self.devices for need in needs)

    def why_not_asked(self, device: str) -> str:
        cause = self.meta["_runtime_problem"] or f"this installation is not built for {device}"
        return f"{cause}, and the C++ sources, which would tell, are not indexed"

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

    def _file(self, path: str) -> _File | None:
        if path not in self._files:
            row = self.row("SELECT full_path, _size, _modified_ns FROM files WHERE path = ?", path)
            self._files[path] = row and _File(*row)
        return self._files[path]

    def location(self, path: str | None, line: int | None) -> Location | None:
        file = self._file(path) if path else None
        return Location(path, line or 1, file.full_path) if path and file else None

    def place(self, path: str | None, line: int | None) -> Place | None:
        """For the rows that may come from the atlas, which has no lines."""
        return self.in_repository(path) if path and line is None else self.location(path, line)

    def in_repository(self, path: str, line: int | None = None) -> RepositoryFile:
        url = self.meta["repository_url"] + path + (f"#L{line}" if line else "")
        file = self._file(path)
        return RepositoryFile(path, url, Grade(self.meta["atlas_certainty"]), line, file.full_path if file else None)

    def file_place(self, path: str, line: int | None = None) -> Place | None:
        """Of a file that is indexed, or that the atlas names."""
        if location := self.location(path, line):
            return location
        is_named = self.row("SELECT 1 FROM _atlas_files WHERE stem = ? AND path = ?", stem_of(path), path)
        return self.in_repository(path, line) if is_named else None

    def symbol(self, symbol_id: int | None) -> Symbol | None:
        row = symbol_id and self.row(
            f"SELECT {SYMBOL} FROM symbols LEFT JOIN docstrings ON symbol_id = id WHERE id = ?", symbol_id
        )
        return self._symbol(row[0], *row) if row else None

    def symbols(self, ids: list[int]) -> list[Symbol]:
        """In the order given, each under its public name if it has one."""
        rows = self.rows(
            f"""
            SELECT {PUBLIC_NAME}, {SYMBOL} FROM json_each(?) AS wanted
            CROSS JOIN symbols ON symbols.id = wanted.value LEFT JOIN docstrings ON symbol_id = symbols.id
            """,
            str(ids),
        )
        return [self._symbol(*row) for row in rows]

    def _symbol(self, name: str, *row: Any) -> Symbol:
        qualified_name, kind, language, path, line, signature, summary, declaration, end_line, column, key = row
        return Symbol(
            name=name,
            kind=kind,
            language=language,
            location=self.place(path, line),
            signature=signature,
            summary=summary,
            qualified_name=qualified_name,
            declaration=bool(declaration),
            end_line=end_line,
            column=column,
            key=key,
        )

    def public_symbol(self, name: str) -> Symbol:
        """A public name's definition, with its other names. A member's are the same member of other classes."""
        kind, symbol_id, path, line, deprecated, advice, entry, unusable = self.row(
            """
            SELECT kind, symbol_id, path, line, deprecated, deprecation, _entry, unusable FROM api_names WHERE name = ?
            """,
            name,
        )
        symbol = self.symbol(symbol_id) or Symbol(name, kind, "python", self.location(path, line))
        symbol.name, symbol.kind, symbol.deprecation = name, kind, (advice or "") if deprecated else None
        symbol.unusable = unusable
        if symbol_id != entry:
            own = self.column("SELECT summary FROM _entry_docs WHERE entry = ?", entry)
            symbol.summary = next(iter(own), symbol.summary)
        if kind == "class" and "=" in (symbol.signature or "").partition("(")[0]:  # Made by a call, as from a .proto.
            symbol.signature = None
        if kind not in ("method", "property"):
            names = self.column("SELECT name FROM api_names WHERE _entry = ? ORDER BY rowid LIMIT 40", entry)
            symbol.aliases = [other for other in names if other != name and not _repeats(other, names)][:MAX_ALIASES]
        return symbol

    def docstring(self, symbol_id: int | None, entry: int | None) -> str | None:
        texts = self.column("SELECT text FROM _entry_docs WHERE entry = ?", entry)
        texts = texts or self.column("SELECT text FROM docstrings WHERE symbol_id = ?", symbol_id)
        return next(iter(texts), None)

    def canonical_name(self, entry: int) -> str | None:
        return next(
            iter(self.column("SELECT name FROM api_names WHERE _entry = ? ORDER BY rowid LIMIT 1", entry)), None
        )

    def has_name(self, name: str) -> bool:
        return self.row("SELECT 1 FROM api_names WHERE name = ?", name) is not None

    def kind_of(self, name: str) -> str | None:
        """Of a public name."""
        return next(iter(self.column("SELECT kind FROM api_names WHERE name = ?", name)), None)

    def has_op(self, name: str) -> bool:
        return self.row("SELECT 1 FROM ops WHERE name = ?", name) is not None

    def wrappers(self, op: str) -> list[int]:
        return self.column("SELECT symbol_id FROM wrappers WHERE op = ?", op)

    def sources_would_add(self, what: str) -> list[str]:
        """One line, or none if they are indexed."""
        return [] if self.meta["source"] else [f"C++ sources not indexed. For {what}: {HOW_TO_ADD_SOURCES}"]

    def atlas_release_warning(self, answer: object) -> list[str]:
        """One line if the answer has files from the atlas, and those are of another release."""
        if self.meta.get("atlas_certainty") != Grade.LIKELY:
            return []
        if not any(isinstance(place, RepositoryFile) for place in _places_in(answer)):
            return []
        release = self.meta["atlas_release"]
        return [f"The links are likely, not known. They name the files of TensorFlow {release}, and files rarely move."]

    def missing(self, sources_add: str) -> list[str]:
        """What this index lacks."""
        lacks = self.sources_would_add(sources_add)
        if problem := self.meta["_runtime_problem"]:
            step = ". `tfindex explain` on that message may show how to fix it." if self.meta["python"] else ""
            lacks.append(f"Ops and kernels are not checked against a running TensorFlow: {problem}{step}")
        return lacks

    def own_files(self) -> list[Location | None]:
        """Those of the `--extra` folders."""
        return [self.location(path, 1) for path in self.column("SELECT path FROM files WHERE origin = 'extra'")]

    def is_stale(self, path: str) -> bool:
        return (file := self._file(path)) is None or has_changed(*file)

    def warnings(self, answer: object = None) -> list[str]:
        """Why the index should be built again, if it should."""
        return self._age_warnings + self._stale_warnings(answer)

    def _stale_warnings(self, answer: object) -> list[str]:
        """Whether the installation, or any file that the answer points to, has changed since the build."""
        paths = {INSTALLATION_MARKER, *(place.path for place in _places_in(answer))}
        files = filter(None, map(self._file, sorted(paths)))
        stale = [file.full_path for file in files if has_changed(*file)]
        if not stale:
            return []
        others = f" and {len(stale) - 1} more" if len(stale) > 1 else ""
        return [f"The index is stale: {stale[0]}{others} changed or moved since it was built. Run `tfindex build`."]


def _places_in(answer: object) -> Iterator[Any]:
    pending = [answer]
    for part in pending:
        if isinstance(part, list):
            pending += part
        elif "full_path" in (fields := getattr(part, "__dict__", {})):
            yield part
        else:
            pending += [value for value in fields.values() if value and not isinstance(value, str | int)]


def has_changed(full_path: str, size: int, modified_ns: int) -> bool:
    try:
        status = os.stat(full_path)
    except OSError:
        return size > 0
    return (status.st_size, status.st_mtime_ns) != (size, modified_ns)


def _repeats(name: str, names: list[str]) -> bool:
    """`tf.compat.v1.matmul` adds nothing to `tf.matmul`."""
    return name.startswith("tf.compat.v") and "tf" + name[len("tf.compat.v1") :] in names
