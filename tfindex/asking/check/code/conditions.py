"""Works out the tests that choose between branches, as they come out on one release."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tfindex.asking.check.code.evaluation import Evaluation
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.asking.check.code.setups import Runtime, under_v1
from tfindex.asking.check.code.values import TensorFlowName, ThirdPartyName, VersionDependent
from tfindex.common.history import installing
from tfindex.common.history.releases import numbers_of
from tfindex.making.extract.python import facts as kinds


class Version(NamedTuple):
    """Stands for what the libraries that compare versions make, and for `sys.version_info`."""

    major: int = 0
    minor: int = 0
    micro: int = 0


def _version(text: str) -> Version:
    return Version(*map(int, re.findall(r"\d+", text)[:3]))


SIGNS: dict[str, Callable[..., Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "is": operator.is_,
    "is not": operator.is_not,
    "not": operator.not_,
    "in": lambda part, whole: part in whole,
    "not in": lambda part, whole: part not in whole,
    "[]": operator.getitem,
    "[:]": operator.getitem,
    "slice": slice,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {"int": int, "float": float, "str": str, "bool": bool, "len": len}
FUNCTIONS |= {"tuple": tuple, "list": list, "map": lambda function, items: [function(item) for item in items]}
FUNCTIONS |= dict.fromkeys(("LooseVersion", "StrictVersion", "Version", "parse", "parse_version"), _version)
MEMBERS = frozenset({"startswith", "split", "partition", "major", "minor", "micro"})
MAX_DEPTH = 40


class UnknownError(Exception):
    """The value is only known by running the code."""


class Members(NamedTuple):
    """What `dir` gives for a module of TensorFlow's."""

    module: str
    has: Callable[[str], bool]

    def __contains__(self, name: object) -> bool:
        return self.has(f"{self.module}.{name}")


class Conditions:
    """With `has_v1_names`, for the code as it is once `tf` stands for `tf.compat.v1`."""

    def __init__(self, evaluation: Evaluation, runtime: Runtime, has_v1_names: bool = False) -> None:
        self.evaluation, self.runtime, self.has_v1_names = evaluation, runtime, has_v1_names
        self._truths: dict[tuple[Module, StepRef], bool | None] = {}

    def truth(self, module: Module, at: StepRef) -> bool | None:
        if (module, at) not in self._truths:
            value = self.value(module, at)
            self._truths[module, at] = None if isinstance(value, UnknownError) else bool(value)
        return self._truths[module, at]

    def value(self, module: Module, at: StepRef) -> object:
        """An UnknownError if it cannot be told."""
        try:
            return self._value(module, at, 0)
        except (UnknownError, TypeError, ValueError, LookupError, ArithmeticError, AttributeError, SyntaxError):
            return UnknownError()

    def _value(self, module: Module, at: StepRef, depth: int) -> Any:
        step, meant = module.step(at), self.evaluation.value(module, at)
        if depth > MAX_DEPTH:
            raise UnknownError
        if step.kind == kinds.LITERAL:
            return ast.literal_eval(step.text)
        if step.kind == kinds.STRING:
            return step.text
        if isinstance(meant, VersionDependent) and meant != (module, at):
            return self._value(*meant, depth + 1)
        if step.kind == kinds.ATTRIBUTE and step.text in MEMBERS:
            return getattr(self._value(module, module.operand(at), depth + 1), step.text)
        if isinstance(meant, TensorFlowName | ThirdPartyName):
            return self._named(meant.name)
        if (source := module.source_of(at)) is not None:
            return self._value(module, source, depth + 1)
        return self._computed(module, at, depth + 1)

    def _computed(self, module: Module, at: StepRef, depth: int) -> Any:
        step, operands = module.step(at), module.operands(at)
        if step.kind == kinds.OPERATOR and step.text in ("and", "or"):
            return self._either(module, operands, step.text == "or")
        if step.kind == kinds.CHOICE:
            return self._value(module, operands[1 if self._value(module, operands[0], depth) else 2], depth)
        if step.kind == kinds.CALL and (asked := self._asked_for(module, operands, depth)) is not None:
            return asked
        values = [self._value(module, operand, depth) for operand in operands]
        if step.kind == kinds.OPERATOR and step.text in SIGNS:
            if any(isinstance(value, Version) for value in values) and step.text[0] in "<>=!":
                values = [_version(value) if isinstance(value, str) else value for value in values]
            return SIGNS[step.text](*values)
        if step.kind == kinds.CALL:
            return values[0](*values[1:])
        if step.kind == kinds.ITEMS and step.text == "all":
            return tuple(values)
        if step.kind == kinds.ELEMENT and step.position != kinds.NO_POSITION:
            return values[0][step.position]
        raise UnknownError

    def _either(self, module: Module, operands: list[StepRef], deciding: bool) -> bool:
        """One side can settle `and` and `or`, whatever the other is."""
        truths = [self.truth(module, operand) for operand in operands]
        if deciding not in truths and None in truths:
            raise UnknownError
        return deciding if deciding in truths else not deciding

    def _asked_for(self, module: Module, operands: list[StepRef], depth: int) -> bool | Members | None:
        callee, holder, *_ = [self.evaluation.value(module, operand) for operand in operands] + [None]
        if not isinstance(holder, TensorFlowName):
            return None
        members = Members(holder.name, self._has)
        if callee == ThirdPartyName("builtins.hasattr"):
            return self._value(module, operands[2], depth) in members
        return members if callee == ThirdPartyName("builtins.dir") else None

    def _has(self, name: str) -> bool:
        has = self.runtime.has(under_v1(name) if self.has_v1_names else name)
        if has is None:
            raise UnknownError
        return has

    def _named(self, name: str) -> Any:
        setup, (holder, _, last) = self.runtime.setup, name.rpartition(".")
        python = max(map(numbers_of, installing.pythons_of(setup.tensorflow, "linux")), default=(3, 6))
        is_eager = not (setup.is_version_1 or self.runtime.is_graph_mode)
        if last in ("__version__", "VERSION") and holder in ("tf", "tf.version", "tf.compat.v1", "tf.compat.v2"):
            return setup.tensorflow.version
        if name == "keras.__version__" and setup.keras:
            return setup.keras.version
        known: dict[str, Any] = {"version_info": Version(*python), "PY2": False, "PY3": True, "TYPE_CHECKING": False}
        known |= {"backend": lambda: "tensorflow", "executing_eagerly": lambda: is_eager, **FUNCTIONS}
        if last not in known:
            raise UnknownError
        return known[last]
