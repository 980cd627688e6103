"""Finds a project's top folder, and the files in which it names its packages."""

import os
import re
import tempfile
from fnmatch import fnmatch
from pathlib import Path

MAX_LEVELS_UP = 5
# The first file that names a package decides its version.
REQUIREMENTS, CONDA_FILE, PIPFILE = "requirement*.txt", "environment*.y*ml", "pipfile"
PACKAGE_FILES = PYPROJECT, SETUP_PY, SETUP_CFG = "pyproject.toml", "setup.py", "setup.cfg"
DECLARING = (REQUIREMENTS, CONDA_FILE, PIPFILE, *PACKAGE_FILES)
IN_A_FOLDER = ("base.txt", "common.txt", "main.txt", "requirements.txt")  # That is named `requirements`.
FOR_OTHER_WORK = re.compile(r"(?<![a-z])(dev|develop\w*|tests?|testing|docs?|lint|build|ci)(?![a-z])")
MARKS_OF_THE_TOP = ("readme*", "licen[sc]e*", ".gitignore")
SHARED_FOLDERS = ("Desktop", "Documents", "Downloads")


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def files_of(folder: Path) -> dict[Path, str]:
    """Best first, each with its pattern. Of requirements-cpu.txt and its kin, only the plainest counts."""
    usual = (name for name in _names_in(folder) if not FOR_OTHER_WORK.search(name.lower()))
    names, found = sorted(usual, key=lambda name: ("gpu" in name.lower(), len(name), name)), {}
    for pattern in DECLARING:
        paths = [folder / name for name in names if fnmatch(name.lower(), pattern)]
        paths += [folder / "requirements" / name for name in IN_A_FOLDER] if pattern == REQUIREMENTS else []
        if first := next(filter(os.path.isfile, paths), None):
            found[first] = pattern
    return found


def is_shared(folder: Path) -> bool:
    """It holds what has come from anywhere, so it is no project."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    shared = (home, *home.parents, Path(tempfile.gettempdir()), Path("/tmp"), *(home / name for name in SHARED_FOLDERS))
    return folder.parent == folder or os.path.realpath(folder) in map(os.path.realpath, shared)


def project_folders(start: Path) -> list[Path]:
    """The last is the top. A folder of examples that has its own requirements stands before the package around it."""
    above = []
    for folder in [start, *start.parents][:MAX_LEVELS_UP]:
        if is_shared(folder):
            break
        above.append(folder)
        if os.path.exists(folder / ".git"):
            break
    declaring = [folder for folder in above if files_of(folder) or os.path.exists(folder / ".git")]
    if not declaring:
        return [_highest_with_a_readme(above) or start]
    package = next(filter(is_a_package, declaring), declaring[0])
    return list(dict.fromkeys([declaring[0], package]))


def is_a_package(folder: Path) -> bool:
    return any(pattern in PACKAGE_FILES for pattern in files_of(folder).values())


def _highest_with_a_readme(folders: list[Path]) -> Path | None:
    """Returns the last of the first consecutive folders that hold a file of MARKS_OF_THE_TOP."""
    highest = None
    for folder in folders:
        if any(fnmatch(name.lower(), mark) for name in _names_in(folder) for mark in MARKS_OF_THE_TOP):
            highest = folder
        elif highest:
            break
    return highest
