"""Collects the edits of one module's calls and strings. Those of its names and imports are in renaming.py."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.uses import ApiUse
from tfindex.making.extract.facts import place_of
from tfindex.making.extract.python.layout import ArgumentLayout, CallLayout, CharSpan, ImportItem, StringLayout

COMMA = re.compile(r"\s*,[ \t]*")
MAX_NEIGHBOURS = 20  # Of the edits that were made last, which may be of the same call.


class Edit(NamedTuple):
    start: int  # In characters of the module's code.
    end: int
    text: str


class NewCall(NamedTuple):
    """It takes the place of a string, under whatever name the module's imports allow."""

    span: CharSpan
    place: int
    scope: int
    name: str
    arguments: str


class UneditableError(Exception):
    """The code is not written as the edit expects."""


class Editor:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.code = module.script.code
        self.edits: list[Edit] = []
        self.new_files: dict[str, str] = {}
        self.targets: dict[ApiUse, str] = {}  # The new names.
        self.replaced: set[ApiUse] = set()  # By something that is no name.
        self.new_calls: list[NewCall] = []
        self.dropped_imports: dict[CharSpan, ImportItem] = {}
        self._functions: dict[str, str] = {}  # The names that added functions got.

    def replace(self, span: CharSpan, text: str) -> None:
        self.edits.append(Edit(span.start, span.end, text))

    def insert(self, offset: int, text: str) -> None:
        self.edits.append(Edit(offset, offset, text))

    def line_before(self, offset: int) -> str:
        """What stands before that place on its line."""
        return self.code[self.code.rfind("\n", 0, offset) + 1 : offset]

    def break_at(self, offset: int) -> str:
        """What goes between two statements there."""
        before = self.line_before(offset)
        return "; " if before.strip() else "\n" + before

    def end_of_indent(self, line: int) -> int:
        text = self.module.lines[line - 1]
        return self.module.layout.offset(place_of(line, 1)) + len(text) - len(text.lstrip())

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"(?<![\w.])\w+", self.code))

    def free_name(self, *names: str) -> str:
        """The first that the module does not use."""
        numbered = (f"{names[-1]}_{number}" for number in count(2))
        name = next(name for name in chain(names, numbered) if name not in self._words)
        self._words.add(name)
        return name

    @cached_property
    def _usual_quotes(self) -> list[str]:
        return sorted("\"'", key=self.code.count, reverse=True)

    def quote_at(self, offset: int) -> str:
        """The module's own, unless an f-string around that place has it."""
        taken = self.module.layout.quotes_around(offset)
        if len(taken) > 1:
            raise UneditableError
        return next(quote for quote in self._usual_quotes if quote not in taken)

    def add_function(self, name: str, definition: str, offset: int) -> str:
        """Before the module's statement at its first use. Returns the name that it got."""
        if name not in self._functions:
            start = self.module.layout.outermost_at(offset)
            start -= len(self.line_before(start))
            self._functions[name] = self.free_name(name)
            text = definition.replace(name, self._functions[name], 1).replace('"', self._usual_quotes[0])
            blank_lines = len(before := self.code[max(start - 3, 0) : start]) - len(before.rstrip("\n")) - 1
            self.edits.insert(0, Edit(start, start, "\n" * (2 - blank_lines if start else 0) + text + "\n\n\n"))
        return self._functions[name]

    def in_order(self) -> list[Edit]:
        """Of two at one place, an insertion comes before a replacement, and else the one that was made first."""
        replacements = {edit for edit in self.edits if edit.end > edit.start}
        insertions = [edit for edit in self.edits if edit.end == edit.start]
        return sorted([*insertions, *replacements], key=lambda edit: (edit.start, edit.end))

    def rename(self, use: ApiUse, target: str) -> None:
        self.targets[use] = target

    def _name_span(self, at: StepRef) -> CharSpan:
        if (span := self.module.layout.name_at(self.module.step(at).place)) is None:
            raise UneditableError
        return span

    def replace_name(self, at: StepRef, name: str) -> None:
        """All of a dotted name."""
        self.replace(self._name_span(at), name)

    def rename_last_name(self, at: StepRef, name: str) -> None:
        end = self._name_span(at).end
        self.replace(CharSpan(end - len(self.module.step(at).text), end), name)

    def drop_attribute(self, at: StepRef) -> None:
        end = self._name_span(at).end
        self.replace(CharSpan(self.code.rindex(".", 0, end), end), "")

    def call_of(self, use: ApiUse) -> CallLayout:
        if (call := self.module.layout.call_at(use.place)) is None:
            raise UneditableError
        return call

    def argument(self, use: ApiUse, keyword: str, position: int | None = None) -> ArgumentLayout:
        arguments = self.call_of(use).arguments
        named = (one for one in arguments if one.keyword == keyword)
        placed = (one for number, one in enumerate(arguments) if number == position and not one.keyword)
        if found := next(named, None) or next(placed, None):
            return found
        raise UneditableError

    def rename_keyword(self, use: ApiUse, old: str, new: str) -> None:
        if new in use.keywords:
            raise UneditableError
        start = self.argument(use, old).span.start
        self.replace(CharSpan(start, start + len(old)), new)

    def drop_keyword(self, use: ApiUse, keyword: str) -> None:
        """With the comma after it. A comment stays, and so does a line that has one."""
        span = self.argument(use, keyword).span
        comma = COMMA.match(self.code, span.end)
        start, end = span.start, comma.end() if comma else span.end
        before = self.line_before(start)
        if not before.strip() and self.code.startswith("\n", end):
            start, end = start - len(before), end + 1
        elif not comma and (earlier := re.search(r",[ \t]*$", before)):
            start -= len(earlier[0])
        recent = self.edits[-MAX_NEIGHBOURS:]
        for edit in [edit for edit in recent if not edit.text and edit.start <= end and start <= edit.end]:
            self.edits.remove(edit)  # Two neighbours may both claim the comma between them.
            start, end = min(start, edit.start), max(end, edit.end)
        self.replace(CharSpan(start, end), "")

    def add_keywords(self, use: ApiUse, values: dict[str, str]) -> None:
        """`values` are Python's spellings of constants."""
        call = self.call_of(use)
        added = ", ".join(f"{keyword}={value}" for keyword, value in values.items())
        added = re.sub("['\"]", self.quote_at(call.span.start), added)
        if not call.arguments:
            self.insert(call.span.end - 1, added)
            return
        last = call.arguments[-1].span
        indent = self.line_before(last.start)
        self.insert(last.end, f", {added}" if indent.strip() else f",\n{indent}{added}")

    def name_arguments(self, use: ApiUse, keywords: Sequence[str], first: int = 0) -> None:
        """Gives the positional arguments from `first` on their keywords."""
        positional = [one for one in self.call_of(use).arguments if not one.keyword]
        if len(positional) > len(keywords) or "*" in use.keywords:
            raise UneditableError
        for argument, keyword in list(zip(positional, keywords, strict=False))[first:]:
            self.insert(argument.span.start, keyword + "=")

    def wrap(self, span: CharSpan, before: str, after: str) -> None:
        self.insert(span.start, before)
        self.insert(span.end, after)

    def _string(self, at: StepRef) -> StringLayout:
        if (string := self.module.layout.string_at(self.module.step(at).place)) is None:
            raise UneditableError
        return string

    def replace_string(self, at: StepRef, new: str) -> None:
        self.replace(self._string(at).content, new)

    def replace_string_by_a_call(self, at: StepRef, name: str, values: dict[str, str]) -> None:
        arguments = ", ".join(f"{keyword}={value}" for keyword, value in values.items())
        self.new_calls.append(NewCall(self._string(at).span, self.module.step(at).place, at.scope, name, arguments))
