"""Turns `--source` into a folder that holds TensorFlow's source tree."""

import hashlib
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tfindex.cache import cache_folder
from tfindex.errors import TfindexError
from tfindex.locate.archives import unpack
from tfindex.locate.download import download
from tfindex.progress import Progress

ARCHIVES = "https://github.com/tensorflow/tensorflow/archive"
# Where a tree states its version, newest habit first.
VERSION_FILES = ("tf_version.bzl", "core/public/release_version.h", "core/public/version.h")
VERSION_STATEMENT = re.compile(
    r'^TF_VERSION = "([^"]+)"|TF_MAJOR_VERSION (\d+)\s.*?TF_MINOR_VERSION (\d+)\s.*?TF_PATCH_VERSION (\d+)',
    re.MULTILINE | re.DOTALL,
)
EXPECTED = "a TensorFlow checkout (the folder that holds tensorflow/core), a .tar.gz or .zip of one, or a URL"


@dataclass(frozen=True)
class SourceTree:
    package: Path  # The inner `tensorflow` folder, whatever it is called here.
    version: str | None


def is_url(source: str) -> bool:
    return re.match(r"https?://", source, re.IGNORECASE) is not None


def release_url(version: str, git_version: Callable[[], str]) -> str:
    """A release has a tag. A nightly has only the commit that ends its `tf.__git_version__`."""
    if release := re.fullmatch(r"(\d+\.\d+\.\d+)(?:-?(rc\d+))?(?:\.post\d+|\+.*)?", version):
        return f"{ARCHIVES}/refs/tags/v{'-'.join(filter(None, release.groups()))}.tar.gz"
    if commit := re.search(r"-g([0-9a-f]{7,40})$", git_version()):
        return f"{ARCHIVES}/{commit[1]}.tar.gz"
    raise TfindexError(
        f"TensorFlow {version} does not say which sources it was built from. Pass them with --source instead."
    )


def find_source_tree(source: str, progress: Progress) -> SourceTree:
    folder = Path(source) if not is_url(source) and Path(source).is_dir() else _unpacked(source, progress)
    package = _package_in(folder)
    if package is None:
        raise TfindexError(f"{source} holds no TensorFlow sources. --source takes {EXPECTED}.")
    return SourceTree(package, _version(package))


def _package_in(folder: Path) -> Path | None:
    """An installed wheel has the same folders as a checkout, so look for C++ in them."""
    for candidate in (folder / "tensorflow", folder, *sorted(folder.glob("*/tensorflow"))):
        if any(any(candidate.glob(f"core/{part}/**/*.cc")) for part in ("ops", "kernels", "framework")):
            return candidate
    return None


def _version(package: Path) -> str | None:
    for file in (package / name for name in VERSION_FILES):
        text = file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""
        if stated := VERSION_STATEMENT.search(text):
            return ".".join(filter(None, stated.groups()))
    return None


def _unpacked(source: str, progress: Progress) -> Path:
    """Each archive or URL is unpacked once, and appears in the cache only when it is whole."""
    folder = Path(cache_folder(), "sources", hashlib.sha256(source.encode(errors="replace")).hexdigest()[:12])
    archive, marker, partial = Path(source), folder / ".unpacked", folder.with_suffix(".partial")
    is_file = not is_url(source) and archive.is_file()
    if not (is_file or is_url(source) or marker.exists()):
        raise TfindexError(f"--source {source} does not exist. It takes {EXPECTED}.")
    stamp = f"{archive.stat().st_size} {archive.stat().st_mtime_ns}" if is_file else ""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"):
        if marker.exists() and (not is_file or marker.read_text() == stamp):
            return folder
        for debris in folder.parent.glob("*.partial"):
            shutil.rmtree(debris)
        try:
            (tree := partial / "tree").mkdir(parents=True)
            if not is_file:
                download(source, archive := partial / "download", progress)
            unpack(archive, tree, source, progress)
            if _package_in(tree) is None:
                raise TfindexError(f"{source} holds no TensorFlow sources. --source takes {EXPECTED}.")
            (tree / marker.name).write_text(stamp)
            shutil.rmtree(folder, ignore_errors=True)
            tree.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder
