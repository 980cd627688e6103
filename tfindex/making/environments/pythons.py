"""Finds a Python of some version on this machine, or brings one into the cache."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tfindex.common.cache import places
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import numbers_of
from tfindex.making.environments import mirrors
from tfindex.making.environments.installers import (
    NoConnectionError,
    UnsatisfiableError,
    in_brief,
    run_installer,
    run_uv,
)
from tfindex.making.locate.child import environment_for
from tfindex.making.locate.interpreters import interpreter_in, registered_conda_environments

FIRST_OF_UV = (3, 8)
DOWNLOAD_BYTES = 60_000_000  # About what a Python takes, with its libraries.
# A Python that was built at home often lacks one of these modules, and then so do NumPy's neighbours.
DESCRIBE = (
    "import bz2, ctypes, platform, sqlite3, ssl, sys, zlib; "
    "print(platform.python_implementation(), '%d.%d' % sys.version_info[:2], sys.maxsize > 2**32, platform.machine())"
)


def _candidates(version: str) -> Iterator[str | None]:
    if numbers_of(version) == sys.version_info[:2]:
        yield interpreter_in(Path(sys.base_prefix)) or sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for versions in (pyenv / "versions", pyenv / "pyenv-win" / "versions"):
        yield from map(interpreter_in, sorted(versions.glob(f"{version}.*"), reverse=True))
    if find_spec("uv"):
        from uv import find_uv_bin

        search = [find_uv_bin(), "python", "find", "--no-cache", "--no-project", "--system", "--offline", version]
        yield subprocess.run(search, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout.strip()
    for folder in registered_conda_environments():
        yield interpreter_in(folder) if any(folder.glob(f"conda-meta/python-{version}.*")) else None
    own = Path(places.pythons_folder(), version)
    yield interpreter_in(own) if (own / places.WHOLE_LABEL).exists() else None


def _fits(interpreter: str, version: str) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        command, variables = [interpreter, "-I", "-B", "-c", DESCRIBE], environment_for(interpreter)
        said = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=20).stdout
        return said.split() == f"CPython {version} True {platform.machine()}".encode().split()
    return False


@cache
def installed_python(version: str) -> str | None:
    return next((one for one in _candidates(version) if one and _fits(one, version)), None)


def create_with_conda(prefix: Path, *specs: str) -> None:
    downloads = os.path.join(places.downloads_folder(), "conda")
    command = [sys.executable, "-m", f"{__package__}.conda", mirrors.conda_channel(), downloads, str(prefix), *specs]
    try:
        run_installer(command, mirrors.variables_for_conda())
    except UnsatisfiableError as error:
        raise TfindexError(
            f"{specs[0]} cannot be downloaded from conda-forge: {in_brief(str(error))} "
            "Check the connection and ~/.condarc, or install that Python yourself; tfindex then finds it."
        ) from None


def download_python(version: str) -> str:
    """The caller holds the lock of the environments."""
    folder = Path(places.pythons_folder(), version)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        if not _download_with_uv(version, folder):
            create_with_conda(folder, f"python={version}")
        (folder / places.WHOLE_LABEL).touch()
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    installed_python.cache_clear()
    return str(interpreter_in(folder))


def _download_with_uv(version: str, folder: Path) -> bool:
    """uv's Pythons come from GitHub, which those who have a mirror of conda-forge often cannot reach."""
    if numbers_of(version) < FIRST_OF_UV or mirrors.conda_channel() != mirrors.CHANNEL:
        return False
    unpacked = Path(places.downloads_folder(), "python")
    try:
        run_uv("python", "install", "--no-bin", "--no-registry", "--install-dir", str(unpacked), version)
        folder.parent.mkdir(parents=True, exist_ok=True)
        max(unpacked.glob(f"cpython-{version}.*")).rename(folder)
    except (NoConnectionError, UnsatisfiableError):
        return False
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
    return True
