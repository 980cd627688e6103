"""What it takes to install a release today: its Python, its pins, and the packages that must match it."""

import os
import sys
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from tfindex.common.history.releases import (
    KERAS,
    TENSORFLOW,
    Release,
    numbers_of,
    release_mask,
    releases_in_mask,
    releases_of,
)
from tfindex.common.tables import read_rows

PLATFORM_TITLES = {
    "linux": "Linux",
    "linux-arm": "Linux on Arm",
    "windows": "Windows",
    "macos": "macOS on Intel",
    "macos-arm": "macOS on Apple silicon",
}
# Where `tensorflow` has been a stub that asks for another distribution.
BEHIND_THE_STUB = {"windows": "tensorflow-intel", "linux-arm": "tensorflow-cpu-aws", "macos-arm": "tensorflow-macos"}
FIRST_ON_APPLE_SILICON = (2, 13)  # Under its own name.
# 2.14 has the extra `and-cuda` too, but that asks for a TensorRT which has no wheel for Python 3.11.
FIRST_WITH_ONE_WHEEL, LAST_WITH_A_GPU_ON_WINDOWS, FIRST_THAT_BRINGS_CUDA = (2, 1), (2, 10), (2, 15)
LAST_PIPS = {"2.7": "20.3.4", "3.6": "21.3.1"}  # The pip that comes with these cannot find its own last release.
PYTHON_2 = "2.7"
# The Pythons that today's installers still serve, with their first days.
PYTHON_DAYS = {"3.6": "2016-12-23", "3.7": "2018-06-27", "3.8": "2019-10-14", "3.9": "2020-10-05", "3.10": "2021-10-04"}
PYTHON_DAYS |= {"3.11": "2022-10-24", "3.12": "2023-10-02", "3.13": "2024-10-07", "3.14": "2025-10-07"}
DAYS_UNTIL_WHEELS = 365  # After a Python's first day, until nearly all packages have them.


class Wheels(NamedTuple):
    version: str
    pythons: list[str]


class Companion(NamedTuple):
    package: str
    module: str
    fits: dict[str, int]  # By its own releases, oldest first: the TensorFlows.
    needs: dict[str, int]  # What else it must be installed with, and for which TensorFlows.

    @property
    def tensorflows(self) -> int:
        return reduce(or_, self.fits.values())

    def release_for(self, tensorflow: Release) -> str | None:
        fitting = [name for name, bits in self.fits.items() if bits & tensorflow.bit]
        return fitting[-1].replace("*", tensorflow.name) if fitting else None

    def requirements_for(self, tensorflow: Release) -> list[str]:
        """Its own comes first. Empty if no release of it fits."""
        if not (release := self.release_for(tensorflow)):
            return []
        needed = [one.replace("RELEASE", tensorflow.name) for one, bits in self.needs.items() if bits & tensorflow.bit]
        return [f"{self.package}=={release}.*", *needed]

    def pythons_for(self, tensorflow: Release, platform: str) -> list[str]:
        """Those of TensorFlow's that it has a wheel for too."""
        own = _companion_wheels().get((self.package, self.release_for(tensorflow) or ""))
        pythons = pythons_of(tensorflow, platform) if self.release_for(tensorflow) else []
        return [python for python in pythons if own is None or python in own.get(platform, ())]


@cache
def companions() -> list[Companion]:
    def by_word(cell: str) -> dict[str, int]:
        pairs = (word.rpartition("@") for word in cell.split())
        return {name: release_mask(TENSORFLOW, spans) for name, _, spans in pairs}

    rows = read_rows(__file__, "companions.txt")
    return [Companion(package, module, by_word(fits), by_word(needs)) for package, module, fits, needs in rows]


@cache
def _companion_wheels() -> dict[tuple[str, str], dict[str, list[str]]]:
    return {
        (package, release): {platform: wheels.pythons for platform, wheels in _wheels_in(cell, release)}
        for package, release, cell in read_rows(__file__, "companion_wheels.txt")
    }


def this_platform() -> str:
    from platform import machine

    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    return system + "-arm" if machine().lower() in ("arm64", "aarch64") and system != "windows" else system


def _wheels_in(cell: str, usual_version: str) -> list[tuple[str, Wheels]]:
    found = []
    for word in cell.split():
        platform, _, rest = word.partition("=")
        pythons, _, version = rest.partition("@")
        found.append((platform, Wheels(version or usual_version, pythons.split(","))))
    return found


def wheels_of(tensorflow: Release, platform: str) -> list[Wheels]:
    """The last patch release that the platform has, and then earlier ones for the Pythons which that lacks."""
    return [wheels for one, wheels in _wheels_in(tensorflow.wheels, tensorflow.version) if one == platform]


def every_python_of(tensorflow: Release) -> dict[str, list[str]]:
    """By platform, whichever patch release has the wheel."""
    pythons = {one: [p for wheels in wheels_of(tensorflow, one) for p in wheels.pythons] for one in PLATFORM_TITLES}
    return {platform: sorted(some, key=numbers_of) for platform, some in pythons.items() if some}


def distribution_of(tensorflow: Release, platform: str) -> str:
    is_apples = platform == "macos-arm" and numbers_of(tensorflow.name) < FIRST_ON_APPLE_SILICON
    return BEHIND_THE_STUB[platform] if is_apples and wheels_of(tensorflow, platform) else TENSORFLOW


