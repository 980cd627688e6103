"""The user's scripts, and which of them load one another."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from glob import escape, glob

from tfindex.asking.check.code import loading
from tfindex.asking.check.code.modules import Module, module_of
from tfindex.asking.check.code.scripts import TEXT_NAME, Script, UnreadableError, read_script

# These only choose what is worth parsing.
MENTION = re.compile(r"tensorflow|keras|tf_slim")
MAY_BE_OLD = re.compile(r"\bnumpy\b|\b(xrange|unicode|basestring|raw_input|unichr)\b")
IMPORT_LINE = re.compile(r"(?m)(?:^|[;:])[ \t]*+(?:from[ \t]++([\w.]++)[ \t]++)?import[ \t(]++([\w., \t*]*+)")
MNIST_READER = "mnist_input_data"  # `--fix` adds it. It joins no two programs, and needs no check.
NEVER_OWN = ("tensorflow", "keras", "tf_keras", MNIST_READER)
MAX_FOLLOWED = 500  # Modules that are read only because a given file imports them.


def key_of(path: str) -> str:
    """The same through any link."""
    return path if path == TEXT_NAME else os.path.normcase(os.path.realpath(path))


class Project:
    """Only the scripts that have to do with TensorFlow are parsed, and those that they import which may be old.

    One that `is_lazy` parses only what `parse` is asked for.
    """

    def __init__(self, scripts: Iterable[Script], problems: dict[str, str], is_lazy: bool = False) -> None:
        self.scripts = {key_of(script.path): script for script in scripts}
        self._problems = problems
        self._imports: dict[str, set[str]] = defaultdict(set)
        self._folders: dict[str, list[str]] = {}  # What is on `sys.path` when each runs, if the code adds to that.
        self._found: dict[tuple[str, str], str | None] = {}
        self._follow_imports()
        own = (key for key in self.scripts if os.path.basename(key) != MNIST_READER + ".py")
        wanted = {key for key in own if MENTION.search(self.scripts[key].code)}
        while importers := {key for key in self.scripts.keys() - wanted if self._imports[key] & wanted}:
            wanted |= importers
        self._joining = wanted
        reached = (key for key in _linked(wanted, self._imports) if os.path.basename(key) != MNIST_READER + ".py")
        helpers = {key for key in reached if MAY_BE_OLD.search(self.scripts[key].code)}
        parsed = set() if is_lazy else wanted | helpers
        self.modules = {key: module_of(script) for key, script in self.scripts.items() if key in parsed}

    def parse(self, key: str) -> Module:
        if key not in self.modules:
            self.modules[key] = module_of(self.scripts[key])
        return self.modules[key]

    def imports_of(self, key: str) -> list[str]:
        return sorted(self._imports[key])

    def _follow_imports(self) -> None:
        pending = [key for key in self.scripts if key != TEXT_NAME]
        most = len(self.scripts) + MAX_FOLLOWED
        for key in pending:
            for path in list(self._loaded_by(key)):
                if (other := key_of(path)) not in self.scripts:
                    if len(self.scripts) >= most or not self._read(path):
                        continue
                    pending.append(other)
                if other != key:
                    self._imports[key].add(other)
                if key in self._folders and other not in self._folders:
                    self._folders[other] = self._folders[key]
                    pending.append(other)

    def _read(self, path: str) -> bool:
        try:
            self.scripts[key_of(path)] = read_script(path)
        except UnreadableError as error:
            self._problems[path] = str(error)
        return key_of(path) in self.scripts

    def _loaded_by(self, key: str) -> Iterator[str]:
        script, names = self.scripts[key], list[str]()
        if loading.MAY_LOAD.search(script.code):
            module = module_of(script)
            if (added := loading.added_folders(module)) is not None:
                self._folders[key] = [*added, os.path.dirname(script.path), *self._folders.get(key, ())]
            for name in loading.loaded_names(module):
                if name.endswith("*"):
                    yield from self._starting_with(key, name.removesuffix("*"))
                else:
                    names.append(name)
            yield from loading.loaded_files(module)
        for package, members in IMPORT_LINE.findall(script.code):
            dot = "" if package.endswith(".") or not package else "."
            names += [package, *(package + dot + one.split()[0] for one in members.split(",") if one.strip())]
        for name in filter(None, dict.fromkeys(names)):
            if name.partition(".")[0] not in NEVER_OWN:
                path = self._found[key, name] = self._search(key, name)
                yield from (path, *self._packages_above(path, name)) if path else ()

    @staticmethod
    def _packages_above(path: str, name: str) -> Iterator[str]:
        """`import a.b` runs a/__init__.py too."""
        folder = path.removesuffix(os.sep + "__init__.py")
        for _ in range(name.lstrip(".").count(".")):
            folder = os.path.dirname(folder)
            if os.path.isfile(package := os.path.join(folder, "__init__.py")):
                yield package

    def _starting_with(self, key: str, start: str) -> Iterator[str]:
        """Yields the files that a computed import may load: those whose names begin with `start`.

        With no prefix, those that the script's strings name, or else all scripts under its folder.
        """
        script = self.scripts[key]
        if start.strip("."):
            for folder in (os.path.dirname(script.path), *self._folders.get(key, ())):
                yield from sorted(glob(escape(os.path.join(folder, *start.lstrip(".").split("."))) + "*.py"))
            return
        module = module_of(script)
        strings = (module.step(at).text for at in module.strings)
        named = [
            path for text in strings if text.replace(".", "_").isidentifier() and (path := self._search(key, text))
        ]
        beneath = os.path.dirname(key) + os.sep
        yield from named or [one.path for other, one in self.scripts.items() if other.startswith(beneath)]

    def _search(self, key: str, name: str) -> str | None:
        """As Python would find it: beside the script, on `sys.path`, or above where a given package is there."""
        folder, parts = os.path.dirname(self.scripts[key].path), name.lstrip(".").split(".")
        levels = len(name) - len(name.lstrip("."))
        if levels:
            return _file_in(os.path.join(folder, *[os.pardir] * (levels - 1)), parts)
        for place in (folder, *self._folders.get(key, ())):
            if path := _file_in(place, parts):
                return path
        above = [os.path.join(folder, *[os.pardir] * up) for up in range(1, loading.MAX_LEVELS_UP + 1)]
        if key in self._folders and parts[0] not in sys.stdlib_module_names:
            above += dict.fromkeys(os.path.dirname(script.path) for script in self.scripts.values())
        paths = (path for place in above for path in _spellings(place, parts))
        return next((path for path in paths if key_of(path) in self.scripts), None)

    def has_found(self, importer: Module, name: str) -> bool:
        """Whether that import of it means a file of the project."""
        return self._found.get((key_of(importer.path), name)) is not None

    def module_for(self, importer: Module, name: str) -> Module | None:
        path = self._found.get((key_of(importer.path), name))
        return self.modules.get(key_of(path)) if path else None

    def reached_from(self, modules: Iterable[Module]) -> list[Module]:
        """The modules, and all that they load, directly or not."""
        keys = _linked((key_of(module.path) for module in modules), self._imports)
        return [self.modules[key] for key in keys if key in self.modules]

    def loaded_by(self, module: Module) -> list[Module]:
        return [self.modules[key] for key in sorted(self._imports[key_of(module.path)]) if key in self.modules]

    def programs(self) -> list[list[Module]]:
        """The sets of modules that imports join. A helper with no TensorFlow joins none, and may be in several."""
        pairs = [(key, other) for key in self._joining for other in self._imports[key] & self._joining]
        groups = connected_components([key for key in self.scripts if key in self._joining], pairs)
        return [self.reached_from(self.modules[key] for key in group) for group in groups]


def connected_components(keys: list[str], pairs: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The groups that those pairs make, in the order of the keys."""
    neighbours: dict[str, set[str]] = defaultdict(set)
    for one, other in pairs:
        neighbours[one].add(other)
        neighbours[other].add(one)
    groups, seen = [], set[str]()
    for key in (key for key in keys if key not in seen):
        members = _linked([key], neighbours)
        seen.update(members)
        groups.append(members)
    return groups


def _linked(starts: Iterable[str], links: dict[str, set[str]]) -> list[str]:
    """The starts and all that their links lead to, nearest first."""
    keys = list(starts)
    seen = set(keys)
    for key in keys:
        keys += sorted(links[key] - seen)
        seen |= links[key]
    return keys


def _spellings(folder: str, parts: list[str]) -> tuple[str, str]:
    stem = os.path.normpath(os.path.join(folder, *parts))
    return stem + ".py", os.path.join(stem, "__init__.py")


def _file_in(folder: str, parts: list[str]) -> str | None:
    return next(filter(os.path.isfile, _spellings(folder, parts)), None)
