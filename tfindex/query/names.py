"""Decides what a typed name means: an op, a public name, a symbol in either language, or a file."""

from typing import NamedTuple

from tfindex.query.answers import Symbol
from tfindex.query.reader import Reader
from tfindex.query.spelling import FILE_SUFFIXES, is_path, plain_name

# Demerits, on the scale of `api_names._preference`. The candidate with the fewest is the answer.
OP, OTHER_CASE, OLD_NAME, UNLISTED, STALE_COPY = -8, 25, 34, 50, 30
KIND_DEMERITS = {"class": 0, "struct": 1, "module": 2, "function": 3, "macro": 5, "method": 8}
STALE_KERAS = "tensorflow/python/keras/"
MAX_CANDIDATES = 60


class Target(NamedTuple):
    demerit: int
    name: str
    kind: str  # op, public, symbol or file.
    symbol_id: int | None = None
    entry: int | None = None  # Its key in `_entry_ops`.
    note: str | None = None


def resolve(reader: Reader, typed: str) -> list[Target]:
    """Everything that the name can mean, the likeliest first, each definition once."""
    name = plain_name(typed)
    if name.lower().startswith("tf.") and (found := _full_name(reader, name)):
        targets = found
    elif is_path(name):
        targets = _files(reader, name)
    elif "::" in name:
        targets = _symbols(reader, name, "::") or _inherited(reader, name, "::")
    elif name.lower().startswith("tf."):
        inner = name[3:] if name.startswith("tf.keras.src.") else "tensorflow" + name[2:]
        targets = _symbols(reader, inner, ".")
    else:
        targets = _partial_name(reader, name)
    best: dict[object, Target] = {}
    for target in sorted(targets, key=lambda target: (target.demerit, len(target.name), target.name)):
        best.setdefault(target.entry or target.symbol_id or target.name, target)
    return list(best.values())


def describe(reader: Reader, target: Target) -> Symbol:
    if target.kind == "op":
        summary, path, line = reader.row("SELECT summary, path, line FROM ops WHERE name = ?", target.name)
        return Symbol(target.name, "op", "cpp", reader.location(path, line), summary=summary)
    if target.kind == "public":
        return reader.public_symbol(target.name)
    return reader.symbol(target.symbol_id) or Symbol(target.name, "file", "cpp", reader.location(target.name, 1))


def public_target(reader: Reader, name: str, note: str | None = None, demerit: int = 0) -> list[Target]:
    rows = reader.rows("SELECT symbol_id, _entry FROM api_names WHERE name = ?", name)
    return [Target(demerit, name, "public", symbol_id, entry, note) for symbol_id, entry in rows]


def _full_name(reader: Reader, name: str) -> list[Target]:
    if exact := public_target(reader, name):
        return exact
    from tfindex.query.old_names import renamed

    return (
        renamed(reader, name, any_case=False)
        or [t for t in _public_suffix(reader, name) if len(t.name) == len(name)]
        or renamed(reader, name, any_case=True)
        or _class_attribute(reader, name)
    )


def _partial_name(reader: Reader, name: str) -> list[Target]:
    ops = reader.rows("SELECT name, in_runtime FROM ops WHERE _folded = ?", name.lower())
    targets = [_cased(Target(OP + (live == 0) * 20, op, "op"), op, name) for op, live in ops]
    targets += [t for t in _public_suffix(reader, name) if not (ops and ".raw_ops." in t.name)]
    targets += _symbols(reader, name, ".") + (_symbols(reader, name.replace(".", "::"), "::") if "." in name else [])
    if not any(target.demerit < OLD_NAME and not target.note for target in targets):
        from tfindex.query.old_names import renamed_tail

        targets += [target._replace(demerit=OLD_NAME) for target in renamed_tail(reader, name)]
    return targets or _files(reader, name) or _class_attribute(reader, name) or _inherited(reader, name, ".")


def _cased(target: Target, spelling: str, typed: str) -> Target:
    if spelling.endswith(typed):
        return target
    return target._replace(demerit=target.demerit + OTHER_CASE, note=f"{typed} is spelt {spelling[-len(typed) :]}.")


