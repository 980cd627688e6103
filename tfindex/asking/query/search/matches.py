"""Ranks names and docstrings by how well they fit some words."""

import json
import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from tfindex.asking.query.answers import Readable, Symbol
from tfindex.asking.query.names.in_history import InHistory, in_history
from tfindex.asking.query.names.renames import successor_of
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.names.spelling import V1_PREFIX, sanitize_for_sqlite
from tfindex.asking.query.names.targets import Target, describe, public_suffix
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.search.wording import (
    TOKEN,
    english_words,
    is_everyday,
    meant_names,
    share,
    telling_words,
    words_of_name,
)
from tfindex.common.errors import TfindexError

MAX_WORDS, MAX_LENGTH = 50, 2000
POOL = 250
MAX_NAMESAKES = 3
# A topic's score is the sum of its features, each from 0 to 1, by these weights.
WEIGHTS = {
    "text": 1.0,  # How well its names and its docstring fit, beside the best that do.
    "every_word": 0.7,
    "named": 2.0,  # The words are one of its names, and it is current.
    "exact": 5.0,  # `query` takes the text for it.
    "with_its_parameter": 6.0,  # One word is its name, and the others name a parameter of it: `conv2d padding`.
    "mere_subject": -2.0,  # Its name says only what the question is about, such as a dataset.
    "name_covered": 1.5,
    "words_in_name": 1.0,
    "words_in_summary": 1.5,
    "everyday": 1.5,  # The glossary leads to it...
    "everyday_share": 3.5,  # ...from this much of what was typed.
    "used": 1.2,
    "inert": -1.0,  # A module or a constant, which does nothing.
    "remote": -3.0,  # How far it is from the current public API.
}
SUBJECTS = frozenset({"tensor", "tensors", "dataset", "datasets", "data", "model", "keras", "layer", "variable"})
MIN_MISSPELT, MIN_SIMILARITY = 5, 0.79  # The length of a word that is put right, and its likeness to the right one.
MUCH_USED, REMOTE = 60, 70  # The mentions and callers, and the `preference`, at which those features reach 1.
CURRENT = 0.4  # Ops and the names in compat.v1 are more remote than this.
PARAMETER = re.compile(r"[(,] ?\**(\w+)")
TOPIC = """
    found.name, kind, symbol_id, preference, coalesce(docstrings.summary, ops.summary),
    (SELECT count(*) FROM calls WHERE callee_id = symbol_id) / 4
    + coalesce((SELECT _mentions FROM api_names WHERE name = found.name), 0)
"""
SUMMARIES = "LEFT JOIN docstrings USING (symbol_id) LEFT JOIN ops ON kind = 'op' AND ops.name = found.name"


@dataclass
class Matches(Readable):
    query: str
    found: bool
    all_words: bool  # False if nothing has every word, and these have only some.
    results: list[Symbol]
    warnings: list[str]
    history: InHistory | None = None  # If the text is a release, or a name that only other releases have.


class _Topic(NamedTuple):
    relevance: float
    name: str
    kind: str
    symbol_id: int | None
    preference: int
    summary: str | None
    uses: int


def search(reader: Reader, text: str, limit: int) -> Matches:
    if not text.strip() or len(text) > MAX_LENGTH or len(typed := english_words(sanitize_for_sqlite(text))) > MAX_WORDS:
        raise TfindexError(f"Give between 1 and {MAX_WORDS} words, such as `tfindex search matrix inverse`.")
    is_a_name_in_words = reader.row("SELECT 1 FROM api_names WHERE _tail = ?", "_".join(typed))  # Such as `get file`.
    words = [_spelt_right(reader, word) for word in (typed if is_a_name_in_words else telling_words(typed))]
    is_a_name = text.strip().replace(".", "").isidentifier()
    exact = {target.name for target in resolve(reader, text)[:1] if not target.note} if is_a_name else set()
    has_goal = not SUBJECTS.issuperset(words)
    with_all, meant = _matching(reader, words, "AND"), _meant(reader, [*words, *typed])
    named = _named(reader, words)
    takers = _named_with_parameters(reader, text)
    found = [*_listed(reader, [*meant, *named, *exact, *takers]), *_matching(reader, words, "OR"), *with_all]
    topics, complete = {topic.name: topic for topic in found}.values(), {topic.name for topic in with_all}
    best = max((topic.relevance for topic in topics), default=0) or 1
    said = max([len(words), *meant.values()])  # A phrase may count stop words too.

    def score(topic: _Topic) -> float:
        own, remote = words_of_name(topic.name), min(max(topic.preference, 0) / REMOTE, 1)
        is_the_only_way = topic.name.startswith(V1_PREFIX) and not successor_of(reader, topic.name)
        features = {
            "text": topic.relevance / best,
            "every_word": topic.name in complete,
            "named": topic.name in named and remote < CURRENT,
            "exact": topic.name in exact and remote < CURRENT,
            "with_its_parameter": topic.name in takers,
            "mere_subject": has_goal
            and not SUBJECTS.isdisjoint(own)
            and share(words, own) * len(words) < 2
            and topic.name not in meant,
            "name_covered": share(own, words),
            "words_in_name": share(words, [*own, *topic.name.lower().split(".")[1:]]),
            "words_in_summary": share(words, TOKEN.findall((topic.summary or "").lower())),
            "everyday": topic.name in meant,
            "everyday_share": meant.get(topic.name, 0) / said,
            "inert": topic.kind in ("module", "constant"),
            "used": min(math.log1p(topic.uses) / math.log1p(MUCH_USED), 1),
            "remote": remote / 2 if is_the_only_way else remote,
        }
        return sum(WEIGHTS[feature] * value for feature, value in features.items())

    results = [describe(reader, _target(topic)) for topic in sorted(topics, key=score, reverse=True)[:limit]]
    past = in_history(reader, text.strip())
    if past and past.kind == "release":
        results = []  # Its digits stand in many docstrings, and mean nothing there.
    return Matches(text, bool(results or past), bool(with_all or meant), results, reader.warnings(results), past)


