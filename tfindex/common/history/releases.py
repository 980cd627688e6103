"""The releases of releases.txt, and sets of them as bits: the oldest release of a package is bit 0."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from tfindex.common.errors import TfindexError
from tfindex.common.tables import read_rows

TENSORFLOW, KERAS, TF_KERAS = PACKAGES = ("tensorflow", "keras", "tf_keras")
PACKAGE_SPELLINGS = {"keras": KERAS, "tf-keras": TF_KERAS, "tf_keras": TF_KERAS}
TYPED_RELEASE = r"(tensorflow(?:-[gc]pu)?|tf|keras|tf[-_]keras)?[\s=-]*[vr]?(\d{1,4})\.(\d{1,4}|x)[\w.*+-]*"
PACKAGE_TITLES = {"tensorflow": "TensorFlow", "keras": "Keras", "tf_keras": "tf_keras"}


class Release(NamedTuple):
    package: str
    name: str  # A minor version, such as `1.15`.
    position: int
    version: str  # The patch release that was imported.
    python: str  # On which that was done. For a Keras, the oldest that it allows, if that matters.
    pins: str  # What else pip must be told today, with spaces between.
    fits: str  # For a Keras, the TensorFlows that it works with, as spans.
    cuda: str
    cudnn: str
    day: str  # Of its first version.
    numpy: str  # The versions that its metadata allows.
    wheels: str  # `platform=pythons`, with `@version` for the Pythons that only an earlier patch release has.

    @property
    def bit(self) -> int:
        return 1 << self.position


@cache
def releases_of(package: str) -> tuple[Release, ...]:
    rows = (cells for cells in read_rows(__file__, "releases.txt") if cells[0] == package)
    return tuple(Release(package, name, position, *rest) for position, (_, name, *rest) in enumerate(rows))


@lru_cache(1024)
def numbers_of(version: str) -> tuple[int, ...]:
    """(2, 21) for `2.21.0rc1`."""
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:2]))


@lru_cache(256)
def release_named(package: str, version: str) -> Release | None:
    return next((one for one in releases_of(package) if numbers_of(one.name) == numbers_of(version)), None)


@lru_cache(256)
def release_for(package: str, version: str | None) -> Release | None:
    """The one that an installed version counts as. One that is newer than the history counts as the last."""
    earlier = [one for one in releases_of(package) if numbers_of(one.name) <= numbers_of(version or "")]
    return earlier[-1] if earlier else None


def every_release(package: str) -> int:
    return (1 << len(releases_of(package))) - 1


@cache
def release_mask(package: str, spans: str) -> int:
    """For `0.12-1.4,1.6`. Either end of a span may be left open."""
    positions = {release.name: release.position for release in releases_of(package)}
    bits = 0
    for span in filter(None, spans.split(",")):
        first, dash, last = span.partition("-")
        low = positions[first] if first else 0
        high = positions[last] if last else len(positions) - 1 if dash else low
        bits |= (2 << high) - (1 << low)
    return bits


def releases_in_mask(package: str, bits: int) -> list[Release]:
    return [release for release in releases_of(package) if bits & release.bit]


def runs_of(package: str, bits: int) -> list[tuple[str, str]]:
    """The first and the last release of each unbroken run."""
    members = releases_in_mask(package, bits)
    firsts = [one.name for one in members if not bits & one.bit >> 1]
    lasts = [one.name for one in members if not bits & one.bit << 1]
    return list(zip(firsts, lasts, strict=True))


def _spelt(package: str, bits: int, between: str, open_end: str) -> list[str]:
    newest = releases_of(package)[-1].name
    spans = []
    for first, last in runs_of(package, bits):
        if last == newest:
            spans.append(first + open_end)
        elif first == last:
            spans.append(first)
        else:
            spans.append(first + between + last)
    return spans


def spans_of(package: str, bits: int) -> str:
    """One that reaches the newest release is left open, so that adding a release changes few lines."""
    return ",".join(_spelt(package, bits, between="-", open_end="-"))


def in_words(package: str, bits: int) -> str:
    """`0.12 to 1.15`, `2.6 and later`."""
    return ", ".join(_spelt(package, bits, between=" to ", open_end=" and later"))


def with_title(package: str, bits: int) -> str:
    """`Keras 2.0 to 2.3`."""
    return f"{PACKAGE_TITLES[package]} {in_words(package, bits)}"


def last_of(bits: int) -> int:
    """The bit of the newest among them."""
    return 1 << bits.bit_length() >> 1


def release_in(typed: str) -> Release | None:
    """None if the text is no version at all."""
    if not (found := re.fullmatch(TYPED_RELEASE, typed.strip(), re.IGNORECASE)):
        return None
    spelt, major, minor = found.groups()
    package = PACKAGE_SPELLINGS.get((spelt or "").lower(), KERAS if major == "3" and not spelt else TENSORFLOW)
    releases = releases_of(package)
    of_major = [release for release in releases if release.name.startswith(major + ".")]
    if release := of_major[-1] if minor == "x" and of_major else release_named(package, f"{major}.{minor}"):
        return release
    raise TfindexError(
        f"The history has no {package} {major}.{minor}. It runs from {releases[0].name} to {releases[-1].name}."
    )
