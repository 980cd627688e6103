"""Runs uv and its kin, and tells a fault of the machine from requirements that cannot be met."""

import os
import re
import subprocess
from importlib.util import find_spec

from tfindex.common.cache import places
from tfindex.common.errors import TfindexError
from tfindex.making.environments import mirrors
from tfindex.making.environments.recipe import without_password

DISK_IS_FULL = re.compile(r"No space left|not enough space|quota exceeded|File too large", re.IGNORECASE)
NO_CONNECTION = re.compile(
    r"error sending request|Failed to fetch|Failed to download `|failed to download file|dns error|HTTP status"
    r"|Network connectivity is disabled|network was disabled|NewConnectionError|ProxyError|valid authentication"
    r"|could not be queried|Failed to extract archive|Hash mismatch"
)
# They would send packages elsewhere, or bring the user's own into a build.
LEFT_OUT_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "PIP_TARGET", "PIP_PREFIX", "PIP_USER", "PIP_REQUIRE_VIRTUALENV")
MAX_ERROR_LENGTH = 700


class UnsatisfiableError(Exception):
    """The requirements cannot be resolved or built. The message is the installer's."""


class NoConnectionError(TfindexError):
    def __init__(self, said: str) -> None:
        super().__init__(
            f"A download failed: {in_brief(said)} Check the connection and try again; what has arrived is kept. "
            "For a mirror or a proxy, use `pip config set global.index-url URL` or `global.proxy`, and ~/.condarc."
        )
        self.said = said


def disk_is_full() -> TfindexError:
    return TfindexError(
        f"The disk of {places.cache_folder()} is full. `tfindex cache` lists what you can remove, "
        "and TFINDEX_CACHE moves the cache to another disk."
    )


def require_run_extra() -> None:
    if not (find_spec("uv") and find_spec("rattler")):
        raise TfindexError('Making an environment needs uv and py-rattler. In the clone, run: pip install ".[run]"')


def strip_leading_warnings(said: str) -> str:
    """Without the warnings before it. pip writes the word in capitals."""
    return re.split(r"(?im)^error: ", said, maxsplit=1)[-1]


def in_brief(said: str) -> str:
    """The error without its warnings and hints, on one line."""
    error = strip_leading_warnings(said).partition("\nhint:")[0]
    text = " ".join(error.replace("cause: ", "").split())
    return (
        text
        if len(text) <= MAX_ERROR_LENGTH
        else f"{text[: MAX_ERROR_LENGTH // 2]} ... {text[-MAX_ERROR_LENGTH // 2 :]}"
    ).rstrip(".") + "."


def run_installer(command: list[str], variables: dict[str, str]) -> str:
    """Returns what it printed. It runs in the cache, where it finds no project's settings."""
    os.makedirs(places.downloads_folder(), exist_ok=True)
    ended = subprocess.run(
        command,
        cwd=places.downloads_folder(),
        env={name: value for name, value in variables.items() if name not in LEFT_OUT_VARIABLES},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if ended.returncode == 0:
        return ended.stdout
    said = without_password(ended.stderr)
    if DISK_IS_FULL.search(said):
        raise disk_is_full()
    if NO_CONNECTION.search(" ".join(said.split())):
        raise NoConnectionError(said)
    raise UnsatisfiableError(said)


def run_uv(*arguments: str) -> str:
    from uv import find_uv_bin

    # The downloads lie on the environments' disk, so that uv can link their files and need not copy them.
    defaults = {"UV_CACHE_DIR": os.path.join(places.downloads_folder(), "uv")}
    variables = defaults | mirrors.variables_for_uv() | {"UV_NO_WRAP": "1", "GIT_TERMINAL_PROMPT": "0"}
    return run_installer([find_uv_bin(), "--color=never", "--no-progress", *arguments], variables)
