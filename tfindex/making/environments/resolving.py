"""Has uv find versions for a recipe, and eases the recipe where there are none."""

import re
import sys
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from packaging.utils import canonicalize_name

from tfindex.common.cache.environments import key_of
from tfindex.common.errors import TfindexError
from tfindex.common.history.installing import days_after
from tfindex.making.environments import mirrors
from tfindex.making.environments.installers import (
    NoConnectionError,
    UnsatisfiableError,
    in_brief,
    run_uv,
    strip_leading_warnings,
)
from tfindex.making.environments.pythons import installed_python
from tfindex.making.environments.recipe import Firmness, Recipe, WantedPackage, without_password

LATER_BY_DAYS = (90, 180, 365, 730, 1460)
MAX_RELAXATIONS = 12
NO_DAYS = "The package index has no dates, or no date has all packages, so the versions are chosen without one."


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    size: int  # Of its download. 0 if the index does not say.
    day: str | None


@dataclass(frozen=True)
class Resolution:
    recipe: Recipe  # As it was met.
    python: str
    packages: tuple[Package, ...]
    notes: tuple[str, ...] = ()  # How that recipe differs from the one that was asked for.

    def package(self, name: str) -> Package | None:
        return next((package for package in self.packages if package.name == name), None)


def arguments_for(recipe: Recipe, scratch: Path) -> list[str]:
    """For `uv pip compile` and `uv pip install` alike."""
    wanted, ceilings = scratch / "wanted.txt", scratch / "ceilings.txt"
    wanted.write_text("\n".join(want.requirement for want in recipe.wants), encoding="utf-8")
    ceilings.write_text("\n".join(recipe.ceilings), encoding="utf-8")
    options = recipe.options_of_uv() + (["--no-index"] if mirrors.uses_no_index() else [])
    # uv splits a path of constraints at its spaces.
    return [*options, *([] if recipe.day or not recipe.ceilings else ["--constraints", ceilings.as_uri()]), str(wanted)]


def _package(entry: dict[str, object]) -> Package:
    wheels, source = entry.get("wheels"), entry.get("sdist") or {}
    file = wheels[0] if isinstance(wheels, list) and wheels else source
    assert isinstance(file, dict)
    uploaded = file.get("upload-time")
    origin = entry.get("vcs") or entry.get("archive")  # Forks share a name and a version.
    version = f"{entry.get('version', 0)}{'+' + key_of(origin) if origin else ''}"
    return Package(str(entry["name"]), version, file.get("size", 0), uploaded and str(uploaded)[:10])


def resolve_exactly(recipe: Recipe, python: str) -> Resolution:
    """uv reads source packages with that Python if it is on this machine, and else with this one."""
    interpreter = installed_python(python)
    target = ["--python", interpreter] if interpreter else ["--python", sys.executable, "--python-version", python]
    with TemporaryDirectory(prefix="tfindex-") as scratch:
        try:
            lock = run_uv("pip", "compile", "--format=pylock.toml", *target, *arguments_for(recipe, Path(scratch)))
        except NoConnectionError as error:
            is_of_one_want = any(want.is_an_address for want in _named_in(error.said, recipe))
            raise UnsatisfiableError(error.said) if is_of_one_want else error from None
    return Resolution(recipe, python, tuple(map(_package, tomllib.loads(lock).get("packages", ()))))


def resolve_with_fallbacks(recipe: Recipe) -> Resolution:
    """Another Python is tried first, then a later day, and only then less than was asked for."""
    notes: list[str] = []
    while True:
        try:
            resolution = _on_any_day(recipe)
            return replace(resolution, notes=(*notes, *resolution.notes))
        except UnsatisfiableError as error:
            if len(notes) > len(recipe.wants) + MAX_RELAXATIONS:
                raise cannot_be_met(recipe, error) from None
            recipe, said = relax_requirements(recipe, error)
            notes += said


def _on_any_day(recipe: Recipe) -> Resolution:
    for python in recipe.pythons:
        with suppress(UnsatisfiableError):
            return resolve_exactly(recipe, python)
    errors = []
    for python in recipe.pythons:
        try:
            undated = resolve_exactly(replace(recipe, day=None, ceilings=()), python)
        except UnsatisfiableError as error:
            errors.append(error)
        else:
            return _on_a_later_day(recipe, python) or replace(undated, notes=(NO_DAYS,))
    raise errors[0]


def _on_a_later_day(recipe: Recipe, python: str) -> Resolution | None:
    today = date.today().isoformat()
    days = [min(days_after(recipe.day, days), today) for days in LATER_BY_DAYS] if recipe.day else []
    for day in dict.fromkeys([*days, None]):
        with suppress(UnsatisfiableError):
            note = (
                f"Some packages did not exist on {recipe.day}, so the versions of {day} are used." if day else NO_DAYS
            )
            return replace(resolve_exactly(replace(recipe, day=day), python), notes=(note,))
    return None


def _named_in(said: str, recipe: Recipe) -> list[WantedPackage]:
    error = strip_leading_warnings(said)
    words = {canonicalize_name(word.strip(".")) for word in re.findall(r"[\w.-]+", error)}
    addresses = (want for want in recipe.wants if want.is_an_address and _place_of(want) in error)
    return [*addresses, *(want for want in recipe.wants if want.name in words and not want.is_an_address)]


def _place_of(want: WantedPackage) -> str:
    """The host and the path, with no password before them and no revision behind."""
    address = urlsplit("//" + want.requirement.partition("://")[2])
    return address.netloc.rpartition("@")[2] + address.path.partition("@")[0]


def _relax_one(want: WantedPackage) -> tuple[WantedPackage | None, str] | None:
    """Relaxes one requirement by a step: drops its version, else its date limit, else the package if it is optional or
    a URL. Returns the replacement and a note, or None if it cannot be relaxed."""
    if want.firmness is Firmness.FIXED or want.requirement == want.at_least:
        return None
    if not want.is_an_address and re.search(r"[<>=~!]", want.requirement):
        note = f"{want.requirement} conflicts with the other packages, so another version is used."
        return WantedPackage(want.at_least or want.name, want.firmness, at_least=want.at_least), note
    if not want.is_an_address and want.is_dated:
        return replace(want, is_dated=False, day=None), ""
    if want.is_an_address or want.firmness is Firmness.SPARE:
        return None, f"{without_password(want.requirement)} cannot be installed, and is left out."
    return None


def relax_requirements(recipe: Recipe, error: UnsatisfiableError) -> tuple[Recipe, list[str]]:
    """Relaxes the lowest-priority requirements that the installer's error names.

    Returns the new recipe and notes for the user, or raises if none can be relaxed.
    """
    ways = {want: way for want in _named_in(str(error), recipe) if (way := _relax_one(want))}
    if not ways:
        raise cannot_be_met(recipe, error)

    def penalty(want: WantedPackage) -> tuple[bool, bool, Firmness]:
        """Leaving a package out comes after every other way."""
        return not want.is_an_address, want.requirement == want.name, want.firmness

    least, notes = min(map(penalty, ways)), []
    for want, (successor, note) in ways.items():
        if penalty(want) == least:
            recipe = recipe.replacing(want, successor)
            notes += [note] if note else []
    return recipe, notes


class CannotBeMetError(TfindexError):
    """No easing helps."""


def cannot_be_met(recipe: Recipe, error: UnsatisfiableError) -> CannotBeMetError:
    return CannotBeMetError(
        f"The packages for TensorFlow {recipe.release} cannot be installed on Python {' or '.join(recipe.pythons)}. "
        f"{in_brief(str(error))} Name another version with --with, or choose another --release or --date."
    )
