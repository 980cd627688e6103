"""Checks the edited code before any of it is written."""

import warnings
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import Project, key_of
from tfindex.asking.check.code.scripts import Script
from tfindex.asking.check.code.setups import collapse_double_compat
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.fix.planning import EditPlan
from tfindex.asking.check.review import Review


def reason_to_reject_edits(
    review: Review, edited: dict[Module, Script], plan: EditPlan, expected: list[Fault]
) -> str | None:
    """Why the result may not be written. `expected` is what is known to be left."""
    for module, script in edited.items():
        if _compiles(module.script) and not _compiles(script):
            return f"{module.title} would not compile after the edits."
    project = Project([edited.get(module, module.script) for module in review.program.modules], {})
    keys = {key_of(module.path): module for module in review.program.modules}
    modules = {keys[key]: module for key, module in project.modules.items() if key in keys}
    again = Review(UserProgram(project, list(modules.values()), review.program.installed), review.asked)
    names = {(use.module, collapse_double_compat(use.name)) for use in again.program.every_use}
    for module in edited:
        for name in plan.called[module]:
            if (modules.get(module), collapse_double_compat(name)) not in names:
                return f"After the edits, {module.path} would not reach {name}."
    known = {(fault.module.path, fault.name.rpartition(".")[2]) for fault in [*expected, *review.silenced]}
    for fault in again.code_faults + (again.changes_since(review.source) if review.source.is_old else []):
        is_known = (fault.module.path, fault.name.rpartition(".")[2]) in known or (expected and fault.is_repeat)
        is_of_a_leftover = expected and fault.use and fault.use.is_import
        if fault.kind != "deprecated" and not (
            fault.is_nondeterministic or is_known or is_of_a_leftover or again.subject.flow.is_dead(*fault.site)
        ):
            return f"After the edits, it would still have a problem under the rule {fault.rule}: {fault.message}"
    return None


def _compiles(script: Script) -> bool:
    """Each cell by itself, as a notebook runs them."""
    lines = script.code.split("\n")
    starts = [cell.first_line - 1 for cell in script.cells] or [0]
    try:
        with warnings.catch_warnings(action="ignore"):
            for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
                compile("\n".join(lines[start:end]), script.path, "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
