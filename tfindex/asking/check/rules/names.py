"""Names and keywords that the installed release does not take."""

import re
from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import Object, TensorFlowName
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import CompatMeasure, Fault, fault_of, keyword_fault
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.asking.query.porting.advice import PortingAdvice
from tfindex.asking.query.porting.name_status import NameStatus
from tfindex.common.history.names import names_for
from tfindex.common.porting.facts import argument_facts

PRIVATE = re.compile(r"\.(python|core|src|api|contrib|_\w+)\b")


def _names(kind: str, subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    for use in program.uses if subject.judge else ():
        assert subject.judge
        status = subject.judge.name_status(use, program.is_legacy_keras)
        if status.kind == kind and not (kind == "unusable" and use.is_import):
            fault = _name_fault(program, use, status)
            # An import that fails is reported once, and not again at each use of what it would have brought.
            is_imported = isinstance(use.meant, TensorFlowName) and status.name.count(".") < use.meant.imported
            fault.is_repeat = is_imported and not use.is_import and kind == "missing"
            fault.fixed_by = None if fault.is_unrelated_to_version else CompatMeasure.TWINS
            yield fault


def _name_fault(program: UserProgram, use: ApiUse, status: NameStatus) -> Fault:
    advice, fault = status.advice, fault_of(use, status.kind, status.message)
    beyond = use.name.count(".") - status.name.count(".") if isinstance(use.meant, TensorFlowName) else 0
    fault.name, fault.written = status.name, use.written.rsplit(".", beyond)[0]
    if advice is None:
        fault.is_unrelated_to_version = status.kind == "missing" and _was_never_there(use)
        return fault
    fault.message = f"{status.fault} {advice.for_new_code}"
    fault.replacement, fault.old_form = advice.replacement, advice.old_form
    if not (advice.replacement and advice.keeps and (beyond or use.is_import or advice.keeps.allows(use.shape))):
        return fault
    if isinstance(use.meant, Object):
        fault.fix = member = advice.replacement.rpartition(".")[2]
        fault.remedy = partial(Editor.rename_last_name, at=use.at, name=member)
    else:
        target = advice.replacement + use.name.removeprefix(status.name)
        fault.remedy = partial(Editor.rename, use=use, target=target)
        fault.fix = None if use.is_import or use.at == use.root_at else program.spelt(use, advice.replacement)
    return fault


def _was_never_there(use: ApiUse) -> bool:
    """The history lists what public modules held, but not private ones, nor an object's attributes."""
    names = names_for(use.name)
    holders = names.meanings(names.reach(use.name))
    is_listed = isinstance(use.meant, TensorFlowName) and all(entry.kind == "module" for entry in holders)
    return is_listed and not names.releases(use.name) and not PRIVATE.search(use.name)


def _keywords(subject: RuleInput) -> Iterator[tuple[ApiUse, NameStatus, str]]:
    """Those of calls whose function is known in the index."""
    for use in (use for use in subject.program.uses if use.keywords) if subject.judge else ():
        assert subject.judge
        status = subject.judge.name_status(use, subject.program.is_legacy_keras)
        is_same = status.kind in ("works", "deprecated") or (status.advice and status.advice.keeps)
        is_member = isinstance(use.meant, Object) and status.advice is not None
        is_whole = isinstance(use.meant, Object) or status.name == use.name
        if status.public and is_whole and (is_same or is_member):
            yield from ((use, status, keyword) for keyword in use.keywords if keyword.isidentifier())


def _unknown_arguments(subject: RuleInput) -> Iterator[Fault]:
    for use, status, keyword in _keywords(subject):
        if subject.judge and (advice := subject.judge.on_a_refused_keyword(status.public, keyword)):
            yield _keyword_fault(use, keyword, advice, is_second=status.kind == "missing")


def _keyword_fault(use: ApiUse, keyword: str, advice: PortingAdvice, is_second: bool) -> Fault:
    fault = keyword_fault(use, keyword, f"After that change: {advice.text}" if is_second else advice.text)
    fault.replacement = new = advice.replacement
    fault.is_unrelated_to_version = _was_never_taken(use.name, keyword)
    fault.fixed_by = None if fault.is_unrelated_to_version else CompatMeasure.TWINS
    if advice.keeps and new and new not in use.keywords:
        fault.fix, fault.remedy = new, partial(Editor.rename_keyword, use=use, old=keyword, new=new)
    elif advice.keeps and not new:
        fault.remedy = partial(Editor.drop_keyword, use=use, keyword=keyword)
    if keyword == "border_mode" and len(use.positional) > 2:  # The kernel must become a pair as well.
        fault.fix = None
    return fault


def _was_never_taken(name: str, keyword: str) -> bool:
    names = names_for(name)
    entries = names.meanings(name)
    is_known = keyword in argument_facts() or any(keyword in names.keywords(entry) for entry in entries)
    return bool(entries) and not is_known


def _ignored_arguments(subject: RuleInput) -> Iterator[Fault]:
    for use, status, keyword in _keywords(subject):
        if subject.judge and (message := subject.judge.on_an_ignored_keyword(status.public, keyword)):
            fault = keyword_fault(use, keyword, message)
            fault.kind, fault.fixed_by = "changed", CompatMeasure.TWINS
            yield fault


RULES = (
    CodeRule("missing-name", "A name or a module that is not there.", partial(_names, "missing")),
    CodeRule("unusable-name", "A name that is there, but raises when it is used.", partial(_names, "unusable")),
    CodeRule("deprecated-name", "A name that still works, but will be removed.", partial(_names, "deprecated")),
    CodeRule("unknown-argument", "A keyword that the function does not accept.", _unknown_arguments),
    CodeRule("ignored-argument", "A keyword that is accepted, but no longer does anything.", _ignored_arguments),
)
