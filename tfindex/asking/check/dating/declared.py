"""What a project says that it was written for: in requirements.txt, environment.yml, or a notebook."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tfindex.asking.check.answers import Declared
from tfindex.asking.check.code.scripts import Script
from tfindex.asking.check.code.setups import Setup
from tfindex.common.history.installing import with_python
from tfindex.common.history.releases import KERAS, TENSORFLOW, members_of, numbers_of, releases_of

FILES = ("requirements.txt", "environment.yml", "environment.yaml")
VERSIONS = r"(?:[=<>~!]=?[ \t]*\d[\d.*]*,?[ \t]*)+"
REQUIREMENT = re.compile(
    rf"(?im)(?:^|[\s\"'])(tensorflow|keras|python)(?:[-_][gc]pu)?(?:\[[\w-]+\])?[ \t]*({VERSIONS})"
)
INSTALLS = re.compile(r"(?m)^[ \t]*[!%]?(?:pip3?|conda) install .*|^%tensorflow_version +(\d)")
INCLUDE = re.compile(r"(?m)^[ \t-]*(?:-[rc]|--requirement|--constraint)[ \t=]+([\w.][\w./-]*)\s*$")
MAX_BYTES, MAX_LEVELS_UP, MAX_PATCH, MAX_FILES = 1 << 20, 3, 8, 1000


def declarations(scripts: Iterable[Script]) -> list[Declared]:
    found, folders = list[Declared](), dict[Path, None]()
    for script in scripts:
        found += _in_notebook(script)
        for folder in list(Path(script.path).absolute().parents)[:MAX_LEVELS_UP] if script.path[0] != "<" else ():
            folders[folder] = None
            if any((folder / mark).exists() for mark in (*FILES, ".git")):
                break
    files = [folder / name for folder in folders for name in FILES]
    for file in files:
        try:
            data = file.read_bytes() if file.is_file() and file.stat().st_size < MAX_BYTES else b""
        except OSError:
            continue
        text = data.decode(json.detect_encoding(data), "replace")  # PowerShell's `pip freeze >` writes UTF-16.
        found += _in_text(str(file), text := re.sub(r"#.*", "", text))
        included = [file.parent / name for name in INCLUDE.findall(text)]
        files += [other for other in included if other not in files and len(files) < MAX_FILES]
    return list({(one.package, one.wanted): one for one in reversed(found) if one.releases}.values())[::-1]


def is_declared(setup: Setup, declared: Declared) -> bool:
    release = setup.keras if declared.package == KERAS else setup.tensorflow
    return release is None or release.name in declared.releases


def _in_notebook(script: Script) -> Iterator[Declared]:
    if script.python:
        yield from _in_text(script.path, f"python=={script.python}")
    for line in INSTALLS.finditer(script.written if script.cells else ""):
        yield from _in_text(script.path, f"tensorflow=={line[1]}.*" if line[1] else line[0])


def _in_text(path: str, text: str) -> Iterator[Declared]:
    for package, versions in ((name.lower(), versions.strip(", \t")) for name, versions in REQUIREMENT.findall(text)):
        if package != "python":
            releases = [one.name for one in releases_of(KERAS if package == KERAS else TENSORFLOW)]
            yield Declared(path, package, package + versions, [name for name in releases if _allows(versions, name)])
        elif versions.startswith("="):
            python = ".".join(map(str, numbers_of(versions)))
            yield Declared(
                path, package, f"Python {python}", [one.name for one in members_of(TENSORFLOW, with_python(python))]
            )


def _allows(versions: str, release: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    as_for_pip = re.sub(r"^=(?!=)[ \t]*([\d.]*\d).*", r"==\1.*", versions)  # conda's `=1.15`.
    try:
        specifiers = SpecifierSet(as_for_pip)
    except InvalidSpecifier:
        return False
    return any(specifiers.contains(f"{release}.{patch}") for patch in range(MAX_PATCH + 2))
