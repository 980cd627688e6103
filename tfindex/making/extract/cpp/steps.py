"""Keeps the steps of one C++ file, and the local names that stand for them."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from tfindex.making.extract.cpp import facts as kinds
from tfindex.making.extract.cpp.facts import CppStep
from tfindex.making.extract.cpp.text import ByteSpan, Text
from tfindex.making.extract.enclosing_ifs import EnclosingIf
from tfindex.making.extract.facts import Role, decoded, new_record

USE, CALL, TYPE, IMPORT = int(Role.USE), int(Role.CALL), int(Role.TYPE), int(Role.IMPORT)
BUILTINS = ("", "char", "bool", "size_t", "nullptr_t", "lambda", "{}", "{,}")
UNKNOWN, LOCAL_CLASS, CHAR, BOOL, SIZE, NULL, LAMBDA, BRACES, LIST, TEXT = range(10)  # The first steps of every file.
FIRST_STEPS = (
    CppStep(kinds.UNKNOWN),
    *(CppStep(kinds.BUILTIN, name) for name in BUILTINS),
    CppStep(kinds.SHAPED, "const*", CHAR),
)
TYPELESS = frozenset(range(len(FIRST_STEPS)))  # They lead to no class of the index.


class WatchedCall(NamedTuple):
    """A call of a name that the walker was told to watch for."""

    name: ByteSpan
    owner: int
    guard: EnclosingIf[ByteSpan] | None
    is_member: bool


class StepWriter:
    """Each `visit` returns the position of the step that gives the node's type."""

    handlers: ClassVar[dict[int, Callable[[Any, Node], int]]]  # By the id of a node's type.

    def __init__(self, text: Text, is_watched: Callable[[str], bool]) -> None:
        self.text = text
        self.is_watched = is_watched
        self.steps: list[CppStep] = list(FIRST_STEPS)
        self.watched_calls: list[WatchedCall] = []
        self.used_namespaces: list[int] = []
        self.templates: dict[int, list[str]] = {}  # By owner.
        self.owner = -1
        self.base = 0  # The offset in the file of the text that was parsed.
        self.guard: EnclosingIf[ByteSpan] | None = None
        self.locals: dict[str, int] = {}
        self._hidden: list[tuple[str, int | None]] = []  # What each open declaration hides.
        self._builtins = {name: position for position, name in enumerate(BUILTINS, LOCAL_CLASS)}
        self._shaped: dict[tuple[int, str], int] = {}
        self._source = text.code.decode("latin-1")  # One character for each byte.
        self._is_ascii = self._source.isascii()

    def add(
        self, kind: int, via: int = 0, count: int = 0, given: tuple[int, ...] = (), node: Node | None = None
    ) -> int:
        """A step with no name. `count` is a call's number of arguments, and `given` are those of a template."""
        place = self.text.place(node.start_byte + self.base) if node else 0
        self.steps.append(new_record(CppStep, (kind, "", via, place, self.owner, USE, count, given, ())))
        return len(self.steps) - 1

    def shaped(self, step: int, shape: str) -> int:
        if not shape or step == UNKNOWN:
            return step
        if (known := self._shaped.get((step, shape))) is None:
            known = self._shaped[step, shape] = len(self.steps)
            self.steps.append(new_record(CppStep, (kinds.SHAPED, sys.intern(shape), step, 0, -1, USE, 0, (), ())))
        return known

    def _builtin(self, name: str) -> int:
        if name not in self._builtins:
            self._builtins[name] = len(self.steps)
            self.steps.append(CppStep(kinds.BUILTIN, name))
        return self._builtins[name]

    def truncate(self, length: int) -> None:
        del self.steps[length:]
        self._builtins = {name: step for name, step in self._builtins.items() if step < length}
        self._shaped = {key: step for key, step in self._shaped.items() if step < length}
        self.used_namespaces = [step for step in self.used_namespaces if step < length]
        for position, step in enumerate(self.steps):
            if max(step.arguments, default=0) >= length:
                self.steps[position] = step._replace(arguments=())

    def spelling(self, node: Node) -> str:
        name = self._source[node.start_byte + self.base : node.end_byte + self.base]
        return name if self._is_ascii or name.isascii() else decoded(name.encode("latin-1"))

    def bind(self, name: str, step: int) -> None:
        self._hidden.append((name, self.locals.get(name)))
        self.locals[name] = step

    def start(self, owner: int, names: dict[str, int], base: int = 0) -> None:
        self.owner, self.locals, self.base, self.guard = owner, dict(names), base, None
        self._hidden.clear()

    def _leave(self, depth: int) -> None:
        while len(self._hidden) > depth:
            name, before = self._hidden.pop()
            if before is None:
                self.locals.pop(name, None)
            else:
                self.locals[name] = before

    def visit(self, node: Node | None) -> int:
        return UNKNOWN if node is None else self.handlers.get(node.kind_id, StepWriter._children)(self, node)

    def _children(self, node: Node) -> int:
        for child in node.named_children:
            self.handlers.get(child.kind_id, StepWriter._children)(self, child)
        return UNKNOWN
