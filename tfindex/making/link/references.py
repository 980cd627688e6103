"""Makes the rows of `_refs`, for both languages."""

from itertools import chain

from tfindex.common.format import FILE_SHIFT
from tfindex.common.rows import RefRow
from tfindex.making.store.batches import Flat


class RefRows:
    """One file's references: at most one for each place, in the order of the text."""

    def __init__(self, file_id: int) -> None:
        self.first = file_id << FILE_SHIFT
        self.found: dict[int, tuple[int, int, int | None, int, int]] = {}

    def add(self, place: int, symbol_id: int, owner_id: int | None, role: int, certain: bool) -> None:
        if place not in self.found:
            self.found[place] = self.first + place, symbol_id, owner_id, role, 1 if certain else 0

    def rows(self) -> Flat:
        return Flat(RefRow, list(chain.from_iterable(sorted(self.found.values()))))
