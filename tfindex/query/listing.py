"""`list`: reference tables of a namespace, a class or the ops. Also the names for shell completion."""

import re
from dataclasses import dataclass, field

from tfindex.errors import TfindexError
from tfindex.query.kernels import MAIN_DEVICES, Kernels
from tfindex.query.lookup import Lookup, look_up
from tfindex.query.ops import read_op, signature_of
from tfindex.query.reader import Reader
from tfindex.query.spelling import device_name, dtype_name, storable

MAX_COMPLETIONS = 500
AFTER_ANY_NAME = "\U0010ffff"


@dataclass
class Member:
    name: str
    kind: str
    signature: str | None
    summary: str | None
    deprecated: bool


@dataclass
class ListedOp:
    name: str
    category: str | None
    signature: str
    devices: list[str]
    summary: str | None


@dataclass
class Listing(Lookup):
    members: list[Member] = field(default_factory=list)
    ops: list[ListedOp] = field(default_factory=list)


def listing(
    reader: Reader, namespace: str | None, ops: bool, category: str | None, device: str | None, dtype: str | None
) -> Listing:
    device, dtype, category = device_name(device), dtype_name(dtype), _category(reader, category)
    answer = Listing(namespace or "tf")
    is_filtered = bool(category or device or dtype)
    if namespace is None and (ops or is_filtered):
        names = reader.column("SELECT name FROM ops WHERE in_runtime IS NOT 0 AND name NOT GLOB '_*'")
        answer.ops = _ops(reader, names, category, device, dtype)
    elif target := look_up(reader, answer):
        members = (
            _public_members(reader, target.name) if target.kind == "public" else _members(reader, target.symbol_id)
        )
        if ops or is_filtered:
            listed = _ops(reader, list({op for _, op in members if op}), category, device, dtype)
            answer.ops = listed if ops else []
            members = [] if ops else [(member, op) for member, op in members if op in {kept.name for kept in listed}]
        answer.members = [member for member, _ in members]
    else:
        return answer
    answer.found = bool(answer.members or answer.ops)
    if not answer.found:
        answer.notes.append("Nothing fits those filters." if is_filtered else f"{answer.query} has no members to list.")
    answer.warnings = reader.warnings()
    return answer


def _category(reader: Reader, typed: str | None) -> str | None:
    if typed is None:
        return None
    known = reader.column(
        "SELECT DISTINCT category FROM ops WHERE category NOT NULL AND in_runtime IS NOT 0 ORDER BY 1"
    )
    wanted = re.sub(r"[\s_-]|ops$", "", typed.lower())
    for category in known:
        if category.replace("_", "") == wanted:
            return str(category)
    raise TfindexError(f"{typed!r} is not a category of ops. Use one of: {', '.join(known)}.")


def _public_members(reader: Reader, owner: str) -> list[tuple[Member, str | None]]:
    """Each with the op that does its work."""
    rows = reader.rows(
        """
        SELECT api_names.name, api_names.kind, signature, summary, deprecated, op
        FROM api_names LEFT JOIN symbols ON id = api_names.symbol_id LEFT JOIN docstrings USING (symbol_id)
             LEFT JOIN _entry_ops ON entry = _entry AND rank = 1
        WHERE api_names.name > ?1 || '.' AND api_names.name < ?1 || '/'
          AND NOT instr(substr(api_names.name, length(?1) + 2), '.')
        ORDER BY _tail GLOB '_*', _tail
        """,
        owner,
    )
    return [(_member(name, kind, signature, summary, old), op) for name, kind, signature, summary, old, op in rows]


def _members(reader: Reader, owner_id: int | None) -> list[tuple[Member, str | None]]:
    """Of a module or class that has no public name."""
    rows = reader.rows(
        """
        SELECT member.qualified_name, member.kind, member.signature, summary,
               coalesce((SELECT op FROM wrappers WHERE wrappers.symbol_id = member.id),
                        (SELECT op FROM _entry_ops WHERE entry = member.id AND rank = 1))
        FROM symbols AS owner JOIN symbols AS member USING (path) LEFT JOIN docstrings ON symbol_id = member.id
        WHERE owner.id = ? AND member.line BETWEEN owner.line AND owner.end_line
          AND member.qualified_name IN (owner.qualified_name || '.' || member.name,
                                        owner.qualified_name || '::' || member.name)
        """,
        owner_id,
    )
    return [(_member(name, kind, signature, summary, False), op) for name, kind, signature, summary, op in rows]


def _member(name: str, kind: str, signature: str | None, summary: str | None, deprecated: bool) -> Member:
    parameters = signature[signature.find("(") :] if signature and kind in ("function", "method", "class") else None
    return Member(name, kind, parameters, summary, bool(deprecated))


def _ops(
    reader: Reader, names: list[str], category: str | None, device: str | None, dtype: str | None
) -> list[ListedOp]:
    listed = []
    for op in (read_op(reader, name) for name in names):
        if category in (None, op.category):
            kernels = Kernels(reader, op)
            devices = [name for name in MAIN_DEVICES if kernels.accepting(name, dtype)]
            if kernels.accepting(device, dtype) if device else devices or not dtype:
                listed.append(ListedOp(op.name, op.category, signature_of(op), devices, op.summary))
    return sorted(listed, key=lambda op: (op.category is None, op.category or "", op.name))


def completions(reader: Reader, prefix: str) -> list[str]:
    """Ops, kernel classes, and public names up to their next dot."""
    if prefix.startswith("keras."):
        return [name.removeprefix("tf.") for name in completions(reader, "tf." + prefix)]
    return reader.column(
        """
        SELECT name FROM api_names WHERE name BETWEEN ?1 AND ?2 AND NOT instr(substr(name, length(?1) + 1), '.')
        UNION SELECT name FROM ops WHERE name BETWEEN ?1 AND ?2
        UNION SELECT name FROM symbols WHERE name BETWEEN ?1 AND ?2 AND length(?1) > 2
                                         AND id IN (SELECT class_id FROM kernels) LIMIT ?3
        """,
        storable(prefix),
        storable(prefix) + AFTER_ANY_NAME,
        MAX_COMPLETIONS,
    )
