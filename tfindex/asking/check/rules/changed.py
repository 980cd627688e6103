"""What still runs, but gives another result than on the release that the code was written for."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.code.values import InferredTensor, Object
from tfindex.asking.check.dating.behaviour_changes import (
    DEFAULT,
    FORMULA,
    CallSummary,
    Difference,
    differences,
    is_minor_difference,
)
from tfindex.asking.check.dating.compared_calls import ComparedCall, calls_to_compare, traits_of
from tfindex.asking.check.dating.constraints import effective_setup
from tfindex.asking.check.dating.seeds import SEED, seed_differences
from tfindex.asking.check.dating.sources import SourceReleases, setups_in_words
from tfindex.asking.check.faults import CompatMeasure, Fault, fault_at, fault_of
from tfindex.asking.check.rules.rule import MeaningRule, RuleInput
from tfindex.common.history.names import ROOTS
from tfindex.making.extract.python import facts as kinds


def fault_of_meaning(meant: ComparedCall, rule: str, message: str) -> Fault:
    """At the string, where one stands for the call."""
    lookup, use = meant.lookup, meant.use
    if lookup and use.module.step(lookup.at).kind == kinds.STRING:
        fault = fault_at(use.module, lookup.at, "changed", message)
        fault.site, fault.use = StepSite(use.module, use.at), use
    else:
        fault = fault_of(use, "changed", message)
    fault.name, fault.rule, fault.fixed_by = meant.call.name, rule, CompatMeasure.TWINS
    return fault


def in_words(found: list[Difference], setups: list[Setup]) -> str:
    name, releases = found[0].name, setups_in_words(setups)
    pins = ", ".join(dict.fromkeys(f"{one.pin.keyword}={one.pin.value}" for one in found if one.pin))
    if found[0].rule == DEFAULT and all(one.pin for one in found):
        now = ", ".join(f"{one.pin.keyword}={one.now}" for one in found if one.pin)
        return f"The default of {name} is {now} now. Pass {pins} to keep the result of {releases}."
    advice = f" Pass {pins} to keep the result." if all(one.pin for one in found) else ""
    return f"Compared with {releases}, {name} behaves differently {found[0].aspect}.{advice}"


def _changed(rule: str, subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    program, messages = subject.program, dict[object, str | None]()
    for meant in calls_to_compare(program, program.uses):
        key = meant.use if program.is_guarded(meant.use) else meant.use.kind, meant.call
        if key not in messages:
            messages[key] = _change_in_words(rule, meant, program, source)
        if message := messages[key]:
            yield fault_of_meaning(meant, rule, message)


def _change_in_words(rule: str, meant: ComparedCall, program: UserProgram, source: SourceReleases) -> str | None:
    """Of the newest releases in which it was another thing."""
    alike: dict[tuple[Difference, ...], list[Setup]] = defaultdict(list)
    newest = source.setups[-1]
    for setup in program.setups_reaching(meant.use, source.setups):
        found = differences(meant.call, effective_setup(meant.use, setup), meant.call.name, program.runtime)
        seen = (one for one in found if one.rule == rule and one.is_seen and not one.is_nondeterministic)
        if own := tuple(one for one in seen if setup == newest or not is_minor_difference(one)):
            alike[own].append(setup)
    if not alike:
        return None
    own, setups = max(alike.items(), key=lambda item: source.setups.index(item[1][-1]))
    condition = "" if newest in setups else f"If it ran on {setups_in_words(setups)}: "
    return condition + in_words(list(own), setups)


def withdraw_unsafe_renames(program: UserProgram, source: SourceReleases, faults: list[Fault]) -> None:
    """A successor that gives other numbers is advice, and no edit."""
    traits = traits_of(program) if source.likely else frozenset()
    for fault in (fault for fault in faults if fault.fails and fault.remedy and source.likely):
        if (use := fault.use) and fault.replacement and fault.name.partition(".")[0] in ROOTS:
            call, target = (
                CallSummary(use.name, use.shape, traits),
                fault.replacement + use.name.removeprefix(fault.name),
            )
            found = differences(call, effective_setup(use, source.likely[-1]), target, program.runtime)
            if aspects := [
                one.aspect for one in found if one.is_seen and not (one.is_nondeterministic or use.is_import)
            ]:
                fault.message += f" It differs {aspects[0]}."
                fault.remedy = fault.fix = None


def seed_fault(program: UserProgram, site: StepSite, drawn: str, setups: list[Setup]) -> Fault:
    """To a program that trains, another seed is as good. Elsewhere the random numbers may be the very result."""
    message = f"This seed no longer gives the {drawn} that it gave in {setups_in_words(setups)}."
    fault = fault_at(*site, "changed", message)
    fault.rule, fault.fixed_by, fault.is_nondeterministic = SEED, CompatMeasure.TWINS, "training" in traits_of(program)
    return fault


def _seeds(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    program = subject.program
    for site, drawn, setups in seed_differences(program, source.setups, program.runtime):
        yield seed_fault(program, site, drawn, setups)


def _tensor_equality(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    program = subject.program
    setups = [setup for setup in source.setups if setup.is_version_1]
    is_off = program.uses_named("disable_v2_behavior", "disable_tensor_equality") or program.runtime.setup.is_version_1
    for module, at in program.operators("==", "!=") if setups and not is_off else ():
        values = [program.evaluation.value(module, operand) for operand in module.operands(at)]
        is_with_none = any(module.step(operand).text == "None" for operand in module.operands(at))
        is_a_variable = any(
            isinstance(one, Object) and one.cls.endswith(".Variable") and not one.member for one in values
        )
        if not is_with_none and (is_a_variable or any(isinstance(value, InferredTensor) for value in values)):
            sign = module.step(at).text
            was = f"In {setups_in_words(setups)}, {sign} asked whether two tensors are one object."
            fault = fault_at(
                module, at, "changed", f"{was} Now it compares their values. Use `is` for the old behaviour."
            )
            fault.fixed_by, fault.is_release_dependent = CompatMeasure.V1_TENSORS, setups != source.setups
            yield fault


RULES = (
    MeaningRule(DEFAULT, "The call relies on a default that has changed.", partial(_changed, DEFAULT)),
    MeaningRule(FORMULA, "The same call gives other numbers now.", partial(_changed, FORMULA)),
    MeaningRule(SEED, "The same seed gives other random numbers now.", _seeds),
    MeaningRule("tensor-equality", "`==` on tensors compares their values now.", _tensor_equality),
)
