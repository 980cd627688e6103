"""Unpacks the source files of a .tar.gz or .zip, and nothing outside the target folder."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import IO

from tfindex.common.errors import TfindexError
from tfindex.common.suffixes import CPP_SUFFIXES, PYTHON_SUFFIXES, RELEASE_NOTES
from tfindex.making.progress import Progress

WANTED = (*CPP_SUFFIXES, *PYTHON_SUFFIXES, ".bzl", RELEASE_NOTES.lower())
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError)
MAX_UNPACKED_BYTES = 2 * 1024**3  # TensorFlow's wanted files have about 300 MB.
MAX_MEMBERS = 500_000


def unpack(archive: Path, folder: Path, title: str, progress: Progress) -> None:
    advance = progress.step("Unpacking the sources")
    unpacked = 0
    try:
        _read_to_checksum(archive, title)
        for count, (name, size, content) in enumerate(_files(archive)):
            path = PureWindowsPath(name)  # Reads both kinds of slash, and drive letters.
            if path.anchor or ".." in path.parts:
                raise TfindexError(f"{title} holds {name!r}, which leads outside it. Use another archive.")
            unpacked += size
            if unpacked > MAX_UNPACKED_BYTES or count > MAX_MEMBERS:
                raise TfindexError(f"{title} unpacks to far more than TensorFlow's sources. Use another archive.")
            wanted = name.lower().endswith(WANTED) or "base_api" in path.parts
            if wanted and ":" not in name:  # On Windows, `a/C:b` is on another drive.
                target = folder.joinpath(*path.parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
                advance(1)
    except (*DAMAGE, UnicodeError):
        raise TfindexError(f"{title} is damaged, or is not a whole .tar.gz or .zip archive. Fetch it again.") from None


def _read_to_checksum(archive: Path, title: str) -> None:
    """A compressed tar has one checksum, at its very end, and tarfile stops before it. Zip has one for each file."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            while tar.fileobj.read(1 << 20):
                if tar.fileobj.tell() > 2 * MAX_UNPACKED_BYTES:
                    raise TfindexError(f"{title} unpacks to far more than TensorFlow's sources. Use another archive.")


def _files(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Regular files only: a link could lead a later member out of the folder."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield member.name, member.size, content
    else:
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    with zipped.open(entry) as content:
                        yield entry.filename, entry.file_size, content