def _spelt_right(reader: Reader, word: str) -> str:
    """A word that no name, docstring or everyday phrase has is taken for the nearest word of a name."""
    is_known = "SELECT 1 FROM _topic_words WHERE _topic_words MATCH ? LIMIT 1"
    if len(word) < MIN_MISSPELT or not word.isalpha() or reader.row(is_known, f'"{word}"') or is_everyday(word):
        return word
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    tails = reader.column("SELECT DISTINCT _tail FROM api_names")
    known = sorted({part for tail in tails for part in tail.split("_")})
    nearest = process.extractOne(word, known, scorer=OSA.normalized_similarity, score_cutoff=MIN_SIMILARITY)
    return nearest[0] if nearest else word


def _matching(reader: Reader, words: list[str], joiner: str) -> list[_Topic]:
    rows = reader.rows(
        f"""
        SELECT relevance, {TOPIC}
        FROM (SELECT -bm25(_topic_words, 8, 4, 1) AS relevance, _topics.*
              FROM _topic_words JOIN _topics ON id = _topic_words.rowid
              WHERE _topic_words MATCH ? ORDER BY relevance / (60 + preference) DESC LIMIT ?) AS found {SUMMARIES}
        """,
        f" {joiner} ".join(f'"{word}"' for word in words or [""]),  # Quoted, and with no quote inside.
        POOL,
    )
    return list(map(_Topic._make, rows))


def _listed(reader: Reader, names: list[str]) -> list[_Topic]:
    rows = reader.rows(
        f"""
        SELECT 0, {TOPIC}
        FROM (SELECT name, kind, symbol_id, _preference AS preference FROM api_names
              WHERE name IN (SELECT value FROM json_each(?)) AND kind != 'module') AS found {SUMMARIES}
        """,
        json.dumps(names),
    )
    return list(map(_Topic._make, rows))


def _meant(reader: Reader, words: list[str]) -> dict[str, int]:
    meant: dict[str, int] = {}
    for ending, count in meant_names(words).items():
        found = (target for target in sorted(public_suffix(reader, ending)) if not target.other_case)
        targets = [target for target in found if ".compat." not in target.name or target.name == ending]
        names = dict.fromkeys(
            t.name if ending[0].isupper() and "." in ending else reader.canonical_name(t.entry or 0) for t in targets
        )
        for name in list(filter(None, names))[: 1 if "." in ending else MAX_NAMESAKES - 1]:
            meant[name] = max(count, meant.get(name, 0))
    return meant


def _named(reader: Reader, words: list[str]) -> set[str]:
    """The things that have just these words for one of their names."""
    spellings = [joiner.join(order) for joiner in ("", "_") for order in (words, words[::-1])]
    return set(
        reader.column(
            """
            SELECT name FROM api_names WHERE canonical AND kind IN ('function', 'class') AND name NOT GLOB '*.raw_ops.*'
              AND _entry IN (SELECT _entry FROM api_names WHERE _tail IN (?1, ?2, ?3, ?4))
            UNION SELECT name FROM ops WHERE _folded IN (?1, ?2)
            """,
            *spellings,
        )
    )


def _named_with_parameters(reader: Reader, text: str) -> set[str]:
    """The current things that the first or the last word names, if the other words name one of their parameters."""
    typed = text.lower().split()
    found = set()
    for name, others in ((typed[0], typed[1:]), (typed[-1], typed[:-1])) if len(typed) > 1 else ():
        rows = reader.rows(
            """
            SELECT api_names.name, signature FROM api_names JOIN symbols ON id = symbol_id
            WHERE _tail = ? AND canonical AND _preference < ? AND api_names.kind IN ('class', 'function')
            """,
            sanitize_for_sqlite(name).rpartition(".")[2],
            CURRENT * REMOTE / 2,
        )
        wanted = "_".join(word.strip("=") for word in others)
        found |= {full for full, signature in rows if wanted in PARAMETER.findall(signature or "")}
    return found


def _target(topic: _Topic) -> Target:
    kind = "op" if topic.kind == "op" else "public" if topic.name.partition(".")[0] == "tf" else "symbol"
    return Target(0, topic.name, kind, topic.symbol_id)
