"""What to build and where: the command's arguments, completed by what the last build was given."""

import json
import os
import sqlite3
import sys
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from tfindex import cache
from tfindex.errors import TfindexError
from tfindex.locate.installation import Installation, find_installation, find_interpreter
from tfindex.locate.sources import is_url
from tfindex.store.format import DamagedIndexError, open_read_only, unreadable


@dataclass(frozen=True)
class Options:
    """The arguments that a later build remembers."""

    python: str | None = None
    source: str | None = None
    download_source: bool = False
    extra: tuple[str, ...] = ()
    all_sources: bool = False

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def stored_meta(index: str | None) -> dict[str, str]:
    """Empty for a missing or damaged index. Raises for a file that a build must not replace."""
    if index and os.path.exists(index) and (os.path.isdir(index) or os.path.getsize(index)):
        with suppress(DamagedIndexError), closing(open_read_only(index)) as connection:
            try:
                return dict(connection.execute("SELECT key, value FROM meta"))
            except sqlite3.DatabaseError as error:
                raise unreadable(index, error) from None
    return {}


def settle(given: Options, index: str | None, forget: bool) -> tuple[Options, Installation | None]:
    if given.source and given.download_source:
        raise TfindexError("--source and --download-source both name the sources. Give one of them.")
    stored_meta(index)  # Refuses a file that is not an index before any work is done.
    earlier = Options() if forget else _remembered(index or _likely_index(given))
    python = find_interpreter(given.python) if given.python else earlier.python
    if python and not os.path.exists(python):
        raise TfindexError(f"This index was built from {python}, which is gone. Give --python, or --forget.")
    installation = find_installation(python or sys.executable)
    if installation and not index and not forget:
        earlier = _remembered(cache.index_of(installation.folder))
    source = given.source if not given.source or is_url(given.source) else _absolute(given.source)
    options = Options(
        python=installation.python if installation else None,
        source=source or (None if given.download_source else earlier.source),
        download_source=given.download_source or (earlier.download_source and not source),
        extra=tuple(dict.fromkeys(map(_absolute, given.extra))) or earlier.extra,
        all_sources=given.all_sources or earlier.all_sources,
    )
    if installation is None and (given.python or not options.source):
        raise TfindexError(
            f"TensorFlow is not installed for {python or sys.executable}. Install it (`pip install tensorflow`), "
            "give --python an environment that has it, or give --source a checkout."
        )
    for folder in options.extra:
        if not os.path.isdir(folder):
            raise TfindexError(f"--extra {folder} is not a folder. Give the right one, or drop it with --forget.")
    return options, installation


def _absolute(path: str) -> str:
    return os.path.abspath(Path(path).expanduser())


def _likely_index(given: Options) -> str | None:
    """Where tfindex has an environment to itself, a plain `build` means the index built last."""
    if given.python or cache.running_tensorflow():
        return None
    return next((path for path, _, _ in cache.cached_indexes()), None)


def _remembered(index: str | None) -> Options:
    options = Options(**json.loads(stored_meta(index).get("_options", "{}")))
    return replace(options, extra=tuple(options.extra))
