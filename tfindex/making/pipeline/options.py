"""What to build and where: the command's arguments, completed by what the last build was given."""

import json
import os
import sqlite3
import sys
import zlib
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from tfindex.common.cache import places
from tfindex.common.errors import TfindexError
from tfindex.common.format import DamagedIndexError, open_read_only, unreadable
from tfindex.making.locate.files import SourceFile
from tfindex.making.locate.installation import Installation, find_installation
from tfindex.making.locate.interpreters import find_interpreter
from tfindex.making.locate.sources import is_url
from tfindex.making.progress import Progress


@dataclass(frozen=True)
class Options:
    """The arguments that a later build remembers."""

    python: str | None = None
    release: str | None = None  # In the place of a Python.
    source: str | None = None
    download_source: bool = False
    extra: tuple[str, ...] = ()
    all_sources: bool = False

    def to_json(self) -> str:
        return json.dumps(asdict(self))


class ResolvedOptions(NamedTuple):
    options: Options
    installation: Installation | None
    may_offer_sources: bool  # It is the first build, and nothing has said whether they are wanted.


def stored_meta(index: str | None) -> dict[str, str]:
    """Empty for a missing or damaged index. Raises for a file that a build must not replace."""
    return dict(_stored(index, "SELECT key, value FROM meta"))


def stored_registries(index: str, runtime_stamp: str) -> bytes | None:
    """What the probe once said of this very installation."""
    with suppress(zlib.error):
        for (data,) in _stored(index, "SELECT data FROM _blobs WHERE key = ?", f"probe {runtime_stamp}"):
            return zlib.decompress(data)
    return None


def knows_registries_of(index: str, marker: SourceFile) -> bool:
    """Whether the index asked a running TensorFlow whose `__init__.py` was this very file."""
    query = "SELECT 1 FROM files, meta WHERE key = '_devices' AND (full_path, _size, _modified_ns) = (?, ?, ?)"
    return bool(_stored(index, query, marker.full_path, marker.size, marker.modified_ns))


def _stored(index: str | None, query: str, *values: object) -> list[Any]:
    if index and os.path.exists(index) and (os.path.isdir(index) or os.path.getsize(index)):
        with suppress(DamagedIndexError), closing(open_read_only(index)) as connection:
            try:
                return connection.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise unreadable(index, error) from None
    return []


def resolve_options(given: Options, index: str | None, forget: bool, progress: Progress) -> ResolvedOptions:
    if given.python and given.release:
        raise TfindexError("--python and --release both name the TensorFlow to index. Give one of them.")
    if given.source and given.download_source:
        raise TfindexError("--source and --download-source both name the sources. Give one of them.")
    stored_meta(index)  # Refuses a file that is not an index before any work is done.
    earlier = Options() if forget else _remembered(index or _likely_index(given))
    python, release = None, None if given.python else given.release or earlier.release
    if release:
        from tfindex.making.pipeline.releases import installation_of, release_of

        chosen = release_of(release)
        release, installation = chosen.name, installation_of(chosen, progress)
    else:
        python = find_interpreter(given.python) if given.python else earlier.python or _activated_python()
        if python and not os.path.exists(python):
            raise TfindexError(f"This index was built from {python}, which is gone. Give --python, or --forget.")
        installation = find_installation(python or sys.executable)
    if installation and not index and not forget:
        of_the_release = places.default_index_path(installation.version, None)
        earlier = _remembered(of_the_release if release else places.index_of(installation.folder))
    source = given.source if not given.source or is_url(given.source) else _absolute(given.source)
    options = Options(
        python=installation.python if installation and not release else None,
        release=release,
        source=source or (None if given.download_source else earlier.source),
        download_source=given.download_source or (earlier.download_source and not source),
        extra=tuple(dict.fromkeys(map(_absolute, given.extra))) or earlier.extra,
        all_sources=given.all_sources or earlier.all_sources,
    )
    if installation is None and (given.python or not options.source):
        raise TfindexError(
            f"TensorFlow is not installed for {python or sys.executable}. Activate an environment that has it or name "
            "one with --python, install it (`pip install tensorflow`), or give --source a checkout."
        )
    for folder in options.extra:
        if not os.path.isdir(folder):
            raise TfindexError(f"--extra {folder} is not a folder. Give the right one, or drop it with --forget.")
    is_first = not (forget or earlier.python or earlier.release or options.source or options.download_source)
    return ResolvedOptions(options, installation, may_offer_sources=is_first)


def _activated_python() -> str | None:
    """Returns the activated environment's Python if it has TensorFlow and tfindex's own has none, as under pipx."""
    activated = None if places.running_tensorflow() else places.activated_tensorflow()
    return find_interpreter(activated[0]) if activated else None


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _likely_index(given: Options) -> str | None:
    """With no TensorFlow at hand, a plain `build` means the index built last."""
    if given.python or given.release or places.running_tensorflow() or places.activated_tensorflow():
        return None
    return next((path for path, _, _ in places.cached_indexes()), None)


def _remembered(index: str | None) -> Options:
    options = Options(**json.loads(stored_meta(index).get("_options", "{}")))
    return replace(options, extra=tuple(options.extra))
