"""Guesses at a C++ name that is misspelt, or written in another letter case."""

import re

from tfindex.asking.query.names.family import with_bases
from tfindex.asking.query.names.targets import UNLISTED, Target, symbols_named
from tfindex.asking.query.reader import Reader
from tfindex.common.format import FIRST_CPP_ID
from tfindex.common.words import words_in

MIN_SIMILARITY, MAX_SPELLINGS, MAX_OWNERS = 0.75, 8, 3
LOOKS_LIKE_CPP = re.compile(r"[\w:]*::\w+|\w*[A-Z]\w*")
MEMBERS = """
    WITH classes(id) AS (SELECT value FROM json_each(?))
    SELECT name, qualified_name, coalesce(definition_id, symbols.id) FROM symbols
    WHERE path IN (SELECT path FROM classes JOIN symbols USING (id)) AND parent_id IN (SELECT id FROM classes)
"""


def near_in_cpp(reader: Reader, name: str) -> list[tuple[float, Target]]:
    """Each with its similarity, from 0 to 1. A class that is spelt right is asked for its own members first."""
    owner, _, last = name.rpartition("::")
    in_another_case = [(1.0, target) for target in _in_cpp(reader, name) if target.other_case]
    if not LOOKS_LIKE_CPP.fullmatch(name) or len(last) < 3:
        return in_another_case
    return in_another_case + (_members_near(reader, owner, last) or _any_near(reader, owner, last))


def _members_near(reader: Reader, owner: str, typed: str) -> list[tuple[float, Target]]:
    classes = [target.symbol_id for target in _in_cpp(reader, owner)[:MAX_OWNERS] if target.symbol_id] if owner else []
    members = reader.rows(MEMBERS, str(with_bases(reader, classes)))
    near = _near(typed, [member for member, _, _ in members])
    return [
        (near[member], Target(UNLISTED, qualified, "symbol", symbol_id, symbol_id))
        for member, qualified, symbol_id in members
        if member in near
    ]


def _any_near(reader: Reader, owner: str, typed: str) -> list[tuple[float, Target]]:
    known = reader.column("SELECT DISTINCT name FROM symbols WHERE language = 'cpp' AND name NOT GLOB '[~]*'")
    found = []
    for spelling, similarity in _near(typed, known).items():
        in_the_scope = _in_cpp(reader, f"{owner}::{spelling}") if owner else []
        targets = in_the_scope or _in_cpp(reader, spelling)
        found += [(similarity, target) for target in targets[:1]]
    return found


def _in_cpp(reader: Reader, name: str) -> list[Target]:
    """The likeliest first. A class speaks for its constructors."""
    targets = [one for one in sorted(symbols_named(reader, name, "::")) if (one.symbol_id or 0) >= FIRST_CPP_ID]
    return [one for one in targets if len(set(one.name.split("::")[-2:])) > 1 or "::" not in one.name]


def _near(typed: str, known: list[str]) -> dict[str, float]:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    close = process.extract(
        typed, known, scorer=OSA.normalized_similarity, processor=str.lower, score_cutoff=MIN_SIMILARITY, limit=None
    )
    near = dict(list({spelling: similarity for spelling, similarity, _ in close}.items())[:MAX_SPELLINGS])
    words = words_in(typed)
    shorter = typed[len(words[0]) :] if len(words) > 2 else ""  # A word too many, such as its namespace's.
    return near | ({shorter: MIN_SIMILARITY} if shorter in known else {})
