"""Finds the functions whose arguments choose between ops, as `tf.where` does between Where and SelectV2."""

from collections.abc import Iterator

from tfindex.common.rows import FormRow
from tfindex.making.extract.python import facts as kinds
from tfindex.making.link.python.ops.knowledge import PREPARING
from tfindex.making.link.python.ops.ranking import PathToOp
from tfindex.making.link.python.program import PythonProgram


def alternative_op_rows(program: PythonProgram, entry: int, ways: dict[str, PathToOp]) -> Iterator[FormRow]:
    """A form is an op whose result the function returns as it is."""
    for op, way in sorted(ways.items()):
        if len(way.via) == 2 and op not in PREPARING:
            function, wrapper = (program.definitions[symbol_id] for symbol_id in way.via)
            steps = function.steps
            returned = (steps[value] for step in steps if step.kind == kinds.RETURN for value in step.operands)
            if any(step.kind == kinds.CALL and steps[step.operands[0]].name == wrapper.name for step in returned):
                yield FormRow(entry, op)
