"""Installs environments in the cache. One counts only once its record is written, which is done last."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tfindex.common.cache import places
from tfindex.common.cache.environments import HOOK_VARIABLE, Environment, key_of, read_environment, write_record
from tfindex.common.cache.locks import holding
from tfindex.common.history.installing import PYTHON_2, pip_upgrade
from tfindex.common.history.releases import numbers_of
from tfindex.making.environments import mirrors
from tfindex.making.environments.installers import UnsatisfiableError, require_run_extra, run_installer, run_uv
from tfindex.making.environments.pythons import create_with_conda
from tfindex.making.environments.recipe import Recipe
from tfindex.making.environments.resolving import Resolution, arguments_for, cannot_be_met
from tfindex.making.locate.interpreters import interpreter_in
from tfindex.making.progress import Progress

# Python runs this line as it starts. It does nothing unless `run` started that very process.
HOOK_LINE = f"import os; eval(compile(os.environ.pop('{HOOK_VARIABLE}', ''), '<tfindex>', 'exec'), {{}})\n"
NO_PIP = "Other projects share this environment, so it has no pip. Add a package with tfindex run --with PACKAGE"
PARTS = {"tensorflow-estimator": ((1, 13), (2, 15)), "keras": ((2, 6), (2, 15))}


@contextmanager
def environments_locked(progress: Progress) -> Iterator[None]:
    """One process at a time makes environments. What it leaves unfinished is removed, now or by the next one."""
    os.makedirs(places.environments_folder(), exist_ok=True)
    waiting = partial(progress.step, "Waiting for another tfindex, which is making an environment")
    with holding(places.environments_lock(), waiting):
        try:
            _remove_unfinished()
            yield
        finally:
            _remove_unfinished()


def _remove_unfinished() -> None:
    for folder in Path(places.environments_folder()).glob("tensorflow-*"):
        if not (folder / places.WHOLE_LABEL).exists():
            shutil.rmtree(folder, ignore_errors=True)


def folder_for(resolution: Resolution) -> Path:
    """Returns the environment's folder in the cache.

    Resolutions with the same Python and packages get the same folder.
    """
    held = [f"{one.name} {one.version}" for one in resolution.packages] or resolution.recipe.for_pip()
    return Path(
        places.environments_folder(), f"tensorflow-{resolution.recipe.release}-{key_of(resolution.python, held)}"
    )


def install(resolution: Resolution, interpreter: str | None) -> Environment:
    """The environment that is there already, or a new one with no record yet. Python 2 needs no interpreter."""
    folder = folder_for(resolution)
    if whole := read_environment(str(folder)):
        return whole
    shutil.rmtree(folder, ignore_errors=True)
    if resolution.python == PYTHON_2:
        _install_with_pip(resolution, folder)
    else:
        run_uv("venv", "--no-project", "--python", str(interpreter), str(folder))
        with TemporaryDirectory(prefix="tfindex-") as scratch:
            *options, wanted = arguments_for(resolution.recipe, Path(scratch))
            run_uv("pip", "install", "--python", str(folder), *options, "--requirements", wanted)
    site = next(
        found for pattern in ("lib/python*/site-packages", "Lib/site-packages") for found in folder.glob(pattern)
    )
    (site / "tfindex.pth").write_text(HOOK_LINE)
    if resolution.python != PYTHON_2 and not resolution.package("pip"):
        _write_stand_ins_for_pip(Path(str(interpreter_in(folder))).parent)
    return Environment(
        folder=str(folder),
        interpreter=str(interpreter_in(folder)),
        base=interpreter or str(interpreter_in(folder)),
        release=resolution.recipe.release,
        python=resolution.python,
        day=resolution.recipe.day,
        packages={package.name: package.version for package in resolution.packages},
    )


def _write_stand_ins_for_pip(scripts: Path) -> None:
    """Else a script that calls pip would get the next on PATH, and change the user's own environment."""
    for name in ("pip", "pip3"):
        file = scripts / (f"{name}.bat" if os.name == "nt" else name)
        file.write_text(
            f"@echo {NO_PIP} 1>&2\n@exit /b 1\n" if os.name == "nt" else f"#!/bin/sh\necho {NO_PIP} >&2\nexit 1\n"
        )
        file.chmod(0o755)


def unpack_for_linux(recipe: Recipe, progress: Progress) -> Environment:
    """Only TensorFlow's own packages are taken, which need no building."""
    folder = Path(places.environments_folder(), f"tensorflow-{recipe.release}-linux")
    if whole := read_environment(str(folder)):
        return whole
    require_run_extra()
    progress.step(f"Downloading TensorFlow {recipe.release} for Linux")
    shutil.rmtree(folder, ignore_errors=True)
    wanted = [
        recipe.wants[0].requirement,
        *(f"{name}=={recipe.release}.*" for name in companion_packages(recipe.release)),
    ]
    target = [
        "--python-version",
        recipe.pythons[0],
        "--python-platform",
        "x86_64-manylinux_2_28",
        "--target",
        str(folder),
    ]
    try:
        run_uv("pip", "install", "--python", sys.executable, "--no-deps", "--only-binary", ":all:", *target, *wanted)
    except UnsatisfiableError as error:
        raise cannot_be_met(recipe, error) from None
    # It has no interpreter. Its own folder stands in, as what must exist for it to be whole.
    environment = Environment(str(folder), str(folder), str(folder), recipe.release, recipe.pythons[0], None, {})
    write_record(environment)
    return environment


def companion_packages(release: str) -> list[str]:
    """The distributions that hold some of `tf.*`, and have TensorFlow's number."""
    return [name for name, (first, last) in PARTS.items() if first <= numbers_of(release) <= last]


def _install_with_pip(resolution: Resolution, folder: Path) -> None:
    """uv does not run for Python 2, whose packages all end in about 2020. pip's own cache is left as it is."""
    create_with_conda(folder, f"python={PYTHON_2}", "pip")
    pip = [str(interpreter_in(folder)), "-s", "-m", "pip", "install", "--no-cache-dir", "--prefer-binary", "--no-user"]
    variables = mirrors.variables_for_uv()
    run_installer([*pip, *pip_upgrade(PYTHON_2)], variables)  # Before 19.3, pip knows no later Linux wheels.
    run_installer(
        [*pip, "--only-binary", ",".join(resolution.recipe.compiled), *resolution.recipe.for_pip()], variables
    )
