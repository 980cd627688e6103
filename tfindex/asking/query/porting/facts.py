"""The porting facts, as far as they hold for the indexed version."""

import re

from tfindex.asking.query.names.classes import has_member, lineage_of
from tfindex.asking.query.reader import Reader
from tfindex.common.porting.facts import Fact, name_facts, under_tf

CODE = re.compile(r"`([^`]*)`")
API_NAME = re.compile(r"(?<![\w.])(?:tf|keras)\.[\w.]*\w")


def advice_names_exist(reader: Reader, advice: str, new: str = "") -> bool:
    """Whether every API name in the advice and in `new` exists in the indexed version."""
    names = API_NAME.findall(" ".join([new, *CODE.findall(advice)]))
    return all(reader.has_name(under_tf(name)) or _is_other(reader, name) for name in names)


def _is_other(reader: Reader, name: str) -> bool:
    """One that only `keras` has, or a member of an enum, which is no public name of its own."""
    owner, _, member = under_tf(name).rpartition(".")
    is_listed = reader.row("SELECT 1 FROM _other_names WHERE name IN (?, ?)", name, under_tf(name)) is not None
    return is_listed or has_member(reader, lineage_of(reader, owner), member)


def fact_for(reader: Reader, name: str) -> Fact | None:
    return next(
        (fact for fact in name_facts().get(name, ()) if advice_names_exist(reader, fact.advice, fact.new)), None
    )


def parent_module_fact(reader: Reader, name: str) -> Fact | None:
    """That of the nearest module that has one for all under it."""
    parts = name.split(".")
    modules = (".".join(parts[:length]) for length in range(len(parts), 1, -1))
    return next(filter(None, (fact_for(reader, module + ".*") for module in modules)), None)


def member_fact(reader: Reader, owner: str, member: str) -> Fact | None:
    """For a member of a public class, or of any class that it derives from."""
    holders = [old.rpartition(".")[0] for old in name_facts() if old.endswith("." + member)]
    lineage = lineage_of(reader, owner) if holders else []

    def is_a_base(holder: str) -> bool:
        classes = lineage_of(reader, holder)
        return bool(classes) and classes[0] in lineage

    fitting = [holder for holder in holders if holder == owner or is_a_base(holder)]
    return next(filter(None, (fact_for(reader, f"{holder}.{member}") for holder in fitting)), None)
