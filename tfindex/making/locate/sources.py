"""Turns `--source` into a folder that holds TensorFlow's source tree."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tfindex.common.cache.places import ORIGIN_LABEL, sources_folder
from tfindex.common.errors import TfindexError
from tfindex.common.repository import REPOSITORY, commit_in, tag_of
from tfindex.making.locate.archives import unpack
from tfindex.making.locate.download import download
from tfindex.making.progress import Progress

ARCHIVES = f"{REPOSITORY}/archive"
# Where a tree states its version, newest habit first.
VERSION_FILES = ("tf_version.bzl", "core/public/release_version.h", "core/public/version.h")
VERSION_STATEMENT = re.compile(
    r'^TF_VERSION = "([^"]+)"|TF_MAJOR_VERSION (\d+)\s.*?TF_MINOR_VERSION (\d+)\s.*?TF_PATCH_VERSION (\d+)',
    re.MULTILINE | re.DOTALL,
)
MARKER, KEPT_DOWNLOAD = ".unpacked", ".download"
EXPECTED = "a TensorFlow checkout (the folder that holds tensorflow/core), a .tar.gz or .zip of one, or a URL"


@dataclass(frozen=True)
class SourceTree:
    package: Path  # The inner `tensorflow` folder, whatever it is called here.
    version: str | None


def is_url(source: str) -> bool:
    return re.match(r"https?://", source, re.IGNORECASE) is not None


def release_url(version: str, git_version: Callable[[], str]) -> str:
    if tag := tag_of(version):
        return f"{ARCHIVES}/refs/tags/{tag}.tar.gz"
    if commit := commit_in(git_version()):
        return f"{ARCHIVES}/{commit}.tar.gz"
    raise TfindexError(
        f"TensorFlow {version} does not say which sources it was built from. Pass them with --source instead."
    )


def find_source_tree(source: str, progress: Progress, afresh: bool = False) -> SourceTree:
    if not is_url(source) and os.path.isdir(source):
        folder = Path(source)
    else:  # The Microsoft Store's Python redirects the cache, and other programs find only the resolved path.
        folder = _unpacked(source, progress, afresh).resolve()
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


def _unpacked(source: str, progress: Progress, afresh: bool) -> Path:
    """Each archive is unpacked once and each URL fetched once. They appear in the cache only when they are whole."""
    folder = Path(sources_folder(), hashlib.sha256(source.encode(errors="replace")).hexdigest()[:12])
    marker, is_file = folder / MARKER, not is_url(source) and os.path.isfile(source)
    stamp = f"{os.stat(source).st_size} {os.stat(source).st_mtime_ns}" if is_file else ""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".lock"):
        recorded, _, count = marker.read_text(errors="replace").partition("\n") if marker.exists() else ("", "", "0")
        is_whole = count == str(_count(folder)) != "0" or (marker.exists() and not count)
        if is_whole and not afresh and (not is_file or recorded == stamp):
            return folder
        if not is_file and not is_url(source):
            if is_whole:
                return folder
            raise TfindexError(f"--source {source} does not exist. It takes {EXPECTED}.")
        _unpack_into(folder, source, stamp, progress)
    return folder


def _count(folder: Path) -> int:
    """Of the unpacked files, to notice that some were deleted."""
    return sum(not name.startswith(".") for _, _, names in os.walk(folder) for name in names)


def _unpack_into(folder: Path, source: str, stamp: str, progress: Progress) -> None:
    for debris in folder.parent.glob("*.partial"):
        shutil.rmtree(debris)
    tree = folder.with_suffix(".partial")
    archive = tree / KEPT_DOWNLOAD if is_url(source) else Path(source)
    try:
        tree.mkdir()
        if is_url(source) and (folder / KEPT_DOWNLOAD).exists():
            (folder / KEPT_DOWNLOAD).rename(archive)  # If it is damaged it goes, and the next build fetches it.
        elif is_url(source):
            download(source, archive, progress)
        unpack(archive, tree, source, progress)
        if _package_in(tree) is None:
            raise TfindexError(f"{source} holds no TensorFlow sources. --source takes {EXPECTED}.")
        (tree / ORIGIN_LABEL).write_bytes(os.fsencode(source))
        (tree / MARKER).write_text(f"{stamp}\n{_count(tree)}")
        shutil.rmtree(folder, ignore_errors=True)
        tree.rename(folder)
    finally:
        shutil.rmtree(tree, ignore_errors=True)
