"""Finds a project's top folder, and reads the files in which it names its packages. Nothing in them is run."""

import ast
import configparser
import json
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

MAX_BYTES, MAX_LEVELS_UP, MAX_FILES = 1 << 20, 5, 1000
INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[ \t=]*(\S.*)")
ADDRESS = re.compile(r"(?:(?:-e|--editable)[ =]+)?((?:[\w.-]+ *@ *)?(?:git\+\w+|git|https?)://\S+)")
CONDA_SPEC = re.compile(r"(?:.*::)?([\w.-]+) *([=<>!~]*) *([^=\s]*(?:[<>!]=[^=\s]*)*)(?:[= ].*)?")
FOR_OTHER_WORK = re.compile(r"dev|test|doc|lint|build|ci\b")
MARKS_OF_THE_TOP = ("readme*", "licen[sc]e*", ".gitignore")
SHARED_FOLDERS = ("Desktop", "Documents", "Downloads")


class Stated(NamedTuple):
    path: str
    name: str  # As an index spells it. For an address with no name, the address.
    requirement: str  # As pip takes it.
    versions: str = ""
    is_of_conda: bool = False  # conda's names are not those of a package index.


def files_of(folder: Path) -> list[Path]:
    """Best first. Of variants such as requirements-cpu.txt and requirements-gpu.txt, only the plainest counts."""
    try:
        names = sorted((entry.name for entry in folder.iterdir()), key=lambda name: ("gpu" in name.lower(), len(name)))
    except OSError:
        return []
    usual = [name for name in names if not FOR_OTHER_WORK.search(name.lower())]
    firsts = (next((name for name in usual if fnmatch(name.lower(), pattern)), None) for pattern in READERS)
    return [folder / name for name in firsts if name and (folder / name).is_file()]


def is_shared(folder: Path) -> bool:
    """It holds what has come from anywhere, so it is no project."""
    home = Path.home()
    shared = (home, *home.parents, Path(tempfile.gettempdir()), *(home / name for name in SHARED_FOLDERS))
    return folder.parent == folder or folder in shared


def project_folder(start: Path) -> Path:
    """The nearest that declares packages or is a checkout. Else the highest with a README, and else the start."""
    highest = start
    for folder in [start, *start.parents][:MAX_LEVELS_UP]:
        if is_shared(folder):
            break
        if files_of(folder) or (folder / ".git").exists():
            return folder
        if _is_marked(folder):
            highest = folder
        elif folder != start and _is_marked(highest):
            break
    return highest


def _is_marked(folder: Path) -> bool:
    return any(fnmatch(entry.name.lower(), mark) for entry in folder.glob("*") for mark in MARKS_OF_THE_TOP)


def stated_in(folder: Path) -> tuple[list[Stated], dict[str, str]]:
    """With the files that were read, each with what is wrong with it, if anything."""
    found, read = list[Stated](), dict[str, str]()
    for file in files_of(folder):
        reader = next(reader for pattern, reader in READERS.items() if fnmatch(file.name.lower(), pattern))
        read[str(file)] = ""
        try:
            found += reader(file, _text_of(file), read)
        except (OSError, ValueError, SyntaxError, TypeError, AttributeError, RecursionError, configparser.Error):
            read[str(file)] = "cannot be read, so its packages are left out"
    return found, read


def _text_of(file: Path) -> str:
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(file)
    data = file.read_bytes()
    return data.decode(json.detect_encoding(data), "replace")  # PowerShell's `pip freeze >` writes UTF-16.


def stated_by(path: str, line: str) -> Stated | None:
    """None for what is no package, such as an option or the project's own folder."""
    if address := ADDRESS.fullmatch(line):
        return Stated(path, address[1], address[1])
    try:
        parsed = Requirement(re.sub(r"\s+--.*|\s*@\s*file:.*", "", line))  # conda leaves such paths in `pip freeze`.
    except InvalidRequirement:
        return None
    if parsed.name.endswith((".whl", ".zip", ".gz")) or parsed.url:
        return None
    return Stated(path, canonicalize_name(parsed.name), str(parsed), str(parsed.specifier))


