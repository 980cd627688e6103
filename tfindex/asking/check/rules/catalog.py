"""All rules of `check`, and the running of them."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from tfindex.asking.check.code.guards import Reachability
from tfindex.asking.check.code.modules import EVERY_RULE, Module
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.dating.sources import SourceReleases
from tfindex.asking.check.faults import Fault
from tfindex.asking.check.rules import (
    calls,
    changed,
    forwarded_keywords,
    graph_mode,
    keras_3,
    names,
    packages,
    python,
    sharing,
    strings,
)
from tfindex.asking.check.rules.rule import CodeRule, MeaningRule, RuleInput
from tfindex.common.errors import TfindexError

RULES: tuple[CodeRule | MeaningRule, ...] = (
    *names.RULES,
    *forwarded_keywords.RULES,
    *calls.RULES,
    *changed.RULES,
    *sharing.RULES,
    *graph_mode.RULES,
    *strings.RULES,
    *keras_3.RULES,
    *python.RULES,
    *packages.RULES,
)
SAVED_MODEL, VERSION_TEST, UNFINISHED = "saved-model", "version-test", "unfinished"
SUMMARIES = {rule.name: rule.summary for rule in RULES} | {
    SAVED_MODEL: "A `.h5` or `.keras` file that this Keras does not load.",
    VERSION_TEST: "An `if` on the version would choose another branch now. `--fix` writes the old version into it.",
    UNFINISHED: "After `--fix`, the program would still fail. Ignore it to get the other edits first.",
}


def rules_named(texts: Iterable[str]) -> frozenset[str]:
    named = frozenset(name for text in texts for name in text.replace(",", " ").split())
    for name in sorted(named - SUMMARIES.keys()):
        raise TfindexError(no_such_rule(name))
    return named


def no_such_rule(name: str) -> str:
    if close := get_close_matches(name, SUMMARIES, n=1):
        return f"There is no rule {name}. Did you mean {close[0]}?"
    return f"There is no rule {name}. Each finding ends with the name of its rule."


def is_ignored(rule: str, module: Module, lines: Iterable[int], ignored: frozenset[str]) -> bool:
    return rule in ignored or any({rule, EVERY_RULE} & module.ignored.get(line, set()) for line in lines)


def is_silenced(fault: Fault, ignored: frozenset[str]) -> bool:
    """A comment counts on the fault's own line, and on the first line of its call."""
    return is_ignored(fault.rule, fault.module, (fault.line, fault.use.line if fault.use else 0), ignored)


def faults_of_the_code(subject: RuleInput) -> Iterator[Fault]:
    for rule in (rule for rule in RULES if isinstance(rule, CodeRule)):
        yield from _reached(subject.program, rule.name, rule.find(subject))


def faults_of_meaning(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    for rule in (rule for rule in RULES if isinstance(rule, MeaningRule)):
        yield from _reached(subject.program, rule.name, rule.find(subject, source))


def _reached(program: UserProgram, rule: str, faults: Iterable[Fault]) -> Iterator[Fault]:
    """Those that no guard expects."""
    for fault in faults:
        fault.rule = rule
        if fault.use and fault.use.is_guess:
            fault.remedy = fault.fix = None
        is_caught = fault.kind == "argument" and program.guards.catches_bad_arguments(*fault.site)
        if not is_caught and program.guards.reach(*fault.site, program.runtime) is Reachability.JUDGED:
            yield fault
