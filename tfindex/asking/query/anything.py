"""One box that takes anything: decides whether a text is a name, words, exact text or an error, and answers it."""

import re
from dataclasses import dataclass

from tfindex.asking.query.answers import Answer
from tfindex.asking.query.commands.chain import query
from tfindex.asking.query.commands.grep import Lines, grep
from tfindex.asking.query.explain.answers import Explanation
from tfindex.asking.query.explain.explanation import explain
from tfindex.asking.query.explain.paste import EXCEPTION, LOG_HEAD
from tfindex.asking.query.names.in_history import in_history
from tfindex.asking.query.reader import Reader
from tfindex.asking.query.search.matches import Matches, search

MAX_SEARCH_WORDS = 14  # More are a message.
MIN_MESSAGE_WORDS = 4  # Fewer are a search, even if some check says just that.
MAX_MATCHES = 30
QUOTED = re.compile(r"""(["'])(.+)\1""")
AROUND_A_NAME = re.compile(r"^from \S+ import|\(.*")


@dataclass
class InterpretedQuery:
    """What the text was taken for. Exactly one of the five answers is given."""

    text: str  # Without the quotes that ask for exact text.
    name: Answer | None = None
    release: str | None = None
    words: Matches | None = None
    exact: Lines | None = None
    error: Explanation | None = None
    no_such_name: Answer | None = None  # It is written like a name, but means nothing. This has the suggestions.


def take_as_words(reader: Reader, text: str) -> InterpretedQuery:
    return InterpretedQuery(text, words=search(reader, text, MAX_MATCHES))


def take_as_exact(reader: Reader, text: str) -> InterpretedQuery:
    return InterpretedQuery(text, exact=grep(reader, text, ignore_case=False, regex=False, first_only=False))


def take(reader: Reader, text: str) -> InterpretedQuery:
    if quoted := QUOTED.fullmatch(text):
        return take_as_exact(reader, quoted[2])
    if (past := in_history(reader, text)) and past.kind == "release":
        return InterpretedQuery(text, release=past.release)
    if _is_surely_an_error(text):
        return InterpretedQuery(text, error=explain(reader, text))
    answer = query(reader, text, None, None, False) if _may_be_a_name(text) else None
    if answer and answer.found:
        return InterpretedQuery(text, name=answer)
    if len(text.split()) >= MIN_MESSAGE_WORDS:
        explained = explain(reader, text)
        if explained.sites and explained.sites[0].certain:
            return InterpretedQuery(text, error=explained)
    taken = take_as_words(reader, text)
    has_leads = (taken.words and taken.words.results) or (answer and answer.suggestions)
    if not has_leads:
        taken = take_as_exact(reader, text)
    if text.isascii():  # Chinese words have no spaces between them either.
        taken.no_such_name = answer
    return taken


def _is_surely_an_error(text: str) -> bool:
    is_long = "\n" in text or len(text.split()) > MAX_SEARCH_WORDS
    return is_long or bool(EXCEPTION.search(text) or LOG_HEAD.search(text))


def _may_be_a_name(text: str) -> bool:
    return not re.search(r"\w \w", AROUND_A_NAME.sub("", text))
