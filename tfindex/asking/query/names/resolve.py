"""Decides what a typed name means: an op, a public name, a symbol in either language, a place, or a setting."""

from tfindex.asking.query.names.spelling import VARIABLES, is_path, operator_method, plain_name
from tfindex.asking.query.names.targets import (
    OLD_NAME,
    OP,
    OTHER_CASE,
    Target,
    penalize_case_mismatch,
    public_suffix,
    public_target,
    symbols_named,
)
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FIRST_CPP_ID

MAX_PARTS = 12
FAMILIAR, NOT_LOADED = 8, 20  # Penalties.
LITE_PREFIXES = ("BuiltinOperator_", "BuiltinOperator.", "tfl.")


def resolve(reader: Reader, typed: str) -> list[Target]:
    """Everything that the name can mean, the likeliest first, each definition once."""
    if method := operator_method(typed):
        return public_target(reader, f"tf.Tensor.{method}", f"On a tensor, {typed.strip()} calls {method}.")
    found = _candidates(reader, name := plain_name(typed))
    targets = _ordered([target for target in found if not _is_another_cpp_name(target)], name)
    if found and not targets and "::" in name:
        targets = _member(reader, name, "::")
    return sorted(targets, key=lambda target: target.kind != "symbol") if typed.rstrip().endswith(">") else targets


def _is_another_cpp_name(target: Target) -> bool:
    """`Status::OK` and `Status::ok` are two functions, so another letter case is only a suggestion."""
    return target.other_case and target.kind == "symbol" and (target.symbol_id or 0) >= FIRST_CPP_ID


def _ordered(targets: list[Target], name: str) -> list[Target]:
    """A name in its exact case wins, but for a minor or private thing that a lower-case word happens to spell."""
    has_public = any(target.kind == "public" and target.penalty < OLD_NAME for target in targets)

    def order(target: Target) -> tuple[bool, int, int, str]:
        is_coincidence = name.islower() and (target.minor or (has_public and target.kind == "symbol"))
        penalty = target.penalty
        if is_coincidence and target.kind == "public":
            penalty += 2 * OTHER_CASE
        return target.other_case or is_coincidence, penalty, len(target.name), target.name

    best: dict[object, Target] = {}
    for target in sorted(targets, key=order):
        best.setdefault(target.entry or target.symbol_id or (target.kind, target.name), target)
    return list(best.values())


def _candidates(reader: Reader, name: str) -> list[Target]:
    if name.lower().startswith("tf.") and (found := _full_name(reader, name)):
        return found
    if is_path(name):
        return _places(reader, name)
    if "::" in name:
        return symbols_named(reader, name, "::") or _member(reader, name, "::")
    if name.lower().startswith("tf."):
        inner = name[3:] if name.startswith("tf.keras.src.") else "tensorflow" + name[2:]
        return symbols_named(reader, inner, ".") or _member(reader, name, ".")
    return (
        _of_a_variable(reader, name)
        or _partial_name(reader, name)
        or _places(reader, name)
        or _member(reader, name, ".")
    )


def _of_a_variable(reader: Reader, name: str) -> list[Target]:
    """In `history.history`, the owner is a variable that is named after its public class."""
    owner, _, member = name.partition(".")
    if not (owner.islower() and member.isidentifier()) or any(not t.other_case for t in public_suffix(reader, name)):
        return []
    from tfindex.asking.query.names.members import member_of

    named = [target for target in sorted(public_suffix(reader, VARIABLES.get(owner, owner))) if target.other_case]
    classes = [target for target in named if ".compat." not in target.name or owner in VARIABLES]
    for cls in classes[:1]:
        taken = f"{owner} is read as a {cls.name}."
        found = public_target(reader, f"{cls.name}.{member}") or member_of(reader, cls, cls.name, member)
        return [target._replace(note=" ".join(filter(None, [taken, target.note]))) for target in found]
    return []


def _full_name(reader: Reader, name: str) -> list[Target]:
    if exact := public_target(reader, name):
        return exact
    from tfindex.asking.query.names.renames import renamed

    return (
        renamed(reader, name, any_case=False)
        or [target for target in public_suffix(reader, name) if len(target.name) == len(name)]
        or renamed(reader, name, any_case=True)
    )


def _partial_name(reader: Reader, name: str) -> list[Target]:
    bare = name.removeprefix("Flex") if name[4:5].isupper() else name  # How a Lite model names a TensorFlow op.
    ops = reader.rows("SELECT name, in_runtime FROM ops WHERE _folded = ?", bare.lower())
    is_a_class = ops and reader.row("SELECT 1 FROM api_names WHERE name = ? AND kind = 'class'", f"tf.{name}")
    penalty = OP + NOT_LOADED if is_a_class else OP  # `Variable` and `TensorArray` are classes to most people.
    targets = [
        penalize_case_mismatch(Target(penalty + NOT_LOADED * (live == 0), op, "op"), op, bare) for op, live in ops
    ]
    targets += [target for target in public_suffix(reader, name) if not (ops and ".raw_ops." in target.name)]
    targets += symbols_named(reader, name, ".")
    targets += symbols_named(reader, name.replace(".", "::"), "::") if "." in name else []
    targets += _other_kinds(reader, name)
    if reader.has_name(old := f"tf.compat.v1.{name}"):  # Old tutorials call it `tf.` and this name.
        targets += [one._replace(penalty=FAMILIAR) for one in _current_name(reader, old)]
    if not any(target.penalty < OLD_NAME and not target.note for target in targets):
        from tfindex.asking.query.names.renames import renamed_tail

        targets += [target._replace(penalty=OLD_NAME) for target in renamed_tail(reader, name)]
    return targets


def _current_name(reader: Reader, old: str) -> list[Target]:
    entry = next(target.entry for target in public_target(reader, old))
    current = reader.canonical_name(entry or 0) or old
    return [] if ".compat." in current else public_target(reader, current)


def _other_kinds(reader: Reader, name: str) -> list[Target]:
    prefix = next((prefix for prefix in LITE_PREFIXES if name.startswith(prefix)), "")
    lite_name = name.removeprefix(prefix)
    rows = reader.rows(
        """
        SELECT name, 'lite_op' FROM lite_ops WHERE name IN (?1, ?3)
        UNION SELECT name, 'setting' FROM settings WHERE name = ?2
        """,
        lite_name,
        name,
        lite_name.upper() if prefix else name,
    )
    return [Target(OLD_NAME - 4, found, kind) for found, kind in rows]


def _places(reader: Reader, name: str) -> list[Target]:
    from tfindex.asking.query.names.places import targets_at

    return targets_at(reader, name)


def _member(reader: Reader, name: str, separator: str) -> list[Target]:
    from tfindex.asking.query.names.members import member_of

    owner, _, member = name.rpartition(separator)
    owners = _ordered(_candidates(reader, owner), owner) if owner and name.count(separator) < MAX_PARTS else []
    return next(filter(None, (member_of(reader, one, owner, member) for one in owners[:3] if not one.other_case)), [])
