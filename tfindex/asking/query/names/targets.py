"""One thing that a typed name can mean, and the look-ups that find such things by their own names."""

from typing import NamedTuple

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.reader import Reader
from tfindex.common.format import STALE_KERAS

# Penalties, on the scale of `api_names._preference`. The candidate with the fewest is the answer.
OP, OTHER_CASE, OLD_NAME, UNLISTED, WHOLE_NAME = -8, 25, 34, 50, -12
NICKNAME = 12  # The lower-case name by which Keras looks a class up. A current function comes before it.
KIND_PENALTIES = {"class": 0, "struct": 1, "module": 2, "function": 3, "namespace": 4, "macro": 5, "binding": 5}
KIND_PENALTIES |= {"enum": 6, "method": 8, "alias": 9, "field": 14, "attribute": 14, "using": 25}
OTHER_KINDS = 10
FOLDER_PENALTIES = {
    STALE_KERAS: 30,
    "tf_keras/": 7,
    "keras/src/testing/": 7,
    "tensorflow/lite/": 7,
    "tensorflow/core/graph/testlib": 7,
    "tensorflow/c/experimental/": 10,
    "tensorflow/cc/experimental/": 10,
    "tensorflow/compiler/mlir/lite/": 8,
    **{f"keras/src/backend/{name}/": 7 for name in ("jax", "torch", "numpy", "openvino")},
}
# People who write all in lower case seldom mean one of these, if a function or a class has the name in another case.
MINOR_KINDS = frozenset(
    {"module", "namespace", "field", "attribute", "variable", "constant", "enumerator", "using", "method"}
)
MAX_CANDIDATES = 60


class Target(NamedTuple):
    penalty: int
    name: str
    kind: str  # op, public, symbol, file, lite_op or setting.
    symbol_id: int | None = None
    entry: int | None = None  # Its key in `_entry_ops`.
    note: str | None = None
    other_case: bool = False
    minor: bool = False
    remote: bool = False  # In one of the folders of FOLDER_PENALTIES.
    pinned: bool = False  # Named by its place, so its overloads and namesakes are not meant.
    renamed_from: str | None = None
    written_at: tuple[str, int] | None = None  # The line by which an op, or a file that is absent, was named.


def describe(reader: Reader, target: Target) -> Symbol:
    if target.kind == "op":
        summary, path, line, end_line = reader.row(
            "SELECT summary, path, line, _end_line FROM ops WHERE name = ?", target.name
        )
        return Symbol(target.name, "op", "cpp", reader.place(path, line), summary=summary, end_line=end_line)
    if target.kind == "public":
        return reader.public_symbol(target.name)
    if target.kind in ("lite_op", "setting"):
        path, line = reader.row(f"SELECT path, line FROM {target.kind}s WHERE name = ?", target.name)
        return Symbol(
            target.name, target.kind, "python" if (path or "").endswith(".py") else "cpp", reader.place(path, line)
        )
    if symbol := reader.symbol(target.symbol_id):
        return symbol
    from tfindex.asking.query.other_files import on_this_machine

    path, line = target.written_at or (target.name, None)
    return Symbol(target.name, "file", "cpp", reader.file_place(path, line) or on_this_machine(reader, path, line or 1))


def folder_penalty(path: str) -> int:
    return next((penalty for folder, penalty in FOLDER_PENALTIES.items() if path.startswith(folder)), 0)


def public_target(reader: Reader, name: str, note: str | None = None) -> list[Target]:
    rows = reader.rows("SELECT symbol_id, _entry FROM api_names WHERE name = ?", name)
    return [Target(0, name, "public", symbol_id, entry, note) for symbol_id, entry in rows]


def symbol_target(reader: Reader, symbol_id: int, penalty: int = UNLISTED, note: str | None = None) -> Target:
    """A declaration stands for its definition."""
    name, defined = reader.row(
        "SELECT qualified_name, coalesce(definition_id, id) FROM symbols WHERE id = ?", symbol_id
    )
    return Target(penalty, name, "symbol", defined, defined, note)


def penalize_case_mismatch(target: Target, spelling: str, typed: str) -> Target:
    if spelling.endswith(typed):
        return target
    note = f"The exact spelling of {typed} is {spelling[-len(typed) :]}."
    return target._replace(penalty=target.penalty + OTHER_CASE, note=note, other_case=True)


def public_suffix(reader: Reader, name: str) -> list[Target]:
    rows = reader.rows(
        """
        SELECT _preference, name, symbol_id, _entry, kind FROM api_names
        WHERE _tail = ?1 AND lower(substr('.' || name, -length(?2))) = lower(?2)
        ORDER BY substr('.' || name, -length(?2)) != ?2, _preference LIMIT ?3
        """,
        name.rpartition(".")[2].lower(),
        "." + name,
        MAX_CANDIDATES,
    )
    targets = []
    for penalty, full, symbol_id, entry, kind in rows:
        is_nickname = kind == "class" and full.rpartition(".")[2].islower() and full.count(".") > 1
        is_minor = kind == "module" and full.count(".") > 1 and ".keras." not in full
        target = Target(penalty + NICKNAME * is_nickname, full, "public", symbol_id, entry, minor=is_minor)
        targets.append(penalize_case_mismatch(target, full, name))
    return targets


def symbols_named(reader: Reader, name: str, separator: str) -> list[Target]:
    """By the end of their qualified names. Of many namesakes, those in headers and the long ones are kept."""
    rows = reader.rows(
        """
        SELECT coalesce(definition_id, id), qualified_name, kind, path, declaration AND definition_id IS NULL,
               (SELECT count(*) FROM (SELECT 1 FROM _refs WHERE symbol_id = coalesce(definition_id, id) LIMIT 100))
        FROM (SELECT * FROM symbols
              WHERE _folded = ?1
                AND (lower(?2) = ?1 OR lower(substr(?3 || qualified_name, -length(?3 || ?2))) = lower(?3 || ?2))
              ORDER BY qualified_name != ?2, substr(qualified_name, -length(?2)) != ?2,
                       kind NOT IN ('class', 'struct', 'function', 'module'), kind IN ('using', 'field', 'attribute'),
                       path NOT GLOB '*.h', end_line - line DESC
              LIMIT ?4)
        """,
        name.rpartition(separator)[2].lower(),
        name,
        separator,
        MAX_CANDIDATES,
    )
    targets = []
    for symbol_id, qualified, kind, path, has_no_body, uses in rows:
        penalty = UNLISTED + KIND_PENALTIES.get(kind, OTHER_KINDS) + 2 * has_no_body + folder_penalty(path)
        penalty += (
            WHOLE_NAME * (qualified == name and separator in name) - (uses > 0) - (uses >= 10) - 2 * (uses >= 100)
        )
        if kind == "class" and reader.row("SELECT 1 FROM kernels WHERE class_id = ? AND device = 'CPU'", symbol_id):
            penalty -= 2  # Rather than XLA's class of the same name.
        target = Target(penalty, qualified, "symbol", symbol_id, symbol_id, minor=kind in MINOR_KINDS)
        target = target._replace(remote=folder_penalty(path) > 0)
        targets.append(penalize_case_mismatch(target, qualified, name))
    return targets
