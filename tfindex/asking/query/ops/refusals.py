"""The kernels of an op that raise an error for a dtype, whatever the values are."""

from typing import NamedTuple

from tfindex.asking.query.answers import Place
from tfindex.asking.query.reader import Reader


class DtypeRejection(NamedTuple):
    dtype: str | None  # None for all.
    message: str | None
    location: Place | None
    is_from_atlas: bool  # Then it raises, though it has no message.


def refusals_of(reader: Reader, op: str, dtype: str | None) -> dict[int, DtypeRejection]:
    """By the kernel's id."""
    rows = reader.rows(
        """
        SELECT id, dtype, message, kernel_refusals.path, kernel_refusals.line, kernel_refusals.provenance
        FROM kernels JOIN kernel_refusals ON kernel_id = id WHERE op = ? AND (dtype IS NULL OR dtype = ?)
        """,
        op,
        dtype,
    )
    return {
        kernel: DtypeRejection(refused, message, reader.place(path, line), is_from_atlas=provenance is not None)
        for kernel, refused, message, path, line, provenance in rows
    }
