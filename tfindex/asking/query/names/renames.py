"""The renames that the installation itself tells of: in its upgrade tool, in `compat.v1` and in its notices."""

import re

from tfindex.asking.query.names.spelling import V1_PREFIX
from tfindex.asking.query.names.targets import Target, public_target
from tfindex.asking.query.reader import Reader
from tfindex.common.porting.facts import under_tf


def renamed(reader: Reader, name: str, any_case: bool) -> list[Target]:
    """The name may also be a member of something renamed: `tf.Session.run`, `tf.gfile.GFile.read`."""
    parts = name.split(".")
    for length in range(len(parts), 1, -1):
        old, rest = ".".join(parts[:length]), "".join("." + part for part in parts[length:])
        for spelling, new in reader.rows("SELECT old, new FROM renames WHERE _tail = ?", parts[length - 1].lower()):
            is_meant = spelling == old or (any_case and spelling.lower() == old.lower())
            if is_meant and (found := _targets_of_rename(reader, spelling + rest, new + rest)):
                return found
    if not any_case:
        return _targets_of_rename(reader, name, V1_PREFIX + name[3:]) or _from_compat(reader, name)
    in_compat = reader.column(
        "SELECT name FROM api_names WHERE _tail = ? AND lower(name) = ?",
        parts[-1].lower(),
        V1_PREFIX + name[3:].lower(),
    )
    return [target for new in in_compat for target in _targets_of_rename(reader, "tf." + new[len(V1_PREFIX) :], new)]


def renamed_tail(reader: Reader, name: str) -> list[Target]:
    olds = reader.column("SELECT old FROM renames WHERE _tail = ?", name.rpartition(".")[2].lower())
    return [target for old in olds if old.endswith("." + name) for target in renamed(reader, old, any_case=False)]


def _targets_of_rename(reader: Reader, old: str, new: str) -> list[Target]:
    if not reader.has_name(new):
        return []
    if not new.startswith(V1_PREFIX):
        note = f"{old} was renamed to {new}."
    else:
        note = f"{old} was removed in TensorFlow 2. The old API still has it as {new}."
        note += f" In new code, use {successor}." if (successor := successor_of(reader, new)) else ""
    return [target._replace(renamed_from=old) for target in public_target(reader, new, note)]


def _from_compat(reader: Reader, name: str) -> list[Target]:
    """`tf.compat.v1.x` in a version from before `compat`, or whose tree does not spell it out."""
    bare = re.sub(r"^tf\.compat\.v[12]\.", "tf.", name)
    return public_target(reader, bare, f"This TensorFlow has no {name}, but it has {bare}.") if bare != name else []


def successor_of(reader: Reader, name: str) -> str | None:
    """A current name of the same definition, else one that its deprecation notice or migration guide gives."""
    entry, advice, doc = reader.row(
        "SELECT _entry, deprecation, text FROM api_names LEFT JOIN docstrings USING (symbol_id) WHERE name = ?", name
    )
    guide = re.search(r"(?s)@compatibility\(TF2\)(.{0,600})", doc or "")
    advised = re.findall(r"\b(?:tf|keras)\.[\w.]*\w", advice or "")
    advised += re.findall(
        r"(?:[Uu]se|switch to|using|equivalent to|replaced by)\s+\[?`(tf\.[\w.]*\w)", guide[1] if guide else ""
    )
    candidates = [reader.canonical_name(entry) or "", *map(under_tf, advised)]
    current = (c for c in candidates if ".compat." not in c and c != name)
    return next(
        (c for c in current if reader.row("SELECT 1 FROM api_names WHERE name = ? AND unusable IS NULL", c)), None
    )