def tensorflows_for(release: Release) -> list[Release]:
    return (
        [release]
        if release.package == TENSORFLOW
        else releases_in_mask(TENSORFLOW, release_mask(TENSORFLOW, release.fits))
    )


def keras_for(tensorflow: Release, package: str = KERAS) -> list[Release]:
    return [keras for keras in releases_of(package) if release_mask(TENSORFLOW, keras.fits) & tensorflow.bit]


def requirements_of(
    release: Release, tensorflow: Release | None = None, platform: str = "linux", python: str | None = None
) -> list[str]:
    """TensorFlow's comes first. A Keras comes with the given TensorFlow, or else with the last that it fits."""
    tensorflow = tensorflow or tensorflows_for(release)[-1]
    versions = (one.version for one in wheels_of(tensorflow, platform) if python is None or python in one.pythons)
    named = [f"{distribution_of(tensorflow, platform)}=={next(versions, tensorflow.version)}"]
    if release.package != TENSORFLOW and "dev" not in release.version:  # TensorFlow 2.5 brings a nightly Keras.
        named.append(f"{release.package}=={release.version}")
    return list(dict.fromkeys([*named, *tensorflow.pins.split(), *release.pins.split()]))


def gpu_requirement(tensorflow: Release, platform: str) -> str | None:
    """What to install in the place of TensorFlow for an NVIDIA card. None if this platform has no such wheel."""
    numbers, wheels = numbers_of(tensorflow.name), wheels_of(tensorflow, platform)
    if not wheels or not (platform == "linux" or (platform == "windows" and numbers <= LAST_WITH_A_GPU_ON_WINDOWS)):
        return None
    name = "tensorflow-gpu" if numbers < FIRST_WITH_ONE_WHEEL else TENSORFLOW
    return f"{name}{'[and-cuda]' if numbers >= FIRST_THAT_BRINGS_CUDA else ''}=={wheels[0].version}"


def pythons_of(tensorflow: Release, platform: str) -> list[str]:
    """Those of the platform's last patch release, oldest first. Empty if the platform has no wheel."""
    return next((wheels.pythons for wheels in wheels_of(tensorflow, platform)), [])


def pythons_for_a_day(tensorflow: Release, platform: str, day: str) -> list[str]:
    """Best first: the newest that had been out for long, down to the oldest, and then the later ones."""
    usable = [python for python in pythons_of(tensorflow, platform) if python in PYTHON_DAYS]
    settled = [python for python in usable if days_after(PYTHON_DAYS[python], DAYS_UNTIL_WHEELS) <= day]
    return [*reversed(settled), *usable[len(settled) :]]


def days_after(day: str, days: int) -> str:
    from datetime import date, timedelta

    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def last_day_of(tensorflow: Release) -> str:
    """On which it was the newest. For the newest, a fixed day, so that its environment stays the same."""
    later = [one.day for one in releases_of(TENSORFLOW)[tensorflow.position :] if one.day > tensorflow.day]
    return days_after(min(later), -1) if later else days_after(tensorflow.day, 30)


def runs_on(keras: Release, python: str) -> bool:
    return numbers_of(python) >= numbers_of(keras.python)


def best_python(tensorflow: Release, pythons: list[str]) -> str:
    """The one that the pins were proved on, if it is among them."""
    return tensorflow.python if tensorflow.python in pythons or not pythons else pythons[-1]


def pip_upgrade(python: str) -> list[str]:
    return [f"pip=={LAST_PIPS[python]}"] if python in LAST_PIPS else ["--upgrade", "pip"]


def quoted(word: str) -> str:
    """For requirements and plain paths. Double quotes mean the same to every shell."""
    if os.name != "nt" and set(word) & set('"$`\\'):
        import shlex

        return shlex.quote(word)
    return f'"{word}"' if set(word) & set("<>*[ ;&|()!#'?~^") else word


def pip_line(requirements: list[str]) -> str:
    return " ".join(["pip install", *map(quoted, requirements)])


def activation_line(name: str, platform: str) -> str:
    return f"{name}\\Scripts\\activate" if platform == "windows" else f"source {name}/bin/activate"


def setting_line(name: str, value: str) -> str:
    return f'set "{name}={value}"' if os.name == "nt" else f"export {name}={quoted(value)}"


def install_lines(name: str, python: str, requirements: list[str], platform: str) -> dict[str, list[str]]:
    """The commands that make a new environment, by pip alone and by conda."""
    making = f"{'py -' if platform == 'windows' else 'python'}{python} -m venv {name}"
    upgrade = "python -m " + pip_line(pip_upgrade(python))
    return {
        "pip": [making, activation_line(name, platform), upgrade, pip_line(requirements)],
        "conda": [f"conda create -y -n {name} python={python} pip", f"conda activate {name}", pip_line(requirements)],
    }


def environment_name(release: Release) -> str:
    return f"{'tf' if release.package == TENSORFLOW else release.package}-{release.name}"


@cache
def with_python(python: str) -> int:
    """The TensorFlows that have a wheel for it on any platform."""
    releases = releases_of(TENSORFLOW)
    return sum(one.bit for one in releases if any(python in some for some in every_python_of(one).values()))
