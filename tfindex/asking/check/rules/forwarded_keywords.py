"""Keywords that reach a function of TensorFlow's through `**options`, or through a parameter that is called."""

from collections.abc import Iterator

from tfindex.asking.check.code.evaluation import Evaluation
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import StepSite
from tfindex.asking.check.code.values import TensorFlowName, ThirdPartyName
from tfindex.asking.check.dating.constraints import releases_taking
from tfindex.asking.check.faults import CompatMeasure, Fault
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.asking.query.porting.name_status import status_of_name
from tfindex.common.history.names import ROOTS
from tfindex.common.history.releases import TENSORFLOW, spans_of
from tfindex.making.extract.python import facts as kinds


def _callees(evaluation: Evaluation, module: Module, at: StepRef) -> set[str]:
    """What it may be. For a parameter, that is its default and all that it is given."""
    values = [evaluation.value(module, at)]
    if module.step(at).kind == kinds.PARAMETER:
        values += [evaluation.operand(module, at), *evaluation.given_to(module, at)]
    return {
        value.name for value in values if isinstance(value, TensorFlowName) and value.name.partition(".")[0] in ROOTS
    }


def _unpacked(evaluation: Evaluation, module: Module, at: StepRef) -> Iterator[StepSite]:
    """The keywords that `**` brings: of a call of `dict`, or of those of the function whose `**` parameter it is."""
    step = module.step(at := module.origin(at))
    calls, own = [], set[str]()
    if step.kind == kinds.CALL and evaluation.operand(module, at) == ThirdPartyName("builtins.dict"):
        calls = [(module, at)]
    elif step.kind == kinds.PARAMETER and step.text.startswith("**"):
        calls = list(evaluation.callers_of(module, at.scope))
        own = {module.scopes[at.scope][one].text for one in module.facts.definitions[at.scope].parameters}
        own |= {module.step(one).text for one in module.strings if one.scope == at.scope}  # It may take these out.
    for caller, call in calls:
        keywords = (one for one in caller.operands(call)[1:] if caller.step(one).kind == kinds.KEYWORD)
        yield from (StepSite(caller, one) for one in keywords if caller.step(one).text not in own)


def _handed_on(subject: RuleInput) -> Iterator[Fault]:
    program, evaluation = subject.program, subject.program.evaluation
    for module in program.modules if subject.judge and not program.is_translated else ():
        for callee, call in module.calls.items():
            keywords = [
                StepSite(module, at) for at in module.operands(call)[1:] if module.step(at).kind == kinds.KEYWORD
            ]
            unpacking = [module.operand(one.at) for one in keywords if one.step.text == "**"]
            sites = keywords if module.step(callee).kind == kinds.PARAMETER else []
            sites = sites + [site for at in unpacking for site in _unpacked(evaluation, module, at)]
            names = sorted(_callees(evaluation, module, callee)) if sites else []
            yield from filter(None, (_fault(subject, names, site) for site in sites if site.step.text.isidentifier()))


def _fault(subject: RuleInput, names: list[str], site: StepSite) -> Fault | None:
    """Only if none of the functions that it may go to takes it."""
    assert subject.judge
    keyword, judge = site.step.text, subject.judge
    publics = [status_of_name(judge.reader, name).public for name in names]
    advice = [judge.on_a_refused_keyword(public, keyword) if public else None for public in publics]
    if not advice or not all(advice) or not advice[0]:
        return None
    fault = Fault(site, site.step.place, keyword, keyword, "argument", f"It is passed on, and {advice[0].text}")
    fault.replacement = advice[0].replacement
    package = ROOTS[names[0].partition(".")[0]]
    spans = spans_of(package, releases_taking(names[0], keyword))
    fault.tensorflow, fault.keras = (spans, "-") if package == TENSORFLOW else ("-", spans)
    fault.fixed_by = CompatMeasure.KERAS_2 if "keras" in names[0] else CompatMeasure.TWINS
    return fault


RULES = (
    CodeRule("handed-on-argument", "A keyword that is passed on by `**` to a function that rejects it.", _handed_on),
)
