"""The user's cache folder, and which index in it a command means."""

import os
import re
import sys
import zlib

from tfindex.common.errors import TfindexError

# This module is on the path of every query. Importing platformdirs, or even pathlib, would break its time budget.
# For the same reason, its patterns are compiled only where they are used.

INDEX_NAME = r"tensorflow-(.+)-([0-9a-f]{8})\.db"
VERSION = r"v?\d+(\.\d+)+([-.]?(rc|dev|post)\.?\d*)*"

OF_A_RELEASE = "00000000"  # The place key of an index that `build --release` made.
INDEX_LABEL = "index"  # In a work folder: the path of the index that it serves.
ORIGIN_LABEL = ".origin"  # In a folder of sources: the archive or URL that they came from.
WHOLE_LABEL = "tfindex.json"  # In an environment or a Python that was installed to its end.
ACTIVATION_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX")  # A venv can be activated inside conda's `base`.

StrPath = str | os.PathLike[str]


def cache_folder() -> str:
    if chosen := os.environ.get("TFINDEX_CACHE"):
        return os.path.abspath(chosen)
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    variable = "LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME"
    return os.path.abspath(os.path.join(os.environ.get(variable) or os.path.expanduser(usual), "tfindex"))


def sources_folder() -> str:
    return os.path.join(cache_folder(), "sources")


def environments_folder() -> str:
    return os.path.join(cache_folder(), "environments")


def environments_lock() -> str:
    """It guards the Pythons and the downloads too."""
    return os.path.join(environments_folder(), ".lock")


def pythons_folder() -> str:
    return os.path.join(cache_folder(), "pythons")


def downloads_folder() -> str:
    return os.path.join(cache_folder(), "downloads")


def work_folder(index: StrPath) -> str:
    return os.path.join(cache_folder(), "work", place_key(index))


def place_key(path: StrPath) -> str:
    """A short name for a place on disk, the same through any link to it."""
    return f"{zlib.crc32(os.fsencode(os.path.normcase(os.path.realpath(path)))):08x}"


def default_index_path(version: str, origin: StrPath | None) -> str:
    """`origin` is the folder of the `tensorflow` package, or else the source tree. None for `build --release`."""
    safe_version = re.sub(r"[^\w.+-]", "_", version)
    return os.path.join(cache_folder(), f"tensorflow-{safe_version}-{place_key(origin) if origin else OF_A_RELEASE}.db")


def cached_indexes() -> list[tuple[str, str, str]]:
    """The path, version and place key of each index in the cache, the one built last first.

    Those of `build --release` come after the user's own, so that a look at an old release changes no other answer.
    """
    try:
        entries = [entry for entry in os.scandir(cache_folder()) if entry.is_file()]
    except OSError:
        return []
    entries.sort(key=lambda entry: (OF_A_RELEASE not in entry.name, entry.stat().st_mtime_ns), reverse=True)
    return [(entry.path, name[1], name[2]) for entry in entries if (name := re.fullmatch(INDEX_NAME, entry.name))]


def index_of(origin: StrPath) -> str | None:
    key = place_key(origin)
    return next((path for path, _, place in cached_indexes() if place == key), None)


def running_tensorflow() -> str | None:
    return _tensorflow_in([folder for folder in sys.path if folder])


def activated_tensorflow() -> tuple[str, str] | None:
    """The activated venv or conda environment that has TensorFlow, and that package's folder."""
    for prefix in filter(None, map(os.environ.get, ACTIVATION_VARIABLES)):
        libraries = os.path.join(prefix, "lib")
        versions = sorted(os.listdir(libraries)) if os.path.isdir(libraries) else []
        homes = [os.path.join(prefix, "Lib"), *(os.path.join(libraries, name) for name in versions if "python" in name)]
        if package := _tensorflow_in([os.path.join(home, "site-packages") for home in homes]):
            return prefix, package
    return None


def _tensorflow_in(sites: list[str]) -> str | None:
    folders = (os.path.join(site, "tensorflow") for site in sites)
    return next((folder for folder in folders if os.path.isfile(os.path.join(folder, "__init__.py"))), None)


def is_built(version: str) -> bool:
    """Whether the cache has an index of that version, or of a patch of that release."""
    return any(f"{built}.".startswith(version.removeprefix("v") + ".") for _, built, _ in cached_indexes())


def is_a_version(given: str) -> bool:
    """Else it is an index's path."""
    return not os.path.isfile(given) and re.fullmatch(VERSION, given) is not None


def named_index(name: StrPath | None) -> str | None:
    """The index that `--db` or TFINDEX_DB names, by its path or by its version."""
    given = os.fspath(name or os.environ.get("TFINDEX_DB", ""))
    if not given:
        return None
    if not is_a_version(given):
        return os.path.abspath(os.path.expanduser(given))
    wanted, indexes = given.removeprefix("v"), cached_indexes()
    exact = [path for path, version, _ in indexes if version == wanted]
    if found := exact or [path for path, version, _ in indexes if version.startswith(wanted + ".")]:
        return found[0]
    built = ", ".join(sorted({version for _, version, _ in indexes})) or "none"
    raise TfindexError(
        f"There is no index of TensorFlow {wanted} (built so far: {built}). "
        f"Run `tfindex build --release {'.'.join(wanted.split('.')[:2])}`, or `tfindex build --python EXE`."
    )


def find_index(name: StrPath | None) -> str:
    if named := named_index(name):
        return named
    running = running_tensorflow() or (activated_tensorflow() or (None, None))[1]
    if found := (running and index_of(running)) or next((path for path, _, _ in cached_indexes()), None):
        return os.path.realpath(found)
    raise TfindexError("There is no index yet. Run `tfindex build` to make one.")


def has_index(name: StrPath | None) -> bool:
    """One that is named counts, so that a mistake in its name is reported."""
    return bool(name or os.environ.get("TFINDEX_DB") or cached_indexes())
