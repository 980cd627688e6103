"""Turns `--python` into the path of an interpreter."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from tfindex.common.errors import TfindexError

INTERPRETERS_IN_ENVIRONMENT = ("bin/python", "Scripts/python.exe", "python.exe")
USUAL_CONDA_HOMES = (
    "miniconda3",
    "anaconda3",
    "miniforge3",
    "mambaforge",
    "micromamba",
    ".local/share/mamba",
    ".conda",
)


def find_interpreter(given: str) -> str:
    """Takes an executable, the folder of a venv or conda environment, a command on PATH, or a conda name."""
    path = os.path.expanduser(given)
    found = interpreter_in(Path(path)) or shutil.which(path)  # A str: on Windows, before 3.12, `which` fails on a Path.
    is_name = os.path.basename(given) == given
    if is_name and not (found and Path(found).stem.lower().startswith(("py", "pypy"))):
        found = interpreter_in(Path(path)) or next(filter(None, map(interpreter_in, _conda_environments(given))), found)
    if found is None:
        raise TfindexError(
            f"--python {given} is not a Python interpreter. Give the path of an environment's python, "
            "the folder of a venv, or the name or folder of a conda environment."
        )
    return os.path.abspath(found)  # Not resolved: a venv's python is a link that leads out of the venv.


def interpreter_in(environment: Path) -> str | None:
    candidates = (environment / name for name in INTERPRETERS_IN_ENVIRONMENT)
    return next((str(file) for file in candidates if os.path.isfile(file)), None)


def _conda_environments(name: str) -> Iterator[Path]:
    """Where conda and mamba would look. Asking them takes seconds, and they are often not on PATH."""
    home, variables = Path(os.path.expanduser("~")), os.environ
    roots = [Path(variables[key]).parent.parent for key in ("CONDA_EXE",) if variables.get(key)]
    roots += [Path(variables[key]) for key in ("MAMBA_ROOT_PREFIX",) if variables.get(key)]
    if active := variables.get("CONDA_PREFIX"):
        roots.append(Path(active).parent.parent if Path(active).parent.name == "envs" else Path(active))
    roots += [home / folder for folder in USUAL_CONDA_HOMES]
    if name == "base":
        yield from roots
    for key in ("CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"):
        yield from (Path(folder, name) for folder in variables.get(key, "").split(os.pathsep) if folder)
    yield from (root / "envs" / name for root in roots)
    yield from (folder for folder in registered_conda_environments() if folder.name == name)


def registered_conda_environments() -> list[Path]:
    register = Path(os.path.expanduser("~"), ".conda", "environments.txt")
    listed = register.read_text(encoding="utf-8-sig", errors="replace").splitlines() if register.is_file() else []
    return [Path(folder) for folder in listed if folder]
