"""The releases that a project says that it was written for: in the files that name its packages, or in a notebook."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.scripts import TEXT_NAME, Script
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.dating.folders import project_folders
from tfindex.asking.check.dating.requirements import DeclaredRequirement, of_conda, parse_requirement, read_requirements
from tfindex.common.history.installing import with_python
from tfindex.common.history.releases import KERAS, TENSORFLOW, numbers_of, releases_in_mask, releases_of

PYTHON = "python"
TENSORFLOWS = re.compile(r"(intel-)?tensorflow(-(gpu|cpu|macos|intel|base|mkl|cpu-aws))?|tf-nightly(-[gc]pu)?")
INSTALLS = re.compile(r"(?m)^[ \t]*[!%]?(pip3?|conda) install (.*)|^%tensorflow_version +(\d)")
MAX_PATCH = 15


def package_of(stated: DeclaredRequirement) -> str:
    """One name for all the distributions of TensorFlow, and for those of Keras."""
    return TENSORFLOW if TENSORFLOWS.fullmatch(stated.name) else re.sub(r"^keras-(gpu|base)$", KERAS, stated.name)


def declarations(scripts: Iterable[Script]) -> list[Declared]:
    stated, starts = list[DeclaredRequirement](), dict[Path, None]()
    for script in scripts:
        stated += stated_in_notebook(script)
        if script.path != TEXT_NAME:
            starts[Path(script.path).absolute().parent] = None
    for folder in dict.fromkeys(folder for start in starts for folder in project_folders(start)):
        stated += read_requirements(folder)[0]
    found = [declared for one in stated if (declared := declared_by(one))]
    return list({(one.package, one.wanted): one for one in reversed(found)}.values())[::-1]


def is_declared(setup: Setup, declared: Declared) -> bool:
    release = setup.keras if declared.package == KERAS else setup.tensorflow
    return release is None or release.name in declared.releases


def stated_in_notebook(script: Script) -> Iterator[DeclaredRequirement]:
    lines = [f"python=={script.python}"] if script.python else []
    for tool, words, major in INSTALLS.findall(script.written if script.cells else ""):
        plain = re.sub(
            r"(?<!\S)(-[rfcit]|--[\w-]*(url|links|host|target|requirement))\s+\S+|[#;&|].*| [12]?>.*", "", words
        )
        named = [word.strip("'\"") for word in plain.split() if not word.startswith("-")]
        if tool == "conda":
            yield from filter(None, (of_conda(script.path, word) for word in named))
        else:
            lines += [f"tensorflow=={major}.*"] if major else named
    yield from filter(None, (parse_requirement(script.path, line) for line in lines))


def declared_by(stated: DeclaredRequirement) -> Declared | None:
    """None if it says nothing of the release."""
    package, declared = package_of(stated), None
    if package in (TENSORFLOW, KERAS) and stated.versions:
        releases = [one.name for one in releases_of(package) if allows(stated.versions, one.name)]
        declared = Declared(stated.path, package, package + stated.versions, releases)
    elif package == PYTHON and re.match(r"==\d\.\d", stated.versions):
        python = ".".join(map(str, numbers_of(stated.versions)))
        releases = [one.name for one in releases_in_mask(TENSORFLOW, with_python(python))]
        declared = Declared(stated.path, package, f"Python {python}", releases)
    return declared if declared and declared.releases else None


def allows(versions: str, release: str) -> bool:
    """Whether any version of a minor release meets them. The exact one may be a candidate, as `2.1.0rc1` is."""
    specifiers = SpecifierSet(versions)
    exact = [one.version.removesuffix(".*") for one in specifiers if one.operator == "=="]
    own = [version for version in exact if (*numbers_of(version), 0)[:2] == numbers_of(release)]
    patches = (f"{release}.{patch}" for patch in range(MAX_PATCH + 1))
    return any(specifiers.contains(version, prereleases=True) for version in (*own, *patches))
