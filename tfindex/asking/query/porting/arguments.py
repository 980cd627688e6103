"""Whether a function or a class takes a keyword, and what to pass in the place of one that it does not."""

import re
from functools import lru_cache
from typing import NamedTuple

from tfindex.asking.query.lines import lines_or_none
from tfindex.asking.query.names.classes import lineage_of
from tfindex.asking.query.names.signatures import arguments_in
from tfindex.asking.query.names.spelling import V1_PREFIX
from tfindex.asking.query.porting.advice import PortingAdvice
from tfindex.asking.query.porting.facts import advice_names_exist
from tfindex.asking.query.reader import Reader
from tfindex.common.porting.facts import Fact, argument_facts, plain

MADE_BY_A_METACLASS = ("tf.Variable", "tf.compat.v1.Variable")  # Which takes any keyword.


class Parameters(NamedTuple):
    names: frozenset[str]
    is_open: bool  # It has `**kwargs`.


@lru_cache(4096)
def parameters_in(signature: str | None) -> Parameters | None:
    if (listed := arguments_in(signature)) is None:
        return None
    return Parameters(frozenset(one.arg for one in [*listed.args, *listed.kwonlyargs]), listed.kwarg is not None)


def _functions(reader: Reader, public: str) -> list[int]:
    """Those that see a call's keywords, in turn."""
    if lineage := lineage_of(reader, public):
        query = "SELECT id FROM symbols WHERE name IN ('__new__', '__init__') AND parent_id = ? ORDER BY name DESC"
        classes = [lineage[0], *_made_instead(reader, lineage[0]), *lineage[1:]]
        return [function for cls in classes for function in reader.column(query, cls)]
    return reader.column(
        "SELECT symbol_id FROM api_names WHERE name = ? AND _entry > 0 AND kind IN ('function', 'method')", public
    )


def _made_instead(reader: Reader, cls: int) -> list[int]:
    """The subclasses that its `__new__` names: `Model(inputs=...)` gives a Functional."""
    query = "SELECT path, line, end_line FROM symbols WHERE name = '__new__' AND parent_id = ?"
    for path, line, end_line in reader.rows(query, cls):
        lines = lines_or_none(reader, location) if (location := reader.location(path, line)) else None
        words = set(re.findall(r"\w+", " ".join((lines or [])[line:end_line])))
        below = reader.rows("SELECT id, name FROM bases JOIN symbols ON id = symbol_id WHERE base_id = ?", cls)
        return [subclass for subclass, name in below if name in words]
    return []


def takes(reader: Reader, public: str, keyword: str) -> bool | None:
    """Through `**kwargs` too: what no function on the way names or mentions, the last of them rejects."""
    if public in MADE_BY_A_METACLASS and keyword not in argument_facts():
        return None
    functions, is_class, refuses = _functions(reader, public), bool(lineage_of(reader, public)), False
    for function in functions:
        name, signature, path, line, end_line = reader.row(
            "SELECT name, signature, path, line, end_line FROM symbols WHERE id = ?", function
        )
        if (parameters := parameters_in(signature)) is None:
            return None
        if keyword in parameters.names:
            return True
        is_mixin = function != functions[0] and parameters.names <= {"self"}  # It is not handed the keywords.
        if not parameters.is_open and name != "__new__" and not is_mixin:
            return False
        location = reader.location(path, line)
        lines = lines_or_none(reader, location) if location else None
        if lines is None or re.search(rf"""["']{keyword}["']""", "\n".join(lines[line:end_line])):
            return None
        refuses = refuses or bool(
            reader.row("SELECT 1 FROM checks WHERE symbol_id = ? AND condition GLOB 'not*kwargs*'", function)
        )
        if refuses:
            break
    return False if refuses and (is_class or len(functions) == 1) else None


def fact_on(reader: Reader, public: str | None, keyword: str) -> Fact | None:
    """`public` is None where it is not known whose keyword it is."""
    for fact in argument_facts().get(keyword, ()):
        is_taken = not fact.new or "endings" in fact.marks or public is None or takes(reader, public, fact.new)
        if (
            is_taken
            and (public is None or _covers(reader, fact.old, public))
            and advice_names_exist(reader, fact.advice)
        ):
            return fact
    return None


def advice_on(reader: Reader, public: str | None, keyword: str) -> PortingAdvice | None:
    if (fact := fact_on(reader, public, keyword)) and "endings" not in fact.marks:
        text = " ".join(filter(None, [fact.new and f"Replace {keyword} with {fact.new}.", plain(fact.advice)]))
        return PortingAdvice(text, fact.new or None, fact.keeps)
    if public is None:
        return None
    names = reader.column(
        "SELECT other.name FROM api_names AS own JOIN api_names AS other USING (_entry) WHERE own.name = ?", public
    )
    for name in names:
        for new in reader.column("SELECT new FROM _argument_renames WHERE function = ? AND old = ?", name, keyword):
            if new is None or takes(reader, public, new):
                return PortingAdvice(
                    f"Replace {keyword} with {new}." if new else "It is not needed, so remove it.", new
                )
    twin = next(
        (
            V1_PREFIX + name[3:]
            for name in names
            if reader.has_name(V1_PREFIX + name[3:]) and takes(reader, V1_PREFIX + name[3:], keyword)
        ),
        None,
    )
    return PortingAdvice(f"The old function, {twin}, still accepts it.") if twin else None


def _covers(reader: Reader, owner: str, public: str) -> bool:
    """Whether a fact about `owner` holds for `public`: as itself, another name of it, a subclass, or their method."""
    entries = [reader.column("SELECT _entry FROM api_names WHERE name = ?", name) for name in (owner, public)]
    if owner == "*" or (entries[0] and entries[0] == entries[1]):
        return True
    (our_class, _, our_method), (their_class, _, their_method) = owner.rpartition("."), public.rpartition(".")
    pairs = [(owner, public)]
    if our_method == their_method:
        pairs.append((our_class, their_class))
    return any(cls in lineage_of(reader, theirs) for ours, theirs in pairs for cls in lineage_of(reader, ours)[:1])
