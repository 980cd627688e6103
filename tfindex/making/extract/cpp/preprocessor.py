"""Walks a file's directives, keeps every `#if` branch, and expands the macro calls that register."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from tfindex.making.extract.cpp.conditions import holds
from tfindex.making.extract.cpp.facts import Branch, Directive, Registrations
from tfindex.making.extract.cpp.macros import Expander, ExpansionLimitError, Macro, tokenize
from tfindex.making.extract.cpp.registrations import REGISTERING_MACROS, ExpansionSite, read_registrations

# How the Linux wheel is compiled. These decide which definition of a macro counts, and which of two
# rival registrations is likelier. Whether a kernel exists in an installation is for the runtime to say.
BUILD_FLAGS = {
    "GOOGLE_CUDA": "1",
    "INTEL_MKL": "1",
    "ENABLE_ONEDNN_V3": "1",
    "MLIR_GENERATED_GPU_KERNELS_ENABLED": "1",
    "CUDNN_VERSION": "90300",
    "CUDA_VERSION": "12050",
    "__linux__": "1",
    "__x86_64__": "1",
    "__GNUC__": "12",
    "__cplusplus": "201703L",
}
# What that build never defines. Of any other name, a file alone cannot tell, since a header may define it.
NEVER_DEFINED = re.compile(
    r"PLATFORM_(GOOGLE|WINDOWS|POSIX_\w+)\w*|IS_MOBILE_PLATFORM|IS_SLIM_BUILD|TENSORFLOW_USE_(ROCM|SYCL)|SWIG|_WIN32|_MSC_VER"
    r"|__(ANDROID|APPLE|aarch64|arm|EMSCRIPTEN)__|__ARM_\w+|\w*USE_ACL|TF_LITE_STATIC_MEMORY"
)
MAX_UNKNOWN_NAMES = 4


def _flag(name: str, value: str) -> Macro:
    return Macro(Directive("define", 0, value, name), "")


_PREDEFINED = {name: _flag(name, value) for name, value in BUILD_FLAGS.items()}

Macros = dict[str, Macro]


@dataclass
class _Conditional:
    outer_live: bool
    tests: list[str]  # Of the branches so far. An `#else` has an empty one.
    live: bool = False
    taken: bool = False
    restore: Macros | None = None  # The macros as they were before a dead branch.
    is_include_guard: bool = False

    def guard(self) -> list[str]:
        if self.is_include_guard:
            return []
        *passed, own = self.tests
        tests = [_negated(test) for test in passed]
        if own:
            tests.append(own)
        return tests


class _OpenBranch(NamedTuple):
    line: int
    test: bool | None
    earlier: tuple[bool | None, ...]  # The tests of the branches before it.

    def is_compiled(self) -> bool | None:
        if self.test is False or True in self.earlier:
            return False
        return None if None in (self.test, *self.earlier) else True


class Preprocessor:
    """`included` gives the macros that an `#include` of this file brings."""

    def __init__(self, path: str, directives: list[Directive], included: Callable[[str], Macros]) -> None:
        self.path = path
        self.directives = directives
        self.included = included
        self.macros = dict(_PREDEFINED)
        self.dead_macros: Macros = {}  # One dead branch may use what another one defined.
        self.open: list[_Conditional] = []
        self.expander = Expander()

    def exported_macros(self) -> Macros:
        try:
            for _ in self._calls():
                pass
        except ExpansionLimitError:
            pass  # Reported when the header is itself searched for registrations.
        return self.macros

    def registrations(self) -> Registrations:
        found = Registrations()
        try:
            for call in self._calls():
                macros = self.macros if self._live() else self.dead_macros | self.macros
                tokens = tokenize(call.text)
                if _may_register(tokens, macros):
                    expansion = ExpansionSite(call.line, self._guard(), self._live(), call.line + call.text.count("\n"))
                    read_registrations(self.expander.expand(tokens, macros), expansion, found)
        except ExpansionLimitError as limit:
            found.problem = f"{limit}; its later registrations are not indexed"
        return found

    def _live(self) -> bool:
        return not self.open or self.open[-1].live

    def _guard(self) -> str | None:
        tests = [test for conditional in self.open for test in conditional.guard()]
        return " && ".join(f"({test})" if "||" in test and len(tests) > 1 else test for test in tests) or None

    def _calls(self) -> Iterator[Directive]:
        for directive in self.directives:
            match directive.kind:
                case "call":
                    yield directive
                case "include":
                    self.macros |= self.included(directive.text)
                case "define":
                    self._define(directive)
                case "undef":
                    self.macros.pop(directive.name, None)
                    self.dead_macros.pop(directive.name, None)
                case "if":
                    self.open.append(_Conditional(self._live(), []))
                    self._enter(directive.text)
                case "elif" | "else" if self.open:
                    self._leave()
                    self._enter(directive.text if directive.kind == "elif" else "")
                case "endif" if self.open:
                    self._leave()
                    self.open.pop()

    def _define(self, directive: Directive) -> None:
        if self.open and self.open[-1].tests == [f"!defined({directive.name})"]:
            self.open[-1].is_include_guard = True
        if directive.name not in REGISTERING_MACROS:
            self.macros[directive.name] = Macro(directive, self.path)
            if not self._live():
                self.dead_macros[directive.name] = self.macros[directive.name]

    def _enter(self, test: str) -> None:
        conditional = self.open[-1]
        conditional.tests.append(test)
        chosen = not conditional.taken and (not test or holds(test, self.macros, self.expander))
        conditional.taken |= chosen
        conditional.live = chosen and conditional.outer_live
        conditional.restore = None if chosen else dict(self.macros)

    def _leave(self) -> None:
        if (restore := self.open[-1].restore) is not None:
            self.macros = restore


def branches_of(directives: list[Directive]) -> list[Branch]:
    branches: list[Branch] = []
    open_ones: list[_OpenBranch] = []
    for directive in directives:
        earlier: tuple[bool | None, ...] = ()
        if directive.kind in ("elif", "else", "endif") and open_ones:
            ended = open_ones.pop()
            earlier = (*ended.earlier, ended.test)
            branches.append(Branch(range(ended.line, directive.line), ended.is_compiled()))
        if directive.kind in ("if", "elif", "else"):
            open_ones.append(
                _OpenBranch(directive.line, directive.kind == "else" or _constant_condition(directive.text), earlier)
            )
    return branches


@lru_cache(5_000)
def _constant_condition(test: str) -> bool | None:
    """Evaluates an `#if` condition. Returns None if the result may depend on a macro that a header defines."""
    names = set(re.findall(r"\b[A-Za-z_]\w*", test)) - {"defined", *BUILD_FLAGS}
    unknown = sorted(name for name in names if not NEVER_DEFINED.fullmatch(name))
    if len(unknown) > MAX_UNKNOWN_NAMES or (unknown and re.search(r"[<>=]|\b(?!defined)\w+\(", test)):
        return None
    subsets = (subset for size in range(len(unknown) + 1) for subset in combinations(unknown, size))
    outcomes = {
        holds(test, _PREDEFINED | {name: _flag(name, "1") for name in subset}, Expander()) for subset in subsets
    }
    return outcomes.pop() if len(outcomes) == 1 else None


def _negated(test: str) -> str:
    if " " in test:
        return f"!({test})"
    return test[1:] if test.startswith("!") else f"!{test}"


def _may_register(tokens: list[str], macros: Macros) -> bool:
    """Most macro calls declare or instantiate things. Expanding them would double the work."""
    seen, pending = set(tokens), list(set(tokens))
    while pending:
        word = pending.pop()
        if word in REGISTERING_MACROS or (word == "class" and "public" in seen):
            return True
        if macro := macros.get(word):
            if "##" in macro.words:  # Pasting can make the name of any macro.
                return True
            pending += macro.words - seen
            seen |= macro.words
    return False
