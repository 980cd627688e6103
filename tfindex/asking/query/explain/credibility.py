"""Thresholds for accepting a match between a message and a check's text.

A match must reach any one threshold of a list.
"""

from typing import NamedTuple

from tfindex.asking.query.explain.matching import TemplateMatch


class MatchThreshold(NamedTuple):
    exact: bool | None = None  # None for either kind of fit.
    letters: int = 0
    share: float = 0
    coverage: float = 0
    at_start: bool = False
    longest: int = 0


LONG_RUN = 27  # So many letters of words in a row are seldom the same by chance.
LETTERS_THAT_PROVE = 40  # Of an exact text, in a paste that shows no other sign of TensorFlow.
LETTERS_AGAINST_THE_CLASS = 45  # They outweigh an exception of another class.
CUT_OFF = MatchThreshold(exact=False, share=0.85, letters=30)
IN_THE_USERS_LINE = [MatchThreshold(exact=True, share=0.8, letters=20)]
WHERE_THE_PASTE_POINTS = [
    MatchThreshold(exact=True, letters=12),
    MatchThreshold(exact=True, letters=4, at_start=True, share=0.3),
    MatchThreshold(at_start=True, coverage=0.4, letters=18),  # Reworded since, but it starts the same.
]
IN_TENSORFLOWS_PASTE = [
    MatchThreshold(longest=LONG_RUN, share=0.3),
    MatchThreshold(longest=LONG_RUN, coverage=0.5),
    MatchThreshold(exact=True, letters=28),
    MatchThreshold(exact=True, letters=10, share=0.3, at_start=True),
    MatchThreshold(exact=True, letters=10, share=0.5),
    CUT_OFF,
    MatchThreshold(exact=False, coverage=0.7, letters=22, share=0.4),
    MatchThreshold(exact=False, coverage=0.7, letters=45),
]
BY_A_LONG_RUN = [
    MatchThreshold(longest=LONG_RUN * 3 // 2 + 1, share=0.3),
    MatchThreshold(longest=LONG_RUN * 3 // 2 + 1, coverage=0.5),
]
IN_ANY_PASTE = [
    MatchThreshold(exact=True, letters=LETTERS_THAT_PROVE),
    MatchThreshold(exact=True, share=1, letters=12),
    MatchThreshold(exact=True, letters=15, at_start=True, share=0.4),
    MatchThreshold(exact=False, coverage=0.7, share=0.6, letters=32, at_start=True),
    MatchThreshold(exact=False, coverage=0.7, share=0.6, letters=40),
]


def meets(fit: TemplateMatch, ways: list[MatchThreshold]) -> bool:
    return any(
        least.exact in (None, fit.exact)
        and fit.letters >= least.letters
        and fit.share >= least.share
        and fit.coverage >= least.coverage
        and fit.at_start >= least.at_start
        and fit.longest >= least.longest
        for least in ways
    )
