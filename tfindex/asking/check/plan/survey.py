"""Reads the project around some scripts: what they get to, what the rest is, and what it declares."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import IMPORT_LINE, Project, key_of
from tfindex.asking.check.code.scripts import TEXT_NAME, Script, UnreadableError, files_in, is_notebook, read_script
from tfindex.asking.check.code.values import FOLLOWED
from tfindex.asking.check.dating.constraints import ReleaseConstraint
from tfindex.asking.check.dating.declared import stated_in_notebook
from tfindex.asking.check.dating.folders import is_shared, project_folders
from tfindex.asking.check.dating.requirements import Problems, read_requirements
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.plan.neighbours import distribution_giving
from tfindex.asking.check.review import CheckContext, Review
from tfindex.making.extract.python import facts as kinds

# Of the rest of a project, whose files nearest to the script come first: so many are seen, read and parsed.
MAX_FILES_SEEN, MAX_CODE_READ, MAX_CODE_PARSED = 5000, 3_000_000, 600_000
STARTS_OTHERS = re.compile(r"\b(runpy|subprocess|system|popen|execfile|exec|importlib|load_source)\b")
FILE_NAME = re.compile(r"[\w-]+\.py\b")
NOT_THE_PROGRAM = ("setup.py", "conf.py")


class Survey:
    """`start` is None for code that stands by itself. `parsed` has modules that need not be parsed again."""

    def __init__(
        self, entries: list[Script], start: Path | None, parsed: Mapping[str, Module], reads_the_rest: bool = True
    ) -> None:
        folders = project_folders(start) if start else []
        self.entries, self.start, self.folder = entries, start, folders[-1] if folders else None
        self.stated = [one for script in entries for one in stated_in_notebook(script)]
        self.declaring_files: Problems = {}
        for stated, read in map(read_requirements, folders):
            self.stated += stated
            self.declaring_files |= read
        self.reads_the_rest = reads_the_rest and self.folder is not None and not is_shared(self.folder)
        self.project = Project([*entries, *self._other_scripts()], {}, is_lazy=True)
        self.project.modules |= {key: module for key, module in parsed.items() if key in self.project.scripts}
        self.reached = self._reached()
        self.rest = list(self._rest())

    def _other_scripts(self) -> Iterator[Script]:
        found = islice(files_in(str(self.folder), {}), MAX_FILES_SEEN) if self.reads_the_rest else ()
        given, size = {key_of(script.path) for script in self.entries}, 0
        named = {name for script in self.entries for name in FILE_NAME.findall(script.code)}

        def distance(path: str) -> tuple[bool, int]:
            return os.path.basename(path) not in named, os.path.relpath(path, self.start).count(os.sep)

        for path in sorted((path for path in found if not (is_notebook(path) and self.entries)), key=distance):
            if size < MAX_CODE_READ and key_of(path) not in given and os.path.basename(path) not in NOT_THE_PROGRAM:
                with suppress(UnreadableError):
                    script = read_script(path)
                    size += len(script.code)
                    yield script

    def _rest(self) -> Iterator[Module]:
        """Only the files that may tell a release or a package."""
        reached, size = {key_of(module.path) for module in self.reached}, 0
        for key, script in self.project.scripts.items():
            imported = (
                word for line in IMPORT_LINE.findall(script.code) for word in re.findall(r"[\w.]+", " ".join(line))
            )
            if key not in reached and size < MAX_CODE_PARSED and any(map(_is_known, imported)):
                size += len(script.code)
                yield self.project.parse(key)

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
    def _by_file_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in self.project.scripts:
            found[os.path.basename(key)].append(key)
        return found

    def _reached(self) -> dict[Module, None]:
        pending = [key_of(script.path) for script in self.entries]
        seen = set(pending)
        for key in pending:
            module = self.project.parse(key)
            others = dict.fromkeys(
                [*self.project.imports_of(key), *self._started_by(module), *self._found_later_by(module)]
            )
            pending += [other for other in others if other not in seen]
            seen.update(others)
        return dict.fromkeys(map(self.project.parse, pending))

    def _started_by(self, module: Module) -> Iterator[str]:
        """A script that starts others names their files, wherever it then looks for them."""
        if STARTS_OTHERS.search(module.script.code):
            strings = (module.string_as_written(at) for at in _strings_of(module))
            for name in dict.fromkeys(name for text in strings for name in FILE_NAME.findall(text)):
                namesakes = self._by_file_name.get(os.path.normcase(name), [])
                named = [key for key in namesakes if Path(key).parent.name in module.script.code]
                yield from sorted(named or namesakes, key=len)[:1]

    def _found_later_by(self, module: Module) -> Iterator[str]:
        """Imports that only a change of the folder or of `sys.path` makes good."""
        for step in (step for scope in module.scopes for step in scope if step.kind == kinds.IMPORT):
            root = step.text.partition(".")[0]
            is_settled = not root or root in sys.stdlib_module_names or _is_known(step.text)
            if not (is_settled or self.project.has_found(module, step.text)):
                for dotted in (step.text, f"{step.text}.{step.member}"):
                    stem = os.sep + os.path.normcase(dotted).replace(".", os.sep)
                    endings = (stem + ".py", os.path.join(stem, "__init__.py"))
                    namesakes = (key for ending in endings for key in self._by_file_name.get(Path(ending).name, ()))
                    yield from [key for key in namesakes if key.endswith(endings)][:1]

    @cached_property
    def program(self) -> UserProgram:
        return self._program_of(list(self.reached))

    @cached_property
    def program_of_the_rest(self) -> UserProgram:
        return self._program_of(self.project.reached_from(self.rest))

    def _program_of(self, modules: list[Module]) -> UserProgram:
        return UserProgram(self.project, modules, Installed(None).runtime)


def _is_known(dotted: str) -> bool:
    return dotted.partition(".")[0] in FOLLOWED or distribution_giving(dotted) is not None


def _strings_of(module: Module) -> Iterator[StepRef]:
    """Those that are no statement by themselves, as a docstring is."""
    for scope, steps in enumerate(module.scopes):
        used = {operand for step in steps for operand in step.operands}
        yield from (StepRef(scope, one) for one in sorted(used) if steps[one].kind in (kinds.STRING, kinds.SOME_STRING))


def constraints_in(program: UserProgram) -> list[ReleaseConstraint]:
    """By the history alone, so that they are the same on every machine."""
    return Review(program, CheckContext(Installed(None), judge=None, given=None, ignored=frozenset())).constraints
