"""Finds the ops that a function's first argument enters unchanged. Only there can an op's dtypes speak for it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tfindex.common.kernels import CARRIERS
from tfindex.common.rows import PassageRow
from tfindex.making.extract.python import facts as kinds
from tfindex.making.link.python.ops import knowledge
from tfindex.making.link.python.ops.arguments import arguments_of
from tfindex.making.link.python.ops.knowledge import ANY_DTYPE
from tfindex.making.link.python.ops.operators import operator_op
from tfindex.making.link.python.ops.runs import Run
from tfindex.making.link.python.ops.tensors import tensor_in
from tfindex.making.link.python.values import TensorValue, function_of, unwrap_maybe

THE_ARGUMENT = TensorValue(given=ANY_DTYPE, touched=ANY_DTYPE, presumed=True)
MAX_DEPTH = 12
MAX_TEST_STEPS = 20


@dataclass
class _ArgumentFlow:
    """Each number is a set of the argument's dtypes."""

    entered: dict[tuple[str, int], int] = field(default_factory=dict)  # By op and input.
    other_work: int = 0  # Something that comes from it meets an op, or a test of its dtype may raise.


def argument_flow_rows(entry: int, run: Run) -> Iterator[PassageRow]:
    if type(result := run.result()) is not TensorValue:
        return
    fate = _ArgumentFlows().of(run, 0)
    for (op, position), dtypes in sorted(fate.entered.items()):
        yield PassageRow(
            entry=entry,
            op=op,
            input=position,
            carries=op in CARRIERS,
            entering=dtypes,
            needing=result.after,
            sufficing=(result.after | result.given) & ~fate.other_work,
        )


class _ArgumentFlows:
    """Those of one entry, since a fate depends on the depth at which its run is first met."""

    def __init__(self) -> None:
        self._fates: dict[Run, _ArgumentFlow] = {}

    def of(self, run: Run, depth: int) -> _ArgumentFlow:
        if run in self._fates:
            return self._fates[run]
        self._fates[run] = _ArgumentFlow(other_work=ANY_DTYPE)  # For a call of itself, and one too deep to follow.
        if depth > MAX_DEPTH:
            return self._fates[run]
        fate = _ArgumentFlow()
        for step in run.steps:
            if step.kind in (kinds.CALL, kinds.OPERATOR, kinds.RAISE) and (reached := run.reach(step.branch)):
                if step.kind == kinds.CALL:
                    self._call(run, step.operands, reached.holds, fate, depth)
                elif step.kind == kinds.RAISE:
                    if reached.holds != ANY_DTYPE or _tests_a_dtype(run, step.branch):
                        fate.other_work |= reached.holds
                elif operator_op(run, step.text, step.operands):
                    for tensor in filter(None, (tensor_in(run.value(operand)) for operand in step.operands)):
                        fate.other_work |= tensor.touched & reached.holds
        self._fates[run] = fate
        return fate

    def _call(self, run: Run, operands: tuple[int, ...], dtypes: int, fate: _ArgumentFlow, depth: int) -> None:
        given = arguments_of(run, operands[1:])
        tensors = {
            key: t
            for key, value in [*enumerate(given.positional), *given.named]
            if (t := tensor_in(value)) and t.touched
        }
        callee = unwrap_maybe(run.value(operands[0])) if tensors else None
        function = function_of(callee)
        wrapper = run.program.definitions[function] if function else None
        if wrapper and wrapper.op:
            names = [wrapper.steps[position].text for position in wrapper.parameters]
            for key, tensor in tensors.items() if wrapper.op not in knowledge.SHAPE_READERS else ():
                if isinstance(key, int):
                    position = key
                elif key in names:
                    position = names.index(key)
                else:
                    position = len(names)
                if tensor.given & dtypes:
                    fate.entered[wrapper.op, position] = (
                        fate.entered.get((wrapper.op, position), 0) | tensor.given & dtypes
                    )
                if wrapper.op not in CARRIERS:
                    fate.other_work |= tensor.touched & ~tensor.given & dtypes
        elif callee and (inner := run.inner_run(callee, given)):
            theirs = self.of(inner, depth + 1)
            fate.other_work |= theirs.other_work & dtypes
            for place, entering in theirs.entered.items():
                if entering & dtypes:
                    fate.entered[place] = fate.entered.get(place, 0) | entering & dtypes


def _tests_a_dtype(run: Run, branch: int) -> bool:
    """Whether a `raise` stands directly under a test that reads a dtype and could not be settled."""
    step = run.steps[branch]
    pending = list(step.operands[1:]) if step.kind in (kinds.WHEN, kinds.UNLESS) else []
    for _ in range(MAX_TEST_STEPS):
        if not pending:
            break
        step = run.steps[pending.pop()]
        if step.kind == kinds.ATTRIBUTE and step.text == "dtype":
            tensor = tensor_in(run.value(step.operands[0]))
            if tensor and tensor.touched:
                return True
        pending += step.operands
    return False
