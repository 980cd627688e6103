"""The installation that code is judged against."""

import os
import re
from functools import cached_property
from glob import escape, glob

from tfindex.asking.check.code.setups import Runtime, Setup
from tfindex.asking.query.reader import Reader
from tfindex.common.format import INSTALLATION_MARKER
from tfindex.common.history.releases import KERAS, TENSORFLOW, TF_KERAS, numbers_of, release_for, releases_of


class Installed:
    """With no index, it stands for the newest release."""

    def __init__(self, reader: Reader | None) -> None:
        self.reader = reader
        self.version = reader.version if reader else None
        self.tensorflow = release_for(TENSORFLOW, self.version) or releases_of(TENSORFLOW)[-1]
        self.keras = release_for(KERAS, reader.meta["keras_version"]) if reader else releases_of(KERAS)[-1]
        self.tf_keras = release_for(TF_KERAS, self.tensorflow.name)
        self.is_keras_3 = self.keras is not None and numbers_of(self.keras.name) >= (3,)
        self.is_version_2 = numbers_of(self.tensorflow.name) >= (2,)
        self.is_legacy_keras = bool(reader and reader.meta.get("_legacy_keras"))
        self.setup = Setup(self.tensorflow, self.keras)
        self.runtime = Runtime(self.setup, self.is_legacy_keras)

    @cached_property
    def _site(self) -> str | None:
        marker = self.reader.location(INSTALLATION_MARKER, 1) if self.reader else None
        return os.path.dirname(os.path.dirname(marker.full_path)) if marker else None

    def has(self, package: str) -> bool:
        """Now, and not when the index was built: people install what they are told to, and check again."""
        return self._site is not None and os.path.isdir(os.path.join(self._site, package))

    def meets(self, requirement: str) -> bool:
        name = re.split("[<=]", requirement)[0].replace("-", "_")
        return self.has("pkg_resources" if name == "setuptools" else name)  # It is wanted for that module.

    @cached_property
    def numpy(self) -> tuple[int, ...]:
        """Empty if it is not found."""
        found = glob(os.path.join(escape(self._site), "numpy-*-info")) if self._site else []
        return max((numbers_of(os.path.basename(folder)) for folder in found), default=())

    def requirement(self, package: str) -> str:
        if package == TF_KERAS:
            return f"tf_keras=={'.'.join(map(str, numbers_of(self.version or self.tensorflow.name)))}.*"
        return package
