"""`cache`: the indexes, sources and environments in the cache, with their sizes."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tfindex.common.cache import places
from tfindex.common.cache.environments import read_environment
from tfindex.common.errors import TfindexError


@dataclass
class Cached:
    # index; sources; `work`, which speeds up the builds of an index that is kept elsewhere; environment; python; or
    # `downloads`, whose files the environments share.
    kind: str
    name: str  # What `--remove` takes.
    size: int  # In bytes. An index's includes its work files.
    path: str
    about: str | None = None  # Where the sources came from, or what an environment holds.


@dataclass
class Contents:
    folder: str
    entries: list[Cached]
    removed: Cached | None = None


def contents(remove: str | None) -> Contents:
    removed = None if remove is None else _remove(_chosen(remove))
    return Contents(os.path.realpath(places.cache_folder()), _entries(), removed)


def _entries() -> list[Cached]:
    entries = [
        Cached("index", version, os.path.getsize(path) + _size(places.work_folder(path)), _real(path))
        for path, version, _ in places.cached_indexes()
    ]
    listed = {places.place_key(entry.path) for entry in entries}
    for label in sorted(Path(places.cache_folder()).glob(f"work/*/{places.INDEX_LABEL}")):
        if label.parent.name not in listed:
            index = os.fsdecode(label.read_bytes())
            entries.append(Cached("work", label.parent.name, _size(label.parent), _real(label.parent), index))
    for folder in sorted(Path(places.sources_folder()).glob("*/")):
        origin = folder / places.ORIGIN_LABEL
        about = os.fsdecode(origin.read_bytes()) if origin.is_file() else None
        entries.append(Cached("sources", folder.name, _size(folder), _real(folder), about))
    return entries + _of_environments()


def _of_environments() -> list[Cached]:
    entries = []
    for folder in sorted(Path(places.environments_folder()).glob("tensorflow-*/")):
        if environment := read_environment(str(folder), even_if_broken=True):
            entries.append(Cached("environment", folder.name, _size(folder), _real(folder), environment.title))
    for label in sorted(Path(places.pythons_folder()).glob(f"*/{places.WHOLE_LABEL}")):
        entries.append(Cached("python", f"python-{label.parent.name}", _size(label.parent), _real(label.parent)))
    if os.path.isdir(downloads := places.downloads_folder()):
        entries.append(Cached("downloads", "downloads", _size(downloads), _real(downloads)))
    return entries


def _real(entry: places.StrPath) -> str:
    """Where the cache really is. An entry that is a link leads to its user's own files, so it is not followed."""
    return os.path.join(os.path.realpath(os.path.dirname(entry)), os.path.basename(entry))


def _size(folder: places.StrPath) -> int:
    """A file with several names counts in equal parts for each, so that the sizes add up to what the disk holds."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                size += status.st_size // max(status.st_nlink, 1)
    return size


def _chosen(name: str) -> Cached:
    entries, place = _entries(), os.path.realpath(os.path.expanduser(name))
    wanted = name.removeprefix("v")
    found = [e for e in entries if wanted == e.name or place in (e.path, e.about) or name == os.path.basename(e.path)]
    found = found or [entry for entry in entries if entry.kind == "index" and entry.name.startswith(wanted + ".")]
    if len(found) > 1:
        raise TfindexError(f"{name} could mean {' or '.join(entry.path for entry in found)}. Give one of these paths.")
    if not found:
        raise TfindexError(f"The cache holds nothing named {name}. `tfindex cache` lists what it holds.")
    return found[0]


def _remove(entry: Cached) -> Cached:
    """Only ever inside the cache: an index that was built with `--db PATH` is its user's file."""
    folder = Path(places.work_folder(entry.path) if entry.kind == "index" else entry.path)
    locks = dict.fromkeys(("environment", "python", "downloads"), Path(places.environments_lock()))
    lock = (locks | {"sources": folder.parent / ".lock"}).get(entry.kind, folder / "lock")
    try:
        if os.path.dirname(os.path.realpath(entry.path)) != os.path.dirname(entry.path):
            os.unlink(entry.path)
            return entry
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, timeout=0):
            if entry.kind == "index":
                os.remove(entry.path)
            (folder / places.WHOLE_LABEL).unlink(missing_ok=True)  # First, so that half of it never counts.
            for part in set(folder.iterdir()) - {lock}:
                shutil.rmtree(part) if part.is_dir() and not part.is_symlink() else part.unlink()
        shutil.rmtree(folder, ignore_errors=True)
    except Timeout:
        raise TfindexError(f"Another tfindex is using {entry.path}. Let it end, then try again.") from None
    except OSError as error:
        raise TfindexError(f"Cannot remove {entry.path}: {error.strerror}. Close what has it open.") from None
    return entry
