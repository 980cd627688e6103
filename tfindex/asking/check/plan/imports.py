"""What a project takes from packages that are neither Python's nor its own."""

import ast
import sys
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import NEVER_OWN
from tfindex.asking.check.code.scripts import is_python
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import FOLLOWED
from tfindex.asking.check.plan.neighbours import distribution_giving
from tfindex.asking.check.plan.survey import Survey
from tfindex.asking.check.rules.python import OF_PYTHON_2
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE

ONLY_IN_PYTHON_2 = frozenset(
    {"BaseHTTPServer", "ConfigParser", "HTMLParser", "Queue", "SocketServer", "StringIO", "Tkinter", "__builtin__"}
    | {"cPickle", "cStringIO", "commands", "copy_reg", "httplib", "sets", "thread", "urllib2", "urlparse"}
)
DROPPED_BY_PYTHON_3 = frozenset(
    {"aifc", "asyncore", "audioop", "cgi", "distutils", "imghdr", "imp", "lib2to3", "pipes"}
)
STANDARD = sys.stdlib_module_names | ONLY_IN_PYTHON_2 | DROPPED_BY_PYTHON_3 | {"__main__"}
ONLY_IN_PYTHON_3 = (
    "builtins.FileNotFoundError",
    "concurrent",
    "configparser",
    "pathlib",
    "queue",
    "typing",
    "urllib.r",
)
SYNTAX_OF_PYTHON_3 = (ast.JoinedStr, ast.AnnAssign, ast.Nonlocal, ast.MatMult, ast.YieldFrom, ast.NamedExpr)


class ThirdPartyImport(NamedTuple):
    """A dotted name from another package, at one place."""

    name: str
    module: Module
    line: int
    is_reached: bool  # The script can get to its file.
    is_guarded: bool  # The code is ready for its absence.
    is_at_the_top: bool  # It is an import that runs with its file.

    @property
    def root(self) -> str:
        return self.name.partition(".")[0]

    @property
    def is_needed(self) -> bool:
        return self.is_reached and self.is_at_the_top and not self.is_guarded


def third_party_imports(survey: Survey) -> list[ThirdPartyImport]:
    """The standard library's are among them only where they are Python 2's."""
    found = list(_taken_in(survey, survey.program, list(survey.reached), is_reached=True))
    return found + list(_taken_in(survey, survey.program_of_the_rest, survey.rest, is_reached=False))


def _taken_in(
    survey: Survey, program: UserProgram, modules: list[Module], is_reached: bool
) -> Iterator[ThirdPartyImport]:
    def taken(name: str, module: Module, at: StepRef) -> ThirdPartyImport:
        step = module.step(at)
        is_at_the_top = step.kind == kinds.IMPORT and at.scope == MODULE
        return ThirdPartyImport(
            name, module, module.line_of(at), is_reached, bool(program.guards.around(module, at)), is_at_the_top
        )

    own, roots = set(modules), set[str]()
    for module in modules:
        for at, name in imports_of(module):
            if _is_of_another_package(survey, module, name):
                found = taken(name, module, at)
                roots.update([] if found.is_guarded else [found.root])
                yield found
    uses = [(use.name, use.module, use.at) for use in program.every_use if use.is_named and not _is_starred(use)]
    uses += [(name, module, at) for name, sites in program.foreign.items() for module, at in sites]
    for name, module, at in uses:
        is_new = module in own and at not in module.holders and module.step(at).kind != kinds.IMPORT
        if is_new and name.partition(".")[0] in roots:
            yield taken(name, module, at)


def _is_starred(use: ApiUse) -> bool:
    """Of several `import *`, the history cannot tell which one gives a name in a certain release."""
    root = use.module.step(use.root_at)
    return root.kind == kinds.NAME and not root.operands and root.text not in use.module.facts.assigned


def imports_of(module: Module) -> Iterator[tuple[StepRef, str]]:
    for scope, steps in enumerate(module.scopes):
        for position, step in enumerate(steps):
            if step.kind == kinds.IMPORT and step.text and not step.text.startswith("."):
                yield StepRef(scope, position), step.text + (f".{step.member}" if step.member not in ("", "*") else "")


def _is_of_another_package(survey: Survey, module: Module, name: str) -> bool:
    root = name.partition(".")[0]
    if root in NEVER_OWN:
        return root in FOLLOWED
    if any(survey.project.has_found(module, one) for one in (name, name.rpartition(".")[0], root)):
        return False
    if root in STANDARD:
        return root in ONLY_IN_PYTHON_2 and root not in survey.own_names
    return root in FOLLOWED or distribution_giving(name) is not None or root not in survey.own_names


def sign_of_python_2(survey: Survey, taken: list[ThirdPartyImport], ignore_old_builtins: bool) -> str | None:
    """Says why the code needs Python 2, if it does."""
    for module in (module for module in survey.reached if module.python_2_line):
        return f"{place_in(survey, module, module.python_2_line or 1)} has a statement that only Python 2 has"
    for one in (one for one in taken if one.is_needed and one.root in ONLY_IN_PYTHON_2):
        return f"{place_in(survey, one.module, one.line)} imports {one.root}, which only Python 2 has"
    program = survey.program
    for name in () if ignore_old_builtins else OF_PYTHON_2:
        for module, at in program.foreign.get(f"builtins.{name}", ()):
            if not program.guards.around(module, at):
                sign = f"{place_in(survey, module, module.line_of(at))} has {name}, which only Python 2 has"
                return None if _needs_python_3(program) else sign
    return None


def _needs_python_3(program: UserProgram) -> bool:
    """A project that was ported may have kept an `xrange` in a corner."""
    named = (site for name, sites in program.foreign.items() if name.startswith(ONLY_IN_PYTHON_3) for site in sites)
    if any(not program.guards.around(*site) for site in named):
        return True
    for module in (module for module in program.modules if is_python(module.script.code)):
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(module.script.code)))
        calls = [(getattr(node.func, "id", ""), node) for node in nodes if isinstance(node, ast.Call)]
        if any(isinstance(node, SYNTAX_OF_PYTHON_3) or getattr(node, "annotation", None) for node in nodes):
            return True
        if any((name == "super" and not call.args) or (name == "open" and call.keywords) for name, call in calls):
            return True
        if not module.imports_future("print_function") and any(n == "print" and call.keywords for n, call in calls):
            return True
    return False


def place_in(survey: Survey, module: Module, line: int) -> str:
    """With its path from the project's folder."""
    cell, line = module.script.cell_and_line(line)
    return f"{survey.shown(module.path)}{f':cell {cell}' if cell else ''}:{line}"
