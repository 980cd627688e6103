"""Compares a message with one check's template."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from tfindex.asking.query.explain.answers import Value
from tfindex.asking.query.explain.paste import Message

WORD = re.compile(r"[^\W\d_]+")
MAX_WORDS = 150
MAX_TRIES = 30


class TemplateMatch(NamedTuple):
    exact: bool  # Every literal piece of the template is there, in order.
    letters: int  # Of the template's own words that the message has.
    marks: int  # Its other characters that were found.
    coverage: float  # The share of the template's letters that were found.
    share: float  # The share of the message's letters that they are.
    at_start: bool
    values: list[Value]
    longest: int = 0  # The letters of the longest run of words that both have, where the fit is not exact.


def letters_in(text: str) -> int:
    return sum(map(len, WORD.findall(text)))


class Matcher:
    def __init__(self, message: Message) -> None:
        self.message = message
        self.words = WORD.findall(message.slice(0, len(message.squashed)))[:MAX_WORDS]
        self.letters = max(sum(map(len, self.words)), 1)
        self._aligner = SequenceMatcher(None, [], [word.lower() for word in self.words], autojunk=False)

    def fit(self, template: Sequence[str]) -> TemplateMatch:
        return self._exact(template) or self._similar(template)

    def _exact(self, template: Sequence[str]) -> TemplateMatch | None:
        text = self.message.squashed
        literals = ["".join(literal.split()) for literal in template[::2]]
        spans: list[tuple[int, int]] = []
        for position, literal in enumerate(literals):
            after = spans[-1][1] if spans else 0
            is_last = position == len(literals) - 1
            start = self._find(literal, after, literals[position + 1 :]) if literal else len(text) if is_last else after
            # People leave a final full stop out.
            if start < 0 and is_last:
                start = text.find(literal := literal.rstrip("."), after)
                start = -1 if text.startswith(":", start + len(literal)) else start
            if start < 0:
                return None
            spans.append((start, start + len(literal)))
        letters = sum(map(letters_in, template[::2]))
        marks = sum(map(len, literals)) - letters
        first = next((start for start, end in spans if end > start), 0)
        at_start = first == 0 or (not literals[0] and first < 60)
        return TemplateMatch(
            True, letters, marks, 1.0, min(letters / self.letters, 1), at_start, self._values(template, spans)
        )

    def _find(self, literal: str, after: int, rest: list[str]) -> int:
        """A `,` inside the value `[2,3]` is not the `,` of the template, so prefer a place outside brackets."""
        text = self.message.squashed
        first = text.find(literal, after)
        if first < 0 or not after or len(literal) > 4:
            return first
        for found in islice(re.compile(re.escape(literal)).finditer(text, first), MAX_TRIES):
            value = text[after : found.start()]
            is_in_word = literal == "." and not self._ends_word(found.start())  # As in `model.weights.h5`.
            if value and not is_in_word and sum(map(value.count, "([")) == sum(map(value.count, ")]")):
                return found.start() if in_order(text, found.end(), rest) else first
        return first

    def _ends_word(self, position: int) -> bool:
        after = self.message.offsets[position] + 1
        return not self.message.text[after : after + 1].isalnum()

    def _values(self, template: Sequence[str], spans: list[tuple[int, int]]) -> list[Value]:
        values, names = [], []
        start = spans[0][1]
        for expression, (end, following) in zip(template[1::2], spans[1:], strict=True):
            names.append(expression)
            if following > end or end == len(self.message.squashed):  # Else two expressions touch.
                value = self.message.slice(start, min(end, self._line_end(start, end)))
                if value and set(names) != {"..."}:  # The template does not say what that part is.
                    values.append(Value(", ".join(names), value))
                names, start = [], following
        return values

    def _line_end(self, start: int, end: int) -> int:
        """A value at the very end of the template stops at an empty line or an indented one."""
        text, offsets = self.message.text, self.message.offsets
        if end < len(offsets) or start >= len(offsets):
            return end
        stop = re.compile(r"\n[\n\t]|\n\d{4}-").search(text, offsets[start])
        return next((i for i in range(start, end) if stop and offsets[i] > stop.start()), end)

    def _similar(self, template: Sequence[str]) -> TemplateMatch:
        """For older wording and cut-off pastes: the runs of words that both have."""
        words = WORD.findall(" ".join(template[::2]).lower())[:MAX_WORDS]
        self._aligner.set_seq1(words)
        runs = [run for run in self._aligner.get_matching_blocks() if run.size]
        if max((run.size for run in runs), default=0) < 2:
            return TemplateMatch(False, 0, 0, 0.0, 0.0, False, [])
        letters = sum(len(word) for run in runs for word in words[run.a : run.a + run.size])
        return TemplateMatch(
            exact=False,
            letters=letters,
            marks=0,
            coverage=letters / sum(map(len, words)),
            share=letters / self.letters,
            at_start=runs[0].b < 2,
            values=[],
            longest=max(sum(map(len, words[run.a : run.a + run.size])) for run in runs),
        )


def in_order(text: str, position: int, literals: list[str]) -> bool:
    for literal in literals:
        if (position := text.find(literal, position)) < 0:
            return False
        position += len(literal)
    return True
