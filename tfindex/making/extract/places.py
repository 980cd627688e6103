"""Turns offsets in a file into lines and columns."""

from bisect import bisect_right
from itertools import accumulate

from tfindex.making.extract.facts import COLUMN_BITS, LINE_BITS, decoded

LAST_COLUMN, LAST_LINE = (1 << COLUMN_BITS) - 1, (1 << LINE_BITS) - 1


class OffsetToLine:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.lines = data.split(b"\n")
        self.line_starts = list(accumulate([len(line) + 1 for line in self.lines], initial=0))
        self._is_ascii = data.isascii()

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def place(self, offset: int) -> int:
        """The line and the column, in characters from 1, as one number. 0 if they are past its reach."""
        line = bisect_right(self.line_starts, offset)
        column = offset - self.line_starts[line - 1] + 1
        if not self._is_ascii and column <= 4 * LAST_COLUMN:
            column = len(decoded(self.data[offset - column + 1 : offset])) + 1
        return line << COLUMN_BITS | column if column <= LAST_COLUMN and line <= LAST_LINE else 0
