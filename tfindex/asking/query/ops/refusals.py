"""The kernels of an op that raise an error for a dtype, whatever the values are."""

from typing import NamedTuple

from tfindex.asking.query.answers import Location
from tfindex.asking.query.reader import Reader


class Refusal(NamedTuple):
    dtype: str | None  # None for all.
    message: str | None
    location: Location | None


def refusals_of(reader: Reader, op: str, dtype: str | None) -> dict[int, Refusal]:
    """By the kernel's id."""
    rows = reader.rows(
        """
        SELECT id, dtype, message, kernel_refusals.path, kernel_refusals.line
        FROM kernels JOIN kernel_refusals ON kernel_id = id WHERE op = ? AND (dtype IS NULL OR dtype = ?)
        """,
        op,
        dtype,
    )
    return {kernel: Refusal(refused, message, reader.location(*place)) for kernel, refused, message, *place in rows}
