"""Unified diffs that `git apply` and `patch -p1` take."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal

LINE = re.compile(r"[^\n]*\n|[^\n]+")  # For git, a carriage return is a part of its line.
NO_LAST_NEWLINE = "\n\\ No newline at end of file\n"
CONTEXT, WINDOW = 3, 200
Opcode = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]


class LocalMatcher(SequenceMatcher[str]):
    """Compares one window after the other. difflib alone takes quadratic time for a long file with many changes."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self.old, self.new = old, new

    def get_opcodes(self) -> list[Opcode]:
        found: list[Opcode] = []
        old_start = new_start = 0
        while old_start < len(self.old) or new_start < len(self.new):
            windows = self.old[old_start : old_start + WINDOW], self.new[new_start : new_start + WINDOW]
            opcodes = SequenceMatcher(None, *windows, autojunk=False).get_opcodes()
            if len(opcodes) > 1 and opcodes[-1][0] != "equal":
                opcodes.pop()  # The end of a window is no real difference.
            for tag, old_first, old_end, new_first, new_end in opcodes:
                starts = old_start + old_first, new_start + new_first
                if found and found[-1][0] == tag == "equal":
                    _, earlier_old, _, earlier_new, _ = found.pop()
                    starts = earlier_old, earlier_new
                found.append((tag, starts[0], old_start + old_end, starts[1], new_start + new_end))
            _, _, old_start, _, new_start = found[-1]
        return found


def diff_of(name: str, before: str | None, after: str) -> str:
    """`name` has forward slashes. `before` is None for a new file."""
    if before == after:
        return ""
    end = "\t\n" if " " in name else "\n"
    head = "--- /dev/null\n" if before is None else f"--- a/{name}{end}"
    return f"{head}+++ b/{name}{end}" + "".join(_hunks(LINE.findall(before or ""), LINE.findall(after)))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    for group in LocalMatcher(old, new).get_grouped_opcodes(CONTEXT):
        (_, old_first, _, new_first, _), (_, _, old_last, _, new_last) = group[0], group[-1]
        yield f"@@ -{_range(old_first, old_last)} +{_range(new_first, new_last)} @@\n"
        for tag, old_start, old_end, new_start, new_end in group:
            lines = [(" " if tag == "equal" else "-") + line for line in old[old_start:old_end]]
            if tag != "equal":
                lines += ["+" + line for line in new[new_start:new_end]]
            yield from (line if line.endswith("\n") else line + NO_LAST_NEWLINE for line in lines)


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
