"""Scans the files that belong to ops and are not linked: tests, BUILD files and MLIR's definitions."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from tfindex.making.extract.build_files import compiled_files
from tfindex.making.extract.facts import decoded

PYTHON_CALL = re.compile(r"\b(?:raw_ops\.([A-Z]\w+)|(?!np_|ragged_)\w+_ops\.([a-z]\w+))\(")
TEST_HEAD = re.compile(
    r"^(?:  def (?P<method>\w+)\(|(?:def|class) (\w+)|TEST\w*\(\s*(\w+),\s*(\w+)|if __name__\b)", re.MULTILINE
)
SKIPPING_DECORATOR = re.compile(r"^(?:  )?@(?:\w+\.)*(?:run_v1_only|skip)\b", re.MULTILINE)
NOT_RUN_BY_NAME = re.compile(r"(?:^|\.)_?(?i:benchmark|disabled)|Benchmarks?$")
CPP_NODE = re.compile(r'\b(?:Node(?:Def)?Builder\([^;"]*"[^"]*"\)?,\s*|ShapeInferenceTestOp \w+\()"(\w+)"')
MLIR_OP = re.compile(r'^def (\w+)\s*:\s*TF_\w*Op<\s*"(\w+)"', re.MULTILINE)


class Mention(NamedTuple):
    role: str  # As in `op_files`.
    subject: str  # An op, its Python function, or for `build` a source file's path, which may hold `*`.
    name: str | None
    line: int = 0
    callee: str | None = None  # `array_ops.concat`, in a Python test.


class _TestSection(NamedTuple):
    """A test's file from one definition to the next."""

    start: int
    name: str | None
    is_run: bool  # Benchmarks, disabled tests and those for TensorFlow 1 alone are not.


def read_mentions(path: str, data: bytes) -> list[Mention]:
    """The first of each subject in the file, and in a BUILD file every one."""
    folder, _, file = path.rpartition("/")
    if file == "BUILD":
        rules = compiled_files(data)
        return [Mention("build", f"{folder}/{one.pattern}", f"//{folder}:{one.rule}", one.line) for one in rules]
    first: dict[str, Mention] = {}
    text, line, counted = decoded(data), 1, 0
    for offset, mention in _found(path, text):
        line, counted = line + text.count("\n", counted, offset), offset
        first.setdefault(mention.subject, mention._replace(line=line))
    return list(first.values())


def _found(path: str, text: str) -> Iterator[tuple[int, Mention]]:
    if path.endswith(".td"):
        yield from ((found.start(), Mention("mlir", found[2], found[1])) for found in MLIR_OP.finditer(text))
    else:
        yield from _in_tests(text, is_python=path.endswith(".py"))


def _in_tests(text: str, is_python: bool) -> Iterator[tuple[int, Mention]]:
    sections = list(_sections(text))
    starts = [section.start for section in sections]
    for found in (PYTHON_CALL if is_python else CPP_NODE).finditer(text):
        section = sections[bisect_right(starts, found.start()) - 1]
        if section.is_run:
            callee = found[0].removesuffix("(") if is_python else None
            yield found.start(), Mention("test", found[found.lastindex or 0], section.name, callee=callee)


def _sections(text: str) -> Iterator[_TestSection]:
    yield _TestSection(0, None, is_run=True)
    previous, class_is_run = 0, True
    for head in TEST_HEAD.finditer(text):
        name = ".".join(filter(None, head.groups()))
        is_run = not (NOT_RUN_BY_NAME.search(name) or SKIPPING_DECORATOR.search(text, previous, head.start()))
        if not head["method"]:
            class_is_run = is_run
        yield _TestSection(head.start(), name or None, is_run and class_is_run)
        previous = head.start()
