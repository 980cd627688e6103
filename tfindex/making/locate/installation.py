"""Finds the TensorFlow of a Python environment without importing it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tfindex.common.errors import TfindexError
from tfindex.making.locate.child import Child, ChildError

# 1.15 keeps its code in tensorflow_core. The later ones hold parts of `tf.*` in some versions.
PACKAGES = (
    *("tensorflow", "tensorflow_core", "keras", "tf_keras"),
    *("tensorflow_estimator", "keras_applications", "keras_preprocessing", "tensorboard"),
)
DISTRIBUTIONS = {
    "tensorflow": r"tensorflow(?:[_-](?:cpu|gpu|intel|macos|rocm|aarch64|cpu_aws|directml))?|tf[_-]nightly\w*",
    "keras": r"keras(?:[_-]nightly)?",
}
FINDER = Path(__file__).with_name("find_packages.py")


@dataclass(frozen=True)
class Installation:
    python: str | None  # None for files that this platform cannot run.
    packages: dict[str, Path]
    version: str
    keras_version: str | None
    why_not_run: str | None = None

    @property
    def folder(self) -> Path:
        return self.packages["tensorflow"]

    @property
    def headers(self) -> Path:
        return self.packages.get("tensorflow_core", self.folder) / "include"


def find_installation(python: str) -> Installation | None:
    try:
        with TemporaryDirectory(prefix="tfindex-") as scratch:
            folders = json.loads(Child(python, FINDER, Path(scratch), *PACKAGES).answer())
    except (OSError, ChildError) as error:
        raise TfindexError(f"Could not run {python} ({error}). Give --python a Python 3.6 or newer.") from None
    return _installation(python, {name: Path(folder) for name, folder in folders.items()})


def installation_in(site: Path) -> Installation | None:
    return _installation(None, {name: site / name for name in PACKAGES if (site / name).is_dir()})


def _installation(python: str | None, packages: dict[str, Path]) -> Installation | None:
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
