"""From a recipe to an environment in which the project's names import."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from tfindex.common.cache import environments, places
from tfindex.common.cache.environments import Environment
from tfindex.common.errors import TfindexError
from tfindex.common.history.installing import PYTHON_2
from tfindex.making.environments import pythons, store
from tfindex.making.environments.import_check import Names, failing_names, recipes_for_other_dates
from tfindex.making.environments.installers import UnsatisfiableError, disk_is_full, require_run_extra
from tfindex.making.environments.recipe import Recipe
from tfindex.making.environments.resolving import (
    MAX_RELAXATIONS,
    CannotBeMetError,
    Resolution,
    relax_requirements,
    resolve_exactly,
    resolve_with_fallbacks,
)
from tfindex.making.progress import Progress

MAX_STEPS = 5  # How many other environments are tried for names that do not import.

Approval = Callable[[str, int | None], None]  # Gets the Python and the bytes to download, if known. Raises to refuse.


@dataclass
class Provided:
    environment: Environment
    failing: dict[str, str]  # The names that do not import there, with their errors.
    notes: list[str]  # How it differs from the recipe.
    is_settled: bool = True  # Else an address did not answer, which the next run is to try again.


@dataclass
class _EnvironmentAttempt:
    resolution: Resolution
    environment: Environment
    failing: dict[str, str]


def provide(recipe: Recipe, names: Names, progress: Progress, approve: Approval | None = None) -> Provided:
    with _in_the_cache():
        if known := _provided_before(recipe, names):
            return known
        require_run_extra()
        is_here = {python: bool(pythons.installed_python(python)) for python in recipe.pythons}
        nearest_first = replace(recipe, pythons=tuple(sorted(recipe.pythons, key=lambda python: not is_here[python])))
        progress.step("Finding versions")
        if approve:
            _ask(nearest_first, approve)
        with store.environments_locked(progress):
            if known := _provided_before(recipe, names):
                return known
            provided = _EnvironmentBuilder(names, progress).best_for(nearest_first)
            environments.write_record(provided.environment)
            if provided.is_settled:
                _remember(recipe, names, provided)
            return provided


def unpack_linux_wheels(recipe: Recipe, progress: Progress) -> Environment:
    """Unpacks the recipe's Linux wheels, so that they can be indexed on a platform that cannot run them."""
    with _in_the_cache(), store.environments_locked(progress):
        return store.unpack_for_linux(recipe, progress)


@contextmanager
def _in_the_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG):
            raise disk_is_full() from None
        raise TfindexError(
            f"The environment cannot be made in {places.cache_folder()}: {error}. Set TFINDEX_CACHE to another folder."
        ) from None


def _ask(recipe: Recipe, approve: Approval) -> None:
    """Without the right Python, uv may be unable to read an old source package. The size is then not known."""
    python = recipe.pythons[0]
    if python == PYTHON_2:
        return approve(python, None)
    try:
        resolution = resolve_with_fallbacks(recipe)
    except CannotBeMetError:
        if all(map(pythons.installed_python, recipe.pythons)):
            raise
        return approve(python, None)
    if environments.read_environment(str(store.folder_for(resolution))):
        return None
    size = sum(package.size for package in resolution.packages)
    of_python = 0 if pythons.installed_python(resolution.python) else pythons.DOWNLOAD_BYTES
    return approve(resolution.python, size + of_python if size else None)


def _provided_before(recipe: Recipe, names: Names) -> Provided | None:
    """It needs no network. Only the names that are new since then are tried."""
    for earlier in environments.recall("recipe", recipe) or ():
        if environment := environments.read_environment(earlier["folder"]):
            new = {name: names[name] for name in names.keys() - earlier["tried"]}
            failing = failing_names(environment, new)
            if not any(new[name] for name in failing):
                failing |= {name: problem for name, problem in earlier["failing"].items() if name in names}
                provided = Provided(environment, failing, earlier["notes"])
                if new:
                    _remember(recipe, names, provided)
                return provided
    return None


