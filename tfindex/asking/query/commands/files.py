"""An indexed file with all that its names lead to, and the tree that it stands in."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tfindex.asking.query.answers import Location
from tfindex.asking.query.commands.references import COLUMN, LINE
from tfindex.asking.query.lines import lines_or_none, read_lines
from tfindex.asking.query.names.places import files_named, registered_at, symbol_used_at
from tfindex.asking.query.ops.op_relations import file_relations
from tfindex.asking.query.other_files import included_file, on_this_machine
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.format import FILE_SHIFT

LANGUAGES = {("/BUILD", ".py"): "python", (".pbtxt",): "text"}  # Of files that are not indexed. The rest read as C++.
INCLUDE = re.compile(r'^[ \t]*#?[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)
QUOTED_OP = re.compile(r"""["'](_?[A-Z]\w+)["']""")


class Link(NamedTuple):
    line: int
    column: int
    path: str  # Of the definition.
    to_line: int
    certain: bool


class Registered(NamedTuple):
    op: str
    device: str
    class_name: str | None
    dtypes: str | None
    in_runtime: bool | None


@dataclass
class File:
    path: str
    full_path: str
    language: str
    origin: str
    problem: str | None
    lines: list[str] | None  # None if the file has gone.
    has_changed: bool  # Then there is nothing to lay over its lines.
    is_indexed: bool = True  # Else only its includes and the ops that it names are links.
    includes: dict[str, str] = field(default_factory=dict)  # By their spelling: the paths.
    links: list[Link] = field(default_factory=list)
    definitions: dict[tuple[int, int], str] = field(default_factory=dict)  # By line and column: the qualified name.
    ops: dict[str, bool] = field(default_factory=dict)  # That strings name, and whether the file has to do with each.
    kernels: dict[int, list[Registered]] = field(default_factory=dict)  # By the line of the macro that registers them.
    bindings: dict[int, Location] = field(default_factory=dict)  # By the line of a stub or a `.def`: the C++ behind it.


@dataclass
class FolderEntry:
    path: str
    files: int | None  # For a folder: how many are under it.


def file(reader: Reader, path: str) -> File | None:
    row = reader.row("SELECT full_path, language, origin, problem FROM files WHERE path = ?", path)
    if row:
        full_path, language, origin, problem = row
        found = File(path, full_path, language, origin, problem, lines=None, has_changed=reader.is_stale(path))
    elif beside := on_this_machine(reader, path):
        full_path, origin = beside.full_path, "source" if reader.meta["source"] else "wheel"
        language = next((name for endings, name in LANGUAGES.items() if path.endswith(endings)), "cpp")
        found = File(path, full_path, language, origin, None, lines=None, has_changed=False, is_indexed=False)
    else:
        return None
    with suppress(TfindexError):
        found.lines = read_lines(Location(path, 1, full_path)) if os.path.isfile(full_path) else None
    if found.lines is not None and not found.has_changed:
        _add_links(reader, found, "\n".join(found.lines))
    return found


def _add_links(reader: Reader, found: File, text: str) -> None:
    path = found.path
    links = reader.rows(
        f"""
        SELECT {LINE}, {COLUMN}, symbols.path, symbols.line, certain
        FROM files JOIN _refs ON place BETWEEN _id << {FILE_SHIFT} AND ((_id + 1) << {FILE_SHIFT}) - 1
             JOIN symbols ON symbols.id = symbol_id WHERE files.path = ?
        """,
        path,
    )
    found.links = list(map(Link._make, links))
    included = {spelling: included_file(reader, path, spelling) for spelling in INCLUDE.findall(text)}
    found.includes = {spelling: header for spelling, header in included.items() if header}
    defined = reader.rows("SELECT line, col, qualified_name FROM symbols WHERE path = ? AND kind != 'namespace'", path)
    found.definitions = {(line, column): name for line, column, name in defined if column}
    own = {op for ops in file_relations(reader, path).values() for op in ops}
    own |= set(reader.column("SELECT op FROM op_files WHERE path = ?", path)) if not found.is_indexed else set()
    found.ops = {name: name in own for name in set(QUOTED_OP.findall(text)) if reader.has_op(name)}
    kernels = reader.rows(
        """
        SELECT line, op, device, class_name, (SELECT group_concat(dtype, ' ') FROM kernel_types WHERE kernel_id = id),
               in_runtime FROM kernels WHERE op IN (SELECT value FROM json_each(?)) AND path = ?
        """,
        json.dumps(sorted(own)),
        path,
    )
    for line, *kernel in kernels:
        found.kernels.setdefault(line, []).append(Registered(*kernel))
    behind = reader.rows(
        """
        SELECT own.line, target.path, target.line FROM symbols AS own JOIN bindings ON binding_id = own.id
        JOIN symbols AS target ON target.id = bindings.symbol_id WHERE own.path = ? AND target.id != own.id
        """,
        path,
    )
    found.bindings = {line: location for line, *place in behind if (location := reader.location(*place))}


def folder(reader: Reader, path: str) -> list[FolderEntry]:
    prefix = path and path + "/"
    rows = reader.rows(
        """
        SELECT substr(rest, 1, instr(rest || '/', '/') - 1) AS name,
               CASE WHEN instr(rest, '/') THEN count(*) END AS files
        FROM (SELECT substr(path, length(?1) + 1) AS rest FROM files WHERE path BETWEEN ?1 AND ?1 || char(1114111))
        GROUP BY name ORDER BY files IS NULL, name
        """,
        prefix,
    )
    return [FolderEntry(prefix + name, files) for name, files in rows]


def has_folder(reader: Reader, path: str) -> bool:
    return reader.row("SELECT 1 FROM files WHERE path BETWEEN ?1 || '/' AND ?1 || '0' LIMIT 1", path) is not None


def indexed_path(reader: Reader, full_path: str) -> str | None:
    """Only the very file that was indexed: another copy may have other lines."""
    for _, path in files_named(reader, full_path.replace("\\", "/")):
        with suppress(OSError):
            if (location := reader.location(path, 1)) and os.path.samefile(location.full_path, full_path):
                return path
    return None


def name_at(reader: Reader, path: str, line: int, column: int, as_shown: Sequence[str] | None) -> str | None:
    location = reader.location(path, line)
    lines = lines_or_none(reader, location) if location else None
    if lines is None or not 0 < line <= len(lines) or (as_shown and as_shown[line - 1] != lines[line - 1]):
        return None
    for quoted in QUOTED_OP.finditer(lines[line - 1]):
        if quoted.start() < column <= quoted.end() and reader.has_op(quoted[1]):
            return quoted[1]
    is_defined = reader.row(
        "SELECT 1 FROM symbols WHERE path = ? AND line = ? AND ? BETWEEN col AND col + length(name) - 1",
        path,
        line,
        column,
    )
    if is_defined or symbol_used_at(reader, path, line, column):
        return f"{path}:{line}:{column}"
    return next((op for op, _ in registered_at(reader, path, line)), None)


def is_tensorflows(reader: Reader, full_path: str) -> bool:
    path = indexed_path(reader, full_path)
    return reader.row("SELECT 1 FROM files WHERE path = ? AND origin != 'extra'", path) is not None
