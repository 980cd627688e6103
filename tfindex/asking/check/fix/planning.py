"""Turns the remedies of a translation into the edits of each module."""

from collections import defaultdict
from typing import NamedTuple

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.edits.editing import Edit, Editor, UneditableError
from tfindex.asking.check.edits.renaming import Renaming, new_roots
from tfindex.asking.check.edits.switches import set_legacy_keras
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.fix import clipping
from tfindex.asking.check.fix.compat import Compat
from tfindex.asking.check.fix.translating import Translation
from tfindex.asking.check.review import Review

BY_HAND = "is written in a way that tfindex cannot edit."


class EditPlan(NamedTuple):
    edits: dict[Module, list[Edit]]
    new_files: dict[str, str]
    uneditable: list[Fault]
    called: dict[Module, set[str]]  # The names that each is to call afterwards.


def plan_of(review: Review, translation: Translation, untouched: set[Module]) -> EditPlan:
    compat = translation.compat
    editors = {module: Editor(module) for module in review.program.modules if module not in untouched}
    uneditable = []
    for fault in (fault for fault in translation.edits if fault.module in editors and fault.remedy):
        try:
            assert fault.remedy
            fault.remedy(editors[fault.module])
        except UneditableError:
            fault.message = f"{fault.message or fault.name} {'This call ' if fault.message else ''}{BY_HAND}"
            uneditable.append(fault)
    uses = [use for use in (compat.uses if compat else review.program.uses) if use.module in editors]
    targets = {use: new for editor in editors.values() for use, new in editor.targets.items()}
    broken = {fault.use.name for fault in review.faults_to_fix if fault.use and fault.use.is_import}
    roots = new_roots(uses, targets, compat.twins.rebased if compat else lambda name: None if name in broken else name)
    by_module: dict[Module, list[ApiUse]] = defaultdict(list)
    for use in uses:
        by_module[use.module].append(use)
    for module, editor in editors.items():
        renaming = Renaming(editor, by_module[module], roots)
        if compat:
            _add_switches(review, compat, renaming, by_module[module])
        renaming.finish()
    return EditPlan(
        edits={module: editor.in_order() for module, editor in editors.items() if editor.edits},
        new_files={path: text for editor in editors.values() for path, text in editor.new_files.items()},
        uneditable=uneditable,
        called={module: _called(editor) for module, editor in editors.items()},
    )


def _called(editor: Editor) -> set[str]:
    renamed = (use for use in editor.targets if use.is_named and use not in editor.replaced)
    return {editor.targets[use] for use in renamed if use.arguments is not None}


def _add_switches(review: Review, compat: Compat, renaming: Renaming, uses: list[ApiUse]) -> None:
    """In each module that imports TensorFlow, since any of them may be the first to."""
    editor = renaming.editor
    if not any(use.is_import for use in uses):
        return
    if compat.has_keras_2 and not review.program.sets_legacy_keras(editor.module):
        set_legacy_keras(editor)
    calls = sorted((use for use in uses if use.arguments is not None), key=lambda use: use.start)
    at_the_start = {use.last_name for use in calls[: len(compat.switches) + 1] if not use.at.scope}
    has_run_an_op = any(not use.last_name.startswith(("disable_", "set_verbosity")) for use in calls[:1])
    for switch in compat.switches:
        if switch.rpartition(".")[2] not in at_the_start or has_run_an_op:
            renaming.write_after_import(switch, "()")
    if compat.clipping and editor.module in compat.clipping.modules:
        renaming.write_after_import(clipping.FINDS_LOGITS, compat.clipping.replacement)
