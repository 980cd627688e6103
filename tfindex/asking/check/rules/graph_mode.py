"""What exists in TensorFlow 2, but fails there with eager execution or with its plain shapes."""

import re
from collections.abc import Iterator
from functools import partial

from tfindex.asking.check.code.flow import Block, Flow, FlowEdge
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import InferredTensor, Symbolic, TensorFlowName, ThirdPartyName
from tfindex.asking.check.edits.editing import Editor
from tfindex.asking.check.faults import CompatMeasure, Fault, fault_at, fault_of
from tfindex.asking.check.rules.rule import CodeRule, RuleInput
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import MODULE

IN_A_GRAPH_ONLY = re.compile(
    r"tf\.compat\.v1\.((sparse_)?placeholder|train\.(\w+_input_producer|(shuffle_)?batch|start_queue_runners))"
    r"|tf\.(compat\.v1\.)?(gradients|hessians)"
)
TAKES_A_NODE = re.compile(r"tf\.compat\.v1\.((Interactive)?Session\.run|train\.\w+Optimizer\.minimize)")
GIVES_A_GRAPH = ("Session", "as_default", "FuncGraph", "graph_mode")
GIVEN_A_SHAPE = ("build", "compute_output_shape")  # Methods of a layer.
ADVICE = (
    "fails with eager execution, which is on. "
    "Call tf.compat.v1.disable_eager_execution() after the import, or rewrite the code with tf.function"
    " and tf.GradientTape."
)


def _eager_blocks(flow: Flow) -> set[Block]:
    """Those that the scripts get to with no graph around them. A library's callers may have one."""

    def stays_eager(way: FlowEdge) -> bool:
        module, scope, branch = way.to
        if not branch:
            decorators = (flow.evaluation.value(module, at) for at in module.decorators.get(scope, ()))
            return way.is_direct and all(isinstance(one, ThirdPartyName) for one in decorators)
        at = StepRef(scope, branch)
        entered = module.operands(at)[1:] if module.step(at).kind == kinds.INSIDE else []
        return way.is_direct and all(_gives_no_graph(flow, module, one) for one in entered)

    return flow.reached((Block(entry, MODULE) for entry in flow.entries), stays_eager)


def _gives_no_graph(flow: Flow, module: Module, entered: StepRef) -> bool:
    made = module.origin(entered)
    maker = flow.evaluation.operand(module, made) if module.step(made).kind == kinds.CALL else None
    return isinstance(maker, TensorFlowName | ThirdPartyName) and not maker.name.endswith((*GIVES_A_GRAPH, "ExitStack"))


def _eager_execution(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    calls = [use for use in program.uses if use.arguments is not None]
    suspects = [use for use in calls if IN_A_GRAPH_ONLY.fullmatch(use.name) or TAKES_A_NODE.fullmatch(use.name)]
    evaluated = [site for site in program.attributes_named("eval") if site.at in site.module.calls]
    if program.runtime.is_graph_mode or _enters_a_graph_by_hand(program) or not (suspects or evaluated):
        return
    flow = subject.flow
    eager = _eager_blocks(flow)

    def is_eager(module: Module, at: StepRef) -> bool:
        is_a_list = module.step(at).kind == kinds.ITEMS
        values = (program.evaluation.value(module, one) for one in (module.operands(at) if is_a_list else [at]))
        return any(isinstance(value, InferredTensor) and flow.block_of(*value) in eager for value in values)

    def fails(use: ApiUse) -> bool:
        if IN_A_GRAPH_ONLY.fullmatch(use.name):
            return flow.block_of(use.module, use.at) in eager
        return any(is_eager(use.module, first) for first in use.positional[:1])

    faults = [fault_of(use, "unusable", f"{use.name} {ADVICE}") for use in suspects if fails(use)]
    for module, at in evaluated:
        if is_eager(module, module.operand(at)) and not _has_a_missing_name(program):
            faults.append(fault_at(module, at, "unusable", f"A tensor's eval {ADVICE}"))
    for fault in faults:
        fault.tensorflow, fault.fixed_by = "-1.15", CompatMeasure.GRAPH_MODE
        yield fault


def _has_a_missing_name(program: UserProgram) -> bool:
    """`tf.Session` is reported, and each `eval` after it would only say the same."""
    sessions = program.uses_named("Session", "InteractiveSession")
    return any(program.runtime.has(use.name) is False for use in sessions)


def _enters_a_graph_by_hand(program: UserProgram) -> bool:
    with_a_graph = any("graph" in use.keywords for use in program.uses_named("InteractiveSession"))
    return with_a_graph or bool(program.attributes_named("__enter__"))


def _sizes_as_objects(subject: RuleInput) -> Iterator[Fault]:
    program = subject.program
    for module, at in program.attributes_named("value") if not program.has_v1_tensors else ():
        if at not in module.calls and (shape := _shape_of_a_size(module, module.operand(at))):
            is_certain = _is_a_tensors_shape(program, module, shape)
            if is_certain or (module.step(shape).kind == kinds.ATTRIBUTE and _may_be_a_tensor(program, module, shape)):
                fault = fault_at(module, at, "missing", "The sizes in a shape are plain numbers now. Remove .value.")
                fault.tensorflow, fault.fixed_by = "-1.15", CompatMeasure.V1_TENSORS
                fault.remedy = partial(Editor.drop_attribute, at=at) if is_certain else None
                yield fault


def _shape_of_a_size(module: Module, at: StepRef) -> StepRef | None:
    """The `a` of `a[-1]`, of `a[1:][0]`, or of `for size in a`."""
    step = module.step(at := module.origin(at))
    if not (step.kind == kinds.ELEMENT or (step.kind, step.text) == (kinds.OPERATOR, "[]")):
        return None
    at = module.origin(module.operand(at))
    while (module.step(at).kind, module.step(at).text) == (kinds.OPERATOR, "[:]"):
        if (sliced := module.origin(module.operand(at))) >= at and sliced.scope == at.scope:
            return None
        at = sliced
    return at


def _is_a_tensors_shape(program: UserProgram, module: Module, at: StepRef) -> bool:
    step, function = module.step(at), module.facts.definitions[at.scope]
    if step.kind == kinds.CALL:
        return module.step(module.operand(at)).name in ("get_shape", "TensorShape")
    if step.kind == kinds.PARAMETER:
        return function.name in GIVEN_A_SHAPE and function.parameters[1:2] == (at.position,)
    return (
        step.name == "shape"
        and step.kind == kinds.ATTRIBUTE
        and isinstance(program.evaluation.operand(module, at), InferredTensor | Symbolic)
    )


def _may_be_a_tensor(program: UserProgram, module: Module, shape: StepRef) -> bool:
    """Nothing of the code's own has a `shape`."""
    is_unknown = program.evaluation.operand(module, shape) is None
    return module.step(shape).text == "shape" and is_unknown and "shape" not in program.evaluation.stored


RULES = (
    CodeRule("needs-a-graph", "A placeholder or a session, with eager execution on.", _eager_execution),
    CodeRule("size-value", "`.value` on a size of a shape.", _sizes_as_objects),
)
