"""Finds the porting facts that bear on a name by the history, where there is no index to ask."""

from functools import lru_cache

from tfindex.common.history.names import NameRecord, names_for
from tfindex.common.history.twins import entry_in
from tfindex.common.porting.facts import Fact, argument_facts, under_tf


@lru_cache(4096)
def lineage(name: str) -> frozenset[str]:
    """All names, under `tf`, of a thing and of its base classes."""
    found, entry = {under_tf(name)}, entry_in(name, -1)
    while entry:
        others = (other.replace("tf_keras.", "keras.", 1) for other in names_for(name).other_names(entry))
        found.update(under_tf(other) for other in others)
        entry = next(iter(names_for(name).bases(entry)), None) if entry.kind == "class" else None
    return frozenset(found)


def is_about(fact: Fact, name: str) -> bool:
    """Whether it is that very function, a subclass, or the same method of a subclass."""
    owner, _, last = name.rpartition(".")
    their_owner, _, their_last = fact.old.rpartition(".")
    return fact.old in lineage(name) or (last == their_last and bool(owner) and their_owner in lineage(owner))


def facts_on_argument(name: str, argument: str, now: NameRecord | None, any_new: bool = False) -> list[Fact]:
    """Unless `any_new`, those whose new argument is one that `now` takes."""
    taken = names_for(now.name).keywords(now) if now else {}
    is_unlisted = now is not None and not now.defaults()
    facts = (fact for fact in argument_facts().get(argument, ()) if fact.old == "*" or is_about(fact, name))
    return [
        fact
        for fact in facts
        if "endings" not in fact.marks
        and (any_new or not fact.new or fact.new in taken or (is_unlisted and fact.old != "*"))
    ]
