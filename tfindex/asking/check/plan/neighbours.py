"""The packages beside TensorFlow: which distribution gives an import, and what each of its releases had."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from tfindex.asking.check.dating.declared import allows
from tfindex.asking.check.rules.python import dropped_from_numpy
from tfindex.common.tables import expanded, read_rows


class Distribution(NamedTuple):
    name: str
    modules: tuple[str, ...]
    other_names: tuple[str, ...]
    is_compiled: bool
    is_large: bool


class PackageRelease(NamedTuple):
    """One release of a distribution."""

    distribution: str
    release: str
    day: str
    pythons: list[str]  # That have a wheel on Linux. Empty if any Python can install it.


@cache
def distributions() -> list[Distribution]:
    return [
        Distribution(name, tuple(modules.split()), tuple(others.split()), "compiled" in traits, "large" in traits)
        for modules, name, others, traits in read_rows(__file__, "distributions.txt")
    ]


@cache
def _by_module() -> dict[str, Distribution]:
    return {module: one for one in distributions() for module in one.modules}


def distribution_giving(dotted: str) -> Distribution | None:
    parts = dotted.split(".")
    return _by_module().get(parts[0]) or _by_module().get(".".join(parts[:2]))


def distribution_named(name: str) -> Distribution | None:
    return next((one for one in distributions() if name == one.name or name in one.other_names), None)


@cache
def _table() -> tuple[dict[str, list[PackageRelease]], dict[str, PackageRelease]]:
    releases, lacking = defaultdict(list), dict[str, PackageRelease]()
    for distribution, release, day, pythons, gone in read_rows(__file__, "neighbours.txt"):
        releases[distribution].append(neighbour := PackageRelease(distribution, release, day, pythons.split()))
        lacking |= dict.fromkeys(expanded(gone), neighbour)
    for numpy in releases["numpy"]:
        lacking |= {f"numpy.{name}": numpy for name in dropped_from_numpy(numpy.release)}
    return dict(releases), lacking


def releases_of_neighbour(distribution: str) -> list[PackageRelease]:
    """Oldest first. Empty if they are not known."""
    known = distribution_named(distribution)
    is_same = known is not None and (known.name == distribution or distribution.startswith("opencv-"))
    return _table()[0].get(known.name, []) if known and is_same else []


def first_without(dotted: str) -> tuple[str, PackageRelease] | None:
    """The part of a name that was dropped, with the release that dropped it."""
    parts = dotted.split(".")
    starts = (".".join(parts[:length]) for length in range(2, len(parts) + 1))
    found = [(start, _table()[1][start]) for start in starts if start in _table()[1]]
    return min(found, key=lambda pair: pair[1].day, default=None)


def upper_bound_for_date(distribution: str, day: str) -> str | None:
    """A requirement that leaves out what came after that day."""
    releases = releases_of_neighbour(distribution)
    known = [position for position, one in enumerate(releases) if one.day <= day]
    later = releases[known[-1] + 1 :] if known else []
    return f"{distribution}<{later[0].release}" if later else None


def has_a_wheel(distribution: str, versions: str, python: str, day: str) -> bool:
    """True, too, if that is not known, or if no Python has one."""
    releases = [one for one in releases_of_neighbour(distribution) if one.pythons and allows(versions, one.release)]
    of_the_day = [one for one in releases if one.day <= day] or releases[:1]
    return not of_the_day or any(python in one.pythons for one in of_the_day)


def first_day_of(distribution: str, versions: str) -> str | None:
    """On which a version that meets them was there."""
    releases = releases_of_neighbour(distribution)
    first = next((one for one in releases if allows(versions, one.release)), None)
    return first.day if first and first != releases[0] else None