def _public_suffix(reader: Reader, name: str) -> list[Target]:
    rows = reader.rows(
        """
        SELECT _preference, name, symbol_id, _entry FROM api_names
        WHERE _tail = ?1 AND lower(substr('.' || name, -length(?2))) = ?2 ORDER BY _preference LIMIT ?3
        """,
        name.rpartition(".")[2].lower(),
        "." + name.lower(),
        MAX_CANDIDATES,
    )
    return [_cased(Target(demerit, full, "public", i, entry), full, name) for demerit, full, i, entry in rows]


def _symbols(reader: Reader, name: str, separator: str) -> list[Target]:
    rows = reader.rows(
        """
        SELECT id, qualified_name, kind, path, declaration FROM symbols
        WHERE _folded = ?1 AND kind != 'namespace'
          AND (?2 = ?1 OR lower(substr(?3 || qualified_name, -length(?3 || ?2))) = ?3 || ?2)
        ORDER BY kind = 'method', end_line - line DESC LIMIT ?4
        """,
        name.rpartition(separator)[2].lower(),
        name.lower(),
        separator,
        MAX_CANDIDATES,
    )
    targets = []
    for symbol_id, qualified, kind, path, declaration in rows:
        demerit = UNLISTED + KIND_DEMERITS.get(kind, 10) + declaration * 2 + path.startswith(STALE_KERAS) * STALE_COPY
        if kind == "class" and reader.row("SELECT 1 FROM kernels WHERE class_id = ? AND device = 'CPU'", symbol_id):
            demerit -= 2  # Rather than XLA's class of the same name.
        targets.append(_cased(Target(demerit, qualified, "symbol", symbol_id, symbol_id), qualified, name))
    return targets


def _inherited(reader: Reader, name: str, separator: str) -> list[Target]:
    """`BatchMatMulOp::Compute`, which a base class defines."""
    owner, _, member = name.rpartition(separator)
    classes = _symbols(reader, owner, separator) if owner else []
    pending, seen = [target.symbol_id for target in sorted(classes)[:1]], set()
    while pending:
        seen.add(class_id := pending.pop(0))
        bases, path = reader.row("SELECT bases, path FROM symbols WHERE id = ?", class_id)
        for base in (bases or "").split("; "):
            base_name = base.partition("<")[0].rpartition(separator)[2].strip()
            found = reader.column(
                "SELECT id FROM symbols WHERE name = ? AND bases NOT NULL ORDER BY path != ? LIMIT 1", base_name, path
            )
            if members := _symbols(reader, f"{base_name}{separator}{member}", separator):
                return [target._replace(note=f"{owner} inherits {member} from {base_name}.") for target in members]
            pending += [base_id for base_id in found if base_id not in seen]
    return []


def _class_attribute(reader: Reader, name: str) -> list[Target]:
    """A constant or a private method of a public class, such as `tf.image.ResizeMethod.BILINEAR`."""
    owner, _, member = name.rpartition(".")
    classes = sorted(_public_suffix(reader, owner))[:1] if owner else []
    qualified = [
        found
        for t in classes
        for found in reader.column("SELECT qualified_name FROM symbols WHERE id = ?", t.symbol_id)
    ]
    return [
        target
        for cls in qualified
        for target in _symbols(reader, f"{cls}.{member}", ".")
        if target.name.startswith(cls)
    ]


def _files(reader: Reader, name: str) -> list[Target]:
    """A file by its name or the end of its path, or by a longer path such as a traceback's."""
    wanted, _, line = name.lower().rpartition(":") if name.rpartition(":")[2].isdecimal() else (name.lower(), "", "")
    targets = []
    for path in reader.column("SELECT path FROM files WHERE _stem = ?", wanted.rpartition("/")[2].partition(".")[0]):
        own = "/" + (path if wanted.endswith(FILE_SUFFIXES) else path.rpartition(".")[0]).lower()
        if own.endswith("/" + wanted.lstrip("./")) or wanted.endswith(own):
            inside = reader.column(
                """
                SELECT id FROM symbols WHERE path = ?1 AND (kind = 'module' OR ?2 BETWEEN line AND end_line)
                  AND kind != 'namespace' ORDER BY line DESC LIMIT 1
                """,
                path,
                int(line[:9] or 0),
            )
            demerit = UNLISTED + path.startswith(STALE_KERAS) * STALE_COPY + ("/core/" not in path)
            targets.append(
                Target(demerit, path, "symbol", inside[0], inside[0]) if inside else Target(demerit, path, "file")
            )
    return targets
