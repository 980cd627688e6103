"""Tells a name that is gone from one that no release ever had, in a module that has changed or gone."""

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.names.past_spellings import guesses_at
from tfindex.asking.query.porting.facts import parent_module_fact
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.since import releases_with, where_it_is
from tfindex.common.history.names import names_for
from tfindex.common.history.releases import TENSORFLOW, releases_of
from tfindex.common.porting.facts import name_facts, plain


def never_existed(reader: Reader, name: str) -> bool:
    """The history lists all members of its module, and it is none of them."""
    if _is_known(name) or _is_renamed(reader, name):
        return False
    module = _nearest_known(name)
    entries = [entry for spelling in _spellings(module) for entry in names_for(spelling).meanings(spelling)]
    return "." in module and bool(entries) and all(entry.kind in ("module", "class") for entry in entries)


def removed_name_or_module(reader: Reader, name: str) -> str:
    """Of a name in a private module, only the module is known to have been there."""
    return name if _is_known(name) or _is_renamed(reader, name) else _nearest_known(name)


def removed_module_notes(reader: Reader, name: str) -> list[str]:
    module = _nearest_known(name)
    if not never_existed(reader, name) or reader.has_name(module) or not (where := where_it_is(module)):
        return []
    fact = parent_module_fact(reader, name)
    oldest, advice = releases_of(TENSORFLOW)[0].name, plain(fact.advice) if fact else ""
    return [f"No release since {oldest} has it. {module} is in {where}. {advice}".rstrip()]


def past_guesses(reader: Reader, name: str) -> list[Symbol]:
    """Where its module is gone, only the history has the near names."""
    if not never_existed(reader, name) or reader.has_name(_nearest_known(name)):
        return []
    is_a_class = name.rpartition(".")[2][:1].isupper()
    guesses = sorted(guesses_at(name), key=lambda guess: guess.rpartition(".")[2][:1].isupper() != is_a_class)
    return [Symbol(guess, "old name", "python", None, summary=releases_with(guess)) for guess in guesses]


def _spellings(name: str) -> list[str]:
    return [name, name.removeprefix("tf.")] if name.startswith("tf.keras.") else [name]


def _is_known(name: str) -> bool:
    has_a_fact = name in name_facts() or f"{name}.*" in name_facts()
    return has_a_fact or any(names_for(spelling).releases(spelling) for spelling in _spellings(name))


def _is_renamed(reader: Reader, name: str) -> bool:
    return reader.row("SELECT 1 FROM renames WHERE old = ?", name) is not None


def _nearest_known(name: str) -> str:
    while "." in name and not _is_known(name):
        name = name.rpartition(".")[0]
    return name
