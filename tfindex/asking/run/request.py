"""What `run` was asked, and the note by which the same request starts at once the next time."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import tfindex
from tfindex.asking.check.dating.folders import files_of, project_folders
from tfindex.common.cache import environments
from tfindex.common.cache.environments import Environment


class RunRequest(NamedTuple):
    script: str | None
    module: str | None
    arguments: list[str]
    release: str | None = None
    date: str | None = None
    packages: tuple[str, ...] = ()

    @property
    def for_python(self) -> list[str]:
        return [*([self.script] if self.script else ["-m", str(self.module)]), *self.arguments]

    @property
    def is_a_notebook(self) -> bool:
        return bool(self.script and self.script.lower().endswith(".ipynb"))

    @property
    def start(self) -> str:
        """The folder that Python puts first on `sys.path`."""
        return os.path.dirname(os.path.realpath(self.script)) if self.script else os.getcwd()

    def line(self) -> str:
        """The command that makes this request."""
        words = ["tfindex", "run"]
        words += ["--release", self.release] if self.release else []
        words += ["--date", self.date] if self.date else []
        words += [word for package in self.packages for word in ("--with", package)]
        return as_a_line([*words, *self.for_python])


def kernel_line(python: str, release: str) -> str:
    """It makes the environment known to Jupyter."""
    return as_a_line([python, "-m", "ipykernel", "install", "--user", "--name", f"tf-{release}"])


def as_a_line(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    return " ".join(f'"{word}"' if set(word) & set("<>|&") else subprocess.list2cmdline([word]) for word in words)


class Ready(NamedTuple):
    """All that it takes to start."""

    environment: Environment
    variables: dict[str, str]
    other_release: str | None  # To try if the script fails.
    warnings: list[str]


def _identity(request: RunRequest) -> object:
    script = request.script and os.path.realpath(request.script)
    return request._replace(script=script, arguments=[]), request.start, tfindex.__version__


def _stamps(request: RunRequest, files: list[str]) -> list[object]:
    """A new module counts only beside the script, or where a file that imports it has changed too."""
    stamps: list[object] = [sorted(name for name in os.listdir(request.start) if name.endswith(".py"))]
    stamps += [str(file) for folder in project_folders(Path(request.start)) for file in files_of(folder)]
    for path in (__file__, *files):
        status = os.stat(path) if os.path.exists(path) else None
        stamps.append(status and [status.st_size, status.st_mtime_ns])
    return stamps


def remember(request: RunRequest, files: list[str], ready: Ready) -> None:
    """`files` are those that decided it."""
    content = ready._asdict() | {"environment": ready.environment.folder}
    environments.note("run", _identity(request), {"files": files, "stamps": _stamps(request, files), "ready": content})


def remembered(request: RunRequest) -> Ready | None:
    noted = environments.recall("run", _identity(request))
    if not noted or noted["stamps"] != _stamps(request, noted["files"]):
        return None
    environment = environments.read_environment(noted["ready"]["environment"])
    return environment and Ready(**noted["ready"] | {"environment": environment})
