"""The installation for `build --release`."""

from dataclasses import replace
from pathlib import Path

from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, Release, release_named, releases_of
from tfindex.making.environments.providing import provide, unpack_linux_wheels
from tfindex.making.environments.recipe import default_recipe
from tfindex.making.locate.installation import Installation, find_installation, installation_in
from tfindex.making.progress import Progress


def release_of(text: str) -> Release:
    if release := release_named(TENSORFLOW, text):
        return release
    first, *_, last = releases_of(TENSORFLOW)
    raise TfindexError(f"--release takes a release of TensorFlow from {first.name} to {last.name}, not {text}.")


def installation_of(release: Release, progress: Progress) -> Installation | None:
    """Where this platform has no wheel, that of Linux is unpacked, and cannot be run."""
    platform = installing.this_platform()
    recipe = default_recipe(release, platform)
    if recipe.pythons:
        return find_installation(provide(recipe, {}, progress).environment.interpreter)
    installation = installation_in(Path(unpack_linux_wheels(default_recipe(release, "linux"), progress).folder))
    lack = f"{installing.PLATFORM_TITLES[platform]} has no wheel of {release.name}, so that of Linux was only read"
    return installation and replace(installation, why_not_run=lack)
