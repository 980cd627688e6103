"""A member that its owner does not define itself: it inherits it, imports it, or leaves it to its subclasses."""

from tfindex.asking.query.names.targets import UNLISTED, Target, folder_penalty, symbol_target, symbols_named
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FILE_SHIFT, ROLES

MAX_CLASSES = 200
UPWARDS = "SELECT base_id FROM bases WHERE symbol_id = ?", "{} inherits {} from {}."
# The subclass that most code names is the one that people's objects have.
MOST_USED_FIRST = "ORDER BY (SELECT count(*) FROM _refs WHERE _refs.symbol_id = bases.symbol_id) DESC"
DOWNWARDS = (
    f"SELECT symbol_id FROM bases WHERE base_id = ? {MOST_USED_FIRST}",
    "{} itself has no {}. Its subclass {} has.",
)


def member_of(reader: Reader, owner: Target, typed_owner: str, member: str) -> list[Target]:
    row = reader.row("SELECT kind, path FROM symbols WHERE id = ?", owner.symbol_id)
    if row is None or owner.symbol_id is None:
        return []
    if row[0] == "module":
        return [] if owner.kind == "public" else _imported(reader, row[1], member)
    for query, wording in (UPWARDS, DOWNWARDS):
        classes = [owner.symbol_id]
        for cls in classes:
            if found := _own(reader, cls, member):
                holder = found[0].name.replace("::", ".").split(".")[-2]
                note = None if cls == owner.symbol_id else wording.format(typed_owner, member, holder)
                return [one._replace(note=note) for one in found]
            if len(classes) < MAX_CLASSES:
                following = classes.index(cls) + 1 if query == DOWNWARDS[0] else len(classes)
                classes[following:following] = [other for other in reader.column(query, cls) if other not in classes]
    return []


def _own(reader: Reader, cls: int, member: str) -> list[Target]:
    found = reader.rows(
        "SELECT id, path FROM symbols WHERE name = ? AND parent_id = ? AND kind != 'using'", member, cls
    )
    return [symbol_target(reader, symbol_id, UNLISTED + folder_penalty(path)) for symbol_id, path in found]


def _imported(reader: Reader, path: str, member: str) -> list[Target]:
    imports = reader.rows(
        f"""
        SELECT symbols.id, name, kind, qualified_name
        FROM files JOIN _refs ON place BETWEEN _id << {FILE_SHIFT} AND (_id + 1) << {FILE_SHIFT}
             JOIN symbols ON symbols.id = symbol_id
        WHERE files.path = ? AND role = {ROLES.index("import")}
        """,
        path,
    )
    modules = {qualified for _, _, kind, qualified in imports if kind == "module"}
    named = [symbol_target(reader, symbol_id) for symbol_id, name, _, _ in imports if name == member]
    return named or [one for one in symbols_named(reader, member, ".") if one.name.rpartition(".")[0] in modules]
