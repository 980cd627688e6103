"""The ops that Keras's layers, losses, optimizers and activations were seen to run."""

from functools import cache
from typing import NamedTuple

from tfindex.common.rows import EntryOpRow
from tfindex.common.tables import read_rows

KERAS_3_FILE = "keras/src/backend/tensorflow/__init__.py"  # The table says nothing of Keras 2.


class Observed(NamedTuple):
    usual: list[str]
    in_training: list[str]  # Besides those.


@cache
def _rows() -> list[list[str]]:
    return read_rows(__file__, "keras_ops.txt")


def observed_release() -> str:
    (_, release, _), *_ = _rows()
    return release


def observed_ops() -> dict[str, Observed]:
    """By public name."""
    return {f"tf.keras.{name}": Observed(usual.split(), training.split()) for name, usual, training in _rows()[1:]}


def as_observed(observed: Observed, read: list[EntryOpRow], seen: list[EntryOpRow]) -> list[EntryOpRow]:
    """What a run showed comes first, and nothing else is usual. The search tells by which calls it gets there.

    `read` are the rows of the search, and `seen` a row for each observed op, for where the search has no good one.
    """
    rows = {row.op: row._replace(usual=False) for row in read}
    reached = {row.op: row for row in read}
    for fallback in seen:
        row, is_usual = reached.get(fallback.op), fallback.op in observed.usual
        if row is None or (is_usual and not row.usual):
            row = fallback._replace(score=min(fallback.score, row.score if row else fallback.score))
        rows[row.op] = row._replace(usual=is_usual, inferred=False, observed=True)
    ordered = sorted(rows.values(), key=lambda row: (not row.usual, not row.observed, not row.works, row.score, row.op))
    return [row._replace(rank=rank, works=rank == 1 and row.works and row.usual) for rank, row in enumerate(ordered, 1)]
