"""What code is written for, and what it runs on."""

import re
from typing import NamedTuple

from tfindex.common.history.names import ROOTS, NameRecord, names_for
from tfindex.common.history.releases import TENSORFLOW, TF_KERAS, Release, numbers_of, release_for, release_named
from tfindex.common.history.twins import entry_in

V1 = "tf.compat.v1"
LAST_OF_KERAS_2 = "2.15"
FIRST_WITH_NEW_OPTIMIZERS = (2, 11)
NEEDS_KERAS_2 = re.compile(r"tf\.(compat\.v\d\.)?(keras|layers|nn\.rnn_cell|optimizers|initializers|metrics)\b")
NOT_IN_V1 = re.compile(r"tf\.(compat|python|core|tools|contrib|examples)\b")


class Setup(NamedTuple):
    tensorflow: Release
    keras: Release | None  # Where the code imports that package.

    def release_of(self, name: str) -> Release | None:
        if name.startswith(TF_KERAS):
            return release_for(TF_KERAS, self.tensorflow.name)
        return self.keras if name.startswith("keras") else self.tensorflow

    def bits_for(self, name: str) -> int:
        release = self.release_of(name)
        return release.bit if release else -1

    @property
    def is_version_1(self) -> bool:
        return numbers_of(self.tensorflow.name) < (2,)

    @property
    def keras_numbers(self) -> tuple[int, ...]:
        """Of the keras package or, for `tf.keras`, of TensorFlow."""
        return numbers_of((self.keras or self.tensorflow).name)

    @property
    def has_keras_3(self) -> bool:
        return self.keras_numbers > numbers_of(LAST_OF_KERAS_2)


class Runtime(NamedTuple):
    """A setup, with the means by which a new one runs old code."""

    setup: Setup
    is_legacy_keras: bool = False  # `tf.keras` is tf_keras.
    is_graph_mode: bool = False

    def entry(self, name: str) -> NameRecord | None:
        name = collapse_double_compat(name)
        release = self._release_of(name)
        return entry_in(name, release.bit) if release else None

    def has(self, name: str) -> bool | None:
        """None if the history cannot tell."""
        release, names = self._release_of(name), names_for(name)
        if release is None or name.partition(".")[0] not in ROOTS:
            return None
        if not names.may_have(name) & release.bit:
            return False
        if names.releases(name) & release.bit:
            return True
        holder = self.entry(name.rpartition(".")[0])
        return False if holder and holder.kind == "module" and "._" not in name else None

    def _release_of(self, name: str) -> Release | None:
        is_switched = self.is_legacy_keras and self.setup.has_keras_3 and NEEDS_KERAS_2.match(name)
        return release_named(TENSORFLOW, LAST_OF_KERAS_2) if is_switched else self.setup.release_of(name)


def collapse_double_compat(name: str) -> str:
    """Once `tf` stands for `tf.compat.v1`, the code's own `tf.compat.v1.a` goes through that twice."""
    return name.replace(f"{V1}.compat.v", "tf.compat.v")


def under_v1(name: str) -> str:
    return V1 + name[2:] if name.partition(".")[0] == "tf" and not NOT_IN_V1.match(name) else name
