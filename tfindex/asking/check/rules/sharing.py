"""What old releases named or shared in their own way: layers with no name, and one cell in several layers."""

import re
from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.lookups import shows_log_keys
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import StringValue
from tfindex.asking.check.dating.sources import SourceReleases, has_its_own_keras, setups_in_words
from tfindex.asking.check.edits.editing import Editor, UneditableError
from tfindex.asking.check.faults import Fault, fault_at
from tfindex.asking.check.rules.rule import MeaningRule, RuleInput
from tfindex.common.history.releases import numbers_of
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.layout import CharSpan

NUMBERED = re.compile(r"(?:val_)?([a-z][a-z0-9_]*?)_\d+(?:_[a-z_]+)?")
LAST_TO_COPY_A_CELL = (1, 0)


def _dated(fault: Fault, setups: list[Setup], source: SourceReleases) -> Fault:
    fault.is_release_dependent = setups != source.setups
    return fault


def _names_relied_on(program: UserProgram) -> Iterator[StepSite]:
    """Strings such as `dense_1` that no layer is given, and the logs of a model with several outputs."""
    layers = [use for use in program.uses if ".layers." in use.name and use.arguments is not None]
    given = (program.value(use, use.argument("name")) for use in layers)
    names = tuple(text.ending for text in given if isinstance(text, StringValue))
    unnamed = {use.last_name.lower().replace("convolution", "conv") for use in layers if "name" not in use.keywords}
    for module in program.modules:
        for at in module.strings:
            found = NUMBERED.fullmatch(text := module.step(at).text)
            if found and found[1].replace("_", "") in unnamed and not text.removeprefix("val_").startswith(names):
                yield StepSite(module, at)
    if program.attributes_named("metrics_names") or shows_log_keys(program):
        made = {StepSite(use.module, use.module.calls[use.at]) for use in layers if "name" not in use.keywords}
        models = (use for use in program.uses_named("Model") if not made.isdisjoint(_makers_of_outputs(use)))
        yield from (StepSite(use.module, use.at) for use in models)


def _makers_of_outputs(model: ApiUse) -> list[StepSite]:
    """The calls that made its last layers, if it has several outputs. Its logs then bear their names."""
    module, given = model.module, model.argument("outputs", 1) or model.argument("output")
    if given is None or module.step(listed := module.origin(given)).kind != kinds.ITEMS:
        return []
    outputs = [module.origin(at) for at in module.operands(listed)]
    calls = [at for at in outputs if module.step(at).kind == kinds.CALL]
    return [StepSite(module, module.origin(module.operand(at))) for at in calls] if len(outputs) > 1 else []


def _layer_names(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    setups = [setup for setup in source.setups if has_its_own_keras(setup)]
    for site in _names_relied_on(subject.program) if setups else ():
        was = f"{setups_in_words(setups)} called its first Dense layer dense_1. Now that is the second one."
        yield _dated(fault_at(*site, "changed", f"{was} Give each layer that is meant here a name=."), setups, source)


def _repeated_cells(subject: RuleInput, source: SourceReleases) -> Iterator[Fault]:
    setups = [setup for setup in source.setups if numbers_of(setup.tensorflow.name) <= LAST_TO_COPY_A_CELL]
    for use in subject.program.uses_named("MultiRNNCell") if setups else ():
        module, cells = use.module, use.argument("cells", 0)
        if cells and (module.step(made := module.origin(cells)).kind, module.step(made).text) == (kinds.OPERATOR, "*"):
            was = f"In {setups_in_words(setups)}, each layer of [cell] * n had its own weights. Now they share them."
            fault = fault_at(module, made, "changed", f"{was} Make a new cell for each layer.")
            fault.name = use.name
            if made == cells and _repeats_a_call(module, made):
                fault.remedy = partial(_make_each_anew, place=use.place)
            yield _dated(fault, setups, source)


def _repeats_a_call(module: Module, product: StepRef) -> bool:
    listed = module.operand(product)
    kinds_of_items = [module.step(item).kind for item in module.operands(listed)]
    return module.step(listed).kind == kinds.ITEMS and kinds_of_items == [kinds.CALL]


def _make_each_anew(editor: Editor, place: int) -> None:
    """`[Cell(2)] * 3` becomes `[Cell(2) for _ in range(3)]`."""
    call = editor.module.layout.call_at(place)
    value = call.arguments[0].value if call else CharSpan(0, 0)
    times = re.search(r"\]\s*\*\s*([\w.]+)$", editor.code[value.start : value.end])
    if times is None:
        raise UneditableError
    editor.replace(CharSpan(value.start + times.start(), value.end), f" for _ in range({times[1]})]")


RULES = (
    MeaningRule(
        "layer-name", "The code relies on a name such as `dense_1`, which Keras now numbers differently.", _layer_names
    ),
    MeaningRule("repeated-cell", "`MultiRNNCell([cell] * n)` shares its weights now.", _repeated_cells),
)