def _in_lines(file: Path, lines: Iterable[object], read: dict[str, str]) -> Iterator[Stated]:
    for line in (re.sub(r"(^|\s)#.*", "", str(line)).strip() for line in lines):
        if included := INCLUDE.fullmatch(line):
            other = (file.parent / included[1]).resolve()
            if str(other) not in read and len(read) < MAX_FILES and other.is_file():
                read[str(other)] = ""
                is_a_constraint = line.startswith(("-c", "--constraint"))
                stated = _in_requirements(other, _text_of(other), read)
                yield from (one for one in stated if not is_a_constraint or one.name in ("tensorflow", "keras"))
        elif one := stated_by(str(file), line):
            yield one


def _in_requirements(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
    """Some people save `conda list --export` under this name."""
    lines = re.sub(r"\\\r?\n", " ", text).splitlines()
    yield from _in_lines(file, lines, read)
    yield from filter(None, (of_conda(str(file), line) for line in lines if re.fullmatch(r"[\w.-]+=\d.*", line)))


def of_conda(path: str, spec: str) -> Stated | None:
    """`numpy=1.16.4=py37_0`. With one `=` or none, the version is the start of those that will do."""
    if not (found := CONDA_SPEC.fullmatch(spec.strip())):
        return None
    name, sign, version = found.groups()
    versions = f"=={version.rstrip('.*')}.*" if version and sign in ("", "=") else sign + version
    stated = stated_by(path, name + versions) or stated_by(path, name)
    return stated and stated._replace(is_of_conda=not spec.rstrip().endswith("=pypi_0"))


def _in_conda_file(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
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


def _in_table(file: Path, table: dict[str, Any]) -> Iterator[Stated]:
    """Of a Pipfile, or of Poetry."""
    for name, wanted in table.items():
        details = wanted if isinstance(wanted, dict) else {"version": wanted}
        if "git" in details:
            line = f"{name} @ git+{details['git']}" + (f"@{details['ref']}" if "ref" in details else "")
        else:
            line = name + _as_for_pip(str(details.get("version", "")))
        is_wanted = "path" not in details and not details.get("optional")
        if is_wanted and (stated := stated_by(str(file), line) or stated_by(str(file), name)):
            yield stated


def _as_for_pip(versions: str) -> str:
    """`^1.2` keeps the first number that is not 0, and `~1.2` the first two."""
    if found := re.fullmatch(r"([\^~]) *((\d+)(?:\.(\d+))?[\d.]*)", versions):
        sign, least, major, minor = found.groups()
        return f">={least},=={major}.{minor}.*" if minor and (sign == "~" or major == "0") else f">={least},=={major}.*"
    return "" if versions == "*" else f"=={versions}" if versions[:1].isdigit() else versions


def _in_pipfile(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
    import tomllib

    content = tomllib.loads(text)
    python = content.get("requires", {}).get("python_version")
    yield from _in_table(file, content.get("packages", {}) | ({"python": f"=={python}.*"} if python else {}))


def _in_pyproject(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
    import tomllib

    content = tomllib.loads(text)
    project = content.get("project", {})
    yield from _in_lines(file, [*project.get("dependencies", ()), *_python(project.get("requires-python"))], read)
    yield from _in_table(file, content.get("tool", {}).get("poetry", {}).get("dependencies", {}))


def _python(versions: object) -> list[str]:
    return [f"python{versions}"] if versions else []


def _in_setup_py(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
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


def _in_setup_cfg(file: Path, text: str, read: dict[str, str]) -> Iterator[Stated]:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    lines = parser.get("options", "install_requires", fallback="").splitlines()
    yield from _in_lines(file, [*lines, *_python(parser.get("options", "python_requires", fallback=""))], read)


# The first file that names a package decides its version.
READERS: dict[str, Callable[[Path, str, dict[str, str]], Iterator[Stated]]] = {
    "requirement*.txt": _in_requirements,
    "environment*.y*ml": _in_conda_file,
    "pipfile": _in_pipfile,
    "pyproject.toml": _in_pyproject,
    "setup.py": _in_setup_py,
    "setup.cfg": _in_setup_cfg,
}
