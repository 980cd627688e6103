"""What the index has read in a kernel's code: its libraries, and its determinism."""

from tfindex.asking.query.answers import Determinism, Library
from tfindex.asking.query.ops.kernels import Kernel
from tfindex.asking.query.reader import Reader


def libraries_of(reader: Reader, kernel: Kernel) -> list[Library]:
    rows = reader.rows("SELECT library, path, line FROM kernel_libraries WHERE kernel_id = ? ORDER BY rowid", kernel.id)
    return [Library(name, reader.location(path, line)) for name, path, line in rows]


def determinism_of(reader: Reader, op: str) -> list[Determinism]:
    """For each device, the refusal first."""
    rows = reader.rows(
        """
        SELECT device, effect, condition, message, kernel_determinism.path, min(kernel_determinism.line)
        FROM kernels JOIN kernel_determinism ON kernel_id = id
        WHERE op = ? AND (in_runtime OR _expected) AND label IS NULL
        GROUP BY device, effect ORDER BY device, effect DESC
        """,
        op,
    )
    return [
        Determinism(op, device, effect, condition, message, reader.location(path, line))
        for device, effect, condition, message, path, line in rows
    ]


def refusing_ops(reader: Reader, ops: set[str]) -> list[Determinism]:
    return [one for op in sorted(ops) for one in determinism_of(reader, op) if one.effect == "refuses"]
