"""What a path means, alone or with a line and a column."""

from tfindex.asking.query.names.spelling import FILE_SUFFIXES
from tfindex.asking.query.names.targets import OP, UNLISTED, Target, folder_penalty, symbol_target
from tfindex.asking.query.other_files import path_of
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FILE_SHIFT, LINE_SHIFT

MAX_DRIFT = 500  # Lines past a file's end that a traceback from another version may name.


def targets_at(reader: Reader, name: str) -> list[Target]:
    path, *numbers = name.split(":")
    while numbers and not numbers[0].isdecimal():  # A drive letter, or a colon in a folder's name.
        path += ":" + numbers.pop(0)
    line, column, *_ = *(int(number[:7]) for number in numbers if number.isdecimal()), 0, 0
    files = files_named(reader, path)
    if not files and (beside := path_of(reader, path)):
        files = [(0, beside)]
    return [target for penalty, file in files for target in _in_file(reader, file, line, column, penalty)]


def files_named(reader: Reader, typed: str) -> list[tuple[int, str]]:
    """By the end of their paths, or by a longer path such as a traceback's. Each comes with its penalty."""
    wanted = typed.lower()
    stem = wanted.rpartition("/")[2].partition(".")[0]
    whole, partial = [], []
    for path, full_path in reader.rows(
        """
        SELECT path, full_path FROM files WHERE _stem = ?1
        UNION ALL SELECT path, path FROM _atlas_files WHERE stem = ?1
        """,
        stem,
    ):
        own = "/" + (path if wanted.endswith(FILE_SUFFIXES) else path.rpartition(".")[0]).lower()
        if typed in (path, full_path.replace("\\", "/")):
            return [(0, path)]
        if ("/" + wanted).endswith(own):
            whole.append(path)
        elif own.endswith("/" + wanted.lstrip("./")):
            partial.append((UNLISTED + folder_penalty(path) + ("/core/" not in path), path))
    return (
        [(0, max(whole, key=len))]
        if whole and not (partial and len(max(whole, key=len)) < len(wanted) / 2)
        else partial
    )


def _in_file(reader: Reader, path: str, line: int, column: int, penalty: int) -> list[Target]:
    if reader.location(path, 1) is None:  # It is not indexed, so its lines lead to no symbol.
        return [Target(penalty, path, "file", written_at=(path, line) if line else None)]
    last = reader.column("SELECT end_line FROM symbols WHERE path = ? AND kind = 'module'", path) if line else []
    if last and line > last[0] + MAX_DRIFT:
        return []
    if column and (meant := symbol_used_at(reader, path, line, column)):
        return [symbol_target(reader, meant, penalty)._replace(pinned=True)]
    inside = reader.rows(
        """
        SELECT id, line FROM symbols
        WHERE path = ?1 AND (kind = 'module' OR ?2 BETWEEN line AND end_line) AND (kind != 'namespace' OR line = ?2)
          AND kind != 'shape_function'
        ORDER BY line DESC, kind = 'module', abs(col - ?3) * (?3 > 0), id LIMIT 1
        """,
        path,
        line,
        column,
    )
    targets = [symbol_target(reader, symbol_id, penalty)._replace(pinned=True) for symbol_id, _ in inside]
    if line and not (inside and inside[0][1] == line):
        targets += [
            Target(penalty + OP, name, kind, written_at=(path, line))
            for name, kind in registered_at(reader, path, line)
        ]
    return targets or [Target(penalty, path, "file")]


def registered_at(reader: Reader, path: str, line: int) -> list[tuple[str, str]]:
    """The ops that a line declares, or registers something for, each with its kind of target."""
    return reader.rows(
        """
        SELECT name, 'op' FROM ops WHERE path = ?1 AND ?2 BETWEEN line AND _end_line
        UNION SELECT op, 'op' FROM kernels WHERE path = ?1 AND line = ?2 AND op IN (SELECT name FROM ops)
        UNION SELECT op, 'op' FROM gradients WHERE path = ?1 AND line = ?2 AND op IN (SELECT name FROM ops)
        UNION SELECT name, 'lite_op' FROM lite_ops WHERE path = ?1 AND line = ?2
        """,
        path,
        line,
    )


def symbol_used_at(reader: Reader, path: str, line: int, column: int) -> int | None:
    row = reader.row(
        f"""
        SELECT symbol_id FROM files
        JOIN _refs ON place BETWEEN (_id << {FILE_SHIFT}) + ?2 AND (_id << {FILE_SHIFT}) + ?2 + ?3
             JOIN symbols ON symbols.id = symbol_id
        WHERE files.path = ?1 AND (place & {(1 << LINE_SHIFT) - 1}) + length(name) > ?3 ORDER BY place DESC LIMIT 1
        """,
        path,
        line << LINE_SHIFT,
        min(column, (1 << LINE_SHIFT) - 1),
    )
    return row and int(row[0])
