"""Names that were one and the same object in some release, and whether a call of it means the same in another."""

from functools import lru_cache

from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.releases import last_of

HARMLESS_DEFAULTS = frozenset({"name", "dtype", "seed", "jit_compile", "verbose", "trainable"})
UNSET = (None, "None")


@lru_cache(20_000)
def entry_in(name: str, releases: int) -> NameRecord | None:
    """What a name meant in the newest of these releases that has it."""
    entries = [one for one in names_for(name).meanings(name) if one.releases & releases]
    newest = max(entries, key=lambda one: one.releases & releases, default=None)
    return newest and newest._replace(releases=last_of(newest.releases & releases))


@lru_cache(4096)
def aliases_in_history(name: str, releases: int = -1) -> list[str]:
    """Its other names in the last of those releases that had it, the likeliest to be current first."""
    if (entry := entry_in(name, releases)) is None or entry.kind in ("constant", "inner"):
        return []
    others = [other for other in names_for(name).other_names(entry) if other != name]
    last = name.rpartition(".")[2]
    return sorted(others, key=lambda other: (".compat." in other, not other.endswith("." + last), other.count(".")))


def changed_defaults(old: NameRecord, new: NameRecord) -> list[str]:
    """Returns the parameters whose default differs between the two entries.

    It skips HARMLESS_DEFAULTS and changes from or to an unset value such as None.
    """
    before, after = old.defaults(), new.defaults()
    shared = (name for name in before if name in after and name not in HARMLESS_DEFAULTS)
    return [name for name in shared if before[name] != after[name] and {before[name], after[name]}.isdisjoint(UNSET)]


def matching_positional_count(old: NameRecord, new: NameRecord) -> int:
    """How many positional arguments mean in both what they meant. A parameter may have been renamed in its place."""
    before, after = old.positional(), new.positional()
    for position, (was, now) in enumerate(zip(before, after, strict=False)):
        if was != now and (was in new.defaults() or now in old.defaults()):
            return position
    return min(len(before), len(after))
