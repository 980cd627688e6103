"""Finds the TensorFlow of a Python environment without importing it."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tfindex.errors import TfindexError
from tfindex.extract.runtime.registries import Probe, ProbeError

# 1.15 keeps its code in tensorflow_core. The later ones hold parts of `tf.*` in some versions.
PACKAGES = (
    *("tensorflow", "tensorflow_core", "keras", "tf_keras"),
    *("tensorflow_estimator", "keras_applications", "keras_preprocessing", "tensorboard"),
)
DISTRIBUTIONS = {
    "tensorflow": r"tensorflow(?:[_-](?:cpu|gpu|intel|macos|rocm|aarch64|cpu_aws|directml))?|tf[_-]nightly\w*",
    "keras": r"keras(?:[_-]nightly)?",
}
INTERPRETERS_IN_ENVIRONMENT = ("bin/python", "Scripts/python.exe", "python.exe")


@dataclass(frozen=True)
class Installation:
    python: str
    packages: dict[str, Path]
    version: str
    keras_version: str | None

    @property
    def folder(self) -> Path:
        return self.packages["tensorflow"]

    @property
    def headers(self) -> Path:
        return self.packages.get("tensorflow_core", self.folder) / "include"


def find_interpreter(given: str | None) -> str:
    """Takes an executable, a command on PATH, or the folder of a venv or conda environment."""
    if given is None:
        return sys.executable
    path = Path(given).expanduser()
    inside = (path / name for name in INTERPRETERS_IN_ENVIRONMENT)
    found = next((str(file) for file in inside if file.is_file()), None) or shutil.which(path)
    if found is None:
        raise TfindexError(
            f"--python {given} is not a Python interpreter. Give the path of an environment's "
            "python, or the folder of a venv or conda environment."
        )
    return os.path.abspath(found)  # Not resolved: a venv's python is a link that leads out of the venv.


def find_installation(python: str) -> Installation | None:
    try:
        with TemporaryDirectory(prefix="tfindex-") as scratch:
            folders = json.loads(Probe(python, Path(scratch), "locate", *PACKAGES).answer())
    except (OSError, ProbeError) as error:
        raise TfindexError(f"Could not run {python} ({error}). Give --python a Python 3.7 or newer.") from None
    packages = {name: Path(folder) for name, folder in folders.items()}
    if "tensorflow" not in packages:
        return None
    return Installation(python, packages, _version(packages, "tensorflow") or "unknown", _version(packages, "keras"))


def _version(packages: dict[str, Path], package: str) -> str | None:
    """From the name of the distribution's folder, which pip and conda both put beside the package."""
    if package not in packages:
        return None
    pattern = re.compile(rf"(?:{DISTRIBUTIONS[package]})-(\d[^-]*?)(?:-py.*)?\.(?:dist|egg)-info", re.IGNORECASE)
    found = [
        (entry, name[1]) for entry in packages[package].parent.iterdir() if (name := pattern.fullmatch(entry.name))
    ]
    return max(found, key=lambda pair: pair[0].stat().st_mtime)[1] if found else None
