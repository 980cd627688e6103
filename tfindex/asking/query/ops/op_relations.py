"""The ops that a name has to do with."""

from tfindex.asking.query.names.targets import Target
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FIRST_CPP_ID

MAX_SHARED = 4  # A class or a function that serves more ops than this stands for none of them.


def relations_of(reader: Reader, target: Target) -> dict[str, list[str]]:
    related = {"gradient_of": reader.column("SELECT DISTINCT op FROM gradients WHERE symbol_id = ?", target.symbol_id)}
    if (target.symbol_id or 0) >= FIRST_CPP_ID:
        related["implements"] = reader.column(
            """
            SELECT op FROM kernels WHERE class_id = ?1 OR method_id = ?1 OR logic_id = ?1 OR functor_id = ?1
            GROUP BY op ORDER BY op GLOB '_*', max(in_runtime) DESC,
                                 (SELECT count(*) FROM _entry_ops WHERE _entry_ops.op = kernels.op) DESC, op
            """,
            target.symbol_id,
        )
        related["shape_function_of"] = reader.column(
            "SELECT name FROM ops WHERE shape_function_id = ?", target.symbol_id
        )
    return {relation: ops for relation, ops in related.items() if ops}


def primary_op(reader: Reader, target: Target, related: dict[str, list[str]]) -> str | None:
    """The one op that the target is, runs, implements or differentiates."""
    if target.kind == "op":
        return target.name
    for relation in ("gradient_of", "implements"):
        if relation in related:
            return related[relation][0] if len(related[relation]) <= MAX_SHARED else None
    return next(
        iter(reader.column("SELECT op FROM _entry_ops WHERE entry = ? AND rank = 1 AND works", target.entry)), None
    )


def other_forms(reader: Reader, entry: int | None, op: str) -> list[str]:
    """The ops that a function returns the result of in place of `op`, when it is given other arguments."""
    forms = reader.column("SELECT op FROM _forms WHERE entry = ?", entry)
    return [form for form in forms if form != op]


def file_relations(reader: Reader, path: str) -> dict[str, list[str]]:
    related = {
        "wraps": reader.column(
            "SELECT op FROM symbols CROSS JOIN wrappers ON id = symbol_id WHERE path = ? ORDER BY 1", path
        ),
        "has_gradients_of": reader.column("SELECT DISTINCT op FROM gradients WHERE path = ?", path),
    }
    if not path.endswith(".py"):
        related["declares"] = reader.column("SELECT name FROM ops WHERE path = ?", path)
        related["has_kernels_of"] = reader.column(
            "SELECT DISTINCT op FROM kernels WHERE path = ?1 OR method_path = ?1 ORDER BY 1", path
        )
    return {relation: ops for relation, ops in related.items() if ops}
