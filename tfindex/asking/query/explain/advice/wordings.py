"""Finds the written rules whose wording is in an error."""

from collections.abc import Iterator
from functools import cache

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice, WordingMatch
from tfindex.asking.query.explain.advice.rules import AdviceRule, rules
from tfindex.asking.query.explain.matching import in_order


def _folded(text: str) -> str:
    """Terminals wrap lines, and people retype messages."""
    return "".join(text.lower().replace("`", "").replace('"', "'").replace("\\", "/").split())


@cache
def _pieces(wording: str) -> list[str]:
    return _folded(wording).split("...")


def written_advice(case: Case) -> Iterator[tuple[ErrorAdvice, WordingMatch]]:
    text, context = _folded(case.error.whole), _folded(case.error.context)
    for rule in rules().values():
        evidence = _evidence(rule, text)
        if evidence and (not rule.beside or any(_folded(words) in context for words in rule.beside)):
            yield ErrorAdvice(rule.name, rule.problem, rule.cure, clues=bool(rule.beside)), evidence


def _evidence(rule: AdviceRule, text: str) -> WordingMatch | None:
    fitting = (pieces for pieces in map(_pieces, rule.wordings) if in_order(text, 0, pieces))
    found = (
        WordingMatch(start=text.find(pieces[0]), letters=sum(map(str.isalnum, "".join(pieces)))) for pieces in fitting
    )
    return max(found, key=lambda one: one.letters, default=None)
