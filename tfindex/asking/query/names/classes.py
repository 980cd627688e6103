"""The classes that a public Python class is made of."""

from tfindex.asking.query.names.family import REACHED, with_bases
from tfindex.asking.query.reader import Reader


def lineage_of(reader: Reader, public_name: str) -> list[int]:
    """The class and its bases, the nearest first. Empty for a name that is no class."""
    own = reader.column("SELECT symbol_id FROM api_names WHERE name = ? AND kind = 'class' AND symbol_id", public_name)
    return own and with_bases(reader, own)


def is_fully_known(reader: Reader, lineage: list[int]) -> bool:
    """Whether its members are all in the index: no base is from elsewhere, and none makes members up on demand."""
    rows = reader.rows(
        """
        SELECT symbols.bases, (SELECT count(*) FROM bases WHERE symbol_id = symbols.id), kind,
               EXISTS (SELECT 1 FROM symbols AS member
                       WHERE member.name = '__getattr__' AND member.parent_id = symbols.id)
        FROM symbols WHERE id IN (SELECT value FROM json_each(?))
        """,
        str(lineage),
    )
    return all(
        kind == "class"
        and not is_open
        and found >= len([b for b in (written or "").split("; ") if b not in ("", "object")])
        for written, found, kind, is_open in rows
    )


def has_member(reader: Reader, lineage: list[int], member: str, in_subclasses: bool = True) -> bool:
    """Subclasses count too, since a constructor may return one."""
    below = reader.column(REACHED.format(relation="bases", start="base_id", to="symbol_id"), str(lineage[:1]))
    query = "SELECT 1 FROM symbols WHERE name = ? AND parent_id IN (SELECT value FROM json_each(?))"
    return reader.row(query, member, str(lineage + below if in_subclasses else lineage)) is not None
