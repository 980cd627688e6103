"""The rows of facts.txt, whose first lines give their format."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tfindex.common.tables import expanded, read_rows

SAME = re.compile(r"same(?:\((\d),?(.*)\))?")


class CallShape(NamedTuple):
    """How a name is called."""

    positional: int
    keywords: frozenset[str]  # With `*` or `**` if arguments are unpacked.


class SafeCallShape(NamedTuple):
    """The calls in which an edit keeps the result."""

    most_positional: int | None = None  # None for any call, and for any other use.
    keywords: frozenset[str] = frozenset()

    def allows(self, call: CallShape | None) -> bool:
        if self.most_positional is None:
            return True
        return call is not None and call.positional <= self.most_positional and call.keywords <= self.keywords


class Fact(NamedTuple):
    old: str  # A name under `tf`, a string in its quotes, or whose argument it is.
    argument: str
    new: str
    marks: frozenset[str]
    keeps: SafeCallShape | None
    advice: str

    @property
    def until(self) -> str | None:
        return next((mark[len("until(") : -1] for mark in self.marks if mark.startswith("until(")), None)


def under_tf(name: str) -> str:
    """As `api_names` spells it."""
    return "tf." + name if (name + ".").startswith("keras.") else re.sub(r"^tensorflow\b", "tf", name)


def _facts() -> Iterator[Fact]:
    for olds, new, marks, advice in read_rows(__file__, "facts.txt"):
        keeps = None
        if same := SAME.search(marks):
            keeps = SafeCallShape(int(same[1]), frozenset(same[2].split(","))) if same[1] else SafeCallShape()
        for old, _, argument in (word.removesuffix(")").partition("(") for word in expanded(olds)):
            own_new = new.replace("*", old.rpartition(".")[2].removesuffix("_summary"))
            yield Fact(under_tf(old), argument, own_new, frozenset(marks.split()), keeps, advice)


@cache
def all_facts() -> list[Fact]:
    return list(_facts())


def _grouped(pairs: Iterable[tuple[str, Fact]]) -> dict[str, list[Fact]]:
    groups: dict[str, list[Fact]] = {}
    for key, fact in pairs:
        groups.setdefault(key, []).append(fact)
    return groups


@cache
def name_facts() -> dict[str, list[Fact]]:
    """For code that is ported to today's names."""
    names = (fact for fact in all_facts() if fact.old.startswith("tf.") and not fact.argument)
    return _grouped((fact.old, fact) for fact in names if fact.marks.isdisjoint(("compat", "only")))


@cache
def compat_facts() -> dict[str, list[Fact]]:
    return _grouped((fact.old, fact) for fact in all_facts() if "compat" in fact.marks)


@cache
def argument_facts() -> dict[str, list[Fact]]:
    """By the old argument. Those about any function come last."""
    facts = sorted((fact for fact in all_facts() if fact.argument), key=lambda fact: fact.old == "*")
    return _grouped((fact.argument, fact) for fact in facts)


@lru_cache(4096)
def string_fact(text: str) -> Fact | None:
    return next((fact for fact in all_facts() if fact.old == f'"{text}"'), None)


def early_renames() -> dict[str, str]:
    return {fact.old: fact.new for fact in all_facts() if "renamed" in fact.marks}


def plain(advice: str) -> str:
    return advice.replace("`", "")
