"""The tests of a script as they come out when it is started with no arguments."""

from functools import cached_property
from typing import Any, NamedTuple

from tfindex.asking.check.code.conditions import Conditions, UnknownError
from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.making.extract.python import facts as kinds

PARSING = ("parse_args", "parse_known_args")
DEFAULTS_BY_ACTION = {"store_true": False, "store_false": True, "store": None}


class Flag(NamedTuple):
    module: Module
    keywords: dict[str, StepRef]  # Of its `add_argument`.


class WithNoArguments(Conditions):
    def _value(self, module: Module, at: StepRef, depth: int) -> Any:
        step = module.step(at)
        flags = self._flags.get(step.text, []) if step.kind == kinds.ATTRIBUTE else []
        flags = [flag for flag in flags if flag.module is module] or flags
        if len(flags) == 1 and step.text not in self.evaluation.stored and _is_parsed(module, module.operand(at)):
            return self._default(*flags[0], depth + 1)
        return super()._value(module, at, depth)

    @cached_property
    def _flags(self) -> dict[str, list[Flag]]:
        """The optional ones, by their names in `args`."""
        found: dict[str, list[Flag]] = {}
        for module in self.evaluation.modules:
            for call in module.calls_by_name.get("add_argument", ()):
                arguments = {at: module.step(at) for at in module.operands(call)[1:]}
                keywords = {
                    step.text: module.operand(at) for at, step in arguments.items() if step.kind == kinds.KEYWORD
                }
                names = [
                    step.text for step in arguments.values() if step.kind == kinds.STRING and step.text[:2] == "--"
                ]
                if names and keywords.keys().isdisjoint(("required", "dest", "**")):
                    found.setdefault(names[0][2:].replace("-", "_"), []).append(Flag(module, keywords))
        return found

    def _default(self, module: Module, keywords: dict[str, StepRef], depth: int) -> Any:
        if "default" in keywords:
            return self._value(module, keywords["default"], depth)
        action = module.step(keywords["action"]).text if "action" in keywords else "store"
        if action not in DEFAULTS_BY_ACTION:
            raise UnknownError
        return DEFAULTS_BY_ACTION[action]


def _is_parsed(module: Module, at: StepRef) -> bool:
    step = module.step(at := module.origin(at))
    if step.kind == kinds.ELEMENT:
        return _is_parsed(module, module.operand(at))
    if step.kind == kinds.CALL:
        return module.step(module.operand(at)).name in PARSING and len(step.operands) == 1
    return step.kind == kinds.PARAMETER and step.text == "args"
