"""Works out for which dtypes a call enters each branch of its function."""

from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import PythonStep
from tfindex.making.link.python.frames import Frame
from tfindex.making.link.python.ops.branches import negated, truth_of
from tfindex.making.link.python.ops.knowledge import ANY_DTYPE
from tfindex.making.link.python.values import Truth


def settle(frame: Frame, branch: int, reached: dict[int, Truth | None]) -> None:
    """Adds a branch, and those around it, to `reached`."""
    pending = [branch]
    while branch not in reached:  # No recursion: a function can have hundreds of `if`s in a row.
        step = frame.steps[pending[-1]]
        around = step.operands if step.kind == kinds.EITHER else step.operands[:1]
        if waiting := [outer for outer in around if outer not in reached]:
            pending += waiting
            continue
        reached[pending.pop()] = _reach(frame, step, [truth for outer in around if (truth := reached[outer])])


def _reach(frame: Frame, branch: PythonStep, entered: list[Truth]) -> Truth | None:
    kind = branch.kind
    if not entered or (kind == kinds.HANDLING and "NotImplementedError" not in branch.text):
        return None
    if kind == kinds.EITHER:
        holds, fails = 0, ANY_DTYPE
        for truth in entered:
            holds, fails = holds | truth.holds, fails & truth.fails
        return Truth(holds, fails)
    if kind in (kinds.TRYING, kinds.HANDLING) or branch.text == "raise":  # A call is taken to pass its checks.
        return entered[0]
    test = truth_of(frame.value(branch.operands[1]))
    if kind == kinds.UNLESS:
        test = negated(test)
    holds = entered[0].holds & test.holds
    return Truth(holds, entered[0].fails | test.fails) if holds else None
