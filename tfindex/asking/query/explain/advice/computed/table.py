"""Ties a function that works advice out to the wordings that it reads."""

import re
from collections.abc import Callable, Iterator

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice, WordingMatch
from tfindex.asking.query.explain.advice.computed.shapes import SHAPE

# What a paste shows of where the error arose. The patterns are for text with its white space taken out.
IN_A_LOSS = re.compile(r"(?i)loss|crossentropy|cross_entropy|metric|mean_squared|mean_absolute|accuracy")
IN_LOADING = re.compile(
    r"load_weights|load_model|[Rr]estore|save/Assign|[Cc]heckpoint|set_weights|savedweight|Saver|hdf5_format|'Assign_?\d*'"
    r"|Cannotassigntovariable\w+/"
)
IN_FIT = re.compile(r"\.(fit|evaluate|predict)\(|,in(fit|evaluate|train_step)")
WORDS = re.compile(r"(?<![\\<A-Za-z])[A-Za-z]{3,}")  # Of a pattern: no escape, and no name of a group.
SIZES = re.compile(r"(?=.*\d)(?:None|[-\d.?,L]|[()\[\]])+")
Reason = Callable[[re.Match[str], Case], ErrorAdvice | None]


class PatternRegistry:
    def __init__(self) -> None:
        self._rows: list[tuple[str, Reason]] = []

    def on(self, *patterns: str) -> Callable[[Reason], Reason]:
        """A pattern is for text with its white space taken out. In it, § stands for a shape, and captures it."""

        def register(reason: Reason) -> Reason:
            self._rows.extend((pattern, reason) for pattern in patterns)
            return reason

        return register

    def advice_on(self, case: Case) -> Iterator[tuple[ErrorAdvice, WordingMatch]]:
        for pattern, reason in self._rows:
            found = re.search(pattern.replace("§", SHAPE), case.error.whole)
            if found and (advice := reason(found, case)):
                yield advice, _evidence(pattern, found, advice)


def _evidence(pattern: str, found: re.Match[str], advice: ErrorAdvice) -> WordingMatch:
    words = {word for word in WORDS.findall(pattern) if word in found[0]}
    has_values = bool(advice.ops) or any(SIZES.fullmatch(value or "") for value in found.groups())
    return WordingMatch(start=found.start(), letters=sum(map(len, words)), has_values=has_values)
