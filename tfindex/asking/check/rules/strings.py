"""Strings that Keras looks up, and the keys of what `fit` logs."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial

from tfindex.asking.check.code.lookups import OLD_KEYS, KerasStringLookup, log_keys_read, lookups_in, metrics_given
from tfindex.asking.check.code.modules import StepRef
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import CompatMeasure, Fault, fault_at, mark_keras_2_only
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.asking.query.porting.strings import KINDS, is_valid
from tfindex.common.history.twins import entry_in
from tfindex.common.porting.facts import plain, string_fact
from tfindex.making.extract.python import facts as kinds

SHOWING = ("print", "plot", "legend", "title", "ylabel", "set_ylabel", "set_title")
ADDS_ITS_OWN = ("get_custom_objects", "custom_object_scope", "CustomObjectScope", "register_keras_serializable")


def _unknown_strings(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    if program.uses_named(*ADDS_ITS_OWN) or not program.has_keras_3:
        return
    for lookup in lookups_in(program, [use for use in program.uses if not use.name.startswith("tf_keras.")]):
        known = subject.judge.valid_strings(lookup.kind) if subject.judge and lookup.kind in KINDS else None
        if lookup.text is not None and (string_fact(lookup.text) or not is_valid(known, lookup.text)):
            yield _lookup_fault(lookup, lookup.text, known or frozenset())


def _lookup_fault(lookup: KerasStringLookup, text: str, known: frozenset[str]) -> Fault:
    fault = fault_at(lookup.use.module, lookup.at, "argument", f'Keras does not know "{text}" for {lookup.keyword}.')
    fault.site, fault.use = StepSite(lookup.use.module, lookup.use.at), lookup.use
    if fact := string_fact(text):
        new = fact.new.strip('"')
        fault.message, fault.replacement = f"{fault.message} Write {fact.new}. {plain(fact.advice)}".strip(), new
        if fact.keeps and lookup.is_in_place:
            fault.fix, fault.remedy = new, partial(Editor.replace_string, at=lookup.at, new=new)
        return mark_keras_2_only(fault)
    if close := get_close_matches(text, sorted(known), n=1):
        fault.message, fault.replacement = f'{fault.message} Likely "{close[0]}" is meant.', close[0]
    fault.is_unrelated_to_version = not _was_a_string(lookup.kind, text)
    return fault if fault.is_unrelated_to_version else mark_keras_2_only(fault)


def _was_a_string(kind: str, text: str) -> bool:
    return any(entry_in(f"{package}.{kind}.{text}", -1) for package in ("keras", "tf.keras"))


def _names_of_its_own(program: UserProgram, keys: set[StepSite]) -> set[str]:
    """Words that the code may log under by itself: those of its other strings, its functions and its keywords."""
    steps = (
        step
        for module in program.modules
        for scope, own in enumerate(module.scopes)
        for position, step in enumerate(own)
        if step.kind in (kinds.STRING, kinds.KEYWORD) and StepSite(module, StepRef(scope, position)) not in keys
    )
    functions = {module.facts.definitions[scope].name for module in program.modules for scope in module.defined}
    return functions | {step.text.removeprefix("val_") for step in steps}


def _is_expected_to_fail(program: UserProgram, site: StepSite) -> bool:
    guards = (site.module.step(guard) for guard in program.guards.around(*site))
    return any("KeyError" in guard.text or "LookupError" in guard.text for guard in guards)


def _fields_in_file_names(program: UserProgram) -> Iterator[tuple[StepSite, str]]:
    """The `val_acc` of `ModelCheckpoint("{val_acc:.2f}.h5")`."""
    for use in program.uses_named("ModelCheckpoint"):
        path = use.argument("filepath", 0)
        for at in use.module.parts_of(path) if path else ():
            if use.module.step(at).kind == kinds.STRING:
                fields = (part.partition("}")[0] for part in use.module.step(at).text.split("{")[1:])
                yield from ((StepSite(use.module, at), field.partition(":")[0]) for field in fields)


def _log_keys(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    given = metrics_given(program)
    if None in given or given.isdisjoint(OLD_KEYS) or program.has_old_log_keys:
        return
    sites = [site for site in log_keys_read(program, if_no_default=True) if site.step.kind == kinds.STRING]
    in_file_names = list(_fields_in_file_names(program))
    keys = [(site, site.step.text) for site in sites if not _is_expected_to_fail(program, site)] + in_file_names
    own = _names_of_its_own(program, {*sites, *_labels(program)}) if keys else set()
    renamed = {new: old for new, old in OLD_KEYS.items() if new in given and old not in own}
    spans = "-" if program.evaluation.keras == "keras" else None
    for site, key in keys:
        for new, old in renamed.items():
            if key.removeprefix("val_") == new:
                fault = fault_at(*site, "argument", "")
                fault.name, fault.tensorflow, fault.keras = f'the key "{key}"', spans or "2.0-", "2.3-"
                yield fault
            elif key.removeprefix("val_") == old:
                fault = _old_key_fault(site, key, key.replace(old, new), is_editable=not in_file_names)
                fault.tensorflow, fault.keras = spans or "-1.15", "-2.2"
                yield fault


def _labels(program: UserProgram) -> Iterator[StepSite]:
    """What is only printed or plotted."""
    for module in program.modules:
        calls = (call for name in SHOWING for call in module.calls_by_name.get(name, ()))
        yield from (StepSite(module, part) for call in calls for part in module.parts_of(call))


def _batch_keys(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    for site in () if program.has_old_log_keys else log_keys_read(program, if_no_default=True):
        if site.step.kind == kinds.STRING and site.step.text in ("size", "batch"):
            fault = fault_at(*site, "argument", f'The logs of a batch no longer have "{site.step.text}".')
            fault.tensorflow, fault.keras, fault.fixed_by = "-2.1", "-2.3", CompatMeasure.GRAPH_MODE
            yield fault


def _old_key_fault(site: StepSite, old: str, new: str, is_editable: bool) -> Fault:
    fault = fault_at(
        *site,
        "argument",
        f'The history has no key "{old}" now. It uses the name that you passed to compile(). Use "{new}".',
    )
    fault.name, fault.replacement, fault.fixed_by = old, new, CompatMeasure.GRAPH_MODE
    if is_editable:
        fault.fix, fault.remedy = new, partial(Editor.replace_string, at=site.at, new=new)
    return fault


RULES = (
    CodeRule("unknown-string", "A string for a loss, a metric or the like that Keras does not know.", _unknown_strings),
    CodeRule("log-key", 'A key such as "acc", under which `fit` no longer logs.', _log_keys),
    CodeRule("batch-key", 'A callback reads "size" or "batch" from its logs.', _batch_keys),
)
