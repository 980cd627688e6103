"""`diff OLD NEW NAME`: how the code of one name changed between two indexes."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher, unified_diff
from itertools import zip_longest
from textwrap import dedent
from typing import NamedTuple

from tfindex.asking.query.answers import Location, Readable
from tfindex.asking.query.commands.reading import Snippet, Source, source
from tfindex.asking.query.names.spelling import plain_name
from tfindex.asking.query.reader import Reader
from tfindex.common.history.releases import TENSORFLOW, release_for
from tfindex.common.history.twins import aliases_in_history

HUNK_MARK, MAX_GUESSES = "@@", 4


@dataclass
class CodeDiff(Readable):
    query: str
    found: bool  # In at least one of them.
    old_version: str | None
    new_version: str | None
    old: Location | None  # None where that index has no code for the name.
    new: Location | None
    diff: str  # Unified, with the files' own line numbers. Empty if the code is the same.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class _Unindented(str):
    """A line that equals the same line at any depth."""

    def __eq__(self, other: object) -> bool:
        return self.lstrip() == str(other).lstrip()

    def __hash__(self) -> int:
        return hash(self.lstrip())


class DiffLine(NamedTuple):
    number: int
    text: str


class DiffRow(NamedTuple):
    old: DiffLine | None
    new: DiffLine | None
    differs: bool


@dataclass
class SideBySide:
    old: Location | None
    new: Location | None
    rows: list[DiffRow]
    notes: list[str]


class _Both(NamedTuple):
    was: Snippet | None
    now: Snippet | None
    is_reindented: bool
    notes: list[str]
    warnings: list[str]

    def lines_of(self, snippet: Snippet | None) -> list[str]:
        lines = dedent(snippet.code).split("\n") if snippet else []
        return [_Unindented(line) for line in lines] if self.is_reindented else lines


def code_diff(old: Reader, new: Reader, name: str) -> CodeDiff:
    both = _in_both(old, new, name)
    return CodeDiff(
        query=name,
        found=bool(both.was or both.now),
        old_version=old.version,
        new_version=new.version,
        old=both.was.location if both.was else None,
        new=both.now.location if both.now else None,
        diff=_unified(both, old.version, new.version),
        notes=both.notes,
        warnings=both.warnings,
    )


def side_by_side(old: Reader, new: Reader, name: str) -> SideBySide:
    both = _in_both(old, new, name)
    was, now = both.lines_of(both.was), both.lines_of(both.now)
    before = [DiffLine(*pair) for pair in enumerate(was, both.was.first_line)] if both.was else []
    after = [DiffLine(*pair) for pair in enumerate(now, both.now.first_line)] if both.now else []
    rows = [
        DiffRow(left, right, differs=change != "equal")
        for change, start, end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
        for left, right in zip_longest(before[start:end], after[new_start:new_end])
    ]
    return SideBySide(
        old=both.was.location if both.was else None,
        new=both.now.location if both.now else None,
        rows=rows,
        notes=both.notes + both.warnings,
    )


def _in_both(old: Reader, new: Reader, name: str) -> _Both:
    before, after = source(old, name, None, None), source(new, name, None, None)
    languages = {snippet.language for one in (before, after) for snippet in one.snippets[:1]}
    if len(languages) > 1 and old.has_name(wrapper := f"tf.raw_ops.{name}") and new.has_name(wrapper):
        return _in_both(old, new, wrapper)  # Only one of them has the op's C++.
    if before.snippets:
        after = _counterpart(before, old, after, new)
    elif after.snippets:
        before = _counterpart(after, new, before, old)
    was, now = (next(iter(one.snippets), None) for one in (before, after))
    notes = [
        f"{reader.version}: {note}"
        for reader, answer in ((old, before), (new, after))
        for note in answer.notes or ([] if answer.snippets else [f"It has no code for {name}."])
    ]
    is_reindented = bool(was and now and _step_of(was) != _step_of(now))
    notes += ["The two indent by different steps, so indentation is not compared."] if is_reindented else []
    if not (was or now) and (guesses := dict.fromkeys(one.name for one in (*after.suggestions, *before.suggestions))):
        notes.append(f"Did you mean (suggestions, not matches): {', '.join(list(guesses)[:MAX_GUESSES])}")
    return _Both(was, now, is_reindented, notes, [*before.warnings, *after.warnings])


def _counterpart(known: Source, own: Reader, found: Source, other: Reader) -> Source:
    """A short name may mean different things in the two, and a public one may have moved."""
    public = known.definition.name if known.definition else ""
    if not public.startswith("tf.") or (found.snippets and other.has_name(plain_name(found.query))):
        return found
    release = release_for(TENSORFLOW, own.version)
    spellings = [
        public,
        *aliases_in_history(public, release.bit if release else -1),
        public.replace("tf.", "tf.compat.v1.", 1),
    ]
    if not (spelling := next(filter(other.has_name, spellings), None)):
        return found
    answer = source(other, spelling, None, None)
    answer.notes += [] if spelling == public else [f"Its name there is {spelling}."]
    return answer


def _step_of(snippet: Snippet) -> int:
    """Keras went from two spaces to four in 2.10."""
    depths = (len(line) - len(line.lstrip()) for line in dedent(snippet.code).split("\n") if line.strip())
    return min(filter(None, depths), default=0)


def _unified(both: _Both, old_version: str | None, new_version: str | None) -> str:
    was, now = both.was, both.now

    def title_of(snippet: Snippet | None, version: str | None) -> str:
        return f"{version}/{snippet.location.path}" if snippet else "/dev/null"

    def moved(span: str, snippet: Snippet | None) -> str:
        start, comma, length = span[1:].partition(",")
        return f"{span[0]}{int(start) + (snippet.first_line - 1 if snippet else 0)}{comma}{length}"

    titles = title_of(was, old_version), title_of(now, new_version)
    lines = []
    for line in unified_diff(both.lines_of(was), both.lines_of(now), *titles, lineterm=""):
        if line.startswith(HUNK_MARK):
            _, removed, added, _ = line.split()
            line = f"{HUNK_MARK} {moved(removed, was)} {moved(added, now)} {HUNK_MARK}"
        lines.append(line + "\n")
    return "".join(lines)
