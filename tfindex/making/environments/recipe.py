"""What an environment is to hold, and the same as arguments of uv and as commands for a person."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from tfindex.common.history import installing
from tfindex.common.history.releases import TENSORFLOW, Release

# uv builds old source packages with a setuptools that came later than they did. That of this day still builds them all.
BUILD_TOOLS, BUILD_TOOLS_DAY = ("setuptools", "wheel"), "2021-08-01"
COMPILED_FOR_TENSORFLOW = ("grpcio", "h5py", "numpy", "scipy")


class Firmness(IntEnum):
    """The least firm gives way first, where not all can be had."""

    SPARE = 0  # The script may do without it.
    NEEDED = 1  # Any version may do.
    FIXED = 2


@dataclass(frozen=True)
class WantedPackage:
    requirement: str  # As pip takes it.
    firmness: Firmness
    day: str | None = None  # Its own, in the place of the recipe's.
    is_dated: bool = True  # Else any day will do, as for an exact version.
    at_least: str | None = None  # The requirement that holds even if this one gives way.

    @property
    def is_an_address(self) -> bool:
        return "://" in self.requirement

    @property
    def name(self) -> str:
        """For an address with no name, the address."""
        named = re.match(r"[\w.-]+(?![\w.+-]*://)", self.requirement)
        return canonicalize_name(named[0]) if named else self.requirement


def without_password(text: str) -> str:
    """Replaces the user name and password in each URL with `****`. Use it on any text that is shown."""
    return re.sub(r"(?<=://)(?!git@)[^/\s]+@", "****@", text)


def versions_of(want: WantedPackage) -> str:
    return "" if want.is_an_address else str(Requirement(want.requirement).specifier)


def intersect_specifiers(*versions: str) -> str:
    """Joins version specifiers into one. Of the `<` bounds, only the lowest is kept."""
    bounds = [bound for some in versions for bound in SpecifierSet(some)]
    upper = sorted((bound for bound in bounds if bound.operator == "<"), key=lambda bound: Version(bound.version))
    return ",".join([*sorted(str(bound) for bound in bounds if bound.operator != "<"), *map(str, upper[:1])])


@dataclass(frozen=True)
class Recipe:
    release: str  # Of TensorFlow.
    pythons: tuple[str, ...]  # Best first. Empty if this platform has no wheel.
    day: str | None  # No later package is taken. None where days do not count.
    wants: tuple[WantedPackage, ...]
    ceilings: tuple[str, ...] = ()  # The day as bounds on versions, for pip and for an index that gives no days.
    compiled: tuple[str, ...] = COMPILED_FOR_TENSORFLOW  # These are never built from their sources.

    def replacing(self, old: WantedPackage, new: WantedPackage | None) -> "Recipe":
        wants = (new if want == old else want for want in self.wants)
        return replace(self, wants=tuple(want for want in wants if want))

    def for_pip(self) -> list[str]:
        """A package that any version will do for is held to those of the day."""
        ceilings = {Requirement(one).name: str(Requirement(one).specifier) for one in self.ceilings}

        def held(want: WantedPackage) -> str:
            is_plain = want.name in ceilings and not re.search(r"[;\[@]", want.requirement)
            return (
                want.name + intersect_specifiers(versions_of(want), ceilings[want.name])
                if is_plain
                else want.requirement
            )

        return [held(want) for want in self.wants]

    def options_of_uv(self) -> list[str]:
        options = ["--only-binary", ",".join(self.compiled)]
        if self.day is None:
            return options
        days = {tool: BUILD_TOOLS_DAY for tool in BUILD_TOOLS if self.day < BUILD_TOOLS_DAY}
        for want in self.wants:
            if not want.is_an_address and (want.day or not want.is_dated):
                days[want.name] = want.day or "false"
        if TENSORFLOW in days and (behind := installing.BEHIND_THE_STUB.get(installing.this_platform())):
            days[behind] = days[TENSORFLOW]
        exceptions = (f"--exclude-newer-package={name}={day}" for name, day in days.items())
        return ["--exclude-newer", self.day, *exceptions, *options]

    def install_line(self, python: str) -> str:
        if python == installing.PYTHON_2:  # uv does not run for it.
            return installing.pip_line(["--prefer-binary", *self.for_pip()])
        return "uv " + installing.pip_line([*self.options_of_uv(), *(want.requirement for want in self.wants)])

    def commands(self, python: str, interpreter: str | None = None) -> list[str]:
        """They make and activate the environment: from that interpreter, or else by conda."""
        name = f"tf-{self.release}"
        if interpreter and python != installing.PYTHON_2:
            activation = installing.activation_line(name, installing.this_platform())
            making = [f"uv venv --python {installing.quoted(interpreter)} {name}", activation]
        else:
            installer = "pip" if python == installing.PYTHON_2 else "uv"
            making = [f"conda create -y -n {name} -c conda-forge python={python} {installer}", f"conda activate {name}"]
        return [*making, without_password(self.install_line(python))]


def default_recipe(tensorflow: Release, platform: str) -> Recipe:
    """The release by itself, as on the last day on which it was the newest."""
    own, *pins = installing.requirements_of(tensorflow, platform=platform)
    day = installing.last_day_of(tensorflow)
    return Recipe(
        release=tensorflow.name,
        pythons=tuple(installing.pythons_for_a_day(tensorflow, platform, day)),
        day=day,
        wants=(
            WantedPackage(own, Firmness.FIXED, is_dated=False),
            *(WantedPackage(pin, Firmness.FIXED) for pin in pins),
        ),
    )
