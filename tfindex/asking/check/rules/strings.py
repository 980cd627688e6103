"""Strings that Keras looks up, and the keys of what `fit` logs."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial

from tfindex.asking.check.code.lookups import OLD_KEYS, Lookup, log_keys_read, lookups_in, metrics_given
from tfindex.asking.check.code.program import Program, Site
from tfindex.asking.check.code.uses import Use
from tfindex.asking.check.code.values import Text
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import Fault, Means, fault_at, only_keras_2
from tfindex.asking.check.rules.rule import Rule, Subject
from tfindex.asking.query.porting.strings import KINDS, is_valid
from tfindex.common.history.twins import entry_in
from tfindex.common.porting.facts import plain, string_fact
from tfindex.making.extract.python import facts as kinds

ADDS_ITS_OWN = ("get_custom_objects", "custom_object_scope", "CustomObjectScope", "register_keras_serializable")


def _unknown_strings(subject: Subject) -> Iterator[Fault]:
    program = subject.program
    if program.uses_named(*ADDS_ITS_OWN) or not program.has_keras_3:
        return
    for lookup in lookups_in(program, [use for use in program.uses if not use.name.startswith("tf_keras.")]):
        known = subject.judge.valid_strings(lookup.kind) if subject.judge and lookup.kind in KINDS else None
        if lookup.text is not None and (string_fact(lookup.text) or not is_valid(known, lookup.text)):
            yield _lookup_fault(lookup, lookup.text, known or frozenset())


def _lookup_fault(lookup: Lookup, text: str, known: frozenset[str]) -> Fault:
    fault = fault_at(lookup.use.module, lookup.at, "argument", f'Keras does not know "{text}" for {lookup.keyword}.')
    fault.site, fault.use = Site(lookup.use.module, lookup.use.at), lookup.use
    if fact := string_fact(text):
        new = fact.new.strip('"')
        fault.message, fault.replacement = f"{fault.message} Write {fact.new}. {plain(fact.advice)}".strip(), new
        if fact.keeps and lookup.is_in_place:
            fault.fix, fault.remedy = new, partial(Editor.replace_string, at=lookup.at, new=new)
        return only_keras_2(fault)
    if close := get_close_matches(text, sorted(known), n=1):
        fault.message, fault.replacement = f'{fault.message} Likely "{close[0]}" is meant.', close[0]
    fault.is_slip = not _was_a_string(lookup.kind, text)
    return fault if fault.is_slip else only_keras_2(fault)


def _was_a_string(kind: str, text: str) -> bool:
    return any(entry_in(f"{package}.{kind}.{text}", -1) for package in ("keras", "tf.keras"))


def _keys_minded(program: Program) -> set[str]:
    """Those that the code sets itself, or tests for."""
    steps = (module.step(one) for module, at in program.operators("[]=", "in", "not in") for one in module.operands(at))
    return {step.text.removeprefix("val_") for step in steps if step.kind == kinds.STRING}


def _fields_in_file_names(program: Program) -> Iterator[tuple[Site, str]]:
    """The `val_acc` of `ModelCheckpoint("{val_acc:.2f}.h5")`."""
    for use in program.uses_named("ModelCheckpoint"):
        path = use.argument("filepath", 0)
        for at in use.module.parts_of(path) if path else ():
            if use.module.step(at).kind == kinds.STRING:
                fields = (part.partition("}")[0] for part in use.module.step(at).text.split("{")[1:])
                yield from ((Site(use.module, at), field.partition(":")[0]) for field in fields)


def _log_keys(subject: Subject) -> Iterator[Fault]:
    program = subject.program
    given = metrics_given(program)
    given |= {text for use in program.uses if ".metrics." in use.name and (text := _name_given(program, use))}
    renamed = {new: old for new, old in OLD_KEYS.items() if new in given and old not in given}
    if not renamed or program.has_old_log_keys:
        return
    minded = _keys_minded(program)
    keys = [(site, site.step.text) for site in log_keys_read(program) if site.step.kind == kinds.STRING]
    in_file_names = list(_fields_in_file_names(program))
    spans = "-" if program.evaluation.keras == "keras" else None
    for site, key in keys + in_file_names:
        for new, old in ((new, old) for new, old in renamed.items() if minded.isdisjoint((new, old))):
            if key.removeprefix("val_") == new:
                fault = fault_at(*site, "argument", "")
                fault.name, fault.tensorflow, fault.keras = f'"{key}"', spans or "2.0-", "2.3-"
                yield fault
            elif key.removeprefix("val_") == old:
                fault = _old_key_fault(site, key, key.replace(old, new), is_editable=not in_file_names)
                fault.tensorflow, fault.keras = spans or "-1.15", "-2.2"
                yield fault


def _batch_keys(subject: Subject) -> Iterator[Fault]:
    program = subject.program
    for site in () if program.has_old_log_keys else log_keys_read(program, if_no_default=True):
        if site.step.kind == kinds.STRING and site.step.text in ("size", "batch"):
            fault = fault_at(*site, "argument", f'The logs of a batch no longer have "{site.step.text}".')
            fault.tensorflow, fault.keras, fault.mended_by = "-2.1", "-2.3", Means.GRAPH_MODE
            yield fault


def _name_given(program: Program, use: Use) -> str | None:
    name = program.value(use, use.argument("name"))
    return name.ending if isinstance(name, Text) else None


def _old_key_fault(site: Site, old: str, new: str, is_editable: bool) -> Fault:
    fault = fault_at(*site, "argument", f'fit logs a metric under the name that compile was given: "{new}".')
    fault.name, fault.replacement, fault.mended_by = old, new, Means.GRAPH_MODE
    if is_editable:
        fault.fix, fault.remedy = new, partial(Editor.replace_string, at=site.at, new=new)
    return fault


RULES = (
    Rule("unknown-string", "A string for a loss, a metric or the like that Keras does not know.", _unknown_strings),
    Rule("log-key", 'A key such as "acc", under which `fit` no longer logs.', _log_keys),
    Rule("batch-key", 'A callback reads "size" or "batch" from its logs.', _batch_keys),
)
