"""Finds the name of the history that a typed one means."""

import re

from tfindex.asking.query.names.spelling import plain_name
from tfindex.common.history.names import OPS, names_for, names_of
from tfindex.common.history.releases import KERAS, TENSORFLOW

KEYWORD = re.compile(r"\([^()]*?(\w+)\s*=(?!=)[^()]*\)?\s*$")
STANDALONE_KERAS = re.compile(r"(?<![\w.])keras\.")
OUT_OF_THE_WAY = re.compile(r"\.(compat|contrib|raw_ops|python|examples|experimental|legacy|backend|K)\b")
MAX_PARTS, MAX_OWNERS = 12, 6


def argument_in(typed: str) -> str | None:
    """`lr` for `Adam(lr=)`."""
    found = KEYWORD.search(typed[-200:])
    return found and found[1]


def meanings_of(typed: str) -> list[str]:
    """The likeliest first."""
    name = plain_name(typed)
    if STANDALONE_KERAS.search(typed) or typed.strip() == "keras":
        name = name.removeprefix("tf.")
    if name.count(".") > MAX_PARTS:
        return []
    if name != OPS and names_for(name).releases(name):
        return [name]
    other = name.removeprefix("tf.") if name.startswith("tf.keras.") else "tf." + name
    if "." in name and names_for(other).releases(other):
        return [other]
    exact = _ending_in(name, any_case=False)
    is_clear = exact and not OUT_OF_THE_WAY.search(exact[0])
    return exact if is_clear else sorted(dict.fromkeys(exact + _ending_in(name, any_case=True)), key=_penalties)


def _ending_in(name: str, any_case: bool) -> list[str]:
    owner, _, last = name.rpartition(".")
    fold = str.lower if any_case else str
    for package in (TENSORFLOW, KERAS):
        names = names_of(package)
        stated = names.ending_in(last, any_case)
        found = [one for one in stated if fold("." + one).endswith(fold("." + name))]
        if owner and not found:  # It is inherited, or the owner is a variable that is named after its class.
            owners = [owner] if names.releases(owner) else _ending_in(owner, any_case)[:MAX_OWNERS]
            spellings = dict.fromkeys(one.rpartition(".")[2] for one in stated)
            found = [f"{above}.{spelling}" for above in owners for spelling in spellings]
        if found := [one for one in found if names_for(one).releases(one)]:
            return sorted(found, key=_penalties)
    return []


def _penalties(name: str) -> tuple[int, ...]:
    entries = names_for(name).meanings(name)
    releases = sum(entry.releases for entry in entries)
    is_minor = all(entry.kind in ("method", "property", "constant") for entry in entries)
    is_op = name.startswith(OPS + ".")
    return (
        not is_op,
        len(OUT_OF_THE_WAY.findall(name)),
        is_minor,
        -releases.bit_length(),
        -releases.bit_count(),
        len(name),
    )


def guesses_at(typed: str) -> list[str]:
    from rapidfuzz import fuzz, process

    name = plain_name(typed)
    owner = names_for(name).reach(name.rpartition(".")[0] or "tf")
    owners = names_for(owner).meanings(owner) + ([] if "." in name else names_for(OPS).meanings(OPS))
    members = {f"{one.name}.{last}": last for one in owners for last in names_for(one.name).member_names(one)}
    close = process.extract(
        name.rpartition(".")[2], members, scorer=fuzz.ratio, processor=str.lower, score_cutoff=80, limit=4
    )
    return [full.removeprefix(OPS + ".") for _, _, full in close]
