"""Reads the files in which a project names its packages. Nothing in them is run."""

import ast
import configparser
import json
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from tfindex.asking.check.dating import folders
from tfindex.common.history.installing import PYTHON_2, PYTHON_DAYS

PYTHONS = (PYTHON_2, *PYTHON_DAYS)
MAX_BYTES, MAX_FILES = 1 << 20, 1000
INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[ \t=]*(\S.*)")
OTHER_INDEX = re.compile(r"(?m)^[ \t]*(?:-i|--(?:extra-)?index-url)[ \t=]+(?!\S*(?i:pypi))")  # Else it is a mirror.
ADDRESS = re.compile(r"(?:(?:-e|--editable)[ =]+)?((?:[\w.-]+(?:\[[\w, -]*\])? *@ *)?(?:git\+\w+|git|https?)://\S+)")
CONDA_SPEC = re.compile(r"(?:.*::)?([\w.-]+) *([=<>!~]*) *([^=\s]*(?:[<>!]=[^=\s]*)*)(?:[= ].*)?")
OF_CONDA_LIST = re.compile(r"[\w.-]+=\d.*")
NAMES_NO_PACKAGE = re.compile(r"-|\.[/\\]?(\[.*\])?$|$")  # An option, or the project itself.

Problems = dict[str, str]  # By the path of each file that was read. Empty where nothing is wrong.


class DeclaredRequirement(NamedTuple):
    path: str
    name: str  # As an index spells it. For an address with no name, the address.
    requirement: str  # As pip takes it.
    versions: str = ""
    # It comes from conda, a folder or a private index. On the public one, its name may be a stranger's.
    is_from_elsewhere: bool = False

    @property
    def is_for_this_machine(self) -> bool:
        """With some Python."""
        marker = None if "://" in self.requirement else Requirement(self.requirement).marker
        pythons = ({"python_version": one, "python_full_version": one + ".9", "extra": ""} for one in PYTHONS)
        with suppress(ValueError):
            return marker is None or any(map(marker.evaluate, pythons))
        return False


def read_requirements(folder: Path) -> tuple[list[DeclaredRequirement], Problems]:
    found, read = list[DeclaredRequirement](), Problems()
    for file, pattern in folders.files_of(folder).items():
        read[str(file)] = ""
        if folders.is_shared(folder):
            read[str(file)] = "may belong to any project in this folder, so it is not read"
            continue
        try:
            found += READERS[pattern](file, _text_of(file), read)
        except (OSError, ValueError, SyntaxError, TypeError, AttributeError, RecursionError, configparser.Error):
            read[str(file)] = "cannot be read, so its packages are left out"
    return [one for one in found if one.is_for_this_machine], read


def _text_of(file: Path) -> str:
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(file)
    data = file.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")  # PowerShell's `pip freeze >` writes UTF-16.


def parse_requirement(path: str, line: str) -> DeclaredRequirement | None:
    """None for what is no package, such as an option or the project's own folder."""
    if address := ADDRESS.fullmatch(re.sub(r"\s+;.*", "", line)):
        with suppress(InvalidWheelFilename):
            name, version, _, _ = parse_wheel_filename(address[1].rpartition("/")[2])
            if name in ("tensorflow", "tensorflow-gpu", "tensorflow-cpu"):  # Such a wheel is for one platform only.
                return DeclaredRequirement(path, name, f"{name}=={version}", f"=={version}")
        return DeclaredRequirement(path, address[1], address[1])
    local = re.search(r"\s*@\s*file:.*", line)  # conda leaves such paths in `pip freeze`.
    plain = re.sub(r"\s+--.*", "", line[: local.start()] if local else line)
    try:
        parsed = Requirement(re.sub(r"([<>]=?\s*[\d.]*\d)\.\*", r"\1", plain))  # Older pips took `>=1.15.*`.
    except InvalidRequirement:
        return None
    if parsed.name.endswith((".whl", ".zip", ".gz")) or parsed.url:
        return None
    return DeclaredRequirement(path, canonicalize_name(parsed.name), str(parsed), str(parsed.specifier), bool(local))


def _in_lines(file: Path, lines: Iterable[object], read: Problems) -> Iterator[DeclaredRequirement]:
    for line in (re.sub(r"(^|\s)#.*", "", str(line)).strip() for line in lines):
        if included := INCLUDE.fullmatch(line):
            other = Path(os.path.realpath(file.parent / included[1]))
            if str(other) not in read and len(read) < MAX_FILES and os.path.isfile(other):
                read[str(other)] = ""
                is_a_constraint = line.startswith(("-c", "--constraint"))
                stated = _in_requirements(other, _text_of(other), read)
                yield from (one for one in stated if not is_a_constraint or one.name in ("tensorflow", "keras"))
        elif one := of_conda(str(file), line) if OF_CONDA_LIST.fullmatch(line) else parse_requirement(str(file), line):
            yield one
        elif not NAMES_NO_PACKAGE.match(line):
            read[str(file)] = f"has a line that is not a package from an index, so it is skipped: {line[:60]}"


