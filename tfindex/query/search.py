"""`search`: names and docstrings, ranked."""

import re
from dataclasses import dataclass

from tfindex.errors import TfindexError
from tfindex.query.answers import Symbol
from tfindex.query.names import Target, describe
from tfindex.query.reader import Reader
from tfindex.query.spelling import storable

MAX_WORDS = 50
STOP_WORDS = frozenset(
    {"a", "an", "the", "of", "to", "in", "on", "for", "how", "do", "i", "is", "with", "and", "tf", "tensorflow", "what"}
)
POOL = 400
NAMED_BOOST = 1.4


@dataclass
class Matches:
    query: str
    found: bool
    all_words: bool  # False if nothing has every word, and these have only some.
    results: list[Symbol]
    warnings: list[str]


def search(reader: Reader, text: str, limit: int) -> Matches:
    typed = list(dict.fromkeys(re.findall(r"[^\W_]+", storable(text).lower())))
    if not text.strip() or len(typed) > MAX_WORDS:
        raise TfindexError(f"Give between 1 and {MAX_WORDS} words, such as `tfindex search matrix inverse`.")
    words = [word for word in typed if word not in STOP_WORDS] or typed
    rows = _matching(reader, words, "AND")
    all_words = bool(rows)
    rows = rows or _matching(reader, words, "OR")
    named = _named(reader, words)
    ranked = sorted(rows, key=lambda row: -row[0] * (NAMED_BOOST if row[1] in named else 1))
    results = [describe(reader, _target(name, kind, symbol_id)) for _, name, kind, symbol_id in ranked[:limit]]
    return Matches(text, bool(results), all_words, results, reader.warnings())


def _matching(reader: Reader, words: list[str], joiner: str) -> list[tuple[float, str, str, int | None]]:
    """Each with its relevance, which is scaled so that current public API comes first."""
    return reader.rows(
        """
        SELECT -bm25(_topic_words, 8, 4, 1) / (60 + preference) AS relevance, _topics.name, kind, symbol_id
        FROM _topic_words JOIN _topics ON id = _topic_words.rowid
        WHERE _topic_words MATCH ? ORDER BY relevance DESC LIMIT ?
        """,
        f" {joiner} ".join(f'"{word}"' for word in words or [""]),  # Quoted, and with no quote inside.
        POOL,
    )


def _named(reader: Reader, words: list[str]) -> set[str]:
    """The things that have just these words for one of their names."""
    spellings = [joiner.join(order) for joiner in ("", "_") for order in (words, words[::-1])]
    return set(
        reader.column(
            """
            SELECT name FROM api_names
            WHERE canonical AND _entry IN (SELECT _entry FROM api_names WHERE _tail IN (?1, ?2, ?3, ?4))
            UNION SELECT name FROM ops WHERE _folded IN (?1, ?2)
            """,
            *spellings,
        )
    )


def _target(name: str, kind: str, symbol_id: int | None) -> Target:
    return Target(
        0, name, "op" if kind == "op" else "public" if name.partition(".")[0] == "tf" else "symbol", symbol_id
    )
