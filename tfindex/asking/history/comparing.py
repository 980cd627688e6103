"""`diff` of two releases from the history alone. It counts definitions: an alias or an inherited member is no more."""

import os
from collections.abc import Iterator

from tfindex.asking.query.commands.diff import SECTIONS, Change, Diff, summary_of
from tfindex.common.cache.places import is_built
from tfindex.common.errors import TfindexError
from tfindex.common.history.names import OPS, NameHistory, NameRecord, names_of
from tfindex.common.history.releases import Release, release_in
from tfindex.common.history.twins import entry_in

KNOWN_SECTIONS = ("names", "members", "contrib", "ops", "deprecations", "signatures", "attrs")
COUNTED_KINDS = {"function": "names", "class": "names", "method": "members", "property": "members", "op": "ops"}
NEED_INDEXES = "Kernels, gradients and the types of ops' inputs are compared only when both releases have an index."


def releases_to_compare(old: str, new: str) -> tuple[Release, Release] | None:
    """None if indexes are to be compared: one is named by its path, or both versions have one."""
    if (is_built(old) and is_built(new)) or os.path.exists(old) or os.path.exists(new):
        return None
    before, after = release_in(old), release_in(new)
    if before and old == new:
        raise TfindexError(f"Both are {old}. Give two releases, as in `tfindex diff 1.15 {before.name}`.")
    return (before, after) if before and after and before != after else None


def compare_releases(old: Release, new: Release) -> Diff:
    if old.package != new.package:
        raise TfindexError(f"{old.package} and {new.package} are different packages. Give two releases of one.")
    names = names_of(old.package)
    before, after = _definitions(names, old), _definitions(names, new)
    changes, matched = list[Change](), set[str]()
    for entry, spellings in before.items():
        if successor := _counterpart(spellings, new):
            matched.add(successor.name)
            changes += _differences(entry, successor)
        elif _is_counted(entry, new):
            changes.append(Change(_section(entry), "removed", _shown(entry), entry.kind, None))
    for entry, spellings in after.items():
        if entry.name not in matched and not _counterpart(spellings, old) and _is_counted(entry, old):
            changes.append(Change(_section(entry), "added", _shown(entry), None, entry.kind))
    order = list(SECTIONS)
    changes.sort(key=lambda change: (order.index(change.section), change.name))
    unknown = [section for section in SECTIONS if section not in KNOWN_SECTIONS]
    return Diff(old.name, new.name, summary_of(changes), changes, [NEED_INDEXES], unknown, old.package)


def _definitions(names: NameHistory, release: Release) -> dict[NameRecord, list[str]]:
    """Each with all of its stated names, but for those that are kept only for old code."""
    entries = [entry for entry in names.every_entry(release.bit) if ".compat.v" not in entry.name]
    spellings = {entry.name: [entry.name] for entry in entries if ".raw_ops." not in entry.name}
    for alias in (entry for entry in entries if entry.kind == "alias" and entry.like in spellings):
        spellings[alias.like].append(alias.name)
    return {e: spellings[e.name] for e in entries if e.kind in COUNTED_KINDS and e.name in spellings}


def _counterpart(spellings: list[str], release: Release) -> NameRecord | None:
    return next(filter(None, (entry_in(name, release.bit) for name in spellings)), None)


def _is_counted(entry: NameRecord, other: Release) -> bool:
    """The members of a class that came or went as a whole are not."""
    return COUNTED_KINDS[entry.kind] != "members" or entry_in(entry.name.rpartition(".")[0], other.bit) is not None


def _section(entry: NameRecord) -> str:
    return "contrib" if entry.name.startswith(("tf.contrib.", "tf.examples.")) else COUNTED_KINDS[entry.kind]


def _shown(entry: NameRecord) -> str:
    return entry.name.removeprefix(OPS + ".")


def _differences(before: NameRecord, after: NameRecord) -> Iterator[Change]:
    name = _shown(before)
    if before.deprecated != after.deprecated:
        old, new = ("deprecated" if entry.deprecated else None for entry in (before, after))
        yield Change("deprecations", "added" if new else "removed", name, old, new)
    if before.listed() != after.listed():
        old, new = (f"({', '.join(entry.listed())})" for entry in (before, after))
        yield Change("attrs" if before.kind == "op" else "signatures", "changed", name, old, new)