def _remember(recipe: Recipe, names: Names, provided: Provided) -> None:
    folder, before = provided.environment.folder, environments.recall("recipe", recipe) or []
    same: dict[str, Any] = next((one for one in before if one["folder"] == folder), {"tried": [], "failing": {}})
    entry = {
        "folder": folder,
        "tried": sorted({*same["tried"], *names}),
        "failing": same["failing"] | provided.failing,
        "notes": provided.notes,
    }
    environments.note("recipe", recipe, [*(one for one in before if one is not same), entry])


class _EnvironmentBuilder:
    def __init__(self, names: Names, progress: Progress) -> None:
        self.names, self.progress = names, progress

    def best_for(self, recipe: Recipe) -> Provided:
        first = best = self._first(recipe)
        seen, steps = {store.folder_for(first.resolution)}, self._steps(first)
        while steps and len(seen) <= MAX_STEPS:
            with suppress(UnsatisfiableError):
                resolution = resolve_exactly(steps.pop(0), first.resolution.python)
                if store.folder_for(resolution) not in seen:
                    seen.add(store.folder_for(resolution))
                    sought = min(name for name in best.failing if self.names[name])
                    self.progress.step(f"{sought} does not import. Trying packages of another day")
                    tried = self._tried(resolution)
                    if tried.failing.keys() < best.failing.keys():
                        best, steps = tried, self._steps(tried)
        lost = [want for want in recipe.wants if want.is_an_address and want not in best.resolution.recipe.wants]
        notes = [*first.resolution.notes, *_changes(first, best)]
        return Provided(best.environment, best.failing, notes, is_settled=not (lost and best.failing))

    def _steps(self, tried: _EnvironmentAttempt) -> list[Recipe]:
        return list(
            recipes_for_other_dates(tried.resolution, {one for name in tried.failing if (one := self.names[name])})
        )

    def _first(self, recipe: Recipe) -> _EnvironmentAttempt:
        """A package that resolves may still fail to build. Then it gives way like one that does not."""
        notes: list[str] = []
        for _ in range(MAX_RELAXATIONS):
            if recipe.pythons == (PYTHON_2,):
                resolution = Resolution(replace(recipe, day=None), PYTHON_2, ())
            else:
                if not any(map(pythons.installed_python, recipe.pythons)):
                    self._interpreter(recipe.pythons[0])  # Another is downloaded only if the packages need that.
                resolution = resolve_with_fallbacks(recipe)
            try:
                return self._tried(replace(resolution, notes=(*notes, *resolution.notes)))
            except UnsatisfiableError as error:
                recipe, said = relax_requirements(resolution.recipe, error)
                recipe = replace(recipe, ceilings=()) if resolution.python == PYTHON_2 else recipe
                notes += [*resolution.notes, *said]
        raise TfindexError("Too many of the packages fail to build. Choose another --release or --date.")

    def _tried(self, resolution: Resolution) -> _EnvironmentAttempt:
        interpreter = None if resolution.python == PYTHON_2 else self._interpreter(resolution.python)
        self.progress.step(f"Installing TensorFlow {resolution.recipe.release} for Python {resolution.python}")
        environment = store.install(resolution, interpreter)
        if self.names:
            self.progress.step("Trying the project's imports")
        return _EnvironmentAttempt(resolution, environment, failing_names(environment, self.names))

    def _interpreter(self, version: str) -> str:
        if installed := pythons.installed_python(version):
            return installed
        self.progress.step(f"Downloading Python {version}")
        return pythons.download_python(version)


def _changes(first: _EnvironmentAttempt, best: _EnvironmentAttempt) -> list[str]:
    if best is first:
        return []
    changed = [one for one in best.resolution.packages if one not in first.resolution.packages]
    versions = ", ".join(f"{one.name} {one.version}" for one in changed[:4]) + (" and more" if changed[4:] else "")
    return [f"For {min(first.failing.keys() - best.failing.keys())}, it has {versions}."]
