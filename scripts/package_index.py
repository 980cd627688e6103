"""What a package index lists of a distribution: each version, with its day and its wheels."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.request import Request, urlopen

from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion

PYTHONS = ("2.7", *(f"3.{minor}" for minor in range(3, 15)))
PLATFORMS = {
    "linux": r"manylinux.*x86_64",
    "linux-arm": r"manylinux.*aarch64",
    "windows": r"win_amd64",
    "macos": r"macosx.*(x86_64|intel|universal2)",
    "macos-arm": r"macosx.*(arm64|universal2)",
}


@dataclass
class Listed:
    day: str = "9999"
    pythons: dict = field(default_factory=lambda: defaultdict(set))  # By platform. A pure wheel is not counted.


def versions_of(index, distribution):
    """Final releases, oldest first. `index` is the address that pip's --index-url takes."""
    request = Request(f"{index.rstrip('/')}/{distribution}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    with urlopen(request) as answer:
        files = json.load(answer)["files"]
    found = defaultdict(Listed)
    for file in files:
        version, tags = _parsed(file["filename"])
        if version is None or version.is_prerelease or file.get("yanked"):
            continue
        listed = found[version]
        listed.day = min(listed.day, file["upload-time"][:10])
        for tag in tags:
            for platform, pattern in PLATFORMS.items():
                if re.fullmatch(pattern, tag.platform):
                    listed.pythons[platform].update(_pythons_of(tag))
    return dict(sorted(found.items()))


def _parsed(name):
    try:
        if name.endswith(".whl"):
            _, version, _, tags = parse_wheel_filename(name)
            return version, tags
        return parse_sdist_filename(name)[1], ()
    except (InvalidSdistFilename, InvalidWheelFilename, InvalidVersion):
        return None, ()


def _pythons_of(tag):
    if tag.interpreter == "py3":
        return PYTHONS[1:]
    own = [python for python in PYTHONS if tag.interpreter == "cp" + python.replace(".", "")]
    return PYTHONS[PYTHONS.index(own[0]) :] if own and tag.abi == "abi3" else own


def in_order(pythons):
    return [python for python in PYTHONS if python in pythons]