def _in_requirements(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    """Some people save `conda list --export` under this name."""
    stated = list(_in_lines(file, re.sub(r"\\\r?\n", " ", text).splitlines(), read))
    if OTHER_INDEX.search(text):
        read[str(file)] = (
            "uses another package index, which tfindex ignores. Only its well-known packages are installed"
        )
        stated = [one._replace(is_from_elsewhere=True) for one in stated]
    yield from stated


def of_conda(path: str, spec: str) -> DeclaredRequirement | None:
    """`numpy=1.16.4=py37_0`. With one `=` or none, the version is the start of those that will do."""
    if not (found := CONDA_SPEC.fullmatch(spec.strip())):
        return None
    name, sign, version = found.groups()
    versions = f"=={version.rstrip('.*')}.*" if version and sign in ("", "=") else sign + version
    stated = parse_requirement(path, name + versions) or parse_requirement(path, name)
    return stated and stated._replace(is_from_elsewhere=not spec.rstrip().endswith("=pypi_0"))


def _in_conda_file(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    import yaml

    try:
        dependencies = (yaml.safe_load(text) or {}).get("dependencies") or []
    except yaml.YAMLError as error:
        raise ValueError(file) from error
    for entry in dependencies:
        if isinstance(entry, dict):
            yield from _in_lines(file, (line for line in entry.get("pip") or () if isinstance(line, str)), read)
        elif isinstance(entry, str) and (stated := of_conda(str(file), entry)):
            yield stated


def _in_table(file: Path, table: dict[str, Any]) -> Iterator[DeclaredRequirement]:
    """Of a Pipfile, or of Poetry."""
    for name, wanted in table.items():
        first = wanted[0] if isinstance(wanted, list) and wanted else wanted  # Poetry lists them by Python.
        details = first if isinstance(first, dict) else {"version": first}
        revision = next((f"@{details[key]}" for key in ("ref", "rev", "tag", "branch") if key in details), "")
        if "git" in details:
            line = f"{name} @ git+{details['git']}{revision}"
        elif address := details.get("url") or details.get("file"):
            line = f"{name} @ {address}"
        else:
            line = name + _as_for_pip(str(details.get("version", "")))
        stated = parse_requirement(str(file), line) or parse_requirement(str(file), name)
        index = str(details.get("source") or details.get("index") or "pypi")
        is_elsewhere = not details.keys().isdisjoint(("git", "url", "file", "path")) or index.lower() != "pypi"
        if stated and not details.get("optional"):
            yield stated._replace(is_from_elsewhere=is_elsewhere and "://" not in stated.requirement)


def _as_for_pip(versions: str) -> str:
    """`^1.2` keeps the first number that is not 0, and `~1.2` the first two."""
    if found := re.fullmatch(r"([\^~]) *((\d+)(?:\.(\d+))?[\d.]*)", versions):
        sign, least, major, minor = found.groups()
        return f">={least},=={major}.{minor}.*" if minor and (sign == "~" or major == "0") else f">={least},=={major}.*"
    return "" if versions == "*" else f"=={versions}" if versions[:1].isdigit() else versions


def _in_pipfile(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    import tomllib

    content = tomllib.loads(text)
    python = content.get("requires", {}).get("python_version")
    yield from _in_table(file, content.get("packages", {}) | ({"python": f"=={python}.*"} if python else {}))


def _in_pyproject(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    import tomllib

    content = tomllib.loads(text)
    project = content.get("project", {})
    yield from _in_lines(file, project.get("dependencies", []) + _python(project.get("requires-python")), read)
    yield from _in_table(file, content.get("tool", {}).get("poetry", {}).get("dependencies", {}))


def _python(versions: object) -> list[str]:
    return [f"python{versions}"] if versions else []


def _in_setup_py(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    """It takes the strings of a list that stands in the call, or in a variable."""
    with warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(text)))
    assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}

    def strings(value: ast.expr, may_follow: bool = True) -> list[object]:
        if isinstance(value, ast.Name) and may_follow and value.id in assigned:
            return strings(assigned[value.id], may_follow=False)
        if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Add):
            return strings(value.left, may_follow) + strings(value.right, may_follow)
        items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
        return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]

    for keyword in (node for node in nodes if isinstance(node, ast.keyword)):
        if keyword.arg == "install_requires":
            yield from _in_lines(file, strings(keyword.value), read)
        elif keyword.arg == "python_requires":
            yield from _in_lines(file, _python("".join(map(str, strings(keyword.value)))), read)


def _in_setup_cfg(file: Path, text: str, read: Problems) -> Iterator[DeclaredRequirement]:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    lines = parser.get("options", "install_requires", fallback="").splitlines()
    yield from _in_lines(file, [*lines, *_python(parser.get("options", "python_requires", fallback=""))], read)


READERS: dict[str, Callable[[Path, str, Problems], Iterator[DeclaredRequirement]]] = {
    folders.REQUIREMENTS: _in_requirements,
    folders.CONDA_FILE: _in_conda_file,
    folders.PIPFILE: _in_pipfile,
    folders.PYPROJECT: _in_pyproject,
    folders.SETUP_PY: _in_setup_py,
    folders.SETUP_CFG: _in_setup_cfg,
}
