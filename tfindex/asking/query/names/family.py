"""A symbol's members, bases, subclasses and overrides, and the other symbols that are the same thing."""

import json

from tfindex.asking.query.answers import Family, Symbol
from tfindex.asking.query.names.targets import Target, folder_penalty
from tfindex.asking.query.reader import Reader

CLASS_KINDS = ("class", "struct", "enum")
LONG_DOCSTRING = 1000
MANY_SUBCLASSES = 20  # What such a base has, as `Layer` has, says nothing of one class.
# From the symbols in ?1, along a relation from one column to the other.
REACHED = """
    WITH RECURSIVE reached(id, depth) AS (
        SELECT value, 0 FROM json_each(?1)
        UNION SELECT {to}, depth + 1 FROM reached JOIN {relation} ON {start} = id WHERE depth < 30)
    SELECT id FROM reached WHERE depth GROUP BY id ORDER BY min(depth), id
"""


def overloads_and_declarations(reader: Reader, target: Target) -> list[int]:
    """The symbol with its overloads and declarations, and whatever else has its whole name."""
    if target.pinned or target.symbol_id is None:
        return [target.symbol_id] if target.symbol_id else []
    return reader.column(
        """
        SELECT other.id FROM symbols AS own JOIN symbols AS other USING (name, qualified_name)
        WHERE own.id = ? AND other.kind NOT IN ('using', 'namespace')
          AND (own.kind = 'module') = (other.kind = 'module')
        """,
        target.symbol_id,
    )


def with_bases(reader: Reader, classes: list[int]) -> list[int]:
    """The classes, and then all that they derive from, the nearest first."""
    return classes + reader.column(REACHED.format(relation="bases", start="symbol_id", to="base_id"), str(classes))


def with_subclasses(reader: Reader, classes: list[int]) -> list[int]:
    return classes + reader.column(REACHED.format(relation="bases", start="base_id", to="symbol_id"), str(classes))


def family_of(reader: Reader, symbol_id: int, kind: str, kin: list[int]) -> Family | None:
    relation = "bases" if kind in CLASS_KINDS else "overrides" if kind in ("method", "property") else None
    if relation is None:
        return None
    ids = json.dumps([symbol_id] if relation == "bases" else kin)
    above = reader.column(REACHED.format(relation=relation, start="symbol_id", to="base_id"), ids)
    below = reader.column(REACHED.format(relation=relation, start="base_id", to="symbol_id"), ids)
    members = _members(reader, [symbol_id, *above]) if relation == "bases" else []
    derived = sorted(reader.symbols(below), key=_remoteness)
    return Family(members=reader.symbols(members), bases=reader.symbols(above), derived=derived)


def _members(reader: Reader, classes: list[int]) -> list[int]:
    """Own and inherited, the public first. A Python method with a long docstring is one that people call."""
    rows = reader.rows(
        """
        SELECT coalesce(member.definition_id, member.id), member.name, own.id
        FROM json_each(?) AS wanted CROSS JOIN symbols AS own ON own.id = wanted.value
             JOIN symbols AS member ON member.path = own.path LEFT JOIN docstrings ON symbol_id = member.id
        WHERE member.parent_id = own.id AND member.line BETWEEN own.line AND own.end_line AND member.kind != 'using'
        ORDER BY member.name GLOB '[_~]*', member.kind != 'method',
                 wanted.key > 0 AND EXISTS (SELECT 1 FROM bases WHERE base_id = own.id LIMIT 1 OFFSET ?),
                 CASE member.language WHEN 'python' THEN -coalesce(length(text), 0) / ? ELSE 0 END,
                 wanted.key, member.id
        """,
        str(classes),
        MANY_SUBCLASSES,
        LONG_DOCSTRING,
    )
    nearest: dict[str, int] = {}
    for _, name, owner in rows:
        nearest[name] = min(nearest.get(name, len(classes)), classes.index(owner))
    return [member for member, name, owner in rows if classes.index(owner) == nearest[name]]


def _remoteness(symbol: Symbol) -> tuple[int, bool, bool]:
    path = symbol.location.path if symbol.location else ""
    return folder_penalty(path), not symbol.name.startswith("tf."), not path.startswith("tensorflow/core/")
