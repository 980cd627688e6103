"""Reads the generated wrappers, a quarter of the wheel, without parsing their bodies: they share one template."""

import re

from tfindex.making.extract.places import OffsetToLine
from tfindex.making.extract.python import facts as kinds
from tfindex.making.extract.python.facts import Definition, PythonStep

GENERATED_MARK = b"MACHINE GENERATED"
HEAD_BYTES = 400  # In which that mark stands.
WRAPPED_OP = re.compile(rb'(?:_apply_op_helper|\.apply_op)\(\s*"(\w+)"')
WRAPPER_BODY = re.compile(rb'(  """\n(?=  _ctx = )|ctx\)[^\n]*:\n)  [^\n]*+(?:\n++  [^\n]*+)*+')
CALLED = re.compile(rb" (?:(_(?!ctx\b|op\b|result)[a-z_]++|pywrap_\w++)\.(\w++)|(\w+_eager_fallback))\(")


def is_generated(source: bytes) -> bool:
    return GENERATED_MARK in source[:HEAD_BYTES]


def without_function_bodies(source: bytes) -> bytes:
    """Replaces each generated wrapper's body with `pass`, and keeps the line numbers."""
    return WRAPPER_BODY.sub(lambda body: body[1] + b"\n" * (body[0].count(b"\n") - 1) + b"  pass", source)


def generated_steps(definition: Definition, original: OffsetToLine, first: int) -> list[PythonStep]:
    """The calls of a wrapper, numbered from `first`. Also notes its op."""
    start, end = original.line_starts[definition.line], original.line_starts[definition.end_line]
    start = max(original.data.rfind(b'"""', start, end), start)
    if op := WRAPPED_OP.search(original.data, start, end):
        definition.op = op[1].decode()
    steps: list[PythonStep] = []
    for call in CALLED.finditer(original.data, start, end):
        place = original.place(call.start() + 1)
        steps.append(PythonStep(kinds.NAME, (call[1] or call[3]).decode(), place=place))
        if call[2]:
            place += len(call[1]) + 1
            steps.append(PythonStep(kinds.ATTRIBUTE, call[2].decode(), operands=(first + len(steps) - 1,), place=place))
        steps.append(PythonStep(kinds.CALL, operands=(first + len(steps) - 1,), place=place))
    return steps
