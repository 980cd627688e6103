"""Fills what a package index tells: the days, NumPy's range and the wheels of releases.txt, and companion_wheels.txt.

`python scripts/history/wheels.py INDEX_URL`
"""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from package_index import PLATFORMS, in_order, versions_of

from tfindex.common.history import releases
from tfindex.common.history.installing import BEHIND_THE_STUB, companions
from tfindex.common.history.releases import TENSORFLOW, Release, numbers_of

FOLDER = Path(releases.__file__).parent
# The releases whose wheel only asks for another distribution. Before its first, Apple silicon has that one alone.
STUBS = {"windows": ((2, 11), (2, 17)), "linux-arm": ((2, 10), (2, 15)), "macos-arm": ((2, 13), (2, 15))}
HEADER = """\
# The wheels of the compiled add-ons: package | release | the Pythons, by platform.
# `scripts/history/wheels.py` makes this file.
"""
listed_for = cache(versions_of)


def patches(index, distribution, release):
    return {v: one for v, one in listed_for(index, distribution).items() if v.release[:2] == numbers_of(release)}


def installable(index, release, platform):
    """The Pythons of each patch release."""
    found = {version: listed.pythons[platform] for version, listed in patches(index, TENSORFLOW, release).items()}
    first, last = STUBS.get(platform, ((), ()))
    if not first or numbers_of(release) > last:
        return found
    real = {v: listed.pythons[platform] for v, listed in patches(index, BEHIND_THE_STUB[platform], release).items()}
    if numbers_of(release) >= first:
        return {version: pythons & real.get(version, set()) for version, pythons in found.items()}
    return real if platform == "macos-arm" else found


def wheels_cell(index, release):
    """Each Python stands with the last patch release that it has, newest first."""
    cells = []
    for platform in PLATFORMS:
        served = set()
        for version, pythons in reversed(installable(index, release.name, platform).items()):
            if new := in_order(pythons - served):
                cells.append(f"{platform}={','.join(new)}" + ("" if str(version) == release.version else f"@{version}"))
            served |= pythons
    return " ".join(cells)


def numpy_cell(index, release):
    """uv's trace of a resolution shows what the wheel's metadata asks for."""
    command = ["uv", "pip", "compile", "-", "--verbose", "--default-index", index, "--python-version", release.python]
    command += ["--python-platform", "x86_64-manylinux_2_28", "--only-binary", ":all:"]
    said = subprocess.run(command, input=f"{TENSORFLOW}=={release.version}", capture_output=True, text=True).stderr
    bounds = re.search(rf"dependency for {TENSORFLOW}==\S+: numpy(?:\{{.*\}})?(.*)", said)[1]
    return re.sub(r" |\+|\.dev0", "", bounds)


def filled(index, row):
    if row.startswith("#"):
        return row
    package, name, *cells = (cell.strip() for cell in row.split("|"))
    release = Release(package, name, 0, *cells)
    days = [listed.day for listed in patches(index, package.replace("_", "-"), name).values()]
    release = release._replace(day=min(days, default=release.day))
    if package == TENSORFLOW:
        release = release._replace(numpy=numpy_cell(index, release), wheels=wheels_cell(index, release))
    return " ".join(" | ".join([package, name, *release[3:]]).split())


def companion_rows(index):
    for companion in companions():
        for name in dict.fromkeys(filter(None, map(companion.release_for, releases.releases_of(TENSORFLOW)))):
            versions = patches(index, companion.package, name).values()
            pythons = {one: in_order({p for listed in versions for p in listed.pythons[one]}) for one in PLATFORMS}
            if any(pythons.values()):
                cell = " ".join(f"{platform}={','.join(some)}" for platform, some in pythons.items() if some)
                yield f"{companion.package} | {name} | {cell}\n"


if __name__ == "__main__":
    table = FOLDER / "releases.txt"
    rows = [filled(sys.argv[1], row) for row in table.read_text().splitlines()]
    table.write_text("\n".join(rows) + "\n", newline="\n")
    (FOLDER / "companion_wheels.txt").write_text(HEADER + "".join(companion_rows(sys.argv[1])), newline="\n")
