"""The two forms in which the linker hands over the rows of one table."""

from collections.abc import Iterable
from typing import NamedTuple

from tfindex.common.rows import CallRow, RefRow


class Flat(NamedTuple):
    """Rows of one kind, as all their values in one list. The million references go in much faster so."""

    kind: type[RefRow] | type[CallRow]
    values: list[int | None]


Rows = Iterable[tuple[object, ...]] | Flat
