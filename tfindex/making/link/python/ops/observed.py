"""The ops that Keras's layers, losses, optimizers and activations were seen to run."""

from functools import cache
from typing import NamedTuple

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
