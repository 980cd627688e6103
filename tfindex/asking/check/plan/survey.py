"""Reads the project around some scripts: what they get to, what the rest is, and what it declares."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from pathlib import Path

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import Program
from tfindex.asking.check.code.project import Project, key_of
from tfindex.asking.check.code.scripts import TEXT_NAME, Script, UnreadableError, files_in, is_notebook, read_script
from tfindex.asking.check.code.values import FOLLOWED
from tfindex.asking.check.dating.declared import stated_in_notebook
from tfindex.asking.check.dating.eras import Constraint
from tfindex.asking.check.dating.requirements import is_shared, stated_in
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.plan.neighbours import distribution_giving
from tfindex.asking.check.review import Asked, Review
from tfindex.making.extract.python import facts as kinds

MAX_FILES_SEEN, MAX_CODE = 5000, 3_000_000  # Of the rest of a project. The files nearest to its top are read first.
STARTS_OTHERS = re.compile(r"\b(runpy|subprocess|system|popen|execfile|exec|importlib|load_source)\b")
FILE_NAME = re.compile(r"[\w-]+\.py\b")
NOT_THE_PROGRAM = ("setup.py", "conf.py")


class Survey:
    """`folder` is None for code that stands by itself. `parsed` has modules that need not be parsed again."""

    def __init__(
        self, entries: list[Script], folder: Path | None, parsed: Mapping[str, Module], reads_the_rest: bool = True
    ) -> None:
        self.entries, self.folder = entries, folder
        self.stated, self.declaring_files = stated_in(folder) if folder else ([], {})
        self.stated = [*(one for script in entries for one in stated_in_notebook(script)), *self.stated]
        self.is_a_project = folder is not None and not is_shared(folder)
        self.project = Project(
            [*entries, *(self._other_scripts() if reads_the_rest else ())], {}, parses_all=True, parsed=parsed
        )
        self.reached = self._reached()
        self.rest = [module for module in self.project.modules.values() if module not in self.reached]

    def _other_scripts(self) -> Iterator[Script]:
        found = islice(files_in(str(self.folder), {}), MAX_FILES_SEEN) if self.is_a_project else ()
        given, size = {key_of(script.path) for script in self.entries}, 0
        for path in sorted(found, key=lambda path: path.count(os.sep)):
            if size < MAX_CODE and not (is_notebook(path) or key_of(path) in given or path.endswith(NOT_THE_PROGRAM)):
                try:
                    yield (script := read_script(path))
                except UnreadableError:
                    continue
                size += len(script.code)

    def shown(self, path: str) -> str:
        """From the project's folder."""
        whole = Path(path).absolute()
        is_inside = self.folder and path != TEXT_NAME and whole.is_relative_to(self.folder)
        return whole.relative_to(self.folder).as_posix() if self.folder and is_inside else path

    @cached_property
    def own_names(self) -> set[str]:
        """Of the project's files and folders, which an import may mean however `sys.path` is set."""
        top = len(self.folder.parts) - 1 if self.folder else 0
        paths = (Path(key).with_suffix("") for key in self.project.scripts if key != TEXT_NAME)
        names = {part for path in paths for part in path.parts[top:]}
        folders = {Path(module.path).parent for module in self.reached if module.path != TEXT_NAME}
        return names | {entry.name.partition(".")[0] for folder in folders for entry in folder.glob("*")}

    @cached_property
    def _by_file_name(self) -> dict[str, list[Module]]:
        found = defaultdict(list)
        for key, module in self.project.modules.items():
            found[os.path.basename(key)].append(module)
        return found

    def _reached(self) -> dict[Module, None]:
        reached = dict.fromkeys(pending := [self.project.modules[key_of(script.path)] for script in self.entries])
        for module in pending:
            for other in (*self.project.loaded_by(module), *self._started_by(module), *self._found_later_by(module)):
                if other not in reached:
                    reached[other] = None
                    pending.append(other)
        return reached

    def _started_by(self, module: Module) -> Iterator[Module]:
        """A script that starts others names their files, wherever it then looks for them."""
        if STARTS_OTHERS.search(module.script.code):
            strings = (step for scope in module.scopes for step in scope if step.kind in kinds.CONSTANTS)
            for name in dict.fromkeys(name for step in strings for name in FILE_NAME.findall(step.text)):
                namesakes = self._by_file_name.get(name, [])
                named = [one for one in namesakes if Path(one.path).parent.name in module.script.code]
                yield from sorted(named or namesakes, key=lambda one: len(one.path))[:1]

    def _found_later_by(self, module: Module) -> Iterator[Module]:
        """Imports that only a change of the folder or of `sys.path` makes good."""
        for step in (step for scope in module.scopes for step in scope if step.kind == kinds.IMPORT):
            root = step.text.partition(".")[0]
            is_known = not root or root in FOLLOWED or root in sys.stdlib_module_names or distribution_giving(step.text)
            if not (is_known or self.project.has_found(module, step.text)):
                for dotted in (step.text, f"{step.text}.{step.member}"):
                    stem = os.sep + os.path.normcase(dotted).replace(".", os.sep)
                    endings = (stem + ".py", os.path.join(stem, "__init__.py"))
                    namesakes = [one for ending in endings for one in self._by_file_name.get(Path(ending).name, ())]
                    yield from [one for one in namesakes if key_of(one.path).endswith(endings)][:1]

    @cached_property
    def program(self) -> Program:
        return self._program_of(list(self.reached))

    @cached_property
    def program_of_the_rest(self) -> Program:
        return self._program_of(self.project.reached_from(self.rest))

    def _program_of(self, modules: list[Module]) -> Program:
        return Program(self.project, modules, Installed(None).runtime)


def constraints_in(program: Program) -> list[Constraint]:
    """By the history alone, so that they are the same on every machine."""
    return Review(program, Asked(Installed(None), judge=None, given=None, ignored=frozenset())).constraints
